import type { Format } from "../../formats/format.ts";
import { reversalOf, witnessesOf } from "../../text/reversal.ts";
import type { FileView } from "../../tracking/file-view.ts";
import { NO_LINEAGE } from "../../tracking/step.ts";
import { donorsOf, entryOf, finalFileOf, pathOf } from "../change.ts";
import { type Context, withView } from "../context.ts";
import type { FileRecord, Followed } from "../undo/history.ts";
import type { Outcome } from "./save.ts";
import type { Transaction } from "../transaction.ts";

export interface Remembered {
  readonly editId?: string;
  readonly isTooLarge?: boolean;
}

/** Tells the line trackers and the undo history what has landed. */
export function record(context: Context, kind: Transaction["kind"], outcomes: readonly Outcome[]): Remembered {
  const { guard, history, caller, format } = context;
  const changes = outcomes.map(({ change }) => change);
  const hasRevertible = outcomes.some(({ status }) => status !== "on_disk_only");
  const records = outcomes.flatMap((outcome): FileRecord[] => {
    const { change, wholePlan, isUnsure, isMoved, status, newFolder } = outcome;
    const { snapshot, effect } = change;
    const followed =
      kind === "revert" || isUnsure ? undefined : withView(context, snapshot, (view) => follow(view, outcome, format));
    const real = isMoved ? finalFileOf(change).real : pathOf(change);
    if (isMoved) {
      guard.move(pathOf(change), real);
      history.move(pathOf(change), real);
    }
    // With no record at all, the next undo would revert some earlier edit in this one's stead.
    if (kind !== "edit" || (status === "on_disk_only" && hasRevertible)) return [];
    return [
      {
        real,
        source: snapshot.source,
        reversal: reversalOf(effect === "remove" ? { ...wholePlan, hunks: [] } : wholePlan),
        isCreated: effect === "create",
        removed: effect === "remove" ? { lines: snapshot.lines, entry: entryOf(snapshot) } : undefined,
        movedFrom: isMoved ? pathOf(change) : undefined,
        newFolder,
        followed,
        unsure: isUnsure ? { plan: wholePlan, isConfirmed: status === "applied" } : undefined,
        donors: donorsOf(change, changes).map(pathOf),
      },
    ];
  });
  if (records.length === 0) return {};
  const editId = history.add(caller, records);
  return { editId, isTooLarge: editId === undefined };
}

function follow(view: FileView, { change, saving, wholePlan }: Outcome, format: Format): Followed {
  const mementos = wholePlan.hunks.map(({ before }) => view.mementoOf(before));
  view.recordEdit(change.plan, change.lineage ?? NO_LINEAGE);
  for (const [start, memento] of change.restores ?? []) view.restore(start, memento);
  if (format.followsLines) view.recordTyped(change.typed ?? []);
  // What became of an earlier file of this name is no news to the author of the new one.
  if (change.effect === "create" && !change.entry) view.marks.lift(view.lines.all);
  if (saving.reformatted) view.recordReformat(wholePlan.after);
  return {
    view: new WeakRef(view),
    time: view.tracker.now,
    // After a formatter, the plan's hunks may pair lines otherwise than the tracker did.
    mementos: saving.reformatted ? [] : mementos,
    witnesses: witnessesOf(wholePlan).map((span) => view.tracker.identitiesOf(span)),
  };
}
