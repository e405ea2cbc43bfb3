import type { Plan } from "../text/plan.ts";
import { includes, intersect, subtract } from "../text/span.ts";
import { type FileHistory, withFileStatus } from "./file.ts";
import { follow } from "./follow.ts";
import { isPending } from "./operation.ts";
import { idsWhere, isPresent, type LineEdit, splitAt, startsOf, type Weave } from "./weave.ts";

/**
 * Marks the pending lines that the plan, from the agent's side to the person's, takes away. Each stretch of them becomes
 * a hunk of its own, so that picking a side leaves the rest of the agent's change as it is.
 */
export function withClashes(file: FileHistory, { after, hunks }: Plan, operation: number): FileHistory {
  const holding = (each: Weave) => idsWhere(each, (edit, run) => isPending(edit) && edit.adds === isPresent(run));
  // Typing that the history has seen before must come back as new, in the hunk's place and not beside it.
  const weave = { ...file.weave, runs: file.weave.runs.filter((run) => isPresent(run) || run.edits.length > 0) };
  const lost = subtract(holding(weave), holding(follow(weave, after, operation, hunks)));
  const { runs } = splitAt(weave, lost);
  const isLost = ({ id }: LineEdit): boolean => includes(lost, id);

  // An old line goes with the new one below it, which replaced it.
  const clashing = new Set<LineEdit>();
  const lostBelow = new Map<number, boolean>();
  for (const edit of runs.toReversed().flatMap(({ edits }) => edits.filter(isPending))) {
    if (edit.adds) lostBelow.set(edit.hunk, isLost(edit));
    if (isLost(edit) || lostBelow.get(edit.hunk)) clashing.add(edit);
  }

  const touched = new Set([...clashing].map(({ hunk }) => hunk));
  const stretches = new Map<number, { hunk: number; isClash: boolean }>();
  const marked = (edit: LineEdit): LineEdit => {
    if (!touched.has(edit.hunk) || !isPending(edit)) return edit;
    const [last, isClash] = [stretches.get(edit.hunk), clashing.has(edit)];
    if (last?.isClash !== isClash) stretches.set(edit.hunk, { hunk: last ? edit.id : edit.hunk, isClash });
    return { ...edit, ...stretches.get(edit.hunk) };
  };
  return { ...file, weave: { ...file.weave, runs: runs.map((run) => ({ ...run, edits: run.edits.map(marked) })) } };
}

/** A clash is with what the disk had then. Once a command has changed those lines again, the next merge decides afresh. */
export function withoutOutdatedClashes(file: FileHistory, { hunks }: Plan): FileHistory {
  const { runs } = file.weave;
  if (!runs.some(({ edits }) => edits.some(({ isClash }) => isClash))) return file;
  const [starts, changed] = [startsOf(runs), hunks.map(({ before }) => before)];
  const touched = runs.filter((_, i) => intersect([{ start: starts[i]!, end: starts[i + 1]! }], changed).length > 0);
  const outdated = new Set(
    touched.flatMap(({ edits }) => edits.filter(({ isClash }) => isClash).map(({ hunk }) => hunk)),
  );
  const left = runs.filter((run) => isPresent(run) || run.edits.length > 0 || !outdated.has(run.typedIn!));
  const ids = idsWhere(file.weave, ({ hunk }) => outdated.has(hunk));
  return withFileStatus({ ...file, weave: { ...file.weave, runs: left } }, ids, { isClash: false });
}
