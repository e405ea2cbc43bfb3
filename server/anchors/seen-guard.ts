import { LRUCache } from "lru-cache";
import { MEGABYTE } from "../text/limits.ts";
import { FileView } from "./file-view.ts";

/** Half of the promised 256 MB. The rest is room for garbage that is not yet collected. */
const BUDGET = 128 * MEGABYTE;
const VIEW_OVERHEAD = 16_384;
const MAX_FORGOTTEN = 50_000;
/** How many of the latest views are searched for rows that were shown for another file. */
const MAX_VIEWS_SEARCHED = 200;

interface Entry {
  readonly caller: string;
  readonly path: string;
  readonly view: FileView;
  /** The caller's batch in which the view was last used. */
  readonly round: number;
}

/** What a host tells of a model's conversation. */
export interface Progress {
  /** The same for calls that the model wrote together. Without it, each call is taken to follow all replies so far. */
  readonly batch?: string;
  /** Changes whenever turns are dropped from the conversation. */
  readonly rewinds?: number;
}

/** The views of all callers, within a memory budget. The least recently used go first. */
export class SeenGuard {
  private readonly forgotten = new Set<string>();
  /** Too many to name, so any file may be among them. */
  private hasForgottenMany = false;
  private readonly used = new Map<string, Entry>();
  private readonly callers = new Map<string, Progress & { round: number }>();
  /** The views that a rewind dropped. */
  private readonly rewound = new Set<string>();
  private readonly entries: LRUCache<string, Entry>;

  constructor(budget: number = BUDGET) {
    this.entries = new LRUCache({
      maxSize: budget,
      sizeCalculation: ({ view }, key) => Math.min(budget, VIEW_OVERHEAD + key.length + view.bytesHeld),
      dispose: (_, key, reason) => {
        if (reason === "evict") this.forget(key);
      },
    });
  }

  /** After a rewind nobody knows which rows the model still has, so it starts again, as in a new process. */
  beginCall(caller: string, { batch, rewinds }: Progress = {}): void {
    const last = this.callers.get(caller);
    const isNewBatch = batch === undefined || batch !== last?.batch;
    this.callers.set(caller, {
      batch,
      rewinds: rewinds ?? last?.rewinds,
      round: (last?.round ?? 0) + Number(isNewBatch),
    });
    if (rewinds === undefined || rewinds === (last?.rewinds ?? rewinds)) return;
    for (const [key] of [...this.entries].filter(([, entry]) => entry.caller === caller)) {
      this.entries.delete(key);
      this.rewound.add(key);
    }
  }

  /** Runs `work` on the caller's view of the file, and charges what it adds. */
  use<T>(caller: string, path: string, work: (view: FileView) => T): T {
    const key = keyOf(caller, path);
    const view =
      this.peek(caller, path) ?? new FileView({ startsForgotten: this.hasForgottenMany || this.forgotten.has(key) });
    view.hasBatches = this.callers.get(caller)?.batch !== undefined;
    try {
      return work(view);
    } finally {
      // A new entry makes the cache weigh the view again.
      const entry = { caller, path, view, round: this.callers.get(caller)?.round ?? 0 };
      this.entries.set(key, entry);
      this.used.set(key, entry);
    }
  }

  peek(caller: string, path: string): FileView | undefined {
    const entry = this.entries.peek(keyOf(caller, path));
    if (entry && entry.round !== this.callers.get(caller)?.round) entry.view.confirm();
    return entry?.view;
  }

  /** The files that the caller used last. */
  recent(caller: string): Entry[] {
    const found: Entry[] = [];
    for (const entry of this.entries.values())
      if (entry.caller === caller && found.push(entry) === MAX_VIEWS_SEARCHED) break;
    return found;
  }

  /** What every caller knows of a file goes along when it is renamed, or what `only` one does if that is a guess. */
  move(from: string, to: string, only?: string): void {
    const moved = [...this.entries.values()].filter(({ path, caller }) => path === from && caller === (only ?? caller));
    for (const { caller, view, round } of moved) {
      this.entries.delete(keyOf(caller, from));
      this.entries.set(keyOf(caller, to), { caller, path: to, view, round });
    }
  }

  hasForgotten(caller: string, path: string): boolean {
    return this.hasForgottenMany || [this.forgotten, this.rewound].some((keys) => keys.has(keyOf(caller, path)));
  }

  /** The views that have been used for the caller since it last asked. */
  takeUsed(caller: string): Entry[] {
    const entries = [...this.used].filter(([, entry]) => entry.caller === caller);
    for (const [key] of entries) this.used.delete(key);
    return entries.map(([, entry]) => entry);
  }

  private forget(key: string): void {
    if (this.forgotten.size < MAX_FORGOTTEN) this.forgotten.add(key);
    else this.hasForgottenMany = true;
  }
}

const keyOf = (caller: string, path: string): string => `${path}\0${caller}`;
