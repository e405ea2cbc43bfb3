import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { swallow } from "../platform/debug-log.ts";
import { READ_FLAGS } from "../platform/disk-file.ts";
import { MAX_FILE_BYTES, MEGABYTE } from "../text/limits.ts";

export const MOST_COPY_BYTES: number = 50 * MEGABYTE;

/** What a name holds. `bytes` is missing if they are not known. A link's bytes are its target. */
export interface Content {
  /** With the file's type. */
  readonly mode: number;
  readonly bytes: Buffer | undefined;
}

/** What git would call these bytes. */
export const blobIdOf = (bytes: Buffer, algorithm = "sha1"): string =>
  createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");

/** In a repository of either hash. */
export const isBlob = (bytes: Buffer, id: string): boolean =>
  blobIdOf(bytes, id.length > 40 ? "sha256" : "sha1") === id;

/** Undefined unless the name is a file or a link. A folder that may not be entered is an error. */
export function statsOfFile(file: string | Buffer): fs.BigIntStats | undefined {
  const stats = fs.lstatSync(file, { bigint: true, throwIfNoEntry: false });
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

/** Undefined if they are too many, or cannot be read. */
export function bytesOf(file: string | Buffer, stats: fs.BigIntStats): Buffer | undefined {
  if (stats.size > MAX_FILE_BYTES) return undefined;
  try {
    if (stats.isSymbolicLink()) return fs.readlinkSync(file, "buffer");
    const descriptor = fs.openSync(file, READ_FLAGS);
    try {
      // If it has grown meanwhile, its stats have changed too, and it will be read again.
      const bytes = Buffer.allocUnsafe(Number(stats.size));
      let [length, count] = [0, 1];
      while (length < bytes.length && count > 0) length += count = fs.readSync(descriptor, bytes.subarray(length));
      return bytes.subarray(0, length);
    } finally {
      fs.closeSync(descriptor);
    }
  } catch (error) {
    return swallow(error);
  }
}

/** A private folder of bytes, each under its id. */
export class Copies {
  private readonly folder: string;

  constructor(parent: string) {
    this.folder = path.join(parent, "copies");
  }

  put(bytes: Buffer, id: string = blobIdOf(bytes)): string {
    const file = path.join(this.folder, id);
    if (fs.statSync(file, { throwIfNoEntry: false })?.size === bytes.length) return id;
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(file, bytes, { mode: 0o600 });
    return id;
  }

  /** A copy that is damaged counts as none. */
  get(id: string): Buffer | undefined {
    const file = path.join(this.folder, id);
    const bytes = fs.existsSync(file) ? fs.readFileSync(file) : undefined;
    return bytes && blobIdOf(bytes) === id ? bytes : undefined;
  }

  keepOnly(ids: { has(id: string): boolean }): void {
    for (const id of fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [])
      if (!ids.has(id)) fs.rmSync(path.join(this.folder, id), { force: true });
  }
}
