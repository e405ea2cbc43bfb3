import { pairTheRest } from "./align.ts";
import { type Classes, classify, doubleWidth, inOrderOnly, NONE, uniquePartners } from "./line-classes.ts";
import type { Lines } from "./lines.ts";
import { clamp, countWhile, type Hunk, lengthOf, type Span, widen } from "./span.ts";
import { trim } from "./trim.ts";

/** Lines in a row that are in both texts. Lists of runs are in the order of the new text. */
export interface Run {
  /** Where it starts in each text. */
  readonly before: number;
  readonly after: number;
  readonly length: number;
  /** The text is the same, but the surroundings allow another reading of which line is which. */
  readonly doubtful?: boolean;
  /** It changed its order with other lines. */
  readonly moved?: boolean;
}

/** The unchanged lines on each side of the changes that are looked at first. */
const MARGIN = 64;
/** The most lines in a row that are tried as a landmark. */
const WIDEST_LANDMARK = 32;

/**
 * Which line of the new text is which line of the old, moves included, in time linear in their length.
 *
 * A landmark is a line, or some lines in a row, that occurs once in each text. The two ends are landmarks too. Any other
 * line is placed by an unbroken stretch that leads to it from a landmark above, or from one below. If the two disagree
 * the one above wins, since a line mostly belongs to the heading over it, but the result is doubtful.
 */
export function trace(before: Lines, after: Lines, region: Hunk = { before: before.all, after: after.all }): Run[] {
  const core = trim(before, after, region);
  if (lengthOf(core.before) + lengthOf(core.after) === 0) return runsAround([], region);
  if (lengthOf(region.before) * lengthOf(region.after) <= 1) return [];

  for (let margin = MARGIN; ; margin *= 16) {
    const near = {
      before: clamp(widen(core.before, margin), region.before),
      after: clamp(widen(core.after, margin), region.after),
    };
    const [above, below] = [near.before.start > region.before.start, near.before.end < region.before.end];
    const pairing = new Pairing(before, after, near);
    // Doubt that reaches the margin's edge may go on beyond it.
    if ((above && !pairing.keepsFirstLine()) || (below && !pairing.keepsLastLine())) continue;
    const outside = runsAround([near], region);
    return [...outside.slice(0, above ? 1 : 0), ...pairing.runs(near), ...outside.slice(above ? 1 : 0)];
  }
}

/** The lines of the region that the hunks leave alone. */
export function runsAround(hunks: readonly Hunk[], region: Hunk): Run[] {
  const runs: Run[] = [];
  let [before, after] = [region.before.start, region.after.start];
  for (const hunk of hunks) {
    if (hunk.before.start > before) runs.push({ before, after, length: hunk.before.start - before });
    [before, after] = [hunk.before.end, hunk.after.end];
  }
  if (region.before.end > before) runs.push({ before, after, length: region.before.end - before });
  return runs;
}

/** The run that has all of these old lines. The runs must be in the order of the old text. */
export function runHolding(runs: readonly Run[], { start, end }: Span): Run | undefined {
  const run = runs[countWhile(runs, ({ before }) => before <= start) - 1];
  return run && end <= run.before + run.length ? run : undefined;
}

/** The change as hunks, in which a moved run is deleted and inserted. */
export function hunksBetween(runs: readonly Run[], region: Hunk): Hunk[] {
  const hunks: Hunk[] = [];
  let [before, after] = [region.before.start, region.after.start];
  const end: Run = { before: region.before.end, after: region.after.end, length: 0 };
  for (const run of [...runs, end]) {
    if (run.moved) continue;
    if (run.before > before || run.after > after)
      hunks.push({ before: { start: before, end: run.before }, after: { start: after, end: run.after } });
    [before, after] = [run.before + run.length, run.after + run.length];
  }
  return hunks;
}

/** Indexes count from 0. */
class Pairing {
  private readonly classes: Classes;
  /** For each old line, its new index; and the other way. */
  private readonly partners: Int32Array;
  private readonly owners: Int32Array;
  private readonly doubts: Uint8Array;
  /** For a line that only one landmark places: the step that leads away from that landmark. */
  private readonly openSides: Int8Array;

  constructor(before: Lines, after: Lines, region: Hunk) {
    const classes = (this.classes = classify(before, after, region));
    this.partners = new Int32Array(classes.old.length).fill(NONE);
    this.owners = new Int32Array(classes.new.length).fill(NONE);
    this.doubts = new Uint8Array(classes.old.length);

    this.openSides = new Int8Array(classes.old.length);

    let wide = classes;
    for (let width = 1; width <= WIDEST_LANDMARK && this.hasLinesToPair(); width *= 2) {
      if (width > 1) wide = doubleWidth(wide, width / 2);
      this.spreadFrom(uniquePartners(wide), width);
    }
    for (const step of [1, -1]) this.doubtOpenEnds(step);
    this.doubtLoneJumps((i) => before.hasWords(region.before.start + i));
    if (this.hasLinesToPair()) this.guessTheRest();
  }

  keepsFirstLine(): boolean {
    return this.partners[0] === 0 && !this.doubts[0];
  }

  keepsLastLine(): boolean {
    return this.partners.at(-1) === this.owners.length - 1 && !this.doubts.at(-1);
  }

  runs(region: Hunk): Run[] {
    const { owners, doubts } = this;
    const inOrder = inOrderOnly(this.partners);
    const runs: Run[] = [];
    for (let start = 0, end = 1; start < owners.length; start = end++) {
      const first = owners[start]!;
      if (first === NONE) continue;
      while (owners[end] === first + end - start && doubts[owners[end]!] === doubts[first]) end++;
      runs.push({
        before: region.before.start + first,
        after: region.after.start + start,
        length: end - start,
        doubtful: doubts[first] === 1,
        moved: inOrder[first] === NONE,
      });
    }
    return runs;
  }

  private hasLinesToPair(): boolean {
    const { classes, partners, owners } = this;
    const isLeft = new Uint8Array(partners.length + owners.length);
    for (let i = 0; i < partners.length; i++) if (partners[i] === NONE) isLeft[classes.old[i]!] = 1;
    return owners.some((owner, j) => owner === NONE && isLeft[classes.new[j]!] === 1);
  }

  private canPair(i: number, j: number): boolean {
    return this.partners[i] === NONE && this.owners[j] === NONE && this.classes.old[i] === this.classes.new[j];
  }

  private spreadFrom(found: Int32Array, width: number): void {
    const landmarks = found.map((j, i) => (j !== NONE && this.canPair(i + width - 1, j + width - 1) ? j : NONE));
    const fromAbove = this.spread(landmarks, 1, width === 1);
    const fromBelow = this.spread(landmarks, -1, width === 1);
    for (let i = 0; i < landmarks.length; i++) {
      if (fromAbove[i] === NONE) continue;
      this.claim(i, fromAbove[i]!);
      if (fromBelow[i] === NONE) this.openSides[i] = 1;
      else if (fromBelow[i] !== fromAbove[i]) this.doubts[i] = 1;
    }
    for (let i = 0; i < landmarks.length; i++) {
      if (fromAbove[i] !== NONE || fromBelow[i] === NONE) continue;
      this.claim(i, fromBelow[i]!);
      this.openSides[i] = -1;
    }
  }

  /** Where the nearest landmark in one direction puts each line. */
  private spread(landmarks: Int32Array, step: 1 | -1, fromTheEnd: boolean): Int32Array {
    const places = new Int32Array(landmarks.length);
    let next = !fromTheEnd ? NONE : step === 1 ? 0 : this.owners.length - 1;
    for (let i = step === 1 ? 0 : places.length - 1; i >= 0 && i < places.length; i += step) {
      const place = landmarks[i] === NONE ? next : landmarks[i]!;
      places[i] = place !== NONE && this.canPair(i, place) ? place : NONE;
      next = places[i] === NONE ? NONE : place + step;
    }
    return places;
  }

  private claim(i: number, j: number): void {
    const rival = this.owners[j]!;
    if (rival !== NONE) this.doubts[rival] = 1;
    else {
      this.partners[i] = j;
      this.owners[j] = i;
    }
  }

  /**
   * Repeated lines next to a change are doubtful if a line like one of them came or went in that change.
   * So are those below a new block, since they may be its own last lines.
   */
  private doubtOpenEnds(step: number): void {
    const { classes, partners, owners, openSides, doubts } = this;
    const isOpen = (i: number): boolean => openSides[i] === step && partners[i] !== NONE;
    for (let end = 0; end < partners.length; end++) {
      if (!isOpen(end) || (isOpen(end + step) && partners[end + step] === partners[end]! + step)) continue;
      let neighbour = end + step;
      while (partners[neighbour] === NONE) neighbour += step;
      let rival = (partners[neighbour] ?? (step === 1 ? owners.length : -1)) - step;
      const stretch = new Set<number>();
      for (let i = end; isOpen(i) && partners[i]! - i === partners[end]! - end; i -= step) stretch.add(i);
      const texts = new Set([...stretch].map((i) => classes.old[i]));
      let hasRival = false;
      for (; owners[rival] === NONE; rival -= step) hasRival ||= texts.has(classes.new[rival]);
      if (owners[partners[end]! + step] === NONE)
        for (let i = end + step; i !== neighbour; i += step) hasRival ||= texts.has(classes.old[i]);
      const endsNewBlock = step === -1 && [1, 2, 3].every((above) => owners[partners[end]! - above] === NONE);
      if (hasRival || endsNewBlock) for (const i of stretch) doubts[i] = 1;
    }
  }

  /** A line that jumped with neither neighbour may as well have been deleted here and typed there. */
  private doubtLoneJumps(hasWords: (i: number) => boolean): void {
    const { partners, doubts } = this;
    const sure: number[] = [];
    for (let i = 0; i < partners.length; i++) if (partners[i] !== NONE && !doubts[i]) sure.push(i);
    for (let k = 0; k < sure.length; k++) {
      const [above, i, below] = [sure[k - 1], sure[k]!, sure[k + 1]];
      const j = partners[i]!;
      const upper = above === undefined ? -Infinity : partners[above]!;
      const lower = below === undefined ? Infinity : partners[below]!;
      const hasCompany = (above === i - 1 && upper === j - 1) || (below === i + 1 && lower === j + 1);
      if (hasCompany || (upper < j && j < lower)) continue;
      // A closing brace below it could be anyone's.
      if (partners[i + 1] !== j + 1 || !hasWords(i + 1)) doubts[i] = 1;
    }
  }

  private guessTheRest(): void {
    const guesses = this.partners.slice();
    pairTheRest(this.classes, guesses);
    for (let i = 0; i < guesses.length; i++) {
      if (guesses[i] === this.partners[i]) continue;
      this.claim(i, guesses[i]!);
      this.doubts[i] = 1;
    }
  }
}
