import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { includes, type Span, union } from "../text/span.ts";
import { follow, withEdit } from "./follow.ts";
import { hunksOf, partOf } from "./hunks.ts";
import {
  changesMode,
  type FileChange,
  isPending,
  operationOf,
  REMOVED_WORKTREE,
  type Side,
  type Status,
} from "./operation.ts";
import {
  idsWhere,
  interwoven,
  type LineEdit,
  type LineRun,
  rewrite,
  type Weave,
  weaveOf,
  withStatus,
} from "./weave.ts";

/** All that is known of one file at one moment. It is plain data, and is never changed in place. */
export interface FileHistory {
  /** Its name, or the last that it had. */
  readonly path: string;
  /** Missing while there is no such file. It then keeps its last lines. */
  readonly side?: Side;
  readonly weave: Weave;
  /** Oldest first. */
  readonly entryEdits: readonly EntryEdit[];
  /** By operation, for each that has an edit here. */
  readonly origins: Readonly<Record<number, Origin>>;
  /** What it was before others renamed it. Another branch or worktree may still have it so. */
  readonly formerSides?: readonly Side[];
  /** Its bytes are not known, so only what happened to it as a whole is. */
  readonly isOpaque?: boolean;
  /** While a file that an agent deleted is there again: the text that it had then. */
  readonly deletedText?: Lines;
  /** The uncommitted lines of that text have been made edits of their own. */
  readonly hasLossEdits?: boolean;
}

/** An agent made the file, deleted or renamed it, or changed its mode. */
export interface EntryEdit extends Status, Pick<FileChange, "from" | "to" | "newFolder"> {
  readonly id: number;
}

export interface Origin extends Pick<FileChange, "base" | "discards"> {
  readonly turn: number;
  readonly worktree: string;
  readonly isUncertain?: boolean;
  /** Set if it added a BOM or removed one. */
  readonly hadBom?: boolean;
}

export type AnyEdit = Status & { readonly id: number };

export function newFile(path: string, side: Side | undefined, text: Lines, isOpaque?: boolean): FileHistory {
  return { path, side, weave: weaveOf(text), entryEdits: [], origins: {}, isOpaque };
}

export const originOf = ({ origins }: FileHistory, { id }: AnyEdit): Origin => origins[operationOf(id)]!;

export const wentWithWorktree = (file: FileHistory, edit: AnyEdit): boolean =>
  originOf(file, edit).worktree === REMOVED_WORKTREE;

/** The commit that was checked out when an agent last changed it. */
export const lastBaseOf = (file: FileHistory | undefined): string | undefined =>
  Object.values(file?.origins ?? {}).at(-1)?.base;

/** Of a link, also once it has gone. */
export const linkTargetOf = ({ side, entryEdits }: FileHistory): string | undefined =>
  (side ?? entryEdits.at(-1)?.to ?? entryEdits.at(-1)?.from)?.linkTarget;

/** The names that it has had in agents' changes, the newest first. */
export const namesOf = ({ path, entryEdits }: FileHistory): string[] => [
  path,
  ...entryEdits.flatMap(({ from }) => from?.path ?? []).toReversed(),
];

/** The other names under which it may turn up. */
export const formerNamesOf = (file: FileHistory): string[] =>
  [...namesOf(file), ...(file.formerSides ?? []).map(({ path }) => path)].filter((path) => path !== file.path);

/** Whether an edit of lines stands for uncommitted work that went with the file's deletion. */
export const isLossEdit = ({ entryEdits }: FileHistory, { id }: AnyEdit): boolean =>
  entryEdits.some((entry) => !entry.to && entry.id < id && operationOf(entry.id) === operationOf(id));

export const hasEdit = ({ weave, entryEdits }: FileHistory, test: (edit: AnyEdit) => boolean): boolean =>
  entryEdits.some(test) || weave.runs.some(({ edits }) => edits.some(test));

/** The ids of the edits, of its lines and of itself, that pass the test. */
export function editIds(file: FileHistory, test: (edit: AnyEdit, run?: LineRun) => boolean): Span[] {
  const own = file.entryEdits.filter((edit) => test(edit)).map(({ id }) => ({ start: id, end: id + 1 }));
  return union([...own, ...idsWhere(file.weave, test)]);
}

export function withFileStatus(file: FileHistory, ids: readonly Span[], set: Partial<Status>): FileHistory {
  if (ids.length === 0) return file;
  const entryEdits = file.entryEdits.map((edit) => (includes(ids, edit.id) ? { ...edit, ...set } : edit));
  return { ...file, entryEdits, weave: withStatus(file.weave, ids, set) };
}

/** The file must hold the text before the change. `id` is the file's own, and its lines' follow. */
export function withAgentsChange(
  earlier: FileHistory,
  change: FileChange,
  id: number,
  origin: Pick<Origin, "turn" | "worktree" | "isUncertain">,
): FileHistory {
  const { from, to, newFolder, base, discards, moves } = change;
  const isOverDeleted = !from && earlier.weave.text.count > 0;
  const plan = isOverDeleted ? planBetween(earlier.weave.text, change.plan.after) : change.plan;
  const file = to ? withoutTypedOver(earlier, union(plan.hunks.map(({ before }) => before))) : earlier;
  const changesEntry = from?.path !== to?.path || changesMode(change) || change.irreversible;
  const changesBom = from && to && plan.before.bomLength !== plan.after.bomLength;
  return {
    ...file,
    path: to?.path ?? file.path,
    side: to && { ...file.side, ...to },
    ...(!to && { deletedText: undefined, hasLossEdits: undefined }),
    weave: to ? withEdit(file.weave, plan, id + 1, isOverDeleted ? undefined : moves) : file.weave,
    entryEdits: changesEntry ? [...file.entryEdits, { id, from, to, newFolder, review: "pending" }] : file.entryEdits,
    origins: {
      ...file.origins,
      [operationOf(id)]: { ...origin, base, discards, hadBom: changesBom ? plan.before.bomLength > 0 : undefined },
    },
  };
}

/** When an agent writes over the person's fix, the way back leads to that fix, and not to what the fix replaced. */
function withoutTypedOver(file: FileHistory, removed: readonly Span[]): FileHistory {
  const { weave } = file;
  if (!weave.runs.some(({ typedIn, lines }) => typedIn && !lines)) return file;
  const ids = hunksOf(weave, isPending).flatMap((hunk) => {
    const fixes = hunk.members.filter(({ edits, line }) => edits.length === 0 && includes(removed, line));
    return fixes.flatMap(({ run, line }) => (run.typedIn ? partOf(hunk, [{ start: line, end: line + 1 }]).ids : []));
  });
  return withFileStatus(file, union(ids), { dormant: "away", isClash: false });
}

/** For a change that no agent made. The file must hold the text before it. */
export function withOthersChange(earlier: FileHistory, change: FileChange, operation: number): FileHistory {
  const { from, to, plan, reverts } = change;
  let file = earlier;
  if (reverts) {
    const { weave } = rewrite(file.weave, { ids: reverts.ids, typed: [] }, "before", operation);
    file = withFileStatus({ ...file, weave }, reverts.ids, { dormant: "reverted", changedAt: operation });
  }
  if (!to) return { ...file, side: undefined, weave: asDeleted(file, operation) };
  const known = from && file.weave.text.sameBytes(plan.before) && plan.hunks.length > 0 ? plan.hunks : undefined;
  const deletedText = file.side ? file.deletedText : file.weave.text;
  const weave = follow(file.weave, plan.after, operation, known);
  if (to.path !== file.path && !reverts) file = withFormerNames(movedTo(file, to.path), [file.path]);
  return { ...file, path: to.path, side: to, deletedText, weave };
}

/** A file that an agent made is still its own under another name, and so is its mode. */
function movedTo(file: FileHistory, path: string): FileHistory {
  const follows = ({ from, to }: EntryEdit): boolean => to?.path === file.path && (from ?? to).path === to.path;
  const moved = (edit: EntryEdit): EntryEdit =>
    follows(edit) ? { ...edit, from: edit.from && { ...edit.from, path }, to: { ...edit.to, path } } : edit;
  return { ...file, entryEdits: file.entryEdits.every(follows) ? file.entryEdits.map(moved) : file.entryEdits };
}

const withFormerNames = (file: FileHistory, names: readonly string[]): FileHistory => ({
  ...file,
  formerSides: [...new Set([...formerNamesOf(file), ...names])].map((path) => ({ path })),
});

/** One file that was edited under two names, as on two branches, and now has one. Both must hold the same text. */
export const joinedFiles = (file: FileHistory, other: FileHistory): FileHistory => ({
  ...withFormerNames(file, formerNamesOf(other)),
  weave: interwoven(file.weave, other.weave),
  entryEdits: [...file.entryEdits, ...other.entryEdits].toSorted((a, b) => a.id - b.id),
  origins: { ...other.origins, ...file.origins },
});

/** Another file's lines can join it only if it was there before agents came, and is not waiting to come back. */
export const isJoinable = ({ isOpaque, entryEdits }: FileHistory): boolean =>
  !isOpaque && entryEdits.every(({ from, to }) => from && to);

/** When the revert of a deletion is taken back, so is what it did to the file's lines. */
function asDeleted({ weave, entryEdits }: FileHistory, operation: number): Weave {
  const last = entryEdits.at(-1);
  if (!last || last.to || last.dormant !== "reverted") return weave;
  const ids = idsWhere(weave, ({ dormant, changedAt }) => dormant === "reverted" && changedAt === last.changedAt);
  return rewrite(weave, { ids, typed: [] }, "after", operation).weave;
}

/** What is left of a file whose text may no longer be stored. Its pending changes stay listed, as one that cannot be reverted. */
export function withoutText(file: FileHistory): FileHistory[] {
  const id = editIds(file, isPending).at(-1)?.start;
  if (id === undefined) return [];
  const [side, ofEntry] = [{ path: file.path }, file.entryEdits.filter(isPending)];
  const entryEdits = ofEntry.length > 0 ? ofEntry : [{ id, from: side, to: side, review: "pending" as const }];
  return [{ ...newFile(file.path, file.side, Lines.EMPTY, true), entryEdits, origins: file.origins }];
}

/** Absent lines with nothing to review are kept only so that they are known when they come back. */
const MOST_REMEMBERED = 2000;

/** Forgets the oldest of those. A status changed after `restorable` may yet be changed back, so its lines stay. */
export function compacted(file: FileHistory, restorable: number): FileHistory {
  const isNeeded = ({ review, dormant, changedAt = 0 }: Status): boolean =>
    (review === "pending" && dormant !== "reverted") || changedAt >= restorable;
  const isOpen = hasEdit(file, isNeeded);
  // A deletion has no other lines, so once it was forgotten nothing would show that it had yet to be staged.
  const isKeptDeletion = ({ isDeletion, review, dormant }: LineEdit): boolean =>
    !!isDeletion && review === "kept" && !dormant;
  const spare = file.weave.runs.filter(
    ({ lines, edits }) => lines && !edits.some(isNeeded) && !edits.some(isKeptDeletion),
  );
  // A line that an agent wrote and nobody removed is on another branch, and worth more than one that was replaced.
  const worthOf = ({ edits, flippedAt = 0 }: LineRun): number => flippedAt + (edits.at(-1)?.adds ? 2 ** 40 : 0);
  const forgotten = new Set([
    ...spare.toSorted((a, b) => worthOf(b) - worthOf(a)).slice(MOST_REMEMBERED),
    // Staging a kept change, or showing it in a branch, needs the lines that it replaced.
    ...spare.filter(({ edits }) => !isOpen && edits.length === 0),
  ]);
  const runs: LineRun[] = [];
  for (const run of file.weave.runs.filter((each) => !forgotten.has(each))) {
    const last = runs.at(-1);
    if (last && !isOpen && [last, run].every(({ edits, lines }) => edits.length === 0 && !lines))
      runs[runs.length - 1] = { count: last.count + run.count, edits: [], bornAt: 0 };
    else runs.push(run);
  }
  const weave = { ...file.weave, runs };
  const used = new Set([...file.entryEdits, ...runs.flatMap(({ edits }) => edits)].map(({ id }) => operationOf(id)));
  return { ...file, weave, origins: Object.fromEntries([...used].map((id) => [id, file.origins[id]!])) };
}
