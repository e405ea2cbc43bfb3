import { diffArrays } from "diff";
import { type Classes, classify, inOrderOnly, NONE, uniquePartners } from "./line-classes.ts";
import type { Lines } from "./lines.ts";
import { type Hunk, lengthOf } from "./span.ts";
import { trim } from "./trim.ts";

/** Beyond this many differing lines a stretch is not searched for its shortest diff, which is quadratic in them. */
const MAX_EDIT_LENGTH = 600;
/** The same bound over all stretches of one alignment, in squared differing lines: a base, and more for each line. */
const EFFORT = 4 * MAX_EDIT_LENGTH ** 2;
const EFFORT_A_LINE = 10;
/** Longer texts are first cut at the lines that occur once in each. */
const SHORT_TEXTS = 300;

/**
 * The regions in which two texts differ, endings aside. Lines outside the hunks are equal. This is a diff, for showing
 * and measuring a change. To learn which line is which, use `trace`.
 */
export function align(before: Lines, after: Lines, region: Hunk = { before: before.all, after: after.all }): Hunk[] {
  const core = trim(before, after, region);
  const sizes = [lengthOf(core.before), lengthOf(core.after)];
  if (sizes.includes(0) || sizes.every((size) => size === 1)) return sizes.some(Boolean) ? [core] : [];

  const classes = classify(before, after, core);
  const isShort = classes.old.length + classes.new.length <= SHORT_TEXTS;
  const partners = isShort ? new Int32Array(classes.old.length).fill(NONE) : inOrderOnly(uniquePartners(classes));
  pairTheRest(classes, partners);
  return hunksAround(partners, core);
}

/** Diffs each stretch between two paired lines that has no paired line on either side. */
export function pairTheRest(classes: Classes, partners: Int32Array): void {
  const isTaken = new Uint8Array(classes.new.length);
  for (const partner of partners) if (partner !== NONE) isTaken[partner] = 1;
  const effort = { left: EFFORT + EFFORT_A_LINE * partners.length };
  for (let from = 0, to = 0; from < partners.length; from = ++to) {
    while (partners[to] === NONE) to++;
    if (to === from) continue;
    const newFrom = from === 0 ? 0 : partners[from - 1]! + 1;
    let newTo = newFrom;
    while (isTaken[newTo] === 0) newTo++;
    if (newTo !== (partners[to] ?? isTaken.length)) continue;
    const stretch = { old: classes.old.subarray(from, to), new: classes.new.subarray(newFrom, newTo) };
    diff(stretch, effort, (oldIndex, newIndex) => (partners[from + oldIndex] = newFrom + newIndex));
  }
}

/** The hunks between partners that are in order. Indexes count from the start of the region. */
function hunksAround(partners: Int32Array, { before, after }: Hunk): Hunk[] {
  const hunks: Hunk[] = [];
  let [oldNext, newNext] = [0, 0];
  for (let i = 0; i <= partners.length; i++) {
    const partner = partners[i] ?? lengthOf(after);
    if (partner === NONE) continue;
    if (i > oldNext || partner > newNext) {
      hunks.push({
        before: { start: before.start + oldNext, end: before.start + i },
        after: { start: after.start + newNext, end: after.start + partner },
      });
    }
    oldNext = i + 1;
    newNext = partner + 1;
  }
  return hunks;
}

function diff(stretch: Classes, effort: { left: number }, pair: (oldIndex: number, newIndex: number) => void): void {
  const inNew = new Set(stretch.new);
  if (!stretch.old.some((value) => inNew.has(value))) return;
  const parts = effort.left > 0 && diffArrays([...stretch.old], [...stretch.new], { maxEditLength: MAX_EDIT_LENGTH });
  if (!parts) {
    effort.left -= MAX_EDIT_LENGTH ** 2;
    if (stretch.old.length === stretch.new.length)
      for (const [i, value] of stretch.old.entries()) if (value === stretch.new[i]) pair(i, i);
    return;
  }
  let [oldIndex, newIndex, differing] = [0, 0, 0];
  for (const { added, removed, count } of parts) {
    if (added || removed) differing += count;
    else for (let i = 0; i < count; i++) pair(oldIndex + i, newIndex + i);
    if (!added) oldIndex += count;
    if (!removed) newIndex += count;
  }
  effort.left -= differing ** 2;
}
