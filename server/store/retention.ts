import fs from "node:fs";
import path from "node:path";
import { editIds, type FileHistory } from "../history/file.ts";
import { isUnreviewed, operationOf, pathAfter, pathBefore } from "../history/operation.ts";
import { FileLock } from "../platform/file-lock.ts";
import { writePrivateFile } from "../platform/json-file.ts";
import { looksBinary } from "../text/encoding.ts";
import { MEGABYTE } from "../text/limits.ts";
import { memoized } from "../text/maps.ts";
import type { StoredOperation } from "./operation-log.ts";
import { BLOCK_BYTES, type StoredHistory } from "./stored-history.ts";

export interface Limits {
  readonly logDays: number;
  readonly logMegabytes: number;
  /** The files that the person has denied. The fingerprint changes with their rules, and is missing if those are unknown. */
  readonly denied: { has(real: string): boolean; readonly fingerprint: string | undefined };
  /** Asked of new rules. An agent must not be able to have its own way back purged. */
  readonly mayBeAgentsRules: () => boolean;
  /** An editor may have rules that other processes lack, which is no change of rules. */
  readonly source: "editor" | "files";
}

/** The file `limits`: what the last sweep found. */
export interface LimitsNote {
  readonly sweptAt: number;
  /** What was left, and about what it has grown to since. */
  readonly left: number;
  readonly bytes: number;
  /** Unreviewed work alone is past the limit. */
  readonly isFull?: boolean;
  readonly rules?: Partial<Record<Limits["source"], string>>;
}

const DAY_MS = 24 * 60 * 60_000;
/** No question replays more operations than this. */
const CHECKPOINT_EVERY = 32;
/** Whoever has had to replay this many changes of files, as after a formatter's run, spares the next one that. */
const MOST_REPLAYED = 500;
/** Something this new may belong to an operation that is still on its way. */
const GRACE_MS = 60_000;
/** A sweep reads everything, so it goes this far below the limit, and waits for as much growth. */
const HEADROOM = 0.1;
const LARGE_BYTES = MEGABYTE / 4;

/** Writes a checkpoint if one is due, and keeps the history within its limits. Nearly always this reads two small files. */
export async function tidy(stored: StoredHistory, given: Limits): Promise<void> {
  const { store, texts } = stored.log;
  if (!store.exists) return;
  const readNote = (): LimitsNote => store.note("limits") ?? { sweptAt: Date.now(), left: 0, bytes: 0 };
  const isInDoubt = given.denied.fingerprint !== readNote().rules?.[given.source] && given.mayBeAgentsRules();
  const limits = isInDoubt ? { ...given, denied: { ...given.denied, fingerprint: undefined } } : given;
  const most = limits.logMegabytes * MEGABYTE;
  const { fingerprint } = limits.denied;
  const isSweepDue = ({ sweptAt, left, bytes, rules }: LimitsNote): boolean =>
    Date.now() - sweptAt > Math.min(1, limits.logDays) * DAY_MS ||
    bytes > Math.max(most, left + HEADROOM * most) ||
    (fingerprint !== undefined && fingerprint !== rules?.[limits.source]);
  const isDue = (): boolean =>
    store.has((store.note<{ upTo: number }>("floor")?.upTo ?? 0) + CHECKPOINT_EVERY) ||
    stored.newChanges > MOST_REPLAYED ||
    texts.blobs.written > HEADROOM * most ||
    isSweepDue(readNote());
  if (!isDue()) return;

  const lock = await FileLock.acquire(path.join(store.folder, "lock"), AbortSignal.timeout(1000));
  try {
    // Whoever had the lock may have done it.
    if (!isDue()) return;
    stored.catchUp();
    if (stored.firstUnknown !== undefined) return;
    const note = { ...readNote(), bytes: readNote().bytes + stored.newBytes };
    const rules = { ...note.rules, ...(fingerprint && { [limits.source]: fingerprint }) };
    stored.save();
    texts.blobs.written = 0;
    const left = isSweepDue(note) ? new Sweep(stored, limits).run() : undefined;
    const swept = left !== undefined && { sweptAt: Date.now(), left, bytes: left, isFull: left > most };
    store.putNote("limits", { ...note, ...swept, rules });
  } finally {
    lock.release();
  }
}

/** An operation, or what is known of a file with nothing left to review. */
interface Item {
  readonly bytes: number;
  readonly blobs: readonly string[];
  /** Missing if it must stay. */
  readonly drop?: () => void;
  readonly isExpired: boolean;
  /** Who wrote a line is small, so it goes last. */
  readonly isAuthorship?: boolean;
}

/**
 * All that has expired, and as much more as brings the rest under the limit: large things first, authorship last.
 * `sizes` are the blobs', which items share. It also gives the bytes that are left, and how many items use each blob.
 */
function whatToDrop(
  items: readonly Item[],
  sizes: ReadonlyMap<string, number>,
  most: number,
): { dropping: Item[]; bytes: number; uses: Map<string, number> } {
  const sizeOf = (blobs: readonly string[]): number => sum(blobs.map((blob) => sizes.get(blob) ?? 0));
  const uses = new Map<string, number>();
  for (const blob of items.flatMap((item) => item.blobs)) uses.set(blob, (uses.get(blob) ?? 0) + 1);
  let bytes = sum(items.map((item) => item.bytes)) + sizeOf([...uses.keys()]);

  const goal = bytes > most ? (1 - HEADROOM) * most : most;
  const rankOf = (item: Item): number => {
    const size = item.bytes + sizeOf(item.blobs);
    return size > LARGE_BYTES ? size : item.isAuthorship ? -1 : 0;
  };
  const ordered = items.toSorted((a, b) => +b.isExpired - +a.isExpired || rankOf(b) - rankOf(a));
  const dropping: Item[] = [];
  for (const item of ordered.filter(({ drop }) => drop)) {
    if (!item.isExpired && bytes <= goal) break;
    dropping.push(item);
    bytes -= item.bytes;
    for (const blob of item.blobs) {
      uses.set(blob, uses.get(blob)! - 1);
      if (uses.get(blob) === 0) bytes -= sizeOf([blob]);
    }
  }
  return { dropping, bytes, uses };
}

/** Drops reviewed text, and never anything unreviewed. The checkpoint must be up to date. */
class Sweep {
  private readonly stored: StoredHistory;
  private readonly limits: Limits;
  private readonly oldest: number;
  private readonly startedAt = Date.now();
  /** The blobs of what it has dropped or purged. They go at once, however new they are. */
  private readonly released = new Set<string>();

  constructor(stored: StoredHistory, limits: Limits) {
    this.stored = stored;
    this.limits = limits;
    this.oldest = Date.now() - limits.logDays * DAY_MS;
  }

  /** Gives the bytes that are left. */
  run(): number {
    const { stored, limits } = this;
    const { blobs } = stored.log.texts;
    this.closeOldReverts();
    const items = [...this.operations(), ...this.files()];
    const sizes = new Map(blobs.names().map((name) => [name, onDisk(blobs.statOf(name)?.size)]));
    const { dropping, bytes, uses } = whatToDrop(items, sizes, limits.logMegabytes * MEGABYTE);
    for (const blob of dropping.flatMap((item) => item.blobs)) this.released.add(blob);
    for (const { drop } of dropping) drop!();
    // The second time clears the states that the first one replaced.
    if (this.released.size > 0 || dropping.length > 0) [1, 2].forEach(() => stored.save());
    for (const name of sizes.keys()) {
      const age = this.startedAt - Math.floor(blobs.statOf(name)?.mtimeMs ?? 0);
      if (!uses.get(name) && age >= (this.released.has(name) ? 0 : GRACE_MS) && !this.isStaged(name))
        blobs.remove(name);
    }
    return bytes;
  }

  private isStaged(blob: string): boolean {
    const { log } = this.stored;
    return log.store.staged().some((file) => JSON.stringify(log.readFile(file)).includes(blob));
  }

  /** A change that was reverted long ago will not come back by the editor's undo, so its file need not be looked at. */
  private closeOldReverts(): void {
    const { history, log } = this.stored;
    const isOld = memoized((id: number) => (log.read(id)?.time ?? 0) < this.oldest);
    const statuses = [...history.state.open]
      .flatMap((real) => history.at(real))
      .map((file) => {
        const ids = editIds(
          file,
          ({ dormant, review, changedAt = 0 }) => dormant === "reverted" && review === "pending" && isOld(changedAt),
        );
        return { path: file.path, ids, set: { review: "kept" as const } };
      })
      .filter(({ ids }) => ids.length > 0);
    if (statuses.length === 0) return;
    log.append({ action: { kind: "observe" }, files: [], statuses });
    this.stored.catchUp();
    this.stored.save();
  }

  private operations(): Item[] {
    const { history, log } = this.stored;
    const { state, turns } = history;
    const needed = new Set<number>();
    for (const file of [...state.open].flatMap((real) => history.at(real))) {
      const unreviewed = editIds(file, (edit) => isUnreviewed(edit) && edit.dormant !== "reverted");
      for (const turn of new Set(unreviewed.map(({ start }) => file.origins[operationOf(start)]!.turn)))
        for (const { id } of turns.get(turn)?.operations ?? []) needed.add(id);
    }
    return log.store.ids().map((id): Item => {
      const file = log.store.pathOf(id);
      const [found, stats] = [log.readFile(file), fs.statSync(file, { throwIfNoEntry: false })];
      const operation = typeof found === "object" ? this.purged(file, found) : undefined;
      const drop = (): void => {
        fs.rmSync(file, { force: true });
        state.lost = state.lost.filter((each) => each !== id);
        state.restorable = state.restorable.filter(({ operations }) => !operations.includes(id));
      };
      return {
        bytes: onDisk(stats?.size),
        blobs: blobsOf(operation?.files ?? []),
        drop: id <= state.upTo && !needed.has(id) ? drop : undefined,
        isExpired: (operation?.time ?? stats?.mtimeMs ?? 0) < this.oldest,
      };
    });
  }

  private isDenied(real: string): boolean {
    const { denied } = this.limits;
    return denied.fingerprint !== undefined && denied.has(real);
  }

  /** Writes it again without the text of the files that the person has denied since. */
  private purged(file: string, operation: StoredOperation): StoredOperation {
    const denied = operation.files.filter(
      (change) =>
        change.texts &&
        !change.irreversible &&
        [pathBefore(change), pathAfter(change)].some((real) => this.isDenied(real)),
    );
    if (denied.length === 0) return operation;
    for (const blob of blobsOf(denied)) this.released.add(blob);
    const files = operation.files.map((change) => (denied.includes(change) ? { ...change, texts: undefined } : change));
    writePrivateFile(file, this.stored.log.serialize({ ...operation, files }));
    return { ...operation, files };
  }

  private files(): Item[] {
    const { history, checkpoint } = this.stored;
    return checkpoint.storedFiles.map(([real, [digest, ...blobs]]): Item => {
      const stats = checkpoint.states.statOf(digest!);
      const isOld = (stats?.mtimeMs ?? 0) < this.oldest;
      const isSpent = ({ side, weave }: FileHistory): boolean =>
        !side || looksBinary(weave.text) || weave.text.bytes.length > MEGABYTE;
      const isPurged = this.isDenied(real) && history.at(real).some(({ isOpaque }) => !isOpaque);
      const isOpen = history.state.open.has(real);
      return {
        bytes: onDisk(stats?.size),
        blobs,
        drop: isPurged ? () => history.purge(real) : isOpen ? undefined : () => history.forget(real),
        isExpired: isPurged || (!isOpen && isOld && history.at(real).every(isSpent)),
        isAuthorship: true,
      };
    });
  }
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

const onDisk = (bytes = 0): number => Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;

const blobsOf = (changes: StoredOperation["files"]): string[] =>
  changes.flatMap(({ texts }) => [texts?.before.blob, texts?.after.blob].filter((blob) => blob !== undefined));
