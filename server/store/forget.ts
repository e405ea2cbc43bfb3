import fs from "node:fs";
import path from "node:path";
import { isInside } from "../platform/paths.ts";
import { namesIn } from "../platform/same-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { Refusal } from "../text/refusal.ts";
import { Conversations } from "./conversations.ts";
import { Store } from "./store.ts";
import { storesFolder, type Worktree, worktreeOf, worktreeIdOf } from "./worktree.ts";

/** Every worktree that has a history, where it was last seen. It may be gone, or another may have its path. */
export function knownWorktrees(): (Worktree & { readonly id: string })[] {
  return (fs.existsSync(storesFolder()) ? namesIn(storesFolder()) : []).flatMap((name) => {
    const storeFolder = path.join(storesFolder(), name);
    const tops = new Store(storeFolder).note<Record<string, string>>("worktrees") ?? {};
    return Object.entries(tops).map(([id, top]) => ({ id, top, storeFolder }));
  });
}

/** Deletes all that is stored of the repository that holds the folder, or that was there. Gives how many operations. */
export function forget(folder: string): number {
  const own = fs.existsSync(folder) ? worktreeOf(folder, [folder]) : undefined;
  const all = knownWorktrees();
  const isGone = (each: (typeof all)[number]): boolean => worktreeIdOf(each) !== each.id;
  // A worktree that was removed has left its history to a repository which may still be in use.
  // One that had the path before may only have moved, so it is meant only if there is nothing else to forget.
  const former = (own && new Store(own.storeFolder).exists ? [] : all).filter(
    ({ top, storeFolder }) =>
      top === (own?.top ?? folder) && all.every((each) => each.storeFolder !== storeFolder || isGone(each)),
  );
  const stores = new Set([...(own ? [own] : []), ...former].map(({ storeFolder }) => storeFolder));
  if (stores.size === 0) throw new Refusal("E_NOT_FOUND", `No repository that was at ${folder} has a history.`);

  const tops = all.filter(({ storeFolder }) => stores.has(storeFolder)).map(({ top }) => top);
  new Conversations().remove(
    (project) =>
      tops.some((top) => isInside(project, top)) &&
      !all.some((other) => !stores.has(other.storeFolder) && isInside(project, other.top)),
  );
  let count = 0;
  for (const storeFolder of stores) {
    count += fs.existsSync(storeFolder) ? new Store(storeFolder).ids().length : 0;
    // By its entries, since a container may have the folder itself mounted.
    for (const name of fs.existsSync(storeFolder) ? namesIn(storeFolder) : [])
      fs.rmSync(path.join(storeFolder, name), { recursive: true, force: true });
    tryTo(() => fs.rmdirSync(storeFolder));
  }
  return count;
}
