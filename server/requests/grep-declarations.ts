import type { Scope } from "../editors/scope.ts";
import { swallow } from "../platform/debug-log.ts";
import type { FilePath } from "../platform/paths.ts";
import type { Hit } from "../code/search/ripgrep.ts";
import { grammarFor } from "../code/syntax/languages.ts";
import { MEGABYTE } from "../text/limits.ts";
import { clamp, lengthOf, linesOf, type Span, through, union, widen } from "../text/span.ts";

const MOST_LINES = 80;
/** On each side of a match that is in no declaration, or in one too long to show. */
const USUAL_CONTEXT = 4;

export interface Surroundings {
  readonly hits: Hit[];
  /** Where a match's own lines end. */
  readonly endOf: (match: number) => number;
  /** The lines of the function around a match, if it is too long to show. */
  readonly longAround: (match: number) => Span | undefined;
}

/** The hits with the lines of the declaration around each match, and at least `context` lines on each side. */
export async function withDeclarations(
  scope: Scope,
  file: FilePath,
  hits: readonly Hit[],
  context: number | undefined,
): Promise<Surroundings | undefined> {
  const snapshot = grammarFor(file.real)?.declarations && (await scope.snapshots.text(file, "show").catch(swallow));
  if (!snapshot || snapshot.lines.bytes.length > MEGABYTE) return undefined;
  const { lines } = snapshot;
  const matches = new Map(hits.filter(({ isMatch }) => isMatch).map((hit) => [hit.line, hit]));
  if ([...matches.values()].some(({ line, content }) => line > lines.count || !lines.content(line).equals(content)))
    return undefined;
  const { declarationsAround } = await import("../code/syntax/outline.ts");
  const declarations = await declarationsAround(file.real, lines, [...matches.keys()]).catch(swallow);
  if (!declarations) return undefined;

  const partsOf = (line: number): { shown: Span[]; long?: Span } => {
    const near = (count: number): Span => clamp(widen(through(line, line), count), lines.all);
    const around = declarations.filter((each) => each.commentLine <= line && line < each.span.end);
    const short = around.filter(({ span }) => lengthOf(span) <= MOST_LINES);
    const chosen =
      short.findLast(({ isFunction, span }) => isFunction && lengthOf(span) > 1) ??
      short.findLast(({ secondary, span }) => !secondary && lengthOf(span) > 1);
    if (chosen) return { shown: [{ start: chosen.commentLine, end: chosen.span.end }, near(context ?? 0)] };
    const long = around.findLast((each) => each.isFunction && !short.includes(each));
    const heading = long ? [through(long.nameLine, long.nameLine)] : [];
    return { shown: [...heading, near(context ?? USUAL_CONTEXT)], long: long?.span };
  };
  const parts = new Map([...matches.keys()].map((line) => [line, partsOf(line)]));
  const all = union([...parts.values()].flatMap(({ shown }) => shown)).flatMap(linesOf);
  return {
    hits: all.map((line) => matches.get(line) ?? { line, content: lines.content(line), isMatch: false }),
    endOf: (match) => Math.max(...parts.get(match)!.shown.map(({ end }) => end)),
    longAround: (match) => parts.get(match)!.long,
  };
}
