import type { Answer, HookEvent } from "./event.ts";
import type { Place } from "./place.ts";

/** Claude Code's modes in which it puts no call to the person. */
const NEVER_ASKS = new Set(["bypassPermissions", "dontAsk"]);

/** Our tool's own name, without the prefix that the host gave it. */
export const ownToolIn = (name: string): string | undefined =>
  /^(?:mcp_.+_|hashline-)(hashline_[a-z]+)$/.exec(name)?.[1];

/** Gives a call of ours what the host tells only a hook, and gives the person what the host's own tools would. */
export async function aroundOwnTool(tool: string, event: HookEvent, place: Place): Promise<Answer> {
  const { phase, dialect, session, agent, cwd, permissionMode = "" } = event;
  // The model must not be able to supply these.
  const input = Object.fromEntries(
    Object.entries(event.input).filter(([key]) => !/^(?:host_|proposed_diff$|wait_for_previous$)/.test(key)),
  );
  const call = { host: event.host.name, tool, input, root: place.root, agentType: event.agentType };
  const changesFiles = tool === "hashline_edit" || tool === "hashline_write";
  if (phase === "after") {
    const showsDiff = changesFiles && dialect.showsDiff.includes("afterwards");
    return {
      forPerson: showsDiff
        ? (await import("./service.ts")).diffOfReply(call, event.author, JSON.stringify(event.response ?? ""))
        : [],
    };
  }
  const verdict = (await import("./permission.ts")).verdictOn(call, permissionMode === "bypassPermissions");
  const isAllowed = permissionMode === "acceptEdits" && verdict.effect === "allow";
  if (phase === "permission") {
    return isAllowed
      ? { decision: { hookSpecificOutput: { hookEventName: event.name, decision: { behavior: "allow" } } } }
      : {};
  }
  if (verdict.effect === "deny")
    return { decision: dialect.deny(`You may not change files, by ${verdict.source}. Nothing was written.`) };
  if (!dialect.withInput) return {};

  const mayAsk = verdict.effect === "ask" || !(NEVER_ASKS.has(permissionMode) || isAllowed);
  const diff = changesFiles && mayAsk ? await (await import("./service.ts")).previewOf(call) : undefined;
  const added = {
    ...(dialect.showsDiff.includes("inArguments") && diff !== undefined && { proposed_diff: diff }),
    // Subagents share one connection, and may each have a worktree. The connection outlives a conversation.
    ...(agent && { caller: agent }),
    ...(place.root !== place.project || agent ? cwd !== place.project && { host_cwd: cwd } : {}),
    ...(permissionMode === "plan" && { host_plans: true }),
    ...(session && { host_session: event.author.conversation }),
  };
  const asking = verdict.effect === "ask" && dialect.ask?.(`By ${verdict.source}, this call needs your approval.`);
  const changed =
    Object.keys(added).length > 0 && dialect.withInput({ proposed_diff: added.proposed_diff, ...input, ...added });
  return {
    forPerson: dialect.showsDiff.includes("asMessage") && diff !== undefined ? [diff] : [],
    decision:
      changed || asking
        ? { ...asking, hookSpecificOutput: { ...changed, ...(asking && asking.hookSpecificOutput) } }
        : undefined,
  };
}
