import fs from "node:fs";
import os from "node:os";
import { jest } from "@jest/globals";
import { Workspace } from "../../server/config/workspace.ts";
import { Buffers } from "../../server/editors/lsp/buffers.ts";
import { LspEditor } from "../../server/editors/lsp/lsp-editor.ts";
import { saveEdit } from "../../server/editors/lsp/saving.ts";
import { Screen } from "../../server/editors/lsp/screen.ts";
import { planBetween } from "../../server/text/plan-between.ts";
import { sandbox } from "../support/sandbox.js";
import { latin1 } from "../support/serve.js";

const TEXT = "café\nb\nc\n";
const TRAITS = { name: "Fake", appliesEdits: true, plugin: { save: true } };
const UNCHANGED = { behind: false, diskChanged: false, unsaved: false };

// In process and on a stopped clock, so that a request meets the half-saved file on every machine.
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers().restoreAllMocks());

function open(stored = TEXT) {
  const box = sandbox({ f: stored });
  const [path, uri, buffers, said] = [box.path("f"), box.uri("f"), new Buffers(), []];
  buffers.open({ uri, version: 1, text: TEXT });
  // A workspace reads the config file, which must not be the developer's own.
  jest.spyOn(os, "homedir").mockReturnValue(box.home);
  jest.replaceProperty(process, "env", box.env);
  const connection = { onRequest() {}, sendNotification: async (_, { message }) => said.push(message) };
  const [screen, workspace] = [new Screen(connection, TRAITS, "id"), new Workspace([box.root])];
  const editor = new LspEditor({ connection, buffers, screen, traits: TRAITS, workspace });
  return {
    box,
    said,
    buffer: buffers.at(path),
    state: () => editor.buffer(path),
    type: (text) => buffers.update(uri, (buffer) => buffer.change([{ text }], 2)),
    finishSave: (content = stored) => {
      box.write("f", content);
      buffers.saved(uri);
    },
  };
}

describe.each([
  ["emptied", (box) => box.write("f", "")],
  ["half written", (box) => box.write("f", box.bytes("f").subarray(0, 7))],
  ["moved away", (box) => fs.renameSync(box.path("f"), box.path("f~"))],
])("a file that is %s", (_, startSave) => {
  test.each([
    ["UTF-8", TEXT],
    ["a BOM and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
    ["Latin-1", latin1(TEXT)],
  ])("by a save has not changed under its buffer: %s", async (__, stored) => {
    const { box, said, state, finishSave } = open(stored);
    startSave(box);
    const asked = state();
    finishSave();
    expect(await asked).toMatchObject(UNCHANGED);
    expect(said).toEqual([]);
  });

  test("by a save of typing raises no alarm", async () => {
    const { box, said, state, type, finishSave } = open();
    type(`typed\n${TEXT}`);
    box.write("f", `typed\n${TEXT}`);
    startSave(box);
    const asked = state();
    finishSave(`typed\n${TEXT}`);
    expect(await asked).toMatchObject(UNCHANGED);
    expect(said).toEqual([]);
  });

  test("for good has changed, and is waited for only once", async () => {
    const { box, state } = open();
    startSave(box);
    const asked = state();
    await jest.advanceTimersByTimeAsync(250);
    expect(await asked).toMatchObject({ diskChanged: true, behind: box.exists("f") });
    expect(await state()).toMatchObject({ diskChanged: true });
  });

  test("by a second save is not the result of an agent's edit", async () => {
    const { box, buffer, type, finishSave } = open();
    const [before, edited] = [buffer.lines, `new\n${TEXT}`];
    type(edited);
    buffer.tookEdit(undefined, { afterTyping: false });
    const edit = { buffer, plan: planBetween(before, buffer.lines), diskBefore: buffer.disk.lines };
    async function sendRequest() {
      finishSave(edited);
      startSave(box);
      setTimeout(finishSave, 10, edited);
      return { saved: true };
    }

    const saving = saveEdit(edit, { sendRequest }, TRAITS, { save: "clean" });
    await jest.advanceTimersByTimeAsync(10);
    const { saved, lines } = await saving;
    expect([saved, lines.bytes.toString()]).toEqual([true, edited]);
  });
});

test("a file that is still growing after the wait is refused", async () => {
  const { box, state } = open();
  box.write("f", "");
  const asked = state().catch((error) => error);
  box.write("f", "café\n");
  await jest.advanceTimersByTimeAsync(250);
  expect(await asked).toMatchObject({ code: "E_EDITOR_BUSY" });
});

test("other text on disk is not waited for", async () => {
  const { box, state } = open();
  box.write("f", "other\n");
  expect(await state()).toMatchObject({ behind: true });
});
