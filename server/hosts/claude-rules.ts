import path from "node:path";
import { escapeGlob } from "../config/globs.ts";
import { checkoutOf } from "../platform/git.ts";
import { folderOf, type HostOptions, type HostRule, type RuleContext, stringsIn, systemFolderOf } from "./host.ts";
import { fromBaseOnly } from "./path-sets.ts";
import { fieldOf, type SettingsFiles } from "./settings-files.ts";

const SOURCE = "Claude Code's permissions";

/**
 * Claude Code asks before it changes a file that makes some program run code, whatever its allow rules say. Its list of
 * them grows. So this has all hidden files but a few plain ones, and the others that it is known to hold.
 */
const PROTECTED = `.* !.gitignore !.gitattributes !.dockerignore !.editorconfig !.github !.env !.env.*
  bunfig.toml lefthook*.* *-wrapper.properties pyrightconfig.json`.split(/\s+/);

/** The kind of file that the list may gain. An edit of one is never approved in the person's place. */
const CONFIGURATION = [".*", "*.{json,jsonc,json5,toml,yml,yaml,ini,cfg,conf,config,properties,rc}"];

const READ_ONLY_AGENTS = ["Explore", "Plan", "claude-code-guide"];
const EDITING_AGENTS = ["general-purpose", "claude", "fork"];

const userFolder = (): string => folderOf("CLAUDE_CONFIG_DIR", ".claude");
const managedFolder = (): string => systemFolderOf("claude-code", "ClaudeCode");

/** The root, its counterpart in the main checkout, and the tops of both checkouts. */
function projectFolders(root: string): { starts: string[]; tops: string[] } {
  const { top = root, repository = "" } = checkoutOf(root) ?? {};
  const mainTop = path.basename(repository) === ".git" ? path.dirname(repository) : top;
  return { starts: [path.join(mainTop, path.relative(top, root)), root], tops: [mainTop, top] };
}

export function loadSettings(settings: SettingsFiles, root: string, options?: HostOptions): void {
  const { starts, tops } = projectFolders(root);
  settings.load(userFolder(), "settings.json");
  for (const folder of starts) settings.load(folder, ".claude/settings.json");
  for (const folder of [...tops, ...starts]) settings.load(folder, ".claude/settings.local.json");
  const [given] = options?.get("--settings") ?? [];
  if (given) settings.loadGiven(given, starts);
  settings.load(userFolder(), "remote-settings.json");
  settings.load(managedFolder(), "managed-settings.json");
  settings.load(root, ...settings.filesIn(path.join(managedFolder(), "managed-settings.d"), ".json"));
}

export function claudeRules(settings: SettingsFiles, { roots, options, agentType }: RuleContext): HostRule[] {
  const root = roots[0]!;
  loadSettings(settings, root, options);
  const given = (...names: string[]): string[] => toolsIn(names.flatMap((name) => options?.get(name) ?? []));
  const disallowed = given("--disallowedTools", "--disallowed-tools");
  const session = { disallowed, only: options?.has("--tools") ? given("--tools") : undefined };
  const isGranted = given("--allowedTools", "--allowed-tools").some((tool) => tool.includes("hashline"));
  const asked = settings.values("permissions", "ask").flatMap(stringsIn);
  const everywhere = (effect: HostRule["effect"], access: HostRule["access"], source = SOURCE): HostRule[] => [
    { source, effect, access, paths: "all" },
  ];
  const byDefault = { source: SOURCE, access: "write", isDefault: true } as const;
  const mayEdit = agentType === undefined || agentMayEdit(agentType, settings, root, options);
  return [
    // A rule with no path is left out: in a settings file it takes the host's own tool away, so that ours is used.
    ...(["deny", "ask"] as const).flatMap((effect) =>
      settings
        .entries("permissions", effect)
        .flatMap(([file, rules]) => pathRules(effect, stringsIn(rules), roots, path.dirname(file))),
    ),
    ...pathRules("deny", disallowed, roots, root),
    ...(isGranted || canEdit(session) ? [] : everywhere("deny", "write", "Claude Code's command line")),
    ...(mayEdit ? [] : everywhere(mayEdit === false ? "deny" : "ask", "write", `the tools of the ${agentType} agent`)),
    ...(asked.some((rule) => /^(?:Edit|Write)$/.test(rule)) ? everywhere("ask", "write") : []),
    ...(asked.some((rule) => /^mcp__(?:\*|.*hashline)/.test(rule)) ? everywhere("dialog", "read") : []),
    { ...byDefault, effect: "ask", paths: { globs: PROTECTED, bases: roots } },
    { ...byDefault, effect: "dialog", paths: { globs: CONFIGURATION, bases: roots } },
  ];
}

/** A rule that starts with one slash also starts in the `folder` of its settings file. */
export function pathRules(
  effect: "deny" | "ask",
  rules: string[],
  bases: readonly string[],
  folder: string,
  source = SOURCE,
): HostRule[] {
  const globsFor = (tools: RegExp): string[] =>
    rules.flatMap((rule) => {
      const [, tool = "", sign = "", written = ""] = /^(\w+)\((!?)(.+)\)$/s.exec(rule) ?? [];
      // As Claude Code reads them: "./keys/**" is "keys", and so matches at any depth.
      const glob = written.replace(/^\.\//, "").replace(/(?<=[^/~])\/\*\*$/, "");
      const readings =
        /^\/[^/]/.test(glob) && !sign
          ? [fromBaseOnly(glob), escapeGlob(folder.replaceAll(path.sep, "/")) + glob]
          : [glob];
      return tools.test(tool) ? readings.map((each) => sign + each.replace(/^\/\//, "/")) : [];
    });
  return [
    { source, effect, access: "read", paths: { globs: globsFor(/^Read$/), bases } },
    { source, effect, access: "write", paths: { globs: globsFor(/^(?:Edit|Write)$/), bases } },
  ].filter((rule): rule is HostRule & typeof rule => rule.paths.globs.length > 0);
}

/** From a list, or from text with commas or spaces between them. */
export const toolsIn = (value: unknown): string[] =>
  stringsIn(value)
    .join(",")
    .match(/[\w*][\w*-]*(?:\([^)]*\))?/g) ?? [];

/** A list of the only tools to have may name ours in place of the host's. */
const canEdit = ({ only, disallowed }: { only?: string[]; disallowed: string[] }): boolean =>
  only?.some((tool) => tool.includes("hashline")) === true ||
  ((only?.some((tool) => /^(?:Edit|Write|default|\*)$/.test(tool)) ?? true) &&
    !disallowed.some((tool) => /^(?:Edit|Write)$/.test(tool)));

/** Undefined if its definition cannot be found. */
function agentMayEdit(type: string, settings: SettingsFiles, root: string, options?: HostOptions): boolean | undefined {
  const [plugin, name] = type.includes(":") ? [type.split(":")[0], type.split(":").at(-1)!] : [undefined, type];
  const { starts, tops } = projectFolders(root);
  const folders = plugin
    ? pluginFolders(plugin, settings, options)
    : [userFolder(), ...[managedFolder(), ...starts, ...tops].map((folder) => path.join(folder, ".claude"))];
  const definitions = folders
    .flatMap((folder) => settings.filesIn(path.join(folder, "agents"), ".md"))
    .map((file) => ({ name: path.basename(file, ".md"), ...frontMatterOf(settings.linesOf(file)) }))
    .filter((fields) => fields.name.replaceAll(/["']/g, "").trim() === name);
  const [given] = options?.get("--agents") ?? [];
  if (given) settings.loadGiven(given, starts);
  const all = [...definitions, ...(given ? settings.values(type) : [])].map((fields) =>
    canEdit({
      only: fieldOf(fields, "tools") === undefined ? undefined : toolsIn(fieldOf(fields, "tools")),
      disallowed: toolsIn(fieldOf(fields, "disallowedTools")),
    }),
  );
  if (all.length > 0) return all.every(Boolean);
  return READ_ONLY_AGENTS.includes(type) ? false : EDITING_AGENTS.includes(type) || undefined;
}

function pluginFolders(plugin: string, settings: SettingsFiles, options?: HostOptions): string[] {
  settings.load(userFolder(), "plugins/installed_plugins.json");
  const installed = Object.entries(settings.value("plugins") ?? {}).filter(([id]) => id.startsWith(`${plugin}@`));
  const folders = installed.flatMap(([, copies]) => [copies].flat().map((copy) => fieldOf(copy, "installPath")));
  return stringsIn([...folders, ...(options?.get("--plugin-dir") ?? [])]);
}

/** Each key's raw text. Claude Code takes these files even where they are no valid YAML, and most are not. */
function frontMatterOf(lines: readonly string[]): Record<string, string> {
  const matter =
    /^---\s*\n(.*?)\n---/s.exec(lines.map((line) => line.replace(/(?:^| )#.*/, " ")).join("\n"))?.[1] ?? "";
  return Object.fromEntries([...matter.matchAll(/^(\w+):(.*(?:\n[ \t-].*)*)/gm)].map(([, key, text]) => [key, text]));
}
