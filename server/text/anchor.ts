/** `N:HASH`: a line number and the top 12 bits of the line's fingerprint. */
export interface Anchor {
  readonly line: number;
  readonly hash: number;
}

export const ANCHOR_PATTERN: RegExp = /^([1-9]\d{0,14}):([0-9a-f]{3})$/;

/** The text must match `ANCHOR_PATTERN`. */
export function parseAnchor(text: string): Anchor {
  return { line: Number(text.slice(0, -4)), hash: Number.parseInt(text.slice(-3), 16) };
}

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
