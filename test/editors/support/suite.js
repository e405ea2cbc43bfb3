import fs from "node:fs";
import { startMcp } from "../../support/mcp-client.js";
import { nth, numbered } from "../../support/rows.js";
import { sandbox, until } from "../../support/sandbox.js";
import { CASES } from "./suite-cases.js";
import { race, RACE_TEXT, RACE_TYPING } from "./suite-race.js";

export const FILE = "notes.txt";
export const SAVED = "in the editor's buffer, saved";
export const NOT_SAVED = "in the editor's buffer, not saved";

/** So that a busy machine cannot make an auto-save too late to be reported. */
export const PATIENT = { settings: { autoSaveWaitMs: 5000 } };

const SEVERAL_OPS = [
  { op: "insert_head", text: "first new\nsecond new" },
  { start: nth(3), text: "changed" },
  { start: nth(8), end: nth(9), text: "" },
];
const AFTER_SEVERAL_OPS = `first new\nsecond new\n${numbered(7).replace("line 3", "changed")}line 10\n`;

/**
 * What every editor must do, with the official MCP client as the agent.
 *
 * `driver.start(box, file, { settings, autoSave })` opens the file with the configuration that `setup` prints, and
 * gives `{ terminal, goToLine, startTyping, stopTyping, undo, save, showLastDiff }`, which all press real keys.
 * `autoSave` concerns only Helix.
 */
export function editorSuite(driver) {
  async function open(text, options) {
    const box = sandbox({ [FILE]: text });
    return { box, ...(await startEditorAndAgent(driver, box, FILE, options)) };
  }

  test.each(CASES)("saves the exact bytes: $title", async ({ title, file = FILE, link, before, ops, after }) => {
    const box = sandbox({ [file]: before });
    if (link) fs.symlinkSync(file, box.path(link));
    const { agent } = await startEditorAndAgent(driver, box, link ?? file, {
      ...PATIENT,
      autoSave: driver.needsAutoSaveFor?.includes(title),
    });
    await agent.call("read", { path: file });

    expect((await agent.call("edit", { path: file, ops })).text).toContain(SAVED);
    expect(box.bytes(file).toString("latin1")).toBe(Buffer.from(after).toString("latin1"));
    expect(fs.lstatSync(box.path(link ?? file)).isSymbolicLink()).toBe(link !== undefined);
  });

  test("edits to a clean buffer reach the screen and the disk with no key pressed", async () => {
    const { box, editor, edit } = await open(numbered(3));

    expect(await edit({ start: nth(2), text: "first edit" })).toContain(SAVED);
    expect(box.text(FILE)).toBe("line 1\nfirst edit\nline 3\n");
    expect(await edit({ start: nth(3), text: "second edit" })).toContain(SAVED);
    expect(box.text(FILE)).toBe("line 1\nfirst edit\nsecond edit\n");
    await editor.terminal.expectScreen("second edit");
  });

  test("an edit to an unsaved buffer is on screen and on disk without the typing, and undo reverts it alone", async () => {
    const { box, editor, agent, edit } = await open(numbered(3));
    await typeAt(editor, 1, "typed ");
    await untilAgentSees(agent, FILE, "typed line 1");

    expect(await edit({ start: nth(3), text: "by the agent" })).toContain(SAVED);
    await editor.terminal.expectScreen("by the agent", "typed line 1");
    expect(box.text(FILE)).toBe("line 1\nline 2\nby the agent\n");

    await editor.undo();
    await editor.save();
    await expectDisk(box, FILE, `typed ${numbered(3)}`);
  });

  test("one undo reverts a several-op edit, and not the edit before it", async () => {
    const { box, editor, edit } = await open(numbered(10), PATIENT);
    expect(await edit({ op: "insert_tail", text: "earlier" })).toContain(SAVED);
    expect(await edit(...SEVERAL_OPS)).toContain(SAVED);
    expect(box.text(FILE)).toBe(`${AFTER_SEVERAL_OPS}earlier\n`);

    await editor.undo();
    await editor.save();
    await expectDisk(box, FILE, `${numbered(10)}earlier\n`);
  });

  test("an edit of 10,000 ops to a large buffer is confirmed", async () => {
    const { box, editor, edit } = await open(numbered(50_000), PATIENT);
    const ops = Array.from({ length: 10_000 }, (_, i) => ({ start: nth(5 * i + 5), text: "x\ny" }));

    expect(await edit(...ops)).toContain("Edited notes.txt in the editor's buffer");
    await editor.save();
    await expectDisk(box, FILE, numbered(50_000).replaceAll(/^line \d*[05]$/gm, "x\ny"));
  });

  test("the cursor stays on its text", async () => {
    const { box, editor, agent, edit } = await open(numbered(10));
    await editor.goToLine(5);
    await editor.startTyping();
    await editor.terminal.type("before ");
    await untilAgentSees(agent, FILE, "before line 5");

    expect(await edit(...SEVERAL_OPS)).toContain("in the editor's buffer");
    await editor.terminal.type("after ");
    await editor.stopTyping();
    await editor.save();
    await expectDisk(box, FILE, AFTER_SEVERAL_OPS.replace("line 5", "before after line 5"));
  });

  test("showLastDiff shows the last edit's diff", async () => {
    const { editor, edit } = await open(numbered(3));
    await edit({ start: nth(2), text: "by the agent" });

    await editor.showLastDiff();
    await editor.terminal.expectScreen(/-line 2.*\n.*\+by the agent/);
  });

  test("while the person types above them, 200 edits land on their own lines or are refused", async () => {
    const { box, editor, agent } = await open(RACE_TEXT);
    await editor.goToLine(1);
    await editor.startTyping();
    const rounds = await race({ box, agent, terminal: editor.terminal, path: FILE });
    await editor.stopTyping();
    await editor.save();

    const landed = rounds.filter(({ reply }) => reply.startsWith(`Edited ${FILE} in the editor's buffer`));
    const refused = rounds.filter(({ reply }) => /^Failed, (E_STALE_ANCHOR|E_EDITOR_REFUSED)/.test(reply));
    const others = rounds.filter((round) => !landed.includes(round) && !refused.includes(round));
    expect(others.map(({ reply }) => reply)).toEqual([]);

    const edited = landed.reduce((text, { n }) => text.replace(`target ${n}\n`, `edited ${n}\n`), RACE_TEXT);
    await expectDisk(box, FILE, RACE_TYPING + edited);
    const misreported = landed.filter(({ n, reply, disk }) => reply.includes(SAVED) !== disk.includes(`edited ${n}\n`));
    expect(misreported.map(({ reply }) => reply)).toEqual([]);
    expect(rounds.filter(({ disk }) => disk.includes("typed"))).toEqual([]);
    expect(Math.min(landed.length, refused.length)).toBeGreaterThanOrEqual(20);
  }, 180_000);
}

/** Opens the file, and waits until an agent beside the editor gets its buffer. */
export async function startEditorAndAgent(driver, box, file, options = {}) {
  const [editor, agent] = await Promise.all([driver.start(box, file, { settings: {}, ...options }), startMcp(box)]);
  const isAttached = async () => (await box.cliJson(["read", file])).source === "buffer";
  await until(isAttached, 30_000).catch(async (cause) => {
    throw new Error(`${driver.name} never offered ${file}. It shows:\n${await editor.terminal.screen()}`, { cause });
  });
  /** Reads the file and edits it, and gives the reply's text. */
  async function edit(...ops) {
    await agent.call("read", { path: file });
    return (await agent.call("edit", { path: file, ops })).text;
  }
  return { editor, agent, edit };
}

export const untilAgentSees = (agent, path, text) =>
  until(async () => (await agent.call("read", { path })).text.includes(text));

/**
 * Waits for a save that keys have asked for. If it never comes, the comparison shows the difference. A match is not read
 * again, because another save empties the file or moves it away for a moment.
 */
export async function expectDisk(box, file, expected) {
  let seen;
  await until(async () => {
    seen = await fs.promises.readFile(box.path(file), "utf8").catch(({ code }) => code);
    return seen === expected;
  }).catch(() => {});
  expect(seen).toBe(expected);
}

async function typeAt(editor, line, text) {
  await editor.goToLine(line);
  await editor.startTyping();
  await editor.terminal.type(text);
  await editor.stopTyping();
}
