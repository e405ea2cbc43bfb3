import type { Scope } from "../../editors/scope.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import type { Change, Entry } from "../change.ts";
import type { Context } from "../context.ts";
import { locateEntry } from "../draft/locate.ts";
import type { BatchResult } from "../results.ts";
import { transact } from "../transaction.ts";
import { removalOf, restorationOf, snapshotToDelete, snapshotToMove } from "../draft/whole-files.ts";

/** How to take back what agents did to one file. The entry is for a file that comes back. */
export interface Reversion extends Entry {
  readonly path: string;
  /** Runs again whenever the file moves on. It refuses if the lines are no longer the agent's. */
  readonly plan: (current: Lines) => Plan;
  readonly effect?: "create" | "remove";
  readonly moveTo?: string;
  /** The topmost folder that was made for the file. It goes too, if that leaves it empty. */
  readonly newFolder?: string;
  /** Go round a clean buffer, whose endings or encoding may not be the disk's. */
  readonly onDisk?: boolean;
}

/** One guarded batch that asks no approval and enters nobody's history. To every agent it is someone else's change. */
export async function revertForPerson(context: Context, reversions: readonly Reversion[]): Promise<BatchResult> {
  const result = await transact(context, {
    kind: "revert",
    paths: reversions.map(({ path }) => path),
    async draft(scope) {
      const changes: Change[] = [];
      for (const reversion of reversions) changes.push(await draftReversion(scope, reversion));
      return changes;
    },
  });
  const innermostFirst = reversions.toSorted((a, b) => (b.newFolder?.length ?? 0) - (a.newFolder?.length ?? 0));
  for (const { path, newFolder } of innermostFirst) if (newFolder) removeEmptyFolders(path, newFolder);
  return result;
}

async function draftReversion(scope: Scope, reversion: Reversion): Promise<Change> {
  const { path, plan, effect, mode, linkTarget } = reversion;
  const file = locateEntry(scope, path, { isLink: linkTarget !== undefined });
  if (effect === "create")
    return restorationOf(scope, await scope.snapshots.of(file, "change"), plan(Lines.EMPTY).after, {
      mode,
      linkTarget,
    });

  const found = await scope.snapshots.existing(file, "change");
  const current = reversion.onDisk ? scope.snapshots.onDisk(found, "Save or close it first.") : found;
  if (effect === "remove") {
    // Only for its check.
    plan(current.lines);
    return removalOf(snapshotToDelete(scope, current));
  }
  const moveTo = reversion.moveTo === undefined ? undefined : locateEntry(scope, reversion.moveTo);
  const snapshot = moveTo ? snapshotToMove(scope, current, moveTo) : current;
  return { snapshot, plan: plan(snapshot.lines), moveTo, guard: "seen", covered: [], warnings: [] };
}
