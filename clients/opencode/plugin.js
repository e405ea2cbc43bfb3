import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { runHook, Waiters } from "../shared/program.js";
import { Server } from "./server.js";
import { Sessions } from "./sessions.js";

/** Any other tool may write files, those of MCP servers too. */
const UNWATCHED = /^(?:hashline_.+|glob|grep|list|lsp|question|skill|task|todoread|todowrite|webfetch|websearch)$/;
const EVENTS = { "permission.asked": "PermissionRequest", "permission.replied": "PermissionReply" };
const INSTRUCTIONS = fs.readFileSync(new URL("instructions.md", import.meta.url), "utf8");

/**
 * The tools are the plugin's own, and not an MCP entry's, because only those can use opencode's permissions: its diff
 * view, its plan mode, and the person's rules for `edit`.
 */
export default {
  id: "hashline",

  async server({ directory, worktree, client }) {
    // Outside a repository, opencode's worktree is the root of the disk.
    const server = new Server(worktree === path.parse(worktree).root ? [directory] : [directory, worktree]);
    const [{ instructions }, { tools }] = await Promise.all(
      ["server/discover", "tools/list"].map((method) => server.request(method, {})),
    );
    const definitionOf = (name) => tools.find((tool) => tool.name === name);
    const sessions = new Sessions(client);
    const warn = (message) => void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    const waiters = new Waiters("opencode");
    const told = new Set();
    const hook = async (hook_event_name, sessionID, fields) => {
      const { conversation, agent } = await sessions.identify(sessionID);
      const event = { hook_event_name, session_id: conversation, agent_id: agent, cwd: directory, ...fields };
      const { systemMessage: message, hookSpecificOutput = {} } = await runHook("opencode", event);
      if (message && !told.has(message)) warn(message);
      told.add(message);
      return hookSpecificOutput;
    };
    const endTurn = async (id) => {
      if ((await sessions.identify(id)).agent) return;
      const { data = [] } = await client.session.messages({ path: { id }, query: { limit: 1 } }).catch(() => ({}));
      const { info, parts = [] } = data.at(-1) ?? {};
      const said = info?.role === "assistant" && !info.error ? parts.filter(({ type }) => type === "text") : [];
      await hook("Stop", id, { last_assistant_message: said.map(({ text }) => text).join("\n") });
      // Left out, the mode and the model would fall back to the defaults, and so out of plan mode.
      const model = info?.modelID ? { providerID: info.providerID, modelID: info.modelID } : info?.model;
      waiters.start(id, directory, (text) => {
        const body = { agent: info?.agent, model, variant: info?.variant, parts: [{ type: "text", text }] };
        client.session.promptAsync({ path: { id }, body }).catch(() => {});
      });
    };

    return {
      tool: Object.fromEntries(tools.map((tool) => [tool.name, toolOf(tool, server, sessions, warn)])),
      dispose: () => (waiters.stop(), server.close()),

      // opencode would make every argument required.
      "tool.definition"({ toolID }, definition) {
        if (definitionOf(toolID)) definition.jsonSchema = definitionOf(toolID).inputSchema;
      },
      "experimental.chat.system.transform"(_, { system }) {
        system.push(`${instructions}\n${INSTRUCTIONS}`);
      },
      async "chat.message"({ sessionID }, { message, parts }) {
        const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : [])).join("\n");
        const { additionalContext: text } = await hook("UserPromptSubmit", sessionID, { prompt });
        const id = `${parts.at(-1)?.id ?? "prt_"}${randomBytes(2).toString("hex")}`;
        if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      },
      async event({ event: { type, properties } }) {
        if (type === "message.removed") sessions.noteRewind(properties.sessionID);
        if (type === "session.idle") await endTurn(properties.sessionID).catch(() => {});
        if (Object.hasOwn(EVENTS, type)) await hook(EVENTS[type], properties.sessionID).catch(() => {});
      },
      async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
        const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
        const reason = !UNWATCHED.test(tool) && (await hook("PreToolUse", sessionID, call)).permissionDecisionReason;
        if (reason) throw new Error(reason);
      },
      async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
        const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
        const news =
          !UNWATCHED.test(tool) && tool !== "read" && (await hook("PostToolUse", sessionID, call)).additionalContext;
        if (news) result.output += `\n\n${news}`;
        // opencode has cut a reply of many short lines, all of which the server counts as seen.
        const { wholeOutput, ...metadata } = result.metadata ?? {};
        if (wholeOutput) Object.assign(result, { output: wholeOutput, metadata: { ...metadata, truncated: false } });
      },
    };
  },
};

function toolOf({ name, description, inputSchema }, server, sessions, warn) {
  return {
    description,
    args: inputSchema.properties,
    async execute(input, context) {
      const ask = (permission, paths, metadata) => {
        const patterns = paths.map((file) => path.relative(context.worktree, path.resolve(context.directory, file)));
        return context.ask({ permission, patterns, always: ["*"], metadata });
      };
      // Under ACP, opencode has the editor write a "diff" to the file as soon as it is approved.
      const shown = (paths, diff) =>
        process.env.OPENCODE_CLIENT === "acp" ? { files: [{ filePath: paths[0], patch: diff }] } : { diff };
      // Its dialog for a read names a file only for its own tool.
      const askToRead = (paths) => (warn(`${name} is to read ${paths.join(", ")}`), ask("read", paths, {}));
      const approve = ({ paths, diff }) =>
        diff === undefined
          ? askToRead(paths)
          : ask("edit", paths, { filepath: paths.join(", "), ...shown(paths, diff) });

      const { rules, isReadOnly } = await sessions.rulesOf(context.agent, context.sessionID);
      const about = {
        ...(await sessions.identify(context.sessionID)),
        isReadOnly,
        // Each of the model's responses is a message.
        progress: { batch: context.messageID, rewinds: sessions.rewindsOf(context.sessionID) },
        read: { base: context.worktree, rules },
      };
      const call = { name, arguments: input, _meta: { "hashline/opencode": about } };
      const { content, isError } = await server.callTool(call, approve, context.abort);
      const [{ type, text, mimeType, data }] = content;
      if (isError) throw new Error(text);
      if (type === "text") return { title: input.path, output: text, metadata: { wholeOutput: text } };
      const image = { type: "file", mime: mimeType, url: `data:${mimeType};base64,${data}` };
      return { title: input.path, output: "The image follows.", attachments: [image] };
    },
  };
}
