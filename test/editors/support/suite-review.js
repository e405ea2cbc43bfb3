import { nth, numbered } from "../../support/rows.js";
import { PROJECT, sandbox } from "../../support/sandbox.js";
import { expectDisk, FILE, SAVED, startEditorAndAgent, untilAgentSees } from "./suite.js";

export const CLOSED = "src/closed é.txt";

const changed = (text) => new RegExp(`▎.*${text}$`, "m");
const unmarked = (text) => new RegExp(`^[^▎▔▁\n]*${text}$`, "m");

/** Starts the editor on FILE. An agent then changes three places in it, and one in a closed file. */
export async function startWithChanges(driver, options) {
  const box = sandbox({ [FILE]: numbered(9), [CLOSED]: numbered(3) });
  const { editor, agent, edit } = await startEditorAndAgent(driver, box, FILE, options);
  const ops = [
    { start: nth(2), text: "two\ntwo more" },
    { start: nth(5), text: "" },
    { start: nth(8), text: "eight" },
  ];
  const files = [
    { path: FILE, ops },
    { path: CLOSED, ops: [{ start: nth(3), text: "three" }] },
  ];
  expect((await agent.call("edit", { files })).text).toContain(SAVED);
  await editor.terminal.expectScreen(changed("eight"));
  return { box, editor, agent, edit, terminal: editor.terminal };
}

export const ALL_CHANGED = "line 1\ntwo\ntwo more\nline 3\nline 4\nline 6\nline 7\neight\nline 9\n";

/**
 * What each plugin must do for a review. Beside what `editorSuite` needs, an editor has `open(file)`,
 * `selectLines(first, last)`, `review(action)`, `revertAll()` and `reject(reason)`.
 * `driver.formatOnSave(command)` gives options.
 */
export function reviewSuite(driver) {
  test("changes to two files are marked; one is reverted and the rest are kept", async () => {
    const { box, editor, terminal } = await startWithChanges(driver);
    const marks = [changed("two"), changed("two more"), /▔.*line 6$/m, unmarked("line 1"), unmarked("line 3")];
    await terminal.expectScreen(...marks, `an agent edited ${CLOSED}`);

    await editor.goToLine(3);
    await editor.review("revert");
    await terminal.expectScreen("reverted 1 change", unmarked("line 2"), changed("eight"));
    await editor.open(CLOSED);
    await terminal.expectScreen(changed("three"));
    await editor.review("keep all");
    await terminal.expectScreen("kept 3 changes", { not: /[▎▔]/ });

    expect(box.text(FILE)).toBe(ALL_CHANGED.replace("two\ntwo more", "line 2"));
    expect(box.text(CLOSED)).toBe("line 1\nline 2\nthree\n");
  });

  test("a revert of a selection is one undo step, and the agent hears of it", async () => {
    const { box, editor, terminal, agent } = await startWithChanges(driver);
    await editor.selectLines(2, 6);
    await editor.review("revert");
    await terminal.expectScreen("reverted 2 changes");
    expect(box.text(FILE)).toBe(numbered(9).replace("line 8", "eight"));
    expect((await agent.call("undo", {})).text).toContain("E_STALE_ANCHOR");

    await editor.undo();
    await editor.save();
    await expectDisk(box, FILE, ALL_CHANGED);
  });

  test("marks move with typing, and a revert never takes the typing with it", async () => {
    const { box, editor, terminal, agent } = await startWithChanges(driver);
    await editor.goToLine(2);
    await editor.startTyping();
    await terminal.type("above\n");
    await editor.stopTyping();
    await terminal.expectScreen(unmarked("above"), changed("two"), changed("eight"), unmarked("line 7"));

    await editor.goToLine(9);
    await editor.startTyping();
    await terminal.type("mine ");
    await editor.stopTyping();
    await untilAgentSees(agent, FILE, "mine eight");
    await editor.review("revert");
    await terminal.expectScreen(/typed|typing/, "mine eight");
    expect(box.text(FILE)).toBe(ALL_CHANGED);
  });

  test("next and previous cross files, old text shows in place, and a file is reverted whole", async () => {
    const { box, editor, terminal } = await startWithChanges(driver);
    await editor.review("old");
    await terminal.expectScreen(/line 1\n +line 2\n.*▎.*two\n/, /line 4\n +line 5\n.*▔.*line 6\n/);

    for (const [action, place] of [
      ["next", 1],
      ["next", 2],
      ["previous", 1],
      ["previous", 4],
      ["next", 1],
      ["previous", 4],
    ]) {
      await editor.review(action);
      await terminal.expectScreen(`change ${place} of 4`, place === 4 ? "three" : "eight");
    }
    await editor.review("revert file");
    await terminal.expectScreen("reverted 1 change");
    expect(box.text(CLOSED)).toBe(numbered(3));
    expect(box.text(FILE)).toBe(ALL_CHANGED);
  });

  test("files that are created, deleted and renamed are announced, listed and brought back", async () => {
    const box = sandbox({ [FILE]: numbered(3), [CLOSED]: numbered(2) });
    const { editor, agent, edit } = await startEditorAndAgent(driver, box, FILE);
    await agent.call("write", { path: "new.txt", text: "fresh\n" });
    await editor.terminal.expectScreen("an agent created new.txt");
    await agent.call("read", { path: CLOSED });
    await agent.call("edit", { path: CLOSED, ops: [{ op: "delete_file" }] });
    await editor.terminal.expectScreen(`an agent deleted ${CLOSED}`);
    await edit({ start: nth(2), text: "two" }, { op: "rename_file", to: "moved.txt" });
    await editor.terminal.expectScreen(`an agent renamed ${FILE} to moved.txt`, changed("two"));

    await editor.review("review");
    await editor.terminal.expectScreen("renamed", "moved.txt");
    await editor.revertAll();
    await editor.terminal.expectScreen("reverted 4 changes", { not: "▎" });
    expect(box.list()).toEqual([FILE, "src"]);
    expect(box.text(FILE)).toBe(numbered(3));
    expect(box.text(CLOSED)).toBe(numbered(2));
  });

  test("the agent is told why its edit was rejected", async () => {
    const box = sandbox({ [FILE]: numbered(3) });
    const { editor, edit } = await startEditorAndAgent(driver, box, FILE, { settings: { confirm: true } });
    const reply = edit({ start: nth(2), text: "unwanted" });
    await editor.terminal.expectScreen("+unwanted");
    await editor.reject('use "é" | 100% instead');

    expect(await reply).toMatch(/E_DENIED.*use \\?"é\\?" \| 100% instead/s);
  });

  describe("with prettier on save", () => {
    const BEFORE = "const a = 1;\n\nconst b = 2;\n";
    const FORMATTED = "const a = 1;\n\nconst b = 2;\nif (a) {\n  run(a, b);\n}\n";

    async function editAndFormat() {
      const box = sandbox({ "main.js": BEFORE });
      const prettier = [process.execPath, `${PROJECT}node_modules/prettier/bin/prettier.cjs`, "--parser=babel"];
      const { editor, agent } = await startEditorAndAgent(driver, box, "main.js", driver.formatOnSave(prettier));
      await agent.call("edit", { path: "main.js", ops: [{ op: "insert_tail", text: "if(a){run(a,b)}" }] });
      await expectDisk(box, "main.js", FORMATTED);
      return { box, editor, agent };
    }

    test("the marks and the diff have the formatted text, and the agent can undo its edit", async () => {
      const { box, editor, agent } = await editAndFormat();
      await editor.terminal.expectScreen(changed("run\\(a, b\\);"), changed("}"), unmarked("const b = 2;"));
      await editor.showLastDiff();
      await editor.terminal.expectScreen("+  run(a, b);");

      expect((await agent.call("undo", {})).failed).toBe(false);
      await expectDisk(box, "main.js", BEFORE);
    });

    test("one undo takes back the edit and the formatting", async () => {
      const { editor } = await editAndFormat();
      await editor.terminal.expectScreen("run(a, b)");
      await editor.undo();
      await editor.terminal.expectScreen("const b = 2;", { not: "run(" }, { not: /[▎▔▁]/ });
    });
  });
}
