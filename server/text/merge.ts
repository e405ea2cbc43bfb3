import { align } from "./align.ts";
import type { Lines } from "./lines.ts";
import { type Placement, type Plan, planEdit, planNothing } from "./plan.ts";
import { type Hunk, lengthOf, shifted, type Span, through } from "./span.ts";

export interface Merge {
  /** For our text, in its own line endings: all of their change that does not clash. */
  readonly plan: Plan;
  /** For the merged text: their side of the lines that both changed, each in its own way. */
  readonly lost: Plan;
}

/** A three-way merge: carries a change into `ours`, which has also come from the text before that change. */
export function merge(ours: Lines, { before: base, after: text, hunks }: Plan): Merge {
  const insertions = new Set(hunks.filter(({ before }) => lengthOf(before) === 0).map(({ before }) => before.start));
  const own = align(base, ours).flatMap((hunk) => lineByLine(hunk, insertions));
  const theirs = own.length > 0 ? hunks.flatMap((hunk) => lineByLine(hunk)) : hunks;
  const placements: Placement[] = [];
  const clashes: Placement[] = [];
  for (let [i, j, growth] = [0, 0, 0]; j < theirs.length;) {
    while (own[i] && isAbove(own[i]!.before, theirs[j]!.before)) i++;
    const [firstOwn, firstTheirs] = [i, j];
    // Hunks that overlap, directly or by way of others, stand or fall together.
    let region = theirs[j++]!.before;
    for (;;) {
      if (own[i] && !isAbove(region, own[i]!.before)) region = covering(region, own[i++]!.before);
      else if (theirs[j] && !isAbove(region, theirs[j]!.before)) region = covering(region, theirs[j++]!.before);
      else break;
    }
    const [span, wanted] = [carried(region, own, firstOwn, i), carried(region, theirs, firstTheirs, j)];
    if (i === firstOwn) {
      add(placements, span, text, wanted);
      growth += lengthOf(wanted) - lengthOf(span);
    } else if (!isSame(ours, span, text, wanted)) add(clashes, shifted(span, growth), text, wanted);
  }
  const changesEnd = base.count > 0 && text.count > 0 && base.finalNewline !== text.finalNewline;
  const plan = planEdit(ours, placements, changesEnd ? (text.finalNewline ? "add" : "remove") : undefined);
  return { plan, lost: clashes.length > 0 ? planEdit(plan.after, clashes) : planNothing(plan.after) };
}

/** The change between two texts, endings aside. */
export const changeBetween = (before: Lines, after: Lines): Plan => ({ before, after, hunks: align(before, after) });

/** What leads from `base` to `theirs`, as a plan for `ours`. Nothing if both changed the same lines. */
export function mergeInto(ours: Lines, base: Lines, theirs: Lines): Plan | undefined {
  const { plan, lost } = merge(ours, changeBetween(base, theirs));
  return lost.hunks.length === 0 ? plan : undefined;
}

/** A hunk that keeps its length is taken as a change to each line, unless the other side inserts among those. */
function lineByLine(hunk: Hunk, insertions?: ReadonlySet<number>): Hunk[] {
  const { before, after } = hunk;
  if (lengthOf(before) !== lengthOf(after)) return [hunk];
  const lines = Array.from({ length: lengthOf(before) }, (_, i) => ({
    before: through(before.start + i, before.start + i),
    after: through(after.start + i, after.start + i),
  }));
  return lines.some((line, i) => i > 0 && insertions?.has(line.before.start)) ? [hunk] : lines;
}

/** Two insertions at one place have no order. */
const isAbove = (one: Span, other: Span): boolean =>
  one.end <= other.start && (one.start < other.start || lengthOf(other) > 0);

const covering = (one: Span, other: Span): Span => ({
  start: Math.min(one.start, other.start),
  end: Math.max(one.end, other.end),
});

/** Where a region of the base is in one side's text, given that it holds that side's hunks `from` up to `to`. */
function carried({ start, end }: Span, hunks: readonly Hunk[], from: number, to: number): Span {
  const shiftAfter = (count: number): number =>
    count === 0 ? 0 : hunks[count - 1]!.after.end - hunks[count - 1]!.before.end;
  return { start: start + shiftAfter(from), end: end + shiftAfter(to) };
}

function isSame(one: Lines, span: Span, other: Lines, otherSpan: Span): boolean {
  if (lengthOf(span) !== lengthOf(otherSpan)) return false;
  for (let i = 0; i < lengthOf(span); i++)
    if (!one.sameContent(span.start + i, other, otherSpan.start + i)) return false;
  return true;
}

/** Joins it to the last one if they touch. */
function add(placements: Placement[], span: Span, lines: Lines, wanted: Span): void {
  const last = placements.at(-1);
  if (last?.span.end === span.start && last.text.span.end === wanted.start)
    placements[placements.length - 1] = {
      ...last,
      span: covering(last.span, span),
      text: { lines, span: covering(last.text.span, wanted) },
    };
  else placements.push({ span, text: { lines, span: wanted }, beside: span.start });
}
