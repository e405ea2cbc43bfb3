import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import type { YAMLError } from "yaml";
import { parse as parseToml, TomlError } from "smol-toml";
import { lineAround, type ParseError, startOfRow } from "./messages.ts";

/** Where comments are allowed, so are trailing commas. */
export function jsonError(text: string, comments: "allowed" | "tolerated" | "forbidden"): ParseError | undefined {
  if (text.trim() === "") return undefined;
  if (comments === "forbidden") return firstError(text, false);
  if (comments === "allowed") return firstError(text, true);
  const error = firstError(text, false);
  if (error?.reason !== "invalid comment token") return error && { ...error, tolerated: isVariant(text, error.offset) };
  return firstError(text, true) ?? { ...error, reason: "JSON has no comments", tolerated: true };
}

/** Python's NaN and Infinity, and a value on each line. */
function isVariant(text: string, offset: number): boolean {
  if (/^(?:NaN|-?Infinity)/.test(text.slice(offset, offset + 9))) return true;
  return text[offset - 1] === "\n" && text.split("\n").every((line) => line === "" || !firstError(line, false));
}

function firstError(text: string, lenient: boolean): ParseError | undefined {
  let first: ParseError | undefined;
  const onError = (code: ParseErrorCode, offset: number): void => {
    first ??= { offset, reason: inWords(printParseErrorCode(code)) };
  };
  visit(text, { onError }, { disallowComments: !lenient, allowTrailingComma: lenient, allowEmptyContent: lenient });
  return first;
}

const inWords = (camelCase: string): string => camelCase.replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();

/** The search for duplicate keys is quadratic. */
const MAX_LENGTH_FOR_UNIQUE_KEYS = 100_000;

export async function yamlError(text: string): Promise<ParseError | undefined> {
  const { isScalar, parseAllDocuments } = await import("yaml");
  const sameKey = (a: unknown, b: unknown): boolean =>
    isScalar(a) && isScalar(b) && a.value === b.value && a.value !== "<<";
  const documents = parseAllDocuments(text, {
    prettyErrors: false,
    uniqueKeys: text.length <= MAX_LENGTH_FOR_UNIQUE_KEYS && sameKey,
  });
  // What a tag means is the reader's business.
  const errors = documents.flatMap((document) => document.errors).filter(({ code }) => code !== "TAG_RESOLVE_FAILED");
  if (errors.some(({ code }) => code === "RESOURCE_EXHAUSTION")) throw new Error("The nesting is too deep");
  errors.sort((a, b) => a.pos[0] - b.pos[0]);
  const error = errors.find(({ code }) => code !== "DUPLICATE_KEY") ?? errors[0];
  return error && { offset: error.pos[0], reason: error.message, tolerated: mayPassLibyaml(error, text) };
}

/** Most programs read YAML as libyaml does, which is laxer than the standard. */
function mayPassLibyaml({ code, message, pos: [offset] }: YAMLError, text: string): boolean {
  if (code === "DUPLICATE_KEY" || message.startsWith("Comments must be separated")) return true;
  // It lets quotes and brackets go on at any indentation.
  const quote = /^Missing closing (["'])/.exec(message)?.[1];
  if (quote) return text.includes(quote, offset);
  const occurrences = (character: string): number => text.split(character).length;
  return (
    code === "BAD_INDENT" &&
    message.startsWith("Flow") &&
    occurrences("[") === occurrences("]") &&
    occurrences("{") === occurrences("}")
  );
}

export function tomlError(text: string): ParseError | undefined {
  try {
    parseToml(text, { integersAsBigInt: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const offset = startOfRow(text, error.line);
    return { offset, reason: error.message.replace("Invalid TOML document: ", "") };
  }
}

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
