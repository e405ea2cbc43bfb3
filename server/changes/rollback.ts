import { align } from "../text/align.ts";
import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import type { PartialFile } from "../text/refusal.ts";
import { changedWitnesses, planReversal, reversalOf } from "../text/reversal.ts";
import { staysInPlace } from "../text/span.ts";
import { stageWrite } from "../platform/atomic-write.ts";
import { readDiskFile } from "../platform/disk-file.ts";
import type { FileLock } from "../platform/file-lock.ts";
import type { Change } from "./change.ts";

/** Takes back one landed change of a failed batch, never over later work. Returns what the file then holds. */
export async function revertChange(
  { snapshot, plan, effect }: Change,
  lock: FileLock | undefined,
): Promise<PartialFile["status"]> {
  const { real } = snapshot.file;
  try {
    if (snapshot.source === "buffer") {
      const buffer = await snapshot.editor.buffer(real);
      const reverse = buffer && !buffer.behind && planRollback(plan, buffer.lines);
      if (!reverse) return "applied";
      // A cancelled request must still be cleaned up after, so this has a signal of its own.
      const delivery = await snapshot.editor.apply(
        { path: real, revision: buffer.revision, plan: reverse, isWholeCall: false },
        new AbortController().signal,
      );
      if (delivery !== "landed") return delivery === "outdated" ? "applied" : delivery;
      // An auto-save may have put the edit on the disk meanwhile.
      const wasSaved = !buffer.unsaved && !buffer.diskChanged;
      return !wasSaved || (await snapshot.editor.save(real, reverse)).saved ? "unchanged" : "on_disk_only";
    }
    const expected = readDiskFile(real, plan.after);
    const bytes =
      effect === "remove" && !expected
        ? plan.before.bytes
        : expected && planRollback(plan, expected.lines)?.after.bytes;
    if (!bytes || !lock) return "applied";
    lock.discardTemporary();
    const commit = await stageWrite({ real, expected, bytes }, lock);
    return commit() ? "unchanged" : "applied";
  } catch {
    return "applied";
  }
}

function planRollback(plan: Plan, current: Lines): Plan | undefined {
  const reversal = reversalOf(plan);
  const since = align(plan.after, current);
  const untouched =
    changedWitnesses(reversal, current).length === 0 &&
    reversal.parts.every(({ witness }) => staysInPlace(witness, since));
  return untouched ? planReversal(reversal, current) : undefined;
}
