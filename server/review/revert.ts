import { randomUUID } from "node:crypto";
import * as z from "zod/mini";
import type { BatchResult } from "../apply/results.ts";
import { blockedAmong, takeBack } from "../apply/undo/take-back.ts";
import type { Filter } from "../history/hunks.ts";
import { type Inverse, inverseOf, type Selected } from "../history/inverse.ts";
import type { Turn } from "../history/turns.ts";
import { withIndexChanged } from "../platform/git-index.ts";
import { Refusal } from "../text/refusal.ts";
import { someOf } from "../text/some-of.ts";
import { describeSpans } from "../text/span.ts";
import {
  byFile,
  CHOICE,
  CHOICE_USAGE,
  type ChoiceParams,
  choose,
  type Chosen,
  isTyped,
  ofTurnsNow,
  picked,
  placesOf,
  selectionOf,
} from "./choose.ts";
import { commentText } from "./comments.ts";
import { isUncertain, optional, personsRequest, type ReviewContext, type Selection, stateOf } from "./context.ts";
import { counted, escaped, turnLabel } from "./labels.ts";
import { tellOfRevert } from "./mail.ts";
import { patchOfInverses } from "./patch.ts";
import { unstaging } from "./unstage.ts";

export interface RevertResult extends BatchResult {
  reverted: number;
  skipped: number;
  /** The files of the changes that were left because another program may have made them. */
  uncertain?: string[];
  /** The files of those that were left because their old bytes are not known. */
  irreversible?: string[];
  /** With `since`: the later turns that were left, because they are other conversations'. */
  other_turns?: { id: number; label: string }[];
  would_delete?: string[];
  /** With `dry_run`. */
  diff?: string;
}

const fields = {
  ...CHOICE,
  since: CHOICE.turn,
  all_conversations: optional(z.boolean()),
  typed: optional(z.enum(["refuse", "skip", "revert"])),
  uncertain: optional(z.boolean()),
  comment: optional(commentText),
  unless_deleting: optional(z.boolean()),
  dry_run: optional(z.boolean()),
};

/** One guarded batch that asks no approval. To every agent it is someone else's change. */
export const revert = personsRequest({
  fields,
  operands: ["[paths…]"],
  usage: `${CHOICE_USAGE} or "since", with optional "typed": "refuse", "skip" or "revert"; or {} for all changes`,
  run,
  summary(result, how) {
    const {
      success,
      reverted,
      skipped,
      files,
      uncertain = [],
      irreversible = [],
      other_turns: others = [],
      warnings,
    } = result;
    if (result.would_delete || result.diff !== undefined) return undefined;
    if (!success) return "the revert was not confirmed";
    const canRestore = reverted > 0 && !warnings.some(({ code }) => code === "W_NOT_LOGGED");
    const done = [
      `reverted ${counted(reverted)}`,
      files.some(({ saved }) => !saved) && "not saved yet",
      uncertain.length > 0 && `left ${escaped(someOf(uncertain, 3))}, which may not be the agent's`,
      irreversible.length > 0 && `left ${escaped(someOf(irreversible, 3))}, whose old bytes are not known`,
      skipped > 0 && uncertain.length + irreversible.length === 0 && `skipped ${skipped} (${how.force} forces)`,
      others.length > 0 &&
        `left other conversations' ${someOf(
          others.map(({ id }) => `turn ${id}`),
          3,
        )}`,
    ];
    return `${done.filter(Boolean).join(", ")}${canRestore ? `; ${how.restore} undoes it` : ""}`;
  },
});

async function run(review: ReviewContext, params: z.output<z.ZodMiniObject<typeof fields>>): Promise<RevertResult> {
  const { ids, turn, since, range, typed = "refuse" } = params;
  if ([ids, turn, since].filter((way) => way !== undefined).length > 1)
    throw new Refusal("E_BAD_SHAPE", 'Send only one of "ids", "turn" and "since".');
  if (range !== undefined && (turn ?? since) !== undefined)
    throw new Refusal("E_BAD_SHAPE", 'Send "range" or a turn, not both.');
  const { own, others } = turnsOf(review, params);
  const selection = await (own.length > 0 ? ofTurnsNow(review, own) : unreadOf(review, params));
  const all = await choose(review, selection, params);
  const found = new Set(all.flat().map(({ change }) => change.id));
  if (ids?.some((id) => !found.has(id)))
    throw new Refusal("E_NOT_FOUND", "A change is no longer on the list, so nothing was reverted.");

  const lost = all.flat().find(({ listing, isNamed }) => listing.file.isOpaque && isNamed);
  if (lost)
    throw new Refusal("E_UNSUPPORTED", "Its old bytes are not known, so it cannot be reverted.").about(
      review.show(lost.listing.path),
    );
  const isUnsure = ({ listing, change, isNamed }: Chosen): boolean =>
    !isNamed && !params.uncertain && isUncertain(listing, change);
  const possible = all.filter((group) => !group.some((each) => each.listing.file.isOpaque || isUnsure(each)));
  const { chosen, inverses } = withoutObstacles(review, possible, selection.filter, typed);

  const filesWhere = (test: (each: Chosen) => boolean): string[] | undefined => {
    const names = [...new Set(all.flat().flatMap((each) => (test(each) ? review.show(each.listing.path) : [])))];
    return names[0] === undefined ? undefined : names;
  };
  const counts = {
    reverted: chosen.length,
    skipped: found.size - chosen.length,
    uncertain: filesWhere((each) => isUnsure(each) && !each.listing.file.isOpaque),
    irreversible: filesWhere(({ listing }) => listing.file.isOpaque === true),
    ...(others.length > 0 && { other_turns: others.map((each) => ({ id: each.id, label: turnLabel(each) })) }),
  };
  const nothing = { kind: "batch" as const, success: true, files: [], warnings: [] };
  if (params.dry_run) return { ...nothing, ...counts, diff: patchOfInverses(inverses, review.showFromTop) };
  const doomed = [...inverses.keys()].filter(({ to }) => !to).map(({ from }) => review.show(from!.path));
  if (params.unless_deleting && doomed.length > 0) return { ...nothing, reverted: 0, skipped: 0, would_delete: doomed };

  const index = unstaging(byFile(chosen), review.stored.trees);
  const action = { kind: "revert", key: randomUUID(), count: chosen.length, index } as const;
  const result = await withIndexChanged(index, () => takeBack(review.context, action, [...inverses.keys()]));
  if (result.success) tellOfRevert(review, action.key, chosen, params.comment);
  return { ...result, ...counts, reverted: result.success ? chosen.length : 0 };
}

/** A revert works on the files as they are, so a range only confines what is pending in them. */
async function unreadOf(review: ReviewContext, { range, conversation, picks }: ChoiceParams): Promise<Selection> {
  const own = await selectionOf(review, { conversation });
  if (range === undefined) return own;
  const { filter, listings } = await selectionOf(review, { range });
  if (picks && picked(listings!, picks).some(({ change }) => stateOf(change) !== "pending"))
    throw new Refusal(
      "E_NOT_FOUND",
      "Only unread changes are reverted in a range. To take that back, revert its turn.",
    );
  return { filter: (edit) => own.filter(edit) && filter(edit) };
}

/** Going back to before a turn takes the later ones of its conversation, and spares those of others. */
function turnsOf(
  review: ReviewContext,
  params: { turn?: number | "last"; since?: number | "last"; all_conversations?: boolean },
): { own: Turn[]; others: Turn[] } {
  if (params.since === undefined)
    return { own: params.turn === undefined ? [] : [review.turn(params.turn)], others: [] };
  const first = review.turn(params.since);
  const later: Turn[] = [];
  for (const turn of review.turns())
    if (turn.id > first.id) later.push(turn);
    else break;
  // Without hooks, conversations cannot be told apart.
  const isOwn = ({ by }: Turn): boolean =>
    params.all_conversations === true || by.conversation === first.by.conversation;
  return { own: [first, ...later.filter(isOwn)], others: later.filter((turn) => !isOwn(turn)) };
}

/** Refuses if typing, later work or a name that is taken stands in the way, unless such changes are to be skipped. */
function withoutObstacles(
  review: ReviewContext,
  possible: readonly (readonly Chosen[])[],
  filter: Filter,
  typed: "refuse" | "skip" | "revert",
): { chosen: Chosen[]; inverses: Map<Inverse, readonly Chosen[]> } {
  const standsInWay = (each: Chosen): boolean =>
    isTyped(each) && (typed !== "revert" || each.change.overtakenBy !== undefined);
  const obstacle = possible.flat().find(standsInWay);
  if (obstacle && typed !== "skip") throw refusalFor(review, obstacle, possible.flat());
  const check = (now: readonly Selected[] | undefined): void => {
    if (!now) throw new Refusal("E_STALE_ANCHOR", "The change is no longer as it was listed. Look at it again.");
    if (typed !== "revert" && now.some(isTyped)) throw typedIn(now.filter(isTyped));
  };
  // Leaving one file where it is can block the next.
  for (let groups = possible.filter((group) => !group.some(standsInWay)); ;) {
    const inverses = new Map(
      byFile(groups.flat()).map(({ listing, selected }) => [
        inverseOf(listing.file, filter, selected, check),
        selected,
      ]),
    );
    const [blocked] = blockedAmong([...inverses.keys()]);
    if (!blocked) return { chosen: groups.flat(), inverses };
    if (typed !== "skip")
      throw new Refusal(
        "E_EXISTS",
        `Another file has taken the name ${review.show(blocked.to!.path)}. Revert or move that one first, or keep this change.`,
      );
    const event = inverses.get(blocked)!.find(({ change }) => change.event);
    groups = groups.filter((group) => !group.includes(event!));
  }
}

function refusalFor(review: ReviewContext, { listing, change }: Chosen, all: readonly Chosen[]): Refusal {
  const turn = listing.file.origins[change.overtakenBy ?? 0]?.turn;
  const later = `Turn ${turn} has since changed ${change.event ? "this file" : describeSpans(placesOf([{ change }]))}`;
  const refusal = turn
    ? new Refusal("E_STALE_ANCHOR", `${later}. Revert that turn first, or all since this one.`)
    : typedIn(all.filter((each) => each.listing === listing && isTyped(each)));
  return refusal.about(review.show(listing.path));
}

const typedIn = (typed: readonly Selected[]): Refusal =>
  new Refusal(
    "E_STALE_ANCHOR",
    `There was typing at ${describeSpans(placesOf(typed))}, which a revert would lose. Skip that change, or force the revert.`,
  );
