import { COMMAND_LINE } from "../../apply/draft/stored-rows.ts";
import { openCommands } from "../../capture/watch-state.ts";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { Rulebook } from "../../hosts/rules.ts";
import { hostNamed } from "../../hosts/table.ts";
import { NAME } from "../../platform/version.ts";
import { type Call, dispatch } from "../../requests/dispatch.ts";
import { createService } from "../../requests/service.ts";
import { worktreeOf } from "../../store/worktree.ts";
import { checkFileSize } from "../../text/limits.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { UsageError } from "./arguments.ts";
import { rootsOf } from "./roots.ts";
import { printJson, printRefusal, printReply } from "./output.ts";
import { type Invocation, parseRequestArguments } from "./request-arguments.ts";
import { swallow } from "../../platform/debug-log.ts";
import { otherWorktree } from "../../platform/worktree.ts";
import { Conversations } from "../../store/conversations.ts";

/** Runs one request, and returns the exit status. */
export async function runRequestCommand(method: Invocation["method"], args: string[]): Promise<number> {
  const invocation = await parseRequestArguments(method, args);
  const { json } = invocation;
  const roots = rootsOf(invocation);
  const service = createService({
    workspace: new Workspace(roots),
    editors: new Discovery(),
    startsServers: true,
    connection: COMMAND_LINE,
  });
  try {
    const params = { ...(await paramsFromInput(invocation)), ...invocation.params };
    const { result, reply } = await dispatch(service, {
      method,
      params,
      ...agentAbove(roots),
      isOneRun: true,
      signal: new AbortController().signal,
    });
    // An edit_id is of no use in words: undo needs a running server.
    if (!json && "edit_id" in result) result.edit_id = undefined;
    const words = reply();
    if (json) printJson(result);
    else printReply(words);
    return words.outcome ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printRefusal(error, json);
    return 1;
  }
}

/**
 * The agent whose command started this run, so that an edit belongs to its turn. The command names this program, or is a
 * script and the only one that an agent is waiting for. A run on a terminal is the person's.
 */
function agentAbove(roots: readonly string[]): Pick<Call, "host" | "conversation" | "hostRules"> {
  const open = openCommands(worktreeOf(roots[0]!, roots)).filter(({ command }) => command !== undefined);
  const awaited = process.stderr.isTTY ? [] : open.filter(({ isBackground }) => !isBackground);
  const named = open.findLast(({ command }) => command!.includes(NAME));
  const { host: name, conversation } = (named ?? (awaited.length === 1 ? awaited[0] : undefined))?.by ?? {};
  const host = named && hostNamed(name);
  // The host's rules are those of the folder that it was started in, wherever its shell has gone.
  const { project } = (conversation && new Conversations().get(conversation)) || {};
  const context = { roots: project ? [otherWorktree(roots[0]!, project) ?? project, ...roots] : roots };
  // Only an agent's own call is held to its host's rules. Nobody has been asked about the files that it names.
  return { host: name, conversation, hostRules: host && Rulebook.of(host, context).binding(() => false) };
}

async function paramsFromInput({ command: { input } }: Invocation): Promise<object> {
  if (input === "request") return parseRequest(await readInput("the request as JSON"));
  return input === "text" ? { text: await readInput("the text") } : {};
}

async function readInput(what: string): Promise<string> {
  if (process.stdin.isTTY) throw new UsageError(`Give ${what} on standard input, with a pipe or <.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    checkFileSize((size += chunk.length));
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    swallow(error);
    throw new Refusal("E_ENCODING", "Standard input is not UTF-8. Nothing was written.");
  }
}

function parseRequest(text: string): object {
  try {
    const request: unknown = JSON.parse(text.trim());
    if (typeof request === "object" && request !== null && !Array.isArray(request)) return request;
    throw new Error("it is some other value");
  } catch (error) {
    throw new Refusal(
      "E_BAD_SHAPE",
      `Standard input must be a JSON object such as {"path": …, "ops": […]}: ${messageOf(error)}. Nothing was written.`,
    );
  }
}
