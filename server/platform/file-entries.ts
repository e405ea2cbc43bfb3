import fs from "node:fs";
import { statOf } from "./disk-file.ts";

// Steps on a name in a folder, which may be a link. Each returns false, having changed nothing, if the name is not as expected.

export function moveEntry(from: string, to: string): boolean {
  if (!statOf(from) || statOf(to)) return false;
  fs.renameSync(from, to);
  return true;
}

export function linkTargetOf(entry: string): string | undefined {
  return statOf(entry)?.isSymbolicLink() ? fs.readlinkSync(entry) : undefined;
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
