import type { Author } from "../../history/operation.ts";
import { type Dialect, type Host, type Phase, stringsIn, type ToolInput } from "../../hosts/host.ts";
import type { Conversation } from "../../store/conversations.ts";
import type { Worktree } from "../../store/worktree.ts";
import { digestOfBytes } from "../../text/digest.ts";

/** One event. The four hosts word this much alike. */
export interface HookEvent {
  readonly host: Host;
  readonly dialect: Dialect;
  /** The host's own word for it. */
  readonly name: string;
  readonly phase: Phase;
  readonly tool: string;
  readonly input: ToolInput;
  readonly response: unknown;
  /** The same before and after one call. */
  readonly callId: string;
  readonly cwd: string;
  /** As the host names it. */
  readonly session: string | undefined;
  /** Set inside a subagent. */
  readonly agent: string | undefined;
  readonly agentType: string | undefined;
  readonly author: Author;
  readonly prompt: string | undefined;
  /** At a turn's end: the agent's last message. */
  readonly reply: () => string | undefined;
  readonly transcript: string | undefined;
  readonly permissionMode: string | undefined;
  /** How long the call ran, without any wait for approval. */
  readonly durationMs: number | undefined;
  /** At a turn's end: the host's list of what still runs in the background, as JSON. */
  readonly runningTasks: string | undefined;
}

/** What the model is told, what the person is, and what is decided. */
export interface Answer {
  readonly forModel?: readonly string[];
  readonly forPerson?: readonly string[];
  readonly decision?: { readonly hookSpecificOutput?: object };
  /** Call this once the host has the answer. */
  readonly onSent?: () => void;
}

/** An event of a conversation that has a name, with where that works. */
export interface Speaker {
  readonly event: HookEvent;
  readonly root: string;
  /** Its own, and then the others in which it has changed something. */
  readonly worktrees: readonly Worktree[];
  readonly conversation: Conversation;
  readonly update: (values: Partial<Conversation>) => void;
}

export function parseEvent(host: Host, dialect: Dialect, json: string): HookEvent | undefined {
  const event: ToolInput = JSON.parse(json);
  const word = (key: string): string | undefined => stringsIn(event[key])[0];
  const [name = "", tool = "", session, agent] = ["hook_event_name", "tool_name", "session_id", "agent_id"].map(word);
  if (!Object.hasOwn(dialect.phases, name)) return undefined;
  const input = typeof event["tool_input"] === "object" ? { ...event["tool_input"] } : {};
  const conversation = session && `${host.name}:${session}`;
  const { command, file_path, filePath }: ToolInput = input;
  return {
    host,
    dialect,
    name,
    phase: dialect.phases[name]!,
    tool,
    input,
    response: event["tool_response"],
    callId: `${conversation} ${tool} ${word("tool_use_id") ?? digestOfBytes(JSON.stringify([command, file_path, filePath]))}`,
    cwd: word("cwd") ?? process.cwd(),
    session,
    agent,
    agentType: word("agent_type"),
    author: { caller: `${conversation ?? host.name} ${agent ?? ""}`, conversation, host: host.name },
    prompt: word("prompt"),
    reply: () => dialect.replyOf?.(event) ?? word("last_assistant_message"),
    transcript: word("transcript_path"),
    permissionMode: word("permission_mode"),
    durationMs: typeof event["duration_ms"] === "number" ? event["duration_ms"] : undefined,
    runningTasks: JSON.stringify(event["background_tasks"]),
  };
}

/** Nothing if there is nothing to say. */
export function render({ name }: HookEvent, { forModel = [], forPerson = [], decision }: Answer): string | undefined {
  const context = forModel.length > 0 && { hookEventName: name, additionalContext: forModel.join("\n\n") };
  const output = {
    ...decision,
    ...(forPerson.length > 0 && { systemMessage: forPerson.join("\n") }),
    ...(context && { hookSpecificOutput: { ...decision?.hookSpecificOutput, ...context } }),
  };
  return Object.keys(output).length > 0 ? JSON.stringify(output) : undefined;
}
