import * as z from "zod/mini";
import type { AgentChange } from "../history/changes.ts";
import { originOf } from "../history/file.ts";
import { type AgentHunk, joinParts, type Part, partOf } from "../history/hunks.ts";
import { placeOf, type Selected } from "../history/inverse.ts";
import { isPending } from "../history/operation.ts";
import type { Turn } from "../history/turns.ts";
import { statOf } from "../platform/disk-file.ts";
import { digestOfBytes } from "../text/digest.ts";
import { addTo, groupBy } from "../text/maps.ts";
import { Refusal } from "../text/refusal.ts";
import { intersect, lengthOf, linesOf, type Span, subtract, through, union } from "../text/span.ts";
import { type Listing, optional, PENDING, type ReviewContext, type Selection } from "./context.ts";
import { groupsAmong, perChange } from "./noise.ts";
import { ofRange } from "./range.ts";
import { renamesOf } from "./renames.ts";

const positive = z.int().check(z.positive());
export const pathField = z.string().check(z.minLength(1));
const linesField = z.tuple([positive, positive]).check(z.refine(([first, last]) => first <= last));

/** How `changes`, `keep`, `revert` and `stage` choose. With none of these, it is all that is pending. */
export const CHOICE = {
  ids: optional(z.array(z.int())),
  path: optional(pathField),
  lines: optional(linesField),
  /** Each is PATH, PATH:12 or PATH:12-14. */
  paths: optional(z.array(pathField)),
  turn: optional(z.union([z.int(), z.literal("last")])),
  conversation: optional(z.string()),
  group: optional(z.string()),
  /** As git writes it, such as "main..". */
  range: optional(z.string()),
  picks: optional(z.array(z.string())),
};

export const CHOICE_USAGE =
  '"ids", "paths", "path" with optional "lines": [first, last], "turn", "conversation", "group" or "range"';

export type ChoiceParams = Partial<z.output<z.ZodMiniObject<typeof CHOICE>>>;

/** A change that the person chose, with its file. */
export interface Chosen extends Selected {
  readonly listing: Listing;
  /** It was chosen by itself, and not with its file or turn. */
  readonly isNamed?: boolean;
}

export interface ChosenFile {
  readonly listing: Listing;
  /** In the order of their lines. */
  readonly selected: readonly Chosen[];
}

/** Someone else has changed the very lines that were chosen. */
export const isTyped = ({ change, part }: Selected): boolean => (part ?? change).isTyped;

export const everyChange = (listings: readonly Listing[]): Chosen[] =>
  listings.flatMap((listing) => listing.changes.map((change) => ({ listing, change })));

/** The places that a request names. */
export function placesIn({ path, lines, paths }: ChoiceParams, exists: (path: string) => boolean): Place[] | undefined {
  if (lines && path === undefined) throw new Refusal("E_BAD_SHAPE", '"lines" needs a "path".');
  const given = paths?.map((each): Place => {
    const [, name, first, last = first] = (!exists(each) && /^(.+):([1-9]\d*)(?:-(\d+))?$/s.exec(each)) || [];
    if (Number(last) < Number(first)) throw new Refusal("E_BAD_RANGE", `The lines of ${each} are the wrong way round.`);
    if (!exists(name ?? each))
      throw new Refusal(
        "E_NOT_FOUND",
        `There is no file ${name ?? each}. A branch's changes are asked for as "main..".`,
      );
    return name === undefined ? { path: each } : { path: name, lines: through(Number(first), Number(last)) };
  });
  return path === undefined ? given : [{ path, lines: lines && through(...lines) }, ...(given ?? [])];
}

interface Place {
  readonly path: string;
  readonly lines?: Span;
}

/** The list from which a request chooses. With `all`, a turn also has what has since been reverted or is away. */
export async function selectionOf(
  review: ReviewContext,
  { turn, range, conversation }: ChoiceParams,
  { all = false } = {},
): Promise<Selection> {
  if (range !== undefined && turn !== undefined) throw new Refusal("E_BAD_SHAPE", 'Send "range" or "turn", not both.');
  if (range !== undefined) return ofRange(review, range);
  if (turn !== undefined) return ofTurnsNow(review, [review.turn(turn)], { all });
  if (conversation === undefined) return PENDING;
  // In the list of all, its lines are one change with another conversation's right beside them.
  const turns = [...review.history.turns.newestFirst()].filter(({ by }) =>
    isConversation(by.conversation, conversation),
  );
  const { filter } = review.ofTurns(turns);
  return { filter: (edit) => isPending(edit) && filter(edit) };
}

/** The same as `ofTurns`, once the history knows where the person has moved their files. */
export async function ofTurnsNow(
  review: ReviewContext,
  turns: readonly Turn[],
  options?: { all: boolean },
): Promise<Selection> {
  const missing = [...new Set(turns.flatMap(({ files }) => files.map(({ path }) => path)))].filter(
    (real) => !statOf(real),
  );
  // That follows the files which have something to review.
  if (missing.length > 0) await review.list(PENDING, missing);
  const files = renamesOf(
    review,
    missing.filter((real) => !review.history.state.open.has(real)),
  );
  if (files.length > 0) review.record({ action: { kind: "observe" }, files });
  return review.ofTurns(turns, options);
}

/** The changes that a request names, in groups that go together or not at all. */
export async function choose(
  review: ReviewContext,
  selection: Selection,
  params: ChoiceParams,
  isWanted: (chosen: Chosen) => boolean = () => true,
): Promise<Chosen[][]> {
  const { ids, picks, conversation, group } = params;
  const places = placesIn(params, review.exists);
  const named = await review.list(
    selection,
    places?.map(({ path }) => path),
  );
  const all = places && (hasMoves(named) || group !== undefined) ? await review.list(selection) : named;
  const chosen = picks
    ? picked(all, picks)
    : !places
      ? everyChange(all)
      : all.flatMap((listing) => {
          const own = places.filter(({ path }) => review.names(path, listing.path));
          if (own.some(({ lines }) => !lines)) return everyChange([listing]);
          return onLines(listing, union(own.map(({ lines }) => lines!)));
        });
  const isOfConversation = ({ listing: { file }, change }: Chosen): boolean =>
    conversation === undefined ||
    change.edits.some((edit) =>
      isConversation(review.history.turns.get(originOf(file, edit).turn)?.by.conversation, conversation),
    );
  const groups = group === undefined ? undefined : groupsAmong(all);
  const wanted = ids && new Set(ids);
  return new Moves(all).complete(
    chosen
      .filter(({ change: { id } }) => (wanted?.has(id) ?? true) && groups?.get(id) === group)
      .filter((each) => isOfConversation(each) && isWanted(each))
      .map((each) => (wanted ? { ...each, isNamed: true } : each)),
  );
}

/** The host's own id of it will do. */
export const isConversation = (name: string | undefined, given: string): boolean =>
  name === given || name?.slice(name.indexOf(":") + 1) === given;

/** Exactly these lines. A deletion is chosen by the line on either side of it, and a file as a whole never is. */
export function onLines(listing: Listing, lines: readonly Span[]): Chosen[] {
  const touches = ({ span }: AgentHunk): boolean =>
    lines.some(({ start, end }) =>
      lengthOf(span) > 0 ? span.start < end && start < span.end : start <= span.start && span.start <= end,
    );
  return listing.changes.flatMap((change): Chosen | [] => {
    const hunks = change.event?.kind === "delete" || change.isBinary ? [] : change.hunks.filter(touches);
    if (hunks.length === 0) return [];
    const isWhole = !change.event && subtract([change.span], lines).length === 0;
    const part = isWhole ? undefined : joinParts(hunks.map((hunk) => partOf(hunk, lines)));
    return { listing, change, part, isNamed: true };
  });
}

// A pick names what a row of the view stands for, and an editor only hands it back. It is a change's key, and then
// nothing for the change itself, "/*" for it as one of many, or "/+3" or "/-0" for one of its new or old lines.

/** It holds the texts too, so a pick from a view that is out of date finds nothing. */
export const keyOf = perChange(
  ({ file }, { id, span, old }): string =>
    `${id}.${digestOfBytes(Buffer.concat([old.bytes, file.weave.text.raw(span)])).slice(0, 6)}`,
);

export function picked(listings: readonly Listing[], picks: readonly string[]): Chosen[] {
  const byKey = new Map<string, string[]>();
  for (const [key = "", what = ""] of picks.map((pick) => pick.split("/"))) addTo(byKey, key, what);
  const ids = new Set([...byKey.keys()].map((key) => Number.parseInt(key)));
  const found = everyChange(listings).filter(
    ({ listing, change }) => ids.has(change.id) && byKey.has(keyOf(listing, change)),
  );
  if (found.length < byKey.size)
    throw new Refusal("E_NOT_FOUND", "That is not on the list to review, or no longer as it was shown. Look again.");
  return found.flatMap((chosen) => narrowed(chosen, byKey.get(keyOf(chosen.listing, chosen.change))!));
}

function narrowed(chosen: Chosen, picks: readonly string[]): Chosen[] {
  const { listing, change } = chosen;
  if (picks.includes("*") && !picks.includes("")) return [chosen];
  const linesWith = (sign: string, { start, end }: Span): Span[] =>
    intersect(
      picks
        .filter((pick) => pick[0] === sign && /^.\d+$/.test(pick))
        .map((pick) => through(start + Math.abs(Number(pick)), start + Math.abs(Number(pick)))),
      [{ start, end }],
    );
  const [old, lines] = [linesWith("-", change.old.all), linesWith("+", change.span)];
  const count = [...old, ...lines].reduce((sum, span) => sum + lengthOf(span), 0);
  if (picks.includes("") || (!change.event && count === change.old.count + lengthOf(change.span)))
    return [{ ...chosen, isNamed: true }];
  if (change.event) return onLines({ ...listing, changes: [change] }, lines).map((each) => ({ ...each, listing }));
  return [{ ...chosen, isNamed: true, part: partOf(change.hunks[0]!, lines, old) }];
}

const movesOf = ({ edits }: AgentChange): number[] => [...new Set(edits.flatMap(({ move }) => move ?? []))];

export const hasMoves = (listings: readonly Listing[]): boolean =>
  listings.some(({ changes }) => changes.some((change) => movesOf(change).length > 0));

/** Finds the other ends of each move. */
export class Moves {
  private readonly ends = new Map<number, Chosen[]>();

  constructor(listings: readonly Listing[]) {
    for (const end of everyChange(listings))
      for (const move of movesOf(end.change)) this.ends.set(move, [...(this.ends.get(move) ?? []), end]);
  }

  otherEnds(change: AgentChange): Chosen[] {
    const ends = movesOf(change).flatMap((move) => this.ends.get(move) ?? []);
    return ends.filter((end) => end.change.id !== change.id);
  }

  /** The choice in groups. Of a move that is chosen in part, the same lines go back. */
  complete(chosen: readonly Chosen[]): Chosen[][] {
    const own = new Map(chosen.map((each) => [each.change.id, each]));
    const grouped = new Set<number>();
    const groups: Chosen[][] = [];
    for (const first of chosen) {
      if (grouped.has(first.change.id)) continue;
      grouped.add(first.change.id);
      const group = [first];
      for (const each of group) {
        for (const end of this.otherEnds(each.change)) {
          const other = own.get(end.change.id) ?? (each.part ? sameLinesAt(end, each, each.part) : end);
          if (!other || grouped.has(end.change.id)) continue;
          grouped.add(end.change.id);
          group.push({ ...other, isNamed: first.isNamed });
        }
      }
      groups.push(group);
    }
    return groups;
  }
}

/** The old lines at this end of a move that are the chosen new lines at the other. */
function sameLinesAt(end: Chosen, { listing, change }: Chosen, { ids }: Part): Chosen | undefined {
  const wanted = change.hunks
    .flatMap(({ members }) => members.filter(({ run, edits }) => !run.lines && edits.length > 0))
    .flatMap(({ run, line, edits: [edit] }) =>
      intersect([{ start: edit!.id, end: edit!.id + run.count }], ids)
        .flatMap(linesOf)
        .map((id) => listing.file.weave.text.text(line + id - edit!.id).trim()),
    );
  const isWanted = (text: string): boolean =>
    wanted.includes(text) && wanted.splice(wanted.indexOf(text), 1).length > 0;
  const parts = end.change.hunks.map((hunk) => {
    const old = linesOf(hunk.old.all).filter((line) => isWanted(hunk.old.text(line).trim()));
    return partOf(hunk, [], union(old.map((line) => through(line, line))));
  });
  const part = joinParts(parts);
  return part.ids.length > 0 ? { ...end, part } : undefined;
}

export const placesOf = (chosen: readonly Selected[]): Span[] => union(chosen.map(({ change }) => placeOf(change)));

export function byFile(chosen: readonly Chosen[]): ChosenFile[] {
  return [...groupBy(chosen, ({ listing }) => listing)].map(([listing, selected]) => ({
    listing,
    selected: selected.toSorted(
      (a, b) => a.change.span.start - b.change.span.start || a.change.span.end - b.change.span.end,
    ),
  }));
}

/** The files of these changes, by path, with no other changes. */
export function narrowedTo(chosen: readonly Chosen[]): Listing[] {
  const own = new Set(chosen.map(({ change }) => change));
  return [...new Set(chosen.map(({ listing }) => listing))]
    .map((listing) => ({ ...listing, changes: listing.changes.filter((change) => own.has(change)) }))
    .toSorted((a, b) => (a.path === b.path ? 0 : a.path < b.path ? -1 : 1));
}
