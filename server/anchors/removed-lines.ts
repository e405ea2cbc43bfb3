import { digestOfBytes } from "../text/digest.ts";
import type { Lines } from "../text/lines.ts";
import { lengthOf, type Span } from "../text/span.ts";
import type { LineTracker } from "./line-tracker.ts";

const MOST_PLACES = 2000;
const MOST_LINES = 100_000;
const PLACE_BYTES = 600;

/**
 * The lines that others have taken away, by their text and their place, so that they are known if they come back, as
 * at a stash's pop. Lines that are no longer here just count as new.
 */
export class RemovedLines<Saved> {
  private readonly byPlace = new Map<string, { saved: Saved; count: number }>();
  private lineCount = 0;

  get bytesHeld(): number {
    return PLACE_BYTES * this.byPlace.size + 12 * this.lineCount;
  }

  get isEmpty(): boolean {
    return this.byPlace.size === 0;
  }

  /** Whether so many changes at once are worth keeping. */
  static canHold(spans: readonly Span[]): boolean {
    return spans.length <= MOST_PLACES && spans.reduce((sum, span) => sum + lengthOf(span), 0) <= MOST_LINES;
  }

  add(place: string, count: number, saved: Saved): void {
    this.take(place);
    this.byPlace.set(place, { saved, count });
    this.lineCount += count;
    for (const oldest of this.byPlace.keys()) {
      if (this.byPlace.size <= MOST_PLACES && this.lineCount <= MOST_LINES) break;
      this.take(oldest);
    }
  }

  take(place: string): Saved | undefined {
    const found = this.byPlace.get(place);
    this.byPlace.delete(place);
    this.lineCount -= found?.count ?? 0;
    return found?.saved;
  }
}

/** Names some lines of the tracker's text by what they hold and the two lines that they lie between. */
export function placeOf(tracker: LineTracker, lines: Lines, span: Span): string {
  return `${tracker.identityAt(span.start - 1)} ${tracker.identityAt(span.end)} ${digestOfBytes(lines.raw(span))}`;
}
