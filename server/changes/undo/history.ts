import { randomUUID } from "node:crypto";
import { MEGABYTE } from "../../text/limits.ts";
import type { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import type { Reversal } from "../../text/reversal.ts";
import type { FileView, Memento } from "../../tracking/file-view.ts";
import type { Entry } from "../change.ts";

export interface HistoryEntry {
  readonly id: string;
  readonly caller: string;
  readonly files: readonly FileRecord[];
  /** A stale entry is passed over, but can still be asked for by its id. */
  state: "undoable" | "stale" | "reverted";
}

export interface FileRecord {
  /** Where the file is now. */
  real: string;
  /** How many other files have been renamed onto its name, and are there still. */
  displacedBy?: number;
  readonly source: "buffer" | "disk";
  readonly reversal: Reversal;
  readonly isCreated: boolean;
  readonly removed?: { readonly lines: Lines; readonly entry: Entry };
  readonly movedFrom?: string;
  /** The topmost folder that was made for it. */
  readonly newFolder?: string;
  readonly followed?: Followed;
  /** For an edit that no tracker took in, since the call ended unconfirmed or in `E_PARTIAL`. */
  readonly unsure?: { readonly plan: Plan; readonly isConfirmed: boolean };
  /** The other files of the edit from which this one took lines, by their names at the time. */
  readonly donors: readonly string[];
}

/** For each hunk of the edit, its lines as the tracker knew them. They mean something only to that same view. */
export interface Followed {
  readonly view: WeakRef<FileView>;
  readonly time: number;
  readonly witnesses: readonly Uint32Array[];
  readonly mementos: readonly Memento[];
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

  /** A renamed file takes its own history along, and leaves that of a deleted file whose name it had taken. */
  move(from: string, to: string): void {
    for (const { files } of this.entries.keys()) {
      for (const file of files) {
        if (file.removed) continue;
        if (file.real === to) file.displacedBy = (file.displacedBy ?? 0) + 1;
        else if (file.real === from && file.displacedBy) file.displacedBy--;
        else if (file.real === from) file.real = to;
      }
    }
  }

  private drop(entry: HistoryEntry): void {
    this.bytes -= this.entries.get(entry)!;
    this.entries.delete(entry);
    const rest = this.byCaller.get(entry.caller)!.filter((other) => other !== entry);
    if (rest.length > 0) this.byCaller.set(entry.caller, rest);
    else this.byCaller.delete(entry.caller);
  }
}

function sizeOf({ reversal, removed, followed, unsure }: FileRecord): number {
  const held = [
    ...reversal.parts.flatMap(({ witnessBytes, oldBytes }) => [witnessBytes, oldBytes]),
    ...(followed?.witnesses ?? []),
    ...(followed?.mementos.flatMap(({ identities, marks }) => [identities, marks]) ?? []),
    ...[removed?.lines, unsure?.plan.before, unsure?.plan.after].flatMap((lines) => (lines ? [lines.bytes] : [])),
  ];
  return held.reduce((sum, { byteLength }) => sum + byteLength, PART_OVERHEAD * (reversal.parts.length + 1));
}
