import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import { linkTargetOf } from "../../platform/file-entries.ts";
import { type FilePath, locateName, resolvePath, showPath } from "../../platform/paths.ts";
import { Refusal } from "../../text/refusal.ts";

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
