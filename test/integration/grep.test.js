import fs from "node:fs";
import { CancellationTokenSource } from "vscode-jsonrpc";
import { codes, hash, numbered, refusal, row } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { latin1, serve } from "../support/serve.js";

const filesOf = async (editor, pattern, more) => (await editor.grep(pattern, { output_mode: "file", ...more })).files;
const notesOf = async (editor, pattern, more) =>
  (await editor.grep(pattern, more)).warnings.map(({ message }) => message);
const hitsIn = (...names) => Object.fromEntries(names.map((name) => [name, "hit\n"]));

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

describe("ignore files", () => {
  test("in the workspace count without a repository, from any folder, and those above it do not", async () => {
    const files = { "../.gitignore": "*\n", ".gitignore": "*.log\n/d/out\n" };
    const { editor, box } = await serve({ ...files, ...hitsIn("d/k", "d/x.log", "d/out/k") });
    expect(await filesOf(editor, "hit")).toEqual(["d/k"]);
    fs.rmdirSync(box.path(".git"));
    expect(await filesOf(editor, "hit")).toEqual(["d/k"]);
    expect(await filesOf(editor, "hit", { path: "d" })).toEqual(["d/k"]);
  });

  test("of a repository of dotfiles do not hide a project in the home folder", async () => {
    const box = sandbox({ "../home/.gitignore": "*\n", ...hitsIn("../home/.git/k", "../home/project/k") });
    expect((await box.cliJson(["grep", "hit", "--root", box.path("../home/project")])).count).toBe(1);
  });

  test.each([
    ["include names the file", "*.log", { include: "*.log" }, "d/x.log"],
    ["include names the file, beside one that is found", "*.log", { include: ["*.log", "k"] }, "d/x.log"],
    ["include names the folder, beside a file that is found", "d/", { include: ["d/*.log", "k"] }, "d/x.log"],
    ["include names a file in an ignored folder", "d/", { include: "*.log" }, "d/x.log"],
    ["path names a folder of ignored files", "d/*", { path: "d" }, "d/x.log"],
    ["they hide everything", "*", {}, "d/x.log, k"],
  ])("are blamed when %s", async (_, rule, more, names) => {
    const { editor } = await serve({ ".gitignore": rule, ...hitsIn("d/x.log", "k") });
    expect(await notesOf(editor, "hit", more)).toEqual([expect.stringContaining(`${names}: skipped by ignore rules`)]);
  });

  test("are not blamed for what was not asked for, has no match, or is denied", async () => {
    const files = { ".gitignore": "out\n*.log\n*.pem\n", "x.log": "", ...hitsIn("a.js", "out/b.js", "k.pem") };
    const { editor } = await serve({ ...files, "out/c": "other\n" }, { settings: { denyPaths: ["*.pem"] } });
    for (const include of ["*.js", "*.log", "*.pem"]) expect(await notesOf(editor, "hit", { include })).toEqual([]);
    expect(await notesOf(editor, "other")).toEqual([]);
  });
});

test("no_ignore searches ignored files and their buffers, but not denied ones or .git", async () => {
  const files = { ".gitignore": "*\n", typed: "", ...hitsIn("out/k", "k.pem", ".git/k") };
  const { editor } = await serve(files, { settings: { denyPaths: ["*.pem"] } });
  editor.open("typed", "hit\n");
  expect(await filesOf(editor, "hit", { no_ignore: true })).toEqual(["out/k", "typed"]);
});

test("a long line is shown around its match, from the disk and from a buffer", async () => {
  const text = `${"é".repeat(5000)} hit ${"y".repeat(5000)}\n`;
  const { editor } = await serve({ closed: `\ufeff${text}` });
  editor.open("f", text);
  const around = { line: expect.stringContaining("é hit y"), line_hash: hash(text.trimEnd()) };
  expect((await editor.grep("hit")).matches).toMatchObject([around, around]);
});

test("include chooses among buffers as it does among files", async () => {
  const { editor } = await serve({ "app/(admin)/k": "", "app/admin/k": "" });
  for (const name of ["app/(admin)/k", "app/(admin)/new", "app/admin/k"]) editor.open(name, "hit\n");
  expect(await filesOf(editor, "hit", { include: "app/(admin)/**" })).toEqual(["app/(admin)/k", "app/(admin)/new"]);
});

test("an include that ripgrep would misread gets advice", async () => {
  const { editor } = await serve(hitsIn("src/a.ts"));
  expect(await notesOf(editor, "hit", { include: "src" })).toEqual([expect.stringContaining('"/**"')]);
  expect(await notesOf(editor, "hit", { include: "*.(ts|js)" })).toEqual([expect.stringContaining("{a,b}")]);
});

test("a file in an older encoding is named when that could hide a match", async () => {
  const { editor } = await serve({ old: latin1("un caf\xe9 noir\n"), new: "un café\n" });
  const named = [expect.stringMatching(/^old: not UTF-8/)];
  for (const pattern of ["café", "caf.*noir", "кофе"]) expect(await notesOf(editor, pattern)).toEqual(named);
  expect(await notesOf(editor, "café", { path: "old" })).toEqual(named);
  for (const pattern of ["thé", "noir", "caf..$x"]) expect(await notesOf(editor, pattern)).toEqual([]);
});

test("nested worktrees and version control are left out, but submodules are not", async () => {
  const { editor } = await serve({
    ...hitsIn("k", "lib/k", "trees/t/d/k", ".hg/k", ".svn/k", "lib/.jj/k"),
    "lib/.git": "gitdir: ../.git/modules/lib\n",
    "trees/t/.git": "gitdir: ../../.git/worktrees/t\n",
    "trees/t/branch": "only here\n",
  });
  editor.open("trees/t/d/k", "hit typed\n");
  expect(await editor.grep("hit", { output_mode: "file" })).toMatchObject({ files: ["k", "lib/k"], warnings: [] });
  expect(await notesOf(editor, "only here")).toEqual([expect.stringMatching(/^trees\/t: another git worktree/)]);
  expect(await filesOf(editor, "hit", { path: "trees/t" })).toEqual(["trees/t/d/k"]);
});

test("it follows the workspace through being deleted and made again", async () => {
  const { editor, box } = await serve();
  fs.rmSync(box.root, { recursive: true });
  expect(await refusal(editor.grep("hit"))).toMatchObject({ code: "E_NOT_FOUND" });
  box.write("k", "hit\n");
  expect(await filesOf(editor, "hit")).toEqual(["k"]);
});

test("a folder whose files are all denied is refused, and not said to have no matches", async () => {
  const { editor } = await serve(hitsIn("a/k", "b/k"), { settings: { denyPaths: ["a/", "b/**"] } });
  for (const path of ["a", "b"]) expect((await refusal(editor.grep("hit", { path }))).code).toBe("E_FORBIDDEN");
});

test("files that cannot be shown neither fill the page nor lengthen the warning", async () => {
  const wide = Array.from({ length: 20 }, (_, i) => [`a${i + 10}`, Buffer.from("\ufeffhit\n", "utf16le")]);
  const { editor } = await serve({ ...Object.fromEntries(wide), ...hitsIn("k") });
  expect(await filesOf(editor, "hit", { limit: 2 })).toEqual(["k"]);
  expect(await notesOf(editor, "hit")).toEqual([expect.stringMatching(/^a10, a11, a12 and more: .*UTF-16/)]);
});

test.each([
  ["short", "hit\n".repeat(100_000)],
  ["long", `hit${"x".repeat(3000)}\n`.repeat(2000)],
])("more %s lines than a reply holds give the first ones, and say so", async (_, text) => {
  const { editor } = await serve({ k: text });
  const { matches, truncated } = await editor.grep("hit", { limit: 10_000_000 });
  expect(truncated).toBe(true);
  expect(matches.at(-1)).toMatchObject({ line_number: matches.length, line_hash: hash(text.split("\n", 1)[0]) });
});

test("a missing ripgrep is a message", async () => {
  const { status, stderr } = await sandbox().cli(["grep", "a"], "", { env: { npm_config_arch: "none" } });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^[^\n]*E_IO[^\n]*ripgrep does not run[^\n]*\n$/);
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
  for (const [pattern, more] of [
    ["("],
    ["a\nb"],
    ["(?<=a)b"],
    ["a".repeat(3e6)],
    ["a", { include: "[a" }],
    ["(", { path: "f" }],
  ]) {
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

describe("no matches is not the whole answer", () => {
  test("for a file that a read shows, though it has a NUL further on", async () => {
    const { editor } = await serve({ late: `hit\n${"x\n".repeat(5000)}\0\n`, binary: "hit\0" });
    expect(await notesOf(editor, "hit")).toEqual(["late: binary, since it holds a NUL."]);
  });

  test.each(["dist", "dist/"])("for an ignored folder that include names as %s", async (include) => {
    const { editor } = await serve({ ".gitignore": "dist\n", ...hitsIn("dist/a.js") });
    expect(await notesOf(editor, "hit", { include })).toEqual([expect.stringMatching(/^dist\/a\.js: .*"\/\*\*"/)]);
  });
});

test("include may go through the link that path names", async () => {
  const { editor, box } = await serve(hitsIn("src/a.js", "src/b.ts"));
  fs.symlinkSync("src", box.path("link"));
  expect(await filesOf(editor, "hit", { path: "link", include: "link/*.js" })).toEqual(["src/a.js"]);
});

describe("with several roots", () => {
  const search = async (box, roots, ...args) =>
    (await box.cliJson(["grep", "hit", "-l", ...roots.flatMap((root) => ["--root", root]), ...args])).files;

  test("one inside another is searched once, even if the outer one ignores it", async () => {
    const box = sandbox({ ".gitignore": "ignored/\n", ...hitsIn("a", "ignored/b", "plain/c") });
    expect(await search(box, [".", "ignored", "plain"])).toEqual(["a", "ignored/b", "plain/c"]);
    expect(await search(box, [".", "ignored", "plain"], "--include", "plain/*")).toEqual(["plain/c"]);
  });

  test("an absolute include picks files under its own root alone", async () => {
    const box = sandbox(hitsIn("src/a.js", "../other/src/a.js"));
    const found = await search(box, [".", "../other"], "--include", box.path("../other/src/*.js"));
    expect(found).toEqual([box.path("../other/src/a.js")]);
  });
});
