import { Lines } from "../../text/lines.ts";
import { slackOf, slid } from "../../text/slide.ts";
import { countWhile, type Hunk, includes, lengthOf, type Span } from "../../text/span.ts";
import { hunksBetween, type Run, runsAround, trace } from "../../text/trace.ts";
import { rewindPlaces, rewindWhole } from "./rewind.ts";
import {
  isPresent,
  type Mark,
  newStrand,
  nextWeave,
  splitAt,
  startsOf,
  type State,
  type Strand,
  type Weave,
  withState,
} from "./weave.ts";

/** Takes in what no agent did, as one step. `known` are the hunks that lead to the text, where a record has them. */
export function follow(earlier: Weave, text: Lines, known?: readonly Hunk[]): Weave {
  if (earlier.text.sameBytes(text)) return earlier.text === text ? earlier : { ...earlier, text };
  const weave = withEndingsOf(text, earlier);
  const whole = rewindWhole(weave, text);
  if (whole) return whole;

  const runs = known ? runsAround(known, between(weave.text, text)) : trace(weave.text, text);
  const rewound = rewindPlaces(weave, text, hunksBetween(runs, between(weave.text, text)));
  const strands = new Typing(
    rewound ?? weave,
    text,
    rewound ? trace(rewound.text, text) : runs,
    weave.step + 1,
  ).weave();
  return nextWeave(weave, text, strands);
}

const between = (before: Lines, after: Lines): Hunk => ({ before: before.all, after: after.all });

const agentsMarkOf = (strand: Strand | undefined): Mark | undefined =>
  strand?.state?.mark?.record === undefined ? undefined : strand.state.mark;

/** Weaves in the lines that the person wrote, removed and moved. */
class Typing {
  private readonly text: Lines;
  private readonly step: number;
  private readonly hunks: readonly Hunk[];
  private readonly moves: readonly Run[];
  private readonly strands: readonly Strand[];
  private readonly starts: readonly number[];
  private readonly doubts: readonly Span[];
  /** The strands that went along with moved lines. */
  private readonly carried = new Map<Run, Strand[]>();
  private readonly woven: Strand[] = [];

  constructor({ text, strands }: Weave, after: Lines, runs: readonly Run[], step: number) {
    const oldSpanOf = ({ before, length }: Run): Span => ({ start: before, end: before + length });
    this.text = text;
    this.step = step;
    this.moves = runs.filter(({ moved, doubtful }) => moved && !doubtful);
    const traced = hunksBetween(runs, between(text, after));
    this.hunks = this.moves.length > 0 ? traced : outsideChanges(strands, traced, slackOf(text, after, traced));
    this.doubts = runs
      .filter(({ doubtful, moved }) => doubtful && !moved)
      .map(oldSpanOf)
      .toSorted((a, b) => a.start - b.start);
    const spans = [...this.hunks.map(({ before }) => before), ...this.moves.map(oldSpanOf), ...this.doubts];
    this.strands = splitAt(
      strands,
      spans.flatMap(({ start, end }) => [start, end]),
    );
    this.starts = startsOf(this.strands);
    for (const run of this.moves) this.carried.set(run, this.strandsOf(oldSpanOf(run)));
  }

  weave(): Strand[] {
    const { strands, starts } = this;
    const away = new Set([...this.carried.values()].flat());
    const pass = (i: number): void => {
      const strand = strands[i]!;
      const isInDoubt =
        includes(this.doubts, starts[i]!) && (isPresent(strand) || includes(this.doubts, starts[i]! - 1));
      this.woven.push(away.has(strand) ? this.changed(i, undefined) : isInDoubt ? this.doubted(i) : strand);
    };
    let [next, nextMove] = [0, 0];
    for (const { before, after } of this.hunks) {
      while (starts[next]! < before.start) pass(next++);
      // What is typed where lines were deleted may be those lines again.
      const deletionEnd = lengthOf(before) === 0 ? this.endOfDeletion(next) : next;
      const doubtDeletion = (): void => {
        for (; next < deletionEnd; next++)
          this.woven.push(away.has(strands[next]!) ? this.changed(next, undefined) : this.doubted(next));
      };
      if (before.start > 1) doubtDeletion();
      const firstMove = nextMove;
      while ((this.moves[nextMove]?.after ?? Infinity) < after.end) nextMove++;
      const arrivals = this.moves.slice(firstMove, nextMove);
      const typed = { left: (arrivals[0]?.after ?? after.end) - after.start };
      for (; starts[next]! < before.end; next++) {
        if (away.has(strands[next]!)) pass(next);
        else this.remove(next, before, typed);
      }
      this.type(typed.left);
      for (const [i, run] of arrivals.entries()) {
        for (const strand of this.carried.get(run)!)
          this.woven.push({ ...strand, past: { step: this.step, state: undefined } });
        this.type((arrivals[i + 1]?.after ?? after.end) - run.after - run.length);
      }
      doubtDeletion();
    }
    while (next < strands.length) pass(next++);
    return this.woven;
  }

  /** Past the absent strands from here on, unless the line below them took their place. */
  private endOfDeletion(index: number): number {
    const { strands } = this;
    let end = index;
    while (strands[end] && !isPresent(strands[end]!)) end++;
    const below = strands[end]?.state?.mark;
    return below && strands.slice(index, end).some(({ state }) => state?.mark === below) ? index : end;
  }

  /** Typed lines pair off with those that they replace, so that each belongs to the change that it stands in. */
  private remove(index: number, removed: Span, typed: { left: number }): void {
    const strand = this.strands[index]!;
    if (!isPresent(strand)) {
      this.woven.push(this.starts[index]! > removed.start ? this.doubted(index) : strand);
      return;
    }
    const mark = { step: this.step };
    const count = this.starts[index + 1] === removed.end ? typed.left : Math.min(typed.left, strand.count);
    this.woven.push(this.changed(index, { isPresent: false, mark, before: strand.state }));
    this.type(count, mark);
    typed.left -= count;
  }

  private type(count: number, mark: Mark = { step: this.step }): void {
    if (count > 0) this.woven.push(newStrand(count, { isPresent: true, mark }, this.step));
  }

  private changed(index: number, state: State | undefined): Strand {
    return withState(this.strands[index]!, state, this.step, this.text, this.starts[index]!);
  }

  private doubted(index: number): Strand {
    const strand = this.strands[index]!;
    const { state } = strand;
    return agentsMarkOf(strand) && !state!.isDoubtful ? this.changed(index, { ...state!, isDoubtful: true }) : strand;
  }

  /** With the lines that the first of them replaced. */
  private strandsOf({ start, end }: Span): Strand[] {
    const { strands, starts } = this;
    const first = countWhile(starts, (line) => line <= start) - 1;
    const replaces = agentsMarkOf(strands[first]) !== undefined;
    const from = replaces ? countWhile(starts, (line) => line < start) : first;
    return strands.slice(
      from,
      countWhile(starts, (line) => line < end),
    );
  }
}

/** A line typed beside its twin at the edge of an agent's change can be traced as if it were inside. */
function outsideChanges(
  strands: readonly Strand[],
  hunks: readonly Hunk[],
  slack: readonly { up: number; down: number }[],
): Hunk[] {
  const starts = startsOf(strands);
  const markAt = (line: number): Mark | undefined => agentsMarkOf(strands[countWhile(starts, (at) => at <= line) - 1]);
  const isInside = (gap: number): boolean => markAt(gap) !== undefined && markAt(gap) === markAt(gap - 1);
  let floor = 0;
  return hunks.map((hunk, i) => {
    const { up, down } = slack[i]!;
    const gap = hunk.before.start;
    const ceiling = hunks[i + 1]?.before.start ?? Infinity;
    const moves = lengthOf(hunk.before) === 0 && isInside(gap) ? [-up, down] : [];
    const by = moves.find((each) => gap + each > floor && gap + each < ceiling && !isInside(gap + each)) ?? 0;
    floor = hunk.before.end + by;
    return slid(hunk, by);
  });
}

/** A whole text can change its endings, as when an Emacs buffer (always LF) is saved as CRLF and closed. */
function withEndingsOf(text: Lines, weave: Weave): Weave {
  const [was, now] = [soleEnding(weave.text), soleEnding(text)];
  if (!was || !now || was === now) return weave;
  const converted = ({ bytes }: Lines): Buffer =>
    Buffer.from(bytes.toString("latin1").replaceAll(/\r?\n/g, now), "latin1");
  const strands = weave.strands.map((strand) =>
    strand.lines ? { ...strand, lines: Lines.ofPiece(converted(strand.lines)) } : strand,
  );
  return { ...weave, strands, text: Lines.ofFile(converted(weave.text)) };
}

function soleEnding({ bytes }: Lines): string | undefined {
  if (!bytes.includes("\r\n")) return bytes.includes("\n") ? "\n" : undefined;
  return /(?<!\r)\n/.test(bytes.toString("latin1")) ? undefined : "\r\n";
}
