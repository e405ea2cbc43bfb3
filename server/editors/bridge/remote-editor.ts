import net from "node:net";
import path from "node:path";
import type { MessageConnection } from "vscode-jsonrpc";
import { Lines } from "../../text/lines.ts";
import { type Plan, splicesOf } from "../../text/plan.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { isCancellation, refusalIn, withToken } from "../../platform/json-rpc.ts";
import {
  type BufferEdit,
  type BufferState,
  type Delivery,
  type Editor,
  type EditorCall,
  type Notice,
  type OpenFile,
  type Question,
  type SaveOptions,
  type Saving,
} from "../editor.ts";
import { GAVE_UP, Pulse, within } from "../../platform/deadline.ts";
import { privacyProblem } from "../../platform/folders.ts";
import { Policy } from "../../config/policy.ts";
import { errorCode } from "../../platform/system-error.ts";
import {
  Announce,
  Apply,
  Approve,
  BRIDGE_PROTOCOL,
  Call,
  GetBuffer,
  Ping,
  type RemoteBuffer,
  type RemoteSaving,
  Save,
} from "./messages.ts";
import { FileMap } from "../../platform/same-file.ts";
import { Mount } from "./mounts.ts";
import { type Entry, parseEntry, provesDeath, readEntryText } from "./registry.ts";
import { connectionOver } from "./socket.ts";

/** Each is a little longer than the host's own wait for its editor, so they pass only if the host itself is stuck. */
const PING_MS = 1300;
const REPLY_MS = 13_000;
/** How long a person who is in the middle of a command gets to finish it. */
const BUSY_MS = 2000;

/** An editor whose server is another process. */
export class RemoteEditor implements Editor {
  readonly id: string;
  entry!: Entry;
  policy!: Policy;
  isBusy = false;
  private entryText = "";
  private roots: readonly string[] = [];
  private mount: Mount | undefined;
  private files = new FileMap<OpenFile>();
  private link: Promise<MessageConnection | Failure> | undefined;
  private socket: net.Socket | undefined;
  private editorProblem: string | undefined;
  private readonly pulse = new Pulse(() => this.ping(), PING_MS);
  /** The last text that crossed the bridge, which need not cross again. */
  private known: { path: string; revision: number | undefined; lines: Lines } | undefined;
  /** The known buffer's state, if it came with the last ping and has not been used. */
  private prefetched: RemoteBuffer | undefined;
  private readonly landed = new Map<string, { result: Lines; saving: RemoteSaving | undefined }>();

  constructor(id: string) {
    this.id = id;
  }

  get name(): string {
    return this.entry.name;
  }

  get checks(): Editor["checks"] {
    return this.entry.checks;
  }

  /** Reads the published entry again. Returns false if there is none. */
  reload(roots: readonly string[] = this.roots): boolean {
    const text = readEntryText(this.id);
    if (text === this.entryText && roots === this.roots) return true;
    const published = text === undefined ? undefined : parseEntry(text, this.id);
    [this.roots, this.mount] = [roots, published && Mount.between(published, roots)];
    const entry = this.mount?.here(published) ?? published;
    this.entryText = entry ? text! : "";
    this.files = new FileMap();
    for (const { path: real, ...file } of entry?.files ?? []) this.files.set(real, file);
    if (entry) [this.entry, this.policy] = [entry, new Policy(entry.roots, entry.rules)];
    return entry !== undefined;
  }

  pathThere(real: string): string {
    return this.mount?.there(real) ?? real;
  }

  async isDead(): Promise<boolean> {
    const link = await this.connect();
    return "dead" in link && link.dead;
  }

  close(): void {
    this.socket?.end();
  }

  openFiles(): ReadonlyMap<string, OpenFile> {
    return this.files;
  }

  async whyUnreachable(): Promise<string | undefined> {
    const { protocol, version } = this.entry;
    if (protocol < BRIDGE_PROTOCOL) return `runs an older hashline-lsp (${version}), so ${this.name} needs a restart`;
    if (protocol > BRIDGE_PROTOCOL) return `runs a newer hashline-lsp (${version}), so the agent needs a restart`;
    const deadline = Date.now() + BUSY_MS;
    let answered = await this.pulse.answers();
    while (answered && this.isBusy && Date.now() < deadline) answered = await this.pulse.answers();
    this.isBusy &&= answered;
    // The editor's answer came after all that it had to report, so the entry may be newer now.
    this.reload();
    const link = await this.connect();
    if ("dead" in link && link.dead) this.files = new FileMap();
    if ("reason" in link) return link.reason;
    return answered ? this.editorProblem : "is stopped or not answering";
  }

  async buffer(real: string): Promise<BufferState | undefined> {
    const known = this.known?.path === real ? this.known : undefined;
    const prefetched = known && this.prefetched?.revision === known.revision ? this.prefetched : undefined;
    this.prefetched = undefined;
    const reply =
      prefetched ??
      (await this.ask((connection) =>
        connection.sendRequest(GetBuffer, { path: real, knownRevision: known?.revision }),
      ));
    if (reply === GAVE_UP) throw new Refusal("E_EDITOR_BUSY", `${this.name} stopped answering. Try again.`);
    if (!reply) return undefined;
    const { text, ...state } = reply;
    const lines = text === undefined ? known!.lines : Lines.ofFile(Buffer.from(text));
    this.known = { path: real, revision: state.revision, lines };
    return { ...state, lines };
  }

  async apply({ plan, ...edit }: BufferEdit, signal: AbortSignal): Promise<Delivery> {
    this.prefetched = undefined;
    const splices = splicesOf(plan).map(({ span, bytes }) => ({ span, text: bytes.toString() }));
    const reply = await this.ask((connection) =>
      withToken(signal, (token) =>
        connection.sendRequest(Apply, { ...edit, splices, withinLines: plan.withinLines }, token),
      ),
    );
    if (reply === GAVE_UP) return "unconfirmed";
    if (reply.delivery !== "landed") return reply.delivery;
    this.landed.set(edit.path, { result: plan.after, saving: reply.saving });
    return reply.delivery;
  }

  async save(real: string, _plan: Plan, { verbatim }: SaveOptions = {}): Promise<Saving> {
    const { result, saving: done } = this.landed.get(real) ?? {};
    this.landed.delete(real);
    const reply = done ?? (await this.ask((connection) => connection.sendRequest(Save, { path: real, verbatim })));
    if (reply === GAVE_UP) return { saved: false, lines: undefined, whyNot: `${this.name} stopped answering` };
    const { text, revision, ...saving } = reply;
    if (result && revision !== undefined) this.known = { path: real, revision, lines: result };
    return { ...saving, lines: text === undefined ? result : Lines.ofFile(Buffer.from(text)) };
  }

  async approve(question: Question, signal: AbortSignal): Promise<boolean> {
    const reply = await this.ask(
      (connection) => withToken(signal, (token) => connection.sendRequest(Approve, question, token)),
      Infinity,
      signal,
    );
    return reply !== GAVE_UP && reply.approved;
  }

  offers({ name }: { name: string }): boolean {
    return this.entry.protocol === BRIDGE_PROTOCOL && this.entry.capabilities.includes(name);
  }

  /** Waits as long as the signal lets it, since a call may be the person's to answer. */
  async call<Params, Result>(
    { name }: EditorCall<Params, Result>,
    params: Params,
    signal: AbortSignal,
  ): Promise<Result> {
    if (!this.offers({ name }))
      throw new Refusal("E_UNSUPPORTED", `${this.name} (hashline-lsp ${this.entry.version}) does not offer ${name}.`);
    const reply = await this.ask(
      (connection) =>
        withToken(signal, (token) => connection.sendRequest<Result>(Call.method, { name, params }, token)),
      Infinity,
      signal,
    );
    if (reply === GAVE_UP) throw new Refusal("E_EDITOR_BUSY", `${this.name} stopped answering. Try again.`);
    return reply;
  }

  async announce(notice: Notice): Promise<void> {
    if (this.entry.protocol !== BRIDGE_PROTOCOL) return;
    // After the reply, which need not wait for it.
    setImmediate(() => void this.ask((connection) => connection.sendNotification(Announce, notice)));
  }

  private async ping(): Promise<void> {
    const wanted = { path: this.known?.path, knownRevision: this.known?.revision };
    const reply = await this.ask((connection) => connection.sendRequest(Ping, wanted), Infinity);
    this.prefetched = reply === GAVE_UP ? undefined : reply.buffer;
    this.editorProblem = reply === GAVE_UP ? "has just closed" : reply.unreachable;
    this.isBusy = reply !== GAVE_UP && reply.isBusy === true;
  }

  /** A refusal or a cancellation comes through. Any other failure leaves the outcome unknown. */
  private async ask<T>(
    send: (connection: MessageConnection) => Promise<T>,
    ms = REPLY_MS,
    signal?: AbortSignal,
  ): Promise<T | typeof GAVE_UP> {
    const link = await this.connect();
    if ("reason" in link) return GAVE_UP;
    try {
      return await within(ms, send(link), signal);
    } catch (error) {
      const refusal = refusalIn(error);
      if (refusal || isCancellation(error)) throw refusal ?? error;
      return GAVE_UP;
    }
  }

  private connect(): Promise<MessageConnection | Failure> {
    const { socket: address } = this.entry;
    const problem = this.link ? undefined : privacyProblem(path.dirname(address));
    if (problem) return Promise.resolve({ dead: false, reason: `cannot be reached safely: ${problem}` });

    return (this.link ??= new Promise((resolve) => {
      const socket = (this.socket = net.connect(address));
      const forget = (): void => {
        if (this.socket === socket) this.link = undefined;
      };
      socket.on("close", forget).on("end", forget);
      socket.on("error", (error) => {
        forget();
        const dead = provesDeath(this.entry, error);
        resolve({
          dead,
          reason: `cannot be reached from here (${errorCode(error) ?? messageOf(error)}; a sandbox may block its socket)`,
        });
      });
      socket.on("connect", () => {
        const connection = connectionOver(socket, () => this.mount);
        connection.listen();
        resolve(connection);
      });
    }));
  }
}

interface Failure {
  readonly dead: boolean;
  readonly reason: string;
}
