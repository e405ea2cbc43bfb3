import { dirname } from "node:path";
import type { BatchResult } from "../apply/results.ts";
import { blockedAmong, takeBack } from "../apply/undo/take-back.ts";
import { takenIn } from "../history/commits.ts";
import { type AnyEdit, type FileHistory, hasEdit, originOf } from "../history/file.ts";
import type { Restorable } from "../history/history.ts";
import { type Inverse, inverseOf, type Selected } from "../history/inverse.ts";
import {
  type FileChange,
  isReview,
  type Operation,
  operationOf,
  pathAfter,
  type StatusChange,
  statusesBefore,
} from "../history/operation.ts";
import { statOf } from "../platform/disk-file.ts";
import { withIndexChanged } from "../platform/git-index.ts";
import { checkoutOf, headOf } from "../platform/git.ts";
import { Refusal } from "../text/refusal.ts";
import { includes } from "../text/span.ts";
import { type Listing, personsRequest, type ReviewContext } from "./context.ts";
import { counted } from "./labels.ts";
import { withdrawRevert } from "./mail.ts";
import { notCommittedOver, stillStaged } from "./unstage.ts";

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
    const index = last.kind === "stage" ? stillStaged(changed) : notCommittedOver(changed);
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

/** Takes a revert's own edits for an agent's, and reverts those. It refuses to go over later work. */
async function inversesOf(review: ReviewContext, all: readonly Operation[]): Promise<Inverse[]> {
  const operations = all.filter(({ files }) => files.length > 0).map(({ id }) => id);
  if (operations.length === 0) return [];
  const isOwn = ({ id }: AnyEdit): boolean => operations.includes(operationOf(id));

  // That takes in the person's renames.
  await review.list();
  const inText = await review.list({ operations, filter: (edit) => isOwn(edit) && !edit.dormant });
  const inverses = inText.map(({ file, path, changes }) => {
    if (changes.some(({ isTyped }) => isTyped)) throw overtaken().about(review.show(path));
    const selected = changes.map((change) => ({ change }));
    return { ...inverseOf(file, isOwn, selected, refuseTyped), reverts: undefined };
  });
  const [blocked] = blockedAmong(inverses);
  if (blocked) throw overtaken().about(review.show(blocked.to!.path));

  // What has left the text needs nothing more if the person undid it, but they may also have written over it.
  const gone = await review.list({ operations, filter: (edit) => isOwn(edit) && Boolean(edit.dormant) });
  const written = all.flatMap(({ files }) => files);
  const overwritten = gone.find((listing) => !isAsBefore(listing, written));
  if (overwritten) throw overtaken().about(review.show(overwritten.path));

  // A file that has gone shows no changes at all.
  const shown = new Set([...inText, ...gone].map(({ file }) => file.path));
  const { history, paths } = review.stored.replay(operations);
  const lost = [...paths].find(
    (real) => !shown.has(real) && !statOf(real) && history.at(real).some((file) => wasLeftThere(file, isOwn)),
  );
  if (lost)
    throw new Refusal(
      "E_NOT_FOUND",
      "It has been renamed or deleted since the revert. Put it back under this name, and restore again.",
    ).about(review.show(lost));
  return inverses;
}

/** The revert changed it, and neither made nor deleted it. */
const wasLeftThere = (file: FileHistory, isOwn: (edit: AnyEdit) => boolean): boolean =>
  hasEdit(file, isOwn) && !file.entryEdits.some((edit) => isOwn(edit) && !(edit.from && edit.to));

/** Whether the file is, at each of these changes, as it was before the revert that wrote them. */
function isAsBefore({ file, path, changes }: Listing, written: readonly FileChange[]): boolean {
  const { text } = file.weave;
  const hasOldBytes = (): boolean =>
    written.some((each) => pathAfter(each) === path && each.plan.before.sameBytes(text));
  return changes.every(({ event, hunks, old }) =>
    event
      ? event.was?.path === file.side?.path && (event.kind !== "delete" || hasOldBytes())
      : hunks.every(({ span }) => text.raw(span).equals(old.bytes)),
  );
}

function refuseTyped(now: readonly Selected[] | undefined): void {
  if (!now || now.some(({ change }) => change.isTyped)) throw overtaken();
}

const overtaken = (): Refusal =>
  new Refusal("E_STALE_ANCHOR", "It has been changed since the revert, and restoring would go over that work.");
