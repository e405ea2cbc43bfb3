import { at, codes, parseRows, refusal, row } from "../support/rows.js";
import { serve } from "../support/serve.js";

const SOURCE = "// 😀\nfunction f() {\n  return 1;\n}\nfunction g() {\n  return 2;\n}\n";
const RETURN_2 = at(6, "  return 2;");

describe("the syntax check", () => {
  test.each([
    ["LF", SOURCE],
    ["CRLF and a BOM", `\ufeff${SOURCE.replaceAll("\n", "\r\n")}`],
  ])("follows a series of edits, with %s", async (_, text) => {
    const { editor } = await serve({ "s.ts": text });
    expect(codes(await editor.edit("s.ts", [{ start: at(3, "  return 1;"), text: '  return "é";' }]))).toEqual([]);
    const broken = await editor.edit("s.ts", [{ start: RETURN_2, text: "  return (2;" }]);
    expect(broken.warnings).toEqual([{ code: "W_SYNTAX", message: expect.stringContaining(row(6, "  return (2;")) }]);
    expect(
      codes(await editor.undo()).concat(
        codes(
          await editor.edit("s.ts", [
            { op: "insert_head", text: "let a;" },
            { op: "insert_tail", text: "let b;" },
          ]),
        ),
      ),
    ).toEqual([]);
  });

  test("blocks a new error but not an old one", async () => {
    const { editor, box } = await serve(
      { "s.ts": SOURCE, "old.ts": SOURCE.replace("return 1", "return (1") },
      { settings: { syntaxCheck: "block" } },
    );
    expect(await refusal(editor.edit("s.ts", [{ start: "4:f80", text: "" }]))).toMatchObject({ code: "E_SYNTAX" });
    expect(await refusal(editor.write("new.py", "def f(:\n"))).toMatchObject({ code: "E_SYNTAX" });
    expect(await refusal(editor.edit("old.ts", [{ start: RETURN_2, text: "  return [2;" }]))).toMatchObject({
      code: "E_SYNTAX",
    });
    expect(
      codes(
        await editor.edit("old.ts", [
          { op: "insert_head", text: "let a;" },
          { start: RETURN_2, text: "  return 3;" },
        ]),
      ),
    ).toEqual([]);
    expect([box.text("s.ts"), box.exists("new.py")]).toEqual([SOURCE, false]);
  });

  test("only warns where it may be wrong, and says so", async () => {
    const { editor } = await serve({}, { settings: { syntaxCheck: "block" } });
    expect((await editor.write("a.cs", "class A {\n")).warnings).toEqual([
      { code: "W_SYNTAX", message: expect.stringContaining("may be wrong") },
    ]);
  });

  test("falls back to a grammar when a parser's binary is missing", async () => {
    const { editor } = await serve(
      { "s.ts": SOURCE },
      { settings: { syntaxCheck: "block" }, spawn: { env: { NODE_OPTIONS: "--no-addons" } } },
    );
    expect(codes(await editor.edit("s.ts", [{ start: RETURN_2, text: "  return 3;" }]))).toEqual([]);
    expect(codes(await editor.edit("s.ts", [{ start: "4:f80", text: "" }]))).toEqual(["W_SYNTAX"]);
  });

  test.each([
    ["an unknown language", "s.txt", SOURCE, {}],
    ["a file over 1 MB", "s.ts", SOURCE + "// x\n".repeat(2 ** 18), {}],
    ["anything when it is off", "s.ts", SOURCE, { syntaxCheck: "off" }],
  ])("leaves out %s", async (_, name, text, settings) => {
    const { editor } = await serve({ [name]: text }, { settings });
    expect(codes(await editor.edit(name, [{ start: "4:f80", text: "" }]))).toEqual([]);
  });
});

describe("an outline", () => {
  // Lines that start with ">" belong in the outline.
  const samples = {
    "a.ts": ` import x from "x";\n>export class A {\n>  @log\n>  m() {\n     const local = 1;\n>  }\n>}\n>interface I {\n   a: 1;\n>}\n>export const f = () => {\n   return 1;\n>};\n>namespace N {\n>  function g() {}\n>}`,
    "a.js": `>function f() {\n   function inner() {}\n>}\n f();\n>class A {\n>  m() {\n     f();\n>  }\n>}`,
    "a.py": ` import os\n>class A:\n>    @property\n>    def m(self):\n         x = 1\n>        return x\n \n>def f():\n     x = 1\n>    pass`,
    "a.go": ` package a\n>type T struct {\n \tx int\n>}\n>func (t T) M() {\n \tvar x int\n>}`,
    "a.rs": ` use x;\n>struct S {\n     a: u8,\n>}\n>impl S {\n>    fn m() {\n         let x = 1;\n>    }\n>}`,
    "A.java": ` package a;\n>class A {\n>  @Override\n>  void m() {\n     int x;\n>  }\n>}`,
    "a.cpp": ` #include <a>\n>namespace n {\n>template <class T>\n>T f() {\n   int x;\n>}\n>class A {\n  public:\n>  void m() {\n     f();\n>  }\n>};\n>}`,
    "a.cs": ` using X;\n>class A {\n>  void M() {\n     int x;\n>  }\n>}`,
    "a.rb": `>class A\n>  def m\n     1\n>  end\n>end`,
    "a.php": ` <?php\n>class A {\n>  function m() {\n     return 1;\n>  }\n>}`,
    "a.sh": ` set -e\n>f() {\n   echo\n>}`,
  };
  const sourceOf = (sample) => `${sample.replaceAll(/^./gm, "")}\n`;

  test.each(Object.entries(samples))("of %s has the first and last row of each declaration", async (name, sample) => {
    const { editor } = await serve({ [name]: sourceOf(sample) });
    const rows = sample.split("\n").flatMap((line, i) => (line.startsWith(">") ? row(i + 1, line.slice(1)) : []));
    expect((await editor.read(name, { outline: true })).content).toBe(rows.join("\n"));
  });

  test("pages, and its anchors replace a declaration under the seen guard", async () => {
    const { editor, box } = await serve({ "s.ts": SOURCE });
    const first = await editor.read("s.ts", { outline: true, limit: 2 });
    const [start, end] = parseRows(
      (await editor.read("s.ts", { outline: true, offset: first.next_offset })).content,
    ).map(({ anchor }) => anchor);
    expect((await editor.edit("s.ts", [{ start, end, text: "" }])).guard).toBe("seen");
    expect(box.text("s.ts")).toBe(SOURCE.slice(0, SOURCE.indexOf("function g")));
  });

  test("names symbols, whose rows span a declaration and its comment", async () => {
    const { editor, box } = await serve({ "s.ts": SOURCE });
    const rows = parseRows((await editor.read("s.ts", { symbols: ["f"] })).content);
    await editor.edit("s.ts", [{ start: rows[0].anchor, end: rows.at(-1).anchor, text: "" }]);
    expect(box.text("s.ts")).toBe(SOURCE.slice(SOURCE.indexOf("function g")));
  });

  test("says when an offset is past the symbols", async () => {
    const { editor } = await serve({ "s.ts": SOURCE });
    expect((await refusal(editor.read("s.ts", { symbols: ["f"], offset: -1 }))).code).toBe("E_BAD_RANGE");
  });

  test("of an unsupported language says so", async () => {
    const { editor } = await serve();
    expect(await refusal(editor.read("f", { outline: true }))).toMatchObject({ code: "E_UNSUPPORTED" });
  });
});
