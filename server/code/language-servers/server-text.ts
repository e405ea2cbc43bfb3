import { isUtf8 } from "node:buffer";
import type { Lines } from "../../text/lines.ts";
import type { Position } from "./answers.ts";
import type { PositionEncoding } from "./relay.ts";

/** How one server counts. */
export interface Counting {
  readonly encoding: PositionEncoding;
  /** TypeScript also ends a line at U+2028 and U+2029. */
  readonly breaksAtSeparators: boolean;
}

/**
 * A file as a language server sees it. This is where its positions meet our byte offsets: it has no BOM,
 * ends a line at a lone CR too, and counts characters in its own encoding.
 */
export class ServerText {
  readonly lines: Lines;
  private readonly counting: Counting;
  /** Latin-1 gives each byte a character, so offsets stay exact in a file that is not UTF-8. */
  private readonly charset: "utf8" | "latin1";
  private spans: { start: number; end: number }[] | undefined;

  constructor(lines: Lines, counting: Counting) {
    this.lines = lines;
    this.counting = counting;
    this.charset = isUtf8(lines.bytes) ? "utf8" : "latin1";
  }

  get text(): string {
    return this.slice(this.lines.bomLength, this.lines.bytes.length);
  }

  slice(from: number, to: number): string {
    return this.lines.bytes.toString(this.charset, from, to);
  }

  /** As LSP asks, a position past the end of a line or of the text means that end. */
  offsetOf({ line, character }: Position): number {
    const span = this.lineSpans[line];
    if (!span) return this.lines.bytes.length;
    let [offset, units] = [span.start, 0];
    // No unit takes more than four bytes, so the rest of a long line need not be decoded.
    for (const each of this.slice(span.start, Math.min(span.end, span.start + 4 * character))) {
      if (units >= character) break;
      units += this.unitsIn(each);
      offset += Buffer.byteLength(each, this.charset);
    }
    return offset;
  }

  positionOf(offset: number): Position {
    const line = this.lineSpans.findLastIndex(({ start }) => start <= offset);
    return { line, character: this.unitsIn(this.slice(this.lineSpans[line]!.start, offset)) };
  }

  /** Our number for the server's line. */
  lineOf({ line }: Position): number {
    const offset = this.lineSpans[line]?.start ?? this.lines.bytes.length;
    return Math.max(1, Math.min(this.lines.lineAt(offset), this.lines.count));
  }

  private unitsIn(text: string): number {
    const { encoding } = this.counting;
    if (encoding === "utf-8") return Buffer.byteLength(text);
    return encoding === "utf-32" ? Array.from(text).length : text.length;
  }

  private get lineSpans(): { start: number; end: number }[] {
    if (this.spans) return this.spans;
    const { bytes, bomLength } = this.lines;
    const withSeparators = this.counting.breaksAtSeparators && this.charset === "utf8";
    const endings = withSeparators ? /\r\n?|\n|\xe2\x80[\xa8\xa9]/g : /\r\n?|\n/g;
    const spans: { start: number; end: number }[] = [];
    let start = bomLength;
    for (const { 0: ending, index } of bytes.toString("latin1").matchAll(endings)) {
      spans.push({ start, end: index });
      start = index + ending.length;
    }
    spans.push({ start, end: bytes.length });
    return (this.spans = spans);
  }
}
