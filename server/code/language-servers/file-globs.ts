import { PatternList, patternsOf } from "../../config/globs.ts";
import { isInside, relativeTo } from "../../platform/paths.ts";
import { ANY_KIND, kindOf } from "./calls.ts";

const compiled = new WeakMap<readonly string[], PatternList>();

/** The globs are lines of a .gitignore in each root. */
export function isNamedBy(globs: readonly string[], roots: readonly string[], real: string): boolean {
  if (!compiled.has(globs)) compiled.set(globs, new PatternList(globs.flatMap(patternsOf), { ignoreCase: false }));
  return roots.some((root) => isInside(real, root) && compiled.get(globs)!.verdictOn(relativeTo(root, real)) === true);
}

export const kindsNamedBy = (globs: readonly string[]): string[] =>
  globs
    .flatMap(patternsOf)
    .map(kindOf)
    .map((kind) => (/[*?[]/.test(kind) ? ANY_KIND : kind));
