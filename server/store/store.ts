import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { FileLock } from "../platform/file-lock.ts";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { namesIn } from "../platform/same-file.ts";
import { errorCode } from "../platform/system-error.ts";

/** Of operations and checkpoints. It goes up when a release could misread a newer one; adding a field does not raise it. */
export const HISTORY_FORMAT = 2;

/** A missing file must not hide the operations after it, so a reader looks this far ahead. */
const LOOKAHEAD = 4;

/**
 * The files of one repository's operations. Any process may write, and may be killed at any step.
 *
 * - An operation is written whole under another name, and takes the next id by a hard link, which fails if another
 *   writer was first. So writers need no lock.
 * - Above the floor, ids have no gaps. Those up to it are in the checkpoint, and may have been dropped.
 */
export class Store {
  readonly folder: string;
  readonly operationFolder: string;
  readonly stagingFolder: string;
  /** A guess at the newest id. */
  private last = 0;

  constructor(folder: string) {
    this.folder = folder;
    this.operationFolder = path.join(folder, "operations");
    this.stagingFolder = path.join(folder, "staged");
  }

  get exists(): boolean {
    return fs.existsSync(this.operationFolder);
  }

  /** Throws if another user could reach into it. */
  prepare(): void {
    makePrivateFolder(this.folder);
    for (const folder of [this.operationFolder, this.stagingFolder])
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** Anyone who could write here could have files changed, so nothing is read unless the folder is private. */
  checkPrivate(): void {
    const problem = privacyProblem(this.folder);
    if (problem) throw new Error(problem);
  }

  pathOf(id: number): string {
    return `${this.operationFolder}${path.sep}${id}`;
  }

  has(id: number): boolean {
    return fs.existsSync(this.pathOf(id));
  }

  /** Rising. It lists the whole folder. */
  ids(): number[] {
    return namesIn(this.operationFolder)
      .map(Number)
      .filter(Number.isInteger)
      .toSorted((a, b) => a - b);
  }

  get floor(): number {
    return this.note<{ upTo: number }>("floor")?.upTo ?? this.ids().at(-1) ?? 0;
  }

  newest(): number {
    let id = Math.max(this.floor, this.has(this.last) ? this.last : 0);
    for (let next = id + 1; next <= id + LOOKAHEAD; next++) if (this.has(next)) id = next;
    return (this.last = id);
  }

  /** Writes an operation that has no id yet. The lock's heartbeat shows others that its writer lives. */
  stage(text: string): FileLock {
    if (!fs.existsSync(this.stagingFolder) || this.last === 0) this.prepare();
    return FileLock.holding(path.join(this.stagingFolder, `${process.pid}-${randomBytes(6).toString("hex")}`), text);
  }

  /** Gives a staged operation its id. */
  publish(staged: string): number {
    for (let id = this.newest() + 1; ; id++) {
      try {
        fs.linkSync(staged, this.pathOf(id));
        return (this.last = id);
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
    }
  }

  staged(): string[] {
    const names = fs.existsSync(this.stagingFolder) ? namesIn(this.stagingFolder) : [];
    return names.filter((name) => !name.includes(".")).map((name) => path.join(this.stagingFolder, name));
  }

  /** A small file beside the operations, which can be made again if it is lost. */
  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The digest and format vouch for the type.
  note<T>(name: "floor" | "home" | "limits" | "worktrees"): T | undefined {
    return readJsonFile<T>(path.join(this.folder, name), HISTORY_FORMAT);
  }

  putNote(name: "floor" | "home" | "limits" | "worktrees", value: object): void {
    writeJsonFile(path.join(this.folder, name), HISTORY_FORMAT, value);
  }
}
