import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { LRUCache } from "lru-cache";
import { align } from "../../text/align.ts";
import { MEGABYTE } from "../../text/limits.ts";
import { Lines } from "../../text/lines.ts";
import { type Grammar, sourceOf } from "./languages.ts";

/** Some broken inputs make error recovery crawl. */
const PARSE_BUDGET_MS = 3000;

/** Gives the tree of a text, or nothing if that takes too long. It is valid until the next parse, so not past an await. */
export interface FileParser {
  parse(lines: Lines): TreeSitter.Node | undefined;
  /** Of the text without what would mislead the grammar. */
  parseSimplified(lines: Lines): { root: TreeSitter.Node | undefined; source: string };
}

/** Trees live in wasm memory, which is not collected: leaving the cache frees them. */
const latest = new LRUCache<string, { lines: Lines; tree: TreeSitter.Tree }>({
  max: 16,
  maxSize: 4 * MEGABYTE,
  sizeCalculation: ({ lines }) => Math.min(4 * MEGABYTE, lines.bytes.length + 1),
  dispose: ({ tree }) => tree.delete(),
});

export async function parserFor(real: string, grammar: Grammar): Promise<FileParser> {
  const parser = await loadParser(grammar);
  const simplify = grammar.declarations?.simplify;
  return {
    parse: (lines) => reparse(parser, real, lines),
    parseSimplified(lines) {
      if (!simplify) return { root: reparse(parser, real, lines), source: sourceOf(lines) };
      const source = simplify(sourceOf(lines));
      return { root: reparse(parser, `simplified:${real}`, Lines.ofPiece(Buffer.from(source))), source };
    },
  };
}

/** Each parse starts from the previous tree under its key, so it costs only what changed. */
function reparse(parser: TreeSitter.Parser, key: string, lines: Lines): TreeSitter.Node | undefined {
  const earlier = latest.get(key);
  if (earlier?.lines.sameBytes(lines)) return earlier.tree.rootNode;
  if (earlier) for (const edit of editsBetween(earlier.lines, lines)) earlier.tree.edit(edit);

  const deadline = performance.now() + PARSE_BUDGET_MS;
  const tree = parser.parse(sourceOf(lines), earlier?.tree, { progressCallback: () => performance.now() > deadline });
  if (tree) latest.set(key, { lines, tree });
  else {
    parser.reset();
    latest.delete(key);
  }
  return tree?.rootNode;
}

/** From the top down, each in the coordinates that the ones above it leave. Indexes are in UTF-16 units. */
function* editsBetween(before: Lines, after: Lines): Generator<TreeSitter.Edit> {
  const lineStart = (line: number): TreeSitter.Point => ({ row: line - 1, column: 0 });
  let [index, next] = [0, 1];
  for (const hunk of align(before, after)) {
    const startIndex = index + sourceOf(after, { start: next, end: hunk.after.start }).length;
    [index, next] = [startIndex + sourceOf(after, hunk.after).length, hunk.after.end];
    yield {
      startIndex,
      oldEndIndex: startIndex + sourceOf(before, hunk.before).length,
      newEndIndex: index,
      startPosition: lineStart(hunk.after.start),
      oldEndPosition: lineStart(hunk.after.start + hunk.before.end - hunk.before.start),
      newEndPosition: lineStart(hunk.after.end),
    };
  }
}

const require = createRequire(import.meta.url);
const parsers = new Map<string, Promise<TreeSitter.Parser>>();
let runtime: Promise<typeof TreeSitter> | undefined;

function loadParser({ name }: Grammar): Promise<TreeSitter.Parser> {
  let parser = parsers.get(name);
  if (!parser) {
    parser = (runtime ??= loadRuntime()).then(async ({ Language, Parser }) =>
      new Parser().setLanguage(
        await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`)),
      ),
    );
    parsers.set(name, parser);
  }
  return parser;
}

async function loadRuntime(): Promise<typeof TreeSitter> {
  // Optimising a grammar's huge lexer function stalls the process for seconds.
  setFlagsFromString("--liftoff-only");
  const treeSitter: typeof TreeSitter = require("@vscode/tree-sitter-wasm");
  await treeSitter.Parser.init();
  return treeSitter;
}
