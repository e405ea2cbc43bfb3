import type { Lines } from "./lines.ts";
import { countWhile, type Span } from "./span.ts";
import { trace } from "./trace.ts";

/** Where some lines start now. Nothing if they have changed or parted, or cannot be told from others. */
export type Locate = (span: Span) => number | undefined;

export function byTracing(edited: Lines, current: Lines): Locate {
  const runs = trace(edited, current).toSorted((a, b) => a.before - b.before);
  return ({ start, end }) => {
    const touched = runs.slice(
      countWhile(runs, ({ before, length }) => before + length <= start),
      countWhile(runs, ({ before }) => before < end),
    );
    const shift = (touched[0]?.after ?? 0) - (touched[0]?.before ?? 0);
    let next = start;
    for (const { before, after, length } of touched)
      if (before <= next && after - before === shift) next = before + length;
    const isWhole = next >= end;
    return isWhole && (shift === 0 || touched.some(({ doubtful }) => !doubtful)) ? start + shift : undefined;
  };
}
