import { parse as parseJsonc } from "jsonc-parser";
import type { HostRules } from "../config/host-rules.ts";
import { type FilePath, resolvePath } from "../platform/paths.ts";
import { Refusal } from "../text/refusal.ts";
import type { Host, HostRule, RuleContext, ToolInput } from "./host.ts";
import { matcherOf, type PathMatcher } from "./path-sets.ts";
import { SettingsFiles } from "./settings-files.ts";

type Spellings = Pick<FilePath, "real" | "given">;

/** One host's rules, as they stand for one call. */
export class Rulebook {
  private readonly entries: readonly { readonly rule: HostRule; readonly matches: PathMatcher }[];

  constructor(rules: readonly HostRule[]) {
    this.entries = rules.map((rule) => ({ rule, matches: matcherOf(rule.paths) }));
  }

  /** It refuses if they cannot be read, since a rule that is unknown still binds. */
  static of(host: Host, context: RuleContext): Rulebook {
    const settings = new SettingsFiles();
    const rules = host.rulesOf?.(settings, context) ?? [];
    if (settings.unreadable.length === 0) return new Rulebook(rules);
    throw new Refusal(
      "E_SETTINGS",
      `${settings.unreadable[0]} cannot be read, so ${host.title}'s rules are unknown. Ask the person to fix it.`,
    );
  }

  /** The rules with this effect that cover the file, by either of its names. */
  find(
    effect: HostRule["effect"],
    { real, given }: Spellings,
    access: HostRule["access"],
    isFolder = false,
  ): HostRule[] {
    return this.entries
      .filter(({ rule }) => rule.effect === effect && (rule.access === "read" || access === "write"))
      .filter(({ matches }) => matches(real, isFolder) || (given !== real && matches(given, isFolder)))
      .map(({ rule }) => rule);
  }

  /** A file that the host asks about is refused unless it `wasAsked` about. So a search leaves it out. */
  binding(wasAsked: (file: Spellings) => boolean): HostRules {
    return (file, access, isFolder = false) => {
      const [denial] = this.find("deny", file, access, isFolder);
      if (denial)
        return `This file ${denial.access === "read" ? "is kept from agents" : "is read-only"} by ${denial.source}.`;
      const questions = isFolder || wasAsked(file) ? [] : this.find("ask", file, access);
      const question = questions.find(({ paths }) => paths !== "all");
      return question && `By ${question.source}, the person must first approve a call that names this file.`;
    };
  }
}

/** The files that a call of our tools names. */
export const filesIn = (input: ToolInput, root: string): FilePath[] =>
  pathsIn(input, "").map((name) => resolvePath(name, root));

function pathsIn(value: unknown, key: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, key));
  if (typeof value === "object") return Object.entries(value ?? {}).flatMap(([name, item]) => pathsIn(item, name));
  if (typeof value !== "string" || value === "") return [];
  // The server also takes a list as a JSON string.
  if (["ops", "files", "paths"].includes(key) && /^\s*[[{]/.test(value)) return pathsIn(parseJsonc(value), key);
  return ["path", "paths", "files", "to", "from_path"].includes(key) ? [value] : [];
}
