import { addedProblems } from "../../server/code/language-servers/added-problems.ts";
import { replacementsIn } from "../../server/code/language-servers/refactor.ts";
import { ServerText } from "../../server/code/language-servers/server-text.ts";
import { align } from "../../server/text/align.ts";
import { Lines } from "../../server/text/lines.ts";

const linesOf = (content) => Lines.ofFile(Buffer.from(content));
const textOf = (content, counting) =>
  new ServerText(linesOf(content), { encoding: "utf-16", breaksAtSeparators: false, ...counting });

describe("a server's position", () => {
  const CASES = [
    ["after an emoji, in UTF-16", "😀é X", {}, [0, 4], 1],
    ["after an emoji, in UTF-8", "😀é X", { encoding: "utf-8" }, [0, 7], 1],
    ["after an emoji, in UTF-32", "😀é X", { encoding: "utf-32" }, [0, 3], 1],
    ["after a BOM", "\ufeffa X", {}, [0, 2], 1],
    ["after mixed endings", "a\r\nb\n X", {}, [2, 1], 3],
    ["after a lone CR", "a\rb\n X", {}, [2, 1], 2],
    ["after U+2028", "a\u2028 X", {}, [0, 3], 1],
    ["after U+2028, for TypeScript", "a\u2028 X", { breaksAtSeparators: true }, [1, 1], 1],
    ["in a Latin-1 file", Buffer.from("caf\xe9 X", "latin1"), {}, [0, 5], 1],
  ];

  describe.each(CASES)("%s", (_, content, counting, [line, character], ourLine) => {
    const text = textOf(content, counting);
    const offset = text.lines.bytes.indexOf("X");
    test("gives the byte", () => expect(text.offsetOf({ line, character })).toBe(offset));
    test("comes from the byte", () => expect(text.positionOf(offset)).toEqual({ line, character }));
    test("gives our line", () => expect(text.lineOf({ line, character })).toBe(ourLine));
  });

  test("past the end of its line stops before the ending", () =>
    expect(textOf("ab\r\nc").offsetOf({ line: 0, character: 99 })).toBe(2));

  test("past the end of the file is on the last line", () =>
    expect(textOf("a\nb\n").lineOf({ line: 2, character: 0 })).toBe(2));
});

describe("a server's edits", () => {
  const edit = (from, to, newText = "new") => ({
    range: { start: { line: 0, character: from }, end: { line: 0, character: to } },
    newText,
  });
  const TEXT = textOf('f(old, other_name, "./lib")');
  const HELD = { name: "old", isServersText: true };
  const CLOSED = { name: "old", isServersText: false };
  const IMPORT = { name: undefined, isServersText: false };

  test.each([
    ["the name", [edit(2, 5)], CLOSED, 1],
    ["the name, listed twice", [edit(2, 5), edit(2, 5)], CLOSED, 1],
    ["an insertion beside the name", [edit(2, 2, "key: ")], HELD, 1],
    ["the whole file", [edit(0, 99)], HELD, 1],
    ["a whole import path", [edit(20, 25)], IMPORT, 1],
    ["other text", [edit(10, 13)], HELD, undefined],
    ["a range that is off by one, in a file that the server may know wrongly", [edit(3, 6)], CLOSED, undefined],
    ["the whole of such a file", [edit(0, 99)], CLOSED, undefined],
    ["part of an import path in such a file", [edit(21, 25)], IMPORT, undefined],
    ["overlapping ranges", [edit(2, 5), edit(3, 5)], HELD, undefined],
    ["a backward range", [edit(5, 2)], HELD, undefined],
  ])("of %s", (_, edits, expectation, taken) => expect(replacementsIn(TEXT, edits, expectation)?.length).toBe(taken));
});

describe("added problems", () => {
  /** A line with "!" has an error, whose message is the word after it. */
  const problemsIn = (lines) =>
    lines.flatMap((lineText, i) =>
      [...lineText.matchAll(/!(\w+)/g)].map(([, message]) => ({ line: i + 1, lineText, message, severity: "error" })),
    );

  test.each([
    ["a new one", "a|b", "a|b !x", [2]],
    ["an old one that was pushed down", "a|b !x", "new|a|b !x", []],
    ["an old one whose line was edited", "a|b !x", "a|c !x", []],
    ["an old one that was moved", "b !x|a|c|d", "a|c|d|b !x", []],
    ["an old one that was indented", "a|b !x", "if|  a|  b !x", []],
    ["a twin above the old one", "a|c|b !x", "b !x|a|c|b !x", [1]],
    ["a twin below the old one", "b !x|a|c", "b !x|a|c|b !x", [4]],
    ["one fixed, and its like made elsewhere", "a !x|c|b", "a|c|b !x", [3]],
    ["one deleted, and its like made on the next line but one", "a !x|c|b", "c|b !x", [2]],
    ["another message on the same line", "a !x", "a !y", [1]],
  ])("%s", (_, old, now, lines) => {
    const [before, after] = [old.split("|"), now.split("|")];
    const hunks = align(linesOf(before.join("\n")), linesOf(after.join("\n")));
    expect(addedProblems(problemsIn(before), problemsIn(after), hunks).map(({ line }) => line)).toEqual(lines);
  });
});
