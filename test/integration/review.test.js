import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { at, nth, numbered, refusal } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { latin1, serve } from "../support/serve.js";

const TEXT = numbered(20);
const PLUGIN = { plugin: { save: true, reload: true, review: true } };
const FIVE = [{ start: nth(5), text: "five" }];
const TWO = [...FIVE, { start: nth(15), text: "" }];

/** `f` is open and `g` is closed. */
async function start(options = PLUGIN, files = {}) {
  const { box, editor } = await serve({ f: TEXT, g: TEXT, ...files }, options);
  editor.open("f");
  await editor.settle();
  const changes = async (params = {}) => (await editor.request("hashline/changes", params)).changes;
  return {
    box,
    editor,
    changes,
    places: async (params) => (await changes(params)).map(({ path, start: first, end }) => `${path}:${first}-${end}`),
    keep: (ids) => editor.request("hashline/keep", { ids }),
    revert: (ids) => editor.request("hashline/revert", { ids }),
    last: (method) => editor.sent(method).at(-1),
  };
}

/** The editor's save also rewrites line 10. */
function formatOnSave(editor) {
  editor.onSave = () => {
    editor.type("f", editor.text("f").replace("line 10", "formatted"));
    editor.save("f");
    return { saved: true };
  };
}

describe("the list", () => {
  test("has each change's place and both texts", async () => {
    const { box, editor, changes } = await start();
    await editor.edit("f", TWO);
    const file = { id: expect.any(Number), turn: expect.any(Number), path: "f", uri: box.uri("f"), state: "pending" };
    expect(await changes()).toEqual([
      { ...file, start: 5, end: 5, old_text: "line 5\n", new_text: "five\n" },
      { ...file, start: 15, end: 14, old_text: "line 15\n", new_text: "" },
    ]);
  });

  test("follows a closed file on disk, and narrows to a path", async () => {
    const { box, editor, places } = await start();
    await editor.batch({ f: FIVE, g: FIVE });
    box.write("g", `new\n${box.text("g")}`);
    expect(await places({ path: box.uri("g") })).toEqual(["g:6-6"]);
  });

  test("has nothing from a dry run, a batch that was rolled back, or an edit that the agent undid", async () => {
    const { box, editor, places } = await start(PLUGIN, { h: TEXT });
    editor.open("h");
    editor.onApplyEdit = (change) =>
      change.textDocument.uri === box.uri("h") ? { applied: false } : editor.apply(change);
    const agent = await startMcp(box);
    await agent.call("edit", { files: ["f", "h"].map((path) => ({ path, ops: FIVE })) });
    await editor.edit("g", TWO, { dry_run: true });
    await agent.call("edit", { path: "g", ops: TWO });
    await agent.call("undo", {});
    expect(await places()).toEqual([]);
  });

  test.each([
    ["in the editor", (editor) => editor.edit("f", FIVE)],
    ["beside it", async (_, box) => (await startMcp(box)).call("edit", { path: "f", ops: FIVE })],
  ])("counts a formatter's change as that of an agent %s", async (_, edit) => {
    const { box, editor, places } = await start();
    formatOnSave(editor);
    await edit(editor, box);
    expect(await places()).toEqual(["f:5-5", "f:10-10"]);
  });

  test("does not count typing that races an edit", async () => {
    const { box, editor, places } = await start();
    editor.onSave = () => (editor.save("f"), editor.type("f", `typed\n${editor.text("f")}`), { saved: true });
    await (await startMcp(box)).call("edit", { path: "f", ops: FIVE });
    expect(await places()).toEqual(["f:6-6"]);
  });

  test.each([
    ["changes", { file: "f" }],
    ["keep", { ids: 1 }],
    ["revert", { id: 1 }],
  ])("%s refuses %j, and does not take it for all", async (name, params) => {
    const { editor } = await start();
    expect((await refusal(editor.request(`hashline/${name}`, params))).code).toBe("E_BAD_SHAPE");
  });
});

describe("keep and revert", () => {
  test("keep leaves the text, and an empty list of ids keeps nothing", async () => {
    const { editor, changes, places, keep } = await start();
    await editor.edit("f", TWO);
    await keep([]);
    await keep([(await changes())[0].id]);
    expect(await places()).toEqual(["f:15-14"]);
    expect(editor.text("f")).toContain("five");
  });

  test("revert is one edit to a buffer, is saved, and covers closed files", async () => {
    const { box, editor, places, revert } = await start();
    await editor.batch({ f: TWO, g: TWO });
    expect(await revert()).toMatchObject({ success: true, reverted: 4 });
    expect(editor.sent("workspace/applyEdit")).toHaveLength(2);
    expect(box.text("f")).toBe(TEXT);
    expect(box.text("g")).toBe(TEXT);
    expect(await places()).toEqual([]);
  });

  test("typing in one hunk refuses the whole revert, and names the place", async () => {
    const { box, editor, revert } = await start();
    await editor.batch({ f: FIVE, g: FIVE });
    editor.type("f", editor.text("f").replace("five", "five typed"));
    expect(await refusal(revert())).toMatchObject({
      code: "E_STALE_ANCHOR",
      message: expect.stringMatching(/^f: .*line 5/),
    });
    expect(box.text("g")).toContain("five");
  });

  test("an id that is gone reverts nothing", async () => {
    const { editor, changes, revert } = await start();
    await editor.edit("f", FIVE);
    expect((await refusal(revert([(await changes())[0].id, 99]))).code).toBe("E_NOT_FOUND");
    expect(editor.text("f")).toContain("five");
  });

  test("a revert asks for no approval, and is someone else's change to the agent", async () => {
    const { editor, revert } = await start({ settings: { confirm: true } });
    await editor.read("f");
    await editor.edit("f", FIVE);
    await revert();
    expect(editor.sent("window/showMessageRequest")).toHaveLength(1);
    const across = [{ start: nth(4), end: nth(6), text: "x" }];
    expect((await refusal(editor.edit("f", across))).code).toBe("E_STALE_ANCHOR");
  });

  test.each(["closed", "open"])("reverting a new file that is %s deletes it", async (state) => {
    const { box, editor, changes, revert } = await start();
    await editor.write("new", "a\nb\n");
    if (state === "open") editor.open("new");
    expect(await changes()).toMatchObject([{ kind: "create", start: 1, end: 2 }]);
    await revert();
    expect(box.exists("new")).toBe(false);
  });

  test("a new file that the person added to is not deleted", async () => {
    const { box, editor, revert } = await start();
    await editor.write("new", "a\n");
    box.write("new", "a\nmine\n");
    expect((await refusal(revert())).code).toBe("E_STALE_ANCHOR");
  });

  test("a deleted file comes back with its mode, and a deleted link as a link", async () => {
    const { box, revert } = await start();
    fs.chmodSync(box.path("g"), 0o750);
    fs.symlinkSync("f", box.path("link"));
    const agent = await startMcp(box);
    await agent.call("read", { path: "g" });
    await agent.call("edit", { ops: ["g", "link"].map((path) => ({ op: "delete_file", path })) });
    expect(box.list()).toEqual(["f"]);
    await until(async () => (await revert()).reverted > 0);
    expect(box.text("g")).toBe(TEXT);
    expect(fs.statSync(box.path("g")).mode & 0o777).toBe(0o750);
    expect(fs.readlinkSync(box.path("link"))).toBe("f");
  });

  test("a deletion stays listed while its name is open as an empty buffer", async () => {
    const { box, editor, revert } = await start();
    await editor.edit("g", [{ op: "delete_file" }]);
    editor.open("g", "\n");
    expect((await revert()).reverted).toBe(1);
    expect(box.text("g")).toBe(TEXT);
  });

  const [remove, write, rename] = [
    (path) => (agent) => agent.edit(path, [{ op: "delete_file" }]),
    (path) => (agent) => agent.write(path, "new\n"),
    (path, to) => (agent) => agent.edit(path, [{ op: "rename_file", to }]),
  ];

  test.each([
    ["a new file in new folders", [write("a/b/new"), write("a/c/new")]],
    ["a rename, and a new file of the old name", [rename("g", "lib/g"), write("g")]],
    ["the same of a private file", [rename("private", "lib/p"), write("private")]],
    ["a chain of renames", [rename("g", "h"), rename("bom", "g")]],
    ["a swap", [rename("g", "t"), rename("private", "g"), rename("t", "private")]],
    ["a file written in place of a private one", [remove("private"), write("private")]],
    ["the same, and then renamed", [remove("private"), write("private"), rename("private", "other")]],
    ["the same, and then deleted", [remove("private"), write("private"), remove("private")]],
    ["a file written in place of one with a BOM", [remove("bom"), write("bom")]],
    ["a file written in place of a link", [remove("link"), write("link")]],
    ["a folder in place of a file", [remove("g"), write("g/index")]],
  ])("reverting all of %s gives the first tree", async (_, steps) => {
    const { box, editor, changes, revert } = await start(PLUGIN, { private: "key\n", bom: "\ufeffa\r\n" });
    fs.chmodSync(box.path("private"), 0o600);
    fs.symlinkSync("f", box.path("link"));
    const tree = () => box.list().map((name) => [name, fs.lstatSync(box.path(name)).mode, box.text(name)]);
    const before = tree();
    for (const step of steps) await step(editor);
    await revert();
    expect(tree()).toEqual(before);
    expect(await changes()).toEqual([]);
  });

  test("typing that is taken back frees its hunk, even after another edit", async () => {
    const { editor, revert } = await start();
    await editor.edit("f", FIVE);
    editor.type("f", editor.text("f").replace("five", "five!"));
    await editor.edit("f", [TWO[1]]);
    editor.type("f", editor.text("f").replace("five!", "five"));
    await revert();
    expect(editor.text("f")).toBe(TEXT);
  });

  test("a rename is reverted apart from the edits that went with it", async () => {
    const { box, editor, changes, places, revert } = await start();
    await editor.edit("g", [...FIVE, { op: "rename_file", to: "sub/h" }]);
    const listed = await changes();
    expect(listed).toMatchObject([
      { kind: "rename", path: "sub/h", from: "g" },
      { path: "sub/h", start: 5 },
    ]);
    await revert([listed[0].id]);
    expect(await places()).toEqual(["g:5-5"]);
    await revert();
    expect(box.text("g")).toBe(TEXT);
  });

  test("old Latin-1 lines go back to the disk under a buffer opened since, which then reloads", async () => {
    const bytes = latin1("café\nb\n");
    const { box, editor, revert } = await start(PLUGIN, { g: bytes });
    await editor.edit("g", [{ start: at(1, latin1("café")), text: "x" }]);
    editor.open("g");
    await revert();
    expect(box.bytes("g")).toEqual(bytes);
    expect(editor.sent("hashline/reload")).toEqual([{ uri: box.uri("g") }]);
  });

  test("the syntax check does not block the way back to a broken file", async () => {
    const { box, editor, revert } = await start({ settings: { syntaxCheck: "block" } }, { "a.js": "f(\n" });
    await editor.edit("a.js", [{ start: at(1, "f("), text: "f();" }]);
    await revert();
    expect(box.text("a.js")).toBe("f(\n");
  });

  test("no agent is offered either", async () => {
    const { editor } = await start();
    const { tools } = await editor.request("hashline/tools", {});
    expect(tools.map(({ name }) => name).join()).not.toMatch(/keep|revert|changes/);
  });
});

describe("a plugin", () => {
  test("hears of a batch once, in place of a message", async () => {
    const { box, editor, last } = await start();
    await (await startMcp(box)).call("edit", { files: ["f", "g"].map((path) => ({ path, ops: TWO })) });
    const ranges = [
      [5, 5],
      [15, 14],
    ];
    expect((await until(() => last("hashline/didEdit"))).files).toEqual([
      { uri: box.uri("f"), path: "f", target: "buffer", ranges },
      { uri: box.uri("g"), path: "g", target: "disk", ranges },
    ]);
    await until(() => last("hashline/didChangeChanges")?.count === 4);
    expect(editor.sent("window/showMessage")).toEqual([]);
  });

  test("hears when the person's undo takes a change off the list", async () => {
    const { box, editor, last } = await start();
    await editor.edit("f", FIVE);
    await until(() => last("hashline/didChangeChanges")?.count === 1);
    editor.type("f", TEXT);
    await until(() => last("hashline/didChangeChanges").count === 0);
    expect(last("hashline/didChangeChanges").uris).toEqual([box.uri("f")]);
  });

  test("can give the agent the person's reason for a rejection", async () => {
    const { box, editor } = await start({ plugin: { confirm: true }, settings: { confirm: true } });
    editor.onConfirm = () => ({ approved: false, reason: "use a constant" });
    const { text } = await (await startMcp(box)).call("edit", { path: "f", ops: FIVE });
    expect(text).toMatch(/E_DENIED.*"use a constant"/);
  });
});

describe("without a plugin", () => {
  const actionsAt = (editor, box, line) => {
    const position = { line: line - 1, character: 0 };
    const range = { start: position, end: position };
    return editor.request("textDocument/codeAction", { textDocument: { uri: box.uri("f") }, range, context: {} });
  };

  test("changes are hints only under changeMarks, and go when they are kept", async () => {
    const { editor, keep, last } = await start({});
    await editor.edit("f", TWO);
    await editor.settle();
    expect(last("textDocument/publishDiagnostics")).toBeUndefined();
    editor.notify("workspace/didChangeConfiguration", { settings: { hashline: { changeMarks: true } } });
    expect((await until(() => last("textDocument/publishDiagnostics"))).diagnostics).toMatchObject([
      { severity: 4, range: { start: { line: 4 } }, message: "The agent changed 1 line, from:\nline 5" },
      { severity: 4, range: { start: { line: 14 } }, message: "The agent deleted 1 line above:\nline 15" },
    ]);
    await keep();
    await until(() => last("textDocument/publishDiagnostics").diagnostics.length === 0);
  });

  test("a code action reverts the change under the cursor", async () => {
    const { box, editor } = await start({});
    await editor.edit("f", TWO);
    const { command } = (await actionsAt(editor, box, 15)).find(({ title }) => title === "Revert the agent's change");
    await editor.command(command.command, ...command.arguments);
    expect(editor.text("f")).toBe(TEXT.replace("line 5", "five"));
  });

  test.each([
    ["deleted g", { op: "delete_file" }],
    ["renamed g to h", { op: "rename_file", to: "h" }],
  ])("a message says that an agent %s", async (words, op) => {
    const { editor, last } = await start({});
    await editor.read("g");
    await editor.edit("g", [op]);
    expect(last("window/showMessage").message).toBe(`hashline: an agent ${words} on disk`);
  });

  test("other lines have no such action", async () => {
    const { box, editor } = await start({});
    await editor.edit("f", TWO);
    expect((await actionsAt(editor, box, 6)).map(({ title }) => title).join()).not.toMatch(/Keep|Revert/);
  });
});

describe("across the bridge", () => {
  test.each([
    ["a large file", numbered(20_000)],
    ["Latin-1", latin1(TEXT.replace("line 6", "café"))],
    ["a BOM, CRLF and no final newline", `\ufeff${TEXT.trimEnd().replaceAll("\n", "\r\n")}`],
  ])("the command line's edit of %s reverts to the same bytes", async (_, content) => {
    const { box, revert } = await start(PLUGIN, { g: content });
    const ops = [
      { start: nth(5), end: nth(7), text: "x" },
      { op: "insert_tail", text: "tail" },
    ];
    expect((await box.cli(["edit"], JSON.stringify({ path: "g", ops }))).status).toBe(0);
    await until(async () => (await revert()).reverted === 2);
    expect(box.bytes("g").equals(Buffer.from(content))).toBe(true);
  });

  test("a stopped editor holds up no edit, and has them all when it wakes", async () => {
    const { box, editor, changes } = await start(PLUGIN, { g: numbered(20_000) });
    const agent = await startMcp(box);
    editor.server.kill("SIGSTOP");
    await agent.call("edit", { path: "g", ops: FIVE });
    await agent.call("edit", { path: "g", ops: [{ start: at(5, "five"), text: "FIVE" }] });
    editor.server.kill("SIGCONT");
    await until(async () => (await changes())[0]?.typed === undefined && (await changes())[0]?.new_text === "FIVE\n");
    expect(await changes()).toMatchObject([{ old_text: "line 5\n" }]);
  });

  test("each editor on the workspace lists the edit", async () => {
    const { box, editor } = await start();
    const other = await FakeEditor.start(box, PLUGIN);
    await editor.edit("f", FIVE);
    await until(() => other.sent("hashline/didEdit").length > 0);
    expect((await other.request("hashline/changes", {})).changes).toMatchObject([{ path: "f", start: 5 }]);
  });
});
