import type { Answer, HookEvent } from "./event.ts";
import type { Place } from "./place.ts";

/** Claude Code's modes in which it puts no call to the person. */
const NEVER_ASKS = new Set(["bypassPermissions", "dontAsk"]);

/** Our tool's own name, without the prefix that the host gave it. */
export const ownToolIn = (name: string): string | undefined => /^mcp_.+_(hashline_[a-z]+)$/.exec(name)?.[1];

/** Gives a call of ours what the host tells only a hook, and gives the person what the host's own tools would. */
export async function aroundOwnTool(tool: string, event: HookEvent, place: Place): Promise<Answer> {
  const { phase, dialect, session, agent, cwd, permissionMode = "" } = event;
  // The model must not be able to supply these.
  const { proposed_diff: _diff, host_session: _session, wait_for_previous: _order, ...input } = event.input;
  const call = { host: event.host.name, tool, input, root: place.root };
  const changesFiles = tool === "hashline_edit" || tool === "hashline_write";
  if (phase === "after") {
    const showsDiff = changesFiles && dialect.showsDiff.includes("afterwards");
    return {
      forPerson: showsDiff
        ? (await import("./service.ts")).diffOfReply(call, event.author, JSON.stringify(event.response ?? ""))
        : [],
    };
  }
  const verdictOf = async (): Promise<"ask" | "deny" | "allow" | undefined> =>
    (await import("./permission.ts")).verdictOn(call);
  if (phase === "permission") {
    const isAllowed = permissionMode === "acceptEdits" && (await verdictOf()) === "allow";
    return isAllowed
      ? { decision: { hookSpecificOutput: { hookEventName: event.name, decision: { behavior: "allow" } } } }
      : {};
  }
  if (!dialect.withInput) return {};

  const verdict =
    dialect.showsDiff.includes("inArguments") && permissionMode !== "bypassPermissions" ? await verdictOf() : undefined;
  const mayAsk = !NEVER_ASKS.has(permissionMode) && !(permissionMode === "acceptEdits" && verdict === "allow");
  const diff = changesFiles && mayAsk ? await (await import("./service.ts")).previewOf(call) : undefined;
  const added = {
    ...(dialect.showsDiff.includes("inArguments") && diff !== undefined && { proposed_diff: diff }),
    // Subagents share one connection, and may each have a worktree. The connection outlives a conversation.
    ...(agent && { caller: agent }),
    ...(place.root !== place.project || agent ? cwd !== place.project && { host_cwd: cwd } : {}),
    ...(permissionMode === "plan" && { host_plans: true }),
    ...(session && { host_session: event.author.conversation }),
  };
  const asking = verdict === "ask" && {
    permissionDecision: "ask",
    permissionDecisionReason: "The host's rules say to ask about this file.",
  };
  const changed =
    Object.keys(added).length > 0 && dialect.withInput({ proposed_diff: added.proposed_diff, ...input, ...added });
  return {
    forPerson: dialect.showsDiff.includes("asMessage") && diff !== undefined ? [diff] : [],
    decision:
      changed || asking ? { hookSpecificOutput: { hookEventName: event.name, ...changed, ...asking } } : undefined,
  };
}
