import { A, ABC, at, B, C, codes, fn, nth, numbered, refusal, row } from "../support/rows.js";
import { afterReading, inProcess } from "../support/in-process.js";

const BRACES = "f {\n}\ng {\n}\n";
const STALE = { code: "E_STALE_ANCHOR" };
const range = (first, last) => [{ start: nth(first), end: nth(last), text: "x" }];

test.each([
  ["a changed interior", ABC, "a\nB\nc\n", { start: A, end: C }],
  ["a changed line with the same hash", "const b = 2;\n", "const b = 3;\n", { start: "1:c03" }],
  ["an identical line that slid into place", BRACES, `e {\n}\n${BRACES}`, { start: "4:f80" }],
  ["the same for an insert", BRACES, `e {\n}\n${BRACES}`, { op: "insert_after", start: "2:f80" }],
  ["the source of a copy", ABC, "a\nB\nc\n", { op: "insert_head", from: A, from_end: C, text: "" }],
])("refuses %s once, and then takes the call", async (_, seen, now, op) => {
  const editor = inProcess({ f: seen });
  await editor.read("f");
  editor.type("f", now);
  const ops = [{ text: "x", ...op }];
  expect(await refusal(editor.edit("f", ops))).toMatchObject(STALE);
  expect(editor.text("f")).toBe(now);
  expect(await editor.edit("f", ops)).toMatchObject({ status: "applied", guard: "seen" });
});

test.each([
  ["changes on both sides", "A\nf {\n}\ng {\n}\nZ\nmore\n"],
  ["a line added above and another removed", "new\nf {\n}\ng {\n}\n"],
  ["other endings and a BOM", "\ufeffa\r\nf {\r\n}\r\ng {\r\n}\r\nz\r\n"],
  ["a block added just below", "A\nf {\n}\ne {\n}\ng {\n}\nz\n"],
])("accepts a brace after %s", async (_, now) => {
  const editor = inProcess({ f: `a\n${BRACES}z\n` });
  await editor.read("f");
  editor.type("f", now);
  expect((await editor.edit("f", [{ start: "3:f80", text: "};" }])).guard).toBe("seen");
});

test("a refusal says where the line went, and shows every changed part of a long range", async () => {
  const editor = inProcess({ f: numbered(500) });
  await editor.read("f");
  editor.type("f", "top\n".repeat(50) + numbered(500).replace("line 200\n", "mine\n").replace("line 300\n", "too\n"));
  const { message, content } = await refusal(editor.edit("f", range(100, 400)));
  const [start, end] = [at(150, "line 100"), at(450, "line 400")];
  expect([message.includes(start), message.includes(end)]).toEqual([true, true]);
  expect(content.split("\n")).toEqual(expect.arrayContaining([row(250, "mine"), row(350, "too")]));
  expect((await editor.edit("f", [{ start, end, text: "x" }])).guard).toBe("seen");
});

test("changes too many to show are named, and the call passes once they are read", async () => {
  const editor = inProcess({ f: numbered(3000) });
  for (const offset of [1, 2001]) await editor.read("f", { offset });
  editor.type("f", numbered(3000).replaceAll(/^line (?!1$|3000$)/gm, "new "));
  const { content } = await refusal(editor.edit("f", range(1, 3000)));
  await editor.read("f", { offset: Number(/Not shown: lines (\d+)-3000/.exec(content)[1]) });
  expect((await editor.edit("f", range(1, 3000))).guard).toBe("seen");
});

describe("an interior", () => {
  const readLines = async (editor, ...offsets) => {
    for (const offset of offsets) await editor.read("f", { offset, limit: 1 });
  };

  test("that was never shown is compared with the snapshot that showed the start", async () => {
    const editor = inProcess({ f: numbered(100) });
    await readLines(editor, 10, 30);
    editor.type("f", numbered(100).replace("line 20", "one").replace("line 70", "two"));
    await readLines(editor, 60, 80);
    expect(await refusal(editor.edit("f", range(10, 30)))).toMatchObject(STALE);
    expect((await editor.edit("f", range(60, 80))).guard).toBe("seen");
  });

  test("that was shown stays stale when only the ends are read again", async () => {
    const editor = inProcess({ f: numbered(100) });
    await editor.read("f");
    editor.type("f", numbered(100).replace("line 20\n", ""));
    await readLines(editor, 10, 29);
    expect(await refusal(editor.edit("f", [{ start: nth(10), end: at(29, "line 30"), text: "x" }]))).toMatchObject(
      STALE,
    );
  });

  test("is kept current by the caller's own edits", async () => {
    const editor = inProcess({ f: numbered(100) }, { settings: { autoRead: false } });
    await editor.read("f");
    await editor.edit("f", range(50, 50));
    expect((await editor.edit("f", range(10, 90))).guard).toBe("seen");
  });
});

describe("calls sent in one turn", () => {
  test("an anchor that fresh rows repeat is refused at its first use", async () => {
    const editor = inProcess({ f: BRACES });
    await editor.read("f");
    const second = [{ start: "4:f80", text: "};" }];
    const outcomes = await Promise.all([
      editor.edit("f", [{ op: "insert_head", text: "e {\n}" }]),
      refusal(editor.edit("f", second)),
    ]);
    expect(outcomes[1]).toMatchObject({ ...STALE, message: expect.stringContaining("now 6:f80") });
    await editor.edit("f", [{ start: "6:f80", text: "};" }]);
    expect(editor.text("f")).toBe("e {\n}\nf {\n}\ng {\n};\n");
  });

  test("an old anchor stays stale through two shifts", async () => {
    const editor = inProcess({ f: BRACES });
    await editor.read("f");
    for (const text of ["x", "y"]) await editor.edit("f", [{ op: "insert_head", text }]);
    expect(await refusal(editor.edit("f", [{ start: "4:f80", text: "};" }]))).toMatchObject(STALE);
  });

  test("one call's refusal does not revive the next call's old anchor", async () => {
    const editor = inProcess({ f: `${BRACES}h {\n}\n` }, { settings: { autoRead: false } });
    await editor.read("f");
    await editor.edit("f", [{ op: "insert_head", text: "e {\n}" }]);
    expect(await refusal(editor.edit("f", [{ start: at(1, "f {"), text: "F {" }]))).toMatchObject(STALE);
    expect(await refusal(editor.edit("f", [{ start: "6:f80", text: "};" }]))).toMatchObject(STALE);
  });

  test("a line rewritten with the same hash can be edited again at once", async () => {
    const editor = inProcess({ f: "const b = 2;\n" });
    await editor.read("f");
    await editor.edit("f", [{ start: "1:c03", text: "const b = 3;" }]);
    expect((await editor.edit("f", [{ start: "1:c03", text: "x" }])).guard).toBe("seen");
  });

  test("so can a line that is changed and changed back, or undone", async () => {
    const editor = inProcess();
    await editor.read("f");
    for (const [from, to] of ["ax", "xa", "ay"]) await editor.edit("f", [{ start: at(1, from), text: to }]);
    await editor.undo();
    expect((await editor.edit("f", [{ start: A, text: "z" }])).guard).toBe("seen");
  });

  test("anchors that an undo or a second edit puts back are good again", async () => {
    const editor = inProcess({ f: numbered(100) });
    await editor.read("f");
    await editor.edit("f", range(10, 30));
    await editor.undo();
    expect((await editor.edit("f", [...range(20, 20), ...range(90, 90)])).guard).toBe("seen");
  });
});

test("guard names the weakest check", async () => {
  const editor = inProcess();
  await editor.read("f", { limit: 1 });
  const guardOf = async (...ops) =>
    (
      await editor.edit(
        "f",
        ops.map((op) => ({ ...op, text: "x" })),
        { dry_run: true },
      )
    ).guard;
  expect([
    await guardOf({ start: A }),
    await guardOf({ start: A }, { start: B }),
    await guardOf({ op: "insert_tail" }),
  ]).toEqual(["seen", "hash", "none"]);
});

describe("someone else's change", () => {
  const typed = async () => {
    const editor = await afterReading(numbered(20));
    editor.type("f", numbered(20).replace("line 12", "typed"));
    return editor;
  };

  test.each([
    ["another call's fresh rows", (editor) => editor.edit("f", range(10, 10))],
    ["another call's refusal", (editor) => refusal(editor.edit("f", [{ start: "9:000", text: "x" }]))],
    ["a find on its line", (editor) => editor.edit("f", [{ find: "typed", text: "TYPED" }])],
    ["a find that was refused", (editor) => refusal(editor.edit("f", [{ find: "Typed", text: "x" }]))],
    ["a find and its undo", (editor) => editor.edit("f", [{ find: "typed", text: "x" }]).then(() => editor.undo())],
    ["a read of other lines", (editor) => editor.read("f", { limit: 11 })],
  ])("stays guarded after %s, until a call that covers it is refused", async (_, crossing) => {
    const editor = await typed();
    await crossing(editor);
    expect(await refusal(editor.edit("f", range(11, 13)))).toMatchObject(STALE);
    expect((await editor.edit("f", range(11, 13))).guard).toBe("seen");
  });

  test("is known to a caller that has its new anchor", async () => {
    const editor = await typed();
    await editor.edit("f", range(10, 10));
    expect((await editor.edit("f", [{ start: at(12, "typed"), text: "x" }])).guard).toBe("seen");
  });

  test("that deleted a line between two pages is known once both are read", async () => {
    const editor = await afterReading(numbered(20));
    editor.type("f", numbered(20).replace("line 11\n", ""));
    for (const offset of [1, 11]) await editor.read("f", { offset, limit: 10 });
    expect((await editor.edit("f", [{ start: nth(9), end: at(12, "line 13"), text: "x" }])).guard).toBe("seen");
  });
});

const RETURN = "  return null;";
const cutAndPaste = (text) => text.replace("line 4\nline 5\nline 6\n", "") + "line 4\nline 5\nline 6\n";

test.each([
  ["two functions swap", fn("a") + fn("b"), fn("b") + fn("a"), [2, 5], RETURN],
  ["a cut and paste", numbered(500), cutAndPaste(numbered(500)), [5, 499], "line 5"],
  ["one line jumps", numbered(9), `${numbered(9).replace("line 2\n", "")}line 2\n`, [2, 9], "line 2"],
  [
    "a shift and 400 other changes",
    numbered(2000),
    `top\n${numbered(2000).replaceAll(/^line \d*[27]$/gm, "$&;")}`,
    [1000, 1001],
    "line 1000",
  ],
])("a refusal says where the line went after %s", async (_, before, after, [was, is], text) => {
  const editor = await afterReading(before);
  editor.type("f", after);
  const refused = await refusal(editor.edit("f", [{ start: at(was, text), text: "x" }]));
  expect(refused).toMatchObject({ ...STALE, message: expect.stringContaining(`is now ${at(is, text)}`) });
});

test.each([
  [
    "a copy and a delete",
    [
      { op: "insert_tail", from: at(1, "function a() {"), from_end: "3:f80" },
      { start: at(1, "function a() {"), end: "3:f80", text: "" },
    ],
  ],
  ["retyping both", [{ start: at(1, "function a() {"), end: "6:f80", text: fn("b") + fn("a") }]],
])("a line is followed through the caller's own swap by %s", async (_, ops) => {
  const editor = await afterReading(fn("a") + fn("b"), { settings: { autoRead: false } });
  await editor.edit("f", ops);
  expect(await refusal(editor.edit("f", [{ start: at(2, RETURN), text: "x" }]))).toMatchObject(STALE);
});

test("an anchor that was shown for two lines does not go back to the first", async () => {
  const original = `x\ny\n${BRACES}end\n`;
  const editor = await afterReading(original);
  await editor.edit("f", [{ start: at(1, "x"), end: at(2, "y"), text: "" }]);
  editor.type("f", original);
  expect((await refusal(editor.edit("f", [{ start: "4:f80", text: "};" }]))).message).toContain("shown for two lines");
});

test("the anchor that a refusal offers one call is not another's", async () => {
  const three = `${BRACES}h {\n}\n`;
  const editor = await afterReading(three);
  editor.type("f", `e {\n}\n${three}`);
  expect((await refusal(editor.edit("f", [{ start: "2:f80", text: "} // f" }]))).message).toContain("now 4:f80");
  expect(await refusal(editor.edit("f", [{ start: "4:f80", text: "} // g" }], { dry_run: true }))).toMatchObject(STALE);
});

describe.each(["anchored", "numbered"])("typing far into a long line, in the %s format", (format) => {
  const prose = "word ".repeat(300);
  const ops = [{ start: A, end: C, text: "x" }];

  test("stays guarded after a read that cuts it off, and the refusal shows it", async () => {
    const editor = inProcess({ f: `a\n${prose}\nc\n` }, { format });
    await editor.read("f", { max_line_length: 5000 });
    editor.type("f", `a\n${prose}typed\nc\n`);
    await editor.read("f");
    expect(await refusal(editor.edit("f", ops))).toMatchObject({ ...STALE, content: expect.stringContaining("typed") });
    expect(codes(await editor.edit("f", ops))).toEqual([]);
  });

  test("does not bar for good a line that no reply can hold", async () => {
    const editor = await afterReading(`a\n${prose}\nc\n`, { format, settings: { maxOutputBytes: 1400 } });
    editor.type("f", `a\n${prose}typed\nc\n`);
    expect(await refusal(editor.edit("f", ops))).toMatchObject(STALE);
    expect(codes(await editor.edit("f", ops))).toEqual(["W_UNSEEN_TEXT"]);
  });
});

describe("undo", () => {
  test.each([
    ["a\nx\nx\nc\n", at(2, "x"), undefined],
    ["a\n\n\n\nc\n", at(3, ""), undefined],
    ["a\nx\ny\nx\ny\nc\n", at(2, "x"), at(3, "y")],
  ])("does not put back twins in %j that the person has put back", async (text, start, end) => {
    const editor = await afterReading(text);
    await editor.edit("f", [{ start, end, text: "" }]);
    editor.type("f", text);
    expect(await refusal(editor.undo())).toMatchObject(STALE);
  });

  test("puts back a twin after typing elsewhere", async () => {
    const editor = await afterReading("a\nx\nx\nc\n");
    await editor.edit("f", [{ start: at(2, "x"), text: "" }]);
    editor.type("f", "a\nx\nc\nx\n");
    await editor.undo();
    expect(editor.text("f")).toBe("a\nx\nx\nc\nx\n");
  });

  test.each([
    ["a shift", { start: nth(10), text: "ten" }, (text) => `typed\n${text}`],
    ["a shift, for a deletion", { start: nth(10), text: "" }, (text) => `typed\n${text}`],
    ["a shift, for a deletion at the top", { start: nth(1), text: "" }, (text) => `typed\n${text}`],
    [
      "a cut and paste",
      { start: nth(5), text: "five" },
      (text) => text.replace(/(line 4\n.*\nline 6\n)([^]*)/, "$2$1"),
    ],
  ])("finds its lines after %s", async (_, op, change) => {
    const editor = inProcess({ f: numbered(20) });
    await editor.edit("f", [op]);
    editor.type("f", change(editor.text("f")));
    await editor.undo();
    expect(editor.text("f")).toBe(change(numbered(20)));
  });

  test("does not put back what the person has put back", async () => {
    const editor = inProcess();
    await editor.edit("f", [{ start: A, text: "" }]);
    editor.type("f", ABC);
    expect(await refusal(editor.undo())).toMatchObject(STALE);
  });
});

describe("a warning marks", () => {
  const LONG = numbered(900).replaceAll("\n", ",");

  test.each([
    ["W_REVERTED", "line 11\nline 12\nLINE 13", ["W_REVERTED"]],
    ["nothing", "line 11\nthe first edit\nLINE 13", []],
  ])("%s when a range is retyped over the connection's earlier edit", async (_, text, warnings) => {
    const editor = await afterReading(numbered(20));
    await editor.edit("f", [{ start: nth(12), text: "the first edit" }]);
    expect(codes(await editor.edit("f", [{ start: nth(11), end: nth(13), text }]))).toEqual(warnings);
  });

  test("the loss of text that was never shown, and not once it was", async () => {
    const editor = await afterReading(`${LONG}\n`);
    const replace = () => editor.edit("f", [{ start: at(1, LONG), text: "short" }], { dry_run: true });
    expect(codes(await replace())).toEqual(["W_UNSEEN_TEXT"]);
    await editor.read("f", { max_line_length: 10_000 });
    await editor.read("f");
    expect(codes(await replace())).toEqual([]);
  });

  test("anchors that were shown for another file alone", async () => {
    const editor = inProcess({ "tree/f": ABC });
    await editor.read("tree/f");
    expect(codes(await editor.edit("f", [{ start: B, text: "x" }], { dry_run: true }))).toEqual(["W_OTHER_FILE"]);
    await editor.read("f");
    expect(codes(await editor.edit("f", [{ start: B, text: "x" }]))).toEqual([]);
  });

  test.each([
    ["l\u2019eau", "l'eau", ["W_RETYPED"]],
    ["a\u00a0b", "a b", ["W_RETYPED"]],
    ["a\u200db", "ab", ["W_RETYPED"]],
    ["e\u0301", "\u00e9", ["W_RETYPED"]],
    ["a - b", "a \u2013 b", ["W_RETYPED"]],
    ["caf\u00e9", "cafe", []],
  ])("%j retyped as %j with %j", async (was, is, warnings) => {
    const editor = inProcess({ f: `${was}\nb\n` });
    expect(codes(await editor.edit("f", [{ start: at(1, was), end: B, text: `${is}\nx` }]))).toEqual(warnings);
  });

  test.each([
    ["with a change at its start", `X${LONG.slice(1, 1000)}`],
    ["with a change in its middle", LONG.slice(0, 1000).replace("line 50", "something else")],
    ["with a change at its end", `${LONG.slice(0, 995)}!`],
  ])("nothing, but refuses, the shown part of a cut line %s", async (_, text) => {
    for (const editor of [await afterReading(`${LONG}\n`), inProcess({ f: `${LONG}\n` })])
      expect((await refusal(editor.edit("f", [{ start: at(1, LONG), text }]))).code).toBe("E_COPIED_ROW");
  });
});

test("a second deletion is not taken for the retry of a refused one", async () => {
  const editor = await afterReading(fn("a") + fn("b"));
  editor.type("f", fn("top") + fn("a") + fn("b"));
  for (const line of [2, 5])
    expect(await refusal(editor.edit("f", [{ start: at(line, "  return null;"), text: "" }]))).toMatchObject(STALE);
});

test("a call that was sent before a refusal is not taken for its retry", async () => {
  const editor = await afterReading(fn("a") + fn("b"));
  editor.type("f", fn("top") + fn("a") + fn("b"));
  const calls = [2, 5].map((line) => refusal(editor.edit("f", [{ start: at(line, "  return null;"), text: "x" }])));
  expect(await Promise.all(calls)).toMatchObject([STALE, STALE]);
});
