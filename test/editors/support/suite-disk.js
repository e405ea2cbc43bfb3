import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { commit } from "../../support/git.js";
import { HookedAgent } from "../../support/hooked-agent.js";
import { numbered } from "../../support/rows.js";
import { sandbox, until } from "../../support/sandbox.js";
import { startWithTyping } from "./suite-shell.js";
import { expectDisk, FILE, SAVED, startEditorAndAgent, untilAgentSees } from "./suite.js";

const TYPED = numbered(9).replace("line 2", "mine line 2");
const swap = (path, find, text) => ({ path, ops: [{ find, text }] });

/** How every editor keeps a buffer and its file in step while the person has unsaved text. */
export function diskSuite(driver) {
  test("an edit beside unsaved text reaches the disk alone, and the person's save then has both", async () => {
    const { box, editor, agent } = await startWithTyping(driver);
    expect((await agent.call("edit", swap(FILE, "line 3", "three"))).text).toContain(SAVED);
    expect(box.text(FILE)).toBe(numbered(9).replace("line 3", "three"));
    await editor.save();
    await expectDisk(box, FILE, TYPED.replace("line 3", "three"));
  });

  test("a revert beside unsaved text leaves the disk too", async () => {
    const { box, agent, terminal } = await startWithTyping(driver);
    await agent.call("edit", swap(FILE, "line 7", "seven"));
    await box.cliJson(["revert", "--all"]);
    await terminal.expectScreen("mine line 2", "line 7");
    expect(box.text(FILE)).toBe(numbered(9));
  });

  test("real keys race edits and commands: none is lost, and none reaches the disk", async () => {
    const rounds = 24;
    const box = sandbox({ [FILE]: `\n\n${numbered(rounds)}` });
    commit(box);
    const [{ editor, agent }, shell] = [await startEditorAndAgent(driver, box, FILE), new HookedAgent(box)];
    await editor.startTyping();
    const stopTyping = keepTyping(editor, async () => {});
    for (let n = 1; n <= rounds; n++) {
      if (n % 3 === 0) await shell.run(`sed -i 's/^line ${n}$/LINE ${n}/' '${FILE}'`);
      else await untilItLands(agent, swap(FILE, `line ${n}\n`, `LINE ${n}\n`));
      await untilAgentSees(agent, FILE, `LINE ${n}`);
      expect(box.text(FILE)).toBe(`\n\n${numbered(n).toUpperCase()}${numbered(rounds).slice(numbered(n).length)}`);
    }
    const typed = await stopTyping();
    await editor.stopTyping();
    await editor.save();
    await expectDisk(box, FILE, `${typed}\n\n${numbered(rounds).toUpperCase()}`);
  }, 120_000);
}

/** What only a plugin can do of that. */
export function pluginDiskSuite(driver) {
  test("real saves race edits: no save asks a question, and nothing is lost", async () => {
    const rounds = 60;
    const box = sandbox({ [FILE]: `\n\n${numbered(rounds)}` });
    const { editor, agent } = await startEditorAndAgent(driver, box, FILE);
    await editor.startTyping();
    const stopTyping = keepTyping(editor, (count) => count % 3 === 0 && editor.saveWhileTyping());
    for (let n = 1; n <= rounds; n++) await untilItLands(agent, swap(FILE, `line ${n}\n`, `LINE ${n}\n`));
    const typed = await stopTyping();
    await editor.stopTyping();
    await editor.save();
    await expectDisk(box, FILE, `${typed}\n\n${numbered(rounds).toUpperCase()}`);
  }, 120_000);

  test("undoing past an edit that is on disk leaves the buffer unsaved, and it is not reloaded", async () => {
    const { box, editor, agent, terminal } = await startWithTyping(driver);
    await agent.call("edit", swap(FILE, "line 7", "seven"));
    await editor.undo();
    await editor.undo();
    await terminal.expectScreen("line 7", { not: "mine" });
    expect(await box.cliJson(["read", FILE])).toMatchObject({ source: "buffer", warnings: [] });
    await editor.save();
    await expectDisk(box, FILE, numbered(9));
  });

  test("a batch that is rolled back leaves a clean buffer unmodified", async () => {
    const box = sandbox({ [FILE]: numbered(3), "z.txt": numbered(3) });
    const { editor, agent } = await startEditorAndAgent(driver, box, FILE);
    await editor.open("z.txt");
    await editor.lockBuffer();
    await editor.open(FILE);
    await editor.terminal.expectScreen(FILE, { not: "z.txt" });
    await until(async () => (await box.cliJson(["read", "z.txt"])).source === "buffer");
    const files = [swap(FILE, "line 1", "one"), swap("z.txt", "line 1", "one")];
    expect((await agent.call("edit", { files })).text).toContain("E_EDITOR_REFUSED");
    await editor.terminal.expectScreen("line 1", { not: driver.modifiedMark });
  });

  test.each([
    ["an agent's git mv", ({ shell }) => shell.run(`mkdir to && git mv '${FILE}' to/new.txt`), TYPED],
    [
      "an agent's git mv with a change",
      ({ shell }) => shell.run(`mkdir to && git mv '${FILE}' to/new.txt && sed -i 's/line 7/seven/' to/new.txt`),
      TYPED.replace("line 7", "seven"),
    ],
    ["a rename that no hook saw", ({ sh }) => sh(`mkdir to && mv '${FILE}' to/new.txt`), TYPED],
    [
      "the rename of a folder",
      async ({ sh, terminal }) => {
        sh(`mkdir from && mv '${FILE}' from/new.txt`);
        await terminal.expectScreen("new.txt");
        sh("mv from to");
      },
      TYPED,
    ],
  ])("unsaved text follows %s", async (_, rename, expected) => {
    const session = await startWithTyping(driver);
    const { box, editor, agent } = session;
    await rename({ ...session, sh: (command) => execFileSync("sh", ["-ec", command], { cwd: box.root }) });
    expect((await agent.call("read", { path: "to/new.txt" })).text).toContain("mine line 2");
    await editor.save();
    await expectDisk(box, "to/new.txt", expected);
    expect([box.exists(FILE), box.exists("from")]).toEqual([false, false]);
  });

  test("a clean buffer follows its file, and shows what changed in it", async () => {
    const box = sandbox({ [FILE]: numbered(9) });
    commit(box);
    const { editor } = await startEditorAndAgent(driver, box, FILE);
    await new HookedAgent(box).run(`git mv '${FILE}' new.txt && sed -i 's/line 7/seven/' new.txt`);
    await editor.terminal.expectScreen("seven");
    expect(await box.cliJson(["read", "new.txt"])).toMatchObject({ source: "buffer", warnings: [] });
  });
}

/** Types digits until the function that it gives is called, which gives them. */
function keepTyping(editor, afterKey) {
  const state = { typed: "", isDone: false };
  const typing = (async () => {
    while (!state.isDone) {
      const key = String(state.typed.length % 10);
      state.typed += key;
      await Promise.all([editor.terminal.type(key), sleep(60)]);
      await afterKey(state.typed.length);
    }
  })();
  return async () => {
    state.isDone = true;
    await typing;
    return state.typed;
  };
}

/** An editor in the middle of a command is busy. */
const untilItLands = (agent, edit) =>
  until(async () => {
    const { text, failed } = await agent.call("edit", edit);
    if (failed && !/E_EDITOR_(BUSY|REFUSED)/.test(text)) throw new Error(text);
    return !failed;
  });
