import type { Format } from "../../anchors/formats/format.ts";
import { type Action, isAgents } from "../../history/operation.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { FileView } from "../../anchors/file-view.ts";
import { NO_LINEAGE } from "../../anchors/step.ts";
import { finalFileOf, pathOf } from "../change.ts";
import { type Context, withView } from "../context.ts";
import type { Replaced } from "../own-edits.ts";
import type { Outcome } from "./save.ts";

/** Tells the line trackers what has landed, and the log what formatters made of it. The log has the rest already. */
export function record(context: Context, action: Action, outcomes: readonly Outcome[]): void {
  const { guard, ownEdits, histories, format } = context;
  const replaced: Replaced[] = [];
  for (const outcome of outcomes) {
    const { change, isUnsure, isMoved } = outcome;
    if (isAgents(action) && !isUnsure)
      replaced.push(withView(context, change.snapshot, (view) => follow(view, outcome, format)));
    if (isMoved) guard.move(pathOf(change), finalFileOf(change).real);
  }
  if (action.kind === "edit") ownEdits.remember(action.editId, replaced);

  const reformatted = outcomes.flatMap(({ change, saving }) => {
    const side = { path: finalFileOf(change).real };
    if (!saving.reformatted || !saving.lines) return [];
    return { from: side, to: side, plan: planBetween(change.plan.after, saving.lines), target: "buffer" } as const;
  });
  if (reformatted.length > 0) histories.append({ action, files: reformatted });
}

function follow(view: FileView, { change, saving, wholePlan }: Outcome, format: Format): Replaced {
  const { before } = change.plan;
  // After a formatter, an undo may pair lines otherwise than the tracker did.
  const hunks = (saving.reformatted ? [] : change.plan.hunks).map((hunk) => ({
    bytes: Buffer.from(before.raw(hunk.before)),
    saved: view.save(hunk.before),
  }));
  view.recordEdit(change.plan, change.lineage ?? NO_LINEAGE);
  for (const [start, saved] of change.restores ?? []) view.restore(start, saved);
  if (format.followsLines) view.recordTyped(change.typed ?? []);
  // What became of an earlier file of this name is no news to the author of the new one.
  if (change.effect === "create" && !change.entry) {
    view.marks.clear(view.lines.all);
    view.confirm();
  }
  if (saving.reformatted) view.recordReformat(wholePlan.after);
  return { view: new WeakRef(view), hunks };
}
