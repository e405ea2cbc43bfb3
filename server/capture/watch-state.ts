import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import { deniedFiles } from "../hosts/denied-files.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { relativeTo } from "../platform/paths.ts";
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
  reconsideredAt?: number;
  /** The files that grew while no command ran. */
  growing: string[];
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
  readonly after: string;
}

/** For an editor's server, so that the person's save is not taken for the work of a command that is running. */
export function noteSave(file: string, after: Buffer): void {
  const own = worktreeOf(path.dirname(file));
  // An agent may have begun in a plain folder that holds several repositories.
  for (const worktree of [own, worktreeOf(path.dirname(own.top))]) {
    const { commands, edits } = readWatchState(worktree);
    if (commands.length + edits.length === 0 || deniedFiles(worktree.top).has(file)) continue;
    const [folder, name] = [folderId(worktree.top), relativeTo(worktree.top, file)];
    const note = path.join(watchFolderOf(worktree), "saves", digestOfBytes(`${folder} ${name}`));
    writeJsonFile(note, FORMAT, { folder, name, time: Date.now(), after: after.toString("base64") } satisfies Save);
  }
}

/** Those of these worktrees since `date`. Older ones are deleted. */
export function savesSince(worktree: Worktree, tops: readonly string[], date: number): KnownWrite[] {
  return jsonFilesIn(path.join(watchFolderOf(worktree), "saves")).flatMap((note) => {
    const save = readJsonFile<Save>(note, FORMAT);
    if (!save || save.time < date) return (fs.rmSync(note, { force: true }), []);
    const top = tops.find((each) => folderId(each) === save.folder);
    const after = { bytes: Buffer.from(save.after, "base64") };
    return top === undefined ? [] : { path: path.join(top, save.name), time: save.time, after };
  });
}
