import fs from "node:fs";
import path from "node:path";
import { jsonFilesIn, readJsonFile } from "../platform/json-file.ts";
import { ancestorsOf } from "../platform/paths.ts";
import { folderId } from "../platform/same-file.ts";

// Where the hooks keep what a project held before a command. It is apart from the records, and can be lost.

export const WATCH_FORMAT = 1;
/** A command that has not ended by then is given up. */
export const LONGEST_COMMAND_MS = 60 * 60_000;

export const watchFolderOf = (logFolder: string, project: string): string =>
  path.join(logFolder, "watched", folderId(project) ?? "gone");

/** This file is there while a command or a host's own edit tool is under way. */
export const busyMarkerIn = (watchFolder: string): string => path.join(watchFolder, "busy");

export const stateFileIn = (watchFolder: string): string => path.join(watchFolder, "state");

/** Whether a save of the file now could be taken for an agent's change. */
export function isBeingWatched(logFolder: string, file: string): boolean {
  return jsonFilesIn(path.join(logFolder, "watched")).some((folder) => {
    const since = fs.statSync(busyMarkerIn(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - since > LONGEST_COMMAND_MS) return false;
    const { tops = [] } = readJsonFile<{ tops: string[] }>(stateFileIn(folder), WATCH_FORMAT) ?? {};
    return ancestorsOf(path.dirname(file)).some(
      (each) => tops.includes(each) || folderId(each) === path.basename(folder),
    );
  });
}

/** `time` is when it was last used. */
export function removeWatches(logFolder: string, isUnwanted: (project: string, time: number) => boolean): void {
  for (const folder of jsonFilesIn(path.join(logFolder, "watched"))) {
    const project = readJsonFile<{ project: string }>(stateFileIn(folder), WATCH_FORMAT)?.project ?? "";
    const time = fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (isUnwanted(project, time)) fs.rmSync(folder, { recursive: true, force: true });
  }
}
