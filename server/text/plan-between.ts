import { align } from "./align.ts";
import type { Lines } from "./lines.ts";
import type { Plan } from "./plan.ts";
import { slideTogether } from "./slide.ts";
import { type Hunk, joinHunks, lengthOf, through } from "./span.ts";

/** The plan that leads from one text to another. Unlike in an alignment, a line's ending counts. */
export function planBetween(before: Lines, after: Lines): Plan {
  const gapAtEnd = ({ all: { end } }: Lines): Hunk["before"] => ({ start: end, end });
  const hunks: Hunk[] = [];
  let [old, now] = [1, 1];
  for (const hunk of [
    ...joinHunks(slideTogether(before, after, align(before, after))),
    { before: gapAtEnd(before), after: gapAtEnd(after) },
  ]) {
    const paired = { before: { start: old, end: hunk.before.start }, after: { start: now, end: hunk.after.start } };
    if (!isUnchanged(before, after, paired)) {
      for (; old < hunk.before.start; old++, now++) {
        const line = { before: through(old, old), after: through(now, now) };
        if (!isUnchanged(before, after, line)) hunks.push(line);
      }
    }
    if (lengthOf(hunk.before) + lengthOf(hunk.after) > 0) hunks.push(hunk);
    [old, now] = [hunk.before.end, hunk.after.end];
  }
  return { before, after, hunks: joinHunks(hunks) };
}

const isUnchanged = (before: Lines, after: Lines, hunk: Hunk): boolean =>
  before.raw(hunk.before).equals(after.raw(hunk.after));
