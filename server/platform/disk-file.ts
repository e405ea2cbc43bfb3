import type { BigIntStats } from "node:fs";
import { checkFileSize } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { isMissing, tryTo } from "./system-error.ts";
import { fs } from "./raw-names.ts";

/** A regular file's bytes at one moment. */
export interface DiskFile {
  readonly lines: Lines;
  readonly stats: BigIntStats;
  /** The file was old enough when read that any later write must give it another timestamp. */
  readonly settled: boolean;
}

const MAX_ATTEMPTS = 25;
// Without O_NONBLOCK, opening a FIFO that was swapped in would hang. Windows has neither flag.
export const READ_FLAGS: number =
  fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0) | (fs.constants.O_NOFOLLOW ?? 0);

/**
 * Reads every byte, again if a write raced the read. If they equal `known`, that object is returned
 * with its line index, and nothing is allocated. A missing file is `undefined`.
 */
export function readDiskFile(real: string, known?: Lines): DiskFile | undefined {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const startedAt = Date.now();
    const stats = statOf(real);
    if (!stats) return undefined;
    if (!stats.isFile()) throw notAFile(stats);
    checkFileSize(Number(stats.size));
    const lines = readUnchanged(real, stats, known);
    if (lines) return { lines, stats, settled: startedAt - Number(stats.ctimeMs) > timestampSlack(stats) };
  }
  throw new Refusal(
    "E_IO",
    "Another program keeps writing the file, so it could not be read whole. Try again when that ends.",
  );
}

/** Like `readDiskFile`, but believes settled metadata. For showing only: an edit always reads the bytes. */
export function refreshDiskFile(real: string, earlier: DiskFile | undefined): DiskFile | undefined {
  return earlier?.settled && sameVersion(earlier.stats, statOf(real)) ? earlier : readDiskFile(real, earlier?.lines);
}

/** The first bytes. Zeros stand for those that the file lacks, or that cannot be read. */
export function headOf(real: string, length: number): Buffer {
  const head = Buffer.alloc(length);
  tryTo(() => {
    const descriptor = fs.openSync(real, READ_FLAGS);
    tryTo(() => fs.readSync(descriptor, head));
    fs.closeSync(descriptor);
  });
  return head;
}

export function statOf(real: string): BigIntStats | undefined {
  try {
    return fs.lstatSync(real, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function sameVersion(a: BigIntStats, b: BigIntStats | undefined): boolean {
  // On Windows, some releases of Node give a path and its descriptor different devices.
  return (
    a.ino === b?.ino &&
    (a.dev === b.dev || process.platform === "win32") &&
    a.size === b.size &&
    a.mtimeNs === b.mtimeNs &&
    a.ctimeNs === b.ctimeNs
  );
}

function readUnchanged(real: string, stats: BigIntStats, known: Lines | undefined): Lines | undefined {
  let descriptor: number;
  try {
    descriptor = fs.openSync(real, READ_FLAGS);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
  try {
    const size = Number(stats.size);
    const isKnown = known?.bytes.length === size && holds(descriptor, known.bytes);
    const bytes = isKnown ? known.bytes : Buffer.allocUnsafeSlow(size);
    if (!isKnown && !fill(descriptor, bytes, 0)) return undefined;
    // The descriptor shows a write into the file; the path shows a rename over it.
    const unchanged =
      sameVersion(stats, fs.fstatSync(descriptor, { bigint: true })) && sameVersion(stats, statOf(real));
    if (!unchanged) return undefined;
    return isKnown ? known : Lines.ofFile(bytes);
  } finally {
    fs.closeSync(descriptor);
  }
}

const scratch = Buffer.allocUnsafeSlow(256 * 1024);

function holds(descriptor: number, expected: Buffer): boolean {
  for (let position = 0; position < expected.length; position += scratch.length) {
    const wanted = expected.subarray(position, position + scratch.length);
    const actual = scratch.subarray(0, wanted.length);
    if (!fill(descriptor, actual, position) || !actual.equals(wanted)) return false;
  }
  return true;
}

function fill(descriptor: number, target: Buffer, position: number): boolean {
  for (let done = 0; done < target.length;) {
    const count = fs.readSync(descriptor, target, done, target.length - done, position + done);
    if (count === 0) return false;
    done += count;
  }
  return true;
}

/** Two writes within one tick of the file system's clock get the same timestamp. FAT ticks every 2 s. */
const timestampSlack = ({ ctimeNs }: BigIntStats): number => (ctimeNs % 10_000_000n === 0n ? 2500 : 50);

function notAFile(stats: BigIntStats): Refusal {
  const kind = stats.isDirectory() ? "a folder. Name a file in it, or search it with grep" : "not a regular file";
  return new Refusal("E_NOT_A_FILE", `This is ${kind}.`);
}

/** Equal for two versions of a file exactly if `sameVersion` holds. */
export const stampOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  [dev, ino, size, mtimeNs, ctimeNs].join(" ");
