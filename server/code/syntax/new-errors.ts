import type { Node } from "@vscode/tree-sitter-wasm";
import { MEGABYTE } from "../../text/limits.ts";
import type { Plan } from "../../text/plan.ts";
import { dialectOf } from "./dialects.ts";
import { newExactError, ParserFailed } from "./exact-check.ts";
import { swallow } from "../../platform/debug-log.ts";
import type { Lines } from "../../text/lines.ts";
import { follow, type Span, through, union, widen } from "../../text/span.ts";
import { type Grammar, grammarFor, sourceOf } from "./languages.ts";

const MAX_CHECKED_BYTES = MEGABYTE;

export interface NewError {
  /** In the result. */
  readonly line: number;
  /** The parser's words, without a full stop. */
  readonly reason?: string;
  /** The checker is exact. One that has known false alarms may only warn. */
  readonly certain: boolean;
}

/** The first parse error that the plan adds. A parser that cannot run finds none. */
export async function firstNewError(real: string, plan: Plan): Promise<NewError | undefined> {
  const size = Math.max(plan.before.bytes.length, plan.after.bytes.length);
  if (size > MAX_CHECKED_BYTES || plan.after.count === 0) return undefined;
  const dialect = dialectOf(real);
  try {
    if (dialect) return await newExactError(dialect, plan);
  } catch (error) {
    if (!(error instanceof ParserFailed)) throw error;
  }
  const line = await newGrammarError(real, plan).catch(swallow);
  return line === undefined ? undefined : { line, certain: false };
}

/** The line of the first error that the plan adds to a tree-sitter tree. Every such grammar faults some valid code. */
async function newGrammarError(real: string, plan: Plan): Promise<number | undefined> {
  const grammar = grammarFor(real);
  if (!grammar || grammar.approximate) return undefined;

  const errors = await errorsOf(real, grammar, plan.after);
  if (!errors?.length) return undefined;
  const oldErrors = await errorsOf(real, grammar, plan.before);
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
  return Math.max(1, Math.min(Math.max(added.start, edited?.start ?? 0), plan.after.count));
}

/** Nothing if the parse takes too long. */
async function errorsOf(real: string, grammar: Grammar, lines: Lines): Promise<Span[] | undefined> {
  const { parserFor } = await import("./trees.ts");
  const parser = await parserFor(real, grammar);
  let root = parser.parse(lines);
  if (root?.hasError && grammar.declarations?.simplify) root = parser.parseSimplified(lines).root;
  return root && [...innermostErrors(root), ...strayClosers(root, grammar, lines)];
}

function strayClosers(root: Node, { closers }: Grammar, lines: Lines): Span[] {
  if (!closers) return [];
  return [...sourceOf(lines).matchAll(closers)].flatMap(({ index, 0: line }) => {
    const node = root.descendantForIndex(index + line.length - 1, index + line.length);
    const isName = node?.type === "identifier" || (node?.type === "word" && node.parent?.type === "command_name");
    return isName ? [through(node.startPosition.row + 1, node.startPosition.row + 1)] : [];
  });
}

/** In file order. */
function innermostErrors(root: Node): Span[] {
  const errors: Span[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const broken = node.children.filter((child): child is Node => child?.hasError === true);
    if (broken.length === 0) errors.push(through(node.startPosition.row + 1, node.endPosition.row + 1));
    for (const child of broken.toReversed()) pending.push(child);
  }
  return errors;
}
