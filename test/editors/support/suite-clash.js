import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { HookedAgent } from "../../support/hooked-agent.js";
import { numbered } from "../../support/rows.js";
import { until } from "../../support/sandbox.js";
import { startWithTyping } from "./suite-shell.js";
import { afterTwoTurns, BOTH_TURNS } from "./suite-view.js";
import { expectDisk, FILE, startEditorAndAgent } from "./suite.js";

const AGENTS = numbered(9).toUpperCase();
const MERGED = AGENTS.replace("LINE 2", "mine line 2");

const clashesIn = async (box) =>
  (await box.cliJson(["changes"])).changes.flatMap(({ clash, start, agent_text }) =>
    clash ? [[start, agent_text]] : [],
  );

/** A command changes every line, and the person has typed in one. */
async function startWithClash(driver) {
  const session = await startWithTyping(driver);
  const { forModel } = await session.shell.run(`sed -i 's/line/LINE/' '${FILE}'`);
  expect(forModel).toContain("changed the same lines");
  await session.terminal.expectScreen("LINE 1", "mine line 2", "LINE 3", "has a clash");
  return session;
}

/** How every editor keeps both sides of lines that the person and an agent have changed. */
export function clashSuite(driver) {
  test("a clash costs one line, outlasts a save and a restart, and the agent's side can be taken", async () => {
    const { box, editor } = await startWithClash(driver);
    await editor.save();
    await expectDisk(box, FILE, MERGED);
    await editor.quit();
    await until(async () => (await box.cliJson(["read", FILE])).source === "disk");
    expect(await clashesIn(box)).toEqual([[2, "LINE 2\n"]]);

    const { editor: next } = await startEditorAndAgent(driver, box, FILE);
    await next.terminal.expectScreen("to review");
    await next.goToLine(2);
    await next.terminal.expectScreen(/agent's side[^]*LINE 2/);
    await next.takeAgentsSide();
    await expectDisk(box, FILE, AGENTS);
    expect(await clashesIn(box)).toEqual([]);
  });

  test("a keep takes the person's side of a clash", async () => {
    const { box, editor, terminal } = await startWithClash(driver);
    await editor.goToLine(2);
    await terminal.expectScreen("agent's side");
    await editor.takeOwnSide();
    await terminal.expectScreen("kept", "mine line 2", { not: "agent's side" });
    expect(await clashesIn(box)).toEqual([]);
  });

  test("a forced save over a change that the buffer never showed is a clash", async () => {
    const { box, editor, terminal, shell } = await startWithTyping(driver);
    const end = await shell.begin(`sed -i 's/line 7/seven/' '${FILE}'`);
    // Text that is saved over before any process has read it cannot be known.
    await sleep(1000);
    await editor.forceSave();
    await expectDisk(box, FILE, numbered(9).replace("line 2", "mine line 2"));
    await end();
    await terminal.expectScreen("saved over");
    expect(await clashesIn(box)).toEqual([[7, "seven\n"]]);
  });
}

/** How each plugin shows a clash, and keeps a command to what the person means. */
export function scopeSuite(driver) {
  test("both sides of a clash show side by side", async () => {
    const { editor, terminal } = await startWithClash(driver);
    await editor.review("clash");
    await terminal.expectScreen(/LINE 2 .*mine line 2/);
  });

  test("the view, the count and a revert are for the current buffer's checkout", async () => {
    const { box } = await afterTwoTurns();
    execFileSync("git", ["worktree", "add", "-q", "../other"], { cwd: box.root, env: box.env });
    const other = { root: box.path("../other"), env: box.env, cli: (...args) => box.cli(...args) };
    await new HookedAgent(other, "two").run(`sed -i 's/line 5/elsewhere/' '${FILE}'`);
    const { editor } = await startEditorAndAgent(driver, box, FILE, driver.withCount);
    await editor.terminal.expectScreen("#2");
    await editor.open(box.path(`../other/${FILE}`));
    await editor.terminal.expectScreen("elsewhere", "#1");
    await editor.openView();
    await editor.terminal.expectScreen("1 change in 1 file; 2 changes in", "+elsewhere", { not: "+extra" });
    await editor.revertAll({ deletes: false });
    await expectDisk(box, `../other/${FILE}`, numbered(12));
    expect(box.text(FILE)).toBe(BOTH_TURNS);
  });

  test("a file that may not be the agent's is reverted only after a question that names it", async () => {
    const { box, shell } = await afterTwoTurns();
    await shell.begin("echo made > unsure.txt");
    await shell.event("Stop");
    const { editor } = await startEditorAndAgent(driver, box, FILE);
    await editor.terminal.expectScreen("3 changes to review");
    await editor.revertAll({ deletes: false });
    await editor.terminal.expectScreen("Also revert unsure.txt");
    expect([box.text(FILE), box.exists("unsure.txt")]).toEqual([numbered(12), true]);
    await editor.terminal.type("y");
    await editor.terminal.expectScreen("Delete unsure.txt");
    await editor.terminal.type("y");
    expect(await until(() => !box.exists("unsure.txt"))).toBe(true);
  });

  test("going back shows what it will revert first", async () => {
    const { box } = await afterTwoTurns();
    const { editor } = await startEditorAndAgent(driver, box, FILE);
    await editor.terminal.expectScreen("2 changes to review");
    await editor.goBackOneTurn();
    await editor.terminal.expectScreen("-line eleven", "+line 11");
    expect(box.text(FILE)).toBe(BOTH_TURNS);
    await editor.terminal.type(editor.keys.goBack);
    await expectDisk(box, FILE, BOTH_TURNS.replace("line eleven", "line 11"));
  });
}
