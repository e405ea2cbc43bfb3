import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { FileLock } from "../platform/file-lock.ts";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { errorCode, isMissing, tryTo } from "../platform/system-error.ts";
import { digestOf } from "../text/digest.ts";
import { Lines } from "../text/lines.ts";
import { parse, type Reading } from "./format.ts";
import { mailFolderIn } from "./mailbox.ts";
import { swallow } from "../platform/debug-log.ts";

/** What a file takes on disk at the least. */
export const BLOCK_BYTES = 4096;

/**
 * The log's files. Any process may write, and may be killed at any step.
 *
 * - A file is written whole under another name, and never changes once it has its own.
 * - A record takes the next id by a hard link, which fails if another writer was first.
 * - Ids have no gaps. A dropped record leaves an empty file until all before it are dropped too.
 */
export class Store {
  readonly folder: string;
  readonly recordFolder: string;
  private readonly textFolder: string;
  private readonly stagingFolder: string;
  /** A guess at the newest id. */
  private last = 0;

  constructor(folder: string) {
    this.folder = folder;
    this.recordFolder = path.join(folder, "records");
    this.textFolder = path.join(folder, "texts");
    this.stagingFolder = path.join(folder, "staged");
  }

  /** Throws if another user could reach into it. */
  prepare(): void {
    makePrivateFolder(this.folder);
    for (const folder of [this.recordFolder, this.textFolder, this.stagingFolder, mailFolderIn(this.folder)])
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Rising. Anyone who could write here could have files changed, so it throws unless the folder is private. */
  ids(): number[] {
    const names = namesIn(this.recordFolder);
    const problem = names.length > 0 && privacyProblem(this.folder);
    if (problem) throw new Error(problem);
    const ids = names.map(Number).filter(Number.isInteger);
    ids.sort((a, b) => a - b);
    this.last = ids.at(-1) ?? 0;
    return ids;
  }

  /** The last ids, rising. It lists the folder only once. */
  newest(count: number): number[] {
    if (this.last === 0 || !this.has(this.last)) this.ids();
    while (this.has(this.last + 1)) this.last++;
    return Array.from({ length: Math.min(count, this.last) }, (_, i) => this.last - i).toReversed();
  }

  /** The newest id, from one that was the newest earlier. That spares a new process from listing the folder. */
  newestFrom(id: number): number {
    this.last = Math.max(this.last, id);
    return this.newest(1)[0] ?? 0;
  }

  pathOf(id: number): string {
    return `${this.recordFolder}${path.sep}${id}`;
  }

  has(id: number): boolean {
    return fs.existsSync(this.pathOf(id));
  }

  /** Whether the record is there and not dropped. */
  holds(id: number): boolean {
    return (fs.statSync(this.pathOf(id), { throwIfNoEntry: false })?.size ?? 0) > 0;
  }

  /** When it was written. */
  timeOf(id: number): number {
    const record = this.read(id);
    if (typeof record === "object") return record.time;
    return record === "damaged" ? (fs.statSync(this.pathOf(id), { throwIfNoEntry: false })?.mtimeMs ?? 0) : Infinity;
  }

  /** The newest record is never dropped, so it does not count. */
  oldestTime(): number | undefined {
    const ids = this.ids();
    const first = ids.find((id) => this.timeOf(id) < Infinity);
    const record = first !== undefined && first === ids.at(-1) && this.read(first);
    return first === undefined || (typeof record === "object" && record.act.kind === "drop")
      ? undefined
      : this.timeOf(first);
  }

  bytes(): number {
    const sizes = this.ids().map((id) => fs.statSync(this.pathOf(id), { throwIfNoEntry: false })?.size ?? 0);
    return [...sizes, ...this.texts().map(({ bytes }) => bytes)].reduce(
      (sum, bytes) => sum + Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES,
      0,
    );
  }

  read(id: number): Reading | "dropped" {
    try {
      const text = fs.readFileSync(this.pathOf(id), "utf8");
      // A power cut can leave an empty file too, but not one that is read-only.
      return text === "" && !(fs.statSync(this.pathOf(id)).mode & 0o200) ? "dropped" : parse(text);
    } catch (error) {
      return isMissing(error) ? "dropped" : "damaged";
    }
  }

  /** Writes a record that has no id yet. The lock's heartbeat shows others that its writer lives. */
  stage(text: string, { flush }: { flush: boolean }): FileLock {
    const file = path.join(this.stagingFolder, `${process.pid}-${randomBytes(6).toString("hex")}`);
    return this.inFolders(() => FileLock.holding(file, text, { flush }));
  }

  /** Gives a staged record its id. */
  publish(staged: string): number {
    if (this.last === 0) this.ids();
    for (;;) {
      const id = ++this.last;
      try {
        fs.linkSync(staged, this.pathOf(id));
      } catch (error) {
        if (errorCode(error) === "EEXIST") continue;
        this.last = 0;
        throw error;
      }
      if (id === 1 || this.has(id - 1)) return id;
      // The id was free because the oldest records had been deleted, and it would sort among them.
      fs.unlinkSync(this.pathOf(id));
      this.ids();
    }
  }

  staged(): string[] {
    return namesIn(this.stagingFolder)
      .filter((name) => !name.includes("."))
      .map((name) => path.join(this.stagingFolder, name));
  }

  /** Returns the bytes that this added. A copy that is there already is checked, since records will rest on it. */
  putText(lines: Lines): number {
    const digest = digestOf(lines);
    const file = path.join(this.textFolder, digest);
    if (this.text(digest)) {
      fs.utimesSync(file, new Date(), new Date());
      return 0;
    }
    this.inFolders(() => this.putInPlace(file, lines.bytes, 0o600));
    return lines.bytes.length;
  }

  /** Nothing if the copy is missing or damaged. */
  text(digest: string): Lines | undefined {
    try {
      const lines = Lines.ofFile(fs.readFileSync(path.join(this.textFolder, digest)));
      return digestOf(lines) === digest ? lines : undefined;
    } catch (error) {
      swallow(error);
      return undefined;
    }
  }

  /** With the temporary files of writers that were killed. */
  texts(): { name: string; bytes: number; time: number }[] {
    return namesIn(this.textFolder).flatMap((name) => {
      const stats = fs.statSync(path.join(this.textFolder, name), { throwIfNoEntry: false });
      return stats ? { name, bytes: stats.size, time: stats.mtimeMs } : [];
    });
  }

  removeText(name: string): void {
    fs.rmSync(path.join(this.textFolder, name), { force: true });
  }

  /** Rising, and never the newest. */
  drop(ids: readonly number[]): void {
    for (const id of ids)
      if (this.holds(id) || this.read(id) === "damaged") this.putInPlace(this.pathOf(id), "", 0o400);
    for (const id of this.ids().slice(0, -1)) {
      if (this.read(id) !== "dropped") break;
      fs.rmSync(this.pathOf(id), { force: true });
    }
  }

  private putInPlace(file: string, content: Buffer | string, mode: number): void {
    const temporary = path.join(this.textFolder, `${randomBytes(6).toString("hex")}.tmp`);
    try {
      fs.writeFileSync(temporary, content, { mode, flag: "wx" });
      fs.renameSync(temporary, file);
    } catch (error) {
      tryTo(() => fs.rmSync(temporary, { force: true }));
      throw error;
    }
  }

  /** The person may delete the whole log at any time. */
  private inFolders<T>(work: () => T): T {
    if (this.last === 0) this.prepare();
    try {
      return work();
    } catch (error) {
      if (!isMissing(error)) throw error;
      this.last = 0;
      this.prepare();
      return work();
    }
  }
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
