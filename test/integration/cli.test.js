import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describeWith } from "../support/programs.js";
import { A, ABC, B, numbered, row } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";
import { serve } from "../support/serve.js";

const EDIT = JSON.stringify({ path: "f", ops: [{ start: B, text: "x" }] });

function shell(box, script) {
  const child = box.spawn("bash", ["-o", "pipefail", "-c", script], {
    env: { NODE: process.execPath, SERVER: EXECUTABLE, TERM: "xterm" },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return new Promise((resolve) => child.on("close", (status) => resolve({ status, output })));
}

test("rows go to standard output, and remarks to standard error", async () => {
  const box = sandbox({ "d/f": ABC });
  expect(await box.cli(["read", "f", "--root", "d", "--limit", "1"])).toEqual({
    status: 0,
    stdout: `${A}|a\n`,
    stderr: "[3 lines in all. Continue with offset 2.]\n",
  });
  expect(await box.cli(["grep", "-i", "B", "d"])).toEqual({ status: 0, stdout: `d/f\n${B}|b\n`, stderr: "" });
});

test("edit previews, applies, and refuses the same request again", async () => {
  const box = sandbox({ f: ABC });
  expect([(await box.cli(["edit", "--dry-run"], EDIT)).stdout, box.text("f")]).toEqual([
    expect.stringContaining("-b\n+x"),
    ABC,
  ]);
  expect(await box.cliJson(["edit"], `\ufeff${EDIT}\r\n`)).toMatchObject({
    status: "applied",
    guard: "hash",
  });
  const again = await box.cli(["edit", "--json"], EDIT);
  expect([again.status, JSON.parse(again.stdout)]).toMatchObject([
    1,
    { code: "E_STALE_ANCHOR", message: expect.any(String), content: expect.stringContaining(row(2, "x")) },
  ]);
});

test("write takes its text from standard input, and a checksum that starts with a dash", async () => {
  const box = sandbox();
  const { checksum } = await box.cliJson(["write", "n"], "é\r\n");
  expect(box.text("n")).toBe("é\r\n");
  expect((await box.cli(["write", "n", "--checksum", "-abc"], "x")).stderr).toContain("E_STALE_CHECKSUM");
  expect((await box.cli(["write", "n", "--checksum", checksum], Buffer.from([0xe9]))).stderr).toContain("E_ENCODING");
  await box.cli(["write", "n", "--checksum", checksum], "x");
  expect(box.text("n")).toBe("x");
});

test.each([
  [0, ["--help"]],
  [0, ["--version"]],
  [0, ["doctor"]],
  [1, ["grep", "zzz"]],
  [1, ["read", "missing"]],
  [1, ["edit"]],
  [2, []],
  [2, ["undo"]],
  [2, ["read"]],
  [2, ["read", "f", "--limit", "x"]],
  [2, ["read", "f", "--dry-run"]],
  [2, ["read", "f", "--root", "missing"]],
])("exit status %i for %j", async (status, args) => {
  const result = await sandbox({ f: ABC }).cli(args);
  expect([result.status, result.stderr.includes("    at ")]).toEqual([status, false]);
});

test("a closed pipe is not an error", async () => {
  const box = sandbox({ f: numbered(2000) });
  expect(await shell(box, '"$NODE" "$SERVER" read f | true')).toEqual({ status: 0, output: "" });
});

describeWith(["script"], "on a terminal", () => {
  test("anchors are dim, and a file's escape codes are inert", async () => {
    const { output } = await shell(
      sandbox({ f: "\x1b[2J\n" }),
      `script -qec '"$NODE" "$SERVER" read f' /dev/null </dev/null`,
    );
    expect([output.includes("\x1b[2m1:"), output.includes("\x1b[2J")]).toEqual([true, false]);
  });
});

test("doctor shows the editors, their roots and their unsaved files", async () => {
  const { editor, box } = await serve({}, { name: "Neovim" });
  editor.open("f", "typed\n");
  await editor.settle();
  const { editors, problems } = await box.cliJson(["doctor"]);
  expect([editors, problems]).toMatchObject([
    [{ name: "Neovim", roots: [box.root], unsaved_files: [box.path("f")] }],
    [],
  ]);
});

test("a command compiles itself once, and runs when that code is refused", () => {
  const box = sandbox({ f: "a\n" });
  fs.cpSync(path.dirname(EXECUTABLE), box.path("../dist"), {
    recursive: true,
    filter: (file) => !/types$|\.cache$/.test(file),
  });
  const args = ["../dist/hashline-lsp.cjs", "read", "f"];
  const read = () => execFileSync(process.execPath, args, { cwd: box.root, env: box.env, encoding: "utf8" });
  expect([read(), read()]).toEqual(["1:e40|a\n", "1:e40|a\n"]);
  const caches = box.list("../dist").filter((name) => /^requests.*\.cache$/.test(name));
  expect(caches).toHaveLength(1);
  box.write(`../dist/${caches[0]}`, "not compiled code");
  expect(read()).toBe("1:e40|a\n");
});
