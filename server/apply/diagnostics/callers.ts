import type { Scope } from "../../editors/scope.ts";
import { editorFor } from "../../code/language-servers/calls.ts";
import { filesHolding } from "../../code/language-servers/mentions.ts";
import type { Declaration } from "../../code/syntax/declarations/find.ts";
import { grammarFor } from "../../code/syntax/languages.ts";
import { MEGABYTE } from "../../text/limits.ts";
import type { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import { lengthOf, type Span } from "../../text/span.ts";

export const MOST_CALLERS = 10;
const MOST_NAMES = 20;
const LONGEST_HEADER = 12;

/** The declarations that the plans change, and the other files that hold their names, nearest first. Throws if unknown. */
export async function callersOf(
  scope: Scope,
  plans: ReadonlyMap<string, Plan>,
  signal: AbortSignal,
): Promise<{ names: string[]; paths: string[] }> {
  const names = new Set<string>();
  for (const [path, plan] of plans)
    if (names.size < MOST_NAMES) for (const name of await changedNames(path, plan)) names.add(name);
  if (names.size === 0) return { names: [], paths: [] };
  const [first] = plans.keys();
  const holders = await filesHolding(scope, [...names].slice(0, MOST_NAMES), first!, signal);
  const paths = holders.filter((path) => !plans.has(path) && editorFor(scope, path) === editorFor(scope, first!));
  return { names: [...names], paths };
}

/** A change in the body of a function is no change to what its callers see. */
async function changedNames(path: string, { before, hunks }: Plan): Promise<string[]> {
  if (before.count === 0 || !grammarFor(path)?.declarations) return [];
  if (before.bytes.length > MEGABYTE) throw new Error("The file is too large to outline at each edit.");
  const declarations = await (await import("../../code/syntax/outline.ts")).declarationsIn(path, before, "symbols");
  const touches = (hunk: Span, { start, end }: Span): boolean =>
    lengthOf(hunk) > 0 ? hunk.start < end && start < hunk.end : start < hunk.start && hunk.start < end;
  const bodies = declarations
    .filter(({ isFunction }) => isFunction)
    .map((each) => ({ start: headerEnd(before, each), end: each.span.end }));
  const outside = hunks
    .map((hunk) => hunk.before)
    .filter((hunk) => !bodies.some(({ start, end }) => start <= hunk.start && hunk.start < end && hunk.end <= end));
  return declarations
    .filter(({ secondary, span }) => !secondary && outside.some((hunk) => touches(hunk, span)))
    .flatMap(({ names }) => names.flatMap((name) => /[\p{ID_Continue}$]+$/u.exec(name)?.[0] ?? []));
}

function headerEnd(lines: Lines, { nameLine, span }: Declaration): number {
  const last = Math.min(span.end, nameLine + LONGEST_HEADER);
  for (let line = nameLine; line < last; line++)
    if (/(?:[{:]|=>|\bdo)\s*(?:(?:#|\/\/).*)?$/.test(lines.text(line).slice(-200))) return line + 1;
  return last;
}
