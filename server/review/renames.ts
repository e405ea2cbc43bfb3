import path from "node:path";
import { bytesOf } from "../capture/copies.ts";
import type { Tree } from "../history/commits.ts";
import type { FileHistory } from "../history/file.ts";
import { seenAs } from "../history/settle.ts";
import { statOf } from "../platform/disk-file.ts";
import { addedSince, checkoutOf, gitLines, headOf } from "../platform/git.ts";
import { Lines } from "../text/lines.ts";
import { linesOf } from "../text/span.ts";
import type { ReviewContext } from "./context.ts";

// The history follows the person's rename only while a file has something to review. After that, what is known of
// the file stays under its old name. Git cannot say where it went if that name is squashed away, or before a commit.

const MOST_COMPARED = 200;

/** From the name of each file that has gone to the new file that shares most of its lines, as git judges a rename. */
export function renamesByText(
  review: ReviewContext,
  gone: readonly string[],
  newNames: () => readonly string[],
  treeOf: (names: readonly string[]) => (real: string) => { text: Lines } | undefined,
): Map<string, string> {
  const { history } = review;
  const files = gone.slice(-MOST_COMPARED).flatMap((real) => history.at(real).slice(-1));
  const lost = files.filter((file) => !file.isOpaque && file.entryEdits.slice(-1).every(({ to }) => to));
  const isAgents = (real: string): boolean =>
    history.at(real).some(({ entryEdits }) => entryEdits.some(({ from }) => from?.path !== real));
  const names = lost.length > 0 ? newNames().filter((real) => review.shows(real) && !isAgents(real)) : [];
  const renamed = new Map<string, string>();
  if (names.length === 0 || names.length > MOST_COMPARED) return renamed;

  const tree = treeOf(names);
  const free = new Map(names.map((real) => [real, wordedLinesOf(tree(real)?.text)]));
  for (const file of lost.toReversed()) {
    const own = [...wordedLinesOf(file.weave.text)];
    const scores = [...free].map(([real, lines]) => ({
      real,
      score: own.filter((line) => lines.has(line)).length / Math.max(own.length, lines.size, 1),
    }));
    const [best] = scores.toSorted((a, b) => b.score - a.score);
    if (!best || best.score <= 0.5 || isOnOtherBranch(review, file)) continue;
    renamed.set(file.path, best.real);
    free.delete(best.real);
  }
  return renamed;
}

const wordedLinesOf = (text: Lines | undefined): Set<string> =>
  new Set(text && linesOf(text.all).flatMap((line) => text.text(line).trim() || []));

/** A new file that is only in a branch which is not merged has not gone: this branch never had it. */
function isOnOtherBranch({ stored: { trees } }: ReviewContext, { path: real, entryEdits }: FileHistory): boolean {
  const checkout = checkoutOf(path.dirname(real));
  if (!checkout || entryEdits.length === 0 || trees.textAt(headOf(checkout), real)) return false;
  const tips = gitLines(checkout, ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", "refs/heads"]) ?? [];
  trees.fetch(tips.map((tip) => [tip, real]));
  return tips.some((tip) => trees.textAt(tip, real));
}

/** The commit that was checked out when an agent last changed the file. */
export const baseOf = ({ history }: ReviewContext, real: string): string | undefined =>
  Object.values(history.at(real).at(-1)?.origins ?? {}).at(-1)?.base;

/** Where the person has moved a file, if it is gone. */
export function newNameOf(review: ReviewContext, real: string): string | undefined {
  const checkout = statOf(real) ? undefined : checkoutOf(path.dirname(real));
  const newNames = (): string[] => addedSince(checkout!, baseOf(review, real));
  return checkout && renamesByText(review, [real], newNames, () => onDisk).get(real);
}

/** A history as it would be under this name and with this text. With no text, there is no such file. */
export function seenAt(
  { stored }: ReviewContext,
  file: FileHistory,
  real: string,
  text: Lines | undefined,
): FileHistory {
  const entryEdits = file.entryEdits.map((edit) =>
    edit.to?.path === file.path ? { ...edit, to: { ...edit.to, path: real } } : edit,
  );
  const sight = { side: text && { path: real }, text, worktree: stored.log.worktreeId, committed: () => undefined };
  return seenAs({ ...file, path: real, entryEdits }, sight, Infinity);
}

export function onDisk(real: string): ReturnType<Tree> {
  const stats = statOf(real);
  const bytes = stats && (stats.isFile() || stats.isSymbolicLink()) ? bytesOf(real, stats) : undefined;
  return bytes && { text: Lines.ofFile(bytes), isExecutable: Boolean(Number(stats!.mode) & 0o100) };
}
