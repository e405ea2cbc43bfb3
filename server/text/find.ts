import { CR, LF, type Lines } from "./lines.ts";
import type { Span } from "./span.ts";

export interface Needle {
  /** With LF for each line break. */
  readonly text: string;
  readonly wholeWords: boolean;
}

/** Byte offsets, sorted. Plain lists of numbers, since one line can hold millions of matches. */
export interface Matches {
  readonly from: number[];
  readonly to: number[];
}

interface Options {
  /** Also count a match that starts inside the one before. */
  readonly overlapping?: boolean;
  readonly limit?: number;
}

const WORD_CHARACTER = /^[\p{L}\p{N}\p{M}\p{Pc}]$/u;

/** The literal matches that lie within the lines. A line break matches either ending. */
export function findAll(lines: Lines, within: Span, needle: Needle, options: Options = {}): Matches {
  const { overlapping = false, limit = Infinity } = options;
  const wanted = Buffer.from(needle.text);
  const raw = lines.raw(within);
  const { text, rawOffset } = wanted.includes(LF) && raw.includes(CR) ? plainOnce(raw) : asItIs(raw);
  const guardsStart = needle.wholeWords && startsWord(wanted, 0);
  const guardsEnd = needle.wholeWords && endsWord(wanted, wanted.length);
  const base = lines.offset(within.start);

  const matches: Matches = { from: [], to: [] };
  for (let at = text.indexOf(wanted); at >= 0 && matches.from.length < limit;) {
    const end = at + wanted.length;
    const counts = !(guardsStart && endsWord(text, at)) && !(guardsEnd && startsWord(text, end));
    if (counts) {
      matches.from.push(base + rawOffset(at));
      matches.to.push(base + rawOffset(end));
    }
    at = text.indexOf(wanted, counts && !overlapping ? end : at + 1);
  }
  return matches;
}

interface Haystack {
  readonly text: Buffer;
  readonly rawOffset: (offset: number) => number;
}

const asItIs = (text: Buffer): Haystack => ({ text, rawOffset: (offset) => offset });

let latest: WeakRef<{ raw: Buffer; plain: Haystack }> | undefined;

/** The finds of one call mostly search the same bytes. */
function plainOnce(raw: Buffer): Haystack {
  const known = latest?.deref();
  if (known?.raw.equals(raw)) return known.plain;
  const plain = withPlainEndings(raw);
  latest = new WeakRef({ raw, plain });
  return plain;
}

function withPlainEndings(raw: Buffer): Haystack {
  const text = Buffer.allocUnsafe(raw.length);
  /** The offsets in `text` of the LFs that lost a CR. */
  const shortened: number[] = [];
  let length = 0;
  for (let i = 0; i < raw.length; i++) {
    if (raw[i] === CR && raw[i + 1] === LF) shortened.push(length);
    else text[length++] = raw[i]!;
  }
  // Offsets are asked for nearly in order, so the count moves only a little each time.
  let passed = 0;
  const rawOffset = (offset: number): number => {
    while (passed < shortened.length && shortened[passed]! < offset) passed++;
    while (passed > 0 && shortened[passed - 1]! >= offset) passed--;
    return offset + passed;
  };
  return { text: text.subarray(0, length), rawOffset };
}

function startsWord(bytes: Buffer, at: number): boolean {
  if (at >= bytes.length) return false;
  const code = bytes[at]! < 0x80 ? bytes[at]! : bytes.toString("utf8", at, at + 4).codePointAt(0)!;
  // An invalid byte is most likely a letter of some code page.
  return code === 0xfffd || WORD_CHARACTER.test(String.fromCodePoint(code));
}

function endsWord(bytes: Buffer, end: number): boolean {
  let start = end - 1;
  while (start > 0 && start > end - 4 && (bytes[start]! & 0xc0) === 0x80) start--;
  return start >= 0 && startsWord(bytes, start);
}
