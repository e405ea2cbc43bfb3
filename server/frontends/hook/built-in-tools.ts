import fs from "node:fs";
import path from "node:path";
import { announceBriefly, callBriefly, isDead, publishedEditors } from "../../editors/bridge/brief-contact.ts";
import type { Entry } from "../../editors/bridge/registry.ts";
import { AfterHostEdit, BeforeHostEdit } from "../../editors/review-calls.ts";
import { expandHome, isInside, realPath } from "../../platform/paths.ts";
import type { FileUse, HookEvent } from "./dialects.ts";

/**
 * Gives the reason to stop a host's own tool, if there is one. That needs only what the editors have published, so it
 * holds for one that does not answer. A tool that goes on to write is reported to the editors, before and after.
 */
export async function guard(use: FileUse, { phase, cwd }: HookEvent): Promise<string | undefined> {
  const editors = publishedEditors();
  const files = new Set(use.paths.flatMap((name) => filesMeantBy(name, cwd, use.searches ? editors : [])));
  const isGathered = use.exclude && (await gatherer(use.paths, use.exclude, realPath(cwd)));
  for (const editor of phase === "before" ? editors : []) {
    const held = editor.files.find((file) => file.unsaved && (files.has(file.path) || isGathered?.(file.path)));
    if (held && !(await isDead(editor))) return reasonToStop(held.path, editor, use);
  }
  if (use.writes) await Promise.all(editors.map((editor) => tell(editor, [...files], phase)));
  return undefined;
}

function filesMeantBy(name: string, cwd: string, editorsToSearch: readonly Entry[]): string[] {
  const file = path.resolve(cwd, expandHome(name));
  if (path.isAbsolute(name) || fs.existsSync(file)) return [realPath(file)];
  const open = editorsToSearch.flatMap((editor) => editor.files.map((each) => each.path));
  return [realPath(file), ...open.filter((each) => each.endsWith(path.sep + path.normalize(name)))];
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

/** The editor applies its own path rules. This only leaves out the editors of other projects. */
async function tell(editor: Entry, paths: readonly string[], phase: HookEvent["phase"]): Promise<void> {
  const open = editor.files.map((file) => file.path).filter((file) => paths.includes(file));
  const mayHold = (file: string): boolean =>
    editor.rules.allowPaths.length > 0 || editor.roots.some((root) => isInside(file, root));
  if (open.length === 0 && !paths.some(mayHold)) return;

  const call = phase === "before" ? BeforeHostEdit : AfterHostEdit;
  if (editor.capabilities?.includes(call.name)) await callBriefly(editor, call, { paths });
  // The first release keeps no review list, but reloads on this.
  else if (phase === "after" && open.length > 0) await announceBriefly(editor, open);
}
