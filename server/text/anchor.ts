/** How a caller points at a line: a number, and something of the text that proves it. */
export type Anchor = HashedAnchor | WordsAnchor;

/** `N:HASH`: a line number and the top 12 bits of the line's fingerprint. It is never relocated. */
export interface HashedAnchor {
  readonly kind: "hash";
  readonly line: number;
  readonly hash: number;
}

/** A number as it was shown, and the start of the line's text. With no words, the line is blank. */
export interface WordsAnchor {
  readonly kind: "words";
  readonly line: number;
  readonly words: string;
}

/** Inclusive, and in order. One line has the same anchor object at both ends. */
export interface AnchorRange {
  readonly start: Anchor;
  readonly end: Anchor;
  /** It was sent with the higher number first. */
  readonly wasReversed?: boolean;
}

export function parseHashedAnchor(text: string): HashedAnchor | undefined {
  const [, line, hash] = /^([1-9]\d{0,14}):([0-9a-f]{3})$/.exec(text) ?? [];
  return hash === undefined ? undefined : { kind: "hash", line: Number(line), hash: Number.parseInt(hash, 16) };
}

/** Models quote a line's words with one space between them, however many it has. */
export const singleSpaced = (words: string): string => words.replaceAll(/[ \t]{2,}|\t/g, " ");

export const formatAnchor = (line: number, hash: number): string => `${line}:${formatHash(hash)}`;

export const formatHash = (hash: number): string => hash.toString(16).padStart(3, "0");

const { imul } = Math;

/** 32-bit FNV-1a. */
export function fingerprint(bytes: Uint8Array, from = 0, to: number = bytes.length): number {
  let state = 0x811c9dc5 | 0;
  for (let i = from; i < to; i++) state = imul(state ^ bytes[i]!, 0x01000193);
  return state;
}

export const hashOf = (bytes: Uint8Array, from?: number, to?: number): number => fingerprint(bytes, from, to) >>> 20;
