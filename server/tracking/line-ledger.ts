import { align, trim } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { clamp, type Hunk, lengthOf, type Span, union, widen } from "../text/span.ts";

/** The caller was shown the line as it is, or wrote it. */
const KNOWN = 0;
/** Someone else changed text that the caller knew, and the caller has not seen the result. */
const OUTDATED = 0xffff_ffff;

export interface IdentityRun {
  readonly start: number;
  readonly identities: Uint32Array;
}

/**
 * Follows the lines of one file for one caller. Each line has an identity that lasts while its text does,
 * wherever it moves, so an identical line that slides into its place is still a different line.
 * Only the latest text is kept, however many versions have gone by.
 */
export class LineLedger {
  lines: Lines = Lines.EMPTY;
  /** Goes up with each change that someone else made. */
  epoch = 0;
  /** Indexed by line - 1. */
  private identities = new Uint32Array(0);
  /** `KNOWN`, `OUTDATED`, or the epoch since which the line has been as it is, unseen. */
  private unseenSince = new Uint32Array(0);
  private nextIdentity = 1;

  get bytesHeld(): number {
    return this.lines.bytes.length + 12 * this.identities.length;
  }

  /** Takes in what others did since the last look. Returns whether they did anything. */
  catchUp(current: Lines): boolean {
    const hunks = current.sameBytes(this.lines) ? [] : align(this.lines, current);
    if (hunks.length === 0) {
      this.lines = current;
      return false;
    }
    this.epoch++;
    const states = hunks.map(({ before }) => (this.knewOf(before) ? OUTDATED : this.epoch));
    this.rebase(current, hunks);
    for (const [i, { after }] of hunks.entries()) {
      if (lengthOf(after) > 0) this.unseenSince.fill(states[i]!, after.start - 1, after.end - 1);
      else {
        // A deletion leaves no line of its own to mark.
        const { start, end } = clamp(widen(after, 1), current.all);
        for (let at = start - 1; at < end - 1; at++) this.unseenSince[at] = Math.max(this.unseenSince[at]!, states[i]!);
      }
    }
    return true;
  }

  /** Takes in the caller's own edit, which must start from `lines`. */
  advance({ before, after, hunks }: Plan): void {
    // Filling a new or empty file is the first sight of it.
    this.epoch ||= 1;
    this.rebase(
      after,
      hunks.map((hunk) => trim(before, after, hunk)),
    );
  }

  markKnown({ start, end }: Span): void {
    this.unseenSince.fill(KNOWN, start - 1, end - 1);
  }

  identityAt(line: number): number | undefined {
    return this.identities[line - 1];
  }

  identitiesOf({ start, end }: Span): Uint32Array {
    return this.identities.slice(start - 1, end - 1);
  }

  /** Lines that an undo brings back are the same lines again. */
  restoreIdentities({ start, identities }: IdentityRun): void {
    if (start - 1 + identities.length <= this.identities.length) this.identities.set(identities, start - 1);
  }

  lineOf(identity: number): number | undefined {
    return this.identities.indexOf(identity) + 1 || undefined;
  }

  /** The lines that differ from what the caller was shown, or from the text as it was at the epoch. */
  changedSince(epoch: number, within: Span): Span[] {
    // Epoch 1 is the first sight of the file, so nobody else has changed it yet.
    if (this.epoch <= 1 && epoch >= 1) return [];
    const changed: Span[] = [];
    const { start, end } = clamp(within, this.lines.all);
    const limit = Math.min(epoch, OUTDATED - 1);
    for (let line = start; line < end; line++) {
      if (this.unseenSince[line - 1]! > limit) changed.push({ start: line, end: line + 1 });
    }
    return union(changed);
  }

  private knewOf(span: Span): boolean {
    const { start, end } = lengthOf(span) > 0 ? span : clamp(widen(span, 1), this.lines.all);
    return this.unseenSince.subarray(start - 1, end - 1).some((state) => state === KNOWN || state === OUTDATED);
  }

  /** Lines inside the hunks get new identities and count as known. */
  private rebase(current: Lines, hunks: readonly Hunk[]): void {
    const inPlace = current.count === this.lines.count && hunks.every(({ before, after }) => before.end === after.end);
    if (!inPlace) {
      this.identities = carryOver(this.identities, hunks, current.count);
      this.unseenSince = carryOver(this.unseenSince, hunks, current.count);
    }
    for (const { after } of hunks) {
      for (let line = after.start; line < after.end; line++) this.identities[line - 1] = this.nextIdentity++;
      this.markKnown(after);
    }
    this.lines = current;
  }
}

function carryOver(values: Uint32Array, hunks: readonly Hunk[], count: number): Uint32Array<ArrayBuffer> {
  const moved = new Uint32Array(count);
  let [from, to] = [0, 0];
  for (const { before, after } of hunks) {
    moved.set(values.subarray(from, before.start - 1), to);
    [from, to] = [before.end - 1, Math.min(after.end - 1, count)];
  }
  moved.set(values.subarray(from, from + count - to), to);
  return moved;
}
