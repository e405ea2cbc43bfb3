import { createReadStream } from "node:fs";
import path from "node:path";
import { escapeGlob } from "../../config/globs.ts";
import { BINARY_PROBE_BYTES } from "../../text/encoding.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { headOf } from "../../platform/disk-file.ts";
import { linkTargetOf } from "../../platform/file-entries.ts";
import { realPath, relativeTo } from "../../platform/paths.ts";
import type { Omissions } from "./omissions.ts";
import { patternArguments, type Search } from "./ripgrep.ts";
import type { Selection } from "./selection.ts";
import type { Walk } from "./walk.ts";
import { swallow } from "../../platform/debug-log.ts";
import { getOrMake } from "../../text/maps.ts";

/** A search that has given all that it found. */
export interface Finished {
  readonly search: Search;
  readonly selection: Selection;
  /** The real paths of the files with matches, shown or not. */
  readonly matched: ReadonlySet<string>;
  readonly omissions: Omissions;
  readonly signal: AbortSignal;
}

/** Ignored folders and binary files can be far larger than the rest. */
const SECOND_SEARCH_MS = 2000;
const MAX_ENCODING_SUSPECTS = 200;
/** A byte that cannot start a character, or a first byte with no second. */
const INVALID_UTF8 = String.raw`(?-u)(?:^|[\x00-\x7f])[\x80-\xbf]|[\xc0-\xff](?:[^\x80-\xbf]|$)`;

/** Looks behind the ignore rules, if they may hide what was asked for by name. */
export async function noteIgnoredMatches(walk: Walk, finished: Finished): Promise<void> {
  const { search, selection, matched, omissions, signal } = finished;
  const { wanted } = selection.includeOf(walk);
  if (selection.noIgnore) return;
  if (wanted.length === 0 && (matched.size > 0 || (!selection.hasPath && (await visitsAnyFile(walk, signal))))) return;

  // Next to real matches, only what `rg -g` itself would add is worth a word: "*.js" does not ask for node_modules.
  const reach = matched.size === 0 ? ["--no-ignore"] : [];
  const patterns = matched.size === 0 ? [...wanted, ...wanted.map(asFolder)] : wanted;
  const globs = patterns.flatMap((pattern) => overridesFor(pattern, walk)).map((glob) => `--glob=${glob}`);
  const onFile = (real: string): boolean => {
    const isHidden =
      !matched.has(real) &&
      !selection.inBuffers.has(real) &&
      selection.takes(real, matched.size === 0 ? omissions : undefined);
    if (isHidden) omissions.note("ignored", selection.show(real));
    return omissions.isFull("ignored");
  };
  const args = ["--files-with-matches", ...reach, ...globs, ...patternArguments(search)];
  const complaints = await listBriefly(walk, args, onFile, signal);
  const isComplete = complaints !== GAVE_UP && !complaints.some((each) => each.startsWith("error parsing glob"));
  if (!isComplete && matched.size === 0) omissions.note("maybeIgnored", selection.show(walk.folder));
}

async function listBriefly(
  walk: Walk,
  args: readonly string[],
  onFile: (real: string) => boolean,
  signal: AbortSignal,
): Promise<string[] | typeof GAVE_UP> {
  const stopper = new AbortController();
  const listing = walk.list(args, onFile, stopper.signal);
  const complaints = await within(SECOND_SEARCH_MS, listing, signal).finally(() => stopper.abort());
  signal.throwIfAborted();
  return complaints;
}

/** What the pattern would cover if it were meant as a folder. */
const asFolder = (pattern: string): string => `${/\/./.test(pattern) ? "" : "**/"}${pattern.replace(/\/$/, "")}/**`;

async function visitsAnyFile(walk: Walk, signal: AbortSignal): Promise<boolean> {
  let found = false;
  await walk.list(["--files"], (real) => (found ||= !real.endsWith(".gitignore")), signal);
  return found;
}

/** The pattern from the root and from the searched folder, with the folders that it spells out. */
function overridesFor(pattern: string, { top, folder }: Walk): string[] {
  const parts = pattern.replace(/^\//, "").split("/");
  const wildcard = parts.findIndex((part) => /[*?[\\]/.test(part));
  const spelled = parts.slice(0, wildcard < 0 ? -1 : wildcard).map((_, i) => `/${parts.slice(0, i + 1).join("/")}/`);
  const globs = [pattern, ...spelled];
  if (folder === top || !pattern.includes("/")) return globs;
  return [...globs, ...globs.map((glob) => `/${escapeGlob(relativeTo(top, folder))}/${glob.replace(/^\//, "")}`)];
}

/** Ripgrep leaves a file at its first NUL without a word, though a read shows it if that NUL is far enough in. */
export async function noteLateNuls(walk: Walk, finished: Finished): Promise<void> {
  const { search, selection, matched, omissions, signal } = finished;
  if (matched.size > 0) return;
  const onFile = (real: string): boolean => {
    const isShown =
      selection.takes(real) && !selection.inBuffers.has(real) && !headOf(real, BINARY_PROBE_BYTES).includes(0);
    if (isShown) omissions.note("binary", selection.show(real));
    return omissions.isFull("binary");
  };
  await listBriefly(
    walk,
    ["--files-with-matches", "--binary", ...selection.walkArguments, ...patternArguments(search)],
    onFile,
    signal,
  );
}

/** "No matches" must not pass for an answer about what lies behind a link. Only names are looked at there. */
export async function noteLinks(walk: Walk, { selection, matched, omissions, signal }: Finished): Promise<void> {
  if (matched.size > 0) return;
  const links = new Map<string, string | undefined>([[walk.folder, undefined]]);
  const linkTo = (name: string): string | undefined =>
    getOrMake(links, name, () => linkTo(path.dirname(name)) ?? (linkTargetOf(name) === undefined ? undefined : name));
  const onFile = (name: string): boolean => {
    const link = linkTo(path.dirname(name));
    if (link === undefined || !selection.takes(name)) return false;
    const real = realPath(name);
    if (!selection.isDenied(real) && !(selection.walkOf(real) && selection.takes(real)))
      omissions.note("linked", selection.show(link));
    return omissions.isFull("linked");
  };
  await listBriefly(walk, ["--files", "--follow", ...selection.walkArguments], onFile, signal);
}

/** Whether text beyond ASCII, in a file that is not UTF-8, could have been a match. */
export function dependsOnEncoding({ pattern, literal }: Search, hasMatches: boolean): boolean {
  if (/\P{ASCII}/u.test(pattern) || (!literal && /(?<!\\)\\[xuUpP]/.test(pattern))) return true;
  return !hasMatches && !literal && /\\[wWSD]|\[\^|\./.test(pattern.replaceAll(/\\[\\.[]/g, ""));
}

/** Looks for files in an older encoding. Only for Windows-1252 can it tell whether they match. */
export async function noteOtherEncodings(walk: Walk, finished: Finished): Promise<void> {
  const { search, selection, matched, omissions, signal } = finished;
  if (!dependsOnEncoding(search, matched.size > 0)) return;
  const isOtherScript = /(?![\p{ASCII}\xa0-\xffŒœŠšŽžŸ])\p{Letter}/u.test(search.pattern);
  if (isOtherScript && matched.size > 0) return;

  const suspects: string[] = [];
  const probe = isOtherScript ? ["--regexp", INVALID_UTF8] : ["--encoding=windows-1252", ...patternArguments(search)];
  const onFile = (real: string): boolean =>
    selection.takes(real) && !selection.inBuffers.has(real) && suspects.push(real) >= MAX_ENCODING_SUSPECTS;
  await walk.list(["--files-with-matches", ...selection.walkArguments, ...probe], onFile, signal);
  for (const real of suspects) {
    if (omissions.isFull("notUtf8")) return;
    if (await isInOlderEncoding(real)) omissions.note("notUtf8", selection.show(real));
  }
}

async function isInOlderEncoding(real: string): Promise<boolean> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const chunk of createReadStream(real)) {
      if (chunk.includes(0)) return false;
      decoder.decode(chunk, { stream: true });
    }
    decoder.decode();
    return false;
  } catch (error) {
    swallow(error);
    return true;
  }
}
