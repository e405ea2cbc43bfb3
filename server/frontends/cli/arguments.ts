import path from "node:path";
import { parseArgs } from "node:util";

export class UsageError extends Error {
  override readonly name = "UsageError";
}

export interface Option {
  readonly type: "string" | "boolean";
  readonly short?: string;
  readonly multiple?: boolean;
}

/** What a command takes. Parsing, help and completions all read it. */
export interface Syntax {
  /** An optional one is in brackets, and one that may be repeated ends in "…". */
  readonly operands: readonly string[];
  readonly options: Readonly<Record<string, Option>>;
}

export interface Flags {
  readonly root?: string[];
  readonly json?: boolean;
  readonly [name: string]: string | boolean | string[] | undefined;
}

export const [SWITCH, VALUE, VALUES] = [
  { type: "boolean" },
  { type: "string" },
  { type: "string", multiple: true },
] as const;

export const COMMON_OPTIONS = { root: VALUES, json: SWITCH } as const;

/** The commands that are no request. */
export const OTHER_COMMANDS = {
  review: {
    about: "go through the changes in this terminal, one by one",
    operands: ["[paths…]"],
    options: { root: VALUES, turn: VALUE, range: VALUE, conversation: VALUE, by: VALUE },
  },
  forget: { about: "delete all that is stored of a repository", operands: ["[path]"], options: COMMON_OPTIONS },
  setup: {
    about: "print the steps that connect neovim, emacs, helix or an agent's host",
    operands: ["name", "[languages…]"],
    options: { "no-anchors": SWITCH, "auto-save": SWITCH },
  },
  doctor: { about: "show the editors, hosts and settings, and what to fix", operands: [], options: COMMON_OPTIONS },
  completion: { about: "print the completions for bash, zsh or fish", operands: ["shell"], options: {} },
  mcp: { about: "serve MCP on standard input and output", operands: [], options: { root: VALUES, format: VALUE } },
  hook: { about: "run by a host, around each of an agent's tools", operands: ["host"], options: {} },
} satisfies Record<string, Syntax & { about: string }>;

export const isOtherCommand = (name: string): name is keyof typeof OTHER_COMMANDS =>
  Object.hasOwn(OTHER_COMMANDS, name);

/** Every command takes this one. */
export function withoutLogFlag(argv: string[]): { argv: string[]; logFile?: string } {
  const index = argv.findIndex((word) => word === "--" || /^--log-file(?:=|$)/.test(word));
  if (index < 0 || argv[index] === "--") return { argv };
  const joined = argv[index]!.slice("--log-file=".length);
  const file = joined || argv[index + 1];
  if (!file) throw new UsageError("--log-file takes a file.");
  return { argv: argv.toSpliced(index, joined ? 1 : 2), logFile: path.resolve(file) };
}

/** The command is the first operand. Of the options that may come before it, only two take a value. */
export function commandIn(argv: readonly string[]): { name?: string; args: string[] } {
  const index = argv.findIndex((word, i) => !word.startsWith("-") && !["--root", "--format"].includes(argv[i - 1]!));
  return index < 0 ? { args: [...argv] } : { name: argv[index], args: argv.toSpliced(index, 1) };
}

export function parse(name: string, syntax: Syntax, args: readonly string[]): { operands: string[]; flags: Flags } {
  // Not strict, since a value such as a negative offset may start with a dash.
  const { values, positionals, tokens } = parseArgs({
    args: [...args],
    options: syntax.options,
    strict: false,
    tokens: true,
  });
  for (const token of tokens.filter((each) => each.kind === "option")) {
    if (!Object.hasOwn(syntax.options, token.name))
      throw new UsageError(
        `${name} has no option ${token.rawName}. Put -- before a text or a path that starts with a dash.`,
      );
    const needsValue = syntax.options[token.name]!.type === "string";
    const isOption = !token.inlineValue && Object.keys(syntax.options).some((each) => token.value === `--${each}`);
    if (needsValue !== (token.value !== undefined && !isOption))
      throw new UsageError(`${token.rawName} takes ${needsValue ? "a" : "no"} value.`);
  }
  const { operands } = syntax;
  const most = operands.at(-1)?.includes("…") ? Infinity : operands.length;
  if (positionals.length < operands.filter((each) => !each.startsWith("[")).length || positionals.length > most)
    throw new UsageError(`${name} takes ${operands.join(" ").toUpperCase() || "no operands"}.`);
  return {
    operands: positionals,
    flags: Object.fromEntries(
      Object.entries(values).map(([flag, value]) => [flag, Array.isArray(value) ? value.map(String) : value]),
    ),
  };
}

export const flagOf = (field: string): string => (field === "ids" ? "id" : field.replaceAll("_", "-"));

export const fieldOf = (operand: string): string => operand.replaceAll(/\W/g, "");
