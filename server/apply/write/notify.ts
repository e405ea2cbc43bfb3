import { DropBuffer, type FileEvent, tellServers } from "../../code/language-servers/file-calls.ts";
import { type EditedFile, type Editor, FollowRename, MergeDisk } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { effectOf, type FileChange, isRename, pathAfter, pathBefore } from "../../history/operation.ts";
import { orElse, swallow } from "../../platform/debug-log.ts";
import { showPath } from "../../platform/paths.ts";
import { looksBinary } from "../../text/encoding.ts";
import { pairByLikeness } from "../../text/likeness.ts";
import { unifiedDiff } from "../../text/unified-diff.ts";

/** An agent's call to us, an agent's command or host tool that a hook saw, or the person's revert or restore. */
export type Cause = "edit" | "unrecorded edit" | "command" | "person";

const EDITOR_MS = 3000;
/** A formatter's run over a whole project is not worth a diff of every file. */
const MOST_DIFFS_OF_COMMAND = 20;

/**
 * Tells the editors, and through them their language servers, of changes that have landed. It never throws.
 * Gives a note for the model about each change that a buffer with unsaved text could not take in.
 */
export async function notify(scope: Scope, changes: readonly FileChange[], cause: Cause): Promise<string[]> {
  const notes = await Promise.all(scope.editors.all.map((editor) => tellEditor(scope, editor, changes, cause)));
  await tellServers(scope, changes.flatMap(eventsOf));
  return notes.flat();
}

/** Each editor hears only of the files in its own workspace. */
async function tellEditor(scope: Scope, editor: Editor, all: readonly FileChange[], cause: Cause): Promise<string[]> {
  const changes = all.filter((change) => scope.editors.of(pathAfter(change)).includes(editor));
  if (changes.length === 0) return [];
  const show = (real: string): string => showPath(real, scope.rules.policy.roots[0]);
  if (cause === "command") await moveBuffers(editor, changes);
  const notes: string[] = [];
  const files: EditedFile[] = [];
  for (const change of changes) {
    const path =
      [pathAfter(change), pathBefore(change)].find((each) => editor.openFiles().has(each)) ?? pathAfter(change);
    const isUnderTyping = cause === "command" && editor.openFiles().get(path)?.unsaved;
    const merging = isUnderTyping && editor.call(MergeDisk, { path }, AbortSignal.timeout(EDITOR_MS));
    const outcome = merging && (await merging.catch(orElse("unreachable" as const)));
    files.push(editedFileOf(outcome === "merged" ? { ...change, target: "buffer" } : change));
    if (!outcome || outcome === "merged") continue;
    const why = outcome === "clash" ? "changed the same lines" : "has unsaved text that may not have your change";
    notes.push(
      `${show(path)}: the person ${why} in ${editor.name}, and their next save may undo yours. Use hashline_read and hashline_edit on it.`,
    );
  }
  const shown = cause === "person" ? [] : changes.slice(0, cause === "command" ? MOST_DIFFS_OF_COMMAND : Infinity);
  const diff = shown.map((each) => diffOf(each, show)).join("");
  await editor.announce({ files, diff, byAgent: cause !== "person", isUnrecorded: cause === "unrecorded edit" });
  // A hook exits next, and the answer shows that the notice was read.
  if (cause === "command") await new Promise(setImmediate).then(() => editor.whyUnreachable());
  else await dropBuffers(editor, changes);
  return notes;
}

async function moveBuffers(editor: Editor, changes: readonly FileChange[]): Promise<void> {
  // A file that was renamed and then changed comes as one deleted and one created.
  const created = new Map(changes.flatMap(({ from, to, plan }) => (from ? [] : [[to!.path, plan.after.bytes]])));
  const copyOf = ({ plan }: FileChange): string | undefined =>
    pairByLikeness(new Map([[plan, plan.before.bytes]]), created).get(plan);
  for (const change of changes) {
    const from = pathBefore(change);
    const to = editor.openFiles().has(from) && (change.to?.path ?? copyOf(change));
    if (!to || to === from) continue;
    await editor.call(FollowRename, { from, to }, AbortSignal.timeout(EDITOR_MS)).catch(swallow);
    // Its list of files is current once it has answered.
    await editor.whyUnreachable();
  }
}

function dropBuffers(editor: Editor, changes: readonly FileChange[]): Promise<unknown> {
  const deleted = changes.filter(({ to }) => !to).map(pathBefore);
  const open = editor.offers(DropBuffer) ? deleted.filter((path) => editor.openFiles().has(path)) : [];
  return Promise.allSettled(open.map((path) => editor.call(DropBuffer, { path }, AbortSignal.timeout(EDITOR_MS))));
}

function editedFileOf(change: FileChange): EditedFile {
  const { from, to, target, plan } = change;
  return {
    path: pathAfter(change),
    target,
    ranges: plan.hunks.map(({ after }) => [after.start, after.end - 1]),
    kind: !from ? "create" : !to ? "delete" : isRename(change) ? "rename" : undefined,
    from: isRename(change) ? from!.path : undefined,
  };
}

function diffOf(change: FileChange, show: (real: string) => string): string {
  const { plan } = change;
  const text = looksBinary(plan.before) || looksBinary(plan.after) ? { ...plan, hunks: [] } : plan;
  const newName = isRename(change) ? show(pathAfter(change)) : undefined;
  return unifiedDiff(text, show(pathBefore(change)), effectOf(change), newName);
}

function eventsOf({ from, to, target }: FileChange): FileEvent[] {
  if (from && from.path === to?.path) return target === "disk" ? [{ path: from.path, kind: "changed" }] : [];
  return [
    ...(from ? [{ path: from.path, kind: "deleted" as const }] : []),
    ...(to ? [{ path: to.path, kind: "created" as const }] : []),
  ];
}
