import fs from "node:fs";
import path from "node:path";
import { isDead, publishedEditors } from "../../editors/bridge/brief-contact.ts";
import type { Entry } from "../../editors/bridge/registry.ts";
import type { FileUse } from "../../hosts/host.ts";
import { versionOf } from "../../anchors/seen-rows.ts";
import { batchOf } from "../../store/progress.ts";
import { SeenStore } from "../../store/seen-store.ts";
import { worktreeOf } from "../../store/worktree.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import { isInside, realPath, resolvePath } from "../../platform/paths.ts";
import { fileKey } from "../../platform/same-file.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { HookEvent } from "./event.ts";

/**
 * The files that a host's own tool is about, and the reason to stop it if there is one. That needs only what the editors
 * have published, so it holds for one that does not answer.
 */
export async function guard(use: FileUse, event: HookEvent): Promise<{ files: string[]; reason?: string }> {
  const { phase, cwd } = event;
  const editors = publishedEditors([realPath(cwd)]);
  const files = [...new Set(use.paths.flatMap((name) => filesMeantBy(name, cwd, use.searches ? editors : [])))];
  const isGathered = use.exclude && (await gatherer(use.paths, use.exclude, realPath(cwd)));
  const keys = files.map(fileKey);
  for (const editor of phase === "before" ? editors : []) {
    const held = editor.files.find(
      (file) => file.unsaved && (keys.includes(fileKey(file.path)) || isGathered?.(file.path)),
    );
    if (held && !(await isDead(editor))) return { files, reason: reasonToStop(held.path, editor, use) };
  }
  for (const file of use.exclude ? [] : files) {
    const isBehind = knowledgeOf(file, event, {
      isRenewed: phase === "before" ? !use.writes : use.overwrites === true,
    });
    if (isBehind && phase === "before" && use.overwrites)
      return {
        files,
        reason: `${file} has changed since you read it. Nothing was written. Read it again, and keep what others changed.`,
      };
  }
  return { files };
}

/**
 * Whether the file has changed since our tools last showed it to this caller. The host knows nothing of those reads. Once
 * its own tool has read or replaced the file, the caller's knowledge `isRenewed`.
 */
function knowledgeOf(
  file: string,
  { author: { caller, conversation }, agent }: HookEvent,
  { isRenewed }: { isRenewed: boolean },
): boolean {
  const seen = new SeenStore(worktreeOf);
  let isBehind = false;
  tryTo(() => {
    const batch = conversation && batchOf(conversation, agent);
    // The model has not yet seen the replies of this batch.
    const last = seen.of(file).findLast((entry) => entry?.caller === caller && (!batch || entry.batch !== batch));
    const lines = last && readDiskFile(file)?.lines;
    isBehind = lines !== undefined && last!.upToDateWith !== versionOf(lines);
    if (isBehind && isRenewed) seen.add(file, { caller, run: last!.run, upToDateWith: versionOf(lines!), rows: [] });
  });
  return isBehind;
}

function filesMeantBy(name: string, cwd: string, editorsToSearch: readonly Entry[]): string[] {
  const { given: file, real } = resolvePath(name, cwd);
  if (path.isAbsolute(name) || fs.existsSync(file)) return [real];
  const open = editorsToSearch.flatMap((editor) => editor.files.map((each) => each.path));
  return [real, ...open.filter((each) => each.endsWith(path.sep + path.normalize(name)))];
}

async function gatherer(
  include: readonly string[],
  exclude: readonly string[],
  cwd: string,
): Promise<(file: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const withContents = (globs: readonly string[]): string[] =>
    globs
      .map((glob) => path.relative(cwd, path.resolve(cwd, glob)))
      .flatMap((glob) => (glob ? [glob, `${glob}/**`] : "**"));
  const matches = picomatch(withContents(include), { dot: true, nocase: true, ignore: withContents(exclude) });
  return (file) => isInside(file, cwd) && matches(path.relative(cwd, file));
}

function reasonToStop(file: string, editor: Entry, { writes }: FileUse): string {
  const advice = writes ? "Nothing was written. Use hashline_read, then hashline_edit" : "Use hashline_read";
  return `${file} has unsaved changes in ${editor.name}, so the text on disk is old. ${advice}.`;
}
