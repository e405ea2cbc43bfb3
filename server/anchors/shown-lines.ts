import { addTo, getOrMake } from "../text/maps.ts";
import { clamp, includes, type Span } from "../text/span.ts";
import type { Moment } from "./clock.ts";
import type { Identity, LineTracker } from "./line-tracker.ts";

/** One line, as it was shown at one number. */
export interface ShownLine {
  readonly identity: Identity;
  readonly source: Source;
  /** Missing until the caller has seen the reply. */
  readonly reason: Reason | undefined;
  /** No reply has shown the file since. */
  readonly isLatest: boolean;
  /** A later reply showed what has this number now, and where this line went. */
  readonly isSettled: boolean;
}

/** The text that rows came from. Rows whose sources have the same `version` share a numbering. */
export type Source =
  /** The tracker's text at that version, so it is known what has changed since. */
  | { readonly kind: "tracked"; readonly version: Moment }
  /** A text that crossed another call. Any change by others may have come after it. */
  | { readonly kind: "crossed"; readonly version: Moment }
  /** A text that the tracker never had. Nothing is known of the lines between the rows. */
  | { readonly kind: "unknown"; readonly version: Moment };

export type Reason =
  /** The caller wanted these numbers. */
  | { readonly kind: "asked" }
  /** The rows may cross a call that still means older ones. */
  | { readonly kind: "unasked" }
  /** A refusal offered them, so they were asked for as far as that op's retry goes. */
  | { readonly kind: "offered"; readonly retryKey: number | undefined };

export const ASKED: Reason = { kind: "asked" };
export const UNASKED: Reason = { kind: "unasked" };

/** The part of one reply that falls in one page of numbers. Zero stands for a number that it did not show. */
interface Showing {
  readonly source: Source;
  reason?: Reason;
  readonly start: number;
  readonly identities: Uint32Array;
  settled?: Uint8Array;
}

const PAGE = 256;
const MAX_SHOWINGS_A_PAGE = 256;
const SHOWING_OVERHEAD = 1000;
const BUDGET = 24 * 2 ** 20;

/**
 * Every line that a caller was shown at each number of one file, in four bytes a row. A row goes only if newer rows say
 * the same, or else its number is marked as forgotten until the caller asks for it again.
 */
export class ShownLines {
  bytesHeld = 0;
  /** The least recently shown page first, and in each the newest showing first. */
  private readonly pages = new Map<number, Showing[]>();
  private readonly forgotten = new Map<number, Uint8Array>();
  /** What the pages that are not in `forgotten` count as. */
  private readonly startsForgotten: boolean;
  private readonly tracker: LineTracker;
  private latest = new WeakSet<Uint32Array>();
  private readonly unconfirmed: { showing: Showing; reason: Reason; reply: readonly Span[] }[] = [];

  constructor(tracker: LineTracker, { startsForgotten }: { startsForgotten: boolean }) {
    this.tracker = tracker;
    this.startsForgotten = startsForgotten;
  }

  /** Newest first. */
  at(number: number): ShownLine[] {
    const found: ShownLine[] = [];
    for (const { start, identities, settled, source, reason } of this.pages.get(pageOf(number)) ?? []) {
      const identity = identities[number - start];
      if (identity)
        found.push({
          identity,
          source,
          reason,
          isLatest: this.latest.has(identities),
          isSettled: settled?.[number - start] === 1,
        });
    }
    return found;
  }

  /** Whether the number may have been shown for a line that `at` does not give. */
  isForgotten(number: number): boolean {
    const flags = this.forgotten.get(pageOf(number));
    return flags ? flags[number % PAGE] === 1 : this.startsForgotten;
  }

  /** `spans` are sorted. `reply` is all that the reply showed, of which they may be a part. */
  record(spans: readonly Span[], reason: Reason, reply: readonly Span[] = spans): void {
    const { tracker } = this;
    const byPage = new Map<number, Span[]>();
    for (const span of spans) {
      for (let page = pageOf(span.start); page * PAGE < span.end; page++)
        addTo(byPage, page, clamp(span, { start: page * PAGE, end: (page + 1) * PAGE }));
    }
    const source = { kind: "tracked", version: tracker.version } as const;
    for (const parts of byPage.values()) {
      const { start } = parts[0]!;
      const identities = new Uint32Array(parts.at(-1)!.end - start);
      for (const part of parts) identities.set(tracker.identitiesOf(part), part.start - start);
      this.add({ start, identities, source }, reason, reply);
    }
  }

  /** For a line that was shown from another text than the tracker's. */
  recordEarlier(number: number, identity: Identity, source: Source, reason: Reason): void {
    const [latest] = this.pages.get(pageOf(number)) ?? [];
    if (latest?.source === source) latest.identities[number - latest.start] = identity;
    else {
      const start = pageOf(number) * PAGE;
      const identities = new Uint32Array(PAGE);
      identities[number - start] = identity;
      this.add({ source, start, identities }, reason, []);
    }
  }

  /** The caller has seen all replies so far, so the rows that it asked for take the place of older ones. */
  confirm(): void {
    if (this.unconfirmed.length > 0)
      this.latest = new WeakSet(this.unconfirmed.map(({ showing }) => showing.identities));
    for (const { showing, reason, reply } of this.unconfirmed.splice(0)) {
      const page = pageOf(showing.start);
      const showings = this.pages.get(page) ?? [];
      const index = showings.indexOf(showing);
      showing.reason = reason;
      if (index < 0 || reason.kind === "unasked") continue;
      if (showing.source.kind === "tracked" && (this.startsForgotten || this.forgotten.has(page)))
        for (const [i, identity] of showing.identities.entries())
          if (identity) this.flagsOf(page)[(showing.start + i) % PAGE] = 0;
      if (reason.kind !== "asked") continue;
      // After a later change, the reply's numbers no longer say which lines it showed.
      const shown = showing.source.version === this.tracker.version ? reply : [];
      const kept = showings.filter((each, i) => i <= index || this.settle(each, showing, shown));
      this.pages.set(page, kept);
      this.bytesHeld += sizeOf(kept) - sizeOf(showings);
    }
  }

  private add(showing: Showing, reason: Reason, reply: readonly Span[]): void {
    this.unconfirmed.push({ showing, reason, reply });
    const page = pageOf(showing.start);
    const earlier = this.pages.get(page) ?? [];
    const showings = [showing, ...earlier];
    if (showings.length > MAX_SHOWINGS_A_PAGE) this.thinOut(page, showings);
    this.pages.delete(page);
    this.pages.set(page, showings);
    this.bytesHeld += sizeOf(showings) - sizeOf(earlier);

    for (const [oldest, dropped] of this.pages) {
      if (this.bytesHeld <= BUDGET) break;
      this.pages.delete(oldest);
      this.bytesHeld -= sizeOf(dropped);
      this.flagsOf(oldest).fill(1);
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
      // A line that the caller rewrote lives on, and its anchor with it.
      const line = this.tracker.lineOf(this.tracker.replacementOf(identity), older.start + i);
      if (line === undefined || includes(reply, line))
        (older.settled ??= new Uint8Array(older.identities.length))[i] = 1;
    }
    return differs;
  }

  /** Halves a full page. Showings that newer ones repeat go first, since that loses nothing. */
  private thinOut(page: number, showings: Showing[]): void {
    const meanings = Array.from({ length: PAGE }, () => new Set<Identity>());
    const ownNumbers = showings.map(({ start, identities, settled }) => {
      const numbers: number[] = [];
      for (const [i, identity] of identities.entries()) {
        if (!identity || settled?.[i]) continue;
        const [known, replacement] = [meanings[(start + i) % PAGE]!, this.tracker.replacementOf(identity)];
        if (!known.has(replacement)) numbers.push(start + i);
        known.add(replacement);
      }
      return numbers;
    });
    const oldestFirst = [...showings.keys()].toReversed();
    const isRepeated = (i: number): boolean => ownNumbers[i]!.length === 0;
    const going = [...oldestFirst.filter(isRepeated), ...oldestFirst.filter((i) => !isRepeated(i))].slice(
      0,
      showings.length / 2,
    );
    for (const i of going.toSorted((a, b) => b - a)) {
      for (const number of ownNumbers[i]!) this.flagsOf(page)[number % PAGE] = 1;
      showings.splice(i, 1);
    }
  }

  private flagsOf(page: number): Uint8Array {
    return getOrMake(this.forgotten, page, () => new Uint8Array(PAGE).fill(Number(this.startsForgotten)));
  }
}

const pageOf = (number: number): number => Math.floor(number / PAGE);

const sizeOf = (showings: readonly Showing[]): number =>
  showings.reduce((sum, { identities }) => sum + SHOWING_OVERHEAD + 5 * identities.length, 0);
