import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { NAME } from "../../platform/version.ts";
import { commandOf, HostSettings, startsMcp } from "./host-settings.ts";
import { HOST_TITLES, type HostName, isHostName, isOnPath } from "./hosts.ts";

export interface HostReport {
  name: HostName;
  /** "entry" is an MCP entry in the host's settings. */
  connected: "plugin" | "entry" | false;
  /** What the set-up would add. The host works without it. */
  missing: string[];
  problems: string[];
}

interface Findings {
  readonly hasPlugin?: boolean;
  readonly entries: readonly unknown[];
  /** With the plugin. */
  readonly problem?: string | false;
  /** With an entry alone. */
  readonly missing?: (string | false)[];
}

const PLUGIN = `hashline@${NAME}`;
const GUARD = "the guard on its own file tools";

/** Reads the hosts' settings, and starts none of them. A host that is neither installed nor connected is left out. */
export function reportHosts(root: string): HostReport[] {
  return Object.keys(HOST_TITLES)
    .filter(isHostName)
    .map((name) => reportHost(name, root))
    .filter(({ name, connected, problems }) => connected || problems.length > 0 || isOnPath(name));
}

function reportHost(name: HostName, root: string): HostReport {
  const settings = new HostSettings();
  const { hasPlugin, entries, problem, missing = [GUARD] } = INSPECT[name](settings, root);
  const connected = hasPlugin ? "plugin" : entries.length > 0 && "entry";
  const usesPath = hasPlugin || entries.some((entry) => JSON.stringify(entry).includes(`"${NAME}"`));
  const problems = [
    ...settings.unreadable.map((file) => `${file} cannot be read.`),
    ...entries.map(commandOf).map(faultIn),
    hasPlugin && problem,
    hasPlugin && entries.length > 0 && "It has the plugin and an MCP entry, so every tool twice. Remove the entry.",
    usesPath &&
      !isOnPath(NAME) &&
      `${NAME} is not on PATH, so it cannot start the server. See "${NAME} setup ${name}".`,
  ];
  return {
    name,
    connected,
    missing: connected === "entry" ? missing.filter(isText) : [],
    problems: problems.filter(isText).map((text) => `${HOST_TITLES[name]}: ${text}`),
  };
}

function faultIn(command: readonly string[]): string | false {
  const missing = command.find(
    (word) => path.isAbsolute(word) && path.basename(word).startsWith(NAME) && !fs.existsSync(word),
  );
  if (missing) return `Its MCP entry runs ${missing}, which does not exist.`;
  return !startsMcp(command) && 'Its MCP entry lacks the argument "mcp".';
}

const isText = (value: unknown): value is string => typeof value === "string";
const folderOf = (variable: string, fallback: string): string =>
  process.env[variable] || path.join(os.homedir(), fallback);

const INSPECT: Record<HostName, (settings: HostSettings, root: string) => Findings> = {
  claude(settings, root) {
    settings.load(folderOf("CLAUDE_CONFIG_DIR", ""), ".claude.json");
    settings.load(folderOf("CLAUDE_CONFIG_DIR", ".claude"), "settings.json");
    settings.load(root, ".mcp.json", ".claude/settings.json", ".claude/settings.local.json");
    return {
      hasPlugin: settings.value("enabledPlugins", PLUGIN) === true,
      entries: [...settings.ourEntries("mcpServers"), ...settings.ourEntries("projects", root, "mcpServers")],
      problem: settings.value("disableAllHooks") === true && `disableAllHooks turns off ${GUARD}.`,
    };
  },

  codex(settings, root) {
    settings.load(folderOf("CODEX_HOME", ".codex"), "config.toml");
    settings.load(root, ".codex/config.toml");
    const guardState = ["hooks", "state", `${PLUGIN}:hooks/hooks.json:pre_tool_use:0:0`];
    const isGuarded =
      settings.value(...guardState, "trusted_hash") && settings.value(...guardState, "enabled") !== false;
    const entries = settings.ourEntries("mcp_servers");
    return {
      hasPlugin: settings.value("plugins", PLUGIN, "enabled") === true,
      entries,
      problem: !isGuarded && "The plugin's hooks are not trusted, so apply_patch is not guarded. Trust them in /hooks.",
      missing: [GUARD, !JSON.stringify(entries).includes("omit_tools_from") && "tools that the model sees at once"],
    };
  },

  opencode(settings, root) {
    for (const folder of [path.join(folderOf("XDG_CONFIG_HOME", ".config"), "opencode"), root, `${root}/.opencode`])
      settings.load(folder, "opencode.json", "opencode.jsonc");
    return {
      hasPlugin: /clients[\\/]+opencode/.test(JSON.stringify(settings.values("plugin"))),
      entries: settings.ourEntries("mcp"),
      problem:
        settings.value("permission", "edit") === "deny" && 'permission.edit is "deny", which stops these tools too.',
      missing: [GUARD, "its diff view and plan mode"],
    };
  },

  gemini(settings, root) {
    const folder = path.join(folderOf("GEMINI_CLI_HOME", ""), ".gemini");
    settings.load(folder, "settings.json", "extensions/extension-enablement.json");
    settings.load(root, ".gemini/settings.json");
    // Each rule is a folder and "*", with "!" in front to disable. The last that fits decides.
    const rules = [settings.value("hashline", "overrides")].flat().filter(isText);
    const rule = rules.findLast((each) => `${root}/`.startsWith(each.replaceAll(/^!|\*$/g, "")));
    return {
      hasPlugin: fs.existsSync(path.join(folder, "extensions/hashline")) && !rule?.startsWith("!"),
      entries: settings.ourEntries("mcpServers"),
      problem: settings.value("hooksConfig", "enabled") === false && `hooksConfig.enabled turns off ${GUARD}.`,
    };
  },

  pi(settings, root) {
    settings.load(folderOf("PI_CODING_AGENT_DIR", ".pi/agent"), "mcp.json");
    settings.load(root, ".pi/mcp.json");
    const entries = settings.ourEntries("mcpServers");
    return { entries, missing: [!JSON.stringify(entries).includes('"direct"') && "tools that the model sees at once"] };
  },
};

export function describeHosts(hosts: readonly HostReport[]): string[] {
  const describe = ({ name, connected, missing }: HostReport): string => {
    const advice = `See "${NAME} setup ${name}".`;
    if (!connected) return `not connected. ${advice}`;
    if (connected === "plugin") return "connected by its plugin";
    return `connected by an MCP entry${missing.length > 0 ? `. Missing: ${missing.join("; ")}. ${advice}` : ""}`;
  };
  return [
    `Agent hosts found: ${hosts.length}`,
    ...hosts.map((host) => `  ${HOST_TITLES[host.name]}: ${describe(host)}`),
  ];
}
