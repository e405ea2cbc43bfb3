import { align } from "../../text/align.ts";
import { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import { runsAround } from "../../text/trace.ts";
import {
  isPresent,
  joined,
  type Mark,
  newStrand,
  nextWeave,
  sliceOf,
  splitAt,
  type State,
  type Strand,
  type Weave,
  withState,
} from "./weave.ts";

/** Whose change it is. One stamp serves all the files of a record, whose lines it counts. */
export interface Stamp {
  readonly record: number;
  nextIndex: number;
}

export function stamped(stamp: Stamp, mark: Mark, strand: Pick<Strand, "state" | "count" | "offset">): State {
  const index = stamp.nextIndex - strand.offset;
  stamp.nextIndex += strand.count;
  return { isPresent: !strand.state?.isPresent, mark, index, before: strand.state };
}

/** Adds an agent's edit of the weave's text. `moves` has the hunks that are ends of a move. */
export function withEdit(
  weave: Weave,
  plan: Plan,
  stamp: Stamp,
  { head, moves }: { head?: string; moves?: Readonly<Record<number, number>> },
): Weave {
  const step = weave.step + 1;
  const pieces = splitAt(
    weave.strands,
    plan.hunks.flatMap(({ before }) => [before.start, before.end]),
  );
  const strands: Strand[] = [];
  let [next, line] = [0, 1];
  for (const [i, { before, after }] of plan.hunks.entries()) {
    for (; line < before.start; next++) {
      strands.push(pieces[next]!);
      if (isPresent(pieces[next]!)) line += pieces[next]!.count;
    }
    const move = moves?.[i] === undefined ? undefined : `${stamp.record} ${moves[i]}`;
    const mark: Mark = { step, record: stamp.record, head, move };
    const flip = (strand: Strand): Strand => withState(strand, stamped(stamp, mark, strand), step, weave.text, line);

    const place: Place = { strands: [], removed: new Set() };
    for (; next < pieces.length && (line < before.end || !isPresent(pieces[next]!)); next++) {
      const strand = pieces[next]!;
      place.strands.push(isPresent(strand) ? flip(strand) : strand);
      if (!isPresent(strand)) continue;
      place.removed.add(place.strands.at(-1)!);
      line += strand.count;
    }
    const create = (count: number): Strand =>
      newStrand(count, stamped(stamp, mark, { state: undefined, count, offset: 0 }), step);
    for (const strand of filled(place, Lines.ofPiece(plan.after.raw(after)), create, flip)) strands.push(strand);
  }
  return nextWeave(weave, plan.after, strands.concat(pieces.slice(next)));
}

/** The absent strands where a hunk lands, and those of them that it has just removed. */
interface Place {
  readonly strands: Strand[];
  readonly removed: Set<Strand>;
}

/** Lines that stood here before come back as themselves, so that an edit which undoes another leaves nothing. */
function filled(
  { strands, removed }: Place,
  added: Lines,
  create: (count: number) => Strand,
  revive: (strand: Strand) => Strand,
): Strand[] {
  const former = strands.filter((strand) => strand.state && !removed.has(strand));
  const returns = added.count > 0 ? returnsAmong(former, added) : new Map<Strand, Return[]>();
  const woven: Strand[] = [];
  let [written, end] = [1, 0];
  for (const strand of strands) {
    let done = 0;
    for (const { from, count, line } of returns.get(strand) ?? []) {
      if (from > done) woven.push(sliceOf(strand, done, from));
      if (line > written) woven.push(create(line - written));
      end = woven.push(revive(sliceOf(strand, from, from + count)));
      [done, written] = [from + count, line + count];
    }
    if (done < strand.count) woven.push(sliceOf(strand, done, strand.count));
    if (removed.has(strand)) end = woven.length;
  }
  // New lines follow those that they replace, and come before the old lines of a change below.
  return written > added.count ? woven : woven.toSpliced(end, 0, create(added.all.end - written));
}

/** Lines of an absent strand, from 0, and the added line from which on they stand again. */
interface Return {
  readonly from: number;
  count: number;
  readonly line: number;
}

/** One line can be rewritten thousands of times. Its first texts and its last are the ones that come back. */
const GENERATIONS = 16;

function returnsAmong(all: readonly Strand[], added: Lines): Map<Strand, Return[]> {
  const returns = new Map<Strand, Return[]>();
  if (all.length === 0) return returns;
  const strands = all.length > 2 * GENERATIONS ? [...all.slice(0, GENERATIONS), ...all.slice(-GENERATIONS)] : all;
  const pieces = strands.map(({ lines }) => lines!);
  const old = joined(pieces, added.endingNear(1));
  let [index, start, count, isTelling] = [0, 1, 0, false];
  for (const run of runsAround(align(old, added), { before: old.all, after: added.all })) {
    for (let i = 0; i < run.length; i++) {
      while (run.before + i >= start + strands[index]!.count) start += strands[index++]!.count;
      const [from, line] = [run.before + i - start, run.after + i];
      const bytes = added.raw({ start: line, end: line + 1 });
      if (!pieces[index]!.raw({ start: from + 1, end: from + 2 }).equals(bytes)) continue;
      const own = returns.get(strands[index]!) ?? [];
      const last = own.at(-1);
      if (last && last.from + last.count === from && last.line + last.count === line) last.count++;
      else own.push({ from, count: 1, line });
      returns.set(strands[index]!, own);
      count++;
      isTelling ||= added.hasWords(line);
    }
  }
  // A blank line or a brace could be anyone's.
  return isTelling || count === added.count ? returns : new Map();
}
