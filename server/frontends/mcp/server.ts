import { Discovery } from "../../editors/bridge/discovery.ts";
import { MAX_FILE_BYTES } from "../../text/limits.ts";
import type { RowFormat } from "../../formats/rows.ts";
import { callTool } from "../../requests/tool-call.ts";
import { describeTools } from "../../requests/tools.ts";
import { NAME, VERSION } from "../../platform/version.ts";
import { createService } from "../../requests/service.ts";
import { Workspace } from "../../config/workspace.ts";

const READ_ONLY = new Set(["hashline_read", "hashline_grep"]);
/** Room for the largest file, with every byte escaped. The SDK's 10 MB would end the connection instead of refusing. */
const MAX_MESSAGE_BYTES = 3 * MAX_FILE_BYTES;

export async function serveMcp(roots: readonly string[], format: RowFormat): Promise<void> {
  const [{ Server }, { serveStdio, StdioServerTransport }] = await Promise.all([
    import("@modelcontextprotocol/server"),
    import("@modelcontextprotocol/server/stdio"),
  ]);
  const service = createService({ workspace: new Workspace(roots), editors: new Discovery() });
  const { instructions, tools } = describeTools(format);
  const listed = tools.map(({ name, description, input_schema }) => ({
    name,
    description,
    inputSchema: input_schema,
    annotations: { readOnlyHint: READ_ONLY.has(name), destructiveHint: !READ_ONLY.has(name), openWorldHint: false },
  }));

  // The low-level server, because the high-level one would reject the slips that we accept.
  const createServer = (): InstanceType<typeof Server> => {
    const server = new Server({ name: NAME, version: VERSION }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler("tools/list", () => ({ tools: listed }));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
      const { text, is_error, image } = await callTool(service, {
        name: params.name,
        params: params.arguments,
        signal,
        format,
      });
      // One block and no structured content: hosts garble or drop anything more.
      return {
        content: [image ? { type: "image", data: image.data, mimeType: image.mime_type } : { type: "text", text }],
        isError: is_error,
      };
    });
    return server;
  };
  serveStdio(createServer, {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }),
  });
  // Connections to editors would otherwise keep the process alive.
  process.stdin.once("close", () => setTimeout(() => process.exit(0), 200).unref());
}
