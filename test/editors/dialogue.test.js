import { commit } from "../support/git.js";
import { HookedAgent } from "../support/hooked-agent.js";
import { describeWith } from "../support/programs.js";
import { numbered } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { emacs, EMACS_PROGRAMS } from "./support/emacs.js";
import { chooseAction, helix } from "./support/helix.js";
import { neovim } from "./support/neovim.js";
import { FILE } from "./support/suite.js";

async function start(driver) {
  const box = sandbox({ [FILE]: numbered(9) });
  commit(box);
  const agent = new HookedAgent(box);
  await agent.prompt("Spell out two");
  await agent.run(`sed -i 's/line 2/line two/' '${FILE}'`);
  await agent.event("Stop");
  const editor = await driver.start(box, FILE, { settings: {} });
  await editor.terminal.expectScreen("1 change to review");
  await box.cli(["comment", `${FILE}:2`, "Why?"]);
  return { box, agent, editor, terminal: editor.terminal };
}

describeWith(["nvim", "tmux"], "A comment on Neovim's command line", () => {
  test("is added to the draft that is there", async () => {
    const { editor, terminal } = await start(neovim);
    await editor.command("1,3Hashline comment And this.");
    await terminal.expectScreen("» Why? And this.");
  });
});

const PLUGINS = [
  [neovim, ["nvim", "tmux"], (text) => `Hashline send ${text}`],
  [emacs, EMACS_PROGRAMS, (text) => `hashline-send\n${text}`],
];

for (const [driver, programs, send] of PLUGINS)
  describeWith(programs, `A conversation in ${driver.name}`, () => {
    test("a comment is sent, answered, replied to, listed after its change is kept, and resolved", async () => {
      const { box, agent, editor, terminal } = await start(driver);
      await terminal.expectScreen("» Why?");
      await editor.command(send("100% <sure>?"));
      await terminal.expectScreen("cannot be woken");
      expect((await agent.prompt("Go on")).forModel).toMatch(/Why\?[^]*100% <sure>\?/);
      await terminal.expectScreen("» Why? (sent)");
      await agent.run(`sed -i 's/line two/line TWO/' '${FILE}'`);
      await agent.event("Stop", { last_assistant_message: "It reads\nbetter." });
      await terminal.expectScreen("line TWO", "« It reads better.", "done, 1 change to review");

      await editor.goToLine(2);
      await editor.review("comment");
      await terminal.expectScreen("Reply to the agent:");
      await terminal.type("Fine.\n");
      await terminal.expectScreen("» Fine.");
      await box.cli(["keep", "--all"]);
      await editor.openView();
      await terminal.expectScreen(`comment on ${FILE}:2`, "« better.", "was: line two", "now: line TWO");
      await editor.goToText("» Fine");
      await editor.review("resolve");
      await terminal.expectScreen("resolved the comment", { not: "Fine." });
    });

    test("a prompt carries the selection once, and the person picks between conversations", async () => {
      const { box, agent, editor, terminal } = await start(driver);
      await agent.prompt("Take the comment");
      await editor.selectLines(4, 5);
      const other = new HookedAgent(box, "two");
      expect((await other.prompt("Fix this")).forModel).toMatch(
        /selected notes\.txt, lines 4-5.*\n> line 4\n> line 5$/,
      );
      expect((await other.prompt("Go on")).forModel).toBeUndefined();

      await box.cli(["keep", "--all"]);
      await editor.command(send("This too"));
      await terminal.expectScreen("Send to");
      await terminal.type(driver === neovim ? "1\n" : "1\t\n");
      await terminal.expectScreen("is busy");
      expect((await other.run("ls")).forModel).toMatch(/lines 4-5:\n> line 4\n> line 5\nThey say:\nThis too/);
    });
  });

describeWith(["hx", "tmux"], "A conversation in Helix", () => {
  test("a comment is sent from the menu, shows its answer, and is resolved", async () => {
    const { box, agent, editor, terminal } = await start(helix);
    await editor.goToLine(2);
    await terminal.expectScreen("Your comment: Why?");
    await chooseAction(terminal, "Send your comments");
    await terminal.expectScreen("cannot be woken");
    await agent.prompt("Go on");
    await agent.event("Stop", { last_assistant_message: "It reads better." });
    await terminal.expectScreen("The agent: It reads better.", "done, 1 change to review");
    await chooseAction(terminal, "Resolve the comment");
    await terminal.expectScreen("resolved the comment");
    await editor.command('lsp-workspace-command hashline.send "Thanks"');
    await terminal.expectScreen("cannot be woken");
    expect((await box.cliJson(["comments", "--all"])).comments).toEqual([]);
    expect((await agent.prompt("Go on")).forModel).toBe("The person says:\nThanks");
  });
});
