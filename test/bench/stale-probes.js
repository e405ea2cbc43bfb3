import { hash } from "../support/rows.js";

/**
 * One edit for each run of `length` lines in the old text, judged by git's diff and not by the product.
 * If git keeps its lines together, `keptAt` is where they now start. It is `valid` if that is where they were, and
 * otherwise stale.
 */
export function probesOf({ before, after, hunks }, length) {
  const numbers = newNumbers(before.length, hunks);
  const firstDifference = before.findIndex((line, i) => line !== after[i]);
  const commonPrefix = firstDifference === -1 ? before.length : firstDifference;
  const hashHolds = before.map((line, i) => i < after.length && hash(line) === hash(after[i]));
  return Array.from({ length: Math.max(0, before.length - length + 1) }, (_, first) => {
    const end = first + length;
    const isKept = numbers.slice(first, end).every((number, i) => number === numbers[first] + i);
    const keptAt = isKept ? numbers[first] : undefined;
    return {
      start: first + 1,
      end,
      keptAt,
      valid: keptAt === first + 1,
      textDiffers: before.slice(first, end).some((line, i) => line !== after[first + i]),
      inCommonPrefix: end <= commonPrefix,
      hashesHold: hashHolds[first] && hashHolds[end - 1],
    };
  });
}

/** Each old line's new number, or nothing if it was changed. */
function newNumbers(lineCount, hunks) {
  const shifts = Array.from({ length: lineCount }, () => 0);
  let shift = 0;
  for (const { start, count, lines } of hunks) {
    shift += lines.length - count;
    shifts.fill(undefined, start - 1, start - 1 + count);
    shifts.fill(shift, start - 1 + count);
  }
  return shifts.map((by, i) => (by === undefined ? undefined : i + 1 + by));
}
