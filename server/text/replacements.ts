import type { Matches } from "./find.ts";
import { checkFileSize } from "./limits.ts";
import { LF, Lines, whole } from "./lines.ts";
import type { FinalNewline, Placement } from "./plan.ts";
import { Refusal } from "./refusal.ts";

/** One text to put in place of each of some ranges of bytes. */
export interface Replacement extends Matches {
  /** With LF for each line break. */
  readonly text: string;
  readonly op: number;
}

export interface Rewrite extends Placement {
  readonly op: number;
  readonly exact: true;
  /** The byte offset of the first change in the first line. */
  readonly focus: number;
}

/**
 * The whole lines that the replacements make, which may share lines but no bytes. Every other byte stays as it is.
 * `finalNewline` is set if they add or remove the file's last ending.
 */
export function rewriteLines(
  lines: Lines,
  replacements: readonly Replacement[],
): { rewrites: Rewrite[]; finalNewline?: FinalNewline } {
  const { from, to, source } = inOrder(lines, replacements);
  const encoded = replacements.map(({ text }) => ({
    "\n": Buffer.from(text),
    "\r\n": Buffer.from(text.replaceAll("\n", "\r\n")),
  }));
  const output = Buffer.allocUnsafe(roomFor(lines, replacements));
  const rewrites: Rewrite[] = [];
  let finalNewline: FinalNewline | undefined;

  for (let next = 0, length = 0; next < from.length;) {
    const [first, begin, start] = [next, length, lines.lineAt(from[next]!)];
    const ending = lines.endingNear(start);
    let [end, copied] = [start, lines.offset(start)];
    // A replacement that takes away an ending joins the next line to this one.
    do {
      end++;
      for (; next < from.length && from[next]! < lines.offset(end); next++) {
        length += lines.bytes.copy(output, length, copied, from[next]);
        length += encoded[source[next]!]![ending].copy(output, length);
        copied = to[next]!;
        while (lines.offset(end) < copied) end++;
      }
      length += lines.bytes.copy(output, length, copied, lines.offset(end));
      copied = lines.offset(end);
    } while (end <= lines.count && length > begin && output[length - 1] !== LF);

    if (end > lines.count) {
      const isEnded = length === begin || output[length - 1] === LF;
      if (isEnded !== lines.finalNewline) finalNewline = isEnded ? "add" : "remove";
      if (!isEnded) length += output.write(ending, length);
    }
    rewrites.push({
      span: { start, end },
      text: whole(Lines.ofPiece(output.subarray(begin, length))),
      beside: start,
      exact: true,
      op: replacements[source[first]!]!.op,
      focus: from[first]! - lines.offset(start),
    });
  }
  return { rewrites, finalNewline };
}

/** Checked before anything is built, since a long text for many matches can describe terabytes. */
function roomFor(lines: Lines, replacements: readonly Replacement[]): number {
  let [size, breaks] = [lines.bytes.length, 0];
  for (const { from, to, text } of replacements) {
    size += from.length * Buffer.byteLength(text);
    for (let i = 0; i < from.length; i++) size -= to[i]! - from[i]!;
    breaks += from.length * (text.split("\n").length - 1);
  }
  checkFileSize(size);
  return size + breaks + "\r\n".length;
}

/** All ranges in the file's order, each with the index of its replacement. */
function inOrder(lines: Lines, replacements: readonly Replacement[]): Matches & { source: ArrayLike<number> } {
  const [only] = replacements;
  if (replacements.length === 1) return { from: only!.from, to: only!.to, source: new Uint8Array(only!.from.length) };

  const from = replacements.flatMap((each) => each.from);
  const to = replacements.flatMap((each) => each.to);
  const source = replacements.flatMap((each, index) => each.from.map(() => index));
  const order = from.map((_, i) => i).toSorted((a, b) => from[a]! - from[b]! || to[a]! - to[b]!);
  for (let i = 1; i < order.length; i++) {
    const [upper, lower] = [order[i - 1]!, order[i]!];
    if (from[lower]! < to[upper]!)
      throw overlap(replacements[source[upper]!]!.op, replacements[source[lower]!]!.op, lines.lineAt(from[lower]!));
  }
  return { from: order.map((i) => from[i]!), to: order.map((i) => to[i]!), source: order.map((i) => source[i]!) };
}

export function overlap(one: number, other: number, line: number): Refusal {
  const [first, second] = [Math.min(one, other), Math.max(one, other)];
  const message =
    first === second
      ? `Op ${first} moves lines to a place among themselves, at line ${line}.`
      : `Op ${first} and op ${second} overlap at line ${line}. Merge them into one op, or send them in two calls.`;
  return new Refusal("E_EDIT_CONFLICT", message, { op: second });
}
