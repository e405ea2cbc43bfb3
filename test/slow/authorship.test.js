import fs from "node:fs";
import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { describeWith } from "../support/programs.js";
import { nth, numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

const HASHLINE = `"${process.execPath}" ${EXECUTABLE}`;
const TEXT = numbered(20);
const put = (line, text, file = "f") => `sed -i 's/^line ${line}$/${text}/' ${file}`;
const [AGENT, MINE] = [put(5, "AGENT"), put(15, "MINE")];
const COMMIT = "git commit -qam work";
const REMOTE = `git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -qu origin/main
  git clone -q ../origin.git ../up; cd ../up; ${put(1, "UP")}; ${COMMIT}; git push -q`;
const SIDE = `git checkout -qb side; ${put(5, "SIDE")}; echo colleague >> g; ${COMMIT}; git checkout -q main`;
const BINARY = `printf '\\0a' > v; git add v; ${COMMIT}; git checkout -qb side; printf '\\0b' > v; ${COMMIT}; git checkout -q main`;
const onBranch = (command) => `git checkout -qb fix; ${command}; ${COMMIT}; git checkout -q main`;
const NEW_FILE = `git checkout -qb side; echo n > n; git add n; ${COMMIT}; git checkout -q main`;
const CONFLICT = `${SIDE}; ${put(5, "MAIN")}; ${COMMIT}`;

/** A step is a command of the person's, or one of the agent's after "agent: ". Nobody looks at the list in between. */
async function play(steps, init = "git init -q -b main") {
  const box = sandbox({ f: TEXT, g: TEXT });
  // A reftable needs git 2.45, which `.ci/run` installs beside jj.
  if (init.includes("reftable")) box.env.PATH = `${path.dirname(sh(box, "command -v jj"))}:${box.env.PATH}`;
  sh(box, `rm -rf .git; ${init}; git add -A; git commit -qm base`);
  const [agent, told] = [new HookedAgent(box), []];
  await agent.prompt("Begin");
  for (const step of steps) {
    if (step.startsWith("agent: ")) told.push((await agent.run(step.slice("agent: ".length))).forPerson);
    else sh(box, step);
  }
  const list = async () =>
    (await box.cliJson(["changes"])).changes.map(
      ({ path: name, binary, kind = binary && "binary", old_text, new_text, typed }) =>
        `${name}: ${kind ?? `${old_text}> ${new_text}`.replaceAll("\n", " ").trim()}${typed ? "!" : ""}`,
    );
  return { box, agent, list, told: told.join("") };
}

async function check(_, steps, expected, ...[init]) {
  expect(await (await play(steps, init)).list()).toEqual(expected);
}

const LISTED = ["f: line 5 > AGENT"];
const COMMITS = `agent: ${AGENT}; ${COMMIT}`;
const PUSHES = `agent: git checkout -qb fix; ${AGENT}; ${COMMIT}; git push -qu origin fix`;

test("a keep that is taken back after the agent's commit is listed again", async () => {
  const { box, agent, list } = await play([`agent: ${AGENT}`]);
  await box.cliJson(["keep", "--all"]);
  await agent.run(COMMIT);
  await box.cliJson(["restore"]);
  expect(await list()).toEqual(LISTED);
});

test.each([
  ["a link in place of a file", ["agent: rm f; ln -s g f"]],
  ["a folder in place of a link", ["mkdir e; echo 1 > e/x; ln -s e d", "agent: rm d; mkdir d; echo 2 > d/x"]],
  [
    "an edit of a file that another worktree has renamed",
    [`agent: ${AGENT}; ${COMMIT}`, "git worktree add -q ../t", "agent: cd ../t; git mv f h"],
  ],
  ["a deletion after a kept edit", [`agent: ${AGENT}`, `${HASHLINE} keep --all`, "agent: rm f"]],
])("a restore lists again what a turn's revert took back: %s", async (_, steps) => {
  const { box } = await play(steps);
  const { changes } = await box.cliJson(["changes"]);
  await box.cliJson(["revert", "--turn", "last"]);
  expect(await box.cliJson(["restore"])).toMatchObject({ success: true });
  expect((await box.cliJson(["changes"])).changes).toEqual(changes);
});

describe("a deleted file that git brings back", () => {
  const [LOST, DELETES, BACK] = [["f: MINE > line 15"], "agent: rm f", "git checkout -q f"];
  const WORKTREE = `git worktree add -q ../t; cd ../t; ${HASHLINE} changes`;

  test.each([
    ["lacks the uncommitted lines", [MINE, DELETES, BACK], LOST],
    ["also those that were added", ["echo MINE >> f", DELETES, BACK], ["f: MINE >"]],
    ["also if they were all that it had", ["echo MINE > f", DELETES, BACK], ["f: MINE >!"]],
    ["also after another worktree's list", [MINE, DELETES, WORKTREE, BACK], LOST],
    ["also after an unrelated commit", [MINE, DELETES, BACK, `${put(2, "TOO")}; ${COMMIT}`], LOST],
    ["but no committed line on another branch", [SIDE, MINE, DELETES, "git checkout -qf side"], LOST],
    ["and nothing if it had none", [SIDE, DELETES, "git checkout -qf side"], []],
    ["also if the command changed branch first", [SIDE, "agent: git checkout -q side; rm f", BACK], []],
    ["nor the agent's own", [`agent: ${AGENT}`, DELETES, BACK], []],
    ["nor what the person has had back", [MINE, DELETES, BACK, `${MINE}; ${HASHLINE} changes`, BACK], []],
    ["nor what they have kept with its turn", [MINE, DELETES, BACK, `${HASHLINE} keep --turn last`], []],
    [
      "nor once they commit the deletion",
      [MINE, DELETES, `git stash -q; ${HASHLINE} changes; git stash pop -q; ${COMMIT}`],
      [],
    ],
    ["nor what they have kept", [MINE, DELETES, BACK, `${HASHLINE} keep --all`], []],
  ])("%s", check);

  const NOTES = ["seq 3 > n", "agent: rm n"];
  const PICTURE = [BINARY, "printf '\\0mine' > v", "agent: rm v"];
  test.each([
    ["untracked, and made anew", [...NOTES, "touch n"], ["n: 1 2 3 >"]],
    ["untracked, and made with other lines", [...NOTES, "echo new > n"], ["n: delete"]],
    ["untracked, and made with some of its lines", [...NOTES, "seq 2 > n"], ["n: 3 >"]],
    ["untracked, and made with all of them", [...NOTES, "seq 4 > n"], []],
    ["untracked, and back from a stash", ["seq 3 > n", "agent: git stash -qu", "git stash pop -q"], []],
    ["the agent's own, and made anew", ["agent: seq 3 > n", "agent: rm n", "echo mine > n"], []],
    ["binary, and checked out", [...PICTURE, "git checkout -q v"], ["v: delete"]],
    [
      "binary, and then written by the agent",
      [...PICTURE, "git checkout -q v", "agent: echo >> v"],
      ["v: delete", "v: binary"],
    ],
    ["binary, but as it was committed", [BINARY, "agent: rm v", "git checkout -qf side"], []],
    ["binary, and put back as it was", [...PICTURE, "printf '\\0mine' > v"], []],
  ])("or one that is %s", check);

  test.each([
    ["text", [...NOTES, "seq 2 > n"], "n", "1\n2\n3\n"],
    [
      "bytes, once the name is free",
      [...PICTURE, `git checkout -q v; ${HASHLINE} revert --all || mv v w`],
      "v",
      "\0mine",
    ],
  ])("or one that is made anew gets back its %s", async (_, steps, name, text) => {
    const { box, list } = await play(steps);
    await box.cliJson(["revert", "--all"]);
    expect([box.text(name), await list()]).toEqual([text, []]);
  });

  test.each([
    ["a turn", [BACK], ["--turn", "last"]],
    ["all", [BACK], ["--all"]],
    ["all, after a stash and its pop", [`git stash -q; ${HASHLINE} changes; git stash pop -q`], ["--all"]],
  ])("has them again after a revert of %s", async (_, steps, choice) => {
    const { box, list } = await play([MINE, DELETES, ...steps]);
    const mine = TEXT.replace("line 15", "MINE");
    const { changes } = await box.cliJson(["changes", "--turn", "last"]);
    expect(changes).toMatchObject([{ kind: "delete", old_text: mine, state: "pending" }]);
    await box.cliJson(["revert", ...choice]);
    expect([box.text("f"), await list()]).toEqual([mine, []]);
  });

  test("has lost nothing in another worktree", async () => {
    const { box, list } = await play([MINE, DELETES, BACK, `${HASHLINE} changes`]);
    expect([JSON.parse(sh(box, `${WORKTREE} --json`)).changes, await list()]).toEqual([[], LOST]);
  });
});

test.each([
  ["pending", ":"],
  ["kept", `${HASHLINE} keep --all`],
  ["reverted", `${HASHLINE} revert --all`],
])("another worktree's turn is %s as it is there", async (state, command) => {
  const { box } = await play([
    "git worktree add -q ../t",
    `agent: cd ../t; ${AGENT}; echo n > n`,
    `cd ../t; ${command}`,
  ]);
  const [{ id }] = JSON.parse(sh(box, `cd ../t; ${HASHLINE} turns --json`)).turns;
  const { changes } = await box.cliJson(["changes", "--turn", String(id)]);
  expect(changes.map((change) => [change.state, change.typed])).toEqual([
    [state, undefined],
    [state, undefined],
  ]);
});

const REVERT = `${HASHLINE} revert --all`;

test.each([
  ["an unrelated commit", [COMMITS, REVERT, `${MINE}; ${COMMIT}`], LISTED],
  ["one after a staged change", [`agent: ${AGENT}; git add f`, REVERT, `${MINE}; ${COMMIT}`], LISTED],
  [
    "a rename that the history can follow",
    [`agent: ${AGENT}; ${MINE}`, `${HASHLINE} revert f:5`, "git mv f h"],
    ["h: line 5 > AGENT", "h: line 15 > MINE"],
  ],
])("a restore lists a reverted change again after %s", (_, steps, expected) =>
  check(_, [...steps, `${HASHLINE} restore`], expected),
);

test.each([AGENT, "sed -i 5d f", "sed -i '5a X' f"])("a restore waits for a renamed file: %s", async (command) => {
  const { box, list } = await play([`agent: ${command}`]);
  const listed = await list();
  sh(box, `${REVERT}; git mv f h`);
  expect((await box.cli(["restore"])).stderr).toContain("renamed or deleted since the revert");
  sh(box, `git mv h f; ${HASHLINE} restore`);
  expect(await list()).toEqual(listed);
});

test.each([
  ["an edit", ["ln f h", "agent: echo AGENT >> f"]],
  ["new names", ["agent: echo n > n; ln n m"]],
  ["a mode", ["ln f h", "agent: chmod +x f"]],
])("hard links are reverted and restored together: %s", async (_, steps) => {
  const { box, list } = await play(steps);
  const listed = await list();
  sh(box, REVERT);
  expect([listed.length, await list(), sh(box, "git status --short -- f m n")]).toEqual([2, [], ""]);
  sh(box, `${HASHLINE} restore`);
  expect(await list()).toEqual(listed);
});

test("a hashline edit under the person's new name for a file leaves its earlier change listed", async () => {
  const { box, list } = await play([`agent: ${AGENT}`, "git mv f h"]);
  await box.cliJson(["edit"], JSON.stringify({ path: "h", ops: [{ start: nth(9), text: "TOO" }] }));
  expect(await list()).toEqual(["h: line 5 > AGENT", "h: line 9 > TOO"]);
});

test("changes follow a rename that a list saw before the command ended", async () => {
  const { box, agent, list } = await play([`agent: ${AGENT}`]);
  const end = await agent.begin("git mv f h");
  await box.cli(["changes"]);
  await end();
  expect(await list()).toEqual(["h: rename", "h: line 5 > AGENT"]);
});

test("a commit whose command ends in the middle of a list stays the agent's", async () => {
  const { box, agent, list } = await play([`agent: ${AGENT}`]);
  const editor = await FakeEditor.start(box);
  editor.open("f");
  await editor.settle();
  const end = await agent.begin(COMMIT);
  const ends = [];
  editor.onPing = async () => {
    editor.onPing = () => [];
    ends.push(end());
    await ends[0];
    return [];
  };
  await box.cli(["changes"]);
  expect([(await Promise.all(ends)).length, await list()]).toEqual([1, LISTED]);
});

test("an empty list names a file whose change was undone in the buffer alone", async () => {
  const { box } = await play([`agent: ${AGENT}`]);
  const editor = await FakeEditor.start(box);
  editor.open("f");
  editor.type("f", TEXT);
  await editor.settle();
  expect((await box.cli(["changes"])).stderr).toContain("on disk until you save f");
});

test("what the person stashes while an approval waits stays theirs", async () => {
  const { box, agent, list } = await play([MINE]);
  const end = await agent.call("Bash", { command: "git stash list" });
  sh(box, "git stash -q; sleep 1.2");
  await end("PostToolUse", { duration_ms: 10 });
  sh(box, "git stash pop -q");
  expect(await list()).toEqual([]);
});

describe("unread work stays listed", () => {
  test.each([
    ["through a reword", [COMMITS, "git commit -q --amend -m other"], LISTED],
    ["a squash", [COMMITS, `${MINE}; ${COMMIT}; git reset -q --soft HEAD~2; git commit -qm both`], LISTED],
    ["a reset and its undoing", [COMMITS, `git reset -q HEAD~1; ${HASHLINE} changes; git reset -q ORIG_HEAD`], LISTED],
    ["a deletion beside a sparse checkout", ["agent: git sparse-checkout set --no-cone /f; rm f"], ["f: delete"]],
    ["a script's own commit beside a branch", [SIDE, `echo "${AGENT}; ${COMMIT}" > ../s`, "agent: sh ../s"], LISTED],
    [
      "a checkout of a commit that its next one undid",
      [COMMITS, `agent: sed -i 's/AGENT/line 5/' f; ${COMMIT}`, "git checkout -q HEAD~1"],
      LISTED,
    ],
    ["a cherry-pick", ["git branch other", COMMITS, "git checkout -q other; git cherry-pick main"], LISTED],
    ["a push and a pull in one command", [REMOTE, `${PUSHES}; git pull -q`], LISTED],
    ["the agent's push to the default branch", [REMOTE, `${COMMITS}; git pull -q --rebase; git push -q`], LISTED],
    ["a deletion through a rebase", [REMOTE, `agent: sed -i 5d f; ${COMMIT}`, "git pull -q --rebase"], ["f: line 5 >"]],
    [
      "a worktree made, used and merged in two commands",
      [
        `agent: git worktree add -q ../t; cd ../t; sed -i 5d f; ${COMMIT}`,
        "agent: git merge -q t; git worktree remove ../t",
      ],
      ["f: line 5 >"],
    ],
    [
      "or made, used and removed in one",
      [`agent: git worktree add -q ../t; (cd ../t; ${AGENT}; ${COMMIT}); git worktree remove ../t`, "git merge -q t"],
      LISTED,
    ],
    ["the person's rename", [`agent: ${AGENT}`, "git mv f h"], ["h: line 5 > AGENT"]],
    [
      "also if the agent edits the new name at once",
      [`agent: ${AGENT}`, "git mv f h", `agent: ${put(9, "TOO", "h")}`],
      ["h: line 5 > AGENT", "h: line 9 > TOO"],
    ],
    [
      "or after the rename is committed",
      ["agent: sed -i 5d f", "git mv f h; git commit -qm moved", `agent: ${put(9, "TOO", "h")}`],
      ["h: line 5 >", "h: line 9 > TOO"],
    ],
    ["also of a file that only lost lines", ["agent: sed -i 5d f", "git mv f h"], ["h: line 5 >"]],
    [
      "a branch that one command makes and leaves",
      [`agent: ${onBranch("sed -i 5d f; rm g")}`, "git merge -q fix"],
      ["f: line 5 >", "g: delete"],
    ],
    ["one that takes the person's work along", [MINE, `agent: ${onBranch(AGENT)}`, "git checkout -q fix"], LISTED],
    [
      "one that goes round the person's work",
      [MINE, `agent: git stash -q; ${onBranch(AGENT)}; git stash pop -q`, "git checkout -qf fix"],
      LISTED,
    ],
    [
      "one that is pushed and deleted",
      [REMOTE, `agent: ${onBranch(AGENT)}; git push -q origin fix; git branch -qD fix`, "git checkout -q fix"],
      LISTED,
    ],
    [
      "an edit that the same command stashes",
      [MINE, `agent: ${AGENT}; echo n > n; git stash -qu`, "git stash pop -q"],
      [...LISTED, "n: create"],
    ],
    [
      "the first commit of a new repository",
      ["rm -rf .git", `agent: ${AGENT}`, "agent: git init -q; git add -A; git commit -qm a"],
      LISTED,
    ],
    [
      "the loss of a binary file to a reset",
      [BINARY, "printf '\\0mine' > v", "agent: git reset -q --hard side"],
      ["v: binary"],
    ],
    [
      "a binary file written after a checkout",
      [BINARY, "agent: git checkout -q side; printf '\\0c' > v"],
      ["v: binary"],
    ],
    [
      "the agent's own stash and pop",
      [`agent: ${AGENT}; echo n > n`, "agent: git stash -qu", "agent: git stash pop -q"],
      [...LISTED, "n: create"],
    ],
    ["the agent's formatter", [`agent: ${put(5, "x=1")}`, "agent: sed -i 's/=/ = /' f"], ["f: line 5 > x = 1"]],
    [
      "a side that it picked in a conflict",
      [CONFLICT, "agent: git merge side || :", "agent: sed -i '/^[<=>]/d; /MAIN/d' f"],
      ["f: <<<<<<< HEAD MAIN ======= >", "f: >>>>>>> side >"],
    ],
    [
      "a line like a branch's that it only mentions",
      [SIDE, 'agent: sed -i "12a SIDE" f; git commit -qam "fix side effect"; git diff --stat side'],
      ["f: > SIDE"],
    ],
    ["or like a stash's", [`${MINE}; git stash -q`, 'agent: git stash list; sed -i "3a MINE" f'], ["f: > MINE"]],
    [
      "the person's work in a worktree that it removed",
      [`git worktree add -q ../t; cd ../t; echo d > d; ${MINE}`, "agent: git worktree remove --force ../t"],
      ["d: delete", "f: MINE > line 15"],
    ],
    [
      "also in a file that this branch lacks",
      [NEW_FILE, "git worktree add -q ../t side; echo mine >> ../t/n", "agent: git worktree remove --force ../t"],
      ["n: delete"],
    ],
    ["a new file that the person renames", ["agent: seq 9 > n", "mv n m"], ["m: create"]],
    ["a file that a pipe has replaced", ["agent: rm f; mkfifo f"], ["f: delete"]],
    ["a file that it deleted as it arrived", [NEW_FILE, "agent: git checkout -q side; rm n"], ["n: delete"]],
    ["also with a merge", [NEW_FILE, `${MINE}; ${COMMIT}`, "agent: git merge -q --no-edit side; rm n"], ["n: delete"]],
    [
      "a change that it left out of a merge",
      [SIDE, "agent: git merge -q --no-ff --no-commit side; git checkout -q HEAD f"],
      ["f: SIDE > line 5"],
    ],
    ["or out of a pull", [REMOTE, "agent: git pull -q; sed -i 's/UP/line 1/' f"], ["f: UP > line 1"]],
    [
      "a list on another branch",
      [
        `agent: git checkout -qb x; ${AGENT}`,
        `agent: ${COMMIT}; git checkout -q main`,
        `${HASHLINE} changes; git merge -q x`,
      ],
      LISTED,
    ],
    ["a side that a merge's strategy dropped", [CONFLICT, "agent: git merge -q --no-edit -X ours side"], ["f: SIDE >"]],
    [
      "a deletion in a stash with the person's edits around it",
      [
        "agent: sed -i 5d f",
        `${put(4, "UP")}; ${put(6, "DOWN")}; ${HASHLINE} changes; git stash -q; ${HASHLINE} changes; git stash pop -q`,
      ],
      ["f: line 5 >"],
    ],
    ["a file that it rolled back", [`${MINE}; ${COMMIT}`, "agent: git checkout -q HEAD~1 -- f"], ["f: MINE > line 15"]],
    [
      "an edit inside an amend",
      [`${MINE}; ${COMMIT}`, "agent: sed -i /MINE/d f; git commit -qa --amend -m x"],
      ["f: MINE >"],
    ],
  ])("%s", check);
});

describe("a file with two names", () => {
  const LOOK = `${HASHLINE} changes`;
  const RENAMES = `git checkout -qb side; git mv f h; ${COMMIT}`;
  const APART = [RENAMES, `agent: ${put(9, "TOO", "h")}; ${COMMIT}`, "git checkout -q main", COMMITS];
  const MERGE = "git merge -q --no-edit side";
  const BOTH = ["h: line 5 > AGENT", "h: line 9 > TOO"];
  const newFile = (name) =>
    `agent: git checkout -qb ${name} main; (cat g; echo ${name}) > ${name}; git add -A; ${COMMIT}`;

  test.each([
    ["is listed under the old one again", [COMMITS, `${RENAMES}; ${LOOK}; git checkout -q main`], LISTED],
    ["also beside a worktree", [COMMITS, `git worktree add -q ../t; cd ../t; git mv f h; ${LOOK}`], LISTED],
    ["has the changes of both after a merge", [...APART, MERGE], BOTH],
    ["also after the agent's merge", [...APART, `agent: ${MERGE}`], BOTH],
    ["and only its own before it", [...APART, `${MERGE}; ${LOOK}; git checkout -q HEAD^`], LISTED],
    ["leaves the list when it is committed", ["agent: sed -i 5d f", `git mv f h; ${LOOK}; ${COMMIT}`], []],
    [
      "is not two new files that look alike",
      [newFile("a"), newFile("b"), `${LOOK}; git merge -q --no-edit a`],
      ["a: create", "b: create"],
    ],
  ])("%s", check);

  test("has a committed turn reverted under the new one, and blamed under the old", async () => {
    const { box } = await play([`agent: ${AGENT}`, `${COMMIT}; ${RENAMES}; ${HASHLINE} revert --turn last`]);
    expect(box.text("h")).toBe(TEXT);
    sh(box, `${HASHLINE} restore; git checkout -q main`);
    expect((await box.cliJson(["blame", "f"])).lines).toMatchObject([{ start: 5, prompt: "Begin" }]);
  });

  test("is reverted as one", async () => {
    const { box } = await play([...APART, `${MERGE}; ${REVERT}`]);
    expect(box.text("h")).toBe(TEXT);
  });
});

describe("nothing is listed", () => {
  test.each([
    [
      "once others have merged it",
      [
        REMOTE,
        PUSHES,
        "cd ../up; git fetch -q; git merge -q --squash origin/fix; git commit -qm pr; git push -q",
        "git fetch -q",
      ],
      [],
    ],
    ["after the pop of the person's stash", [`${MINE}; echo n > n; git stash -qu`, "agent: git stash pop -q"], []],
    ["after its stash and the person's pop", [`${MINE}; echo n > n`, "agent: git stash -qu", "git stash pop -q"], []],
    [
      "when the pop stops at a conflict",
      [`${put(5, "MINE")}; git stash -q; ${put(5, "MAIN")}; ${COMMIT}`, "agent: git stash pop || :"],
      [],
    ],
    ["after a checkout from a stash", [`${MINE}; git stash -q`, "agent: git checkout stash@{0} -- f"], []],
    [
      "after a stash of what the person staged",
      [
        `${MINE}; git add f; ${put(2, "TOO")}`,
        "agent: git stash -q --staged",
        "git checkout -q f; git stash pop -q; " + put(2, "TOO"),
      ],
      [],
    ],
    [
      "after a stash in another worktree",
      ["git worktree add -q ../t; cd ../t; " + MINE, "agent: cd ../t; git stash -q", "git stash pop -q"],
      [],
    ],
    [
      "after a rebase of a branch that it leaves again",
      [`${SIDE}; ${MINE}; ${COMMIT}`, "agent: git rebase -q main side; git checkout -q main", "git checkout -q side"],
      [],
    ],
    [
      "after a stash of ignored folders",
      ["echo b > .git/info/exclude; mkdir b; echo 1 > b/x", "agent: git stash -qa", "git stash pop -q"],
      [],
    ],
    ["after a pull that squashes", [REMOTE, "agent: git pull -q --squash"], []],
    ["after a checkout of a binary file", [BINARY, "agent: git checkout -q side"], []],
    ["after an autostash", [REMOTE, MINE, "agent: git pull -q --rebase --autostash"], []],
    ["when a merge stops", [CONFLICT, "agent: git merge side || :"], []],
    ["or is given up", [CONFLICT, "agent: git merge side || :", "agent: git merge --abort"], []],
    ["when a rebase stops and is given up", [CONFLICT, "agent: git rebase side || :", "agent: git rebase --abort"], []],
    ["after an amend of the person's commit", [`${MINE}; ${COMMIT}`, "agent: git commit -q --amend -m x"], []],
    ["after a squash of a branch", [SIDE, "agent: git merge -q --squash side"], []],
    ["also by a script", [SIDE, "echo git merge -q --squash side > ../s", "agent: sh ../s"], []],
    [
      "or one that commits it",
      [SIDE, `echo "git merge -q --squash side; git commit -qm all" > ../s`, "agent: sh ../s"],
      [],
    ],
    ["or one that cherry-picks", [SIDE, `${MINE}; ${COMMIT}; echo git cherry-pick side > ../s`, "agent: sh ../s"], []],
    ["after a sparse checkout begins", ["agent: git sparse-checkout set --no-cone /f"], []],
    ["or ends", ["git sparse-checkout set --no-cone /f", "agent: git sparse-checkout disable"], []],
    [
      "when the person resets its commit and makes their own",
      [COMMITS, `git reset -q HEAD~1; ${HASHLINE} changes; git commit -qam mine`],
      [],
    ],
    [
      "also while a branch has that commit",
      [COMMITS, `git branch x; git reset -q HEAD~1; ${HASHLINE} changes; git commit -qam mine`],
      [],
    ],
    [
      "after a script applies a stash",
      [`${MINE}; echo n > n; git stash -qu; echo git stash apply > ../s`, "agent: sh ../s"],
      [],
    ],
    [
      "after git's output is put in files",
      [SIDE, "agent: git show side:f > f; git diff main side -- g | git apply"],
      [],
    ],
    [
      "after the removal of its own worktree",
      [`agent: git worktree add -q ../t; cd ../t; ${AGENT}`, "agent: git worktree remove --force ../t"],
      [],
    ],
    ["also of the last one", [SIDE, "agent: git merge -q --squash -"], []],
    ["or of the upstream", [REMOTE, "git fetch -q", "agent: git merge -q --squash @{u}"], []],
    [
      "after a reset that keeps the files",
      [`echo n > n; git add n; ${MINE}; ${COMMIT}`, "agent: git reset -q HEAD~1"],
      [],
    ],
    [
      "after a pull into a sparse checkout",
      [NEW_FILE, "git sparse-checkout set --no-cone /f", "agent: git merge -q side"],
      [],
    ],
    [
      "after a visit to another branch",
      [NEW_FILE, "agent: git checkout -q side; git commit -q --allow-empty -m x; git checkout -q main"],
      [],
    ],
    [
      "after a merge into a file that was renamed",
      [SIDE, `git mv f h; ${COMMIT}`, "agent: git merge -q --no-edit side"],
      [],
    ],
    ["or a rebase of the rename", [REMOTE, `git mv f h; ${COMMIT}`, "agent: git pull -q --rebase"], []],
    ["or a stash's pop", [`${MINE}; git stash -q; git mv f h; ${COMMIT}`, "agent: git stash pop -q"], []],
    [
      "after a merge of a change that both sides have",
      [SIDE, `${put(5, "SIDE")}; ${MINE}; ${COMMIT}`, "agent: git merge -q --no-edit side"],
      [],
    ],
    [
      "when the person deletes the block around a reverted deletion",
      ["agent: sed -i 5d f", REVERT, "sed -i 5,6d f"],
      [],
    ],
    ["or around a discarded one", ["agent: sed -i 5d f", `git restore f; ${HASHLINE} changes; sed -i 4,6d f`], []],
    [
      "when the person changes the line that it changed in another worktree",
      ["git worktree add -q ../t", `agent: cd ../t; ${AGENT}`, put(5, "MINE")],
      [],
    ],
    ["or one that it changed back", [`agent: ${AGENT}`, "agent: git checkout f", put(5, "MINE")], []],
    ["or deletes that", [`agent: ${AGENT}`, "agent: sed -i 's/AGENT/line 5/' f", "sed -i 5d f"], []],
    ["or on another branch", ["git checkout -qb x", COMMITS, `git checkout -q main; ${put(5, "MINE")}`], []],
    ["or a cherry-pick from it", [SIDE, "agent: git cherry-pick side"], []],
    [
      "after a checkout that renames, deletes and changes modes",
      [
        "git checkout -qb side; git mv f h; chmod +x g; echo > n; git add -A; git commit -qm s",
        "agent: git checkout -q main",
      ],
      [],
    ],
    [
      "when it merges what the person committed elsewhere",
      ["git checkout -qb side", `agent: ${AGENT}`, `${COMMIT}; git checkout -q main`, "agent: git merge -q side"],
      [],
    ],
  ])("%s", check);
});

describeWith(["jj"], "other ways to commit", () => {
  test.each([
    [
      "jj",
      ["jj git init --colocate", `agent: ${AGENT}`, "agent: jj status", "agent: jj commit -m work"],
      LISTED,
      undefined,
    ],
    [
      "a reftable",
      [COMMITS, "agent: git checkout -qb other HEAD~1", "git checkout -q main"],
      LISTED,
      "git init -q -b main --ref-format=reftable",
    ],
  ])("%s", check);
});

test.each([
  ["its own", "keep --all", {}],
  ["one that a script runs", "keep --all", { CLAUDECODE: "1" }],
])("an agent's keep is refused: %s", async (_, words, env) => {
  const { box, agent, list } = await play([`agent: ${AGENT}`]);
  const command = `${HASHLINE} ${words} || :`;
  if (env.CLAUDECODE) sh(box, `CLAUDECODE=1 ${command}`);
  else await agent.run(command);
  expect(await list()).toEqual(LISTED);
});

test.each([
  ["commit", `${MINE}; ${COMMIT}`, "git reset -q --hard HEAD~1", "git checkout -q rescued"],
  ["stash", `${MINE}; git stash -q`, "git stash drop -q", ""],
])("the person is told how to get back a dropped %s", async (_, mine, command, then) => {
  const { box, told } = await play([mine, `agent: ${command}`]);
  sh(box, `${/To get it back: (.*)/.exec(told)[1]}; ${then}`);
  expect(box.text("f")).toContain("MINE");
});

test("a pop into a renamed file drops no stash", async () => {
  const { told } = await play([`${MINE}; git stash -q; git mv f h; ${COMMIT}`, "agent: git stash pop -q"]);
  expect(told).toBe("");
});

test("a squash drops no commit", async () => {
  const { told } = await play([
    `${MINE}; ${COMMIT}`,
    COMMITS,
    "agent: git reset -q --soft HEAD~2; git commit -qm both",
  ]);
  expect(told).toBe("");
});

describe("git's index", () => {
  const staged = (box) => sh(box, "git diff --cached -U0 | grep '^[-+][^-+]' || :");

  test("loses the reverted lines, keeps the person's, and has both after a restore", async () => {
    const { box } = await play([MINE, `agent: ${AGENT}; git add f`, put(10, "UNSTAGED")]);
    await box.cliJson(["revert", "--all"]);
    expect(staged(box)).toBe("-line 15\n+MINE\n");
    await box.cliJson(["restore"]);
    expect(staged(box)).toBe("-line 5\n+AGENT\n-line 15\n+MINE\n");
  });

  test.each([
    "git rm -q f",
    "echo n > n; git add n",
    "git mv f h",
    "chmod +x f; git add f",
    "printf '\\0' > f; git add f",
    "mv f h; git add h",
    "rm f; ln -s g f; git add f",
    "printf '\\357\\273\\277x\\n' > f; git add f",
  ])("is as committed after a revert of %s", async (command) => {
    const { box } = await play([`agent: ${command}`]);
    await box.cliJson(["revert", "--all"]);
    expect(sh(box, "git status --short")).toBe("");
  });

  test("is as committed after a revert of a new file under a name that was freed", async () => {
    const { box } = await play(["agent: git mv f h", "agent: echo n > f; git add f"]);
    await box.cliJson(["revert", "--all"]);
    expect(sh(box, "git status --short")).toBe("");
  });

  test.each([
    ["an insertion", 'sed -i "1a a\\nDEBUG\\nc" f', "f:3", "+a\n+c\n"],
    ["its first line", 'sed -i "1a DEBUG\\nb" f', "f:2", "+b\n"],
    ["a new file", 'printf "a\\nDEBUG\\n" > n', "n:2", "+a\n"],
    ["a replacement", "sed -i 1,2s/line/X/ f", "f:2", "-line 1\n+X 1\n"],
  ])("loses only the reverted part of %s", async (_, command, place, left) => {
    const { box } = await play([`agent: ${command}; git add -A`, `${HASHLINE} revert ${place}`]);
    expect(staged(box)).toBe(left);
  });

  test.each([
    ["a rename and a deletion", ["agent: git mv f h", "agent: git rm -qf h"]],
    [
      "an edit that changed the endings",
      ["git config core.autocrlf true; rm f; git checkout -q f", `agent: sed -i 's/\\r//' f; ${AGENT}; git add f`],
    ],
  ])("is as committed after a revert of %s", async (_, steps) => {
    const { box } = await play([...steps, REVERT]);
    expect(sh(box, "git diff --cached --stat")).toBe("");
  });

  test("has the conflict again when its resolution is reverted", async () => {
    const resolves = "agent: sed -i '/^[<=>]/d; /MAIN/d' f; git add f";
    const { box } = await play([CONFLICT, "agent: git merge side || :", resolves, REVERT]);
    const statusAfter = (command) => sh(box, `${command} > /dev/null; git status --short f`);
    expect([statusAfter(":"), statusAfter(`${HASHLINE} restore`)]).toEqual(["UU f\n", "M  f\n"]);
  });

  test("has no empty file once the staging of an intended one is taken back", async () => {
    const { box } = await play(["agent: echo n > n", `git add -N n; ${HASHLINE} stage n; ${HASHLINE} restore`]);
    expect(sh(box, "git status --short")).toBe("?? n\n");
  });

  test("does not get the files of a worktree that was removed", async () => {
    const [work, removes] = [
      "git worktree add -q ../t side; echo mine >> ../t/n",
      "agent: git worktree remove -f ../t",
    ];
    const { box } = await play([NEW_FILE, work, removes, REVERT]);
    expect(sh(box, "git status --short")).toBe("?? n\n");
  });

  test("is not named for a link that was put back", async () => {
    const { box } = await play([`ln -s f l; git add l; ${COMMIT}`, "agent: ln -sf g l", "agent: ln -sf h l", REVERT]);
    expect((await box.cli(["changes"])).stderr).toBe("No changes to review.\n");
  });

  test("does not get the work that a revert brings back", async () => {
    const { box } = await play([MINE, "agent: git reset -q --hard"]);
    await box.cliJson(["revert", "--all"]);
    expect(sh(box, "git status --short")).toBe(" M f\n");
  });

  const [ADDS, REMOVES] = ["echo X >> f; git add f", "agent: sed -i /X/d f"];
  test.each([
    ["a staged line", [`agent: ${ADDS}`, REMOVES], "git add f"],
    ["a committed line", [`agent: ${ADDS}; ${COMMIT}`, REMOVES], "git add f"],
    ["a new file", ["agent: echo X > n; git add n", "agent: rm n"], "git rm -q n"],
  ])("is named by an empty list while it has what the agent took from the disk: %s", async (_, steps, clear) => {
    const { box } = await play(steps);
    expect((await box.cli(["changes"])).stderr).toMatch(/git has lines that an agent has since removed from [fn]\.$/m);
    sh(box, clear);
    expect((await box.cli(["changes"])).stderr).toBe("No changes to review.\n");
  });

  test("is not named for the person's own line that the agent took away and put back", async () => {
    const { box } = await play([MINE, "agent: git diff > ../p; git checkout -q f", "agent: git apply ../p"]);
    expect((await box.cli(["changes"])).stderr).toBe("No changes to review.\n");
  });

  test("stops a revert while it is locked, with nothing half done", async () => {
    const { box, list } = await play([`agent: ${AGENT}; git add f`]);
    fs.writeFileSync(box.path(".git/index.lock"), "");
    expect((await box.cli(["revert", "--all"])).stderr).toContain("index is locked");
    expect([await list(), box.exists(".git/index.lock")]).toEqual([LISTED, true]);
  });
});
