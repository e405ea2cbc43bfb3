import type { Excerpt, Lines } from "../../text/lines.ts";
import type { Placement } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { overlap } from "../../text/replacements.ts";
import { type Hunk, lengthOf, type Span } from "../../text/span.ts";
import type { LinesOp } from "./ops.ts";

/** A placement, and what is known of the op that asked for it. */
export interface PlacedOp extends Placement {
  readonly op: number;
  readonly origin?: "typed" | "copied" | "moved";
  /** Typed text at a hashed anchor. Two such inserts in one gap conflict, where others go in the call's order. */
  readonly wantsGapAlone?: boolean;
  readonly focus?: number;
  /** The caller cannot tell where it lands, so the reply does. */
  readonly isReported?: boolean;
  /** The blank lines that come or go beside the op's own. */
  readonly isSpacing?: boolean;
  /** It takes a declaration away, and the blank lines on one side go too. */
  readonly takesGap?: boolean;
  /** The length of its range by the anchors' own numbers, which the caller's later edits may have outdated. */
  readonly namedLength?: number;
}

/** `anchored` is where the op's anchors lead, if it has any. */
export function place(lines: Lines, kind: LinesOp["kind"], anchored: Span, text: Excerpt, op: number): PlacedOp {
  if (lines.count === 0 && kind !== "insert_head") throw emptyFile(op);
  const gap = (start: number, beside: number): PlacedOp => ({ span: { start, end: start }, text, beside, op });
  switch (kind) {
    case "replace":
      return { span: anchored, text, beside: anchored.start, op };
    case "insert_before":
      return gap(anchored.start, anchored.start);
    case "insert_after":
      return gap(anchored.end, anchored.start);
    case "insert_head":
      return gap(1, 1);
    case "insert_tail":
      return gap(lines.count + 1, lines.count);
  }
}

export function placeChange(lines: Lines, span: Span, text: Excerpt, op: number): PlacedOp {
  const fillsEmptyFile = lines.count === 0 && span.end === 2;
  if (!fillsEmptyFile && span.end > lines.all.end) {
    const advice = lines.count === 0 ? "Use range [1, 1] for an empty file." : "Correct the range.";
    throw new Refusal("E_BAD_RANGE", `Change ${op}: ${pastTheEnd(span.end - 1, lines)} ${advice}`, { op });
  }
  return { span: fillsEmptyFile ? lines.all : span, text, beside: span.start, op };
}

export const pastTheEnd = (line: number, { count }: Lines): string =>
  `line ${line} is past the end: the file has ${count} ${count === 1 ? "line" : "lines"}.`;

export const emptyFile = (op: number): Refusal =>
  new Refusal("E_BAD_RANGE", `Op ${op}: the file is empty (0 lines), so it takes only insert_head.`, { op });

/** Sorts by position, refusing ops that overlap. */
export function inFileOrder(ops: readonly PlacedOp[]): PlacedOp[] {
  const sorted = ops.toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end);
  let alone: PlacedOp | undefined;
  for (const [i, lower] of sorted.entries()) {
    const upper = sorted[i - 1];
    if (upper && lower.span.start < upper.span.end) throw overlap(upper.op, lower.op, lower.span.start);
    if (!lower.wantsGapAlone || lengthOf(lower.span) > 0) continue;
    if (alone?.span.start === lower.span.start) {
      const message = `Op ${alone.op} and op ${lower.op} insert at the same place. Merge them into one op.`;
      throw new Refusal("E_EDIT_CONFLICT", message, { op: lower.op });
    }
    alone = lower;
  }
  return sorted;
}

/** For each of the sorted placements, the lines that it takes and the lines that it makes. */
export function regionsOf(sorted: readonly Placement[]): Hunk[] {
  let shift = 0;
  return sorted.map(({ span, text }) => {
    const start = span.start + shift;
    shift += lengthOf(text.span) - lengthOf(span);
    return { before: span, after: { start, end: start + lengthOf(text.span) } };
  });
}
