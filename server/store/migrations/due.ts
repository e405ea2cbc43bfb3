import fs from "node:fs";
import path from "node:path";
import { stateFolder, stateRoot } from "../../platform/folders.ts";

// Every process asks this as it starts, so it imports next to nothing.

/** Format 1 of the history: one log for all projects. */
export const oldLogFolder = (): string => path.join(stateRoot(), "change+log");

/** A log that has been imported is renamed to this, so that it goes as a whole. */
export const trashFolder = (): string => path.join(stateRoot(), "import+trash");

/** Before the log, a batch only kept a journal while it was under way. */
export const journalFolder = (): string => path.join(stateFolder(), "journals");

/** The projects of the old log that were not found, by their folders' ids. `stamp` tells what was at the path then. */
export type Waiting = Record<string, { readonly path: string; readonly stamp?: string }>;

export const waitingFile = (): string => path.join(stateRoot(), "waiting+projects");

export const readWaiting = (): Waiting =>
  fs.existsSync(waitingFile()) ? JSON.parse(fs.readFileSync(waitingFile(), "utf8")) : {};

/** `folders` are where this process was started. A project that has moved is found from within. */
export const isImportDue = (folders: readonly string[]): boolean =>
  [oldLogFolder(), trashFolder(), journalFolder()].some((each) => fs.existsSync(each)) ||
  mayBeBack(readWaiting(), folders).length > 0;

export function mayBeBack(waiting: Waiting, folders: readonly string[]): string[] {
  const ids = Object.keys(waiting);
  const here = ids.length > 0 ? folders.flatMap(idsFrom) : [];
  return ids.filter((id) => here.includes(id) || stampOf(waiting[id]!.path) !== waiting[id]!.stamp);
}

function idsFrom(folder: string): string[] {
  const stats = statOf(folder);
  const above = folder === path.dirname(folder) ? [] : idsFrom(path.dirname(folder));
  return stats ? [`${stats.ino}-${stats.birthtimeNs || stats.dev}`, ...above] : above;
}

export function stampOf(folder: string): string | undefined {
  const stats = statOf(folder);
  return stats && `${stats.ino} ${stats.mtimeNs}`;
}

const statOf = (folder: string): fs.BigIntStats | undefined =>
  fs.existsSync(folder) ? fs.statSync(folder, { bigint: true }) : undefined;
