import type { Node } from "@vscode/tree-sitter-wasm";
import type { DeclarationRules } from "./rules.ts";

const BLANKS = /[ \t]*/y;
/** At the top of a file, such a comment is not about the declaration below it. */
const ABOUT_THE_FILE =
  /copyright|licen[cs]e|coding[:=]|frozen_string_literal|<reference |@ts-(?:no)?check|@flow|eslint-disable(?!-)/i;

/**
 * The comments and decorators that have their lines to themselves. They are found by line, since grammars disagree on
 * whose child a comment is.
 */
export class Preambles {
  /** For the last line of each, the first line of the unbroken run that ends there. */
  private readonly runs = new Map<number, number>();
  /** The same, for the run's first decorator. */
  private readonly decorated = new Map<number, number>();
  /** For a blank line under a doc comment, that comment's first line. */
  private readonly detached = new Map<number, number>();
  /** Where the comment about the file starts. */
  private readonly header: number | undefined;

  constructor(root: Node, source: string, { comments, decorators = [] }: DeclarationRules) {
    const afterBlanks = (index: number): number => {
      BLANKS.lastIndex = index;
      return index + BLANKS.exec(source)![0].length;
    };
    let pending: { first: number; decorates: boolean; next: number } | undefined;
    let reached = 0;
    const top = /^(?:#![^[]|<\?php)/.test(source) ? 2 : 1;
    for (const node of root.descendantsOfType([...comments, ...decorators])) {
      if (!node || node.startIndex < reached || (node.startIndex === 0 && /^#![^[]/.test(source))) continue;
      const { startIndex, startPosition, endIndex, endPosition } = node;
      const lineStart = startIndex - startPosition.column;
      const startsLine = reached <= lineStart && afterBlanks(lineStart) === startIndex;
      reached = endIndex;
      if (startsLine) pending = { first: startPosition.row + 1, decorates: false, next: startIndex };
      if (pending?.next !== startIndex) continue;
      if ((this.runs.get(pending.first - 1) ?? pending.first) === top && ABOUT_THE_FILE.test(node.text))
        this.header = top;
      pending.decorates ||= decorators.includes(node.type);
      pending.next = afterBlanks(endIndex);
      if (endPosition.column === 0) this.add(pending.first, endPosition.row, pending.decorates);
      else if (source[pending.next] === "\n") this.add(pending.first, endPosition.row + 1, pending.decorates);
      // Some styles put a blank line under a doc comment. One that opens the file is about the file.
      if (startIndex > 0 && source.startsWith("/**", startIndex) && source.startsWith("*/\n\n", endIndex - 2))
        this.detached.set(endPosition.row + 2, pending.first);
    }
  }

  allAbove(line: number): number {
    const first = this.runs.get(line - 1) ?? this.detached.get(line - 1) ?? line;
    return first === this.header ? line : first;
  }

  decoratorsAbove(line: number): number {
    return this.decorated.get(line - 1) ?? line;
  }

  private add(first: number, last: number, decorates: boolean): void {
    this.runs.set(last, this.runs.get(first - 1) ?? first);
    if (decorates || this.decorated.has(first - 1)) this.decorated.set(last, this.decoratorsAbove(first));
  }
}
