// The behaviour that depends on the system, through the built product alone. `run` runs it in each place.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { FakeEditor } from "../support/fake-editor.js";
import { HookedAgent } from "../support/hooked-agent.js";
import { startMcp } from "../support/mcp-client.js";
import { A, ABC, B, C, row } from "../support/rows.js";
import { IGNORES_CASE, ON_WINDOWS, scratch } from "./scratch.js";

const edit = (box, name, ops) => box.cli(["edit"], JSON.stringify({ path: name, ops }));
const configure = (box, settings) =>
  box.write(
    path.join(box.home, ON_WINDOWS ? "AppData/Roaming" : ".config", "hashline-lsp/config.json"),
    JSON.stringify(settings),
  );

await test("an edit is logged, reverted and restored, byte for byte", async (t) => {
  const box = scratch(t, { "src/f.txt": "\ufeffa\r\nb\r\nc" });
  await edit(box, path.join("src", "f.txt"), [{ start: B, text: "new" }]);
  assert.match((await box.cli(["changes"])).stdout, /src\/f\.txt/);
  await box.cli(["revert", "--all"]);
  assert.equal(box.text("src/f.txt"), "\ufeffa\r\nb\r\nc");
  await box.cli(["restore"]);
  assert.equal(box.text("src/f.txt"), "\ufeffa\r\nnew\r\nc");
});

await test("a command's changes are reverted", { skip: ON_WINDOWS }, async (t) => {
  const box = scratch(t, { f: ABC, g: "g\n" });
  await new HookedAgent(box).run("echo x >> f; mv g h; mv h G", "./task f g G");
  await box.cli(["revert", "--all"]);
  assert.deepEqual([box.text("f"), box.list()], [ABC, ["f", "g"]]);
});

await test("an agent reads and edits an editor's unsaved text", async (t) => {
  const box = scratch(t, { f: ABC });
  const editor = await FakeEditor.start(box);
  editor.open("f");
  editor.type("f", `${ABC}typed\n`);
  await editor.settle();
  const agent = await startMcp(box);
  assert.match((await agent.call("read", { path: "f" })).text, /typed/);
  await agent.call("edit", { path: "f", ops: [{ start: A, text: "new" }] });
  assert.deepEqual([editor.text("f"), box.text("f")], ["new\nb\nc\ntyped\n", ABC]);

  const event = { hook_event_name: "PreToolUse", tool_name: "Write", tool_input: { file_path: box.path("f") } };
  assert.match((await box.cli(["hook", "claude"], JSON.stringify({ ...event, cwd: box.root }))).stdout, /"deny"/);
});

await test("rules and globs take the system's separator", async (t) => {
  const box = scratch(t, { "keys/k": "needle\n", "src/f": "needle\n" });
  configure(box, { denyPaths: [path.join("keys", "**")] });
  assert.match((await box.cli(["read", "keys/k"])).stderr, /E_FORBIDDEN/);
  for (const include of ["*", path.join("src", "**"), box.path("src/**")])
    assert.equal((await box.cli(["grep", "needle", "--include", include])).stdout, `src/f\n${row(1, "needle")}\n`);
});

await test("undo removes the folders that a write made, and the parsers run", async (t) => {
  const box = scratch(t);
  const agent = await startMcp(box);
  assert.match((await agent.call("write", { path: "a/b/f.js", text: "function f( {\n" })).text, /W_SYNTAX/);
  await agent.call("undo", {});
  assert.deepEqual(box.list(), []);
});

await test("a file that another program has open is edited", async (t) => {
  const box = scratch(t, { f: ABC });
  const descriptor = fs.openSync(box.path("f"));
  await edit(box, "f", [{ start: A, text: "new" }]);
  fs.closeSync(descriptor);
  assert.equal(box.text("f"), "new\nb\nc\n");
});

await test("names that Windows reserves are refused", { skip: !ON_WINDOWS }, async (t) => {
  const box = scratch(t);
  for (const name of ["nul", "aux.txt", "trail."]) assert.equal((await box.cli(["write", name], "x")).status, 1);
  assert.deepEqual(box.list(), []);
});

await test("another case gets round no rule, and misses no buffer", { skip: !IGNORES_CASE }, async (t) => {
  const box = scratch(t, { ".env": ABC, "app.ts": ABC });
  configure(box, { denyPaths: [".env"] });
  assert.match((await box.cli(["read", ".ENV"])).stderr, /E_FORBIDDEN/);
  const editor = await FakeEditor.start(box);
  editor.open("app.ts");
  editor.type("app.ts", `${ABC}typed\n`);
  await editor.settle();
  await edit(box, "App.ts", [{ start: A, text: "new" }]);
  assert.deepEqual([editor.text("app.ts"), box.text("app.ts")], ["new\nb\nc\ntyped\n", ABC]);
});

await test("a batch that spells one file twice loses no edit", { skip: !IGNORES_CASE }, async (t) => {
  const box = scratch(t, { "f.txt": ABC });
  await edit(box, "f.txt", [
    { start: A, text: "1" },
    { path: "F.TXT", start: C, text: "3" },
  ]);
  assert.equal(box.text("f.txt"), "1\nb\n3\n");
});

await test("a rename may change only the case", async (t) => {
  const box = scratch(t, { "p.txt": ABC });
  assert.equal((await edit(box, "p.txt", [{ op: "rename_file", to: "P.txt" }])).stderr, "");
  assert.equal(box.text("P.txt"), ABC);
  // ntfs-3g lists every name in lower case.
  if (ON_WINDOWS || !IGNORES_CASE) assert.deepEqual(box.list(), ["P.txt"]);
});

await test("a writable file in a read-only folder is edited", { skip: !process.getuid?.() }, async (t) => {
  const box = scratch(t, { "locked/f": ABC });
  fs.chmodSync(box.path("locked"), 0o555);
  await edit(box, "locked/f", [{ start: A, text: "new" }]);
  fs.chmodSync(box.path("locked"), 0o755);
  assert.equal(box.text("locked/f"), "new\nb\nc\n");
});
