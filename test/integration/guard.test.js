import { A, ABC, at, B, C, codes, nth, numbered, parseRows, refusal, row } from "../support/rows.js";
import { serve } from "../support/serve.js";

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
  const { editor, box } = await serve({ f: seen });
  await editor.read("f");
  box.write("f", now);
  const ops = [{ text: "x", ...op }];
  expect(await refusal(editor.edit("f", ops))).toMatchObject(STALE);
  expect(box.text("f")).toBe(now);
  expect(await editor.edit("f", ops)).toMatchObject({ status: "applied", guard: "seen" });
});

test.each([
  ["changes on both sides", "A\nf {\n}\ng {\n}\nZ\nmore\n"],
  ["a line added above and another removed", "new\nf {\n}\ng {\n}\n"],
  ["other endings and a BOM", "\ufeffa\r\nf {\r\n}\r\ng {\r\n}\r\nz\r\n"],
  ["a block added just below", "A\nf {\n}\ne {\n}\ng {\n}\nz\n"],
])("accepts a brace after %s", async (_, now) => {
  const { editor, box } = await serve({ f: `a\n${BRACES}z\n` });
  await editor.read("f");
  box.write("f", now);
  expect((await editor.edit("f", [{ start: "3:f80", text: "};" }])).guard).toBe("seen");
});

test("a refusal says where the line went, and shows every changed part of a long range", async () => {
  const { editor, box } = await serve({ f: numbered(500) });
  await editor.read("f");
  box.write("f", "top\n".repeat(50) + numbered(500).replace("line 200\n", "mine\n").replace("line 300\n", "too\n"));
  const { message, content } = await refusal(editor.edit("f", range(100, 400)));
  const [start, end] = [at(150, "line 100"), at(450, "line 400")];
  expect([message.includes(start), message.includes(end)]).toEqual([true, true]);
  expect(content.split("\n")).toEqual(expect.arrayContaining([row(250, "mine"), row(350, "too")]));
  expect((await editor.edit("f", [{ start, end, text: "x" }])).guard).toBe("seen");
});

test("changes too many to show are named, and the call passes once they are read", async () => {
  const { editor, box } = await serve({ f: numbered(3000) });
  for (const offset of [1, 2001]) await editor.read("f", { offset });
  box.write("f", numbered(3000).replaceAll(/^line (?!1$|3000$)/gm, "new "));
  const { content } = await refusal(editor.edit("f", range(1, 3000)));
  await editor.read("f", { offset: Number(/Not shown: lines (\d+)-3000/.exec(content)[1]) });
  expect((await editor.edit("f", range(1, 3000))).guard).toBe("seen");
});

describe("an interior", () => {
  const readLines = async (editor, ...offsets) => {
    for (const offset of offsets) await editor.read("f", { offset, limit: 1 });
  };

  test("that was never shown is compared with the snapshot that showed the start", async () => {
    const { editor, box } = await serve({ f: numbered(100) });
    await readLines(editor, 10, 30);
    box.write("f", numbered(100).replace("line 20", "one").replace("line 70", "two"));
    await readLines(editor, 60, 80);
    expect(await refusal(editor.edit("f", range(10, 30)))).toMatchObject(STALE);
    expect((await editor.edit("f", range(60, 80))).guard).toBe("seen");
  });

  test("that was shown stays stale when only the ends are read again", async () => {
    const { editor, box } = await serve({ f: numbered(100) });
    await editor.read("f");
    box.write("f", numbered(100).replace("line 20\n", ""));
    await readLines(editor, 10, 29);
    expect(await refusal(editor.edit("f", [{ start: nth(10), end: at(29, "line 30"), text: "x" }]))).toMatchObject(
      STALE,
    );
  });

  test("is guarded in a file that the caller created", async () => {
    const { editor, box } = await serve();
    await editor.write("new", numbered(30));
    box.write("new", numbered(30).replace("line 15", "mine"));
    await editor.read("new", { limit: 4 });
    expect(await refusal(editor.edit("new", range(3, 25)))).toMatchObject(STALE);
  });

  test("is kept current by the caller's own edits", async () => {
    const { editor } = await serve({ f: numbered(100) }, { settings: { autoRead: false } });
    await editor.read("f");
    await editor.edit("f", range(50, 50));
    expect((await editor.edit("f", range(10, 90))).guard).toBe("seen");
  });
});

describe("calls sent in one turn", () => {
  test("an anchor that fresh rows repeat is refused at its first use", async () => {
    const { editor, box } = await serve({ f: BRACES });
    await editor.read("f");
    const second = [{ start: "4:f80", text: "};" }];
    const outcomes = await Promise.all([
      editor.edit("f", [{ op: "insert_head", text: "e {\n}" }]),
      refusal(editor.edit("f", second)),
    ]);
    expect(outcomes[1]).toMatchObject({ ...STALE, message: expect.stringContaining("now 6:f80") });
    await editor.edit("f", [{ start: "6:f80", text: "};" }]);
    expect(box.text("f")).toBe("e {\n}\nf {\n}\ng {\n};\n");
  });

  test("an old anchor stays stale through two shifts", async () => {
    const { editor } = await serve({ f: BRACES });
    await editor.read("f");
    for (const text of ["x", "y"]) await editor.edit("f", [{ op: "insert_head", text }]);
    expect(await refusal(editor.edit("f", [{ start: "4:f80", text: "};" }]))).toMatchObject(STALE);
  });

  test("one call's refusal does not revive the next call's old anchor", async () => {
    const { editor } = await serve({ f: `${BRACES}h {\n}\n` }, { settings: { autoRead: false } });
    await editor.read("f");
    await editor.edit("f", [{ op: "insert_head", text: "e {\n}" }]);
    expect(await refusal(editor.edit("f", [{ start: at(1, "f {"), text: "F {" }]))).toMatchObject(STALE);
    expect(await refusal(editor.edit("f", [{ start: "6:f80", text: "};" }]))).toMatchObject(STALE);
  });

  test("a line rewritten with the same hash can be edited again at once", async () => {
    const { editor } = await serve({ f: "const b = 2;\n" });
    await editor.read("f");
    await editor.edit("f", [{ start: "1:c03", text: "const b = 3;" }]);
    expect((await editor.edit("f", [{ start: "1:c03", text: "x" }])).guard).toBe("seen");
  });

  test("so can a line that is changed and changed back, or undone", async () => {
    const { editor } = await serve();
    await editor.read("f");
    for (const [from, to] of ["ax", "xa", "ay"]) await editor.edit("f", [{ start: at(1, from), text: to }]);
    await editor.undo();
    expect((await editor.edit("f", [{ start: A, text: "z" }])).guard).toBe("seen");
  });

  test("anchors that an undo or a second edit puts back are good again", async () => {
    const { editor } = await serve({ f: numbered(100) });
    await editor.read("f");
    await editor.edit("f", range(10, 30));
    await editor.undo();
    expect((await editor.edit("f", [...range(20, 20), ...range(90, 90)])).guard).toBe("seen");
  });
});

test("a line shown only by grep is checked by its text", async () => {
  const { editor, box } = await serve({ f: "const b = 2;\nx\nconst c = 1;\n" });
  const [first, last] = parseRows((await editor.grep("const")).content).map(({ anchor }) => anchor);
  expect((await editor.edit("f", [{ start: first, end: last, text: "x" }], { dry_run: true })).guard).toBe("hash");
  box.write("f", "const b = 3;\ny\nconst c = 1;\n");
  expect((await editor.edit("f", [{ start: last, text: "x" }], { dry_run: true })).guard).toBe("seen");
  expect(await refusal(editor.edit("f", [{ start: first, text: "x" }]))).toMatchObject(STALE);
});

test("other callers, previews, lenses and hints teach a caller nothing", async () => {
  const { editor } = await serve();
  const textDocument = editor.open("f");
  await editor.read("f", { caller: "one" });
  editor.type("f", "a\nB\nc\n");
  await editor.read("f", { caller: "two" });
  await editor.edit("f", [{ start: A, text: "x" }], { caller: "one", dry_run: true });
  await editor.request("textDocument/codeLens", { textDocument });
  const ops = [{ start: A, end: C, text: "x" }];
  expect(await refusal(editor.edit("f", ops, { caller: "one" }))).toMatchObject(STALE);
  expect((await editor.edit("f", ops, { caller: "two" })).guard).toBe("seen");
});

test("guard names the weakest check", async () => {
  const { editor } = await serve();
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

test("a file pushed out of memory is checked by hash, with a warning", async () => {
  const big = `${"x".repeat(45_000_000)}\n`;
  const { editor } = await serve({ one: `a\n${big}`, two: `a\n${big}`, three: `a\n${big}` });
  for (const name of ["f", "one", "two", "three"]) await editor.read(name, { limit: 1 });
  const result = await editor.edit("f", [{ start: A, text: "x" }]);
  expect([result.guard, codes(result)]).toEqual(["hash", ["W_FORGOTTEN"]]);
});
