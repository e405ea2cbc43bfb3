import type { Workspace } from "../config/workspace.ts";
import type { AskPerson } from "../editors/editor.ts";
import type { Scope } from "../editors/scope.ts";
import type { Snapshot } from "../editors/snapshots.ts";
import type { Format } from "../formats/format.ts";
import type { RowOptions } from "../formats/rows.ts";
import { stampOf } from "../platform/disk-file.ts";
import type { Disk } from "../platform/disk.ts";
import type { KeyedMutex } from "../platform/keyed-mutex.ts";
import type { FileView } from "../tracking/file-view.ts";
import type { SeenGuard } from "../tracking/seen-guard.ts";
import type { History } from "./history.ts";

/** What lasts from one call to the next. */
export interface State {
  readonly workspace: Pick<Workspace, "current" | "settings">;
  readonly disk: Disk;
  readonly guard: SeenGuard;
  readonly history: History;
  readonly mutex: KeyedMutex;
  readonly openScope: () => Promise<Scope>;
}

/** What one call works with: the lasting state, who is asking, and how they want the answer. */
export interface Context extends State {
  readonly caller: string;
  readonly signal: AbortSignal;
  readonly format: Format;
  /** The result becomes text for a model, which must stay within `maxOutputBytes` with all its notes. */
  readonly forModel?: boolean;
  /** For approval when no editor can ask. */
  readonly askPerson?: AskPerson;
  /** The agent's host wants a say in every change, whatever the settings. */
  readonly approveInHost?: AskPerson;
}

/** Runs `work` on what the caller knows of the file, brought up to date with the snapshot. */
export function withView<T>({ guard, caller }: Context, snapshot: Snapshot, work: (view: FileView) => T): T {
  return guard.use(caller, snapshot.file.real, (view) => {
    const stats = snapshot.source === "disk" && !view.hasText ? snapshot.disk?.stats : undefined;
    view.catchUp(snapshot.lines, stats && stampOf(stats));
    return work(view);
  });
}

const NOTE_BYTES = 2000;

/** The limits for a reply's rows, which in text for a model leave room for its notes. */
export function rowOptions({ format, forModel }: Context, { settings }: Scope, noteBytes = NOTE_BYTES): RowOptions {
  const { maxOutputBytes } = settings;
  const reserved = forModel ? Math.min(noteBytes, Math.floor(maxOutputBytes / 2)) : 0;
  return { format, maxBytes: maxOutputBytes - reserved, isStrict: forModel };
}
