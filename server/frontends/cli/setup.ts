import path from "node:path";
import { fileURLToPath } from "node:url";
import { UsageError } from "./arguments.ts";

const EXECUTABLE = fileURLToPath(new URL("hashline-lsp.cjs", import.meta.url));
/** Absolute, because an editor started from a desktop often has another PATH. */
const COMMAND = [process.execPath, EXECUTABLE, "--stdio"];

const clientFolder = (editor: string): string => path.resolve(EXECUTABLE, "../../clients", editor);

/** Prints an editor's configuration, and changes no file. Returns the exit status. */
export async function runSetup(editor: string): Promise<number> {
  if (editor === "helix") return (await import("./setup-helix.ts")).setUpHelix(COMMAND, clientFolder(editor));
  if (editor !== "neovim" && editor !== "emacs")
    throw new UsageError(`There is no set-up for "${editor}": choose neovim, emacs or helix.`);
  process.stdout.write(`${(editor === "neovim" ? neovimLines() : emacsLines()).join("\n")}\n`);
  return 0;
}

const neovimLines = (): string[] => [
  `vim.opt.runtimepath:append(${quoted(runtimePathEntry(clientFolder("neovim")))})`,
  `require("hashline").setup({ cmd = { ${COMMAND.map(quoted).join(", ")} } })`,
];

/** Neovim splits 'runtimepath' at commas, and expands each entry as a glob. */
const runtimePathEntry = (folder: string): string =>
  folder.replaceAll(process.platform === "win32" ? /,/g : /[,\\[{$*?]/g, "\\$&");

const emacsLines = (): string[] => [
  `(add-to-list 'load-path ${quoted(clientFolder("emacs"))})`,
  "(require 'hashline)",
  `(setq hashline-command '(${COMMAND.map(quoted).join(" ")}))`,
  "(global-hashline-mode 1)",
];

/** A string literal that Lua and Emacs Lisp read alike. */
const quoted = (text: string): string =>
  `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
