import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Refusal } from "../text/refusal.ts";
import { statOf } from "./disk-file.ts";
import { makePrivateFolder, stateFolder } from "./folders.ts";
import { fileKey } from "./same-file.ts";
import { errorCode, tryTo } from "./system-error.ts";
import { fs, systemPath } from "./raw-names.ts";

const HEARTBEAT_MS = 500;
const ABANDONED_AFTER_MS = 2500;
const GIVE_UP_AFTER_MS = 30_000;

/** A large batch must not run out of descriptors. */
const MAX_KEPT_OPEN = 64;

const held = new Set<FileLock>();
let heartbeat: NodeJS.Timeout | undefined;
process.once("exit", () => held.forEach((lock) => lock.release()));

/**
 * Makes `hashline-lsp` processes take turns at one file. The lock is an empty file whose owner keeps
 * touching it. Process ids would not do, since sandboxes have their own. An owner that merely stalled
 * can lose its lock, so it asks `isHeld` just before it commits.
 */
export class FileLock {
  readonly path: string;
  private readonly descriptor: number | undefined;
  private readonly inode: bigint;

  private constructor(file: string) {
    this.path = file;
    const descriptor = fs.openSync(file, "wx", 0o600);
    this.inode = fs.fstatSync(descriptor, { bigint: true }).ino;
    // While it stays open, no other lock can get its inode number.
    if (held.size < MAX_KEPT_OPEN) this.descriptor = descriptor;
    else fs.closeSync(descriptor);
    heartbeat ??= setInterval(touchAll, HEARTBEAT_MS).unref();
    held.add(this);
  }

  /** A lock on a new name that also holds a text. */
  static holding(file: string, text: string): FileLock {
    const lock = new FileLock(file);
    try {
      fs.writeFileSync(lock.descriptor ?? file, text);
      return lock;
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  static async acquire(file: string, signal?: AbortSignal): Promise<FileLock> {
    const deadline = Date.now() + GIVE_UP_AFTER_MS;
    while (Date.now() < deadline) {
      try {
        return new FileLock(file);
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
      if (!clearIfAbandoned(file)) await sleep(1 + Math.random() * 4);
      signal?.throwIfAborted();
    }
    throw new Refusal("E_IO", "Another hashline-lsp process has been editing the file for 30 seconds. Try again.");
  }

  /** The owner's temporary file. It is named after the lock, so that whoever clears one finds the other. */
  get temporaryPath(): string {
    return temporaryPathOf(this.path, this.inode);
  }

  /** Resolves once the text that it holds would outlast a power cut. */
  async flush(): Promise<void> {
    const descriptor = fs.openSync(this.path, "r+");
    await promisify(fs.fdatasync)(descriptor).finally(() => fs.closeSync(descriptor));
  }

  get isHeld(): boolean {
    return statOf(this.path)?.ino === this.inode;
  }

  discardTemporary(): void {
    tryTo(() => {
      if (statOf(this.temporaryPath)) fs.unlinkSync(this.temporaryPath);
    });
  }

  release(): void {
    if (!held.delete(this)) return;
    if (held.size === 0) {
      clearInterval(heartbeat);
      heartbeat = undefined;
    }
    this.discardTemporary();
    tryTo(() => {
      if (this.isHeld) fs.unlinkSync(this.path);
    });
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
  }
}

/**
 * Beside the file, where every process that can replace it can also lock it. Hard links share no folder, and a writable
 * file may be in a folder that is not.
 */
export function lockPathOf(real: string, stats: BigIntStats | undefined): string {
  if (stats && (stats.nlink > 1n || !isWritable(path.dirname(real))))
    return path.join(makePrivateFolder(stateFolder()), `${stats.dev}-${stats.ino}.lock`);
  const name = createHash("sha256")
    .update(systemPath(path.basename(fileKey(real))))
    .digest("hex")
    .slice(0, 16);
  return path.join(path.dirname(real), `.hashline-${name}.lock`);
}

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch (error) {
    return !["EACCES", "EROFS"].includes(errorCode(error) ?? "");
  }
}

function touchAll(): void {
  const now = new Date();
  for (const lock of held) tryTo(() => fs.utimesSync(lock.path, now, now));
}

/** Waits until the lock's owner shows a sign of life, or cannot be alive. */
export async function hasLivingOwner(file: string): Promise<boolean> {
  const first = statOf(file);
  for (let stats = first; stats && !isAbandoned(stats); stats = statOf(file)) {
    if (stats.mtimeNs !== first?.mtimeNs) return true;
    await sleep(HEARTBEAT_MS / 10);
  }
  return false;
}

export const isAbandoned = ({ mtimeMs }: BigIntStats): boolean =>
  Math.abs(Date.now() - Number(mtimeMs)) >= ABANDONED_AFTER_MS;

const temporaryPathOf = (lock: string, inode: bigint): string => `${lock}.${inode}.tmp`;

function clearIfAbandoned(file: string): boolean {
  const stats = statOf(file);
  if (!stats) return true;
  if (!isAbandoned(stats)) return false;
  fs.rmSync(temporaryPathOf(file, stats.ino), { force: true });
  fs.rmSync(file, { force: true });
  return true;
}
