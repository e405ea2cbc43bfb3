import type { Lines } from "./lines.ts";
import { type Hunk, lengthOf, shifted } from "./span.ts";

// Among repeated lines, a diff can put an insertion or a deletion in several places, all with the same result.

const FURTHEST = 64;

/** How many lines up and down each hunk could lie instead, without passing its neighbours. */
function slackOf(before: Lines, after: Lines, hunks: readonly Hunk[]): { up: number; down: number }[] {
  return hunks.map((hunk, i) => {
    if (lengthOf(hunk.before) * lengthOf(hunk.after) > 0) return { up: 0, down: 0 };
    const [text, { start, end }] = lengthOf(hunk.after) > 0 ? [after, hunk.after] : [before, hunk.before];
    const roomAbove = Math.min(FURTHEST, hunk.before.start - (hunks[i - 1]?.before.end ?? 1));
    const roomBelow = Math.min(FURTHEST, (hunks[i + 1]?.before.start ?? before.all.end) - hunk.before.end);
    let [up, down] = [0, 0];
    while (up < roomAbove && text.sameContent(start - up - 1, text, end - up - 1)) up++;
    while (down < roomBelow && text.sameContent(start + down, text, end + down)) down++;
    return { up, down };
  });
}

export const slid = ({ before, after }: Hunk, by: number): Hunk => ({
  before: shifted(before, by),
  after: shifted(after, by),
});

/** Each hunk with all the lines that it could cover. The results may touch and overlap. */
export function withSlack(before: Lines, after: Lines, hunks: readonly Hunk[]): Hunk[] {
  return slackOf(before, after, hunks).map(({ up, down }, i) => {
    const [top, bottom] = [slid(hunks[i]!, -up), slid(hunks[i]!, down)];
    return {
      before: { start: top.before.start, end: bottom.before.end },
      after: { start: top.after.start, end: bottom.after.end },
    };
  });
}

/** Slides each hunk that can reach a neighbour up to it, so that the two read as one change. */
export function slideTogether(before: Lines, after: Lines, hunks: readonly Hunk[]): Hunk[] {
  const placed: Hunk[] = [];
  let isReached = false;
  for (const [i, { up, down }] of slackOf(before, after, hunks).entries()) {
    const [above, hunk, below] = [hunks[i - 1], hunks[i]!, hunks[i + 1]];
    const meetsAbove = above === placed.at(-1) && above?.before.end === hunk.before.start - up;
    const by: number = isReached ? 0 : meetsAbove ? -up : below?.before.start === hunk.before.end + down ? down : 0;
    placed.push(by === 0 ? hunk : slid(hunk, by));
    isReached = by > 0;
  }
  return placed;
}
