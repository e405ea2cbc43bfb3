import { DEFAULT_LINE_LENGTH } from "../../text/limits.ts";

export const CUT_MARKER: RegExp = /…\[line cut, \d+ bytes in all\]/;

export interface Cutting {
  /** In code points. */
  readonly maxLength?: number;
  readonly maxBytes?: number;
  /** The byte offset of a match, which must be in view. */
  readonly focus?: number;
}

export interface CutLine {
  readonly text: string;
  /** What is shown of the line, if that is not all of it. */
  readonly part?: string;
}

/** Enough for an anchor's first words. */
const HEAD_BYTES = 40;
const AROUND_BYTES = 150;
const MARKER_BYTES = 45;

/** Decodes no more than it may show, since one line can be the whole file. */
export function cutLine(content: Buffer, cutting: Cutting = {}): CutLine {
  const { maxLength = DEFAULT_LINE_LENGTH, maxBytes = Infinity, focus = 0 } = cutting;
  const marker = `…[line cut, ${content.length} bytes in all]`;
  let part = firstCodePoints(content, maxLength);
  const shown = part ?? content.toString();
  // An invalid byte grows to three.
  if (3 * content.length > maxBytes && Buffer.byteLength(shown) > maxBytes)
    part = textBetween(Buffer.from(shown), 0, Math.max(0, maxBytes - MARKER_BYTES));
  if (part === undefined) return { text: shown };
  if (focus + AROUND_BYTES <= Buffer.byteLength(part) || focus <= AROUND_BYTES + HEAD_BYTES)
    return { text: part + marker, part };

  const around = textBetween(content, focus - AROUND_BYTES, focus + AROUND_BYTES);
  const more = focus + AROUND_BYTES < content.length ? "…" : "";
  return { text: `${textBetween(content, 0, HEAD_BYTES)}${marker}…${around}${more}`, part: around };
}

/** Nothing if the line has no more than that many. */
function firstCodePoints(content: Buffer, count: number): string | undefined {
  if (content.length <= count) return undefined;
  const head = content.toString("utf8", 0, 4 * (count + 1));
  let end = 0;
  for (let kept = 0; kept < count && end < head.length; kept++) end += head.codePointAt(end)! > 0xffff ? 2 : 1;
  return end === head.length ? undefined : head.slice(0, end);
}

/** Both ends step back to the start of a character. */
export function textBetween(bytes: Buffer, from: number, to: number): string {
  const startOf = (offset: number): number => {
    let at = offset;
    while (at > offset - 3 && at > 0 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at--;
    return at;
  };
  return bytes.toString("utf8", startOf(from), startOf(to));
}
