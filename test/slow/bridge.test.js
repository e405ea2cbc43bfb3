import fs from "node:fs";
import path from "node:path";
import { connectToBridge, entryFile, stateFolder } from "../support/bridge-client.js";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { A, ABC, B, codes, refusal, row } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";
import { never } from "../support/serve.js";

const TYPED = `${ABC}typed\n`;
const change = (name) => ({ path: name, ops: [{ start: B, text: "x" }] });

/** An editor with typing in `f` and with `clean` open. */
async function startEditor(box, options) {
  const editor = await FakeEditor.start(box, options);
  editor.open("clean");
  editor.open("f");
  editor.type("f", TYPED);
  await editor.settle();
  return editor;
}

async function start(options, boxOptions) {
  const box = sandbox({ f: ABC, clean: ABC, closed: ABC }, boxOptions);
  const [editor, agent] = await Promise.all([startEditor(box, options), startMcp(box)]);
  return { box, editor, agent };
}

test.each([
  ["an ordinary", "home"],
  ["a very long", "h".repeat(200)],
])("an agent works in the editor's buffers, under %s HOME", async (_, homeName) => {
  const { box, editor, agent } = await start({ plugin: { save: true } }, { homeName });
  box.onDispose(() => (editor.server.kill(), editor.server.exited));
  expect((await agent.call("grep", { pattern: "typed" })).text).toBe(`f\n${row(4, "typed")}`);
  expect((await agent.call("edit", change("f"))).text).toMatch(/in the editor's buffer, not saved.*W_UNSAVED/s);
  expect((await agent.call("edit", change("clean"))).text).toContain("in the editor's buffer, saved");
  expect([editor.text("f"), box.text("f"), box.text("clean")]).toEqual(["a\nx\nc\ntyped\n", ABC, "a\nx\nc\n"]);
  await agent.call("undo", {});
  await agent.call("undo", {});
  expect([editor.text("f"), box.text("clean")]).toEqual([TYPED, ABC]);
});

test("the editor hears of a disk edit from the command line, and can show its diff", async () => {
  const { box, editor } = await start();
  await box.cli(["edit"], JSON.stringify(change("closed")));
  expect((await editor.command("hashline.showLastDiff")).diff).toContain("+++ b/closed");
  expect(editor.sent("window/showMessage")[0].message).toContain("closed on disk");
});

test("with two editors, unsaved changes win, then the most recent use; two sets of changes refuse", async () => {
  const { box, editor: first, agent } = await start();
  const second = await FakeEditor.start(box);
  second.open("f");
  second.open("clean");
  expect((await second.read("f")).content).toContain("typed");
  for (const name of ["f", "clean"]) await agent.call("edit", change(name));
  expect([first.text("f"), second.text("f"), first.text("clean"), second.text("clean")]).toEqual([
    "a\nx\nc\ntyped\n",
    ABC,
    ABC,
    "a\nx\nc\n",
  ]);
  second.type("f", "other\n");
  await second.settle();
  expect((await agent.call("read", { path: "f" })).text).toContain("E_UNSAVED_BUFFER");
});

test("a killed editor is cleared away, and what the agent saw outlives it", async () => {
  const { box, editor, agent } = await start();
  await agent.call("read", { path: "f" });
  editor.server.kill("SIGKILL");
  await editor.server.exited;
  box.write("f", "a\nB\nc\n");
  expect((await agent.call("edit", { path: "f", ops: [{ start: A, end: "3:e60", text: "x" }] })).text).toContain(
    "E_STALE_ANCHOR",
  );
  expect(fs.readdirSync(stateFolder(box))).toEqual([]);
});

function rewriteEntry(box, values) {
  const file = entryFile(box);
  const text = fs.readFileSync(file, "utf8");
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(text), ...values }));
  return () => fs.writeFileSync(file, text);
}

test.each([
  [
    "is stopped with its server",
    /stopped/,
    (editor) => (editor.server.kill("SIGSTOP"), () => editor.server.kill("SIGCONT")),
  ],
  [
    "is stopped while its server runs",
    /stopped/,
    (editor) => {
      let resume;
      const resumed = new Promise((resolve) => (resume = resolve));
      editor.onPing = () => resumed;
      return resume;
    },
  ],
  [
    "has a socket that a sandbox hides",
    /sandbox/,
    (_, box) => rewriteEntry(box, { socket: path.join(stateFolder(box), "hidden.sock") }),
  ],
  [
    "is newer",
    /9\.9\.9.*the agent needs a restart/,
    (_, box) => rewriteEntry(box, { protocol: 999, version: "9.9.9" }),
  ],
  ["is older", /older.*needs a restart/, (_, box) => rewriteEntry(box, { protocol: 1, capabilities: undefined })],
])("when the editor %s, clean files go to the disk and unsaved ones are refused", async (_, reason, block) => {
  const { box, editor, agent } = await start();
  const unblock = block(editor, box);
  const [unsaved, clean] = [await agent.call("edit", change("f")), await agent.call("edit", change("clean"))];
  expect([unsaved.text, clean.text]).toEqual([
    expect.stringMatching(/E_UNSAVED_BUFFER/),
    expect.stringMatching(/on disk.*W_EDITOR_UNREACHABLE/s),
  ]);
  expect(unsaved.text).toMatch(reason);
  expect((await agent.call("grep", { pattern: "a" })).text).toContain("W_NOT_SEARCHED");
  expect(await box.cli(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringMatching(reason) });

  unblock();
  await editor.settle();
  expect([box.text("f"), box.text("clean"), editor.sent("workspace/applyEdit")]).toEqual([ABC, "a\nx\nc\n", []]);
  expect((await agent.call("edit", change("f"))).failed).toBe(false);
});

test("an editor that dies while it has an edit leaves it unconfirmed", async () => {
  const { box, editor, agent } = await start();
  editor.onApplyEdit = () => (editor.server.kill("SIGKILL"), never());
  expect([(await agent.call("edit", change("f"))).text, box.text("f")]).toEqual([
    expect.stringContaining("W_UNCONFIRMED"),
    ABC,
  ]);
});

test("doctor does not blame a sandbox when a silent editor's server ends while it waits", async () => {
  const { box, editor } = await start();
  editor.onPing = () => (editor.server.kill("SIGHUP"), never());
  expect(await box.cliJson(["doctor"])).toMatchObject({ editors: [], problems: [] });
});

test("a socket folder that others can enter is not used, and the language server goes on", async () => {
  const box = sandbox({ f: ABC, clean: ABC });
  fs.mkdirSync(stateFolder(box), { recursive: true });
  fs.chmodSync(stateFolder(box), 0o755);
  const editor = await startEditor(box);
  expect([fs.readdirSync(stateFolder(box)), editor.sent("window/showMessage")[0].message]).toEqual([
    [],
    expect.stringContaining("chmod 700"),
  ]);
  const result = await editor.read("f");
  expect([result.source, codes(result)]).toEqual(["buffer", ["W_EDITOR_UNREACHABLE"]]);
  expect(await box.cli(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("chmod 700") });
});

test("the bridge setting turns it off and on", async () => {
  const { box, editor, agent } = await start({ settings: { bridge: false } });
  expect((await agent.call("read", { path: "f" })).text).not.toContain("typed");
  editor.notify("workspace/didChangeConfiguration", { settings: { hashline: { bridge: true } } });
  await editor.settle();
  expect((await agent.call("read", { path: "f" })).text).toContain("typed");
  expect(fs.statSync(stateFolder(box)).mode & 0o777).toBe(0o700);
});

test("the editor's policy binds an agent beside it, for closed files too", async () => {
  const { box, editor, agent } = await start({ settings: { confirm: true, denyPaths: ["clean"] } });
  expect((await agent.call("read", { path: "clean" })).text).toContain("E_FORBIDDEN");
  editor.onQuestion = () => null;
  for (const name of ["f", "closed"]) expect((await agent.call("edit", change(name))).text).toContain("E_DENIED");
  editor.onQuestion = ({ actions }) => actions[0];
  expect((await agent.call("edit", { files: [change("f"), change("closed")] })).failed).toBe(false);
  expect([editor.sent("window/showMessageRequest").length, box.text("closed")]).toEqual([3, "a\nx\nc\n"]);
});

test("the editor's side enforces its roots and approval, whatever a client believes", async () => {
  const { box, editor } = await start({ settings: { confirm: true } });
  editor.open("../outside", "private\n");
  await editor.settle();
  const bridge = connectToBridge(box);
  expect(await refusal(bridge.sendRequest("bridge/buffer", { path: box.path("../outside") }))).toMatchObject({
    code: "E_FORBIDDEN",
  });
  const { revision } = await bridge.sendRequest("bridge/buffer", { path: box.path("f") });
  const splices = [{ span: { start: 1, end: 2 }, text: "x\n" }];
  expect(await refusal(bridge.sendRequest("bridge/apply", { path: box.path("f"), revision, splices }))).toMatchObject({
    code: "E_DENIED",
  });
});

test("an approval given elsewhere counts only with an editor that has said it cannot ask", async () => {
  const { box, editor } = await start({ settings: { confirm: true } });
  const bridge = connectToBridge(box);
  const ask = () => refusal(bridge.sendRequest("bridge/approve", { paths: [box.path("f")], diff: "" }));
  const apply = () => refusal(applyOverBridge(bridge, box.path("f"), { approvedElsewhere: true }));
  editor.onQuestion = () => null;
  await ask();
  expect((await apply()).code).toBe("E_DENIED");
  editor.onQuestion = () => Promise.reject(new Error("no such request"));
  expect((await ask()).message).toContain("cannot ask");
  expect((await apply()).accepted).toMatchObject({ delivery: "landed" });
});

async function applyOverBridge(bridge, file, more) {
  const { revision } = await bridge.sendRequest("bridge/buffer", { path: file });
  const splices = [{ span: { start: 2, end: 3 }, text: "x\n" }];
  return bridge.sendRequest("bridge/apply", { path: file, revision, splices, isWholeCall: true, ...more });
}

test("a change within a line crosses the bridge as one", async () => {
  const { editor, agent } = await start();
  await agent.call("edit", { path: "f", ops: [{ find: "yp", text: "ap" }] });
  const [{ range }] = editor.sent("workspace/applyEdit")[0].edit.documentChanges[0].edits;
  expect(range.start).toEqual({ line: 3, character: 1 });
});

test("slow editors are asked side by side", async () => {
  const { box, editor, agent } = await start();
  const second = await FakeEditor.start(box);
  second.open("closed");
  await second.settle();
  // Asked in turn, the first would be given up on before the second heard anything.
  editor.onPing = () => until(() => second.sent("workspace/workspaceFolders").length > 0);
  const { text } = await agent.call("edit", { files: [change("clean"), change("closed")] });
  expect(text).not.toContain("W_EDITOR_UNREACHABLE");
  expect(editor.text("clean")).toBe("a\nx\nc\n");
});

test("an editor that waits for a key is busy: nothing is written behind it, and a retry works", async () => {
  const { box, editor, agent } = await start();
  let pressKey;
  editor.onPing = () => new Promise((resolve) => (pressKey = resolve));
  editor.notify("hashline/didChangeBusy", { busy: true });
  await editor.settle();
  expect((await agent.call("edit", change("clean"))).text).toMatch(/E_EDITOR_BUSY.*next key.*Retry/);
  expect(box.text("clean")).toBe(ABC);
  editor.onPing = () => [];
  pressKey();
  await editor.settle();
  expect((await agent.call("edit", change("clean"))).text).toContain("in the editor's buffer");
});

test("an editor refuses a call that it does not know", async () => {
  const { box } = await start();
  const call = connectToBridge(box).sendRequest("bridge/call", { name: "from/the/future", params: {} });
  expect((await refusal(call)).code).toBe("E_UNSUPPORTED");
});
