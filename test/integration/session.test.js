import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, at, B, C, codes, numbered, refusal } from "../support/rows.js";
import { EXECUTABLE, sandbox, until } from "../support/sandbox.js";
import { serve } from "../support/serve.js";

const X = [{ start: A, text: "x" }];
const CONFIG = "../home/.config/hashline-lsp/config.json";
const lines = (from, to, character = 0) => ({ start: { line: from, character: 0 }, end: { line: to, character } });
const messages = (editor) => editor.sent("window/showMessage").map(({ message }) => message);

describe("showing anchors", () => {
  test("lenses cover the first 5,000 lines, and hints the lines asked for", async () => {
    const { editor } = await serve({ f: numbered(6000).replaceAll("\n", "\r\n") });
    const textDocument = editor.open("f");
    const lenses = await editor.request("textDocument/codeLens", { textDocument });
    expect([lenses.length, lenses[4999].command.title]).toEqual([5000, at(5000, "line 5000")]);
    const hints = await editor.request("textDocument/inlayHint", { textDocument, range: lines(5998, 7000) });
    expect(hints).toMatchObject(
      [5999, 6000].map((n) => ({ label: at(n, `line ${n}`), position: { line: n - 1, character: 0 } })),
    );
  });

  test("the code action gives the selection", async () => {
    const { editor } = await serve();
    const textDocument = editor.open("f");
    const actionFor = async (range) =>
      (await editor.request("textDocument/codeAction", { textDocument, range, context: { diagnostics: [] } }))[0];
    expect((await actionFor(lines(0, 2))).title).toBe(`f ${A} ${B}`);
    const { command } = await actionFor(lines(1, 2, 1));
    expect(await editor.command(command.command, ...command.arguments)).toBe(`f ${B} ${C}`);
  });

  test("toggleAnchors turns both off and on, and has the editor refresh", async () => {
    const { editor } = await serve(
      {},
      { workspace: { codeLens: { refreshSupport: true }, inlayHint: { refreshSupport: true } } },
    );
    const textDocument = editor.open("f");
    for (const count of [0, 3]) {
      await editor.command("hashline.toggleAnchors");
      expect(await editor.request("textDocument/codeLens", { textDocument })).toHaveLength(count);
      expect(await editor.request("textDocument/inlayHint", { textDocument, range: lines(0, 9) })).toHaveLength(count);
    }
    expect([
      editor.sent("workspace/codeLens/refresh").length,
      editor.sent("workspace/inlayHint/refresh").length,
    ]).toEqual([2, 2]);
  });
});

test("each request is a command, a disk edit is announced, and showLastDiff opens its diff", async () => {
  const { editor } = await serve();
  const { diff } = await editor.command("hashline.edit", { path: "f", ops: X });
  expect((await editor.command("hashline.grep", { pattern: "x" })).count).toBe(1);
  expect(await editor.command("hashline.tools")).toEqual(await editor.request("hashline/tools", {}));
  await editor.command("hashline.showLastDiff");
  expect(fs.readFileSync(fileURLToPath(editor.sent("window/showDocument")[0].uri), "utf8")).toBe(diff);
  expect(messages(editor)).toEqual(["hashline: an agent edited f on disk"]);
  expect(await refusal(editor.command("hashline.nothing"))).toMatchObject({ code: "E_BAD_SHAPE" });
});

describe("settings", () => {
  const isDenied = async (editor, path) => (await refusal(editor.read(path))).code === "E_FORBIDDEN";

  test("come from the config file, then initializationOptions, then the section, all live", async () => {
    const box = sandbox({ f: ABC, g: ABC, [CONFIG]: '\ufeff{"denyPaths": ["f"], "autoRead": false}\r\n' });
    const editor = await FakeEditor.start(box, { settings: { autoRead: true }, workspace: { configuration: true } });
    expect([await isDenied(editor, "f"), (await editor.edit("g", X)).content]).toEqual([
      true,
      expect.stringContaining("|x"),
    ]);
    box.write(CONFIG, '{"denyPaths": ["g"]}');
    expect([await isDenied(editor, "f"), await isDenied(editor, "g")]).toEqual([false, true]);
    editor.configuration = { denyPaths: [] };
    editor.notify("workspace/didChangeConfiguration", { settings: null });
    expect(await isDenied(editor, "g")).toBe(false);
    editor.notify("workspace/didChangeConfiguration", { settings: { hashline: { denyPaths: ["f"] } } });
    expect(await isDenied(editor, "f")).toBe(true);
  });

  test("a bad value is reported and costs only its own key", async () => {
    const { editor } = await serve({ g: ABC }, { settings: { confirm: "yes", denyPaths: ["g"], colour: 1 } });
    expect([await isDenied(editor, "g"), codes(await editor.read("f"))]).toEqual([true, ["W_SETTINGS", "W_SETTINGS"]]);
    expect(messages(editor)[0]).toContain('"confirm" must be true or false');
  });

  test("toggleAutoRead is stored beside the other keys, but never over a broken file", async () => {
    const { editor, box } = await serve({ g: ABC, [CONFIG]: '{"denyPaths": ["g"]}' }, { settings: { autoRead: true } });
    await editor.command("hashline.toggleAutoRead");
    expect([JSON.parse(box.text(CONFIG)), (await editor.edit("f", X)).content]).toEqual([
      { denyPaths: ["g"], autoRead: false },
      undefined,
    ]);
    box.write(CONFIG, '{"denyPaths": [');
    expect([(await refusal(editor.command("hashline.toggleAutoRead"))).code, box.text(CONFIG)]).toEqual([
      "E_IO",
      '{"denyPaths": [',
    ]);
    expect(await isDenied(editor, "g")).toBe(true);
  });
});

test("workspace folders come and go", async () => {
  const { editor, box } = await serve({ "../second/g": ABC });
  const folders = [{ uri: box.uri("../second"), name: "second" }];
  editor.notify("workspace/didChangeWorkspaceFolders", { event: { added: folders, removed: [] } });
  expect((await editor.grep("a", { output_mode: "file" })).files).toEqual([box.path("../second/g"), "f"]);
  editor.notify("workspace/didChangeWorkspaceFolders", { event: { added: [], removed: folders } });
  expect(await refusal(editor.read("../second/g"))).toMatchObject({ code: "E_FORBIDDEN" });
});

describe("the server ends", () => {
  const litter = (box) => fs.readdirSync(box.home, { recursive: true }).filter((name) => /\.(sock|json)$/.test(name));

  test.each([
    ["on shutdown and exit", 0, async (editor) => (await editor.request("shutdown"), editor.notify("exit"))],
    ["when its input closes", 1, (editor) => editor.server.stdin.end()],
    ["on SIGTERM", 143, (editor) => editor.server.kill()],
  ])("%s, leaving nothing behind", async (_, status, end) => {
    const { editor, box } = await serve();
    expect(litter(box)).toHaveLength(2);
    await end(editor);
    expect([await editor.server.exited, litter(box)]).toEqual([status, []]);
  });

  test("when the editor's process dies", async () => {
    const box = sandbox();
    const parent = box.spawn("sleep", ["60"]);
    const editor = await FakeEditor.start(box, { initialize: { processId: parent.pid } });
    parent.kill();
    expect(await editor.server.exited).toBe(1);
  });

  test("when nobody reads its replies any more", async () => {
    const { editor, box } = await serve();
    editor.server.stdout.destroy();
    editor.read("f").catch(() => {});
    expect([await editor.server.exited, litter(box)]).toEqual([1, []]);
  });

  test("only after answering what it was sent, garbage included", async () => {
    const box = sandbox({ f: ABC });
    const server = box.spawn(process.execPath, [EXECUTABLE, "--stdio"]);
    let output = "";
    server.stdout.on("data", (chunk) => (output += chunk));
    const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
    const bodies = [
      request(1, "initialize", { rootUri: box.uri("."), capabilities: {} }),
      "{not json",
      request(2, "hashline/edit", { path: "f", ops: X }),
    ];
    server.stdin.end(bodies.map((body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`).join(""));
    await until(() => server.stdout.closed);
    expect(output).toContain('"status":"applied"');
  });
});
