import { claudeRules, loadSettings } from "./claude-rules.ts";
import {
  ask,
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  overwrites,
  PLUGIN,
  reads,
  stringsIn,
  type ToolInput,
  USUAL_LIMITS,
  withInput,
  writes,
} from "./host.ts";

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  clientNames: ["claude-code"],
  limits: USUAL_LIMITS,
  instructionFiles: ["CLAUDE.md", "CLAUDE.local.md"],
  instructionFolder: ".claude/rules",
  gaps: [
    "Rules from a device profile or the registry do not reach these tools, nor on Windows those on its command line.",
  ],

  steps: (folder, quoted) => [`claude plugin marketplace add ${quoted(folder)}`, `claude plugin install ${PLUGIN}`],

  inspect(settings, root) {
    settings.load(folderOf("CLAUDE_CONFIG_DIR", ""), ".claude.json");
    settings.load(root, ".mcp.json");
    loadSettings(settings, root);
    return {
      hasPlugin: settings.value("enabledPlugins", PLUGIN) === true,
      entries: [...settings.ourEntries("mcpServers"), ...settings.ourEntries("projects", root, "mcpServers")],
      problem: settings.value("disableAllHooks") === true && `disableAllHooks turns off ${GUARD}.`,
    };
  },

  rulesOf: claudeRules,
  program: /(?:^|\/)claude$|\/claude\/versions\/[^/]+$|\/claude-(?:code|agent-sdk)\/cli\.js$/,

  // Each entry names the one that it follows. After a rewind, that is from a turn before the latest.
  transcriptReader() {
    let turn = { id: undefined as unknown, entries: new Set<unknown>() };
    return ({ uuid, parentUuid, promptId, isSidechain }) => {
      if (uuid === undefined || isSidechain === true) return undefined;
      const isRewound = !turn.entries.has(parentUuid);
      if (isRewound || (promptId ?? turn.id) !== turn.id) turn = { id: promptId, entries: new Set() };
      turn.entries.add(uuid);
      return isRewound ? "rewind" : undefined;
    };
  },

  hook: {
    ...COMMON_DIALECT,
    fileTools: {
      Read: reads("file_path"),
      Edit: writes("file_path"),
      MultiEdit: writes("file_path"),
      Write: overwrites("file_path"),
      NotebookEdit: writes("notebook_path"),
    },
    shellTools: ["Bash", "PowerShell", "Monitor"],
    harmlessTools:
      `Agent AskUserQuestion CronCreate CronDelete CronList EnterPlanMode ExitPlanMode Glob Grep ListMcpResourcesTool LSP ReadMcpResourceTool
      SendMessage Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch`.split(
        /\s+/,
      ),
    backgroundOf(response) {
      const { backgroundTaskId, taskId }: ToolInput = typeof response === "object" ? { ...response } : {};
      return stringsIn(backgroundTaskId ?? taskId).map((task) => ({ task }))[0];
    },
    stepEvents: ["PostToolUse", "PostToolBatch"],
    // Without its own screen, as under -p, it waits for the hook's end. So does Copilot CLI, which can load this plugin.
    takesWaiter: (options) =>
      process.env["CLAUDE_CODE_ENTRYPOINT"] === "cli" &&
      !process.env["COPILOT_PLUGIN_ROOT"] &&
      !options?.has("-p") &&
      !options?.has("--print"),
    projectVariable: "CLAUDE_PROJECT_DIR",
    // The approval dialog prints a string argument whole. It would cut a hook's own message at ten lines.
    showsDiff: ["inArguments", "afterwards"],
    withInput,
    ask,
  },
};
