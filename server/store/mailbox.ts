import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/record.ts";
import { privacyProblem } from "../platform/folders.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { isMissing } from "../platform/system-error.ts";

/** Something that the person has for an agent. */
export type Letter = {
  /** A comment has that of the record which holds the text that it is on. */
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

const FORMAT = 1;

export const mailFolderIn = (logFolder: string): string => path.join(logFolder, "mail");

/** The letters that have not been delivered, a file each. Whoever deletes one delivers it, so it arrives once. */
export class Mailbox {
  private readonly logFolder: string;
  private readonly folder: string;

  constructor(logFolder: string) {
    this.logFolder = logFolder;
    this.folder = mailFolderIn(logFolder);
  }

  /** Oldest first. */
  letters(): Letter[] {
    const files = jsonFilesIn(this.folder);
    if (files.length === 0 || privacyProblem(this.logFolder)) return [];
    return files.flatMap((file) => readJsonFile<Letter>(file, FORMAT) ?? []).toSorted((a, b) => a.time - b.time);
  }

  post(letter: Letter): void {
    writeJsonFile(path.join(this.folder, letter.id), FORMAT, letter);
  }

  /** False if another process was first. */
  take({ id }: Letter): boolean {
    try {
      fs.unlinkSync(path.join(this.folder, id));
      return true;
    } catch (error) {
      if (isMissing(error)) return false;
      throw error;
    }
  }
}
