import { A, ABC, at, B, C, codes, numbered, parseRows, refusal } from "../support/rows.js";
import { inProcess } from "../support/in-process.js";

test("unambiguous slips are accepted", async () => {
  const editor = inProcess();
  const op = { start: B, text: "x" };
  const unusedFields = { checksum: "", changes: [], files: null, final_newline: null, context: "2", caller: null };
  const requests = [
    { ops: JSON.stringify([op]) },
    { ops: [JSON.stringify(op)] },
    { ops: op },
    { ops: JSON.stringify(op) },
    { ops: [{ start: " 2:E70|b | c ", end: "2:e70|", text: ["x"] }] },
    { ops: [{ ...op, op: "", end: null, from: "", from_end: null, from_path: [], verbatim: null }], ...unusedFields },
  ];
  for (const request of requests) {
    const { edits } = await editor.request("edit", { path: "f", dry_run: "true", ...request });
    expect(edits).toEqual([
      { range: { start: { line: 1, character: 0 }, end: { line: 2, character: 0 } }, newText: "x\n" },
    ]);
  }
  expect((await editor.read("f", { offset: "2", limit: "1", format: "", outline: null })).content).toBe("2:e70|b");
});

test("a malformed request is refused with what to send instead", async () => {
  const editor = inProcess();
  const edit = (op) => ["edit", { path: "f", ops: [{ start: A, text: "x" }, op] }];
  const cases = [
    [edit({ start: B }), 'Op 2: "text" is missing'],
    [edit({ start: B, text: null }), '"" to delete'],
    [edit({ start: B, text: 5 }), "must be a string"],
    [edit({ start: B, text: ["x\ny"] }), "line break"],
    [edit({ start: B, text: "x\ry" }), "CR"],
    [edit({ start: B, text: "\ud83d" }), "surrogate"],
    [edit({ start: 2, text: "x" }), '"12:a3f"'],
    [edit({ start: "0:811", text: "x" }), '"12:a3f"'],
    [edit({ start: "2:e70|b\n3:e60|c", text: "x" }), "one anchor"],
    [edit({ text: "x" }), '"start" is missing'],
    [edit({ op: "delete", start: B, text: "" }), '"replace", "insert_before"'],
    [edit({ op: "insert_after", start: B, text: "" }), "nothing to insert"],
    [edit({ op: "insert_after", start: B, end: C, text: "x" }), '"end" does not go with'],
    [edit({ op: "insert_tail", start: B, text: "x" }), "takes no anchor"],
    [edit({ start: B, from: C, text: "x" }), "Give one"],
    [edit({ start: B, from_end: C }), '"from" is missing'],
    [edit({ start: B, stop: C, text: "x" }), 'use "end"'],
    [edit({ start: B, newText: "x" }), 'use "text"'],
    [edit({ strat: B, text: "x" }), 'use "start"'],
    [edit({ old_string: "b", new_string: "x" }), '"old_string" (use "find"), "new_string" (use "text")'],
    [["edit", { path: "f", old_string: "b" }], 'in an entry of "ops", as "find"'],
    [edit({ find: "b" }), '"text" is missing'],
    [edit({ find: "b", end: C, text: "x" }), '"start" is missing'],
    [edit({ op: "insert_after", start: B, find: "b", text: "x" }), '"find" does not go with insert_after'],
    [edit({ start: B, text: "x", all: true }), 'belongs to "find"'],
    [edit({ start: B, text: "", move: true }), '"from" is missing'],
    [edit({ op: "indent", start: B, text: "2" }), "only spaces or tabs"],
    [edit({ op: "rename_file" }), '"to" is missing'],
    [edit({ op: "delete_file", start: B }), "does not go with delete_file"],
    [["edit", { ops: [{ start: B, text: "x" }] }], '"path" is missing'],
    [["edit", { path: "f", format: "numbered", ops: [{ start: "2|b", text: "x" }] }], '"12 const a"'],
    [edit(7), "Op 2 must be an object"],
    [["edit", { path: "f", ops: [] }], "missing or empty"],
    [["edit", { path: "f", ops: "[{" }], "broken JSON"],
    [["edit", { path: "f", edits: [] }], 'use "ops"'],
    [["edit", { path: "f", ops: [{ start: A, text: "x" }], dryRun: true }], 'use "dry_run"'],
    [["edit", { path: "f", changes: [{ range: [1, 1], content_lines: [] }] }], '"checksum" is missing'],
    [["edit", { path: "f", checksum: "x", changes: [{ range: [2, 1], content_lines: [] }] }], "reversed"],
    [["edit", { path: "f", checksum: "x", changes: [{ range: [1, 1] }] }], '"content_lines" is missing'],
    [["edit", { path: "f", files: [{ path: "f", ops: [{ start: A, text: "x" }] }] }], 'beside "files"'],
    [["edit", { files: [{ path: "f", ops: [{ start: A }] }] }], 'File 1: Op 1: "text"'],
    [["read", { file_path: "f" }], 'use "path"'],
    [["read", { path: "a\0b" }], "NUL"],
    [["read", undefined], '"path" is missing'],
    [["write", { path: "n" }], '"text" is missing'],
    [["grep", { pattern: "" }], '"pattern" must be'],
  ];
  for (const [[method, params], advice] of cases) {
    const refused = await refusal(editor.request(method, params));
    expect(refused).toMatchObject({ code: "E_BAD_SHAPE", message: expect.stringContaining(advice) });
  }
  expect(await refusal(editor.request("read", ["f", "g"]))).toMatchObject({ code: "E_BAD_SHAPE" });
  expect(editor.text("f")).toBe(ABC);
});

test("copied row prefixes are refused, and look-alikes are written as sent", async () => {
  const editor = inProcess();
  for (const text of ["2:e70|b", "x\n  3:e60|changed", "e70|changed", "2│changed", "3│c"]) {
    expect(await refusal(editor.edit("f", [{ start: B, text }]))).toMatchObject({ code: "E_COPIED_ROW", op: 1 });
  }
  await editor.edit("f", [
    { start: A, text: "9:abc|x\nadd|sub\n77│y" },
    { start: C, text: "3:e60|c", verbatim: true },
  ]);
  expect(editor.text("f")).toBe("9:abc|x\nadd|sub\n77│y\nb\n3:e60|c\n");
});

test("a cut line cannot be written back, by edit or by write", async () => {
  const editor = inProcess({ f: `${"x".repeat(3000)}\n` });
  const [{ anchor, text }] = parseRows((await editor.read("f")).content);
  const { checksum } = await editor.read("f", { format: "checksum" });
  for (const request of [
    editor.edit("f", [{ start: anchor, text: `y${text}` }]),
    editor.request("write", { path: "f", text, checksum }),
    editor.request("write", { path: "new", text }),
  ].map(refusal)) {
    expect(await request).toMatchObject({ code: "E_COPIED_ROW", message: expect.stringContaining("max_line_length") });
  }
});

test("a repeated neighbour is written and reported, unless the same call replaces it", async () => {
  const editor = inProcess({ f: numbered(3) });
  const [two, three] = [at(2, "line 2"), at(3, "line 3")];
  expect(
    codes(
      await editor.edit(
        "f",
        [
          { start: two, text: "line 3" },
          { start: three, text: "x" },
        ],
        { dry_run: true },
      ),
    ),
  ).toEqual([]);
  expect(codes(await editor.edit("f", [{ start: two, text: "line 1\nx\nline 3" }]))).toEqual(["W_DUP", "W_DUP"]);
  expect(editor.text("f")).toBe("line 1\nline 1\nx\nline 3\nline 3\n");
});
