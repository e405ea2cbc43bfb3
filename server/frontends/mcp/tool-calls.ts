import type { CallToolResult } from "@modelcontextprotocol/server";
import type { AskPerson } from "../../editors/editor.ts";
import type { FormatName } from "../../formats/table.ts";
import { refusalText } from "../../requests/reply.ts";
import { callTool } from "../../requests/tool-call.ts";
import { Refusal } from "../../text/refusal.ts";
import { checkSandboxAllows, type CodexTurn, codexTurnOf } from "./codex.ts";
import type { HostRequest } from "./host.ts";
import { limitsOf } from "./host-limits.ts";
import { APPROVE_IN_HOST } from "./meta-keys.ts";
import { Workspaces } from "./workspaces.ts";

export interface McpOptions {
  /** Given on the command line. They take the place of the host's. */
  readonly roots: readonly string[] | undefined;
  readonly format: FormatName;
}

const READ_ONLY = new Refusal(
  "E_FORBIDDEN",
  "The host is in read-only mode. Ask the person to allow changes. Nothing was written.",
);

/** Runs one connection's calls, each in the workspace, under the limits and as the caller that its host gives it. */
export class ToolCalls {
  private readonly options: McpOptions;
  private readonly workspaces: Workspaces;

  constructor(options: McpOptions) {
    this.options = options;
    this.workspaces = new Workspaces(options.roots);
  }

  async run(
    { name, changesFiles }: { name: string; changesFiles: boolean },
    input: Record<string, unknown>,
    request: HostRequest,
  ): Promise<CallToolResult> {
    const codex = codexTurnOf(request.meta);
    if (changesFiles && codex.isReadOnly)
      return { content: [{ type: "text", text: refusalText(READ_ONLY) }], isError: true };

    // Gemini CLI adds the first key to every schema. Our hook adds the others.
    const { wait_for_previous: _order, proposed_diff: _shown, host_cwd, ...params } = input;
    if (codex.thread) params["caller"] = codex.thread;
    const { maxBytes, maxRows } = limitsOf(request.hostName);
    if (name === "hashline_read" && maxRows && Number(params["limit"] ?? Infinity) > maxRows) params["limit"] = maxRows;

    const { service, workspace, warning } = await this.workspaces.enter(request, codex, host_cwd);
    const note = warning ? `\n${warning}` : "";
    workspace.setDefaults({ maxOutputBytes: maxBytes - Buffer.byteLength(note) });
    const { text, is_error, image } = await callTool(service, {
      name,
      params,
      signal: request.signal,
      format: this.options.format,
      host: request.hostName || undefined,
      ...waysToAsk(request, codex),
    });
    // One block and no structured content: hosts garble or drop anything more.
    return {
      content: [
        image ? { type: "image", data: image.data, mimeType: image.mime_type } : { type: "text", text: text + note },
      ],
      isError: is_error,
    };
  }
}

function waysToAsk(
  { meta, askPerson }: HostRequest,
  codex: CodexTurn,
): Partial<Record<"askPerson" | "approveInHost", AskPerson>> {
  // Such a host may answer by a rule, so its word does not stand for the person's.
  if (meta[APPROVE_IN_HOST] === true)
    return { approveInHost: async (...question) => (await askPerson(...question)) ?? false };
  if (codex.folders.length === 0) return { askPerson };
  return {
    askPerson,
    async approveInHost({ paths }) {
      checkSandboxAllows(codex, paths);
      return true;
    },
  };
}
