import path from "node:path";
import type { Host } from "../../hosts/host.ts";
import { hostNamed, HOSTS } from "../../hosts/table.ts";
import { NAME } from "../../platform/version.ts";
import { UsageError } from "./arguments.ts";
import { clientFolder, EXECUTABLE, isOnPath, nodePath } from "./installation.ts";

const COMMAND = [nodePath(), EXECUTABLE, "--stdio"];

/** Prints an editor's configuration or an agent host's steps, and changes no file. Returns the exit status. */
export async function runSetup(name: string): Promise<number> {
  if (name === "helix") return (await import("./setup-helix.ts")).setUpHelix(COMMAND, clientFolder(name));
  process.stdout.write(`${linesFor(name).join("\n")}\n`);
  return 0;
}

function linesFor(name: string): string[] {
  if (name === "neovim") return neovimLines();
  if (name === "emacs") return emacsLines();
  const host = hostNamed(name);
  if (host) return hostSteps(host);
  const hosts = HOSTS.map((each) => each.name).join(", ");
  throw new UsageError(`There is no set-up for "${name}": choose neovim, emacs or helix, or one of ${hosts}.`);
}

/** A shell script that connects the host. What a script cannot do is in its comments. */
function hostSteps(host: Host): string[] {
  const project = shellWord(path.resolve(EXECUTABLE, "../.."));
  const link =
    process.platform === "win32" ? `Push-Location ${project}; npm link; Pop-Location` : `(cd ${project} && npm link)`;
  return [
    ...(isOnPath(NAME) ? [] : [`# The host starts ${NAME} from PATH.`, link]),
    ...host.steps(clientFolder(host.name), shellWord),
  ];
}

/** For PowerShell on Windows, and else for any POSIX shell. */
const shellWord = (word: string): string =>
  /^[\w/.@-]+$/.test(word) ? word : `'${word.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;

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
