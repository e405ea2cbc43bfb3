import type { Connection } from "vscode-languageserver";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { PUSH } from "../../code/language-servers/language-server.ts";
import { lendServers } from "../../code/language-servers/lending.ts";
import { OwnServers } from "../../code/language-servers/own-servers.ts";
import type { Relay, ServerState } from "../../code/language-servers/relay.ts";
import { ServerList } from "../../code/language-servers/server-list.ts";
import { swallow } from "../../platform/debug-log.ts";

interface Notice {
  readonly server: string;
  readonly method?: string;
  readonly params: unknown;
}

/** Lends agents the editor's other language servers, through its plugin, and those of `languageServers`. */
export function serveLanguageServers(
  { connection, traits, workspace }: EditorParts,
  editor: LspEditor,
  publish: () => void,
): ServerList {
  const serverList = new ServerList(
    editor,
    new OwnServers(editor, () => workspace.settings),
    traits.plugin.servers ? relayOver(connection) : undefined,
  );
  const refresh = (): void => void serverList.refresh().catch(swallow);
  let isLending = false;
  const follow = (): void => {
    if (isLending) return void serverList.emit("refresh");
    isLending = traits.plugin.servers === true || serverList.own.configured.length > 0;
    if (isLending) lendServers(serverList, editor, publish);
  };
  workspace.on("change", follow);
  follow();

  connection.onNotification("hashline/didChangeServers", refresh);
  for (const name of ["hashline/didPublishDiagnostics", "hashline/didNotify"])
    connection.onNotification(name, ({ server, method = PUSH, params }: Notice) =>
      serverList.takeNotice(server, method, params),
    );
  refresh();
  return serverList;
}

function relayOver(connection: Connection): Relay {
  return {
    list: async () => (await connection.sendRequest<{ servers: ServerState[] }>("hashline/servers", {})).servers,
    request: (server, method, params) => connection.sendRequest("hashline/serverRequest", { server, method, params }),
    notify: (server, method, params) => connection.sendRequest("hashline/serverNotify", { server, method, params }),
    lend: (server, open, close) => connection.sendRequest("hashline/serverLend", { server, open, close }),
  };
}
