import type { Scope } from "../../editors/scope.ts";
import { exists, requireText, type Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import type { AgentChange } from "../../history/changes.ts";
import type { FileState } from "../../history/file-history.ts";
import { type ChangeRecord, pathAfter } from "../../history/record.ts";
import { linesOf, type Reversion, reversionOf, type Selected } from "../../history/reversion.ts";
import { keepsNeighbour } from "../../history/weave/hunks.ts";
import { statOf } from "../../platform/disk-file.ts";
import { planNothing } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { describeSpans, lengthOf, type Span } from "../../text/span.ts";
import { type Change, pathOf } from "../change.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import { locateEntry } from "../draft/locate.ts";
import type { BatchResult } from "../results.ts";
import { workOf } from "./own-work.ts";
import { draftReversions, takeBack } from "./take-back.ts";

/** One call's records. */
export interface OwnEdit {
  readonly id: string;
  readonly records: readonly ChangeRecord[];
  readonly isUndone: boolean;
}

/** By default, the caller's last edit that is neither undone nor known to be stale. */
export function findEdit({ log, author, ownEdits }: Context, id: string | undefined): OwnEdit | undefined {
  const all = log.records();
  const undone = new Set<number>();
  for (let i = all.length - 1; i >= 0; i--) {
    const { id: record, act } = all[i]!;
    if (act.kind === "undo") for (const taken of act.takes) undone.add(taken);
    if (act.kind !== "edit" || act.by.caller !== author.caller) continue;
    if (id === undefined ? undone.has(record) || ownEdits.stale.has(act.editId) : act.editId !== id) continue;
    const records = all.filter((each) => each.act.kind === "edit" && each.act.editId === act.editId);
    return { id: act.editId, records, isUndone: undone.has(record) };
  }
  return undefined;
}

/** Takes back an edit wherever its lines are now, all of it or none. */
export function undoEdit(context: Context, edit: OwnEdit): Promise<BatchResult> {
  const act = { kind: "undo", by: context.author, takes: edit.records.map(({ id }) => id) } as const;
  if (edit.isUndone) return takeBack(context, act, edit.records[0]!.files.map(pathAfter).map(leftAlone), draftNothing);

  const { lens, files } = workOf(edit.records, context.log.records());
  const reversions = files.map(({ file, changes }) => {
    const { state } = file;
    const isDeleted = changes[0]!.event?.kind === "delete";
    if (isDeleted === (state.naming.side !== undefined))
      throw stale(isDeleted ? "Another file has taken its place." : "The file is gone.");
    const selected = changes.map((change) => ({ change }));
    return reversionOf({ file, state, selected }, lens, (now, current) => checkUntouched(changes, now, current));
  });
  return takeBack(context, act, reversions, (scope, round) => draftUndo(context, scope, round, edit.id));
}

const leftAlone = (path: string): Reversion => ({
  from: { path },
  to: { path },
  plan: (lines) => ({ plan: planNothing(lines) }),
});

async function draftNothing(scope: Scope, reversions: readonly Reversion[]): Promise<Change[]> {
  const snapshots = reversions.map(({ from }) => scope.snapshots.of(locateEntry(scope, from!.path), "check"));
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

function checkUntouched(written: readonly AgentChange[], now: readonly Selected[] | undefined, state: FileState): void {
  const { weave } = state;
  const isTouched = ({ id, isTyped, hunks, event, span, old }: AgentChange): boolean => {
    if (event || lengthOf(span) > 0 || hunks.length !== 1) return isTyped;
    // A deletion at the top has no line above it to lose, but those typed there may be the deleted ones again.
    const isAtTop = written[0]!.id === id && written[0]!.span.start === 1;
    const isPutBack = isAtTop ? weave.text.raw({ start: 1, end: span.start }).includes(old.bytes) : isTyped;
    return (
      isPutBack || !keepsNeighbour(weave, hunks[0]!, "below") || !(isAtTop || keepsNeighbour(weave, hunks[0]!, "above"))
    );
  };
  const touched = now ? now.map(({ change }) => change).filter(isTouched) : written;
  if (touched.length > 0) throw new Touched(state.path, touched.map(linesOf));
}

async function draftUndo(
  context: Context,
  scope: Scope,
  round: readonly Reversion[],
  editId: string,
): Promise<Change[]> {
  const { format, guard, caller, ownEdits } = context;
  for (const reversion of round) await checkNames(scope, reversion);
  const changes = await draftReversions(scope, round).catch(async (error: unknown) => {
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

async function checkNames(scope: Scope, { from, to }: Reversion): Promise<void> {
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
