import fs from "node:fs";
import path from "node:path";
import { isInside } from "../platform/paths.ts";
import { knownWorktrees } from "../store/forget.ts";
import type { Warning } from "../text/refusal.ts";
import { someOf } from "../text/some-of.ts";
import type { ReviewContext } from "./context.ts";
import { counted, escaped } from "./labels.ts";

export type Elsewhere = { path: string; count: number }[] | undefined;

/** The other checkouts that the person may have meant: the repository's worktrees, the roots, and those beneath them. */
export function neighboursOf({ top, stored, scope, context }: ReviewContext): string[] {
  const { folders } = scope.rules.policy;
  const isPlain = (folder: string): boolean => !fs.existsSync(path.join(folder, ".git"));
  const plain = folders.filter((folder) => isPlain(context.histories.of(folder).log.worktree.top));
  const beneath =
    plain.length > 0 ? knownWorktrees().filter((each) => plain.some((folder) => isInside(each.top, folder))) : [];
  const candidates = [...Object.values(stored.log.worktrees), ...folders, ...beneath.map((each) => each.top)];
  const tops = candidates
    .filter((each) => fs.existsSync(each))
    .map((each) => context.histories.of(each).log.worktree.top);
  return [...new Set(tops)].filter((each) => each !== top);
}

/** "No changes to review" must not be taken for more than this checkout. */
export async function elsewhere(review: ReviewContext): Promise<Elsewhere> {
  const found: NonNullable<Elsewhere> = [];
  for (const top of neighboursOf(review)) {
    const count = (await (await review.other(top)).list()).reduce((sum, listing) => sum + listing.changes.length, 0);
    if (count > 0) found.push({ path: review.show(top), count });
  }
  return found.length > 0 ? found : undefined;
}

export const describeElsewhere = (others: Elsewhere): string | undefined =>
  others &&
  escaped(
    someOf(
      others.map(({ path: name, count }) => `${counted(count)} in ${name}`),
      3,
    ),
  );

/** "No changes to review" is said only when that is known. */
export const noChanges = (others: Elsewhere, warnings: readonly Warning[]): string =>
  warnings.some(({ code }) => code === "W_LOG_INCOMPLETE")
    ? "No changes found, but the history is incomplete"
    : others
      ? "No changes in this checkout"
      : "No changes to review";
