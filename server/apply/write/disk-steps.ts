import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { MoveBuffer } from "../../code/language-servers/file-calls.ts";
import { type Commit, stageWrite } from "../../platform/atomic-write.ts";
import { createLink, moveEntry, removeLink } from "../../platform/file-entries.ts";
import type { FileLock } from "../../platform/file-lock.ts";
import type { FilePath } from "../../platform/paths.ts";
import type { Change } from "../change.ts";
import { carriesBuffer } from "../draft/whole-files.ts";

/** Prepares the change of a closed file's content, without touching the file. */
export async function stageOnDisk(
  { snapshot, plan, effect, entry }: Change,
  lock: FileLock,
  isForced: boolean,
): Promise<Commit> {
  const { real } = snapshot.file;
  const { disk: expected, linkTarget = entry?.linkTarget } = snapshot.source === "disk" ? snapshot : {};
  if (linkTarget !== undefined) return () => (effect === "remove" ? removeLink : createLink)(real, linkTarget);
  return stageWrite(
    { real, expected, bytes: effect === "remove" ? undefined : plan.after.bytes, mode: entry?.mode, isForced },
    lock,
  );
}

const MOVE_BUFFER_MS = 5000;

/** Renames the file, and its buffers with it. Returns false, having changed nothing, if either name is not as it was. */
export async function moveFile({ editors }: Scope, from: FilePath, to: FilePath): Promise<boolean> {
  const holders: Editor[] = [];
  for (const editor of editors.all) {
    // On the way back, a remote editor's list of files may not show the move yet.
    const isOpen = editor.openFiles().has(from.real) || editor.openFiles().has(to.real);
    if (isOpen && carriesBuffer(editor, to) && (await editors.whyUnreachable(editor)) === undefined)
      holders.push(editor);
  }
  if (!moveEntry(from.real, to.real)) return false;
  // A cancelled request must not leave a buffer under a name that is gone, so these have signals of their own.
  const carry = (editor: Editor, { real: one }: FilePath, { real: other }: FilePath): Promise<null> =>
    editor.call(MoveBuffer, { from: one, to: other }, AbortSignal.timeout(MOVE_BUFFER_MS));
  const carried: Editor[] = [];
  try {
    for (const editor of holders) {
      await carry(editor, from, to);
      carried.push(editor);
    }
    return true;
  } catch (error) {
    moveEntry(to.real, from.real);
    await Promise.allSettled(carried.map((editor) => carry(editor, to, from)));
    throw error;
  }
}
