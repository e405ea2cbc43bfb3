import type { Plan } from "../text/plan.ts";
import type { Warning } from "../text/refusal.ts";
import type { RowFormat } from "../formats/rows.ts";
import type { Span } from "../text/span.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import type { FileRecord } from "./history.ts";
import type { Guard } from "./results.ts";
import type { Snapshot } from "../editors/snapshots.ts";

/** A validated change to one file. Edit, write and undo all come down to a list of these. */
export interface Change {
  readonly snapshot: Snapshot;
  readonly plan: Plan;
  readonly effect?: "create" | "remove";
  readonly guard: Guard;
  /** The lines that the change replaces, is anchored on or copies, in this file or another. */
  readonly covered: readonly Coverage[];
  /** How to show the result; without it there are no fresh rows. */
  readonly rows?: { readonly format: RowFormat; readonly context: number };
  readonly givesChecksum?: boolean;
  /** For an undo, what it reverts. */
  readonly undoes?: FileRecord;
  readonly warnings: Warning[];
}

export interface Coverage {
  readonly snapshot: Snapshot;
  readonly span: Span;
}

export const pathOf = (change: Change): string => change.snapshot.file.real;

export const changesAnything = (change: Change): boolean => change.plan.hunks.length > 0 || change.effect !== undefined;

/** The other changes whose files give lines to this one. */
export function donorsOf(change: Change, all: readonly Change[]): Change[] {
  const sources = new Set(change.covered.map(({ snapshot }) => snapshot.file.real));
  sources.delete(pathOf(change));
  return sources.size === 0 ? [] : all.filter((other) => sources.has(pathOf(other)));
}

export const diffOf = ({ plan, snapshot, effect }: Change): string =>
  unifiedDiff(plan, snapshot.file.shown.replace(/^\.?\//, ""), effect);
