import { commit } from "../support/git.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { describeWith } from "../support/programs.js";
import { numbered } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";
import { emacs, EMACS_PROGRAMS } from "./support/emacs.js";
import { chooseAction, helix } from "./support/helix.js";
import { neovim } from "./support/neovim.js";
import { FILE } from "./support/suite.js";

const STAGED = numbered(9).replace("line 2", "line two");

/** On a branch, the agent has changed the line below one of the person's, and made one edit in three other files. */
async function start(driver) {
  const box = sandbox({ [FILE]: numbered(9), a: "a\n", b: "b\n", c: "c\n" });
  commit(box);
  sh(box, `git branch -M main; git checkout -qb fix; sed -i 's/line 1/mine/' '${FILE}'`);
  const agent = new HookedAgent(box);
  await agent.prompt("Spell out two");
  await agent.run(`sed -i 's/line 2/line two/' '${FILE}'`);
  await agent.prompt("Add the licence");
  await agent.run("sed -i '1i Licence' a b c");
  const editor = await driver.start(box, FILE, { settings: {} });
  await editor.terminal.expectScreen("4 changes to review");
  const isStaged = () => until(() => sh(box, `git show ':${FILE}'`) === STAGED);
  return { box, agent, editor, terminal: editor.terminal, isStaged };
}

const PLUGINS = [
  [
    neovim,
    ["nvim", "tmux"],
    { blame: "Hashline blame", column: "Hashline blame file", kept: "Hashline stage kept", draft: "Hashline draft" },
    { branch: "Hashline view main..", describe: "Hashline describe main.." },
  ],
  [
    emacs,
    EMACS_PROGRAMS,
    {
      blame: "hashline-blame",
      column: "hashline-blame-file",
      kept: "hashline-stage-kept",
      draft: "hashline-insert-draft",
    },
    { branch: "hashline-review-branch\n", describe: "hashline-describe-branch\n" },
  ],
];

for (const [driver, programs, commands, ofBranch] of PLUGINS)
  describeWith(programs, `From review to a pull request in ${driver.name}`, () => {
    test("a hunk is staged, a group kept with one key, and the branch shown and described", async () => {
      const { box, editor, terminal, isStaged } = await start(driver);
      await editor.openView();
      await terminal.expectScreen("3 like changes in 3 files");
      await editor.goToText("+line two");
      await terminal.type("S");
      await isStaged();
      await terminal.expectScreen("3 changes in 3 files", "the other 2", { not: "c @@" });
      sh(box, "git commit -qm two");

      await editor.command(ofBranch.branch);
      await terminal.expectScreen("3 unread in main..", "1 kept");
      await editor.goToText("3 like changes");
      await terminal.type(editor.keys.keep);
      await terminal.expectScreen("0 unread in main..", "4 kept");
      await editor.command(commands.kept);
      await terminal.expectScreen("staged 3 changes");
      await editor.command(ofBranch.describe);
      await terminal.expectScreen("4 changes in 4 files: 4 kept.");
    });

    test("a line gives its prompt, as does a column, and a commit's message gets its draft", async () => {
      const { box, editor, terminal, isStaged } = await start(driver);
      await editor.command(commands.column);
      await terminal.expectScreen(/\? Spell out two +line two/, / {29}line 3/);
      await editor.command(commands.column);
      await editor.goToLine(2);
      await editor.command(commands.blame);
      await terminal.expectScreen("Prompt: Spell out two", "Command: sed", { not: "? Spell" });
      await editor.review("stage");
      await isStaged();
      box.write(".git/COMMIT_EDITMSG", "\n# Please enter\n");
      await editor.open(".git/COMMIT_EDITMSG");
      await editor.command(commands.draft);
      await terminal.expectScreen(/Spell out two\n+ *# Please enter/);
    });

    test("one view has every worktree, and its keys act in each", async () => {
      const { box, agent, editor, terminal } = await start(driver);
      sh(box, "git worktree add -q ../side -b side");
      await agent.run("echo beside >> ../side/a");
      await editor.openView();
      await terminal.expectScreen("+line two");
      await terminal.type("W");
      await terminal.expectScreen("5 changes in 5 files");
      await editor.goToText("+beside");
      await terminal.type(editor.keys.revert);
      await until(() => box.text("../side/a") === "a\n");
      await terminal.expectScreen("4 changes in 4 files");
      await terminal.type(editor.keys.restore);
      await until(() => box.text("../side/a") === "a\nbeside\n");
    });
  });

describeWith(["hx", "tmux"], "From review to a pull request in Helix", () => {
  test("a change is staged from the menu, and a kept line gives its prompt", async () => {
    const { editor, terminal, isStaged } = await start(helix);
    await editor.goToLine(2);
    await chooseAction(terminal, "Stage the agent's change");
    await isStaged();
    await chooseAction(terminal, "Why is this line here?");
    await terminal.expectScreen("Prompt: Spell out two");
  });
});
