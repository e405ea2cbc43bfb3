import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { gitStateOf } from "../../server/capture/git-state.ts";
import { logCommand } from "../../server/capture/logging.ts";
import { checkoutOf } from "../../server/platform/git.ts";
import { Lines } from "../../server/text/lines.ts";
import { planBetween } from "../../server/text/plan-between.ts";
import { LoggedWorkspace } from "../support/logged-workspace.js";

// The model knows who wrote each line with words: its first letter is B for the base, P for the person, U for upstream
// or A for the agent, and no two are alike. Blank lines, braces and a twin line lie between. Both sides run real git.

const FILLERS = ["", "}", "return null;"];
const split = (text = "") => text.split("\n").slice(0, -1);
const join = (lines) => lines.map((line) => `${line}\n`).join("");
const owned = (lines) => lines.filter((line) => !FILLERS.includes(line));
const without = (lines, others) => lines.filter((line) => !new Set(others).has(line));

class Model {
  count = 0;
  trail = [];
  /** For the agent's lines: "pending", "reviewed", or "either" where both are right. */
  states = new Map();
  /** The lines that the agent committed, and those that it pushed or ever removed. */
  agent = { committed: new Set(), pushed: new Set(), removed: new Set() };

  constructor(numbers) {
    this.numbers = numbers;
    this.world = new LoggedWorkspace({ "a.txt": join(this.fresh("B", 14)), "b.txt": join(this.fresh("B", 14)) });
    this.root = this.world.box.root;
    this
      .sh(`git init -q -b main && git add -A && git commit -qm base && git branch side && git clone -q --bare . ../origin.git &&
      git remote add origin ../origin.git && git fetch -q && git clone -q ../origin.git ../upstream`);
  }

  below = (bound) => this.numbers.next().value % bound;
  pick = (items) => items[this.below(items.length || 1)];
  fresh(author, count) {
    const lines = Array.from({ length: count }, (_, i) =>
      i > 0 && this.below(4) === 0 ? this.pick(FILLERS) : `${author}${++this.count} word${this.count}`,
    );
    for (const line of author === "A" ? owned(lines) : []) this.states.set(line, "pending");
    return lines;
  }

  sh(command, cwd = this.root) {
    const identity = ["AUTHOR", "COMMITTER"].flatMap((who) => [`GIT_${who}_NAME`, `GIT_${who}_EMAIL`]);
    const env = {
      ...this.world.box.env,
      GIT_EDITOR: "true",
      ...Object.fromEntries(identity.map((name) => [name, "t"])),
    };
    const { status, stdout } = spawnSync("sh", ["-c", command], { cwd, env, encoding: "utf8" });
    return status === 0 && `${stdout.trim()} `;
  }

  files = (top = this.root) =>
    Object.fromEntries(
      fs
        .readdirSync(top)
        .flatMap((name) => (name.endsWith(".txt") ? [[name, fs.readFileSync(path.join(top, name), "utf8")]] : [])),
    );
  lines = () => owned(Object.values(this.files()).flatMap(split));
  committed = () => owned((this.sh("git grep -h '' HEAD") || "").trim().split("\n"));
  isClean = () => this.sh("git status --porcelain").trim() === "";
  isUnpushed = () => this.sh("git rev-list -n1 HEAD --not --remotes").trim() !== "";
  otherBranch = () => (fs.readFileSync(`${this.root}/.git/HEAD`, "utf8").includes("main") ? "side" : "main");
  mark = (lines, state) => lines.forEach((line) => this.states.has(line) && this.states.set(line, state));

  /** The agent's command is logged as the hook would: from the files' bytes and git's state, before and after. */
  run(who, command, top = this.root) {
    this.trail.push(`${who}: ${command}`);
    if (who === "person") return this.sh(command, top);
    const checkout = checkoutOf(top);
    const [before, git, since] = [this.files(top), gitStateOf(checkout), Date.now()];
    const output = this.sh(command, top);
    const after = this.files(top);
    const certain = Object.keys({ ...before, ...after }).flatMap((name) => {
      const [from, to] = [before, after].map((files) => (name in files ? { path: path.join(top, name) } : undefined));
      const [old, now] = [before, after].map((files) => Lines.ofFile(Buffer.from(files[name] ?? "")));
      for (const line of without(split(before[name]), split(after[name]))) this.agent.removed.add(line);
      return before[name] === after[name] ? [] : { from, to, plan: planBetween(old, now), target: "disk" };
    });
    logCommand(this.world.agentSide.state.histories, {
      by: { caller: this.world.caller },
      command,
      worktree: { top, storeFolder: this.world.logFolder },
      certain,
      uncertain: [],
      allChanged: certain.map(({ from, to }) => (to ?? from).path),
      since,
      git: [{ checkout, before: git, after: gitStateOf(checkout) }],
    });
    return output;
  }

  edit(who, top = this.root, author = who === "agent" ? "A" : "P") {
    const [name, text] = this.pick(Object.entries(this.files(top)));
    const lines = split(text);
    const busy = lines.flatMap((line, i) => (/^[AP]/.test(line) ? i : []));
    const at = (this.below(3) === 0 ? this.pick(busy) : undefined) ?? this.below(lines.length + 1);
    const gone = lines.length > 6 ? this.below(3) : 0;
    const added = this.fresh(author, gone > 0 ? this.below(4) : 1 + this.below(3));
    fs.writeFileSync(`${this.root}/../next`, join(lines.toSpliced(at, gone, ...added)));
    const lost = lines.slice(at, at + gone);
    this.run(who, `cat ../next > ${name} # at ${at + 1}: -${lost.join()} +${added.join()}`, top);
    return owned(lost);
  }

  create() {
    fs.writeFileSync(`${this.root}/../next`, join(this.fresh("A", 4)));
    this.run("agent", `cat ../next > n${this.count}.txt`);
  }

  commitBy(who, command) {
    const before = this.committed();
    this.run(who, command);
    const added = without(this.committed(), before);
    if (who === "person") this.mark(added, "reviewed");
    else for (const line of added) this.agent.committed.add(line);
  }

  commit = (who) => this.commitBy(who, "git add -A && git commit -qm work");
  partial = (who) =>
    this.commitBy(who, "printf 'y\\nq\\n' | git -c diff.context=1 add -p >/dev/null; git commit -qm part");
  amend = (who) => this.isUnpushed() && this.commitBy(who, "git add -A && git commit -q --amend -m amended");
  checkout = (who) => void this.run(who, `git checkout -q ${this.otherBranch()}`);
  /** Gives up at a conflict. */
  tryTo(who, command) {
    if (this.isClean()) this.run(who, `${command} || git reset -q --hard`);
  }
  rebase = (who) => this.tryTo(who, `git rebase -q ${this.otherBranch()} || git rebase --abort`);
  cherryPick = (who) => this.tryTo(who, `git cherry-pick ${this.otherBranch()} || git cherry-pick --abort`);
  squashBranch = (who) => this.tryTo(who, `git merge -q --squash ${this.otherBranch()} && git commit -qm squash`);
  pop = (who) => this.tryTo(who, "git stash pop -q || { git clean -qf; false; }");

  squash(who) {
    if (Number(this.sh("git rev-list --count HEAD --not --remotes")) < 2 || !this.isClean()) return;
    this.run(who, "git reset -q --soft HEAD~2");
    this.run(who, "git commit -qm squashed");
  }

  discard(who, command) {
    const before = this.lines();
    this.run(who, command);
    // What the person had deleted is back by the agent's hand, and a revert takes it out again.
    for (const line of who === "agent" ? without(this.lines(), before) : []) this.states.set(line, "either");
    return without(before, this.lines());
  }

  stash = (who) => this.discard(who, "git stash -qu");
  resetHard = (who) => this.discard(who, "git reset -q --hard");

  resetMixed(who) {
    const before = this.committed();
    if (!this.isUnpushed() || !this.run(who, "git reset -q HEAD~1")) return;
    const loose = without(before, this.committed());
    this.mark(
      loose.filter((line) => this.states.get(line) === "reviewed"),
      "either",
    );
  }

  push(who) {
    if (!this.run(who, `git push -qf origin HEAD:refs/heads/${who}`)) return;
    const pending = this.committed().filter((line) => this.states.get(line) === "pending");
    if (who === "person") this.mark(without(pending, [...this.agent.pushed]), "reviewed");
    else for (const line of this.committed()) this.agent.pushed.add(line);
  }

  pull(who) {
    const upstream = path.join(this.root, "../upstream");
    this.edit("person", upstream, "U");
    this.sh("git commit -qam upstream && git push -q origin main", upstream);
    const how = this.pick([
      "--rebase origin main || git rebase --abort",
      "--no-rebase origin main || git merge --abort",
    ]);
    if (this.isClean()) this.run(who, `git pull -q ${how}`);
  }

  /** The agent resolves a conflict by keeping both sides and adding a line. */
  conflict(who) {
    if (!this.isClean() || this.run(who, `git merge -q ${this.otherBranch()}`)) return;
    const [line] = this.fresh("A", 1);
    this.run(
      "agent",
      `sed -i '/^[<>]/d; 0,/^=======/s//${line}/; /^=======/d' $(git diff --name-only --diff-filter=U | head -1)`,
    );
    this.run("agent", "sed -i '/^[<=>]/d' *.txt");
    // Both sides may have had a line, which the merge has then doubled.
    const isDoubled = new Set(this.lines()).size < this.lines().length;
    if (isDoubled) this.run("agent", "git merge --abort || git reset -q --hard");
    else this.commitBy(who, "git add -A && git commit -qm merge");
    if (isDoubled) this.isOver = true;
  }

  worktree(who) {
    if (!this.isClean()) return;
    const name = `tree${++this.count}`;
    this.run(who, `git worktree add -q ../${name}`);
    this.edit("agent", path.join(this.root, "..", name));
    this.run("agent", "git commit -qam tree", path.join(this.root, "..", name));
    this.run(who, `git merge -q ${name} && git worktree remove ../${name}`);
  }

  async keep() {
    const change = this.pick(await this.world.changes());
    if (change) await this.world.person("keep", { ids: [change.id] });
    this.trail.push(`keep ${change?.new_text}`);
    this.mark(split(change?.new_text), "reviewed");
  }

  async revert(_, params) {
    const [before, change] = [this.lines(), this.pick(await this.world.changes())];
    const { skipped } = await this.world.revert({ ...(params ?? { ids: change ? [change.id] : [] }), typed: "skip" });
    const now = this.lines();
    this.trail.push(`revert -${without(before, now).join()} +${without(now, before).join()}`);
    const staged = split(this.sh("git diff --cached").replaceAll(/^\+/gm, ""));
    this.expectNone({
      "removed by a revert": without(before, now).filter(
        (line) => (this.states.get(line) ?? "reviewed") === "reviewed",
      ),
      "brought back, though no agent removed it": without(without(now, before), [...this.agent.removed]),
      "doubled by a revert": now.filter(
        (line, i) => now.indexOf(line) < i && before.indexOf(line) === before.lastIndexOf(line),
      ),
      "still staged": without(before, now).filter((line) => line[0] === "A" && staged.includes(line)),
      "left by a revert of all":
        params && !skipped ? before.filter((line) => now.includes(line) && this.states.get(line) === "pending") : [],
    });
    this.mark(without(now, before), "either");
  }

  restart = () => this.world.restart();

  expectNone = (faults) => expect(Object.entries(faults).filter(([, lines]) => lines.length > 0)).toEqual([]);

  async check(lost) {
    const [changes, now] = [await this.world.changes(), this.lines()];
    const textsOf = (some, key) =>
      owned(some.flatMap((change) => split(change[key]))).filter((line) => !/^[<=>]/.test(line));
    const plain = changes.filter(({ typed }) => !typed);
    this.expectNone({
      unlisted: without(
        now.filter((line) => this.states.get(line) === "pending"),
        textsOf(changes, "new_text"),
      ),
      "listed as the agent's": textsOf(plain, "new_text").filter(
        (line) => (this.states.get(line) ?? "reviewed") === "reviewed",
      ),
      "listed as removed": without(textsOf(plain, "old_text"), [...this.agent.removed]),
      "lost, and not listed": without(
        lost.filter((line) => !this.states.has(line)),
        textsOf(changes, "old_text"),
      ),
    });
  }
}

const WEIGHTS = {
  edit: 14,
  create: 1,
  commit: 4,
  partial: 1,
  amend: 1,
  stash: 2,
  pop: 3,
  checkout: 3,
  rebase: 1,
  cherryPick: 1,
  squash: 1,
  squashBranch: 1,
  resetHard: 1,
  resetMixed: 1,
  push: 1,
  pull: 2,
  conflict: 2,
  worktree: 1,
  keep: 2,
  revert: 2,
  restart: 1,
};
const STEPS = Object.entries(WEIGHTS).flatMap(([step, weight]) => Array(weight).fill(step));

async function checkPlay(model) {
  for (let i = 0; i < 30 && !model.isOver; i++) {
    const [step, who] = [model.pick(STEPS), model.pick(["agent", "person"])];
    const lost = await model[step](who);
    if (!model.isOver) await model.check(who === "agent" && Array.isArray(lost) ? lost : []);
  }
  if (!model.isOver) await model.revert("person", {});
}

const [first, last = first] = (process.env.MODEL_SEEDS ?? "1-6").split("-").map(Number);

test.each(Array.from({ length: last - first + 1 }, (_, i) => first + i))(
  "whatever git does, the list has the agent's unreviewed lines and no others: seed %i",
  async (seed) => {
    const [numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
    const model = new Model(numbers);
    await checkPlay(model).catch((error) => {
      throw new Error(`${model.trail.join("\n")}\n${error.message}`, { cause: error });
    });
  },
);
