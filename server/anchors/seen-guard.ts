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
}

/** The views of all callers, within a memory budget. The least recently used go first. */
export class SeenGuard {
  private readonly forgotten = new Set<string>();
  /** Too many to name, so any file may be among them. */
  private hasForgottenMany = false;
  private readonly used = new Map<string, Entry>();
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

  /** Runs `work` on the caller's view of the file, and charges what it adds. */
  use<T>(caller: string, path: string, work: (view: FileView) => T): T {
    const key = keyOf(caller, path);
    const view =
      this.entries.get(key)?.view ??
      new FileView({ startsForgotten: this.hasForgottenMany || this.forgotten.has(key) });
    try {
      return work(view);
    } finally {
      // A new entry makes the cache weigh the view again.
      this.entries.set(key, { caller, path, view });
      this.used.set(key, { caller, path, view });
    }
  }

  peek(caller: string, path: string): FileView | undefined {
    return this.entries.peek(keyOf(caller, path))?.view;
  }

  /** The files that the caller used last. */
  recent(caller: string): Entry[] {
    const found: Entry[] = [];
    for (const entry of this.entries.values())
      if (entry.caller === caller && found.push(entry) === MAX_VIEWS_SEARCHED) break;
    return found;
  }

  /** What every caller knows of a file goes along when it is renamed. */
  move(from: string, to: string): void {
    for (const { caller, view } of [...this.entries.values()].filter(({ path }) => path === from)) {
      this.entries.delete(keyOf(caller, from));
      this.entries.set(keyOf(caller, to), { caller, path: to, view });
    }
  }

  hasForgotten(caller: string, path: string): boolean {
    return this.hasForgottenMany || this.forgotten.has(keyOf(caller, path));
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
