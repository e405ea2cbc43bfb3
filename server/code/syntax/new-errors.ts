import { MEGABYTE } from "../../text/limits.ts";
import type { Plan } from "../../text/plan.ts";
import { dialectOf } from "./dialects.ts";
import { newExactError, ParserFailed } from "./exact-check.ts";
import { newGrammarError } from "./grammar-check.ts";
import { swallow } from "../../platform/debug-log.ts";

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
