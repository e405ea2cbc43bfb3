import type { Anchor } from "../text/anchor.ts";
import { type Excerpt, type Lines, whole } from "../text/lines.ts";
import type { Placement } from "../text/plan.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import { lengthOf, type Span, through } from "../text/span.ts";

/** Inclusive, and in order. One line has the same anchor at both ends. */
export interface AnchorRange {
  readonly start: Anchor;
  readonly end: Anchor;
}

export type Op = Target & { readonly source: TypedText | CopiedLines };

export type Target =
  | { readonly kind: "replace" | "insert_before" | "insert_after"; readonly range: AnchorRange }
  | { readonly kind: "insert_head" | "insert_tail"; readonly range?: undefined };

export interface TypedText {
  readonly text: Lines;
  /** The text may look like rows. */
  readonly verbatim: boolean;
}

export interface CopiedLines {
  readonly from: AnchorRange;
  readonly path: string | undefined;
}

/** An op of the checksum form. */
export interface LineChange extends TypedText {
  readonly span: Span;
}

/** A placement and the number of the op that asked for it. */
export type PlacedOp = Placement & { readonly op: number };

export const spanOf = ({ start, end }: AnchorRange): Span => through(start.line, end.line);

export function placeOp(lines: Lines, target: Target, text: Excerpt, op: number): PlacedOp {
  if (lines.count === 0 && target.kind !== "insert_head") throw emptyFile(op);
  const gap = (start: number, beside: number): PlacedOp => ({ span: { start, end: start }, text, beside, op });
  if (!target.range) return target.kind === "insert_head" ? gap(1, 1) : gap(lines.count + 1, lines.count);

  const { line } = target.range.start;
  if (target.kind === "replace") return { span: spanOf(target.range), text, beside: line, op };
  return gap(target.kind === "insert_before" ? line : line + 1, line);
}

export function placeChange(lines: Lines, { span, text }: LineChange, op: number): PlacedOp {
  const fillsEmptyFile = lines.count === 0 && span.end === 2;
  if (!fillsEmptyFile && span.end > lines.all.end) {
    const advice = lines.count === 0 ? "Use range [1, 1] for an empty file." : "Correct the range.";
    throw new Refusal("E_BAD_RANGE", `Change ${op}: ${pastTheEnd(span.end - 1, lines)} ${advice}`, { op });
  }
  return { span: fillsEmptyFile ? lines.all : span, text: whole(text), beside: span.start, op };
}

export function checkInRange(lines: Lines, { end }: AnchorRange, op: number): void {
  if (end.line <= lines.count) return;
  if (lines.count === 0) throw emptyFile(op);
  const advice = "Read it again for current anchors; insert_tail appends without one.";
  throw new Refusal("E_BAD_RANGE", `Op ${op}: ${pastTheEnd(end.line, lines)} ${advice}`, { op });
}

export const pastTheEnd = (line: number, { count }: Lines): string =>
  `line ${line} is past the end: the file has ${count} ${count === 1 ? "line" : "lines"}.`;

const emptyFile = (op: number): Refusal =>
  new Refusal("E_BAD_RANGE", `Op ${op}: the file is empty (0 lines), so it takes only insert_head.`, { op });

/** Sorts by position, refusing ops whose combined effect would depend on their order. */
export function inFileOrder(ops: readonly PlacedOp[]): PlacedOp[] {
  const sorted = ops.toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end);
  for (let i = 1; i < sorted.length; i++) {
    const [upper, lower] = [sorted[i - 1]!, sorted[i]!];
    const sameGap = lower.span.end === upper.span.start;
    if (!sameGap && lower.span.start >= upper.span.end) continue;
    const [first, second] = [Math.min(upper.op, lower.op), Math.max(upper.op, lower.op)];
    const clash = sameGap ? "insert at the same place" : `overlap at line ${lower.span.start}`;
    throw new Refusal("E_EDIT_CONFLICT", `Op ${first} and op ${second} ${clash}. Merge them into one op.`, {
      op: second,
    });
  }
  return sorted;
}

const MAX_REPEATS_REPORTED = 5;

/** Models often retype the line beside their range. That may be meant, so it is written and reported. */
export function repeatedNeighbours(lines: Lines, sorted: readonly PlacedOp[]): Warning[] {
  const warnings: Warning[] = [];
  for (const [i, { span, text, op }] of sorted.entries()) {
    if (lengthOf(text.span) === 0) continue;
    const edges = [
      {
        which: "first",
        added: text.span.start,
        old: span.start,
        neighbour: span.start - 1,
        survives: span.start > (sorted[i - 1]?.span.end ?? 1),
      },
      {
        which: "last",
        added: text.span.end - 1,
        old: span.end - 1,
        neighbour: span.end,
        survives: span.end < (sorted[i + 1]?.span.start ?? lines.all.end),
      },
    ];
    for (const { which, added, old, neighbour, survives } of edges) {
      if (!survives || !lines.sameContent(neighbour, text.lines, added) || lines.content(neighbour).length === 0)
        continue;
      if (lengthOf(span) > 0 && lines.sameContent(neighbour, lines, old)) continue;
      const message = `Op ${op}: its ${which} line repeats the line beside it (line ${neighbour} before the edit). Both were kept; delete one if that was not meant.`;
      if (warnings.push({ code: "W_DUP", message }) === MAX_REPEATS_REPORTED) return warnings;
    }
  }
  return warnings;
}
