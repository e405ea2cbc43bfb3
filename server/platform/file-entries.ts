import path from "node:path";
import { statOf } from "./disk-file.ts";
import { isRespelling, namesIn } from "./same-file.ts";
import { errorCode, tryTo } from "./system-error.ts";
import { swallow } from "./debug-log.ts";
import { fs, systemLinkTarget } from "./raw-names.ts";

// Steps on a name in a folder, which may be a link. Each returns false, having changed nothing, if the name is not as expected.

export function moveEntry(from: string, to: string): boolean {
  if (!statOf(from) || (statOf(to) && !isRespelling(from, to))) return false;
  try {
    fs.renameSync(from, to);
    // Some systems take a rename that only changes the case for no rename at all.
    if (isRespelling(from, to) && namesIn(path.dirname(to)).includes(path.basename(from))) {
      const between = `${to}.hashline-${process.pid}`;
      fs.renameSync(from, between);
      fs.renameSync(between, to);
    }
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    try {
      fs.cpSync(from, to, { errorOnExist: true, force: false, verbatimSymlinks: true, preserveTimestamps: true });
      fs.unlinkSync(from);
    } catch (failure) {
      tryTo(() => fs.unlinkSync(to));
      throw failure;
    }
  }
  return true;
}

export function linkTargetOf(entry: string): string | undefined {
  return statOf(entry)?.isSymbolicLink() ? systemLinkTarget(entry) : undefined;
}

/** Empty if the name is gone, or cannot be looked at. */
export function entryAt(entry: string): { mode?: number; linkTarget?: string } {
  try {
    const linkTarget = linkTargetOf(entry);
    return linkTarget === undefined ? { mode: fs.statSync(entry).mode & 0o7777 } : { linkTarget };
  } catch (error) {
    swallow(error);
    return {};
  }
}

export function createLink(entry: string, target: string): boolean {
  if (statOf(entry)) return false;
  fs.symlinkSync(target, entry);
  return true;
}

export function removeLink(entry: string, target: string): boolean {
  if (linkTargetOf(entry) !== target) return false;
  fs.unlinkSync(entry);
  return true;
}

/** Never through a link. */
export function setModeOf(entry: string, mode: number): void {
  if (statOf(entry)?.isFile()) fs.chmodSync(entry, mode);
}
