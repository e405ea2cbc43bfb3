import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Server } from "./server.js";

const GUARDED = new Set(["read", "edit", "write", "apply_patch"]);
const INSTRUCTIONS = fs.readFileSync(new URL("instructions.md", import.meta.url), "utf8");

/**
 * The tools are the plugin's own, and not an MCP entry's, because only those can use opencode's permissions: its diff
 * view, its plan mode, and the person's rules for `edit`.
 */
export default {
  id: "hashline",

  async server({ directory, worktree }) {
    // Outside a repository, opencode's worktree is the root of the disk.
    const server = new Server(worktree === path.parse(worktree).root ? [directory] : [directory, worktree]);
    const [{ instructions }, { tools }] = await Promise.all(
      ["server/discover", "tools/list"].map((method) => server.request(method, {})),
    );
    const definitionOf = (name) => tools.find((tool) => tool.name === name);

    return {
      tool: Object.fromEntries(tools.map((tool) => [tool.name, toolOf(tool, server)])),
      dispose: () => server.close(),

      // opencode would make every argument required.
      "tool.definition"({ toolID }, definition) {
        if (definitionOf(toolID)) definition.jsonSchema = definitionOf(toolID).inputSchema;
      },
      "experimental.chat.system.transform"(_, { system }) {
        system.push(`${instructions}\n${INSTRUCTIONS}`);
      },
      async "tool.execute.before"({ tool }, { args }) {
        const reason = GUARDED.has(tool) && (await runHook("PreToolUse", tool, args, directory));
        if (reason) throw new Error(reason);
      },
      async "tool.execute.after"({ tool, args }, result) {
        if (GUARDED.has(tool) && tool !== "read") await runHook("PostToolUse", tool, args, directory);
        // opencode has cut a reply of many short lines, all of which the server counts as seen.
        const { wholeOutput, ...metadata } = result.metadata ?? {};
        if (wholeOutput) Object.assign(result, { output: wholeOutput, metadata: { ...metadata, truncated: false } });
      },
    };
  },
};

function toolOf({ name, description, inputSchema }, server) {
  return {
    description,
    args: inputSchema.properties,
    async execute(input, context) {
      const approve = ({ paths, diff }) =>
        context.ask({
          permission: "edit",
          patterns: paths.map((file) => path.relative(context.worktree, file)),
          always: ["*"],
          metadata: { filepath: paths.join(", "), diff },
        });
      // Each subagent has a session of its own.
      const call = { name, arguments: { ...input, caller: context.sessionID } };
      const { content, isError } = await server.callTool(call, approve, context.abort);
      const [{ type, text, mimeType, data }] = content;
      if (isError) throw new Error(text);
      if (type === "text") return { title: input.path, output: text, metadata: { wholeOutput: text } };
      const image = { type: "file", mime: mimeType, url: `data:${mimeType};base64,${data}` };
      return { title: input.path, output: "The image follows.", attachments: [image] };
    },
  };
}

/** Gives the reason to stop the tool, if there is one. */
function runHook(hook_event_name, tool_name, tool_input, cwd) {
  return new Promise((resolve) => {
    const hook = execFile("hashline-lsp", ["hook", "opencode"], { timeout: 30_000 }, (error, output) =>
      resolve(error || !output ? undefined : JSON.parse(output).hookSpecificOutput.permissionDecisionReason),
    );
    hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, tool_name, tool_input, cwd }));
  });
}
