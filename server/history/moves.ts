import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { lengthOf, type Span } from "../text/span.ts";

/** A formatter's run or a large replacement moves nothing that a person would want to see as a move. */
const MOST_LINES = 50_000;

interface End {
  readonly file: number;
  readonly hunk: number;
  /** Its lines that have words, without their indentation. */
  readonly lines: readonly string[];
}

/**
 * For each plan, the hunks that are an end of a move, each with a number that the other end has too. Lines have moved
 * if most of those that one hunk lost are most of what another gained, or all of either.
 */
export function movesAmong(plans: readonly Plan[]): (Record<number, number> | undefined)[] {
  const moves = plans.map((): Record<number, number> | undefined => undefined);
  const hunks = plans.flatMap((plan, file) => plan.hunks.map((hunk, index) => ({ ...hunk, plan, file, index })));
  const sources = hunks.filter(({ before, after }) => lengthOf(before) > lengthOf(after));
  const size = hunks.reduce((sum, { before, after }) => sum + lengthOf(before) + lengthOf(after), 0);
  if (sources.length === 0 || hunks.length < 2 || size > MOST_LINES) return moves;

  const arrivals = new Map<string, End | "several">();
  for (const { plan, file, index, after } of hunks) {
    const end = { file, hunk: index, lines: wordedLines(plan.after, after) };
    for (const line of new Set(end.lines)) arrivals.set(line, arrivals.has(line) ? "several" : end);
  }
  let count = 0;
  for (const { plan, file, index, before } of sources) {
    const lines = wordedLines(plan.before, before);
    const tally = new Map<End, number>();
    for (const end of lines.map((line) => arrivals.get(line)))
      if (typeof end === "object" && (end.file !== file || end.hunk !== index))
        tally.set(end, (tally.get(end) ?? 0) + 1);
    for (const [end, shared] of tally) {
      const isMove =
        shared >= Math.min(lines.length, end.lines.length) || 2 * shared > Math.max(lines.length, end.lines.length);
      if (!isMove) continue;
      const move = moves[end.file]?.[end.hunk] ?? moves[file]?.[index] ?? count++;
      (moves[file] ??= {})[index] = (moves[end.file] ??= {})[end.hunk] = move;
    }
  }
  return moves;
}

function wordedLines(text: Lines, { start, end }: Span): string[] {
  const all = Array.from({ length: end - start }, (_, i) => start + i);
  return all.filter((line) => text.hasWords(line)).map((line) => text.text(line).trim());
}
