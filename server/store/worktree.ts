import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { statOf } from "../platform/disk-file.ts";
import { stateRoot } from "../platform/folders.ts";
import { type Checkout, checkoutOf } from "../platform/git.ts";
import { ancestorsOf, isInside, realPath } from "../platform/paths.ts";
import { folderId, namesIn } from "../platform/same-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { Store } from "./store.ts";

/** One checkout of a repository, or a folder that has none. Repositories nested in it are a part of it. */
export interface Worktree {
  readonly top: string;
  /** Private to its repository, and shared by that repository's worktrees. It may not exist yet. */
  readonly storeFolder: string;
}

/** Under a name that no machine can have, since each machine has a folder beside it. */
export const storesFolder = (): string => path.join(stateRoot(), "by+repository");

/** By the folder's inode and time of birth: so it follows a move or a mount, and a new folder of that name gets another. */
const storeFolderOf = (folder: string): string => path.join(storesFolder(), folderId(folder) ?? "gone");

const storeOf = ({ repository }: Checkout): string =>
  storeFolderOf(path.resolve(repository).replace(/[\\/]\.git$/, ""));

let home: string | undefined;

/** The worktree that holds a real folder, which need not exist. Outside any, the root that holds it stands in. */
export function worktreeOf(folder: string, roots: readonly string[] = []): Worktree {
  home ??= realPath(os.homedir());
  // A repository of dotfiles would otherwise take in every project beneath it.
  const above = ancestorsOf(folder).filter((each) => !isInside(home!, each));
  let found: Worktree | undefined;
  for (const top of above) {
    const checkout = fs.existsSync(path.join(top, ".git")) ? checkoutOf(top) : undefined;
    // A repository keeps its history when it comes to lie inside another.
    if (checkout && found && fs.existsSync(found.storeFolder) && found.storeFolder !== storeOf(checkout)) break;
    if (checkout) {
      found = { top, storeFolder: storeOf(checkout) };
      if (checkout.gitFolder !== checkout.repository) break;
    } else if ([".hg", ".jj"].some((name) => fs.existsSync(path.join(top, name))))
      found = { top, storeFolder: storeFolderOf(top) };
  }
  if (found) {
    adoptHistory(found);
    return found;
  }
  const top =
    above.find((each) => fs.existsSync(each) && fs.existsSync(storeFolderOf(each))) ??
    roots.findLast((root) => isInside(folder, root)) ??
    ancestorsOf(folder).find((each) => fs.existsSync(each))!;
  return { top, storeFolder: storeFolderOf(top) };
}

// A move to another disk gives a repository's folder a new id, but keeps the times of its files.

/** The note `home`, on the main worktree. */
interface Home {
  /** The id that the history knows it by. */
  readonly id: string;
  readonly top: string;
  readonly device: string;
  /** When git wrote a file that it never writes again. */
  readonly madeAt: string;
}

function marksOf(top: string): Pick<Home, "device" | "madeAt"> | undefined {
  const stats = tryTo(() => statOf(path.join(top, ".git/description")));
  // A whole second is a time that an archive or an image has set, which many may share.
  return stats && stats.mtimeNs % 1_000_000_000n !== 0n
    ? { device: `${stats.dev}`, madeAt: `${stats.mtimeNs}` }
    : undefined;
}

/** Nothing if the worktree is gone. */
export function worktreeIdOf({ top, storeFolder }: Worktree): string | undefined {
  const id = folderId(top);
  return id === path.basename(storeFolder) ? (new Store(storeFolder).note<Home>("home")?.id ?? id) : id;
}

export function noteHome(worktree: Worktree): void {
  const { top, storeFolder } = worktree;
  const marks = folderId(top) === path.basename(storeFolder) && marksOf(top);
  if (marks) new Store(storeFolder).putNote("home", { id: worktreeIdOf(worktree), top, ...marks });
}

const searched = new Set<string>();

/** Gives a repository that has no history the one that it left on another disk. */
function adoptHistory({ top, storeFolder }: Worktree): void {
  if (searched.has(storeFolder)) return;
  searched.add(storeFolder);
  const marks = !fs.existsSync(storeFolder) && marksOf(top);
  const parent = path.dirname(storeFolder);
  const former = (marks ? namesIn(parent) : []).find((name) => {
    const note = new Store(path.join(parent, name)).note<Home>("home");
    return (
      marks &&
      note?.madeAt === marks.madeAt &&
      note.device !== marks.device &&
      !fs.existsSync(path.join(note.top, ".git"))
    );
  });
  if (former) tryTo(() => fs.renameSync(path.join(parent, former), storeFolder));
}
