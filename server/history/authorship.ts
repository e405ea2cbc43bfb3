import { align } from "../text/align.ts";
import { looksBinary } from "../text/encoding.ts";
import { type Excerpt, Lines } from "../text/lines.ts";
import { changeBetween, merge, mergeInto } from "../text/merge.ts";
import { planBetween } from "../text/plan-between.ts";
import { planEdit } from "../text/plan.ts";
import { includes, lengthOf, linesOf, type Span, subtract, union } from "../text/span.ts";
import { joined } from "./weave.ts";

/** Something that a command drew on, such as a commit or a stash: the file before it, and in it. */
export interface Source {
  readonly base: Lines;
  readonly tip: Lines;
}

const MARKER = /^(?:[<|>]{7} |={7}$)/;

/**
 * The text as git alone would have left it. A command is the author only of what leads from there to `after`: lines
 * that arrive from a source, or leave with it, keep the author that they had. This is blame with several parents.
 *
 * `move` is from the commit that was checked out to the one that it went to. `isUnmerged` says which text has conflict
 * markers that git wrote, or took away.
 */
export function withArrivals(
  before: Lines,
  after: Lines,
  drawnOn: { move?: Source; others: readonly Source[]; isUnmerged?: "before" | "after" },
): Lines {
  const { move, others, isUnmerged } = drawnOn;
  if (move && readsAs(before, move.base) && readsAs(after, move.tip)) return after;
  const start = (move && mergeInto(before, move.base, move.tip)?.after) ?? before;
  const sources = move ? [...others, move] : others;

  const arrived = union([
    ...sources.flatMap(({ base, tip }) => subtract(linesOnlyIn(after, base), linesOnlyIn(after, tip))),
    ...(isUnmerged === "after" ? markersIn(after) : []),
  ]);
  const left = union([
    ...sources.flatMap(({ base, tip }) => subtract(linesOnlyIn(start, tip), linesOnlyIn(start, base))),
    ...(move && start !== before ? doubledIn(start, [before, move.tip]) : []),
    ...(isUnmerged === "before" ? markersIn(start) : []),
  ]);

  const parts: Excerpt[] = [];
  let next = 1;
  for (const hunk of planBetween(start, after).hunks) {
    parts.push({ lines: start, span: { start: next, end: hunk.before.start } });
    const stay = subtract([hunk.before], left).map((span) => ({ lines: start, span }));
    const come = subtract([hunk.after], subtract([hunk.after], arrived)).map((span) => ({ lines: after, span }));
    // The command's own lines must end up beside those that they replace.
    parts.push(...(includes(arrived, hunk.after.start) ? [...come, ...stay] : [...stay, ...come]));
    next = hunk.before.end;
  }
  parts.push({ lines: start, span: { start: next, end: start.all.end } });
  const pieces = parts.map(({ lines, span }) => Lines.ofPiece(lines.raw(span))).filter(({ count }) => count > 0);
  const bom = start.bytes.subarray(0, start.bomLength);
  return Lines.ofFile(Buffer.concat([bom, joined(pieces, start.endingNear(1)).bytes]));
}

/**
 * What a command had to start from when it made `tip` on `start`: that text, with the uncommitted work which `tip` took
 * along or wrote over. That work leads from `committed` to `working`. A text is missing where there is no such file.
 */
export function withWorkTaken(
  start: Lines | undefined,
  tip: Lines | undefined,
  committed: Lines | undefined,
  working: Lines | undefined,
): Lines | undefined {
  if (committed && working ? readsAs(committed, working) : committed === working) return start;
  if (!working) return tip && start;
  if (tip && readsAs(working, tip)) return tip;
  if (!start || !tip || !committed || looksBinary(working)) return working;
  const changed = union(align(committed, tip).map(({ before }) => ({ start: before.start, end: before.end + 1 })));
  const hunks = align(committed, working).filter(({ before }) =>
    linesOf({ ...before, end: before.end + 1 }).some((line) => includes(changed, line)),
  );
  return merge(start, { before: committed, after: working, hunks }).plan.after;
}

/** A merge in our line endings. Where both changed the same lines, theirs come below ours. */
export function withBothSides(ours: Lines, base: Lines, theirs: Lines): Lines {
  const { after: lines, before, hunks } = merge(ours, changeBetween(base, theirs)).lost;
  const placements = hunks
    .filter(({ after }) => lengthOf(after) > 0)
    .map(({ before: { end }, after }) => ({ span: { start: end, end }, text: { lines, span: after }, beside: end }));
  return planEdit(before, placements).after;
}

/** Git may convert line endings on the way to the disk. */
export const readsAs = (one: Lines, other: Lines): boolean => one.sameBytes(other) || align(one, other).length === 0;

/** By their words, so that a line which a merge has put elsewhere still counts as one that the other text has. */
function linesOnlyIn(text: Lines, other: Lines): Span[] {
  const hunks = align(other, text);
  const elsewhere = new Set(hunks.flatMap(({ before }) => linesOf(before)).map((line) => other.text(line)));
  return hunks
    .flatMap(({ after }) => linesOf(after))
    .filter((line) => !text.hasWords(line) || !elsewhere.has(text.text(line)))
    .map((line) => ({ start: line, end: line + 1 }));
}

/** Where both sides added the same lines, our merge may have them twice, and git's once. */
function doubledIn(merged: Lines, sides: readonly Lines[]): Span[] {
  const countsOf = (text: Lines): Map<string, number> =>
    linesOf(text.all).reduce(
      (counts, line) => counts.set(text.text(line), (counts.get(text.text(line)) ?? 0) + 1),
      new Map(),
    );
  const [own, ...others] = [merged, ...sides].map(countsOf);
  const isDoubled = (text: string): boolean =>
    others.every((counts) => counts.has(text) && own!.get(text)! > counts.get(text)!);
  return linesOf(merged.all).flatMap((line) => (isDoubled(merged.text(line)) ? { start: line, end: line + 1 } : []));
}

export const hasMarkers = (text: Lines): boolean => text.bytes.includes("<<<<<<< ");

function markersIn(text: Lines): Span[] {
  const lines = hasMarkers(text) ? linesOf(text.all) : [];
  return lines.filter((line) => MARKER.test(text.text(line))).map((line) => ({ start: line, end: line + 1 }));
}
