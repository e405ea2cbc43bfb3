import fs from "node:fs";
import { pathToFileURL } from "node:url";
import type { Context } from "../apply/context.ts";
import { recover } from "../apply/undo/recovery.ts";
import { pathAfter, pathBefore } from "../history/record.ts";
import type { ChangeLog } from "../store/change-log.ts";
import { dropRecords } from "../store/dropping.ts";
import { logged } from "../platform/debug-log.ts";
import { asRefusal } from "../platform/system-error.ts";
import { comment, listComments } from "./comments.ts";
import { Desk } from "./desk.ts";
import { keep } from "./keep.ts";
import { Ledger } from "./ledger.ts";
import { listChanges, listTurns, originalOf } from "./lists.ts";
import { type ParamsOf, parseParams, type PersonsRequest } from "./params.ts";
import { Present } from "./present.ts";
import { restore } from "./restore.ts";
import { clearBeside, type Retention } from "./retention.ts";
import { revert } from "./revert.ts";
import { viewOf } from "./view.ts";

export interface ReviewParts {
  readonly log: ChangeLog;
  readonly retention: Retention;
  readonly contextFor: (signal: AbortSignal) => Context;
  readonly uriOf?: (path: string) => string | undefined;
}

/** The person's requests, which no agent has a tool for. Params are as they came off the wire. */
export const PERSONS_REQUESTS = {
  changes: request("changes", listChanges),
  view: request("view", viewOf),
  original: request("original", originalOf),
  turns: request("turns", listTurns),
  keep: request("keep", keep),
  revert: request("revert", revert),
  restore: request("restore", restore),
  comment: request("comment", comment),
  comments: request("comments", listComments),
};

function request<Name extends PersonsRequest, Result>(
  name: Name,
  run: (desk: Desk, params: ParamsOf<Name>) => Promise<Result>,
): (desk: Desk, params: unknown) => Promise<Result> {
  return (desk, params) => logged(name, async () => run(desk, parseParams(name, params)));
}

export const isPersonsRequest = (name: string): name is keyof typeof PERSONS_REQUESTS =>
  Object.hasOwn(PERSONS_REQUESTS, name);

/** What agents changed under this process's roots. Every process that asks gets the same, from the log. */
export class Review {
  private readonly parts: ReviewParts;
  private readonly ledger: Ledger;
  private readonly present: Present;

  constructor(parts: ReviewParts) {
    this.parts = parts;
    this.ledger = new Ledger(parts.log);
    this.present = new Present(this.ledger.committed);
  }

  /** Runs work on the list as it is now. One at a time, so that each sees what the one before did. */
  withDesk<T>(
    signal: AbortSignal,
    work: (desk: Desk) => T | Promise<T>,
    { recovers } = { recovers: true },
  ): Promise<T> {
    const { ledger, present, parts } = this;
    const context = parts.contextFor(signal);
    return context.mutex
      .run(["review\0"], async () => {
        const recovered = recovers ? await recover(context) : [];
        const scope = await context.openScope();
        await parts.retention.enforce(scope.settings);
        const { policy } = scope.rules;
        // With no root, the files that count are those that are open, which may change.
        const covers = (path: string): boolean => policy.roots.length === 0 || policy.covers(path);
        ledger.catchUp({ key: JSON.stringify([policy.roots, policy.rules.allowPaths]), covers });
        return work(
          new Desk({
            context,
            scope,
            ledger,
            present,
            recovered,
            uriOf: (path) => parts.uriOf?.(path) ?? pathToFileURL(path).href,
          }),
        );
      })
      .catch((error: unknown) => Promise.reject(asRefusal(error)));
  }
}

/** Deletes all that is stored of the files under the roots, denied ones too. */
export function forget({ context: { log, seen }, ledger, scope }: Desk): { forgotten: number } {
  const covers = (path: string): boolean => scope.rules.policy.covers(path);
  const records = ledger.records.filter(
    ({ act, files }) =>
      files.some((file) => covers(pathBefore(file)) || covers(pathAfter(file))) ||
      (act.kind === "prompt" && covers(act.project)) ||
      (act.kind === "drop" && act.unreviewed.some(covers)),
  );
  dropRecords(
    log,
    records.map(({ id }) => id),
    { unreviewed: [], damagedBefore: Infinity },
  );
  for (const root of scope.rules.policy.roots)
    if (seen) fs.rmSync(seen.locate(`${root}/any`).folder, { recursive: true, force: true });
  clearBeside(log, covers);
  return { forgotten: records.length };
}
