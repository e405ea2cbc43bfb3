import { LRUCache } from "lru-cache";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";
import { type DiskFile, readDiskFile, refreshDiskFile } from "./disk-file.ts";

const FILES_KEPT = 8;

/** Reads files, and keeps the last few so that their bytes and line indexes are reused. */
export class Disk {
  private readonly recent = new LRUCache<string, { lines: Lines; file?: DiskFile }>({
    max: FILES_KEPT,
    maxSize: MAX_FILE_BYTES + 1,
    sizeCalculation: ({ lines }) => lines.bytes.length + 1,
  });

  readToShow(real: string): DiskFile | undefined {
    const { file } = this.recent.get(real) ?? {};
    return file ? this.keep(real, refreshDiskFile(real, file)) : this.readToEdit(real);
  }

  /** Compares every byte with the disk, whatever was kept. */
  readToEdit(real: string): DiskFile | undefined {
    return this.keep(real, readDiskFile(real, this.recent.get(real)?.lines));
  }

  /** Offers what was just written for the next read to compare with. */
  wrote(real: string, lines: Lines): void {
    this.recent.set(real, { lines });
  }

  private keep(real: string, file: DiskFile | undefined): DiskFile | undefined {
    if (file) this.recent.set(real, { lines: file.lines, file });
    else this.recent.delete(real);
    return file;
  }
}
