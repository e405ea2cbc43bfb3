import { digestOf } from "../../text/digest.ts";
import { LF, Lines, whole } from "../../text/lines.ts";
import { type Plan, planEdit, planSplices, type Splice } from "../../text/plan.ts";

/**
 * Every line that a file has had, in one order, with who added it and who removed it. After `b` is replaced by `x`, and
 * `x` by `y`, the weave of `a b c` is `a (b) (x) y c`. The lines in brackets are absent.
 *
 * - The present strands, in order, are exactly `text`.
 * - A strand is never lost or changed in place, so any earlier state can come back.
 * - Each operation is one step, and steps only rise.
 */
export interface Weave {
  readonly text: Lines;
  readonly strands: readonly Strand[];
  readonly step: number;
  /** The texts that it has had, newest first. */
  readonly versions: Version;
}

interface Version {
  readonly digest: string;
  readonly step: number;
  readonly earlier?: Version;
}

/** Lines in a row that have all had the same fate. */
export interface Strand {
  readonly count: number;
  /** Where it starts among the lines that were born with it. */
  readonly offset: number;
  readonly bornAt: number;
  /** What agents did to it up to this step has been kept. */
  readonly keptAt: number;
  /** Missing if its birth was taken back. */
  readonly state: State | undefined;
  readonly past?: Past;
  /** Its text, while it is absent. */
  readonly lines?: Lines;
}

/** The changes that stand, newest first. One that is taken back leaves this chain, and stays in the strand's `past`. */
export interface State {
  readonly isPresent: boolean;
  readonly mark?: Mark;
  /** For an agent's change: the index, among its record's changed lines, that offset 0 would have. */
  readonly index?: number;
  /** It may be a twin of the line that the agent wrote; or the person has typed where it was deleted. */
  readonly isDoubtful?: boolean;
  readonly before?: State;
}

/** The state that a strand had until a step. */
export interface Past {
  readonly step: number;
  readonly state: State | undefined;
  readonly earlier?: Past;
}

/** One hunk of one change. The lines that it removed and added share this object. */
export interface Mark {
  readonly step: number;
  /** Missing if the change was not an agent's. */
  readonly record?: number;
  readonly head?: string;
  /** Shared by the ends of a move. */
  readonly move?: string;
}

export function weaveOf(text: Lines): Weave {
  const strands = text.count > 0 ? [{ count: text.count, offset: 0, bornAt: 0, keptAt: 0, state: ORIGINAL }] : [];
  return { text, strands, step: 0, versions: { digest: digestOf(text), step: 0 } };
}

const ORIGINAL: State = { isPresent: true };

export const isPresent = ({ state }: Strand): boolean => state?.isPresent === true;

export function nextWeave(weave: Weave, text: Lines, strands: readonly Strand[], step = weave.step + 1): Weave {
  return { text, strands, step, versions: { digest: digestOf(text), step, earlier: weave.versions } };
}

export function newStrand(count: number, state: State, step: number): Strand {
  return { count, offset: 0, bornAt: step, keptAt: 0, state, past: { step, state: undefined } };
}

/** `line` is where the strand starts in `text`, if it is present. */
export function withState(strand: Strand, state: State | undefined, step: number, text: Lines, line: number): Strand {
  // A copy, so that a few old lines do not keep a whole old text alive.
  const lines = state?.isPresent ? undefined : (strand.lines ?? copyOf(linesOf(strand, text, line)));
  const { count, offset, bornAt, keptAt, past } = strand;
  return { count, offset, bornAt, keptAt, state, lines, past: { step, state: strand.state, earlier: past } };
}

const copyOf = ({ bytes }: Lines): Lines => Lines.ofPiece(Buffer.from(bytes));

export const linesOf = (strand: Strand, text: Lines, line: number): Lines =>
  strand.lines ?? Lines.ofPiece(text.raw({ start: line, end: line + strand.count }));

/** The state that the strand had just before the step. */
export function stateBefore({ state, past }: Strand, step: number): State | undefined {
  let found = state;
  for (let each = past; each && each.step >= step; each = each.earlier) found = each.state;
  return found;
}

export function sliceOf(strand: Strand, from: number, to: number): Strand {
  if (to - from === strand.count) return strand;
  const lines = strand.lines && Lines.ofPiece(strand.lines.raw({ start: from + 1, end: to + 1 }));
  return { ...strand, count: to - from, offset: strand.offset + from, lines };
}

/** Splits the present strands, so that one starts at each of these lines. */
export function splitAt(strands: readonly Strand[], lines: readonly number[]): Strand[] {
  const cuts = lines.toSorted((a, b) => a - b);
  const pieces: Strand[] = [];
  let [line, next] = [1, 0];
  for (const strand of strands) {
    let done = 0;
    for (; isPresent(strand) && next < cuts.length && cuts[next]! < line + strand.count; next++)
      if (cuts[next]! > line + done) pieces.push(sliceOf(strand, done, (done = cuts[next]! - line)));
    pieces.push(sliceOf(strand, done, strand.count));
    if (isPresent(strand)) line += strand.count;
  }
  return pieces;
}

/** The line at which each strand starts, or would. One more entry gives the end of the text. */
export function startsOf(strands: readonly Strand[]): number[] {
  const starts = [1];
  for (const strand of strands) starts.push(starts.at(-1)! + (isPresent(strand) ? strand.count : 0));
  return starts;
}

/** Gives some strands other states, and works out the text that follows from that. */
export function restate(
  weave: Weave,
  states: ReadonlyMap<Strand, State | undefined>,
  step: number = weave.step + 1,
): { weave: Weave; plan: Plan } {
  const { text } = weave;
  const edits: { start: number; end: number; pieces: Lines[] }[] = [];
  let line = 1;
  const strands = weave.strands.map((strand) => {
    const start = line;
    if (isPresent(strand)) line += strand.count;
    if (!states.has(strand)) return strand;
    const changed = withState(strand, states.get(strand), step, text, start);
    if (isPresent(changed) === isPresent(strand)) return changed;
    if (edits.at(-1)?.end !== start) edits.push({ start, end: start, pieces: [] });
    edits.at(-1)!.end = line;
    if (strand.lines) edits.at(-1)!.pieces.push(strand.lines);
    return changed;
  });
  const plan = planPutting(
    text,
    edits.map(({ pieces, ...span }) => ({ span, bytes: joined(pieces, text.endingNear(span.start)).bytes })),
  );
  return { weave: nextWeave(weave, plan.after, strands, step), plan };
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
