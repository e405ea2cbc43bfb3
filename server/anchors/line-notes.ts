import { lengthOf, linesOf } from "../text/span.ts";
import type { Identity, LineTracker } from "./line-tracker.ts";
import type { Step } from "./step.ts";

const MAX_NOTES = 2000;
const NOTE_BYTES = 4000;
/** Of a longer hunk, older texts are not kept. */
const MAX_FORMER_LINES = 50;

/** What is kept about single lines to notice slips in retyping them. */
export class LineNotes {
  private readonly cuts = new Map<Identity, string>();
  private readonly formers = new Map<Identity, number[]>();
  private readonly tracker: LineTracker;

  constructor(tracker: LineTracker) {
    this.tracker = tracker;
  }

  get bytesHeld(): number {
    return NOTE_BYTES * this.cuts.size + (NOTE_BYTES / 10) * this.formers.size;
  }

  get hasCuts(): boolean {
    return this.cuts.size > 0;
  }

  /** What was shown of a line that was only ever shown cut. */
  shownPartOf(line: number): string | undefined {
    return this.cuts.get(this.tracker.identityAt(line));
  }

  /** Without a part, the line was shown whole. */
  setShownPart(line: number, part: string | undefined): void {
    if (part === undefined) this.cuts.delete(this.tracker.identityAt(line));
    else this.keep(this.cuts, line, part);
  }

  /** The fingerprints of the lines that the caller replaced with this one, or deleted just above it. */
  formerTextsOf(line: number): readonly number[] {
    return this.formers.get(this.tracker.identityAt(line)) ?? [];
  }

  /** The tracker must have taken the step. */
  keepFormerTexts(step: Step): void {
    for (const { before, after } of step.gaps.slice(-MAX_NOTES)) {
      if (lengthOf(before) === 0 || lengthOf(before) > MAX_FORMER_LINES || after.start > step.after.count) continue;
      const prints = linesOf(before).map((line) => step.before.fingerprint(line));
      if (prints.length !== lengthOf(after)) this.keep(this.formers, after.start, prints);
      else for (const [i, print] of prints.entries()) this.keep(this.formers, after.start + i, [print]);
    }
  }

  /** The oldest note goes when there are too many. */
  private keep<T>(notes: Map<Identity, T>, line: number, note: T): void {
    notes.set(this.tracker.identityAt(line), note);
    if (notes.size > MAX_NOTES) notes.delete(notes.keys().next().value!);
  }
}
