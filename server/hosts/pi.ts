import path from "node:path";
import { folderOf, type Host } from "./host.ts";

export const pi: Host = {
  name: "pi",
  title: "pi",
  clientNames: ["pi"],
  limits: { maxBytes: 19_000 },
  instructionFiles: [],
  gaps: ["It has no hooks, so its own tools are not guarded and its shell commands not listed."],

  steps: (folder, quoted) => [
    "pi mcp add hashline --exposure direct -- hashline-lsp mcp --format numbered",
    "# pi does not pass on a server's instructions.",
    `(echo; cat ${quoted(path.join(folder, "instructions.md"))}) >> ~/.pi/agent/AGENTS.md`,
  ],

  inspect(settings, root) {
    settings.load(folderOf("PI_CODING_AGENT_DIR", ".pi/agent"), "mcp.json");
    settings.load(root, ".pi/mcp.json");
    const entries = settings.ourEntries("mcpServers");
    return { entries, missing: [!JSON.stringify(entries).includes('"direct"') && "tools that the model sees at once"] };
  },
};
