import type { Node } from "@vscode/tree-sitter-wasm";
import { type Span, through } from "../../../text/span.ts";
import { Preambles } from "./preambles.ts";
import type { DeclarationRules, Meaning } from "./rules.ts";

/** Deeper than people nest, and shallow enough that asking a node for its parent stays cheap. */
const MAX_DEPTH = 40;

export interface Declaration {
  /** As written, so perhaps qualified. */
  readonly names: readonly string[];
  /** The names are of different things, as in `int a, b;`. */
  readonly declaresSeveral: boolean;
  /** The nearest named declaration around it. */
  readonly owner: Declaration | undefined;
  /** With its decorators. */
  readonly span: Span;
  readonly nameLine: number;
  /** The line where its comment starts, or else its own first. */
  readonly commentLine: number;
  /** A statement that declares nothing is on its first or last line too. */
  readonly sharesLine: boolean;
  /** The file does not parse, so the span may be wrong. */
  readonly isGuessed: boolean;
  readonly listed: boolean;
  readonly isFunction: boolean;
  /** It is local, or adds to another: a name finds it only when it finds nothing better. */
  readonly secondary: boolean;
}

interface Enclosure {
  readonly endIndex: number;
  readonly owner: Declaration | undefined;
  readonly within: Meaning["encloses"];
}

/** In file order. Gives nothing once the deadline has passed. */
export function findDeclarations(
  root: Node,
  source: string,
  rules: DeclarationRules,
  deadline: number,
): Declaration[] | undefined {
  const preambles = new Preambles(root, source, rules);
  const isGuessed = root.hasError;
  const declarations: Declaration[] = [];
  const enclosures: Enclosure[] = [];
  for (const node of root.descendantsOfType(Object.keys(rules.nodes))) {
    if (performance.now() > deadline) return undefined;
    // A keyword such as `class` can share its type with the node that it starts.
    if (!node?.isNamed) continue;
    while (enclosures.length > 0 && enclosures.at(-1)!.endIndex <= node.startIndex) enclosures.pop();
    const { owner, within } = enclosures.at(-1) ?? {};
    const meaning = enclosures.length < MAX_DEPTH && rules.nodes[node.type]?.(node, within !== undefined);
    if (!meaning) continue;

    const named = meaning.names?.filter((name) => name !== undefined && name !== null) ?? [];
    const isLocal = within === "function";
    let declaration: Declaration | undefined;
    if (named.length > 0 || meaning.listed) {
      const whole = wholeOf(node, rules);
      const first = preambles.decoratorsAbove(whole.startPosition.row + 1);
      const nameNode = named.find((name) => typeof name !== "string") ?? node.childForFieldName("name") ?? node;
      declaration = {
        names: named.map((name) => (typeof name === "string" ? name : name.text)),
        declaresSeveral: named.length > 1 && !meaning.areAliases,
        owner,
        span: through(first, lastLineOf(whole)),
        nameLine: nameNode.startPosition.row + 1,
        commentLine: preambles.allAbove(first),
        sharesLine: sharesLine(whole, source),
        isGuessed,
        listed: Boolean(meaning.listed) && !isLocal,
        isFunction: meaning.encloses === "function",
        secondary: Boolean(meaning.secondary) || isLocal,
      };
      declarations.push(declaration);
    }
    enclosures.push({
      endIndex: node.endIndex,
      owner: named.length > 0 ? declaration : owner,
      within: isLocal ? within : (meaning.encloses ?? within),
    });
  }
  return declarations;
}

function wholeOf(node: Node, { wrappers }: DeclarationRules): Node {
  if (!wrappers) return node;
  let whole = node;
  for (let outer = node.parent; outer && wrappers.includes(outer.type); outer = outer.parent) whole = outer;
  return whole;
}

function sharesLine({ startIndex, endIndex }: Node, source: string): boolean {
  const [before, after] = [
    source.slice(Math.max(0, startIndex - 20), startIndex),
    source.slice(endIndex - 1, endIndex + 20),
  ];
  return /(?:;|<\?php)[ \t]*$/.test(before) || /^(?:.?;|\})[ \t]*[\w$(]/.test(after);
}

function lastLineOf({ startPosition: start, endPosition: end }: Node): number {
  return end.column === 0 && end.row > start.row ? end.row : end.row + 1;
}
