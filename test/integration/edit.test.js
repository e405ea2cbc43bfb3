import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { EDITS } from "../support/edit-cases.js";
import { applyEdits } from "../support/fake-editor.js";
import { A, ABC, at, B, C, codes, nth, numbered, parseRows, refusal, row } from "../support/rows.js";
import { latin1, serve } from "../support/serve.js";

test.each(["disk", "buffer"])("every kind of op lands on %s", async (target) => {
  const { editor, box } = await serve(Object.fromEntries(EDITS.map(([name, before]) => [name, before])));
  for (const [name, before, ops, after] of EDITS) {
    if (target === "buffer") editor.open(name);
    expect(await editor.edit(name, ops)).toMatchObject({
      path: name,
      status: "applied",
      target,
      saved: target === "disk",
    });
    expect(target === "disk" ? box.text(name) : editor.text(name)).toBe(after);
    expect(box.text(name)).toBe(target === "disk" ? after : before);
  }
});

test("conflicts, bad ranges and stale anchors name their op and write nothing", async () => {
  const { editor, box } = await serve({ empty: "" });
  const x = { text: "x" };
  const cases = [
    [
      "E_EDIT_CONFLICT",
      /Op 1 and op 2 overlap/,
      [
        { start: B, end: C, ...x },
        { start: A, end: B, ...x },
      ],
    ],
    [
      "E_EDIT_CONFLICT",
      /overlap/,
      [
        { start: A, end: C, ...x },
        { op: "insert_before", start: C, ...x },
      ],
    ],
    [
      "E_EDIT_CONFLICT",
      /same place/,
      [
        { op: "insert_head", ...x },
        { op: "insert_before", start: A, ...x },
      ],
    ],
    [
      "E_BAD_RANGE",
      /has 3 lines/,
      [
        { start: A, ...x },
        { start: "4:811", ...x },
      ],
    ],
    [
      "E_BAD_RANGE",
      /has 3 lines/,
      [
        { start: A, ...x },
        { op: "insert_tail", from: "9:811" },
      ],
    ],
    [
      "E_STALE_ANCHOR",
      /3:abc.*e60/,
      [
        { start: A, ...x },
        { start: "3:abc", ...x },
      ],
    ],
  ];
  for (const [code, message, ops] of cases) {
    const refused = await refusal(editor.edit("f", ops));
    expect(refused).toMatchObject({ code, op: 2, path: "f", rpcCode: -32803, message: expect.stringMatching(message) });
    expect(refused.message).toContain("Nothing was written.");
  }
  expect(await refusal(editor.edit("f", []))).toMatchObject({ code: "E_BAD_SHAPE", rpcCode: -32602 });
  expect(await refusal(editor.edit("empty", [{ op: "insert_tail", ...x }]))).toMatchObject({ code: "E_BAD_RANGE" });
  expect(await refusal(editor.edit("missing", [{ op: "insert_head", ...x }]))).toMatchObject({ code: "E_NOT_FOUND" });
  expect([box.text("f"), box.list()]).toEqual([ABC, ["empty", "f"]]);
});

test("a no-op and a preview leave the file alone", async () => {
  const { editor, box } = await serve();
  const stamp = () => fs.statSync(box.path("f"), { bigint: true }).ctimeNs.toString();
  const before = stamp();
  expect(
    await editor.edit("f", [
      { start: B, text: "" },
      { op: "insert_before", start: C, text: "b" },
    ]),
  ).toMatchObject({ status: "unchanged", diff: "", edits: [] });
  const preview = await editor.edit("f", [{ start: B, text: "x" }], { dry_run: true });
  expect(preview).toMatchObject({
    status: "preview",
    saved: false,
    diff: "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\n-b\n+x\n c\n",
  });
  expect(preview.workspace_edit.documentChanges).toEqual([
    { textDocument: { uri: box.uri("f"), version: null }, edits: preview.edits },
  ]);
  expect([stamp(), applyEdits(ABC, preview.edits)]).toEqual([before, "a\nx\nc\n"]);
});

test("TextEdits cover only the lines that differ", async () => {
  const { editor } = await serve({ f: numbered(9) });
  const text = numbered(9).replace("line 3", "three").replace("line 7\n", "");
  const { edits: textEdits } = await editor.edit("f", [{ start: nth(1), end: nth(9), text }]);
  expect(textEdits.map(({ range, newText }) => [range.start.line, range.end.line, newText])).toEqual([
    [2, 3, "three\n"],
    [6, 7, ""],
  ]);
});

test.each(["a b.txt", "é 日本", 'quo"te', "tab\there", "new\nline", "-dash", "100%", "file:x", "x".repeat(255)])(
  "a file named %j",
  async (name) => {
    const { editor, box } = await serve({ [name]: "hit\n" });
    const [{ file }] = (await editor.grep("hit")).matches;
    const { diff, path } = await editor.edit(file, [{ start: at(1, "hit"), text: "x" }]);
    expect([box.text(name), (await editor.read(path)).content]).toEqual(["x\n", row(1, "x")]);
    box.write(`../copy/${name}`, "hit\n");
    execFileSync("git", ["apply"], { cwd: box.path("../copy"), env: box.env, input: diff });
    expect(box.text(`../copy/${name}`)).toBe("x\n");
  },
);

describe("fresh rows", () => {
  test("are windows around each change, merged where they touch", async () => {
    const { editor } = await serve({ f: numbered(100) });
    const ops = [10, 13, 90].map((line) => ({ start: nth(line), text: "x" }));
    const { content } = await editor.edit("f", ops, { context: 1 });
    expect(parseRows(content).map(({ line }) => line)).toEqual([9, 10, 11, 12, 13, 14, 89, 90, 91]);
  });

  test("stop at the output limit and name what is left out", async () => {
    const { editor } = await serve({ f: numbered(3) }, { settings: { maxOutputBytes: 1000 } });
    const { content } = await editor.edit("f", [{ op: "insert_tail", text: numbered(500) }]);
    expect(Buffer.byteLength(content)).toBeLessThanOrEqual(1000);
    // Changed rows go before context.
    expect(content).toContain(`[Not shown: lines 1-3, ${parseRows(content).length + 4}-503.`);
  });

  test("are off without autoRead", async () => {
    const { editor } = await serve({}, { settings: { autoRead: false } });
    expect((await editor.edit("f", [{ start: B, text: "x" }])).content).toBeUndefined();
  });
});

describe("the checksum form", () => {
  const change = (editor, checksum, ...changes) =>
    editor.request("hashline/edit", {
      path: "f",
      checksum,
      changes: changes.map(([first, last, ...content_lines]) => ({ range: [first, last], content_lines })),
    });

  test("chains from one edit to the next, and goes stale on any byte", async () => {
    const { editor, box } = await serve({ f: "" });
    const { checksum, content } = await editor.read("f", { format: "checksum" });
    expect(content).toBe(`checksum:${checksum}\n1│`);
    const first = await change(editor, checksum, [1, 1, "a", "b", "c"]);
    const second = await change(editor, first.checksum, [3, 3], [1, 1, "x", ""]);
    expect([box.text("f"), second.guard, second.content]).toEqual(["x\n\nb\n", "checksum", "1│x\n2│\n3│b"]);

    box.write("f", "x\r\n\nb\n");
    const stale = await refusal(change(editor, second.checksum, [3, 3, "y"]));
    expect(stale).toMatchObject({ code: "E_STALE_CHECKSUM", content: `checksum:${stale.checksum}\n1│x\n2│\n3│b` });
    expect(await refusal(change(editor, stale.checksum, [3, 4, "y"]))).toMatchObject({ code: "E_BAD_RANGE" });
    expect((await change(editor, stale.checksum, [3, 3, "y"])).status).toBe("applied");
  });

  test("does not accept a twin file's checksum", async () => {
    const { editor } = await serve({ twin: ABC });
    const { checksum } = await editor.read("twin", { format: "checksum" });
    expect(await refusal(change(editor, checksum, [1, 1, "x"]))).toMatchObject({ code: "E_STALE_CHECKSUM" });
  });
});

describe("bytes that are not UTF-8", () => {
  const cafe = at(2, latin1("caf\xe9"));

  test("survive an edit, a move and an undo", async () => {
    const { editor, box } = await serve({ f: latin1("a\ncaf\xe9\n") });
    expect(codes(await editor.edit("f", [{ op: "insert_head", from: cafe }]))).toEqual(["W_NOT_UTF8"]);
    expect(box.bytes("f")).toEqual(latin1("caf\xe9\na\ncaf\xe9\n"));
    await editor.edit("f", [{ start: at(1, latin1("caf\xe9")), end: at(3, latin1("caf\xe9")), text: "x" }]);
    await editor.undo();
    expect(box.bytes("f")).toEqual(latin1("caf\xe9\na\ncaf\xe9\n"));
  });

  test("are never mixed with UTF-8", async () => {
    const { editor } = await serve({ old: latin1("a\ncaf\xe9\n") });
    expect(await refusal(editor.edit("old", [{ start: A, text: "é" }]))).toMatchObject({ code: "E_ENCODING" });
    expect(await refusal(editor.edit("f", [{ start: A, from: cafe, from_path: "old" }]))).toMatchObject({
      code: "E_ENCODING",
    });
  });

  test.each([
    ["Latin-1", latin1("a\ncaf\xe9\n")],
    ["UTF-16", Buffer.from("\ufeffa\r\ncafé\r\n", "utf16le")],
  ])("are no obstacle when a %s file is open", async (_, bytes) => {
    const { editor } = await serve({ f: bytes });
    editor.open("f", "a\ncafé\n");
    expect((await editor.grep("café")).content).toBe(`f\n${row(2, "café")}`);
    expect(codes(await editor.edit("f", [{ start: A, text: "é" }]))).toEqual(["W_UNSAVED"]);
    expect(editor.text("f")).toBe("é\ncafé\n");
  });
});

describe("limits", () => {
  test("10,000 ops land, and one more is refused", async () => {
    const { editor, box } = await serve({ f: numbered(20_002) });
    const ops = Array.from({ length: 10_001 }, (_, i) => ({ start: nth(2 * i + 1), text: "" }));
    expect(await refusal(editor.edit("f", ops))).toMatchObject({
      code: "E_BAD_SHAPE",
      message: expect.stringContaining("10,000"),
    });
    await editor.edit("f", ops.slice(0, -1));
    expect(box.text("f")).toBe(numbered(20_002).replaceAll(/^line (?!20001)\d*[13579]\n/gm, ""));
  });

  test("a result of over 1,000,000 lines is refused, however it is described", async () => {
    const { editor } = await serve({ f: numbered(100_000), full: "\n".repeat(1_000_000) });
    const copies = Array.from({ length: 5000 }, (_, i) => ({
      op: "insert_after",
      start: nth(i + 1),
      from: nth(1),
      from_end: nth(100_000),
    }));
    expect(await refusal(editor.edit("f", copies))).toMatchObject({ code: "E_FILE_TOO_LARGE" });
    expect(await refusal(editor.edit("full", [{ op: "insert_tail", text: "x" }]))).toMatchObject({
      code: "E_FILE_TOO_LARGE",
    });
    expect((await editor.edit("full", [{ start: "1:811", text: "x" }])).status).toBe("applied");
  });

  test("a 50 MB line can be read, searched and replaced", async () => {
    const { editor, box } = await serve({ f: `${"x".repeat(50_000_000)}\n` });
    const { content } = await editor.read("f");
    expect((await editor.grep("^x")).content).toBe(`f\n${content}`);
    await editor.edit("f", [{ start: parseRows(content)[0].anchor, text: "y" }]);
    expect(box.text("f")).toBe("y\n");
  });
});
