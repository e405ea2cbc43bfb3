import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { errorCode } from "../../platform/system-error.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { type Hit, HitParser } from "./output.ts";
import { inEitherForm, type Pattern } from "./patterns.ts";

export type { Hit };

export interface Search extends Pattern {
  readonly ignoreCase: boolean;
  readonly context: number;
  readonly maxPerFile: number;
  /** The size of the reply. Of one file, little more than fits in it is read. */
  readonly maxBytes?: number;
}

export interface Run {
  readonly args: readonly string[];
  readonly signal: AbortSignal;
  /** Never the one that this process started in, which may have been deleted since. */
  readonly cwd?: string;
  readonly input?: Buffer;
  /** Returns true once it has had enough. */
  readonly onOutput: (chunk: Buffer) => boolean | void;
}

/** The whole lines that match in a text, or in the file at a real path. Nothing if none does. */
export async function searchOne(
  search: Search,
  source: Buffer | string,
  signal: AbortSignal,
): Promise<Hit[] | undefined> {
  const [target, input] = typeof source === "string" ? [source] : ["-", source];
  const parser = new HitParser(search.maxBytes ?? Infinity);
  const args = ["--text", "--column", "--no-mmap", "--no-filename", ...rowArguments(search), "--", target];
  const [complaint] = await ripgrep({ input, signal, args, onOutput: (chunk) => parser.push(chunk) });
  if (complaint) throw new Refusal("E_IO", `The search failed: ${complaint}`);
  return parser.hits.length > 0 ? parser.hits : undefined;
}

// Plain output: --json takes over twice as long on dense matches, and --sort stops the parallel walk.
export const rowArguments = (search: Search): string[] => [
  "--line-number",
  "--no-context-separator",
  `--context=${search.context}`,
  `--max-count=${search.maxPerFile}`,
  ...patternArguments(search),
];

export const patternArguments = ({ pattern, literal, ignoreCase }: Search): string[] => [
  "--crlf",
  ...(literal ? ["--fixed-strings"] : []),
  ...(ignoreCase ? ["--ignore-case"] : []),
  ...inEitherForm({ pattern, literal }).flatMap((each) => ["--regexp", each]),
];

const MAX_COMPLAINT_CHARACTERS = 20_000;

/** Runs ripgrep, and returns its complaints about what it could not read. */
export async function ripgrep({ args, signal, cwd = path.sep, input, onOutput }: Run): Promise<string[]> {
  const child = await start(args, cwd, input !== undefined, signal);
  let [complaints, isStopped] = ["", false];
  let failure: { error: unknown } | undefined;
  child.stdout?.on("data", (chunk: Buffer) => {
    if (isStopped) return;
    try {
      isStopped = onOutput(chunk) === true;
    } catch (error) {
      [isStopped, failure] = [true, { error }];
    }
    if (isStopped) child.kill();
  });
  child.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
    if (complaints.length < MAX_COMPLAINT_CHARACTERS) complaints += chunk;
  });
  // Ripgrep stops reading once it has enough matches.
  child.stdin?.on("error", () => {}).end(input);
  const status = await new Promise((resolve, reject) => {
    child.on("close", resolve).on("error", (error) => reject(signal.aborted ? error : whyNotStarted(error, cwd)));
  });

  if (failure) throw failure.error;
  if (isStopped || status === 0 || status === 1 || complaints.includes("No files were searched")) return [];
  if (status !== 2) throw new Refusal("E_IO", "The search ended before it was done. Try again.");
  if (/^rg: (regex parse error|the literal|compiled regex|pattern contains)/.test(complaints)) {
    const reason = complaints.slice("rg: ".length, 2000).split("\n\n")[0]!.trim();
    throw new Refusal(
      "E_BAD_PATTERN",
      `${reason}\nA pattern matches within one line. Correct it, or set literal: true.`,
    );
  }
  return complaints.split(/^rg: /m).flatMap((each) => (each.endsWith("\n") ? each.trim() : []));
}

async function start(args: readonly string[], cwd: string, hasInput: boolean, signal: AbortSignal) {
  const { rgPath } = await import("@vscode/ripgrep").catch((error: unknown) => {
    throw whyNotStarted(error, path.sep);
  });
  signal.throwIfAborted();
  try {
    const stdin = hasInput ? "pipe" : "ignore";
    return spawn(rgPath, ["--no-config", "--color=never", ...args], { cwd, signal, stdio: [stdin, "pipe", "pipe"] });
  } catch (error) {
    throw whyNotStarted(error, cwd);
  }
}

function whyNotStarted(error: unknown, cwd: string): Refusal {
  const code = errorCode(error);
  if (code === "E2BIG") return new Refusal("E_BAD_PATTERN", "The pattern is too long. Search for a part of it.");
  if (!existsSync(cwd)) return new Refusal("E_NOT_FOUND", `The folder ${cwd} does not exist any more.`);
  return new Refusal(
    "E_IO",
    `ripgrep does not run, so nothing was searched (${messageOf(error).split("\n")[0]}). Ask the person to install hashline-lsp again, with its optional dependencies.`,
  );
}
