import type { Scope } from "../editors/scope.ts";
import { swallow } from "../platform/debug-log.ts";
import type { FilePath } from "../platform/paths.ts";
import type { Hit } from "../code/search/ripgrep.ts";
import type { Declaration } from "../code/syntax/declarations/find.ts";
import { grammarFor } from "../code/syntax/languages.ts";
import { MEGABYTE } from "../text/limits.ts";
import { clamp, type Span, through, union, widen } from "../text/span.ts";

const MOST_LINES = 80;

/** The hits with the lines of the declaration around each match, and where each match's own lines end. */
export async function withDeclarations(
  scope: Scope,
  file: FilePath,
  hits: readonly Hit[],
  context: number,
): Promise<{ hits: Hit[]; endOf: (match: number) => number } | undefined> {
  const snapshot = grammarFor(file.real)?.declarations && (await scope.snapshots.text(file, "show").catch(swallow));
  if (!snapshot || snapshot.lines.bytes.length > MEGABYTE) return undefined;
  const { lines } = snapshot;
  const matches = new Map(hits.filter(({ isMatch }) => isMatch).map((hit) => [hit.line, hit]));
  if ([...matches.values()].some(({ line, content }) => line > lines.count || !lines.content(line).equals(content)))
    return undefined;
  const declarations = await (
    await import("../code/syntax/outline.ts")
  )
    .declarationsIn(file.real, lines, "symbols")
    .catch(swallow);
  if (!declarations) return undefined;

  const wholeOf = ({ commentLine, span }: Declaration): Span => ({ start: commentLine, end: span.end });
  const short = declarations.filter(({ span }) => span.end - span.start <= MOST_LINES);
  const spanOf = (line: number): Span => {
    const around = short.filter((each) => each.commentLine <= line && line < each.span.end);
    const chosen =
      around.find(({ isFunction }) => isFunction) ??
      around.findLast(({ secondary, span }) => !secondary && span.end - span.start > 1);
    return chosen ? wholeOf(chosen) : clamp(widen(through(line, line), context), lines.all);
  };
  const spans = new Map([...matches.keys()].map((line) => [line, spanOf(line)]));
  const all = union([...spans.values()]).flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, i) => start + i),
  );
  return {
    hits: all.map((line) => matches.get(line) ?? { line, content: lines.content(line), isMatch: false }),
    endOf: (match) => spans.get(match)!.end,
  };
}
