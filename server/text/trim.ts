import type { Lines } from "./lines.ts";
import { type Hunk, lengthOf } from "./span.ts";

/** The hunk without the lines that its two sides start and end with. */
export function trim(before: Lines, after: Lines, hunk: Hunk): Hunk {
  return trimEnd(before, after, trimStart(before, after, hunk));
}

export function shrink({ before, after }: Hunk, fromStart: number, fromEnd: number): Hunk {
  return {
    before: { start: before.start + fromStart, end: before.end - fromEnd },
    after: { start: after.start + fromStart, end: after.end - fromEnd },
  };
}

const shorterSide = (hunk: Hunk): number => Math.min(lengthOf(hunk.before), lengthOf(hunk.after));

function trimStart(before: Lines, after: Lines, hunk: Hunk): Hunk {
  const most = shorterSide(hunk);
  if (most === 0) return hunk;
  const [old, current] = [before.raw(hunk.before), after.raw(hunk.after)];
  const bytes = commonBlocks(old, current, (side, from, to) => side.subarray(from, to));
  let same = Math.max(0, before.lineAt(before.offset(hunk.before.start) + bytes) - hunk.before.start - 1);
  while (same < most && before.sameContent(hunk.before.start + same, after, hunk.after.start + same)) same++;
  return shrink(hunk, same, 0);
}

function trimEnd(before: Lines, after: Lines, hunk: Hunk): Hunk {
  const most = shorterSide(hunk);
  if (most === 0) return hunk;
  const [old, current] = [before.raw(hunk.before), after.raw(hunk.after)];
  const bytes = commonBlocks(old, current, (side, from, to) => side.subarray(side.length - to, side.length - from));
  let same = Math.max(0, hunk.before.end - before.lineAt(before.offset(hunk.before.end) - bytes) - 1);
  while (same < most && before.sameContent(hunk.before.end - same - 1, after, hunk.after.end - same - 1)) same++;
  return shrink(hunk, 0, same);
}

const BLOCK_SIZES = [65536, 1024];

/** Skips equal bytes a block at a time, which is far faster than comparing line by line. */
function commonBlocks(a: Buffer, b: Buffer, block: (side: Buffer, from: number, to: number) => Buffer): number {
  const most = Math.min(a.length, b.length);
  let same = 0;
  for (const size of BLOCK_SIZES) {
    while (same + size <= most && block(a, same, same + size).equals(block(b, same, same + size))) same += size;
  }
  return same;
}
