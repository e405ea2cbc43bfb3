import { SeenGuard } from "../tracking/seen-guard.ts";
import { Disk } from "../platform/disk.ts";
import { KeyedMutex } from "../platform/keyed-mutex.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Context } from "../changes/context.ts";
import { type Reversion, revertForPerson } from "../changes/revert-for-person.ts";
import { edit } from "./edit.ts";
import type { Editors } from "../editors/editor.ts";
import { grep } from "./grep.ts";
import { History } from "../changes/history.ts";
import { read } from "./read.ts";
import type { EditRequest, GrepRequest, ReadRequest, Request, UndoRequest, WriteRequest } from "./requests.ts";
import type {
  BatchResult,
  EditResult,
  FileListResult,
  GrepResult,
  ImageResult,
  ReadResult,
} from "../changes/results.ts";
import { openScope } from "../editors/scope.ts";
import { undo } from "./undo.ts";
import { write } from "./write.ts";

type Method<In, Out> = (request: In, signal: AbortSignal) => Promise<Out>;

/** The product, without a front end. Each method gives a result or throws a `Refusal`. */
export interface Service {
  readonly read: Method<ReadRequest, ReadResult | ImageResult>;
  readonly edit: Method<EditRequest, EditResult | BatchResult>;
  readonly grep: Method<GrepRequest, GrepResult | FileListResult>;
  readonly write: Method<WriteRequest, EditResult>;
  readonly undo: Method<UndoRequest, BatchResult>;
  readonly revertForPerson: Method<readonly Reversion[], BatchResult>;
}

export function createService({ workspace, editors }: { workspace: Workspace; editors: Editors }): Service {
  const disk = new Disk();
  const shared = {
    workspace,
    disk,
    guard: new SeenGuard(),
    history: new History(),
    mutex: new KeyedMutex(),
    openScope: () => openScope(workspace.current(), disk, editors),
  };
  const bind =
    <In extends Request, Out>(handler: (context: Context, request: In) => Promise<Out>): Method<In, Out> =>
    (request, signal) =>
      handler({ ...shared, caller: request.caller, signal }, request);
  const undoable =
    <In extends Request, Out>(method: Method<In, Out>): Method<In, Out> =>
    (request, signal) =>
      shared.history.expect(request.caller, method(request, signal));
  return {
    read: bind(read),
    edit: undoable(bind(edit)),
    grep: bind(grep),
    write: undoable(bind(write)),
    undo: bind(undo),
    revertForPerson: (reversions, signal) => revertForPerson({ ...shared, caller: "", signal }, reversions),
  };
}
