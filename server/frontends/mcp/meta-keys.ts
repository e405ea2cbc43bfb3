/** On a tool: without it, Claude Code hides the tool behind a search. */
export const ALWAYS_LOAD = { "anthropic/alwaysLoad": true };

/** On a tool that gives pages: without it, Claude Code swaps a long one for a preview. */
export const LONG_REPLIES = { "anthropic/maxResultSizeChars": 100_000 };

/** On a call: the host has permission rules of its own, and wants every change put to them as an elicitation. */
export const APPROVE_IN_HOST = "hashline/approve";

/** On an elicitation: the paths and the diff, for a host that shows them in its own way. */
export const QUESTION = "hashline/question";
