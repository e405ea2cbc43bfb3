import { LF, Lines, whole } from "../text/lines.ts";
import { type Plan, planEdit, planSplices, type Splice } from "../text/plan.ts";
import { countWhile, includes, type Span, union } from "../text/span.ts";
import type { Status } from "./operation.ts";

/**
 * The lines that a file has had, in one order, with the agents' edits of each. After `b` is replaced by `x`, and `x` by
 * `y`, the weave of `a b c` is `a (b) (x) y c`. The lines in brackets are absent.
 *
 * The present runs, in order, are exactly `text`. What the person or git does only makes lines present or absent, so a
 * line that comes back has the author and the status that it left with.
 */
export interface Weave {
  readonly text: Lines;
  readonly runs: readonly LineRun[];
}

/** Lines in a row that have all had the same fate. */
export interface LineRun {
  readonly count: number;
  /** Oldest first. */
  readonly edits: readonly LineEdit[];
  /** Its text, exactly while it is absent. */
  readonly lines?: Lines;
  /** The operation at which it first came, and the one at which it last went or came back. What nobody logged is between two. */
  readonly bornAt: number;
  readonly flippedAt?: number;
  /** The hunk in whose place someone else wrote it. */
  readonly typedIn?: number;
  /** It may be the person's copy of the line that the agent wrote. */
  readonly isDoubtful?: boolean;
}

/** An agent added these lines, or removed them. */
export interface LineEdit extends Status {
  /** That of the run's first line. */
  readonly id: number;
  /** The id of the first line that its hunk changed. */
  readonly hunk: number;
  readonly adds: boolean;
  /** Its hunk added nothing. */
  readonly isDeletion?: boolean;
  /** Shared by the ends of a move. */
  readonly move?: number;
}

export const weaveOf = (text: Lines): Weave => ({
  text,
  runs: text.count > 0 ? [{ count: text.count, edits: [], bornAt: 0 }] : [],
});

export const isPresent = ({ lines }: LineRun): boolean => lines === undefined;

export const idsOf = ({ id }: LineEdit, { count }: LineRun): Span => ({ start: id, end: id + count });

/** The ids of the edits that pass the test. */
export function idsWhere({ runs }: Weave, test: (edit: LineEdit, run: LineRun) => boolean): Span[] {
  return union(runs.flatMap((run) => run.edits.filter((edit) => test(edit, run)).map((edit) => idsOf(edit, run))));
}

/** `line` is where the run starts in `text`, if it is present. */
export const linesOf = (run: LineRun, text: Lines, line: number): Lines =>
  run.lines ?? Lines.ofPiece(text.raw({ start: line, end: line + run.count }));

export function hasWords(run: LineRun, text: Lines, line: number): boolean {
  const [lines, first] = run.lines ? [run.lines, 1] : [text, line];
  for (let i = 0; i < run.count; i++) if (lines.hasWords(first + i)) return true;
  return false;
}

/** It holds a copy, so that a few old lines do not keep a whole old text alive. */
export const asAbsent = (run: LineRun, text: Lines, line: number, flippedAt: number): LineRun =>
  run.lines ? run : { ...run, flippedAt, lines: Lines.ofPiece(Buffer.from(linesOf(run, text, line).bytes)) };

export const asPresent = (run: LineRun, flippedAt: number): LineRun =>
  run.lines ? { ...run, flippedAt, lines: undefined } : run;

export function sliceOf(run: LineRun, from: number, to: number): LineRun {
  if (to - from === run.count) return run;
  return {
    ...run,
    count: to - from,
    edits: run.edits.map((edit) => ({ ...edit, id: edit.id + from })),
    lines: run.lines && Lines.ofPiece(run.lines.raw({ start: from + 1, end: to + 1 })),
  };
}

/** The nearest present run from this index on, in one direction. */
export function nextPresent({ runs }: Weave, index: number, step: 1 | -1): LineRun | undefined {
  let i = index;
  while (runs[i]?.lines) i += step;
  return runs[i];
}

/** The line at which each run starts, or would. One more entry gives the end of the text. */
export function startsOf(runs: readonly LineRun[]): number[] {
  const starts = [1];
  for (const run of runs) starts.push(starts.at(-1)! + (isPresent(run) ? run.count : 0));
  return starts;
}

/** Splits runs so that each is wholly inside or outside these ids, and these lines of the text. Both must be sorted. */
export function splitAt(weave: Weave, ids: readonly Span[], lines: readonly Span[] = []): Weave {
  const starts = startsOf(weave.runs);
  const cutsIn = (spans: readonly Span[], first: number, count: number): number[] =>
    spans
      .slice(
        countWhile(spans, ({ end }) => end <= first),
        countWhile(spans, ({ start }) => start < first + count),
      )
      .flatMap(({ start, end }) => [start - first, end - first])
      .filter((cut) => cut > 0 && cut < count);
  const runs = weave.runs.flatMap((run, i) => {
    if (run.count === 1) return run;
    const inText = isPresent(run) ? cutsIn(lines, starts[i]!, run.count) : [];
    const cuts = new Set([0, ...inText, ...run.edits.flatMap(({ id }) => cutsIn(ids, id, run.count))]);
    return [...cuts].toSorted((a, b) => a - b).map((from, k, all) => sliceOf(run, from, all[k + 1] ?? run.count));
  });
  return { ...weave, runs };
}

export function withStatus(weave: Weave, ids: readonly Span[], set: Partial<Status>): Weave {
  const isChosen = ({ id }: LineEdit): boolean => includes(ids, id);
  const runs = splitAt(weave, ids).runs.map((run) =>
    run.edits.some(isChosen)
      ? { ...run, edits: run.edits.map((edit) => (isChosen(edit) ? { ...edit, ...set } : edit)) }
      : run,
  );
  return { ...weave, runs };
}

/** Two weaves of one text as one. A line that both have edits of keeps those of the first. */
export function interwoven(first: Weave, second: Weave): Weave {
  const spansOf = ({ runs }: Weave): Span[] => startsOf(runs).map((start) => ({ start, end: start }));
  const [own, others] = [splitAt(first, [], spansOf(second)).runs, splitAt(second, [], spansOf(first)).runs];
  let next = 0;
  const takeAbsent = (): LineRun[] => {
    const start = next;
    while (others[next]?.lines) next++;
    return others.slice(start, next).filter(({ edits }) => edits.length > 0);
  };
  const runs = own.flatMap((run) => {
    if (run.lines) return run;
    const [absent, twin] = [takeAbsent(), others[next++]!];
    return [...absent, run.edits.length > 0 || run.typedIn ? run : twin];
  });
  return { text: first.text, runs: [...runs, ...takeAbsent()] };
}

/** Some of the agents' edits, and the lines that others have written among them. */
export interface Choice {
  readonly ids: readonly Span[];
  readonly typed: readonly Span[];
}

/**
 * Makes each chosen line as it was before its chosen edits, or as they left it, and drops the typed ones. This is the
 * one way back for lines, and the way forward again.
 */
export function rewrite(
  earlier: Weave,
  { ids, typed }: Choice,
  to: "before" | "after",
  now = Infinity,
): { weave: Weave; plan: Plan } {
  const isWanted = (run: LineRun, _: number, start: number): boolean => {
    const chosen = run.edits.filter(({ id }) => includes(ids, id));
    if (chosen.length === 0) return isPresent(run) && !includes(typed, start);
    return to === "before" ? !chosen[0]!.adds : chosen.at(-1)!.adds;
  };
  return withPresence(splitAt(earlier, ids, typed), isWanted, now);
}

/** Makes exactly the wanted runs present. `start` is the line at which a run starts, or would. */
export function withPresence(
  { text, runs: pieces }: Weave,
  isWanted: (run: LineRun, index: number, start: number) => boolean,
  now: number,
): { weave: Weave; plan: Plan } {
  const starts = startsOf(pieces);
  const places: { start: number; end: number; pieces: Lines[] }[] = [];
  const runs = pieces.map((run, i) => {
    const [start, wanted] = [starts[i]!, isWanted(run, i, starts[i]!)];
    if (wanted === isPresent(run)) return run;
    if (places.at(-1)?.end !== start) places.push({ start, end: start, pieces: [] });
    places.at(-1)!.end = starts[i + 1]!;
    if (run.lines) places.at(-1)!.pieces.push(run.lines);
    return wanted ? asPresent(run, now) : asAbsent(run, text, start, now);
  });
  const plan = planPutting(
    text,
    places.map(({ pieces: parts, ...span }) => ({ span, bytes: joined(parts, text.endingNear(span.start)).bytes })),
  );
  return { weave: { text: plan.after, runs }, plan };
}

/** A piece that was a file's last line may lack an ending, and needs one if another follows it. */
export function joined(pieces: readonly Lines[], ending: string): Lines {
  if (pieces.length === 1) return pieces[0]!;
  const parts = pieces.flatMap(({ bytes }, i) =>
    bytes.at(-1) === LF || i === pieces.length - 1 ? [bytes] : [bytes, Buffer.from(ending)],
  );
  return Lines.ofPiece(Buffer.concat(parts));
}

/** The exact bytes where they fit. A last line without an ending must not be joined to another. */
function planPutting(text: Lines, splices: readonly Splice[]): Plan {
  const fits = ({ span, bytes }: Splice): boolean => {
    if (bytes.length === 0) return true;
    if (span.start > text.count) return text.finalNewline || text.count === 0;
    return span.end > text.count || bytes.at(-1) === LF;
  };
  if (splices.every(fits)) return planSplices(text, splices);
  return planEdit(
    text,
    splices.map(({ span, bytes }) => ({ span, text: whole(Lines.ofPiece(bytes)), beside: span.start })),
  );
}
