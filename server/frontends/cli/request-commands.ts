import { parseArgs } from "node:util";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { checkFileSize } from "../../text/limits.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { dispatch, type Method } from "../../requests/table.ts";
import { createService } from "../../requests/service.ts";
import { Workspace } from "../../config/workspace.ts";
import { rootsOf, UsageError } from "./arguments.ts";
import { printRefusal, printResult } from "./output.ts";

type FileCommand = Exclude<Method, "undo">;

/** Runs read, grep, edit or write, and returns the exit status. */
export async function runRequestCommand(argv: string[]): Promise<number> {
  const invocation = parseArguments(argv);
  const method = invocation.command;
  const service = createService({ workspace: new Workspace(rootsOf(invocation.flags)), editors: new Discovery() });
  const json = invocation.flags.json ?? false;
  try {
    const params = await PARAMS[method](invocation);
    const result = await dispatch(service, { method, params, signal: new AbortController().signal });
    printResult(result, json);
    return ("count" in result && result.count === 0) || ("success" in result && !result.success) ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printRefusal(error, json);
    return 1;
  }
}

const PARAMS: Record<FileCommand, (invocation: Invocation) => unknown> = {
  read: ({ operands: [path], flags }) => ({
    path,
    offset: flags.offset,
    limit: flags.limit,
    format: flags.format,
    outline: flags.outline,
    max_line_length: flags["max-line-length"],
  }),
  grep: ({ operands: [pattern, path], flags }) => ({
    pattern,
    path,
    include: flags.include,
    literal: flags.literal,
    ignore_case: flags["ignore-case"],
    context: flags.context,
    output_mode: flags["files-with-matches"] ? "file" : "content",
    limit: flags.limit,
  }),
  edit: async ({ flags }) => ({
    ...parseRequest(await readInput("the request as JSON")),
    ...(flags["dry-run"] && { dry_run: true }),
  }),
  write: async ({ operands: [path], flags }) => ({
    path,
    text: await readInput("the text"),
    checksum: flags.checksum,
    dry_run: flags["dry-run"],
  }),
};

async function readInput(what: string): Promise<string> {
  if (process.stdin.isTTY) throw new UsageError(`Give ${what} on standard input, with a pipe or <.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    checkFileSize((size += chunk.length));
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Refusal("E_ENCODING", "Standard input is not UTF-8. Nothing was written.");
  }
}

function parseRequest(text: string): object {
  try {
    const request: unknown = JSON.parse(text.trim());
    if (typeof request === "object" && request !== null && !Array.isArray(request)) return request;
    throw new Error("it is some other value");
  } catch (error) {
    throw new Refusal(
      "E_BAD_SHAPE",
      `Standard input must be a JSON object such as {"path": …, "ops": […]}: ${messageOf(error)}. Nothing was written.`,
    );
  }
}

const OPTIONS = {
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

type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

/** For each command, its operands (optional ones in brackets) and its flags. */
const COMMANDS = {
  read: { operands: ["PATH"], flags: ["root", "json", "offset", "limit", "format", "outline", "max-line-length"] },
  grep: {
    operands: ["PATTERN", "[PATH]"],
    flags: ["root", "json", "include", "literal", "ignore-case", "context", "files-with-matches", "limit"],
  },
  edit: { operands: [], flags: ["root", "json", "dry-run"] },
  write: { operands: ["PATH"], flags: ["root", "json", "checksum", "dry-run"] },
} satisfies Record<string, { operands: string[]; flags: (keyof Flags)[] }>;

interface Invocation {
  readonly command: keyof typeof COMMANDS;
  readonly operands: readonly string[];
  readonly flags: Flags;
}

function parseArguments(args: string[]): Invocation {
  const { values: flags, positionals } = parseFlags(args);
  const [command, ...operands] = positionals;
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
