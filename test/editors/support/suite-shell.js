import { setTimeout as sleep } from "node:timers/promises";
import { HookedAgent } from "../../support/hooked-agent.js";
import { commit } from "../../support/git.js";
import { numbered, parseRows } from "../../support/rows.js";
import { sandbox } from "../../support/sandbox.js";
import { expectDisk, FILE, startEditorAndAgent, untilAgentSees } from "./suite.js";

export async function startWithTyping(driver) {
  const box = sandbox({ [FILE]: numbered(9) });
  commit(box);
  const { editor, agent } = await startEditorAndAgent(driver, box, FILE);
  await editor.goToLine(2);
  await editor.startTyping();
  await editor.terminal.type("mine ");
  await editor.stopTyping();
  await untilAgentSees(agent, FILE, "mine line 2");
  return { box, editor, agent, terminal: editor.terminal, shell: new HookedAgent(box) };
}

/** What each plugin must do while the person has unsaved text. */
export function shellSuite(driver) {
  test("a command's change is merged into unsaved text as one undo step, and the save asks nothing", async () => {
    const { box, editor, terminal, shell } = await startWithTyping(driver);
    await shell.run(`sed -i 's/line 7/seven/; s/line 9/nine/' '${FILE}'`);
    await terminal.expectScreen("mine line 2", /▎.*seven/, "nine");
    expect(box.text(FILE)).not.toContain("mine");
    await editor.save();
    await expectDisk(
      box,
      FILE,
      numbered(9).replace("line 2", "mine line 2").replace("line 7", "seven").replace("line 9", "nine"),
    );
    await editor.undo();
    await terminal.expectScreen("mine line 2", "line 7", "line 9");
  });

  test("what the person saves while a command runs is not the agent's", async () => {
    const { box, editor, shell } = await startWithTyping(driver);
    const end = await shell.begin("echo made > made.txt");
    await editor.save();
    await expectDisk(box, FILE, numbered(9).replace("line 2", "mine line 2"));
    await end();
    expect((await box.cliJson(["changes"])).changes.map(({ path }) => path)).toEqual(["made.txt"]);
  });

  test("an edit that rests on unsaved text waits for the person's save, and both are told", async () => {
    const { box, terminal, agent } = await startWithTyping(driver);
    const ops = [
      { find: "mine", text: "ours" },
      { find: "line 8", text: "eight" },
    ];
    expect((await agent.call("edit", { path: FILE, ops })).text).toMatch(/W_UNSAVED.*rests on text/);
    await terminal.expectScreen("ours line 2", `save ${FILE}`);
    expect(box.text(FILE)).toBe(numbered(9));
  });

  test("a warning is not replaced by a routine message", async () => {
    const { terminal, agent } = await startWithTyping(driver);
    await agent.call("edit", { path: FILE, ops: [{ find: "mine", text: "ours" }] });
    await agent.call("write", { path: "new.txt", text: "new" });
    await agent.call("edit", { path: FILE, ops: [{ find: "line 8", text: "eight" }] });
    await terminal.expectScreen("eight", `save ${FILE}`, { not: "new.txt" });
  });

  test("100 of 100 edits land while the person types ten keys a second elsewhere, and no key is lost", async () => {
    const box = sandbox({ [FILE]: `\n\n${numbered(100)}` });
    const { editor, agent } = await startEditorAndAgent(driver, box, FILE);
    const rows = parseRows((await agent.call("read", { path: FILE })).text).slice(2);
    await editor.startTyping();
    const state = { typed: "", isDone: false };
    const typing = (async () => {
      while (!state.isDone) {
        const key = String(state.typed.length % 10);
        state.typed += key;
        await Promise.all([editor.terminal.type(key), sleep(100)]);
      }
    })();
    const failures = [];
    for (const { anchor, text } of rows) {
      const reply = await agent.call("edit", { path: FILE, ops: [{ start: anchor, text: text.toUpperCase() }] });
      if (reply.failed) failures.push(reply.text);
      await sleep(20);
    }
    state.isDone = true;
    await typing;
    await editor.stopTyping();
    await editor.save();
    expect(failures).toEqual([]);
    await expectDisk(box, FILE, `${state.typed}\n\n${numbered(100).toUpperCase()}`);
  });
}
