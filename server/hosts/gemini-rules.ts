import path from "node:path";
import * as z from "zod/mini";
import { checkoutOf } from "../platform/git.ts";
import { expandHome } from "../platform/paths.ts";
import { folderOf, type HostRule, type RuleContext, stringsIn, systemFolderOf } from "./host.ts";
import { fromBaseOnly } from "./path-sets.ts";
import type { SettingsFiles } from "./settings-files.ts";

/** Its file tools refuse these in every mode. */
const BLOCKED = ".git node_modules gha-creds-*.json .env .env.* !.env.{example,sample,template,dist}".split(" ");

export const homeFolder = (): string => path.join(folderOf("GEMINI_CLI_HOME", ""), ".gemini");
const systemFolder = (): string =>
  process.platform === "win32" ? "C:\\ProgramData\\gemini-cli" : systemFolderOf("gemini-cli", "GeminiCli");

export function loadSettings(settings: SettingsFiles, root: string): void {
  settings.load(systemFolder(), process.env["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"] || "system-defaults.json");
  settings.load(homeFolder(), "settings.json");
  settings.load(root, ".gemini/settings.json");
  settings.load(systemFolder(), process.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] || "settings.json");
}

export function geminiRules(settings: SettingsFiles, { roots, options }: RuleContext): HostRule[] {
  const root = roots[0]!;
  loadSettings(settings, root);
  const filtering = (key: string): unknown[] => settings.values("context", "fileFiltering", key);
  const ignoreFiles = [
    ...(filtering("respectGeminiIgnore").at(-1) === false ? [] : [".geminiignore"]),
    ...filtering("customIgnoreFilePaths").flatMap(stringsIn).toReversed(),
  ];
  const lines = ignoreFiles
    .flatMap((name) => settings.linesOf(path.join(root, name)).map((line) => line.trim()))
    .filter((line) => line !== "" && !line.startsWith("#"));
  const followsGit = filtering("respectGitIgnore").at(-1) !== false && checkoutOf(root) !== undefined;
  const hidden = { effect: "deny", access: "read" } as const;
  const byDefault = { source: "Gemini CLI's defaults", isDefault: true };
  const ignored = { ...hidden, ...byDefault, source: ".gitignore", paths: { ignoredIn: root, overrides: lines } };

  const given = (key: string, option: string): string[] =>
    [...settings.values(key).flatMap(stringsIn), ...(options?.get(option) ?? [])].flatMap((each) => each.split(","));
  const policyPlaces = [
    [path.join(homeFolder(), "policies"), ...given("policyPaths", "--policy")],
    [path.join(systemFolder(), "policies"), ...given("adminPolicyPaths", "--admin-policy")],
  ];
  const policies = policyPlaces.flatMap((places) => policiesIn(settings, root, places));
  return [
    { ...hidden, source: "Gemini CLI's ignore files", paths: { globs: lines.map(fromBaseOnly), bases: [root] } },
    { ...hidden, ...byDefault, paths: { globs: BLOCKED, bases: roots } },
    ...(followsGit ? [ignored] : []),
    { ...byDefault, effect: "ask", access: "write", paths: { globs: [".gemini", ".vscode"], bases: roots } },
    ...policyRules(policies, root),
  ];
}

interface Policy {
  readonly toolName: unknown;
  readonly decision: string;
  readonly argsPattern: string;
}

/** In rising order of priority. One with no pattern takes the host's own tool away, so that ours is used. */
function policiesIn(settings: SettingsFiles, root: string, places: readonly string[]): Policy[] {
  const files = places
    .map((place) => path.resolve(root, expandHome(place)))
    .flatMap((place) => (place.endsWith(".toml") ? place : settings.filesIn(place, ".toml")));
  settings.load(root, ...files);
  const shape = z.looseObject({ toolName: z.unknown(), decision: z.string(), argsPattern: z.string() });
  return (
    settings
      .entries("rule")
      .flatMap(([file, rules]) => (files.includes(file) ? [rules].flat() : []))
      .flatMap((rule) => shape.safeParse(rule).data ?? [])
      // The mode and the subagent are not known here, so what holds in only some may forbid, and never allow.
      .filter(
        (rule) => rule.decision !== "allow" || ["modes", "subagent", "interactive"].every((key) => !(key in rule)),
      )
      .toSorted((a, b) => Number(a["priority"] ?? 0) - Number(b["priority"] ?? 0))
  );
}

/** A pattern is matched against the JSON of a call's arguments, in which a path may be absolute or relative. */
function policyRules(policies: readonly Policy[], root: string): HostRule[] {
  const tools = [
    ["read", "read_file"],
    ["write", "replace"],
    ["write", "write_file"],
  ] as const;
  return tools.flatMap(([access, tool]) => {
    const own = policies.filter(({ toolName }) => stringsIn(toolName).some((name) => name === tool || name === "*"));
    return (own.length > 0 ? (["deny", "ask"] as const) : []).flatMap((effect) => {
      const regexes = own.map(({ argsPattern, decision }) => [argsPattern, decision.startsWith(effect)] as const);
      const around = ['{\0"file_path":"', '"\0}'] as const;
      return [root, ""].map((base) => ({
        source: "Gemini CLI's policies",
        effect,
        access,
        paths: { regexes, base, around },
      }));
    });
  });
}
