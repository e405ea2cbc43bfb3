import fs from "node:fs";
import path from "node:path";
import { geminiRules, homeFolder, loadSettings } from "./gemini-rules.ts";
import { GUARD, type Host, overwrites, reads, stringsIn, USUAL_LIMITS, writes } from "./host.ts";

export const gemini: Host = {
  name: "gemini",
  title: "Gemini CLI",
  clientNames: ["gemini-cli-mcp-client"],
  limits: USUAL_LIMITS,
  instructionFiles: ["GEMINI.md"],
  gaps: [
    "Under --acp it runs no tool hooks, so its own tools are not guarded and its shell commands not listed.",
    "It does not say which subagent calls, so a policy for one subagent binds them all.",
  ],

  steps: (folder, quoted) => [`gemini extensions link ${quoted(folder)}`],

  inspect(settings, root) {
    settings.load(homeFolder(), "extensions/extension-enablement.json");
    loadSettings(settings, root);
    // Each rule is a folder and "*", with "!" in front to disable. The last that fits decides.
    const rules = stringsIn(settings.value("hashline", "overrides"));
    const rule = rules.findLast((each) => `${root}/`.startsWith(each.replaceAll(/^!|\*$/g, "")));
    return {
      hasPlugin: fs.existsSync(path.join(homeFolder(), "extensions/hashline")) && !rule?.startsWith("!"),
      entries: settings.ourEntries("mcpServers"),
      problem: settings.value("hooksConfig", "enabled") === false && `hooksConfig.enabled turns off ${GUARD}.`,
    };
  },

  rulesOf: geminiRules,
  program: /\/gemini(?:\.js)?$/,

  transcriptReader: () => (entry) => ("$rewindTo" in entry ? "rewind" : undefined),

  hook: {
    phases: {
      BeforeTool: "before",
      AfterTool: "after",
      BeforeModel: "batchEnd",
      Notification: "permission",
      BeforeAgent: "prompt",
      AfterAgent: "turnEnd",
      SessionEnd: "conversationEnd",
    },
    fileTools: {
      read_file: reads("file_path"),
      read_many_files: (input) => ({ ...reads("include")(input), exclude: stringsIn(input["exclude"]) }),
      replace: (input) => ({ ...writes("file_path")(input), searches: input["old_string"] !== "" }),
      write_file: overwrites("file_path"),
    },
    shellTools: ["run_shell_command"],
    harmlessTools: `activate_skill ask_user enter_plan_mode exit_plan_mode get_internal_docs glob
      google_web_search grep_search invoke_agent list_directory web_fetch write_todos`.split(/\s+/),
    backgroundOf: (response) =>
      /moved to background \(PID: (\d+)/.exec(JSON.stringify(response ?? ""))?.map((pid) => ({ pid: Number(pid) }))[1],
    stepEvents: ["AfterTool"],
    replyOf: (event) => stringsIn(event["prompt_response"])[0],
    projectVariable: "GEMINI_PROJECT_DIR",
    showsDiff: ["asMessage"],
    withInput: (tool_input) => ({ hookEventName: "BeforeTool", tool_input }),
    ask: (reason) => ({ decision: "ask", reason }),
    deny: (reason) => ({ decision: "deny", reason }),
  },
};
