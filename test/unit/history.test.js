import * as fc from "fast-check";
import { changesOf } from "../../server/history/changes.ts";
import { History } from "../../server/history/history.ts";
import { recorded } from "../../server/history/record.ts";
import { reversionOf } from "../../server/history/reversion.ts";
import { Lines } from "../../server/text/lines.ts";
import { planBetween } from "../../server/text/plan-between.ts";
import { planNothing } from "../../server/text/plan.ts";

/** "a b" is two lines. Text with a line break of its own is taken as it is. */
const expand = (text) => (/[\r\n]/.test(text) ? text : text.replaceAll(/(\S+) ?/g, "$1\n"));
const linesOf = (text) => Lines.ofFile(Buffer.from(text));

/** Files in memory, an agent and a person who change them, and the history of it. */
class World {
  history = new History({ keyOf: (path) => path, covers: () => true });
  lastId = 0;

  constructor(files) {
    this.files = new Map(Object.entries(files).map(([path, text]) => [path, linesOf(text)]));
  }

  text = (path = "f") => this.files.get(path)?.bytes.toString();
  type = (text, path = "f") => void this.files.set(path, linesOf(text));
  log = (act, change) => this.history.add({ id: ++this.lastId, act, files: [recorded(change)] });

  /** No text deletes the file. */
  agent(text, path = "f", movedFrom = path) {
    const before = this.files.get(movedFrom);
    const plan = planBetween(before ?? Lines.EMPTY, linesOf(text ?? ""));
    this.files.delete(movedFrom);
    if (text !== undefined) this.files.set(path, plan.after);
    this.log(
      { kind: "edit", by: {} },
      { from: before && { path: movedFrom }, to: text === undefined ? undefined : { path }, plan },
    );
  }

  /** As an editor does when the person has undone or redone a change. */
  look = () =>
    this.log({ kind: "look" }, { from: { path: "f" }, to: { path: "f" }, plan: planNothing(this.files.get("f")) });

  changes = () =>
    this.history.files.flatMap((file) => {
      const state = file.at(file.state.naming.side ? this.files.get(file.state.path) : file.state.weave.text);
      return changesOf(state, "pending").map((change) => ({ ...change, file, state }));
    });

  /** Such as "2: b > x y", with "!" once the person has typed in it. */
  described = () =>
    this.changes().map(({ span, old, state, isTyped, event }) => {
      const words = (bytes) => bytes.toString().trim().replaceAll(/\s+/g, " ");
      const names = new Set([event?.was?.path, state.naming.side?.path].filter(Boolean));
      const place = event ? [event.kind, ...names].join(" ") : span.start;
      return `${place}: ${words(old.bytes)} > ${words(state.weave.text.raw(span))}${isTyped ? "!" : ""}`
        .replaceAll(/ +/g, " ")
        .trim();
    });

  revert(changes = this.changes()) {
    if (changes.length === 0) return;
    const {
      from,
      to,
      plan: planFor,
    } = reversionOf({ ...changes[0], selected: changes.map((change) => ({ change })) }, "pending", () => {});
    const { plan, choice } = planFor(this.files.get("f"));
    this.files.set("f", plan.after);
    this.log({ kind: "revert" }, { from, to, plan, choice });
  }
}

/** Each step is the file's next text, after "agent" or "person". */
function play(start, steps) {
  const world = new World({ f: expand(start) });
  for (const step of steps) {
    const [, who, text] = /^(\w+) (.*)$/s.exec(step);
    const count = world.changes().length;
    world[who === "agent" ? "agent" : "type"](expand(text));
    if (who === "person" && world.changes().length !== count) world.look();
  }
  return world;
}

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
])("%s", (_, steps, expected) => {
  expect(play("a b c d e", steps).described()).toEqual(expected);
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
  expect(play("a\nb\n\n\nc\n", ["agent a\nB\n\n\n\nc\n"]).described()).toEqual(["2: b > B"]);
  expect(play("a\n\nb\n\nc\n", ["agent A\n\n\nb\n\nc\n"]).described()).toEqual(["1: a > A"]);
});

test("when two functions swap, a revert goes to the one that the agent changed", () => {
  const world = play("f( old ) g( null )", ["agent f( null ) g( null )", "person g( null ) f( null )"]);
  world.revert();
  expect(world.text()).toBe(expand("g( null ) f( old )"));
});

test("old lines from a buffer never go into a Latin-1 file on disk", () => {
  const world = new World({ f: "é\nb\nà\n" });
  world.agent("x\nb\nà\n");
  world.type(Buffer.from("x\nb\nà\n", "latin1"));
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
    for (let left = world.changes(); left.length > 0; left = world.changes())
      world.revert([left[picks.next().value % left.length]]);
    expect(world.text()).toBe(first);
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
