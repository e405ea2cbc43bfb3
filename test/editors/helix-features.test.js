import { describeWith } from "../support/programs.js";
import { at, nth, numbered } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";
import { chooseAction, helix, helixFolder } from "./support/helix.js";
import { startWithTyping } from "./support/suite-shell.js";
import { afterTwoTurns, BOTH_TURNS, FIRST_TURN } from "./support/suite-view.js";
import { Terminal } from "./support/terminal.js";
import { expectDisk, FILE, PATIENT, SAVED, startEditorAndAgent } from "./support/suite.js";

async function open({ file = FILE, text = numbered(3), box = sandbox(), ...options } = {}) {
  box.write(file, text);
  const session = await startEditorAndAgent(helix, box, file, options);
  const run = (command, argument) =>
    session.editor.command(`lsp-workspace-command hashline.${command} ${argument ? JSON.stringify(argument) : ""}`);
  return { box, terminal: session.editor.terminal, run, ...session };
}

/** Helix asks for inlay hints only once it is idle after a key. */
async function expectAfterKey(terminal, ...expected) {
  await terminal.keys(";");
  await terminal.expectScreen(...expected);
}

describeWith(["hx", "tmux"], "Helix with the printed set-up", () => {
  test.each([FILE, "LICENSE", "main.rs"])("shows anchors in %s", async (file) => {
    const { terminal } = await open({ file });
    await expectAfterKey(terminal, `${nth(1)} line 1`, `${nth(3)} line 3`);
  });

  test("shows the new anchors at the first key after an edit", async () => {
    const { terminal, edit } = await open();
    await expectAfterKey(terminal, `${nth(1)} line 1`);
    await edit({ op: "insert_head", text: "new" });
    await expectAfterKey(terminal, `${at(1, "new")} new`, `${at(4, "line 3")} line 3`);
  });

  test("still starts a language's default server, and keeps the person's other settings for it", async () => {
    const box = sandbox();
    const started = box.path("started");
    box.write(
      `${helixFolder(box)}/languages.toml`,
      `[language-server.rust-analyzer]
       command = "touch"
       args = [${JSON.stringify(started)}]

       [[language]]
       name = "rust"
       file-types = ["rusty"]`,
    );
    const { edit } = await open({ box, file: "main.rusty" });

    expect(await until(() => box.exists(started))).toBe(true);
    expect(await edit({ start: nth(1), text: "new" })).toContain("in the editor's buffer");
  });

  test("with auto-save, reports an edit in insert mode as not saved, and saves it when insert mode ends", async () => {
    const { box, editor, edit } = await open({ autoSave: true });
    await editor.startTyping();

    expect(await edit({ start: nth(2), text: "new" })).toMatch(/not saved[^]*W_UNSAVED/);
    expect(box.text(FILE)).toBe(numbered(3));
    await editor.stopTyping();
    await expectDisk(box, FILE, "line 1\nnew\nline 3\n");
  });

  test("a slip is not saved, and an edit in insert mode is", async () => {
    const { box, editor, terminal, edit } = await open();
    await editor.startTyping();
    expect(await edit({ start: nth(2), text: "new" })).toContain(SAVED);
    await editor.stopTyping();
    await terminal.type("%d");
    await terminal.expectScreen({ not: "line 1" });
    expect(await edit({ op: "insert_head", text: "late" })).toContain("not saved");
    expect(box.text(FILE)).toBe("line 1\nnew\nline 3\n");
  });

  test("what needs the person's action is a diagnostic until they have acted", async () => {
    const { editor, terminal, agent } = await startWithTyping(helix);
    await agent.call("edit", { path: FILE, ops: [{ find: "mine", text: "ours" }] });
    await terminal.type("gg");
    await terminal.expectScreen("Save this file");
    await editor.save();
    await terminal.expectScreen({ not: "Save this file" });
  });

  test("anchors leave tab indentation in shape", async () => {
    const { terminal } = await open({ text: "x\n\tx\n\t\tx\n".repeat(4) });
    await expectAfterKey(terminal, at(12, "\t\tx"));
    const columns = (await terminal.screen()).split("\n", 12).map((line) => line.lastIndexOf("x"));
    expect(columns.map((column) => column - columns[0])).toEqual([0, 4, 8, 0, 4, 8, 0, 4, 8, 0, 4, 8]);
  });

  test("reports an edit as saved when Helix adds a final newline while saving", async () => {
    const { box, edit } = await open({ text: "line 1\nline 2", finalNewline: true, autoSave: true, ...PATIENT });

    expect(await edit({ start: nth(1), text: "new" })).toContain(SAVED);
    expect(box.text(FILE)).toBe("new\nline 2\n");
  });

  test("edits the disk when the buffer is behind it, and then brings the buffer up to date", async () => {
    const { box, terminal, edit } = await open();
    box.write(FILE, numbered(4));
    await terminal.expectScreen("has changed on disk");

    expect(await edit({ start: nth(4), text: "new" })).toContain("W_BUFFER_BEHIND");
    expect(box.text(FILE)).toBe(`${numbered(3)}new\n`);
    await terminal.expectScreen(/● +4 .*new/);
  });

  test("refuses every edit under confirm, since Helix cannot ask", async () => {
    const { box, agent, edit } = await open({ settings: { confirm: true } });

    expect(await edit({ start: nth(2), text: "by the agent" })).toMatch(/E_DENIED.*Helix cannot ask/);
    expect((await agent.call("read", { path: FILE })).text).not.toContain("by the agent");
    expect(box.text(FILE)).toBe(numbered(3));
  });

  test("shows a workspace command's outcome or refusal in the status line", async () => {
    const { box, terminal, run } = await open(PATIENT);

    await run("edit", { path: FILE, ops: [{ start: nth(2), text: "100%%" }] });
    await terminal.expectScreen(`hashline: Edited ${FILE} in the editor's buffer, saved`);
    expect(box.text(FILE)).toBe("line 1\n100%\nline 3\n");
    await run("read", { path: "missing.txt" });
    await terminal.expectScreen("hashline: E_NOT_FOUND");
    await run("toggleAnchors");
    await terminal.expectScreen("hashline: anchors are off");
  });

  test("opens a workspace command's rows in a buffer", async () => {
    const { terminal, run } = await open();
    await run("grep", { pattern: "line [13]" });
    await terminal.expectScreen(`${nth(1)}|line 1`, `${nth(3)}|line 3`);
  });

  test("refuses a character that Helix might save into a legacy file as an entity", async () => {
    const text = Buffer.from("Le café était déjà très fréquenté.\nline 2\n", "latin1");
    const { box, edit } = await open({ text, autoSave: true, ...PATIENT });

    expect(await edit({ start: nth(2), text: "a → b" })).toMatch(/E_ENCODING.*→/);
    expect(await edit({ start: nth(2), text: "brûlée" })).toMatch(/E_ENCODING.*û/);
    expect(await edit({ start: nth(2), text: "crème" })).toContain(SAVED);
    expect(box.bytes(FILE).toString("latin1")).toBe("Le café était déjà très fréquenté.\ncrème\n");
  });

  test("marks an agent's changes to two files, reverts one and keeps the rest", async () => {
    const box = sandbox({ "closed.txt": numbered(3) });
    const { terminal, editor, agent, run } = await open({ box, text: numbered(9), ...PATIENT });
    const change = (line, text) => ({ start: nth(line), text });
    const files = [
      { path: FILE, ops: [change(2, "two"), change(7, "seven")] },
      { path: "closed.txt", ops: [change(2, "")] },
    ];
    await agent.call("edit", { files });
    await terminal.expectScreen(/● +2 .*two/, /● +7 .*seven/);

    await terminal.type("ggOtyped");
    await editor.stopTyping();
    await terminal.expectScreen(/● +3 .*two/, /● +8 .*seven/);
    await terminal.type("]d");
    await terminal.expectScreen("The agent changed 1 line, from:");
    await chooseAction(terminal, "Revert the agent's change");
    await terminal.expectScreen("hashline: reverted 1 change", { not: /● +3 / }, /● +8 .*seven/);

    await run("changes");
    await terminal.expectScreen("--- a/closed.txt", "-line 2", `--- a/${FILE}`, "+seven");
    await editor.command("open closed.txt");
    await terminal.expectScreen(/● +2 .*line 3/);
    await terminal.type("]d");
    await chooseAction(terminal, "Keep the agent's changes in all files");
    await terminal.expectScreen("hashline: kept 2 changes", { not: "●" });

    await expectDisk(box, FILE, numbered(9).replace("line 7", "seven"));
    expect(box.text("closed.txt")).toBe("line 1\nline 3\n");
  });

  test("a command's change comes into a clean buffer, with the marks on the right lines", async () => {
    const { box, shell } = await afterTwoTurns();
    const { terminal, editor } = await open({ box, text: BOTH_TURNS });
    await terminal.expectScreen("2 changes to review");
    await shell.run(`sed -i '1i top' '${FILE}'`);
    await terminal.expectScreen(/● +1 .*top/, /● +3 .*line two/, { not: /● +2 / });
    await terminal.type("ggimine ");
    await editor.stopTyping();
    await editor.save();
    await expectDisk(box, FILE, `mine top\n${BOTH_TURNS}`);
  });

  test("reverts part of a hunk and a turn, restores them, and has the same list after a restart", async () => {
    const { box, shell } = await afterTwoTurns();
    const { terminal, editor, run } = await open({ box, text: BOTH_TURNS });
    await terminal.expectScreen(/● +2 .*line two/, "2 changes to review");
    await editor.goToLine(3);
    await chooseAction(terminal, "Revert only this line");
    await expectDisk(box, FILE, BOTH_TURNS.replace("extra\n", ""));
    await terminal.type("ge[d");
    await chooseAction(terminal, "Revert prompt");
    await expectDisk(box, FILE, FIRST_TURN.replace("extra\n", ""));
    await terminal.type(" a");
    await terminal.expectScreen(/Send the selection[^]*Take back/);
    await terminal.keys("Escape");
    await terminal.expectScreen({ not: "Take back" });
    await chooseAction(terminal, "Take back your last revert");
    await expectDisk(box, FILE, BOTH_TURNS.replace("extra\n", ""));
    await run("restore");
    await expectDisk(box, FILE, BOTH_TURNS);

    await editor.goToLine(3);
    await chooseAction(terminal, "Comment for the agent");
    await terminal.expectScreen("write your comment here");
    await terminal.type("iwhy 100%?");
    await editor.stopTyping();
    await editor.command("wbc");
    await terminal.expectScreen("the agent gets the comment");
    await editor.command("quit!");

    const next = await Terminal.start(box, "hx", [FILE]);
    await next.expectScreen("2 changes to review");
    await next.type(":lsp-workspace-command hashline.changes\n");
    await next.expectScreen("+extra", "+line eleven");
    expect((await shell.prompt("Go on")).forModel).toMatch(/line 3 \(#\d+\):\n> extra\nwhy 100%\?/);
  });

  test("takes a command's change into unsaved text, and then wants :write! to save it", async () => {
    const { box, editor, terminal, shell } = await startWithTyping(helix);
    await shell.run(`sed -i 's/line 7/seven/' '${FILE}'`);
    await terminal.expectScreen("mine line 2", "seven");
    await editor.command("write");
    await terminal.expectScreen("modified by an external process");
    await editor.command("write!");
    await expectDisk(box, FILE, numbered(9).replace("line 2", "mine line 2").replace("line 7", "seven"));
  });

  test("Space V shows the changes before a file is open, and Space A lists them alone", async () => {
    const { box } = await afterTwoTurns();
    box.write("other.txt", "other\n");
    const { terminal } = await helix.start(box, ".");
    await terminal.keys("Escape");
    await terminal.expectScreen({ not: "other.txt" });
    await terminal.type(" V");
    await terminal.expectScreen(`${FILE}:2`);
    await terminal.type(":open other.txt\n");
    await terminal.expectScreen("2 changes to review");
    await terminal.type(" A");
    await terminal.expectScreen("%source hashline", "2/2", /HINT +hashline/);
  });

  test("offers the selection's anchors as a code action", async () => {
    const { terminal } = await open();
    await terminal.type("xx a");
    await terminal.expectScreen(`${FILE} ${nth(1)} ${nth(2)}`);
    await terminal.keys("Enter");
    await terminal.expectScreen(`hashline: ${FILE} ${nth(1)} ${nth(2)}`);
  });
});
