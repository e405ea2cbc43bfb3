import { align } from "../text/align.ts";
import type { Lines } from "../text/lines.ts";
import { linesOf as numbersIn, type Span } from "../text/span.ts";
import { follow } from "./follow.ts";
import { changedLinesOf, isPending, operationOf } from "./operation.ts";
import { idsWhere, isPresent, linesOf, rewrite, startsOf, type Weave } from "./weave.ts";

/**
 * The weave as a commit or git's index has it. It sets out from the nearest text that the weave has had, or an old brace
 * could be taken for the agent's twin of it.
 */
export function projected(weave: Weave, text: Lines): Weave {
  if (weave.text.sameBytes(text)) return weave;
  const without = (ids: readonly Span[]): Weave => rewrite(weave, { ids, typed: [] }, "before").weave;
  const reviewed = without(idsWhere(weave, isPending));
  if (reviewed.text.sameBytes(text)) return reviewed;

  const earlier = without(editsSince(weave, text));
  if (earlier.text.sameBytes(text)) return earlier;
  const starts = [weave, reviewed, earlier];
  const distances = starts.map((start) => changedLinesOf(align(start.text, text)));
  return follow(starts[distances.indexOf(Math.min(...distances))]!, text, Infinity);
}

/** The edits since the weave was most like the text. It counts lines, since a diff at each step would be slow. */
export function editsSince(weave: Weave, text: Lines): Span[] {
  const { runs, text: now } = weave;
  const surplus = new Map<string, number>();
  let distance = 0;
  const count = (lines: Lines, sign: number): void => {
    for (const line of numbersIn(lines.all)) {
      // Git may convert endings, so they weigh less.
      for (const [key, weight] of [
        [lines.text(line), 2],
        [`${lines.endingNear(line)}${lines.text(line)}`, 1],
      ] as const) {
        const was = surplus.get(key) ?? 0;
        surplus.set(key, was + sign);
        distance += weight * (Math.abs(was + sign) - Math.abs(was));
      }
    }
  };
  count(now, 1);
  count(text, -1);

  const [starts, presence] = [startsOf(runs), runs.map(isPresent)];
  const steps = runs
    .flatMap(({ edits }, index) => edits.filter(({ dormant }) => !dormant).map(({ id, adds }) => ({ id, adds, index })))
    .toSorted((a, b) => b.id - a.id);
  let best = { operation: Infinity, distance };
  for (const [i, { id, adds, index }] of steps.entries()) {
    if (presence[index] === adds) count(linesOf(runs[index]!, now, starts[index]!), adds ? -1 : 1);
    presence[index] = !adds;
    const operation = operationOf(id);
    if (operation !== operationOf(steps[i + 1]?.id ?? 0) && distance < best.distance) best = { operation, distance };
  }
  return idsWhere(weave, ({ id, dormant }) => !dormant && operationOf(id) >= best.operation);
}
