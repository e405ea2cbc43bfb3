import fs from "node:fs";
import path from "node:path";
import { Terminal } from "./terminal.js";

/** Writes an init.lua from what `setup neovim` prints, and gives Neovim's arguments for it. */
export async function configure(box, { settings = {}, plugin = true, lua = "" } = {}) {
  const settingsFile = path.join(box.home, ".config/hashline-lsp/config.json");
  fs.mkdirSync(path.dirname(settingsFile), { recursive: true });
  fs.writeFileSync(settingsFile, JSON.stringify(settings));

  const setup = plugin ? await box.cli(["setup", "neovim"]) : { status: 0, stdout: "" };
  if (setup.status !== 0) throw new Error(setup.stderr);
  const init = path.join(fs.mkdtempSync(path.join(box.base, "neovim-")), "init.lua");
  fs.writeFileSync(init, `vim.o.swapfile = false\nvim.o.fixendofline = false\n${setup.stdout}\n${lua}\n`);
  return ["-u", init, "-i", "NONE"];
}

/** Neovim in a terminal, driven by keys. */
export const neovim = {
  name: "Neovim",
  withCount: { lua: `vim.o.statusline = "%f #%{v:lua.require'hashline'.count()}"` },
  modifiedMark: "[+]",

  formatOnSave: (command) => ({
    lua: `vim.api.nvim_create_autocmd("BufWritePre", { callback = function()
      local formatted = vim.fn.systemlist(vim.json.decode([==[${JSON.stringify(command)}]==]), vim.fn.bufnr())
      vim.api.nvim_buf_set_lines(0, 0, -1, true, formatted)
    end })`,
  }),

  async start(box, file, options) {
    const terminal = await Terminal.start(box, "nvim", [...(await configure(box, options)), "--", file]);
    const command = (line) => terminal.type(`:${line}\n`);
    async function withNewestTurn(action) {
      await command("Hashline turns");
      await terminal.expectScreen("1: prompt");
      await terminal.type("1\n");
      await terminal.expectScreen("2: Revert it");
      await terminal.type(`${action}\n`);
    }
    return {
      terminal,
      command,
      goToLine: (line) => terminal.type(`${line}G0`),
      async startTyping() {
        await terminal.keys("i");
        await terminal.expectScreen("-- INSERT --");
      },
      // Escape with a key close behind it can be read as Alt and that key.
      stopTyping: () => terminal.keys("C-\\", "C-n"),
      undo: () => terminal.keys("u"),
      save: () => command("write"),
      saveWhileTyping: () => terminal.type("\u001c\u000f:write\n"),
      forceSave: () => command("write!"),
      takeAgentsSide: () => command("Hashline reapply"),
      takeOwnSide: () => command("Hashline keep"),
      lockBuffer: () => command("set nomodifiable"),
      showLastDiff: () => command("Hashline diff"),
      open: (name) => command(`edit ${name}`),
      selectLines: (first, last) => terminal.type(`${first}GV${last}G`),
      review: (action) => command(`Hashline ${action}`),
      async revertAll({ deletes = true } = {}) {
        await command("Hashline revert all");
        if (!deletes) return;
        await terminal.expectScreen("Delete new.txt");
        await terminal.type("y");
      },
      openView: () => command("Hashline view"),
      keys: { keep: "a", revert: "r", restore: "u", comment: "c", regroup: "s", sideBySide: "d", goBack: "r" },
      forceRevertFile: () => command("Hashline! revert file"),
      goToText: (text) => terminal.type(`gg/\\V${text}\n`),
      selectLine: () => terminal.type("V"),
      revertNewestTurn: () => withNewestTurn(2),
      goBackOneTurn: () => withNewestTurn(3),
      clearInput: () => terminal.keys("C-u"),
      quit: () => command("qall"),
      reject: (reason) => terminal.type(`\u0017jr${reason}\n`),
    };
  },
};
