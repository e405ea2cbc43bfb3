import fs from "node:fs";
import * as fc from "fast-check";
import { LoggedWorkspace } from "../support/logged-workspace.js";
import { at } from "../support/rows.js";

// Every line with words says who wrote it, and is the only one with its text. Blank lines and braces lie between.

const NAMES = ["f", "g", "h", "d/i"];
const split = (text) => text.split("\n").slice(0, -1);
const join = (lines) => lines.map((line) => `${line}\n`).join("");
const minesIn = (tree) => Object.values(tree).flatMap((text) => text.match(/mine \d+/g) ?? []);

class Model {
  count = 0;
  /** What the editor's undo would bring back. */
  last = undefined;
  trail = [];

  constructor(numbers) {
    this.numbers = numbers;
    /** The first files, with the person's typing. */
    this.base = Object.fromEntries(["f", "g"].map((name) => [name, join(this.fresh("first", 16))]));
    this.world = new LoggedWorkspace(this.base);
    this.world.commit();
  }

  below = (bound) => this.numbers.next().value % bound;
  pick = (items) => items[this.below(items.length || 1)];
  fresh = (author, count) =>
    Array.from({ length: count }, (_, i) =>
      i > 0 && this.below(4) === 0 ? this.pick(["", "}"]) : `${author} ${++this.count}`,
    );
  someFile = () => this.pick(Object.entries(this.world.tree()).filter(([, text]) => text !== "")) ?? [];
  freeName = () => this.pick(NAMES.filter((name) => !this.world.box.exists(name)));
  rangeIn(lines) {
    const start = this.below(lines.length);
    return [start, Math.min(lines.length, start + 1 + this.below(3))];
  }

  async run(steps, length) {
    for (let i = 0; i < length; i++) {
      const step = this.pick(steps);
      this.trail.push(step);
      const before = this.world.tree();
      const note = await this[step]();
      if (step !== "editorUndo" && step !== "restart") this.last = ["edit", "type"].includes(step) ? before : undefined;
      const changed = Object.entries(this.world.tree()).filter(([name, text]) => before[name] !== text);
      this.trail.push(JSON.stringify([note, Object.keys(this.world.tree()), changed]));
    }
  }

  async edit() {
    const [path, text] = this.someFile();
    if (!path) return;
    const lines = split(text);
    const [start, end] = this.rangeIn(lines);
    const isInsert = this.below(3) === 0;
    const added = this.fresh("agent", this.below(4) || Number(isInsert));
    await this.world.agent("read", { path });
    const range = isInsert ? { op: "insert_after" } : { end: at(end, lines[end - 1]) };
    await this.world.agent("edit", {
      path,
      ops: [{ start: at(start + 1, lines[start]), ...range, text: join(added) }],
    });
  }

  async move() {
    const [[source, from], [path, to]] = [this.someFile(), this.someFile()];
    if (!path) return;
    const [start, end] = this.rangeIn(split(from));
    const line = this.below(split(to).length);
    if (source === path && line >= start - 1 && line < end) return;
    for (const name of [source, path]) await this.world.agent("read", { path: name });
    const moved = {
      from: at(start + 1, split(from)[start]),
      from_end: at(end, split(from)[end - 1]),
      from_path: source,
    };
    await this.world.agent("edit", {
      path,
      ops: [{ op: "insert_after", start: at(line + 1, split(to)[line]), ...moved, move: true }],
    });
  }

  rename = () =>
    this.someFile()[0] &&
    this.freeName() &&
    this.world.rename(this.pick(Object.keys(this.world.tree())), this.freeName()).then(() => {});
  remove = () =>
    Object.keys(this.world.tree()).length > 1 &&
    this.world.remove(this.pick(Object.keys(this.world.tree()))).then(() => {});
  create = () => this.freeName() && this.world.rewrite(this.freeName(), join(this.fresh("agent", 4))).then(() => {});
  agentUndo = () => this.world.agent("undo", {}).then(() => {}, refused);
  nextTurn = () => void (this.world.caller = `caller ${++this.count}`);
  restart = () => this.world.restart();

  /** Anywhere, and over anything. */
  type() {
    const [path, text] = this.someFile();
    if (path)
      this.world.box.write(
        path,
        join(split(text).toSpliced(this.below(split(text).length + 1), this.below(2), ...this.fresh("mine", 1))),
      );
  }

  /** Between two lines of the person's that no change touches. */
  async typeOutside() {
    const [path, text] = this.someFile();
    if (!path) return;
    const line = this.below(split(text).length);
    const pair = `${split(text)
      .slice(line, line + 2)
      .join("\n")}\n`;
    const home =
      /^\w+ \d+\n\w+ \d+\n$/.test(pair) &&
      Object.keys(this.base).find((name) => `\n${this.base[name]}`.includes(`\n${pair}`));
    const changes = await this.world.changes({ path });
    if (
      !home ||
      changes.some(({ kind, start, end }) => kind !== "rename" && start <= line + 2 && line + 1 <= Math.max(end, start))
    )
      return;
    const typed = pair.replace("\n", `\nmine ${++this.count}\n`);
    this.base[home] = this.base[home].replace(pair, typed);
    this.world.box.write(path, text.replace(pair, typed));
  }

  editorUndo() {
    const now = this.world.tree();
    for (const [name, text] of Object.entries(this.last ?? {})) this.world.box.write(name, text);
    this.last &&= now;
  }

  async commit() {
    this.world.commit();
    const left = await this.world.changes();
    // A file that the commit did not touch can still differ from what the person had before the agent.
    const touched = this.world.git("show", "--name-only", "--no-renames", "--format=").split("\n");
    expect(left.filter(({ path, kind }) => !kind && touched.includes(path))).toEqual([]);
  }

  async stash() {
    const [tree, listed] = [this.world.tree(), await this.world.changes()];
    if (!this.world.git("status", "--short")) return;
    this.world.git("stash", "-qu");
    const away = await this.world.changes();
    expect(
      away.filter(
        ({ new_text }) => /agent|mine/.test(new_text) && !Object.values(this.world.tree()).join().includes(new_text),
      ),
    ).toEqual([]);
    const [path, text] = this.someFile();
    const word = text?.match(/first \d+/)?.[0];
    if (word && this.below(2)) await this.world.swap(path, word, "meanwhile").then(() => this.world.agent("undo", {}));
    this.world.git("stash", "pop", "-q");
    expect(this.world.tree()).toEqual(tree);
    if (!this.trail.includes("type")) expect(brief(await this.world.changes())).toEqual(brief(listed));
  }

  async choice() {
    const [change, { turns }] = [this.pick(await this.world.changes()), await this.world.person("turns")];
    if (!change) return {};
    const line = change.start + this.below(3);
    const { id: turn } = this.pick(turns);
    return this.pick([
      {},
      { ids: [change.id] },
      { path: change.path },
      { path: change.path, lines: [line, line + this.below(2)] },
      { turn },
      { since: turn },
    ]);
  }

  async keep() {
    const { since, ...choice } = await this.choice();
    const listed = await this.world.changes();
    const { kept } = await this.world.person("keep", since ? { turn: since } : choice);
    if (kept === 0 || this.below(2)) return choice;
    await this.world.person("restore");
    expect(await this.world.changes()).toEqual(listed);
  }

  /** `mustRestore` leaves everything as it was. */
  async revert(mustRestore = false) {
    const [tree, listed] = [this.world.tree(), await this.world.changes()];
    const params = { ...(await this.choice()), typed: this.pick(["refuse", "skip", "revert"]) };
    this.trail.push(JSON.stringify([params, brief(listed)]));
    const result = await this.world.revert(params).catch(refused);
    if (!result) expect(this.world.tree()).toEqual(tree);
    if (params.typed !== "revert") expect(minesIn(this.world.tree())).toEqual(expect.arrayContaining(minesIn(tree)));
    if (!result?.reverted || !(mustRestore || this.below(2))) return params;
    if (this.below(2)) this.world.restart();
    await this.world.person("restore");
    expect(this.world.tree()).toEqual(tree);
    expect(brief(await this.world.changes())).toEqual(brief(listed));
  }

  revertAndRestore = () => this.revert(true);
}

const brief = (changes) =>
  changes.map(({ path, start, old_text, new_text, kind, typed }) => [path, start, old_text, new_text, kind, typed]);

function refused(error) {
  if (!["E_STALE_ANCHOR", "E_EXISTS", "E_NOTHING_TO_UNDO"].includes(error.code)) throw error;
}

const AGENT = [
  "edit",
  "edit",
  "edit",
  "edit",
  "move",
  "rename",
  "remove",
  "create",
  "agentUndo",
  "nextTurn",
  "restart",
];

function check(seed, play) {
  const property = fc.asyncProperty(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), async (numbers) => {
    const model = new Model(numbers);
    await play(model).catch((error) => {
      throw new Error(`${error.message}\n${model.trail.slice(-Number(process.env.MODEL_TRAIL ?? 12)).join("\n")}`, {
        cause: error,
      });
    });
    fs.rmSync(model.world.box.root, { recursive: true });
  });
  return fc.assert(property, {
    seed: Number(process.env.MODEL_SEED ?? seed),
    numRuns: Number(process.env.MODEL_RUNS ?? 25),
    includeErrorInReport: true,
  });
}

test(
  "no revert takes a line of the person's unless forced, and each can be restored",
  () =>
    check(1, (model) =>
      model.run(
        [...AGENT, "type", "type", "type", "editorUndo", "stash", "commit", "keep", "revert", "revert", "revert"],
        30,
      ),
    ),
  600_000,
);

test(
  "where the person typed only outside hunks, reverting all gives the first files and their typing",
  () =>
    check(2, async (model) => {
      await model.run([...AGENT, "typeOutside", "typeOutside", "typeOutside", "stash", "revertAndRestore"], 25);
      await model.world.revert();
      expect(model.world.tree()).toEqual(model.base);
      expect(await model.world.changes()).toEqual([]);
    }),
  600_000,
);
