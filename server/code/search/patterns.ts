import { Refusal } from "../../text/refusal.ts";

export interface Pattern {
  readonly pattern: string;
  readonly literal: boolean;
}

/** An accented letter may be stored as one character or as two, and a pattern means both. */
export function inEitherForm({ pattern, literal }: Pattern): string[] {
  if (!/\P{ASCII}/u.test(pattern)) return [pattern];
  if (literal) return [...new Set([pattern, pattern.normalize("NFC"), pattern.normalize("NFD")])];
  const parts = /\[(?:\\.|[^\]])*\]|\\.|\P{M}\p{M}*/gsu;
  const either = pattern
    .normalize()
    .replaceAll(parts, (part) =>
      /^[[\\]/.test(part) || part === part.normalize("NFD") ? part : `(?:${part}|${part.normalize("NFD")})`,
    );
  return [...new Set([pattern, either])];
}

const SUSPECT_COUNT = 20;
const SUSPECT_MS = 4000;
const ANY_MS = 60_000;

/** Ripgrep unrolls a counted repetition, and a large one can make it thousands of times slower. */
export function patienceFor({ pattern, literal }: Pattern): {
  ms: number;
  refusal: () => Refusal;
} {
  const counts = literal ? [] : [...pattern.matchAll(/(?<!\\)\{(?:\d+,)?(\d+),?\}/g)];
  const isSuspect = counts.reduce((product, [, count]) => product * Number(count), 1) >= SUSPECT_COUNT;
  const message = isSuspect
    ? `The repetition ${counts.map(([whole]) => whole).join(" ")} makes this search too slow. Use * or + in its place, or give a path.`
    : "The search took over a minute. Narrow it with path or include, or simplify the pattern.";
  return { ms: isSuspect ? SUSPECT_MS : ANY_MS, refusal: () => new Refusal("E_BAD_PATTERN", message) };
}
