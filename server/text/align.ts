import { diffArrays } from "diff";
import type { Lines } from "./lines.ts";
import { type Hunk, lengthOf, type Span } from "./span.ts";

/** Beyond this many differing lines a region is reported as changed whole: diffing is quadratic in it. */
const MAX_EDIT_LENGTH = 600;
/** The same bound over all regions of one alignment, in squared differing lines. */
const EFFORT = 4 * MAX_EDIT_LENGTH ** 2;
/** How much of a shifted common tail may instead belong to a run of lines that stayed in place. */
const CONTESTED_TAIL = 100;

/**
 * The regions in which two texts differ, endings aside. Lines outside the hunks are equal. Where several
 * pairings are possible it prefers the one that keeps lines at their numbers.
 */
export function align(before: Lines, after: Lines, region: Hunk = { before: before.all, after: after.all }): Hunk[] {
  const core = trim(before, after, region);
  const sizes = [lengthOf(core.before), lengthOf(core.after)];
  if (sizes.includes(0) || sizes.every((size) => size === 1)) return sizes.some(Boolean) ? [core] : [];

  const tail = sizes[0] === sizes[1] ? 0 : Math.min(CONTESTED_TAIL, region.before.end - core.before.end);
  return new Aligner(before, after, shrink(core, 0, -tail)).hunks();
}

/** The hunk without the lines that its two sides start and end with. */
export function trim(before: Lines, after: Lines, hunk: Hunk): Hunk {
  return trimEnd(before, after, trimStart(before, after, hunk));
}

class Aligner {
  private readonly before: Lines;
  private readonly after: Lines;
  private readonly region: Hunk;
  private readonly oldPrints: Int32Array;
  private readonly newPrints: Int32Array;
  private effortLeft = EFFORT;

  constructor(before: Lines, after: Lines, region: Hunk) {
    this.before = before;
    this.after = after;
    this.region = region;
    this.oldPrints = fingerprints(before, region.before);
    this.newPrints = fingerprints(after, region.after);
  }

  /** A line that is unique on both sides and kept its place is a pin. Only the gaps between pins need a diff. */
  hunks(): Hunk[] {
    const { region, oldPrints, newPrints } = this;
    const [oldRepeats, newRepeats] = [repeated(oldPrints), repeated(newPrints)];
    const gaps: Hunk[] = [];
    const gap = (from: number, to: number): Span => ({ start: from, end: to });
    let next = 0;
    for (let i = 0; i < Math.min(oldPrints.length, newPrints.length); i++) {
      const print = oldPrints[i]!;
      if (!this.equal(i, i) || oldRepeats.has(print) || newRepeats.has(print)) continue;
      if (i > next) {
        gaps.push({
          before: gap(region.before.start + next, region.before.start + i),
          after: gap(region.after.start + next, region.after.start + i),
        });
      }
      next = i + 1;
    }
    gaps.push(shrink(region, next, 0));
    return gaps.flatMap((hunk) => this.diff(trim(this.before, this.after, hunk)));
  }

  /** Both indexes count from the start of the region. */
  private equal(oldIndex: number, newIndex: number): boolean {
    return (
      this.oldPrints[oldIndex] === this.newPrints[newIndex] &&
      this.before.sameContent(this.region.before.start + oldIndex, this.after, this.region.after.start + newIndex)
    );
  }

  private diff(gap: Hunk): Hunk[] {
    const [oldLength, newLength] = [lengthOf(gap.before), lengthOf(gap.after)];
    if (oldLength + newLength === 0) return [];
    if (oldLength * newLength <= 1 || this.effortLeft <= 0) return [gap];

    const indexes = (side: keyof Hunk): number[] =>
      Array.from({ length: lengthOf(gap[side]) }, (_, i) => gap[side].start - this.region[side].start + i);
    const parts = diffArrays(indexes("before"), indexes("after"), {
      comparator: (oldIndex, newIndex) => this.equal(oldIndex, newIndex),
      maxEditLength: MAX_EDIT_LENGTH,
    });
    const differing = parts?.reduce((sum, part) => sum + (part.added || part.removed ? part.count : 0), 0);
    this.effortLeft -= (differing ?? MAX_EDIT_LENGTH) ** 2;
    if (!parts) return [gap];

    const hunks: Hunk[] = [];
    let [oldLine, newLine] = [gap.before.start, gap.after.start];
    let changing = false;
    for (const { added, removed, count } of parts) {
      const from = changing && (added || removed) ? hunks.pop() : undefined;
      const [oldStart, newStart] = [from?.before.start ?? oldLine, from?.after.start ?? newLine];
      if (!added) oldLine += count;
      if (!removed) newLine += count;
      changing = added || removed;
      if (changing) hunks.push({ before: { start: oldStart, end: oldLine }, after: { start: newStart, end: newLine } });
    }
    return hunks;
  }
}

function fingerprints(lines: Lines, span: Span): Int32Array {
  return new Int32Array(lengthOf(span)).map((_, i) => lines.fingerprint(span.start + i));
}

function repeated(prints: Int32Array): Set<number> {
  return new Set(prints.toSorted().filter((print, i, sorted) => print === sorted[i - 1]));
}

function shrink({ before, after }: Hunk, fromStart: number, fromEnd: number): Hunk {
  return {
    before: { start: before.start + fromStart, end: before.end - fromEnd },
    after: { start: after.start + fromStart, end: after.end - fromEnd },
  };
}

const shorterSide = (hunk: Hunk): number => Math.min(lengthOf(hunk.before), lengthOf(hunk.after));

function trimStart(before: Lines, after: Lines, hunk: Hunk): Hunk {
  const most = shorterSide(hunk);
  if (most === 0) return hunk;
  const [old, current] = [before.raw(hunk.before), after.raw(hunk.after)];
  const bytes = commonBlocks(old, current, (side, from, to) => side.subarray(from, to));
  let same = Math.max(0, before.lineAt(before.offset(hunk.before.start) + bytes) - hunk.before.start - 1);
  while (same < most && before.sameContent(hunk.before.start + same, after, hunk.after.start + same)) same++;
  return shrink(hunk, same, 0);
}

function trimEnd(before: Lines, after: Lines, hunk: Hunk): Hunk {
  const most = shorterSide(hunk);
  if (most === 0) return hunk;
  const [old, current] = [before.raw(hunk.before), after.raw(hunk.after)];
  const bytes = commonBlocks(old, current, (side, from, to) => side.subarray(side.length - to, side.length - from));
  let same = Math.max(0, hunk.before.end - before.lineAt(before.offset(hunk.before.end) - bytes) - 1);
  while (same < most && before.sameContent(hunk.before.end - same - 1, after, hunk.after.end - same - 1)) same++;
  return shrink(hunk, 0, same);
}

const BLOCK_SIZES = [65536, 1024];

/** Skips equal bytes a block at a time, which is far faster than comparing line by line. */
function commonBlocks(a: Buffer, b: Buffer, block: (side: Buffer, from: number, to: number) => Buffer): number {
  const most = Math.min(a.length, b.length);
  let same = 0;
  for (const size of BLOCK_SIZES) {
    while (same + size <= most && block(a, same, same + size).equals(block(b, same, same + size))) same += size;
  }
  return same;
}
