import type { Lines } from "../text/lines.ts";
import { countWhile, type Hunk, lengthOf, shifted, type Span, widen } from "../text/span.ts";
import { hunksBetween, type Run, runHolding, trace } from "../text/trace.ts";
import type { AgentHunk } from "./hunks.ts";

type Place = Pick<AgentHunk, "span" | "typed">;

/** What others did to a text, and what that makes of an agent's hunk in it. */
export class LaterChanges {
  readonly hasMoves: boolean;
  private readonly before: Lines;
  private readonly after: Lines;
  /** In the order of the old text. */
  private readonly runs: readonly Run[];
  /** A move is a deletion and an insertion here. */
  private readonly changes: readonly Hunk[];

  constructor(before: Lines, after: Lines) {
    const runs = trace(before, after);
    this.before = before;
    this.after = after;
    this.runs = runs.toSorted((a, b) => a.before - b.before);
    this.changes = hunksBetween(runs, { before: before.all, after: after.all });
    this.hasMoves = runs.some(({ moved }) => moved);
  }

  get isEmpty(): boolean {
    return this.changes.length === 0;
  }

  /** Whether the lines are all still there, with nothing between them. The span may reach past the text's ends. */
  leavesWhole(span: Span): boolean {
    const next = this.changes[countWhile(this.changes, ({ before }) => before.end <= span.start)];
    return !next || next.before.start >= span.end;
  }

  /** Nothing if the hunk was undone. */
  place(hunk: AgentHunk): Place | undefined {
    const { span } = hunk;
    const first = countWhile(this.changes, ({ before }) => before.end < span.start);
    const end = countWhile(this.changes, ({ before }) => before.start <= span.end);
    // Among repeated lines, the undoing of a hunk can be traced to a little above or below it.
    if (this.undoes(hunk, first, end) || this.undoes(hunk, first, end + 1) || this.undoes(hunk, first - 1, end))
      return undefined;

    const run = runHolding(this.runs, lengthOf(span) > 0 ? span : widen(span, 1));
    if (run) {
      // Old lines must not go back into what may be the hunk's twin.
      return { span: shifted(span, run.after - run.before), typed: run.doubtful === true };
    }
    const last = this.move(span.end, "end");
    const now = { start: lengthOf(span) === 0 ? last : this.move(span.start, "start"), end: last };
    if (!this.changes.slice(first, end).some(({ before }) => intrudes(before, span)))
      return { span: now, typed: false };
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
      this.holds(oldStart, old, old.all) &&
      this.holds(start, this.before, above) &&
      this.holds(oldEnd, this.before, below)
    );
  }

  /** Lines that are typed at a span's very edge stay outside it. */
  private move(line: number, edge: keyof Span): number {
    const isAbove = ({ before }: Hunk): boolean => before.start < line || (edge === "start" && before.end === line);
    const change = this.changes[countWhile(this.changes, isAbove) - 1];
    if (!change) return line;
    const { before, after } = change;
    return line >= before.end ? line + after.end - before.end : Math.min(after.start + line - before.start, after.end);
  }

  /** A line typed beside its twin at the edge of a hunk can be traced as if it were inside. */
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
