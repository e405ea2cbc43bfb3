import type { Plan } from "./plan.ts";
import { type Hunk, joinHunks, lengthOf } from "./span.ts";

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
 * Whole-line edits, in the one form that Neovim, Helix and Emacs all apply alike, or parts of lines if the plan says so.
 * `bomIsText` is for a buffer that holds the BOM as a character; editors normally strip it.
 */
export function toTextEdits(plan: Plan, bomIsText: boolean): TextEdit[] {
  const { before, after, hunks } = plan;
  const bom = bomIsText && before.bomLength > 0 ? 1 : 0;
  const position = (line: number): Position => {
    if (line <= before.count || before.finalNewline || before.count === 0)
      return { line: line - 1, character: line === 1 ? bom : 0 };
    return { line: before.count - 1, character: before.text(before.count).length + (before.count === 1 ? bom : 0) };
  };
  return joinHunks(hunks.map((hunk) => awayFromEnd(hunk, before.count))).flatMap(
    (hunk) =>
      (plan.withinLines && partsOfLines(plan, hunk, bom)) || {
        range: {
          start: position(hunk.before.start),
          // Neovim and Helix show an empty file as one blank line, which the edit must take with it.
          end: before.count === 0 ? { line: 1, character: 0 } : position(hunk.before.end),
        },
        newText: after.raw(hunk.after).toString(),
      },
  );
}

/** A longer hunk goes as one edit, which an editor applies far faster. */
const MAX_LINES_IN_PARTS = 1000;

/** For each line the part that differs, which keeps the editor's marks. Nothing if lines or endings come or go. */
function partsOfLines({ before, after }: Plan, hunk: Hunk, bom: number): TextEdit[] | undefined {
  const count = lengthOf(hunk.before);
  if (count !== lengthOf(hunk.after) || count > MAX_LINES_IN_PARTS) return undefined;
  const edits: TextEdit[] = [];
  for (let i = 0; i < count; i++) {
    const [line, newLine] = [hunk.before.start + i, hunk.after.start + i];
    const [old, current] = [before.text(line), after.text(newLine)];
    const sameEnding =
      before.offset(line + 1) - before.contentEnd(line) === after.offset(newLine + 1) - after.contentEnd(newLine);
    // Clients disagree on how to count past a lone CR.
    if (!sameEnding || old.includes("\r")) return undefined;
    const [head, tail] = sharedEnds(old, current);
    const at = (character: number): Position => ({ line: line - 1, character: character + (line === 1 ? bom : 0) });
    edits.push({
      range: { start: at(head), end: at(old.length - tail) },
      newText: current.slice(head, current.length - tail),
    });
  }
  return edits;
}

/** How many UTF-16 units two texts share at the start and at the end, in whole characters. */
export function sharedEnds(one: string, other: string): [head: number, tail: number] {
  const most = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < most && one.charCodeAt(head) === other.charCodeAt(head)) head++;
  if (head > 0 && one.codePointAt(head - 1)! > 0xffff) head--;
  while (head + tail < most && one.charCodeAt(one.length - 1 - tail) === other.charCodeAt(other.length - 1 - tail))
    tail++;
  if (tail > 0 && (one.codePointAt(one.length - 1 - tail) ?? 0) > 0xffff) tail--;
  return [head, tail];
}

/** An edit that starts at the end of the file adds a blank line in Neovim, and joins lines elsewhere. */
function awayFromEnd(hunk: Hunk, count: number): Hunk {
  if (hunk.before.start <= count || count === 0) return hunk;
  return {
    before: { start: hunk.before.start - 1, end: hunk.before.end },
    after: { start: hunk.after.start - 1, end: hunk.after.end },
  };
}
