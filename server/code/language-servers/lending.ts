import type { Editor, EditorCall } from "../../editors/editor.ts";
import { Diagnose, FindPlaces, Hover, knows, RenameSymbol, UpdateImports, updatesImportsOf } from "./calls.ts";
import type { Consultation } from "./consultation.ts";
import { diagnose } from "./diagnose.ts";
import { TellServers } from "./file-calls.ts";
import { kindsNamedBy } from "./file-globs.ts";
import { describeSymbol, findPlaces } from "./navigate.ts";
import { proposeImports, proposeRename, WILL_RENAME_FILES } from "./refactor.ts";
import type { Roster } from "./roster.ts";
import { PATIENCE_MS, TimeLimit } from "./time-limit.ts";

export interface Lender extends Editor {
  serve<Params, Result>(
    call: EditorCall<Params, Result>,
    handler: (params: Params, signal: AbortSignal) => Promise<Result>,
  ): void;
  withdraw(call: { name: string }): void;
}

/** Offers agents the roster's servers. `publish` tells them of a new offer. */
export function lendServers(roster: Roster, lender: Lender, publish: () => void): void {
  const patiently =
    <Params, Result>(
      work: (consultation: Consultation, params: Params) => Promise<Result>,
      pathOf: (params: Params) => string,
    ) =>
    (params: Params, signal: AbortSignal): Promise<Result> =>
      roster.consult(
        new TimeLimit(PATIENCE_MS, signal),
        { paths: [pathOf(params)], looksAtDisk: true },
        (consultation) => work(consultation, params),
      );

  lender.serve(Diagnose, async (params, signal) => {
    const about = { paths: params.paths, looksAtDisk: params.since === undefined };
    const diagnosis = await roster.consult(new TimeLimit(params.waitMs, signal), about, (consultation) =>
      diagnose(consultation, params),
    );
    return { ...diagnosis, failures: roster.own.takeFailures() };
  });
  lender.serve(
    FindPlaces,
    patiently(findPlaces, ({ path }) => path),
  );
  lender.serve(
    Hover,
    patiently(describeSymbol, ({ path }) => path),
  );
  lender.serve(
    RenameSymbol,
    patiently(proposeRename, ({ path }) => path),
  );
  lender.serve(
    UpdateImports,
    patiently(proposeImports, ({ from }) => from),
  );

  let offers = new Set<string>();
  const offerAnew = (): void => {
    const [earlier, now] = [offers, offersOf(roster)];
    if (now.size === earlier.size && [...now].every((name) => earlier.has(name))) return;
    offers = now;
    for (const name of [...earlier, TellServers.name]) lender.withdraw({ name });
    for (const name of now) lender.serve({ name }, async () => null);
    if (now.size > 0) lender.serve(TellServers, async ({ files }) => (await roster.tell(files), null));
    publish();
  };
  roster.on("refresh", offerAnew);
  offerAnew();
}

function offersOf({ all, own }: Roster): Set<string> {
  const unstarted = own.configured.flatMap(({ files }) => kindsNamedBy(files));
  const offers = all.flatMap(({ kinds, state }) => [
    ...kinds.map(knows),
    ...(state.starting || state.offers.includes(WILL_RENAME_FILES) ? kinds.map(updatesImportsOf) : []),
  ]);
  return new Set([...offers, ...unstarted.map(knows), ...unstarted.map(updatesImportsOf)].map(({ name }) => name));
}
