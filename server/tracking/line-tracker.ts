import { Lines } from "../text/lines.ts";
import { countWhile, lengthOf, type Span } from "../text/span.ts";
import { Column } from "./column.ts";
import type { Step } from "./step.ts";

/** Lasts while a line's text does, wherever the line moves. Identities rise, so they also tell the time. */
export type Identity = number;

/** Enough of a line to tell whether an anchor fits it. */
export interface Likeness {
  readonly hash: number;
  readonly head: string;
}

/** What is remembered of a line that has changed or gone. */
export interface Remains extends Likeness {
  readonly byCaller: boolean;
  readonly time: number;
  /** The line that now stands where it stood. Nothing at the end of the file. */
  readonly successor: Identity | undefined;
  /** The successor is this line, changed. */
  readonly isHeir: boolean;
}

export const HEAD_LENGTH = 120;
/** Most steps are followed by a few searches, which cost less than sorting. */
const SCANS_BEFORE_INDEX = 16;
const MAX_REMAINS = 20_000;
/** Four times its own size, as V8 lets the heap grow fourfold between collections. */
const REMAINS_BYTES = 800;

/**
 * Follows the lines of one file, so that an identical line that slides into another's place is still a different line.
 * Only the latest text is kept, however many versions have gone by.
 */
export class LineTracker {
  lines: Lines = Lines.EMPTY;
  /** Goes up with each step. */
  version = 0;
  /** The next identity. Whatever has a time of at least this happened later than now. */
  now: number = 1;
  /** Some lines left no remains, to save memory. */
  lacksRemains = false;
  readonly remains: Map<Identity, Remains> = new Map();
  private readonly identities = new Column();
  private readonly doubtedAt = new Column();
  private readonly movedAt = new Column();
  /** Stretches of rising identities, sorted by identity. */
  private index: { identity: Identity; line: number; length: number }[] | undefined;
  private scans = 0;

  get bytesHeld(): number {
    const columns = this.identities.bytesHeld + this.doubtedAt.bytesHeld + this.movedAt.bytesHeld;
    return this.lines.bytes.length + 4 * this.lines.count + columns + REMAINS_BYTES * this.remains.size;
  }

  identityAt(line: number): Identity {
    return this.identities.at(line);
  }

  identitiesOf(span: Span): Uint32Array {
    return this.identities.copyOf(span);
  }

  /** `guess` is where it probably is, which saves the search. */
  lineOf(identity: Identity, guess = 0): number | undefined {
    if (this.identityAt(guess) === identity) return guess;
    if (this.remains.has(identity)) return undefined;
    if (this.scans++ < SCANS_BEFORE_INDEX) return this.identities.lineWith(identity);
    const index = (this.index ??= this.buildIndex());
    const stretch = index[countWhile(index, (each) => each.identity <= identity) - 1];
    const offset = identity - (stretch?.identity ?? 0);
    return stretch && offset < stretch.length ? stretch.line + offset : undefined;
  }

  /** Where the line is, or else where it was. */
  placeOf(identity: Identity): number | undefined {
    for (let next: Identity | undefined = identity, hops = 0; hops <= this.remains.size; hops++) {
      if (next === undefined) return this.lines.count;
      const [line, gone]: [number | undefined, Remains | undefined] = [this.lineOf(next), this.remains.get(next)];
      if (line !== undefined || !gone) return line;
      next = gone.successor;
    }
    return undefined;
  }

  isDoubtfulSince(time: number, line: number): boolean {
    return this.doubtedAt.at(line) >= time;
  }

  /** Whether one of two lines has moved away from the other. */
  partedSince(time: number, one: number, other: number): boolean {
    const [first, second] = [this.movedAt.at(one), this.movedAt.at(other)];
    return first !== second && Math.max(first, second) >= time;
  }

  /** Only lines that pass `leavesRemains` are remembered when they go. */
  follow(step: Step, leavesRemains: (line: number) => boolean): void {
    const time = this.now++;
    const going = this.linesGoing(step, leavesRemains);
    for (const column of [this.identities, this.doubtedAt, this.movedAt]) column.follow(step);
    for (const { after } of step.gaps)
      for (let line = after.start; line < after.end; line++) this.identities.set(line, this.now++);
    for (const span of step.doubts) this.doubtedAt.setAll(span, time);
    for (const { after, length, moved } of step.runs)
      if (moved) this.movedAt.setAll({ start: after, end: after + length }, this.now++);

    for (const [line, { identity, place, isHeir }] of going) {
      const successor = this.identityAt(place) || undefined;
      this.remains.set(identity, {
        ...likenessOf(step.before, line),
        byCaller: step.byCaller,
        time,
        successor,
        isHeir,
      });
    }
    for (const identity of this.remains.keys()) {
      if (this.remains.size <= MAX_REMAINS) break;
      this.remains.delete(identity);
      this.lacksRemains = true;
    }
    this.lines = step.after;
    this.version++;
    this.scans = 0;
    this.index = undefined;
  }

  /** Lines that an undo brings back are the same lines again. */
  restore(start: number, identities: Uint32Array): void {
    for (const [i, identity] of identities.entries()) {
      this.identities.set(start + i, identity);
      this.remains.delete(identity);
    }
    this.index = undefined;
  }

  /** An identity for a line that went before the tracker had the text. */
  invent({ hash, head }: Likeness, place: number): Identity {
    const [time, successor] = [this.now, this.identityAt(place) || undefined];
    this.remains.set(time, { hash, head, byCaller: false, time, successor, isHeir: false });
    return this.now++;
  }

  private linesGoing(step: Step, leavesRemains: (line: number) => boolean): Map<number, Going> {
    const going = new Map<number, Going>();
    for (const hunks of [step.gaps, step.rewrites]) {
      for (const { before, after } of hunks) {
        const isHeir = lengthOf(before) === lengthOf(after);
        for (let line = before.start; line < before.end; line++) {
          if (hunks === step.gaps ? !leavesRemains(line) : !going.has(line)) continue;
          const place = after.start + (isHeir ? line - before.start : 0);
          if (going.size < MAX_REMAINS) going.set(line, { identity: this.identityAt(line), place, isHeir });
          else this.lacksRemains = true;
        }
      }
    }
    return going;
  }

  private buildIndex(): NonNullable<LineTracker["index"]> {
    const index = [];
    const { count } = this.lines;
    for (let line = 1, end = 2; line <= count; line = end++) {
      const identity = this.identityAt(line);
      while (this.identityAt(end) === identity + end - line) end++;
      index.push({ identity, line, length: end - line });
    }
    return index.toSorted((a, b) => a.identity - b.identity);
  }
}

interface Going {
  readonly identity: Identity;
  readonly place: number;
  readonly isHeir: boolean;
}

export const likenessOf = (lines: Lines, line: number): Likeness => ({
  hash: lines.hash(line),
  head: lines.head(line, HEAD_LENGTH),
});
