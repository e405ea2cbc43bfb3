import * as fc from "fast-check";
import { EDITS } from "../support/edit-cases.js";
import { applyEdits } from "../support/fake-editor.js";
import { afterReading, inProcess } from "../support/in-process.js";
import { files, linesOf, textOf } from "../support/model.js";
import { at, refusal } from "../support/rows.js";

const NUMBERED = { format: "numbered" };
const find = (part, text, more) => ({ find: part, text, ...more });
const all = true;

test.each(EDITS)("%s", async (_, before, ops, after) => {
  const editor = inProcess({ f: before });
  await editor.edit("f", ops);
  expect(editor.text("f")).toBe(after);
});

// prettier-ignore
test.each([
  ["find is literal", "a.b = 1;\n", [find("a.b", "$&\\1")], "$&\\1 = 1;\n"],
  ["find keeps to one anchor", "a\na\na\n", [find("a", "x", { start: "2 a" })], "a\nx\na\n"],
  ["find keeps to a range", "a\na\na\na\n", [find("a", "x", { start: "2 a", end: "3 a", all })], "a\nx\nx\na\n"],
  ["a find of several lines starts at its anchor", "a\nb\na\nb\n", [find("a\nb", "x", { start: "3 a" })], "a\nb\nx\n"],
  ["whole words, in any script", "val é_val valé 値val val\u0301 (val)\n", [find("val", "x", { all, word: true })], "x é_val valé 値val val\u0301 (x)\n"],
  ["whole words, with a joiner inside", "می\u200cروم می\n", [find("می", "x", { word: true })], "می\u200cروم x\n"],
  ["whole words, where find ends in none", "f(a) ff(a)\n", [find("f(", "g(", { word: true })], "g(a) ff(a)\n"],
  ["find crosses CRLF", "a\r\nb\r\nc\r\n", [find("a\nb", "x\ny\nz")], "x\r\ny\r\nz\r\nc\r\n"],
  ["find starts at an ending", "a\r\nb\r\n", [find("\nb", " b")], "a b\r\n"],
  ["find takes a whole line away", "a\nb\nc\n", [find("b\n", ""), { start: "3 c", text: "C" }], "a\nC\n"],
  ["find joins lines", "a\nb\nc\n", [find("a\n", "a "), find("b\n", "b ")], "a b c\n"],
  ["find keeps mixed endings", "a\r\na\na\r\n", [find("a", "x", { all })], "x\r\nx\nx\r\n"],
  ["find keeps a BOM and no final newline", "\ufeffa\na", [find("a", "x", { all })], "\ufeffx\nx"],
  ["find may remove the final newline", "a\nb\n", [find("b\n", "b")], "a\nb"],
  ["find may add it", "a\nb", [find("b", "b\n")], "a\nb\n"],
  ["find empties an unterminated last line", "a\nb", [find("b", "")], "a\n"],
  ["finds share a line", "f(a, b)\n", [find("a", "b"), find("b", "a")], "f(b, a)\n"],
  ["a find and an indent share lines", "a\nb a\n", [{ op: "indent", start: "1 a", end: "2 b", text: " " }, find("a", "x", { all })], " x\n b x\n"],
  ["indent wraps a block", "a\n\n  b\r\n", [{ op: "insert_head", text: "{" }, { op: "indent", start: "1 a", end: "3 b", text: "\t" }, { op: "insert_tail", text: "}" }], "{\n\ta\n\n\t  b\r\n}\r\n"],
  ["dedent passes blank lines", "  a\n \n    b", [{ op: "dedent", start: "1 a", end: "3 b", text: "  " }], "a\n \n  b"],
  ["a move up", "a\nb\nc", [{ op: "insert_head", from: "2 b", from_end: "3 c", move: true }], "b\nc\na"],
  ["moved lines take a dedent along", "if\r\n  a\r\n\r\n  b\r\nc", [{ op: "dedent", start: "2 a", end: "4 b", text: "  " }, { op: "insert_tail", from: "2 a", from_end: "4 b", move: true }], "if\r\nc\r\na\r\n\r\nb"],
  ["and an indent of some, which a copy does not get", "\ufeffa\nb\nc\n", [{ op: "insert_tail", from: "1 a", from_end: "2 b", move: true }, { op: "insert_tail", from: "2 b" }, { op: "indent", start: "2 b", text: "\t" }, { op: "indent", start: "3 c", text: " " }], "\ufeff c\na\n\tb\nb\n"],
  ["and an indent of nothing but a blank line", "a\n\nc\n", [{ op: "insert_tail", from: "1 a", from_end: "2", move: true }, { op: "indent", start: "2", text: " " }], "c\na\n\n"],
  ["a move over other lines", "a\nb\nc\n", [{ start: "3 c", from: "1 a", move: true }], "b\na\n"],
  ["inserts in one gap keep the call's order", "a\nb\n", [{ op: "insert_before", start: "2 b", text: "x" }, { op: "insert_after", start: "1 a", text: "y" }], "a\nx\ny\nb\n"],
  ["a pasted row is an anchor", "a\n\tb c\n", [{ start: "2\t\tb c", text: "x" }], "a\nx\n"],
  ["so is a cut one", `${"x".repeat(2000)}\n`, [{ start: `1\t${"x".repeat(1000)}…[line cut, 2000 bytes in all]`, text: "x" }], "x\n"],
  ["a bare number is a blank line", "a\n  \nc\n", [{ start: 2, text: "" }], "a\nc\n"],
  ["a hashed anchor may end a range", "a\nb\nc\n", [{ start: "1 a", end: at(2, "b"), text: "x" }], "x\nc\n"],
  ["tab-separated data is no rows", "1\tx\n2\ty\n", [{ start: "1 1", end: "2 2", text: "1\tx\n2\tz" }, { op: "insert_tail", text: "3\tw" }], "1\tx\n2\tz\n3\tw\n"],
])("%s", async (_, before, ops, after) => {
  const editor = await afterReading(before, NUMBERED);
  const { edits } = await editor.edit("f", ops);
  expect(editor.text("f")).toBe(after);
  expect(applyEdits(before, edits)).toBe(after);
});

// prettier-ignore
test.each([
  ["E_NO_MATCH", "if (a)\n\tgo();\n", [find("if (a)\n  go();", "x")], "lines 1-2, and differs only in whitespace"],
  ["E_NO_MATCH", "say(\u201chi\u201d)\n", [find("say('hi')", "x")], "differs only in quotes"],
  ["E_NO_MATCH", "a\nreturn total * rate;\n", [find("return total + rate", "x")], "nearest text is at line 2."],
  ["E_NO_MATCH", "a\nlast", [find("a\nlast\n", "x")], "no final newline"],
  ["E_NO_MATCH", Buffer.from("caf\xe9 = 1\n", "latin1"), [find("caf\ufffd = 1", "x")], "not UTF-8"],
  ["E_NO_MATCH", "a\nb\n", [find("a\nb", "x", { start: "1 a", end: "1 a" })], "but it is at lines 1-2"],
  ["E_BAD_RANGE", "", [{ op: "insert_head", from: "1 a" }], "from_path"],
  ["E_COPIED_ROW", "CC\t= gcc\nLD\t= ld\n", [{ start: "1 CC", end: "2 LD", text: "1\tCC\t= gcc\n2\tLD\t= lld" }], "row prefix"],
  ["E_NO_MATCH", "value\n", [find("val", "x", { word: true })], "only inside longer ones"],
  ["E_NO_MATCH", "a\nb\n", [find("b", "x", { start: "1 a" })], "but it is at line 2"],
  ["E_EDIT_CONFLICT", "a\nb\nc\n", [{ op: "insert_tail", from: "1 a", move: true }, { op: "indent", start: "1 a", end: "2 b", text: " " }], "overlap at line 1"],
  ["E_NO_MATCH", "\ta\n  b\n", [{ op: "dedent", start: "1 a", end: "2 b", text: "\t" }], 'line 2 is indented by "  "'],
  ["E_AMBIGUOUS", "a\na\n", [find("a", "x")], "matches 2 times"],
  ["E_AMBIGUOUS", "aaa\n", [find("aa", "x")], "Give more of the text"],
  ["E_EDIT_CONFLICT", "abc\n", [find("ab", ""), find("bc", "")], "Op 1 and op 2 overlap"],
  ["E_EDIT_CONFLICT", "a\nb\n", [{ start: "1 a", end: "2 b", text: "x" }, find("b", "y")], "overlap at line 2"],
  ["E_EDIT_CONFLICT", "a\nb\n", [{ op: "insert_after", start: "1 a", from: "1 a", from_end: "2 b", move: true }], "among themselves"],
  ["E_STALE_ANCHOR", "a\n  const b = 1;\n", [{ start: "2", text: "" }], 'line 2 is "2 const b"'],
  ["E_STALE_ANCHOR", "a\nb\nc\n", [{ start: "3 b", text: "x" }], "Line 2 starts so"],
  ["E_STALE_ANCHOR", "a\n", [{ start: "7 a", text: "x" }], "past the end"],
  ["E_COPIED_ROW", "aa\nbb\n", [{ op: "insert_tail", text: "1\taa" }], "row prefix"],
  ["E_COPIED_ROW", "aa\nbb\n", [{ start: "2 bb", text: "2\tchanged" }], "row prefix"],
  ["E_FILE_TOO_LARGE", "a".repeat(20_000), [find("a", "x".repeat(20_000), { all })], "100 MB"],
])("%s in %.30j says what to do (%#)", async (code, before, ops, advice) => {
  const editor = await afterReading(before, NUMBERED);
  expect(await refusal(editor.edit("f", ops))).toMatchObject({ code, message: expect.stringContaining(advice) });
  expect(editor.text("f")).toBe(String(before));
});

test.each([
  ["a.ts", "$el = x + el$;\n"],
  ["a.php", "$x = x + x$;\n"],
])("whether $ is part of a word depends on the language: %s", async (name, after) => {
  const editor = inProcess({ [name]: "$el = el + el$;\n" });
  await editor.edit(name, [find("el", "x", { all, word: true })]);
  expect(editor.text(name)).toBe(after);
});

test("a change within a line is a TextEdit within that line, in whole characters", async () => {
  const { edits, matches } = await inProcess({ f: "a\n😀 x😀;\n" }).edit("f", [find("x😀", "x😁")]);
  expect(edits).toEqual([
    { range: { start: { line: 1, character: 4 }, end: { line: 1, character: 6 } }, newText: "😁" },
  ]);
  expect(matches).toEqual([{ op: 1, count: 1 }]);
});

test("the rows after a find show a long line around the match", async () => {
  const editor = inProcess({ f: `${"x".repeat(5000)}needle${"y".repeat(5000)}\n` });
  expect((await editor.edit("f", [find("needle", "pin")])).content).toMatch(
    /^1:\w{3}\|x{40}…\[line cut.{100,200}xpiny{100,200}…$/,
  );
});

describe("on files as people save them", () => {
  const options = { seed: 5, numRuns: 300 };
  const piece = fc
    .array(fc.constantFrom("a", "b", "}", "\n", "😀", " "), { maxLength: 3 })
    .map((parts) => parts.join(""));

  async function checkEdit(before, ops, expectResult) {
    const editor = await afterReading(before, NUMBERED);
    const { accepted, code } = await refusal(editor.edit("f", ops));
    expectResult(editor.text("f"), code);
    if (accepted?.status !== "applied") return;
    expect(applyEdits(before, accepted.edits)).toBe(editor.text("f"));
    await editor.undo();
    expect(editor.text("f")).toBe(before);
  }

  test("find replaces what a plain replaceAll does", () =>
    fc.assert(
      fc.asyncProperty(files, piece.filter(Boolean), piece, (file, part, text) => {
        const plain = (content) => content.replaceAll("\r\n", "\n");
        return checkEdit(textOf(file), [find(part, text, { all })], (after, code) => {
          expect(plain(after)).toBe(plain(textOf(file)).replaceAll(part, () => text));
          expect(code).toBe(plain(textOf(file)).includes(part) ? undefined : "E_NO_MATCH");
          const keepsEndings = !(part + text).includes("\n");
          expect(keepsEndings && after).toBe(keepsEndings && textOf(file).replaceAll(part, () => text));
        });
      }),
      options,
    ));

  const withRange = fc
    .tuple(
      files.filter(({ lines }) => lines.length > 0),
      fc.nat(),
      fc.nat(4),
    )
    .map(([file, where, length]) => {
      const [first, anchor] = [where % file.lines.length, (i) => `${i + 1} ${file.lines[i].text}`];
      const last = Math.min(first + length, file.lines.length - 1);
      return { file, first, last, start: anchor(first), end: anchor(last) };
    });

  test("indent changes nothing but the start of lines that are not blank", () =>
    fc.assert(
      fc.asyncProperty(withRange, ({ file, first, last, start, end }) => {
        const lines = file.lines.map((line, i) =>
          i >= first && i <= last && line.text ? { ...line, text: `\t${line.text}` } : line,
        );
        return checkEdit(textOf(file), [{ op: "indent", start, end, text: "\t" }], (after) =>
          expect(after).toBe(textOf({ ...file, lines })),
        );
      }),
      options,
    ));

  test("a move keeps every line", () =>
    fc.assert(
      fc.asyncProperty(withRange, ({ file, first, last, start, end }) => {
        const texts = file.lines.map(({ text }) => text);
        const moved = texts.splice(first, last - first + 1);
        return checkEdit(textOf(file), [{ op: "insert_tail", from: start, from_end: end, move: true }], (after) =>
          expect(linesOf(after).map(({ text }) => text)).toEqual([...texts, ...moved]),
        );
      }),
      options,
    ));
});
