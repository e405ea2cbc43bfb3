import {
  type CancellationToken,
  type CodeAction,
  createConnection,
  DidChangeWorkspaceFoldersNotification,
  ErrorCodes,
  type InitializeParams,
  ResponseError,
} from "vscode-languageserver/node";
import { answer } from "../../platform/json-rpc.ts";
import { WholeMessageWriter } from "../../platform/message-writer.ts";
import { NAME, VERSION } from "../../platform/version.ts";
import { CAPABILITIES } from "./capabilities.ts";
import { Lifetime, LingeringReader } from "./lifetime.ts";
import type { Session } from "./session.ts";
import { orElse } from "../../platform/debug-log.ts";

/** Wiring only. The editor waits for the reply to `initialize`, so all the rest is loaded after it. */
export function serveLsp(): void {
  const connection = createConnection(new LingeringReader(process.stdin), new WholeMessageWriter(process.stdout));
  const lifetime = new Lifetime(process.stdin, process.stdout);
  let initialize: InitializeParams | undefined;
  let loading: Promise<Session> | undefined;

  /** Callbacks on one promise run in order, so messages that arrive during the load keep theirs. */
  const withSession = <T>(handler: (session: Session) => T | Promise<T>): Promise<T> => {
    const params = initialize;
    if (!params) return Promise.reject(new ResponseError(ErrorCodes.ServerNotInitialized, "Send initialize first."));
    loading ??= import("./session.ts").then(({ Session }) => new Session(connection, params));
    return loading.then(handler);
  };
  const on =
    <Params, T>(handler: (session: Session, params: Params) => T) =>
    (params: Params): Promise<T> =>
      withSession((session) => handler(session, params));
  const serve = (method: string, params: unknown, token: CancellationToken): Promise<unknown> =>
    lifetime.run(() => withSession((session) => session.answer(method, params, token)));

  connection.onInitialize((params) => {
    initialize ??= params;
    // Only now, because the library has just put in a handler of its own.
    connection.onNotification(
      DidChangeWorkspaceFoldersNotification.type,
      on((session, { event }) => session.changeFolders(event)),
    );
    return { capabilities: CAPABILITIES, serverInfo: { name: NAME, version: VERSION } };
  });
  connection.onInitialized(on((session) => session.start()));
  connection.onShutdown(() => lifetime.shutDown().then(on((session) => session.stop())));
  connection.onDidChangeConfiguration(on((session, params) => session.reconfigure(params?.settings)));

  connection.onDidOpenTextDocument(on(({ buffers }, { textDocument }) => buffers.open(textDocument)));
  connection.onDidChangeTextDocument(
    on(({ buffers }, { textDocument: { uri, version }, contentChanges }) =>
      buffers.update(uri, (buffer) => buffer.change(contentChanges, version)),
    ),
  );
  connection.onDidSaveTextDocument(on(({ buffers }, { textDocument }) => buffers.saved(textDocument.uri)));
  connection.onDidCloseTextDocument(on(({ buffers }, { textDocument }) => buffers.close(textDocument.uri)));
  connection.onNotification(
    "hashline/didChangeModified",
    on(({ buffers }, { uri, modified }: { uri: string; modified: boolean }) =>
      buffers.update(uri, (buffer) => buffer.reportModified(modified)),
    ),
  );
  connection.onNotification(
    "hashline/didChangeBusy",
    on(({ pulse }, { busy }: { busy: boolean }) => void (pulse.isBusy = busy)),
  );

  connection.onCodeLens(on(({ anchors }, params) => anchors.lenses(params)));
  connection.languages.inlayHint.on((params) =>
    withSession(async ({ anchors, typeHints }) => [...anchors.hints(params), ...(await typeHints.hints(params))]),
  );
  connection.onCodeAction((params, token) =>
    withSession(async ({ review, buffers, anchors, selections }) => {
      const others = [anchors, selections].flatMap((source) => source.actions(params));
      const path = buffers.atUri(params.textDocument.uri)?.real;
      // A request for certain kinds, such as fixes on save, is not for us.
      if (path === undefined || params.context?.only?.length) return others;
      const own = await answer(token, (signal) => review.actions(signal, path, params)).catch(orElse([]));
      // Enter takes the first action, which on an ordinary line must change nothing.
      const isLast = ({ command }: CodeAction): number => Number(command?.command === "hashline.restore");
      return [...own, ...others].toSorted((a, b) => isLast(a) - isLast(b));
    }),
  );
  connection.onExecuteCommand(({ command, arguments: args }, token) => serve(command, args?.[0], token));
  connection.onRequest((method, params, token) =>
    method.startsWith("hashline/")
      ? serve(method, params, token)
      : new ResponseError(ErrorCodes.MethodNotFound, `There is no request ${method}.`),
  );
  connection.listen();
}
