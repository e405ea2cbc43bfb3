import { randomBytes } from "node:crypto";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import type { Act } from "../../history/record.ts";
import type { Reversion } from "../../history/reversion.ts";
import { statOf } from "../../platform/disk-file.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { ancestorsOf } from "../../platform/paths.ts";
import { isRespelling } from "../../platform/same-file.ts";
import { about } from "../../platform/system-error.ts";
import { Lines } from "../../text/lines.ts";
import { planNothing } from "../../text/plan.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import type { Change } from "../change.ts";
import type { Context } from "../context.ts";
import { locateEntry, locateNewName } from "../draft/locate.ts";
import { removalOf, restorationOf, snapshotToDelete, snapshotToMove } from "../draft/whole-files.ts";
import type { BatchResult } from "../results.ts";
import { transact } from "../transaction.ts";

export type Drafter = (scope: Scope, reversions: readonly Reversion[]) => Promise<Change[]>;

/**
 * Sends reversions through the pipeline. That is one batch, unless a name must be freed before it is taken again.
 * Without an act, the log is not told.
 */
export async function takeBack(
  context: Context,
  act: Act | undefined,
  reversions: readonly Reversion[],
  draft: Drafter = draftReversions,
): Promise<BatchResult> {
  const result: BatchResult = { kind: "batch", success: true, files: [], warnings: [] };
  for (const round of roundsOf(reversions)) {
    const paths = round.map(({ from, to }) => (from ?? to)!.path);
    const done = await transact(context, { act, paths, draft: (scope) => draft(scope, round) }).catch(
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

const freedBy = ({ from, to }: Reversion): string | undefined => (from?.path === to?.path ? undefined : from?.path);
const takenBy = ({ from, to }: Reversion): string | undefined => (from?.path === to?.path ? undefined : to?.path);

/** The reversions that would find their name taken, by a file that none of the others takes away. */
export function blockedAmong(reversions: readonly Reversion[]): Reversion[] {
  const isFreed = occupiedBy(reversions);
  return reversions.filter((reversion) => {
    const name = takenBy(reversion);
    return (
      name !== undefined &&
      statOf(name) !== undefined &&
      !isFreed(name) &&
      !isRespelling(reversion.from?.path ?? name, name)
    );
  });
}

/** Whether a name that the reversions free is this one, a folder above it, or a file beneath it. */
function occupiedBy(reversions: readonly Reversion[]): (name: string) => boolean {
  const freed = new Set(reversions.flatMap((each) => freedBy(each) ?? []));
  const folders = new Set([...freed].flatMap(ancestorsOf));
  return (name) => folders.has(name) || ancestorsOf(name).some((each) => freed.has(each));
}

function roundsOf(reversions: readonly Reversion[]): Reversion[][] {
  const rounds: Reversion[][] = [];
  for (let left = reversions; left.length > 0;) {
    const isOccupied = occupiedBy(left);
    const waits = (each: Reversion): boolean => takenBy(each) !== undefined && isOccupied(takenBy(each)!);
    if (!left.every(waits)) {
      rounds.push(left.filter((each) => !waits(each)));
      left = left.filter(waits);
      continue;
    }
    // Names that were swapped, or a file that is where its own folder was, go by way of a third name.
    const stuck = left.find((each) => freedBy(each))!;
    const [shorter] = [stuck.from!.path, stuck.to!.path].toSorted((a, b) => a.length - b.length);
    const aside = {
      ...stuck.from!,
      path: path.join(path.dirname(shorter!), `hashline-${randomBytes(4).toString("hex")}`),
    };
    rounds.push([{ ...stuck, to: aside, plan: (current) => ({ plan: planNothing(current) }) }]);
    left = left.map((each) => (each === stuck ? { ...stuck, from: aside, newFolder: undefined } : each));
  }
  return rounds;
}

export async function draftReversions(scope: Scope, reversions: readonly Reversion[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const reversion of reversions) changes.push(await draftReversion(scope, reversion));
  // Lines go back the way they came, so the files that lose them are committed after those that get them.
  const losers = changes.filter(({ plan }) => plan.after.count < plan.before.count);
  const donors = losers.map(({ snapshot }) => ({ snapshot, span: Lines.EMPTY.all }));
  return changes.map((change, i) =>
    reversions[i]!.getsMovedLines ? { ...change, covered: [...change.covered, ...donors] } : change,
  );
}

async function draftReversion(scope: Scope, { from, to, plan: planFor, onDisk, mode }: Reversion): Promise<Change> {
  const { path: real, ...entry } = (from ?? to)!;
  const file = locateEntry(scope, real, { isLink: entry.linkTarget !== undefined });
  const planned = (lines: Lines): ReturnType<Reversion["plan"]> => about(file.shown, () => planFor(lines));
  if (!from) {
    const { plan, choice } = planned(Lines.EMPTY);
    return { ...restorationOf(scope, await scope.snapshots.of(file, "change"), plan.after, entry), choice };
  }
  const found = await scope.snapshots.existing(file, "change");
  const current = onDisk ? scope.snapshots.onDisk(found, "Save or close it first.") : found;
  if (!to) {
    const { choice } = planned(current.lines);
    return { ...removalOf(snapshotToDelete(scope, current)), guard: "seen", choice };
  }
  const moveTo = to.path === from.path ? undefined : locateNewName(scope, file, to.path);
  const snapshot = moveTo ? snapshotToMove(scope, current, moveTo) : current;
  const { plan, choice } = planned(snapshot.lines);
  const covered = plan.hunks.map(({ before }) => ({ snapshot, span: before }));
  return { snapshot, plan, moveTo, setMode: mode, choice, guard: "seen", covered, warnings: [] };
}
