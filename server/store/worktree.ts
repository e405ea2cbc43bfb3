import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stateRoot } from "../platform/folders.ts";
import { checkoutOf } from "../platform/git.ts";
import { ancestorsOf, isInside, realPath } from "../platform/paths.ts";
import { folderId } from "../platform/same-file.ts";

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

let home: string | undefined;

/** The worktree that holds a real folder, which need not exist. Outside any, the root that holds it stands in. */
export function worktreeOf(folder: string, roots: readonly string[] = []): Worktree {
  home ??= realPath(os.homedir());
  // A repository of dotfiles would otherwise take in every project beneath it.
  const above = ancestorsOf(folder).filter((each) => !isInside(home!, each));
  let found: Worktree | undefined;
  for (const top of above) {
    const checkout = fs.existsSync(path.join(top, ".git")) ? checkoutOf(top) : undefined;
    if (checkout) {
      const repository = path.resolve(checkout.repository);
      found = { top, storeFolder: storeFolderOf(repository.replace(/[\\/]\.git$/, "")) };
      if (checkout.gitFolder !== checkout.repository) break;
    } else if ([".hg", ".jj"].some((name) => fs.existsSync(path.join(top, name))))
      found = { top, storeFolder: storeFolderOf(top) };
  }
  if (found) return found;
  const top =
    above.find((each) => fs.existsSync(each) && fs.existsSync(storeFolderOf(each))) ??
    roots.findLast((root) => isInside(folder, root)) ??
    ancestorsOf(folder).find((each) => fs.existsSync(each))!;
  return { top, storeFolder: storeFolderOf(top) };
}
