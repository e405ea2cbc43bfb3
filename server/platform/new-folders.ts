import path from "node:path";
import { statOf } from "./disk-file.ts";
import { isInside } from "./paths.ts";
import { tryTo } from "./system-error.ts";
import { fs } from "./raw-names.ts";

/** Returns the topmost folder that it had to create. */
export function makeFoldersFor(file: string): string | undefined {
  // What `mkdirSync` returns may be in another spelling.
  const topmost = firstMissingFolder(file);
  return fs.mkdirSync(path.dirname(file), { recursive: true }) && topmost;
}

/** The topmost folder that `makeFoldersFor` would create. */
export function firstMissingFolder(file: string): string | undefined {
  const folder = path.dirname(file);
  return statOf(folder) || folder === file ? undefined : (firstMissingFolder(folder) ?? folder);
}

/** Takes back `makeFoldersFor`, leaving any folder that has something in it. */
export function removeEmptyFolders(file: string, topmost: string): void {
  tryTo(() => {
    for (let folder = path.dirname(file); isInside(folder, topmost); folder = path.dirname(folder))
      fs.rmdirSync(folder);
  });
}

/** Leaves each folder that has a file in it, at any depth. */
export function removeEmptyTree(folder: string): void {
  tryTo(() => {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
      if (entry.isDirectory()) removeEmptyTree(path.join(folder, entry.name));
    fs.rmdirSync(folder);
  });
}
