import { type Hunk, lengthOf, type Span, through, union, widen } from "../text/span.ts";
import { BEGINNING, type Moment } from "./clock.ts";
import { Column } from "./column.ts";
import type { LineTracker } from "./line-tracker.ts";
import type { Step } from "./step.ts";

/** The caller was shown this text, or wrote it. */
const SHOWN = 1;
/** The caller's edit made the line. */
const OWN = 2;
/** Someone else wrote the line, and the caller has had no chance to act on that. */
const FOREIGN = 4;
/** The same, in place of text that the caller knew. */
const OUTDATED = 8;
/** The caller has not been told of the change. */
const UNTOLD = 16;
const NEWS = FOREIGN | OUTDATED | UNTOLD;
/** Shifted by this, a mark is for the gap above a line: lines went from there, or were moved. */
const GAP = 3;
const GAP_NEWS = NEWS << GAP;
/** The line has been checked against the stored rows. */
const RECALLED = 256;
/** It was first shown in a reply that the caller has not seen yet. */
const IN_TRANSIT = 512;
/** Its news goes once the caller has seen the reply that shows it. */
const CLEARING = 1024;

/** What a caller knows of each line of one file, and of each gap between two. */
export class LineMarks {
  private readonly marks = new Column();
  private readonly gapTimes = new Column();
  private readonly tracker: LineTracker;
  private hasUntold = false;
  private hasForeign = false;
  /** Where marks wait for `confirm`. */
  private unconfirmed: Span[] = [];

  constructor(tracker: LineTracker) {
    this.tracker = tracker;
  }

  get bytesHeld(): number {
    return this.marks.bytesHeld + this.gapTimes.bytesHeld;
  }

  isShown(line: number): boolean {
    return this.has(line, SHOWN);
  }

  /** Shown, in a reply that the caller had when it wrote this call. */
  isSeen(line: number): boolean {
    return this.isShown(line) && !this.has(line, IN_TRANSIT);
  }

  /** The stored rows can add nothing about the line. */
  isKnown(line: number): boolean {
    return this.isSeen(line) || this.has(line, RECALLED);
  }

  knowsAll({ start, end }: Span): boolean {
    for (let line = start; line < end; line++) if (!this.isKnown(line)) return false;
    return true;
  }

  markRecalled({ start, end }: Span): void {
    for (let line = start; line < end; line++) this.change(line, RECALLED, 0);
  }

  /** For an empty span, whether the caller may know that nothing is there. */
  hasShownAny(span: Span): boolean {
    return lengthOf(span) > 0 ? (this.marksIn(span) & SHOWN) !== 0 : !this.has(span.start, UNTOLD << GAP);
  }

  isOwn(line: number): boolean {
    return this.has(line, OWN);
  }

  isOutdated(line: number): boolean {
    return this.has(line, OUTDATED);
  }

  foreignSpans(): Span[] {
    return union(this.marks.linesWithAny(FOREIGN).map((line) => through(line, line)));
  }

  /** What differs, between the span's two end lines, from what the caller was shown or from the text at the time, if any. */
  changedInside(span: Span, time: Moment | undefined): Span[] {
    if (!this.hasForeign) return [];
    const changed: Span[] = [];
    const isLater = (other: Moment): boolean => time !== undefined && other > time;
    for (let line = span.start + 1; line < span.end; line++) {
      const marks = this.marks.at(line);
      const isNew = marks & OUTDATED || (marks & FOREIGN && isLater(this.tracker.bornAt(line)));
      if (isNew && line < span.end - 1) changed.push({ start: line, end: line + 1 });
      if (marks & (OUTDATED << GAP) || (marks & (FOREIGN << GAP) && isLater(this.gapTimes.at(line))))
        changed.push({ start: line - 1, end: line + 1 });
    }
    return union(changed);
  }

  /** Everything that others did which the caller has not seen. */
  changedAnywhere(): Span[] {
    return this.changedInside(widen(this.tracker.lines.all, 1), BEGINNING);
  }

  /** Whether some change by others is in no reply that would clear it. */
  get hasUnshownChanges(): boolean {
    const isLeft = (line: number, shift: number): boolean =>
      this.has(line, FOREIGN << shift) && !this.has(line, CLEARING << shift);
    const lines = this.hasForeign ? this.marks.linesWithAny(FOREIGN | (FOREIGN << GAP)) : [];
    return lines.some((line) => isLeft(line, 0) || isLeft(line, GAP));
  }

  /** The changes by others that the caller has not been told of, and now will be. A deletion is an empty span. */
  takeUntold(): Span[] {
    const untold: Span[] = [];
    for (const line of this.hasUntold ? this.marks.linesWithAny(UNTOLD | (UNTOLD << GAP)) : []) {
      const start = untold.at(-1)?.end === line ? untold.pop()!.start : line;
      untold.push({ start, end: this.has(line, UNTOLD) ? line + 1 : line });
      this.change(line, 0, UNTOLD | (UNTOLD << GAP));
    }
    this.hasUntold = false;
    return untold;
  }

  markShown({ start, end }: Span): void {
    this.unconfirmed.push({ start, end });
    for (let line = start; line < end; line++) if (!this.isShown(line)) this.change(line, SHOWN | IN_TRANSIT, 0);
  }

  /** A reply gives the caller its chance to act on these lines, and on the gaps that it shows both sides of. */
  clear({ start, end }: Span, except?: Pick<ReadonlySet<number>, "has">): void {
    if (!this.hasForeign) return;
    this.unconfirmed.push({ start, end: end + 1 });
    for (let line = start; line < end; line++) {
      if (!except?.has(line)) this.change(line, CLEARING, UNTOLD);
      if (line > start || line === 1) this.change(line, CLEARING << GAP, UNTOLD << GAP);
    }
    if (end > this.tracker.lines.count) this.change(end, CLEARING << GAP, UNTOLD << GAP);
  }

  /** The caller has seen all replies so far. */
  confirm(): void {
    for (const { start, end } of this.unconfirmed.splice(0)) {
      for (let line = start; line < end; line++) {
        const clearing = this.marks.at(line) & (CLEARING | (CLEARING << GAP) | IN_TRANSIT);
        const news = (clearing & CLEARING ? NEWS : 0) | (clearing & (CLEARING << GAP) ? GAP_NEWS : 0);
        if (clearing) this.change(line, 0, clearing | news);
      }
    }
  }

  /** With the line below them, for its gap. */
  copyOf({ start, end }: Span): Uint32Array {
    return this.marks.copyOf({ start, end: end + 1 });
  }

  restore(start: number, marks: Uint32Array): void {
    for (const [i, value] of marks.slice(0, -1).entries())
      this.change(start + i, value & ~(CLEARING | (CLEARING << GAP)), ~GAP_NEWS);
    if (marks.length === 1) this.change(start, marks[0]! & GAP_NEWS, GAP_NEWS);
  }

  /** A file's first text is nobody's change. */
  start(step: Step): void {
    this.marks.follow(step);
    this.gapTimes.follow(step);
    if (this.unconfirmed.length > 0) this.unconfirmed = [widen(step.after.all, 1)];
  }

  followCaller(step: Step): void {
    const gaps = step.gaps.map(({ before }) => (lengthOf(before) > 0 ? this.marks.at(before.start) & GAP_NEWS : 0));
    const inherited = step.rewrites.map(({ before }) => this.marksIn(before) & (SHOWN | IN_TRANSIT | NEWS));
    const ownGaps = step.rewrites.map(({ before }) => this.marks.at(before.start) & GAP_NEWS);
    this.start(step);
    for (const { after } of step.gaps) if (lengthOf(after) > 0) this.marks.setAll(after, OWN | SHOWN);
    // Changing a part of a line shows the caller nothing of the rest.
    for (const [i, { after }] of step.rewrites.entries()) {
      if (lengthOf(after) > 0) this.marks.setAll(after, OWN | inherited[i]!);
      if (ownGaps[i]) this.markGap(after.start, ownGaps[i]);
    }
    for (const [i, { after }] of step.gaps.entries()) if (gaps[i]) this.markGap(after.start, gaps[i]);
  }

  followOthers(step: Step): void {
    const news = step.gaps.map((gap) => FOREIGN | UNTOLD | (this.knewOf(gap) ? OUTDATED : 0));
    this.start(step);
    for (const [i, { after }] of step.gaps.entries()) {
      if (lengthOf(after) > 0) this.marks.setAll(after, news[i]!);
      else this.markGap(after.start, news[i]! << GAP);
    }
    for (const { after, length } of step.runs.filter(({ moved }) => moved))
      for (let line = after; line < after + length; line++) this.change(line, UNTOLD, 0);
    this.hasForeign = this.hasUntold = true;
  }

  /** For a change from before the file's first text. An empty span is a gap. */
  markOutdated(span: Span): void {
    if (lengthOf(span) > 0) this.marks.setAll(span, FOREIGN | OUTDATED);
    else this.markGap(span.start, (FOREIGN | OUTDATED) << GAP);
    this.hasForeign = true;
  }

  private markGap(line: number, marks: number): void {
    this.change(line, marks, CLEARING << GAP);
    this.gapTimes.set(line, this.tracker.version);
  }

  private knewOf({ before }: Hunk): boolean {
    const marks = this.marksIn(lengthOf(before) > 0 ? before : widen(before, 1));
    return (marks & (SHOWN | OUTDATED | (OUTDATED << GAP))) !== 0;
  }

  private marksIn({ start, end }: Span): number {
    let marks = 0;
    for (let line = start; line < end; line++) marks |= this.marks.at(line);
    return marks;
  }

  private has(line: number, marks: number): boolean {
    return (this.marks.at(line) & marks) !== 0;
  }

  private change(line: number, on: number, off: number): void {
    this.marks.set(line, (this.marks.at(line) & ~off) | on);
  }
}
