import { setImmediate as nextTurn } from "node:timers/promises";
import { FileLock, lockPathOf } from "../../platform/file-lock.ts";
import { makeFoldersFor, removeEmptyFolders } from "../../platform/new-folders.ts";
import type { FilePath } from "../../platform/paths.ts";
import { isRespelling } from "../../platform/same-file.ts";
import { about, aboutAsync } from "../../platform/system-error.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Change } from "../change.ts";

/** The locks on the names that some changes touch on disk. They last between attempts, so a retry is not overtaken again. */
export class Locks {
  /** The topmost folder made for each new name. */
  readonly newFolders: Map<string, string> = new Map();
  private byLockPath = new Map<string, FileLock>();
  private lockPaths = new Map<string, string>();

  of(real: string): FileLock | undefined {
    return this.byLockPath.get(this.lockPaths.get(real) ?? "");
  }

  /** In one global order, so that opposite batches in two processes cannot deadlock. */
  async take(changes: readonly Change[], signal: AbortSignal): Promise<void> {
    const wanted = new Map<string, FilePath>();
    for (const { file, isNew, lockPath } of changes.flatMap(namesOf)) {
      const folder = isNew && about(file.shown, () => makeFoldersFor(file.real));
      if (folder) this.newFolders.set(file.real, folder);
      const twin = wanted.get(lockPath)?.shown;
      if (twin)
        throw new Refusal("E_EDIT_CONFLICT", `This is a hard link to ${twin}. Put all the ops in one entry.`).about(
          file.shown,
        );
      wanted.set(lockPath, file);
    }
    this.lockPaths = new Map([...wanted].map(([lockPath, { real }]) => [real, lockPath]));
    if (wanted.size === this.byLockPath.size && [...wanted.keys()].every((path) => this.byLockPath.get(path)?.isHeld))
      return;

    this.unlock();
    for (const path of [...wanted.keys()].toSorted()) {
      this.byLockPath.set(path, await aboutAsync(wanted.get(path)!.shown, () => FileLock.acquire(path, signal)));
      await keepAlive();
    }
  }

  discardTemporaries(): void {
    for (const lock of this.byLockPath.values()) lock.discardTemporary();
  }

  release(): void {
    this.unlock();
    // Folders that got their file are not empty, and stay.
    for (const [file, topmost] of [...this.newFolders].toReversed()) removeEmptyFolders(file, topmost);
  }

  private unlock(): void {
    for (const lock of this.byLockPath.values()) lock.release();
    this.byLockPath = new Map();
  }
}

/** The names on disk that the change writes, makes or takes away. */
function namesOf({ snapshot, effect, moveTo }: Change): { file: FilePath; isNew: boolean; lockPath: string }[] {
  const { file } = snapshot;
  const stats = snapshot.source === "disk" ? snapshot.disk?.stats : undefined;
  const isOnDisk = snapshot.source === "disk" || moveTo !== undefined;
  return about(file.shown, () => [
    ...(isOnDisk ? [{ file, isNew: effect === "create", lockPath: lockPathOf(file.real, stats) }] : []),
    ...(moveTo && !isRespelling(file.real, moveTo.real)
      ? [{ file: moveTo, isNew: true, lockPath: lockPathOf(moveTo.real, undefined) }]
      : []),
  ]);
}

const BETWEEN_TURNS_MS = 100;
let lastTurn = 0;

/** Lets the locks' heartbeat run during a long loop of synchronous file calls, however slow the disk is. */
export async function keepAlive(): Promise<void> {
  if (performance.now() - lastTurn < BETWEEN_TURNS_MS) return;
  await nextTurn();
  lastTurn = performance.now();
}
