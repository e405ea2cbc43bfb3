import fs from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { SeenRows } from "../anchors/seen-rows.ts";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { fileKey, folderId, namesIn } from "../platform/same-file.ts";
import { digestOfBytes } from "../text/digest.ts";
import { MEGABYTE } from "../text/limits.ts";
import type { Worktree } from "./worktree.ts";
import { framed, unframed } from "../platform/json-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { getOrMake } from "../text/maps.ts";

/** What one reply showed one caller of one file. */
export interface SeenEntry {
  /** As the history names it. */
  readonly caller: string;
  /** The caller within one process. */
  readonly run: string;
  /** The batch of calls that the reply answered, where the host tells. */
  readonly batch?: string;
  /** The version of the text, unless it had changes by others that the caller had not been shown. */
  readonly upToDateWith?: string;
  readonly rows: readonly SeenRows[];
}

export interface SeenLimits {
  readonly logDays: number;
  readonly logMegabytes: number;
}

const FORMAT = 2;
const DAY_MS = 24 * 60 * 60_000;
const MOST_BYTES_A_FILE = 2 * MEGABYTE;
/** Of `logMegabytes`, beside the history. */
const SHARE_OF_LIMIT = 1 / 5;
/** About this often, the folder is measured while it grows to its limit. */
const CHECKS_UNTIL_FULL = 20;
/** Starts each entry, so that a torn one spoils no other. */
const SEPARATOR = "\x1e";
/** It is no valid entry, so readers know that some are missing there. */
export const LOST: string = `${SEPARATOR}lost`;

/**
 * Digests of the rows that callers were shown, for every process to consult. A repository's store has a folder for each
 * day, with a file for each of a worktree's files. An entry is one append, so writers take no lock.
 */
export class SeenStore {
  private readonly worktreeOf: (folder: string) => Worktree;
  /** Briefly, since a folder may become a repository. */
  private readonly worktrees = new LRUCache<string, Worktree>({ max: 1000, ttl: 1000 });

  constructor(worktreeOf: (folder: string) => Worktree) {
    this.worktreeOf = worktreeOf;
  }

  /** With `limits`, it also drops what is past them. */
  add(real: string, entry: SeenEntry, options: { limits?: SeenLimits; conversation?: string } = {}): void {
    const { limits, conversation } = options;
    const { folder, name } = this.locate(real);
    const today = String(Math.floor(Date.now() / DAY_MS));
    const isNewDay = !fs.existsSync(path.join(folder, today));
    if (isNewDay) makePrivateFolder(path.join(makePrivateFolder(path.dirname(folder)), "seen", today));
    const [file, text] = [path.join(folder, today, name), lineOf(entry)];
    if (sizeOf(file) > MOST_BYTES_A_FILE) fs.writeFileSync(file, LOST);
    fs.appendFileSync(file, text, { mode: 0o600 });

    const firstDay = conversation && firstDayFile(folder, conversation);
    if (firstDay && !fs.existsSync(firstDay)) fs.writeFileSync(firstDay, today, { mode: 0o600 });
    if (!limits) return;
    const mostBytes = limits.logMegabytes * MEGABYTE * SHARE_OF_LIMIT;
    // No process knows what the others have added, so each entry triggers a check by chance, in proportion to its size.
    if (isNewDay || Math.random() * mostBytes < CHECKS_UNTIL_FULL * text.length)
      trim(folder, Number(today) - Math.max(1, limits.logDays), mostBytes);
  }

  /** Oldest first. `undefined` stands where entries were dropped or damaged, or where the conversation's have expired. */
  of(real: string, conversation?: string): (SeenEntry | undefined)[] {
    const { folder, name } = this.locate(real);
    const days = privacyProblem(path.dirname(folder)) ? [] : daysIn(folder);
    const firstDay = conversation && textOf(firstDayFile(folder, conversation));
    const text = days.map((day) => textOf(path.join(folder, day, name))).join("");
    return [
      ...(firstDay && !days.includes(firstDay) ? [undefined] : []),
      ...text.split(SEPARATOR).slice(1).map(entryOf),
    ];
  }

  /** False where a sandbox lets this process only read what others stored. */
  isWritable(real: string): boolean {
    return tryTo(() => (fs.accessSync(this.locate(real).folder, fs.constants.W_OK), true)) ?? false;
  }

  /** The name holds nothing absolute, so it lasts when the worktree is moved or mounted elsewhere. */
  locate(real: string): { folder: string; name: string } {
    const { top, storeFolder } = getOrMake<string, Worktree>(this.worktrees, path.dirname(real), this.worktreeOf);
    const inner = fileKey(real).split(path.sep).slice(top.split(path.sep).length);
    return { folder: path.join(storeFolder, "seen"), name: digestOfBytes([folderId(top), ...inner].join("/")) };
  }
}

/** Expired days go. Past the size, the oldest files are emptied but stay, so that their loss is known. */
function trim(folder: string, oldestDay: number, mostBytes: number): void {
  let bytes = 0;
  for (const day of daysIn(folder).toReversed()) {
    if (Number(day) < oldestDay) fs.rmSync(path.join(folder, day), { recursive: true, force: true });
    for (const file of namesIn(path.join(folder, day)).map((name) => path.join(folder, day, name))) {
      const size = sizeOf(file);
      if ((bytes += size) > mostBytes && size > LOST.length) fs.writeFileSync(file, LOST);
    }
  }
}

const daysIn = (folder: string): string[] =>
  (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((name) => /^\d+$/.test(name)).toSorted();

const firstDayFile = (folder: string, conversation: string): string =>
  path.join(folder, `since-${digestOfBytes(conversation)}`);

const sizeOf = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export const textOf = (file: string): string => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");

export function lineOf(entry: object): string {
  const body = JSON.stringify(entry, (_, value: unknown) =>
    value instanceof Int32Array ? Buffer.from(value.buffer).toString("base64") : value,
  );
  return SEPARATOR + framed(FORMAT, body);
}

function entryOf(text: string): SeenEntry | undefined {
  const found = unframed(text, FORMAT);
  if (typeof found === "string") return undefined;
  return JSON.parse(found.json, (key, value) =>
    key === "prints" ? new Int32Array(Uint8Array.from(Buffer.from(value, "base64")).buffer) : value,
  );
}
