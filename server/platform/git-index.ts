import fs from "node:fs";
import path from "node:path";
import type { Tree, TreeFile } from "../history/commits.ts";
import type { IndexChange } from "../history/operation.ts";
import { Lines } from "../text/lines.ts";
import { memoized } from "../text/maps.ts";
import { Refusal } from "../text/refusal.ts";
import { type Checkout, checkoutOf, git, gitLines, readBlobs } from "./git.ts";
import { lfsFileOf } from "./lfs.ts";
import { relativeTo } from "./paths.ts";
import { errorCode } from "./system-error.ts";

/** More names than this are not put on a command line. */
const MOST_NAMES = 200;

/** It follows the entry that `git add -N` leaves, which would otherwise pass for an empty file's. */
const INTENDED = " intended";
const EMPTY_FILE = / (?:e69de29bb2d1d643|473a0f4c3be8a936)/;

/** By real path: the mode and object id of each of these files, or of all, in the index or a commit. Or "unmerged". */
export function entriesOf(checkout: Checkout, paths: readonly string[], commit?: string): Map<string, string> {
  const names = paths.map((real) => relativeTo(checkout.top, real));
  const wanted = names.length > MOST_NAMES ? new Set(names) : undefined;
  const command = commit === undefined ? ["ls-files", "--stage", "-z"] : ["ls-tree", "-r", "-z", commit];
  const lines = gitLines(checkout, [...command, "--", ...(wanted ? [] : names)], undefined, "\0") ?? [];
  const entries = lines
    .filter((line) => wanted?.has(line.slice(line.indexOf("\t") + 1)) ?? true)
    .map((line) => {
      const [, mode, id, stage = "0", name] = /^(\d+) (?:[a-z]+ )?(\w+)(?: (\d))?\t(.*)$/s.exec(line)!;
      return [path.join(checkout.top, name!), stage === "0" ? `${mode} ${id}` : "unmerged"] as const;
    });
  const mayBeIntended = commit === undefined && entries.some(([, entry]) => EMPTY_FILE.test(entry));
  const details = mayBeIntended ? git(checkout, ["ls-files", "--debug", "-z", "--", ...(wanted ? [] : names)]) : "";
  const flags = [...String(details).matchAll(/([^\0]*)\0[^\0]*?flags: (\w+)\n/gy)];
  const intended = new Set(
    flags.flatMap(([, name, bits]) => (/^2\w{7}$/.test(bits!) ? path.join(checkout.top, name!) : [])),
  );
  return new Map(entries.map(([real, entry]) => [real, intended.has(real) ? entry + INTENDED : entry]));
}

/** Of these files, the ones that git is told to pass over: as a sparse checkout does, or as assumed unchanged. */
export function flaggedAmong(checkout: Checkout, paths: readonly string[]): Record<"skipped" | "assumed", string[]> {
  const names = new Set(paths.map((real) => relativeTo(checkout.top, real)));
  const lines =
    gitLines(checkout, ["ls-files", "-v", "-z", "--", ...(names.size > MOST_NAMES ? [] : names)], undefined, "\0") ??
    [];
  const tagged = (tag: RegExp): string[] =>
    lines.flatMap((line) => (tag.test(line) && names.has(line.slice(2)) ? path.join(checkout.top, line.slice(2)) : []));
  return { skipped: tagged(/^s/i), assumed: tagged(/^[hs]/) };
}

/** The entries that a file had before its conflict was resolved, in git's own words. */
export const conflictOf = (checkout: Checkout, real: string): string | undefined =>
  git(checkout, ["ls-files", "--resolve-undo", "-z", "--", relativeTo(checkout.top, real)])?.toString() || undefined;

/** A file as git has it, or as LFS does where git has a pointer. */
export function treeFileOf(checkout: Checkout, blob: Lines): Pick<TreeFile, "text" | "isInLfs"> {
  const text = lfsFileOf(checkout, blob.bytes);
  return { text: text ?? blob, isInLfs: text !== undefined };
}

/** What these entries hold of the files. One with a conflict is left out. */
export function indexTree(checkout: Checkout, paths: readonly string[], entries: Map<string, string>): Tree {
  const found = paths.filter((real) => (entries.get(real) ?? "unmerged") !== "unmerged");
  const ids = found.map((real) => entries.get(real)!.split(" ")[1]!);
  const blobs = new Map(readBlobs(checkout, ids).map((blob, i) => [found[i]!, blob]));
  return memoized((real) => {
    const [blob, mode] = [blobs.get(real), entries.get(real)?.slice(0, 6)];
    return (
      blob && {
        ...treeFileOf(checkout, Lines.ofFile(blob)),
        isExecutable: mode === "100755",
        isLink: mode === "120000",
      }
    );
  });
}

/** Stores the bytes, and gives their object id. With a name, they are converted as `git add` would convert that file. */
export function writeBlob(checkout: Checkout, bytes: Buffer, name?: string): string {
  const how = name === undefined ? "--no-filters" : `--path=${name}`;
  const id = git(checkout, ["hash-object", "-w", how, "--stdin"], bytes)?.toString().trim();
  if (id) return id;
  throw new Refusal("E_IO", "Git could not store the text for its index. Nothing was changed.");
}

/** Changes the index together with `work`: both or neither. Git's own lock is held meanwhile. */
export async function withIndexChanged<T extends { success: boolean }>(
  changes: readonly IndexChange[],
  work: () => Promise<T>,
): Promise<T> {
  const [first] = changes;
  const checkout = first && checkoutOf(path.dirname(first.path));
  if (!checkout) return work();
  const isOwn = (change: IndexChange): boolean => checkoutOf(path.dirname(change.path))?.top === checkout.top;
  const index = path.join(checkout.gitFolder, "index");
  const [lock, next] = [`${index}.lock`, `${index}.hashline`];
  try {
    fs.writeFileSync(lock, "", { flag: "wx" });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    throw new Refusal(
      "E_IO",
      `Git's index is locked, so nothing was changed. If no git command is running, delete ${lock}.`,
    );
  }
  const unlock = (): void => [next, lock].forEach((file) => fs.rmSync(file, { force: true }));
  process.once("exit", unlock);
  try {
    prepareIndex(checkout, changes.filter(isOwn), index, next);
    const result = await withIndexChanged(
      changes.filter((change) => !isOwn(change)),
      work,
    );
    if (result.success) fs.renameSync(next, index);
    return result;
  } finally {
    process.off("exit", unlock);
    unlock();
  }
}

function prepareIndex(checkout: Checkout, changes: readonly IndexChange[], index: string, next: string): void {
  const now = entriesOf(
    checkout,
    changes.map((change) => change.path),
  );
  const moved = changes.find(({ path: real, before, after }) => ![before, after].includes(now.get(real)));
  if (moved) {
    const name = relativeTo(checkout.top, moved.path);
    throw new Refusal("E_STALE_ANCHOR", `Something else has been staged in ${name} since, so nothing was changed.`);
  }
  // Git tells from the index's own time which entries are too new to trust.
  if (fs.existsSync(index)) fs.cpSync(index, next, { preserveTimestamps: true });
  const ids = changes.flatMap(({ after }) => after?.split(" ")[1] ?? []);
  const lines = changes.map(({ path: real, before, after }) => {
    const lineOf = (entry: string): string => `${entry}\t${relativeTo(checkout.top, real)}\0`;
    if (after && after !== "unmerged" && !after.endsWith(INTENDED)) return lineOf(after);
    const removal = lineOf(`0 ${(before ?? after)!.split(" ")[1]!.replaceAll(/./g, "0")}`);
    return after === "unmerged" ? removal + (conflictOf(checkout, real) ?? lineOf(before!)) : removal;
  });
  const staying = changes.filter(({ after }) => after && after !== "unmerged").map((change) => change.path);
  const { skipped, assumed } = flaggedAmong(checkout, staying);
  const update = (args: readonly string[], input: readonly string[]): boolean =>
    input.length === 0 || !!git({ ...checkout, indexFile: next }, ["update-index", "-z", ...args], input.join(""));
  const namesOf = (paths: readonly string[]): string[] => paths.map((real) => `${relativeTo(checkout.top, real)}\0`);
  const isDone =
    !gitLines(checkout, ["cat-file", "--batch-check"], ids.map((id) => `${id}\n`).join(""))?.some((line) =>
      line.endsWith("missing"),
    ) &&
    update(["--index-info"], lines) &&
    // Without its flag, the next `git commit -a` would take the person's private lines.
    update(["--skip-worktree", "--stdin"], namesOf(skipped)) &&
    update(["--assume-unchanged", "--stdin"], namesOf(assumed));
  if (!isDone) throw new Refusal("E_IO", "Git could not update its index, so nothing was changed.");
}
