import type { Node } from "@vscode/tree-sitter-wasm";
import { MEGABYTE } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { type Span, through, union } from "../text/span.ts";
import { grammarFor, outlinedExtensions } from "./languages.ts";

const MAX_OUTLINED_BYTES = 10 * MEGABYTE;
const ADVICE = "Read the file without outline, or use grep.";

/** The first and last line of each declaration, and the line of its name if a decorator comes first. */
export async function outlineOf(real: string, lines: Lines): Promise<Span[]> {
  const grammar = grammarFor(real);
  if (!grammar?.declarations.length) {
    throw new Refusal(
      "E_UNSUPPORTED",
      `There is no outline for this language, only for .${outlinedExtensions().join(" .")}. ${ADVICE}`,
    );
  }
  const { parserFor } = await import("./trees.ts");
  const root = lines.bytes.length <= MAX_OUTLINED_BYTES ? (await parserFor(real, grammar))(lines) : undefined;
  if (!root)
    throw new Refusal(
      "E_FILE_TOO_LARGE",
      `The file is too large to outline (the limits are 10 MB and 3 seconds). ${ADVICE}`,
    );

  const rows: number[] = [];
  const pending = [root];
  for (let container = pending.pop(); container; container = pending.pop()) {
    for (const node of container.namedChildren) {
      if (!node) continue;
      if (grammar.declarations.includes(node.type)) rows.push(...edgesOf(node));
      if (node.isError || grammar.containers.includes(node.type)) pending.push(node);
    }
  }
  return union(rows.map((row) => through(row + 1, row + 1)));
}

function edgesOf(node: Node): number[] {
  const { startPosition: start, endPosition: end } = node;
  const name = node.childForFieldName("name") ?? node.childForFieldName("declarator") ?? node;
  return [start.row, name.startPosition.row, end.column === 0 && end.row > start.row ? end.row - 1 : end.row];
}
