import type { ParseError } from "./messages.ts";

export async function cssError(text: string): Promise<ParseError | undefined> {
  const { parse, CssSyntaxError } = await import("postcss");
  try {
    // Otherwise it opens the source map that a comment names.
    parse(text, { map: { prev: false } });
    return undefined;
  } catch (error) {
    if (!(error instanceof CssSyntaxError)) throw error;
    return { offset: error.input?.offset ?? 0, reason: error.reason };
  }
}
