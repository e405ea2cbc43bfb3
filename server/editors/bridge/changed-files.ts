import { checksumOf } from "../../text/checksum.ts";
import { Lines } from "../../text/lines.ts";
import { planSplices } from "../../text/plan.ts";
import type { Hunk } from "../../text/span.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import type { ChangedFile, EditorCall } from "../editor.ts";

/**
 * Tells an editor's server of changes that did not pass through its own buffers. The answer names the files that came
 * without their text and that it could not find on disk as they were described.
 */
export const RecordChanges: EditorCall<{ files: PackedFile[] }, { needText: string[] }> = { name: "review/record" };

/** Bytes are in base64, since a file on disk need not be UTF-8. */
export type PackedFile = Omit<ChangedFile, "plan"> & {
  readonly hunks: readonly (Hunk & { old: string })[];
  readonly hadBom: boolean;
  readonly after: { text: string } | { checksum: string };
};

export function pack({ plan, ...file }: ChangedFile, { withText }: { withText: boolean }): PackedFile {
  return {
    ...file,
    hunks: plan.hunks.map((hunk) => ({ ...hunk, old: plan.before.raw(hunk.before).toString("base64") })),
    hadBom: plan.before.bomLength > 0,
    after: withText ? { text: plan.after.bytes.toString("base64") } : { checksum: checksumOf(file.path, plan.after) },
  };
}

export function unpack({ hunks, hadBom, after: described, ...file }: PackedFile): ChangedFile | undefined {
  const after =
    "text" in described ? Lines.ofFile(Buffer.from(described.text, "base64")) : onDisk(file.path, described.checksum);
  if (!after) return undefined;
  const splices = hunks.map((hunk) => ({ span: hunk.after, bytes: Buffer.from(hunk.old, "base64") }));
  const before = planSplices(after, splices, hadBom).after;
  return { ...file, plan: { before, after, hunks: hunks.map((hunk) => ({ before: hunk.before, after: hunk.after })) } };
}

function onDisk(path: string, checksum: string): Lines | undefined {
  try {
    const lines = readDiskFile(path)?.lines;
    return lines && checksumOf(path, lines) === checksum ? lines : undefined;
  } catch {
    return undefined;
  }
}
