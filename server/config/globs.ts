import picomatch from "picomatch";

/**
 * Matches as .gitignore does: a glob without a slash applies at any depth, and one that names a folder
 * covers what is in it. Throws if a glob does not parse.
 */
export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const expanded = globs.flatMap((glob) => {
    const bare = glob.replace(/(?<=.)\/$/, "");
    const rooted = bare.includes("/") ? bare.replace(/^\.\//, "") : `**/${bare}`;
    return [rooted, `${rooted}/**`];
  });
  const matches = picomatch(expanded, { dot: true, strictBrackets: true, nonegate: true, flags: "s" });
  return (path) => matches(path);
}
