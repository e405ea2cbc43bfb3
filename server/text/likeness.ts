import { digestOfBytes } from "./digest.ts";
import { addTo } from "./maps.ts";

/** A line that more files than this have says nothing about which file is which. */
const COMMON_LINE = 20;

/** Finds renames as git does: for each of the first files, the other one that has its bytes, or else over half of its lines. */
export function pairByLikeness<One, Other>(
  files: ReadonlyMap<One, Buffer>,
  others: ReadonlyMap<Other, Buffer>,
): Map<One, Other> {
  const likes = new Map<One, Other>();
  const taken = new Set<Other>();
  for (const partsOf of [wholeOf, distinctLinesOf]) {
    const holders = new Map<string, Other[]>();
    const sizes = new Map<Other, number>();
    for (const [other, bytes] of files.size > likes.size ? others : []) {
      const parts = taken.has(other) ? [] : partsOf(bytes);
      sizes.set(other, parts.length);
      for (const part of parts) addTo(holders, part, other);
    }
    for (const [each, bytes] of holders.size > 0 ? files : []) {
      const parts = likes.has(each) ? [] : partsOf(bytes);
      const shared = new Map<Other, number>();
      for (const part of parts)
        for (const holder of holders.get(part)?.slice(0, COMMON_LINE) ?? [])
          if (!taken.has(holder)) shared.set(holder, (shared.get(holder) ?? 0) + 1);
      const likeness = (holder: Other): number => shared.get(holder)! / Math.max(parts.length, sizes.get(holder)!);
      const [best] = [...shared.keys()].toSorted((a, b) => likeness(b) - likeness(a));
      if (best === undefined || likeness(best) <= 0.5) continue;
      likes.set(each, best);
      taken.add(best);
    }
  }
  return likes;
}

/** Empty files have nothing in common. */
const wholeOf = (bytes: Buffer): string[] => (bytes.length > 0 ? [digestOfBytes(bytes)] : []);

const distinctLinesOf = (bytes: Buffer): string[] =>
  bytes.includes(0) ? [] : [...new Set(bytes.toString("latin1").match(/\S[^\r\n]*/g))];
