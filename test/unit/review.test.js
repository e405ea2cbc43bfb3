import * as fc from "fast-check";
import { ChangeList } from "../../server/review/change-list.ts";
import { FileRevert } from "../../server/review/revert.ts";
import { Lines } from "../../server/text/lines.ts";
import { planBetween } from "../../server/text/plan-between.ts";

/** "a b" is two lines. Text with a line break of its own is taken as it is. */
const expand = (text) => (/[\r\n]/.test(text) ? text : text.replaceAll(/(\S+) ?/g, "$1\n"));
const linesOf = (text) => Lines.ofFile(Buffer.from(text));

/** Files in memory, an agent and a person who change them, and the list that watches. */
class World {
  constructor(files, cap) {
    this.files = new Map(Object.entries(files).map(([path, text]) => [path, linesOf(text)]));
    this.list = new ChangeList(({ path }) => this.files.get(path), cap);
  }

  text = (path = "f") => this.files.get(path)?.bytes.toString();
  type = (text, path = "f") => void this.files.set(path, linesOf(text));

  /** No text deletes the file. */
  agent(text, path = "f", movedFrom) {
    const before = this.files.get(movedFrom ?? path);
    const plan = planBetween(before ?? Lines.EMPTY, linesOf(text ?? ""));
    const effect = text === undefined ? "remove" : before ? undefined : "create";
    this.files.delete(movedFrom ?? path);
    if (text !== undefined) this.files.set(path, plan.after);
    this.list.record({ path, target: "disk", plan, effect, movedFrom });
  }

  changes = () => this.list.paths.flatMap((path) => this.list.changesIn(path));

  /** Such as "2: b > x y", with "!" once the person has typed in it. */
  described = () =>
    this.changes().map(({ path, span, old, text, typed, event }) => {
      const words = (bytes) => bytes.toString().trim().replaceAll(/\s+/g, " ");
      const place = event ? [event.kind, event.from, path].filter(Boolean).join(" ") : span.start;
      return `${place}: ${words(old.bytes)} > ${words(text.raw(span))}${typed ? "!" : ""}`
        .replaceAll(/ +/g, " ")
        .trim();
    });

  revert(changes = this.changes()) {
    if (changes.length === 0) return;
    const revert = new FileRevert(this.list.at("f"), changes, "f");
    this.files.set("f", revert.reversion.plan(this.files.get("f")).after);
    revert.finish(this.list);
  }
}

/** Each step is the file's next text, after "agent" or "person". */
function play(start, steps) {
  const world = new World({ f: expand(start) });
  for (const step of steps) {
    const [, who, text] = /^(\w+) (.*)$/s.exec(step);
    world[who === "agent" ? "agent" : "type"](expand(text));
    world.changes();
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

test("no revert loses a line that the person typed", () => {
  const turn = fc.tuple(splices, fc.nat(), fc.nat(1));
  // A line that an agent moved is in the old text of a change.
  const typedLines = (world) =>
    [world.text(), ...world.changes().map(({ old }) => old.bytes)].join().match(/typed \d+/g);
  const property = fc.property(fc.array(turn), (turns) => {
    const world = new World({ f: "a\n\nb\n}\n\na\n}\n" });
    for (const [i, [edit, at, count]] of turns.entries()) {
      world.agent(spliced(world.text(), edit));
      world.type(spliced(world.text(), [[at, count, [`typed ${i}`]]]));
    }
    const typed = world.text().match(/typed \d+/g) ?? [];
    world.revert(world.changes().filter((change) => !change.typed));
    expect(typedLines(world) ?? []).toEqual(expect.arrayContaining(typed));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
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
  ["a rename over a deleted file loses neither", [[undefined], ["g\n", "f", "g"]], ["1: a b > g", "delete g: g >"]],
])("%s", (_, edits, expected) => {
  const world = new World({ f: "a\nb\n", g: "g\n" });
  for (const edit of edits) world.agent(...edit);
  expect(world.described()).toEqual(expected);
});

describe("the cap", () => {
  function fill(cap, texts) {
    const world = new World(Object.fromEntries(texts.map((_, i) => [`f${i}`, "old\n"])), cap);
    const drops = [];
    world.list.on("drop", (count) => drops.push(count));
    for (const [i, text] of texts.entries()) world.agent(text, `f${i}`);
    return { paths: world.list.paths, drops };
  }

  test("on changes drops the oldest", () => {
    expect(fill({ changes: 2, bytes: 1000 }, ["x\n", "y\n", "z\n"])).toEqual({ paths: ["f1", "f2"], drops: [1] });
  });

  test("on bytes drops the oldest file", () => {
    expect(fill({ changes: 9, bytes: 15 }, ["x\n", "y\n", "z\n"])).toEqual({ paths: ["f1", "f2"], drops: [1] });
  });

  test("spares the others when one file alone is too large", () => {
    expect(fill({ changes: 9, bytes: 15 }, ["x\n", `${"y".repeat(20)}\n`])).toEqual({ paths: ["f0"], drops: [1] });
  });
});
