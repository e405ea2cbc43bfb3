import fs from "node:fs";
import * as fc from "fast-check";
import { CancellationTokenSource } from "vscode-jsonrpc";
import { linesOf } from "../support/model.js";
import { A, ABC, at, B, C, codes, refusal, row } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { never, serve } from "../support/serve.js";

const X = [{ start: B, text: "x" }];

async function serveOpen(files, options) {
  const started = await serve(files, options);
  started.editor.open("f");
  await started.editor.settle();
  return started;
}

test("incremental sync never drifts, with CRs anywhere", async () => {
  const { editor } = await serve();
  const text = fc.string({ unit: fc.constantFrom("a", "\r", "\n", "\r\n", "😀", "𐀍"), maxLength: 8 });
  const property = fc.asyncProperty(text, fc.array(fc.tuple(fc.nat(), fc.nat(3), text)), async (start, changes) => {
    editor.open("f", start);
    for (const [where, length, newText] of changes) {
      const characters = Array.from(editor.text("f"));
      const position = (index) => {
        const lines = characters.slice(0, index).join("").split("\n");
        return { line: lines.length - 1, character: lines.at(-1).length };
      };
      const from = where % (characters.length + 1);
      editor.change("f", [{ range: { start: position(from), end: position(from + length) }, newText }]);
    }
    expect((await editor.read("f")).content).toBe(
      linesOf(editor.text("f"))
        .map((line, i) => row(i + 1, line.text))
        .join("\n"),
    );
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test("many changes in one report give the same text as one a report", async () => {
  const { editor } = await serve();
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\r", "\n", "\r\n"), maxLength: 8 });
  const position = fc.record({ line: fc.nat(12), character: fc.nat(4) });
  const ranged = fc.record({ range: fc.record({ start: position, end: position }), text });
  const change = fc.oneof({ weight: 50, arbitrary: ranged }, fc.record({ text }));
  const textAfter = async (start, reports) => {
    const { uri } = editor.open("f", start);
    for (const [i, contentChanges] of reports.entries())
      editor.notify("textDocument/didChange", { textDocument: { uri, version: i + 2 }, contentChanges });
    const { content, checksum } = await editor.read("f", { format: "checksum" });
    return { content, checksum };
  };
  const property = fc.asyncProperty(text, fc.array(change, { minLength: 40 }), async (start, changes) => {
    const singly = changes.map((each) => [each]);
    expect(await textAfter(start, [changes])).toEqual(await textAfter(start, singly));
  });
  await fc.assert(property, { seed: 6, numRuns: 100 });
});

test("a position past the end of a line is the end of its text", async () => {
  const { editor } = await serve();
  const { uri } = editor.open("f", "a🐍\nb\r\n");
  const contentChanges = [0, 1].map((line) => ({
    range: { start: { line, character: 99 }, end: { line, character: 99 } },
    text: "!",
  }));
  editor.notify("textDocument/didChange", { textDocument: { uri, version: 2 }, contentChanges });
  expect((await editor.read("f")).content).toBe(`${row(1, "a🐍!")}\n${row(2, "b!")}`);
});

describe("an edit is confirmed by the buffer's text", () => {
  const later =
    (editor, ...texts) =>
    () => {
      for (const [i, text] of texts.entries()) setTimeout(() => editor.type("f", text), 60 * (i + 1));
      return { applied: true };
    };

  test.each([
    [
      "arrives late and in parts",
      [
        { start: A, text: "x" },
        { start: C, text: "y" },
      ],
      ["a\nb\ny\n", "x\nb\ny\n"],
      "applied",
    ],
    ["arrives with typing above", X, ["typed\na\nx\nc\n"], "applied"],
    ["is a deletion, with typing beside it", [{ start: B, text: "" }], ["a typed\nc\n"], "applied"],
    ["was skipped for typing", X, [`typed\n${ABC}`], "E_EDITOR_REFUSED"],
    [
      "would repeat its neighbour, and was skipped",
      [{ op: "insert_before", start: B, text: "b" }],
      [`${ABC}typed\n`],
      "E_EDITOR_REFUSED",
    ],
    ["landed on the wrong line", [{ op: "insert_after", start: A, text: "x" }], ["typed\nx\na\nb\nc\n"], "unconfirmed"],
    ["is a deletion, skipped for typing on its line", [{ start: B, text: "" }], ["a\nbx\nc\n"], "unconfirmed"],
    ["is never reported", X, [], "unconfirmed"],
  ])("when it %s", async (_, ops, reports, outcome) => {
    const { editor, box } = await serveOpen();
    editor.onApplyEdit = later(editor, ...reports);
    const { accepted, code } = await refusal(editor.edit("f", ops));
    expect([accepted?.status ?? code, box.text("f")]).toEqual([outcome, ABC]);
  });

  test.each([[() => ({ applied: false })], [() => Promise.reject(new Error("stale"))]])(
    "and a refusal never falls back to the disk",
    async (answer) => {
      const { editor, box } = await serveOpen();
      editor.onApplyEdit = answer;
      expect([(await refusal(editor.edit("f", X))).code, box.text("f")]).toEqual(["E_EDITOR_REFUSED", ABC]);
    },
  );
});

test("an editor that never answers: unconfirmed, then busy for that file alone, until it answers", async () => {
  const { editor } = await serveOpen({ g: ABC });
  let answer;
  editor.onApplyEdit = (change) => new Promise((resolve) => (answer = () => resolve(editor.apply(change))));
  const stuck = editor.edit("f", X);
  expect((await editor.edit("g", X)).status).toBe("applied");
  const result = await stuck;
  expect([result.success, result.status, codes(result), result.content, result.edit_id]).toEqual([
    false,
    "unconfirmed",
    ["W_UNCONFIRMED"],
    undefined,
    undefined,
  ]);
  expect(await refusal(editor.edit("f", [{ start: A, text: "y" }]))).toMatchObject({ code: "E_EDITOR_BUSY" });

  answer();
  editor.onApplyEdit = (change) => editor.apply(change);
  await editor.settle();
  await editor.edit("f", [{ start: A, text: "y" }]);
  expect(editor.text("f")).toBe("y\nx\nc\n");
});

test("an edit cancelled after it was sent is unconfirmed", async () => {
  const { editor } = await serveOpen();
  const source = new CancellationTokenSource();
  editor.onApplyEdit = () => (source.cancel(), never());
  expect((await editor.request("hashline/edit", { path: "f", ops: X }, source.token)).status).toBe("unconfirmed");
});

test.each([
  ["Neovim", 1],
  ["helix", 0],
])("version 0 goes to %s as %i", async (name, version) => {
  const { editor } = await serve({}, { name });
  editor.open("f", ABC, { version: 0 });
  await refusal(editor.edit("f", X));
  expect(editor.sent("workspace/applyEdit")[0].edit.documentChanges[0].textDocument.version).toBe(version);
});

test("of two buffers for one file the unsaved one is used, by its own URI", async () => {
  const { editor, box } = await serveOpen();
  fs.symlinkSync("f", box.path("é link"));
  editor.open("link", `${ABC}typed\n`, { uri: box.uri("é link").replace("%C3%A9", "%c3%a9") });
  await editor.edit("f", X);
  expect([editor.text("link"), editor.text("f")]).toEqual(["a\nx\nc\ntyped\n", ABC]);
  editor.type("f", "other\n");
  expect(await refusal(editor.read("f"))).toMatchObject({ code: "E_UNSAVED_BUFFER" });
});

describe("when the disk changes under a buffer", () => {
  test("a clean one gives way to the disk, until it is reloaded", async () => {
    const { editor, box } = await serveOpen({}, { plugin: { reload: true } });
    box.write("f", `new\n${ABC}`);
    const result = await editor.edit("f", [{ start: at(1, "new"), text: "x" }]);
    expect([result.target, codes(result), editor.text("f")]).toEqual(["disk", ["W_BUFFER_BEHIND"], ABC]);
    expect(editor.sent("hashline/reload")).toContainEqual({ uri: box.uri("f") });
    editor.type("f", box.text("f"));
    expect(await editor.read("f")).toMatchObject({ source: "buffer", warnings: [] });
  });

  test.each([
    ["an unsaved one", (editor, box) => (editor.type("f", `${ABC}typed\n`), box.write("f", "other\n"))],
    ["one whose file was deleted", (_, box) => fs.rmSync(box.path("f"))],
  ])("%s is used, and never saved", async (_, change) => {
    const { editor, box } = await serveOpen({}, { plugin: { save: true }, settings: { save: "always" } });
    change(editor, box);
    const result = await editor.edit("f", X);
    expect([result.target, codes(result), editor.sent("hashline/save")]).toEqual([
      "buffer",
      ["W_DISK_CHANGED", "W_UNSAVED"],
      [],
    ]);
  });

  test("a plugin's modified flag wins over the comparison", async () => {
    const { editor, box } = await serveOpen({ g: "newer\n" });
    editor.notify("hashline/didChangeModified", { uri: box.uri("f"), modified: true });
    editor.notify("hashline/didChangeModified", { uri: editor.open("g", "older\n").uri, modified: false });
    await editor.settle();
    box.write("f", "other\n");
    expect([codes(await editor.read("f")), codes(await editor.read("g"))]).toEqual([
      ["W_DISK_CHANGED"],
      ["W_BUFFER_BEHIND"],
    ]);
  });
});

test("a client without applyEdit gets disk edits of clean files only", async () => {
  const { editor, box } = await serveOpen({ g: "\ufeffa\r\nb" }, { workspace: { applyEdit: false } });
  editor.open("g", "a\nb\n");
  const { checksum } = await editor.read("g", { format: "checksum" });
  await editor.request("hashline/edit", { path: "g", checksum, changes: [{ range: [2, 2], content_lines: ["x"] }] });
  editor.type("f", `${ABC}typed\n`);
  expect([(await refusal(editor.edit("f", X))).code, box.text("g")]).toEqual(["E_UNSAVED_BUFFER", "\ufeffa\r\nx"]);
  expect((await editor.edit("f", X, { dry_run: true })).workspace_edit.documentChanges[0].textDocument.version).toBe(2);
});

describe("saving", () => {
  test.each([
    ["clean", false, true],
    ["clean", true, false],
    ["always", true, true],
    ["never", false, false],
  ])("with save: %j and typing: %j, saved is %j", async (save, isTyped, saved) => {
    const { editor, box } = await serveOpen({}, { plugin: { save: true }, settings: { save } });
    if (isTyped) editor.type("f", `${ABC}typed\n`);
    const result = await editor.edit("f", X);
    expect([result.saved, codes(result), box.text("f")]).toEqual(
      saved ? [true, [], editor.text("f")] : [false, ["W_UNSAVED"], ABC],
    );
  });

  test("an agent's own unsaved edit is not typing, and a plugin's word is checked", async () => {
    const { editor, box } = await serveOpen({}, { plugin: { save: true } });
    const { onSave } = editor;
    editor.onSave = () => ({ saved: true });
    expect((await editor.edit("f", X)).saved).toBe(false);
    editor.onSave = onSave;
    expect([(await editor.edit("f", [{ start: A, text: "y" }])).saved, box.text("f")]).toEqual([true, "y\nx\nc\n"]);
  });

  test("after format-on-save the fresh rows are the real ones, and there is no checksum", async () => {
    const { editor } = await serveOpen({}, { plugin: { save: true } });
    editor.onSave = () => (editor.type("f", "top\na\nX\nc\n"), editor.save("f"), { saved: true });
    const { checksum } = await editor.read("f", { format: "checksum" });
    const result = await editor.request("hashline/edit", {
      path: "f",
      checksum,
      changes: [{ range: [2, 2], content_lines: ["x"] }],
      context: 0,
    });
    expect([codes(result), result.content, result.checksum]).toEqual([["W_REFORMATTED"], "3│X", undefined]);
  });

  test("an auto-save that follows is waited for", async () => {
    const { editor } = await serveOpen({}, { settings: { autoSaveWaitMs: 5000 } });
    const edited = editor.edit("f", X);
    await until(() => editor.text("f") !== ABC);
    await editor.settle();
    editor.save("f");
    expect((await edited).saved).toBe(true);
  });
});

test.each([
  ["takes documentChanges", "Fake", { documentChanges: true }, ["documentChanges"]],
  ["does not", "Fake", {}, ["changes"]],
  ["is Neovim, which does without saying so", "Neovim", {}, ["documentChanges"]],
  ["says nothing of edits", "Fake", undefined, ["documentChanges", "changes"]],
])("the form of an edit suits a client that %s", async (_, name, workspaceEdit, forms) => {
  const { editor } = await serveOpen({}, { name, workspace: { workspaceEdit } });
  await editor.edit("f", X);
  expect(Object.keys(editor.sent("workspace/applyEdit")[0].edit)).toEqual(forms);
  expect(editor.text("f")).toBe("a\nx\nc\n");
});

test.each([
  ["changed on disk under your unsaved changes", (box) => box.write("f", "other\n")],
  ["was deleted on disk under its buffer", (box) => fs.rmSync(box.path("f"))],
])("the person is told once that a file %s", async (words, change) => {
  const { box, editor } = await serveOpen();
  editor.type("f", `${ABC}typed\n`);
  await editor.settle();
  change(box);
  await editor.read("f");
  await editor.read("f");
  expect(editor.sent("window/showMessage")).toEqual([{ type: 2, message: `hashline: f ${words}` }]);
});
