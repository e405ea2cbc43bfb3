import { randomBytes } from "node:crypto";
import { watchFile } from "node:fs";
import { pathToFileURL } from "node:url";
import {
  type CancellationToken,
  ConfigurationRequest,
  type Connection,
  DidChangeConfigurationNotification,
  type InitializeParams,
  MessageType,
  type WorkspaceFoldersChangeEvent,
} from "vscode-languageserver";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { BridgeHost } from "../../editors/bridge/host.ts";
import { answer } from "../../platform/json-rpc.ts";
import { createService, type Service } from "../../requests/service.ts";
import { within } from "../../platform/deadline.ts";
import { realPathOfUri } from "../../platform/paths.ts";
import { Workspace, type WorkspaceState } from "../../config/workspace.ts";
import { Anchors } from "./anchors.ts";
import { Buffers } from "../../editors/lsp/buffers.ts";
import { type ClientTraits, traitsOf } from "../../editors/lsp/client-traits.ts";
import { followFiles } from "./buffer-files.ts";
import { serveLanguageServers } from "./language-servers.ts";
import { Selections } from "./selection.ts";
import { TypeHints } from "./type-hints.ts";
import { runCommand } from "./commands.ts";
import { LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { EditorPulse } from "../../editors/lsp/editor-pulse.ts";
import { LspReview } from "./review.ts";
import { runRequest } from "./requests.ts";
import { Screen } from "../../editors/lsp/screen.ts";
import { swallow } from "../../platform/debug-log.ts";

const EDITOR_ANSWER_MS = 1000;

/** One editor's server, from `initialize` on: it puts the parts together and keeps them in step with the settings. */
export class Session {
  readonly traits: ClientTraits;
  readonly workspace: Workspace;
  readonly buffers: Buffers = new Buffers();
  readonly anchors: Anchors;
  readonly typeHints: TypeHints;
  readonly screen: Screen;
  readonly editor: LspEditor;
  readonly service: Service;
  readonly review: LspReview;
  readonly selections: Selections;
  readonly pulse: EditorPulse;
  /** Pending while the editor is being asked for its settings, which a request must not run ahead of. */
  private configuring: Promise<unknown> | undefined;
  private readonly connection: Connection;
  private readonly bridge: BridgeHost;
  private readonly discovery: Discovery;
  private folderUris: string[];
  private shown: WorkspaceState | undefined;
  private isStarted = false;

  constructor(connection: Connection, params: InitializeParams) {
    const id = randomBytes(6).toString("hex");
    const { workspaceFolders, rootUri, rootPath } = params;
    const root = rootUri ?? (rootPath ? pathToFileURL(rootPath).href : undefined);
    this.connection = connection;
    this.folderUris = workspaceFolders?.length ? workspaceFolders.map(({ uri }) => uri) : root ? [root] : [];
    this.traits = traitsOf(params);
    this.workspace = new Workspace(this.roots());
    this.workspace.configure(
      "initializationOptions",
      sectionOf(params.initializationOptions) ?? params.initializationOptions,
    );
    this.anchors = new Anchors(this.buffers, this.workspace, this.traits);
    this.screen = new Screen(connection, this.traits, id);
    const { traits, workspace, buffers, screen } = this;
    const parts = { connection, traits, workspace, buffers, screen };
    this.editor = new LspEditor(parts);
    this.discovery = new Discovery({ id, editor: this.editor });
    this.service = createService({
      workspace: this.workspace,
      editors: this.discovery,
      uriOf: (path) => buffers.shownAt(path)?.uri,
    });
    this.review = new LspReview(parts, this.editor, this.service);
    this.selections = new Selections(parts, this.editor);
    const watch = followFiles(parts, this.editor);
    this.editor.followRenames = () => watch.followUnsaved();
    buffers.on("didSave", () => screen.noteWarningRead());
    this.pulse = new EditorPulse(connection, traits);
    this.bridge = new BridgeHost({
      id,
      editor: this.editor,
      pingEditor: async () => (await this.pulse.ping()) ?? this.editor.whyUnreachable(),
      onProblem: (message) => this.screen.say(message, MessageType.Warning),
    });
    const serverList = serveLanguageServers(parts, this.editor, () => this.bridge.publish());
    this.typeHints = new TypeHints(parts, this.editor, serverList.own);
  }

  /** `name` is a request, such as "hashline/read", or a command, such as "hashline.read". */
  async answer(name: string, params: unknown, token: CancellationToken): Promise<unknown> {
    if (this.configuring) await this.configuring;
    if (!name.includes("/")) this.screen.noteWarningRead();
    return answer(token, (signal) =>
      name.includes("/") ? runRequest(this, name, params, signal) : runCommand(this, name, params, signal),
    );
  }

  start(): void {
    if (this.isStarted) return;
    this.isStarted = true;
    process.once("exit", () => this.stop());
    this.buffers.on("change", () => this.bridge.publish());
    this.workspace.on("change", (state) => this.follow(state));
    watchFile(this.workspace.configFile.path, { persistent: false, interval: 1000 }, () => this.workspace.current());
    this.follow(this.workspace.current());
    this.reconfigure(undefined);
    if (this.traits.registersForSettings)
      this.connection.client.register(DidChangeConfigurationNotification.type, { section: "hashline" }).catch(swallow);
    // Clears the entries of editors that crashed.
    void this.discovery.discover(this.workspace.policy.roots);
  }

  stop(): void {
    this.workspace.removeAllListeners("change");
    this.bridge.stop();
  }

  /** Some editors push their settings with the notification, and others expect to be asked. */
  reconfigure(pushed: unknown): void {
    const section = sectionOf(pushed);
    if (section !== undefined) this.workspace.configure("the hashline settings", section);
    else if (this.traits.hasConfiguration) {
      const asking = this.connection.sendRequest(ConfigurationRequest.type, { items: [{ section: "hashline" }] });
      const applied = asking
        .then(([settings]) => this.workspace.configure("the hashline settings", settings))
        .catch(swallow);
      const configuring = within(EDITOR_ANSWER_MS, applied).then(() => {
        if (this.configuring === configuring) this.configuring = undefined;
      });
      this.configuring = configuring;
    }
  }

  changeFolders({ added, removed }: WorkspaceFoldersChangeEvent): void {
    const gone = new Set(removed.map(({ uri }) => realPathOfUri(uri)));
    this.folderUris = [
      ...this.folderUris.filter((uri) => !gone.has(realPathOfUri(uri))),
      ...added.map(({ uri }) => uri),
    ];
    this.workspace.setRoots(this.roots());
  }

  private roots(): string[] {
    return [...new Set(this.folderUris.flatMap((uri) => realPathOfUri(uri) ?? []))];
  }

  private follow(state: WorkspaceState): void {
    const [earlier, { settings, problems }] = [this.shown, state];
    this.shown = state;
    if (settings.bridge) this.bridge.start();
    else this.bridge.stop();
    if (earlier) this.bridge.publish();
    for (const problem of problems)
      if (!earlier?.problems.includes(problem)) this.screen.say(problem, MessageType.Warning);
    if (earlier?.policy.roots.join() === state.policy.roots.join()) this.review.refresh("all");
    else this.review.greet();

    const refresh = (method: string): void => void this.connection.sendRequest(method).catch(swallow);
    if (earlier && earlier.settings.codeLens !== settings.codeLens && this.traits.refreshesLenses)
      refresh("workspace/codeLens/refresh");
    if (earlier && earlier.settings.inlayHints !== settings.inlayHints && this.traits.refreshesHints)
      refresh("workspace/inlayHint/refresh");
  }
}

const sectionOf = (settings: unknown): unknown =>
  typeof settings === "object" && settings !== null && "hashline" in settings ? settings.hashline : undefined;
