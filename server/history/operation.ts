import type { Plan } from "../text/plan.ts";
import { type Hunk, lengthOf, type Span } from "../text/span.ts";

/** One entry of a repository's history: who did what, to which files. Ids rise, and are the same for every process. */
export interface Operation extends NewOperation {
  readonly id: number;
  readonly time: number;
  /** The id of the worktree in which it happened. */
  readonly worktree: string;
}

/** The worktree of an operation that removed its own. */
export const REMOVED_WORKTREE = "";

export interface NewOperation {
  readonly action: Action;
  readonly files: readonly FileChange[];
  readonly statuses?: readonly StatusChange[];
}

export type Action =
  | Edit
  /** An agent takes back an edit of its own. */
  | { readonly kind: "undo"; readonly by: Author; readonly editId: string }
  | ReviewAction
  /** Takes back the review action that has this key. */
  | { readonly kind: "restore"; readonly key: string }
  /** What no agent wrote: text that git brought or the person undid, a commit, a push. */
  | { readonly kind: "observe" }
  /** The buffer has the text given, in place of what agents wrote on disk. */
  | { readonly kind: "clash" }
  /** Begins a turn of the conversation. */
  | { readonly kind: "prompt"; readonly by: Author; readonly prompt: string; readonly branch?: string }
  /** The agent's last message of the turn. */
  | { readonly kind: "reply"; readonly by: Author; readonly reply: string };

export interface Edit {
  readonly kind: "edit";
  readonly by: Author;
  /** What a formatter does as the edit is saved is a second operation with the same one. */
  readonly editId: string;
  /** A hook found it, after a command or a host's own tool. */
  readonly isWatched?: true;
  readonly command?: string;
  /** Another program may have made it. */
  readonly isUncertain?: true;
}

/** The person's, which a restore takes back. Operations that belong together have the same key. */
export interface ReviewAction {
  readonly kind: "keep" | "revert" | "reapply" | "stage";
  readonly key: string;
  readonly count: number;
  readonly index?: readonly IndexChange[];
}

/** What happened to one entry of git's index. A side is a mode and an object id, and is missing if there was no entry. */
export interface IndexChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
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
  /** That of a stored change is put together on first use, and throws if its text has been lost. */
  readonly plan: Plan;
  readonly target: "buffer" | "disk";
  /** The topmost folder that was made for it. */
  readonly newFolder?: string;
  /** The other files of the operation from which it took lines, by their names before it. */
  readonly donors?: readonly string[];
  /** For each hunk that is an end of a move, a number that it shares with the other end. */
  readonly moves?: Readonly<Record<number, number>>;
  /** The commit that was checked out. It only says where to find the text that git had then. */
  readonly base?: string;
  /** It left the file as it was committed, as a stash or a reset does. */
  readonly discards?: true;
  /** The bytes on one side are not known, and the plan is empty. */
  readonly irreversible?: true;
  /** The person has denied the file since, so its text is no longer stored. */
  readonly isPurged?: true;
  /** For a revert: the edits that it takes back, and where the history has them. */
  readonly reverts?: Pick<StatusChange, "path" | "ids">;
}

/** A file's real path, and what it is beyond its bytes. An edit of its text alone gives no mode. */
export interface Side {
  readonly path: string;
  readonly mode?: number;
  readonly linkTarget?: string;
  /** A folder above it that is gone, and that only its owner could enter. */
  readonly privateFolder?: string;
}

/** Where one edit by an agent stands, of a line or of a file as a whole. */
export interface Status {
  /** "committed": the person committed or pushed it without keeping it. "merged": others merged it. */
  readonly review: "pending" | "kept" | "committed" | "merged";
  /** Set while the text does not hold it. "away": it is in a stash or on another branch, or the person undid it. */
  readonly dormant?: false | "away" | "reverted";
  /** How far an agent took it through git, which is no review. "merged" is to the remote's default branch. */
  readonly agentDid?: false | "committed" | "pushed" | "merged";
  /** The agent's commit that a reset took away. If that comes back, it is still no commit of the person's. */
  readonly resetCommit?: string | false;
  /** It lost to the person's buffer, and they have not picked a side. */
  readonly isClash?: boolean;
  /** The operation that last changed any of the above but `agentDid`. Edits that were reverted together share it. */
  readonly changedAt?: number;
}

export interface StatusChange {
  readonly path: string;
  readonly ids: readonly Span[];
  readonly set: Partial<Status>;
}

export const isPending = ({ review, dormant }: Status): boolean => review === "pending" && !dormant;

/** It is listed, or will be if its text comes back. */
export const isUnreviewed = ({ review }: Status): boolean => review === "pending";

export const isAgents = (action: Action): action is Action & { readonly kind: "edit" | "undo" } =>
  action.kind === "edit" || action.kind === "undo";

export const isReview = (action: Action): action is ReviewAction => "count" in action;

type Sides = Pick<FileChange, "from" | "to">;

/** The name that the file has after the change, or had last. */
export const pathAfter = ({ from, to }: Sides): string => (to ?? from)!.path;

export const pathBefore = ({ from, to }: Sides): string => (from ?? to)!.path;

export const isRename = ({ from, to }: Sides): boolean =>
  from !== undefined && to !== undefined && from.path !== to.path;

export const effectOf = ({ from, to }: Sides): "create" | "remove" | undefined =>
  !from ? "create" : !to ? "remove" : undefined;

export const changesMode = ({ from, to }: Sides): boolean =>
  from?.mode !== undefined && to?.mode !== undefined && from.mode !== to.mode;

export const changedLinesOf = (hunks: readonly Hunk[]): number =>
  hunks.reduce((sum, { before, after }) => sum + lengthOf(before) + lengthOf(after), 0);

/** What takes back the statuses that some operations set, under each name that their files have had since. */
export function statusesBefore(own: readonly Operation[], newestFirst: Iterable<Operation>): StatusChange[] {
  const opposite = ({ review, dormant, isClash }: StatusChange["set"]): StatusChange["set"] =>
    review ? { review: "pending" } : dormant ? { dormant: false } : { isClash: !isClash };
  const names: (readonly [from: string, to: string])[][] = [];
  for (const { id, files } of newestFirst) {
    if (id < (own[0]?.id ?? Infinity)) break;
    names.push(files.map((file) => [file.reverts?.path ?? pathBefore(file), pathAfter(file)]));
  }
  let changes = own.flatMap(({ files, statuses = [] }): StatusChange[] => [
    ...statuses.map(({ path, ids, set }) => ({ path, ids, set: opposite(set) })),
    ...files.flatMap(({ reverts }) => (reverts ? { ...reverts, set: { dormant: false as const } } : [])),
  ]);
  for (const [from, to] of names.toReversed().flat())
    if (from !== to) changes = changes.flatMap((each) => (each.path === from ? [each, { ...each, path: to }] : each));
  return changes;
}

/** Each file and each line that an operation changes has an id, and they count up from the operation's first. */
const IDS_AN_OPERATION = 100_000_000;

export const firstIdOf = (operation: number): number => operation * IDS_AN_OPERATION;

export const operationOf = (id: number): number => Math.floor(id / IDS_AN_OPERATION);
