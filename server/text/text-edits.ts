import type { Plan } from "./plan.ts";
import { type Hunk, joinHunks } from "./span.ts";

/** LSP's shape: lines from 0, characters in UTF-16 units. */
export interface TextEdit {
  range: { start: Position; end: Position };
  newText: string;
}

interface Position {
  line: number;
  character: number;
}

/**
 * Whole-line edits, in the one form that Neovim, Helix and Emacs all apply alike.
 * `bomIsText` is for a buffer that holds the BOM as a character; editors normally strip it.
 */
export function toTextEdits({ before, after, hunks }: Plan, bomIsText: boolean): TextEdit[] {
  const position = (line: number): Position => {
    const bom = bomIsText && before.bomLength > 0 ? 1 : 0;
    if (line <= before.count || before.finalNewline || before.count === 0)
      return { line: line - 1, character: line === 1 ? bom : 0 };
    return { line: before.count - 1, character: before.text(before.count).length + (before.count === 1 ? bom : 0) };
  };
  return joinHunks(hunks.map((hunk) => awayFromEnd(hunk, before.count))).map((hunk) => ({
    range: {
      start: position(hunk.before.start),
      // Neovim and Helix show an empty file as one blank line, which the edit must take with it.
      end: before.count === 0 ? { line: 1, character: 0 } : position(hunk.before.end),
    },
    newText: after.raw(hunk.after).toString(),
  }));
}

/** An edit that starts at the end of the file adds a blank line in Neovim, and joins lines elsewhere. */
function awayFromEnd(hunk: Hunk, count: number): Hunk {
  if (hunk.before.start <= count || count === 0) return hunk;
  return {
    before: { start: hunk.before.start - 1, end: hunk.before.end },
    after: { start: hunk.after.start - 1, end: hunk.after.end },
  };
}
