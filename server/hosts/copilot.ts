import path from "node:path";
import { escapeGlob } from "../config/globs.ts";
import { sleepSync } from "../platform/deadline.ts";
import { readIfThere } from "../platform/git.ts";
import { expandHome } from "../platform/paths.ts";
import { digestOfBytes } from "../text/digest.ts";
import { pathRules, toolsIn } from "./claude-rules.ts";
import {
  ask,
  chainReader,
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  type HostRule,
  overwrites,
  patches,
  PLUGIN,
  reads,
  stringsIn,
  systemFolderOf,
  writes,
} from "./host.ts";
import { fieldOf, type SettingsFiles } from "./settings-files.ts";

const homeFolder = (): string => folderOf("COPILOT_HOME", ".copilot");
const sessionFile = (id: string, name: string): string =>
  path.join(homeFolder(), "session-state", path.basename(id), name);

/** The events of the main agent that say which mode it is in. */
const MODE_EVENTS = /^\{"type":"(?:session\.mode_changed|user\.message)"(?!.*"agentId":).*/gm;

export const copilot: Host = {
  name: "copilot",
  title: "Copilot CLI",
  clientNames: ["copilot-cli"],
  limits: { maxBytes: 19_000 },
  instructionFiles: [],
  gaps: ["Rules that it fetches from GitHub, such as content exclusion, do not reach these tools."],

  steps: (folder, quoted) => [`copilot plugin marketplace add ${quoted(folder)}`, `copilot plugin install ${PLUGIN}`],

  inspect(settings, root) {
    loadSettings(settings, root);
    settings.load(homeFolder(), "mcp-config.json");
    const source = JSON.stringify(settings.value("extraKnownMarketplaces", "hashline-lsp") ?? "");
    return {
      hasPlugin: settings.value("enabledPlugins", PLUGIN) === true,
      entries: settings.ourEntries("mcpServers"),
      problem: /clients[\\/]+claude/.test(source)
        ? `It has Claude Code's plugin, which cannot write there. Remove that, and see "hashline-lsp setup copilot".`
        : settings.value("disableAllHooks") === true && `disableAllHooks turns off ${GUARD}, and all writing.`,
    };
  },

  // It starts a plugin's server in the plugin's folder, lists no roots, and lets MCP tools write in plan mode.
  async sessionOf(id, options) {
    const cwd = fieldOf((await import("yaml")).parse(readIfThere(sessionFile(id, "workspace.yaml")) ?? ""), "cwd");
    if (typeof cwd !== "string") return {};
    const added = (options?.get("--add-dir") ?? []).map((folder) => path.resolve(cwd, expandHome(folder)));
    const lastOnMode = readIfThere(sessionFile(id, "events.jsonl"))?.match(MODE_EVENTS)?.at(-1) ?? "";
    return { roots: [cwd, ...added], isReadOnly: /"(?:newMode|agentMode)":"plan"/.test(lastOnMode) };
  },

  rulesOf(settings, { roots, options }) {
    loadSettings(settings, roots[0]!);
    const managed = path.join(systemFolderOf("github-copilot", "GitHubCopilot"), "managed-settings.json");
    settings.load(managed, "");
    const source = "Copilot CLI's rules";
    const denied = toolsIn(options?.get("--deny-tool"));
    const isEditingGone = toolsIn(options?.get("--excluded-tools")).some((tool) => /^(?:edit|create)$/.test(tool));
    const isSandboxed = options?.has("--sandbox") === true || settings.values("sandbox", "enabled").includes(true);
    const ownRule = (access: HostRule["access"], sandboxKey: string): HostRule => {
      const isForAll = denied.includes(access) || (access === "write" && isEditingGone);
      // A relative path matches the end of a file's.
      const given = denied
        .flatMap((rule) => new RegExp(`^${access}\\((.+)\\)$`).exec(rule)?.[1] ?? [])
        .map((glob) => (/^[~/]/.test(glob) || path.isAbsolute(glob) ? glob : `**/${glob.replace(/^\.\//, "")}`));
      const sandboxed = isSandboxed ? settings.values("sandbox", "userPolicy", "filesystem", sandboxKey) : [];
      const globs = [
        ...given,
        ...sandboxed.flatMap(stringsIn).map((name) => escapeGlob(name.replaceAll(path.sep, "/"))),
      ];
      return { source, effect: "deny", access, paths: isForAll ? "all" : { globs, bases: roots } };
    };
    return [
      ownRule("read", "deniedPaths"),
      ownRule("write", "readonlyPaths"),
      // Only an administrator's file may have these.
      ...(["deny", "ask"] as const).flatMap((effect) => {
        const rules = settings.entries("permissions", effect).find(([file]) => file === managed)?.[1];
        return pathRules(effect, stringsIn(rules), roots, roots[0]!, source);
      }),
    ];
  },
  program: /(?:^|\/)copilot$/,

  transcriptReader: chainReader,

  hook: {
    ...COMMON_DIALECT,
    translateEvent(event) {
      const { hook_event_name, parent_agent_id, tool_input: input, tool_result, notification_type, message } = event;
      const [session = ""] = stringsIn(parent_agent_id ?? event["session_id"] ?? event["sessionId"]);
      const task = notification_type === "shell_completed" && /\(shellId: ([^)]+)\)[^(]*$/.exec(String(message))?.[1];
      return {
        ...event,
        session_id: session,
        transcript_path: sessionFile(session, "events.jsonl"),
        tool_input: typeof input === "string" ? { input } : input,
        tool_use_id: digestOfBytes(JSON.stringify(fieldOf(input, "path") ?? input ?? "")),
        tool_response: fieldOf(tool_result, "text_result_for_llm"),
        // Claude Code tells of a background command's end by such a prompt.
        ...(hook_event_name === "Notification" &&
          task && {
            hook_event_name: "UserPromptSubmit",
            prompt: `<task-notification><task-id>${task}</task-id><status>`,
          }),
      };
    },
    translateAnswer({ systemMessage: message, hookSpecificOutput = {} }) {
      const lines = [...(message ? [{ type: "progress", message }] : []), hookSpecificOutput];
      return lines.map((line) => JSON.stringify(line)).join("\n");
    },
    announcesWholeBatch: true,
    replyOf({ transcript_path: file }) {
      // It may start the hook before it has written its last message.
      for (let tries = 0; tries < 10 && !lastReplyIn(file); tries++) sleepSync(100);
      return lastReplyIn(file);
    },
    fileTools: {
      Read: reads("path"),
      Edit: (input) => ("path" in input ? writes("path") : patches("input"))(input),
      Write: overwrites("path"),
    },
    takesWaiter: () => true,
    shellTools: ["Bash"],
    harmlessTools:
      `Agent AskUserQuestion Glob Grep TodoWrite WebFetch WebSearch exit_plan_mode list_agents list_bash lsp
      fetch_copilot_cli_documentation read_agent read_bash session_store_sql skill sql task_complete`.split(/\s+/),
    backgroundOf: (response) =>
      /<command (?:started in [\w ]+ )?with shellId: ([\w-]+)/.exec(String(response))?.map((task) => ({ task }))[1],
    showsDiff: ["inArguments"],
    withInput: (modifiedArgs) => ({ modifiedArgs }),
    ask,
  },
};

function loadSettings(settings: SettingsFiles, root: string): void {
  settings.load(homeFolder(), "settings.json");
  settings.load(root, ".github/copilot/settings.json", ".github/copilot/settings.local.json");
}

function lastReplyIn(file: unknown): string | undefined {
  const last = readIfThere(String(file))
    ?.match(/^\{"type":"(?:assistant|user)\.message".*\}$/gm)
    ?.at(-1);
  return stringsIn(last?.startsWith('{"type":"assistant') && fieldOf(fieldOf(JSON.parse(last), "data"), "content"))[0];
}
