import { digestOf } from "../../text/digest.ts";
import { Lines } from "../../text/lines.ts";
import { withSlack } from "../../text/slide.ts";
import { countWhile, type Hunk, joinHunks, type Span } from "../../text/span.ts";
import {
  isPresent,
  linesOf,
  nextWeave,
  restate,
  splitAt,
  startsOf,
  type State,
  stateBefore,
  type Strand,
  type Weave,
  withState,
} from "./weave.ts";

// Text that comes back, by an undo, a redo or a stash's pop, is the lines that it was, with their authors.

/** The weave as it was when it last had exactly this text, if it ever had. */
export function rewindWhole(weave: Weave, text: Lines): Weave | undefined {
  const digest = digestOf(text);
  let version: Weave["versions"] | undefined = weave.versions;
  while (version && version.digest !== digest) version = version.earlier;
  if (!version) return undefined;
  const [starts, step] = [startsOf(weave.strands), version.step + 1];
  const strands = weave.strands.map((strand, i) => {
    const state = stateBefore(strand, step);
    return state === strand.state ? strand : withState(strand, state, weave.step + 1, weave.text, starts[i]!);
  });
  return nextWeave(weave, text, strands);
}

/** A diff of an undo can fall into pieces, with blank lines and braces between them. */
const NEARBY = 8;
const STEPS_TRIED = 12;

type States = Map<Strand, State | undefined>;

/** Rewinds each place where the text has gone back to an earlier state. Nothing if there is no such place. */
export function rewindPlaces(weave: Weave, text: Lines, hunks: readonly Hunk[]): Weave | undefined {
  const loose = withSlack(weave.text, text, hunks);
  const widestFirst = [joinHunks(loose, NEARBY), joinHunks(loose), hunks];
  const cuts = widestFirst.flat().flatMap(({ before }) => [before.start, before.end]);
  const strands = splitAt(weave.strands, cuts);
  const places = new Places({ ...weave, strands }, text);
  const states: States = new Map();
  const settled = new Set<Strand>();
  for (const regions of widestFirst) {
    for (const region of regions) {
      const place = places.at(region.before);
      if (place.strands.some((strand) => settled.has(strand))) continue;
      const found = places.match(place, region.after, regions === hunks);
      for (const [strand, state] of found ?? []) states.set(strand, state);
      for (const strand of found ? place.strands : []) settled.add(strand);
    }
  }
  return states.size > 0 ? restate({ ...weave, strands }, states).weave : undefined;
}

/** The strands of some lines, with the absent ones at their edges. */
interface Place {
  readonly strands: readonly Strand[];
  readonly index: number;
}

class Places {
  private readonly weave: Weave;
  private readonly text: Lines;
  private readonly starts: readonly number[];

  constructor(weave: Weave, text: Lines) {
    this.weave = weave;
    this.text = text;
    this.starts = startsOf(weave.strands);
  }

  at({ start, end }: Span): Place {
    const index = countWhile(this.starts, (line) => line < start);
    const next = countWhile(this.starts, (line) => line <= end) - 1;
    return { strands: this.weave.strands.slice(index, next), index };
  }

  /** The earlier state in which the place held these lines of the new text, or `mayDiffer` and most of them. */
  match(place: Place, span: Span, mayDiffer: boolean): States | undefined {
    const candidates = earlierStates(place.strands).filter((states) => !this.splitsChange(place, states));
    const exact = candidates.find((states) => this.gives(place, states, span));
    if (exact || !mayDiffer || candidates.length === 0) return exact;
    const arrived = new Set(wordsIn(this.text, span));
    return candidates.find((states) => {
      const back = [...states].flatMap(([{ lines }, state]) => (lines && state?.isPresent ? wordsIn(lines) : []));
      return 2 * back.filter((line) => arrived.has(line)).length > back.length;
    });
  }

  /** Deleting some of the lines that an agent wrote is typing in them, and no undo. */
  private splitsChange({ strands, index }: Place, states: States): boolean {
    const outside = [index - 1, index + strands.length].map((i) => this.weave.strands[i]?.state?.mark);
    return [...states].some(
      ([{ state: now }, state]) =>
        now?.mark?.record !== undefined && now.mark !== state?.mark && outside.includes(now.mark),
    );
  }

  private gives({ strands, index }: Place, states: States, span: Span): boolean {
    let line = span.start;
    for (const [i, strand] of strands.entries()) {
      if (!(states.has(strand) ? states.get(strand)?.isPresent : isPresent(strand))) continue;
      if (line + strand.count > span.end) return false;
      const lines = linesOf(strand, this.weave.text, this.starts[index + i]!);
      for (let own = 1; own <= strand.count; own++) if (!lines.sameContent(own, this.text, line++)) return false;
    }
    return line === span.end;
  }
}

/** Newest first: all back to before a step, that step alone taken back, and an agent's change alone taken back. */
function earlierStates(strands: readonly Strand[]): States[] {
  const steps = new Set<number>();
  for (const strand of strands) {
    if (strand.state?.mark) steps.add(strand.state.mark.step);
    for (let [past, n] = [strand.past, 0]; past && n < STEPS_TRIED; past = past.earlier, n++) steps.add(past.step);
  }
  const where = (stateOf: (strand: Strand) => State | undefined): States =>
    new Map(strands.flatMap((strand) => (stateOf(strand) === strand.state ? [] : [[strand, stateOf(strand)]])));
  const newestFirst = [...steps].toSorted((a, b) => b - a);
  return [...new Set([...newestFirst.slice(0, STEPS_TRIED), ...newestFirst.slice(-1)])]
    .flatMap((step) => [
      where((strand) => stateBefore(strand, step)),
      where((strand) => (strand.past?.step === step ? stateBefore(strand, step) : strand.state)),
      where(({ state }) => (state?.mark?.record !== undefined && state.mark.step === step ? state.before : state)),
    ])
    .filter((states) => states.size > 0);
}

function wordsIn(lines: Lines, { start, end }: Span = lines.all): string[] {
  const texts: string[] = [];
  for (let line = start; line < end; line++) if (lines.hasWords(line)) texts.push(lines.text(line));
  return texts;
}
