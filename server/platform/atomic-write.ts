import { createRequire } from "node:module";
import path from "node:path";
import type { BigIntStats } from "node:fs";
import { promisify } from "node:util";
import { Refusal } from "../text/refusal.ts";
import { sleepSync } from "./deadline.ts";
import { type DiskFile, READ_FLAGS, readDiskFile, sameVersion, statOf } from "./disk-file.ts";
import type { FileLock } from "./file-lock.ts";
import { realPath } from "./paths.ts";
import { isRespelling } from "./same-file.ts";
import { errorCode, tryTo } from "./system-error.ts";
import { swallow } from "./debug-log.ts";
import { fs } from "./raw-names.ts";

export interface DiskWrite {
  readonly real: string;
  /** What the file must still hold; `undefined` if it must not exist. */
  readonly expected: DiskFile | undefined;
  /** `undefined` removes the file. */
  readonly bytes: Buffer | undefined;
  /** The permission bits of a file that comes back. */
  readonly mode?: number;
  /** A read-only file is replaced or removed all the same. */
  readonly isForced?: boolean;
}

/** Returns false, having changed nothing, if the file is no longer as expected. */
export type Commit = () => boolean;

/** Does all that is slow or likely to fail, without touching the target. Releasing the lock cleans up. */
export async function stageWrite(write: DiskWrite, lock: FileLock): Promise<Commit> {
  const { real, expected, bytes } = write;
  if (expected && !write.isForced) checkPermission(real, expected.stats);
  const commitBy =
    (act: () => void): Commit =>
    () => {
      if (!isAsExpected(write) || !lock.isHeld) return false;
      act();
      return true;
    };
  if (!bytes) return commitBy(() => fs.unlinkSync(real));

  // A rename would part a file from its other links, or from what we cannot give the new one.
  const staysInPlace = expected && (path.dirname(lock.path) !== path.dirname(real) || expected.stats.nlink > 1n);
  const staged = !staysInPlace && (await writeTemporary(lock.temporaryPath, write, bytes));
  if (!expected && write.mode !== undefined) fs.chmodSync(lock.temporaryPath, write.mode);
  if (!expected) return commitBy(() => fs.renameSync(lock.temporaryPath, real));
  const inPlace = commitBy(() => overwrite(real, expected.lines.bytes, bytes));
  if (!staged) return inPlace;
  const byRename = commitBy(() => replace(real, lock.temporaryPath));
  return () => {
    for (let attempt = 1; ; attempt++) {
      try {
        return byRename();
      } catch (error) {
        // A file that is a mount cannot be renamed over. Nor, on Windows, can one that another program has open.
        const isOpenElsewhere =
          process.platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "");
        if (!isOpenElsewhere && errorCode(error) !== "EBUSY") throw error;
        if (!isOpenElsewhere || attempt === RENAME_ATTEMPTS) return inPlace();
        sleepSync(attempt * RENAME_PAUSE_MS);
      }
    }
  };
}

const RENAME_ATTEMPTS = 6;
const RENAME_PAUSE_MS = 20;

function checkPermission(real: string, stats: BigIntStats): void {
  // The mode is checked as well because root may write anything, and a rename needs no permission on the file.
  if ((stats.mode & 0o222n) === 0n)
    throw new Refusal("E_IO", "The file is read-only (EACCES). Ask the person whether it may be changed.");
  try {
    fs.accessSync(real, fs.constants.W_OK);
  } catch (error) {
    // A deleted file is left for the last check, which has it validated again.
    if (errorCode(error) !== "ENOENT") throw error;
  }
}

/** Compares the bytes too, since two writes in one clock tick leave the same metadata. */
function isAsExpected({ real, expected }: DiskWrite): boolean {
  if (realPath(real) !== real && !isRespelling(realPath(real), real)) return false;
  if (!expected) return statOf(real) === undefined;
  if (!sameVersion(expected.stats, statOf(real))) return false;
  const current = readDiskFile(real, expected.lines);
  return current?.lines === expected.lines && sameVersion(expected.stats, current.stats);
}

/** Returns false if the file cannot be given the original's owner and attributes. */
async function writeTemporary(file: string, { real, expected, mode }: DiskWrite, bytes: Buffer): Promise<boolean> {
  const original = expected?.stats;
  const descriptor = fs.openSync(file, "wx", original || mode !== undefined ? 0o600 : 0o666);
  try {
    if (original && !takeOwner(descriptor, original)) return false;
    writeAll(descriptor, bytes, 0);
    // After the write, which would clear capabilities and set-id bits.
    if (original && !copyAttributes(real, file)) return false;
    if (original) fs.fchmodSync(descriptor, Number(original.mode & 0o7777n));
    await promisify(fs.fsync)(descriptor);
    return true;
  } finally {
    fs.closeSync(descriptor);
  }
}

function takeOwner(descriptor: number, { uid, gid }: BigIntStats): boolean {
  const own = fs.fstatSync(descriptor, { bigint: true });
  try {
    if (own.uid !== uid || own.gid !== gid) fs.fchownSync(descriptor, Number(uid), Number(gid));
    return true;
  } catch (error) {
    swallow(error);
    return false;
  }
}

let xattr: typeof import("@napi-rs/xattr") | undefined;

/** Extended attributes, among which Linux keeps a file's access list. Node has no call for them. */
function copyAttributes(from: string, to: string): boolean {
  if (process.platform === "win32") return true;
  try {
    xattr ??= createRequire(import.meta.url)("@napi-rs/xattr");
    const { listAttributesSync, getAttributeSync, setAttributeSync, removeAttributeSync } = xattr!;
    // The new file may have inherited some from its folder.
    for (const name of new Set([...listAttributesSync(from), ...listAttributesSync(to)])) {
      const value = getAttributeSync(from, name);
      if (!value) removeAttributeSync(to, name);
      else if (!getAttributeSync(to, name)?.equals(value)) setAttributeSync(to, name, value);
    }
    return true;
  } catch (error) {
    // A disk without attributes has none to lose.
    return /not supported/i.test(String(error)) || Boolean(swallow(error));
  }
}

/** A large batch must not run out of descriptors. */
const MAX_CLOSING = 16;
let closing = 0;

/** Freeing the old file is most of a rename's cost. Holding it open leaves that to a close in the background. */
function replace(real: string, temporary: string): void {
  // Windows cannot rename over an open file.
  const old = process.platform === "win32" || closing >= MAX_CLOSING ? undefined : fs.openSync(real, READ_FLAGS);
  if (old !== undefined) closing++;
  try {
    fs.renameSync(temporary, real);
  } finally {
    if (old !== undefined) setTimeout(() => fs.close(old, () => closing--)).unref();
  }
}

function overwrite(real: string, old: Buffer, bytes: Buffer): void {
  const descriptor = fs.openSync(real, fs.constants.O_WRONLY | (fs.constants.O_NOFOLLOW ?? 0));
  try {
    // Grow first: a full disk then fails before any old byte is touched.
    writeAll(descriptor, bytes.subarray(old.length), old.length);
    writeAll(descriptor, bytes.subarray(0, old.length), 0);
    fs.ftruncateSync(descriptor, bytes.length);
    fs.fsyncSync(descriptor);
  } catch (error) {
    tryTo(() => fs.ftruncateSync(descriptor, old.length));
    tryTo(() => writeAll(descriptor, old, 0));
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

function writeAll(descriptor: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length;) {
    const count = fs.writeSync(descriptor, bytes, done, bytes.length - done, position + done);
    if (count === 0) throw new Refusal("E_IO", "The system stopped taking bytes partway. The disk may be full.");
    done += count;
  }
}
