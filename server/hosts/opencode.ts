import path from "node:path";
import * as z from "zod/mini";
import { checkoutOf } from "../platform/git.ts";
import { ancestorsOf, expandHome, isInside } from "../platform/paths.ts";
import {
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  type HostRule,
  overwrites,
  patches,
  reads,
  USUAL_LIMITS,
  writes,
} from "./host.ts";
import type { SettingsFiles } from "./settings-files.ts";

/** Our plugin adds this to each call. */
const CALL = "hashline/opencode";

interface Rule {
  readonly pattern: string;
  readonly action: string;
}

const DEFAULT_RULES: readonly Rule[] = [
  { pattern: "*.env", action: "ask" },
  { pattern: "*.env.*", action: "ask" },
  { pattern: "*.env.example", action: "allow" },
];

export const opencode: Host = {
  name: "opencode",
  title: "opencode",
  clientNames: ["opencode"],
  // It cuts after 2,000 lines, and the notes follow the rows.
  limits: { ...USUAL_LIMITS, maxRows: 1900 },
  instructionFiles: ["AGENTS.md", "CLAUDE.md"],
  gaps: ["With an MCP entry in place of the plugin, only the rules in its JSON files reach these tools."],

  steps: (folder, quoted) => [`opencode plugin --global ${quoted(folder)}`],

  inspect(settings, root) {
    loadSettings(settings, root);
    return {
      hasPlugin: /clients[\\/]+opencode/.test(JSON.stringify(settings.values("plugin"))),
      entries: settings.ourEntries("mcp"),
      problem:
        settings.value("permission", "edit") === "deny" && 'permission.edit is "deny", which stops these tools too.',
      missing: [GUARD, "its diff view and plan mode"],
    };
  },

  callOf: (meta) =>
    meta[CALL] === undefined
      ? undefined
      : z
          .object({
            conversation: z.string(),
            agent: z.optional(z.string()),
            isReadOnly: z.optional(z.boolean()),
            progress: z.optional(z.object({ batch: z.optional(z.string()), rewinds: z.number() })),
          })
          .safeParse(meta[CALL]).data,

  rulesOf(settings, { roots, meta }) {
    const rules = z.array(z.object({ pattern: z.string(), action: z.string() }));
    const live = z.object({ read: z.object({ base: z.string(), rules }) }).safeParse(meta?.[CALL]).data?.read;
    // Our plugin puts each change to opencode itself, so it sends only the rules for reading.
    if (live) return rulesFor("read", live.rules, live.base);
    // Only the server that opencode starts has its environment.
    loadSettings(settings, roots[0]!, meta && process.env);
    const base = checkoutOf(roots[0]!)?.top ?? path.parse(roots[0]!).root;
    // A rule for every file takes the host's own tool away, which people do so that ours is used.
    const written = (permission: string): Rule[] => {
      const places = [["permission"], ["agent", "build", "permission"]];
      const tables = places
        .flatMap((keys) => ["*", permission].flatMap((name) => settings.values(...keys, name)))
        .filter((table) => typeof table === "object");
      const all = Object.entries<string>(Object.assign({}, ...tables)).map(([pattern, action]) => ({
        pattern,
        action,
      }));
      return all.some(({ pattern }) => pattern !== "*") ? all : [];
    };
    return [
      ...rulesFor("read", [...DEFAULT_RULES, ...written("read")], base),
      ...rulesFor("write", written("edit"), base),
    ];
  },

  hook: {
    ...COMMON_DIALECT,
    fileTools: {
      read: reads("filePath"),
      edit: writes("filePath"),
      write: overwrites("filePath"),
      apply_patch: patches("patchText"),
    },
    takesWaiter: () => true,
    shellTools: ["bash"],
    showsDiff: [],
  },
};

function loadSettings(settings: SettingsFiles, root: string, env: NodeJS.ProcessEnv = {}): void {
  const top = checkoutOf(root)?.top ?? root;
  const project = ancestorsOf(root).filter((folder) => isInside(folder, top));
  const folders = [...project.toReversed(), ...project.map((folder) => path.join(folder, ".opencode"))];
  const global = path.join(folderOf("XDG_CONFIG_HOME", ".config"), "opencode");
  const load = (folder: string): void => settings.load(folder, "opencode.json", "opencode.jsonc");
  const { OPENCODE_CONFIG: file, OPENCODE_CONFIG_DIR: more, OPENCODE_CONFIG_CONTENT: json } = env;
  settings.load(global, "config.json");
  load(global);
  if (file) settings.load(root, file);
  [...folders, expandHome("~/.opencode")].forEach(load);
  if (more) load(more);
  if (json) settings.loadGiven(json, [root]);
  load("/etc/opencode");
}

/** In a pattern `*` matches anything, slashes too. */
function rulesFor(access: HostRule["access"], rules: readonly Rule[], base: string): HostRule[] {
  const regexOf = (pattern: string): string =>
    `^${pattern.replaceAll(/[.+^${}()|[\]*?\\]/g, (sign) => ({ "*": ".*", "?": ".", "\\": "/" })[sign] ?? `\\${sign}`)}$`;
  return (["deny", "ask"] as const).map((effect) => ({
    source: "opencode's permissions",
    effect,
    access,
    paths: { base, regexes: rules.map(({ pattern, action }) => [regexOf(pattern), action === effect]) },
  }));
}
