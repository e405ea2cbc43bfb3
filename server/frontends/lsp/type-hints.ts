import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { InlayHint, InlayHintParams } from "vscode-languageserver";
import { isNamedBy } from "../../code/language-servers/language-server.ts";
import { OwnServers } from "../../code/language-servers/own-servers.ts";
import type { ServerState } from "../../code/language-servers/relay.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { orElse } from "../../platform/debug-log.ts";

const METHOD = "textDocument/inlayHint";
/** The anchors wait this long for a server that is slow. */
const WAIT_MS = 2000;
const POLL_MS = 25;

/** Helix shows the hints of one server alone. So beside the anchors we pass on those of our copy of the language's. */
export class TypeHints {
  private readonly parts: EditorParts;
  private readonly sources: readonly OwnServers[];

  /** Only the person's own look at a file starts one of `hintServers`, never an agent. */
  constructor(parts: EditorParts, editor: LspEditor, forAgents: OwnServers) {
    const { workspace } = parts;
    this.parts = parts;
    this.sources = [
      forAgents,
      new OwnServers(editor, () => ({ ...workspace.settings, languageServers: workspace.settings.hintServers })),
    ];
  }

  async hints({ textDocument, range }: InlayHintParams): Promise<InlayHint[]> {
    const { buffers, traits, workspace } = this.parts;
    const path = buffers.atUri(textDocument.uri)?.real;
    if (path === undefined || !traits.isHelix) return [];
    const isFor = (files: readonly string[] = []): boolean => isNamedBy(files, workspace.policy.roots, path);
    const servers = this.sources.find(({ configured }) => configured.some(({ files }) => isFor(files)));
    if (!servers) return [];
    const deadline = Date.now() + WAIT_MS;
    const ask = async (): Promise<InlayHint[]> => {
      await servers.startFor([path]);
      const list = async (): Promise<ServerState[]> => (await servers.list()).filter(({ files }) => isFor(files));
      while ((await list()).some(({ starting }) => starting) && Date.now() < deadline) await sleep(POLL_MS);
      const server = (await list()).find(({ offers }) => offers.includes(METHOD));
      const params = { textDocument: { uri: pathToFileURL(path).href }, range };
      const { result } = server ? await servers.request(server.id, METHOD, params) : {};
      return Array.isArray(result) ? result : [];
    };
    const hints = await within(WAIT_MS, ask()).catch(orElse([]));
    return hints === GAVE_UP ? [] : hints;
  }
}
