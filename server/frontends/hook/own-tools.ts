import { beforeTool, type HookEvent } from "./dialects.ts";

/** Claude Code's modes in which it puts no call to the person. */
const NEVER_ASKS = new Set(["bypassPermissions", "dontAsk"]);

/** Our tool's own name, without the prefix that the host gave it. */
export const ownToolIn = (name: string): string | undefined => /^mcp_.+_(hashline_[a-z]+)$/.exec(name)?.[1];

/** Adds to a call of ours what Claude Code tells only a hook. It decides nothing, so the person's rules still do. */
export async function completeForClaude(tool: string, event: HookEvent): Promise<object | undefined> {
  const project = process.env["CLAUDE_PROJECT_DIR"] ?? event.cwd;
  const { proposed_diff: _, ...input } = event.input;
  const diff = NEVER_ASKS.has(event.permissionMode ?? "")
    ? undefined
    : await diffOf(tool, { ...event, input }, project);
  const added = {
    // Subagents share one connection, and may each have a worktree.
    ...(event.agent && { caller: event.agent }),
    ...(event.cwd !== project && { host_cwd: event.cwd }),
  };
  if (diff === undefined && Object.keys(added).length === 0) return undefined;
  // The approval dialog prints a string argument whole. It would cut a hook's own message at ten lines.
  return beforeTool({ updatedInput: { proposed_diff: diff, ...input, ...added } });
}

/** Gemini CLI prints the message above its approval dialog. */
export async function showInGemini(tool: string, event: HookEvent): Promise<object | undefined> {
  const { wait_for_previous: _, ...input } = event.input;
  const diff = await diffOf(tool, { ...event, input }, event.cwd);
  return diff === undefined ? undefined : { systemMessage: diff };
}

async function diffOf(tool: string, { input, cwd }: HookEvent, project: string): Promise<string | undefined> {
  if (tool !== "hashline_edit" && tool !== "hashline_write") return undefined;
  return (await import("./preview.ts")).previewOf(tool, input, project, cwd);
}
