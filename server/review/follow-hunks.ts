import { align } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import { type Hunk, lengthOf, type Span } from "../text/span.ts";
import type { AgentHunk, MarkedText } from "./hunks.ts";

/** Where the hunks lie in a text that others have changed. Those whose old lines are back are left out. */
export function followHunks(marked: MarkedText, text: Lines): MarkedText {
  if (marked.hunks.length === 0 || marked.text.sameBytes(text)) return { text, hunks: marked.hunks };
  const since = new Alignment(marked.text, text);
  const withEndings = endingConverter(marked.text, text);
  const hunks: AgentHunk[] = [];
  for (const hunk of marked.hunks) {
    const place = since.place(hunk);
    if (place) hunks.push({ ...hunk, span: place.span, old: withEndings(hunk.old), typed: hunk.typed || place.typed });
  }
  return { text, hunks };
}

/** Others' changes, walked from the top down beside the hunks. */
class Alignment {
  private readonly before: Lines;
  private readonly after: Lines;
  private readonly changes: readonly Hunk[];
  /** The first change that does not lie wholly above the hunk in hand. */
  private first = 0;

  constructor(before: Lines, after: Lines) {
    this.before = before;
    this.after = after;
    this.changes = align(before, after);
  }

  place(hunk: AgentHunk): Pick<AgentHunk, "span" | "typed"> | undefined {
    const { changes } = this;
    const { span } = hunk;
    while (this.first < changes.length && changes[this.first]!.before.end < span.start) this.first++;
    let end = this.first;
    while (end < changes.length && changes[end]!.before.start <= span.end) end++;

    // Among repeated lines, an alignment can put the undoing of a hunk a little above or below it.
    const { first } = this;
    if (this.undoes(hunk, first, end) || this.undoes(hunk, first, end + 1) || this.undoes(hunk, first - 1, end))
      return undefined;

    const touching = changes.slice(first, end);
    const last = this.move(span.end, touching, "end");
    const now = { start: lengthOf(span) === 0 ? last : this.move(span.start, touching, "start"), end: last };
    if (!touching.some(({ before }) => intrudes(before, span))) return { span: now, typed: false };
    const intact = lengthOf(span) > 0 ? this.intactAtEdge(span, now) : undefined;
    return { span: intact ?? now, typed: !intact };
  }

  /** Whether changes `from` up to `to` come to the same as putting the hunk's old lines back. */
  private undoes({ span, old }: AgentHunk, from: number, to: number): boolean {
    const [top, bottom] = [this.changes[from], this.changes[to - 1]];
    if (from === to || !top || !bottom) return false;
    const above = { start: Math.min(top.before.start, span.start), end: span.start };
    const below = { start: span.end, end: Math.max(bottom.before.end, span.end) };
    const start = above.start + top.after.start - top.before.start;
    const oldStart = start + lengthOf(above);
    const oldEnd = oldStart + old.count;
    return (
      oldEnd + lengthOf(below) === below.end + bottom.after.end - bottom.before.end &&
      this.holds(start, this.before, above) &&
      this.holds(oldStart, old, old.all) &&
      this.holds(oldEnd, this.before, below)
    );
  }

  /** Lines that are typed at a span's very edge stay outside it. */
  private move(line: number, touching: readonly Hunk[], edge: keyof Span): number {
    const isAbove = ({ before }: Hunk): boolean => before.start < line || (edge === "start" && before.end === line);
    const change = touching.findLast(isAbove) ?? this.changes[this.first - 1];
    if (!change) return line;
    const { before, after } = change;
    return line >= before.end ? line + after.end - before.end : Math.min(after.start + line - before.start, after.end);
  }

  /** A line typed beside its twin at the edge of a hunk can be aligned as if it were inside. */
  private intactAtEdge(was: Span, now: Span): Span | undefined {
    const length = lengthOf(was);
    const starts = lengthOf(now) < length ? [] : [now.start, now.end - length];
    const start = starts.find((line) => this.holds(line, this.before, was));
    return start === undefined ? undefined : { start, end: start + length };
  }

  private holds(start: number, lines: Lines, span: Span): boolean {
    for (let i = 0; i < lengthOf(span); i++)
      if (!lines.sameContent(span.start + i, this.after, start + i)) return false;
    return true;
  }
}

/** Typing where lines were deleted may be those lines again, so it counts as inside. */
const intrudes = (change: Span, span: Span): boolean =>
  (change.start < span.end && span.start < change.end) || lengthOf(change) + lengthOf(span) === 0;

/** A whole text can change its endings, as when an Emacs buffer (always LF) is saved as CRLF and closed. */
function endingConverter(before: Lines, after: Lines): (old: Lines) => Lines {
  const [was, now] = [soleEnding(before), soleEnding(after)];
  if (!was || !now || was === now) return (old) => old;
  return (old) => Lines.ofPiece(Buffer.from(old.bytes.toString("latin1").replaceAll(/\r?\n/g, now), "latin1"));
}

function soleEnding({ bytes }: Lines): string | undefined {
  if (!bytes.includes("\r\n")) return bytes.includes("\n") ? "\n" : undefined;
  return /(?<!\r)\n/.test(bytes.toString("latin1")) ? undefined : "\r\n";
}
