import { align } from "../../text/align.ts";
import { digestOfBytes } from "../../text/digest.ts";
import type { Lines } from "../../text/lines.ts";
import { type Plan, planEdit } from "../../text/plan.ts";
import { countWhile, type Hunk, type Span } from "../../text/span.ts";

/** The unsaved text that edits have taken out of one buffer. An undo or a restore must not bring it to the disk. */
export class DisplacedTyping {
  /** The hunks that would put it back. */
  private readonly waysBack = new Set<string>();

  /** Notes the hunks that leave nothing unsaved in their place. Any other waits for the person's save, or has had it. */
  note({ before, after, hunks }: Plan, saved: Lines): void {
    const inUnsaved = (text: Lines, side: keyof Hunk, some: readonly Hunk[]): Hunk[] => {
      const unsaved = some.length > 0 ? align(saved, text).map((hunk) => hunk.after) : [];
      return some.filter((hunk) => meets(unsaved, hunk[side]));
    };
    const onTyping = inUnsaved(before, "before", hunks);
    const stillUnsaved = new Set(inUnsaved(after, "after", onTyping));
    for (const hunk of onTyping)
      if (!stillUnsaved.has(hunk)) this.waysBack.add(keyOf(after.raw(hunk.after), before.raw(hunk.before)));
  }

  /** The rest of an edit, if some of it puts typing back. */
  takeFrom({ before, after, hunks }: Plan): Plan | undefined {
    if (this.waysBack.size === 0) return undefined;
    const keys = hunks.map((hunk) => keyOf(before.raw(hunk.before), after.raw(hunk.after)));
    const rest = hunks.filter((_, i) => !this.waysBack.has(keys[i]!));
    if (rest.length === hunks.length) return undefined;
    for (const key of keys) this.waysBack.delete(key);
    return planEdit(
      before,
      rest.map((hunk) => ({ span: hunk.before, text: { lines: after, span: hunk.after }, beside: hunk.before.start })),
    );
  }
}

const keyOf = (from: Buffer, to: Buffer): string => digestOfBytes(from) + digestOfBytes(to);

/** It overlaps one of the sorted spans, or is the same gap between two lines. */
function meets(spans: readonly Span[], { start, end }: Span): boolean {
  const first = countWhile(spans, (span) => span.end < start);
  return spans
    .slice(first, first + 2)
    .some((span) => (span.start < end && start < span.end) || (span.start === start && span.end === end));
}
