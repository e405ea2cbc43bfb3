import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Refusal } from "../text/refusal.ts";

export interface Search {
  readonly pattern: string;
  readonly literal: boolean;
  readonly ignoreCase: boolean;
  readonly context: number;
  readonly maxPerFile: number;
  /** Narrows the walk to these endings, such as "ts". */
  readonly extension: string | undefined;
}

/** One file's part of the output. It is parsed only if the file turns out to be among those shown. */
export interface FileHits {
  readonly path: string;
  /** Latin-1, so that each character is one of the file's bytes. */
  readonly output: string;
}

export interface Hit {
  readonly line: number;
  readonly content: Buffer;
  readonly isMatch: boolean;
  /** The byte offset in `content` of the first match. */
  readonly matchAt?: number;
}

function walkArguments(folders: readonly string[]): string[] {
  // Outside a repository a .gitignore should still count. Inside one, this flag would let in those above it.
  const ignoreRules = folders.some(isInRepository) ? [] : ["--no-require-git"];
  return ["--no-config", "--hidden", ...ignoreRules, "--glob=!.git", "--glob=!.hashline-*.lock*", "--null"];
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

/** Calls back for each file with a match, in no order. Returns ripgrep's complaints about files it could not read. */
export function searchFolders(
  search: Search,
  folders: readonly string[],
  onFile: (hits: FileHits) => void,
  signal: AbortSignal,
): Promise<string> {
  const types = search.extension ? [`--type-add=wanted:*.${search.extension}`, "--type=wanted"] : [];
  const splitter = new FileSplitter(onFile);
  const args = [...walkArguments(folders), ...types, ...searchArguments(search), "--", ...folders];
  return run(args, (chunk) => splitter.push(chunk), signal).finally(() => splitter.end());
}

export async function searchBytes(
  search: Search,
  path: string,
  bytes: Buffer,
  signal: AbortSignal,
): Promise<FileHits | undefined> {
  let hits: FileHits | undefined;
  const splitter = new FileSplitter(({ output }) => (hits = { path, output }));
  await run(["--no-config", "--null", ...searchArguments(search), "-"], (chunk) => splitter.push(chunk), signal, bytes);
  splitter.end();
  return hits;
}

/** The files that a search of the folders would visit. */
export async function listFiles(folders: readonly string[], signal: AbortSignal): Promise<Set<string>> {
  let output = "";
  await run([...walkArguments(folders), "--files", "--", ...folders], (chunk) => (output += chunk), signal);
  return new Set(decodePath(output).split("\0"));
}

/** Returns nothing for a file that ripgrep found to be binary after it had printed a match. */
export function parseHits({ output }: FileHits): Hit[] {
  const hits: Hit[] = [];
  for (const row of output.split("\n")) {
    if (row === "" || row === "\r") continue;
    const prefix = /^(\d+)([:-])/.exec(row);
    if (!prefix) return [];
    const content = Buffer.from(row.slice(prefix[0].length, row.endsWith("\r") ? -1 : undefined), "latin1");
    hits.push({ line: Number(prefix[1]), content, isMatch: prefix[2] === ":" });
  }
  return hits;
}

// Plain output with headings: --json takes over twice as long on dense matches, and --sort stops the parallel walk.
function searchArguments({ pattern, literal, ignoreCase, context, maxPerFile }: Search): string[] {
  return [
    "--heading",
    "--with-filename",
    "--line-number",
    "--crlf",
    "--color=never",
    "--no-context-separator",
    `--context=${context}`,
    `--max-count=${maxPerFile}`,
    ...(literal ? ["--fixed-strings"] : []),
    ...(ignoreCase ? ["--ignore-case"] : []),
    "--regexp",
    pattern,
  ];
}

async function run(
  args: string[],
  onOutput: (chunk: string) => void,
  signal: AbortSignal,
  input?: Buffer,
): Promise<string> {
  const { rgPath } = await import("@vscode/ripgrep");
  signal.throwIfAborted();
  const child = spawn(rgPath, args, { signal, stdio: [input ? "pipe" : "ignore", "pipe", "pipe"] });
  let complaints = "";
  child.stdout?.on("data", (chunk: Buffer) => onOutput(chunk.toString("latin1")));
  child.stderr?.setEncoding("utf8").on("data", (chunk: string) => (complaints = (complaints + chunk).slice(0, 2000)));
  // Ripgrep stops reading once it has enough matches.
  child.stdin?.on("error", () => {}).end(input);
  const status = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));

  if (status === 2 && /^rg: (regex parse error|the literal|compiled regex|pattern contains)/.test(complaints)) {
    const reason = complaints.slice("rg: ".length).split("\n\n")[0]!.trim();
    throw new Refusal(
      "E_BAD_PATTERN",
      `${reason}\nA pattern matches within one line. Correct it, or set literal: true.`,
    );
  }
  if (status === null) throw new Refusal("E_IO", "The search was killed before it finished.");
  return status === 2 && !complaints.includes("No files were searched") ? complaints.trim() : "";
}

const decodePath = (latin1: string): string =>
  /^\p{ASCII}*$/u.test(latin1) ? latin1 : Buffer.from(latin1, "latin1").toString();

/** Cuts the output into files. Each is a path, a NUL, numbered lines and a blank line. */
class FileSplitter {
  private readonly onFile: (hits: FileHits) => void;
  private readonly blankLine = /\n\r?\n/g;
  private path: string | undefined;
  private collected = "";
  /** The end of the last chunk, in which a blank line may have begun. */
  private carried = "";

  constructor(onFile: (hits: FileHits) => void) {
    this.onFile = onFile;
  }

  push(chunk: string): void {
    const text = this.carried + chunk;
    let from = 0;
    for (;;) {
      if (this.path === undefined) {
        const end = text.indexOf("\0", from);
        if (end < 0) break;
        this.path = decodePath(text.slice(from, end));
        from = end + 1;
      }
      this.blankLine.lastIndex = from;
      const blank = this.blankLine.exec(text);
      const end = blank?.index ?? Math.max(from, text.length - 2);
      // More than this comes only from a file over the limit, which will not be shown.
      if (this.collected.length < 2 * MAX_FILE_BYTES) this.collected += text.slice(from, end);
      from = blank ? this.blankLine.lastIndex : end;
      if (!blank) break;
      this.flush();
    }
    this.carried = text.slice(from);
  }

  end(): void {
    this.collected += this.carried;
    this.flush();
  }

  private flush(): void {
    if (this.path !== undefined) this.onFile({ path: this.path, output: this.collected });
    [this.path, this.collected] = [undefined, ""];
  }
}
