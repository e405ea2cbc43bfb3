import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { realPath } from "../platform/paths.ts";
import { ignoresCase } from "../platform/same-file.ts";
import { messageOf, Refusal } from "../text/refusal.ts";
import { extglobMatcher, isExtglob } from "./extglob.ts";
import { escapeGlob, PatternList, patternsOf } from "./globs.ts";

/** One list of path rules, read as a .gitignore in the folder `base` whose lines may also be absolute. */
export class RuleList {
  private readonly placed: readonly PlacedRule[];
  private readonly ignoreCase: boolean;
  private compiled: Compiled | undefined;
  private areLinksFresh = false;

  constructor(rules: readonly string[], base: string, { ignoreCase = false } = {}) {
    this.ignoreCase =
      ignoreCase || ["darwin", "win32"].includes(process.platform) || (rules.length > 0 && ignoresCase(base));
    this.placed = rules.flatMap((rule, index) => readRule(rule, index).flatMap((each) => place(each, base)));
  }

  /** The path is absolute. */
  matches(file: string, isFolder: boolean): boolean {
    const { patterns, extglobs } = this.compile();
    const name = fromTop(file).normalize();
    return patterns.verdictOn(isFolder ? `${name}/` : name) === true || extglobs.some((matches) => matches(name));
  }

  /** Links come and go, so they are looked at anew for each request, but not for each file of a search. */
  private compile(): Compiled {
    if (this.compiled && this.areLinksFresh) return this.compiled;
    this.areLinksFresh = true;
    queueMicrotask(() => (this.areLinksFresh = false));
    const rules = this.placed.flatMap((rule) => [rule, ...throughLinks(rule)]);
    const key = rules.map(globOf).join("\0");
    if (this.compiled?.key === key) return this.compiled;
    const lines = rules.flatMap((rule) => (rule.kind === "extglob" ? [] : `${SIGNS[rule.kind]}/${globOf(rule)}`));
    return (this.compiled = {
      key,
      patterns: new PatternList(lines, { ignoreCase: this.ignoreCase }),
      extglobs: rules.filter(({ kind }) => kind === "extglob").map((rule) => extglobMatcher(globOf(rule))),
    });
  }
}

interface Compiled {
  readonly key: string;
  readonly patterns: PatternList;
  readonly extglobs: readonly ((path: string) => boolean)[];
}

interface Rule {
  readonly kind: "match" | "exception" | "extglob";
  readonly pattern: string;
}

/** A rule whose pattern starts at a certain folder. */
interface PlacedRule extends Rule {
  readonly folder: string;
  readonly isAbsolute: boolean;
  readonly atAnyDepth: boolean;
}

const HOME = /(?<=^!?)(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[\\/]|$)/;
const SIGNS = { match: "", exception: "!" };

/** Throws `E_SETTINGS` for a rule that is no valid glob. */
export function checkRules(rules: readonly string[]): void {
  rules.forEach(readRule);
  // It would be a valid glob, and match nothing that the person meant.
  const unexpanded = rules.find((rule) => /^(?:\$\{?[A-Z_]+\}?|%[A-Z_]+%)[\\/]/.test(rule.replace(HOME, "~")));
  if (unexpanded)
    throw new Refusal("E_SETTINGS", `${JSON.stringify(unexpanded)} starts with a variable. Write the path itself`);
}

function readRule(written: string, index: number): Rule[] {
  const rule = (process.platform === "win32" ? written.replaceAll("\\", "/") : written).normalize().replace(HOME, "~");
  const as = (kind: Rule["kind"], patterns: string[]): Rule[] => patterns.map((pattern) => ({ kind, pattern }));
  try {
    // A first rule has nothing to make an exception to, so there "!(" starts an extglob.
    if (rule.startsWith("!") && !(isExtglob(index === 0 ? rule : rule.slice(1)) && rule.startsWith("!(")))
      return as("exception", patternsOf(rule.slice(1)));
    const patterns = patternsOf(rule);
    // Web frameworks name folders [id] and {{name}}, and a rule that spells one out means that folder too.
    const spelledOut = [...patterns, rule].map((pattern) => pattern.replaceAll(/\\.|\[/gs, escapeBracket));
    const all = new Set([...patterns, ...spelledOut.filter((pattern) => /[[{]/.test(pattern))]);
    return [...as("match", [...all]), ...as("extglob", patterns.filter(isExtglob))];
  } catch (error) {
    throw new Refusal("E_SETTINGS", `${JSON.stringify(written.slice(0, 80))} is no valid rule: ${messageOf(error)}`);
  }
}

const escapeBracket = (text: string): string => (text === "[" ? "\\[" : text);

/** Only an absolute rule sees the folders above the base: "build" must not deny all of /build/project. */
function place({ kind, pattern }: Rule, base: string): PlacedRule[] {
  const at = (folder: string, rest: string, isAbsolute: boolean): PlacedRule => ({
    kind,
    pattern: rest,
    folder,
    isAbsolute,
    atAnyDepth: false,
  });
  if (/^~(?:$|\/)/.test(pattern)) return [at(os.homedir(), pattern.slice(2), true), at(base, pattern, false)];
  if (pattern.startsWith("./")) return [at(base, pattern.replace(/^(?:\.\/)+/, ""), false)];
  if (!path.isAbsolute(pattern))
    return [{ ...at(base, pattern, false), atAnyDepth: !pattern.trimEnd().slice(0, -1).includes("/") }];

  // "/keys" starts at the base, as in git, and also at the top of the disk. There "/*" would match everything.
  const { root } = path.parse(pattern);
  const rest = pattern.slice(root.length);
  const [first = ""] = rest.split("/");
  // An exception has one reading only, since a second could lift more than was meant.
  const isOnlyRelative =
    kind === "exception"
      ? /[*?[]/.test(first) || fs.existsSync(path.join(base, first))
      : /^[*?[][^/]*\/?$|^[*/]+$/.test(rest);
  return [at(base, rest, false), ...(isOnlyRelative ? [] : [at(root, rest, true)])];
}

/** The same rule by its real path, if the part before its first wildcard goes through a link. */
function throughLinks(rule: PlacedRule): PlacedRule[] {
  // A link in the workspace must not carry an exception over to a denied file.
  if (rule.kind === "exception" && !rule.isAbsolute) return [];
  const parts = rule.pattern.split("/");
  const wildcard = parts.findIndex((part) => /^$|(?<!\\)[*?[]/.test(part) || isExtglob(part));
  const end = Math.min(wildcard < 0 ? parts.length : wildcard, parts.length - (rule.kind === "exception" ? 1 : 0));
  for (let count = end; count >= (rule.isAbsolute ? 0 : 1); count--) {
    const named = `${rule.folder}/${parts.slice(0, count).join("/").replaceAll(/\\(.)/gs, "$1")}`;
    if (!fs.existsSync(named)) continue;
    const folder = realPath(named);
    const isAsWritten = folder === path.join(named, ".") && !parts.some((part) => part === "." || part === "..");
    if (isAsWritten) break;
    const pattern = parts.slice(count).join("/");
    return [{ ...rule, folder, pattern, atAnyDepth: false }];
  }
  return [];
}

function globOf({ kind, folder, atAnyDepth, pattern }: PlacedRule): string {
  const literal = escapeGlob(fromTop(folder).normalize());
  const start = kind === "extglob" ? literal.replaceAll(/[()|!@+]/g, "\\$&") : literal;
  return [start, atAnyDepth ? "**" : "", pattern].filter((part) => part !== "").join("/") || "*";
}

const fromTop = (absolute: string): string => absolute.replaceAll(path.sep, "/").replace(/^\/+/, "").replace(/\/$/, "");
