import { randomUUID } from "node:crypto";
import { reviewing } from "../history/changes.ts";
import { choiceOf } from "../history/inverse.ts";
import { isPending, operationOf, type StatusChange } from "../history/operation.ts";
import { Refusal } from "../text/refusal.ts";
import { byFile, CHOICE, CHOICE_USAGE, type ChoiceParams, choose, type Chosen, selectionOf } from "./choose.ts";
import { personsRequest, type ReviewContext, stateOf } from "./context.ts";
import { counted } from "./labels.ts";

/** Takes changes off the list, and changes no file. */
export const keep = personsRequest({
  fields: CHOICE,
  operands: ["[paths…]"],
  usage: `${CHOICE_USAGE}, or {} for all changes`,
  async run(review, params) {
    const chosen = await choosePending(review, params);
    const action = { kind: "keep", key: randomUUID(), count: chosen.length } as const;
    if (chosen.length > 0) review.record({ action, files: [], statuses: keeping(chosen) });
    return { kept: chosen.length };
  },
  summary: ({ kept }) => `kept ${counted(kept)}`,
});

/** A turn's pending changes leave out what later turns did to the same lines. */
export async function choosePending(review: ReviewContext, params: ChoiceParams): Promise<Chosen[]> {
  if (params.turn === undefined || params.range !== undefined) {
    const isUnread = ({ change }: Chosen): boolean => stateOf(change) !== "kept";
    return (await choose(review, await selectionOf(review, params), params, isUnread)).flat();
  }
  if (params.ids) throw new Refusal("E_BAD_SHAPE", 'Send "ids" or "turn", not both.');
  const { filter: isOfTurn, operations } = review.ofTurns([review.turn(params.turn)]);
  const filter: typeof isOfTurn = (edit) => isPending(edit) && operationOf(edit.id) <= operations!.at(-1)!;
  return (await choose(review, { filter }, params, ({ change }) => change.edits.some(isOfTurn))).flat();
}

export const keeping = (chosen: readonly Chosen[]): StatusChange[] =>
  byFile(chosen).flatMap(({ listing, selected }) => reviewing(listing.file, choiceOf(selected).ids, "kept"));
