// What the check says of each language. It runs in process, but asks the built parsers.
import { firstNewError } from "../../server/code/syntax/new-errors.ts";
import { align } from "../../server/text/align.ts";
import { Lines } from "../../server/text/lines.ts";

function check(name, ...texts) {
  const [before, after] = texts.map((text) => Lines.ofFile(Buffer.from(text)));
  return firstNewError(`/project/${name}`, { before, after, hunks: align(before, after) });
}

const SAVED_AS = {
  LF: (text) => `${text}\n`,
  "CRLF, a BOM and no final newline": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
};

const VALID = [
  ["a.js", '<a href="?a=1&b=2">Terms & Conditions</a>;'],
  ["a.js", "if (done) return;\nwith (a) {}\nvar await = 010;"],
  ["a.js", "#!/usr/bin/env node\nawait run();\nusing file = open();"],
  ["a.js", "@sealed export class A {\n  @bound accessor x = 1;\n}"],
  ["a.js", "/**\n * @flow strict\n */\nfunction f(a: ?string): {| b: 1 |} {}"],
  ["a.ts", 'export type * from "./b";\nconst rows = sql<Row[]>`select 1`;\nconst a = <T>b;'],
  ["a.ts", 'import x = require("x");\nclass A {\n  constructor(@Inject() private x) {}\n}\nexport = A;'],
  ["a.ts", "function f(a: 1): void;\nfunction f(a) {}\nnamespace f {}\ninterface I {}\nconst I = 1;"],
  ["a.d.ts", "export const a: number;\nexport function f(): void;"],
  ["a.tsx", "const f = <T,>(a: T) => <>a & b</>;"],
  ["a.py", 'type X[T] = list[T]\nf"{a["b"]}"\nmatch x:\n    case 1:\n        pass'],
  ["a.py", "if a:\n\tb\n\tif c:\n\t    d\nif e:\n    f"],
  ["a.py", "import {{ cookiecutter.name }}"],
  ["a.ipynb", '{\n "cells": [],\n "nbformat": 4\n}'],
  ["a.jsonc", "// Nothing yet."],
  ["tsconfig.build.json", '{\n  // Why.\n  "strict": true,\n}'],
  [".vscode/settings.json", '{ /* Why. */ "a": 1 }'],
  ["a.yaml", "a: !Ref b\nc: !!python/name:x.y\n---\n<<: *a\n<<: *b\nif: ${{ x }}\n1: a\n'1': b"],
  ["a.yaml", "{{- if .Values.on }}\na: {{ .Values.a | quote }}\n{{- end }}"],
  ["a.yml", "version: @project.version@"],
  ["a.toml", "a = 9223372036854775807\nb = {\n  c = 1,\n}"],
  ["a.css", "@media (width >= 600px) {\n  a { background: url(../a.png); &:hover { --x: {a: b} } }\n}"],
  ["a.css", "a {}\n/*# sourceMappingURL=data:application/json;unknown,a */"],
  ["a.cs", "class A\n#if X\n  : I\n#endif\n{\n}"],
  ["a.cc", "class API A {\n  void f() REQUIRES(lock) {}\n};"],
  ["a.rb", "a = <<~TEXT\n  end\nTEXT\nif a\nend"],
  ["a.sh", "f() {\n  cat <<TEXT\nfi\nTEXT\n}"],
];

/** The line at fault ends in "<". */
const INVALID = [
  ["a.js", "'😀😀😀😀😀😀';\nf(;<\na;\nb;\nc;\nd;\ne;"],
  ["a.js", "let a;\nlet a;<"],
  ["a.js", "function f() {\n  a();<"],
  ["a.jsx", "<a>\n</b>;<"],
  ["a.ts", "function f() {}\nreturn 1;<"],
  ["a.ts", "const a;<"],
  ["a.py", "if a:\n    b\n  c<"],
  ["a.py", "a\n  b<"],
  ["a.py", "def f():\nx = 1<"],
  ["a.py", "if a:\n    b\n\tc<"],
  ["a.py", "if a:\n\tif b:\n    c<"],
  ["a.py", "def f():\n    a\nreturn 1<"],
  ["a.json", '{\n  "a": "{{name}}"\n  "b": 2<\n}'],
  ["a.json", '{\n  "a": 1,\n}<'],
  ["user/project/a.json", '{\n  "a": 1,\n}<'],
  ["package.json", "{\n  // Why.<\n}"],
  ["tsconfig.json", '{\n  // Why.\n  "a": 1\n  "b": 2<\n}'],
  ["a.ipynb", '{\n "cells": [<'],
  ["a.yaml", "a: ${{ x }}\n---\nb:\n\tc: 2<"],
  ["a.yaml", "a: [1,\nb: 2<"],
  ["a.toml", "a = 1\n\na = 2<"],
  ["a.css", "a {\n  b: c<\n  d: e;\n}"],
  ["a.css", "a {}\nb {<\n  c: d;"],
];

/** Wrong by the standard, but taken by some tools; or found by a grammar. */
const DOUBTFUL = [
  ["a.js", "let a: number;<"],
  ["a.js", "function f(a: ?string) {}<"],
  ["a.js", 'export a from "a";<'],
  ["a.py", "%matplotlib inline<"],
  ["a.py", "def f():\n    await g()<"],
  ["a.json", "{\n  // Why.<\n}"],
  ["a.json", "[NaN]<"],
  ["a.json", "{}\n{}<"],
  ["a.yaml", "a: 1\na: 2<"],
  ["a.yaml", "x:\n  a: [\n  1,<\n  ]"],
  ["a.yaml", 'a: "b<\nc"'],
  ["a.css", "a {\n  // Why.<\n  b: c;\n}"],
  ["a.go", "package a\nvar a = )<"],
  ["a.rb", "def f\nend\nend<"],
  ["a.sh", "if a; then\n  b\nfi\nfi<"],
];

describe.each(Object.entries(SAVED_AS))("with %s", (_, save) => {
  test.each(VALID)("%s may hold %j", async (name, text) => {
    expect(await check(name, "", save(text))).toBeUndefined();
  });

  describe.each([
    [true, INVALID],
    [false, DOUBTFUL],
  ])("certain is %s", (certain, cases) => {
    test.each(cases)("for %s holding %j", async (name, marked) => {
      const line = marked.split("\n").findIndex((text) => text.endsWith("<")) + 1;
      expect(await check(name, "", save(marked.replace(/<$/m, "")))).toMatchObject({ line, certain });
    });
  });
});

test("an error has the parser's reason", async () => {
  expect((await check("a.json", "", "[1 2]")).reason).toBe("comma expected");
});

test("bytes of another encoding are never a certain error", async () => {
  expect(await check("a.py", "", Buffer.from("# coding: latin-1\ncafé = 1\n", "latin1"))).toMatchObject({
    certain: false,
  });
});

describe("in a file that does not parse", () => {
  const SCRIPT = "a();\n\n\nb(;\n\n\nc();\n\n\nd();\n";
  const TWICE = SCRIPT.replace("d()", "d(");

  test.each([
    ["an edit elsewhere", "a.js", SCRIPT, SCRIPT.replace("a();", "x();\ny();")],
    ["another try at the broken line", "a.js", SCRIPT, SCRIPT.replace("b(;", "b(1,\n2;")],
    ["a repair that uncovers the next error", "a.js", TWICE, TWICE.replace("b(;", "b();")],
    ["a repair of the later error", "a.js", TWICE, SCRIPT],
    ["one of two lost braces put back", "a.js", "{\n{\na();\n\n\nb();\n", "{\n{\na();\n}\n\n\nb();\n"],
    ["a line added under a broken header", "a.py", "if a\n    b\n\n\nc\n", "if a\n    b\n\n\n    d\nc\n"],
    ["a comment in JSON that has some", "a.json", "[\n// a\n1\n]\n", "[\n// a\n1,\n\n// b\n2\n]\n"],
    ["more of a template", "a.yaml", "{{ if .a }}\na: 1\n", "{{ if .a }}\na: 1\n\n\n{{ end }}\n"],
  ])("%s is no new error", async (_, name, before, after) => {
    expect(await check(name, before, after)).toBeUndefined();
  });

  test.each([
    ["above the old one", "a.js", SCRIPT, SCRIPT.replace("a()", "a("), { line: 1, certain: true }],
    ["below it", "a.js", SCRIPT, `\n${SCRIPT.replace("c()", "c(")}`, { line: 8, certain: true }],
    ["among several", "a.js", TWICE, TWICE.replace("c()", "c("), { line: 7, certain: false }],
    ["in JSON with comments", "a.json", "[\n// a\n1,\n2\n]\n", "[\n// a\n1\n2\n]\n", { line: 4, certain: true }],
  ])("an error %s is new", async (_, name, before, after, error) => {
    expect(await check(name, before, after)).toMatchObject(error);
  });
});

test("a placeholder added to plain YAML is doubtful", async () => {
  expect(await check("a.yaml", "a: 1\n", "a: {{ b }} c\n")).toMatchObject({ line: 1, certain: false });
});

test.each(["a.ts", "a.py", "a.json", "a.yaml"])(
  "nesting that overflows the parser of %s harms nothing",
  async (name) => {
    const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}\n`;
    expect(await check(name, "", deep)).toBeUndefined();
    expect(await check(name, "", "[\n")).toMatchObject({ certain: true });
  },
);
