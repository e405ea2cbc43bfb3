import { Lines } from "./lines.ts";
import type { Span } from "./span.ts";

// The blank lines between declarations. The first in a block has none of them above it, and the last none below.

export const blankLines = (count: number): Lines => Lines.ofPiece(Buffer.from("\n".repeat(Math.max(0, count))));

/** How many are in a row from the line on, downward or upward. */
export function blanksFrom(lines: Lines, line: number, step: 1 | -1): number {
  let count = 0;
  for (let at = line; at >= 1 && at <= lines.count && lines.head(at, 1) === ""; at += step) count++;
  return count;
}

const indentOf = (lines: Lines, line: number): number => /^[ \t]*/.exec(lines.text(line))![0].length;

interface Side {
  readonly blanks: Span;
  /** Nothing else of the same block lies that way. */
  readonly isEdge: boolean;
}

function sidesOf(lines: Lines, span: Span): { above: Side; below: Side } {
  const [start, end] = [span.start - blanksFrom(lines, span.start - 1, -1), span.end + blanksFrom(lines, span.end, 1)];
  const isEdge = (line: number): boolean =>
    line < 1 || line > lines.count || indentOf(lines, line) < indentOf(lines, span.start);
  return {
    above: { blanks: { start, end: span.start }, isEdge: isEdge(start - 1) },
    below: { blanks: { start: span.end, end }, isEdge: isEdge(end) },
  };
}

const sizeOf = ({ blanks }: Side): number => blanks.end - blanks.start;

/** The blank lines that go with these declarations. Of two gaps, the wider stays. */
export function gapsToRemove(lines: Lines, spans: readonly Span[]): Span[] {
  const gaps: Span[] = [];
  const runs: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = runs.at(-1);
    const isNext = last && last.end + blanksFrom(lines, last.end, 1) === span.start;
    if (isNext) gaps.push({ start: last.end, end: span.start });
    runs.push({ start: isNext ? runs.pop()!.start : span.start, end: span.end });
  }
  for (const { above, below } of runs.map((run) => sidesOf(lines, run)))
    gaps.push((below.isEdge || (!above.isEdge && sizeOf(above) < sizeOf(below)) ? above : below).blanks);
  return gaps.filter(({ start, end }) => start < end);
}

/** How many stand between this declaration and a new neighbour on that side. */
export function gapBeside(lines: Lines, span: Span, side: "above" | "below"): number {
  const sides = sidesOf(lines, span);
  const known = [sides[side], sides[side === "above" ? "below" : "above"]].find(({ isEdge }) => !isEdge);
  return known ? sizeOf(known) : 1;
}
