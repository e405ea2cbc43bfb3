import { CR, LF, type Lines } from "./lines.ts";
import type { Span } from "./span.ts";

export interface Needle {
  /** With LF for each line break. */
  readonly text: string;
  /** For a search of whole words: the characters of which they are made. */
  readonly letter?: RegExp;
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

/** Persian and the Indic scripts have joiners inside words. */
const LETTER = /^[\p{L}\p{N}\p{M}\p{Pc}\p{Join_Control}]$/u;
const LETTER_OR_DOLLAR = new RegExp(`${LETTER.source}|^\\$$`, "u");

/** In JavaScript `$el` is another name than `el`. In PHP and shells it is the same one. */
export const letterIn = (path: string): RegExp => (/\.[cm]?[jt]sx?$/i.test(path) ? LETTER_OR_DOLLAR : LETTER);

/** The literal matches that lie within the lines. A line break matches either ending. */
export function findAll(lines: Lines, within: Span, needle: Needle, options: Options = {}): Matches {
  const { overlapping = false, limit = Infinity } = options;
  const wanted = Buffer.from(needle.text);
  const raw = lines.raw(within);
  const { text, rawOffset } = wanted.includes(LF) && raw.includes(CR) ? plainOnce(raw) : asItIs(raw);
  const { letter } = needle;
  const guardsStart = letter && startsWord(wanted, 0, letter);
  const guardsEnd = letter && endsWord(wanted, wanted.length, letter);
  const base = lines.offset(within.start);

  const matches: Matches = { from: [], to: [] };
  for (let at = text.indexOf(wanted); at >= 0 && matches.from.length < limit;) {
    const end = at + wanted.length;
    const counts = !(guardsStart && endsWord(text, at, letter)) && !(guardsEnd && startsWord(text, end, letter));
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

function startsWord(bytes: Buffer, at: number, letter: RegExp): boolean {
  if (at >= bytes.length) return false;
  const code = bytes[at]! < 0x80 ? bytes[at]! : bytes.toString("utf8", at, at + 4).codePointAt(0)!;
  // An invalid byte is most likely a letter of some code page.
  return code === 0xfffd || letter.test(String.fromCodePoint(code));
}

function endsWord(bytes: Buffer, end: number, letter: RegExp): boolean {
  let start = end - 1;
  while (start > 0 && start > end - 4 && (bytes[start]! & 0xc0) === 0x80) start--;
  return start >= 0 && startsWord(bytes, start, letter);
}
