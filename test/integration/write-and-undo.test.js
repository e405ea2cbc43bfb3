import fs from "node:fs";
import { A, ABC, at, B, C, nth, numbered, refusal } from "../support/rows.js";
import { serve, serveWithFaults } from "../support/serve.js";

const STALE = { code: "E_STALE_ANCHOR" };
const overwrite = async (editor, path, text) =>
  editor.write(path, text, { checksum: (await editor.read(path, { format: "checksum" })).checksum });

describe("write", () => {
  test.each(["x\n", "", "\ufeffa\r\nb\rc"])(
    "creates %j exactly, and undo removes it with its folders",
    async (text) => {
      const { editor, box } = await serve();
      expect(await editor.write("new/deep/n", text)).toMatchObject({ status: "applied", target: "disk", saved: true });
      expect([box.text("new/deep/n"), box.list("new/deep")]).toEqual([text, ["n"]]);
      await editor.undo();
      expect(box.list()).toEqual(["f"]);
    },
  );

  test("overwrites only with the current checksum", async () => {
    const { editor, box } = await serve({ empty: "", "d/x": "" });
    for (const path of ["f", "empty"])
      expect(await refusal(editor.write(path, "x"))).toMatchObject({ code: "E_EXISTS" });
    expect(await refusal(editor.write("d", "x"))).toMatchObject({ code: "E_NOT_A_FILE" });
    expect(await refusal(editor.write("f/x", "x"))).toMatchObject({ code: "E_IO" });
    expect(await refusal(editor.write("f", "x", { checksum: "old" }))).toMatchObject({ code: "E_STALE_CHECKSUM" });
    await overwrite(editor, "f", "x");
    expect(box.text("f")).toBe("x");
  });

  test.each([
    ["plain text keeps the file's endings and BOM", "\ufeffa\r\nb\r\n", "a\nx\n", "\ufeffa\r\nx\r\n"],
    ["text with endings of its own is exact", "a\nb\n", "\ufeffa\r\nb\n", "\ufeffa\r\nb\n"],
  ])("%s", async (_, before, text, after) => {
    const { editor, box } = await serve({ f: before });
    await overwrite(editor, "f", text);
    expect(box.text("f")).toBe(after);
    await editor.undo();
    expect(box.text("f")).toBe(before);
  });

  test("goes into the buffer of an open file, even one that does not exist yet", async () => {
    const { editor, box } = await serve();
    editor.open("f");
    editor.open("new", "\n");
    await overwrite(editor, "f", "x\r\n");
    await editor.write("new", "y\n");
    expect([editor.text("f"), editor.text("new"), box.text("f"), box.list()]).toEqual(["x\n", "y\n", ABC, ["f"]]);
  });

  test("creates a deleted file that a clean buffer still shows, but not under unsaved text", async () => {
    const { editor, box } = await serve({ g: ABC });
    for (const name of ["f", "g"]) editor.open(name);
    editor.type("g", "typed\n");
    await editor.settle();
    for (const name of ["f", "g"]) fs.rmSync(box.path(name));
    expect((await editor.read("f")).warnings[0].message).toContain("was deleted on disk");
    await editor.write("f", "new\n");
    expect(box.text("f")).toBe("new\n");
    expect((await refusal(editor.write("g", "new\n"))).code).toBe("E_EXISTS");
  });

  test("leaves no folder behind when it fails", async () => {
    const { editor, box, inject } = await serveWithFaults();
    inject({ call: "writeSync", error: "ENOSPC" });
    expect([(await refusal(editor.write("new/deep/n", "x"))).code, box.list()]).toEqual(["E_IO", ["f"]]);
  });
});

describe("undo", () => {
  test("goes back 25 levels, for its own caller only", async () => {
    const { editor, box } = await serve({ f: numbered(25) });
    for (let line = 25; line >= 1; line--)
      await editor.edit("f", [{ start: nth(line), text: "x\ny" }], { caller: "one" });
    expect(await refusal(editor.undo({ caller: "two" }))).toMatchObject({ code: "E_NOTHING_TO_UNDO" });
    await Promise.all(Array.from({ length: 25 }, () => editor.undo({ caller: "one" })));
    expect(box.text("f")).toBe(numbered(25));
    expect(await refusal(editor.undo({ caller: "one" }))).toMatchObject({ code: "E_NOTHING_TO_UNDO" });
  });

  test("sent together with an edit reverts that edit", async () => {
    const { editor, box } = await serve();
    await editor.edit("f", [{ start: A, text: "x" }]);
    await Promise.all([editor.edit("f", [{ start: C, text: "y" }]), editor.undo()]);
    expect(box.text("f")).toBe("x\nb\nc\n");
  });

  test("takes an earlier edit by its id, once", async () => {
    const { editor, box } = await serve();
    const { edit_id } = await editor.edit("f", [{ start: A, text: "x" }]);
    await editor.edit("f", [{ start: C, text: "y" }]);
    expect((await editor.undo({ edit_id })).files[0].status).toBe("applied");
    expect((await editor.undo({ edit_id })).files[0].status).toBe("unchanged");
    expect(box.text("f")).toBe("a\nb\ny\n");
  });

  test("keeps someone else's change on the next line", async () => {
    const { editor, box } = await serve();
    await editor.edit("f", [{ start: A, text: "x" }]);
    box.write("f", "x\ntheirs\nc\nmore\n");
    await editor.undo();
    expect(box.text("f")).toBe("a\ntheirs\nc\nmore\n");
  });

  test.each([
    ["its line changed", ABC, { start: B, text: "x" }, "a\ntheirs\nc\n"],
    ["a deletion's neighbour changed", ABC, { start: B, text: "" }, "a\ntheirs\n"],
    ["the person put back what it deleted at the end", ABC, { start: B, end: C, text: "" }, ABC],
    ["its line cannot be told from a twin", "f {\nx\n", { start: at(2, "x"), text: "}" }, "top\ne {\n}\n}\nend\n"],
  ])("is refused when %s, and then no longer blocks earlier edits", async (_, before, op, theirs) => {
    const { editor, box } = await serve({ g: before });
    await editor.edit("f", [{ start: A, text: "x" }]);
    await editor.edit("g", [op]);
    box.write("g", theirs);
    expect(await refusal(editor.undo())).toMatchObject(STALE);
    await editor.undo();
    expect([box.text("f"), box.text("g")]).toEqual([ABC, theirs]);
  });

  test("may bring a syntax error back", async () => {
    const { editor, box } = await serve({ "s.js": "let a = (;\n" }, { settings: { syntaxCheck: "block" } });
    await editor.edit("s.js", [{ find: "(", text: "1" }]);
    await editor.undo();
    expect(box.text("s.js")).toBe("let a = (;\n");
  });

  test("takes back what a formatter did as the edit was saved", async () => {
    const { editor, box } = await serve({}, { plugin: { save: true } });
    const { onSave } = editor;
    editor.open("f");
    editor.onSave = (params) => (editor.type("f", "X;\nb\nc;\n"), onSave(params));
    expect((await editor.edit("f", [{ start: A, text: "x" }])).diff).toContain("-a\n+X;\n b\n-c\n+c;");
    editor.onSave = onSave;
    await editor.undo();
    expect(box.text("f")).toBe(ABC);
  });

  describe("after an unconfirmed edit", () => {
    async function start() {
      const { editor, box } = await serve({ g: ABC });
      await editor.edit("g", [{ start: A, text: "good" }]);
      editor.open("f");
      const { onApplyEdit } = editor;
      editor.onApplyEdit = () => ({ applied: true });
      await editor.edit("f", [{ start: B, text: "late" }]);
      editor.onApplyEdit = onApplyEdit;
      return { editor, box };
    }

    test("reverts it if it has landed since", async () => {
      const { editor, box } = await start();
      editor.type("f", "typed\na\nlate\nc\n");
      await editor.undo();
      expect(editor.text("f")).toBe(`typed\n${ABC}`);
      expect(box.text("g")).toBe("good\nb\nc\n");
    });

    test("refuses if it has not, and only then goes to the edit before", async () => {
      const { editor, box } = await start();
      expect((await refusal(editor.undo())).message).toContain("never confirmed");
      expect(box.text("g")).toBe("good\nb\nc\n");
      await editor.undo();
      expect(box.text("g")).toBe(ABC);
    });
  });

  test("after E_PARTIAL reverts what landed, and not the edit before", async () => {
    const { editor, box } = await serve({ g: ABC, earlier: ABC });
    await editor.edit("earlier", [{ start: A, text: "good" }]);
    for (const name of ["f", "g"]) editor.open(name);
    const { onApplyEdit } = editor;
    let count = 0;
    editor.onApplyEdit = (change) => (count++ === 0 ? onApplyEdit(change) : { applied: false });
    const ops = [{ start: A, text: "x" }];
    expect((await refusal(editor.batch({ f: ops, g: ops }))).code).toBe("E_PARTIAL");
    editor.onApplyEdit = onApplyEdit;
    await editor.undo();
    expect(editor.text("f")).toBe(ABC);
    expect(box.text("earlier")).toBe("good\nb\nc\n");
  });

  test("keeps a created file that was touched, on disk or in a buffer", async () => {
    const { editor, box } = await serve();
    for (const name of ["one", "two"]) await editor.write(name, "x\n");
    box.write("one", "x\nmore\n");
    editor.open("two");
    editor.type("two", "typed\n");
    expect([await refusal(editor.undo()), await refusal(editor.undo())]).toMatchObject([STALE, STALE]);
    expect(box.list()).toEqual(["f", "one", "two"]);
  });

  test("passes over a created file that is gone but still open", async () => {
    const { editor, box } = await serve();
    await editor.write("new", "x\n");
    editor.open("new");
    await editor.settle();
    fs.rmSync(box.path("new"));
    expect([await refusal(editor.undo()), await refusal(editor.undo())]).toMatchObject([
      STALE,
      { code: "E_NOTHING_TO_UNDO" },
    ]);
  });

  test("follows a file from an LF buffer to its CRLF form on disk", async () => {
    const { editor, box } = await serve({ f: "a\r\nb\r\n" });
    editor.open("f", "a\nb\n");
    await editor.edit("f", [{ start: A, text: "x" }]);
    box.write("f", "x\r\nb\r\n");
    editor.close("f");
    await editor.undo();
    expect(box.text("f")).toBe("a\r\nb\r\n");
  });
});
