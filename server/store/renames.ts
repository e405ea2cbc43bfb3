import path from "node:path";
import { type FileHistory, formerNamesOf, hasEdit, lastBaseOf } from "../history/file.ts";
import type { History } from "../history/history.ts";
import { type FileChange, isPending, pathBefore, type Side } from "../history/operation.ts";
import { seenAs } from "../history/settle.ts";
import { statOf } from "../platform/disk-file.ts";
import { addedSince, checkoutOf } from "../platform/git.ts";
import type { Lines } from "../text/lines.ts";
import { getOrMake } from "../text/maps.ts";
import type { StoredHistory } from "./stored-history.ts";

/** Of the files that are gone from these paths, those that the person may have renamed with something left to review. */
export const followable = (history: History, missing: readonly string[]): FileHistory[] =>
  missing
    .flatMap((real) => history.at(real).slice(-1))
    .filter((file) => !file.isOpaque && file.entryEdits.slice(-1).every(({ to }) => to))
    .filter((file) => hasEdit(file, ({ review, dormant }) => review === "pending" && dormant !== "reverted"));

/** The rename, if the text under the new name is that file's. */
export function renameTo(file: FileHistory, real: string, text: Lines): FileChange | undefined {
  if (!holdsPendingLines(file, { path: real }, text)) return undefined;
  const plan = { before: text, after: text, hunks: [] };
  return { from: { path: file.path }, to: { path: real }, plan, target: "disk" };
}

/** Call this before an agent's changes go into a history. They may write over the very lines by which a file is followed. */
export function noteRenamesBefore(stored: StoredHistory, changes: readonly FileChange[]): void {
  const existing = changes.filter(
    ({ from, irreversible }) => from && !irreversible && from.linkTarget === undefined && !stored.edited.has(from.path),
  );
  for (const { from, to } of changes) {
    if (from) stored.edited.delete(from.path);
    if (to) stored.edited.add(to.path);
  }
  if (existing.length === 0 || !stored.log.store.exists) return;
  const own = new Set(changes.map(pathBefore));
  const isMissing = (real: string): boolean => !own.has(real) && !statOf(real);
  // Replaying is too slow for every edit.
  if (!stored.mayBeOpen().some(isMissing)) return;
  const history = stored.catchUp();
  const free = new Set(existing.filter((change) => history.at(pathBefore(change)).length === 0));
  const added = new Map<string, Set<string>>();
  const gone = free.size > 0 ? followable(history, [...history.state.open].filter(isMissing)) : [];
  const files = gone.flatMap((file) => {
    const [checkout, base] = [checkoutOf(path.dirname(file.path)), lastBaseOf(file)];
    const isNew = (real: string): boolean =>
      formerNamesOf(file).includes(real) ||
      (!!checkout && !!base && getOrMake(added, base, () => new Set(addedSince(checkout, base))).has(real));
    for (const change of free) {
      const rename = isNew(pathBefore(change)) && renameTo(file, pathBefore(change), change.plan.before);
      if (rename && free.delete(change)) return rename;
    }
    return [];
  });
  if (files.length > 0) stored.log.append({ action: { kind: "observe" }, files });
}

function holdsPendingLines(file: FileHistory, side: Side, text: Lines): boolean {
  const worktree = Object.values(file.origins)[0]?.worktree ?? "";
  const { weave } = seenAs(file, { side, text, worktree, committed: () => undefined }, Infinity);
  const holds = (adds: boolean): boolean =>
    weave.runs.some(
      ({ lines, edits }) => !lines === adds && edits.some((edit) => edit.adds === adds && isPending(edit)),
    );
  const kept = weave.runs.reduce(
    (sum, { lines, count, bornAt }) => sum + (lines || bornAt === Infinity ? 0 : count),
    0,
  );
  // Any file lacks the lines that were removed, so it must then have most of the others.
  return 2 * kept > text.count && (holds(true) || (holds(false) && 2 * kept > file.weave.text.count));
}
