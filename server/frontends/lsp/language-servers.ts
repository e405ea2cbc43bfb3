import { pathToFileURL } from "node:url";
import type { Connection } from "vscode-languageserver";
import type { LspEditor } from "../../editors/lsp/lsp-editor.ts";
import {
  Diagnose,
  FindPlaces,
  Hover,
  knows,
  RenameSymbol,
  UpdateImports,
  updatesImportsOf,
} from "../../language-servers/calls.ts";
import type { Consultation } from "../../language-servers/consultation.ts";
import { diagnose } from "../../language-servers/diagnose.ts";
import { type FileEvent, TellServers } from "../../language-servers/file-calls.ts";
import { describeSymbol, findPlaces } from "../../language-servers/navigate.ts";
import { proposeImports, proposeRename, WILL_RENAME_FILES } from "../../language-servers/refactor.ts";
import type { Relay, ServerState } from "../../language-servers/relay.ts";
import { Roster } from "../../language-servers/roster.ts";
import { PATIENCE_MS, TimeLimit } from "../../language-servers/time-limit.ts";
import { swallow } from "../../platform/debug-log.ts";

const CHANGE_TYPES = { created: 1, changed: 2, deleted: 3 };

/** Lends agents the editor's other language servers, through its plugin. `publish` tells them of a new offer. */
export function serveLanguageServers(connection: Connection, editor: LspEditor, publish: () => void): void {
  const roster = new Roster(editor, relayOver(connection));
  const patiently =
    <Params, Result>(work: (consultation: Consultation, params: Params) => Promise<Result>) =>
    (params: Params, signal: AbortSignal): Promise<Result> =>
      roster.consult(new TimeLimit(PATIENCE_MS, signal), (consultation) => work(consultation, params));

  editor.serve(Diagnose, (params, signal) =>
    roster.consult(new TimeLimit(params.waitMs, signal), (consultation) => diagnose(consultation, params)),
  );
  editor.serve(FindPlaces, patiently(findPlaces));
  editor.serve(Hover, patiently(describeSymbol));
  editor.serve(RenameSymbol, patiently(proposeRename));
  editor.serve(UpdateImports, patiently(proposeImports));

  let offers = new Set<string>();
  roster.on("refresh", () => {
    const [earlier, now] = [offers, offersOf(roster)];
    if (now.size === earlier.size && [...now].every((name) => earlier.has(name))) return;
    offers = now;
    for (const name of [...earlier, TellServers.name]) editor.withdraw({ name });
    for (const name of now) editor.serve({ name }, async () => null);
    if (now.size > 0) editor.serve(TellServers, ({ files }) => tell(roster, files));
    publish();
  });

  const refresh = (): void => void roster.refresh().catch(swallow);
  connection.onNotification("hashline/didChangeServers", refresh);
  connection.onNotification(
    "hashline/didPublishDiagnostics",
    ({ server, params }: { server: string; params: unknown }) => void roster.takePush(server, params).catch(swallow),
  );
  refresh();
}

function offersOf({ all }: Roster): Set<string> {
  const offers = all.flatMap(({ kinds, state }) => [
    ...kinds.map(knows),
    ...(state.starting || state.offers.includes(WILL_RENAME_FILES) ? kinds.map(updatesImportsOf) : []),
  ]);
  return new Set(offers.map(({ name }) => name));
}

function relayOver(connection: Connection): Relay {
  return {
    list: async () => (await connection.sendRequest<{ servers: ServerState[] }>("hashline/servers", {})).servers,
    request: (server, method, params) => connection.sendRequest("hashline/serverRequest", { server, method, params }),
    notify: (server, method, params) => connection.sendRequest("hashline/serverNotify", { server, method, params }),
    lend: (server, open, close) => connection.sendRequest("hashline/serverLend", { server, open, close }),
  };
}

async function tell({ all, relay }: Roster, files: readonly FileEvent[]): Promise<null> {
  const telling = all.map(async (server) => {
    server.hasNewFiles ||= files.some(({ path, kind }) => kind === "created" && server.handles(path));
    const changes = files
      .filter(({ path }) => server.covers(path))
      .map(({ path, kind }) => ({ uri: pathToFileURL(path).href, type: CHANGE_TYPES[kind] }));
    if (changes.length > 0 && !server.state.starting)
      await relay.notify(server.state.id, "workspace/didChangeWatchedFiles", { changes });
  });
  await Promise.allSettled(telling);
  return null;
}
