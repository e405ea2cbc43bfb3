import { randomUUID } from "node:crypto";
import { allOf, lastEditOf, reviewing } from "../history/changes.ts";
import type { Filter } from "../history/hunks.ts";
import { choiceOf } from "../history/inverse.ts";
import { isPending, operationOf } from "../history/operation.ts";
import { idsOf, isPresent, splitAt } from "../history/weave.ts";
import { Refusal } from "../text/refusal.ts";
import { includes, intersect, type Span, through, union } from "../text/span.ts";
import { byFile, CHOICE, CHOICE_USAGE, choose, type Chosen, everyChange, selectionOf } from "./choose.ts";
import { PENDING, personsRequest, type ReviewContext, stateOf } from "./context.ts";
import { counted } from "./labels.ts";

/** Takes changes off the list, and changes no file. */
export const keep = personsRequest({
  fields: CHOICE,
  operands: ["[paths…]"],
  usage: `${CHOICE_USAGE}, or {} for all changes`,
  async run(review, params) {
    if (params.ids && params.turn !== undefined) throw new Refusal("E_BAD_SHAPE", 'Send "ids" or "turn", not both.');
    const selection = await selectionOf(review, params);
    const shown = (await choose(review, selection, params, ({ change }) => stateOf(change) !== "kept")).flat();
    const chosen = selection === PENDING || selection.listings ? shown : await pendingOf(review, shown);
    const statuses = byFile(chosen).flatMap(({ listing, selected }) =>
      reviewing(listing.file, choiceOf(selected).ids, "kept"),
    );
    const action = { kind: "keep", key: randomUUID(), count: chosen.length } as const;
    if (chosen.length > 0) review.record({ action, files: [], statuses });
    return { kept: chosen.length };
  },
  summary: ({ kept }) => `kept ${counted(kept)}`,
});

/** A turn or a conversation is shown by itself. On the list its edits may be one change with earlier ones. */
async function pendingOf(review: ReviewContext, shown: readonly Chosen[]): Promise<Chosen[]> {
  // Of a deletion that git has undone, the uncommitted lines may be left. Their ids follow its own.
  const lost = shown.flatMap(({ listing: { file }, change: { event } }) => {
    const id = event?.kind === "delete" ? event.edits.at(-1)!.id : undefined;
    return id && file.deletedText ? through(id, id + file.deletedText.count) : [];
  });
  const ids = union([...choiceOf(shown).ids, ...lost]);
  const last = shown.reduce((most, { change }) => Math.max(most, operationOf(lastEditOf(change).id)), 0);
  const filter: Filter = (edit) => isPending(edit) && operationOf(edit.id) <= last;
  return everyChange(await review.list({ filter })).flatMap((each) => {
    const own = intersect(allOf(each.change).ids, ids);
    return own.length > 0 ? { ...each, part: { ids: withReplaced(each, own), typed: [], isTyped: false } } : [];
  });
}

/** The earlier lines that these edits replaced go with them, and so does the whole change if no other line is left to read. */
function withReplaced({ listing, change }: Chosen, own: readonly Span[]): readonly Span[] {
  const all = allOf(change).ids;
  const isOwn = ({ id }: { id: number }): boolean => includes(own, id);
  const runs = splitAt(listing.file.weave, own).runs.filter(({ edits }) => edits.some(({ id }) => includes(all, id)));
  const replaced = runs.flatMap((run) =>
    run.edits.filter((_, i) => run.edits.slice(i + 1).some(isOwn)).map((edit) => idsOf(edit, run)),
  );
  const isRead = replaced.length > 0 && runs.filter(isPresent).every(({ edits }) => edits.some(isOwn));
  return isRead || change.event?.edits.some(isOwn) ? all : intersect(all, union([...own, ...replaced]));
}
