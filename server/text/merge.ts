import { align } from "./align.ts";
import type { Lines } from "./lines.ts";
import { type Placement, type Plan, planEdit } from "./plan.ts";
import { countWhile, type Hunk, lengthOf, shifted } from "./span.ts";

/** What leads from `base` to `theirs`, as a plan for `ours`, in its endings. Nothing if both changed the same lines. */
export function mergeInto(ours: Lines, base: Lines, theirs: Lines): Plan | undefined {
  const own = align(base, ours);
  const placements: Placement[] = [];
  for (const hunk of align(base, theirs)) {
    const above = countWhile(own, (each) => isAbove(each, hunk));
    const rival = own[above];
    if (rival && !isAbove(hunk, rival)) {
      if (isSameChange(rival, ours, hunk, theirs)) continue;
      return undefined;
    }
    const span = shifted(hunk.before, above === 0 ? 0 : own[above - 1]!.after.end - own[above - 1]!.before.end);
    placements.push({ span, text: { lines: theirs, span: hunk.after }, beside: span.start });
  }
  return planEdit(ours, placements);
}

/** Two insertions at one place have no order. */
const isAbove = ({ before: one }: Hunk, { before: other }: Hunk): boolean =>
  one.end <= other.start && (one.start < other.start || lengthOf(other) > 0);

function isSameChange(one: Hunk, text: Lines, other: Hunk, otherText: Lines): boolean {
  const count = lengthOf(one.after);
  if (one.before.start !== other.before.start || one.before.end !== other.before.end || count !== lengthOf(other.after))
    return false;
  for (let i = 0; i < count; i++)
    if (!text.sameContent(one.after.start + i, otherText, other.after.start + i)) return false;
  return true;
}
