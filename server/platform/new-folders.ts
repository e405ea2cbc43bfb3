import fs from "node:fs";
import path from "node:path";
import { isInside } from "./paths.ts";
import { tryTo } from "./system-error.ts";

/** Returns the topmost folder that it had to create. */
export function makeFoldersFor(file: string): string | undefined {
  return fs.mkdirSync(path.dirname(file), { recursive: true });
}

/** Takes back `makeFoldersFor`, leaving any folder that has something in it. */
export function removeEmptyFolders(file: string, topmost: string): void {
  tryTo(() => {
    for (let folder = path.dirname(file); isInside(folder, topmost); folder = path.dirname(folder))
      fs.rmdirSync(folder);
  });
}
