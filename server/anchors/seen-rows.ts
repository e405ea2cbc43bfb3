import { type Anchor, type AnchorRange, fingerprint, singleSpaced } from "../text/anchor.ts";
import { digestOf, digestOfBytes } from "../text/digest.ts";
import { CR, type Lines } from "../text/lines.ts";
import { clamp, countWhile, includes, lengthOf, linesOf, type Span, through, union } from "../text/span.ts";
import { HEAD_LENGTH } from "./line-tracker.ts";

/** What is stored of one reply's rows, so that any process can tell what an anchor from it meant. It holds no text. */
export interface SeenRows {
  /** Missing if the caller asked for the rows. "written" are the lines of its own edit, which no reply need show. */
  readonly kind?: "unasked" | "written";
  /** The numbers that were shown. */
  readonly shown: readonly Span[];
  /** Two numbers a line, for the rows and some lines above them: its fingerprint, and those of its first characters. */
  readonly runs: readonly { readonly start: number; readonly prints: Int32Array }[];
}

const versions = new WeakMap<Lines, string>();

/** The same for a file on disk and its buffer, which may have other endings and no BOM. */
export function versionOf(lines: Lines): string {
  if (versions.has(lines)) return versions.get(lines)!;
  const bytes = lines.raw(lines.all);
  const version =
    lines.bomLength === 0 && !bytes.includes(CR)
      ? digestOf(lines)
      : digestOfBytes(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"));
  versions.set(lines, version);
  return version;
}

/** A line that repeats is known by the nearest line above it that does not. */
const LINES_ABOVE = 12;
/** One byte of digest for each of these lengths of a line's start. */
const HEAD_LENGTHS = [1, 2, 4, 8];

export function seenRowsOf(lines: Lines, shown: readonly Span[], kind?: SeenRows["kind"]): SeenRows {
  const spans = union(shown.map(({ start, end }) => clamp({ start: start - LINES_ABOVE, end }, lines.all)));
  const runs = spans.map(({ start, end }) => {
    const prints = new Int32Array(2 * (end - start));
    for (let line = start; line < end; line++)
      prints.set([lines.fingerprint(line), headPrintOf(lines.head(line, HEAD_LENGTH))], 2 * (line - start));
    return { start, prints };
  });
  return { kind, shown, runs };
}

/** For lines whose file was not at hand. */
export function seenRowsOfHits(rows: ReadonlyMap<number, { print: number; head: string }>): SeenRows {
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
  /** The anchors that the caller's own view cannot answer for. */
  readonly anchors: readonly Anchor[];
  readonly isKnown: (line: number) => boolean;
}

/** Checks ops on one text against stored rows. */
export class Recall {
  private readonly lines: Lines;
  /** Oldest first, with `undefined` where some are lost. */
  private readonly replies: readonly (Rows | undefined)[];
  /** True for one caller's replies. Of several callers', nobody knows which the model has. */
  private readonly newerRowsWin: boolean;
  private counts: Map<number, number> | undefined;

  constructor(lines: Lines, replies: readonly (SeenRows | undefined)[], options: { newerRowsWin: boolean }) {
    this.lines = lines;
    this.replies = replies.map((rows) => rows && new Rows(rows));
    this.newerRowsWin = options.newerRowsWin;
  }

  objectionTo({ range, span, anchors: unseen, isKnown }: Claim): Objection | undefined {
    const anchors = unseen.filter((anchor) => {
      const sources = this.replies.filter((rows) => rows?.mayHaveGiven(anchor) ?? true);
      return sources.slice(this.newerRowsWin ? -1 : 0).some((rows) => !rows || !this.isSameLine(rows, anchor.line));
    });
    const firstLine = this.lines.fingerprint(span.start);
    const changesIn = (rows: Rows): Span[] => {
      // The caller's own rows may have placed the start, and an older reply given it the lines below.
      const start = range && unseen.includes(range.start) ? range.start.line : undefined;
      const number = start !== undefined && rows.printAt(start) === firstLine ? start : rows.numberOf(firstLine);
      return number === undefined ? [] : this.changesSince(rows, number, span);
    };
    let changes: Span[] = [];
    for (const rows of this.replies) {
      if (rows && this.newerRowsWin) changes = changes.filter((change) => !this.shows(rows, change));
      const found = rows ? changesIn(rows) : linesOf(span).map((line) => through(line, line));
      changes = changes.concat(found.filter(({ start }) => !isKnown(start)));
    }
    return anchors.length + changes.length > 0 ? { anchors, changes } : undefined;
  }

  /** Whether the caller asked for rows that have the changed line as it is now, or both sides of the gap. */
  private shows(rows: Rows, change: Span): boolean {
    const lines = lengthOf(change) > 0 ? [change.start] : [change.start - 1, change.start];
    const hasAll = (shift: number): boolean =>
      lines.every((line) => rows.wasShown(line + shift) && rows.printAt(line + shift) === this.lines.fingerprint(line));
    const shifts = lines.map((line) => (rows.numberOf(this.lines.fingerprint(line)) ?? line) - line);
    return rows.seen.kind !== "unasked" && [0, ...shifts].some(hasAll);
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
  readonly seen: SeenRows;
  private numbers: Map<number, number | undefined> | undefined;

  constructor(seen: SeenRows) {
    this.seen = seen;
  }

  wasShown(number: number): boolean {
    return includes(this.seen.shown, number);
  }

  printAt(number: number, which: 0 | 1 = 0): number | undefined {
    const { runs } = this.seen;
    const run = runs[countWhile(runs, ({ start }) => start <= number) - 1];
    return run?.prints[2 * (number - run.start) + which];
  }

  /** Nothing if no row has that text, or several do. */
  numberOf(print: number): number | undefined {
    if (!this.numbers) {
      this.numbers = new Map();
      for (const { start, prints } of this.seen.runs)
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
