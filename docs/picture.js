// Makes review.svg from a real session: `node docs/picture.js`, after a build, with nvim and tmux on PATH.
import fs from "node:fs";
import { configure } from "../test/editors/support/neovim.js";
import { Terminal } from "../test/editors/support/terminal.js";
import { startMcp } from "../test/support/mcp-client.js";
import { at } from "../test/support/rows.js";
import { Sandbox, until } from "../test/support/sandbox.js";
import { terminalToSvg } from "./picture-svg.js";

const SIZE = { width: 96, height: 16 };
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
const TYPED = "// The discount is a fraction, such as 0.2.";
const REQUEST = {
  files: [
    {
      path: "cart.js",
      ops: [
        { start: at(5, "    sum += item.price;"), text: "    sum += item.price * item.quantity;" },
        { start: at(7, '  console.log("total", sum);'), text: "" },
      ],
    },
    {
      path: "item.js",
      ops: [
        {
          start: at(1, FILES["item.js"].trimEnd()),
          text: "export const item = (price, quantity = 1) => ({ price, quantity });",
        },
      ],
    },
  ],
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
  HashlineFlash = {},
  HashlineOldText = { fg = "#ff9a9a", bg = "#3a1d22" },
  WinSeparator = {},
  QuickFixLine = { bg = "#2c2f38" },
}) do
  vim.api.nvim_set_hl(0, name, look)
end`;

const box = new Sandbox(FILES);
try {
  const lines = [
    heading("An agent changed your unsaved buffer and a closed file. You keep or revert each change."),
    "",
    ...(await review()),
  ];
  const title = "Neovim marks an agent's changes beside each line's anchor, shows the old text, and lists every change";
  fs.writeFileSync(new URL("review.svg", import.meta.url), terminalToSvg(lines, SIZE.width, title));
} finally {
  await box.dispose();
}

async function review() {
  const terminal = await Terminal.start(box, "nvim", [...(await configure(box, { lua: LOOKS })), "cart.js"], SIZE);
  const agent = await startMcp(box);
  await terminal.expectScreen("export function");
  await terminal.type(`O${TYPED}`);
  await terminal.keys("C-\\", "C-n");
  await until(async () => (await agent.call("read", { path: "cart.js" })).text.includes(TYPED));

  const { text: reply, failed } = await agent.call("edit", REQUEST);
  if (failed) throw new Error(reply);

  await terminal.type(":Hashline old\n");
  await terminal.expectScreen("old text is shown", "console.log");
  await terminal.type(":Hashline review\n");
  await terminal.expectScreen("item.js|1|");
  await terminal.type("\n:Hashline revert");
  await terminal.expectScreen(":Hashline revert", "cart.js [+]", "3 to review");
  return (await terminal.screen({ colour: true })).split("\n").slice(0, SIZE.height);
}

function heading(text) {
  return `\x1b[0;1m\x1b[38;2;252;224;148m${text}\x1b[0m`;
}
