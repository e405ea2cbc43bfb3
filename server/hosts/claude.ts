import {
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  overwrites,
  PLUGIN,
  reads,
  stringsIn,
  USUAL_LIMITS,
  writes,
} from "./host.ts";
import type { SettingsFiles } from "./settings-files.ts";

/** Claude Code asks before its own tools change these, whatever the allow rules say. */
const PROTECTED = `.claude/* !.claude/worktrees **/.claude/settings*.json .claude.json .mcp.json
  .vscode .idea .husky .gitconfig .gitmodules .ripgreprc .bashrc .bash_profile .zshrc .zprofile .profile`.split(/\s+/);

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  clientNames: ["claude-code"],
  limits: USUAL_LIMITS,
  instructionFiles: ["CLAUDE.md", "CLAUDE.local.md"],
  instructionFolder: ".claude/rules",
  gaps: ["Rules given on its command line do not reach these tools."],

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

  rulesOf(settings, root) {
    loadSettings(settings, root);
    const listed = (list: string): string[] => settings.values("permissions", list).flatMap(stringsIn);
    // A rule with no path takes the host's own tool away, which people do so that ours is used.
    const globs = (list: string, tools: RegExp): string[] =>
      listed(list).flatMap((rule) => {
        const [, tool = "", glob] = /^(\w+)\((.+)\)$/s.exec(rule) ?? [];
        return tools.test(tool)
          ? glob!
              .replace(/^\/\//, "/")
              .replace(/^\.\/(?=[^/]+$)/, "")
              .replace(/^!/, "\\!")
          : [];
      });
    return {
      source: "Claude Code's permissions",
      noRead: globs("deny", /^Read$/),
      noWrite: globs("deny", /^(?:Edit|Write)$/),
      askToRead: globs("ask", /^Read$/),
      askToWrite: [...PROTECTED, ...globs("ask", /^(?:Edit|Write)$/)],
      asksForTools: listed("ask").some((rule) => /^(?:Edit|Write)$|^mcp__(?:\*|.*hashline)/.test(rule)),
    };
  },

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
    shellTool: "Bash",
    projectVariable: "CLAUDE_PROJECT_DIR",
    // The approval dialog prints a string argument whole. It would cut a hook's own message at ten lines.
    showsDiff: ["inArguments", "afterwards"],
    withInput: (updatedInput) => ({ hookEventName: "PreToolUse", updatedInput }),
  },
};

function loadSettings(settings: SettingsFiles, root: string): void {
  settings.load(folderOf("CLAUDE_CONFIG_DIR", ".claude"), "settings.json");
  settings.load(root, ".claude/settings.json", ".claude/settings.local.json");
  settings.load(MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code", "managed-settings.json");
}
