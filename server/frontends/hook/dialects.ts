import path from "node:path";

/** One tool call, before or after it runs. The four hosts word this much alike. */
export interface HookEvent {
  readonly phase: "before" | "after";
  readonly tool: string;
  readonly input: ToolInput;
  readonly cwd: string;
  /** Set inside a subagent. */
  readonly agent: string | undefined;
  readonly permissionMode: string | undefined;
}

export type ToolInput = Readonly<Record<string, unknown>>;

/** What one of a host's own tools does with files. */
export interface FileUse {
  readonly paths: readonly string[];
  readonly writes: boolean;
  /** Given a relative path that leads nowhere, the tool looks for a file whose path ends with it. */
  readonly searches?: boolean;
  /** Set if the paths may be folders or globs: the globs that it leaves out. */
  readonly exclude?: readonly string[];
}

export interface Dialect {
  readonly tools: ReadonlyMap<string, (input: ToolInput) => FileUse>;
  deny(reason: string): object;
}

export type HookHost = "claude" | "codex" | "opencode" | "gemini";

const reads = (key: string) => (input: ToolInput) => ({ paths: stringsIn(input[key]), writes: false });
const writes = (key: string) => (input: ToolInput) => ({ paths: stringsIn(input[key]), writes: true });
const patches = (key: string) => (input: ToolInput) => ({ paths: pathsInPatch(input[key]), writes: true });

export const beforeTool = (output: object): object => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", ...output },
});
const deny = (reason: string): object => beforeTool({ permissionDecision: "deny", permissionDecisionReason: reason });

export const DIALECTS: Record<HookHost, Dialect> = {
  claude: {
    tools: new Map([
      ["Read", reads("file_path")],
      ["Edit", writes("file_path")],
      ["MultiEdit", writes("file_path")],
      ["Write", writes("file_path")],
      ["NotebookEdit", writes("notebook_path")],
    ]),
    deny,
  },
  codex: {
    tools: new Map([
      ["apply_patch", patches("command")],
      // Codex applies a patch itself when it finds one in a shell command.
      ["Bash", patches("command")],
    ]),
    deny,
  },
  opencode: {
    tools: new Map([
      ["read", reads("filePath")],
      ["edit", writes("filePath")],
      ["write", writes("filePath")],
      ["apply_patch", patches("patchText")],
    ]),
    deny,
  },
  gemini: {
    tools: new Map<string, (input: ToolInput) => FileUse>([
      ["read_file", reads("file_path")],
      ["read_many_files", (input) => ({ ...reads("include")(input), exclude: stringsIn(input["exclude"]) })],
      ["replace", (input) => ({ ...writes("file_path")(input), searches: input["old_string"] !== "" })],
      ["write_file", writes("file_path")],
    ]),
    deny: (reason) => ({ decision: "deny", reason }),
  },
};

const PHASES = new Map<unknown, HookEvent["phase"]>([
  ["PreToolUse", "before"],
  ["BeforeTool", "before"],
  ["PostToolUse", "after"],
  ["AfterTool", "after"],
]);

export function parseEvent(json: string): HookEvent | undefined {
  const { hook_event_name, tool_name, tool_input, cwd, agent_id, permission_mode }: ToolInput = JSON.parse(json);
  const phase = PHASES.get(hook_event_name);
  if (!phase || typeof tool_name !== "string" || typeof tool_input !== "object" || tool_input === null)
    return undefined;
  return {
    phase,
    tool: tool_name,
    input: { ...tool_input },
    cwd: stringsIn(cwd)[0] ?? process.cwd(),
    agent: stringsIn(agent_id)[0],
    permissionMode: stringsIn(permission_mode)[0],
  };
}

const stringsIn = (value: unknown): string[] => [value].flat().filter((each) => typeof each === "string");

/** In a shell, the patch may follow `cd FOLDER &&`. */
function pathsInPatch(value: unknown): string[] {
  const patch = stringsIn(value).join("\n");
  if (!patch.includes("*** Begin Patch")) return [];
  const [, , folder] = /^\s*cd +(["']?)(.+?)\1\s*&&/.exec(patch) ?? [];
  return [...patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)/gm)]
    .map(([, name]) => name!.trim())
    .map((name) => (folder && !path.isAbsolute(name) ? path.join(folder, name) : name));
}
