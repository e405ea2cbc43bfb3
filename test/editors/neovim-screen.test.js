import { describeWith } from "../support/programs.js";
import { ABC, at, B, hash, nth, numbered, row } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { neovim } from "./support/neovim.js";
import { expectDisk, FILE, SAVED, startEditorAndAgent, untilAgentSees } from "./support/suite.js";

const NEW_B = { start: B, text: "new" };

async function open(text, options, others) {
  const box = sandbox({ [FILE]: text, ...others });
  const started = await startEditorAndAgent(neovim, box, FILE, options);
  return { box, terminal: started.editor.terminal, ...started };
}

/** The top of the screen for a file of 10 to 99 lines. */
const drawn = (lines) => lines.map((line, i) => ` ${at(i + 1, line).padStart(6)} ${line}`).join("\n");

describeWith(["nvim", "tmux"], "The Neovim plugin on screen", () => {
  test("anchors are aligned, follow the text as lines come and go, and can be hidden", async () => {
    const lines = numbered(12).trimEnd().split("\n");
    const { editor, terminal, edit } = await open(numbered(12));
    await terminal.expectScreen(drawn(lines));

    await terminal.type("Otyped");
    await terminal.expectScreen(drawn(["typed", ...lines]));
    await editor.stopTyping();
    await edit({ start: at(2, "line 1"), end: at(3, "line 2"), text: "" });
    await editor.review("keep all");
    await terminal.expectScreen(drawn(["typed", ...lines.slice(2)]));

    await editor.command("Hashline");
    await terminal.expectScreen(/^typed\nline 3\n/, { not: /\d:[0-9a-f]{3}/ });
    await editor.command("Hashline toggle");
    await terminal.expectScreen(drawn(["typed", ...lines.slice(2)]));
  });

  test.each(["own%l", "%!'own%l'"])("anchors go after a 'statuscolumn' of %s, and leave it as it was", async (own) => {
    const { editor, terminal } = await open(ABC, { lua: `vim.o.number = true; vim.o.statuscolumn = "${own}"` });
    await terminal.expectScreen(new RegExp(`^own *1 ${hash("a")} a\n`));
    await editor.command("Hashline");
    await terminal.expectScreen(/^own *1 *a\n/);
    await editor.command("echo 'is ' . &statuscolumn . '.'");
    await terminal.expectScreen(`is ${own}.`);
  });

  test("beside line numbers only the hash shows, and a commit message has no anchors", async () => {
    const { editor, terminal } = await open(numbered(12), {}, { ".git/COMMIT_EDITMSG": "Subject\n" });
    await editor.command("set number");
    await terminal.expectScreen(` 9 ${hash("line 9")} line 9\n`, `10 ${hash("line 10")} line 10\n`, { not: "9:" });
    await editor.command("set nonumber");
    await terminal.expectScreen(`${nth(9)} line 9\n`);

    await editor.command("edit .git/COMMIT_EDITMSG | set filetype=text");
    await terminal.expectScreen(`${at(1, "Subject")} Subject`);
    await editor.command("filetype detect");
    await terminal.expectScreen(/^Subject\n/);
  });

  test("an edit during Insert mode is an undo step between the typing before and after it", async () => {
    const { box, editor, terminal, agent, edit } = await open(numbered(3));
    await terminal.type("ibefore ");
    await untilAgentSees(agent, FILE, "before line 1");
    await edit({ start: nth(3), text: "agent" });
    await terminal.type("after ");
    await editor.stopTyping();

    for (const text of ["before line 1\nline 2\nagent\n", `before ${numbered(3)}`, numbered(3)]) {
      await editor.undo();
      await editor.save();
      await expectDisk(box, FILE, text);
    }
  });

  test("an edit during a :substitute preview lands and is saved, and the preview is not", async () => {
    const { box, terminal, agent, edit } = await open(ABC);
    await terminal.type(":%s/a/one\\rtwo");
    await terminal.expectScreen(`${at(2, "two")} two`);

    expect(await edit(NEW_B)).toContain(SAVED);
    expect(box.text(FILE)).toBe("a\nnew\nc\n");
    await terminal.keys("Enter");
    await untilAgentSees(agent, FILE, ["one", "two", "new", "c"].map((line, i) => row(i + 1, line)).join("\n"));
  });

  test("news of disk edits never leaves Neovim waiting for Enter", async () => {
    const names = [1, 2, 3].map((n) => `${"long-folder-name/".repeat(8)}${n}.txt`);
    const { terminal, agent, edit } = await open(ABC, {}, Object.fromEntries(names.map((name) => [name, ABC])));
    await Promise.all(names.map((path) => agent.call("edit", { path, ops: [NEW_B] })));

    await terminal.expectScreen("an agent edited", { not: "Press ENTER" });
    expect(await edit(NEW_B)).toContain(SAVED);
  });

  describe("approval", () => {
    const CONFIRM = { settings: { confirm: true } };

    test.each([
      [":Hashline approve\n", "buffer, saved", "a\nnew\nc\n"],
      ["\u0017jga", "buffer, saved", "a\nnew\nc\n"],
      [":Hashline reject\n", "E_DENIED", ABC],
      ["\u0017jq", "E_DENIED", ABC],
      [":only\n", "E_DENIED", ABC],
    ])("shows the diff, and %j answers", async (keys, reply, text) => {
      const { box, terminal, edit } = await open(ABC, CONFIRM);
      const answer = edit(NEW_B);
      await terminal.expectScreen("Apply this edit?", "-b\n+new");
      expect(box.text(FILE)).toBe(ABC);

      await terminal.type(keys);
      expect(await answer).toContain(reply);
      expect(box.text(FILE)).toBe(text);
      await terminal.expectScreen({ not: "+new" });
    });

    test("typing goes on in the file, and edits wait their turn", async () => {
      const { box, editor, terminal, agent, edit } = await open(ABC, CONFIRM, { other: ABC });
      await editor.startTyping();
      const first = edit(NEW_B);
      await terminal.expectScreen("+new");
      const second = agent.call("edit", { path: "other", ops: [{ start: B, text: "second" }] });
      await terminal.type("gaq ");
      await editor.stopTyping();
      await editor.command("Hashline approve");
      await terminal.expectScreen("+second");
      await editor.command("Hashline reject");

      expect(await first).toContain("buffer, saved");
      expect((await second).text).toContain("E_DENIED");
      await editor.save();
      await expectDisk(box, FILE, "gaq a\nnew\nc\n");
    });

    test("the view closes when the agent gives up", async () => {
      const { box, terminal, agent } = await open(ABC, CONFIRM);
      const controller = new AbortController();
      const call = agent.call("edit", { path: FILE, ops: [NEW_B] }, { signal: controller.signal }).catch(() => {});
      await terminal.expectScreen("+new");
      controller.abort();
      await call;

      await terminal.expectScreen({ not: "+new" });
      expect(box.text(FILE)).toBe(ABC);
    });
  });
});
