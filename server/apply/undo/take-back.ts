import { randomBytes } from "node:crypto";
import type { BigIntStats } from "node:fs";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import type { Action } from "../../history/operation.ts";
import type { Inverse } from "../../history/inverse.ts";
import { statOf } from "../../platform/disk-file.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { ancestorsOf } from "../../platform/paths.ts";
import { fs } from "../../platform/raw-names.ts";
import { isRespelling } from "../../platform/same-file.ts";
import { about, tryTo } from "../../platform/system-error.ts";
import { Lines } from "../../text/lines.ts";
import { getOrMake } from "../../text/maps.ts";
import { planNothing } from "../../text/plan.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import type { Change } from "../change.ts";
import type { Context } from "../context.ts";
import { locateEntry, locateNewName } from "../draft/paths.ts";
import { removalOf, restorationOf, snapshotToDelete, snapshotToMove } from "../draft/whole-files.ts";
import type { BatchResult } from "../results.ts";
import { transact } from "../transaction.ts";

export type Drafter = (scope: Scope, inverses: readonly Inverse[]) => Promise<Change[]>;

/**
 * Sends inverses through the pipeline. That is one batch, unless a name must be freed before it is taken again.
 * Without an action, the history is not told.
 */
export async function takeBack(
  context: Context,
  action: Action | undefined,
  inverses: readonly Inverse[],
  draft: Drafter = draftInverses,
): Promise<BatchResult> {
  const result: BatchResult = { kind: "batch", success: true, files: [], warnings: [] };
  for (const round of roundsOf(inverses)) {
    const paths = round.map(({ from, to }) => (from ?? to)!.path);
    const privateFolders = new Set(round.flatMap(({ to }) => to?.privateFolder ?? []).filter((each) => !statOf(each)));
    const done = await transact(context, { action, paths, draft: (scope) => draft(scope, round) }).catch(
      (error: unknown) => {
        if (result.files.length === 0) throw error;
        const files = result.files.map(({ path: shown, target }) => ({
          path: shown,
          target,
          status: "applied" as const,
        }));
        const names = files.map((file) => file.path).join(", ");
        throw new Refusal("E_PARTIAL", `${messageOf(error)} Before that, ${names} had been changed back.`, { files });
      },
    );
    for (const folder of privateFolders) tryTo(() => fs.chmodSync(folder, 0o700));
    const innermostFirst = round.toSorted((a, b) => (b.newFolder?.length ?? 0) - (a.newFolder?.length ?? 0));
    for (const { from, newFolder } of innermostFirst) if (from && newFolder) removeEmptyFolders(from.path, newFolder);
    Object.assign(result, done, {
      files: [...result.files, ...done.files],
      warnings: [...result.warnings, ...done.warnings],
    });
    if (!done.success) break;
  }
  return result;
}

const freedBy = ({ from, to }: Inverse): string | undefined => (from?.path === to?.path ? undefined : from?.path);
const takenBy = ({ from, to }: Inverse): string | undefined => (from?.path === to?.path ? undefined : to?.path);

/** The inverses that would find their name taken, by a file that none of the others takes away. */
export function blockedAmong(inverses: readonly Inverse[]): Inverse[] {
  const isFreed = occupiedBy(inverses);
  return inverses.filter((inverse) => {
    const name = takenBy(inverse);
    return (
      name !== undefined &&
      statOf(name) !== undefined &&
      !isFreed(name) &&
      !isRespelling(inverse.from?.path ?? name, name)
    );
  });
}

/** Whether a name that the inverses free is this one, a folder above it, or a file beneath it. */
function occupiedBy(inverses: readonly Inverse[]): (name: string) => boolean {
  const freed = new Set(inverses.flatMap((each) => freedBy(each) ?? []));
  const folders = new Set([...freed].flatMap(ancestorsOf));
  return (name) => folders.has(name) || ancestorsOf(name).some((each) => freed.has(each));
}

/** Set for a file that has several names. */
const inodeOf = (stats: BigIntStats | undefined): string | undefined =>
  stats && stats.nlink > 1n ? `${stats.dev}-${stats.ino}` : undefined;

/** Hard links share a lock, so a batch can take away only one of their names, and none while it writes the file. */
function withoutSecondLinks(inverses: readonly Inverse[]): Inverse[] {
  const inodes = new Map(inverses.map((each) => [each, each.from && inodeOf(statOf(each.from.path))]));
  const taken = new Set(inverses.flatMap((each) => (freedBy(each) ? [] : inodes.get(each))));
  return inverses.filter((each) => {
    const inode = freedBy(each) && inodes.get(each);
    return !inode || (!taken.has(inode) && taken.add(inode));
  });
}

/** One write changes a file under all its names, and the history then sees that the others' changes have gone. */
function withoutRepeats(changes: readonly Change[]): Change[] {
  const firsts = new Map<string, Change>();
  return changes.filter((change) => {
    const { snapshot, effect, moveTo, plan, setMode } = change;
    const inode = snapshot.source === "disk" && !effect && !moveTo && inodeOf(snapshot.disk?.stats);
    const first = inode ? getOrMake(firsts, inode, () => change) : change;
    return first === change || first.setMode !== setMode || !first.plan.after.sameBytes(plan.after);
  });
}

function roundsOf(inverses: readonly Inverse[]): Inverse[][] {
  const rounds: Inverse[][] = [];
  for (let left = inverses; left.length > 0;) {
    const isOccupied = occupiedBy(left);
    const waits = (each: Inverse): boolean => takenBy(each) !== undefined && isOccupied(takenBy(each)!);
    if (!left.every(waits)) {
      const round = new Set(withoutSecondLinks(left.filter((each) => !waits(each))));
      rounds.push([...round]);
      left = left.filter((each) => !round.has(each));
      continue;
    }
    // Names that were swapped, or a file that is where its own folder was, go by way of a third name.
    const stuck = left.find((each) => freedBy(each))!;
    const [shorter] = [stuck.from!.path, stuck.to!.path].toSorted((a, b) => a.length - b.length);
    const aside = {
      ...stuck.from!,
      path: path.join(path.dirname(shorter!), `hashline-${randomBytes(4).toString("hex")}`),
    };
    rounds.push([{ ...stuck, to: aside, plan: planNothing, reverts: undefined }]);
    left = left.map((each) =>
      each === stuck
        ? {
            ...stuck,
            from: aside,
            newFolder: undefined,
            reverts: stuck.reverts && { ...stuck.reverts, path: aside.path },
          }
        : each,
    );
  }
  return rounds;
}

export async function draftInverses(scope: Scope, inverses: readonly Inverse[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const inverse of inverses) changes.push(await draftInverse(scope, inverse));
  // Lines go back the way they came, so the files that lose them are committed after those that get them.
  const losers = changes.filter(({ plan }) => plan.after.count < plan.before.count);
  const donors = losers.map(({ snapshot }) => ({ snapshot, span: Lines.EMPTY.all }));
  return withoutRepeats(
    changes.map((change, i) =>
      inverses[i]!.getsMovedLines ? { ...change, covered: [...change.covered, ...donors] } : change,
    ),
  );
}

async function draftInverse(
  scope: Scope,
  { from, to, plan: planFor, onDisk, mode, reverts }: Inverse,
): Promise<Change> {
  const { path: real, ...entry } = (from ?? to)!;
  const file = locateEntry(scope, real, { isLink: entry.linkTarget !== undefined });
  const planned = (lines: Lines): ReturnType<Inverse["plan"]> => about(file.shown, () => planFor(lines));
  if (!from) {
    const snapshot = await scope.snapshots.of(file, "change");
    return { ...restorationOf(scope, snapshot, planned(Lines.EMPTY).after, entry), reverts };
  }
  const found = await scope.snapshots.existing(file, "change");
  const current = onDisk ? scope.snapshots.onDisk(found, "Save or close it first.") : found;
  if (!to) {
    planned(current.lines);
    return { ...removalOf(snapshotToDelete(scope, current)), guard: "seen", reverts };
  }
  const moveTo = to.path === from.path ? undefined : locateNewName(scope, file, to.path);
  const snapshot = moveTo ? snapshotToMove(scope, current, moveTo) : current;
  const plan = planned(snapshot.lines);
  const covered = plan.hunks.map(({ before }) => ({ snapshot, span: before }));
  return { snapshot, plan, moveTo, setMode: mode, reverts, guard: "seen", covered, warnings: [] };
}
