import { align } from "./align.ts";
import type { Lines } from "./lines.ts";
import type { Plan } from "./plan.ts";
import { type Hunk, joinHunks, lengthOf } from "./span.ts";

export type Arrival = "landed" | "skipped" | "unclear";

/**
 * Whether a text holds a plan's changes, when a person may have typed in it too. An editor's own word
 * proves nothing: Neovim answers "applied" to an edit that it skipped.
 *
 * The edit has landed if it lies on a shortest path from the old text to the current one. Unlike a
 * search for the new lines, this holds for deletions and for lines that repeat their neighbours.
 */
export function judgeArrival(plan: Plan, current: Lines): Arrival {
  // Neovim shows an emptied buffer as one blank line.
  const emptied = plan.after.count === 0 && current.count === 1 && current.content(1).length === 0;
  if (emptied || current.sameBytes(plan.after)) return "landed";

  const step = distance(align(plan.before, plan.after));
  if (step === 0) return "unclear";
  const [sinceOld, sinceNew] = [align(plan.before, current), align(plan.after, current)];
  const progress = distance(sinceOld) - distance(sinceNew);
  if (progress > 0 && refillsDeletion(plan, sinceNew)) return "unclear";
  if (progress >= step || (progress > 0 && !touchesNewRegions(plan, sinceNew))) return "landed";
  return progress <= -step && !holdsNewLines(plan, current, sinceOld) ? "skipped" : "unclear";
}

const distance = (hunks: readonly Hunk[]): number =>
  hunks.reduce((sum, hunk) => sum + lengthOf(hunk.before) + lengthOf(hunk.after), 0);

/** A line where the plan deleted one may be that very line, with the person's typing in it. */
function refillsDeletion(plan: Plan, later: readonly Hunk[]): boolean {
  const gaps = new Set(
    plan.hunks.flatMap(({ before, after }) => (lengthOf(after) < lengthOf(before) ? [after.start, after.end] : [])),
  );
  return later.some(({ before, after }) => {
    if (lengthOf(after) <= lengthOf(before)) return false;
    for (let line = before.start; line <= before.end; line++) if (gaps.has(line)) return true;
    return false;
  });
}

function touchesNewRegions(plan: Plan, later: readonly Hunk[]): boolean {
  const regions = [...plan.hunks.map((hunk) => ({ before: hunk.after, after: hunk.after })), ...later];
  return joinHunks(regions.toSorted((a, b) => a.before.start - b.before.start)).length < regions.length;
}

/** Plain eglot can put an edit on the wrong line, which must not be reported as nothing written. */
function holdsNewLines(plan: Plan, current: Lines, changes: readonly Hunk[]): boolean {
  const added = (lines: Lines, hunks: readonly Hunk[]): string[] =>
    hunks.flatMap(({ after }) => Array.from({ length: lengthOf(after) }, (_, i) => lines.text(after.start + i)));
  const arrived = new Set(added(current, changes));
  return added(plan.after, plan.hunks).some((text) => text.trim() !== "" && arrived.has(text));
}
