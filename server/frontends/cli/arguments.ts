import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

export class UsageError extends Error {
  override readonly name = "UsageError";
}

export type Invocation =
  | { readonly command: "help" | "version" | "stdio" }
  | { readonly command: "request"; readonly argv: string[] }
  | { readonly command: "review"; readonly name: ReviewCommand; readonly operands: string[]; readonly flags: Flags }
  | {
      [Each in Command]: {
        readonly command: Each;
        readonly operand: string;
        readonly rest: string[];
        readonly flags: Flags;
      };
    }[Command];

const OPTIONS = {
  root: { type: "string", multiple: true },
  json: { type: "boolean" },
  format: { type: "string" },
  turn: { type: "string" },
  since: { type: "string" },
  lines: { type: "string" },
  id: { type: "string", multiple: true },
  conversation: { type: "string" },
  "all-conversations": { type: "boolean" },
  uncertain: { type: "boolean" },
  "dry-run": { type: "boolean" },
  diff: { type: "boolean" },
  all: { type: "boolean" },
  typed: { type: "boolean" },
  "skip-typed": { type: "boolean" },
  "no-anchors": { type: "boolean" },
  "auto-save": { type: "boolean" },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** An optional operand is in brackets. */
interface Usage {
  readonly operands: readonly string[];
  readonly flags: readonly (keyof typeof OPTIONS)[];
}

const COMMANDS = {
  mcp: { operands: [], flags: ["root", "format"] },
  setup: { operands: ["EDITOR or HOST", "[LANGUAGE…]"], flags: ["no-anchors", "auto-save"] },
  hook: { operands: ["HOST"], flags: [] },
  doctor: { operands: [], flags: ["root", "json"] },
} satisfies Record<string, Usage>;

const CHOOSING = ["root", "json", "lines", "id", "turn", "conversation"] as const;

const REVIEW_COMMANDS = {
  changes: { operands: ["[PATH…]"], flags: [...CHOOSING, "diff"] },
  turns: { operands: [], flags: ["root", "json"] },
  keep: { operands: ["[PATH…]"], flags: [...CHOOSING, "all"] },
  revert: {
    operands: ["[PATH…]"],
    flags: [...CHOOSING, "all", "since", "all-conversations", "typed", "skip-typed", "uncertain", "dry-run"],
  },
  reapply: { operands: [], flags: ["root", "json", "id"] },
  restore: { operands: [], flags: ["root", "json"] },
  comment: { operands: ["PATH", "TEXT"], flags: ["root", "json", "lines"] },
  forget: { operands: ["[PATH]"], flags: ["root", "json"] },
} satisfies Record<string, Usage>;

type Command = keyof typeof COMMANDS;
export type ReviewCommand = keyof typeof REVIEW_COMMANDS;

/** Options that take the place of a command, wherever they stand. */
const SWITCHES = [
  ["help", ["--help", "-h"]],
  ["version", ["--version", "-V"]],
  ["stdio", ["--stdio"]],
] as const;

/** Every command takes this one. */
export function withoutLogFlag(argv: string[]): { argv: string[]; logFile?: string } {
  const index = argv.findIndex((word) => word === "--" || /^--log-file(?:=|$)/.test(word));
  if (index < 0 || argv[index] === "--") return { argv };
  const joined = argv[index]!.slice("--log-file=".length);
  const file = joined || argv[index + 1];
  if (!file) throw new UsageError("--log-file takes a file.");
  return { argv: argv.toSpliced(index, joined ? 1 : 2), logFile: path.resolve(file) };
}

/** Whatever is not one of the commands above is a request, such as read or edit, which parses its own arguments. */
export function parseArguments(argv: string[]): Invocation {
  const beforeOperands = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  for (const [command, spellings] of SWITCHES)
    if (spellings.some((spelling) => beforeOperands.includes(spelling))) return { command };
  const command = commandOf(argv);
  if (!command) return { command: "request", argv };

  const usage: Usage = isCommand(command) ? COMMANDS[command] : REVIEW_COMMANDS[command];
  const { values: flags, positionals } = parseFlags(argv);
  const operands = positionals.slice(1);
  const required = usage.operands.filter((name) => !name.startsWith("["));
  if (
    operands.length < required.length ||
    (operands.length > usage.operands.length && !usage.operands.at(-1)?.includes("…"))
  )
    throw new UsageError(`${command} takes ${usage.operands.join(" ") || "no operands"}.`);
  const stray = Object.keys(flags).find((name) => !usage.flags.some((flag) => flag === name));
  if (stray) throw new UsageError(`${command} has no option --${stray}.`);
  return isCommand(command)
    ? { command, operand: operands[0] ?? "", rest: operands.slice(1), flags }
    : { command: "review", name: command, operands, flags };
}

export function hookHostOf(name: string): "claude" | "codex" | "opencode" | "gemini" {
  if (name !== "claude" && name !== "codex" && name !== "opencode" && name !== "gemini")
    throw new UsageError(`There is no hook for "${name}": choose claude, codex, opencode or gemini.`);
  // Opening the stream would slow every hook down.
  if (fs.fstatSync(0).isCharacterDevice() && process.stdin.isTTY)
    throw new UsageError("A host runs this command, and gives its event on standard input.");
  return name;
}

function commandOf(args: string[]): Command | ReviewCommand | undefined {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const first = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(OPTIONS, token.name));
  return first?.kind === "positional" && (isCommand(first.value) || isReviewCommand(first.value))
    ? first.value
    : undefined;
}

const isCommand = (name: string): name is Command => Object.hasOwn(COMMANDS, name);

const isReviewCommand = (name: string): name is ReviewCommand => Object.hasOwn(REVIEW_COMMANDS, name);

function parseFlags(args: string[]): { values: Flags; positionals: string[] } {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError(error instanceof Error ? error.message : String(error));
  }
}
