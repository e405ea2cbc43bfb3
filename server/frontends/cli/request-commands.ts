import { Discovery } from "../../editors/bridge/discovery.ts";
import { checkFileSize } from "../../text/limits.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { dispatch, type Method } from "../../requests/table.ts";
import { createService } from "../../requests/service.ts";
import { Workspace } from "../../config/workspace.ts";
import { type Invocation, rootsOf, UsageError } from "./arguments.ts";
import { printRefusal, printResult } from "./output.ts";

type FileCommand = Exclude<Method, "undo">;

/** Runs read, grep, edit or write, and returns the exit status. */
export async function runFileCommand(method: FileCommand, invocation: Invocation): Promise<number> {
  const service = createService({ workspace: new Workspace(rootsOf(invocation.flags)), editors: new Discovery() });
  const json = invocation.flags.json ?? false;
  try {
    const params = await PARAMS[method](invocation);
    const result = await dispatch(service, { method, params, signal: new AbortController().signal });
    printResult(result, json);
    return ("count" in result && result.count === 0) || ("success" in result && !result.success) ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printRefusal(error, json);
    return 1;
  }
}

const PARAMS: Record<FileCommand, (invocation: Invocation) => unknown> = {
  read: ({ operands: [path], flags }) => ({
    path,
    offset: flags.offset,
    limit: flags.limit,
    format: flags.format,
    outline: flags.outline,
    max_line_length: flags["max-line-length"],
  }),
  grep: ({ operands: [pattern, path], flags }) => ({
    pattern,
    path,
    include: flags.include,
    literal: flags.literal,
    ignore_case: flags["ignore-case"],
    context: flags.context,
    output_mode: flags["files-with-matches"] ? "file" : "content",
    limit: flags.limit,
  }),
  edit: async ({ flags }) => ({
    ...parseRequest(await readInput("the request as JSON")),
    ...(flags["dry-run"] && { dry_run: true }),
  }),
  write: async ({ operands: [path], flags }) => ({
    path,
    text: await readInput("the text"),
    checksum: flags.checksum,
    dry_run: flags["dry-run"],
  }),
};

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
  } catch {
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
