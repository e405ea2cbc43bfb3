import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { groupBy, memoized } from "../text/maps.ts";
import { isMissing } from "./system-error.ts";
import { swallow } from "./debug-log.ts";

// A repository may be an agent's to write, so no program that it names is run, except the filters of a file that the
// person stages.

export interface Checkout {
  readonly top: string;
  /** Its own folder in the repository, which has its `HEAD` and index. */
  readonly gitFolder: string;
  /** The folder that all the repository's worktrees share. */
  readonly repository: string;
}

/** The checkout that holds the folder, which need not exist. */
export const checkoutOf = (folder: string): Checkout | undefined => checkoutAt(folder, checkoutOf);

/** `checkoutOf` for many folders at one moment. */
export function checkoutFinder(): typeof checkoutOf {
  const find: typeof checkoutOf = memoized((folder: string) => checkoutAt(folder, find));
  return find;
}

function checkoutAt(folder: string, above: typeof checkoutOf): Checkout | undefined {
  const marker = path.join(folder, ".git");
  const stats = statIfThere(marker);
  if (!stats) return folder === path.dirname(folder) ? undefined : above(path.dirname(folder));
  if (stats.isDirectory()) return { top: folder, gitFolder: marker, repository: marker };

  // A linked worktree's file points at REPOSITORY/worktrees/NAME, and a submodule's at the repository itself.
  const gitFolder = path.resolve(folder, readIfThere(marker)?.replace("gitdir:", "").trim() ?? ".git");
  if (!statIfThere(gitFolder)?.isDirectory()) return undefined;
  const isLinked = path.basename(path.dirname(gitFolder)) === "worktrees";
  return { top: folder, gitFolder, repository: isLinked ? path.join(gitFolder, "../..") : gitFolder };
}

/** Sorts things by the checkout that holds the file of each. Those outside any are left out. */
export function byCheckout<T>(items: readonly T[], fileOf: (item: T) => string): [Checkout, T[]][] {
  const find = checkoutFinder();
  const holderOf = (item: T): Checkout | undefined => find(path.dirname(fileOf(item)));
  const groups = groupBy(items.filter(holderOf), (item) => holderOf(item)!.top);
  return [...groups.values()].map((own) => [holderOf(own[0]!)!, own]);
}

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** The commit that is checked out. Every edit asks, so the usual case starts no program. */
export function headOf(checkout: Checkout | undefined): string | undefined {
  if (!checkout) return undefined;
  const head = readIfThere(path.join(checkout.gitFolder, "HEAD"))?.trim();
  const branch = head?.startsWith("ref: refs/") ? head.slice("ref: ".length) : undefined;
  const id = branch
    ? (readIfThere(path.join(checkout.repository, branch))?.trim() ?? packedHead(checkout, branch))
    : head;
  return id !== undefined && OBJECT_ID.test(id) ? id : undefined;
}

export function branchOf(checkout: Checkout | undefined): string | undefined {
  const head = checkout && readIfThere(path.join(checkout.gitFolder, "HEAD"));
  const name = /^ref: refs\/heads\/(.*)/.exec(head ?? "")?.[1];
  // A reftable has its real HEAD elsewhere.
  return name === ".invalid" ? gitLines(checkout!, ["branch", "--show-current"])?.[0] : name;
}

const packedHeads = new Map<string, { stamp: string; id: string | undefined }>();

function packedHead(checkout: Checkout, branch: string): string | undefined {
  const { gitFolder, repository } = checkout;
  const stores = [
    `${repository}/packed-refs`,
    `${repository}/reftable/tables.list`,
    `${gitFolder}/reftable/tables.list`,
  ];
  const versions = stores.flatMap((file) => statIfThere(file) ?? []).map(({ ino, mtimeMs }) => `${ino} ${mtimeMs}`);
  if (versions.length === 0) return undefined;
  const stamp = [branch, ...versions].join();
  if (packedHeads.get(gitFolder)?.stamp !== stamp)
    packedHeads.set(gitFolder, {
      stamp,
      id: git(checkout, ["rev-parse", "--verify", "-q", "HEAD"])?.toString().trim(),
    });
  return packedHeads.get(gitFolder)!.id;
}

/** The bytes of each object, such as "COMMIT:PATH", as git stores them. Undefined for what is no file there. */
export function readBlobs(checkout: Checkout, names: readonly string[]): (Buffer | undefined)[] {
  // One name a line, so a name with a line break is asked for as one that no object has.
  const input = names.map((name) => `${/[\r\n]/.test(name) ? "0".repeat(40) : name}\n`).join("");
  const output = git(checkout, ["cat-file", "--batch"], input) ?? Buffer.alloc(0);
  let position = 0;
  return names.map(() => {
    const end = output.indexOf("\n", position);
    if (end < 0) return undefined;
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(output.toString("latin1", position, end)) ?? [];
    position = end + 1 + (size === undefined ? 0 : Number(size) + 1);
    return type === "blob" ? output.subarray(end + 1, position - 1) : undefined;
  });
}

/** By real path, the old and the new object id of each file that differs between two commits. */
export function blobsBetween(checkout: Checkout, from: string | undefined, to: string): Map<string, string[]> {
  const fields =
    (from && gitLines(checkout, ["diff-tree", "-r", "-z", "--no-renames", from, to], undefined, "\0")) || [];
  const names = fields.filter((_, i) => i % 2 === 1);
  return new Map(names.map((name, i) => [path.join(checkout.top, name), fields[2 * i]!.split(" ").slice(2, 4)]));
}

/** The files that a commit lacks, and the index or a later commit has. With no `tip`, also those that git does not track. */
export function addedSince(checkout: Checkout, base: string | undefined, tip?: string): string[] {
  const listed = (...args: string[]): string[] => gitLines(checkout, args, undefined, "\0") ?? [];
  const compared = tip ? ["diff-tree", "-r", base!, tip] : ["diff-index", "--cached", base!];
  const added = base ? listed(...compared, "-z", "--name-only", "--no-renames", "--diff-filter=A") : [];
  const untracked = tip ? [] : listed("ls-files", "-z", "--others", "--exclude-standard");
  return [...added, ...untracked].map((name) => path.join(checkout.top, name));
}

/** The newest branches that the checkout lacks, with the time of each in seconds. */
export function unmergedBranches(checkout: Checkout): { commit: string; time: number }[] {
  const args = [
    "--no-merged=HEAD",
    "--sort=-committerdate",
    "--count=50",
    "--format=%(objectname) %(committerdate:unix)",
  ];
  const lines = gitLines(checkout, ["for-each-ref", ...args, "refs/heads"]) ?? [];
  return lines.map((line) => line.split(" ")).map(([commit, time]) => ({ commit: commit!, time: Number(time) }));
}

/** The latest commits that the checkout has been on. */
export const visitedCommits = (checkout: Checkout, most: number): string[] =>
  gitLines(checkout, ["rev-list", "--walk-reflogs", `-n${most}`, "HEAD", "--"]) ?? [];

/** The commits that the checkout had lately and has no more, the newest first. */
export const leftCommits = (checkout: Checkout): string[] =>
  gitLines(checkout, ["rev-list", "-n20", ...visitedCommits(checkout, 20), "^HEAD", "--"]) ?? [];

/** The files that the commits after `base` have more than once made, deleted or given another mode. */
export function entriesChangedTwice(checkout: Checkout, base: string, tip: string): Set<string> {
  const options = ["--no-show-signature", "--no-renames", "--raw", "--format=", "-z"];
  const fields = gitLines(checkout, ["log", ...options, `${base}..${tip}`], undefined, "\0") ?? [];
  const names = fields.filter((_, i) => i % 2 === 1 && !/:(\d+) \1 /.test(fields[i - 1]!));
  const repeated = [...groupBy(names, (name) => name)].filter(([, { length }]) => length > 1);
  return new Set(repeated.map(([name]) => path.join(checkout.top, name)));
}

/** The renames in the commits that these arguments of `git log` name, by real path and the newest first. */
export function renamesIn(checkout: Checkout, args: readonly string[]): [from: string, to: string][] {
  const options = ["--no-show-signature", "-M", "--diff-filter=R", "--name-status", "--format=", "-z"];
  const fields = gitLines(checkout, ["log", ...options, ...args], undefined, "\0") ?? [];
  const real = (i: number): string => path.join(checkout.top, fields[i]!);
  return fields.flatMap((_, i) => (i % 3 === 1 ? [[real(i), real(i + 1)]] : []));
}

/** From each name that was given up to the last one. Commit by commit, since a file may change beyond recognition. */
export function renamesBetween(
  checkout: Checkout,
  base: string | undefined,
  tip: string | undefined,
): Map<string, string> {
  const renamed = new Map<string, string>();
  for (const [from, to] of base && tip && base !== tip ? renamesIn(checkout, [`${base}..${tip}`]) : [])
    renamed.set(from, renamed.get(to) ?? to);
  return renamed;
}

const NO_PROGRAMS = ["-c", "core.fsmonitor=false", "-c", `core.hooksPath=${os.devNull}`];
const PATIENCE_MS = 10_000;
const MAX_OUTPUT_BYTES = 2 ** 30;

/** Undefined if git is missing or fails. */
export function git(
  { top, indexFile }: Pick<Checkout, "top"> & { readonly indexFile?: string },
  args: readonly string[],
  input?: string | Buffer,
): Buffer | undefined {
  const all = ["-C", top, "--no-optional-locks", "--literal-pathspecs", ...NO_PROGRAMS, ...args];
  const options = gitOptions();
  const env = { ...options.env, GIT_INDEX_FILE: indexFile };
  const { status, stdout } = spawnSync("git", all, { ...options, env, input, timeout: PATIENCE_MS });
  return status === 0 ? stdout : undefined;
}

export function gitLines(
  checkout: Checkout,
  args: readonly string[],
  input?: string,
  end = "\n",
): string[] | undefined {
  return git(checkout, args, input)?.toString().split(end).slice(0, -1);
}

export function gitOptions(): { cwd: string; env: NodeJS.ProcessEnv; maxBuffer: number; windowsHide: true } {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  return {
    // Windows looks for a program in the current folder first.
    cwd: path.dirname(process.execPath),
    // A partial clone would fetch a missing object, by whatever program its remote names.
    env: { ...Object.fromEntries(inherited), GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" },
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  };
}

function statIfThere(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A FIFO in its place would hang the reader. */
export function readIfThere(file: string): string | undefined {
  try {
    return statIfThere(file)?.isFile() ? fs.readFileSync(file, "utf8") : undefined;
  } catch (error) {
    swallow(error);
    return undefined;
  }
}
