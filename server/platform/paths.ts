import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, Refusal } from "../text/refusal.ts";
import { statOf } from "./disk-file.ts";
import { asStored, namesIn } from "./same-file.ts";
import { about, isMissing } from "./system-error.ts";
import { swallow } from "./debug-log.ts";
import { systemLinkTarget, systemRealPath } from "./raw-names.ts";

export interface FilePath {
  /** Absolute, with every link resolved. This is the file's identity. */
  readonly real: string;
  /** Absolute, as the caller spelled it. */
  readonly given: string;
  /** For results: it can be sent back as it is. */
  readonly shown: string;
}

export function resolvePath(input: string, root: string | undefined): FilePath {
  const given = path.resolve(root ?? "", /^file:\//i.test(input) ? pathOfUri(input) : expandHome(input));
  if (given.includes("\0")) throw new Refusal("E_BAD_SHAPE", "A path cannot hold a NUL character.");
  const real = about(input, () => realPath(inStoredForm(given)));
  return { real, given, shown: showPath(real, root) };
}

/** A name that differs from an existing one only in how its accents are stored means that one. */
function inStoredForm(absolute: string): string {
  if (!/\P{ASCII}/u.test(absolute) || path.dirname(absolute) === absolute || statOf(absolute)) return absolute;
  const [folder, name] = [inStoredForm(path.dirname(absolute)), path.basename(absolute)];
  const names = namesIn(folder);
  return path.join(
    folder,
    names.includes(name) ? name : (names.find((each) => each.normalize() === name.normalize()) ?? name),
  );
}

/** The real paths that a name can stand for: a link itself, and then what it points at. */
export function locateName(input: string, root: string | undefined): [entry: string, real: string] {
  const { given, real } = resolvePath(input, root);
  return [about(input, () => path.join(realPath(path.dirname(given)), path.basename(given))), real];
}

export function showPath(real: string, root: string | undefined): string {
  if (root === undefined || !isInside(real, root)) return real;
  const relative = relativeTo(root, real) || ".";
  return /^(?:file:\/|~\/|~$)/i.test(relative) ? `./${relative}` : relative;
}

export const expandHome = (text: string): string =>
  text.replace(path.sep === "/" ? /^~(?=$|\/)/ : /^~(?=$|[\\/])/, () => os.homedir());

/** Works for a file that does not exist yet, and follows a link that points at one. */
export function realPath(absolute: string): string {
  try {
    const real = systemRealPath(absolute);
    return process.platform === "linux" ? asStored(real) : real;
  } catch (error) {
    const folder = path.dirname(absolute);
    if (!isMissing(error) || folder === absolute) throw error;
    const parent = realPath(folder);
    const entry = path.join(parent, path.basename(absolute));
    const isLink = statOf(entry)?.isSymbolicLink();
    return isLink ? realPath(path.resolve(parent, systemLinkTarget(entry))) : entry;
  }
}

/** The real path behind an editor's URI, if it names a local file. */
export function realPathOfUri(uri: string): string | undefined {
  try {
    // Editors send a bare "file://" for an unnamed buffer, which would read as the root of the disk.
    return /^file:\/*$/i.test(uri) ? undefined : realPath(path.resolve(fileURLToPath(uri)));
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

function pathOfUri(uri: string): string {
  try {
    return fileURLToPath(uri);
  } catch (error) {
    throw new Refusal("E_BAD_SHAPE", `"path" is not a valid file URI: ${messageOf(error)}.`);
  }
}

export const isInside = (file: string, folder: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);

/** With forward slashes. The file must be inside the folder. */
export const relativeTo = (folder: string, file: string): string =>
  file.slice(folder.length + (folder.endsWith(path.sep) ? 0 : 1)).replaceAll(path.sep, "/");

/** From the folder itself upward. */
export const ancestorsOf = (folder: string): string[] =>
  path.dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(path.dirname(folder))];
