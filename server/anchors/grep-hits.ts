import { createHash } from "node:crypto";
import { fingerprint } from "../text/anchor.ts";
import { Lines } from "../text/lines.ts";
import { type Span, through } from "../text/span.ts";
import { type LineSketch, sketchOf } from "./line-tracker.ts";

export interface GrepHit extends LineSketch {
  readonly length: number;
  readonly print: number;
  readonly digest: string;
  /** Names the version of the file that it is from. */
  readonly stamp: string;
  /** What was shown of the line, if it was cut. */
  readonly part?: string;
}

export interface PlacedHit extends GrepHit {
  readonly number: number;
  /** Where it is now, if that is known. */
  readonly line: number | undefined;
}

const HIT_BYTES = 1000;

/** Lines that grep showed of a file too large to load for that alone. They get identities once it is loaded. */
export class GrepHits {
  private readonly byNumber = new Map<number, GrepHit>();

  get bytesHeld(): number {
    return HIT_BYTES * this.byNumber.size;
  }

  add(number: number, hit: GrepHit): void {
    this.byNumber.set(number, hit);
  }

  at(number: number): LineSketch | undefined {
    return this.byNumber.get(number);
  }

  /** If the file has changed since, nothing is known of a line's surroundings, so only a unique line is found again. */
  take(lines: Lines, stamp: string | undefined): { hits: PlacedHit[]; isUnchanged: boolean } {
    const grepHits = [...this.byNumber];
    this.byNumber.clear();
    const isUnchanged = grepHits.every(
      ([number, hit]) => hit.stamp === stamp && hit.digest === digestOf(lines.content(number)),
    );
    const places = isUnchanged ? undefined : uniquePlaces(lines, grepHits);
    const hits = grepHits.map(([number, hit]) => ({
      ...hit,
      number,
      line: places ? places.get(hit.digest) : number,
    }));
    return { hits, isUnchanged };
  }
}

/** A longer stretch would take pages to read, so its last gap stands for it. */
const MAX_SUSPECT_LINES = 100;

/** Where the text differs from what grep showed: a line has changed, or the distance between two. */
export function changesAmong(hits: readonly PlacedHit[], lines: Lines): Span[] {
  const changes: Span[] = [];
  let above: { line: number; shift: number } | undefined;
  for (const { number, line, digest } of hits.toSorted((a, b) => a.number - b.number)) {
    const expected = number + (above?.shift ?? 0);
    if (line === undefined) {
      if (expected <= lines.count && digestOf(lines.content(expected)) !== digest)
        changes.push(through(expected, expected));
      continue;
    }
    if (above && line !== expected) {
      const isNear = above.line < line && line - above.line <= MAX_SUSPECT_LINES;
      changes.push({ start: isNear ? above.line + 1 : line, end: line });
    }
    above = { line, shift: line - number };
  }
  return changes;
}

export function grepHitOf(content: Buffer, stamp: string): GrepHit {
  return {
    ...sketchOf(Lines.ofPiece(content), 1),
    length: content.length,
    print: fingerprint(content),
    digest: digestOf(content),
    stamp,
  };
}

function uniquePlaces(lines: Lines, grepHits: readonly [number, GrepHit][]): Map<string, number | undefined> {
  const shapes = new Set(grepHits.map(([, { length, hash }]) => length * 4096 + hash));
  const places = new Map<string, number | undefined>();
  for (let line = 1; line <= lines.count; line++) {
    if (!shapes.has((lines.contentEnd(line) - lines.offset(line)) * 4096 + lines.hash(line))) continue;
    const digest = digestOf(lines.content(line));
    places.set(digest, places.has(digest) ? undefined : line);
  }
  const met = new Set<string>();
  for (const [, { digest }] of grepHits) {
    if (met.has(digest)) places.delete(digest);
    met.add(digest);
  }
  return places;
}

const digestOf = (content: Buffer): string => createHash("sha256").update(content).digest("base64");
