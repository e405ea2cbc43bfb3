import type { SeenGuard } from "../tracking/seen-guard.ts";
import type { Disk } from "../platform/disk.ts";
import type { KeyedMutex } from "../platform/keyed-mutex.ts";
import type { Workspace } from "../config/workspace.ts";
import type { History } from "./history.ts";
import type { Scope } from "../editors/scope.ts";

/** What one call works with: the service's lasting state, and who is asking. */
export interface Context {
  readonly workspace: Workspace;
  readonly disk: Disk;
  readonly guard: SeenGuard;
  readonly history: History;
  readonly mutex: KeyedMutex;
  readonly openScope: () => Promise<Scope>;
  readonly caller: string;
  readonly signal: AbortSignal;
}
