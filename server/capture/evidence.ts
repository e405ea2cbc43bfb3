import path from "node:path";
import type { Author } from "../history/operation.ts";

// No system call says who wrote a file. This decides it from what is known, and does no I/O.

/** A call of a tool that may write any file. */
export interface Command {
  readonly id: string;
  readonly by: Author;
  /** Its text, if it is a shell's. */
  readonly command?: string;
  /** What in its input may be a file's name or a glob. */
  readonly words: readonly string[];
  /** The top of the worktree that its agent is in. */
  readonly top: string;
  /** It cannot have begun before then. It may have waited for approval since. */
  readonly startedAt: number;
  /** It goes on after its call has returned: as a task or a process that the host names, or else until the turn ends. */
  readonly background?: { readonly task?: string; readonly pid?: number };
  /** Its agent has gone on to another call before its end, so it may have been refused. */
  readonly isOvertaken?: boolean;
  /** No snapshot was taken just before it. */
  readonly isLate?: boolean;
}

/** A command, and what the event at hand tells of it. */
export interface Run extends Command {
  readonly endedAt?: number;
  /** Without any wait for approval, where the host tells it. */
  readonly durationMs?: number;
  /** Its end never came, so it may never have run. */
  readonly isAbandoned?: boolean;
}

export interface Write {
  readonly path: string;
  /** The top of its worktree. */
  readonly top: string;
  readonly time: number | undefined;
  /** The file was made or removed, as a command that names its folder would do. */
  readonly isWholeFile: boolean;
  /** It is new in a folder that is not. A slow command may name that only to run there. */
  readonly isInOldFolder?: boolean;
  /** It only grew, as it did while no command ran. */
  readonly isGrowing: boolean;
  /** An editor that runs hashline-lsp has its folder, so the person's saves are known. */
  readonly hasEditor: boolean;
}

const MOMENT_MS = 1500;
/** After this long, neither an editor nor a background command's words are evidence. */
const LONG_MS = 60_000;
/** A run seems later than it was if the host is slow to start the hook, or the disk's clock is behind. */
const HOOK_DELAY_MS = { usual: 300, most: 1000, ifNamed: 5000 };
const TICK_MS = 20;

const HOUR_MS = 3_600_000;

/** Its host has probably died. */
export const isOverdue = (
  { startedAt, background }: Pick<Command, "startedAt" | "background">,
  time: number,
): boolean => time - startedAt > (background ? 24 : 1) * HOUR_MS;

/** Nothing if the write is no command's. */
export function ownerOf(write: Write, runs: readonly Run[], now: number): { run: Run; isCertain: boolean } | undefined {
  const { time } = write;
  const suspects = runs.flatMap((run) => {
    const isNamed = names(run, write);
    const start = Math.max(run.startedAt, run.durationMs === undefined ? 0 : run.endedAt! - run.durationMs);
    const isBefore = (ms: number): boolean => time !== undefined && time < start - ms;
    if (time !== undefined && run.isAbandoned && isOverdue(run, time)) return [];
    if (isBefore(isNamed ? HOOK_DELAY_MS.ifNamed : HOOK_DELAY_MS.most)) return [];
    const isOutside =
      isBefore(isNamed ? HOOK_DELAY_MS.most : HOOK_DELAY_MS.usual) ||
      (!isNamed && !run.background && (time ?? 0) > (run.endedAt ?? now) + TICK_MS);
    const lasted = (run.endedAt ?? now) - start;
    const isAtHome = run.top === write.top;
    const isMoment = lasted < MOMENT_MS && !run.background;
    const isAlone = runs.every(({ by, background }) => by.conversation === run.by.conversation && !background);
    const isLive = run.background
      ? (time ?? now) - start < LONG_MS
      : run.endedAt !== undefined || !run.isOvertaken || (time ?? now) - start < MOMENT_MS;
    const isWitnessed = write.hasEditor && isAlone && isAtHome && lasted < LONG_MS;
    const isOwnName = isNamed && (!write.isInOldFolder || names(run, { ...write, isWholeFile: false }));
    const hasEvidence = isOwnName || (!write.isGrowing && (isMoment || isWitnessed));
    const isCertain = isLive && hasEvidence && !isOutside && !run.isAbandoned && !run.isLate;
    // Of two that fit, the one that began last before the write is likelier.
    return { run, isCertain, rank: [isNamed && isLive, !isOutside, isAtHome, !run.background, start].map(Number) };
  });
  return suspects.toSorted((a, b) => b.rank.map((each, i) => each - a.rank[i]!).find(Boolean) ?? 0)[0];
}

/** Whose a commit or a push is, if no file tells. A server that runs all day does not get the person's. */
export function gitUserAmong(runs: readonly Run[]): Run | undefined {
  return runs.findLast(({ command }) => namesGit(command)) ?? runs.findLast(({ background }) => !background);
}

const MOST_WORDS = 500;

/** A word with spaces in it counts if it was quoted, or is a whole argument of a tool. */
export function wordsIn(input: unknown): string[] {
  if (typeof input === "object" && input)
    return [...new Set(Object.values(input).flatMap(wordsIn))].slice(0, MOST_WORDS);
  if (typeof input !== "string") return [];
  const quoted = [...input.matchAll(/"([^"\n]+)"|'([^'\n]+)'/g)].map(([, double, single]) => double ?? single!);
  const words = [
    input,
    ...quoted,
    ...input.split(/(?<!\\)[\s"'`;&|<>()=,]+/).map((word) => word.replaceAll("\\ ", " ")),
  ];
  const paths = words.map((word) => word.replaceAll("\\", "/").replace(/^(?:\.{1,2}\/|~\/|\$\w+\/)+|\/+$/g, ""));
  return [...new Set(paths.filter((word) => /^[^\n]{1,500}$/.test(word) && word !== "."))].slice(0, MOST_WORDS);
}

const patterns = new WeakMap<Command, RegExp>();

/** The command may have changed folder first, so a word names every path that ends with it. */
function names(command: Command, { path: file, top, isWholeFile }: Write): boolean {
  if (!patterns.has(command)) {
    // A star alone is as likely a product or a bullet, and many stars would be slow to match.
    const words = command.words.filter((word) => /\w/.test(word) && word.split("*").length < 6);
    const sources = words.map((word) => word.replaceAll(/[^\w*]/g, "\\$&").replaceAll(/\*+/g, "[^/]*"));
    patterns.set(command, new RegExp(`(?:^|/)(?:${["\0", ...sources].join("|")})$`));
  }
  const isMatch = (each: string): boolean => patterns.get(command)!.test(each.replaceAll(path.sep, "/"));
  const isInNamed = (folder: string): boolean =>
    folder.length >= top.length + Number(top === command.top) && (isMatch(folder) || isInNamed(path.dirname(folder)));
  return isMatch(file) || (isWholeFile && isInNamed(path.dirname(file)));
}

const READERS = /^(?:cat|head|tail|ls|pwd|cd|wc|grep|stat|du|which|sleep|git (?:status|log|diff|show|blame))(?: |$)/;

/** Only plain commands that are known to write no file. When in doubt, a command is watched. */
export function onlyReads(command: string): boolean {
  const plain = command.replaceAll(/ 2>(?:&1|\/dev\/null)(?=[\s;|]|$)/g, "");
  if (/[>`$(){}#\\]|--output|--ext-diff/.test(plain)) return false;
  return plain.split(/&&|\|\||[;|&\n]/).every((part) => READERS.test(part.trim()));
}

const SUBCOMMAND = /\b(?:git|gh|jj)(?:\s+-[cC]\s+\S+|\s+--\S+)*\s+(stash (?:list|show)|[\w-]+)/g;
const WRITES_NO_FILE =
  /^(?:add|blame|branch|cat-file|commit|config|describe|diff|fetch|grep|log|ls-.*|merge-base|mv|push|reflog|remote|rev-.*|rm|show|stash .*|status|tag)$/;
const OUTPUT_TO_FILES = /(?<![2&])>(?![>&]|\s*\/dev\/null)|\|\s*(?:patch|tar|tee)\b/;

/** The parts of a command line in which git may put stored text in files. A branch that is named elsewhere gave nothing. */
export function partsThatBringText(command: string): string {
  const pipelines = command.replaceAll(/\s-[a-z]*m\s*(?:"[^"]*"|'[^']*')/g, "").split(/&&|\|\||[;\n]/);
  const bringsText = (part: string): boolean =>
    [...part.matchAll(SUBCOMMAND)].some(([, name]) => !WRITES_NO_FILE.test(name!) || OUTPUT_TO_FILES.test(part));
  return pipelines.filter(bringsText).join("\n");
}

/** What these bring is told from an agent's own writing only where git has the commits too. */
export const changesOthersCheckout = (command = ""): boolean =>
  /\b(?:hg (?:checkout|co|graft|merge|pull|rebase|unshelve|up|update)\b|jj (?:edit|new \w|next|prev|rebase|undo))/.test(
    command,
  );

/** Whether a command line names git, or a program that drives it. */
export function namesGit(command = ""): boolean {
  return /\b(?:git|gh|jj)\b/.test(command);
}
