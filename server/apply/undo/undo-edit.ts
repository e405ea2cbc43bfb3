import type { Scope } from "../../editors/scope.ts";
import { exists, requireText, type Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import { type AgentChange, changesOf } from "../../history/changes.ts";
import { type FileHistory, hasEdit } from "../../history/file.ts";
import { type Operation, operationOf, pathAfter } from "../../history/operation.ts";
import { placeOf, type Inverse, inverseOf, type Selected } from "../../history/inverse.ts";
import { type Filter, keepsNeighbour, type Member } from "../../history/hunks.ts";
import { statOf } from "../../platform/disk-file.ts";
import type { Replay, StoredHistory } from "../../store/stored-history.ts";
import { planNothing } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { describeSpans, lengthOf, type Span } from "../../text/span.ts";
import { type Change, pathOf } from "../change.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import { locateEntry } from "../draft/paths.ts";
import type { BatchResult } from "../results.ts";
import { draftInverses, takeBack } from "./take-back.ts";

/** One call's operations, in each history that it wrote to. */
export interface OwnEdit {
  readonly id: string;
  readonly parts: readonly { readonly stored: StoredHistory; readonly operations: readonly Operation[] }[];
  readonly isUndone: boolean;
}

/** An agent's undo looks no further back. */
const OPERATIONS_SEARCHED = 10_000;
/** One call's operations are written in a row, with at most a few of other processes between them. */
const MOST_BETWEEN = 50;

/** By default, the caller's last edit that is neither undone nor known to be stale. */
export function findEdit(
  { histories, author, caller, ownEdits }: Context,
  wanted: string | undefined,
): OwnEdit | undefined {
  if (wanted === undefined && ownEdits.unlogged.has(caller)) return undefined;
  const undone = new Set<string>();
  const found = histories.all.flatMap((stored) => {
    let [searched, id] = [0, wanted];
    const operations: Operation[] = [];
    for (const operation of stored.log.newestFirst()) {
      const { action } = operation;
      if (action.kind === "undo") undone.add(action.editId);
      if (++searched > OPERATIONS_SEARCHED || (operations[0]?.id ?? 0) - operation.id > MOST_BETWEEN) break;
      if (action.kind !== "edit" || action.by.caller !== author.caller) continue;
      if (!undone.has(action.editId) && !ownEdits.stale.has(action.editId)) id ??= action.editId;
      if (action.editId === id) operations.unshift(operation);
      else if (operations.length > 0) break;
    }
    return operations.length > 0 ? { id: id!, stored, operations } : [];
  });
  const [last] = found.toSorted((a, b) => b.operations[0]!.time - a.operations[0]!.time);
  return last && { id: last.id, parts: found.filter(({ id }) => id === last.id), isUndone: undone.has(last.id) };
}

/** Takes back an edit wherever its lines are now, all of it or none. */
export function undoEdit(context: Context, { id, parts, isUndone }: OwnEdit): Promise<BatchResult> {
  const action = { kind: "undo", by: context.author, editId: id } as const;
  const paths = parts.flatMap(({ operations }) => operations[0]!.files.map(pathAfter));
  if (isUndone) return takeBack(context, action, paths.map(leftAlone), draftNothing);

  const inverses = parts.flatMap(({ stored, operations }) => {
    if (operations.some(({ files }) => files.some(({ irreversible, isPurged }) => irreversible ?? isPurged)))
      throw stale("Its old text is not stored.");
    const ids = operations.map((operation) => operation.id);
    const filter: Filter = (edit) => ids.includes(operationOf(edit.id));
    const filesOf = ({ history, paths: names }: Replay): FileHistory[] =>
      [...names].flatMap((real) => history.at(real));
    const now = filesOf(stored.replay(ids));
    return filesOf(stored.replay(ids, { untilLast: true })).flatMap((then): Inverse | [] => {
      const written = changesOf(then, filter);
      if (written.length === 0) return [];
      const later = now.find((each) => hasEdit(each, (edit) => edit.id === written[0]!.id));
      // Where the text is again as the edit left it, nothing that happened meanwhile needs to be understood.
      const file = later?.weave.text.sameBytes(then.weave.text) ? { ...later, weave: then.weave } : later;
      const isDeleted = written[0]!.event?.kind === "delete";
      if (!file || isDeleted === (file.side !== undefined))
        throw stale(isDeleted ? "Another file has taken its place." : "The file is gone.");
      const changes = changesOf(file, filter);
      const selected = written.map((change) => ({ change: changes.find((each) => each.id === change.id) ?? change }));
      const inverse = inverseOf(file, filter, selected, (again, current) => checkUntouched(written, again, current));
      return { ...inverse, reverts: undefined };
    });
  });
  return takeBack(context, action, inverses, (scope, round) => draftUndo(context, scope, round, id));
}

const leftAlone = (path: string): Inverse => ({ from: { path }, to: { path }, plan: planNothing });

async function draftNothing(scope: Scope, inverses: readonly Inverse[]): Promise<Change[]> {
  const snapshots = inverses.map(({ from }) => scope.snapshots.of(locateEntry(scope, from!.path), "check"));
  return (await Promise.all(snapshots)).map((snapshot) => ({
    snapshot,
    plan: planNothing(snapshot.lines),
    guard: "none",
    covered: [],
    warnings: [],
  }));
}

/** The lines that stand in an undo's way. */
class Touched extends Error {
  readonly path: string;
  readonly spans: readonly Span[];

  constructor(path: string, spans: readonly Span[]) {
    super();
    this.path = path;
    this.spans = spans;
  }
}

function checkUntouched(
  written: readonly AgentChange[],
  now: readonly Selected[] | undefined,
  state: FileHistory,
): void {
  const { weave } = state;
  const isTouched = ({ id, isTyped, hunks, event, span, old }: AgentChange): boolean => {
    // Moving lines about can tear a change in two, and an undo takes back all of it or nothing.
    const whole = written.find((change) => change.id === id)!;
    if (!event && (lengthOf(span) < lengthOf(whole.span) || old.count !== whole.old.count)) return true;
    if (event || lengthOf(span) > 0 || hunks.length !== 1) return isTyped;
    // A deletion at the top has no line above it to lose, but those typed there may be the deleted ones again.
    const isAtTop = written[0]!.id === id && written[0]!.span.start === 1;
    const isPutBack = isAtTop ? weave.text.raw({ start: 1, end: span.start }).includes(old.bytes) : isTyped;
    const { members } = hunks[0]!;
    const keeps = (member: Member, step: 1 | -1): boolean => keepsNeighbour(weave, member.index, step, operationOf(id));
    return isPutBack || !keeps(members.at(-1)!, 1) || !(isAtTop || keeps(members[0]!, -1));
  };
  const touched = now ? now.map(({ change }) => change).filter(isTouched) : written;
  if (touched.length > 0) throw new Touched(state.path, touched.map(placeOf));
}

async function draftUndo(context: Context, scope: Scope, round: readonly Inverse[], editId: string): Promise<Change[]> {
  const { format, guard, caller, ownEdits } = context;
  for (const inverse of round) await checkNames(scope, inverse);
  const changes = await draftInverses(scope, round).catch(async (error: unknown) => {
    if (!(error instanceof Touched)) throw error;
    throw staleWithRows(
      context,
      scope,
      await scope.snapshots.of(locateEntry(scope, error.path), "change"),
      error.spans,
    );
  });
  return changes.map((change) => {
    const hasRows = !change.effect && change.plan.hunks.length > 0;
    return {
      ...change,
      restores: ownEdits.restoredBy(editId, guard.peek(caller, pathOf(change)), change.plan),
      rows: hasRows && !format.followsLines ? { context: format.context.afterEdit } : undefined,
      givesChecksum: hasRows && format.addressing === "checksum",
    };
  });
}

async function checkNames(scope: Scope, { from, to }: Inverse): Promise<void> {
  const { path, linkTarget } = (from ?? to)!;
  const file = locateEntry(scope, path, { isLink: linkTarget !== undefined });
  if (to && to.path !== from?.path && statOf(to.path))
    throw stale(
      `Another file has taken ${from ? `the name ${locateEntry(scope, to.path).shown}` : "its place"}.`,
    ).about(file.shown);
  if (!from) return;
  const snapshot = await scope.snapshots.of(file, "change");
  if (!exists(snapshot) || (to?.path !== from.path && !statOf(path)))
    throw stale("The file is gone.").about(file.shown);
  if (!to && snapshot.source === "buffer" && snapshot.buffer.unsaved)
    throw stale("Since that edit, the file has been touched.").about(file.shown);
  if (to?.path === from.path) requireText(snapshot);
}

const stale = (what: string, content?: string): Refusal =>
  new Refusal(
    "E_STALE_ANCHOR",
    `${what} The edit cannot be undone without harming later work, so edit the file by hand. The next undo goes to the edit before it.`,
    { content },
  );

function staleWithRows(context: Context, scope: Scope, snapshot: Snapshot, spans: readonly Span[]): Refusal {
  return withView(context, snapshot, (view) => {
    const windows = { spans, context: context.format.context.inRefusal };
    const rows = renderWindows(view.lines, windows, rowOptions(context, scope));
    view.recordUnasked(rows);
    const what = `The file does not hold what that edit wrote at ${describeSpans(spans)}: it has changed, or was never confirmed.`;
    return stale(what, rows.content).about(snapshot.file.shown);
  });
}
