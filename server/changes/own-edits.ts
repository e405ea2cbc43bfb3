import { LRUCache } from "lru-cache";
import { MEGABYTE } from "../text/limits.ts";
import type { Plan } from "../text/plan.ts";
import type { FileView, Memento } from "../tracking/file-view.ts";

/** The lines that an edit replaced in one file, as the tracker knew them. They mean something only to that same view. */
export interface Replaced {
  readonly view: WeakRef<FileView>;
  readonly mementos: readonly { readonly bytes: Buffer; readonly memento: Memento }[];
}

const OVERHEAD = 256;

/** What this process knows of its callers' edits beyond the log, which has all that an undo needs to be right. */
export class OwnEdits {
  /** A plain undo passes over these edits, having been refused for them once. */
  readonly stale: Set<string> = new Set();
  hasWarnedOfLog = false;
  private readonly underWay = new Set<{ caller: string; edit: Promise<unknown> }>();
  /** Without these, lines that an undo brings back count as new to the caller. */
  private readonly replaced = new LRUCache<string, readonly Replaced[]>({
    max: 1000,
    maxSize: 64 * MEGABYTE,
    sizeCalculation: (files) =>
      files
        .flatMap(({ mementos }) => mementos)
        .reduce(
          (sum, { bytes, memento }) => sum + OVERHEAD + bytes.length + 2 * memento.identities.byteLength,
          OVERHEAD,
        ),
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
  restoredBy(editId: string, view: FileView | undefined, { after, hunks }: Plan): Map<number, Memento> {
    const { mementos = [] } = this.replaced.get(editId)?.findLast((file) => view && file.view.deref() === view) ?? {};
    const byText = new Map<string, Memento[]>();
    for (const { bytes, memento } of mementos.toReversed().filter((each) => each.bytes.length > 0)) {
      const text = bytes.toString("latin1");
      if (byText.get(text)?.push(memento) === undefined) byText.set(text, [memento]);
    }
    const restores = new Map<number, Memento>();
    for (const hunk of hunks) {
      const memento = byText.get(after.raw(hunk.after).toString("latin1"))?.pop();
      if (memento) restores.set(hunk.after.start, memento);
    }
    return restores;
  }
}
