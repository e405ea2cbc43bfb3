import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { statOf } from "../../platform/disk-file.ts";
import { showPath } from "../../platform/paths.ts";
import type { AnchorRange } from "../../text/anchor.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import type { Span } from "../../text/span.ts";
import { resembles, shownAt, type Use } from "../../anchors/candidates.ts";
import { resolve, type Resolved } from "../../anchors/resolve.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import { storedRowsCheck } from "./stored-rows.ts";
import { emptyFile, pastTheEnd } from "./placing.ts";
import { type Unresolved, unresolvedRefusal } from "./unresolved.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import { FORMATS } from "../../anchors/formats/table.ts";
import { checksumOf } from "../../text/checksum.ts";

export interface WantedRange extends Use {
  readonly range: AnchorRange;
  /** Missing outside an edit. */
  readonly op?: number;
  /** The op copies these lines. */
  readonly isSource?: boolean;
}

export interface ResolvedAnchors {
  readonly ranges: ReadonlyMap<AnchorRange, Resolved>;
  readonly warnings: Warning[];
}

/** The lines that a call's anchors in one file mean. If any fail, one refusal shows the current rows for all. */
export function resolveAnchors(
  context: Context,
  scope: Scope,
  snapshot: Snapshot,
  wanted: readonly WantedRange[],
): ResolvedAnchors {
  const ranges = new Map<AnchorRange, Resolved>();
  followRename(context, scope, snapshot, wanted);
  withView(context, snapshot, (view) => {
    const failed: Unresolved[] = [];
    const checkStored = storedRowsCheck(context, snapshot, view);
    for (const each of wanted) {
      checkInRange(snapshot, each);
      const own = resolve(view, each.range, each);
      const resolution = (own.kind === "span" && !each.onlyBounds && checkStored(own.span, each.range)) || own;
      if (resolution.kind === "span") ranges.set(each.range, resolution);
      else failed.push({ ...each, resolution });
    }
    if (failed.length > 0) throw unresolvedRefusal(view, failed, rowOptions(context, scope)).about(snapshot.file.shown);
  });
  const unseen = wanted.filter(({ range }) => ranges.get(range)!.guard !== "seen");
  return { ranges, warnings: unseen.length === 0 ? [] : whyUnseen(context, scope, snapshot, unseen) };
}

/** For a request that only points at a line. */
export function resolveRange(context: Context, scope: Scope, snapshot: Snapshot, range: AnchorRange): Span {
  const { ranges } = resolveAnchors(context, scope, snapshot, [{ range, onlyBounds: true }]);
  return ranges.get(range)!.span;
}

/** A followed anchor's number may well be past the end by now. */
function checkInRange({ lines, file }: Snapshot, { range: { end }, op, isSource }: WantedRange): void {
  if (lines.count > 0 && (end.kind === "words" || end.line <= lines.count)) return;
  if (lines.count > 0 || !op) throw outOfRange(end.line, lines, op).about(file.shown);
  const message = `Op ${op}: "from" is a line of this file, which is empty. Name another file in "from_path".`;
  throw (isSource ? new Refusal("E_BAD_RANGE", message, { op }) : emptyFile(op)).about(file.shown);
}

function outOfRange(line: number, lines: Lines, op: number | undefined): Refusal {
  const advice = `Read it again for current anchors${op ? "; insert_tail appends without one" : ""}.`;
  return new Refusal("E_BAD_RANGE", `${op ? `Op ${op}: ` : ""}${pastTheEnd(line, lines)} ${advice}`, { op });
}

/** The files for which the caller was shown all these anchors, the latest first. */
function filesThatShowed({ guard, caller }: Context, wanted: readonly WantedRange[]): string[] {
  const anchors = wanted.flatMap(({ range }) => [range.start, range.end]);
  return guard
    .recent(caller)
    .filter(({ view }) => anchors.every((anchor) => shownAt(view, anchor.line).some((line) => resembles(anchor, line))))
    .map(({ path }) => path);
}

/** After `git mv`, what the caller saw under the old name still guards the lines. */
function followRename(context: Context, { editors }: Scope, { file }: Snapshot, wanted: readonly WantedRange[]): void {
  if (wanted.length === 0 || context.guard.peek(context.caller, file.real)) return;
  const isGone = (path: string): boolean =>
    !statOf(path) && !editors.all.some((editor) => editor.openFiles().has(path));
  const former = filesThatShowed(context, wanted).find(isGone);
  if (former) context.guard.move(former, file.real, context.caller);
}

function whyUnseen(context: Context, scope: Scope, { file }: Snapshot, unseen: readonly WantedRange[]): Warning[] {
  const others = filesThatShowed(context, unseen);
  if (!others[0] || others.includes(file.real)) return [];
  const name = showPath(others[0], scope.rules.policy.roots[0]);
  const message = `These anchors were shown for ${name}, and never for ${file.shown}. If you meant the other file, undo this edit.`;
  return [{ code: "W_OTHER_FILE", message }];
}

/** The new checksum comes only with rows, so that it cannot be pasted into a retry unseen. */
export function checkChecksum(
  context: Context,
  scope: Scope,
  snapshot: Snapshot,
  given: string,
  wanted: readonly Span[],
): void {
  const { file, lines } = snapshot;
  const checksum = checksumOf(file.real, lines);
  if (given.trim().replace(/^checksum:/, "") === checksum) return;

  // A checksum comes with its own rows, unless the call has asked for other than the default.
  const format = context.format === FORMATS.anchored ? FORMATS.checksum : context.format;
  const spans = wanted.map(({ start, end }) => ({ start: Math.min(start, lines.count), end }));
  const options = { ...rowOptions(context, scope), format };
  const rows = renderWindows(lines, { spans, context: format.context.inRefusal }, options);
  withView(context, snapshot, (view) => view.recordUnasked(rows));
  const message =
    `The file is not as it was when that checksum was made; it now has ${lines.count} lines. ` +
    "Check the current rows, since lines may have moved, and send the call again with their checksum and numbers.";
  const content = `checksum:${checksum}\n${rows.content}`;
  throw new Refusal("E_STALE_CHECKSUM", message, { checksum, content }).about(file.shown);
}
