import fs from "node:fs";
import { CancellationTokenSource } from "vscode-jsonrpc";
import { codes, hash, numbered, refusal, row } from "../support/rows.js";
import { latin1, serve } from "../support/serve.js";

const filesOf = async (editor, pattern, more) => (await editor.grep(pattern, { output_mode: "file", ...more })).files;

test("its rows equal read's, however the file is saved", async () => {
  const files = {
    bom: "\ufeffhit\n",
    crlf: "x\r\nhit\r\n",
    cr: "a\rb\nhit\r\r\n",
    last: "x\nhit",
    long: `hit${"é".repeat(2000)}\n`,
    old: latin1("hit \xe9\n"),
  };
  const { editor } = await serve(files);
  const { matches } = await editor.grep("^hit");
  expect(matches.map(({ file }) => file)).toEqual(Object.keys(files).toSorted());
  for (const { file, line_number, line_hash, line } of matches) {
    expect(`${line_number}:${line_hash}|${line}`).toBe(
      (await editor.read(file, { offset: line_number, limit: 1 })).content,
    );
  }
  expect(await filesOf(editor, "hit$")).toEqual(expect.arrayContaining(["bom", "crlf", "last"]));
});

test("it searches unsaved text in place of the disk's", async () => {
  const { editor } = await serve({ gone: "hit\n", ".gitignore": "ignored\n", ignored: "" });
  for (const name of ["f", "gone", "ignored"]) editor.open(name);
  editor.open("new", "");
  for (const name of ["f", "ignored", "new"]) editor.type(name, "x\nhit typed\n");
  editor.type("gone", "no more\n");
  const match = { line_number: 2, line_hash: hash("hit typed"), line: "hit typed" };
  expect((await editor.grep("hit")).matches).toEqual([
    { file: "f", ...match },
    { file: "new", ...match },
  ]);
  expect((await editor.grep("hit", { path: "ignored" })).count).toBe(1);
});

test("it skips .git, ignored, denied and binary files, and links out of the workspace", async () => {
  const hidden = [".git/x", "out/a.ts", "b.gen.ts", "k.pem", "../outside/x"];
  const files = {
    ".gitignore": "out\n*.gen.ts\n",
    ".dot": "hit",
    "a.ts": "hit",
    early: "hit\0",
    late: `hit\n${numbered(50_000)}\0`,
  };
  const { editor, box } = await serve(
    { ...files, ...Object.fromEntries(hidden.map((name) => [name, "hit\n"])) },
    { settings: { denyPaths: ["*.pem"] } },
  );
  fs.symlinkSync("../outside", box.path("door"));
  expect([...new Set((await editor.grep("hit")).matches.map(({ file }) => file))]).toEqual([".dot", "a.ts"]);
  expect(await filesOf(editor, "hit", { include: "*.ts" })).toEqual(["a.ts"]);
});

test("a UTF-16 or oversized file is named, since its rows could not be edited", async () => {
  const { editor } = await serve({
    wide: Buffer.from("\ufeffhit\n", "utf16le"),
    huge: `hit\n${"filler \n".repeat(13_200_000)}`,
  });
  const result = await editor.grep("hit");
  expect([result.count, codes(result)]).toEqual([0, ["W_NOT_SEARCHED", "W_NOT_SEARCHED"]]);
});

test("a .gitignore counts without a repository, but not from above one", async () => {
  const { editor, box } = await serve({ "../.gitignore": "f\n" });
  expect(await filesOf(editor, "^a$")).toEqual(["f"]);
  fs.rmdirSync(box.path(".git"));
  expect(await filesOf(editor, "^a$")).toEqual([]);
});

test("options", async () => {
  const { editor } = await serve({ f: numbered(9), "d/a.ts": "A.b(\n", "d/e/b.js": "a.b(\n-x\n" });
  expect(await filesOf(editor, "a.b(", { literal: true, ignore_case: true })).toEqual(["d/a.ts", "d/e/b.js"]);
  expect(await filesOf(editor, "b", { include: "*.{js,md}" })).toEqual(["d/e/b.js"]);
  expect(await filesOf(editor, "b", { include: "!*.js", path: "d" })).toEqual(["d/a.ts"]);
  expect(await filesOf(editor, "-x", { path: "d/e" })).toEqual(["d/e/b.js"]);
  const { content, count } = await editor.grep("[238]", { context: 1, limit: 2 });
  expect([content, count]).toEqual([["f", ...[1, 2, 3, 4].map((n) => row(n, `line ${n}`))].join("\n"), 2]);
});

test("a limit keeps the first matches in order of file and line", async () => {
  const names = Array.from({ length: 300 }, (_, i) => `d${i % 7}/${i}`);
  const { editor } = await serve(Object.fromEntries(names.map((name) => [name, "hit\nhit\n"])));
  const first = await editor.grep("hit", { limit: 5 });
  const expected = names.toSorted().flatMap((name) => [`${name}:1`, `${name}:2`]);
  expect([first.matches.map((match) => `${match.file}:${match.line_number}`), first.truncated]).toEqual([
    expected.slice(0, 5),
    true,
  ]);
  expect(await editor.grep("hit", { limit: 600 })).toMatchObject({ count: 600, truncated: false });
});

test("bad patterns and paths are refused", async () => {
  const { editor } = await serve();
  for (const [pattern, more] of [["("], ["a\nb"], ["(?<=a)b"], ["a", { include: "[a" }], ["(", { path: "f" }]]) {
    expect(await refusal(editor.grep(pattern, more))).toMatchObject({ code: "E_BAD_PATTERN" });
  }
  expect(await refusal(editor.grep("a", { path: "missing" }))).toMatchObject({ code: "E_NOT_FOUND" });
  expect(await editor.grep("a", { include: "*.none" })).toMatchObject({ count: 0, warnings: [] });
});

test("a cancelled search ends as cancelled, and the server goes on", async () => {
  const { editor } = await serve({ f: numbered(500_000) });
  const source = new CancellationTokenSource();
  const search = refusal(editor.request("hashline/grep", { pattern: String.raw`(\w+\s?)+\d{9}` }, source.token));
  source.cancel();
  expect(await search).toMatchObject({ rpcCode: -32800 });
  expect((await editor.grep("line 500000")).count).toBe(1);
});
