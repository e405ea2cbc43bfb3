import type { ChildProcess } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import spawn from "cross-spawn";
import {
  createMessageConnection,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
} from "vscode-jsonrpc/node";
import type { ServerSetting } from "../../config/settings.ts";
import { swallow } from "../../platform/debug-log.ts";
import { WholeMessageWriter } from "../../platform/message-writer.ts";
import { NAME } from "../../platform/version.ts";
import type { Lines } from "../../text/lines.ts";
import { messageOf } from "../../text/refusal.ts";
import { kindOf } from "./calls.ts";
import { usualLanguageOf } from "./profiles.ts";
import type { ServerResponse, LentDocument, ServerState } from "./relay.ts";
import { ServerText } from "./server-text.ts";

const CAPABILITIES = {
  window: { workDoneProgress: true },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true },
    workspaceEdit: { documentChanges: true, resourceOperations: ["rename"], changeAnnotationSupport: {} },
    fileOperations: { willRename: true },
  },
  textDocument: {
    synchronization: { didSave: true },
    publishDiagnostics: { versionSupport: true },
    inlayHint: {},
    diagnostic: { dynamicRegistration: true },
    rename: { honorsChangeAnnotations: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
  },
};

const OFFERS = {
  "textDocument/definition": ["definitionProvider"],
  "textDocument/references": ["referencesProvider"],
  "textDocument/hover": ["hoverProvider"],
  "textDocument/inlayHint": ["inlayHintProvider"],
  "textDocument/rename": ["renameProvider"],
  "workspace/willRenameFiles": ["workspace", "fileOperations", "willRename"],
};

export interface ProcessEvents {
  onNotice(method: string, params: unknown): void;
  /** It did not start, or has ended unasked. */
  onFailure(reason: string): void;
}

/** A language server that we have started ourselves, and the part of an editor that it needs. */
export class ServerProcess {
  private readonly id: string;
  private readonly setting: ServerSetting;
  private readonly roots: readonly string[];
  private readonly child: ChildProcess;
  private readonly connection: MessageConnection;
  private readonly open = new Map<string, { version: number; lines: Lines }>();
  private readonly loans = new Set<string>();
  private readonly progress = new Set<unknown>();
  private initialized: unknown;
  private isStopped = false;

  constructor(id: string, setting: ServerSetting, roots: readonly string[], events: ProcessEvents) {
    const [program, ...args] = setting.command;
    [this.id, this.setting, this.roots] = [id, setting, roots];
    const child = (this.child = spawn(program!, args, {
      cwd: roots[0],
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    }));
    const connection = (this.connection = createMessageConnection(
      new StreamMessageReader(child.stdout!),
      new WholeMessageWriter(child.stdin!),
    ));
    const fail = (reason: string): void => {
      if (!this.isStopped) events.onFailure(`${this.name} ${reason}`);
      this.stop();
    };
    child.on("error", (error) => fail(`does not start (${error.message})`));
    child.on("exit", (status, signal) => fail(`has stopped (${signal ?? `status ${status}`})`));
    child.stdin!.on("error", () => {});
    process.once("exit", this.stop);

    connection.onRequest((method, params) => this.answer(method, params));
    connection.onNotification((method, params) => events.onNotice(method, params));
    connection.onUnhandledProgress((params) => {
      if (params.value?.kind === "begin") this.progress.add(params.token);
      if (params.value?.kind === "end") this.progress.delete(params.token);
      events.onNotice("$/progress", params);
    });
    connection.listen();
    // A pipe that is closed is reported by the process's own events, which say why.
    this.initialize().catch((error: unknown) => setTimeout(fail, 100, `does not start (${messageOf(error)})`).unref());
  }

  get name(): string {
    return path.basename(this.setting.command.findLast((word, i) => i === 0 || /\.[cm]?js$/.test(word))!);
  }

  get state(): ServerState {
    const capability = (...keys: string[]): unknown => valueAt(this.initialized, ["capabilities", ...keys]);
    const [product, commands] = [
      valueAt(this.initialized, ["serverInfo", "name"]),
      capability("executeCommandProvider", "commands"),
    ];
    return {
      id: this.id,
      name: typeof product === "string" ? product : this.name,
      otherNames: this.setting.command.map((word) => path.parse(word).name),
      files: this.setting.files,
      roots: this.roots.map((root) => pathToFileURL(root).href),
      starting: this.initialized === undefined,
      busy: this.progress.size > 0,
      encoding: "utf-16",
      offers: Object.entries(OFFERS).flatMap(([method, keys]) => (capability(...keys) ? method : [])),
      commands: Array.isArray(commands) ? commands.map(String) : [],
      documents: [...this.open].map(([file, { version }]) => ({
        uri: pathToFileURL(file).href,
        version,
        languageId: usualLanguageOf(kindOf(file)),
      })),
    };
  }

  /** Makes these the files that it has open, with these texts. */
  show(texts: ReadonlyMap<string, Lines>): void {
    if (this.initialized === undefined) return;
    for (const file of [...this.open.keys()].filter((each) => !texts.has(each))) {
      this.open.delete(file);
      this.notify("textDocument/didClose", { textDocument: { uri: pathToFileURL(file).href } });
    }
    for (const [file, lines] of texts) {
      const known = this.open.get(file);
      if (known?.lines.sameBytes(lines)) continue;
      const [uri, version] = [pathToFileURL(file).href, (known?.version ?? 0) + 1];
      const { text } = new ServerText(lines, { encoding: "utf-16", breaksAtSeparators: false });
      this.open.set(file, { version, lines });
      this.lend([], [uri]);
      if (known) this.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
      else
        this.notify("textDocument/didOpen", {
          textDocument: { uri, version, text, languageId: usualLanguageOf(kindOf(file)) },
        });
    }
  }

  lend(open: readonly LentDocument[], close: readonly string[]): void {
    for (const uri of close)
      if (this.loans.delete(uri)) this.notify("textDocument/didClose", { textDocument: { uri } });
    for (const textDocument of open) {
      this.loans.add(textDocument.uri);
      this.notify("textDocument/didOpen", { textDocument });
    }
  }

  async request(method: string, params: unknown): Promise<ServerResponse> {
    try {
      return {
        result: await (params === undefined
          ? this.connection.sendRequest(method)
          : this.connection.sendRequest(method, params)),
      };
    } catch (error) {
      return { error: { code: error instanceof ResponseError ? error.code : undefined, message: messageOf(error) } };
    }
  }

  notify(method: string, params: unknown): void {
    if (!this.isStopped) (async () => this.connection.sendNotification(method, params))().catch(swallow);
  }

  stop = (): void => {
    this.isStopped = true;
    process.off("exit", this.stop);
    this.connection.dispose();
    this.child.stdin!.end();
    this.child.kill();
  };

  private get folders(): object[] {
    return this.roots.map((root) => ({ uri: pathToFileURL(root).href, name: path.basename(root) }));
  }

  private async initialize(): Promise<void> {
    const { settings } = this.setting;
    const result = await this.connection.sendRequest("initialize", {
      processId: process.pid,
      clientInfo: { name: NAME },
      rootUri: pathToFileURL(this.roots[0]!).href,
      workspaceFolders: this.folders,
      capabilities: CAPABILITIES,
      initializationOptions: settings,
    });
    this.notify("initialized", {});
    this.notify("workspace/didChangeConfiguration", { settings: settings ?? {} });
    this.initialized = result ?? {};
  }

  private answer(method: string, params: unknown): unknown {
    if (method === "workspace/workspaceFolders") return this.folders;
    if (method === "workspace/applyEdit") return { applied: false };
    const items = method === "workspace/configuration" ? valueAt(params, ["items"]) : undefined;
    if (!Array.isArray(items)) return null;
    return items.map(
      ({ section }: { section?: string }) => valueAt(this.setting.settings, section ? section.split(".") : []) ?? null,
    );
  }
}

const valueAt = (value: unknown, keys: readonly string[]): unknown =>
  keys.reduce((found, key) => Reflect.get(Object(found), key), value);
