import { isUtf8 } from "node:buffer";
import type { Scope } from "../../editors/scope.ts";
import { exists, requireText, type Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../formats/rows.ts";
import { statOf } from "../../platform/disk-file.ts";
import { aboutAsync } from "../../platform/system-error.ts";
import { judgeArrival } from "../../text/arrival.ts";
import { checkEncoding } from "../../text/encoding.ts";
import { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { byTracing, type Locate, planReversal, relocate, type Reversal } from "../../text/reversal.ts";
import { describeSpans, lengthOf, type Span } from "../../text/span.ts";
import type { FileView, Memento } from "../../tracking/file-view.ts";
import type { Change } from "../change.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import type { FileRecord, Followed, HistoryEntry } from "./history.ts";
import { locateEntry } from "../draft/locate.ts";
import { removalOf, restorationOf, snapshotToDelete, snapshotToMove } from "../draft/whole-files.ts";

const PASSED_OVER =
  "The edit cannot be undone without harming later work, so edit the file by hand. The next undo goes to the edit before it.";

/** The changes that take back a remembered edit, wherever its lines are now. */
export async function draftUndo(
  context: Context,
  scope: Scope,
  { files: records, state }: HistoryEntry,
): Promise<Change[]> {
  const changes: Change[] = [];
  for (const record of records) {
    const file = locateEntry(scope, record.real, { isLink: record.removed?.entry.linkTarget !== undefined });
    const snapshot = await scope.snapshots.of(file, state === "reverted" ? "check" : "change");
    changes.push(
      state === "reverted"
        ? noChange(snapshot)
        : await aboutAsync(file.shown, async () => undoFile(context, scope, snapshot, record)),
    );
  }
  // Lines go back the way they came, so the files that took them are now the donors.
  const takers = records.flatMap(({ donors }, i) =>
    donors.length > 0 ? { donors, snapshot: changes[i]!.snapshot } : [],
  );
  return changes.map((change, i) => {
    const { movedFrom, real } = records[i]!;
    const donors = takers.filter((taker) => taker.donors.includes(movedFrom ?? real));
    return {
      ...change,
      covered: [...change.covered, ...donors.map(({ snapshot }) => ({ snapshot, span: Lines.EMPTY.all }))],
    };
  });
}

const noChange = (snapshot: Snapshot): Change => ({
  snapshot,
  plan: { before: snapshot.lines, after: snapshot.lines, hunks: [] },
  guard: "none",
  covered: [],
  warnings: [],
});

function undoFile(context: Context, scope: Scope, current: Snapshot, record: FileRecord): Change {
  const { removed, movedFrom, followed } = record;
  if (removed) {
    if (statOf(current.file.real)) throw stale("Another file has taken its place.");
    const isFollowed = followed?.view.deref() === context.guard.peek(context.caller, record.real);
    const restores = new Map(isFollowed ? followed?.mementos.map((memento) => [1, memento]) : []);
    return { ...restorationOf(scope, current, removed.lines, removed.entry), restores };
  }
  if (record.displacedBy || !exists(current) || ((record.isCreated || movedFrom) && !statOf(current.file.real)))
    throw stale("The file is gone.");
  if (record.isCreated) return undoCreation(context, scope, current, record);

  const moveTo = movedFrom === undefined ? undefined : locateEntry(scope, movedFrom);
  if (moveTo && statOf(moveTo.real)) throw stale(`Another file has taken the name ${moveTo.shown}.`);
  const snapshot = moveTo ? snapshotToMove(scope, current, moveTo) : current;
  const isOnlyMoved = record.reversal.parts.length === 0;
  return {
    ...(isOnlyMoved || !hasLanded(record, snapshot) ? noChange(snapshot) : undoLines(context, scope, snapshot, record)),
    moveTo,
  };
}

const stale = (what: string, content?: string): Refusal =>
  new Refusal("E_STALE_ANCHOR", `${what} ${PASSED_OVER}`, { content });

/** An edit that was never confirmed is reverted only once the text shows it. */
function hasLanded({ unsure }: FileRecord, { lines }: Snapshot): boolean {
  if (!unsure || unsure.isConfirmed || judgeArrival(unsure.plan, lines) === "landed") return true;
  throw new Refusal(
    "E_STALE_ANCHOR",
    "Your last edit was never confirmed, and the file does not clearly hold it. It may still land: read the file. The next undo goes to the edit before it.",
  );
}

/** A file that `write` created is removed only if it is untouched, in the editor too. */
function undoCreation(context: Context, scope: Scope, snapshot: Snapshot, { reversal }: FileRecord): Change {
  const { lines } = snapshot;
  const isUnsaved = snapshot.source === "buffer" && snapshot.buffer.unsaved;
  const isAsWritten =
    lines.all.end === (reversal.parts[0]?.witness.end ?? 1) &&
    relocate(reversal, lines, ({ start }) => start).kind === "found";
  if (isAsWritten && !isUnsaved) return { ...removalOf(snapshotToDelete(scope, snapshot)), guard: "seen" };
  throw withView(context, snapshot, (view) =>
    staleWithRows(context, scope, view, [lines.all], "the file has been touched"),
  );
}

function undoLines(context: Context, scope: Scope, snapshot: Snapshot, record: FileRecord): Change {
  const { format } = context;
  const { lines } = requireText(snapshot);
  const { unsure } = record;
  return withView(context, snapshot, (view) => {
    const followed = record.followed?.view.deref() === view ? record.followed : undefined;
    const locate: Locate = followed
      ? byIdentity(view, followed)
      : unsure
        ? byTracing(unsure.plan.after, lines)
        : ({ start }) => start;
    const isNew = (line: number): boolean => view.tracker.identityAt(line) >= (followed?.time ?? Infinity);
    const found = relocate(record.reversal, lines, locate, isNew);
    if (found.kind === "lost")
      throw staleWithRows(
        context,
        scope,
        view,
        found.witnesses,
        `what it wrote at ${describeSpans(found.witnesses)} has changed`,
      );

    const { reversal } = found;
    if (snapshot.source !== record.source)
      for (const { oldBytes } of reversal.parts) checkEncoding(oldBytes, () => isUtf8(lines.bytes));
    return {
      snapshot,
      plan: planReversal(reversal, lines),
      guard: followed ? "seen" : "hash",
      covered: reversal.parts.map(({ witness }) => ({ snapshot, span: witness })),
      restores: followed && restoredLines(reversal, followed),
      rows: format.followsLines ? undefined : { context: format.context.afterEdit },
      givesChecksum: format.addressing === "checksum",
      warnings: [],
    };
  });
}

function byIdentity({ tracker }: FileView, { witnesses, time }: Followed): Locate {
  return (witness, index) => {
    const identities = witnesses[index]!;
    const start = tracker.lineOf(identities[0]!, witness.start);
    if (start === undefined || identities.some((identity, i) => tracker.identityAt(start + i) !== identity))
      return undefined;
    const isDoubtful = start !== witness.start && identities.every((_, i) => tracker.isDoubtfulSince(time, start + i));
    return isDoubtful ? undefined : start;
  };
}

function restoredLines({ parts }: Reversal, { mementos }: Followed): Map<number, Memento> {
  const restores = new Map<number, Memento>();
  let shift = 0;
  for (const { span, hunk } of mementos.length > 0 ? parts : []) {
    const memento = mementos[hunk]!;
    if (memento.identities.length > 0) restores.set(span.start + shift, memento);
    shift += memento.identities.length - lengthOf(span);
  }
  return restores;
}

function staleWithRows(context: Context, scope: Scope, view: FileView, spans: readonly Span[], what: string): Refusal {
  const rows = renderWindows(
    view.lines,
    { spans, context: context.format.context.inRefusal },
    rowOptions(context, scope),
  );
  view.recordUnasked(rows);
  return stale(`Since that edit, ${what}.`, rows.content);
}
