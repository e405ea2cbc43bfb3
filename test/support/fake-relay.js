import { FakeEditor } from "./fake-editor.js";

const NOT_FOUND = { error: { code: -32601, message: "Unhandled method" } };

/** A fake editor whose plugin relays to one scripted language server, for the ways in which real ones go wrong. */
export class FakeRelay {
  /** By method. Each gives `{result}` or `{error}`. */
  answers = {};
  /** Overrides what the plugin says of the server. */
  state = {};
  /** The text of each closed file that is on loan, by URI. */
  loans = new Map();
  /** Every message that was relayed, as `{method, params}`. */
  relayed = [];
  listings = 0;
  /** Called whenever the plugin would send the server its pending changes. */
  onFlush = () => {};

  static async start(box, open, options) {
    const editor = await FakeEditor.start(box, { plugin: { servers: true, save: true }, ...options });
    for (const name of open) editor.open(name);
    const relay = new FakeRelay(editor);
    await relay.announce();
    return relay;
  }

  constructor(editor) {
    this.editor = editor;
    const { connection } = editor;
    connection.onRequest("hashline/servers", () => {
      this.listings++;
      this.onFlush();
      return { servers: this.state ? [{ ...this.#describe(), ...this.state }] : [] };
    });
    connection.onRequest("hashline/serverRequest", ({ method, params }) => {
      this.relayed.push({ method, params });
      return this.answers[method]?.(params) ?? NOT_FOUND;
    });
    connection.onRequest("hashline/serverNotify", ({ method, params }) => this.relayed.push({ method, params }));
    connection.onRequest("hashline/serverLend", ({ open, close }) => {
      for (const uri of close) this.loans.delete(uri);
      for (const { uri, text } of open) this.loans.set(uri, text);
      return null;
    });
  }

  /** Tells our server that the list has changed, and waits until it has taken that in. */
  async announce() {
    this.editor.notify("hashline/didChangeServers", {});
    await this.editor.settle();
    await this.editor.settle();
  }

  /** The text that the server has open. */
  textAt = (uri) => this.loans.get(uri) ?? [...this.editor.buffers.values()].find((each) => each.uri === uri)?.text;

  push = (params) => this.editor.notify("hashline/didPublishDiagnostics", { server: "1", params });

  #describe() {
    return {
      id: "1",
      name: "scripted",
      roots: [this.editor.box.uri(".")],
      starting: false,
      busy: false,
      encoding: "utf-16",
      offers: ["definition", "references", "hover", "rename"].map((name) => `textDocument/${name}`),
      commands: [],
      documents: [...this.editor.buffers.values()]
        .filter(({ uri }) => /\.(?:x|js)$/.test(uri))
        .map(({ uri, version }) => ({ uri, version, languageId: "x" })),
    };
  }
}

export const rangeAt = (line, from, to) => ({
  start: { line: line - 1, character: from },
  end: { line: line - 1, character: to },
});

/** An error for each line that says "bad", and a warning for each that says "odd". */
export const faultsIn = (text) =>
  text
    .split("\n")
    .flatMap((message, i) =>
      /bad|odd/.test(message)
        ? [{ range: rangeAt(i + 1, 0, 1), message, severity: message.includes("bad") ? 1 : 2 }]
        : [],
    );
