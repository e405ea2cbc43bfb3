import fs from "node:fs";
import path from "node:path";
import { type FilePath, showPath } from "./paths.ts";
import { swallow } from "./debug-log.ts";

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
  return pathsLike(absolute).flatMap((found) =>
    orNone(() => (fs.statSync(found).isFile() ? [fs.realpathSync.native(found)] : [])),
  );
}

function pathsLike(absolute: string): string[] {
  const [parent, wanted] = [path.dirname(absolute), skeletonOf(path.basename(absolute))];
  if (parent === absolute) return [absolute];
  const likeIn = (folder: string): string[] =>
    orNone(() => fs.readdirSync(folder))
      .filter((name) => skeletonOf(name) === wanted)
      .map((name) => path.join(folder, name));
  const near = likeIn(parent);
  return (near.length > 0 ? near : pathsLike(parent).flatMap(likeIn)).slice(0, MAX_BRANCHES);
}

/** Cyrillic and Greek letters, and the Latin ones that they pass for in either case. */
const [FOREIGN, LATIN] = ["авекмнорстухіјѕαβεζηικμνορτυχ", "abekmhopctyxijsabezhikmnoptyx"];

/** What is left of a name without the differences that people and models overlook. */
const skeletonOf = (name: string): string =>
  name
    .normalize("NFKD")
    .toLowerCase()
    .replaceAll(/^@|[\s_−\p{Dash_Punctuation}\p{Default_Ignorable_Code_Point}\p{Diacritic}]/gu, "")
    .replaceAll(/['‘’′"“”]/g, "")
    .replaceAll(/\P{ASCII}/gu, (letter) => LATIN[FOREIGN.indexOf(letter)] ?? letter)
    .replaceAll(/(?<=.)\.(?=.*\.)/g, "");

function orNone(list: () => string[]): string[] {
  try {
    return list();
  } catch (error) {
    swallow(error);
    return [];
  }
}
