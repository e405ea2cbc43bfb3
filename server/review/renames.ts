import path from "node:path";
import { bytesOf } from "../capture/copies.ts";
import type { Tree } from "../history/commits.ts";
import { type FileHistory, lastBaseOf, linkTargetOf } from "../history/file.ts";
import type { FileChange } from "../history/operation.ts";
import { seenAs } from "../history/settle.ts";
import { statOf } from "../platform/disk-file.ts";
import { addedSince, checkoutOf, headOf, unmergedBranches } from "../platform/git.ts";
import { pairByLikeness } from "../text/likeness.ts";
import { Lines } from "../text/lines.ts";
import { planNothing } from "../text/plan.ts";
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
  if (names.length === 0 || names.length > MOST_COMPARED) return new Map();

  const tree = treeOf(names);
  const targets = pairByLikeness(
    new Map(lost.toReversed().map((file) => [file, file.weave.text.bytes])),
    new Map(names.map((real) => [real, (tree(real)?.text ?? Lines.EMPTY).bytes])),
  );
  return new Map([...targets].flatMap(([file, real]) => (isOnOtherBranch(review, file) ? [] : [[file.path, real]])));
}

/** A new file that is only in a branch which is not merged has not gone: this branch never had it. */
function isOnOtherBranch({ stored: { trees } }: ReviewContext, { path: real, entryEdits }: FileHistory): boolean {
  const checkout = checkoutOf(path.dirname(real));
  if (!checkout || entryEdits.length === 0 || trees.textAt(headOf(checkout), real)) return false;
  const tips = unmergedBranches(checkout).map(({ commit }) => commit);
  trees.fetch(tips.map((tip) => [tip, real]));
  return tips.some((tip) => trees.textAt(tip, real));
}

export const baseOf = ({ history }: ReviewContext, real: string): string | undefined =>
  lastBaseOf(history.at(real).at(-1));

/** Where the person has moved a file, if it is gone. */
export function newNameOf(review: ReviewContext, real: string): string | undefined {
  const checkout = statOf(real) ? undefined : checkoutOf(path.dirname(real));
  const newNames = (): string[] => addedSince(checkout!, baseOf(review, real));
  return checkout && renamesByText(review, [real], newNames, () => onDisk).get(real);
}

/** The same for many files, as changes for the history. */
export const renamesOf = (review: ReviewContext, gone: readonly string[]): FileChange[] =>
  gone.slice(0, MOST_COMPARED).flatMap((real) => {
    const name = newNameOf(review, real);
    const text = name === undefined ? undefined : onDisk(name)?.text;
    return text ? { from: { path: real }, to: { path: name! }, plan: planNothing(text), target: "disk" } : [];
  });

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
  const linkTarget = linkTargetOf(file);
  const found = text && { side: { path: real, linkTarget }, text: linkTarget === undefined ? text : Lines.EMPTY };
  const sight = { ...found, worktree: stored.log.worktreeId, committed: () => undefined };
  return seenAs({ ...file, path: real, entryEdits }, sight, Infinity);
}

export function onDisk(real: string): ReturnType<Tree> {
  const stats = statOf(real);
  const bytes = stats && (stats.isFile() || stats.isSymbolicLink()) ? bytesOf(real, stats) : undefined;
  return bytes && { text: Lines.ofFile(bytes), isExecutable: Boolean(Number(stats!.mode) & 0o100) };
}
