import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../platform/disk-file.ts";
import { Refusal } from "../../text/refusal.ts";

export const MOST_FILES_IN_FOLDER = 1000;

/** Each file and link, as what follows the folder's own path. Nothing if it is no folder. */
export function filesUnder(folder: string): string[] | undefined {
  if (!statOf(folder)?.isDirectory()) return undefined;
  const [files, folders]: [string[], string[]] = [[], [""]];
  for (const inner of folders) {
    for (const entry of fs.readdirSync(folder + inner, { withFileTypes: true }))
      (entry.isDirectory() ? folders : files).push(inner + path.sep + entry.name);
    if (Math.max(files.length, folders.length) > MOST_FILES_IN_FOLDER)
      throw new Refusal(
        "E_FILE_TOO_LARGE",
        `The folder has over ${MOST_FILES_IN_FOLDER} files. Name smaller ones in it.`,
      );
  }
  return files.toSorted();
}
