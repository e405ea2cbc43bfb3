import { randomUUID } from "node:crypto";
import { MEGABYTE } from "../text/limits.ts";
import type { IdentityRun, LineLedger } from "../tracking/line-ledger.ts";
import type { Reversal } from "../text/reversal.ts";

export interface HistoryEntry {
  readonly id: string;
  readonly caller: string;
  readonly files: readonly FileRecord[];
  /** A stale entry is passed over, but can still be asked for by its id. */
  state: "undoable" | "stale" | "reverted";
}

export interface FileRecord {
  readonly real: string;
  readonly source: "buffer" | "disk";
  readonly reversal: Reversal;
  /** The edit created the file, and perhaps folders from this one down. */
  readonly created?: { readonly folder: string | undefined };
  /** These mean something only while the seen guard still holds the same ledger. */
  readonly ledger: WeakRef<LineLedger>;
  readonly witnessIdentities: readonly Uint32Array[];
  readonly oldIdentities: readonly IdentityRun[];
  /** The other files of the edit from which this one took lines. */
  readonly donors: readonly string[];
}

const BUDGET = 128 * MEGABYTE;
const LEVELS_PER_CALLER = 100;
const PART_OVERHEAD = 1024;

/** The edits that can be undone, within a memory budget for all callers. The oldest go first. */
export class History {
  /** Oldest first, each with its size. */
  private readonly entries = new Map<HistoryEntry, number>();
  private readonly byCaller = new Map<string, HistoryEntry[]>();
  private readonly underWay = new Set<{ caller: string; edit: Promise<unknown> }>();
  private bytes = 0;

  /** Notes an edit that may yet add an entry. */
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

  /** Returns the edit's id, or nothing if it is too large to keep. */
  add(caller: string, files: readonly FileRecord[]): string | undefined {
    const size = files.reduce((sum, file) => sum + sizeOf(file), 0);
    const own = this.byCaller.get(caller) ?? [];
    if (size > BUDGET) {
      // A plain undo would now revert some earlier edit in this one's stead.
      for (const entry of own) if (entry.state === "undoable") entry.state = "stale";
      return undefined;
    }
    const entry: HistoryEntry = { id: randomUUID().slice(0, 8), caller, files, state: "undoable" };
    this.byCaller.set(caller, [...own, entry]);
    this.entries.set(entry, size);
    this.bytes += size;
    if (own.length >= LEVELS_PER_CALLER) this.drop(own[0]!);
    while (this.bytes > BUDGET) this.drop(this.entries.keys().next().value!);
    return entry.id;
  }

  /** By default, the caller's last edit that can be undone. */
  find(caller: string, id: string | undefined): HistoryEntry | undefined {
    return this.byCaller
      .get(caller)
      ?.findLast((entry) => (id === undefined ? entry.state === "undoable" : entry.id === id));
  }

  private drop(entry: HistoryEntry): void {
    this.bytes -= this.entries.get(entry)!;
    this.entries.delete(entry);
    const rest = this.byCaller.get(entry.caller)!.filter((other) => other !== entry);
    if (rest.length > 0) this.byCaller.set(entry.caller, rest);
    else this.byCaller.delete(entry.caller);
  }
}

function sizeOf({ reversal, witnessIdentities, oldIdentities }: FileRecord): number {
  const held = [
    ...reversal.parts.flatMap(({ witnessBytes, oldBytes }) => [witnessBytes, oldBytes]),
    ...witnessIdentities,
    ...oldIdentities.map(({ identities }) => identities),
  ];
  return held.reduce((sum, { byteLength }) => sum + byteLength, PART_OVERHEAD * (reversal.parts.length + 1));
}
