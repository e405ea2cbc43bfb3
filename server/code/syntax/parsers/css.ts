import type { ParseError } from "./messages.ts";
import { lineAround } from "./positions.ts";

/** Preprocessors take it. */
const LINE_COMMENT = /(?:^|[\s;])\/\//;

export async function cssError(text: string): Promise<ParseError | undefined> {
  const { parse, CssSyntaxError } = await import("postcss");
  try {
    // Otherwise it opens the source map that a comment names.
    parse(text, { map: { prev: false } });
    return undefined;
  } catch (error) {
    if (!(error instanceof CssSyntaxError)) throw error;
    const offset = error.input?.offset ?? 0;
    return { offset, reason: error.reason, tolerated: LINE_COMMENT.test(lineAround(text, offset)) };
  }
}
