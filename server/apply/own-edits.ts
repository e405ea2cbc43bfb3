import { LRUCache } from "lru-cache";
import { MEGABYTE } from "../text/limits.ts";
import type { Plan } from "../text/plan.ts";
import type { FileView, SavedLines } from "../anchors/file-view.ts";
import { addTo } from "../text/maps.ts";

/** The lines that an edit replaced in one file, as the tracker knew them. They mean something only to that same view. */
export interface Replaced {
  readonly view: WeakRef<FileView>;
  readonly hunks: readonly { readonly bytes: Buffer; readonly saved: SavedLines }[];
}

const OVERHEAD = 256;

/** What this process knows of its callers' edits beyond the log, which has all that an undo needs to be right. */
export class OwnEdits {
  /** A plain undo passes over these edits, having been refused for them once. */
  readonly stale: Set<string> = new Set();
  /** The callers whose last change the history could not store. */
  readonly unlogged: Set<string> = new Set();
  private readonly underWay = new Set<{ caller: string; edit: Promise<unknown> }>();
  /** Without these, lines that an undo brings back count as new to the caller. */
  private readonly replaced = new LRUCache<string, readonly Replaced[]>({
    max: 1000,
    maxSize: 64 * MEGABYTE,
    sizeCalculation: (files) =>
      files
        .flatMap(({ hunks }) => hunks)
        .reduce((sum, { bytes, saved }) => sum + OVERHEAD + bytes.length + 2 * saved.identities.byteLength, OVERHEAD),
  });

  /** Notes an edit that may yet add a record. */
  async expect<T>(caller: string, edit: Promise<T>): Promise<T> {
    const pending = { caller, edit };
    this.underWay.add(pending);
    try {
      return await edit;
    } finally {
      this.underWay.delete(pending);
    }
  }

  /** Resolves when the edits that the caller has sent so far have ended, so that its "last edit" is known. */
  settled(caller: string): Promise<unknown> {
    return Promise.allSettled(
      [...this.underWay].filter((pending) => pending.caller === caller).map(({ edit }) => edit),
    );
  }

  remember(editId: string, files: readonly Replaced[]): void {
    this.replaced.set(editId, files);
  }

  /** The lines that an undo of the edit brings back, by where they start in the result. */
  restoredBy(editId: string, view: FileView | undefined, { after, hunks: undone }: Plan): Map<number, SavedLines> {
    const { hunks = [] } = this.replaced.get(editId)?.findLast((file) => view && file.view.deref() === view) ?? {};
    const byText = new Map<string, SavedLines[]>();
    for (const { bytes, saved } of hunks.toReversed().filter((each) => each.bytes.length > 0))
      addTo(byText, bytes.toString("latin1"), saved);
    const restores = new Map<number, SavedLines>();
    for (const hunk of undone) {
      const saved = byText.get(after.raw(hunk.after).toString("latin1"))?.pop();
      if (saved) restores.set(hunk.after.start, saved);
    }
    return restores;
  }
}
