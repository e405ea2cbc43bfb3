import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  createMessageConnection,
  type MessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import type { BatchResult, EditResult } from "../../server/apply/results.ts";
import type { Settings } from "../../server/config/settings.ts";
import { refusalIn, withToken } from "../../server/platform/json-rpc.ts";
import type { BatchParams, EditParams } from "../../server/requests/edit.ts";
import type { FileListResult, GrepParams, GrepResult } from "../../server/requests/grep.ts";
import type { InspectParams, InspectResult } from "../../server/requests/inspect.ts";
import type { ImageResult, PagesResult, ReadFilesParams, ReadParams, ReadResult } from "../../server/requests/read.ts";
import type { ToolsResult } from "../../server/requests/tools.ts";
import type { UndoParams } from "../../server/requests/undo.ts";
import type { WriteParams } from "../../server/requests/write.ts";

export type { BatchResult, EditResult, Guard, Result } from "../../server/apply/results.ts";
export type { Diagnostic, Diagnostics } from "../../server/apply/diagnostics/diagnostics.ts";
export type { ChangeParams, OpParams } from "../../server/requests/edit-ops.ts";
export type { BatchParams, EditParams, FileEditParams } from "../../server/requests/edit.ts";
export type { FileListResult, GrepMatch, GrepParams, GrepResult } from "../../server/requests/grep.ts";
export type { ImageResult, PagesResult, ReadFilesParams, ReadParams, ReadResult } from "../../server/requests/read.ts";
export type { JsonSchema, ToolDefinition, ToolsResult } from "../../server/requests/tools.ts";
export { Refusal, type RefusalCode, type Warning, type WarningCode } from "../../server/text/refusal.ts";
export type { InspectParams, InspectResult, Settings, UndoParams, WriteParams };

export interface ClientOptions {
  /** The workspace. The default is the current folder. */
  root?: string;
  settings?: Partial<Settings>;
  /** LSP client capabilities, for a program that also holds buffers through `connection`. */
  capabilities?: object;
  env?: NodeJS.ProcessEnv;
}

/** A server of your own. Each method gives a result or throws a `Refusal`. */
export class HashlineClient {
  /** For the rest of LSP. */
  readonly connection: MessageConnection;
  private readonly exited: Promise<unknown>;

  private constructor(connection: MessageConnection, exited: Promise<unknown>) {
    this.connection = connection;
    this.exited = exited;
  }

  static async start({ root = ".", settings, capabilities = {}, env }: ClientOptions = {}): Promise<HashlineClient> {
    const executable = fileURLToPath(new URL("hashline-lsp.cjs", import.meta.url));
    const server = spawn(process.execPath, [executable, "--stdio"], { env, stdio: ["pipe", "pipe", "inherit"] });
    await once(server, "spawn");
    const connection = createMessageConnection(
      new StreamMessageReader(server.stdout),
      new StreamMessageWriter(server.stdin),
    );
    // Disposing fails the requests that a dead server would leave hanging.
    const exited = once(server, "close").finally(() => connection.dispose());
    connection.listen();
    await connection.sendRequest("initialize", {
      processId: process.pid,
      clientInfo: { name: "the Node client" },
      rootUri: pathToFileURL(path.resolve(root)).href,
      // A program has no buffers to offer unless it says so.
      initializationOptions: { bridge: false, ...settings },
      capabilities,
    });
    await connection.sendNotification("initialized", {});
    return new HashlineClient(connection, exited);
  }

  read(params: ReadParams, signal?: AbortSignal): Promise<ReadResult | ImageResult>;
  read(params: ReadFilesParams, signal?: AbortSignal): Promise<PagesResult>;
  read(params: ReadParams | ReadFilesParams, signal?: AbortSignal): Promise<ReadResult | ImageResult | PagesResult> {
    return this.request("read", params, signal);
  }

  /** Ops that reach other files than `path` give a batch's result even so: see its `kind`. */
  edit(params: EditParams & { path: string }, signal?: AbortSignal): Promise<EditResult>;
  edit(params: BatchParams, signal?: AbortSignal): Promise<BatchResult>;
  edit(params: EditParams | BatchParams, signal?: AbortSignal): Promise<EditResult | BatchResult>;
  edit(params: EditParams | BatchParams, signal?: AbortSignal): Promise<EditResult | BatchResult> {
    return this.request("edit", params, signal);
  }

  grep(params: GrepParams & { output_mode: "file" }, signal?: AbortSignal): Promise<FileListResult>;
  grep(params: GrepParams & { output_mode?: "content" }, signal?: AbortSignal): Promise<GrepResult>;
  grep(params: GrepParams, signal?: AbortSignal): Promise<GrepResult | FileListResult> {
    return this.request("grep", params, signal);
  }

  write(params: WriteParams, signal?: AbortSignal): Promise<EditResult> {
    return this.request("write", params, signal);
  }

  undo(params: UndoParams = {}, signal?: AbortSignal): Promise<BatchResult> {
    return this.request("undo", params, signal);
  }

  inspect(params: InspectParams, signal?: AbortSignal): Promise<InspectResult> {
    return this.request("inspect", params, signal);
  }

  tools(params: Pick<ReadParams, "format"> = {}): Promise<ToolsResult> {
    return this.request("tools", params);
  }

  async close(): Promise<void> {
    await this.connection.sendRequest("shutdown");
    await this.connection.sendNotification("exit");
    await this.exited;
  }

  private async request<T>(method: string, params: object, signal = new AbortController().signal): Promise<T> {
    signal.throwIfAborted();
    try {
      return await withToken(signal, (token) => this.connection.sendRequest<T>(`hashline/${method}`, params, token));
    } catch (error) {
      throw refusalIn(error) ?? error;
    }
  }
}
