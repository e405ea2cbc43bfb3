import path from "node:path";
import type { Host } from "../../hosts/host.ts";
import { hostNamed, HOSTS } from "../../hosts/table.ts";
import { NAME } from "../../platform/version.ts";
import { type Flags, UsageError } from "./arguments.ts";
import { clientFolder, EXECUTABLE, isOnPath, nodePath, shellWord } from "./installation.ts";

const COMMAND = [nodePath(), EXECUTABLE, "--stdio"];

/** Prints an editor's configuration or an agent host's steps, and changes no file. Returns the exit status. */
export async function runSetup(name: string, rest: readonly string[], flags: Flags): Promise<number> {
  const choice = {
    languages: rest.flatMap((word) => word.split(",")).filter(Boolean),
    showsAnchors: !flags["no-anchors"],
    autoSaves: flags["auto-save"] === true,
  };
  if (name === "helix") return (await import("./setup-helix.ts")).setUpHelix(COMMAND, clientFolder(name), choice);
  if (rest.length > 0 || choice.autoSaves)
    throw new UsageError("setup takes EDITOR or HOST. Only helix takes languages too, and --auto-save.");
  process.stdout.write(`${linesFor(name, choice.showsAnchors).join("\n")}\n`);
  return 0;
}

function linesFor(name: string, showsAnchors: boolean): string[] {
  if (name === "neovim") return neovimLines(showsAnchors);
  if (name === "emacs") return emacsLines(showsAnchors);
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

const neovimLines = (showsAnchors: boolean): string[] => [
  `vim.opt.runtimepath:append(${quoted(runtimePathEntry(clientFolder("neovim")))})`,
  `require("hashline").setup({ cmd = { ${COMMAND.map(quoted).join(", ")} }${showsAnchors ? "" : ", anchors = false"} })`,
];

/** Neovim splits 'runtimepath' at commas, and expands each entry as a glob. */
const runtimePathEntry = (folder: string): string =>
  folder.replaceAll(process.platform === "win32" ? /,/g : /[,\\[{$*?]/g, "\\$&");

const emacsLines = (showsAnchors: boolean): string[] => [
  `(add-to-list 'load-path ${quoted(clientFolder("emacs"))})`,
  "(require 'hashline)",
  `(setq hashline-command '(${COMMAND.map(quoted).join(" ")}))`,
  ...(showsAnchors ? [] : ["(setq hashline-show-anchors nil)"]),
  "(global-hashline-mode 1)",
];

/** A string literal that Lua and Emacs Lisp read alike. */
const quoted = (text: string): string =>
  `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
