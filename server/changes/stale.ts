import { type Anchor, formatAnchor, formatHash } from "../text/anchor.ts";
import type { FileView, Staleness } from "../tracking/file-view.ts";
import { type AnchorRange, checkInRange } from "./ops.ts";
import { Refusal } from "../text/refusal.ts";
import { renderWindows } from "../formats/rows.ts";
import { clamp, describeSpans, type Span, through, union, widen } from "../text/span.ts";

export const STALE_CONTEXT = 10;
/** Finding where a line went scans the file, so a huge stale batch gets that only for its first ops. */
const MAX_OPS_TRACED = 100;

export interface OpRange {
  readonly range: AnchorRange;
  readonly op: number;
}

type StaleRange = OpRange & Staleness;

/** The weakest check that the ranges passed. If any is stale, one refusal shows the current rows for all. */
export function checkAnchors(view: FileView, ranges: readonly OpRange[], maxBytes: number): "seen" | "hash" {
  const stale: StaleRange[] = [];
  let weakest: "seen" | "hash" = "seen";
  for (const { range, op } of ranges) {
    checkInRange(view.ledger.lines, range, op);
    const verdict = view.check(range);
    if (!verdict.guard) stale.push({ range, op, ...verdict });
    else if (verdict.guard === "hash") weakest = "hash";
  }
  if (stale.length > 0) throw staleRefusal(view, stale, maxBytes);
  return weakest;
}

function staleRefusal(view: FileView, stale: readonly StaleRange[], maxBytes: number): Refusal {
  const { lines } = view.ledger;
  const named = new Set<number>();
  const regions = stale.map(({ range, interior }, index) => {
    const traced = index < MAX_OPS_TRACED;
    const movedStart = (traced ? view.whereIs(range.start) : undefined) ?? range.start.line;
    const movedEnd = (traced ? view.whereIs(range.end) : undefined) ?? range.end.line + movedStart - range.start.line;
    const ends = [range.start.line, range.end.line, movedStart, movedEnd];
    for (const line of ends) named.add(line);
    const changes = [...interior, ...view.changesAround(range, Math.min(...ends), Math.max(...ends))];
    return [...ends.map((line) => widen(through(line, line), STALE_CONTEXT)), ...changes.map((span) => widen(span, 1))];
  });
  const toRead = (spans: Span[]): Span[] => union(spans.map((span) => clamp(span, lines.all)));

  const first = stale[0]!;
  const others = [...new Set(stale.map(({ op }) => op))].slice(1);
  const message = [
    `Op ${first.op}:`,
    ...first.anchors.map((anchor) => explainAnchor(view, anchor)),
    ...(first.interior.length > 0
      ? [`${describeSpans(first.interior)} inside the range changed since you saw it.`]
      : []),
    ...(others.length > 0
      ? [`Also stale: op ${others.slice(0, 20).join(", ")}${others.length > 20 ? " and more" : ""}.`]
      : []),
    `Check the current rows (${describeSpans(toRead(regions.flat()))}) and send the whole call again with their anchors, keeping any change that someone else made.`,
  ].join(" ");

  const rows = renderWindows(lines, regions.flat(), { format: "anchored", maxBytes });
  view.recordRefusal(rows.shown, named);
  return new Refusal("E_STALE_ANCHOR", message, { op: first.op, content: rows.content });
}

function explainAnchor(view: FileView, anchor: Anchor): string {
  const actual = view.ledger.lines.hash(anchor.line);
  const movedTo = view.whereIs(anchor);
  const now =
    actual === anchor.hash
      ? `line ${anchor.line} still has hash ${formatHash(actual)}, but is not the line that you saw there`
      : `line ${anchor.line} now has hash ${formatHash(actual)}`;
  const hint = movedTo === undefined ? "" : ` The line that you saw is now ${formatAnchor(movedTo, anchor.hash)}.`;
  return `anchor ${formatAnchor(anchor.line, anchor.hash)} is stale: ${now}.${hint}`;
}
