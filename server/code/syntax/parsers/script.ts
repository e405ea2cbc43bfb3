import type { OxcError, ParserOptions } from "oxc-parser";
import { lineAround, type ParseError } from "./messages.ts";

const FLOW_PRAGMA = /^[ \t]*(?:\/\/|\/?\*+)[^\n@]{0,200}@(?:no)?flow\b/m;
const FLOW_STATEMENT = /^(?:import type(?:of)? |(?:export )?(?:opaque )?type \w+(?:<| =)|declare \w)/m;
/** Flow's `?T` and `{| |}`, and proposals that Babel compiles: `export v from`, `|>` and `::`. */
const BABEL_SYNTAX = /: ?\?\w|\{\||^export \w+(?:, \{.*)? from |\|>|::\w/;

export async function javascriptError(text: string): Promise<ParseError | undefined> {
  const error = await errorAsModuleOr("commonjs", text, "jsx");
  if (!error || FLOW_PRAGMA.test(text)) return undefined;
  // Some projects write Flow's types with no pragma.
  const typed = FLOW_STATEMENT.test(text) || !(await firstError(text, { lang: "tsx", sourceType: "unambiguous" }));
  return { ...error, tolerated: typed || BABEL_SYNTAX.test(lineAround(text, error.offset)) };
}

export const typescriptError = (text: string, lang: "ts" | "tsx" | "dts"): Promise<ParseError | undefined> =>
  errorAsModuleOr("script", text, lang);

/** A file's name seldom says whether it is a module. The reading that gets furthest is the intended one. */
async function errorAsModuleOr(
  sourceType: "script" | "commonjs",
  text: string,
  lang: ParserOptions["lang"],
): Promise<ParseError | undefined> {
  const asModule = await firstError(text, { lang, sourceType: "module" });
  if (!asModule) return undefined;
  const asOther = await firstError(text, { lang, sourceType });
  return !asOther || asOther.offset > asModule.offset ? asOther : asModule;
}

async function firstError(text: string, options: ParserOptions): Promise<ParseError | undefined> {
  const { parse, rawTransferSupported } = await import("oxc-parser");
  // A lazy result leaves the tree unserialised, which is most of the cost.
  const fast = { ...options, showSemanticErrors: true, experimentalLazy: rawTransferSupported() };
  const result: { errors: Iterable<OxcError>; dispose?: () => void } = await parse("file", text, fast);
  const errors = Array.from(result.errors, ({ severity, message, labels }) => ({
    severity: severity as string,
    // Of "opened here" and "expected here", or of two declarations, the later is where the parser stopped.
    offset: Math.max(0, ...Array.from(labels, ({ start }) => start)),
    reason: message,
  }));
  result.dispose?.();
  return errors.filter(({ severity }) => severity === "Error").toSorted((a, b) => a.offset - b.offset)[0];
}
