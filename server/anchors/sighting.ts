import { type Anchor, type AnchorRange, fingerprint, singleSpaced } from "../text/anchor.ts";
import type { Lines } from "../text/lines.ts";
import { clamp, countWhile, includes, type Span, through, union } from "../text/span.ts";
import { HEAD_LENGTH } from "./line-tracker.ts";

// A model's memory outlives ours: it is resumed in a new process, forked, and inherited by a subagent. A sighting is
// what is stored of one reply's rows, so that any process can tell what an anchor from it meant. It holds no text.

export interface Sighting {
  /** The numbers that were shown. */
  readonly shown: readonly Span[];
  /** Two numbers a line, for the rows and some lines above them: its fingerprint, and those of its first characters. */
  readonly runs: readonly { readonly start: number; readonly prints: Int32Array }[];
}

/** A line that repeats is known by the nearest line above it that does not. */
const LINES_ABOVE = 12;
/** One byte of digest for each of these lengths of a line's start. */
const HEAD_LENGTHS = [1, 2, 4, 8];

export function sightingOf(lines: Lines, shown: readonly Span[]): Sighting {
  const spans = union(shown.map(({ start, end }) => clamp({ start: start - LINES_ABOVE, end }, lines.all)));
  const runs = spans.map(({ start, end }) => {
    const prints = new Int32Array(2 * (end - start));
    for (let line = start; line < end; line++)
      prints.set([lines.fingerprint(line), headPrintOf(lines.head(line, HEAD_LENGTH))], 2 * (line - start));
    return { start, prints };
  });
  return { shown, runs };
}

/** For lines whose file was not at hand. */
export function sightingOfRows(rows: ReadonlyMap<number, { print: number; head: string }>): Sighting {
  const sorted = [...rows].toSorted(([a], [b]) => a - b);
  return {
    shown: union(sorted.map(([number]) => through(number, number))),
    runs: sorted.map(([start, { print, head }]) => ({ start, prints: Int32Array.of(print, headPrintOf(head)) })),
  };
}

function headPrintOf(words: string): number {
  const head = singleSpaced(words);
  let [state, print, next] = [fingerprint(new Uint8Array()), 0, 0];
  for (let i = 0; next < HEAD_LENGTHS.length; i++) {
    state = Math.imul(state ^ (head.charCodeAt(i) || 0), 0x01000193);
    if (i + 1 === HEAD_LENGTHS[next]) print |= ((state ^ (state >>> 16)) & 0xff) << (8 * next++);
  }
  return print;
}

/** Why an op may not mean what it would now land on. */
export interface Objection {
  /** The anchors that were shown for another line, or for this one before it changed. */
  readonly anchors: readonly Anchor[];
  /** Covered lines that are not as they were shown. An empty span is where lines have gone. */
  readonly changes: readonly Span[];
}

export interface Claim {
  /** Missing for an op that names its lines otherwise. */
  readonly range?: AnchorRange;
  /** Where it would land. */
  readonly span: Span;
  /** The anchors and lines that this caller was not shown itself. */
  readonly isUnseenAnchor: (anchor: Anchor) => boolean;
  readonly isUnseenLine: (line: number) => boolean;
}

/** Holds ops against sightings, in one text. */
export class Recall {
  private readonly lines: Lines;
  private readonly sightings: readonly Rows[];
  private counts: Map<number, number> | undefined;

  constructor(lines: Lines, sightings: readonly Sighting[]) {
    this.lines = lines;
    this.sightings = sightings.map((sighting) => new Rows(sighting));
  }

  objectionTo({ range, span, isUnseenAnchor, isUnseenLine }: Claim): Objection | undefined {
    const unseen = [...new Set(range ? [range.start, range.end] : [])].filter(isUnseenAnchor);
    const anchors = unseen.filter((anchor) =>
      this.sightings.some((rows) => rows.mayHaveGiven(anchor) && !this.isSameLine(rows, anchor.line)),
    );
    const changes = this.sightings.flatMap((rows) => {
      // The caller's own rows may have placed the start, and an older reply given it the lines below.
      const start =
        range && unseen.includes(range.start) ? range.start.line : rows.numberOf(this.lines.fingerprint(span.start));
      const isKnown = start !== undefined && rows.printAt(start) === this.lines.fingerprint(span.start);
      return isKnown ? this.changesSince(rows, start, span) : [];
    });
    const unknown = changes.filter(({ start }) => isUnseenLine(start));
    return anchors.length + unknown.length > 0 ? { anchors, changes: unknown } : undefined;
  }

  /** The same text at the same number, with the same lines above it up to one that is like no other. */
  private isSameLine(rows: Rows, number: number): boolean {
    for (let line = number; line >= 1; line--) {
      const print = rows.printAt(line);
      if (print === undefined) return line <= number - LINES_ABOVE;
      if (print !== this.lines.fingerprint(line)) return false;
      if (rows.numberOf(print) !== undefined && this.countOf(print) === 1) return true;
    }
    return true;
  }

  /** The covered lines against the rows from `number` on, as far as those go. */
  private changesSince(rows: Rows, number: number, span: Span): Span[] {
    const changes: Span[] = [];
    let row = number;
    for (let line = span.start; line < span.end; line++, row++) {
      const print = this.lines.fingerprint(line);
      if (!rows.wasShown(row) || rows.printAt(row) === print) continue;
      const found = rows.numberOf(print);
      changes.push(found === undefined ? through(line, line) : { start: line, end: line });
      row = found ?? row;
    }
    return changes;
  }

  private countOf(print: number): number {
    if (!this.counts) {
      this.counts = new Map();
      for (let line = 1; line <= this.lines.count; line++) {
        const each = this.lines.fingerprint(line);
        this.counts.set(each, (this.counts.get(each) ?? 0) + 1);
      }
    }
    return this.counts.get(print) ?? 0;
  }
}

class Rows {
  private readonly sighting: Sighting;
  private numbers: Map<number, number | undefined> | undefined;

  constructor(sighting: Sighting) {
    this.sighting = sighting;
  }

  wasShown(number: number): boolean {
    return includes(this.sighting.shown, number);
  }

  printAt(number: number, which: 0 | 1 = 0): number | undefined {
    const { runs } = this.sighting;
    const run = runs[countWhile(runs, ({ start }) => start <= number) - 1];
    return run?.prints[2 * (number - run.start) + which];
  }

  /** Nothing if no row has that text, or several do. */
  numberOf(print: number): number | undefined {
    if (!this.numbers) {
      this.numbers = new Map();
      for (const { start, prints } of this.sighting.runs)
        for (let i = 0; i < prints.length; i += 2)
          this.numbers.set(prints[i]!, this.numbers.has(prints[i]!) ? undefined : start + i / 2);
    }
    return this.numbers.get(print);
  }

  mayHaveGiven(anchor: Anchor): boolean {
    if (!this.wasShown(anchor.line)) return false;
    if (anchor.kind === "hash") return this.printAt(anchor.line)! >>> 20 === anchor.hash;
    // No words mean a blank line, whose first character is none.
    const known = Math.max(1, HEAD_LENGTHS.filter((length) => length <= singleSpaced(anchor.words).length).length);
    return (this.printAt(anchor.line, 1)! ^ headPrintOf(anchor.words)) << (32 - 8 * known) === 0;
  }
}
