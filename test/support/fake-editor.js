import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import { EXECUTABLE } from "./sandbox.js";

/**
 * An LSP client of the real server that behaves as a strict editor.
 * A test makes it misbehave by replacing one of its `on…` members.
 */
export class FakeEditor {
  buffers = new Map();
  /** Every notification and request from the server, as `{method, params}`. */
  received = [];
  onApplyEdit = (change) => this.apply(change);
  onQuestion = ({ actions }) => actions[0];
  onConfirm = () => ({ approved: true });
  onSave = ({ uri }) => (this.save(this.#nameOf(uri)), { saved: true });
  onAcceptDisk = ({ uri }) => this.request("hashline/settleDisk", { uri });
  onPing = () => [];
  configuration = null;

  /** `plugin` is `capabilities.experimental.hashline`; `command` stands in for `node EXECUTABLE --stdio`. */
  static async start(box, { settings, plugin, workspace, initialize, name = "Fake", command, spawn } = {}) {
    const editor = new FakeEditor(box, command ?? [process.execPath, EXECUTABLE, "--stdio"], spawn);
    editor.initialized = await editor.request("initialize", {
      processId: null,
      clientInfo: { name },
      workspaceFolders: [{ uri: box.uri("."), name: "work" }],
      initializationOptions: settings,
      capabilities: {
        workspace: { applyEdit: true, workspaceEdit: { documentChanges: true }, workspaceFolders: true, ...workspace },
        window: { showDocument: { support: true } },
        experimental: plugin && { hashline: plugin },
      },
      ...initialize,
    });
    editor.notify("initialized", {});
    await editor.settle();
    return editor;
  }

  constructor(box, [program, ...args], options) {
    this.box = box;
    this.server = box.spawn(program, args, options);
    this.server.stderr.pipe(process.stderr, { end: false });
    this.connection = createMessageConnection(
      new StreamMessageReader(this.server.stdout),
      new StreamMessageWriter(this.server.stdin),
    );
    this.server.on("close", () => this.connection.dispose());
    box.onDispose(() => this.connection.dispose());
    const answers = {
      "workspace/applyEdit": ({ edit }) => this.onApplyEdit(edit.documentChanges?.[0] ?? this.#versioned(edit.changes)),
      "workspace/configuration": ({ items }) => items.map(() => this.configuration),
      "workspace/workspaceFolders": () => this.onPing(),
      "window/showMessageRequest": (params) => this.onQuestion(params),
      "window/showDocument": () => ({ success: true }),
      "hashline/confirm": (params) => this.onConfirm(params),
      "hashline/acceptDisk": (params) => this.onAcceptDisk(params),
      "hashline/save": (params) => this.onSave(params),
    };
    this.connection.onNotification((method, params) => void this.received.push({ method, params }));
    this.connection.onRequest(async (method, params) => {
      this.received.push({ method, params });
      return (await answers[method]?.(params)) ?? null;
    });
    this.connection.listen();
  }

  request = (method, ...rest) => this.connection.sendRequest(method, ...rest);
  notify = (method, params) => void this.connection.sendNotification(method, params).catch(() => {});
  /** Resolves once the server has handled all that was sent before. */
  settle = () => this.request("textDocument/codeLens", { textDocument: { uri: "untitled:" } });
  sent = (method) => this.received.filter((message) => message.method === method).map(({ params }) => params);

  read = (path, more) => this.request("hashline/read", { path, ...more });
  edit = (path, ops, more) => this.request("hashline/edit", { path, ops, ...more });
  batch = (files, more) =>
    this.request("hashline/edit", { files: Object.entries(files).map(([path, ops]) => ({ path, ops })), ...more });
  grep = (pattern, more) => this.request("hashline/grep", { pattern, ...more });
  write = (path, text, more) => this.request("hashline/write", { path, text, ...more });
  undo = (params = {}) => this.request("hashline/undo", params);
  command = (command, ...args) => this.request("workspace/executeCommand", { command, arguments: args });

  text = (name) => this.buffers.get(name).text;

  open(name, text = this.box.text(name), { uri = this.box.uri(name), version = 1 } = {}) {
    this.buffers.set(name, { uri, text, version });
    this.notify("textDocument/didOpen", { textDocument: { uri, languageId: "plaintext", version, text } });
    return { uri };
  }

  /** Replaces the whole text. */
  type(name, text) {
    this.#report(name, text, [{ text }]);
  }

  /** Applies TextEdits, and reports them incrementally. */
  change(name, edits) {
    const contentChanges = edits.toReversed().map(({ range, newText }) => ({ range, text: newText }));
    this.#report(name, applyEdits(this.text(name), edits), contentChanges);
  }

  apply({ textDocument: { uri, version }, edits }) {
    const name = this.#nameOf(uri);
    if (this.buffers.get(name)?.version !== version) return { applied: false, failureReason: "stale version" };
    this.change(name, edits);
    return { applied: true };
  }

  save(name) {
    this.box.write(name, this.text(name));
    this.notify("textDocument/didSave", { textDocument: { uri: this.buffers.get(name).uri } });
  }

  close(name) {
    this.notify("textDocument/didClose", { textDocument: { uri: this.buffers.get(name).uri } });
    this.buffers.delete(name);
  }

  #versioned(changes) {
    const [[uri, edits]] = Object.entries(changes);
    return { textDocument: { uri, version: this.buffers.get(this.#nameOf(uri)).version }, edits };
  }

  #nameOf(uri) {
    return [...this.buffers].find(([, buffer]) => buffer.uri === uri)?.[0];
  }

  #report(name, text, contentChanges) {
    const buffer = Object.assign(this.buffers.get(name), { text });
    this.notify("textDocument/didChange", {
      textDocument: { uri: buffer.uri, version: ++buffer.version },
      contentChanges,
    });
  }
}

/** As real editors do it: lines end at LF only. The edits must be in order and must not overlap. */
export function applyEdits(text, edits) {
  let [line, lineStart] = [0, 0];
  const offsetOf = (position) => {
    for (; line < position.line; line++) lineStart = text.indexOf("\n", lineStart) + 1 || text.length;
    return lineStart + position.character;
  };
  let [result, done] = ["", 0];
  for (const { range, newText } of edits) {
    if (range.start.line < line || offsetOf(range.start) < done)
      throw new Error("The edits overlap or are out of order");
    result += text.slice(done, offsetOf(range.start)) + newText;
    done = offsetOf(range.end);
  }
  return result + text.slice(done);
}
