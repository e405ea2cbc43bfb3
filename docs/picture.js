// Makes review.svg from a real session: `node docs/picture.js`, after a build, with nvim and tmux on PATH.
import fs from "node:fs";
import { configure } from "../test/editors/support/neovim.js";
import { Terminal } from "../test/editors/support/terminal.js";
import { HookedAgent } from "../test/support/hooked-agent.js";
import { commit } from "../test/support/git.js";
import { Sandbox } from "../test/support/sandbox.js";
import { terminalToSvg } from "./picture-svg.js";

const SIZE = { width: 96, height: 25 };
const FILES = {
  "cart.js": `export function total(items, discount = 0) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  console.log("total", sum);
  return sum * (1 - discount);
}
`,
  "item.js": "export const item = (price) => ({ price });\n",
};
const COMMANDS = {
  "Count quantities in the total": `sed -i 's/item.price;/item.price * item.quantity;/' cart.js
    sed -i 's/(price)/(price, quantity)/; s/{ price }/{ price, quantity }/' item.js`,
  "Drop the debugging output": "sed -i /console.log/d cart.js",
};
const LOOKS = `vim.o.termguicolors = true
vim.o.background = "dark"
vim.o.number = true
vim.o.laststatus = 3
vim.o.fillchars = "horiz: "
vim.o.statusline = " %f %m%=%{v:lua.require'hashline'.status()} "
vim.cmd.colorscheme("habamax")
for name, look in pairs({
  Normal = {},
  Comment = { fg = "#87af87" },
  HashlineAnchor = { fg = "#8a8f98" },
  HashlineChanged = { fg = "#8cc8ff" },
  HashlineNewText = { fg = "#a6e3a1", bg = "#1d3324" },
  HashlineOldWord = { fg = "#ffffff", bg = "#8c2f39" },
  HashlineNewWord = { fg = "#ffffff", bg = "#2c6e3f" },
  HashlineTurn = { fg = "#fce094", bold = true },
  HashlineFile = { fg = "#8cc8ff", bold = true },
  HashlineHunk = { fg = "#8a8f98" },
  CursorLine = {},
  HashlineOldText = { fg = "#ff9a9a", bg = "#3a1d22" },
  WinSeparator = {},
}) do
  vim.api.nvim_set_hl(0, name, look)
end`;

const box = new Sandbox(FILES);
try {
  const title = "Neovim shows what an agent changed, prompt by prompt, with the changed words marked";
  fs.writeFileSync(new URL("review.svg", import.meta.url), terminalToSvg(await review(), SIZE.width, title));
} finally {
  await box.dispose();
}

async function review() {
  commit(box);
  const agent = new HookedAgent(box);
  for (const [prompt, command] of Object.entries(COMMANDS)) {
    await agent.prompt(prompt);
    await agent.run(command);
  }
  const terminal = await Terminal.start(box, "nvim", [...(await configure(box, { lua: LOOKS })), "cart.js"], SIZE);
  await terminal.expectScreen("3 to review");
  await terminal.type(":Hashline view turn\n");
  await terminal.expectScreen("Drop the debugging output");
  await terminal.type(":only\n");
  await terminal.expectScreen("item.js");
  return (await terminal.screen({ colour: true })).split("\n").slice(0, SIZE.height - 1);
}
