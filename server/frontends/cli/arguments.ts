import fs from "node:fs";
import { parseArgs } from "node:util";
import { messageOf } from "../../text/refusal.ts";
import { NAME } from "../../platform/version.ts";

export class UsageError extends Error {}

export const HELP: string = `Read, search and edit files by N:HASH line anchors, in a running editor's buffers or on disk.

Usage:
  ${NAME} read PATH [--offset N] [--limit N] [--format checksum] [--outline] [--max-line-length N]
  ${NAME} grep PATTERN [PATH] [--include GLOB] [-F] [-i] [-C N] [-l] [--limit N]
  ${NAME} edit [--dry-run]              the request as JSON on standard input
  ${NAME} write PATH [--checksum SUM]   the text on standard input
  ${NAME} mcp [--format checksum]       serve MCP on standard input and output
  ${NAME} --stdio                       serve LSP to an editor
  ${NAME} setup neovim|emacs|helix      print that editor's configuration
  ${NAME} doctor                        show the editors found, the settings, and what to fix

Options:
  --root DIR    the workspace; paths start there (default: the current folder; may be repeated)
  --json        print the result, or the refusal, as JSON
  -h, --help    -V, --version

A row is N:HASH|text, and N:HASH is its anchor. To replace lines 2 to 3 and append one:
  echo '{"path": "a.txt", "ops": [{"start": "2:e70", "end": "3:e60", "text": "new"},
         {"op": "insert_tail", "text": "last"}]}' | ${NAME} edit
The ops are replace (the default; "" deletes), insert_before, insert_after, insert_head, insert_tail.

Separate runs share no memory, so an edit is checked by its anchors' hashes alone, or by the checksum
from read --format checksum. The MCP and LSP servers also check every line against what they showed.

Exit status: 0; 1 for a refusal or no match; 2 for wrong usage.
`;

const OPTIONS = {
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "V" },
  stdio: { type: "boolean" },
  clientProcessId: { type: "string" },
  root: { type: "string", multiple: true },
  json: { type: "boolean" },
  offset: { type: "string" },
  limit: { type: "string" },
  format: { type: "string" },
  outline: { type: "boolean" },
  "max-line-length": { type: "string" },
  include: { type: "string", multiple: true },
  literal: { type: "boolean", short: "F" },
  "ignore-case": { type: "boolean", short: "i" },
  context: { type: "string", short: "C" },
  "files-with-matches": { type: "boolean", short: "l" },
  "dry-run": { type: "boolean" },
  checksum: { type: "string" },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** For each command, its operands (optional ones in brackets) and its flags. */
const COMMANDS = {
  read: { operands: ["PATH"], flags: ["root", "json", "offset", "limit", "format", "outline", "max-line-length"] },
  grep: {
    operands: ["PATTERN", "[PATH]"],
    flags: ["root", "json", "include", "literal", "ignore-case", "context", "files-with-matches", "limit"],
  },
  edit: { operands: [], flags: ["root", "json", "dry-run"] },
  write: { operands: ["PATH"], flags: ["root", "json", "checksum", "dry-run"] },
  mcp: { operands: [], flags: ["root", "format"] },
  setup: { operands: ["EDITOR"], flags: [] },
  doctor: { operands: [], flags: ["root", "json"] },
} satisfies Record<string, { operands: string[]; flags: (keyof Flags)[] }>;

export interface Invocation {
  readonly command: keyof typeof COMMANDS | "help" | "version" | "stdio";
  readonly operands: readonly string[];
  readonly flags: Flags;
}

export function parseArguments(args: string[]): Invocation {
  const { values: flags, positionals } = parseFlags(args);
  const [command, ...operands] = positionals;
  for (const name of ["help", "version", "stdio"] as const) if (flags[name]) return { command: name, operands, flags };
  if (command === undefined) throw new UsageError("Name a command.");
  if (!isCommand(command)) throw new UsageError(`There is no command "${command}".`);

  const usage: { operands: string[]; flags: string[] } = COMMANDS[command];
  const required = usage.operands.filter((name) => !name.startsWith("["));
  if (operands.length < required.length || operands.length > usage.operands.length) {
    throw new UsageError(`${command} takes ${usage.operands.join(" ") || "no operands"}.`);
  }
  const stray = Object.keys(flags).find((name) => !usage.flags.includes(name));
  if (stray) throw new UsageError(`${command} has no option --${stray}.`);
  for (const name of ["offset", "limit", "max-line-length", "context"] as const) {
    if (!(name === "context" ? /^\d+$/ : /^0*[1-9]\d*$/).test(flags[name] ?? "1"))
      throw new UsageError(`--${name} takes a number${name === "context" ? "" : " from 1"}.`);
  }
  if (!["anchored", "checksum", undefined].includes(flags.format))
    throw new UsageError("--format takes anchored or checksum.");
  return { command, operands, flags };
}

export function rootsOf({ root = ["."] }: Flags): string[] {
  return root.map((folder) => {
    if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory())
      throw new UsageError(`--root ${folder} is not a folder.`);
    return fs.realpathSync.native(folder);
  });
}

const isCommand = (name: string): name is keyof typeof COMMANDS => Object.hasOwn(COMMANDS, name);

function parseFlags(args: string[]): { values: Flags; positionals: string[] } {
  try {
    return parseArgs({ args: joinChecksum(args), options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** One checksum in 64 starts with a dash, and would be taken for an option. */
function joinChecksum(args: string[]): string[] {
  const index = args.indexOf("--checksum");
  return index >= 0 && index + 1 < args.length ? args.toSpliced(index, 2, `--checksum=${args[index + 1]}`) : args;
}
