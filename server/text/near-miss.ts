import type { Lines } from "./lines.ts";
import { asRetyped } from "./look-alikes.ts";
import { type Span, through } from "./span.ts";

/** The text that comes nearest to one that was not found. It is for a message: nothing is ever applied to it. */
export interface NearMiss {
  readonly span: Span;
  /** Roughly where in its first line, in bytes. */
  readonly focus: number;
  /** What alone sets it apart, if that is known. */
  readonly differsIn?: string;
}

const MAX_SEARCHED_BYTES = 4 * 2 ** 20;

const withoutWhitespace = (text: string): string => text.replaceAll(/\s+/g, "");
const withOneQuote = (text: string): string => asRetyped(text).replaceAll(/["`]/g, "'");

const DIFFERENCES: [name: string, blur: (text: string) => string][] = [
  ["whitespace (tabs, spaces or line breaks)", withoutWhitespace],
  ["quotes or look-alike characters", (text) => `${withOneQuote(text)}\n`],
  ["case", (text) => `${text.toLowerCase()}\n`],
  ["whitespace and quotes", (text) => withoutWhitespace(withOneQuote(text))],
];

export function nearMiss(lines: Lines, within: Span, wanted: string): NearMiss | undefined {
  if (lines.raw(within).length > MAX_SEARCHED_BYTES) return undefined;
  const texts = Array.from({ length: within.end - within.start }, (_, i) => lines.text(within.start + i));
  for (const [differsIn, blur] of DIFFERENCES) {
    const needle = wanted.split("\n").map(blur).join("").replace(/\n$/, "");
    const blurred = texts.map(blur);
    const at = needle === "" ? -1 : blurred.join("").indexOf(needle);
    if (at < 0) continue;
    const [first, last] = [placeOf(at, blurred), placeOf(at + needle.length - 1, blurred)];
    const focus = Math.floor(first.share * lines.content(within.start + first.index).length);
    return { span: through(within.start + first.index, within.start + last.index), focus, differsIn };
  }
  return mostWordsInCommon(texts, within.start, wanted);
}

function placeOf(offset: number, pieces: readonly string[]): { index: number; share: number } {
  let [index, left] = [0, offset];
  while (left >= pieces[index]!.length) left -= pieces[index++]!.length;
  return { index, share: left / pieces[index]!.length };
}

const wordsOf = (text: string): Set<string> => new Set(text.match(/[\p{L}\p{N}_]+/gu));

function mostWordsInCommon(texts: readonly string[], start: number, wanted: string): NearMiss | undefined {
  const parts = wanted.replace(/\n$/, "").split("\n");
  const longest = parts.reduce((best, part, i) => (part.length > parts[best]!.length ? i : best), 0);
  const words = wordsOf(parts[longest]!);
  let best: { index: number; shared: string[] } | undefined;
  for (const [index, text] of texts.entries()) {
    const shared = [...wordsOf(text)].filter((word) => words.has(word));
    if (shared.length > (best?.shared.length ?? 0)) best = { index, shared };
  }
  if (!best || 2 * best.shared.length < words.size) return undefined;
  const first = start + Math.max(0, best.index - longest);
  return { span: through(first, first + parts.length - 1), focus: texts[best.index]!.indexOf(best.shared[0]!) };
}
