import { LRUCache } from "lru-cache";
import { FileView } from "./file-view.ts";
import { MEGABYTE } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";

/** Half of the promised 256 MB. The rest is room for garbage that is not yet collected. */
const BUDGET = 128 * MEGABYTE;
const VIEW_OVERHEAD = 8192;
const MAX_FORGOTTEN = 50_000;

/** The views of all callers, within a memory budget. The least recently used go first. */
export class SeenGuard {
  private readonly forgotten = new Set<string>();
  private readonly views: LRUCache<string, { view: FileView }>;

  constructor(budget: number = BUDGET) {
    this.views = new LRUCache({
      maxSize: budget,
      sizeCalculation: ({ view }, key) => Math.min(budget, VIEW_OVERHEAD + key.length + view.bytesHeld),
      dispose: (_, key, reason) => {
        if (reason === "evict") this.forget(key);
      },
    });
  }

  /** Runs `work` on the caller's view, first brought up to date with `current`, and charges what it adds. */
  use<T>(caller: string, path: string, current: Lines | undefined, work: (view: FileView) => T): T {
    const key = keyOf(caller, path);
    const view = this.views.get(key)?.view ?? new FileView();
    try {
      if (current) view.catchUp(current);
      return work(view);
    } finally {
      // A new wrapper makes the cache weigh the view again.
      this.views.set(key, { view });
    }
  }

  /** Whether the caller's view holds a text, and not just lines from a grep. */
  follows(caller: string, path: string): boolean {
    return (this.views.peek(keyOf(caller, path))?.view.ledger.epoch ?? 0) > 0;
  }

  hasForgotten(caller: string, path: string): boolean {
    return this.forgotten.has(keyOf(caller, path));
  }

  private forget(key: string): void {
    this.forgotten.add(key);
    if (this.forgotten.size > MAX_FORGOTTEN) this.forgotten.delete(this.forgotten.values().next().value!);
  }
}

const keyOf = (caller: string, path: string): string => `${path}\0${caller}`;
