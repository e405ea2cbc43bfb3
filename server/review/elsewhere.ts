import fs from "node:fs";
import { openCommands } from "../capture/watch-state.ts";
import { changesOf } from "../history/changes.ts";
import { type FileHistory, originOf } from "../history/file.ts";
import { projected } from "../history/projection.ts";
import { isPending } from "../history/operation.ts";
import { isPresent, type LineRun } from "../history/weave.ts";
import { statOf } from "../platform/disk-file.ts";
import { entriesOf, indexTree } from "../platform/git-index.ts";
import { byCheckout } from "../platform/git.ts";
import { isInside } from "../platform/paths.ts";
import { knownWorktrees } from "../store/forget.ts";
import { someOf } from "../text/some-of.ts";
import { PENDING, type ReviewContext } from "./context.ts";
import { counted, escaped } from "./labels.ts";
import { onDisk, seenAt } from "./renames.ts";

export interface Elsewhere {
  readonly path: string;
  readonly count: number;
}

/** The other checkouts that the person may have meant: the repository's worktrees, the roots, and those inside or around them. */
export function neighboursOf({ top, stored, scope, context }: ReviewContext): string[] {
  const { folders } = scope.rules.policy;
  const nested = knownWorktrees().filter((each) =>
    folders.some((folder) => isInside(each.top, folder) || isInside(folder, each.top)),
  );
  const candidates = [...Object.values(stored.log.worktrees), ...folders, ...nested.map((each) => each.top)];
  const tops = candidates
    .filter((each) => fs.existsSync(each))
    .map((each) => context.histories.of(each).log.worktree.top);
  return [...new Set(tops)].filter((each) => each !== top);
}

/** The other checkouts that have changes, and the words for that and for an empty list. Every front end shows these. */
export async function overviewOf(
  review: ReviewContext,
  isEmpty: boolean,
): Promise<{ elsewhere?: Elsewhere[]; remark?: string }> {
  const found: Elsewhere[] = [];
  for (const top of neighboursOf(review)) {
    const other = await review.other(top);
    // A folder around this repository matters only for what was written here before there was one.
    const isAround = isInside(review.top, top) && other.stored.log.store.folder !== review.stored.log.store.folder;
    const listings = await other.list(PENDING, isAround ? [review.top] : undefined);
    const count = listings.reduce((sum, listing) => sum + listing.changes.length, 0);
    if (count > 0) found.push({ path: review.show(top), count });
  }
  const others = found.map(({ path: name, count }) => `${counted(count)} in ${name}`);
  const remarks = [isEmpty && (await noChanges(review, found.length > 0)), found.length > 0 && someOf(others, 3)];
  return { elsewhere: found[0] && found, remark: escaped(remarks.filter(Boolean).join("; ")) || undefined };
}

/** "No changes to review" is said only when that is known, and is not taken for more than this checkout. */
async function noChanges(review: ReviewContext, hasOthers: boolean): Promise<string> {
  if (review.warnings().some(({ code }) => code === "W_LOG_INCOMPLETE"))
    return "No changes found, but the history is incomplete";
  const open = await review.filesAt([...review.history.state.open].filter(review.shows));
  const unsaved = open.filter((file) => hasChangesOnDisk(review, file)).map((file) => review.show(file.path));
  if (unsaved.length > 0)
    return `No changes in your buffers, but an agent's are on disk until you save ${someOf(unsaved, 3)}`;
  const staged = unreadInIndex(open).map(review.show);
  if (staged.length > 0)
    return `No changes in the files, but git has lines that an agent has since removed from ${someOf(staged, 3)}`;
  if (openCommands(review.stored.log.worktree).length > 0)
    return "No changes so far, but an agent's command has not ended";
  return hasOthers ? "No changes in this checkout" : "No changes to review";
}

/** An undo takes a change out of the buffer alone. */
function hasChangesOnDisk(review: ReviewContext, file: FileHistory): boolean {
  const isUnsaved = review.scope.editors.all.some((editor) => editor.openFiles().get(file.path)?.unsaved);
  const text = isUnsaved ? onDisk(file.path)?.text : undefined;
  return text !== undefined && changesOf(seenAt(review, file, file.path, text), isPending).length > 0;
}

/** Lines that an agent wrote and removed again come to nothing in the file, but ship if it staged or committed them. */
function unreadInIndex(open: readonly FileHistory[]): string[] {
  const isUnread = ({ edits }: LineRun): boolean => edits.length > 1 && edits[0]!.adds && edits.every(isPending);
  const isNew = ({ entryEdits }: FileHistory): boolean => entryEdits.some((edit) => !edit.from && isPending(edit));
  const files = open.filter((file) => (file.side ? file.weave.runs.some(isUnread) : isNew(file) && !statOf(file.path)));
  return byCheckout(files, (file) => file.path).flatMap(([checkout, own]) => {
    const names = own.map((file) => file.path);
    const index = indexTree(checkout, names, entriesOf(checkout, names));
    return own.flatMap((file) => {
      const { path: real, side, weave } = file;
      const text = index(real)?.text;
      const isThere = (run: LineRun): boolean =>
        isPresent(run) && isUnread(run) && !run.edits.at(-1)!.adds && !originOf(file, run.edits[0]!).discards;
      return text && (!side || projected(weave, text).runs.some(isThere)) ? real : [];
    });
  });
}
