import type { AgentChange } from "../history/changes.ts";
import type { ChosenHunk } from "../history/record.ts";
import { linesOf, type Selected } from "../history/reversion.ts";
import { partOf } from "../history/weave/choose.ts";
import type { WovenHunk } from "../history/weave/hunks.ts";
import { isPresent } from "../history/weave/weave.ts";
import { intersect, lengthOf, type Span, through, union } from "../text/span.ts";
import type { FileListing } from "./present.ts";

/** A change that the person chose, with its file. */
export interface Chosen extends Selected {
  readonly listing: FileListing;
  /** Someone else has changed the very lines that were chosen. */
  readonly isTyped: boolean;
  /** It was chosen with its file or turn, and not by itself. */
  readonly isOneOfMany?: boolean;
}

export const whole = (listing: FileListing, change: AgentChange): Chosen => ({
  listing,
  change,
  isTyped: change.isTyped,
});

export const everyChange = (listings: readonly FileListing[]): Chosen[] =>
  listings.flatMap((listing) => listing.changes.map((change) => whole(listing, change)));

/** Exactly these lines. A deletion is chosen by the line on either side of it, and a file as a whole never is. */
export function onLines(listing: FileListing, ...selection: Span[]): Chosen[] {
  const touches = ({ span }: WovenHunk): boolean =>
    selection.some((lines) =>
      lengthOf(span) > 0
        ? span.start < lines.end && lines.start < span.end
        : lines.start <= span.start && span.start <= lines.end,
    );
  return listing.changes.flatMap((change): Chosen | [] => {
    const hunks = change.event?.kind === "delete" || change.isBinary ? [] : change.hunks.filter(touches);
    if (hunks.length === 0) return [];
    const parts = hunks.map((hunk) => partOf(hunk, selection));
    const isTyped = hunks.some((hunk, i) => hunk.isTyped && (!parts[i]!.part || !areUntouched(hunk, selection)));
    return !change.event && !parts[0]!.part ? whole(listing, change) : { listing, change, parts, isTyped };
  });
}

function areUntouched({ members }: WovenHunk, lines: readonly Span[]): boolean {
  return members.every(
    ({ role, strand, line }) =>
      !isPresent(strand) ||
      (role === "changed" && !strand.state!.isDoubtful) ||
      intersect([{ start: line, end: line + strand.count }], lines).length === 0,
  );
}

const movesOf = ({ marks }: Pick<AgentChange, "marks">): string[] => marks.flatMap(({ move }) => move ?? []);

export const hasMoves = (listings: readonly FileListing[]): boolean =>
  listings.some(({ changes }) => changes.some((change) => movesOf(change).length > 0));

/** Finds the other ends of each move. */
export class Moves {
  private readonly ends = new Map<string, Chosen[]>();

  constructor(listings: readonly FileListing[]) {
    for (const end of everyChange(listings))
      for (const move of new Set(movesOf(end.change))) this.ends.set(move, [...(this.ends.get(move) ?? []), end]);
  }

  otherEnds(change: AgentChange): Chosen[] {
    const ends = movesOf(change).flatMap((move) => this.ends.get(move) ?? []);
    return ends.filter((end) => end.change.id !== change.id);
  }

  /** The choice in groups that go together or not at all. Of a move that is chosen in part, the same lines go back. */
  complete(chosen: readonly Chosen[]): Chosen[][] {
    const own = new Map(chosen.map((each) => [each.change.id, each]));
    const grouped = new Set<number>();
    const groups: Chosen[][] = [];
    for (const first of chosen) {
      if (grouped.has(first.change.id)) continue;
      grouped.add(first.change.id);
      const group = [first];
      for (const { change, parts, listing } of group) {
        for (const end of this.otherEnds(change)) {
          const other = own.get(end.change.id) ?? (parts ? sameLinesAt(end, listing, parts) : end);
          if (!other || grouped.has(end.change.id)) continue;
          grouped.add(end.change.id);
          group.push(other);
        }
      }
      groups.push(group);
    }
    return groups;
  }
}

/** The old lines at this end of a move that are the chosen new lines at the other. */
function sameLinesAt(end: Chosen, { state }: FileListing, chosen: readonly ChosenHunk[]): Chosen | undefined {
  const wanted = new Map<string, number>();
  for (const { span, part } of chosen) {
    for (const { start, end: last } of part?.new ?? [{ start: 0, end: lengthOf(span) }]) {
      for (let line = span.start + start; line < span.start + last; line++) {
        const text = state.weave.text.text(line).trim();
        wanted.set(text, (wanted.get(text) ?? 0) + 1);
      }
    }
  }
  const parts = end.change.hunks.flatMap(({ span, old }): ChosenHunk | [] => {
    const indexes: Span[] = [];
    for (let line = 1; line <= old.count; line++) {
      const text = old.text(line).trim();
      if (!wanted.get(text)) continue;
      wanted.set(text, wanted.get(text)! - 1);
      indexes.push(through(line - 1, line - 1));
    }
    return indexes.length > 0 ? { span, part: { old: union(indexes), new: [] } } : [];
  });
  return parts.length > 0 ? { ...end, parts } : undefined;
}

export const placesOf = (chosen: readonly Selected[]): Span[] => union(chosen.map(({ change }) => linesOf(change)));

/** By file, each file's in the order of its lines. */
export function byFile(chosen: readonly Chosen[]): { listing: FileListing; selected: Chosen[] }[] {
  const files = new Map<FileListing, Chosen[]>();
  for (const each of chosen) if (files.get(each.listing)?.push(each) === undefined) files.set(each.listing, [each]);
  return [...files].map(([listing, selected]) => ({
    listing,
    selected: selected.toSorted(
      (a, b) => a.change.span.start - b.change.span.start || a.change.span.end - b.change.span.end,
    ),
  }));
}
