import type { BufferEdit } from "../../editors/editor.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { inverseOfChange } from "../../history/inverse.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import type { FileLock } from "../../platform/file-lock.ts";
import { Lines } from "../../text/lines.ts";
import { type Plan, planWhole } from "../../text/plan.ts";
import type { PartialFile } from "../../text/refusal.ts";
import { type Change, entryOf } from "../change.ts";
import { stageOnDisk } from "./disk-steps.ts";
import { swallow } from "../../platform/debug-log.ts";

type Options = Pick<BufferEdit, "approvedElsewhere">;
type Status = PartialFile["status"];

/** Takes back one landed change of a failed batch, never over later work. Returns what the file then holds. */
export async function revertContent(change: Change, lock: FileLock | undefined, options: Options): Promise<Status> {
  const { snapshot, plan } = change;
  try {
    if (snapshot.source === "buffer") return await revertBuffer(snapshot, plan, options);
    const reverse = reverseOnDisk(change);
    if (!reverse || !lock) return "applied";
    lock.discardTemporary();
    return (await stageOnDisk(reverse, lock, true))() ? "unchanged" : "applied";
  } catch (error) {
    swallow(error);
    return "applied";
  }
}

async function revertBuffer(
  { editor, file: { real } }: Snapshot & { source: "buffer" },
  plan: Plan,
  options: Options,
): Promise<Status> {
  const buffer = await editor.buffer(real);
  const reverse = buffer && !buffer.behind && planRollback(plan, buffer.lines);
  if (!reverse) return "applied";
  // A cancelled request must still be cleaned up after, so this has a signal of its own.
  const delivery = await editor.apply(
    { path: real, revision: buffer.revision, plan: reverse, isWholeCall: false, ...options },
    new AbortController().signal,
  );
  if (delivery !== "landed") return delivery === "unconfirmed" ? delivery : "applied";
  // An auto-save may have put the edit on the disk meanwhile.
  const wasSaved = !buffer.unsaved && !buffer.diskChanged;
  return !wasSaved || (await editor.save(real, reverse, { verbatim: true })).saved ? "unchanged" : "on_disk_only";
}

function reverseOnDisk(change: Change): Change | undefined {
  const { snapshot: earlier, plan, effect, entry } = change;
  const { file } = earlier;
  const isLink = (entry ?? entryOf(earlier)).linkTarget !== undefined;
  const disk = isLink ? undefined : readDiskFile(file.real, plan.after);
  const lines = disk?.lines ?? Lines.EMPTY;
  const snapshot: Snapshot = { file, lines, warnings: [], source: "disk", disk };
  if (effect === "remove")
    return disk
      ? undefined
      : { ...change, snapshot, plan: planWhole(lines, plan.before), effect: "create", entry: entryOf(earlier) };
  if (effect === "create") return lines.sameBytes(plan.after) ? { ...change, snapshot, effect: "remove" } : undefined;
  const reverse = disk && planRollback(plan, lines);
  return reverse && { ...change, snapshot, plan: reverse };
}

/** It refuses over later work. */
function planRollback(plan: Plan, current: Lines): Plan {
  const side = { path: "" };
  return inverseOfChange({ from: side, to: side, plan, target: "disk" }).plan(current);
}
