import { HookedAgent } from "../../support/hooked-agent.js";
import { commit } from "../../support/git.js";
import { numbered } from "../../support/rows.js";
import { sandbox } from "../../support/sandbox.js";
import { expectDisk, FILE, startEditorAndAgent, untilAgentSees } from "./suite.js";

export const FIRST_TURN = numbered(12).replace("line 2\n", "line two\nextra\n");
export const BOTH_TURNS = FIRST_TURN.replace("line 11", "line eleven");

/** Two prompts have changed FILE by the shell, with no editor running. */
export async function afterTwoTurns() {
  const box = sandbox({ [FILE]: numbered(12) });
  commit(box);
  const shell = new HookedAgent(box);
  await shell.prompt("Spell out two");
  await shell.run(`sed -i 's/line 2/line two\\nextra/' '${FILE}'`);
  await shell.prompt("Spell out eleven");
  await shell.run(`sed -i 's/line 11/line eleven/' '${FILE}'`);
  return { box, shell };
}

/** What each plugin's view of all changes must do. `options` adds to the editor's configuration. */
export function viewSuite(driver, options = () => ({})) {
  async function start(box) {
    const { editor, agent } = await startEditorAndAgent(driver, box, FILE, options());
    await editor.terminal.expectScreen(/\d changes? to review/);
    return { editor, agent, terminal: editor.terminal, keys: editor.keys };
  }

  test("part of a hunk and a turn are reverted and restored, and the list is the same after a restart", async () => {
    const { box } = await afterTwoTurns();
    const { editor, terminal, keys } = await start(box);
    await editor.openView();
    await terminal.expectScreen(
      "2 changes in 1 file",
      `${FILE}  +3 -2`,
      " line 1\n-line 2\n+line two\n+extra\n line 3",
    );
    await editor.goToText("+extra");
    await editor.selectLine();
    await terminal.type(keys.revert);
    await terminal.expectScreen(/reverted 1 change; .*restore undoes it/, { not: "+extra" }, "+line two");
    await expectDisk(box, FILE, BOTH_TURNS.replace("extra\n", ""));

    await editor.revertNewestTurn();
    await terminal.expectScreen("1 change in 1 file");
    await expectDisk(box, FILE, FIRST_TURN.replace("extra\n", ""));
    await terminal.type(keys.restore);
    await terminal.expectScreen("2 changes in 1 file");
    await terminal.type(keys.restore);
    await terminal.expectScreen("+extra");
    await expectDisk(box, FILE, BOTH_TURNS);
    await editor.quit();

    const next = await start(box);
    await next.editor.openView();
    await next.terminal.expectScreen("2 changes in 1 file", "+extra");
    await next.terminal.type(keys.regroup);
    await next.terminal.expectScreen(/turn \d+, [\d:]+: "Spell out eleven"/);
    await next.editor.goToText("Spell out eleven");
    await next.terminal.type(keys.keep);
    await next.terminal.expectScreen("kept 1 change", '"Spell out two"', { not: '"Spell out eleven"' });
    await next.editor.goToText("+extra");
    await next.terminal.type(keys.sideBySide);
    await next.terminal.expectScreen(/line 2 .*line two/);
  });

  test("a comment shows beside its line, follows it, can be changed, and stays when it is delivered", async () => {
    const { box, shell } = await afterTwoTurns();
    const { editor, terminal } = await start(box);
    const write = async (text) => {
      await editor.review("comment");
      await terminal.expectScreen("Comment for the agent:");
      await editor.clearInput();
      await terminal.type(`${text}\n`);
    };
    await editor.goToLine(3);
    await write("why?");
    await terminal.expectScreen(/extra +» why\?/);
    await write("drop it");
    await terminal.expectScreen(/extra +» drop it/);
    await editor.goToLine(1);
    await editor.startTyping();
    await terminal.type("above\n");
    await editor.stopTyping();
    await terminal.expectScreen("above", /extra +» drop it/);

    expect((await shell.prompt("Go on")).forModel).toMatch(/, line 4 \(#\d+\):\n> extra\ndrop it\n/);
    await terminal.expectScreen(/extra +» drop it \(sent\)/);
  });

  test("reverting a file skips what the person typed in and says so, unless it is forced", async () => {
    const { box } = await afterTwoTurns();
    const { editor, agent, terminal } = await start(box);
    await editor.goToLine(3);
    await editor.startTyping();
    await terminal.type("mine ");
    await editor.stopTyping();
    await untilAgentSees(agent, FILE, "mine extra");
    await editor.save();
    await editor.review("revert file");
    await terminal.expectScreen("reverted 1 change, skipped 1");
    await expectDisk(box, FILE, FIRST_TURN.replace("extra", "mine extra"));
    await editor.forceRevertFile();
    await expectDisk(box, FILE, numbered(12));
  });
}
