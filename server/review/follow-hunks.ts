import { Lines } from "../text/lines.ts";
import { lengthOf, type Span, widen } from "../text/span.ts";
import { type AgentHunk, type MarkedText, originalText } from "./hunks.ts";
import { LaterChanges } from "./later-changes.ts";

/** Where the hunks lie in a text that others have changed. Those whose old lines are back are left out. */
export function followHunks(marked: MarkedText, text: Lines): MarkedText {
  if (marked.hunks.length === 0 || marked.text.sameBytes(text)) return { text, hunks: marked.hunks };
  const since = new LaterChanges(marked.text, text);
  const withEndings = endingConverter(marked.text, text);
  let fromOriginal: LaterChanges | undefined;
  const original = (): LaterChanges => (fromOriginal ??= new LaterChanges(originalText(marked), text));
  // Undoing an agent's move looks like a move that carries its hunks along.
  if (since.hasMoves && original().isEmpty) return { text, hunks: [] };

  const hunks: AgentHunk[] = [];
  let shift = 0;
  for (const hunk of marked.hunks) {
    const oldSpan = { start: hunk.span.start + shift, end: hunk.span.start + shift + hunk.old.count };
    shift += hunk.old.count - lengthOf(hunk.span);
    const place = since.place(hunk);
    // Neighbours that were undone together are one change, which undoes neither alone.
    if (!place || (place.typed && original().leavesWhole(widen(oldSpan, 1)))) continue;
    const typing = (hunk.typed || place.typed) && typingIn(hunk, marked.text.raw(hunk.span), text.raw(place.span));
    hunks.push({ ...hunk, span: place.span, old: withEndings(hunk.old), ...typing });
  }
  return { text, hunks: since.hasMoves ? inOrder(hunks) : hunks };
}

/** A hunk that is in doubt with its text unchanged, as beside a twin, stays so. */
function typingIn({ typed, written }: AgentHunk, was: Buffer, now: Buffer): Pick<AgentHunk, "typed" | "written"> {
  if (written?.equals(now)) return { typed: false, written: undefined };
  return { typed: true, written: typed || was.equals(now) ? written : Buffer.from(was) };
}

/** A hunk can be pasted into another, which then ends above it. */
function inOrder(hunks: readonly AgentHunk[]): AgentHunk[] {
  const rank = ({ span, typed }: AgentHunk): number => (lengthOf(span) === 0 ? 0 : typed ? 1 : 2);
  const sorted = hunks.toSorted((a, b) => a.span.start - b.span.start || rank(a) - rank(b));
  return sorted.map((hunk, i) => {
    const span: Span = { start: hunk.span.start, end: sorted[i + 1]?.span.start ?? Infinity };
    return span.end < hunk.span.end ? { ...hunk, span, typed: true } : hunk;
  });
}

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
