import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import { FileLock } from "../platform/file-lock.ts";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { relativeTo } from "../platform/paths.ts";
import { digestOfBytes } from "../text/digest.ts";
import type { Lines } from "../text/lines.ts";
import type { Span } from "../text/span.ts";
import { type Worktree, worktreeIdOf } from "./worktree.ts";

/** Something that the person has for an agent. A comment stays until it is resolved, and a note until it is delivered. */
export interface Message {
  readonly id: string;
  readonly kind: "comment" | "note";
  readonly state: "draft" | "sent" | "answered";
  readonly time: number;
  /** Missing if it is on no agent's work. Once it is sent, whoever got it. */
  readonly to?: Author;
  readonly text: string;
  readonly place?: Place;
  /** The newest operation when it last followed its file to another name. */
  readonly movedAt?: number;
  readonly reply?: string;
  /** What was said in this thread before, oldest first. */
  readonly earlier?: readonly Pick<Message, "text" | "reply">[];
}

/** It holds none of the file's words, and needs nothing of the history. */
export interface Place {
  readonly path: string;
  /** Missing for a whole file. */
  readonly lines?: Span;
  /** Of the file as it was then. */
  readonly fingerprints: string;
}

/** What a conversation has been told of its work. */
export interface Heard {
  /** The ids of its edits that the text no longer holds. */
  readonly lost: readonly Span[];
  /** Digests of the lines that others wrote in their place. */
  readonly typed: readonly string[];
  /** When its files were looked at, and which of them had lost something. The others matter only once they change. */
  readonly time?: number;
  readonly names?: readonly string[];
}

export const MAIL_FORMAT = 3;
const HEARD_KEPT_MS = 30 * 24 * 60 * 60_000;

/** A line for each line, which a diff can follow as it would the text. */
export const fingerprintsOf = (text: Lines): string =>
  Array.from({ length: text.count }, (_, i) =>
    text.hasWords(i + 1) ? `x${(text.fingerprint(i + 1) >>> 0).toString(36)}\n` : `${text.head(i + 1, 20)}\n`,
  ).join("");

export const mailFolderOf = (worktree: Worktree): string =>
  path.join(worktree.storeFolder, "mail", worktreeIdOf(worktree) ?? "gone");

/** What passes between the person and the agents in one checkout, a file each. Change it only with the lock. */
export class Mailbox {
  private readonly worktree: Worktree;
  private readonly folder: string;

  constructor(worktree: Worktree) {
    this.worktree = worktree;
    this.folder = mailFolderOf(worktree);
  }

  lock(signal?: AbortSignal): Promise<FileLock> {
    for (const folder of [this.worktree.storeFolder, this.folder]) makePrivateFolder(folder);
    return FileLock.acquire(path.join(this.folder, "lock"), signal);
  }

  async locked<T>(work: () => T | Promise<T>): Promise<T> {
    const lock = await this.lock();
    try {
      return await work();
    } finally {
      lock.release();
    }
  }

  /** Oldest first. */
  messages(): Message[] {
    const files = jsonFilesIn(this.folder).filter((file) => file.endsWith(".message"));
    if (files.length === 0 || privacyProblem(this.worktree.storeFolder)) return [];
    return files
      .flatMap((file) => readJsonFile<Message>(file, MAIL_FORMAT) ?? [])
      .map((message) => withPath(message, (name) => path.resolve(this.worktree.top, name)))
      .toSorted((a, b) => a.time - b.time);
  }

  put(message: Message): void {
    const stored = withPath(message, (real) => relativeTo(this.worktree.top, real));
    writeJsonFile(this.fileOf(message), MAIL_FORMAT, stored);
  }

  remove(message: Message): void {
    fs.rmSync(this.fileOf(message), { force: true });
  }

  heardBy(caller: string): Heard {
    return readJsonFile(this.heardFileOf(caller), MAIL_FORMAT) ?? { lost: [], typed: [] };
  }

  putHeard(caller: string, heard: Heard): void {
    for (const file of jsonFilesIn(this.folder).filter((each) => each.endsWith(".heard")))
      if (Date.now() - fs.statSync(file).mtimeMs > HEARD_KEPT_MS) fs.rmSync(file);
    writeJsonFile(this.heardFileOf(caller), MAIL_FORMAT, heard);
  }

  private fileOf({ id }: Message): string {
    return path.join(this.folder, `${path.basename(id)}.message`);
  }

  private heardFileOf(caller: string): string {
    return path.join(this.folder, `${digestOfBytes(caller)}.heard`);
  }
}

const withPath = ({ place, ...message }: Message, convert: (path: string) => string): Message => ({
  ...message,
  place: place && { ...place, path: convert(place.path) },
});
