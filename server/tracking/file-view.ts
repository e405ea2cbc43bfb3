import { createHash } from "node:crypto";
import { type Anchor, hashOf } from "../text/anchor.ts";
import { type IdentityRun, LineLedger } from "./line-ledger.ts";
import type { Lines } from "../text/lines.ts";
import { type AnchorRange, spanOf } from "../changes/ops.ts";
import type { Plan } from "../text/plan.ts";
import { type Span, through, widen } from "../text/span.ts";

/** One showing of an anchor. */
interface Sighting {
  readonly hash: number;
  /** The line's identity in the ledger; or, from a grep, a digest of its text. */
  readonly line: number | string;
  readonly epoch: number;
  /** An anchor shown at this number before, which a call already on its way may still use. */
  readonly earlier: Sighting | undefined;
  replacedByCaller?: true;
}

export type Verdict = { readonly guard: "seen" | "hash" } | Staleness;

export interface Staleness {
  readonly guard?: undefined;
  /** The ends of the range that are not what the caller saw. */
  readonly anchors: readonly Anchor[];
  /** Changed lines between the ends. */
  readonly interior: readonly Span[];
}

/** Four times its own size, as V8 lets the heap grow fourfold between collections. */
const SIGHTING_BYTES = 400;
const MAX_EARLIER_SIGHTINGS = 4;

/** What one caller has been shown of one file. */
export class FileView {
  readonly ledger: LineLedger = new LineLedger();
  private readonly sightings = new Map<number, Sighting>();
  private earlierCount = 0;
  /** The latest change was the caller's, so its next call may have been written before it. */
  private editedLast = false;

  get bytesHeld(): number {
    return this.ledger.bytesHeld + SIGHTING_BYTES * (this.sightings.size + this.earlierCount);
  }

  catchUp(current: Lines): void {
    if (this.ledger.catchUp(current)) this.editedLast = false;
  }

  /** Checks a range against the text last passed to `catchUp`. */
  check(range: AnchorRange): Verdict {
    const ends =
      range.start.line === range.end.line && range.start.hash === range.end.hash
        ? [range.start]
        : [range.start, range.end];
    const sightings = ends.map((anchor) => this.sightingOf(anchor));
    const anchors = ends.filter((anchor, i) => !this.holds(anchor, sightings[i]));
    const inside = widen(spanOf(range), -1);
    const epoch = sightings.find((sighting) => typeof sighting?.line === "number")?.epoch;
    const interior = sightings.some(Boolean) ? this.ledger.changedSince(epoch ?? Infinity, inside) : [];
    if (anchors.length > 0 || interior.length > 0) return { anchors, interior };

    const insideIsChecked = epoch !== undefined || range.start.line === range.end.line;
    return { guard: sightings.every(Boolean) && insideIsChecked ? "seen" : "hash" };
  }

  wasShown(anchor: Anchor): boolean {
    return this.sightingOf(anchor) !== undefined;
  }

  /** Where the line that was shown with this anchor is now. */
  whereIs(anchor: Anchor): number | undefined {
    const line = this.sightingOf(anchor)?.line;
    return typeof line === "number" ? this.ledger.lineOf(line) : undefined;
  }

  /** What has changed in a range that may also have moved. */
  changesAround(range: AnchorRange, start: number, end: number): Span[] {
    return this.ledger.changedSince(this.sightingOf(range.start)?.epoch ?? Infinity, through(start, end));
  }

  /** Records rows that the caller asked for. They replace all that it saw at those numbers. */
  recordRead(spans: readonly Span[]): void {
    this.record(spans, () => true);
  }

  /** Records a refusal's rows. The lines that it names are the ones that a corrected call will use. */
  recordRefusal(spans: readonly Span[], named: ReadonlySet<number>): void {
    this.record(spans, (line) => !this.editedLast || named.has(line));
  }

  /** Records rows that came unasked, and so may cross a call that still means the old anchors. */
  recordFreshRows(spans: readonly Span[]): void {
    this.record(spans, () => false);
  }

  /** Records a line by its text alone, for a file that was searched but never loaded. */
  recordText(line: number, content: Buffer): void {
    this.replace(line, { hash: hashOf(content), line: digest(content), epoch: 0, earlier: undefined });
  }

  /** Returns the identities of the lines that the edit replaced, which an undo passes back as `restored`. */
  recordEdit(plan: Plan, restored: readonly IdentityRun[] = []): IdentityRun[] {
    const { ledger } = this;
    // A read that ran beside the edit may have seen its result first.
    if (ledger.lines.sameBytes(plan.after)) return [];
    this.catchUp(plan.before);
    const replaced = plan.hunks.map(({ before }) => ({ start: before.start, identities: ledger.identitiesOf(before) }));
    for (const [line, sighting] of this.sightingsAt(
      plan.hunks.map(({ before }) => before),
      ledger.lines,
    )) {
      if (this.holds({ line, hash: sighting.hash }, sighting)) sighting.replacedByCaller = true;
    }

    ledger.advance(plan);
    for (const run of restored) ledger.restoreIdentities(run);
    // Where the caller replaced a line and has now written one with that anchor, it can mean no other.
    for (const [line, sighting] of this.sightingsAt(
      plan.hunks.map(({ after }) => after),
      ledger.lines,
    )) {
      if (sighting.replacedByCaller) this.stack(line, sighting.hash);
    }
    this.editedLast = true;
    return replaced;
  }

  /** The sightings of the anchors that these lines have. */
  private *sightingsAt(spans: readonly Span[], lines: Lines): Generator<[number, Sighting]> {
    for (const { start, end } of spans) {
      for (let line = start; line < end; line++) {
        const sighting = this.sightings.has(line) && this.sightingOf({ line, hash: lines.hash(line) });
        if (sighting) yield [line, sighting];
      }
    }
  }

  private record(spans: readonly Span[], supersedes: (line: number) => boolean): void {
    for (const span of spans) {
      this.ledger.markKnown(span);
      for (let line = span.start; line < span.end; line++) {
        if (supersedes(line)) this.replace(line, this.sight(line, undefined));
        else this.addBeside(line);
      }
    }
  }

  /** A repeated anchor keeps meaning the line that it meant before, so its first use is refused. */
  private addBeside(line: number): void {
    const anchor = { line, hash: this.ledger.lines.hash(line) };
    const same = this.sightingOf(anchor);
    if (!same || this.holds(anchor, same)) this.stack(line, anchor.hash);
  }

  /** Records the line as it is now, above the other anchors that were shown at its number. */
  private stack(line: number, hash: number): void {
    this.replace(line, this.sight(line, without(this.sightings.get(line), hash, MAX_EARLIER_SIGHTINGS)));
  }

  private sight(line: number, earlier: Sighting | undefined): Sighting {
    const { ledger } = this;
    return { hash: ledger.lines.hash(line), line: ledger.identityAt(line)!, epoch: ledger.epoch, earlier };
  }

  private replace(line: number, sighting: Sighting): void {
    this.earlierCount += depth(sighting.earlier) - depth(this.sightings.get(line)?.earlier);
    this.sightings.set(line, sighting);
  }

  private sightingOf({ line, hash }: Anchor): Sighting | undefined {
    let sighting = this.sightings.get(line);
    while (sighting && sighting.hash !== hash) sighting = sighting.earlier;
    return sighting;
  }

  private holds({ line, hash }: Anchor, sighting: Sighting | undefined): boolean {
    const { ledger } = this;
    if (!sighting) return ledger.lines.hash(line) === hash;
    return (
      sighting.line ===
      (typeof sighting.line === "number" ? ledger.identityAt(line) : digest(ledger.lines.content(line)))
    );
  }
}

const depth = (sighting: Sighting | undefined): number => (sighting ? 1 + depth(sighting.earlier) : 0);

function without(sighting: Sighting | undefined, hash: number, keep: number): Sighting | undefined {
  if (!sighting || keep === 0) return undefined;
  if (sighting.hash === hash) return without(sighting.earlier, hash, keep);
  return { ...sighting, earlier: without(sighting.earlier, hash, keep - 1) };
}

const DIGEST_LENGTH = 64;

/** Short lines stand for themselves, which is faster than hashing them. */
function digest(content: Buffer): string {
  return content.length < DIGEST_LENGTH
    ? content.toString("latin1")
    : createHash("sha256").update(content).digest("hex");
}
