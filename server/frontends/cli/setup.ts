import path from "node:path";
import { fileURLToPath } from "node:url";
import { UsageError } from "./arguments.ts";
import { HOST_TITLES, isHostName } from "./hosts.ts";
import { hostSteps } from "./setup-hosts.ts";

const EXECUTABLE = fileURLToPath(import.meta.url);
/** Absolute, because an editor started from a desktop often has another PATH. */
const COMMAND = [process.execPath, EXECUTABLE, "--stdio"];

const clientFolder = (name: string): string => path.resolve(EXECUTABLE, "../../clients", name);

/** Prints an editor's configuration or an agent host's steps, and changes no file. Returns the exit status. */
export async function runSetup(name: string): Promise<number> {
  if (name === "helix") return (await import("./setup-helix.ts")).setUpHelix(COMMAND, clientFolder(name));
  process.stdout.write(`${linesFor(name).join("\n")}\n`);
  return 0;
}

function linesFor(name: string): string[] {
  if (name === "neovim") return neovimLines();
  if (name === "emacs") return emacsLines();
  if (isHostName(name)) return hostSteps(name, clientFolder(name));
  const hosts = Object.keys(HOST_TITLES).join(", ");
  throw new UsageError(`There is no set-up for "${name}": choose neovim, emacs or helix, or one of ${hosts}.`);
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
