import { createHash } from "node:crypto";
import fs, { type BigIntStats } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../text/refusal.ts";
import { statOf } from "./disk-file.ts";
import { makePrivateFolder, stateFolder } from "./folders.ts";
import { errorCode, tryTo } from "./system-error.ts";

const HEARTBEAT_MS = 500;
const ABANDONED_AFTER_MS = 2500;
const GIVE_UP_AFTER_MS = 30_000;

const held = new Set<FileLock>();
process.once("exit", () => held.forEach((lock) => lock.release()));

/**
 * Makes `hashline-lsp` processes take turns at one file. The lock is an empty file whose owner keeps
 * touching it. Process ids would not do, since sandboxes have their own. An owner that merely stalled
 * can lose its lock, so it asks `isHeld` just before it commits.
 */
export class FileLock {
  readonly path: string;
  private readonly descriptor: number;
  private readonly inode: bigint;
  private readonly heartbeat: NodeJS.Timeout;

  private constructor(file: string) {
    this.path = file;
    // While it stays open, no other lock can get its inode number.
    this.descriptor = fs.openSync(file, "wx", 0o600);
    this.inode = fs.fstatSync(this.descriptor, { bigint: true }).ino;
    this.heartbeat = setInterval(
      () => tryTo(() => fs.futimesSync(this.descriptor, new Date(), new Date())),
      HEARTBEAT_MS,
    ).unref();
    held.add(this);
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
    clearInterval(this.heartbeat);
    this.discardTemporary();
    tryTo(() => {
      if (this.isHeld) fs.unlinkSync(this.path);
    });
    fs.closeSync(this.descriptor);
  }
}

/** Beside the file, where every process that can replace it can also lock it. Hard links share no folder. */
export function lockPathOf(real: string, stats: BigIntStats | undefined): string {
  if (stats && stats.nlink > 1n) return path.join(makePrivateFolder(stateFolder()), `${stats.dev}-${stats.ino}.lock`);
  const name = createHash("sha256").update(path.basename(real)).digest("hex").slice(0, 16);
  return path.join(path.dirname(real), `.hashline-${name}.lock`);
}

const temporaryPathOf = (lock: string, inode: bigint): string => `${lock}.${inode}.tmp`;

function clearIfAbandoned(file: string): boolean {
  const stats = statOf(file);
  if (!stats) return true;
  if (Math.abs(Date.now() - Number(stats.mtimeMs)) < ABANDONED_AFTER_MS) return false;
  fs.rmSync(temporaryPathOf(file, stats.ino), { force: true });
  fs.rmSync(file, { force: true });
  return true;
}
