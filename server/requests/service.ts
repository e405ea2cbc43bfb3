import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Context, State } from "../apply/context.ts";
import { LateProblems } from "../apply/diagnostics/late.ts";
import type { LocalServers } from "../code/language-servers/local-servers.ts";
import { OwnEdits } from "../apply/own-edits.ts";
import type { Editors } from "../editors/editor.ts";
import { openScope } from "../editors/scope.ts";
import { DEFAULT_FORMAT, FORMATS } from "../anchors/formats/table.ts";
import { Policy } from "../config/policy.ts";
import { type DeniedFiles, deniedFiles } from "../hosts/denied-files.ts";
import { swallow } from "../platform/debug-log.ts";
import { Histories } from "../store/histories.ts";
import { tidy } from "../store/retention.ts";
import type { StoredHistory } from "../store/stored-history.ts";
import { SeenStore } from "../store/seen-store.ts";
import { type Worktree, worktreeOf } from "../store/worktree.ts";
import { Disk } from "../platform/disk.ts";
import { KeyedMutex } from "../platform/keyed-mutex.ts";
import { Review, type ReviewSource } from "../review/review.ts";
import { moment } from "../anchors/clock.ts";
import { SeenGuard } from "../anchors/seen-guard.ts";
import { openCommands } from "../capture/watch-state.ts";
import { hasEdit } from "../history/file.ts";
import { isPending } from "../history/operation.ts";
import { getOrMake } from "../text/maps.ts";

/** The product, without a front end. Agents' requests reach it through `dispatch`, and the person's through `review`. */
export interface Service {
  readonly state: State;
  readonly review: Review;
  /** Writes checkpoints and keeps to the limits, when that is due. It never fails. */
  readonly tidy: () => Promise<unknown>;
  /** Keeps this process's callers apart from those of others. */
  readonly connection: string;
  readonly startedAt: number;
}

export interface ServiceParts extends Pick<ReviewSource, "uriOf"> {
  readonly workspace: State["workspace"];
  readonly editors: Editors;
  readonly connection?: string;
  /** It may start the servers of `languageServers` itself. */
  readonly startsServers?: boolean;
  /** Where histories are stored, if not in the person's state folder. Seen rows are then this process's alone. */
  readonly locate?: typeof worktreeOf;
}

export function createService(parts: ServiceParts): Service {
  const { workspace, editors, uriOf, connection = randomUUID(), locate } = parts;
  const disk = new Disk();
  // A rule that is missed meanwhile purges its copies once it is seen.
  const rules = new LRUCache<string, DeniedFiles>({ max: 100, ttl: 1000, ttlResolution: 0 });
  const deniedIn = ({ top }: Worktree): DeniedFiles =>
    getOrMake<string, DeniedFiles>(rules, top, () => deniedFiles(top, [new Policy([top], workspace.policy.rules)]));
  const histories = new Histories({
    roots: () => workspace.policy.folders,
    isDenied: (worktree, real) => deniedIn(worktree).has(real),
    locate,
  });
  // A history that cannot be read or written says so elsewhere, and must not fail an edit that has landed.
  const tidyOne = async (stored: StoredHistory): Promise<void> =>
    tidy(stored, {
      ...workspace.settings,
      denied: deniedIn(stored.log.worktree),
      mayBeAgentsRules: () => mayBeAgentsWork(stored, deniedIn(stored.log.worktree).sources),
      source: uriOf ? "editor" : "files",
    }).catch(swallow);
  let localServers: Promise<LocalServers> | undefined;
  const state: State = {
    workspace,
    disk,
    histories,
    seen: locate ? undefined : new SeenStore((folder) => worktreeOf(folder, workspace.policy.roots)),
    guard: new SeenGuard(),
    ownEdits: new OwnEdits(),
    mutex: new KeyedMutex(),
    lateProblems: new LateProblems(),
    async openScope(hostRules, checkout) {
      const current = workspace.current();
      const { roots, rules: own } = current.policy;
      const policy = !checkout || roots.includes(checkout) ? current.policy : new Policy([...roots, checkout], own);
      const scope = await openScope({ ...current, policy }, disk, editors, hostRules);
      if (!parts.startsServers || scope.settings.languageServers.length === 0) return scope;
      localServers ??= import("../code/language-servers/local-servers.ts").then(
        (part) => new part.LocalServers(workspace),
      );
      return { ...scope, localServers: (await localServers).beside(scope.editors) };
    },
  };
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
    // It shares the histories with the person's requests, which must not see them change midway.
    tidy: () => state.mutex.run(["review\0"], () => Promise.all(histories.all.map(tidyOne))).catch(swallow),
    connection,
    startedAt: Date.now(),
    review: new Review({ contextFor, uriOf, tidy: tidyOne }),
  };
}

/** One of the files has an agent's pending change, or a command that is still running may have changed it. */
function mayBeAgentsWork(stored: StoredHistory, files: readonly string[]): boolean {
  if (files.length === 0) return false;
  const history = stored.catchUp();
  const isChanged = files.some((real) => history.at(real).some((file) => hasEdit(file, isPending)));
  return isChanged || openCommands(stored.log.worktree).some(({ isBackground }) => !isBackground);
}
