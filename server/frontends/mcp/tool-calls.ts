import type { CallToolResult } from "@modelcontextprotocol/server";
import type { AskPerson } from "../../editors/editor.ts";
import type { FormatName } from "../../anchors/formats/table.ts";
import { type Host, type HostCall, USUAL_LIMITS } from "../../hosts/host.ts";
import { optionsOfHost } from "../../hosts/command-line.ts";
import { filesIn } from "../../hosts/rules.ts";
import { hostNamed, HOSTS } from "../../hosts/table.ts";
import { orElse } from "../../platform/debug-log.ts";
import { refusalText } from "../../requests/reply.ts";
import { callTool } from "../../requests/tool-call.ts";
import { progressOf } from "../../store/progress.ts";
import { Refusal } from "../../text/refusal.ts";
import { rulesForCall } from "./call-rules.ts";
import { formAboutEdit, type HostRequest } from "./host.ts";
import { NestedInstructions } from "./instructions.ts";
import { APPROVE_IN_HOST } from "./meta-keys.ts";
import { Workspaces } from "./workspaces.ts";

export interface McpOptions {
  /** Given on the command line. They take the place of the host's. */
  readonly roots: readonly string[] | undefined;
  readonly format: FormatName;
}

/** Runs one connection's calls, each in the workspace, under the limits and as the caller that its host gives it. */
export class ToolCalls {
  private readonly options: McpOptions;
  private readonly workspaces: Workspaces;
  private readonly instructions = new NestedInstructions();

  constructor(options: McpOptions) {
    this.options = options;
    this.workspaces = new Workspaces(options.roots);
  }

  /** One block and no structured content: hosts garble or drop anything more. */
  async run(
    tool: { name: string; changesFiles: boolean },
    input: Record<string, unknown>,
    request: HostRequest,
  ): Promise<CallToolResult> {
    try {
      return await this.answer(tool, input, request);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { content: [{ type: "text", text: refusalText(error) }], isError: true };
    }
  }

  private async answer(
    { name, changesFiles }: { name: string; changesFiles: boolean },
    input: Record<string, unknown>,
    request: HostRequest,
  ): Promise<CallToolResult> {
    // Gemini CLI adds the first key to every schema. Our hook adds the others.
    const { wait_for_previous: _order, proposed_diff: _shown, host_cwd, host_session, host_plans, ...params } = input;
    const { host, call } = await identify(request, host_session);
    // A host that approves each change may make exceptions, as for the plan itself.
    if (changesFiles && call.isReadOnly && request.meta[APPROVE_IN_HOST] !== true)
      throw new Refusal(
        "E_FORBIDDEN",
        "The host is in read-only mode. Ask the person to allow changes. Nothing was written.",
      );
    if (host?.callOf && call.conversation !== undefined) params["caller"] = call.agent;
    const { maxBytes, maxRows }: Host["limits"] = host?.limits ?? USUAL_LIMITS;
    const isRead = name === "hashline_read";
    if (isRead && maxRows && Number(params["limit"] ?? Infinity) > maxRows && !call.conversation)
      params["limit"] = maxRows;

    const { service, workspace, isLost } = await this.workspaces.enter(request, call, host_cwd);
    const { roots } = workspace.policy;
    const advice = host?.sessionOf
      ? `Ask the person to connect it as "hashline-lsp setup ${host.name}" says.`
      : "Ask the person to add --root PROJECT to the server's command.";
    if (isLost && changesFiles)
      throw new Refusal("E_FORBIDDEN", `The host named no project, so nothing was written. ${advice}`);
    const isVetted = host?.hook.ask !== undefined && host_session !== undefined;
    const hostRules = host && (await rulesForCall(host, roots, { name, changesFiles, params, isVetted }, request));
    const notes = isLost
      ? [`W_SETTINGS: The host named no project, so relative paths start in ${roots[0]}. ${advice}`]
      : [];
    const agent = typeof params["caller"] === "string" ? params["caller"] : "";
    if (isRead && host?.instructionFiles.length) {
      const [scope, caller] = [await service.state.openScope(hostRules), `${call.conversation} ${agent}`];
      for (const { given } of filesIn(params, roots[0]!)) {
        const bytesLeft = maxBytes / 3 - Buffer.byteLength(notes.join("\n"));
        notes.push(...(await this.instructions.take(host, scope, caller, given, bytesLeft).catch(orElse([]))));
      }
    }
    const note = notes.map((each) => `\n${each}`).join("");
    workspace.setDefaults({ maxOutputBytes: maxBytes });
    const { text, is_error, image } = await callTool(service, {
      name,
      params,
      signal: request.signal,
      format: this.options.format,
      host: host?.name ?? (request.hostName || undefined),
      conversation: call.conversation,
      progress:
        call.progress ?? (call.conversation ? progressOf(call.conversation, agent, host?.transcriptReader) : undefined),
      hostRules,
      isReadOnly: call.isReadOnly || host_plans === true,
      spentBytes: Buffer.byteLength(note),
      ...waysToAsk(request),
    });
    return {
      content: [
        image ? { type: "image", data: image.data, mimeType: image.mime_type } : { type: "text", text: text + note },
      ],
      isError: is_error,
    };
  }
}

/** By what the host says beside the call, by what our hook has added to it, or by the host's name. */
async function identify({ meta, hostName }: HostRequest, session: unknown): Promise<{ host?: Host; call: HostCall }> {
  for (const host of HOSTS) {
    const call = host.callOf?.(meta);
    if (call)
      return { host, call: { ...call, conversation: call.conversation && `${host.name}:${call.conversation}` } };
  }
  const hooked = typeof session === "string" ? hostNamed(session.split(":")[0]) : undefined;
  const host = HOSTS.find(({ clientNames }) => clientNames.includes(hostName)) ?? hooked;
  const conversation = hooked && String(session);
  const known =
    conversation && (await host?.sessionOf?.(conversation.slice(host.name.length + 1), optionsOfHost(host)));
  return { host, call: { ...known, conversation } };
}

function waysToAsk({ meta, accepts }: HostRequest): Partial<Record<"askPerson" | "approveInHost", AskPerson>> {
  const askPerson: AskPerson = (question) => accepts(formAboutEdit(question));
  // Such a host may answer by a rule, so its word does not stand for the person's.
  if (meta[APPROVE_IN_HOST] !== true) return { askPerson };
  return { approveInHost: async (...question) => (await askPerson(...question)) ?? false };
}
