import type { Lines } from "./lines.ts";
import { type Hunk, lengthOf } from "./span.ts";

/** Two texts with a number for each line, counted from 0. Equal lines, and only those, have equal numbers. */
export interface Classes {
  readonly old: Int32Array;
  readonly new: Int32Array;
}

export const NONE = -1;

const { imul } = Math;

export function classify(before: Lines, after: Lines, region: Hunk): Classes {
  const split = lengthOf(region.before);
  const textAt = (i: number): Lines => (i < split ? before : after);
  const lineAt = (i: number): number => (i < split ? region.before.start + i : region.after.start + i - split);
  const prints = new Int32Array(split + lengthOf(region.after));
  for (let i = 0; i < prints.length; i++) prints[i] = textAt(i).fingerprint(lineAt(i));
  return group(prints, split, (i, k) => textAt(i).sameContent(lineAt(i), textAt(k), lineAt(k)));
}

/** From classes of `width` lines in a row to classes of twice as many, each at the index of its first line. */
export function doubleWidth(classes: Classes, width: number): Classes {
  const split = classes.old.length;
  const first = new Int32Array(split + classes.new.length);
  const second = new Int32Array(first.length).fill(NONE);
  for (const [side, at] of [
    [classes.old, 0],
    [classes.new, split],
  ] as const) {
    first.set(side, at);
    if (side.length > width) second.set(side.subarray(width), at);
  }
  const prints = first.map((value, i) => imul(value, 0x01000193) ^ imul(second[i]!, 0x85ebca6b));
  return group(prints, split, (i, k) => first[i] === first[k] && second[i] === second[k]);
}

/** For each old line whose class occurs once on each side, its index on the new side. */
export function uniquePartners(classes: Classes): Int32Array {
  const REPEATED = -2;
  const placesIn = (side: Int32Array): Int32Array => {
    const places = new Int32Array(classes.old.length + classes.new.length).fill(NONE);
    for (let i = 0; i < side.length; i++) places[side[i]!] = places[side[i]!] === NONE ? i : REPEATED;
    return places;
  };
  const [inOld, inNew] = [placesIn(classes.old), placesIn(classes.new)];
  return classes.old.map((value) => (inOld[value]! >= 0 && inNew[value]! >= 0 ? inNew[value]! : NONE));
}

/** The largest set of partners that keeps its order. The others become `NONE`. */
export function inOrderOnly(partners: Int32Array): Int32Array {
  const tails: number[] = [];
  const previous = new Int32Array(partners.length);
  for (let i = 0; i < partners.length; i++) {
    const partner = partners[i]!;
    if (partner === NONE) continue;
    let high = tails.length;
    let low = high > 0 && partners[tails[high - 1]!]! < partner ? high : 0;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (partners[tails[middle]!]! < partner) low = middle + 1;
      else high = middle;
    }
    previous[i] = low > 0 ? tails[low - 1]! : NONE;
    tails[low] = i;
  }
  const kept = new Int32Array(partners.length).fill(NONE);
  for (let i = tails.at(-1) ?? NONE; i !== NONE; i = previous[i]!) kept[i] = partners[i]!;
  return kept;
}

/** An item's class is the index of the first item like it. A `Map` would take several times the time and memory. */
function group(prints: Int32Array, split: number, areEqual: (i: number, k: number) => boolean): Classes {
  const bits = 33 - Math.clz32(prints.length + 1);
  const slots = new Int32Array(2 ** bits).fill(NONE);
  const classes = new Int32Array(prints.length);
  for (let i = 0; i < prints.length; i++) {
    let slot = imul(prints[i]!, 0x9e3779b1) >>> (32 - bits);
    while (slots[slot] !== NONE && !(prints[slots[slot]!] === prints[i] && areEqual(slots[slot]!, i)))
      slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] === NONE) slots[slot] = i;
    classes[i] = slots[slot]!;
  }
  return { old: classes.subarray(0, split), new: classes.subarray(split) };
}
