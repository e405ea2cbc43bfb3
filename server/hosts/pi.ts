import {
  chainReader,
  COMMON_DIALECT,
  type FileUse,
  folderOf,
  GUARD,
  type Host,
  overwrites,
  reads,
  type ToolInput,
  withInput,
  writes,
} from "./host.ts";

/** It drops an "@" in front of a path. */
const plainly = (useOf: (input: ToolInput) => FileUse) => (input: ToolInput) => {
  const use = useOf(input);
  return { ...use, paths: use.paths.map((name) => name.replace(/^@/, "")) };
};

export const pi: Host = {
  name: "pi",
  title: "pi",
  clientNames: ["pi"],
  limits: { maxBytes: 19_000 },
  instructionFiles: [],
  gaps: ["It has no path rules. An extension of yours that guards its own tools by name does not see these."],

  steps: (folder, quoted) => [`pi install ${quoted(folder)}`],

  inspect(settings, root) {
    settings.load(folderOf("PI_CODING_AGENT_DIR", ".pi/agent"), "mcp.json", "settings.json");
    settings.load(root, ".pi/mcp.json", ".pi/settings.json");
    const entries = settings.ourEntries("mcpServers");
    return {
      hasPlugin: /clients[\\/]+pi\b/.test(JSON.stringify(settings.values("packages"))),
      entries,
      missing: [GUARD, !JSON.stringify(entries).includes('"direct"') && "tools that the model sees at once"],
    };
  },

  transcriptReader: chainReader,

  hook: {
    ...COMMON_DIALECT,
    fileTools: { read: plainly(reads("path")), edit: plainly(writes("path")), write: plainly(overwrites("path")) },
    takesWaiter: () => true,
    shellTools: ["bash", "powershell"],
    showsDiff: ["afterwards"],
    withInput,
  },
};
