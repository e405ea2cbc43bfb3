import fs from "node:fs";
import { commandFor, runHook, Waiters } from "../shared/program.js";

/** Any other tool may write files, those of MCP servers too. A script's calls come as events of their own. */
const UNWATCHED = /^(?:grep|find|ls|codemode|tool_search)$/;
const ONLY_READS = /^read$|_hashline_(?:read|grep|inspect|undo)$/;
const INSTRUCTIONS = fs.readFileSync(new URL("instructions.md", import.meta.url), "utf8");

const textOf = ({ content }) =>
  typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");
const noteOf = (content) => ({ customType: "hashline", content, display: false });

/** pi has no hooks of its own, so this turns its events into Claude Code's. */
export default function hashline(pi) {
  const [command, ...args] = commandFor(["mcp", "--format", "numbered"]);
  // Under `confirm`, a call waits for the person's answer.
  pi.registerMcpServer("hashline", { command, args, exposure: "direct", timeout: 1800 });

  const told = new Set();
  const hook = async (hook_event_name, { cwd, sessionManager, ui }, fields) => {
    const { systemMessage: message, hookSpecificOutput = {} } = await runHook("pi", {
      hook_event_name,
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
      cwd,
      ...fields,
    });
    if (message && !told.has(message)) ui.notify(message, message.startsWith("hashline:") ? "warning" : "info");
    told.add(message);
    return hookSpecificOutput;
  };

  // A prompt that was queued during a run starts no run of its own.
  let isPromptReported = false;
  let lastMessage;
  pi.on("before_agent_start", async ({ prompt, systemPrompt }, context) => {
    isPromptReported = prompt !== undefined;
    const { additionalContext: mail } = isPromptReported ? await hook("UserPromptSubmit", context, { prompt }) : {};
    return { systemPrompt: `${systemPrompt}\n\n${INSTRUCTIONS}`, message: mail && noteOf(mail) };
  });
  pi.on("message_end", async ({ message }, context) => {
    if (message.role === "assistant") lastMessage = textOf(message);
    if (message.role !== "user") return;
    const { additionalContext: mail } = isPromptReported
      ? {}
      : await hook("UserPromptSubmit", context, { prompt: textOf(message) });
    isPromptReported = false;
    if (mail) pi.sendMessage(noteOf(mail));
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (UNWATCHED.test(toolName)) return undefined;
    if (/_hashline_(?:edit|write|undo)$/.test(toolName) && excludesEditing(process.argv))
      return { block: true, reason: "pi was started without its editing tools. Nothing was written." };
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId };
    const { permissionDecisionReason: reason, updatedInput } = await hook("PreToolUse", context, call);
    if (updatedInput) {
      for (const key of Object.keys(input)) delete input[key];
      Object.assign(input, updatedInput);
    }
    return reason && { block: true, reason };
  });
  pi.on("tool_result", async (result, context) => {
    const { toolName, toolCallId, input, content, structuredContent } = result;
    if (UNWATCHED.test(toolName) || ONLY_READS.test(toolName)) return undefined;
    const call = { tool_name: toolName, tool_input: input, tool_use_id: toolCallId, tool_response: textOf(result) };
    const { additionalContext: text } = await hook("PostToolUse", context, call);
    return text && { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("turn_end", async ({ toolResults }, context) => {
    if (toolResults.length > 0) await hook("PostToolBatch", context);
  });
  const waiters = new Waiters("pi");
  const wait = ({ sessionManager, cwd }) =>
    waiters.start(sessionManager.getSessionId(), cwd, (text) => pi.sendUserMessage(text, { deliverAs: "followUp" }));
  pi.on("session_start", (_, context) => wait(context));
  pi.on("agent_settled", async (_, context) => {
    await hook("Stop", context, { last_assistant_message: lastMessage });
    wait(context);
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    waiters.stop();
    if (reason !== "reload") await hook("SessionEnd", context);
  });
}

/** That is how a read-only run is asked for. `--no-builtin-tools` only makes room for other tools. */
const excludesEditing = (words) =>
  /(?:^|\0)(?:--exclude-tools|-xt)[\0=](?:[^\0]*,)?\s*(?:edit|write)\s*(?:[,\0]|$)/.test(words.join("\0"));
