import fs from "node:fs";
import path from "node:path";
import { makePrivateFolder, stateFolder } from "../platform/folders.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { digestOfBytes } from "../text/digest.ts";
import type { Worktree } from "./worktree.ts";

/** What a host's hooks remember of a conversation, each of them being a new process. */
export interface Conversation {
  readonly project: string;
  readonly startedAt: number;
  /** What it has been told that is said only once. */
  told: string[];
  readonly hasEnded?: boolean;
  /** The checkouts in which it has changed something. */
  readonly tops?: readonly string[];
  /** The operation that holds its latest prompt, where that is, and the other stores that have a copy. */
  readonly prompt?: { readonly id: number; readonly worktree: Worktree; readonly copies: readonly string[] };
  /** A digest of the selection that it was last given. */
  readonly selection?: string;
}

const FORMAT = 1;
const KEPT_MS = 30 * 24 * 60 * 60_000;

export class Conversations {
  /** Apart from the histories, since a conversation may work in several repositories. It holds no text of theirs. */
  private readonly folder = path.join(stateFolder(), "conversations");

  get(name: string): Conversation | undefined {
    return readJsonFile(path.join(this.folder, digestOfBytes(name)), FORMAT);
  }

  put(name: string, conversation: Conversation): void {
    if (!this.get(name)) this.remove((_, time) => Date.now() - time > KEPT_MS);
    makePrivateFolder(stateFolder());
    writeJsonFile(path.join(this.folder, digestOfBytes(name)), FORMAT, conversation);
  }

  /** `time` is when it was last written. */
  remove(isUnwanted: (project: string, time: number) => boolean): void {
    for (const file of jsonFilesIn(this.folder)) {
      const project = readJsonFile<Conversation>(file, FORMAT)?.project ?? "";
      if (isUnwanted(project, fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0))
        fs.rmSync(file, { force: true });
    }
  }
}
