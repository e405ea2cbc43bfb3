import fs from "node:fs";
import path from "node:path";
import { swallow } from "../platform/debug-log.ts";
import { readDiskFile, stampOf, statOf } from "../platform/disk-file.ts";
import { realPath } from "../platform/paths.ts";
import { digestOf } from "../text/digest.ts";
import { MEGABYTE } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";

/** A larger file is not copied, so a change to it is listed but cannot be reverted. */
export const MOST_FILE_BYTES: number = 10 * MEGABYTE;
const MOST_BYTES = 200 * MEGABYTE;

/** A file as a look found it. */
export interface Found {
  readonly stamp: string;
  /** Any later write must give it another stamp. */
  readonly isSettled: boolean;
  readonly size: number;
  readonly mode?: number;
  readonly linkTarget?: string;
  /** Of its copy, if there is one. */
  readonly digest?: string;
}

/** What a name holds. `lines` is missing if the bytes are not known. */
export interface Content {
  readonly mode?: number;
  readonly linkTarget?: string;
  readonly lines?: Lines;
}

/** The old bytes of the files that git does not have. A file is read again only if it has changed. */
export class Copies {
  private readonly folder: string;
  private readonly plainFolders = new Map<string, boolean>();
  private bytesLeft = MOST_BYTES;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Null if there is no file or link of that name. Once `isLate`, nothing more is copied. */
  find(real: string, earlier: Found | null | undefined, isLate: () => boolean): Found | null {
    const stats = this.statOf(real);
    if (!stats) return null;
    const [stamp, size] = [stampOf(stats), Number(stats.size)];
    if (stats.isSymbolicLink()) return { stamp, isSettled: true, size, linkTarget: fs.readlinkSync(real) };
    const found = { stamp, isSettled: true, size, mode: Number(stats.mode) & 0o7777 };
    if (size > MOST_FILE_BYTES || size > this.bytesLeft) return found;
    this.bytesLeft -= size;
    if (earlier?.stamp === stamp && earlier.isSettled && earlier.digest) return earlier;
    const file = isLate() ? undefined : this.read(real);
    if (!file) return found;
    const copy = path.join(this.folder, digestOf(file.lines));
    if (statOf(copy)?.size !== file.stats.size) {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(copy, file.lines.bytes, { mode: 0o600 });
    }
    return { ...found, stamp: stampOf(file.stats), isSettled: file.settled, digest: digestOf(file.lines) };
  }

  /** What the name holds now, without keeping a copy. */
  contentAt(real: string): Content | undefined {
    const stats = this.statOf(real);
    if (!stats) return undefined;
    if (stats.isSymbolicLink()) return { linkTarget: fs.readlinkSync(real), lines: Lines.EMPTY };
    return {
      mode: Number(stats.mode) & 0o7777,
      lines: stats.size > MOST_FILE_BYTES ? undefined : this.read(real)?.lines,
    };
  }

  /** A copy that is damaged counts as none. */
  contentOf(found: Found | null): Content | undefined {
    if (!found) return undefined;
    const { mode, linkTarget, digest } = found;
    if (linkTarget !== undefined) return { linkTarget, lines: Lines.EMPTY };
    const lines = digest === undefined ? undefined : this.read(path.join(this.folder, digest))?.lines;
    return { mode, lines: lines && digestOf(lines) === digest ? lines : undefined };
  }

  keepOnly(digests: ReadonlySet<string | undefined>): void {
    for (const name of fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [])
      if (!digests.has(name)) fs.rmSync(path.join(this.folder, name), { force: true });
  }

  /** A folder that has become a link may lead out of the workspace, so what is behind it counts as absent. */
  private statOf(real: string): fs.BigIntStats | undefined {
    const folder = path.dirname(real);
    if (!this.plainFolders.has(folder)) this.plainFolders.set(folder, realPath(folder) === folder);
    const stats = this.plainFolders.get(folder) ? statOf(real) : undefined;
    return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
  }

  private read(real: string): ReturnType<typeof readDiskFile> {
    try {
      return readDiskFile(real);
    } catch (error) {
      return swallow(error);
    }
  }
}

export const isSameFound = (one: Found | null | undefined, other: Found | null | undefined): boolean =>
  one && other
    ? one.mode === other.mode && (one.digest && other.digest ? one.digest === other.digest : one.stamp === other.stamp)
    : one === other;
