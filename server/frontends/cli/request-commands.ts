import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { createService } from "../../requests/service.ts";
import { checkFileSize } from "../../text/limits.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { UsageError } from "./arguments.ts";
import { rootsOf } from "./roots.ts";
import { printJson, printRefusal, printReply } from "./output.ts";
import { type Invocation, parseRequestArguments } from "./request-arguments.ts";
import { swallow } from "../../platform/debug-log.ts";

/** Runs one request, and returns the exit status. */
export async function runRequestCommand(argv: string[]): Promise<number> {
  const invocation = await parseRequestArguments(argv);
  const { method, json } = invocation;
  const service = createService({
    workspace: new Workspace(rootsOf(invocation)),
    editors: new Discovery(),
    startsServers: true,
    connection: "command line",
  });
  try {
    const params = { ...(await paramsFromInput(invocation)), ...invocation.params };
    const { result, reply } = await dispatch(service, {
      method,
      params,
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
