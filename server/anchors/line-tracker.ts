import { Lines } from "../text/lines.ts";
import { countWhile, lengthOf, type Span, through } from "../text/span.ts";
import { BEGINNING, type Moment, moment } from "./clock.ts";
import { Column } from "./column.ts";
import type { Step } from "./step.ts";

/** Lasts while a line's text does, wherever the line moves. */
export type Identity = number;

/** Enough of a line to tell whether an anchor fits it. */
export interface LineSketch {
  readonly hash: number;
  readonly head: string;
}

/** What is remembered of a line that has changed or gone. */
export interface Tombstone extends LineSketch {
  readonly byCaller: boolean;
  readonly time: Moment;
  /** The line that now stands where it stood. Nothing at the end of the file. */
  readonly successor: Identity | undefined;
  /** The successor is this line, changed. */
  readonly isReplacement: boolean;
}

export const HEAD_LENGTH = 120;
/** Most steps are followed by a few searches, which cost less than sorting. */
const SCANS_BEFORE_INDEX = 16;
const MAX_TOMBSTONES = 20_000;
/** Four times its own size, as V8 lets the heap grow fourfold between collections. */
const TOMBSTONE_BYTES = 800;

/**
 * Follows the lines of one file, so that an identical line that slides into another's place is still a different line.
 * Only the latest text is kept, however many versions have gone by.
 *
 * - Each line has an identity, and no two have the same.
 * - An identity is either on a line or gone. A gone one that the caller knew has a tombstone, unless `lacksTombstones`.
 * - A line that changes gets a new identity. If it only changed in place, the new one is the old one's replacement.
 */
export class LineTracker {
  lines: Lines = Lines.EMPTY;
  /** When it took its last step. */
  version: Moment = BEGINNING;
  /** Some lines left no tombstone, to save memory. */
  lacksTombstones = false;
  readonly tombstones: Map<Identity, Tombstone> = new Map();
  private nextIdentity: Identity = 1;
  /** The first identity that each step gave out. */
  private readonly births: { identity: Identity; time: Moment }[] = [];
  private readonly identities = new Column();
  private readonly doubtedAt = new Column();
  private readonly movedAt = new Column();
  /** Stretches of rising identities, sorted by identity. */
  private index: { identity: Identity; line: number; length: number }[] | undefined;
  private scans = 0;

  get bytesHeld(): number {
    const columns = this.identities.bytesHeld + this.doubtedAt.bytesHeld + this.movedAt.bytesHeld;
    return (
      this.lines.bytes.length +
      4 * this.lines.count +
      columns +
      50 * this.births.length +
      TOMBSTONE_BYTES * this.tombstones.size
    );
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
    if (this.tombstones.has(identity)) return undefined;
    if (this.scans++ < SCANS_BEFORE_INDEX) return this.identities.lineWith(identity);
    const index = (this.index ??= this.buildIndex());
    const stretch = index[countWhile(index, (each) => each.identity <= identity) - 1];
    const offset = identity - (stretch?.identity ?? 0);
    return stretch && offset < stretch.length ? stretch.line + offset : undefined;
  }

  /** Where the line is, or else where it was. */
  placeOf(identity: Identity): number | undefined {
    for (let next: Identity | undefined = identity, hops = 0; hops <= this.tombstones.size; hops++) {
      if (next === undefined) return this.lines.count;
      const [line, gone]: [number | undefined, Tombstone | undefined] = [this.lineOf(next), this.tombstones.get(next)];
      if (line !== undefined || !gone) return line;
      next = gone.successor;
    }
    return undefined;
  }

  /** What the line has become through the caller's own changes to it. That may be gone too. */
  replacementOf(identity: Identity): Identity {
    let replacement = identity;
    for (let hops = 0; hops < this.tombstones.size; hops++) {
      const gone = this.tombstones.get(replacement);
      if (!gone?.isReplacement || !gone.byCaller || gone.successor === undefined) break;
      replacement = gone.successor;
    }
    return replacement;
  }

  bornAt(line: number): Moment {
    const identity = this.identityAt(line);
    return this.births[countWhile(this.births, (birth) => birth.identity <= identity) - 1]?.time ?? BEGINNING;
  }

  isDoubtfulSince(time: Moment, line: number): boolean {
    return this.doubtedAt.at(line) > time;
  }

  /** Whether one of two lines has moved away from the other. */
  partedSince(time: Moment, one: number, other: number): boolean {
    const [first, second] = [this.movedAt.at(one), this.movedAt.at(other)];
    return first !== second && Math.max(first, second) > time;
  }

  /** Only lines that pass `leavesTombstone` are remembered when they go. */
  follow(step: Step, leavesTombstone: (line: number) => boolean): void {
    const time = moment();
    const inherited = this.placesOfReplacements(step);
    this.births.push({ identity: this.nextIdentity, time });
    const going = this.linesGoing(step, leavesTombstone);
    for (const column of [this.identities, this.doubtedAt, this.movedAt]) column.follow(step);
    for (const { after } of step.gaps)
      for (let line = after.start; line < after.end; line++) this.identities.set(line, this.nextIdentity++);
    for (const span of step.doubts) this.doubtedAt.setAll(span, time);
    for (const { after, length, moved } of step.runs)
      if (moved) this.movedAt.setAll({ start: after, end: after + length }, moment());
    for (const { span, movedAt, doubtedAt } of inherited) {
      if (movedAt) this.movedAt.setAll(span, movedAt);
      if (doubtedAt) this.doubtedAt.setAll(span, doubtedAt);
    }

    for (const [line, { identity, place, isReplacement }] of going) {
      const successor = this.identityAt(place) || undefined;
      this.tombstones.set(identity, {
        ...sketchOf(step.before, line),
        byCaller: step.byCaller,
        time,
        successor,
        isReplacement,
      });
    }
    for (const identity of this.tombstones.keys()) {
      if (this.tombstones.size <= MAX_TOMBSTONES) break;
      this.tombstones.delete(identity);
      this.lacksTombstones = true;
    }
    this.lines = step.after;
    this.version = moment();
    this.scans = 0;
    this.index = undefined;
  }

  save(span: Span): TrackedLines {
    return { identities: this.identities.copyOf(span), movedAt: this.movedAt.copyOf(span) };
  }

  /** Lines that come back are the same lines again, and stand for those that had taken their place. */
  restore(start: number, { identities, movedAt }: TrackedLines): void {
    if (identities.some((identity) => !this.tombstones.has(identity) && this.lineOf(identity) !== undefined)) return;
    const replaced = new Map([...identities].map((identity, i) => [this.identityAt(start + i), identity]));
    for (const [identity, gone] of this.tombstones)
      if (replaced.has(gone.successor!))
        this.tombstones.set(identity, { ...gone, successor: replaced.get(gone.successor!) });
    for (const [i, identity] of identities.entries()) {
      if (movedAt[i]) this.movedAt.set(start + i, movedAt[i]);
      this.identities.set(start + i, identity);
      this.tombstones.delete(identity);
    }
    this.index = undefined;
  }

  /** An identity for a line that went before the tracker had the text. */
  invent({ hash, head }: LineSketch, place: number): Identity {
    const successor = this.identityAt(place) || undefined;
    this.tombstones.set(this.nextIdentity, {
      hash,
      head,
      byCaller: false,
      time: moment(),
      successor,
      isReplacement: false,
    });
    return this.nextIdentity++;
  }

  /** New lines in place of old ones have moved as those had, and their place is as much in doubt. */
  private placesOfReplacements({ gaps, rewrites }: Step): { span: Span; movedAt: Moment; doubtedAt: Moment }[] {
    if (this.movedAt.bytesHeld + this.doubtedAt.bytesHeld === 0) return [];
    return [...gaps, ...rewrites].flatMap(({ before, after }) => {
      if (lengthOf(before) === 0 || lengthOf(after) === 0) return [];
      const at = (span: Span, line: number) => ({
        span,
        movedAt: this.movedAt.at(line),
        doubtedAt: this.doubtedAt.at(line),
      });
      if (lengthOf(before) !== lengthOf(after)) return at(after, before.start);
      return Array.from({ length: lengthOf(after) }, (_, i) =>
        at(through(after.start + i, after.start + i), before.start + i),
      );
    });
  }

  private linesGoing(step: Step, leavesTombstone: (line: number) => boolean): Map<number, Going> {
    const going = new Map<number, Going>();
    for (const hunks of [step.gaps, step.rewrites]) {
      for (const { before, after } of hunks) {
        const isReplacement = lengthOf(before) === lengthOf(after);
        for (let line = before.start; line < before.end; line++) {
          if (hunks === step.gaps ? !leavesTombstone(line) : !going.has(line)) continue;
          const place = after.start + (isReplacement ? line - before.start : 0);
          if (going.size < MAX_TOMBSTONES) going.set(line, { identity: this.identityAt(line), place, isReplacement });
          else this.lacksTombstones = true;
        }
      }
    }
    return going;
  }

  private buildIndex(): NonNullable<LineTracker["index"]> {
    const index: { identity: Identity; line: number; length: number }[] = [];
    const { count } = this.lines;
    for (let line = 1, end = 2; line <= count; line = end++) {
      const identity = this.identityAt(line);
      while (this.identityAt(end) === identity + end - line) end++;
      index.push({ identity, line, length: end - line });
    }
    return index.toSorted((a, b) => a.identity - b.identity);
  }
}

/** Some lines as the tracker knew them. */
export interface TrackedLines {
  readonly identities: Uint32Array;
  readonly movedAt: Uint32Array;
}

interface Going {
  readonly identity: Identity;
  readonly place: number;
  readonly isReplacement: boolean;
}

export const sketchOf = (lines: Lines, line: number): LineSketch => ({
  hash: lines.hash(line),
  head: lines.head(line, HEAD_LENGTH),
});
