import net from "node:net";
import { messageOf } from "../../text/refusal.ts";
import { VERSION } from "../../platform/version.ts";
import { ReadsLog } from "../review-calls.ts";
import { RecordChanges, unpack } from "./changed-files.ts";
import { exposes } from "../editor.ts";
import { type HostedEditor, serveConnection } from "./host-connection.ts";
import { BRIDGE_PROTOCOL, type Silence } from "./messages.ts";
import { prepareSocketPath, publish, withdraw } from "./registry.ts";
import { connectionOver } from "./socket.ts";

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
  private listening: { server: net.Server; socket: string } | undefined;

  constructor(options: HostOptions) {
    this.options = options;
    const { editor } = options;
    editor.serve(ReadsLog, async () => null);
    editor.serve(RecordChanges, async ({ files }) => {
      const needText: string[] = [];
      for (const packed of files.filter(({ path }) => exposes(editor, path))) {
        const file = unpack(packed);
        if (file) editor.record(file);
        else needText.push(packed.path);
      }
      return { needText };
    });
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
      this.listening = { server, socket };
      server.listen(socket).unref();
      if (server.listening) this.publish();
      else server.once("listening", () => this.publish());
    } catch (error) {
      fail(error);
    }
  }

  stop(): void {
    this.listening?.server.close();
    this.listening = undefined;
    for (const client of this.clients) client.destroy();
    withdraw(this.options.id);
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
        rules: editor.policy.rules,
        files: [...editor.openFiles()].map(([path, file]) => ({ path, ...file })),
        checks: editor.checks,
        capabilities: editor.capabilities,
      });
    } catch (error) {
      this.options.onProblem(`Agents beside the editor may miss unsaved text: ${messageOf(error)}`);
    }
  }

  private serve(client: net.Socket): void {
    this.clients.add(client.unref().on("close", () => this.clients.delete(client)));
    serveConnection(connectionOver(client), this.options.editor, this.options.pingEditor);
  }
}
