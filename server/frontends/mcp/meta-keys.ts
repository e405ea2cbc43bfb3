/** Without these, Claude Code hides a tool behind a search, and swaps a long reply for a preview. */
export const TOOL_META = { "anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": 100_000 };

/** A server that lists this capability gets Codex's sandbox with each call, under the same key. */
export const CODEX_SANDBOX = "codex/sandbox-state-meta";

/** On a call: the host has permission rules of its own, and wants every change put to them as an elicitation. */
export const APPROVE_IN_HOST = "hashline/approve";

/** On an elicitation: the paths and the diff, for a host that shows them in its own way. */
export const QUESTION = "hashline/question";
