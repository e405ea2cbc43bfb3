import { randomUUID } from "node:crypto";
import * as z from "zod/mini";
import type { BatchResult } from "../apply/results.ts";
import { takeBack } from "../apply/undo/take-back.ts";
import { choiceOf, type Inverse } from "../history/inverse.ts";
import { rewrite } from "../history/weave.ts";
import { Refusal } from "../text/refusal.ts";
import { byFile, choose, type ChosenFile } from "./choose.ts";
import { PENDING, personsRequest } from "./context.ts";
import { counted } from "./labels.ts";

/** Takes the agent's side of a clash, in place of the person's. The change is then pending like any other. */
export const reapply = personsRequest({
  fields: { ids: z.array(z.int()) },
  usage: '{"ids": those of changes that have "clash"}',
  async run(review, { ids }): Promise<BatchResult & { reapplied: number }> {
    const chosen = (await choose(review, PENDING, { ids })).flat().filter(({ change }) => change.isClash);
    if (ids.some((id) => !chosen.some(({ change }) => change.id === id)))
      throw new Refusal("E_NOT_FOUND", "That is no clash, or is no longer on the list. Nothing was changed.");
    const files = byFile(chosen);
    const action = { kind: "reapply", key: randomUUID(), count: chosen.length } as const;
    const result = await takeBack(review.context, action, files.map(forwardOf));
    if (!result.success) return { ...result, reapplied: 0 };
    const statuses = files.map(({ listing, selected }) => ({
      path: listing.file.path,
      ids: choiceOf(selected).ids,
      set: { isClash: false },
    }));
    if (files.length > 0) review.record({ action, files: [], statuses });
    return { ...result, reapplied: chosen.length };
  },
  summary: ({ success, reapplied }, how) =>
    success ? `took the agent's side of ${counted(reapplied)}; ${how.restore} undoes it` : "the edit was not confirmed",
});

const forwardOf = ({ listing: { file }, selected }: ChosenFile): Inverse => ({
  from: file.side,
  to: file.side,
  plan(current) {
    if (!current.sameBytes(file.weave.text))
      throw new Refusal("E_STALE_ANCHOR", "The text has just changed. Look at the clash again.");
    return { ...rewrite(file.weave, choiceOf(selected), "after").plan, before: current };
  },
});
