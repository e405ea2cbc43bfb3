import { randomUUID } from "node:crypto";
import type { BatchResult } from "../apply/results.ts";
import { blockedAmong, takeBack } from "../apply/undo/take-back.ts";
import { type Reversion, reversionOf, type Selected } from "../history/reversion.ts";
import type { Lens } from "../history/weave/hunks.ts";
import { Refusal } from "../text/refusal.ts";
import { describeSpans } from "../text/span.ts";
import { choose } from "./choose.ts";
import type { Desk } from "./desk.ts";
import { tellOfRevert } from "./mail.ts";
import type { ParamsOf } from "./params.ts";
import { byFile, type Chosen, placesOf } from "./selection.ts";

export type RevertResult = BatchResult & { reverted: number; skipped: number; would_delete?: string[] };

/** One guarded batch that asks no approval. To every agent it is someone else's change. */
export async function revert(desk: Desk, params: ParamsOf<"revert">): Promise<RevertResult> {
  const { ids, typed = "refuse" } = params;
  const lens = desk.lensOf(params);
  const all = await choose(desk, lens, params);
  const found = new Set(all.flat().map(({ change }) => change.id));
  if (ids?.some((id) => !found.has(id)))
    throw new Refusal("E_NOT_FOUND", "A change is no longer on the list, so nothing was reverted.");

  const isNamed = ({ isOneOfMany }: Chosen): boolean =>
    (ids ?? params.lines ?? params.picks) !== undefined && !isOneOfMany;
  const isLost = ({ listing }: Chosen): boolean => listing.state.isOpaque;
  const lost = all.flat().find((each) => isLost(each) && isNamed(each));
  if (lost)
    throw new Refusal("E_UNSUPPORTED", "Its old bytes are not known, so it cannot be reverted.").about(
      desk.show(lost.listing.path),
    );
  const isLeft = (each: Chosen): boolean => isLost(each) || (!isNamed(each) && desk.ledger.isUncertain(each.change));
  const possible = all.filter((group) => !group.some(isLeft));

  const standsInWay = (each: Chosen): boolean =>
    each.isTyped && (typed !== "revert" || each.change.overtakenBy !== undefined);
  const obstacle = possible.flat().find(standsInWay);
  if (obstacle && typed !== "skip") throw refusalFor(desk, obstacle, all.flat());
  let groups = possible.filter((group) => !group.some(standsInWay));
  let reversions = reversionsOf(groups.flat(), lens, typed === "revert");

  // Leaving one file where it is can block the next.
  for (let blocked; (blocked = blockedAmong([...reversions.keys()])[0]);) {
    const name = desk.show(blocked.to!.path);
    if (typed !== "skip")
      throw new Refusal(
        "E_EXISTS",
        `Another file has taken the name ${name}. Revert or move that one first, or keep this change.`,
      );
    const event = reversions.get(blocked)!.find(({ change }) => change.event);
    groups = groups.filter((group) => !group.includes(event!));
    reversions = reversionsOf(groups.flat(), lens, false);
  }

  const doomed = [...reversions.keys()].filter(({ to }) => !to).map(({ from }) => desk.show(from!.path));
  if (params.unless_deleting && doomed.length > 0)
    return { kind: "batch", success: true, files: [], warnings: [], reverted: 0, skipped: 0, would_delete: doomed };

  const count = groups.flat().length;
  const act = {
    kind: "revert",
    action: randomUUID(),
    count,
    takes: lens === "pending" ? undefined : [...lens],
  } as const;
  const result = await takeBack(desk.context, act, [...reversions.keys()]);
  if (result.success) tellOfRevert(desk, act.action, groups.flat(), params.comment);
  return { ...result, reverted: result.success ? count : 0, skipped: found.size - count };
}

function reversionsOf(chosen: readonly Chosen[], lens: Lens, isForced: boolean): Map<Reversion, Chosen[]> {
  const check = (now: readonly Selected[] | undefined): void => {
    if (!now) throw new Refusal("E_STALE_ANCHOR", "The change is no longer as it was listed. Look at it again.");
    const typed = now.filter(({ change, parts }) => change.isTyped && !parts);
    if (typed.length > 0 && !isForced) throw typedIn(typed);
  };
  return new Map(
    byFile(chosen).map(({ listing, selected }) => [reversionOf({ ...listing, selected }, lens, check), selected]),
  );
}

function refusalFor(desk: Desk, { listing, change }: Chosen, all: readonly Chosen[]): Refusal {
  const typed = all.filter((each) => each.listing === listing && each.isTyped);
  const turn = change.overtakenBy && desk.ledger.turns.of(change.overtakenBy);
  const later = `Turn ${turn && turn.id} has since changed ${change.event ? "this file" : describeSpans(placesOf([{ change }]))}`;
  const refusal = turn
    ? new Refusal("E_STALE_ANCHOR", `${later}. Revert that turn first, or all since this one.`)
    : typedIn(typed);
  return refusal.about(desk.show(listing.path));
}

const typedIn = (typed: readonly Selected[]): Refusal =>
  new Refusal(
    "E_STALE_ANCHOR",
    `There was typing at ${describeSpans(placesOf(typed))}, which a revert would lose. Skip that change, or force the revert.`,
  );
