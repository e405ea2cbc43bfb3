import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import { messageOf } from "../../text/refusal.ts";
import { VERSION } from "../../platform/version.ts";
import { getOrMake } from "../../text/maps.ts";
import { type HostedEditor, serveConnection } from "./host-connection.ts";
import { BRIDGE_PROTOCOL, type Silence } from "./messages.ts";
import { foldersOf } from "./mounts.ts";
import { isPublished, prepareSocketPath, publish, withdraw } from "./registry.ts";
import { connectionOver } from "./socket.ts";

const REPAIR_MS = 2000;

export interface HostOptions {
  readonly id: string;
  readonly editor: HostedEditor;
  /** Asks the editor's own process, which can be stopped while this server runs on. */
  readonly pingEditor: () => Promise<Silence | undefined>;
  readonly onProblem: (message: string) => void;
}

/** Offers one editor's buffers to the other `hashline-lsp` processes of the same user. */
export class BridgeHost {
  private readonly options: HostOptions;
  private readonly clients = new Set<net.Socket>();
  private listening: { server: net.Server; socket: string; timer: NodeJS.Timeout } | undefined;
  private readonly folders = new WeakMap<readonly string[], ReturnType<typeof foldersOf>>();

  constructor(options: HostOptions) {
    this.options = options;
  }

  /** A failure is reported and goes no further: the language server works without the bridge. */
  start(): void {
    if (this.listening) return;
    const fail = (error: unknown): void => {
      this.stop();
      this.options.onProblem(`Agents beside the editor cannot reach its buffers: ${messageOf(error)}`);
    };
    try {
      const socket = prepareSocketPath(this.options.id);
      const server = net.createServer((client) => this.serve(client)).on("error", fail);
      this.listening = { server, socket, timer: setInterval(() => this.repair(), REPAIR_MS).unref() };
      server.listen(socket).unref();
      if (server.listening) this.publish();
      else server.once("listening", () => this.publish());
    } catch (error) {
      fail(error);
    }
  }

  stop(): void {
    clearInterval(this.listening?.timer);
    // First, or whoever is cut off would find an entry with no socket, as in a sandbox.
    withdraw(this.options.id);
    this.listening?.server.close();
    this.listening = undefined;
    for (const client of this.clients) client.destroy();
  }

  /** Call whenever the roots, the policy or the state of an open file changes. */
  publish(): void {
    if (!this.listening?.server.listening) return;
    const { id, editor } = this.options;
    try {
      publish(id, {
        protocol: BRIDGE_PROTOCOL,
        version: VERSION,
        name: editor.name,
        pid: process.pid,
        socket: this.listening.socket,
        roots: [...editor.policy.roots],
        folders: this.foldersOf(editor.policy.roots),
        rules: editor.policy.rules,
        files: [...editor.openFiles()].map(([path, file]) => ({ path, ...file })),
        checks: editor.checks,
        capabilities: editor.capabilities,
      });
    } catch (error) {
      this.options.onProblem(`Agents beside the editor may miss unsaved text: ${messageOf(error)}`);
    }
  }

  /** Someone may clear the state folder, or the temporary one, while the editor runs. */
  private repair(): void {
    const hasSocket = process.platform === "win32" || fs.existsSync(this.listening!.socket);
    if ((hasSocket && isPublished(this.options.id)) || !fs.existsSync(os.homedir())) return;
    if (hasSocket) return this.publish();
    this.stop();
    this.start();
  }

  private foldersOf(roots: readonly string[]): ReturnType<typeof foldersOf> {
    return getOrMake(this.folders, roots, foldersOf);
  }

  private serve(client: net.Socket): void {
    this.clients.add(client.unref().on("close", () => this.clients.delete(client)));
    serveConnection(connectionOver(client), this.options.editor, this.options.pingEditor);
  }
}
