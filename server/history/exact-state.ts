import type { Lines } from "../text/lines.ts";
import { operationOf } from "./operation.ts";
import { isPresent, type LineEdit, startsOf, type Weave, withPresence } from "./weave.ts";

/** The weave with the agents' edits up to some operation and none after, if that is the text, as after a stash or a pop. */
export function stateWith(weave: Weave, text: Lines, now: number): Weave | undefined {
  const { runs } = weave;
  const counts = (edit: LineEdit): boolean => edit.dormant !== "reverted";
  const presence = runs.map((run) => run.edits.findLast(counts)?.adds ?? isPresent(run));
  const steps = runs
    .flatMap(({ edits }, index) => edits.filter(counts).map(({ id, adds }) => ({ id, adds, index })))
    .toSorted((a, b) => b.id - a.id);
  const starts = startsOf(runs);
  const sizeOf = (i: number): number =>
    (runs[i]!.lines?.bytes ?? weave.text.raw({ start: starts[i]!, end: starts[i + 1]! })).length;
  let size = presence.reduce((sum, isThere, i) => sum + (isThere ? sizeOf(i) : 0), weave.text.bomLength);
  for (let [i, tries] = [0, MOST_TRIES]; steps.length > 0 && i <= steps.length && tries > 0; i++) {
    const step = steps[i];
    if (size === text.bytes.length && operationOf(steps[i - 1]?.id ?? -1) !== operationOf(step?.id ?? -1)) {
      const found = withPresence(weave, (_, index) => presence[index]!, now).weave;
      if (found.text.sameBytes(text)) return { ...found, text };
      tries--;
    }
    if (step && presence[step.index] === step.adds) size += step.adds ? -sizeOf(step.index) : sizeOf(step.index);
    if (step) presence[step.index] = !step.adds;
  }
  return undefined;
}

/** Many states may have the text's size, and each costs a copy of the text. */
const MOST_TRIES = 8;
