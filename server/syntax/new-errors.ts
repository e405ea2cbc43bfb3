import type { Node } from "@vscode/tree-sitter-wasm";
import { MEGABYTE } from "../text/limits.ts";
import type { Plan } from "../text/plan.ts";
import { follow, type Span, through, union, widen } from "../text/span.ts";
import { grammarFor } from "./languages.ts";

const MAX_CHECKED_BYTES = MEGABYTE;

export interface NewError {
  /** In the result. */
  readonly line: number;
  /** The parser's words, without a full stop. */
  readonly reason?: string;
  /** The checker is exact. One that has known false alarms may only warn. */
  readonly certain: boolean;
}

/** The first parse error that the plan adds. */
export async function firstNewError(real: string, plan: Plan): Promise<NewError | undefined> {
  const grammar = grammarFor(real);
  const size = Math.max(plan.before.bytes.length, plan.after.bytes.length);
  if (!grammar || grammar.approximate || size > MAX_CHECKED_BYTES) return undefined;

  const { parserFor } = await import("./trees.ts");
  const parse = await parserFor(real, grammar);
  const errors = errorsIn(parse(plan.after));
  if (!errors?.length) return undefined;
  const oldErrors = errorsIn(parse(plan.before));
  // Recovery from an old error shifts with any edit near it, so only a further error elsewhere counts as new.
  if (!oldErrors || errors.length <= oldErrors.length) return undefined;
  const excused = new Set<number>();
  for (const { start, end } of union(oldErrors.map((span) => follow(span, plan.hunks))))
    for (let line = start; line < end; line++) excused.add(line);
  const added = errors.find(({ start }) => !excused.has(start));
  if (!added) return undefined;

  // One error can swallow the rest of the file. Within it, the edit is the place to look.
  const edited = plan.hunks
    .map(({ after }) => after)
    .find((span) => widen(span, 1).end > added.start && span.start < added.end);
  return { line: Math.max(1, Math.min(Math.max(added.start, edited?.start ?? 0), plan.after.count)), certain: true };
}

/** The innermost errors, in file order. */
function errorsIn(root: Node | undefined): Span[] | undefined {
  if (!root) return undefined;
  const errors: Span[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const broken = node.children.filter((child): child is Node => child?.hasError === true);
    if (broken.length === 0) errors.push(through(node.startPosition.row + 1, node.endPosition.row + 1));
    for (const child of broken.toReversed()) pending.push(child);
  }
  return errors;
}
