import fs from "node:fs";
import { afterReading, inProcess } from "../support/in-process.js";
import { startMcp } from "../support/mcp-client.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

async function start(files) {
  const box = sandbox(files);
  const mcp = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "numbered"] });
  return { box, call: async (tool, params) => (await mcp.call(tool, params)).text };
}

describe("a model is shown", () => {
  const fn = (name, count = 1) => `function ${name}() {\n${numbered(count).replaceAll("line ", `  ${name}`)}}\n`;
  const FILES = { "f.js": [fn("a"), fn("b"), fn("c"), fn("long", 100)].join("\n"), g: "g\n", big: numbered(3000) };
  const numbersIn = (text) => text.replaceAll(/\t.*/g, "").replaceAll("\n", " ");

  test.each([
    ["a gap between two declarations", "read", { path: "f.js", symbols: ["a", "c"] }, "1 2 3 -- 9 10 11"],
    ["the same in a search", "grep", { pattern: "[ac]1", declarations: true }, "f.js 1 2 3 -- 9 10 11"],
    ["context beside a declaration", "grep", { pattern: "b1", declarations: true, context: 2 }, "f.js 4 5 6 7 8"],
    [
      "that a function is too long",
      "grep",
      { pattern: "long50", declarations: true },
      "f.js 13 -- 59 60 61 62 63 64 65 66 67 [Too long to show whole: f.js:13-114.]",
    ],
    [
      "several files, within one page",
      "read",
      { paths: ["g", "absent", "f.js", "big"], limit: 3 },
      expect.stringMatching(
        /^g 1  f.js 1 2 \[114 lines in all. Continue with offset 3.\] \[No room for big.*Not read, E_NOT_FOUND: absent/,
      ),
    ],
    [
      "the blank lines that came and went",
      "edit",
      {
        path: "f.js",
        ops: [
          { symbol: "a", text: "" },
          { op: "insert_after", symbol: "c", text: "let d;" },
        ],
      },
      "Edited f.js. Lines: op 1 removed 1-3 and 1 blank line, op 2 at 9 and 1 blank line.",
    ],
  ])("%s", async (_, tool, params, expected) => {
    const { call } = await start(FILES);
    expect(numbersIn(await call(tool, params))).toEqual(expected);
  });

  test("a doc comment that a blank line parts from its function", async () => {
    const { call } = await start({ "f.js": `${"let y;\n".repeat(20)}\n/** About. */\n\n${fn("a")}` });
    expect(numbersIn(await call("grep", { pattern: "a1", declarations: true }))).toBe("f.js 22 23 24 25 26");
  });

  test("all of a Python function with a comment at the margin", async () => {
    const { call } = await start({
      "f.py": `x = 1\n\ndef a():\n    one\n\n# two\n    three\n\n${"y = 2\n".repeat(20)}`,
    });
    expect(numbersIn(await call("grep", { pattern: "one", declarations: true }))).toBe("f.py 3 4 5 6 7");
  });

  test("no more than a page of many files, and only those rows count as seen", async () => {
    const names = Array.from({ length: 40 }, (_, i) => `f${i}`);
    const { call } = await start(Object.fromEntries(names.map((name) => [name, `${"y".repeat(99)}\n`.repeat(40)])));
    const text = await call("read", { paths: names });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(32_000);
    expect(text).toMatch(/No room for .*f39. Read them next.\]$/);
    expect(await call("write", { path: "f1", text: "x" })).toMatch(/^Edited/);
    expect(await call("write", { path: "f39", text: "x" })).toContain("E_EXISTS");
  });
});

describe("an op by name", () => {
  const wrapped = (head, tail, make) => ({ make, whole: (...parts) => head + parts.join("\n") + tail });
  const LANGUAGES = {
    "f.ts": wrapped("", "", (name) => `/** About. */\nexport const ${name} = () => {\n  return 1;\n};\n`),
    "f.js": wrapped("class C {\n", "}\n", (name) => `  // About.\n  ${name}() {\n    return 1;\n  }\n`),
    "f.py": wrapped("class C:\n", "\n\nx = 1\n", (name) => `    @cached\n    def ${name}(self):\n        return 1\n`),
    "f.go": wrapped("package p\n\n", "", (name) => `// About.\nfunc (c *C) ${name}() {\n}\n`),
    "f.rs": wrapped("impl C {\n", "}\n", (name) => `    /// About.\n    #[inline]\n    fn ${name}() {\n    }\n`),
    "f.c": wrapped("", "", (name) => `/* About. */\nstatic int\n${name}(void) {\n  return 1;\n}\n`),
    "f.cpp": wrapped("", "", (name) => `template <class T>\nint C::${name}() {\n  return 1;\n}\n`),
    "f.java": wrapped("class C {\n", "}\n", (name) => `  @Override\n  void ${name}() {\n  }\n`),
    "f.cs": wrapped("class C {\n", "}\n", (name) => `  [Fact]\n  void ${name}() {\n  }\n`),
    "f.rb": wrapped("class C\n", "end\n", (name) => `  # About.\n  def ${name}\n  end\n`),
    "f.php": wrapped("<?php\n\n", "", (name) => `/** About. */\nfunction ${name}() {\n}\n`),
  };

  test.each(Object.entries(LANGUAGES))(
    "deletes and moves in %s, and keeps the blank lines",
    async (name, { make, whole }) => {
      const [a, b, c] = ["one", "two", "three"].map(make);
      for (const [ops, parts] of [
        [[{ symbol: "one", text: "" }], [b, c]],
        [[{ symbol: "three", text: "" }], [a, b]],
        [["two", "three"].map((symbol) => ({ symbol, text: "" })), [a]],
        [[{ op: "insert_after", symbol: "three", from: "one", move: true }], [b, c, a]],
      ]) {
        const editor = inProcess({ [name]: whole(a, b, c) });
        await editor.read(name);
        await editor.edit(name, ops);
        expect(editor.text(name)).toBe(whole(...parts));
      }
    },
  );

  test.each([
    ["run", /E_AMBIGUOUS.*\.run \(line 1\), C\.run \(line 3\)/],
    ["rnu", /E_NO_MATCH.*Did you mean/],
    ["b", /E_AMBIGUOUS.*shares a line/],
  ])("refuses %s", async (symbol, refusal) => {
    const editor = inProcess({
      "f.js": "function run() {}\nclass C {\n  run() {}\n}\nconst a = () => 1, b = () => 2;\n",
    });
    expect(await editor.tool("edit", { path: "f.js", ops: [{ symbol, text: "" }] })).toMatch(refusal);
  });

  test.each([
    ["a lost brace", "f.rs", "fn a() {\n    if x {\n}\n\nfn b() {\n}\n}\n\nfn c( {\n", /E_AMBIGUOUS.*does not parse/],
    ["a stray brace", "f.js", "function a() {\n  one();\n  }\n  two();\n}\n", /E_AMBIGUOUS.*does not parse/],
    ["an error elsewhere", "f.js", "function a() {\n}\n\nlet b = (;\n", /^Edited/],
  ])("deletes only what it is sure of, with %s", async (_, path, text, reply) => {
    const { call } = await start({ [path]: text });
    expect(await call("edit", { path, ops: [{ symbol: "a", text: "" }] })).toMatch(reply);
  });

  test.each([
    ["f.sh", "a() { :; }; trap a EXIT\n", undefined],
    ["f.js", "const a = 1; start();\n", undefined],
    ["f.js", "function a() {\n  go();\n} a();\n", undefined],
    ["f.py", "import os; a = 1\n", undefined],
    ["f.php", "<?php function a() {}\n", undefined],
    ["f.rb", "# frozen_string_literal: true\ndef a\nend\n", "# frozen_string_literal: true\n"],
    ["f.ts", "// Copyright 2026\n// All of it\nfunction a() {}\n", "// Copyright 2026\n// All of it\n"],
    ["f.ts", "let b;\n// The licence\nconst a = 1; // one\n", "let b;\n"],
  ])("deletes nothing that is not the declaration's in %s: %j", async (path, text, left = text) => {
    const { box, call } = await start({ [path]: text });
    expect(await call("edit", { path, ops: [{ symbol: "a", text: "" }] })).toMatch(
      /^Edited|shares a line with other code/,
    );
    expect(box.text(path)).toBe(left);
  });

  test("does not delete unsaved typing that the caller has not seen, until it has", async () => {
    const editor = inProcess({ "f.py": "def a():\n    typed\n" }, { format: "numbered" });
    const send = () => editor.tool("edit", { path: "f.py", ops: [{ symbol: "a", text: "" }] });
    expect(await send()).toMatch(/E_STALE_ANCHOR.*unsaved typing[^]*2\t {4}typed/);
    expect(await send()).toBe("Edited f.py. Lines: op 1 removed 1-2.");
  });

  test("deletes a function that it has partly seen, after it was shown another that starts alike", async () => {
    const [a, b] = ["a", "b"].map((name) => `/**\n * About ${name}.\n */\nfunction ${name}() {\n  ${name}1;\n}\n`);
    const { box, call } = await start({ "f.js": `${a}${"\n".repeat(20)}${b}` });
    await call("read", { path: "f.js", limit: 6 });
    await call("grep", { pattern: "b1" });
    expect(await call("edit", { path: "f.js", ops: [{ symbol: "b", text: "" }] })).toMatch(/^Edited/);
    expect(box.text("f.js")).toBe(a);
  });

  test("replaces what grep has shown whole, in a file with CRLF", async () => {
    const { box, call } = await start({ "f.py": "def a():\r\n    x = 1\r\n    return x\r\n\r\ndef b(): pass" });
    expect(await call("grep", { pattern: "x = 1", declarations: true })).toBe(
      "f.py\n1\tdef a():\n2\t    x = 1\n3\t    return x",
    );
    expect(await call("edit", { path: "f.py", ops: [{ symbol: "a", text: "def a(): pass" }] })).toBe(
      "Edited f.py. Lines: op 1 at 1.",
    );
    expect(box.text("f.py")).toBe("def a(): pass\r\n\r\ndef b(): pass");
    expect(await call("read", { path: "f.py" })).toContain("No final newline.");
    expect(await call("read", { path: "f.py", symbols: ["a"] })).toBe("1\tdef a(): pass");
  });
});

describe("ordinary input", () => {
  test.each([
    ["# ... existing code ...", true],
    ["/* rest of the function unchanged */", true],
    ["...", true],
    ["// add the totals", false],
    ["...rest,", false],
  ])("%s in place of many lines is taken for left-out code: %s", async (text, isElided) => {
    const editor = await afterReading(numbered(9), { format: "numbered" });
    expect(
      (await editor.tool("edit", { path: "f", ops: [{ start: "1 line", end: "9 line", text }] })).includes("W_ELIDED"),
    ).toBe(isElided);
  });

  test("an anchor may have one space where its line has several", async () => {
    const editor = await afterReading(" *      last: 1\n", { format: "numbered" });
    await editor.tool("edit", { path: "f", ops: [{ start: "1 * last:", text: "new" }] });
    expect(editor.text("f")).toBe("new\n");
  });

  test("ops that are broken JSON say so", async () => {
    expect(await inProcess().tool("edit", { path: "f", ops: '[{"text": "a}]' })).toContain("broken JSON");
  });

  test("grep says what someone else changed", async () => {
    const { box, call } = await start({ f: numbered(3) });
    await call("read", { path: "f" });
    box.write("f", numbered(3).replace("line 3", "mine"));
    expect(await call("grep", { pattern: "line 1" })).toContain("[f: Someone else changed line 3.]\n3\tmine");
  });

  test("write replaces only a file that was read whole", async () => {
    const { call } = await start({ f: numbered(3) });
    await call("read", { path: "f", limit: 2 });
    expect(await call("write", { path: "f", text: "new\n" })).toContain("E_EXISTS");
    await call("read", { path: "f", offset: 3 });
    expect(await call("write", { path: "f", text: "new\n" })).toBe("Edited f.");
  });

  test("a folder goes whole or not at all, and comes back", async () => {
    const { box, call } = await start({ "d/a": "1\n", "d/e/b": "2\n", "k/a": "1\n", "k/.git/HEAD": "" });
    expect(await call("edit", { path: "k", ops: [{ op: "delete_file" }] })).toContain("E_FORBIDDEN");
    await call("edit", { path: "d", ops: [{ op: "delete_file" }] });
    expect([box.list(), box.list("k")]).toEqual([["k"], ["a"]]);
    await call("undo", {});
    expect(box.text("d/e/b")).toBe("2\n");
  });

  test("a move says what it has left broken", async () => {
    const { box, call } = await start({ "util.py": "x = 1\n", "main.py": "import util\n" });
    fs.symlinkSync("main.py", box.path("link"));
    expect(await call("edit", { path: "util.py", ops: [{ op: "rename_file", to: "tools.py" }] })).toMatch(
      /W_IMPORTS.*main\.py/,
    );
    expect(await call("edit", { path: "link", ops: [{ op: "rename_file", to: "sub/link" }] })).toContain("W_DANGLING");
  });
});
