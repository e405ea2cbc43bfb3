import fs from "node:fs";
import path from "node:path";
import { describeWith } from "../support/programs.js";
import { ABC, B, nth, numbered } from "../support/rows.js";
import { PROJECT, sandbox, until } from "../support/sandbox.js";
import { HeadlessNeovim } from "./support/neovim-headless.js";
import { neovim } from "./support/neovim.js";
import { ALL_CHANGED, CLOSED, reviewSuite, startWithChanges } from "./support/suite-review.js";
import { clashSuite, scopeSuite } from "./support/suite-clash.js";
import { shellSuite, startWithTyping } from "./support/suite-shell.js";
import { afterTwoTurns, viewSuite } from "./support/suite-view.js";
import { expectDisk, FILE, startEditorAndAgent, untilAgentSees } from "./support/suite.js";

describeWith(["nvim", "tmux"], "Review in Neovim", () => {
  reviewSuite(neovim);
  viewSuite(neovim);
  shellSuite(neovim);
  clashSuite(neovim);
  scopeSuite(neovim);

  test("the quickfix list jumps, keeps and reverts, and it and the status line stay up to date", async () => {
    const lua = `vim.o.statusline = "%f %{v:lua.require'hashline'.status()}"`;
    const { box, editor, terminal } = await startWithChanges(neovim, { lua });
    await editor.review("review");
    await terminal.expectScreen(
      `${FILE}|2| +2 -1 two`,
      `${FILE}|6| +0 -1 line 5`,
      `${CLOSED}|3| +1 -1 three`,
      "4 to review",
    );

    await editor.review("keep");
    await terminal.expectScreen("3 to review", { not: "+2 -1" });
    await editor.review("revert");
    await terminal.expectScreen("2 to review", `${FILE}|9| +1 -1 eight`, { not: "+0 -1" });
    expect(box.text(FILE)).toBe(ALL_CHANGED.replace("line 6", "line 5\nline 6"));

    await terminal.type("G\n");
    await terminal.expectScreen(/▎.* three$/m);
    await editor.review("revert all");
    await terminal.expectScreen("reverted 2 changes", { not: "to review" }, { not: "+1 -1" });
    expect(box.text(CLOSED)).toBe(numbered(3));
  });

  test("an edit flashes its lines and fires an event, and a new server marks the change again", async () => {
    const box = sandbox({ [FILE]: ABC });
    const lua = `
      function Drawn(name) return vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_get_namespaces()[name], 0, -1, {}) end
      vim.api.nvim_create_autocmd("User", { pattern = "HashlineEdit", callback = function(event)
        Seen = { files = event.data.files, flashed = Drawn("hashline.flash") }
      end })`;
    const nvim = await HeadlessNeovim.start(box, [FILE], { lua });
    await nvim.edit(FILE, { start: B, text: "x\ny" });

    expect(await until(() => nvim.lua("return Seen"))).toMatchObject({
      files: [{ file: box.path(FILE), buf: 1, target: "buffer", ranges: [[2, 3]] }],
      flashed: [[expect.any(Number), 1, 0]],
    });
    await until(() => nvim.lua(`return #Drawn("hashline.flash") == 0 and #Drawn("hashline.marks") == 1`));
    await nvim.lua(`require("hashline").setup()`);
    await until(() => nvim.lua(`return #Drawn("hashline.marks") == 1 and require("hashline").count() == 1`));
  });

  test("a buffer that a plugin renames with no event is known under its new name", async () => {
    const { box, editor, agent, terminal } = await startWithTyping(neovim);
    await editor.command(`call rename('${FILE}', 'new.txt') | noautocmd file new.txt`);
    await terminal.expectScreen(/^new.txt/m);
    const { text } = await agent.call("edit", { path: "new.txt", ops: [{ find: "line 7", text: "seven" }] });
    expect(text).toContain("in the editor's buffer, saved");
    await editor.save();
    await expectDisk(box, "new.txt", numbered(9).replace("line 2", "mine line 2").replace("line 7", "seven"));
  });

  test("our signs show over those of version control", async () => {
    const lua = `vim.api.nvim_create_autocmd("BufReadPost", { callback = function(event)
      for row = 0, 1 do
        vim.api.nvim_buf_set_extmark(event.buf, vim.api.nvim_create_namespace("vc"), row, 0, { sign_text = "C", priority = 6 })
      end
    end })`;
    const { editor } = await startEditorAndAgent(neovim, (await afterTwoTurns()).box, FILE, { lua });
    await editor.terminal.expectScreen(/^C .*line 1$/m, /^▎ .*line two$/m);
  });

  test("half a command makes Neovim busy, and the agent is told to try again", async () => {
    const box = sandbox({ [FILE]: numbered(3) });
    const { editor, agent } = await startEditorAndAgent(neovim, box, FILE);
    const edit = async () => (await agent.call("edit", { path: FILE, ops: [{ start: nth(3), text: "new" }] })).text;
    await editor.terminal.type("x");
    await untilAgentSees(agent, FILE, "|ine 1");
    await editor.terminal.type("z");
    await editor.terminal.expectScreen(/ z *$/m);
    expect(await edit()).toContain("E_EDITOR_BUSY");

    await editor.terminal.type("z");
    await until(async () => (await edit()).includes("in the editor's buffer"));
  });
});

/** No package registry has gitsigns, so these tests run where it has been cloned to this folder. */
const GITSIGNS = path.join(PROJECT, ".cache/gitsigns.nvim");

if (!fs.existsSync(GITSIGNS)) process.stderr.write(`Skipping the review beside gitsigns: it is not in ${GITSIGNS}\n`);
else
  describeWith(["nvim", "tmux"], "Review in Neovim beside gitsigns", () => {
    const lua = `vim.opt.runtimepath:append(${JSON.stringify(GITSIGNS)})
      require("gitsigns").setup({ signs = { add = { text = "A" }, change = { text = "C" } } })`;
    viewSuite(neovim, () => ({ lua }));

    test("our signs show over gitsigns'", async () => {
      const { editor } = await startEditorAndAgent(neovim, (await afterTwoTurns()).box, FILE, { lua });
      await editor.terminal.expectScreen("2 changes to review", /^▎ .*line eleven$/m);
    });
  });
