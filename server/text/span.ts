/** Lines from `start` up to but not including `end`, counted from 1. Empty, it is the gap above `start`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** One changed region. Lists of hunks are sorted and disjoint. */
export interface Hunk {
  readonly before: Span;
  readonly after: Span;
}

export const lengthOf = (span: Span): number => span.end - span.start;

export const through = (first: number, last: number): Span => ({ start: first, end: last + 1 });

export const linesOf = ({ start, end }: Span): number[] => Array.from({ length: end - start }, (_, i) => start + i);

export const widen = (span: Span, margin: number): Span => ({ start: span.start - margin, end: span.end + margin });

export const shifted = ({ start, end }: Span, by: number): Span => ({ start: start + by, end: end + by });

export const clamp = (span: Span, bounds: Span): Span => ({
  start: Math.max(span.start, bounds.start),
  end: Math.min(span.end, bounds.end),
});

/** The same lines as sorted spans, none empty and no two touching. */
export function union(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (lengthOf(span) <= 0) continue;
    const last = merged.at(-1);
    if (last && span.start <= last.end)
      merged[merged.length - 1] = { start: last.start, end: Math.max(last.end, span.end) };
    else merged.push(span);
  }
  return merged;
}

/** The lines of `spans` that are in none of `holes`. */
export function subtract(spans: readonly Span[], holes: readonly Span[]): Span[] {
  const sorted = union(holes);
  const rest: Span[] = [];
  let next = 0;
  for (let { start, end } of union(spans)) {
    while (sorted[next] && sorted[next]!.end <= start) next++;
    for (let i = next; sorted[i] && sorted[i]!.start < end; i++) {
      rest.push({ start, end: sorted[i]!.start });
      start = sorted[i]!.end;
    }
    rest.push({ start, end });
  }
  return rest.filter((span) => lengthOf(span) > 0);
}

export const intersect = (spans: readonly Span[], others: readonly Span[]): Span[] =>
  subtract(spans, subtract(spans, others));

/** Whether the line is in one of the spans, which must be sorted and disjoint. */
export function includes(spans: readonly Span[], line: number): boolean {
  return line < (spans[countWhile(spans, ({ start }) => start <= line) - 1]?.end ?? 0);
}

/** Joins hunks that have at most `distance` unchanged lines between them. */
export function joinHunks(hunks: readonly Hunk[], distance = 0): Hunk[] {
  const joined: Hunk[] = [];
  for (const hunk of hunks) {
    const last = joined.at(-1);
    if (!last || hunk.before.start - last.before.end > distance) joined.push(hunk);
    else {
      joined[joined.length - 1] = {
        before: { start: last.before.start, end: hunk.before.end },
        after: { start: last.after.start, end: hunk.after.end },
      };
    }
  }
  return joined;
}

/** Where a span lies after the hunks. An end that falls inside a hunk takes in all of it. */
export function follow(span: Span, hunks: readonly Hunk[]): Span {
  const move = (line: number, edge: keyof Span): number => {
    const hunk = hunks[countAbove(line, hunks) - 1];
    if (!hunk) return line;
    return line < hunk.before.end ? hunk.after[edge] : line + hunk.after.end - hunk.before.end;
  };
  return { start: move(span.start, "start"), end: move(span.end, "end") };
}

/** How many hunks start above the line. */
const countAbove = (line: number, hunks: readonly Hunk[]): number =>
  countWhile(hunks, ({ before }) => before.start < line);

/** A binary search for the first item that fails the test. */
export function countWhile<T>(sorted: readonly T[], holds: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(sorted[middle]!)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const MAX_SPANS_NAMED = 20;

/** For example "lines 3-7, 12". */
export function describeSpans(spans: readonly Span[]): string {
  const names = spans
    .slice(0, MAX_SPANS_NAMED)
    .map(({ start, end }) => (end - start > 1 ? `${start}-${end - 1}` : `${start}`));
  const rest = spans.slice(MAX_SPANS_NAMED);
  const more = rest.length > 0 ? ` and ${rest.length} more regions up to line ${rest.at(-1)!.end - 1}` : "";
  const single = spans.length === 1 && lengthOf(spans[0]!) === 1;
  return `${single ? "line" : "lines"} ${names.join(", ")}${more}`;
}
