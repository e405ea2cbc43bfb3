import { LRUCache } from "lru-cache";
import { digestOf } from "../../text/digest.ts";
import { MEGABYTE } from "../../text/limits.ts";
import { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { includes, lengthOf, linesOf, type Span, through, union } from "../../text/span.ts";
import { type Declaration, findDeclarations } from "./declarations/find.ts";
import { type Grammar, grammarFor, outlinedExtensions } from "./languages.ts";

const MAX_OUTLINED_BYTES = 10 * MEGABYTE;
const SEARCH_BUDGET_MS = 3000;

/** A search, a read and an edit by name tend to follow each other. */
const known = new LRUCache<string, Declaration[]>({ maxSize: 50_000, sizeCalculation: ({ length }) => length + 10 });

/** The first and last line of each declaration, and the line of its name if a decorator comes first. */
export async function outlineOf(real: string, lines: Lines): Promise<Span[]> {
  const listed = (await declarationsIn(real, lines, "outline")).filter((declaration) => declaration.listed);
  const edges = listed.flatMap(({ span, nameLine }) => [span.start, nameLine, span.end - 1]);
  return union(edges.map((line) => through(line, line)));
}

/** `option` is the field of the request that a refusal tells the caller to drop. */
export async function declarationsIn(
  real: string,
  lines: Lines,
  option: "outline" | "symbols" | "symbol",
): Promise<Declaration[]> {
  const advice = option === "symbol" ? "Use anchors, or find." : `Read the file without ${option}, or use grep.`;
  const grammar = grammarFor(real);
  if (!grammar?.declarations) {
    const lack = option === "outline" ? "There is no outline" : "There are no symbols";
    throw new Refusal(
      "E_UNSUPPORTED",
      `${lack} for this language, only for .${outlinedExtensions().join(" .")}. ${advice}`,
    );
  }
  const key = `${real} ${digestOf(lines)}`;
  const declarations =
    known.get(key) ?? (lines.bytes.length <= MAX_OUTLINED_BYTES ? await search(real, lines, grammar) : undefined);
  if (declarations) return known.set(key, declarations).get(key) ?? declarations;
  throw new Refusal(
    "E_FILE_TOO_LARGE",
    `The file is too large to outline (the limits are 10 MB and 3 seconds). ${advice}`,
  );
}

/**
 * At least the declarations that hold these lines. Parsing is slow, so where it can, this parses only the top-level blocks
 * that the lines are in.
 */
export async function declarationsAround(
  real: string,
  lines: Lines,
  wanted: readonly number[],
): Promise<Declaration[]> {
  const blocks: Span[] = [];
  for (const line of lines.head(1, 5) === "<?php" ? [1, ...wanted] : wanted)
    if (!includes(blocks, line)) blocks.push(topLevelBlock(lines, line));
  const grammar = grammarFor(real);
  const isSmallPart = 2 * blocks.reduce((sum, block) => sum + lengthOf(block), 0) < lines.count;
  if (grammar?.declarations && isSmallPart && !known.has(`${real} ${digestOf(lines)}`)) {
    const text = linesOf(lines.all).map((line) => (includes(blocks, line) ? lines.text(line) : ""));
    const parser = await (await import("./trees.ts")).parserFor(`part of ${real}`, grammar);
    const { root, source } = parser.parseSimplified(Lines.ofPiece(Buffer.from(text.join("\n"))));
    const found =
      root?.hasError === false &&
      findDeclarations(root, source, grammar.declarations, performance.now() + SEARCH_BUDGET_MS);
    if (found) return found;
  }
  return declarationsIn(real, lines, "symbols");
}

/** A block starts below a blank line or a closing brace, at the margin. So may a comment inside a Python function, which starts none. */
function topLevelBlock(lines: Lines, line: number): Span {
  const startsBlock = (at: number): boolean => {
    if (!/^[}\s;]*$/.test(lines.text(at - 1)) || lines.head(at, 1) === "") return false;
    // Some styles put a blank line under a doc comment.
    if (lines.text(at - 2).endsWith("*/")) return false;
    let code = at;
    while (code < lines.count && /^(?:#|$)/.test(lines.text(code))) code++;
    return /^[^\s})\]]/.test(lines.text(code));
  };
  let [start, end] = [line, line + 1];
  while (start > 1 && !startsBlock(start)) start--;
  while (end <= lines.count && !startsBlock(end)) end++;
  return { start, end };
}

/** Nothing if it takes too long. */
async function search(real: string, lines: Lines, grammar: Grammar): Promise<Declaration[] | undefined> {
  const { parserFor } = await import("./trees.ts");
  const { root, source } = (await parserFor(real, grammar)).parseSimplified(lines);
  if (root?.hasError && grammar.typed) return search(real, lines, grammar.typed);
  return root && findDeclarations(root, source, grammar.declarations!, performance.now() + SEARCH_BUDGET_MS);
}
