import * as fc from "fast-check";
import { withArrivals } from "../../server/history/authorship.ts";
import { changesOf, reviewing } from "../../server/history/changes.ts";
import { takenIn } from "../../server/history/commits.ts";
import { compacted } from "../../server/history/file.ts";
import { emptyState, History } from "../../server/history/history.ts";
import { partOf } from "../../server/history/hunks.ts";
import { choiceOf, inverseOf } from "../../server/history/inverse.ts";
import { isPending } from "../../server/history/operation.ts";
import { seenAs } from "../../server/history/settle.ts";
import { Lines } from "../../server/text/lines.ts";
import { planBetween } from "../../server/text/plan-between.ts";
import { planNothing } from "../../server/text/plan.ts";
import { through } from "../../server/text/span.ts";

/** "a b" is two lines, and "_" is a blank one. Text with a line break of its own is taken as it is. */
const expand = (text) => (/[\r\n]/.test(text) ? text : text.replaceAll(/(\S+) ?/g, "$1\n").replaceAll("_", ""));
const linesOf = (text) => Lines.ofFile(Buffer.from(text));
const words = ({ bytes }) => bytes.toString().replaceAll(/^\n/gm, "_\n").trim().replaceAll(/\s+/g, " ");

/** Files in memory, an agent and a person who change them, a commit of `f`, and the history of it all. */
class World {
  history = new History(emptyState(), (commit) => this.commits[commit]);
  worktree = "main";

  constructor(files) {
    this.files = new Map(Object.entries(files).map(([path, text]) => [path, linesOf(text)]));
    this.commits = [this.files.get("f")];
  }

  get head() {
    return this.commits.length - 1;
  }

  text = (path = "f") => this.files.get(path)?.bytes.toString();
  person = (text, path = "f") => void this.files.set(path, linesOf(text));
  log(action, change, statuses) {
    const files = change ? [{ ...change, base: this.head }] : [];
    this.history.add({ id: this.history.state.upTo + 1, time: 0, worktree: this.worktree, action, files, statuses });
  }

  /** No text deletes the file. */
  agent(text, path = "f", movedFrom = path, more = {}) {
    const before = this.files.get(movedFrom);
    const plan = planBetween(before ?? Lines.EMPTY, linesOf(text ?? ""));
    this.agentsText = plan.after;
    this.files.delete(movedFrom);
    if (text !== undefined) this.files.set(path, plan.after);
    const sides = { from: before && { path: movedFrom }, to: text === undefined ? undefined : { path } };
    this.log({ kind: "edit", by: { caller: "" } }, { ...sides, plan, ...more });
  }

  agentStashes = () => this.agent(this.commits.at(-1).bytes.toString(), "f", "f", { discards: true });
  checkout = (text) => (this.person(text), this.commits.push(linesOf(text)));
  clash(text) {
    const plan = planBetween(this.agentsText, linesOf(text));
    this.person(text);
    this.log({ kind: "clash" }, { from: { path: "f" }, to: { path: "f" }, plan });
  }

  look = (kind = "observe") =>
    this.log({ kind }, { from: { path: "f" }, to: { path: "f" }, plan: planNothing(this.files.get("f")) });

  enter(text) {
    this.worktree = this.worktree === "main" ? "other" : "main";
    this.person(text);
  }

  /** The person commits this text, or else the file. */
  commit(text) {
    this.commits.push(text ? linesOf(text) : this.files.get("f"));
    const treeOf = (commit) => () => ({ text: this.commits[commit] });
    const [file] = this.seen();
    this.log(
      { kind: "observe" },
      undefined,
      reviewing(file, takenIn(file, isPending, treeOf(this.head), treeOf), "committed"),
    );
  }

  keep() {
    const selected = this.changes().map((change) => ({ change }));
    this.log({ kind: "keep" }, undefined, reviewing(this.seen()[0], choiceOf(selected).ids, "kept"));
  }

  checkpoint() {
    const { files } = this.history.state;
    files.set("f", [compacted(files.get("f")[0], Infinity)]);
  }

  seen = () =>
    [...this.history.state.files].flatMap(([path, all]) =>
      all.map((file) => {
        const text = this.files.get(path);
        const side = text && this.history.likeliest(all, text) === file ? { path } : undefined;
        const sight = { side, text, worktree: this.worktree, committed: () => this.commits.at(-1) };
        return seenAs(file, sight, this.history.state.upTo + 0.5);
      }),
    );

  changes = () => this.seen().flatMap((file) => changesOf(file, isPending).map((change) => ({ ...change, file })));

  /** Such as "2: b > x y", with "!" once the person has typed in it, and the agent's side of a clash in brackets. */
  described = () =>
    this.changes().map(({ span, old, written, file, isTyped, isClash, event }) => {
      const names = new Set([event?.was?.path, file.side?.path].filter(Boolean));
      const place = event ? [event.kind, ...names].join(" ") : span.start;
      const now = words({ bytes: file.weave.text.raw(span) });
      return `${place}: ${words(old)} > ${now}${isTyped ? "!" : ""}${isClash ? ` (${words(written)})` : ""}`
        .replaceAll(/ +/g, " ")
        .trim();
    });

  inverse = (selected) =>
    inverseOf(selected[0].change.file, isPending, selected, (now) => {
      if (!now) throw new Error("It is no longer as it was listed.");
    });

  revert(changes = this.changes()) {
    if (changes.length === 0) return;
    const { from, to, reverts, plan: planFor } = this.inverse(changes.map((change) => ({ change })));
    const plan = planFor(this.files.get("f"));
    this.files.set("f", plan.after);
    this.log({ kind: "revert" }, { from, to, plan, reverts });
  }
}

/** A step is a method of the world, and then the file's next text. As in an editor, the list is looked at after each. */
function play(start, steps) {
  const world = new World({ f: expand(start) });
  for (const step of steps) {
    const [, who, text] = /^(\w+)(?: (.*))?$/s.exec(step);
    const count = world.changes().length;
    world[who](text === undefined ? undefined : expand(text));
    if (world.changes().length !== count) world.look();
  }
  return world;
}

const check = (_, steps, expected) => expect(play("a b c d e", steps).described()).toEqual(expected);

test.each([
  ["a change", ["agent a x y c d e"], ["2: b > x y"]],
  ["a deletion", ["agent a d e"], ["2: b c >"]],
  ["edits of the same line merge", ["agent a x c d e", "agent a y z c d e"], ["2: b > y z"]],
  ["edits of neighbours stay apart", ["agent a x c d e", "agent a x y d e"], ["2: b > x", "3: c > y"]],
  ["an edit that spans two joins them", ["agent a x c y e", "agent a z e"], ["2: b c d > z"]],
  ["its undo parts them again", ["agent a x c y e", "agent a z e", "agent a x c y e"], ["2: b > x", "4: d > y"]],
  ["deletions at one place merge", ["agent a c d e", "agent a d e"], ["2: b c >"]],
  ["the agent's undo leaves nothing", ["agent a c d e x", "agent a b c d e"], []],
  ["an edit above shifts it", ["agent a b c x e", "agent y z b c x e"], ["1: a > y z", "5: d > x"]],
  ["typing above shifts it", ["agent a b x d e", "person p q a b x d e"], ["5: c > x"]],
  ["typing at its edges stays outside", ["agent a b x d e", "person a b p x q d e"], ["4: c > x"]],
  ["so does a twin of its first line", ["agent a x y c d e", "person a x x y c d e"], ["3: b > x y"]],
  ["typing in it shows", ["agent a x y c d e", "person a x p y c d e"], ["2: b > x p y!"]],
  ["typing at a deletion shows", ["agent a c d e", "person a p c d e"], ["2: b > !"]],
  ["typing that is taken back is forgotten", ["agent a x c d e", "person a p c d e", "person a x c d e"], ["2: b > x"]],
  ["typing outlasts a merge", ["agent a x y c d e", "person a x p c d e", "agent a z p c d e"], ["2: b > z p!"]],
  ["the person's undo hides it", ["agent a x c e", "person a b c d e"], []],
  ["so does their undo of two neighbours", ["agent a x y c d e", "agent a x y z d e", "person p a b c d e"], []],
  ["or of a move", ["agent e a b c d", "person a b c d e"], []],
  ["it goes along with a cut and paste", ["agent x y c d e", "person c d e x y"], ["4: a b > x y"]],
  ["their redo brings it back", ["agent a x c d e", "person a b c d e", "person a x c d e"], ["2: b > x"]],
  [
    "and then it can be typed in",
    ["agent a x c d e", "person a b c d e", "person a x c d e", "person a p c d e"],
    ["2: b > p!"],
  ],
  [
    "their undo of a second edit gives the first",
    ["agent a x c d e", "agent a y c d e", "person p a x c d e"],
    ["3: b > x"],
  ],
  ["deleting one of its lines is typing in it", ["agent a x y z c d e", "person a x z c d e"], ["2: b > x z!"]],
  [
    "an agent's edit while it is away does not lose it",
    ["agent a x c d e", "person a b c d e", "agent a b c d y", "person a x c d y"],
    ["2: b > x", "5: e > y"],
  ],
  ["other text there is their own", ["agent a x c d e", "person a b c d e", "person a p c d e"], []],
])("%s", check);

test.each([
  [
    "a fix that the agent wrote over is what comes back",
    ["agent a x c d e", "person a p c d e", "agent a x c d e"],
    ["2: p > x"],
  ],
  [
    "the rest of that hunk keeps its old lines",
    ["agent a x y d e", "person a p y d e", "agent a z y d e"],
    ["2: p > z", "3: c > y"],
  ],
  ["two edits are undone at once", ["agent a x c d e", "agent a y c d e", "person q a b c d e"], []],
  ["so are two that came to a deletion", ["agent a x c d e", "agent a c d e", "person q a b c d e"], []],
  ["and redone", ["agent a x c d e", "agent a c d e", "person a b c d e", "person a c d e"], ["2: b >"]],
  [
    "a rewritten line comes back without its earlier text",
    ["agent a x b c d e", "agent a y b c d e", "person a b c d e", "person q a y b c d e"],
    ["3: > y"],
  ],
  [
    "the deletion of one of two like lines comes back",
    ["person a } } b", "agent a } b", "person a } } b", "person q a } b"],
    ["4: } >"],
  ],
  ["a revert lists nothing", ["agent a x c d e", "revert"], []],
  ["the editor's undo of a revert lists it again", ["agent a x c d e", "revert", "person a x c d e"], ["2: b > x"]],
  ["one like line does not", ["agent a x y z c d e", "revert", "person a p y q c d e"], []],
  ["a line typed over a reverted deletion is the person's", ["agent a c d e", "revert", "person a p c d e"], []],
  ["a stash takes blank lines along", ["person a _ _ b", "agent a _ _ x y _ _ b", "person a _ _ b"], []],
  [
    "and its pop brings them back",
    ["person a _ _ b", "agent a _ _ x y _ _ b", "person a _ _ b", "person p a _ _ x y _ _ b"],
    ["5: > x y _ _"],
  ],
  ["another branch's text in its place is not typing", ["agent a x c d e", "checkout a m c d e"], []],
  [
    "it is back with its branch",
    ["agent a x c d e", "checkout a m c d e", "agent a n c d e", "checkout a x c d e"],
    ["2: b > x"],
  ],
  ["deleting all that it wrote leaves what it removed", ["agent a x d e", "person a d e"], ["2: b c > !"]],
  [
    "a merge may put two branches' lines in another order",
    ["agent a x b c d e", "checkout a b c d e", "agent a y b c d e", "checkout a x y b c d e"],
    ["2: > x y"],
  ],
  ["a deletion on a branch that never had those lines", ["checkout a m n o e", "agent a m o e", "checkout a e"], []],
  ["a loss in one worktree is not listed in another", ["person a p b c d e", "agent a b c d e", "enter a b c d e"], []],
  [
    "but in its own",
    ["person a p b c d e", "agent a b c d e", "enter a b c d e", "look", "enter a b c d e"],
    ["2: p >"],
  ],
  ["the agent's stash is a loss", ["person a p c d e", "agentStashes"], ["2: p > b"]],
  ["its pop ends that for good", ["person a p b c d e", "agentStashes", "person a p b c d e", "person a b c d e"], []],
  [
    "keeping the loss keeps no stashed line",
    ["person a p c d e", "agent a p x c d e", "agentStashes", "keep", "person a p x c d e"],
    ["3: > x"],
  ],
  ["a commit keeps what is in it", ["agent a x c y e", "commit a x c d e"], ["4: d > y"]],
  ["with the uncommitted line that it replaced", ["person a p c d e", "agent a x c d e", "commit"], []],
  ["and the edits that it wrote over", ["agent a x c d e", "agent a y c d e", "commit"], []],
  ["but not an edit made since", ["agent a x c d e", "agent a y c d e", "commit a x c d e"], ["2: x > y"]],
  [
    "and the removal of a kept line that git never had",
    ["agent a x y b c d e", "keep", "agent a x b c d e", "commit"],
    [],
  ],
  [
    "nor the loss of a line that git never had",
    ["person a p b c d e", "agent a b c d e", "person a b c d q", "commit"],
    ["2: p >"],
  ],
  [
    "nor a committed line that the agent put back",
    ["person a p c d e", "agentStashes", "person a b c d q", "commit"],
    ["2: p > b"],
  ],
  ["a clash has both sides", ["agent a x c y e", "clash a p c y e"], ["2: b > p! (x)", "4: d > y"]],
  [
    "also if the buffer was seen before the merge",
    ["agent a w x y e", "person a b p d e", "look", "clash a w p y e"],
    ["2: b > w", "3: c > p! (x)", "4: d > y"],
  ],
  ["so has a save over a deletion", ["agent a c d e", "clash a b c d e"], ["2: b > b! ()"]],
  ["so has a save over a change", ["agent a x b c d e", "clash a b c d e"], ["2: > ! (x)"]],
  [
    "a clash in a longer hunk is only its own lines",
    ["agent a w x y e", "clash a w p y e"],
    ["2: b > w", "3: c > p! (x)", "4: d > y"],
  ],
  [
    "also in a hunk that is the whole file",
    ["agent v w x y z", "clash v p x y z"],
    ["1: a > v", "2: b > p! (w)", "3: c d e > x y z"],
  ],
  [
    "a checkpoint forgets nothing that is away",
    ["agent a x c d e", "person a b c d e", "checkpoint", "person a x c d e"],
    ["2: b > x"],
  ],
])("%s", check);

test("a part of a change is not reverted once someone has typed in the change", () => {
  const world = play("a b", ["agent a x y z b"]);
  const [change] = world.changes();
  const { plan } = world.inverse([{ change, part: partOf(change.hunks[0], [through(3, 3)]) }]);
  expect(words(plan(linesOf(expand("p a x y z b"))).after)).toBe("p a x z b");
  expect(() => plan(linesOf(expand("a x p y z b")))).toThrow("no longer");
});

test("the person's line that an agent took from its own new file is shown, and the file stays", () => {
  const world = new World({});
  world.agent("a\n");
  world.person("a\np\n");
  world.agent("a\nb\n");
  world.revert();
  expect(world.text()).toBe("p\n");
});

test.each([
  ["a checkout", "a b", "a m", { move: ["a b", "a m"] }, "a m"],
  ["an edit on top of a pull", "a b c", "u a x c", { move: ["a b c", "u a b c"] }, "u a b c"],
  ["a deletion of a line that has just come", "a b", "a b", { move: ["a b", "u a b"] }, "u a b"],
  ["a reset over uncommitted work", "a b c p", "m b c", { move: ["a b c", "m b c"] }, "m b c p"],
  ["a pop onto another commit", "u a b c", "u a p c", { others: [["a b c", "a p c"]] }, "u a p c"],
  ["a line of its own beside a pop", "a b", "a p x b", { others: [["a b", "a p b"]] }, "a p b"],
  [
    "a conflict",
    "a m c",
    "a\n<<<<<<< 1\nm\n=======\ns\n>>>>>>> 2\nc\n",
    { others: [["a b c", "a s c"]] },
    "a <<<<<<< 1 m ======= s >>>>>>> 2 c",
  ],
  ["a line that both sides added", "a b u c", "a m u c", { move: ["a b c", "a m u c"] }, "a m u c"],
  ["a rule under a heading", "a", "a ======= b", {}, "a"],
])("git alone leaves this after %s", (_, before, after, { move, others = [] }, expected) => {
  const sourceOf = ([base, tip]) => ({ base: linesOf(expand(base)), tip: linesOf(expand(tip)) });
  const drawnOn = { move: move && sourceOf(move), others: others.map(sourceOf), isUnmerged: "after" };
  expect(words(withArrivals(linesOf(expand(before)), linesOf(expand(after)), drawnOn))).toBe(expected);
});

test.each([
  ["CRLF", "a\r\nb\r\n", ["agent a\r\nx\r\ny\r\n"], "a\r\nb\r\n"],
  ["mixed endings", "a\nb\r\nc\n", ["agent a\nc\n"], "a\nb\r\nc\n"],
  ["a BOM", "\ufeffa\nb\n", ["agent \ufeffx\nb\n"], "\ufeffa\nb\n"],
  ["an added final newline", "a\nb", ["agent a\nb\n"], "a\nb"],
  ["lines typed below a last line that had no ending", "a\nb", ["agent a\nx", "person a\nx\np\n"], "a\nb\np\n"],
  ["a final newline that went since", "a\nb\n", ["agent a\n", "person a\np", "person a"], "a\nb\n"],
  ["an LF buffer of a CRLF file", "a\nb\nc\n", ["agent a\nc\n", "person a\r\nc\r\n"], "a\r\nb\r\nc\r\n"],
  ["an emptied file", "a\nb\n", ["agent "], "a\nb\n"],
])("a revert gives the exact bytes with %s", (_, start, steps, expected) => {
  const world = play(start, steps);
  world.revert();
  expect(world.text()).toBe(expected);
});

test("a line that a formatter changed, with a blank line added above, is one hunk", () => {
  expect(play("a\nb\n\n\nc\n", ["agent a\nB\n\n\n\nc\n"]).described()).toEqual(["2: b > B _"]);
  expect(play("a\n\nb\n\nc\n", ["agent A\n\n\nb\n\nc\n"]).described()).toEqual(["1: a > A _"]);
});

test("when two functions swap, a revert goes to the one that the agent changed", () => {
  const world = play("f( old ) g( null )", ["agent f( null ) g( null )", "person g( null ) f( null )"]);
  world.revert();
  expect(world.text()).toBe(expand("g( null ) f( old )"));
});

test("old lines from a buffer never go into a Latin-1 file on disk", () => {
  const world = new World({ f: "é\nb\nà\n" });
  world.agent("x\nb\nà\n");
  world.person(Buffer.from("x\nb\nà\n", "latin1"));
  expect(() => world.revert()).toThrow("Open it");
});

const splices = fc.array(
  fc.tuple(fc.nat(), fc.nat(3), fc.array(fc.constantFrom("a", "b", "", "}"), { maxLength: 3 })),
  {
    maxLength: 3,
  },
);
const spliced = (text, changes) => {
  const lines = text.split(/(?<=\n)/).filter(Boolean);
  for (const [at, count, added] of changes) lines.splice(at % (lines.length + 1), count, ...added.map((l) => `${l}\n`));
  return lines.join("");
};

test("after any edits among repeated lines, reverting in any order gives the first text", () => {
  const property = fc.property(splices, fc.array(splices), fc.infiniteStream(fc.nat()), (start, edits, picks) => {
    const first = spliced("a\n\nb\n}\n\na\n}\n", start);
    const world = new World({ f: first });
    for (const edit of edits) world.agent(spliced(world.text(), edit));
    for (let [left, n] = [world.changes(), 0]; left.length > 0 && n < 100; [left, n] = [world.changes(), n + 1])
      world.revert([left[picks.next().value % left.length]]);
    expect([world.text(), world.described()]).toEqual([first, []]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  [
    "a new file stays one change",
    [
      ["x\n", "n"],
      ["x\ny\n", "n"],
    ],
    ["create n: > x y"],
  ],
  [
    "a new file that is deleted leaves nothing",
    [
      ["x\n", "n"],
      [undefined, "n"],
    ],
    [],
  ],
  [
    "a new file that is renamed is still new",
    [
      ["x\n", "n"],
      ["x\n", "m", "n"],
    ],
    ["create m: > x"],
  ],
  ["a deletion has the oldest text", [["a\nx\n"], [undefined]], ["delete f: a b >"]],
  ["a file that comes back is an edit", [[undefined], ["a\nx\n"]], ["2: b > x"]],
  ["a rename takes the hunks along", [["a\nx\n"], ["a\nx\n", "m", "f"]], ["rename f m: >", "2: b > x"]],
  [
    "two renames are one",
    [
      ["a\nb\n", "m", "f"],
      ["a\nb\n", "n", "m"],
    ],
    ["rename f n: >"],
  ],
  [
    "a rename back leaves nothing",
    [
      ["a\nb\n", "m", "f"],
      ["a\nb\n", "f", "m"],
    ],
    [],
  ],
  [
    "a renamed file is deleted under its first name",
    [
      ["a\nb\n", "m", "f"],
      [undefined, "m"],
    ],
    ["delete f: a b >"],
  ],
  [
    "a rename over a deleted file loses neither",
    [[undefined], ["g\n", "f", "g"]],
    ["delete f: a b >", "rename g f: >"],
  ],
])("%s", (_, edits, expected) => {
  const world = new World({ f: "a\nb\n", g: "g\n" });
  for (const edit of edits) world.agent(...edit);
  expect(world.described()).toEqual(expected);
});
