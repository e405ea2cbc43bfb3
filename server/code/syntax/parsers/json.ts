import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import type { ParseError } from "./messages.ts";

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
