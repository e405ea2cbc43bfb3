import type { AgentChange } from "../history/changes.ts";
import { digestOfBytes } from "../text/digest.ts";
import { Refusal } from "../text/refusal.ts";
import { lengthOf, type Span, through, union } from "../text/span.ts";
import type { FileListing } from "./present.ts";
import { type Chosen, everyChange, onLines } from "./selection.ts";

// A pick names what a row of the view stands for, and an editor only hands it back. It is a change's key, and then
// nothing for the change itself, "/*" for it as one of many, or "/+3" or "/-0" for one of its new or old lines.

/** It holds the texts too, so a pick from a view that is out of date finds nothing. */
export function keyOf({ state }: FileListing, { id, span, old }: AgentChange): string {
  return `${id}.${digestOfBytes(Buffer.concat([old.bytes, state.weave.text.raw(span)]))
    .slice(0, 6)
    .replaceAll("/", "_")}`;
}

export function picked(listings: readonly FileListing[], picks: readonly string[]): Chosen[] {
  const byKey = new Map<string, string[]>();
  for (const [key = "", what = ""] of picks.map((pick) => pick.split("/")))
    if (byKey.get(key)?.push(what) === undefined) byKey.set(key, [what]);
  const ids = new Set([...byKey.keys()].map((key) => Number.parseInt(key)));
  const found = everyChange(listings).filter(
    ({ listing, change }) => ids.has(change.id) && byKey.has(keyOf(listing, change)),
  );
  if (found.length < byKey.size)
    throw new Refusal("E_NOT_FOUND", "That is no longer on the list as it was shown. Look again.");
  return found.flatMap((chosen) => narrowed(chosen, byKey.get(keyOf(chosen.listing, chosen.change))!));
}

function narrowed(chosen: Chosen, picks: readonly string[]): Chosen[] {
  const { listing, change } = chosen;
  if (picks.includes("")) return [chosen];
  if (picks.includes("*")) return [{ ...chosen, isOneOfMany: true }];
  const indexes = (sign: string, count: number): Span[] =>
    union(
      picks
        .filter((pick) => pick[0] === sign)
        .map((pick) => Math.abs(Number(pick)))
        .filter((i) => Number.isInteger(i) && i < count)
        .map((i) => through(i, i)),
    );
  const part = { old: indexes("-", change.old.count), new: indexes("+", lengthOf(change.span)) };
  const lines = part.new.map(({ start, end }) => ({ start: change.span.start + start, end: change.span.start + end }));
  const byLines = lines.length > 0 ? onLines({ ...listing, changes: [change] }, ...lines) : [];
  if (change.event) return byLines.map((each) => ({ ...each, listing }));
  const count = [...part.old, ...part.new].reduce((sum, span) => sum + lengthOf(span), 0);
  if (count === change.old.count + lengthOf(change.span)) return [chosen];
  return [{ ...chosen, parts: [{ span: change.span, part }], isTyped: byLines.some(({ isTyped }) => isTyped) }];
}
