import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Discovery } from "../../editors/bridge/discovery.ts";
import type { Editor } from "../../editors/editor.ts";
import { AfterHostEdit, BeforeHostEdit } from "../../editors/review-calls.ts";
import { within } from "../../platform/deadline.ts";
import { realPath } from "../../platform/paths.ts";
import type { FileUse, HookEvent } from "./dialects.ts";

/** A stopped editor must not hold the host up. */
const PATIENCE_MS = 1000;

/**
 * Gives the reason to stop a host's own tool, if it has one. That needs only what the editors have published, so it holds
 * for one that does not answer. A tool that goes on to write is reported to the editors, before and after.
 */
export async function guard(use: FileUse, { phase, cwd }: HookEvent): Promise<string | undefined> {
  const { editors } = await new Discovery().discover();
  const files = [...new Set(use.paths.flatMap((name) => filesMeantBy(name, cwd, use.searches ? editors : [])))];
  if (phase === "before") {
    for (const file of files) {
      const editor = editors.find((each) => each.openFiles().get(file)?.unsaved);
      if (editor) return reasonToStop(file, editor, use);
    }
  }
  if (use.writes) await within(PATIENCE_MS, Promise.allSettled(editors.map((editor) => tell(editor, files, phase))));
  return undefined;
}

function filesMeantBy(name: string, cwd: string, editorsToSearch: readonly Editor[]): string[] {
  const file = path.resolve(
    cwd,
    name.replace(/^~(?=\/)/, () => os.homedir()),
  );
  if (path.isAbsolute(name) || fs.existsSync(file)) return [realPath(file)];
  const open = editorsToSearch.flatMap((editor) => [...editor.openFiles().keys()]);
  return [realPath(file), ...open.filter((each) => each.endsWith(path.sep + path.normalize(name)))];
}

const reasonToStop = (file: string, editor: Editor, { writes }: FileUse): string =>
  `${file} has unsaved changes in ${editor.name}, so the text on disk is old. ` +
  (writes ? "Nothing was written. Use hashline_read, then hashline_edit" : "Use hashline_read") +
  " for this file.";

async function tell(editor: Editor, files: readonly string[], phase: HookEvent["phase"]): Promise<void> {
  const paths = files.filter((file) => editor.policy.admits(file, editor.openFiles().has(file)));
  const call = phase === "before" ? BeforeHostEdit : AfterHostEdit;
  if (paths.length === 0) return;
  if (editor.offers(call)) await editor.call(call, { paths }, AbortSignal.timeout(PATIENCE_MS));
  // The first release keeps no review list, but reloads on this.
  else if (phase === "after") await editor.announce({ diff: "", onDisk: paths });
}
