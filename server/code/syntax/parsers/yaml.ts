import type { YAMLError } from "yaml";
import type { ParseError } from "./messages.ts";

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
