import { digestOf } from "../text/digest.ts";
import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { type Hunk, lengthOf, type Span } from "../text/span.ts";

/** One entry of the log: who did what, to which files. Ids rise, and are the same for every process. */
export interface ChangeRecord {
  readonly id: number;
  readonly time: number;
  readonly act: Act;
  readonly files: readonly RecordedFile[];
}

export type Act =
  | Edit
  | { readonly kind: "undo"; readonly by: Author; readonly takes: readonly number[] }
  /** `takes` names the records whose work goes. Without it, what goes is pending work, whichever record did it. */
  | { readonly kind: "revert"; readonly action: string; readonly count: number; readonly takes?: readonly number[] }
  | { readonly kind: "keep"; readonly action: string; readonly count: number }
  /** Takes back the revert or keep that has this `action`. */
  | { readonly kind: "restore"; readonly action: string }
  /** An editor saw the person undo or redo an agent's change, or save a file while a command was being watched. */
  | { readonly kind: "look"; readonly isSave?: true }
  /** Begins a turn of the conversation. */
  | { readonly kind: "prompt"; readonly by: Author; readonly project: string; readonly prompt: string }
  /** A hook saw an agent make these commits. */
  | { readonly kind: "commit"; readonly commits: readonly string[] }
  /** These records were logged as uncertain, and have turned out to be the agent's. */
  | { readonly kind: "confirm"; readonly records: readonly number[] }
  /** Holds the text that a comment is on. */
  | { readonly kind: "comment" }
  /** These records are no longer a part of the log. `unreviewed` has the files in which they were pending. */
  | { readonly kind: "drop"; readonly records: readonly number[]; readonly unreviewed: readonly string[] };

export interface Edit {
  readonly kind: "edit";
  readonly by: Author;
  /** What a formatter does as the edit is saved is a second record with the same one. */
  readonly editId: string;
  /** A hook found it, after a command or a host's own tool. */
  readonly isWatched?: true;
  /** Another program may have made it. */
  readonly isUncertain?: true;
}

export interface Author {
  /** The connection or conversation, and the caller within it. */
  readonly caller: string;
  /** Where the host names it. A subagent has that of its parent. */
  readonly conversation?: string;
  readonly host?: string;
}

/** What happened to one file. */
export interface FileChange {
  /** Missing if the file was created. */
  readonly from?: Side;
  /** Missing if the file was deleted. */
  readonly to?: Side;
  readonly plan: Plan;
  readonly target: "buffer" | "disk";
  /** The topmost folder that was made for it. */
  readonly newFolder?: string;
  /** The other files of the record from which it took lines, by their names before it. */
  readonly donors?: readonly string[];
  /** For each hunk that is an end of a move, a number that it shares with the other end. */
  readonly moves?: Readonly<Record<number, number>>;
  /** The commit that was checked out. */
  readonly head?: string;
  /** What a keep, revert or undo chose. */
  readonly choice?: Choice;
  /** The bytes on one side are not known, and the plan is empty. */
  readonly irreversible?: true;
}

/** A file's real path, and what it is beyond its bytes. An edit of its text alone gives no mode. */
export interface Side {
  readonly path: string;
  readonly mode?: number;
  readonly linkTarget?: string;
}

export interface Choice {
  readonly hunks: readonly ChosenHunk[];
  /** The id of the file's creation, deletion or renaming. */
  readonly file?: number;
}

/** By place and not by id, so that it still holds once older records have been dropped. */
export interface ChosenHunk {
  readonly span: Span;
  /** For a keep: only what was done to it up to this record. */
  readonly upTo?: number;
  /** Only these of its old and new lines, each counted from 0. */
  readonly part?: { readonly old: readonly Span[]; readonly new: readonly Span[] };
}

/** A change whose texts are put together only when they are needed. */
export interface RecordedFile extends Omit<FileChange, "plan"> {
  readonly digests: { readonly before: string; readonly after: string };
  readonly changedLines: number;
  /** `likely` spares the work if it is the text before. Nothing if a text has been lost. */
  readonly plan: (likely?: Lines) => Plan | undefined;
}

export function recorded({ plan, ...change }: FileChange): RecordedFile {
  const digests = { before: digestOf(plan.before), after: digestOf(plan.after) };
  return { ...change, digests, changedLines: changedLinesOf(plan.hunks), plan: () => plan };
}

export const changedLinesOf = (hunks: readonly Hunk[]): number =>
  hunks.reduce((sum, { before, after }) => sum + lengthOf(before) + lengthOf(after), 0);

export const isAgents = (act: Act): act is Act & { readonly kind: "edit" | "undo" } =>
  act.kind === "edit" || act.kind === "undo";

/** The name that the file has after the change, or had last. */
export const pathAfter = ({ from, to }: Pick<FileChange, "from" | "to">): string => (to ?? from)!.path;

export const pathBefore = ({ from, to }: Pick<FileChange, "from" | "to">): string => (from ?? to)!.path;

export const isRename = ({ from, to }: Pick<FileChange, "from" | "to">): boolean =>
  from !== undefined && to !== undefined && from.path !== to.path;

export const effectOf = ({ from, to }: Pick<FileChange, "from" | "to">): "create" | "remove" | undefined =>
  !from ? "create" : !to ? "remove" : undefined;

export const changesMode = ({ from, to }: Pick<FileChange, "from" | "to">): boolean =>
  from?.mode !== undefined && to?.mode !== undefined && from.mode !== to.mode;

/** Each line that a record changes has an id of its own. Past this many in one record, they share the last. */
const IDS_A_RECORD = 10_000_000;

export const changeId = (record: number, index: number): number =>
  record * IDS_A_RECORD + Math.min(index, IDS_A_RECORD - 1);
