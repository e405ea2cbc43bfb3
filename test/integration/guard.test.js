import fs from "node:fs";
import { A, at, C, nth, numbered, refusal } from "../support/rows.js";
import { serve } from "../support/serve.js";

const STALE = { code: "E_STALE_ANCHOR" };
const format = "numbered";

test("an interior is guarded in a file that the caller created", async () => {
  const { editor, box } = await serve();
  await editor.write("new", numbered(30));
  box.write("new", numbered(30).replace("line 15", "mine"));
  await editor.read("new", { limit: 4 });
  expect(await refusal(editor.edit("new", [{ start: nth(3), end: nth(25), text: "x" }]))).toMatchObject(STALE);
});

test("and in a file that another program has renamed", async () => {
  const { editor, box } = await serve({ f: numbered(9) });
  await editor.read("f");
  fs.renameSync(box.path("f"), box.path("h"));
  box.write("h", numbered(9).replace("line 5", "mine"));
  expect(await refusal(editor.edit("h", [{ start: nth(4), end: nth(6), text: "x" }]))).toMatchObject(STALE);
});

describe.each([
  ["a small file", ""],
  ["a file too large to load for a search", "filler\n".repeat(200_000)],
])("a line that grep showed of %s", (_, filler) => {
  const start = async (text) => {
    const started = await serve({ f: text + filler });
    await started.editor.grep("const", { format });
    return started;
  };

  test("is not one with the same hash", async () => {
    const { editor, box } = await start("const b = 2;\n");
    box.write("f", `const b = 3;\n${filler}`);
    expect(await refusal(editor.edit("f", [{ start: "1:c03", text: "x" }]))).toMatchObject(STALE);
  });

  test("is not an identical one that slid into its place", async () => {
    const { editor, box } = await start("a\nconst x;\nb\nconst x;\n");
    box.write("f", `z\nconst x;\na\nconst x;\nb\nconst x;\n${filler}`);
    expect(await refusal(editor.edit("f", [{ start: at(2, "const x;"), text: "x" }]))).toMatchObject(STALE);
  });

  test.each([
    ["changed", "const a;\nconst b = 1;\nconst c;\n", "3 const c"],
    ["deleted", "const a;\nconst c;\n", "2 const c"],
    ["given a new neighbour", "const a;\ntyped\nconst b;\nconst c;\n", "4 const c"],
  ])("is guarded inside a range once it is %s", async (_how, text, endNow) => {
    const { editor, box } = await start("const a;\nconst b;\nconst c;\n");
    box.write("f", text + filler);
    const remove = (end) => editor.edit("f", [{ start: "1 const a", end, text: "" }], { format });
    expect(await refusal(remove("3 const c"))).toMatchObject(STALE);
    expect((await remove(endNow)).status).toBe("applied");
  });

  test("does not start a range over a changed line that grep left out", async () => {
    const { editor, box } = await start("const a;\nold\nconst c;\n");
    box.write("f", `const a;\nmine\nconst c;\n${filler}`);
    const remove = () => editor.edit("f", [{ start: "1 const a", end: "3 const c", text: "" }], { format });
    expect(await refusal(remove())).toMatchObject({ ...STALE, content: expect.stringContaining("mine") });
    expect((await remove()).status).toBe("applied");
  });

  test("is followed through others' changes and the caller's own", async () => {
    const { editor, box } = await start("a\nconst b;\nc\n");
    box.write("f", `top\na\nconst b;\nc\n${filler}`);
    await editor.edit("f", [{ op: "insert_head", text: "mine" }], { format });
    expect((await editor.edit("f", [{ start: "2 const", text: "x" }], { format })).guard).toBe("seen");
    expect(box.text("f").slice(0, 15)).toBe("mine\ntop\na\nx\nc\n");
  });
});

test("rows of one file are not written into another, even by a process that never showed them", async () => {
  const { editor, box } = await serve();
  for (const name of ["anchored", "numbered"]) {
    const { content } = await editor.read("f", { format: name });
    expect((await refusal(editor.write("new", content, { format: name }))).code).toBe("E_COPIED_ROW");
  }
  const { stdout } = await box.cli(["read", "f"]);
  expect((await box.cli(["write", "new"], stdout)).stderr).toContain("E_COPIED_ROW");
});

test("the command line checks a numbered anchor by its words", async () => {
  const { box } = await serve();
  const edit = (start) =>
    box.cliJson(["edit", "--format", format], JSON.stringify({ path: "f", ops: [{ start, text: "x" }] }));
  expect((await box.cli(["read", "f", "--format", format, "--offset", "-2"])).stdout).toBe("2\tb\n3\tc\n");
  expect((await edit("3 b")).code).toBe("E_STALE_ANCHOR");
  expect((await edit("2 b")).guard).toBe("words");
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

test("a file pushed out of memory has its anchors refused, and the retry lands", async () => {
  const big = `${"x".repeat(45_000_000)}\n`;
  const { editor } = await serve({ one: `a\n${big}`, two: `a\n${big}`, three: `a\n${big}` });
  for (const name of ["f", "one", "two", "three"]) await editor.read(name, { limit: 1 });
  const send = () => editor.edit("f", [{ start: A, text: "x" }]);
  expect(await refusal(send())).toMatchObject({ code: "E_STALE_ANCHOR", content: expect.stringContaining(A) });
  expect((await send()).guard).toBe("seen");
});

test("the part that grep showed of a long line in a large file does not replace all of it", async () => {
  const long = `const data = [${Array.from({ length: 900 }, (_, i) => i).join()}];`;
  const { editor } = await serve({ f: `${long}\n${numbered(120_000)}` });
  const [{ line }] = (await editor.grep("const data")).matches;
  const retyped = [{ start: at(1, long), text: line.split("…")[0].replace("const", "let") }];
  expect(await refusal(editor.edit("f", retyped))).toMatchObject({ code: "E_COPIED_ROW" });
});
