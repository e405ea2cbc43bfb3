import { dirname } from "node:path";
import * as z from "zod/mini";
import { type AgentChange, type FileEvent, lastEditOf } from "../history/changes.ts";
import { editIds, isLossEdit, originOf } from "../history/file.ts";
import type { Status } from "../history/operation.ts";
import type { Turn } from "../history/turns.ts";
import { includes } from "../text/span.ts";
import {
  CHOICE,
  CHOICE_USAGE,
  choose,
  hasMoves,
  isConversation,
  Moves,
  narrowedTo,
  pathField,
  placesIn,
  selectionOf,
} from "./choose.ts";
import { type ListedComment, listComments } from "./comments.ts";
import { isUncertain, type Listing, optional, PENDING, personsRequest, type ReviewContext } from "./context.ts";
import { markdownOf } from "./describe.ts";
import { overviewOf } from "./elsewhere.ts";
import { turnLabel } from "./labels.ts";
import { groupsAmong, type Noise, noiseAmong } from "./noise.ts";
import { patchedOf, patchOf } from "./patch.ts";
import { STATES } from "./range.ts";
import { sidesOf } from "./rows.ts";

export interface ListedChange extends Noise {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  readonly start: number;
  /** Inclusive, so `start - 1` for a deletion. */
  readonly end: number;
  readonly old_text: string;
  readonly new_text: string;
  readonly turn?: number;
  readonly state: Status["review"] | "reverted";
  readonly group?: string;
  readonly typed?: true;
  readonly kind?: Exclude<FileEvent["kind"], "replace">;
  readonly from?: string;
  readonly moved?: number;
  readonly binary?: true;
  readonly uncertain?: true;
  readonly irreversible?: true;
  readonly clash?: true;
  readonly agent_text?: string;
  readonly pieces?: ReturnType<typeof sidesOf>;
}

export const changes = personsRequest({
  fields: {
    ...CHOICE,
    path: optional(z.string()),
    /** As "latin1", each character of the patch is one byte of the files. */
    diff: optional(z.union([z.boolean(), z.literal("latin1")])),
    markdown: optional(z.boolean()),
    marks: optional(z.boolean()),
  },
  operands: ["[paths…]"],
  usage: `${CHOICE_USAGE}, with optional "diff": true or "markdown": true; or {} for all changes`,
  async run(review, { diff, markdown, marks, ...given }) {
    const params = { ...given, path: given.path || undefined };
    const asWritten = params.turn !== undefined;
    const selection = await selectionOf(review, params, { all: true });
    const places = placesIn(params, review.exists);
    // Choosing brings in the other ends of moves, wherever they are.
    const chosen = (await choose(review, selection, params))
      .flat()
      .filter(({ listing }) => places?.some(({ path }) => review.names(path, listing.path)) ?? true);
    const listings = narrowedTo(chosen);
    // An editor asks for one file's marks often, and needs nothing that takes the other files or git.
    const all = marks && places && !hasMoves(listings) ? listings : await review.list(selection);
    const [moves, groups, noiseOf] = [new Moves(all), groupsAmong(marks ? [] : all), noiseAmong(marks ? [] : listings)];
    return {
      changes: listings.flatMap((listing) =>
        listing.changes.map((change): ListedChange => ({
          ...listed(review, listing, change, asWritten),
          ...(!marks && noiseOf(listing)),
          group: groups.get(change.id),
          moved: moves.otherEnds(change)[0]?.change.id,
          pieces: marks && !change.isBinary ? sidesOf(listing, change) : undefined,
        })),
      ),
      markdown: markdown ? markdownOf(review, listings) : undefined,
      comments: marks && params.path ? await commentsIn(review, params.path) : undefined,
      diff: diff
        ? patchOf(
            listings.map((each) => patchedOf(each, { asWritten })),
            review.showFromTop,
            diff === true ? "utf8" : diff,
          )
        : undefined,
      ...(!places && selection === PENDING && (await overviewOf(review, all.length === 0))),
      warnings: review.warnings(),
    };
  },
});

async function commentsIn(review: ReviewContext, given: string): Promise<ListedComment[]> {
  const uri = review.uriOf(review.scope.rules.locate(given).real);
  return (await listComments(review)).comments.filter((comment) => comment.uri === uri);
}

/** `asWritten`: its texts are what the turn wrote and replaced, whatever has become of them. */
function listed(review: ReviewContext, listing: Listing, change: AgentChange, asWritten: boolean): ListedChange {
  const { id, span, old, written, event, isBinary, isClash } = change;
  const { file } = listing;
  const last = lastEditOf(change);
  // A deletion is not undone while lines that it took are still missing.
  const [loss] = event?.kind === "delete" ? editIds(file, (edit) => !edit.dormant && isLossEdit(file, edit)) : [];
  const isAway = last.dormant === "away" || (!last.dormant && event?.edits.at(-1)!.dormant === "away");
  const isElsewhere = isAway && originOf(file, last).worktree !== review.stored.log.worktreeId;
  const isReverted = last.dormant && !loss && !isElsewhere;
  const ids = loss ? [loss.start, last.id] : [last.id];
  const state = isReverted ? "reverted" : asWritten ? reviewOf(review, listing, ids) : last.review;
  return {
    id,
    path: review.show(listing.path),
    uri: review.uriOf(listing.path),
    start: span.start,
    end: isBinary ? span.start - 1 : span.end - 1,
    old_text: isBinary ? "" : old.raw(old.all).toString(),
    new_text: isBinary ? "" : (asWritten ? written.bytes : file.weave.text.raw(span)).toString(),
    turn: originOf(file, last).turn,
    state,
    typed: (change.isTyped && !last.dormant && !isElsewhere) || undefined,
    kind: event?.kind === "replace" ? undefined : event?.kind,
    from: event?.kind === "rename" ? review.show(event.was!.path) : undefined,
    binary: isBinary || undefined,
    uncertain: isUncertain(listing, change) || undefined,
    irreversible: file.isOpaque || undefined,
    clash: isClash || undefined,
    agent_text: isClash ? written.bytes.toString() : undefined,
  };
}

/** A turn's edits are replayed as pending, so how they stand comes from the history itself: by the first id that it has. */
function reviewOf({ history }: ReviewContext, { file }: Listing, ids: readonly number[]): Status["review"] {
  const isIn = (review: Status["review"], id: number): boolean =>
    history.at(file.path).some((each) =>
      includes(
        editIds(each, (edit) => edit.review === review),
        id,
      ),
    );
  return ids.flatMap((id) => STATES.filter((review) => isIn(review, id)))[0] ?? "kept";
}

export const original = personsRequest({
  /** With `latin1`, each character of the text is one byte of the file. */
  fields: { path: pathField, latin1: optional(z.boolean()) },
  operands: ["path"],
  usage: '{"path": a file}',
  async run(review, params) {
    const { snapshots, rules } = review.scope;
    const isBelow = ({ path }: Listing): boolean => review.names(params.path, dirname(path));
    const listing = (await review.list(PENDING, [params.path])).findLast((each) => !isBelow(each));
    const lines = listing
      ? patchedOf(listing).plan.before
      : (await snapshots.text(rules.locate(params.path), "show")).lines;
    return { text: params.latin1 ? lines.bytes.toString("latin1") : lines.raw(lines.all).toString() };
  },
});

export interface ListedTurn {
  readonly id: number;
  readonly number?: number;
  readonly time: string;
  readonly host?: string;
  readonly conversation?: string;
  readonly checkout?: string;
  readonly branch?: string;
  readonly prompt?: string;
  readonly reply?: string;
  readonly files: string[];
  readonly pending: number;
  /** For a picker. */
  readonly label: string;
}

export const turns = personsRequest({
  fields: { limit: optional(z.int().check(z.positive())), conversation: CHOICE.conversation },
  usage: '{"limit": a count}, or {} for all',
  async run(review, { limit = Infinity, conversation }) {
    const pending = new Map<number, number>();
    for (const { file, changes: own } of await review.list())
      for (const id of own.flatMap(({ edits }) => [...new Set(edits.map((edit) => originOf(file, edit).turn))]))
        pending.set(id, (pending.get(id) ?? 0) + 1);

    const { store, worktrees } = review.stored.log;
    const found = new Map([...pending.keys()].map((id) => [id, review.history.turns.get(id)]));
    const isWanted = (turn: Turn | undefined): turn is Turn =>
      turn !== undefined && (conversation === undefined || isConversation(turn.by.conversation, conversation));
    let count = 0;
    for (const turn of review.turns()) {
      // One whose text has been dropped can no longer be shown or reverted.
      if (store.has(turn.operations[0]!.id)) found.set(turn.id, turn);
      if (found.has(turn.id) && isWanted(turn) && ++count >= limit) break;
    }
    const newest = [...found.values()].filter(isWanted).toSorted((a, b) => b.id - a.id);
    const listedTurns = newest.slice(0, limit).map((turn): ListedTurn => {
      const { id, number, time, by, branch, prompt, reply } = turn;
      return {
        id,
        number,
        time: new Date(time).toISOString(),
        host: by.host,
        conversation: by.conversation,
        checkout: worktrees[turn.worktrees.at(-1)!],
        branch,
        prompt,
        reply,
        files: turn.files
          .map((file) => file.path)
          .filter(review.shows)
          .map(review.show)
          .toSorted(),
        pending: pending.get(id) ?? 0,
        label: turnLabel(turn),
      };
    });
    return { turns: listedTurns, warnings: review.warnings() };
  },
});
