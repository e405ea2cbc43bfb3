import { align } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import { addTo } from "../text/maps.ts";
import { withSlack } from "../text/slide.ts";
import { countWhile, type Hunk, includes, joinHunks, lengthOf, type Span, union } from "../text/span.ts";
import { hunksBetween, runsAround, trace } from "../text/trace.ts";
import { isUnreviewed } from "./operation.ts";
import { isPresent, joined, type LineRun, startsOf, type Weave } from "./weave.ts";

/** For each line of a weave, present or absent: the line of a new text that it is, or 0. Negative if it changed places. */
export type Partners = Int32Array;

/** A diff of an undo can fall into pieces, with blank lines and braces between them. */
const NEARBY = 8;
/** Past this many pairs of lines, a plain diff stands in for the search for the likeliest reading. */
const MOST_PAIRS = 1_000_000;

/** How a line of the new text has found its partner, if it has. */
const [STAYED, MOVED] = [1, 2];

/** Finds a weave's lines in a new text. Text that comes back, by a redo, a stash or a merge, is the lines that it was. */
export class Matcher {
  readonly partners: Partners;
  /** Lines of the old text that may be either of two copies in the new. */
  readonly doubts: Span[] = [];
  /** The lines of each text that changed places. They stay where they are only if they are absent lines coming back. */
  private moved: Record<keyof Hunk, readonly Span[]> = { before: [], after: [] };
  private readonly weave: Weave;
  private readonly text: Lines;
  private readonly starts: readonly number[];
  /** Where each run starts among all the lines of the weave, from 0. */
  private readonly offsets: number[] = [0];

  constructor(weave: Weave, text: Lines) {
    this.weave = weave;
    this.text = text;
    this.starts = startsOf(weave.runs);
    for (const { count } of weave.runs) this.offsets.push(this.offsets.at(-1)! + count);
    this.partners = new Int32Array(this.offsets.at(-1)!);
  }

  /** For an edit: what its hunks remove is gone, and what they add may be absent lines, to the byte. */
  byPlan(hunks: readonly Hunk[]): this {
    this.pairAround(hunks);
    for (const hunk of hunks) if (lengthOf(hunk.after) > 0) this.read(hunk, { onlyAbsent: true });
    return this;
  }

  /** For a text whose making nobody saw. */
  byLooks(): this {
    const [before, after] = [this.weave.text, this.text];
    const traced = trace(before, after);
    const hunks = hunksBetween(traced, { before: before.all, after: after.all });
    this.pairAround(hunks);
    const moves = traced.filter(({ moved, doubtful }) => moved && !doubtful);
    const movedOn = (side: "before" | "after"): Span[] =>
      union(moves.map((run) => ({ start: run[side], end: run[side] + run.length })));
    this.moved = { before: movedOn("before"), after: movedOn("after") };
    let next = 0;
    for (const region of joinHunks(withSlack(before, after, hunks), NEARBY)) {
      const first = next;
      while (hunks[next] && hunks[next]!.before.end <= region.before.end) next++;
      const isSmall = lengthOf(this.cellsOf(region.before)) * lengthOf(region.after) <= MOST_PAIRS;
      for (const each of isSmall ? [region] : hunks.slice(first, next)) this.read(each, { onlyAbsent: false });
    }
    if (!before.finalNewline && before.count > 0) this.preferSameEnding(this.offsetOf(before.count));
    if (!after.finalNewline && after.count > 0) this.preferSameEnding(this.partners.indexOf(after.count));

    const taken = new Uint8Array(after.count + 1);
    for (const line of this.partners) taken[line] = STAYED;
    for (const { before: start, length, moved, doubtful } of traced)
      if (doubtful && !moved) this.doubts.push({ start, end: start + length });
    for (const run of moves)
      for (let i = 0; i < run.length; i++) this.move(this.offsetOf(run.before + i), run.after + i, taken);
    for (const { before: from, after: to, length } of moves) {
      this.extendMove(this.offsetOf(from), to, -1, taken);
      this.extendMove(this.offsetOf(from + length - 1), to + length - 1, 1, taken);
    }
    this.findStrays(taken);
    return this;
  }

  /** An edit that adds or removes a final newline replaces a line by its twin. Only the ending tells the two apart. */
  private preferSameEnding(offset: number): void {
    const { partners, text } = this;
    const line = partners[offset];
    const hasEnding = (lines: Lines, at: number): boolean => at < lines.count || lines.finalNewline;
    const isExact = ({ lines, line: at }: Cell): boolean =>
      hasEnding(lines, at) === hasEnding(text, line!) && lines.sameContent(at, text, line!);
    if (!line || isExact(this.cellAt(offset)!)) return;
    for (const step of [-1, 1]) {
      for (let i = offset + step; partners[i] === 0; i += step) {
        const cell = this.cellAt(i)!;
        if (cell.run.edits.length === 0 || !isExact(cell)) continue;
        [partners[offset], partners[i]] = [0, line];
        return;
      }
    }
  }

  private pairAround(hunks: readonly Hunk[]): void {
    const { runs, text } = this.weave;
    let index = 0;
    for (const { before, after, length } of runsAround(hunks, { before: text.all, after: this.text.all })) {
      for (let line = before; line < before + length; line++) {
        while (!isPresent(runs[index]!) || this.starts[index + 1]! <= line) index++;
        this.partners[this.offsets[index]! + line - this.starts[index]!] = line + after - before;
      }
    }
  }

  private offsetOf(line: number): number {
    const index = countWhile(this.starts, (start) => start <= line) - 1;
    return this.offsets[index]! + line - this.starts[index]!;
  }

  /** The offsets of these lines of the old text, with the absent ones at their edges. */
  private cellsOf({ start, end }: Span): Span {
    return { start: start > 1 ? this.offsetOf(start - 1) + 1 : 0, end: this.offsetOf(end) };
  }

  private indexAt(offset: number): number {
    return countWhile(this.offsets, (each) => each <= offset) - 1;
  }

  private cellAt(offset: number): Cell | undefined {
    const index = this.indexAt(offset);
    const run = this.weave.runs[index];
    const line = run && offset - this.offsets[index]! + (run.lines ? 1 : this.starts[index]!);
    return run && { run, lines: run.lines ?? this.weave.text, line: line! };
  }

  /** Pairs the lines of one region afresh, if the weave knows anything there that a diff does not. */
  private read({ before, after }: Hunk, { onlyAbsent }: { onlyAbsent: boolean }): void {
    const { start, end } = this.cellsOf(before);
    const runs = this.weave.runs.slice(this.indexAt(start), this.indexAt(end - 1) + 1);
    if (start === end || !runs.some((run) => run.lines || (!onlyAbsent && run.edits.length > 0))) return;
    const cells = Array.from({ length: end - start }, (_, i) => this.cellAt(start + i)!);
    const keyOf = (lines: Lines, line: number): string =>
      (onlyAbsent ? lines.raw({ start: line, end: line + 1 }) : lines.content(line)).toString("latin1");
    const classes = new Map<string, number>();
    const wanted = Array.from({ length: lengthOf(after) }, (_, i) => {
      const key = keyOf(this.text, after.start + i);
      return classes.set(key, classes.get(key) ?? i).get(key)!;
    });
    const had = cells.map(({ run, lines, line }) =>
      isPresent(run) && (onlyAbsent || includes(this.moved.before, line))
        ? -1
        : (classes.get(keyOf(lines, line)) ?? -1),
    );
    const isMoved = wanted.map((_, j) => includes(this.moved.after, after.start + j));
    const canPair = (i: number, j: number): boolean =>
      had[i] === wanted[j] && !(isMoved[j] && isPresent(cells[i]!.run));
    this.partners.fill(0, start, end);
    const pairs =
      cells.length * wanted.length > MOST_PAIRS
        ? this.diffed(cells, after).filter(([i, j]) => canPair(i, j))
        : likeliestPairs(
            [this.cellAt(start - 1), ...cells, this.cellAt(end)].map((cell) => cell?.run),
            wanted.map((_, j) => (this.text.hasWords(after.start + j) ? COST.newLine : COST.newBlank)),
            canPair,
          );
    for (const [i, j] of pairs) this.partners[start + i] = after.start + j;
  }

  private diffed(cells: readonly Cell[], after: Span): Pair[] {
    const all = joined(cells.map(pieceOf), "\n");
    const region = { before: all.all, after };
    return runsAround(align(all, this.text, region), region).flatMap((run) =>
      Array.from({ length: run.length }, (_, i): Pair => [run.before - 1 + i, run.after - after.start + i]),
    );
  }

  private move(offset: number, line: number, taken: Uint8Array): boolean {
    const cell = this.partners[offset] === 0 && taken[line] === 0 ? this.cellAt(offset) : undefined;
    if (!cell?.lines.sameContent(cell.line, this.text, line)) return false;
    this.partners[offset] = -line;
    taken[line] = MOVED;
    return true;
  }

  /** An agent's closing brace goes with its block, though a diff may have given the brace's new line to an older twin. */
  private extendMove(offset: number, line: number, step: 1 | -1, taken: Uint8Array): void {
    const { partners, text } = this;
    if (partners[offset] !== -line) return;
    let far = line;
    while (far - step >= 1 && far - step <= text.count && taken[far - step] !== STAYED) far -= step;
    for (let i = step; partners[offset + i] === 0 && line + i >= 1 && line + i <= text.count; i += step) {
      const cell = this.cellAt(offset + i)!;
      if (cell.run.edits.length === 0 || !cell.lines.sameContent(cell.line, text, line + i)) return;
      if (taken[line + i] === STAYED && taken[far] === 0 && text.sameContent(far, text, line + i)) {
        [partners[partners.indexOf(line + i)], taken[far], taken[line + i]] = [far, STAYED, 0];
        far += step;
      }
      if (!this.move(offset + i, line + i, taken)) return;
    }
  }

  /** A merge can put the lines of two branches in another order than the weave has them, and a paste can come late. */
  private findStrays(taken: Uint8Array): void {
    const { partners, text } = this;
    if (!taken.includes(0, 1)) return;
    const strays = new Map<string, { offset: number; near: number }[]>();
    let near = 0;
    for (const [index, { edits, count }] of this.weave.runs.entries()) {
      const isWanted = edits.some(({ dormant }) => dormant !== "reverted");
      for (let offset = this.offsets[index]!; offset < this.offsets[index]! + count; offset++) {
        if (partners[offset]! > 0) near = partners[offset]!;
        const cell = isWanted && partners[offset] === 0 ? this.cellAt(offset)! : undefined;
        if (cell?.lines.hasWords(cell.line)) addTo(strays, cell.lines.text(cell.line), { offset, near });
      }
    }
    const copies = new Map<string, number>();
    for (let line = 1; strays.size > 0 && line <= text.count; line++)
      if (strays.has(text.text(line))) copies.set(text.text(line), (copies.get(text.text(line)) ?? 0) + 1);
    for (let line = 1; strays.size > 0 && line <= text.count; line++) {
      const [stray, twin] = taken[line] ? [] : (strays.get(text.text(line)) ?? []);
      if (!stray || twin || copies.get(text.text(line))! > 1) continue;
      // One line far from its place may be the person's own, which only reads the same.
      const hasCompany = [1, 2].some((i) => line + i <= text.count && strays.has(text.text(line + i)));
      if (!(Math.abs(line - stray.near) <= NEARBY || hasCompany) || !this.move(stray.offset, line, taken)) continue;
      for (const step of [1, -1]) for (let i = step; this.move(stray.offset + i, line + i, taken); i += step);
    }
  }
}

/** One line of a weave, and where its text is. */
interface Cell {
  readonly run: LineRun;
  readonly lines: Lines;
  readonly line: number;
}

type Pair = [cell: number, line: number];

const pieceOf = ({ lines, line }: Cell): Lines => Lines.ofPiece(lines.raw({ start: line, end: line + 1 }));

/** What makes a reading unlikely. A hunk mostly comes or goes whole, and a blank line or a brace could be anyone's. */
const COST = { newLine: 1000, newBlank: 150, newInsideHunk: 100, flip: 10, edge: 50, splitHunk: 200 };

/**
 * The cheapest way to read some new lines as lines of the weave. `runs` has the run of each of those, between the runs
 * of their two neighbours, and `newCosts` what it costs to take each new line for one that the weave never had.
 */
function likeliestPairs(
  runs: readonly (LineRun | undefined)[],
  newCosts: readonly number[],
  canPair: (cell: number, line: number) => boolean,
): Pair[] {
  const [cells, lines] = [runs.length - 2, newCosts.length];
  const hunks = runs.map((run) => run?.edits.at(-1)?.hunk);
  const isInsideHunk = (gap: number): boolean => hunks[gap] !== undefined && hunks[gap] === hunks[gap + 1];
  const lastLeft = runs.reduce((last, run) => Math.max(last, (run?.lines && run.flippedAt) ?? 0), 0);

  // A state is how many lines of each side have been read, and whether the weave's last one came or went.
  const width = 2 * (lines + 1);
  const costs = new Int32Array((cells + 1) * width).fill(2 ** 30);
  const sources = new Int32Array(costs.length);
  const reach = (from: number, to: number, cost: number): void => {
    if (costs[from]! + cost < costs[to]!) [costs[to], sources[to]] = [costs[from]! + cost, from];
  };
  costs[0] = 0;
  for (let i = 0; i <= cells; i++) {
    const run = i < cells ? runs[i + 1] : undefined;
    const [edge, inside] = isInsideHunk(i) ? [COST.splitHunk, COST.newInsideHunk] : [COST.edge, 0];
    const flipOut = Number(run !== undefined && isPresent(run));
    // A line that came and went between two texts is absent in both, whichever hunks around it come or go.
    const isBystander =
      run?.lines !== undefined && (run.edits.length !== 1 || (!run.edits[0]!.adds && !!run.edits[0]!.dormant));
    const flipIn = 1 - flipOut;
    // Of two lines that read the same, it is likelier an unreviewed one that comes or goes, and else the one that left last.
    const outCost = flipOut * (COST.flip + Number(run?.edits.at(-1)?.dormant !== "away"));
    const inCost =
      flipIn * (COST.flip + 2 * Number(!run?.edits.some(isUnreviewed)) + Number(run?.flippedAt !== lastLeft));
    for (let state = i * width; state < (i + 1) * width; state++) {
      const [j, flipped] = [(state - i * width) >> 1, state & 1];
      const below = state - flipped + width;
      if (run && j < lines && canPair(i, j)) reach(state, below + 2 + flipIn, inCost + (flipIn ^ flipped) * edge);
      if (isBystander) reach(state, state + width, 0);
      else if (run) reach(state, below + flipOut, outCost + (flipOut ^ flipped) * edge);
      if (j < lines) reach(state, state + 2, newCosts[j]! + inside);
      else if (!run && flipped) reach(state, state - 1, edge);
    }
  }

  const pairs: Pair[] = [];
  for (let state = costs.length - 2; state > 0; state = sources[state]!) {
    const [from, to] = [sources[state]! >> 1, state >> 1];
    if (to - from === width / 2 + 1) pairs.push([Math.floor(sources[state]! / width), from % (width / 2)]);
  }
  return pairs;
}
