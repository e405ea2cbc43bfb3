import { isAscii, isUtf8 } from "node:buffer";
import { LF, Lines, whole } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { type Plan, planEdit, planSplices } from "../text/plan.ts";
import { lengthOf, shifted, type Span } from "../text/span.ts";

/** Lines that an agent wrote, and what they replaced. */
export interface AgentHunk {
  /** Later hunks have higher ids. */
  readonly id: number;
  readonly span: Span;
  readonly old: Lines;
  /** The person has changed these lines since, or made a twin of them, so the old ones cannot safely go back. */
  readonly typed: boolean;
  /** What the agent wrote, once typing has changed it. With that back, the hunk is no longer typed in. */
  readonly written?: Buffer;
}

/** A text, and its hunks in order. Hunks may touch but never overlap. */
export interface MarkedText {
  readonly text: Lines;
  readonly hunks: readonly AgentHunk[];
}

/** Adds an edit of the marked text. Where it changes a hunk's lines the two merge, and the oldest text is kept. */
export function withEdit({ hunks }: MarkedText, plan: Plan, nextId: () => number): MarkedText {
  const merged: AgentHunk[] = [];
  let shift = 0;
  for (const { span, earlier, growth, isEdited } of clusters(hunks, plan)) {
    const now = { start: span.start + shift, end: span.end + shift + growth };
    shift += growth;
    if (!isEdited) {
      for (const hunk of earlier) merged.push(shiftedHunk(hunk, shift));
      continue;
    }
    const old = oldBytes({ text: plan.before, hunks: earlier }, span);
    const typed = earlier.some((hunk) => hunk.typed || mixesEncodings([hunk.old.bytes, plan.before.raw(span)]));
    // An edit can put back part of what it merges with, as an undo does.
    const [was, is] = [Lines.ofPiece(old), Lines.ofPiece(plan.after.raw(now))];
    const parts = earlier.length > 0 ? planBetween(was, is).hunks : [{ before: was.all, after: is.all }];
    for (const [i, { before, after }] of parts.entries()) {
      const id = earlier[i]?.id ?? nextId();
      merged.push(
        shiftedHunk({ id, span: after, old: Lines.ofPiece(Buffer.from(was.raw(before))), typed }, now.start - 1),
      );
    }
  }
  return { text: plan.after, hunks: merged };
}

/** The plan that puts the chosen hunks' old lines back, and the other hunks as they then lie. */
export function revertHunks(
  { text, hunks }: MarkedText,
  isChosen: (hunk: AgentHunk) => boolean,
): { plan: Plan; rest: MarkedText } {
  const chosen = hunks.filter(isChosen);
  const plan = chosen.every((hunk) => fitsExactly(hunk, text))
    ? planSplices(
        text,
        chosen.map(({ span, old }) => ({ span, bytes: old.bytes })),
      )
    : planEdit(
        text,
        chosen.map(({ span, old }) => ({ span, text: whole(old), beside: span.start })),
      );
  const rest: AgentHunk[] = [];
  let shift = 0;
  for (const hunk of hunks) {
    if (isChosen(hunk)) shift += hunk.old.count - lengthOf(hunk.span);
    else rest.push(shiftedHunk(hunk, shift));
  }
  return { plan, rest: { text: plan.after, hunks: rest } };
}

/** The text without its hunks. */
export function originalText(marked: MarkedText): Lines {
  const { bytes, bomLength, all } = marked.text;
  return Lines.ofFile(Buffer.concat([bytes.subarray(0, bomLength), oldBytes(marked, all)]));
}

/** Lines from a buffer are UTF-8, and those from the disk are in the file's own encoding. */
export const mixesEncodings = (texts: readonly Buffer[]): boolean =>
  new Set(texts.filter((bytes) => !isAscii(bytes)).map((bytes) => isUtf8(bytes))).size > 1;

/** A last line without an ending must not be joined to another. */
function fitsExactly({ span, old }: AgentHunk, text: Lines): boolean {
  if (old.count === 0) return true;
  if (span.start > text.count) return text.finalNewline || text.count === 0;
  return span.end > text.count || old.finalNewline;
}

/** Hunks and parts of an edit that share lines, by their numbers before the edit. */
interface Cluster {
  span: Span;
  earlier: AgentHunk[];
  growth: number;
  isEdited: boolean;
}

function clusters(hunks: readonly AgentHunk[], plan: Plan): Cluster[] {
  const pieces = [
    ...hunks.map((hunk): Cluster => ({ span: hunk.span, earlier: [hunk], growth: 0, isEdited: false })),
    ...plan.hunks.map(({ before, after }): Cluster => ({
      span: before,
      earlier: [],
      growth: lengthOf(after) - lengthOf(before),
      isEdited: true,
    })),
  ].toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end);

  const joined: Cluster[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (!last || !meet(last.span, piece.span)) joined.push(piece);
    else {
      last.span = { start: last.span.start, end: Math.max(last.span.end, piece.span.end) };
      last.earlier.push(...piece.earlier);
      last.growth += piece.growth;
      last.isEdited ||= piece.isEdited;
    }
  }
  return joined;
}

/** A gap has no lines to share, so it meets what it touches. */
const meet = (above: Span, below: Span): boolean =>
  below.start < above.end || (below.start === above.end && lengthOf(above) * lengthOf(below) === 0);

/** What the span held before its hunks were made. */
function oldBytes({ text, hunks }: MarkedText, span: Span): Buffer {
  const runs: Buffer[] = [];
  let start = span.start;
  for (const hunk of hunks) {
    runs.push(text.raw({ start, end: hunk.span.start }), hunk.old.bytes);
    start = hunk.span.end;
  }
  runs.push(text.raw({ start, end: span.end }));
  // Lines that the person added below a last line need it to have an ending.
  const ending = Buffer.from(text.endingNear(span.start));
  const filled = runs.filter((run) => run.length > 0);
  return Buffer.concat(
    filled.flatMap((run, i) => (run.at(-1) === LF || i === filled.length - 1 ? [run] : [run, ending])),
  );
}

const shiftedHunk = (hunk: AgentHunk, by: number): AgentHunk =>
  by === 0 ? hunk : { ...hunk, span: shifted(hunk.span, by) };
