import { dirname } from "node:path";
import type { BatchResult } from "../apply/results.ts";
import { blockedAmong, takeBack } from "../apply/undo/take-back.ts";
import { changesOf } from "../history/changes.ts";
import { takenIn } from "../history/commits.ts";
import { type AnyEdit, hasEdit, originOf } from "../history/file.ts";
import type { Restorable } from "../history/history.ts";
import { type Inverse, inverseOf } from "../history/inverse.ts";
import {
  isReview,
  type Operation,
  operationOf,
  pathAfter,
  type StatusChange,
  statusesBefore,
} from "../history/operation.ts";
import { withIndexChanged } from "../platform/git-index.ts";
import { checkoutOf, headOf } from "../platform/git.ts";
import { Refusal } from "../text/refusal.ts";
import { includes } from "../text/span.ts";
import { personsRequest, type ReviewContext } from "./context.ts";
import { counted } from "./labels.ts";
import { withdrawRevert } from "./mail.ts";
import { stillStaged } from "./unstage.ts";

/** Takes back the person's last review action in this worktree. It is one more operation, so checkpoints stay good. */
export const restore = personsRequest({
  fields: {},
  usage: "{}",
  async run(review): Promise<BatchResult & { restored: number }> {
    const last = lastRestorable(review);
    const operations = last?.operations.map((id) => review.stored.log.read(id));
    if (!last || !operations?.every((each) => each !== undefined))
      throw new Refusal("E_NOTHING_TO_UNDO", "There is no keep, revert or stage left to take back.");

    const action = { kind: "restore", key: last.key } as const;
    const inverses = await inversesOf(review, operations);
    const changed = operations.slice(0, 1).flatMap((each) => (isReview(each.action) && each.action.index) || []);
    const index = last.kind === "stage" ? stillStaged(changed) : changed;
    const result = await withIndexChanged(
      index.map(({ path, before, after }) => ({ path, before: after, after: before })),
      () => takeBack(review.context, action, inverses),
    );
    if (!result.success) return { ...result, restored: 0 };
    const statuses = statusesBefore(operations, review.stored.log.newestFirst());
    review.record({ action, files: [], statuses: [...statuses, ...committedSince(review, statuses)] });
    withdrawRevert(review, last.key);
    return { ...result, restored: last.count };
  },
  summary: ({ success, restored }) => (success ? `restored ${counted(restored)}` : "the restore was not confirmed"),
});

export const lastRestorable = ({ history, stored }: ReviewContext): Restorable | undefined =>
  history.state.restorable.findLast(({ worktree }) => worktree === stored.log.worktreeId);

/** Nobody noted who committed a kept change, so that commit must not count as the person's review. */
function committedSince({ history, stored }: ReviewContext, statuses: readonly StatusChange[]): StatusChange[] {
  const { treeOf } = stored.trees;
  return statuses.flatMap(({ path, ids: reopened, set }) =>
    (set.review ? history.at(path) : []).flatMap((file) => {
      const head = headOf(checkoutOf(dirname(path)));
      const filter = (edit: AnyEdit): boolean =>
        includes(reopened, edit.id) && !edit.agentDid && originOf(file, edit).base !== head;
      const ids = head && hasEdit(file, filter) ? takenIn(file, filter, treeOf(head), treeOf) : [];
      return ids.length > 0 ? { path, ids, set: { agentDid: "committed" as const } } : [];
    }),
  );
}

/** What the person has taken back already, by their editor's undo, needs nothing more. */
async function inversesOf(review: ReviewContext, all: readonly Operation[]): Promise<Inverse[]> {
  const own = all.filter(({ files }) => files.length > 0);
  if (own.length === 0) return [];
  const operations = own.map(({ id }) => id);
  const isOwn = ({ id }: { id: number }): boolean => operations.includes(operationOf(id));
  const listings = await review.list({ operations, filter: (edit) => isOwn(edit) && !edit.dormant });
  const inverses = listings.map(({ file, path, changes }) => {
    if (changes.some(({ isTyped }) => isTyped)) throw overtaken().about(review.show(path));
    const selected = changes.map((change) => ({ change }));
    const inverse = inverseOf(file, isOwn, selected, (now) => {
      if (!now || now.some(({ change }) => change.isTyped)) throw overtaken();
    });
    return { ...inverse, reverts: undefined };
  });
  const [blocked] = blockedAmong(inverses);
  if (blocked) throw overtaken().about(review.show(blocked.to!.path));

  // A change that has left the text is as good as restored only if that text is as it was before.
  const dormant = await review.list({ operations, filter: (edit) => isOwn(edit) && Boolean(edit.dormant) });
  for (const { file, path } of dormant) {
    const isBack = changesOf(file, (edit) => isOwn(edit) && Boolean(edit.dormant)).every(({ event, hunks, old }) =>
      event
        ? event.was?.path === file.side?.path &&
          (event.kind !== "delete" ||
            own.some(({ files }) =>
              files.some((each) => pathAfter(each) === path && each.plan.before.sameBytes(file.weave.text)),
            ))
        : hunks.every(({ span }) => file.weave.text.raw(span).equals(old.bytes)),
    );
    if (!isBack) throw overtaken().about(review.show(path));
  }
  return inverses;
}

const overtaken = (): Refusal =>
  new Refusal("E_STALE_ANCHOR", "It has been changed since the revert, and restoring would go over that work.");
