import type { Anchor } from "../text/anchor.ts";
import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { clamp, includes, intersect, lengthOf, type Span, through, union, widen } from "../text/span.ts";
import { runHolding, trace } from "../text/trace.ts";
import { BEGINNING, type Moment, moment } from "./clock.ts";
import { RemovedLines, placeOf } from "./removed-lines.ts";
import { changesAmong, type GrepHit, GrepHits } from "./grep-hits.ts";
import { LineMarks } from "./line-marks.ts";
import { LineNotes } from "./line-notes.ts";
import { LineTracker, sketchOf, type TrackedLines } from "./line-tracker.ts";
import { ASKED, type Reason, type ShownLine, ShownLines, type Source, UNASKED } from "./shown-lines.ts";
import { type SeenRows, seenRowsOf, seenRowsOfHits } from "./seen-rows.ts";
import { type Lineage, plannedStep, type Step, tracedStep } from "./step.ts";

/** The rows of one reply. */
export interface Shown {
  readonly shown: readonly Span[];
  /** For each line that was shown cut, the part that was shown. */
  readonly cut: ReadonlyMap<number, string>;
}

/** What a refused call was about. */
export interface Refused {
  readonly covered: readonly Span[];
  /** The numbers in its anchors. */
  readonly numbers: readonly number[];
  /** For each op's retryKey, the lines that its retry is likely to name. */
  readonly retries: ReadonlyMap<number | undefined, readonly number[]>;
}

/** The lines of a span as the view knew them, in case they come back. */
export interface SavedLines extends TrackedLines {
  readonly marks: Uint32Array;
}

/**
 * What one caller knows of one file: which line it was shown at each number, and what has become of each since.
 *
 * Say the caller reads `a b c`, which get the identities 1, 2 and 3. It indents `b`: identity 2 leaves a tombstone, whose
 * replacement is the new line 4. The person types `p` on top, which is line 5 and marked as someone else's. The anchor "2 b" now
 * leads from number 2 to identity 2, to its replacement 4, and so to line 3. The range "1 a" to "3 c" holds too, since `p` is
 * outside it. Had the person changed `b`, the replacement would be theirs, and both would be refused.
 *
 * - An anchor lands only on a line that was shown at its number, that line's replacement, or the line that has the number now.
 *   If those are several lines, or one has been forgotten, it lands nowhere.
 * - Someone else's change stays marked until a read, or a refusal of a call that covered it, has shown it, and the
 *   caller has seen that reply.
 * - The view takes in each text of the file once, and in the order in which they were.
 */
export class FileView {
  readonly tracker: LineTracker = new LineTracker();
  readonly marks: LineMarks = new LineMarks(this.tracker);
  readonly shown: ShownLines;
  readonly grepHits: GrepHits = new GrepHits();
  readonly notes: LineNotes = new LineNotes(this.tracker);
  /** The file changed between a hit and its first text, in places unknown. */
  hasMissedChange = false;
  /** The version at which the caller was told what deleting the file would destroy. */
  warnedAtVersion: Moment | undefined;
  /** The host tells which calls were written together, so `confirm` means that the model has read the replies. */
  hasBatches = false;
  private lastRead: { end: number; version: Moment } | undefined;
  private readonly removed = new RemovedLines<SavedLines>();
  /** What has been shown since that was last stored. */
  private unstored: (() => SeenRows)[] = [];

  /** `startsForgotten` is for a view that takes the place of one that was dropped. */
  constructor(options = { startsForgotten: false }) {
    this.shown = new ShownLines(this.tracker, options);
  }

  /** Others have made no change that the caller has not been shown. */
  get isUpToDate(): boolean {
    return !this.hasMissedChange && this.marks.changedAnywhere().length === 0;
  }

  /** The same, once the caller has seen the replies that are on their way. */
  get willBeUpToDate(): boolean {
    return !this.hasMissedChange && !this.marks.hasUnshownChanges;
  }

  /** The caller has seen all replies so far. Until then their rows excuse nothing. */
  confirm(): void {
    this.marks.confirm();
    this.shown.confirm();
  }

  /** Whether the caller was shown this line at the anchor's number. */
  showedAt({ line: number }: Anchor, line: number): boolean {
    const here = this.tracker.identityAt(line);
    // Without batches, the last reply may have crossed this call, unless the caller asked for its rows.
    const counts = ({ reason, isLatest }: ShownLine): boolean =>
      reason !== undefined && (this.hasBatches || !isLatest || reason.kind !== "unasked");
    return this.shown.at(number).some((row) => counts(row) && this.tracker.replacementOf(row.identity) === here);
  }

  /** They are worked out only if they are to be stored. */
  takeUnstored(): () => SeenRows[] {
    const { unstored } = this;
    this.unstored = [];
    return () => unstored.map((rows) => rows());
  }

  get lines(): Lines {
    return this.tracker.lines;
  }

  get hasText(): boolean {
    return this.tracker.version > BEGINNING;
  }

  get bytesHeld(): number {
    const { tracker, marks, shown, grepHits, notes } = this;
    return (
      tracker.bytesHeld +
      marks.bytesHeld +
      shown.bytesHeld +
      grepHits.bytesHeld +
      notes.bytesHeld +
      this.removed.bytesHeld
    );
  }

  /** Takes in what others did since the view's last text. `stamp` names the file's version on disk. */
  catchUp(current: Lines, stamp?: string): void {
    if (!this.hasText) return this.start(current, stamp);
    const step = current.sameBytes(this.lines) ? undefined : tracedStep(this.lines, current, { byCaller: false });
    if (!step?.gaps.length) this.tracker.lines = current;
    else this.followOthers(step);
  }

  recordRead(rows: Shown): void {
    this.markShown(rows);
    this.shown.record(rows.shown, ASKED);
    this.toStore(rows.shown);
    const { version } = this.tracker;
    for (const { start, end } of rows.shown) {
      // The next page shows the gap between it and the last.
      const goesOn = this.lastRead?.end === start && this.lastRead.version === version;
      // A change may lie in the part of a line that was cut.
      this.marks.clear({ start: goesOn ? start - 1 : start, end }, rows.cut);
      this.lastRead = { end, version };
    }
  }

  /** Lines that were shown without the file's text at hand. If the view has a text, they are not in it. */
  recordGrepHits(grepHits: ReadonlyMap<number, GrepHit>): void {
    const { tracker } = this;
    const source = { kind: "unknown", version: moment() } as const;
    this.unstored.push(() => seenRowsOfHits(grepHits));
    for (const [number, hit] of grepHits) {
      if (this.hasText) this.shown.recordEarlier(number, tracker.invent(hit, number), source, ASKED);
      else this.grepHits.add(number, hit);
    }
  }

  /** This read raced an edit, so the view may have a later text, and others' changes still count as unseen. */
  recordCrossed(lines: Lines, { shown, cut }: Shown, reason: Reason): void {
    const { tracker } = this;
    const runs = trace(lines, this.lines).toSorted((a, b) => a.before - b.before);
    const source = { kind: "crossed", version: moment() } as const;
    this.toStore(shown, "unasked", lines);
    for (const { start, end } of shown) {
      for (let number = start; number < end; number++) {
        const run = runHolding(runs, through(number, number));
        const line = run && !run.doubtful && number - run.before + run.after;
        if (line) this.markLineShown(line, cut.get(number));
        const identity = line ? tracker.identityAt(line) : tracker.invent(sketchOf(lines, number), number);
        this.shown.recordEarlier(number, identity, source, reason);
      }
    }
  }

  /** A caller can count the lines that it typed, and name them by those numbers after they have moved. */
  recordTyped(spans: readonly Span[]): void {
    this.shown.record(spans, UNASKED);
    this.toStore(spans);
  }

  /** After fresh rows and notices, others' changes still count as unseen: the caller may not have looked. */
  recordUnasked(rows: Shown): void {
    this.markShown(rows);
    this.shown.record(rows.shown, UNASKED);
    this.toStore(rows.shown, "unasked");
  }

  /** Without batches, the next call may have been written before a refusal, so that speaks only for the call that it answers. */
  recordRefusal(rows: Shown, { covered, numbers, retries }: Refused): void {
    const among = (lines: readonly number[]): Span[] =>
      union(lines.filter((line) => includes(rows.shown, line)).map((line) => through(line, line)));
    if (this.hasBatches) this.recordRead(rows);
    else {
      this.recordUnasked(rows);
      this.shown.record(among(numbers), ASKED, rows.shown);
      this.toStore(intersect([...covered.map((span) => widen(span, 1)), ...among(numbers)], rows.shown));
      for (const span of intersect(covered, rows.shown)) this.marks.clear(span);
    }
    for (const [retryKey, lines] of retries) this.shown.record(among(lines), { kind: "offered", retryKey });
  }

  /** The view must be at the plan's first text. */
  recordEdit(plan: Plan, lineage: Lineage): void {
    this.followCaller(plannedStep(plan, lineage));
    const written = plan.hunks.map(({ after }) => clamp(widen(after, lengthOf(after) > 0 ? 0 : 1), plan.after.all));
    this.toStore(union(written), "written");
  }

  /** What a formatter made of the caller's edit is a part of that edit. */
  recordReformat(saved: Lines): void {
    this.followCaller(tracedStep(this.lines, saved, { byCaller: true }));
  }

  save(span: Span): SavedLines {
    return { ...this.tracker.save(span), marks: this.marks.copyOf(span) };
  }

  restore(start: number, saved: SavedLines): void {
    this.tracker.restore(start, saved);
    this.marks.restore(start, saved.marks);
  }

  private toStore(spans: readonly Span[], kind?: SeenRows["kind"], lines: Lines = this.lines): void {
    if (spans.length > 0) this.unstored.push(() => seenRowsOf(lines, spans, kind));
  }

  private followOthers(step: Step): void {
    const { tracker, marks, removed } = this;
    const gaps = RemovedLines.canHold(step.gaps.map(({ before }) => before)) ? step.gaps : [];
    const leaving = gaps.map(({ before }) => ({
      place: placeOf(tracker, step.before, before),
      saved: this.save(before),
      // If the caller was shown what stood here meanwhile, the old text is news to it again.
      wasShown: marks.hasShownAny(before),
    }));
    tracker.follow(step, (line) => marks.isShown(line));
    marks.followOthers(step);
    for (const [i, { after }] of removed.isEmpty ? [] : gaps.entries()) {
      const saved = removed.take(placeOf(tracker, step.after, after));
      if (saved && leaving[i]!.wasShown) tracker.restore(after.start, saved);
      else if (saved) this.restore(after.start, saved);
    }
    for (const { place, saved } of leaving) removed.add(place, saved.identities.length, saved);
  }

  private start(lines: Lines, stamp: string | undefined): void {
    const { tracker, marks, shown } = this;
    const step = tracedStep(this.lines, lines, { byCaller: false });
    tracker.follow(step, () => false);
    marks.start(step);

    const { hits, isUnchanged } = this.grepHits.take(lines, stamp);
    for (const span of changesAmong(hits, lines)) marks.markOutdated(span);
    this.hasMissedChange = !isUnchanged;
    // If the file has changed, little is known of the lines between two hits.
    const source: Source = isUnchanged
      ? { kind: "tracked", version: tracker.version }
      : { kind: "unknown", version: moment() };
    for (const { number, line, hash, head, part } of hits) {
      const identity = line === undefined ? tracker.invent({ hash, head }, number) : tracker.identityAt(line);
      shown.recordEarlier(number, identity, source, ASKED);
      if (line !== undefined) this.markLineShown(line, part);
    }
    this.confirm();
  }

  private followCaller(step: Step): void {
    const { tracker, marks, notes } = this;
    const parts = notes.hasCuts ? step.rewrites.map(({ before }) => notes.shownPartOf(before.start)) : [];
    tracker.follow(step, (line) => marks.isShown(line));
    marks.followCaller(step);
    for (const [i, part] of parts.entries())
      if (part !== undefined) notes.setShownPart(step.rewrites[i]!.after.start, part);
    notes.keepFormerTexts(step);
  }

  private markLineShown(line: number, part: string | undefined): void {
    this.markShown({ shown: [through(line, line)], cut: new Map(part === undefined ? [] : [[line, part]]) });
  }

  private markShown({ shown, cut }: Shown): void {
    const { marks, notes } = this;
    for (const [line, part] of cut)
      if (!marks.isShown(line) || notes.shownPartOf(line) !== undefined) notes.setShownPart(line, part);
    for (const span of shown) {
      marks.markShown(span);
      for (let line = span.start; notes.hasCuts && line < span.end; line++)
        if (!cut.has(line)) notes.setShownPart(line, undefined);
    }
  }
}
