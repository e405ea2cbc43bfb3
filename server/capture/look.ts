import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { statOf } from "../platform/disk-file.ts";
import { type Checkout, checkoutOf, headOf, readIfThere } from "../platform/git.ts";
import { isInside, realPath, relativeTo } from "../platform/paths.ts";
import { type Copies, type Found, isSameFound } from "./copies.ts";
import { PrivateGit } from "./private-git.ts";

/** One checkout at one moment. Git has the bytes of every file that is not named here. */
export interface Look {
  readonly top: string;
  readonly isRepository: boolean;
  readonly head?: string;
  /** How long the log of `HEAD` was. */
  readonly reflogBytes: number;
  /** The files that differ from the commit, and null for those that are gone. Names are from the top. */
  readonly differing: readonly (readonly [name: string, Found | null])[];
  /** A folder's name ends in a slash. */
  readonly ignored: readonly string[];
  readonly unmerged: readonly string[];
  /** Git knows only whether a file is executable. These have other modes than it would give them. */
  readonly modes: readonly (readonly [name: string, mode: number])[];
}

/** Past this many files that git does not have, a checkout is not watched. */
export const MOST_DIFFERING = 10_000;
const MOST_CHECKOUTS = 16;

export interface Looking {
  readonly gitFolder: string;
  readonly copies: Copies;
  readonly excludesFile: string;
  readonly denies: (real: string) => boolean;
  readonly earlier: readonly Look[];
  readonly checksModes: boolean;
  readonly signal: AbortSignal;
  readonly isLate: () => boolean;
  /** Takes what was not watched, and why. */
  readonly gaps: string[];
}

/** The project, its repository's other worktrees, and the repositories inside them. */
export async function lookAt(project: string, looking: Looking): Promise<Look[]> {
  const home = realPath(os.homedir());
  const found = checkoutOf(project);
  // A repository of dotfiles ignores nearly all that is beneath it.
  const checkout = isUsable(found) && found.top !== home ? found : undefined;
  const part = checkout ? relativeTo(checkout.top, project) : "";
  const seen = new Set<string>();
  const visit = async (top: string, own: Checkout | undefined, within: string): Promise<Look[]> => {
    if (seen.has(top) || isInside(home, path.join(top, within))) return [];
    if (seen.add(top).size > MOST_CHECKOUTS)
      return (looking.gaps.push(`${top}, being past ${MOST_CHECKOUTS} repositories`), []);
    const { look, nested } = await lookAtOne(new PrivateGit(looking.gitFolder, top, own), within, looking);
    const inner = nested.flatMap((name) => {
      const folder = path.join(top, name, ".");
      const each =
        isInside(folder, path.join(top, within)) && realPath(folder) === folder ? checkoutOf(folder) : undefined;
      return isUsable(each) && each.top === folder ? visit(folder, each, "") : [];
    });
    return [...(look ? [look] : []), ...(await Promise.all(inner)).flat()];
  };
  const others = checkout ? worktreesOf(checkout) : [];
  return (
    await Promise.all([
      visit(checkout?.top ?? project, checkout, part),
      ...others.map((each) => visit(each.top, each, part)),
    ])
  ).flat();
}

const isUsable = (checkout: Checkout | undefined): checkout is Checkout =>
  checkout !== undefined && fs.existsSync(path.join(checkout.gitFolder, "HEAD"));

/** The repository may name any folder, so only one that names the repository in turn is believed. */
function worktreesOf({ repository }: Checkout): Checkout[] {
  const folder = path.join(repository, "worktrees");
  const markers = (fs.existsSync(folder) ? fs.readdirSync(folder) : []).flatMap(
    (name) => readIfThere(path.join(folder, name, "gitdir"))?.trim() ?? [],
  );
  return markers.flatMap((marker) => {
    const top = realPath(path.dirname(path.resolve(folder, marker)));
    const checkout = checkoutOf(top);
    return checkout?.top === top && realPath(checkout.repository) === realPath(repository) ? checkout : [];
  });
}

/** Locks, swap files and backups, which come and go as the person types. */
const EDITORS_OWN = /(?:^|\/)(?:\.#[^/]+|#[^/]+#|[^/]+~|\.[^/]+\.sw[a-p]|4913)$/;

/** How many fields come before the name, in each kind of entry of `git status --porcelain=v2`. */
const FIELDS: Readonly<Record<string, number>> = { "1": 8, u: 10, "?": 1, "!": 1 };

async function lookAtOne(
  git: PrivateGit,
  within: string,
  looking: Looking,
): Promise<{ look?: Look; nested: string[] }> {
  const { top, checkout } = git;
  const earlier = looking.earlier.find((look) => look.top === top);
  const head = headOf(checkout);
  const reflogBytes = Number((checkout && statOf(path.join(checkout.gitFolder, "logs/HEAD"))?.size) ?? 0);
  git.prepare(head, looking.excludesFile);
  const pathspec = within ? ["--", within] : [];
  const flags = ["--porcelain=v2", "-z", "-uall", "--no-renames", "--ignored=matching", "--ignore-submodules=all"];
  const [status, modes] = await Promise.all([
    git.list(["status", ...flags, ...pathspec], looking.signal),
    earlier && !looking.checksModes ? earlier.modes : unusualModes(git, pathspec, looking),
  ]);
  const entries = status.map((entry) => ({
    kind: entry[0],
    name: entry.split(" ").slice(FIELDS[entry[0]!]).join(" "),
  }));
  const named = (...kinds: string[]): string[] =>
    entries.filter(({ kind }) => kinds.includes(kind!)).map(({ name }) => name);

  const modules = [...(readIfThere(path.join(top, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)];
  const nested = [...named("?").filter((name) => name.endsWith("/")), ...modules.map(([, name]) => name!)];
  const names = new Set(
    [...named("1", "u"), ...named("?").filter((name) => !EDITORS_OWN.test(name))].filter(
      (name) => !/\/$|\ufffd|(?:^|\/)\.hashline-[^/]*$/.test(name),
    ),
  );
  if (names.size > MOST_DIFFERING) {
    looking.gaps.push(
      `${path.join(top, within)}, where over ${MOST_DIFFERING.toLocaleString("en")} files are neither committed nor ignored`,
    );
    return { nested };
  }
  const known = new Map(earlier?.differing);
  const differing = [...names].flatMap((name) => {
    const real = path.join(top, name);
    return looking.denies(real) ? [] : [[name, looking.copies.find(real, known.get(name), looking.isLate)] as const];
  });
  const look = { top, isRepository: checkout !== undefined, head, reflogBytes, differing, modes };
  return { look: { ...look, ignored: named("!"), unmerged: named("u") }, nested };
}

export const usualMode = (isExecutable: boolean): number => (isExecutable ? 0o777 : 0o666) & ~process.umask();

/** This takes as long again as the look itself, so it is not done around every command. */
async function unusualModes(
  git: PrivateGit,
  pathspec: readonly string[],
  { signal, isLate }: Looking,
): Promise<Look["modes"]> {
  const usual = [usualMode(false), usualMode(true)];
  const modes: [string, number][] = [];
  for (const name of git.checkout ? await git.list(["ls-files", "-z", ...pathspec], signal) : []) {
    if (isLate()) break;
    const stats = statOf(path.join(git.top, name));
    if (stats?.isFile() && !usual.includes(Number(stats.mode) & 0o7777))
      modes.push([name, Number(stats.mode) & 0o7777]);
  }
  return modes;
}

export function isUnchanged(before: Look, after: Look): boolean {
  const known = new Map(before.differing);
  return (
    before.head === after.head &&
    before.reflogBytes === after.reflogBytes &&
    known.size === after.differing.length &&
    after.differing.every(([name, found]) => isSameFound(known.get(name), found)) &&
    JSON.stringify(before.modes) === JSON.stringify(after.modes)
  );
}
