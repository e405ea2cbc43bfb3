import type { HostRules } from "../config/host-rules.ts";
import type { Workspace } from "../config/workspace.ts";
import type { AskPerson } from "../editors/editor.ts";
import type { Scope } from "../editors/scope.ts";
import type { Snapshot } from "../editors/snapshots.ts";
import type { Format } from "../anchors/formats/format.ts";
import type { RowOptions } from "../anchors/formats/rows.ts";
import type { Author } from "../history/operation.ts";
import type { Histories } from "../store/histories.ts";
import type { SeenStore } from "../store/seen-store.ts";
import { stampOf } from "../platform/disk-file.ts";
import type { Disk } from "../platform/disk.ts";
import type { KeyedMutex } from "../platform/keyed-mutex.ts";
import type { FileView, Shown } from "../anchors/file-view.ts";
import type { Progress, SeenGuard } from "../anchors/seen-guard.ts";
import type { LateProblems } from "./diagnostics/late.ts";
import type { OwnEdits } from "./own-edits.ts";

/** What lasts from one call to the next. */
export interface State {
  readonly workspace: Pick<Workspace, "current" | "settings" | "policy">;
  readonly disk: Disk;
  readonly guard: SeenGuard;
  readonly histories: Histories;
  /** Missing where the rows that callers saw are this process's alone. */
  readonly seen: SeenStore | undefined;
  readonly lateProblems: LateProblems;
  readonly ownEdits: OwnEdits;
  readonly mutex: KeyedMutex;
  /** `checkout` is a folder that counts as one more root. */
  readonly openScope: (hostRules?: HostRules, checkout?: string) => Promise<Scope>;
}

/** What one call works with: the lasting state, who is asking, and how they want the answer. */
export interface Context extends State {
  readonly caller: string;
  /** The caller as the log knows it, apart from those of other processes. */
  readonly author: Author;
  /** The caller within this process, as other processes know it. */
  readonly run: string;
  readonly arrivedAt: number;
  readonly signal: AbortSignal;
  readonly format: Format;
  /** The result becomes text for a model, which must stay within `maxOutputBytes` with all its notes. */
  readonly forModel?: boolean;
  /** The process ends with this call, so the caller is known only by the rows that were stored for it. */
  readonly isOneRun?: boolean;
  readonly progress?: Progress;
  /** What the reply has spent before the request runs. */
  readonly spentBytes?: number;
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

/**
 * For rows that were taken outside the file's turn. If an edit or another look has crossed them, their text must not
 * replace the view's: the caller's own edit would then count as someone else's.
 */
export function recordRows(context: Context, snapshot: Snapshot, rows: Shown, reason: "asked" | "unasked"): void {
  if (isCrossed(context, snapshot))
    context.guard.use(context.caller, snapshot.file.real, (view) =>
      view.recordCrossed(snapshot.lines, rows, { kind: reason }),
    );
  else withView(context, snapshot, (view) => (reason === "asked" ? view.recordRead(rows) : view.recordUnasked(rows)));
}

export function isCrossed({ guard, caller, mutex, arrivedAt }: Context, { file, lines }: Snapshot): boolean {
  const view = guard.peek(caller, file.real);
  return (
    view?.hasText === true &&
    (view.tracker.version > arrivedAt || mutex.isTaken(file.real)) &&
    !lines.sameBytes(view.lines)
  );
}

export const NOTE_BYTES = 2000;

/** The limits for a reply's rows, which in text for a model leave room for its notes. */
export function rowOptions(context: Context, { settings }: Scope, noteBytes: number = NOTE_BYTES): RowOptions {
  const { format, forModel, spentBytes = 0 } = context;
  const { maxOutputBytes } = settings;
  const reserved = forModel ? Math.min(noteBytes + spentBytes, Math.floor(maxOutputBytes / 2)) : 0;
  return { format, maxBytes: maxOutputBytes - reserved, isStrict: forModel };
}
