import type { Scope } from "../../editors/scope.ts";
import { exists } from "../../editors/snapshots.ts";
import { type FileChange, isRename, pathAfter, pathBefore, type RecordedFile } from "../../history/record.ts";
import { reversionOfChange } from "../../history/reversion.ts";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, lockPathOf } from "../../platform/file-lock.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { digestOf } from "../../text/digest.ts";
import type { Lines } from "../../text/lines.ts";
import { type Plan, planNothing } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Context } from "../context.ts";
import { locateEntry } from "../draft/locate.ts";
import { takeBack } from "./take-back.ts";
import { swallow } from "../../platform/debug-log.ts";

/** A change to one file whose process died, so that it may or may not have landed. */
export interface CutOff extends Omit<FileChange, "plan"> {
  /** With a rename, that makes it two steps. */
  readonly editsText?: boolean;
  readonly isBefore: (lines: Lines) => boolean;
  /** The change, if this is the text that it led to and its old lines are undamaged. */
  readonly planTo: (lines: Lines | undefined) => Plan | undefined;
}

export const cutOffOf = ({ digests, plan, ...change }: RecordedFile): CutOff => ({
  ...change,
  editsText: digests.before !== digests.after,
  isBefore: (lines) => digestOf(lines) === digests.before,
  planTo: (lines) => (!lines || digestOf(lines) === digests.after ? plan() : undefined),
});

/** As much of the change as the file holds. It refuses if the file holds anything else. */
export async function landedPartOf(scope: Scope, cutOff: CutOff): Promise<FileChange | undefined> {
  const { from, to, target, newFolder } = cutOff;
  const isMoved = isRename(cutOff) && !statOf(from!.path) && statOf(to!.path) !== undefined;
  const side = isMoved ? to! : (from ?? to)!;
  const found = await scope.snapshots.of(
    locateEntry(scope, side.path, { isLink: side.linkTarget !== undefined }),
    "check",
  );
  const snapshot = target === "disk" ? scope.snapshots.onDisk(found, "") : found;
  const lines = exists(snapshot) ? snapshot.lines : undefined;
  const isSameKind = !lines || (snapshot.source === "disk" ? snapshot.linkTarget : undefined) === side.linkTarget;

  const isAsBefore = isSameKind && (lines ? from !== undefined && cutOff.isBefore(lines) : !from);
  if (isAsBefore && !isMoved) return undefined;
  const plan = isAsBefore ? planNothing(lines!) : isSameKind && !lines === !to ? cutOff.planTo(lines) : undefined;
  if (!plan) throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");
  return { from, to: to && side, plan, target, newFolder };
}

/** One file at a time, each judged by what it holds now, so a crash in here is recovered from the same way. */
export async function undoCutOff(
  context: Context,
  steps: readonly CutOff[],
): Promise<{ undone: string[]; left: string[] }> {
  const [undone, left] = [new Set<string>(), new Set<string>()];
  for (const step of steps.toReversed()) {
    try {
      const landed = await landedPartOf(await context.openScope(), step);
      // Moved lines stay where they went unless the file that they left has them again.
      const mustStay = step.donors?.some((donor) => left.has(donor));
      const reversion = landed && !mustStay && { ...reversionOfChange(landed), onDisk: step.target === "disk" };
      if (reversion && (await takeBack(context, undefined, [reversion])).success) undone.add(pathBefore(step));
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
export async function clearLeftovers(step: CutOff, signal: AbortSignal): Promise<void> {
  for (const real of new Set([pathBefore(step), pathAfter(step)]))
    (await FileLock.acquire(lockPathOf(real, statOf(real)), signal).catch(swallow))?.release();
  if (step.newFolder) removeEmptyFolders(pathAfter(step), step.newFolder);
}
