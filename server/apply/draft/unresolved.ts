import type { Format } from "../../anchors/formats/format.ts";
import { renderWindows, type RowOptions } from "../../anchors/formats/rows.ts";
import { type Anchor, type AnchorRange, formatAnchor, formatHash } from "../../text/anchor.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { countWhile, describeSpans, intersect, linesOf, type Span, through, union, widen } from "../../text/span.ts";
import { type Candidate, fits } from "../../anchors/candidates.ts";
import { BEGINNING } from "../../anchors/clock.ts";
import type { FileView } from "../../anchors/file-view.ts";
import type { Ambiguous, Stale } from "../../anchors/resolve.ts";
import { getOrMake } from "../../text/maps.ts";

export interface Unresolved {
  readonly range: AnchorRange;
  readonly op?: number;
  readonly retryKey?: number;
  readonly onlyBounds?: boolean;
  readonly resolution: Stale | Ambiguous;
}

const MAX_OPS_EXPLAINED = 3;
const MAX_OPS_NAMED = 20;
/** How far from a wrong number a line that fits is pointed out. */
const NEAR = 3;

/** A refusal from which one retry can be right. Its rows count as shown, for that retry. */
export function unresolvedRefusal(view: FileView, failed: readonly Unresolved[], options: RowOptions): Refusal {
  const { format } = options;
  const numbers = failed.flatMap(({ range }) => [range.start.line, range.end.line]);
  const retries = new Map<number | undefined, number[]>();
  const [wanted, touched, covered]: [Span[], Span[], Span[]] = [[], [], []];
  const foreign = view.marks.foreignSpans();
  for (const { range, retryKey, onlyBounds, resolution } of failed) {
    const places = resolution.kind === "stale" ? [withChangesBeside(foreign, resolution)] : resolution.spans;
    const ends = [...places, ...(resolution.kind === "stale" ? [resolution.span] : [])].flatMap(endsOf);
    if (resolution.kind === "stale") ends.push(...resolution.ends.flatMap(({ rivals = [] }) => rivals));
    getOrMake(retries, retryKey, () => []).push(...ends);
    // A hashed anchor means its number literally, so the call covered what is there now too.
    // Words may mean the lines that have their numbers now.
    const literal =
      range.start.kind === "hash"
        ? [through(range.start.line, range.end.line)]
        : [range.start, range.end]
            .filter((anchor) => fits(anchor, view.lines, anchor.line))
            .map(({ line }) => through(line, line));
    for (const span of [...places, ...literal]) {
      touched.push(span);
      if (!onlyBounds && resolution.kind === "stale") covered.push(span);
    }
    wanted.push(...[...ends, range.start.line, range.end.line].map((line) => through(line, line)));
  }
  const spans = [
    ...wanted,
    ...union(touched).flatMap((span) => view.marks.changedInside(span, BEGINNING)),
    ...failed.flatMap(({ resolution }) => (resolution.kind === "stale" ? resolution.interior : [])),
  ];
  // A cut could hide the very change that the retry has to keep.
  const uncut = intersect(covered, foreign);
  const rows = renderWindows(view.lines, { spans, context: format.context.inRefusal }, { ...options, uncut });

  const explained = failed.slice(0, MAX_OPS_EXPLAINED);
  const others = [...new Set(failed.slice(MAX_OPS_EXPLAINED).map(({ op }) => op))];
  const isStale = failed.some(({ resolution }) => resolution.kind === "stale");
  const message = [
    ...explained.map((each) => `${each.op ? `Op ${each.op}: ` : ""}${explain(view.lines, each, format)}`),
    others.length > 0 &&
      `Also stale: op ${others.slice(0, MAX_OPS_NAMED).join(", ")}${others.length > MAX_OPS_NAMED ? " and more" : ""}.`,
    `Check the current rows and send the whole call again with their anchors${isStale ? ", keeping any change that someone else made" : ""}.`,
  ]
    .filter(Boolean)
    .join(" ");

  view.recordRefusal(rows, { covered: union(covered), numbers, retries });
  return new Refusal(isStale ? "E_STALE_ANCHOR" : "E_AMBIGUOUS", message, { op: failed[0]!.op, content: rows.content });
}

const endsOf = ({ start, end }: Span): number[] => [start, end - 1];

/** An end line that someone changed may have become several. */
function withChangesBeside(foreign: readonly Span[], { span, ends }: Stale): Span {
  const changed = new Set(ends.filter(({ fault, shown }) => fault === "changed" && shown).map(({ line }) => line));
  const around = (line: number): Span => {
    const stretch = foreign[countWhile(foreign, ({ start }) => start <= line) - 1];
    return changed.has(line) && stretch && line < stretch.end ? stretch : through(line, line);
  };
  return { start: around(span.start).start, end: around(span.end - 1).end };
}

function explain(lines: Lines, { range, resolution }: Unresolved, format: Format): string {
  if (resolution.kind === "ambiguous") {
    const origin = ({ start }: Span): string => (start === range.start.line ? "" : ` (was ${range.start.line})`);
    const places = resolution.spans.map((span) => describeSpans([span]) + origin(span)).join(" or ");
    return `lines have moved, and ${written(range.start)} could now mean ${places}.`;
  }
  const { ends, interior, span } = resolution;
  const reasons = ends.map((end) => {
    const counted = end.anchor === range.start ? span.start : span.end - 1;
    const isGuessed = range.start !== range.end && end.fault === "mismatch" && end.anchor.kind === "words";
    return isGuessed && fits(end.anchor, lines, counted)
      ? `${written(end.anchor)} was not shown to you, so it is not followed. It may be line ${counted} now.`
      : explainEnd(lines, end, format);
  });
  if (interior.length > 0) reasons.push(`${describeSpans(interior)} inside the range changed since you saw it.`);
  return (
    reasons.join(" ") ||
    `${written(range.start)} and ${written(range.end)} do not make a range: lines have moved, so take both from the same rows.`
  );
}

function explainEnd(lines: Lines, { anchor, line, fault, rivals = [] }: Candidate, format: Format): string {
  if (fault === "forgotten")
    return `${written(anchor)} may be from rows too old to be remembered, so check that it is this line.`;
  if (fault === "inherited")
    return `${written(anchor)} may be from rows of an earlier run, and the file has changed there since. Check that it is this line.`;
  if (anchor.kind === "hash") {
    const actual = lines.hash(anchor.line);
    const twin = fault === "reused" ? "that anchor was shown for two lines" : "is not the line that you saw there";
    const now =
      actual === anchor.hash
        ? `line ${anchor.line} still has hash ${formatHash(actual)}, but ${twin}`
        : `line ${anchor.line} now has hash ${formatHash(actual)}`;
    const places = (fault === "moved" ? [line] : rivals).map((each) => formatAnchor(each, anchor.hash));
    const hint =
      places.length > 0 ? ` ${fault === "moved" ? "The" : "A"} line that you saw is now ${places.join(" or ")}.` : "";
    return `anchor ${written(anchor)} is stale: ${now}.${hint}`;
  }
  if (fault === "doubtful")
    return `${written(anchor)} cannot be told from lines like it since the file changed. It is probably line ${line}.`;
  if (fault !== "mismatch") return `${written(anchor)} has changed or gone since you saw it (near line ${line}).`;
  if (anchor.line > lines.count) return `${written(anchor)} is past the end: the file has ${lines.count} lines.`;

  const actual = JSON.stringify(format.anchorOf(lines, anchor.line));
  if (anchor.words === "") return `a bare number means a blank line, but line ${anchor.line} is ${actual}.`;
  const nearby = linesOf(widen(through(anchor.line, anchor.line), NEAR)).filter((each) => fits(anchor, lines, each));
  const hint = nearby.length === 1 ? ` Line ${nearby[0]} starts so.` : "";
  return `${written(anchor)} does not fit: the anchor of line ${anchor.line} is ${actual}.${hint}`;
}

function written(anchor: Anchor): string {
  if (anchor.kind === "hash") return formatAnchor(anchor.line, anchor.hash);
  return JSON.stringify(`${anchor.line} ${anchor.words.slice(0, 40)}`.trimEnd());
}
