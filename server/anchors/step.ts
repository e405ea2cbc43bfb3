import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { type Hunk, includes, lengthOf, type Span } from "../text/span.ts";
import { type Run, runsAround, trace } from "../text/trace.ts";
import { trim } from "../text/trim.ts";

/** The way from one text of a file to the next. */
export interface Step {
  readonly before: Lines;
  readonly after: Lines;
  readonly byCaller: boolean;
  /** The lines that last. */
  readonly runs: readonly Run[];
  /** Each break between two runs: the lines that went there, and those that came. At a move both can be empty. */
  readonly gaps: readonly Hunk[];
  /** Lines that were changed in part, and so were not retyped by someone who saw them. */
  readonly rewrites: readonly Hunk[];
  /** Lines of the new text whose place is uncertain. */
  readonly doubts: readonly Span[];
}

/** What an edit's ops say of its lines, beyond the plan. */
export interface Lineage {
  /** Lines that were copied within the file. If the edit deleted the source, they moved. */
  readonly copies: readonly Hunk[];
  readonly rewrites: readonly Hunk[];
  /** Ranges that were replaced with typed text, which may repeat some of their lines. */
  readonly retyped: readonly Hunk[];
}

export const NO_LINEAGE: Lineage = { copies: [], rewrites: [], retyped: [] };

/** A change of which only the two texts are known. */
export function tracedStep(before: Lines, after: Lines, { byCaller }: { byCaller: boolean }): Step {
  const runs = trace(before, after);
  return { before, after, byCaller, runs, gaps: gapsOf(runs, before, after), rewrites: [], doubts: doubtsIn(runs) };
}

/** The caller's own edit, in which it is known exactly where each line went. */
export function plannedStep({ before, after, hunks }: Plan, { copies, rewrites, retyped }: Lineage): Step {
  // Trimming spares a line that only gained or lost an ending.
  const changed = hunks.map((hunk) => trim(before, after, hunk));
  const kept = runsAround(changed, { before: before.all, after: after.all });
  const runs =
    copies.length === 0 ? kept : [...kept, ...movesIn(copies, changed)].toSorted((a, b) => a.after - b.after);
  const doubts = retyped.flatMap((region) => doubtsIn(trace(before, after, region)));
  return { before, after, byCaller: true, runs, gaps: gapsOf(runs, before, after), rewrites, doubts };
}

function doubtsIn(runs: readonly Run[]): Span[] {
  const doubts: { start: number; end: number }[] = [];
  for (const { doubtful, after, length } of runs) {
    const last = doubts.at(-1);
    if (doubtful && last?.end === after) last.end += length;
    else if (doubtful) doubts.push({ start: after, end: after + length });
  }
  return doubts;
}

function movesIn(copies: readonly Hunk[], changed: readonly Hunk[]): Run[] {
  const [gone, come] = [changed.map(({ before }) => before), changed.map(({ after }) => after)];
  const taken = new Set<number>();
  const moves: Run[] = [];
  for (const { before, after } of copies) {
    const isMoved = (i: number): boolean =>
      i < lengthOf(before) &&
      includes(gone, before.start + i) &&
      includes(come, after.start + i) &&
      !taken.has(before.start + i);
    for (let from = 0, to = 0; from < lengthOf(before); from = ++to) {
      while (isMoved(to)) taken.add(before.start + to++);
      if (to > from)
        moves.push({ before: before.start + from, after: after.start + from, length: to - from, moved: true });
    }
  }
  return moves;
}

function gapsOf(runs: readonly Run[], before: Lines, after: Lines): Hunk[] {
  const top: Run = { before: 1, after: 1, length: 0 };
  const chain = [top, ...runs, { before: before.all.end, after: after.all.end, length: 0 }];
  // Only after a move is the next run of the old text not the next of the new.
  const startsRun = runs.some(({ moved }) => moved) ? new Uint8Array(before.all.end + 1) : undefined;
  if (startsRun) for (const run of chain.slice(1)) startsRun[run.before] = 1;
  const gaps: Hunk[] = [];
  for (let i = 1; i < chain.length; i++) {
    const [upper, lower] = [chain[i - 1]!, chain[i]!];
    const [oldEnd, newEnd] = [upper.before + upper.length, upper.after + upper.length];
    if (oldEnd === lower.before && newEnd === lower.after) continue;
    let end = startsRun ? oldEnd : lower.before;
    while (startsRun?.[end] === 0) end++;
    gaps.push({
      before: { start: oldEnd, end },
      after: { start: newEnd, end: lower.after },
    });
  }
  return gaps;
}
