import type { Snapshot } from "../editors/snapshots.ts";
import type { FileChange } from "../history/operation.ts";
import type { Renaming } from "../code/language-servers/added-problems.ts";
import type { FilePath } from "../platform/paths.ts";
import { looksBinary } from "../text/encoding.ts";
import type { Plan } from "../text/plan.ts";
import type { Warning } from "../text/refusal.ts";
import type { Span } from "../text/span.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import type { SavedLines } from "../anchors/file-view.ts";
import type { Lineage } from "../anchors/step.ts";
import type { Guard, Landing, MatchCount } from "./results.ts";

/** A validated change to one file, as plain data. Edit, write, undo and revert all come down to a list of these. */
export interface Change {
  readonly snapshot: Snapshot;
  readonly plan: Plan;
  readonly effect?: "create" | "remove";
  /** What a created file must be, if it is one that comes back. */
  readonly entry?: Entry;
  /** The file's new name, which it takes after the plan has landed. */
  readonly moveTo?: FilePath;
  /** The mode that it gets last of all. */
  readonly setMode?: number;
  readonly guard: Guard;
  /** The lines that the change replaces, is anchored on or copies, in this file or another. */
  readonly covered: readonly Coverage[];
  readonly lineage?: Lineage;
  /** The lines of the result that the caller typed whole. */
  readonly typed?: readonly Span[];
  /** For an undo: the lines that it brings back, by where they start in the result. */
  readonly restores?: ReadonlyMap<number, SavedLines>;
  readonly reverts?: FileChange["reverts"];
  /** How to show the result; without it there are no fresh rows. */
  readonly rows?: FreshRows;
  readonly landed?: readonly Landing[];
  /** The folder that the call deletes or renames, which goes once its files have. */
  readonly leavesFolder?: string;
  readonly givesChecksum?: boolean;
  readonly matches?: readonly MatchCount[];
  readonly renamedSymbols?: readonly Renaming[];
  readonly warnings: Warning[];
}

/** What a name in a folder is, beyond its bytes. */
export interface Entry {
  readonly mode?: number;
  readonly linkTarget?: string;
}

export interface Coverage {
  readonly snapshot: Snapshot;
  readonly span: Span;
}

/** In the numbers of the result. */
export interface FreshRows {
  readonly context: number;
  /** Moved lines, which the caller has seen already. */
  readonly except?: readonly Span[];
  readonly focus?: ReadonlyMap<number, number>;
}

export const pathOf = (change: Change): string => change.snapshot.file.real;

/** Where the file is once the change has landed. */
export const finalFileOf = (change: Change): FilePath => change.moveTo ?? change.snapshot.file;

export const changesContent = (change: Change): boolean => change.plan.hunks.length > 0 || change.effect !== undefined;

export const changesAnything = (change: Change): boolean =>
  changesContent(change) || change.moveTo !== undefined || change.setMode !== undefined;

export function entryOf(snapshot: Snapshot): Entry {
  if (snapshot.source === "buffer") return {};
  return { mode: snapshot.disk && Number(snapshot.disk.stats.mode & 0o7777n), linkTarget: snapshot.linkTarget };
}

/** The other changes whose files give lines to this one. */
export function donorsOf(change: Change, all: readonly Change[]): Change[] {
  const sources = new Set(change.covered.map(({ snapshot }) => snapshot.file.real));
  sources.delete(pathOf(change));
  return sources.size === 0 ? [] : all.filter((other) => sources.has(pathOf(other)));
}

export function diffOf({ plan, snapshot, effect, moveTo }: Change): string {
  const isBinary = effect !== undefined && (looksBinary(plan.before) || looksBinary(plan.after));
  const shown = isBinary ? { ...plan, hunks: [] } : plan;
  return unifiedDiff(shown, snapshot.file.shown, effect, moveTo?.shown);
}
