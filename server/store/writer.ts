import { LRUCache } from "lru-cache";
import { type Act, type FileChange, pathAfter, pathBefore } from "../history/record.ts";
import { folderId } from "../platform/same-file.ts";
import { digestOf } from "../text/digest.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import type { Plan } from "../text/plan.ts";
import { type Delta, deltaOf, serialize, type StoredFile } from "./format.ts";
import { BLOCK_BYTES, type Store } from "./store.ts";

/** A record that is written, but not yet a part of the log. Should its process die, this is what recovery finds. */
export interface Staged {
  /** Returns the record's id, and about how many bytes it added to the disk. */
  publish(): { id: number; bytes: number };
  release(): void;
}

/** A text that the log has, and how many deltas it takes to put it together. */
interface Base {
  readonly record: number;
  readonly digest: string;
  readonly depth: number;
  readonly lines?: Lines;
}

/** A text this small stands in its record, which still fits a block. */
const SMALL_TEXT_BYTES = 2000;
/** How far back a new process looks for the text that it starts from. */
const RECORDS_SEARCHED = 32;

/**
 * Writes records, each file as a delta. A whole copy is made where the log lacks the text before, and again once the
 * deltas have taken as much room as one would. So the log grows with the changes, and damage to a record costs few others.
 */
export class Writer {
  private readonly store: Store;
  /** By path. */
  private readonly bases = new LRUCache<string, Base>({
    max: 1000,
    maxSize: MAX_FILE_BYTES + 1000,
    sizeCalculation: ({ lines }) => (lines?.bytes.length ?? 0) + 1,
  });
  private readonly rootIds = new WeakMap<readonly string[], { path: string; id?: string }[]>();

  constructor(store: Store) {
    this.store = store;
  }

  stage(act: Act, changes: readonly FileChange[], roots: readonly string[], options: { flush: boolean }): Staged {
    const { store, bases, rootIds } = this;
    const spent = { bytes: 0 };
    let recent: Map<string, Base> | undefined;
    const encoded = changes.map((change) => this.encode(change, spent, () => (recent ??= this.recentTexts())));
    if (!rootIds.has(roots))
      rootIds.set(
        roots,
        roots.map((path) => ({ path, id: folderId(path) })),
      );
    const text = serialize({
      time: Date.now(),
      act,
      roots: encoded.length > 0 ? rootIds.get(roots)! : [],
      files: encoded,
    });
    const lock = store.stage(text, options);
    return {
      publish() {
        const id = store.publish(lock.path);
        for (const [i, { plan, ...change }] of changes.entries()) {
          const base = { record: id, digest: digestOf(plan.after), depth: encoded[i]!.depth, lines: plan.after };
          bases.set(pathAfter(change), base);
        }
        return { id, bytes: spent.bytes + Math.max(BLOCK_BYTES, text.length) };
      },
      release: () => lock.release(),
    };
  }

  private encode(
    { plan, ...change }: FileChange,
    spent: { bytes: number },
    recent: () => Map<string, Base>,
  ): StoredFile {
    const { store } = this;
    const before = digestOf(plan.before);
    const stored = (way: Plan): Delta => {
      const delta = deltaOf(way);
      if (delta.added === undefined) spent.bytes += store.putText(way.after);
      return delta;
    };
    const file = (source: StoredFile["source"], depth: number): StoredFile => ({
      ...change,
      before,
      source,
      delta: stored(plan),
      depth,
    });

    const { bytes } = plan.before;
    if (bytes.length <= SMALL_TEXT_BYTES) return file({ text: bytes.toString("base64") }, 1);
    const isUsable = (base: Base | undefined): base is Base =>
      base !== undefined && base.depth * BLOCK_BYTES < bytes.length && store.holds(base.record);
    const own = this.bases.get(pathBefore(change));
    if (isUsable(own) && own.digest === before) return file(undefined, own.depth + 1);
    if (isUsable(own) && own.lines)
      return file({ since: own.digest, delta: stored(planBetween(own.lines, plan.before)) }, own.depth + 1);
    const other = recent().get(before);
    if (isUsable(other)) return file(undefined, other.depth + 1);
    spent.bytes += store.putText(plan.before);
    return file({ copy: true }, 1);
  }

  private recentTexts(): Map<string, Base> {
    const found = new Map<string, Base>();
    for (const id of this.store.newest(RECORDS_SEARCHED)) {
      const record = this.store.read(id);
      for (const { delta, depth } of typeof record === "string" ? [] : record.files)
        found.set(delta.digest, { record: id, digest: delta.digest, depth });
    }
    return found;
  }
}
