import type { State } from "../changes/context.ts";
import { History } from "../changes/undo/history.ts";
import type { BatchResult } from "../changes/results.ts";
import { type Reversion, revertForPerson } from "../changes/undo/revert-for-person.ts";
import type { Editors } from "../editors/editor.ts";
import { openScope } from "../editors/scope.ts";
import { DEFAULT_FORMAT, FORMATS } from "../formats/table.ts";
import { Disk } from "../platform/disk.ts";
import { KeyedMutex } from "../platform/keyed-mutex.ts";
import { moment } from "../tracking/clock.ts";
import { SeenGuard } from "../tracking/seen-guard.ts";

/** The product, without a front end. Agents' requests reach it through `dispatch`. */
export interface Service {
  readonly state: State;
  readonly revertForPerson: (reversions: readonly Reversion[], signal: AbortSignal) => Promise<BatchResult>;
}

export function createService({ workspace, editors }: { workspace: State["workspace"]; editors: Editors }): Service {
  const disk = new Disk();
  const state: State = {
    workspace,
    disk,
    guard: new SeenGuard(),
    history: new History(),
    mutex: new KeyedMutex(),
    openScope: () => openScope(workspace.current(), disk, editors),
  };
  return {
    state,
    revertForPerson: (reversions, signal) =>
      revertForPerson(
        { ...state, caller: "", arrivedAt: moment(), format: FORMATS[DEFAULT_FORMAT], signal },
        reversions,
      ),
  };
}
