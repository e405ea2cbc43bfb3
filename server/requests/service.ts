import { randomUUID } from "node:crypto";
import type { Context, State } from "../apply/context.ts";
import { LateProblems } from "../apply/diagnostics/late.ts";
import type { StandIn } from "../code/language-servers/stand-in.ts";
import { OwnEdits } from "../apply/own-edits.ts";
import type { Editors } from "../editors/editor.ts";
import { openScope } from "../editors/scope.ts";
import { DEFAULT_FORMAT, FORMATS } from "../anchors/formats/table.ts";
import { ChangeLog } from "../store/change-log.ts";
import { Mailbox } from "../store/mailbox.ts";
import { SeenStore } from "../store/seen-store.ts";
import { Store } from "../store/store.ts";
import { worktreeOf } from "../store/worktree.ts";
import { Disk } from "../platform/disk.ts";
import { logFolder } from "../platform/folders.ts";
import { KeyedMutex } from "../platform/keyed-mutex.ts";
import { Retention } from "../review/retention.ts";
import { Review, type ReviewParts } from "../review/review.ts";
import { moment } from "../anchors/clock.ts";
import { SeenGuard } from "../anchors/seen-guard.ts";

/** The product, without a front end. Agents' requests reach it through `dispatch`, and the person's through `review`. */
export interface Service {
  readonly state: State;
  readonly review: Review;
  readonly retention: Retention;
  /** Keeps this process's callers apart from those of others. */
  readonly connection: string;
  readonly startedAt: number;
}

export interface ServiceParts extends Pick<ReviewParts, "uriOf"> {
  readonly workspace: State["workspace"];
  readonly editors: Editors;
  readonly connection?: string;
  /** It may start the servers of `languageServers` itself. */
  readonly startsServers?: boolean;
  /** Null for a log that only this process has. */
  readonly store?: Store | null;
}

export function createService(parts: ServiceParts): Service {
  const { workspace, editors, uriOf, connection = randomUUID(), store = new Store(logFolder()) } = parts;
  const disk = new Disk();
  const log = new ChangeLog(store ?? undefined, () => workspace.policy.roots);
  let standIn: Promise<StandIn> | undefined;
  const state: State = {
    workspace,
    disk,
    log,
    seen: store ? new SeenStore((folder) => worktreeOf(folder, workspace.policy.roots)) : undefined,
    mailbox: store ? new Mailbox(store.folder) : undefined,
    guard: new SeenGuard(),
    ownEdits: new OwnEdits(),
    mutex: new KeyedMutex(),
    lateProblems: new LateProblems(),
    async openScope(hostRules) {
      const scope = await openScope(workspace.current(), disk, editors, hostRules);
      if (!parts.startsServers || scope.settings.languageServers.length === 0) return scope;
      standIn ??= import("../code/language-servers/stand-in.ts").then((part) => new part.StandIn(workspace));
      return { ...scope, standIn: (await standIn).beside(scope.editors) };
    },
  };
  const retention = new Retention(log);
  const contextFor = (signal: AbortSignal): Context => {
    const format = FORMATS[DEFAULT_FORMAT];
    return {
      ...state,
      caller: "",
      author: { caller: connection },
      run: connection,
      arrivedAt: moment(),
      format,
      signal,
    };
  };
  return {
    state,
    retention,
    connection,
    startedAt: Date.now(),
    review: new Review({ log, retention, contextFor, uriOf }),
  };
}
