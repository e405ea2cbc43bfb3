import type { Plan } from "../../text/plan.ts";
import { countWhile, includes, lengthOf, type Span } from "../../text/span.ts";
import type { ChosenHunk } from "../record.ts";
import { type Stamp, stamped } from "./edit.ts";
import { hunksOf, type Lens, type Member, type WovenHunk } from "./hunks.ts";
import { isPresent, type Mark, restate, sliceOf, type State, type Strand, type Weave } from "./weave.ts";

export function keep(earlier: Weave, chosen: readonly ChosenHunk[]): Weave {
  const { weave, states } = choose(earlier, "pending", chosen);
  const upTo = chosen[0]?.upTo ?? Infinity;
  const strands = weave.strands.map((strand) => {
    if (!states.has(strand)) return strand;
    let { state } = strand;
    while (state && (state.mark?.record ?? Infinity) > upTo) state = state.before;
    return { ...strand, keptAt: upTo === Infinity ? weave.step : Math.max(strand.keptAt, state?.mark?.step ?? 0) };
  });
  return { ...weave, strands };
}

/**
 * The one way back for lines. For the person it is as if the changes had not been made. An agent's undo, which has a
 * `stamp`, is one more change of that agent's.
 */
export function takeBack(
  earlier: Weave,
  lens: Lens,
  chosen: readonly ChosenHunk[],
  by?: { stamp: Stamp; head?: string },
): { weave: Weave; plan: Plan } {
  const { weave, states } = choose(earlier, lens, chosen);
  if (!by) return restate(weave, states);
  const flips: States = new Map();
  let mark: Mark | undefined;
  for (const strand of weave.strands) {
    if (!states.has(strand)) mark = isPresent(strand) ? undefined : mark;
    else if (isPresent(strand) !== (states.get(strand)?.isPresent ?? false)) {
      const move = strand.state?.mark?.move;
      mark ??= { step: weave.step + 1, record: by.stamp.record, head: by.head, move: move && `${move} undone` };
      flips.set(strand, stamped(by.stamp, mark, strand));
    }
  }
  return restate(weave, flips);
}

/** The part of a hunk that these lines of the text choose. Old and new lines pair off, and the last takes the rest. */
export function partOf({ span, old }: WovenHunk, lines: readonly Span[]): ChosenHunk {
  const count = lengthOf(span);
  const added = lines.map(({ start, end }) => ({
    start: Math.max(0, start - span.start),
    end: Math.min(count, end - span.start),
  }));
  if (count === 0 || added.some((each) => lengthOf(each) === count)) return { span };
  const removed = added.map(({ start, end }) => ({ start, end: end === count ? old.count : Math.min(end, old.count) }));
  return { span, part: { new: added, old: removed.filter((each) => lengthOf(each) > 0) } };
}

/** Each chosen strand, with its state without the changes. */
type States = Map<Strand, State | undefined>;

function choose(weave: Weave, lens: Lens, chosen: readonly ChosenHunk[]): { weave: Weave; states: States } {
  const hunks = hunksOf(weave, lens);
  const states: States = new Map();
  const runs: (readonly Strand[])[] = [];
  let done = 0;
  for (const { span, part } of chosen) {
    for (const hunk of within(hunks, span)) {
      if (!part) for (const { strand, was } of hunk.members) states.set(strand, was);
      else if (lengthOf(hunk.span) === lengthOf(span)) {
        runs.push(weave.strands.slice(done, hunk.members[0]!.index), cut(weave, hunk, part, states));
        done = hunk.members.at(-1)!.index + 1;
      }
    }
  }
  return { weave: done === 0 ? weave : { ...weave, strands: [...runs.flat(), ...weave.strands.slice(done)] }, states };
}

function within(hunks: readonly WovenHunk[], { start, end }: Span): WovenHunk[] {
  const near = hunks.slice(
    countWhile(hunks, ({ span }) => span.start < start),
    countWhile(hunks, ({ span }) => span.end <= end),
  );
  const isAtEdge = (gap: number): boolean => start < end && (gap === start || gap === end);
  return near.filter(({ span }) => lengthOf(span) > 0 || !isAtEdge(span.start));
}

interface Piece {
  readonly strand: Strand;
  readonly member: Member | undefined;
  /** Among the hunk's new lines or its old ones. */
  readonly place?: { readonly side: "old" | "new"; readonly start: number };
}

/** The hunk's strands, cut at the part's edges, with each new line just below the old one that it pairs with. */
function cut(weave: Weave, hunk: WovenHunk, part: NonNullable<ChosenHunk["part"]>, states: States): Strand[] {
  const edges = [...part.old, ...part.new].flatMap(({ start, end }) => [start, end]);
  const pieces = paired(
    piecesOf(
      weave,
      hunk,
      [...new Set(edges)].toSorted((a, b) => a - b),
    ),
    lengthOf(hunk.span),
  );
  let passing: Piece[] | undefined;
  for (const piece of pieces) {
    const { place, member } = piece;
    if (!member) continue;
    if (!place) passing?.push(piece);
    else if (!includes(part[place.side], place.start)) passing = undefined;
    else {
      for (const each of [...(passing ?? []), piece]) states.set(each.strand, each.member!.was);
      passing = [];
    }
  }
  return pieces.map(({ strand }) => strand);
}

function piecesOf({ strands }: Weave, { members }: WovenHunk, edges: readonly number[]): Piece[] {
  const byStrand = new Map(members.map((member) => [member.strand, member]));
  const counts = { old: 0, new: 0 };
  return strands.slice(members[0]!.index, members.at(-1)!.index + 1).flatMap((strand): Piece | Piece[] => {
    const member = byStrand.get(strand);
    const side = isPresent(strand) ? "new" : member?.was?.isPresent ? "old" : undefined;
    if (!side) return { strand, member };
    const [first, end] = [counts[side], (counts[side] += strand.count)];
    const starts = [first, ...edges.filter((edge) => first < edge && edge < end)];
    return starts.map((start, i) => ({
      strand: sliceOf(strand, start - first, (starts[i + 1] ?? end) - first),
      member,
      place: { side, start },
    }));
  });
}

/** A new line moves up only past lines that were gone before it came, so every earlier text keeps its order. */
function paired(pieces: readonly Piece[], newCount: number): Piece[] {
  const ordered: Piece[] = [];
  const absent: Piece[] = [];
  for (const piece of pieces) {
    if (piece.place?.side !== "new") {
      absent.push(piece);
      continue;
    }
    const end = piece.place.start + piece.strand.count;
    const staysAbove = ({ place, strand }: Piece): boolean =>
      end === newCount || (place !== undefined && place.start < end) || strand.past!.step > piece.strand.bornAt;
    ordered.push(...absent.splice(0, absent.findLastIndex(staysAbove) + 1), piece);
  }
  return [...ordered, ...absent];
}
