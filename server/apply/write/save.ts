import type { SaveOptions, Saving } from "../../editors/editor.ts";
import type { FileChange } from "../../history/operation.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { Plan } from "../../text/plan.ts";
import type { Committed, Progress } from "./commit.ts";

/** What became of one change that reached its file, or may have. */
export interface Outcome extends Progress {
  readonly saving: Saving;
  /** All that the edit did, with what a formatter changed as it was saved. */
  readonly wholePlan: Plan;
  /** It is a part of a call that ended unconfirmed or in `E_PARTIAL`. */
  readonly isUnsure: boolean;
}

/** Has the edited buffers saved, if the whole call landed. */
export async function saveAll({ files, failure }: Committed, options: SaveOptions): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const progress of files) {
    if (progress.status === "unchanged") continue;
    const { plan } = progress.change;
    const isUnsure = failure !== undefined || progress.status !== "applied";
    const saving = progress.saving ?? (isUnsure ? { saved: false, lines: undefined } : await save(progress, options));
    const wholePlan = saving.reformatted && saving.lines ? planBetween(plan.before, saving.lines) : plan;
    outcomes.push({ ...progress, saving, wholePlan, isUnsure });
  }
  return outcomes;
}

/** What has surely reached the files, with what a formatter did. */
export const landedOf = (outcomes: readonly Outcome[]): FileChange[] =>
  outcomes
    .filter(({ status }) => status === "applied")
    .map(({ change, logged, wholePlan: plan, isMoved }) => ({
      ...logged,
      plan,
      to: change.moveTo && !isMoved ? logged.from : logged.to,
    }));

async function save({ change: { snapshot, plan } }: Progress, options: SaveOptions): Promise<Saving> {
  if (snapshot.source === "disk") return { saved: true, lines: plan.after };
  if (plan.hunks.length > 0) return snapshot.editor.save(snapshot.file.real, plan, options);
  // Only its name has changed.
  return { saved: true, lines: snapshot.lines };
}
