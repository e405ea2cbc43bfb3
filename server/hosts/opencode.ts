import path from "node:path";
import * as z from "zod/mini";
import {
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  overwrites,
  patches,
  reads,
  USUAL_LIMITS,
  writes,
} from "./host.ts";

/** Our plugin adds this to each call. */
const CALL = "hashline/opencode";

export const opencode: Host = {
  name: "opencode",
  title: "opencode",
  clientNames: ["opencode"],
  // It cuts after 2,000 lines, and the notes follow the rows.
  limits: { ...USUAL_LIMITS, maxRows: 1900 },
  instructionFiles: ["AGENTS.md", "CLAUDE.md"],
  gaps: ["With an MCP entry in place of the plugin, its read and edit rules do not reach these tools."],

  steps: (folder, quoted) => [`opencode plugin --global ${quoted(folder)}`],

  inspect(settings, root) {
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

  callOf: (meta) =>
    z
      .object({
        conversation: z.string(),
        agent: z.optional(z.string()),
        isReadOnly: z.optional(z.boolean()),
        progress: z.optional(z.object({ batch: z.optional(z.string()), rewinds: z.number() })),
      })
      .safeParse(meta[CALL]).data,

  rulesOf(_settings, _root, meta) {
    const rules = z.array(z.object({ pattern: z.string(), allows: z.boolean() }));
    const call = z.object({ read: z.object({ base: z.string(), rules }) }).safeParse(meta[CALL]).data;
    return { source: "opencode's read permission", wildcards: call?.read };
  },

  hook: {
    ...COMMON_DIALECT,
    fileTools: {
      read: reads("filePath"),
      edit: writes("filePath"),
      write: overwrites("filePath"),
      apply_patch: patches("patchText"),
    },
    shellTool: "bash",
    showsDiff: [],
  },
};
