import fs from "node:fs";
import path from "node:path";
import { isInside } from "./paths.ts";

/**
 * If `cwd` is in another Git worktree of the repository that holds `root`: the root's counterpart there, or the top of the
 * worktree if `cwd` is outside that.
 */
export function otherWorktree(cwd: string, root: string): string | undefined {
  const [theirs, ours] = [checkoutOf(cwd), checkoutOf(root)];
  if (!theirs?.isLinked || theirs.repository !== ours?.repository || theirs.top === ours.top) return undefined;
  const counterpart = path.join(theirs.top, path.relative(ours.top, root));
  return isInside(cwd, counterpart) ? counterpart : theirs.top;
}

function checkoutOf(folder: string): { top: string; repository: string; isLinked: boolean } | undefined {
  const marker = path.join(folder, ".git");
  const stats = fs.statSync(marker, { throwIfNoEntry: false });
  if (!stats) return folder === path.dirname(folder) ? undefined : checkoutOf(path.dirname(folder));
  if (stats.isDirectory()) return { top: folder, repository: fs.realpathSync(marker), isLinked: false };

  // A linked worktree's file points at REPOSITORY/worktrees/NAME, and a submodule's at the repository itself.
  const target = path.resolve(folder, fs.readFileSync(marker, "utf8").replace("gitdir:", "").trim());
  if (!fs.existsSync(target)) return undefined;
  const isLinked = path.basename(path.dirname(target)) === "worktrees";
  return { top: folder, repository: fs.realpathSync(isLinked ? path.join(target, "../..") : target), isLinked };
}
