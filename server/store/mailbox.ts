import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import { privacyProblem } from "../platform/folders.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { relativeTo } from "../platform/paths.ts";
import { isMissing } from "../platform/system-error.ts";
import type { Worktree } from "./worktree.ts";

/** Something that the person has for an agent. */
export type Message = {
  /** A comment has that of the operation which holds the text that it is on. */
  readonly id: string;
  readonly time: number;
  /** The file, or one of the files, that it is about. */
  readonly path: string;
  /** Missing if no agent has worked there. */
  readonly to?: Author;
  readonly text: string;
} & (
  | { readonly kind: "comment"; readonly lines?: readonly [first: number, last: number] }
  /** Only one that `hasComment` goes on to another conversation. */
  | { readonly kind: "revert"; readonly action: string; readonly hasComment: boolean }
);

const FORMAT = 2;

export const mailFolderIn = (storeFolder: string): string => path.join(storeFolder, "mail");

/** The messages that have not been delivered, a file each. Whoever deletes one delivers it, so it arrives once. */
export class Mailbox {
  private readonly worktree: Worktree;
  private readonly folder: string;

  constructor(worktree: Worktree) {
    this.worktree = worktree;
    this.folder = mailFolderIn(worktree.storeFolder);
  }

  /** Oldest first. */
  messages(): Message[] {
    const files = jsonFilesIn(this.folder);
    if (files.length === 0 || privacyProblem(this.worktree.storeFolder)) return [];
    return files
      .flatMap((file) => readJsonFile<Message>(file, FORMAT) ?? [])
      .map((message) => ({ ...message, path: path.resolve(this.worktree.top, message.path) }))
      .toSorted((a, b) => a.time - b.time);
  }

  post(message: Message): void {
    writeJsonFile(path.join(this.folder, message.id), FORMAT, {
      ...message,
      path: relativeTo(this.worktree.top, message.path),
    });
  }

  /** False if another process was first. */
  take({ id }: Message): boolean {
    try {
      fs.unlinkSync(path.join(this.folder, id));
      return true;
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }
}
