import fs from "node:fs";
import path from "node:path";
import { statOf } from "../../platform/disk-file.ts";
import type { Scope } from "../../editors/scope.ts";
import { type FilePath, isInside, locateName, resolvePath, showPath } from "../../platform/paths.ts";
import { about } from "../../platform/system-error.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Edit, Op } from "./ops.ts";
import { linkTargetOf } from "../../platform/file-entries.ts";

const MOST_FILES_IN_FOLDER = 1000;

/** An op on a folder becomes one on each of its files, so every rule for a file holds for them all. */
export function withFoldersAsFiles(scope: Scope, edit: Edit): Edit {
  return {
    ...edit,
    entries: edit.entries.map((entry) => ({ ...entry, ops: entry.ops.flatMap((op) => opsOnFiles(scope, op)) })),
  };
}

function opsOnFiles(scope: Scope, op: Op): Op[] {
  if (op.kind !== "delete_file" && op.kind !== "rename_file") return [op];
  const { real: folder, shown } = locateEntry(scope, op.path);
  return about(shown, () => {
    if (scope.rules.policy.roots.some((root) => isInside(root, folder)))
      throw new Refusal("E_NOT_A_FILE", "This is the workspace itself.");
    const names = filesUnder(folder);
    if (!names) return [op];
    if (names.length === 0) throw new Refusal("E_NOT_A_FILE", "This is a folder with no files in it.");
    const unsaved = scope.editors.all
      .flatMap((editor) => [...editor.openFiles()])
      .find(([real, file]) => file.unsaved && isInside(real, folder) && !statOf(real));
    if (unsaved)
      throw new Refusal("E_UNSAVED_BUFFER", "It has a file that is only in a buffer. Ask the person to save it.");
    if (op.kind === "delete_file") return names.map((name) => ({ ...op, path: folder + name, folder }));
    const to = locateEntry(scope, op.to);
    if (isInside(to.real, folder)) throw new Refusal("E_BAD_SHAPE", "A folder cannot be moved into itself.");
    if (statOf(to.real))
      throw new Refusal("E_EXISTS", `${to.shown} exists, and a rename never overwrites. Choose another name.`);
    return names.map((name) => ({ ...op, path: folder + name, to: to.real + name, folder }));
  });
}

/** Each file and link, as what follows the folder's own path. Nothing if it is no folder. */
export function filesUnder(folder: string): string[] | undefined {
  if (!statOf(folder)?.isDirectory()) return undefined;
  const [files, folders]: [string[], string[]] = [[], [""]];
  for (const inner of folders) {
    for (const entry of fs.readdirSync(folder + inner, { withFileTypes: true }))
      (entry.isDirectory() ? folders : files).push(inner + path.sep + entry.name);
    if (Math.max(files.length, folders.length) > MOST_FILES_IN_FOLDER)
      throw new Refusal(
        "E_FILE_TOO_LARGE",
        `The folder has over ${MOST_FILES_IN_FOLDER} files. Name smaller ones in it.`,
      );
  }
  return files.toSorted();
}

/** Resolves the path of a file whose text is to change, under all the rules. */
export function locateToChange(scope: Scope, input: string): FilePath {
  return scope.rules.checkWritable(scope.rules.locate(input));
}

/** The same for a name that is to be made, deleted or changed. If that is a link, it means the link itself. */
export function locateEntry({ rules }: Scope, input: string, { isLink = false } = {}): FilePath {
  const [root] = rules.policy.roots;
  const { given } = resolvePath(input, root);
  const [real] = locateName(input, root);
  if (!isLink && linkTargetOf(real) === undefined) return rules.checkWritable(rules.locate(input));
  const link = { real, given, shown: showPath(real, root) };
  if (rules.admits(real) && !rules.denies(link)) return rules.checkWritable(link);
  throw new Refusal("E_FORBIDDEN", "This link is outside the workspace, or in denyPaths.").about(input);
}

/** The name that a file is to get. It may be the file's own name in another case, which would else lead to the file. */
export function locateNewName(scope: Scope, from: FilePath, input: string): FilePath {
  const to = locateEntry(scope, input);
  const real = path.join(path.dirname(to.real), path.basename(to.given));
  return to.real === from.real ? { ...to, real, shown: showPath(real, scope.rules.policy.roots[0]) } : to;
}
