import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { readIfThere } from "../platform/git.ts";
import { jsonFilesIn, readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { errorCode } from "../platform/system-error.ts";
import { digestOfBytes } from "../text/digest.ts";
import { MAIL_FORMAT, mailFolderOf } from "./mailbox.ts";
import type { Worktree } from "./worktree.ts";

/** A conversation that is open in its host. */
export interface Agent {
  readonly conversation: string;
  readonly host: string;
  /** "idle" has had no turn yet, and "waiting" is for the person's approval. */
  readonly state: "idle" | "working" | "waiting" | "done";
  readonly since: number;
  /** The host's process, where that is known. */
  readonly pid?: number;
  readonly machine: string;
}

/** A process of another machine or container cannot be asked, so it is believed for this long. */
const BELIEVED_MS = 24 * 60 * 60_000;

export function isRunning(pid: number): boolean {
  try {
    // A process that has ended still takes signals until its parent has waited for it.
    return process.kill(pid, 0) && !/^State:\s*Z/m.test(readIfThere(`/proc/${pid}/status`) ?? "");
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

const isOpen = ({ pid, machine, since }: Agent): boolean =>
  pid !== undefined && machine === os.hostname() ? isRunning(pid) : Date.now() - since < BELIEVED_MS;

/**
 * The conversations that work in one checkout. Each has up to three files:
 *
 * - `.agent`, which its hooks write;
 * - `.bell`, which says that the person has sent it something, and goes when that is acted on;
 * - `.waiter`, which names the one process that waits for the bell, to wake the host.
 */
export class Agents {
  readonly folder: string;
  private readonly storeFolder: string;

  constructor(worktree: Worktree) {
    this.folder = mailFolderOf(worktree);
    this.storeFolder = worktree.storeFolder;
  }

  /** The one that last did something is first. */
  all(): Agent[] {
    return this.stored()
      .filter(isOpen)
      .toSorted((a, b) => b.since - a.since);
  }

  get(conversation: string): Agent | undefined {
    return [readJsonFile<Agent>(this.fileOf(conversation, "agent"), MAIL_FORMAT)].find((each) => each && isOpen(each));
  }

  put(agent: Omit<Agent, "since" | "machine">): void {
    const file = this.fileOf(agent.conversation, "agent");
    if (!fs.existsSync(file)) {
      makePrivateFolder(this.storeFolder);
      for (const other of this.stored()) if (!isOpen(other)) this.remove(other.conversation);
    }
    writeJsonFile(file, MAIL_FORMAT, { ...agent, since: Date.now(), machine: os.hostname() });
  }

  remove(conversation: string): void {
    for (const kind of ["agent", "bell", "waiter"] as const)
      fs.rmSync(this.fileOf(conversation, kind), { force: true });
  }

  ring(conversation: string): void {
    fs.writeFileSync(this.fileOf(conversation, "bell"), "", { mode: 0o600 });
  }

  isRinging(conversation: string): boolean {
    return fs.existsSync(this.fileOf(conversation, "bell"));
  }

  silence(conversation: string): void {
    fs.rmSync(this.fileOf(conversation, "bell"), { force: true });
  }

  waiterOf(conversation: string): string | undefined {
    return readJsonFile<{ token: string }>(this.fileOf(conversation, "waiter"), MAIL_FORMAT)?.token;
  }

  setWaiter(conversation: string, token: string | undefined): void {
    if (token) writeJsonFile(this.fileOf(conversation, "waiter"), MAIL_FORMAT, { token });
    else fs.rmSync(this.fileOf(conversation, "waiter"), { force: true });
  }

  private stored(): Agent[] {
    const files = privacyProblem(this.storeFolder) ? [] : jsonFilesIn(this.folder);
    return files.flatMap((file) => (file.endsWith(".agent") && readJsonFile<Agent>(file, MAIL_FORMAT)) || []);
  }

  private fileOf(conversation: string, kind: "agent" | "bell" | "waiter"): string {
    return path.join(this.folder, `${digestOfBytes(conversation)}.${kind}`);
  }
}
