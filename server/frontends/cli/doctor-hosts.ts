import fs from "node:fs";
import path from "node:path";
import { GUARD, type Host } from "../../hosts/host.ts";
import { commandOf, SettingsFiles, startsMcp } from "../../hosts/settings-files.ts";
import { hostNamed, HOSTS } from "../../hosts/table.ts";
import { NAME } from "../../platform/version.ts";
import { clientFolder, isOnPath } from "./installation.ts";

export interface HostReport {
  name: string;
  /** "entry" is an MCP entry in the host's settings. */
  connected: "plugin" | "entry" | false;
  /** What the set-up would add. The host works without it. */
  missing: string[];
  problems: string[];
}

/** Reads the hosts' settings, and starts none of them. A host that is neither installed nor connected is left out. */
export function reportHosts(root: string): HostReport[] {
  return HOSTS.map((host) => reportHost(host, root)).filter(
    ({ name, connected, problems }) => connected || problems.length > 0 || isOnPath(name),
  );
}

function reportHost(host: Host, root: string): HostReport {
  const { name, title } = host;
  const settings = new SettingsFiles();
  const { hasPlugin, entries, problem, missing = [GUARD] } = host.inspect(settings, root, clientFolder(name));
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
    problems: problems.filter(isText).map((text) => `${title}: ${text}`),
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

export function describeHosts(hosts: readonly HostReport[]): string[] {
  const describe = ({ name, connected, missing }: HostReport): string => {
    const advice = `See "${NAME} setup ${name}".`;
    if (!connected) return `not connected. ${advice}`;
    if (connected === "plugin") return "connected by its plugin";
    return `connected by an MCP entry${missing.length > 0 ? `. Missing: ${missing.join("; ")}. ${advice}` : ""}`;
  };
  return [
    `Agent hosts found: ${hosts.length}`,
    ...hosts.flatMap((report) => {
      const { title, gaps } = hostNamed(report.name)!;
      return [`  ${title}: ${describe(report)}`, ...(report.connected ? gaps.map((gap) => `    ${gap}`) : [])];
    }),
  ];
}
