import type { AnchorRange } from "../text/anchor.ts";
import { linesOf, type Span, through, union, widen } from "../text/span.ts";
import { type Candidate, candidatesOf, type Use } from "./candidates.ts";
import { BEGINNING, type Moment } from "./clock.ts";
import type { FileView } from "./file-view.ts";

export type Resolution = Resolved | Stale | Ambiguous;

export interface Resolved {
  readonly kind: "span";
  readonly span: Span;
  /** What it was checked against: the memory of what was shown, or the anchors alone. */
  readonly guard: "seen" | "hash" | "words";
}

export interface Stale {
  readonly kind: "stale";
  /** Where the range most likely is now. */
  readonly span: Span;
  /** The ends that are not as the caller saw them. */
  readonly ends: readonly Candidate[];
  /** Changed lines between the ends. With neither these nor `ends`, the two ends do not belong together. */
  readonly interior: readonly Span[];
}

export interface Ambiguous {
  readonly kind: "ambiguous";
  readonly spans: readonly Span[];
}

type Pair = readonly [start: Candidate, end: Candidate];

/** The lines that a caller means by a range, in the view's current text. It changes nothing, and never guesses. */
export function resolve(view: FileView, range: AnchorRange, use: Use): Resolution {
  const starts = candidatesOf(view, range.start, use);
  const ends = range.end === range.start ? starts : candidatesOf(view, range.end, use);
  const pairs: Pair[] =
    ends === starts
      ? starts.map((only) => [only, only])
      : starts.flatMap((start) => ends.filter((end) => shareNumbering(view, start, end)).map((end) => [start, end]));
  // Once lines have moved, a reversed range is less likely a slip than two numberings mixed.
  const isMixed = range.wasReversed && [...starts, ...ends].some((each) => !each.fault && shiftOf(each) !== 0);
  if (pairs.length === 0 || isMixed) return staleAt(view, [starts[0]!, ends[0]!]);

  const readings = pairs.map((pair) => check(view, pair, use));
  const spans = new Map(readings.map(({ span }) => [`${span.start} ${span.end}`, span]));
  // A reading is stale only through lines that were shown. Other lines that now have the numbers make it ambiguous.
  const wasKnown = (pair: Pair): boolean =>
    pair.some(({ shown }) => shown) && pair.every(({ fault }) => fault !== "unseen");
  const stale = readings.find(({ kind }, i) => kind === "stale" && (spans.size === 1 || wasKnown(pairs[i]!)));
  if (stale) return stale;
  if (spans.size > 1) return { kind: "ambiguous", spans: [...spans.values()] };
  return readings.find((reading) => reading.kind === "span" && reading.guard === "seen") ?? readings[0]!;
}

const shiftOf = ({ line, anchor }: Candidate): number => line - anchor.line;

function shareNumbering({ tracker }: FileView, start: Candidate, end: Candidate): boolean {
  if (start.fault === "mismatch" || end.fault === "mismatch") return false;
  const versionOf = ({ shown }: Candidate): Moment => shown?.version ?? tracker.version;
  if (versionOf(start) === versionOf(end)) return true;
  const other = start.fault ? end : start;
  // Rows from two replies count as one numbering if nothing has shifted the one against the other.
  if (start.fault ?? end.fault) return other.shown !== undefined && shiftOf(other) === 0;
  return shiftOf(start) === shiftOf(end);
}

function check(view: FileView, pair: Pair, { onlyBounds }: Use): Resolved | Stale {
  const { tracker, marks } = view;
  const [start, end] = pair;
  const time = timeOf(pair);
  if (start.fault ?? end.fault) return staleAt(view, pair);
  const span = through(start.line, end.line);
  if (end.line < start.line || (time !== undefined && tracker.partedSince(time, start.line, end.line)))
    return staleAt(view, pair);

  // Check only the first line for ambiguity; the rest moved with it. A hashed anchor must keep its number anyway.
  const isFollowed = start.anchor.kind === "words" && end.anchor.kind === "words";
  if (isFollowed && time !== undefined && tracker.isDoubtfulSince(time, start.line))
    return { kind: "stale", span, ends: [{ ...start, fault: "doubtful" }], interior: [] };
  // The file changed after a search that did not load it, so any line between the two hits may have.
  const unknown = start.shown?.kind === "unknown" ? linesOf(widen(span, -1)).filter((line) => !marks.isSeen(line)) : [];
  const interior = onlyBounds
    ? []
    : union([...marks.changedInside(span, time), ...unknown.map((line) => through(line, line))]);
  if (interior.length > 0) return { kind: "stale", span, ends: [], interior };

  const unseen = pair.find(({ anchor, line, shown }) => !shown && (anchor.kind === "hash" || !marks.isShown(line)));
  const isInteriorKnown = start.line === end.line || !(start.shown && end.shown && time === undefined);
  return { kind: "span", span, guard: unseen?.anchor.kind ?? (isInteriorKnown ? "seen" : start.anchor.kind) };
}

/** The interior is compared with the text from which the start was shown. */
function timeOf([start, end]: Pair): Moment | undefined {
  const source = start.shown ?? end.shown;
  return source?.kind === "tracked" ? source.version : source?.kind === "crossed" ? BEGINNING : undefined;
}

function staleAt(view: FileView, pair: Pair): Stale {
  const [start, end] = pair;
  const first = start.fault === "mismatch" ? start.line + shiftOf(end) : start.line;
  const last = end.fault === "mismatch" ? end.line + shiftOf(start) : end.line;
  const within = (line: number): number => Math.max(1, Math.min(line, view.lines.count));
  const span = through(within(Math.min(first, last)), within(Math.max(first, last)));
  const ends = [...new Set(pair)].filter(({ fault }) => fault);
  return { kind: "stale", span, ends, interior: view.marks.changedInside(span, timeOf(pair)) };
}
