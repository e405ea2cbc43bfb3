import type { Editor, EditorCall } from "../../editors/editor.ts";
import { Diagnose, FindPlaces, Hover, knows, RenameSymbol, UpdateImports, updatesImportsOf } from "./calls.ts";
import type { Query } from "./query.ts";
import { diagnose } from "./diagnose.ts";
import { TellServers } from "./file-calls.ts";
import { kindsNamedBy } from "./language-server.ts";
import { describeSymbol, findPlaces } from "./navigate.ts";
import { proposeImports, proposeRename, WILL_RENAME_FILES } from "./refactor.ts";
import type { ServerList } from "./server-list.ts";
import { PATIENCE_MS, TimeLimit } from "./time-limit.ts";

export interface Lender extends Editor {
  serve<Params, Result>(
    call: EditorCall<Params, Result>,
    handler: (params: Params, signal: AbortSignal) => Promise<Result>,
  ): void;
  withdraw(call: { name: string }): void;
}

/** Offers agents the server list's servers. `publish` tells them of a new offer. */
export function lendServers(serverList: ServerList, lender: Lender, publish: () => void): void {
  const servePatiently = <Params extends { path: string } | { from: string }, Result>(
    call: EditorCall<Params, Result>,
    work: (query: Query, params: Params) => Promise<Result>,
  ): void =>
    lender.serve(call, (params, signal) => {
      const about = { paths: ["path" in params ? params.path : params.from], looksAtDisk: true };
      return serverList.query(new TimeLimit(PATIENCE_MS, signal), about, (query) => work(query, params));
    });
  servePatiently(FindPlaces, findPlaces);
  servePatiently(Hover, describeSymbol);
  servePatiently(RenameSymbol, proposeRename);
  servePatiently(UpdateImports, proposeImports);
  lender.serve(Diagnose, async (params, signal) => {
    const about = { paths: params.paths, looksAtDisk: params.since === undefined };
    const diagnosis = await serverList.query(new TimeLimit(params.waitMs, signal), about, (query) =>
      diagnose(query, params),
    );
    return { ...diagnosis, failures: serverList.own.takeFailures() };
  });

  let offers = new Set<string>();
  const offerAnew = (): void => {
    const [earlier, now] = [offers, offersOf(serverList)];
    if (now.size === earlier.size && [...now].every((name) => earlier.has(name))) return;
    offers = now;
    for (const name of [...earlier, TellServers.name]) lender.withdraw({ name });
    for (const name of now) lender.serve({ name }, async () => null);
    if (now.size > 0) lender.serve(TellServers, async ({ files }) => (await serverList.tell(files), null));
    publish();
  };
  serverList.on("refresh", offerAnew);
  offerAnew();
}

function offersOf({ all, own }: ServerList): Set<string> {
  const unstarted = own.configured.flatMap(({ files }) => kindsNamedBy(files));
  const offers = all.flatMap(({ kinds, state }) => [
    ...kinds.map(knows),
    ...(state.starting || state.offers.includes(WILL_RENAME_FILES) ? kinds.map(updatesImportsOf) : []),
  ]);
  return new Set([...offers, ...unstarted.map(knows), ...unstarted.map(updatesImportsOf)].map(({ name }) => name));
}
