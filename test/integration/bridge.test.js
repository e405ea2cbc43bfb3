import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from "vscode-jsonrpc/node";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { A, ABC, B, codes, refusal, row } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { never } from "../support/serve.js";

const TYPED = `${ABC}typed\n`;
const change = (name) => ({ path: name, ops: [{ start: B, text: "x" }] });
const stateFolder = (box) => path.join(box.home, ".local/state/hashline-lsp", os.hostname());
const entries = (box) =>
  fs
    .readdirSync(stateFolder(box))
    .filter((name) => name.endsWith(".json"))
    .map((name) => path.join(stateFolder(box), name));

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
  const [file] = entries(box);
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
  ["runs another version", /9\.9\.9.*restart/, (_, box) => rewriteEntry(box, { protocol: 999, version: "9.9.9" })],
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
  const socket = net.connect(JSON.parse(fs.readFileSync(entries(box)[0], "utf8")).socket);
  const bridge = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
  box.onDispose(() => socket.destroy());
  bridge.listen();
  expect(await refusal(bridge.sendRequest("bridge/buffer", { path: box.path("../outside") }))).toMatchObject({
    code: "E_FORBIDDEN",
  });
  const { revision } = await bridge.sendRequest("bridge/buffer", { path: box.path("f") });
  const splices = [{ span: { start: 1, end: 2 }, text: "x\n" }];
  expect(await refusal(bridge.sendRequest("bridge/apply", { path: box.path("f"), revision, splices }))).toMatchObject({
    code: "E_DENIED",
  });
});
