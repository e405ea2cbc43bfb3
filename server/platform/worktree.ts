import fs from "node:fs";
import path from "node:path";
import { checkoutOf } from "./git.ts";
import { isInside } from "./paths.ts";

/**
 * If `cwd` is in another Git worktree of the repository that holds `root`: the root's counterpart there, or the top of the
 * worktree if `cwd` is outside that.
 */
export function otherWorktree(cwd: string, root: string): string | undefined {
  const [theirs, ours] = [checkoutOf(cwd), checkoutOf(root)];
  if (!theirs || !ours || theirs.gitFolder === theirs.repository || theirs.top === ours.top) return undefined;
  if (fs.realpathSync(theirs.repository) !== fs.realpathSync(ours.repository)) return undefined;
  const counterpart = path.join(theirs.top, path.relative(ours.top, root));
  return isInside(cwd, counterpart) ? counterpart : theirs.top;
}
