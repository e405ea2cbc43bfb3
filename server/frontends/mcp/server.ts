import { Server } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { CODEX_SANDBOX } from "../../hosts/host.ts";
import { NAME, VERSION } from "../../platform/version.ts";
import { describeTools } from "../../requests/tools.ts";
import { MAX_FILE_BYTES } from "../../text/limits.ts";
import { Host } from "./host.ts";
import { ALWAYS_LOAD, LONG_REPLIES } from "./meta-keys.ts";
import type { McpOptions, ToolCalls } from "./tool-calls.ts";

export { DEFAULT_FORMAT, FORMAT_NAMES, isFormatName } from "../../anchors/formats/table.ts";

/** Room for the largest file, with every byte escaped. The SDK's 10 MB would end the connection instead of refusing. */
const MAX_MESSAGE_BYTES = 3 * MAX_FILE_BYTES;

export function serveMcp(options: McpOptions): void {
  serveStdio(() => createServer(options), {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }),
  });
  // Connections to editors would otherwise keep the process alive.
  process.stdin.once("close", () => setTimeout(() => process.exit(0), 200).unref());
}

/** The low-level server, because the high-level one would reject the slips that we accept. */
async function createServer(options: McpOptions): Promise<Server> {
  const { instructions, tools } = await describeTools(options.format);
  const capabilities = { tools: {}, experimental: { [CODEX_SANDBOX]: {} } };
  const server = new Server({ name: NAME, version: VERSION }, { capabilities, instructions });
  const host = new Host(server);

  server.setRequestHandler("tools/list", () => ({
    tools: tools.map(({ name, description, input_schema, read_only }) => ({
      name,
      description,
      inputSchema: input_schema,
      annotations: { readOnlyHint: read_only, destructiveHint: !read_only, openWorldHint: false },
      _meta: { ...ALWAYS_LOAD, ...(read_only && LONG_REPLIES) },
    })),
  }));

  // Loaded by the first call, since Codex begins its turn without tools that are slow to be listed.
  let calls: Promise<ToolCalls> | undefined;
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
    host.serve(mcpReq, async (request) => {
      calls ??= import("./tool-calls.ts").then(({ ToolCalls }) => new ToolCalls(options));
      const changesFiles = tools.some(({ name, read_only }) => name === params.name && !read_only);
      return (await calls).run({ name: params.name, changesFiles }, params.arguments ?? {}, request);
    }),
  );
  return server;
}
