import type { ParseError } from "./messages.ts";

/** The search for duplicate keys is quadratic. */
const MAX_LENGTH_FOR_UNIQUE_KEYS = 100_000;

export async function yamlError(text: string): Promise<ParseError | undefined> {
  const { parseAllDocuments } = await import("yaml");
  const documents = parseAllDocuments(text, {
    // What a tag or a scalar means is the reader's business.
    schema: "failsafe",
    prettyErrors: false,
    uniqueKeys: text.length <= MAX_LENGTH_FOR_UNIQUE_KEYS,
  });
  const errors = documents.flatMap((document) => document.errors).toSorted((a, b) => a.pos[0] - b.pos[0]);
  const error = errors.find(({ code }) => code !== "DUPLICATE_KEY") ?? errors[0];
  return error && { offset: error.pos[0], reason: error.message, tolerated: error.code === "DUPLICATE_KEY" };
}
