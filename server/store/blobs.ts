import fs from "node:fs";
import path from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { swallow } from "../platform/debug-log.ts";
import { writePrivateFile } from "../platform/json-file.ts";
import { namesIn } from "../platform/same-file.ts";
import { digestOfBytes } from "../text/digest.ts";

/** A folder of deflated bytes, each under its digest. */
export class Blobs {
  /** How much this process has added to the disk. */
  written = 0;
  private readonly folder: string;
  private readonly flush: boolean;

  /** What can be worked out again after a power cut need not wait for the disk. */
  constructor(folder: string, { flush = true } = {}) {
    this.folder = folder;
    this.flush = flush;
  }

  /** One that is there already is checked, since more will rest on it. */
  put(bytes: Buffer): string {
    const digest = digestOfBytes(bytes);
    if (this.renew(digest) && this.get(digest)) return digest;
    const deflated = deflateRawSync(bytes, { level: 1 });
    writePrivateFile(path.join(this.folder, digest), deflated, { flush: this.flush });
    this.written += deflated.length;
    return digest;
  }

  /** Nothing if it is missing or damaged. */
  get(digest: string): Buffer | undefined {
    try {
      const bytes = inflateRawSync(fs.readFileSync(path.join(this.folder, digest)));
      return digestOfBytes(bytes) === digest ? bytes : undefined;
    } catch (error) {
      return swallow(error);
    }
  }

  /** Whether it is there. If so, a sweep that is under way will spare it. */
  renew(digest: string): boolean {
    try {
      fs.utimesSync(path.join(this.folder, digest), new Date(Date.now()), new Date(Date.now()));
      return true;
    } catch {
      return false;
    }
  }

  /** With the temporary files of writers that were killed. */
  names(): string[] {
    return namesIn(this.folder);
  }

  statOf(name: string): fs.Stats | undefined {
    return fs.statSync(path.join(this.folder, name), { throwIfNoEntry: false });
  }

  remove(name: string): void {
    fs.rmSync(path.join(this.folder, name), { force: true });
  }
}
