import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { includes, intersect, type Span, through, union } from "../text/span.ts";
import { runHolding, trace } from "../text/trace.ts";
import { moment } from "./clock.ts";
import { changesAmong, type Glimpse, Glimpses } from "./glimpses.ts";
import { LineMarks } from "./line-marks.ts";
import { LineNotes } from "./line-notes.ts";
import { likenessOf, LineTracker } from "./line-tracker.ts";
import { ShownLines } from "./shown-lines.ts";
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
  /** For each op's intent, the lines that its retry is likely to name. */
  readonly retries: ReadonlyMap<number | undefined, readonly number[]>;
}

/** The lines of a span as the view knew them, for an undo to bring back. */
export interface Memento {
  readonly identities: Uint32Array;
  readonly marks: Uint32Array;
}

/** What one caller knows of one file. */
export class FileView {
  readonly tracker: LineTracker = new LineTracker();
  readonly marks: LineMarks = new LineMarks(this.tracker);
  readonly shown: ShownLines = new ShownLines(this.tracker);
  readonly glimpses: Glimpses = new Glimpses();
  readonly notes: LineNotes = new LineNotes(this.tracker);
  /** The moment at which it took in its text. */
  updatedAt = 0;
  /** The file changed between a glimpse and its first text, in places unknown. */
  hasMissedChange = false;
  /** The version at which the caller was told what deleting the file would destroy. */
  warnedAtVersion: number | undefined;
  private lastRead: { end: number; version: number } | undefined;

  get lines(): Lines {
    return this.tracker.lines;
  }

  get hasText(): boolean {
    return this.tracker.version > 0;
  }

  get bytesHeld(): number {
    const { tracker, marks, shown, glimpses, notes } = this;
    return tracker.bytesHeld + marks.bytesHeld + shown.bytesHeld + glimpses.bytesHeld + notes.bytesHeld;
  }

  /** Takes in what others did since the last look. `stamp` names the file's version on disk. */
  catchUp(current: Lines, stamp?: string): void {
    if (!this.hasText) return this.start(current, stamp);
    const step = current.sameBytes(this.lines) ? undefined : tracedStep(this.lines, current, { byCaller: false });
    if (!step?.gaps.length) this.tracker.lines = current;
    else {
      this.tracker.follow(step, (line) => this.marks.isShown(line));
      this.marks.followOthers(step);
      this.updatedAt = moment();
    }
  }

  recordRead(rows: Shown): void {
    this.markShown(rows);
    this.shown.record(rows.shown, "asked");
    const { version } = this.tracker;
    for (const { start, end } of rows.shown) {
      // The next page shows the seam between it and the last.
      const goesOn = this.lastRead?.end === start && this.lastRead.version === version;
      // A change may lie in the part of a line that was cut.
      this.marks.lift({ start: goesOn ? start - 1 : start, end }, rows.cut);
      this.lastRead = { end, version };
    }
  }

  /** Lines that were shown without the file's text at hand. If the view has a text, they are not in it. */
  recordGlimpses(glimpses: ReadonlyMap<number, Glimpse>): void {
    const { tracker } = this;
    const occasion = { time: Infinity, version: -tracker.now, reason: "asked" } as const;
    for (const [number, glimpse] of glimpses) {
      if (this.hasText) this.shown.recordEarlier(number, tracker.invent(glimpse, number), occasion);
      else this.glimpses.add(number, glimpse);
    }
  }

  /** Rows from a text that crossed another call, which the view may be past already. They lift no guard. */
  recordCrossed(lines: Lines, { shown, cut }: Shown, reason: "asked" | "unasked"): void {
    const { tracker } = this;
    const runs = trace(lines, this.lines).toSorted((a, b) => a.before - b.before);
    const occasion = { time: 1, version: -moment(), reason };
    for (const { start, end } of shown) {
      for (let number = start; number < end; number++) {
        const run = runHolding(runs, through(number, number));
        const line = run && !run.doubtful && number - run.before + run.after;
        if (line) this.markLineShown(line, cut.get(number));
        const identity = line ? tracker.identityAt(line) : tracker.invent(likenessOf(lines, number), number);
        this.shown.recordEarlier(number, identity, occasion);
      }
    }
  }

  /** A caller can count the lines that it typed, and name them by those numbers after they have moved. */
  recordTyped(spans: readonly Span[]): void {
    this.shown.record(spans, "unasked");
  }

  /** Fresh rows and notices lift no guard, since the caller's next call may have been written before them. */
  recordUnasked(rows: Shown): void {
    this.markShown(rows);
    this.shown.record(rows.shown, "unasked");
  }

  /** A refusal speaks only for the call that it answers. */
  recordRefusal(rows: Shown, { covered, numbers, retries }: Refused): void {
    const among = (lines: readonly number[]): Span[] =>
      union(lines.filter((line) => includes(rows.shown, line)).map((line) => through(line, line)));
    this.recordUnasked(rows);
    for (const [intent, lines] of retries) if (intent !== undefined) this.shown.record(among(lines), intent);
    this.shown.record(among(numbers), "asked", rows.shown);
    for (const span of intersect(covered, rows.shown)) this.marks.lift(span);
  }

  /** The view must be at the plan's first text. */
  recordEdit(plan: Plan, lineage: Lineage): void {
    this.followCaller(plannedStep(plan, lineage));
  }

  /** What a formatter made of the caller's edit is a part of that edit. */
  recordReformat(saved: Lines): void {
    this.followCaller(tracedStep(this.lines, saved, { byCaller: true }));
  }

  mementoOf(span: Span): Memento {
    return { identities: this.tracker.identitiesOf(span), marks: this.marks.copyOf(span) };
  }

  restore(start: number, { identities, marks }: Memento): void {
    this.tracker.restore(start, identities);
    this.marks.restore(start, marks);
  }

  private start(lines: Lines, stamp: string | undefined): void {
    const { tracker, marks, shown } = this;
    const step = tracedStep(this.lines, lines, { byCaller: false });
    tracker.follow(step, () => false);
    marks.start(step);
    this.updatedAt = moment();

    const { sighted, isUnchanged } = this.glimpses.take(lines, stamp);
    for (const span of changesAmong(sighted, lines)) marks.markOutdated(span);
    this.hasMissedChange = !isUnchanged;
    // If the file has changed, little is known of the lines between two glimpses.
    const occasion = isUnchanged ? { time: tracker.now, version: tracker.version } : { time: Infinity, version: 0 };
    for (const { number, line, hash, head, part } of sighted) {
      const identity = line === undefined ? tracker.invent({ hash, head }, number) : tracker.identityAt(line);
      shown.recordEarlier(number, identity, { ...occasion, reason: "asked" });
      if (line !== undefined) this.markLineShown(line, part);
    }
  }

  private followCaller(step: Step): void {
    const { tracker, marks, notes } = this;
    const parts = notes.hasCuts ? step.rewrites.map(({ before }) => notes.shownPartOf(before.start)) : [];
    tracker.follow(step, (line) => marks.isShown(line));
    marks.followCaller(step);
    for (const [i, part] of parts.entries())
      if (part !== undefined) notes.setShownPart(step.rewrites[i]!.after.start, part);
    notes.keepFormerTexts(step);
    this.updatedAt = moment();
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
