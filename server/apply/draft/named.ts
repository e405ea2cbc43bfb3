import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import { align } from "../../text/align.ts";
import { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { clamp, describeSpans, lengthOf, linesOf, type Span, widen } from "../../text/span.ts";
import { BEGINNING } from "../../anchors/clock.ts";
import type { FileView } from "../../anchors/file-view.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import type { Guard } from "../results.ts";
import { storedRowsCheck } from "./stored-rows.ts";
import type { Named } from "./ops.ts";

export interface WantedName {
  readonly range: Named;
  readonly op: number;
  /** A `find` checks its own text. */
  readonly onlyBounds?: boolean;
  /** New text takes its place, so whatever the caller has not seen of it would be lost. */
  readonly isRetyped: boolean;
}

/** The lines of the declaration that a name means, if the caller knows enough of them for the op. */
export async function resolveName(
  context: Context,
  scope: Scope,
  snapshot: Snapshot,
  wanted: WantedName,
): Promise<{ span: Span; nameLine: number; guard: Guard }> {
  const { range, op } = wanted;
  const { span, nameLine } = await (
    await import("../../code/syntax/symbols.ts")
  ).declarationNamed(snapshot.file.real, snapshot.lines, range.symbol, op);
  return withView(context, snapshot, (view) => {
    const problem = problemWith(context, snapshot, view, { span, nameLine }, wanted);
    if (!problem) return { span, nameLine, guard: isShownWhole(view, span) ? "seen" : "none" };
    const rows = renderWindows(view.lines, { spans: [span], context: 1 }, rowOptions(context, scope));
    view.recordRefusal(rows, { covered: [widen(span, 1)], numbers: [], retries: new Map() });
    const advice = rows.omitted.length > 0 ? "Read it with symbols" : "Check its rows";
    throw new Refusal("E_STALE_ANCHOR", `Op ${op}: ${range.symbol} ${problem}. ${advice}, and send the call again.`, {
      op,
      content: rows.content,
    });
  });
}

function problemWith(
  context: Context,
  snapshot: Snapshot,
  view: FileView,
  { span, nameLine }: { span: Span; nameLine: number },
  { onlyBounds, isRetyped }: WantedName,
): string | undefined {
  const { marks } = view;
  if (!onlyBounds) {
    const checkStored = storedRowsCheck(context, snapshot, view);
    // It marks what has changed since another caller or process saw it. The comment itself may be what changed.
    // A line such as `/**` would be taken for the start of any other comment that was shown.
    let firstWords = span.start;
    while (firstWords < nameLine && !/[\p{L}\p{N}]/u.test(view.lines.text(firstWords))) firstWords++;
    for (const start of new Set([nameLine, firstWords])) checkStored({ start, end: span.end });
    const changed = marks
      .changedInside(widen(span, 1), marks.hasShownAny(span) ? BEGINNING : undefined)
      .map((each) => clamp(each, span));
    if (changed.length > 0) return `has changed since you saw it, at ${describeSpans(changed)}`;
  }
  if (isShownWhole(view, span)) return undefined;
  if (isRetyped) return "has lines that you were not shown, which new text would replace";
  return holdsUnseenTyping(snapshot, view, span) ? "holds unsaved typing that you have not seen" : undefined;
}

function isShownWhole({ marks, lines }: FileView, { start, end }: Span): boolean {
  for (let line = start; line < end; line++) if (!marks.isSeen(line) && lines.head(line, 1) !== "") return false;
  return true;
}

function holdsUnseenTyping(snapshot: Snapshot, { marks }: FileView, span: Span): boolean {
  if (snapshot.source !== "buffer" || !snapshot.buffer.unsaved) return false;
  return align(readDiskFile(snapshot.file.real)?.lines ?? Lines.EMPTY, snapshot.lines).some(({ after }) => {
    if (lengthOf(after) === 0) return span.start < after.start && after.start < span.end && !marks.isSeen(after.start);
    return linesOf(clamp(after, span)).some((line) => !marks.isSeen(line));
  });
}
