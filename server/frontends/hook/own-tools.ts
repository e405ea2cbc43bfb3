import type { HookEvent, ToolInput } from "./dialects.ts";

/** Claude Code's modes in which it puts no call to the person. */
const NEVER_ASKS = new Set(["bypassPermissions", "dontAsk"]);

/** Our tool's own name, without the prefix that the host gave it. */
export const ownToolIn = (name: string): string | undefined => /^mcp__.+__(hashline_[a-z]+)$/.exec(name)?.[1];

/** Adds to a call of ours what Claude Code tells only a hook. Gives nothing if there is nothing to add. */
export async function completeOwnCall(tool: string, event: HookEvent): Promise<ToolInput | undefined> {
  const project = process.env["CLAUDE_PROJECT_DIR"] ?? event.cwd;
  const { proposed_diff: _, ...input } = event.input;
  const added = {
    // Subagents share one connection, and may each have a worktree.
    ...(event.agent && { caller: event.agent }),
    ...(event.cwd !== project && { host_cwd: event.cwd }),
  };
  const mayBeAsked = ["hashline_edit", "hashline_write"].includes(tool) && !NEVER_ASKS.has(event.permissionMode ?? "");
  if (!mayBeAsked) return Object.keys(added).length > 0 ? { ...input, ...added } : undefined;

  // The approval dialog prints a string argument whole. It would cut a hook's own message at ten lines.
  const { previewOf } = await import("./preview.ts");
  return { proposed_diff: await previewOf(tool, input, project, event.cwd), ...input, ...added };
}
