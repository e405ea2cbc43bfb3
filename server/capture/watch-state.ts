import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import { deniedFiles } from "../hosts/denied-files.ts";
import type { DiskFile } from "../platform/disk-file.ts";
import { checkoutOf, readIfThere } from "../platform/git.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { isInside, realPath, relativeTo } from "../platform/paths.ts";
import { folderId } from "../platform/same-file.ts";
import { type Worktree, worktreeOf } from "../store/worktree.ts";
import { digestOfBytes } from "../text/digest.ts";
import { type Command, isOverdue } from "./evidence.ts";
import type { KnownWrite } from "./file-changes.ts";
import type { NamedEdit } from "./named-edits.ts";

/** What the hooks of one repository remember, each of them being a new process. It can be lost. */
export interface WatchState {
  commands: Command[];
  edits: NamedEdit[];
  /** Each with the folder of its snapshot, and the machine or container on which it has that path. */
  worktrees: { readonly top: string; readonly key: string; readonly machine: string }[];
  /** When the last snapshots were begun: by the files' clock, and by that of the history's records. */
  taken?: { readonly at: number; readonly date: number };
  /** The last attempt failed, or ran out of time. */
  isBehind?: boolean;
  reconsideredAt?: number;
  /** The files that grew while no command ran. */
  growing: string[];
  /** The person's ignored files that commands have deleted. A file that takes such a name is theirs too. */
  deleted?: string[];
  /** The fingerprint of the deny rules. */
  rules?: string;
}

const FORMAT = 2;

export const watchFolderOf = ({ storeFolder }: Worktree): string => path.join(storeFolder, "watch");

export function readWatchState(worktree: Worktree): WatchState {
  const stored = readJsonFile<WatchState>(path.join(watchFolderOf(worktree), "state"), FORMAT);
  return stored ?? { commands: [], edits: [], worktrees: [], growing: [] };
}

export const writeWatchState = (worktree: Worktree, state: WatchState): void =>
  writeJsonFile(path.join(watchFolderOf(worktree), "state"), FORMAT, state);

/** With those that have just disappeared. A snapshot follows its folder when that is moved or mounted elsewhere. */
export function worktreesNow(worktree: Worktree, state: WatchState): WatchState["worktrees"] {
  const machine = os.hostname();
  const known = state.worktrees.filter((each) => each.machine === machine);
  const present = topsOf(worktree).map(
    (top) => known.find((each) => each.top === top) ?? { top, key: folderId(top) ?? "gone", machine },
  );
  const gone = known.filter(({ top, key }) => !present.some((each) => each.key === key) && !fs.existsSync(top));
  return [...present, ...gone];
}

/** The repository may name any folder as a worktree, so only one that names the repository in turn is believed. */
function topsOf({ top }: Worktree): string[] {
  const own = checkoutOf(top);
  if (own?.top !== top) return [top];
  const [repository, folder] = [realPath(own.repository), path.join(own.repository, "worktrees")];
  const markers = (fs.existsSync(folder) ? fs.readdirSync(folder) : []).flatMap((name) => {
    const marker = readIfThere(path.join(folder, name, "gitdir"))?.trim();
    return marker ? path.resolve(folder, name, marker) : [];
  });
  const others = [repository, ...markers]
    .map((marker) => realPath(path.dirname(marker)))
    .filter((each) => {
      const checkout = checkoutOf(each);
      return checkout?.top === each && realPath(checkout.repository) === repository && !isInside(os.homedir(), each);
    });
  return [...new Set([top, ...others])];
}

/** The agents' commands that may be running now in any of the repository's worktrees, oldest first. */
export function openCommands(
  worktree: Worktree,
): { by: Author; command?: string; startedAt: number; isBackground: boolean }[] {
  return readWatchState(worktree)
    .commands.filter((each) => !isOverdue(each, Date.now()))
    .map(({ by, command, startedAt, background }) => ({ by, command, startedAt, isBackground: !!background }));
}

/** The folder is named by its id, which is the same in a container. */
interface Save {
  readonly folder: string | undefined;
  readonly name: string;
  readonly time: number;
  /** What it replaced, if a command may have written that. */
  readonly before?: string;
  readonly after: string;
}

/** For an editor's server, so that the person's save is not taken for the work of a command that is running. */
export function noteSave(file: string, saved: DiskFile, replaced: DiskFile | undefined): void {
  const own = worktreeOf(path.dirname(file));
  // An agent may have begun in a plain folder that holds several repositories.
  for (const worktree of [own, worktreeOf(path.dirname(own.top))]) {
    const { commands, edits, taken } = readWatchState(worktree);
    if (commands.length + edits.length === 0 || deniedFiles(worktree.top).has(file)) continue;
    const [folder, name] = [folderId(worktree.top), relativeTo(worktree.top, file)];
    const note = path.join(watchFolderOf(worktree), "saves", digestOfBytes(`${folder} ${name}`));
    const before =
      taken && replaced && replaced.stats.ctimeMs > taken.at ? replaced.lines.bytes.toString("base64") : undefined;
    const save: Save = { folder, name, time: Date.now(), before, after: saved.lines.bytes.toString("base64") };
    // Saves in a row are one write, from what the first of them found.
    const last = readJsonFile<Save>(note, FORMAT);
    const isInRow = last && last.time >= (taken?.date ?? 0) && [before, save.after].includes(last.after);
    writeJsonFile(note, FORMAT, isInRow ? { ...save, before: last.before } : save);
  }
}

/** Those of these worktrees since `date`. */
export function savesSince(worktree: Worktree, tops: readonly string[], date: number): KnownWrite[] {
  return jsonFilesIn(path.join(watchFolderOf(worktree), "saves")).flatMap((note) => {
    const save = readJsonFile<Save>(note, FORMAT);
    if (!save || save.time < date) return [];
    const top = tops.find((each) => folderId(each) === save.folder);
    const before = save.before === undefined ? undefined : Buffer.from(save.before, "base64");
    const after = { bytes: Buffer.from(save.after, "base64") };
    return top === undefined ? [] : { path: path.join(top, save.name), time: save.time, before, after };
  });
}

export function dropSaves(worktree: Worktree, olderThan: number): void {
  for (const note of jsonFilesIn(path.join(watchFolderOf(worktree), "saves")))
    if ((readJsonFile<Save>(note, FORMAT)?.time ?? 0) < olderThan) fs.rmSync(note, { force: true });
}
