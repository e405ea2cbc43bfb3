import { clamp, includes, type Span } from "../text/span.ts";
import { moment } from "./clock.ts";
import type { Identity, LineTracker } from "./line-tracker.ts";

/** One line, as it was shown at one number. */
export interface ShownLine extends Occasion {
  readonly identity: Identity;
  /** A later reply showed what has this number now, and where this line went. */
  readonly isSettled: boolean;
  readonly sentAt: number;
}

interface Occasion {
  readonly time: number;
  /** Lines shown at one version of the text share a numbering. */
  readonly version: number;
  readonly reason: Reason;
}

/**
 * "asked": the caller wanted these numbers. "unasked": the rows may cross a call that still means older ones.
 * A number is the intent of a refused op: the rows were asked for as far as that op's retry goes.
 */
export type Reason = "asked" | "unasked" | number;

/** The part of one reply that falls in one page of numbers. Zero stands for a number that it did not show. */
interface Showing extends Occasion {
  readonly start: number;
  readonly identities: Uint32Array;
  readonly sentAt: number;
  settled?: Uint8Array;
}

const PAGE = 256;
const MAX_SHOWINGS_A_PAGE = 64;
const SHOWING_OVERHEAD = 1000;
const BUDGET = 24 * 2 ** 20;

/** Every line that a caller was shown at each number of one file, in four bytes a row. */
export class ShownLines {
  bytesHeld = 0;
  hasForgotten = false;
  /** The least recently shown page first, and in each the newest showing first. */
  private readonly pages = new Map<number, Showing[]>();
  private readonly tracker: LineTracker;

  constructor(tracker: LineTracker) {
    this.tracker = tracker;
  }

  /** Newest first. */
  at(number: number): ShownLine[] {
    const found: ShownLine[] = [];
    for (const { start, identities, settled, time, version, reason, sentAt } of this.pages.get(pageOf(number)) ?? []) {
      const identity = identities[number - start];
      if (identity) found.push({ identity, time, version, reason, sentAt, isSettled: settled?.[number - start] === 1 });
    }
    return found;
  }

  /** `spans` are sorted. `reply` is all that the reply showed, of which they may be a part. */
  record(spans: readonly Span[], reason: Reason, reply: readonly Span[] = spans): void {
    const { tracker } = this;
    const byPage = new Map<number, Span[]>();
    for (const span of spans) {
      for (let page = pageOf(span.start); page * PAGE < span.end; page++) {
        if (!byPage.has(page)) byPage.set(page, []);
        byPage.get(page)!.push(clamp(span, { start: page * PAGE, end: (page + 1) * PAGE }));
      }
    }
    for (const parts of byPage.values()) {
      const { start } = parts[0]!;
      const identities = new Uint32Array(parts.at(-1)!.end - start);
      for (const part of parts) identities.set(tracker.identitiesOf(part), part.start - start);
      this.add({ start, identities, time: tracker.now, version: tracker.version, reason, sentAt: moment() }, reply);
    }
  }

  /** For a line that was shown from another text than the tracker's. */
  recordEarlier(number: number, identity: Identity, occasion: Occasion): void {
    const [latest] = this.pages.get(pageOf(number)) ?? [];
    if (latest?.version === occasion.version) latest.identities[number - latest.start] = identity;
    else {
      const start = pageOf(number) * PAGE;
      const identities = new Uint32Array(PAGE);
      identities[number - start] = identity;
      this.add({ ...occasion, start, identities, sentAt: moment() }, []);
    }
  }

  private add(showing: Showing, reply: readonly Span[]): void {
    const page = pageOf(showing.start);
    const earlier = this.pages.get(page) ?? [];
    const kept =
      showing.reason === "asked" ? earlier.filter((each) => this.settle(each, showing, reply)) : [...earlier];
    if (kept.length >= MAX_SHOWINGS_A_PAGE) {
      const unasked = kept.findLastIndex(({ reason }) => reason !== "asked");
      this.hasForgotten ||= unasked < 0;
      kept.splice(unasked, 1);
    }
    this.pages.delete(page);
    this.pages.set(page, [showing, ...kept]);
    this.bytesHeld += sizeOf([showing, ...kept]) - sizeOf(earlier);

    for (const [oldest, showings] of this.pages) {
      if (this.bytesHeld <= BUDGET) break;
      this.pages.delete(oldest);
      this.bytesHeld -= sizeOf(showings);
      this.hasForgotten = true;
    }
  }

  /** Returns whether the older showing still says something that the newer one does not. */
  private settle(older: Showing, newer: Showing, reply: readonly Span[]): boolean {
    let differs = false;
    for (let i = 0; i < older.identities.length; i++) {
      const [identity, successor] = [older.identities[i], newer.identities[older.start + i - newer.start]];
      if (!identity) continue;
      differs ||= identity !== successor;
      if (!successor || older.settled?.[i]) continue;
      const line = this.tracker.lineOf(identity, older.start + i);
      if (line === undefined || includes(reply, line))
        (older.settled ??= new Uint8Array(older.identities.length))[i] = 1;
    }
    return differs;
  }
}

const pageOf = (number: number): number => Math.floor(number / PAGE);

const sizeOf = (showings: readonly Showing[]): number =>
  showings.reduce((sum, { identities }) => sum + SHOWING_OVERHEAD + 5 * identities.length, 0);
