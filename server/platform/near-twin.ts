import fs from "node:fs";
import path from "node:path";
import { type FilePath, showPath } from "./paths.ts";
import { asRetyped } from "../text/look-alikes.ts";
import { namesIn } from "./same-file.ts";
import { tryTo } from "./system-error.ts";

/** Of the folders that resemble one part of the path, so many are looked into. */
const MAX_BRANCHES = 8;

/**
 * The shown path of a file that differs from a missing one only in case, look-alike characters, separators or a
 * leading @, in its name or its folders.
 */
export function nearTwinOf(
  file: FilePath,
  root: string | undefined,
  isAllowed: (real: string) => boolean,
): string | undefined {
  const slashed = file.shown.replaceAll("\\", "/");
  for (const spelling of new Set([slashed, slashed.replace(/^@/, "")])) {
    const twin = filesLike(path.resolve(root ?? "/", spelling)).find((real) => real !== file.real && isAllowed(real));
    if (twin) return showPath(twin, root);
  }
  return undefined;
}

function filesLike(absolute: string): string[] {
  return pathsLike(absolute).flatMap(
    (found) => tryTo(() => (fs.statSync(found).isFile() ? fs.realpathSync.native(found) : [])) ?? [],
  );
}

function pathsLike(absolute: string): string[] {
  const [parent, wanted] = [path.dirname(absolute), skeletonOf(path.basename(absolute))];
  if (parent === absolute) return [absolute];
  const likeIn = (folder: string): string[] =>
    namesIn(folder)
      .filter((name) => skeletonOf(name) === wanted)
      .map((name) => path.join(folder, name));
  const near = likeIn(parent);
  return (near.length > 0 ? near : pathsLike(parent).flatMap(likeIn)).slice(0, MAX_BRANCHES);
}

/** What is left of a name without the differences that people and models overlook. */
const skeletonOf = (name: string): string =>
  asRetyped(asRetyped(name.toUpperCase()).toLowerCase())
    .normalize("NFD")
    .replaceAll(/^@|[\s_'"\p{Dash_Punctuation}\p{Diacritic}]/gu, "")
    .replaceAll(/(?<=.)\.(?=.*\.)/g, "");
