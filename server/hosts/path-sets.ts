import path from "node:path";
import { LRUCache } from "lru-cache";
import { escapeGlob, PatternList } from "../config/globs.ts";
import { RuleList } from "../config/rule-list.ts";
import { readIfThere } from "../platform/git.ts";
import { isInside, realPath, relativeTo } from "../platform/paths.ts";
import { messageOf, Refusal } from "../text/refusal.ts";

/** Some files, in one of the ways in which hosts name them. It is plain data, so that a change of rules can be noticed. */
export type PathSet =
  | "all"
  /** The lines of a .gitignore in each base, whatever their case. */
  | { readonly globs: readonly string[]; readonly bases: readonly string[] }
  /** What the folder's .gitignore files ignore, where the lines `overrides` have the last word. */
  | { readonly ignoredIn: string; readonly overrides: readonly string[] }
  /** The deepest folder that holds a file decides, and of equals the first. */
  | { readonly folders: readonly Choice[] }
  /** The last regular expression that matches decides. It is tried on the path from `base`, or the whole if that is empty, put into `around`. */
  | { readonly regexes: readonly Choice[]; readonly base: string; readonly around?: readonly [string, string] };

type Choice = readonly [pattern: string, isInSet: boolean];

/** Our own rules take "/tmp" for the top of the disk too. A host does not, and a project may lie in there. */
export const fromBaseOnly = (glob: string): string => glob.replace(/^(!?)\/(?!\/)/, "$1./");

export type PathMatcher = (file: string, isFolder: boolean) => boolean;

const ruleLists = new LRUCache<string, RuleList[]>({ max: 64 });

/** It is good for one call, since it remembers what it has read of the disk. */
export function matcherOf(set: PathSet): PathMatcher {
  if (set === "all") return () => true;
  if ("ignoredIn" in set) return gitIgnoreMatcher(set.ignoredIn, set.overrides);
  if ("folders" in set) {
    const folders = set.folders.map(([folder, isInSet]) => ({ folder: realPath(folder), isInSet }));
    folders.sort((a, b) => b.folder.length - a.folder.length);
    return (file) => folders.find(({ folder }) => isInside(file, folder))?.isInSet === true;
  }
  if ("regexes" in set) {
    const { base, around: [before, after] = ["", ""] } = set;
    const regexes = set.regexes.map(([source, isInSet]) => ({ regex: regexOf(source), isInSet }));
    return (file, isFolder) => {
      const name = before + (base ? path.relative(base, file) : file).replaceAll(path.sep, "/") + after;
      return !isFolder && regexes.findLast(({ regex }) => regex.test(name))?.isInSet === true;
    };
  }
  if (set.globs.length === 0) return () => false;
  const key = JSON.stringify(set);
  const lists = ruleLists.get(key) ?? set.bases.map((base) => new RuleList(set.globs, base, { ignoreCase: true }));
  ruleLists.set(key, lists);
  return (file, isFolder) => lists.some((list) => list.matches(file, isFolder));
}

/** Other engines take a flag inside the pattern. */
function regexOf(source: string): RegExp {
  try {
    return new RegExp(source.replaceAll("(?i)", ""), source.includes("(?i)") ? "is" : "s");
  } catch (error) {
    throw new Refusal(
      "E_SETTINGS",
      `A rule of the host cannot be read (${messageOf(error)}). Ask the person to fix it.`,
    );
  }
}

function gitIgnoreMatcher(top: string, overrides: readonly string[]): PathMatcher {
  const linesOf = (file: string): string[] =>
    (readIfThere(file) ?? "").split(/\r\n?|\n/).flatMap((line) => (/^\s*(?:#|$)/.test(line) ? [] : line.trimStart()));
  /** As they would be written in the top folder. */
  const linesIn = (folder: string): string[] => {
    const own = linesOf(path.join(folder, ".gitignore"));
    if (folder === top) return [...linesOf(path.join(top, ".git/info/exclude")), ...own];
    return own.map((line) => {
      const [, sign, slash, pattern] = /^(!?)(\/?)(.*)/.exec(line)!;
      const depth = slash || /\/./.test(pattern!.trimEnd()) ? "" : "**/";
      return `${sign}/${escapeGlob(relativeTo(top, folder))}/${depth}${pattern}`;
    });
  };
  const lists = new Map<string, { lines: string[]; list: PatternList }>();
  const listIn = (folder: string): { lines: string[]; list: PatternList } => {
    if (lists.has(folder)) return lists.get(folder)!;
    const [above, own] = [folder === top ? undefined : listIn(path.dirname(folder)), linesIn(folder)];
    const lines = [...(above?.lines ?? []), ...own];
    const list = new PatternList([...lines, ...overrides], { ignoreCase: true });
    return lists.set(folder, above && own.length === 0 ? above : { lines, list }).get(folder)!;
  };
  return (file, isFolder) =>
    file !== top &&
    isInside(file, top) &&
    listIn(path.dirname(file)).list.verdictOn(relativeTo(top, file) + (isFolder ? "/" : "")) === true;
}
