import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, B, C, row } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

const CONFIRM = { "../home/.config/hashline-lsp/config.json": '{"confirm": true}' };
const EDIT = { path: "f", ops: [{ start: A, text: "x" }] };

/** The official client as a host. It has roots and forms only if it is given `roots` and `onForm`. */
async function startHost(box, { name = "test", mode = "legacy", roots, onForm, args = [], cwd = box.root } = {}) {
  const capabilities = { ...(roots && { roots: { listChanged: true } }), ...(onForm && { elicitation: { form: {} } }) };
  const client = new Client({ name, version: "1" }, { capabilities, versionNegotiation: { mode } });
  if (roots) client.setRequestHandler("roots/list", () => ({ roots: roots().map((each) => ({ uri: box.uri(each) })) }));
  if (onForm) client.setRequestHandler("elicitation/create", ({ params }) => onForm(params));
  const command = { command: process.execPath, args: [EXECUTABLE, "mcp", ...args], cwd, env: box.env };
  await client.connect(new StdioClientTransport(command));
  box.onDispose(() => client.close());
  const call = async (tool, input, _meta) =>
    (await client.callTool({ name: `hashline_${tool}`, arguments: input, _meta })).content[0].text;
  return { client, call };
}

describe.each([
  ["the 2025 revisions", "legacy"],
  ["revision 2026-07-28", { pin: "2026-07-28" }],
])("in %s", (_, mode) => {
  test("the workspace follows the host's roots", async () => {
    const box = sandbox({ f: ABC, "../tree/f": ABC, "../added/g": "g\n" });
    let roots = [".", "../gone"];
    const { client, call } = await startHost(box, { mode, roots: () => roots });
    expect(await call("read", { path: box.path("../added/g") })).toContain("E_FORBIDDEN");

    roots = ["../tree", "../added"];
    if (mode === "legacy") await client.sendRootsListChanged();
    await call("edit", EDIT);
    expect(box.text("../tree/f")).toBe("x\nb\nc\n");
    expect(box.text("f")).toBe(ABC);
    expect(await call("read", { path: box.path("../added/g") })).toBe(row(1, "g"));
  });

  test("under confirm, with no editor, the host asks with the diff", async () => {
    const box = sandbox({ f: ABC, ...CONFIRM });
    const answers = ["decline", "cancel", "accept"];
    const messages = [];
    const onForm = ({ message }) => (messages.push(message), { action: answers.shift() });
    const { call } = await startHost(box, { mode, onForm, roots: () => ["."] });
    expect(await call("edit", EDIT)).toContain("E_DENIED");
    expect(await call("edit", EDIT)).toContain("E_DENIED");
    expect(box.text("f")).toBe(ABC);
    await call("edit", EDIT);
    expect(box.text("f")).toBe("x\nb\nc\n");
    expect(messages).toEqual(Array(3).fill(expect.stringContaining("-a\n+x\n")));
  });

  test("an approval does not cover lines that changed while the form was open", async () => {
    const box = sandbox({ f: ABC, ...CONFIRM });
    const onForm = () => (box.write("f", "a\ntyped\nc\n"), { action: "accept" });
    const { call } = await startHost(box, { mode, onForm });
    expect(await call("edit", { path: "f", ops: [{ start: A, end: C, text: "x" }] })).toContain("E_STALE_ANCHOR");
    expect(box.text("f")).toBe("a\ntyped\nc\n");
  });
});

test("under confirm, the host asks in the place of Helix, which cannot", async () => {
  const box = sandbox({ f: ABC });
  const editor = await FakeEditor.start(box, { name: "helix", settings: { confirm: true } });
  editor.onQuestion = () => Promise.reject(new ResponseError(ErrorCodes.MethodNotFound, "Method not found"));
  editor.open("f", "a\ntyped\n");
  await editor.settle();
  const messages = [];
  const { call } = await startHost(box, { onForm: ({ message }) => (messages.push(message), { action: "accept" }) });
  await call("edit", EDIT);
  expect(messages).toEqual([expect.stringContaining("+x\n typed")]);
  expect(editor.text("f")).toBe("x\ntyped\n");
});

test("opencode's limit on rows does not get in the way of other reads", async () => {
  const { call } = await startHost(sandbox({ "a.js": "let a;\nfunction f() {}\n" }), { name: "opencode" });
  for (const input of [{ symbols: ["f"] }, { outline: true }, { offset: -1 }])
    expect(await call("read", { path: "a.js", ...input })).toContain(row(2, "function f() {}"));
});

test("--root takes the place of the host's roots", async () => {
  const box = sandbox({ f: ABC, "../other/f": "other\n" });
  const { call } = await startHost(box, { args: ["--root", "."], roots: () => ["../other"] });
  expect(await call("read", { path: "f", limit: 1 })).toContain(row(1, "a"));
});

test("a host that fails to list its roots works in the folder where it started the server", async () => {
  const roots = () => {
    throw new Error("not implemented");
  };
  const { call } = await startHost(sandbox({ f: ABC }), { roots });
  expect(await call("read", { path: "f" })).toContain(row(1, "a"));
});

test("a host that failed to list its roots once is asked again", async () => {
  const answers = [undefined, ["../other"]];
  const { call } = await startHost(sandbox({ f: ABC, "../other/f": "other\n" }), { roots: () => answers.shift() });
  await call("read", { path: "f" });
  expect(await call("read", { path: "f" })).toBe(row(1, "other"));
});

test("a diff that would close the connection is put to the person in part, and says so", async () => {
  const box = sandbox({ f: `${"x".repeat(99)}\n`.repeat(60_000), ...CONFIRM });
  const messages = [];
  const { call } = await startHost(box, { onForm: ({ message }) => (messages.push(message), { action: "accept" }) });
  expect(await call("edit", { path: "f", ops: [{ op: "delete_file" }] })).toContain("Removed f");
  expect(messages[0].slice(-90)).toMatch(/x\n\[The diff goes on for \d+ more characters/);
});

test("the reply to a large batch keeps its id, and one warning of each kind", async () => {
  const names = Array.from({ length: 400 }, (_, i) => `a-file-with-mixed-endings-${i}`);
  const box = sandbox({ ...Object.fromEntries(names.map((name) => [name, "a\r\nb\n"])), "z.json": '["a"]\n', f: ABC });
  const editor = await FakeEditor.start(box);
  editor.open("f", "a\ntyped\n");
  await editor.settle();
  const { call } = await startHost(box);
  const text = await call("edit", { ops: [...names, "z.json", "f"].map((path) => ({ path, find: "a", text: '"' })) });
  expect(text).toMatch(/^Changed 402 of 402 files, 1 not saved\. edit_id \w+\n/);
  for (const warning of ["W_MIXED_EOL", "W_SYNTAX: z.json", "W_UNSAVED: f"]) expect(text).toContain(warning);
});

test("started in the home folder, it says where paths start and writes nothing, unless the host has roots", async () => {
  const box = sandbox({ f: ABC, "../home/f": ABC });
  const lost = await startHost(box, { cwd: box.home });
  expect(await lost.call("read", { path: "f" })).toMatch(/relative paths start in \S+home\..*--root/);
  expect(await lost.call("edit", EDIT)).toMatch(/E_FORBIDDEN.*--root/);
  const guided = await startHost(box, { cwd: box.home, roots: () => ["."] });
  expect(await guided.call("read", { path: "f" })).not.toContain("--root");
});

test.each([
  ["any host", 32_000, {}],
  ["pi", 19_000, {}],
  ["pi", 40_000, { "../home/.config/hashline-lsp/config.json": '{"maxOutputBytes": 40000}' }],
])("a page for %s fills %i bytes, notes included", async (name, most, settings) => {
  const { call } = await startHost(sandbox({ f: `${"é".repeat(40)}\n`.repeat(2000), ...settings }), { name });
  const size = Buffer.byteLength(await call("read", { path: "f" }));
  expect(size).toBeLessThanOrEqual(most);
  expect(size).toBeGreaterThan(most - 2000);
});

test("a page for opencode has fewer than 2,000 lines", async () => {
  const { call } = await startHost(sandbox({ f: "y\n".repeat(3000) }), { name: "opencode" });
  expect(await call("read", { path: "f", limit: 2000 })).toContain("Continue with offset 1901");
});

function withWorktree() {
  const box = sandbox({ f: ABC, "sub/f": ABC });
  const git = "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm t";
  execFileSync("sh", ["-ec", `${git} && git worktree add -q ../tree`], { cwd: box.root, env: box.env });
  return box;
}

test("a project in a subfolder of its repository is that subfolder in a worktree too", async () => {
  const box = withWorktree();
  const { call } = await startHost(box, { cwd: box.path("sub") });
  await call("edit", { ...EDIT, host_cwd: box.path("../tree/sub") });
  expect(box.text("../tree/sub/f")).toBe("x\nb\nc\n");
});

test("a call from a worktree that has been removed does not land in the main checkout", async () => {
  const box = withWorktree();
  const { call } = await startHost(box);
  await call("read", { path: "f", host_cwd: box.path("../tree") });
  fs.rmSync(box.path("../tree"), { recursive: true });
  expect(await call("edit", { ...EDIT, host_cwd: box.path("../tree") })).toContain("E_NOT_FOUND");
});

test("a call from a subagent's worktree works there, and the next call does not", async () => {
  const box = withWorktree();
  const { call } = await startHost(box);
  await call("edit", { ...EDIT, host_cwd: box.path("../tree/sub") });
  await call("edit", { path: "f", ops: [{ start: B, text: "y" }], host_cwd: box.path("sub") });
  expect(box.text("../tree/f")).toBe("x\nb\nc\n");
  expect(box.text("f")).toBe("a\ny\nc\n");
});

test("host_cwd cannot name another project", async () => {
  const box = sandbox({ f: ABC, "../other/f": "other\n" });
  fs.mkdirSync(box.path("../other/.git"));
  const { call } = await startHost(box);
  expect(await call("read", { path: "f", host_cwd: box.path("../other") })).toContain(row(1, "a"));
});

describe("Codex", () => {
  const turn = (values) => ({ "x-codex-turn-metadata": values });

  test("each thread has its own undo", async () => {
    const { call } = await startHost(sandbox({ f: ABC }));
    await call("edit", EDIT, turn({ thread_id: "one" }));
    expect(await call("undo", {}, turn({ thread_id: "two" }))).toContain("E_NOTHING_TO_UNDO");
    expect(await call("undo", {}, turn({ thread_id: "one" }))).toContain("Reverted");
  });

  test("its read-only mode lets only reads through", async () => {
    const box = sandbox({ f: ABC });
    const { call } = await startHost(box);
    const readOnly = turn({ sandbox_mode: "read-only", thread_id: null });
    expect(await call("read", { path: "f" }, readOnly)).toContain(row(1, "a"));
    for (const [tool, input] of Object.entries({ edit: EDIT, write: { path: "n", text: "" }, undo: {} }))
      expect(await call(tool, input, readOnly)).toMatch(/E_FORBIDDEN.*read-only/);
    expect(box.text("f")).toBe(ABC);
  });

  test("its sandbox gives the roots, and the folders that stay read-only", async () => {
    const box = sandbox({ "../tree/f": ABC, "../added/keep": "" });
    const entries = Object.entries({ "../tree": "write", "../added": "write", "../tree/.codex": "read" }).map(
      ([name, access]) => ({ path: { type: "path", path: box.path(name) }, access }),
    );
    const state = { sandboxCwd: box.uri("../tree"), permissionProfile: { file_system: { entries } } };
    const meta = { "codex/sandbox-state-meta": state };
    const { call } = await startHost(box);
    expect(await call("edit", EDIT, meta)).toContain("Edited f");
    expect(await call("write", { path: box.path("../added/n"), text: "" }, meta)).toContain("Created");
    expect(await call("write", { path: ".codex/config.toml", text: "" }, meta)).toContain("E_FORBIDDEN");
    expect(box.exists("../tree/.codex")).toBe(false);
  });
});

test("a host that approves by its own rules is asked about each change, but not in the person's place", async () => {
  const box = sandbox({ f: ABC });
  const questions = [];
  const onForm = ({ _meta }) => (questions.push(_meta["hashline/question"]), { action: "accept" });
  const { call } = await startHost(box, { onForm });
  await call("edit", EDIT, { "hashline/approve": true });
  expect(questions).toEqual([{ paths: [box.path("f")], diff: expect.stringContaining("-a\n+x\n") }]);

  box.write(...Object.entries(CONFIRM)[0]);
  expect(await call("write", { path: "n", text: "" }, { "hashline/approve": true })).toContain("E_DENIED");
});
