import { isUtf8 } from "node:buffer";
import { checkEncoding } from "../text/encoding.ts";
import type { LineLedger } from "../tracking/line-ledger.ts";
import { planSplices } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { changedWitnesses, planReversal } from "../text/reversal.ts";
import { renderWindows } from "../formats/rows.ts";
import { describeSpans, type Span, widen } from "../text/span.ts";
import { STALE_CONTEXT } from "../changes/stale.ts";
import { statOf } from "../platform/disk-file.ts";
import { removeEmptyFolders } from "../platform/new-folders.ts";
import { about } from "../platform/system-error.ts";
import type { Change } from "../changes/change.ts";
import type { Context } from "../changes/context.ts";
import type { FileRecord, HistoryEntry } from "../changes/history.ts";
import { DEFAULT_CONTEXT, type UndoRequest } from "./requests.ts";
import type { BatchResult } from "../changes/results.ts";
import type { Scope } from "../editors/scope.ts";
import { requireText, type Snapshot } from "../editors/snapshots.ts";
import { transact } from "../changes/transaction.ts";

export function undo(context: Context, { editId }: UndoRequest): Promise<BatchResult> {
  const earlierEdits = context.history.settled(context.caller);
  // One at a time, so that two undos sent together revert two edits.
  return context.mutex.run([`undo\0${context.caller}`], async () => {
    await earlierEdits;
    const entry = context.history.find(context.caller, editId);
    if (!entry) {
      const problem =
        editId === undefined ? "You have no edit left to undo." : `No edit of yours with id ${editId} is remembered.`;
      throw new Refusal("E_NOTHING_TO_UNDO", `${problem} To change the file back, edit it.`);
    }
    try {
      const result = await revert(context, entry);
      entry.state = result.success ? "reverted" : "stale";
      return { ...result, edit_id: entry.id, files: result.files.map((file) => ({ ...file, reverted: true })) };
    } catch (error) {
      const isStale = error instanceof Refusal && ["E_STALE_ANCHOR", "E_PARTIAL"].includes(error.code);
      if (isStale) entry.state = "stale";
      throw error;
    }
  });
}

async function revert(context: Context, entry: HistoryEntry): Promise<BatchResult> {
  const records = entry.files;
  const done = entry.state === "reverted";
  const result = await transact(context, {
    paths: records.map(({ real }) => real),
    dryRun: false,
    async draft(scope, files) {
      const snapshots: Snapshot[] = [];
      for (const file of files) snapshots.push(await scope.snapshots.of(file, done ? "check" : "change"));
      return snapshots.map((snapshot, i) => {
        if (done) return { snapshot, plan: planSplices(snapshot.lines, []), guard: "none", covered: [], warnings: [] };
        const change = about(snapshot.file.shown, () => draftReversal(context, scope, snapshot, records[i]!));
        // Lines go back the way they came, so the files that took them are now the donors.
        const donors = snapshots.filter((_, other) => records[other]!.donors.includes(snapshot.file.real));
        return {
          ...change,
          undoes: records[i],
          covered: [...change.covered, ...donors.map((donor) => ({ snapshot: donor, span: { start: 1, end: 1 } }))],
        };
      });
    },
  });
  if (!done) for (const { real, created } of records) if (created?.folder) removeEmptyFolders(real, created.folder);
  return result;
}

function draftReversal(context: Context, scope: Scope, snapshot: Snapshot, record: FileRecord): Change {
  const { file, lines } = snapshot;
  if (snapshot.source === "disk" ? !snapshot.disk : record.created && !statOf(file.real))
    throw new Refusal("E_STALE_ANCHOR", `The file is gone. ${PASSED_OVER}`);
  requireText(snapshot);

  const guard = context.guard.use(context.caller, file.real, lines, (view) => {
    const isFollowed = record.ledger.deref() === view.ledger;
    const changed = record.created ? createdFileChanges(snapshot, record) : changedWitnesses(record.reversal, lines);
    const stale = changed.length === 0 && isFollowed && !record.created ? movedWitnesses(record, view.ledger) : changed;
    if (stale.length === 0) return isFollowed ? "seen" : "hash";

    const rows = renderWindows(
      lines,
      stale.map((span) => widen(span, STALE_CONTEXT)),
      { format: "anchored", maxBytes: scope.settings.maxOutputBytes },
    );
    view.recordRefusal(rows.shown, new Set());
    const what = record.created ? "the file has been touched" : `${describeSpans(stale)} changed or moved`;
    throw new Refusal("E_STALE_ANCHOR", `Since that edit, ${what}. ${PASSED_OVER}`, { content: rows.content });
  });

  const covered = record.reversal.parts.map(({ witness }) => ({ snapshot, span: witness }));
  if (record.created) {
    const onDisk =
      snapshot.source === "disk"
        ? snapshot
        : { ...snapshot, source: "disk" as const, disk: context.disk.readToEdit(file.real) };
    return {
      snapshot: onDisk,
      plan: planSplices(lines, [{ span: lines.all, bytes: Buffer.alloc(0) }], false),
      effect: "remove",
      guard,
      covered,
      warnings: [],
    };
  }
  if (snapshot.source !== record.source)
    for (const { oldBytes } of record.reversal.parts) checkEncoding(oldBytes, () => isUtf8(lines.bytes));
  const rows = { format: "anchored", context: DEFAULT_CONTEXT.anchored } as const;
  return { snapshot, plan: planReversal(record.reversal, lines), guard, covered, rows, warnings: [] };
}

const PASSED_OVER =
  "The edit cannot be undone without harming later work, so edit the file by hand. The next undo goes to the edit before it.";

/** A file that `write` created is removed only if it is untouched, in the editor too. */
function createdFileChanges(snapshot: Snapshot, { reversal }: FileRecord): Span[] {
  const { lines } = snapshot;
  const isUnsaved = snapshot.source === "buffer" && snapshot.buffer.unsaved;
  const written = reversal.parts[0]?.witness.end ?? 1;
  const untouched = !isUnsaved && lines.all.end === written && changedWitnesses(reversal, lines).length === 0;
  return untouched ? [] : [lines.all];
}

function movedWitnesses({ reversal, witnessIdentities }: FileRecord, ledger: LineLedger): Span[] {
  return reversal.parts
    .map(({ witness }) => witness)
    .filter((witness, i) =>
      witnessIdentities[i]!.some((identity, offset) => ledger.identityAt(witness.start + offset) !== identity),
    );
}
