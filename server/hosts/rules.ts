import path from "node:path";
import { LRUCache } from "lru-cache";
import type { HostRules } from "../config/host-rules.ts";
import { RuleList } from "../config/rule-list.ts";
import { type FilePath, isInside, realPath } from "../platform/paths.ts";
import { Refusal } from "../text/refusal.ts";
import type { Host, HostRuleSet, Meta } from "./host.ts";
import { SettingsFiles } from "./settings-files.ts";

type Spellings = Pick<FilePath, "real" | "given">;

export interface CompiledRules extends HostRules {
  asksBefore(file: Spellings, access: "read" | "write"): boolean;
  readonly asksForTools: boolean;
}

const compiled = new LRUCache<string, CompiledRules>({ max: 16 });

/** Read anew for each call. It refuses if they cannot be, since a rule that is unknown still binds. */
export function rulesOf(host: Host, root: string, meta: Meta = {}): CompiledRules | undefined {
  if (!host.rulesOf) return undefined;
  const settings = new SettingsFiles();
  const set = host.rulesOf(settings, root, meta);
  if (settings.unreadable.length > 0)
    throw new Refusal(
      "E_SETTINGS",
      `${settings.unreadable[0]} cannot be read, so ${host.title}'s rules are unknown. Ask the person to fix it.`,
    );
  const key = JSON.stringify([root, set]);
  if (!compiled.has(key)) compiled.set(key, compileRules(set, root));
  return compiled.get(key);
}

export function compileRules(set: HostRuleSet, root: string): CompiledRules {
  const matcher = (globs: readonly string[] = []) => {
    const list = new RuleList(globs, root);
    return ({ real, given }: Spellings, isFolder = false): boolean =>
      globs.length > 0 && (list.matches(real, isFolder) || (given !== real && list.matches(given, isFolder)));
  };
  const [noRead, noWrite] = [matcher(set.noRead), matcher(set.noWrite)];
  const asks = { read: matcher(set.askToRead), write: matcher(set.askToWrite) };

  const strictestFirst = ["none", "read", "write"];
  const folders = (set.folders ?? [])
    .map((folder) => ({ ...folder, path: realPath(folder.path) }))
    .toSorted(
      (a, b) => b.path.length - a.path.length || strictestFirst.indexOf(a.access) - strictestFirst.indexOf(b.access),
    );
  const accessTo = ({ real }: Spellings): string | undefined =>
    folders.find((folder) => isInside(real, folder.path))?.access;

  const wildcards = (set.wildcards?.rules ?? []).map(({ pattern, allows }) => ({
    allows,
    regex: wildcardRegex(pattern),
  }));
  const isWildcardDenied = (file: string): boolean => {
    const name = path.relative(set.wildcards!.base, file).replaceAll(path.sep, "/");
    return wildcards.findLast(({ regex }) => regex.test(name))?.allows === false;
  };
  return {
    source: set.source,
    asksForTools: set.asksForTools ?? false,
    deniesReading: (file, isFolder) =>
      noRead(file, isFolder) ||
      accessTo(file) === "none" ||
      (wildcards.length > 0 && !isFolder && [file.real, file.given].some(isWildcardDenied)),
    deniesWriting: (file) => noWrite(file) || accessTo(file) === "read",
    asksBefore: (file, access) => asks.read(file) || asks[access](file),
    isLeftOutOfSearch: (file) => asks.read(file),
  };
}

function wildcardRegex(pattern: string): RegExp {
  const source = pattern
    .replaceAll(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`, "s");
}
