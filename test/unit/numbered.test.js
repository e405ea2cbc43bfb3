import { afterReading, inProcess } from "../support/in-process.js";
import { ABC, codes, fn, numbered, refusal } from "../support/rows.js";

const NUMBERED = { format: "numbered" };
const TWENTY = numbered(20);
const [AB, head] = [fn("a") + fn("b"), (text) => [{ op: "insert_head", text }]];

/** A step is the person's new text, the ops of one call, or a read. */
async function play(before, steps) {
  const editor = await afterReading(before, NUMBERED);
  for (const step of steps) {
    if (typeof step === "string") editor.type("f", step);
    else await (Array.isArray(step) ? editor.edit("f", step) : editor.read("f", step));
  }
  return editor;
}

// prettier-ignore
test.each([
  ["the caller's insert", ABC, [head("top")], { start: "2 b" }, "top\na\nx\nc\n"],
  ["a number that the caller worked out", ABC, [head("top")], { start: "3 b" }, "top\na\nx\nc\n"],
  ["the caller's move", AB, [[{ op: "insert_tail", from: "1 f", from_end: "3 }", move: true }]], { start: "2 return null", end: "3 }" }, "E_AMBIGUOUS"],
  ["the caller's move of one line", ABC, [[{ op: "insert_tail", from: "1 a", move: true }]], { start: "1 a" }, "b\nc\nx\n"],
  ["the caller's find and a shift", "let a;\nb\n", [[{ find: "a", text: "z" }], head("top")], { start: "1 let" }, "top\nx\nb\n"],
  ["the caller's find, by words that are gone", "let a;\nb\n", [[{ find: "a", text: "z" }]], { start: "1 let a" }, "E_STALE_ANCHOR"],
  ["the caller's insert into the range", ABC, [[{ op: "insert_after", start: "2 b", text: "new" }]], { start: "1 a", end: "3 c" }, "x\n"],
  ["the caller's move of the range's end", TWENTY, [[{ op: "insert_tail", from: "3 line 3", move: true }]], { start: "1 line 1", end: "3 line 3" }, "E_STALE_ANCHOR"],
  ["nothing, with its ends reversed", ABC, [], { start: "3 c", end: "2 b" }, "a\nx\n"],
  ["the caller's edit, with ends from two numberings", "x\ny\nz\n\nkeep\ndrop\nend\n", [[{ start: "1 x", end: "3 z", text: "" }, { op: "insert_after", start: "6 drop", text: "\n" }]], { start: "6 drop", end: "4" }, "E_STALE_ANCHOR"],
  ["a deletion, sent again", "a\n}\n}\nc\n", [[{ start: "2 }", text: "" }]], { start: "2 }" }, "E_STALE_ANCHOR"],
  ["a deletion above, past the end", TWENTY, [[{ start: "1 line", end: "19 line", text: "" }]], { start: "20 line" }, "x\n"],
  ["typing above", ABC, [`top\n${ABC}`], { start: "2 b" }, "top\na\nx\nc\n"],
  ["typing above, and other endings", ABC, ["\ufefftop\r\na\r\nb\r\nc"], { start: "3 c" }, "\ufefftop\r\na\r\nb\r\nx"],
  ["typing behind the first words", ABC, ["a\nb typed\nc\n"], { start: "2 b" }, "E_STALE_ANCHOR"],
  ["the same, by a number that the caller worked out", ABC, [head("top"), "top\na\nb typed\nc\n"], { start: "3 b" }, "E_STALE_ANCHOR"],
  ["the same, after a find there", ABC, ["a\nb typed\nc\n", [{ start: "2 b", find: "b", text: "B" }]], { start: "2 B" }, "E_STALE_ANCHOR"],
  ["the same, by words that fit only the new text", ABC, ["a\nb typed\nc\n"], { start: "2 b t" }, "a\nx\nc\n"],
  ["a line typed into the range", ABC, ["top\na\nb\nnew\nc\n"], { start: "1 a", end: "3 c" }, "E_STALE_ANCHOR"],
  ["a line deleted from the range", ABC, ["a\nc\n"], { start: "1 a", end: "3 c" }, "E_STALE_ANCHOR"],
  ["one of two twins deleted", "a\n}\n}\nc\n", ["a\n}\nc\n"], { start: "2 }" }, "E_STALE_ANCHOR"],
  ["a line that went from one function and came in another", "f\none\ng\ntwo\nend\n", ["f\ntwo\ng\none\nend\n"], { start: "2 one" }, "E_STALE_ANCHOR"],
  ["two functions swapped", AB, [fn("b") + fn("a")], { start: "1 function a", end: "3 }" }, `${fn("b")}x\n`],
  ["the same, by a line that both have", AB, [fn("b") + fn("a")], { start: "2 return" }, "E_AMBIGUOUS"],
  ["a like function typed below", AB, [fn("a") + fn("z") + fn("b")], { start: "1 function a", end: "3 }" }, `x\n${fn("z")}${fn("b")}`],
  ["a shift, where the start settles the end", AB, [head(fn("z"))], { start: "4 function b", end: "6 }" }, `${fn("z")}${fn("a")}x\n`],
  ["a shift, with ends from two numberings", TWENTY, [head("top")], { start: "3 line 3", end: "6 line 5" }, "E_STALE_ANCHOR"],
  ["a shift and a read of all", AB, [head(fn("z")), {}], { start: "2 return" }, fn("z").replace("  return null;", "x") + AB],
  ["a shift and a read of one candidate", AB, [head(fn("z")), { limit: 3 }], { start: "2 return" }, "E_AMBIGUOUS"],
  ["a shift and a read, by an older number", ABC, [head("top"), {}], { start: "2 b" }, "top\na\nx\nc\n"],
])("an anchor after %s", async (_, before, steps, anchors, outcome) => {
  const editor = await play(before, steps);
  const { code } = await refusal(editor.edit("f", [{ ...anchors, text: "x" }]));
  expect(code ?? editor.text("f")).toBe(outcome);
});

test.each(["5 return", "8 return"])("a refusal shows both candidates, and settles %s for the retry", async (start) => {
  const editor = await play(AB + fn("c"), [head(fn("z"))]);
  const { content } = await refusal(editor.edit("f", [{ start: "5 return", text: "x" }]));
  expect(content.split("\n")).toEqual(expect.arrayContaining(["5\t  return null;", "8\t  return null;"]));
  await editor.edit("f", [{ start, text: "x" }]);
  expect(editor.text("f").split("\n").indexOf("x") + 1).toBe(Number.parseInt(start, 10));
});

test("a refusal for ambiguity says which candidate was shown at the number", async () => {
  const editor = await play(AB, [head(fn("z"))]);
  expect((await refusal(editor.edit("f", [{ start: "5 return", text: "x" }]))).message).toContain(
    "line 8 (was 5) or line 5.",
  );
});

// prettier-ignore
test.each([
  ["drops a line inserted since", { op: "insert_after", start: "1 function", text: "  log();" }, fn("a"), ["W_REVERTED"]],
  ["keeps a line inserted since", { op: "insert_after", start: "1 function", text: "  log();" }, "function a() {\n  log();\n}", []],
  ["rewrites a line inserted since", { op: "insert_after", start: "1 function", text: "  log();" }, "function a() {\n  warn();\n  return 1;\n}", []],
  ["brings back a line deleted since", { start: "2 return", text: "" }, fn("z"), ["W_REVERTED"]],
  ["leaves out a line deleted since", { start: "2 return", text: "" }, "function a() {\n  log();\n}", []],
])("a retyped range that %s", async (_, earlier, text, warnings) => {
  const editor = await play(fn("a"), [[earlier]]);
  expect(codes(await editor.edit("f", [{ start: "1 function", end: "3 }", text }]))).toEqual(warnings);
});

test("a refusal for ambiguity lifts no guard on the lines that it shows", async () => {
  const editor = await play(AB, [fn("a") + fn("z") + fn("b"), [{ op: "insert_tail", text: "told" }]]);
  expect((await refusal(editor.edit("f", [{ start: "5 return", text: "x" }]))).code).toBe("E_AMBIGUOUS");
  expect((await refusal(editor.edit("f", [{ start: "1 function a", end: "4 function b", text: "" }]))).code).toBe(
    "E_STALE_ANCHOR",
  );
});

test("an end that the caller guessed in an old numbering is refused, with its number now", async () => {
  const editor = inProcess({ f: `${TWENTY}\nend\n` }, NUMBERED);
  await editor.read("f", { limit: 20 });
  await editor.edit("f", head("one\ntwo"));
  const { message } = await refusal(editor.edit("f", [{ start: "18 line 18", end: "21", text: "" }]));
  expect(message).toContain('"21" was not shown to you, so it is not followed. It may be line 23 now.');
});

test("a line that was never shown is checked by its words", async () => {
  expect((await inProcess({}, NUMBERED).edit("f", [{ start: "2 b", text: "x" }])).guard).toBe("words");
});

test("an undo gives its lines their anchors back", async () => {
  const editor = await play(TWENTY, [[{ start: "5 line", end: "9 line", text: "" }], head("top")]);
  await editor.undo();
  await editor.undo();
  expect((await editor.edit("f", [{ start: "4 line", end: "7 line", text: "x" }])).guard).toBe("seen");
});

describe("others' changes", () => {
  const CHANGED = `typed\n${TWENTY.replace("line 5\n", "").replace("line 9\nline 10", "nine\nten")}`;

  test("are named once, a deletion by the place where it was", async () => {
    const editor = await play(TWENTY, [CHANGED]);
    expect((await editor.read("f")).changed_by_others).toEqual([
      [1, 1],
      [6, 5],
      [9, 10],
    ]);
    expect((await editor.read("f")).changed_by_others).toBeUndefined();
  });

  test("reach a model with their rows, which lift no guard", async () => {
    const editor = await play(TWENTY, [CHANGED]);
    expect(await editor.tool("edit", { path: "f", ops: [{ start: "20 line", text: "x" }] })).toMatch(
      /^Edited .*\n\[Someone else changed lines 1, 9-10 and deleted lines above line 6\.\]\n1\ttyped\n9\tnine\n10\tten$/,
    );
    expect((await refusal(editor.edit("f", [{ start: "8 line", end: "11 line", text: "" }]))).code).toBe(
      "E_STALE_ANCHOR",
    );
  });
});

test.each([
  ["a change", { start: "5 line", text: "x" }, undefined, undefined],
  ["a change", { start: "5 line", text: "x" }, 1, [4, 5, 6]],
  ["a deletion", { start: "5 line", text: "" }, 0, [4, 5]],
  [
    "a move",
    { op: "insert_after", start: "15 line", from: "3 line", from_end: "7 line", move: true },
    1,
    [2, 3, 10, 16],
  ],
])("the reply to %s (%#) has rows only as asked", async (_, op, context, numbers) => {
  const { content } = await (await play(TWENTY, [])).edit("f", [op], { context });
  expect(content?.split("\n").map((row) => Number.parseInt(row, 10))).toEqual(numbers);
});

test("lines that the caller typed are followed by the numbers that they got", async () => {
  const editor = await play("a\n", [[{ start: "1 a", text: "one\ntwo" }], "top\none\ntwo\n"]);
  await editor.edit("f", [{ start: "2 two", text: "x" }]);
  expect(editor.text("f")).toBe("top\none\nx\n");
});

test("a twin that slid onto the number of a typed line is not taken for it", async () => {
  const editor = await play("a\n", [[{ start: "1 a", text: AB }], fn("top") + AB]);
  expect(await refusal(editor.edit("f", [{ start: "5 return", text: "x" }]))).toMatchObject({ code: "E_AMBIGUOUS" });
});

test("a row's prefix is noticed after its line has moved", async () => {
  const editor = await play(ABC, [head("top")]);
  expect(await refusal(editor.edit("f", [{ start: "2 b", text: "2\tB" }]))).toMatchObject({ code: "E_COPIED_ROW" });
});

describe("a read that crosses an edit", () => {
  test("does not make that edit someone else's when it ends later", async () => {
    const editor = await play(ABC, []);
    const { buffer } = editor.own;
    editor.own.buffer = async (path) => {
      editor.own.buffer = buffer;
      const old = await buffer(path);
      await editor.edit("f", head("top"));
      return old;
    };
    expect((await editor.read("f")).changed_by_others).toBeUndefined();
    expect((await editor.edit("f", [{ start: "3 c", text: "x" }])).changed_by_others).toBeUndefined();
    await editor.undo();
    await editor.undo();
    expect(editor.text("f")).toBe(ABC);
  });

  test("nor when it sees the edit before the edit's reply", async () => {
    const editor = await play(ABC, []);
    let read;
    const { save } = editor.own;
    editor.own.save = async (path) => ((read = await editor.read("f")), save(path));
    const result = await editor.edit("f", head("top"));
    expect([read.changed_by_others, result.changed_by_others]).toEqual([undefined, undefined]);
  });
});
