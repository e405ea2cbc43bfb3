import { checkFileSize, checkResultLines } from "./limits.ts";
import { CR, type Excerpt, Lines, whole } from "./lines.ts";
import { type Hunk, joinHunks, lengthOf, type Span, through } from "./span.ts";
import { hunksBetween, trace } from "./trace.ts";

/** A change to one text. Disk bytes, TextEdits, the diff, fresh rows and undo all derive from it. */
export interface Plan {
  readonly before: Lines;
  readonly after: Lines;
  /** No two touch, and every line outside them keeps its exact bytes. Empty if nothing changes. */
  readonly hunks: readonly Hunk[];
  /** It changes parts of lines, and an editor should be sent only those. */
  readonly withinLines?: boolean;
}

/** New lines for a span, still without endings of their own. Lists of these are sorted and disjoint. */
export interface Placement {
  readonly span: Span;
  readonly text: Excerpt;
  /** The line whose ending the new lines take. */
  readonly beside: number;
  /** The lines are made from the old ones, and each has its ending already. */
  readonly exact?: boolean;
}

/** Exact bytes for a span. Lists of these are sorted and disjoint. */
export interface Splice {
  readonly span: Span;
  readonly bytes: Buffer;
}

export type FinalNewline = "add" | "remove";

export function planEdit(before: Lines, placements: readonly Placement[], finalNewline?: FinalNewline): Plan {
  checkResultSize(before, placements);
  const splices = placements.flatMap((placement) => changedParts(before, placement));
  const terminated = finalNewline ? finalNewline === "add" : before.finalNewline || before.count === 0;
  const complete = withLastLineEnded(before, splices, terminated);
  const plan = planSplices(before, terminated ? complete : withoutFinalEnding(before, complete));
  return placements.some(({ exact }) => exact) ? { ...plan, withinLines: true } : plan;
}

export const planNothing = (text: Lines): Plan => ({ before: text, after: text, hunks: [] });

/** For a file that is created or removed. */
export function planWhole(before: Lines, after: Lines): Plan {
  return { before, after, hunks: before.count + after.count > 0 ? [{ before: before.all, after: after.all }] : [] };
}

export function planSplices(before: Lines, splices: readonly Splice[], withBom: boolean = before.bomLength > 0): Plan {
  const runs: Excerpt[] = [];
  const hunks: Hunk[] = [];
  let [next, shift] = [1, 0];
  for (const { span, bytes } of splices) {
    const added = Lines.ofPiece(bytes);
    runs.push({ lines: before, span: { start: next, end: span.start } }, whole(added));
    hunks.push({ before: span, after: { start: span.start + shift, end: span.start + shift + added.count } });
    shift += added.count - lengthOf(span);
    next = span.end;
  }
  checkResultLines(before.count + shift);
  runs.push({ lines: before, span: { start: next, end: before.count + 1 } });
  const after = Lines.join(runs, withBom);
  checkFileSize(after.bytes.length);
  return after.sameBytes(before) ? { before, after: before, hunks: [] } : { before, after, hunks: joinHunks(hunks) };
}

/** False where new text at the top of a file is read as its BOM, so that the hunks do not account for every byte. */
export function addsUp({ before, after, hunks }: Plan): boolean {
  const growth = hunks.reduce((sum, hunk) => sum + lengthOf(hunk.after) - lengthOf(hunk.before), 0);
  return before.count + growth === after.count && (before.bomLength === after.bomLength || hunks.length <= 1);
}

export function splicesOf({ after, hunks }: Plan): Splice[] {
  return hunks.map((hunk) => ({ span: hunk.before, bytes: after.raw(hunk.after) }));
}

/** Checked before anything is built, since a few copy ops can describe terabytes. */
function checkResultSize(before: Lines, placements: readonly Placement[]): void {
  let [count, bytes] = [before.count, before.bytes.length];
  for (const { span, text } of placements) {
    count += lengthOf(text.span) - lengthOf(span);
    bytes += text.lines.raw(text.span).length - before.raw(span).length;
  }
  checkResultLines(count);
  checkFileSize(bytes);
}

/** Lines that a placement repeats are left alone, so that they keep their endings, marks and cursors. */
function changedParts(before: Lines, { span, text, beside, exact }: Placement): Splice[] {
  if (exact) return before.raw(span).equals(text.lines.bytes) ? [] : [{ span, bytes: text.lines.bytes }];
  const region = { before: span, after: text.span };
  return hunksBetween(trace(before, text.lines, region), region).map((hunk) => {
    const ending = before.endingNear(lengthOf(hunk.before) > 0 ? hunk.before.start : beside);
    // Latin-1 maps bytes to characters one to one, so invalid UTF-8 passes through.
    const raw = text.lines.raw(hunk.after).toString("latin1");
    const ended = raw === "" || raw.endsWith("\n") ? raw : `${raw}\n`;
    return { span: hunk.before, bytes: Buffer.from(ended.replaceAll(/\r?\n/g, ending), "latin1") };
  });
}

/** An unterminated last line needs an ending once something follows it, or when one is asked for. */
function withLastLineEnded(before: Lines, splices: Splice[], wanted: boolean): Splice[] {
  const last = before.count;
  if (last === 0 || before.finalNewline) return splices;
  const above = splices.filter(({ span }) => span.start <= last);
  const appended = splices.slice(above.length);
  const replaced = above.at(-1)?.span.end === last + 1;
  if (replaced || (appended.length === 0 && !wanted)) return splices;
  // A bare LF would turn a CR at the end of the text into part of the ending.
  const ending = before.content(last).at(-1) === CR ? "\r\n" : before.endingNear(last);
  const bytes = Buffer.concat([before.content(last), Buffer.from(ending)]);
  return [...above, { span: through(last, last), bytes }, ...appended];
}

function withoutFinalEnding(before: Lines, splices: readonly Splice[]): Splice[] {
  const result = [...splices];
  let [index, end] = [result.length - 1, before.count + 1];
  // Walk up past deletions at the end, to whatever will be the last line.
  while (result[index]?.span.end === end && result[index]!.bytes.length === 0) end = result[index--]!.span.start;

  const isSpliced = result[index]?.span.end === end;
  if (!isSpliced && end === 1) return result;
  const kept = through(end - 1, end - 1);
  const { span, bytes } = isSpliced ? result[index]! : { span: kept, bytes: before.raw(kept) };
  const tail = Lines.ofPiece(bytes);
  // A blank line exists only through its ending.
  if (!tail.finalNewline || tail.content(tail.count).length === 0) return result;
  const stripped = { span, bytes: bytes.subarray(0, tail.contentEnd(tail.count)) };
  return isSpliced ? result.with(index, stripped) : result.toSpliced(index + 1, 0, stripped);
}
