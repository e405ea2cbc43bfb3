import type { Scope } from "../../editors/scope.ts";
import { exists } from "../../editors/snapshots.ts";
import { inverseOfChange } from "../../history/inverse.ts";
import { type FileChange, isRename, pathAfter, pathBefore } from "../../history/operation.ts";
import { swallow } from "../../platform/debug-log.ts";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, lockPathOf } from "../../platform/file-lock.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { planNothing } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Context } from "../context.ts";
import { locateEntry } from "../draft/paths.ts";
import { takeBack } from "./take-back.ts";

/** As much of a change whose process died as the file holds. It refuses if the file holds anything else. */
export async function landedPartOf(scope: Scope, change: FileChange): Promise<FileChange | undefined> {
  const { from, to, target, newFolder } = change;
  const isMoved = isRename(change) && !statOf(from!.path) && statOf(to!.path) !== undefined;
  const side = isMoved ? to! : (from ?? to)!;
  const found = await scope.snapshots.of(
    locateEntry(scope, side.path, { isLink: side.linkTarget !== undefined }),
    "check",
  );
  const snapshot = target === "disk" ? scope.snapshots.onDisk(found, "") : found;
  const lines = exists(snapshot) ? snapshot.lines : undefined;
  const isSameKind = !lines || (snapshot.source === "disk" ? snapshot.linkTarget : undefined) === side.linkTarget;

  const isAsBefore = isSameKind && (lines ? from !== undefined && lines.sameBytes(change.plan.before) : !from);
  if (isAsBefore && !isMoved) return undefined;
  const isAsAfter = isSameKind && !change.irreversible && (lines ? to && lines.sameBytes(change.plan.after) : !to);
  if (!isAsBefore && !isAsAfter) throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");
  return { from, to: to && side, plan: isAsBefore ? planNothing(lines!) : change.plan, target, newFolder };
}

/** One file at a time, each judged by what it holds now, so a crash in here is recovered from the same way. */
export async function undoInterrupted(
  context: Context,
  steps: readonly FileChange[],
): Promise<{ undone: string[]; left: string[] }> {
  const [undone, left] = [new Set<string>(), new Set<string>()];
  for (const step of steps.toReversed()) {
    try {
      const landed = await landedPartOf(await context.openScope(), step);
      // Moved lines stay where they went unless the file that they left has them again.
      const mustStay = step.donors?.some((donor) => left.has(donor));
      const inverse = landed && !mustStay && { ...inverseOfChange(landed), onDisk: step.target === "disk" };
      if (inverse && (await takeBack(context, undefined, [inverse])).success) undone.add(pathBefore(step));
      else if (landed) throw new Refusal("E_STALE_ANCHOR", "It still holds the edit.");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      left.add(statOf(pathBefore(step)) ? pathBefore(step) : pathAfter(step)).add(pathBefore(step));
    }
    await clearLeftovers(step, context.signal);
  }
  return { undone: [...undone].toReversed(), left: [...left].toReversed() };
}

/** Taking a dead process's lock removes it, with its temporary file. */
export async function clearLeftovers(step: FileChange, signal: AbortSignal): Promise<void> {
  for (const real of new Set([pathBefore(step), pathAfter(step)]))
    (await FileLock.acquire(lockPathOf(real, statOf(real)), signal).catch(swallow))?.release();
  if (step.newFolder) removeEmptyFolders(pathAfter(step), step.newFolder);
}
