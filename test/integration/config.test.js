import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, codes, refusal } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { serve } from "../support/serve.js";

const CONFIG = "../home/.config/hashline-lsp/config.json";
const X = [{ start: A, text: "x" }];

const codeOf = async (request) => (await refusal(request)).code;

test("broken rules stop every request, while hints, lenses and doctor go on", async () => {
  const { editor, box } = await serve({ [CONFIG]: '{\n  "denyPaths": ["g"\n}' });
  const { uri } = editor.open("f");
  for (const request of [editor.read("f"), editor.grep("a"), editor.edit("f", X), editor.write("g", "x")].map(refusal))
    expect(await request).toMatchObject({ code: "E_SETTINGS", message: expect.stringMatching(/config\.json.*line 3/) });
  const range = { start: { line: 0, character: 0 }, end: { line: 3, character: 0 } };
  expect(await editor.request("textDocument/inlayHint", { textDocument: { uri }, range })).not.toEqual([]);
  expect(await editor.request("textDocument/codeLens", { textDocument: { uri } })).not.toEqual([]);
  expect((await box.cliJson(["doctor"])).problems).toContainEqual(expect.stringMatching(/config\.json.*line 3/));

  box.write(CONFIG, '{"denyPaths": ["g"]}');
  expect(codes(await editor.read("f"))).toEqual([]);
});

test("a first rule with a typo is not covered by there having been none", async () => {
  const { editor, box } = await serve();
  await editor.read("f");
  box.write(CONFIG, '{"denyPaths": ["f"');
  expect(await codeOf(editor.read("f"))).toBe("E_SETTINGS");
});

test.each(["", '{"denyPaths": [', '{"denyPaths": "h"}'])(
  "after %j the last good rules hold, with a warning",
  async (text) => {
    const { editor, box } = await serve({ g: ABC, [CONFIG]: '{"denyPaths": ["g"]}' });
    box.write(CONFIG, text);
    expect(await codeOf(editor.read("g"))).toBe("E_FORBIDDEN");
    expect(codes(await editor.read("f"))).toEqual(["W_SETTINGS"]);
  },
);

describe("an editor with a bad rule", () => {
  test("binds the agents beside it, in its own workspace only", async () => {
    const { editor, box } = await serve({ "../other/g": ABC }, { name: "Neovim", settings: { denyPaths: "*.pem" } });
    await editor.settle();
    for (const args of [
      ["read", "f"],
      ["grep", "a"],
    ])
      expect((await box.cli(args)).stderr).toMatch(/E_SETTINGS.*Neovim.*initializationOptions.*denyPaths/);
    expect((await box.cli(["read", "g", "--root", box.path("../other")])).status).toBe(0);
  });

  test("asks for approval, if the rule is confirm", async () => {
    const { editor } = await serve({}, { settings: { confirm: "always" } });
    editor.onQuestion = () => null;
    expect(await codeOf(editor.edit("f", X))).toBe("E_DENIED");
  });
});

describe("a config file under XDG_CONFIG_HOME", () => {
  const XDG_CONFIG = "../xdg/hashline-lsp/config.json";

  /** Runs once with the variable, and then starts a server without it. */
  async function afterRunWith(config, files = {}) {
    const box = sandbox({ f: ABC, g: ABC, [XDG_CONFIG]: JSON.stringify(config), ...files });
    await box.cli(["read", "g"], "", { env: { XDG_CONFIG_HOME: box.path("../xdg") } });
    return { box, editor: await FakeEditor.start(box) };
  }

  test("binds a run that lacks the variable, as it changes", async () => {
    const { box, editor } = await afterRunWith({ denyPaths: ["f"], autoRead: false });
    expect(await codeOf(editor.read("f"))).toBe("E_FORBIDDEN");
    expect((await box.cliJson(["doctor"])).settings).toMatchObject({ denyPaths: ["f"], autoRead: false });
    box.write(XDG_CONFIG, '{"denyPaths": ["g"]}');
    expect(await codeOf(editor.read("g"))).toBe("E_FORBIDDEN");
  });

  test("lifts no rule and opens no folder", async () => {
    const lax = { denyPaths: ["!f"], confirm: false, secretScan: [], allowPaths: ["~"] };
    const { box, editor } = await afterRunWith(lax, { [CONFIG]: '{"denyPaths": ["f"], "confirm": true}' });
    expect(await codeOf(editor.read("f"))).toBe("E_FORBIDDEN");
    const { settings } = await box.cliJson(["doctor"]);
    expect(settings).toMatchObject({
      confirm: true,
      allowPaths: [],
      secretScan: expect.arrayContaining(["AGENTS.md"]),
    });
  });

  test("is not displaced by another one", async () => {
    const { box, editor } = await afterRunWith({ denyPaths: ["f"] }, { "../lax/hashline-lsp/config.json": "{}" });
    await box.cli(["read", "g"], "", { env: { XDG_CONFIG_HOME: box.path("../lax") } });
    expect(await codeOf(editor.read("f"))).toBe("E_FORBIDDEN");
  });

  test("cannot be written by a run that lacks the variable", async () => {
    const { editor } = await afterRunWith({}, { [CONFIG]: '{"allowPaths": [".."]}' });
    expect(await codeOf(editor.edit(XDG_CONFIG, [{ op: "insert_head", text: "x" }]))).toBe("E_FORBIDDEN");
  });

  test("stops a run that cannot read it", async () => {
    const { box } = await afterRunWith({ confirm: "always" });
    expect((await box.cli(["read", "g"])).stderr).toMatch(/E_SETTINGS.*xdg.*confirm/);
  });

  test("is missed aloud when it goes, until a run with the variable has seen that", async () => {
    const { box, editor } = await afterRunWith({ denyPaths: ["f"] });
    fs.rmSync(box.path(XDG_CONFIG));
    expect(codes(await editor.read("f"))).toEqual(["W_SETTINGS"]);
    await box.cli(["read", "g"], "", { env: { XDG_CONFIG_HOME: box.path("../xdg") } });
    expect(codes(await editor.read("f"))).toEqual([]);
  });
});
