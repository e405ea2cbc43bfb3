import { fingerprint, hashOf } from "./anchor.ts";
import type { Span } from "./span.ts";

export const LF = 0x0a;
export const CR = 0x0d;
/** Up to this many bytes, a loop beats the call into native code. */
const SHORT_LINE = 100;
export const BOM: Buffer = Buffer.from("\ufeff");

/**
 * Immutable bytes, addressed by line. This is the one place where line numbers (from 1) meet byte offsets.
 * Lines end at LF; a CR before the LF belongs to the ending; a final ending adds no line.
 */
export class Lines {
  readonly bytes: Buffer;
  readonly bomLength: number;
  /** The offset of each line, then the length. Built on first use. */
  private offsets: Uint32Array | undefined;

  private constructor(bytes: Buffer, bomLength: number, offsets?: Uint32Array) {
    this.bytes = bytes;
    this.bomLength = bomLength;
    this.offsets = offsets;
  }

  static ofFile(bytes: Buffer): Lines {
    return new Lines(bytes, bomLengthOf(bytes));
  }

  /** A piece of a file, in which U+FEFF is ordinary text. */
  static ofPiece(bytes: Buffer): Lines {
    return new Lines(bytes, 0);
  }

  static readonly EMPTY: Lines = Lines.ofFile(Buffer.alloc(0));

  private get index(): Uint32Array {
    return (this.offsets ??= indexLines(this.bytes, this.bomLength));
  }

  get count(): number {
    return this.index.length - 1;
  }

  get all(): Span {
    return { start: 1, end: this.index.length };
  }

  get finalNewline(): boolean {
    return this.bytes[this.bytes.length - 1] === LF;
  }

  offset(line: number): number {
    return this.index[line - 1] ?? this.bytes.length;
  }

  /** The line that holds the byte. Past the last byte, that is `count + 1`. */
  lineAt(offset: number): number {
    const { index } = this;
    let [low, high] = [1, index.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (index[middle]! <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The offset at which the line's ending starts. */
  contentEnd(line: number): number {
    const end = this.offset(line + 1);
    if (this.bytes[end - 1] !== LF) return end;
    return this.bytes[end - 2] === CR ? end - 2 : end - 1;
  }

  /** The line without its ending. */
  content(line: number): Buffer {
    return this.bytes.subarray(this.offset(line), this.contentEnd(line));
  }

  text(line: number): string {
    return this.bytes.toString("utf8", this.offset(line), this.contentEnd(line));
  }

  /** The start of the line's text, leading whitespace aside. It decodes little more, since one line can be the file. */
  head(line: number, length: number): string {
    const end = this.contentEnd(line);
    let from = this.offset(line);
    while (from < end && (this.bytes[from] === 0x20 || this.bytes[from] === 0x09)) from++;
    return this.bytes
      .toString("utf8", from, Math.min(end, from + 4 * length + 64))
      .trimStart()
      .slice(0, length);
  }

  /** Whether it starts with more than blanks and punctuation, and so says something about which line it is. */
  hasWords(line: number): boolean {
    return /[\p{L}\p{N}]/u.test(this.head(line, 20));
  }

  /** The lines with their endings. */
  raw(span: Span): Buffer {
    return this.bytes.subarray(this.offset(span.start), this.offset(span.end));
  }

  hash(line: number): number {
    return hashOf(this.bytes, this.offset(line), this.contentEnd(line));
  }

  fingerprint(line: number): number {
    return fingerprint(this.bytes, this.offset(line), this.contentEnd(line));
  }

  /** The ending in use at the line, or just above it where it has none. */
  endingNear(line: number): "\n" | "\r\n" {
    const terminated = Math.min(line, this.finalNewline ? this.count : this.count - 1);
    return terminated >= 1 && this.offset(terminated + 1) - this.contentEnd(terminated) === 2 ? "\r\n" : "\n";
  }

  sameContent(line: number, other: Lines, otherLine: number): boolean {
    const [from, to] = [this.offset(line), this.contentEnd(line)];
    const [otherFrom, otherTo] = [other.offset(otherLine), other.contentEnd(otherLine)];
    if (to - from !== otherTo - otherFrom) return false;
    if (to - from > SHORT_LINE) return this.bytes.compare(other.bytes, otherFrom, otherTo, from, to) === 0;
    for (let i = 0; i < to - from; i++) if (this.bytes[from + i] !== other.bytes[otherFrom + i]) return false;
    return true;
  }

  sameBytes(other: Lines): boolean {
    return this === other || this.bytes.equals(other.bytes);
  }

  /**
   * Joins runs of whole lines, of which only the last may lack an ending.
   * Their offsets are shifted, not searched for again, which is what keeps an edit of a large file cheap.
   */
  static join(runs: readonly Excerpt[], withBom: boolean): Lines {
    const bomLength = withBom ? BOM.length : 0;
    const bytes = Buffer.concat([BOM.subarray(0, bomLength), ...runs.map(({ lines, span }) => lines.raw(span))]);
    if (bomLengthOf(bytes) !== bomLength) return Lines.ofFile(bytes);

    const offsets = new Uint32Array(runs.reduce((sum, { span }) => sum + span.end - span.start, 1));
    let [filled, position] = [0, bomLength];
    for (const { lines, span } of runs) {
      const source = lines.index;
      const shift = position - lines.offset(span.start);
      const end = filled + span.end - span.start;
      offsets.set(source.subarray(span.start - 1, span.end - 1), filled);
      if (shift !== 0) for (let i = filled; i < end; i++) offsets[i]! += shift;
      filled = end;
      position = lines.offset(span.end) + shift;
    }
    offsets[filled] = position;
    return new Lines(bytes, bomLength, offsets);
  }
}

export interface Excerpt {
  readonly lines: Lines;
  readonly span: Span;
}

export const whole = (lines: Lines): Excerpt => ({ lines, span: lines.all });

function bomLengthOf(bytes: Buffer): number {
  return BOM.equals(bytes.subarray(0, BOM.length)) ? BOM.length : 0;
}

function indexLines(bytes: Buffer, from: number): Uint32Array {
  let offsets = new Uint32Array(4 + (bytes.length >>> 5));
  let count = 0;
  for (let offset = from; offset < bytes.length; offset = bytes.indexOf(LF, offset) + 1 || bytes.length) {
    if (count + 1 === offsets.length) {
      const larger = new Uint32Array(Math.min(offsets.length * 2, bytes.length + 1));
      larger.set(offsets);
      offsets = larger;
    }
    offsets[count++] = offset;
  }
  offsets[count] = bytes.length;
  return offsets.slice(0, count + 1);
}
