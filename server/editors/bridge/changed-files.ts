import { checksumOf } from "../../text/checksum.ts";
import { Lines } from "../../text/lines.ts";
import { planSplices } from "../../text/plan.ts";
import type { Hunk } from "../../text/span.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import { effectOf, type FileChange, isRename } from "../../history/record.ts";
import type { EditorCall } from "../editor.ts";
import { swallow } from "../../platform/debug-log.ts";

/**
 * Tells an editor's server of changes that it would not learn of from the log, since it or the agent has none.
 * The answer names the files that came without their text and that it could not find on disk as they were described.
 */
export const RecordChanges: EditorCall<{ files: PackedFile[] }, { needText: string[] }> = { name: "review/record" };

/** Bytes are in base64, since a file on disk need not be UTF-8. */
export interface PackedFile {
  readonly path: string;
  readonly target: "buffer" | "disk";
  readonly effect?: "create" | "remove";
  readonly movedFrom?: string;
  readonly mode?: number;
  readonly linkTarget?: string;
  readonly newFolder?: string;
  readonly hunks: readonly (Hunk & { old: string })[];
  readonly hadBom: boolean;
  readonly after: { text: string } | { checksum: string };
}

export function pack(change: FileChange, { withText }: { withText: boolean }): PackedFile {
  const { from, to, plan, target, newFolder } = change;
  const side = (to ?? from)!;
  return {
    ...side,
    target,
    newFolder,
    effect: effectOf(change),
    movedFrom: isRename(change) ? from!.path : undefined,
    hunks: plan.hunks.map((hunk) => ({ ...hunk, old: plan.before.raw(hunk.before).toString("base64") })),
    hadBom: plan.before.bomLength > 0,
    after: withText ? { text: plan.after.bytes.toString("base64") } : { checksum: checksumOf(side.path, plan.after) },
  };
}

export function unpack({ hunks, hadBom, after: described, ...file }: PackedFile): FileChange | undefined {
  const { path, effect, movedFrom = path, mode, linkTarget, target, newFolder } = file;
  const after =
    "text" in described ? Lines.ofFile(Buffer.from(described.text, "base64")) : onDisk(path, described.checksum);
  if (!after) return undefined;
  const splices = hunks.map((hunk) => ({ span: hunk.after, bytes: Buffer.from(hunk.old, "base64") }));
  const before = planSplices(after, splices, hadBom).after;
  return {
    from: effect === "create" ? undefined : { path: movedFrom, mode, linkTarget },
    to: effect === "remove" ? undefined : { path, mode, linkTarget },
    plan: { before, after, hunks: hunks.map((hunk) => ({ before: hunk.before, after: hunk.after })) },
    target,
    newFolder,
  };
}

function onDisk(path: string, checksum: string): Lines | undefined {
  try {
    const lines = readDiskFile(path)?.lines;
    return lines && checksumOf(path, lines) === checksum ? lines : undefined;
  } catch (error) {
    swallow(error);
    return undefined;
  }
}
