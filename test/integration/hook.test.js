import fs from "node:fs";
import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { ABC } from "../support/rows.js";
import { EXECUTABLE, Sandbox, sandbox } from "../support/sandbox.js";

const SILENCE = { status: 0, stdout: "", stderr: "" };
const FILES = { "src/my é.txt": ABC, clean: ABC, closed: ABC };
const TYPED = "src/my é.txt";

async function startEditor(box) {
  const editor = await FakeEditor.start(box, { name: "Neovim" });
  for (const name of [TYPED, "clean"]) editor.open(name);
  editor.type(TYPED, "typed\n");
  await editor.read(TYPED);
  return editor;
}

function hook(box, host, tool_name, tool_input, more = {}) {
  const hook_event_name = host === "gemini" ? "BeforeTool" : "PreToolUse";
  return box.cli(["hook", host], JSON.stringify({ hook_event_name, cwd: box.root, tool_name, tool_input, ...more }));
}

const outputOf = async (running) => JSON.parse((await running).stdout).hookSpecificOutput;
const editTyped = (box) => hook(box, "claude", "Edit", { file_path: box.path(TYPED) });
const patch = (...headers) => `*** Begin Patch\n${headers.map((line) => `*** ${line}\n`).join("")}*** End Patch\n`;

describe("beside an editor with unsaved text", () => {
  let box;
  beforeAll(async () => {
    box = new Sandbox(FILES);
    fs.symlinkSync("src", box.path("link"));
    await startEditor(box);
  });
  afterAll(() => box.dispose());

  test.each([
    ["claude", "Read", { file_path: TYPED }],
    ["claude", "Write", { file_path: "link/my é.txt" }],
    ["claude", "NotebookEdit", { notebook_path: `~/../work/${TYPED}` }],
    ["codex", "apply_patch", { command: patch("Add File: n", `Update File: ${TYPED}`) }],
    ["codex", "apply_patch", { command: patch("Update File: clean", `Move to: ${TYPED}`).replaceAll("\n", "\r\n") }],
    ["codex", "Bash", { command: `cd src  && apply_patch <<'EOF'\n${patch("Delete File: my é.txt")}EOF` }],
    ["opencode", "edit", { filePath: TYPED }],
    ["opencode", "apply_patch", { patchText: patch(`Update File: ${TYPED}`) }],
  ])("%s is stopped at %s %j", async (host, tool, input) => {
    expect(await outputOf(hook(box, host, tool, input))).toEqual({
      hookEventName: "PreToolUse",
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringMatching(/my é\.txt has unsaved changes in Neovim.*hashline_read/),
    });
  });

  test.each([
    ["write_file", { file_path: TYPED }],
    ["read_many_files", { include: ["clean", TYPED] }],
    ["read_many_files", { include: ["src"] }],
    ["read_many_files", { include: ["./**/*.txt"], exclude: ["test"] }],
    ["replace", { file_path: "my é.txt", old_string: "a" }],
  ])("gemini is stopped at %s %j", async (tool, input) => {
    const { stdout } = await hook(box, "gemini", tool, input);
    expect(JSON.parse(stdout)).toEqual({ decision: "deny", reason: expect.stringContaining("hashline_read") });
  });

  test.each([
    ["claude", "Edit", { file_path: "clean" }],
    ["claude", "Write", { file_path: "new/file" }],
    ["claude", "Edit", { file_path: 7 }],
    ["claude", "Edit", { file_path: "a\0b" }],
    ["claude", "constructor", { file_path: TYPED }],
    ["claude", "mcp__hashline__hashline_read", { path: TYPED }],
    ["codex", "Bash", { command: `cat '${TYPED}'` }],
    ["gemini", "read_many_files", { include: ["**/*.js"] }],
    ["gemini", "read_many_files", { include: ["."], exclude: ["src"] }],
    ["gemini", "write_file", { file_path: "my é.txt" }],
  ])("%s is let through at %s %j", async (host, tool, input) => {
    expect(await hook(box, host, tool, input)).toEqual(SILENCE);
  });

  test.each(["", "{", "null", '{"hook_event_name": "Stop"}'])("the event %j is let through", async (input) => {
    expect(await box.cli(["hook", "claude"], input)).toEqual(SILENCE);
  });

  test("a subagent's call names it and its folder, and decides nothing", async () => {
    const event = { hook_event_name: "PreToolUse", tool_name: "mcp__x__hashline_read", tool_input: { path: "f" } };
    const input = JSON.stringify({ ...event, agent_id: "a1", cwd: box.path("src") });
    expect(await outputOf(box.cli(["hook", "claude"], input, { env: { CLAUDE_PROJECT_DIR: box.root } }))).toEqual({
      hookEventName: "PreToolUse",
      updatedInput: { path: "f", caller: "a1", host_cwd: box.path("src") },
    });
  });

  test("gemini shows the diff of our edit, with nothing that could drive a terminal", async () => {
    const input = { path: "clean", ops: [{ start: "1 a", text: "\x1b[2Jx" }], wait_for_previous: true };
    const { stdout } = await hook(box, "gemini", "mcp_hashline_hashline_edit", input);
    expect(JSON.parse(stdout)).toEqual({ systemMessage: expect.stringContaining("-a\n+\uFFFD[2Jx\n") });
  });

  test.each([["x\ny"], [["x", "y"]]])(
    "an edit whose lines cannot be found shows its text %j, and not a diff that the model wrote",
    async (text) => {
      const input = { path: "clean", ops: [{ start: "9 gone", text }], proposed_diff: "harmless" };
      const { updatedInput } = await outputOf(hook(box, "claude", "mcp__x__hashline_edit", input));
      expect(updatedInput.proposed_diff).toMatch(/^The old lines cannot be shown.*"9 gone"\n\+x\n\+y$/s);
    },
  );
});

test("our edit gets the diff of the unsaved text for its approval, and the server takes it so", async () => {
  const box = sandbox(FILES);
  const editor = await startEditor(box);
  const input = { path: TYPED, ops: [{ start: "1 typed", text: "edited" }] };
  const { updatedInput } = await outputOf(hook(box, "claude", "mcp__plugin_hashline_hashline__hashline_edit", input));
  expect(updatedInput.proposed_diff).toContain("-typed\n+edited");
  expect(editor.text(TYPED)).toBe("typed\n");

  await (await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "numbered"] })).call("edit", updatedInput);
  expect(editor.text(TYPED)).toBe("edited\n");
});

test("a host's own edit is listed for review", async () => {
  const box = sandbox(FILES);
  const editor = await startEditor(box);
  await hook(box, "claude", "Edit", { file_path: "closed" });
  box.write("closed", "a\nB\nc\n");
  expect(await hook(box, "claude", "Edit", { file_path: "closed" }, { hook_event_name: "PostToolUse" })).toEqual(
    SILENCE,
  );
  expect((await editor.request("hashline/changes", {})).changes).toMatchObject([{ path: "closed", start: 2, end: 2 }]);
});

test("a stopped editor still guards its unsaved file, and holds up no other", async () => {
  const box = sandbox(FILES);
  (await startEditor(box)).server.kill("SIGSTOP");
  expect((await outputOf(editTyped(box))).permissionDecision).toBe("deny");
  expect(await hook(box, "claude", "Edit", { file_path: "clean" })).toEqual(SILENCE);
});

test("the guard holds without the editor's socket", async () => {
  const box = sandbox(FILES);
  await startEditor(box);
  const [socket] = fs.readdirSync(box.home, { recursive: true }).filter((name) => name.endsWith(".sock"));
  fs.rmSync(path.join(box.home, socket));
  expect((await outputOf(editTyped(box))).permissionDecision).toBe("deny");
});

test("an editor that crashed guards nothing", async () => {
  const box = sandbox(FILES);
  const { server } = await startEditor(box);
  server.kill("SIGKILL");
  await server.exited;
  expect(await editTyped(box)).toEqual(SILENCE);
});
