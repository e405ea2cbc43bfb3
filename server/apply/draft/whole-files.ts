import fs from "node:fs";
import path from "node:path";
import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { exists, type Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import { DropBuffer, MoveBuffer } from "../../code/language-servers/file-calls.ts";
import { statOf } from "../../platform/disk-file.ts";
import { type FilePath, isInside } from "../../platform/paths.ts";
import { isRespelling } from "../../platform/same-file.ts";
import { Lines } from "../../text/lines.ts";
import { planWhole } from "../../text/plan.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { clamp, describeSpans, widen } from "../../text/span.ts";
import { hasChangedSinceStored } from "./stored-rows.ts";
import type { Change, Entry } from "../change.ts";
import { type Context, rowOptions, withView } from "../context.ts";

// Deleting, bringing back and renaming whole files, for edit, undo and revert alike.

/** The snapshot must be of the disk. */
export function removalOf(snapshot: Snapshot): Change {
  const { lines } = snapshot;
  const covered = [{ snapshot, span: lines.all }];
  return { snapshot, plan: planWhole(lines, Lines.EMPTY), effect: "remove", guard: "none", covered, warnings: [] };
}

export function restorationOf(scope: Scope, current: Snapshot, lines: Lines, entry: Entry): Change {
  const snapshot = scope.snapshots.onDisk(current, "Ask the person to save or close it.");
  if (exists(snapshot)) throw new Refusal("E_EXISTS", "Another file has taken its place.").about(snapshot.file.shown);
  return {
    snapshot,
    plan: planWhole(Lines.EMPTY, lines),
    effect: "create",
    entry,
    guard: "none",
    covered: [],
    warnings: [],
  };
}

export function snapshotToDelete(scope: Scope, current: Snapshot): Snapshot {
  const snapshot = scope.snapshots.onDisk(current, "Ask the person to save or discard them.");
  if (!exists(snapshot)) throw new Refusal("E_NOT_FOUND", "The file is gone already.").about(snapshot.file.shown);
  if (current.source === "disk" || current.editor.offers(DropBuffer)) return snapshot;
  return withBufferLeft(snapshot, `${current.editor.name} still shows the file.`);
}

const withBufferLeft = (snapshot: Snapshot, fact: string): Snapshot => ({
  ...snapshot,
  warnings: [{ code: "W_BUFFER_BEHIND", message: `${fact} Ask the person to close that buffer without saving.` }],
});

/** Returns whether the caller had seen the file at all. */
export function checkNothingUnseen(context: Context, scope: Scope, snapshot: Snapshot, op: number): boolean {
  const { guard, caller } = context;
  const known = guard.peek(caller, snapshot.file.real);
  const mayBeBehind = known
    ? !known.marks.knowsAll(known.lines.all) && hasChangedSinceStored(context, snapshot)
    : guard.hasForgotten(caller, snapshot.file.real) || hasChangedSinceStored(context, snapshot);
  if (!known && !mayBeBehind) return false;
  return withView(context, snapshot, (view) => {
    view.hasMissedChange ||= mayBeBehind && view.warnedAtVersion !== view.tracker.version;
    const spans = view.marks.changedAnywhere().map((span) => clamp(span, view.lines.all));
    if (view.warnedAtVersion === view.tracker.version || (spans.length === 0 && !view.hasMissedChange)) return true;
    view.warnedAtVersion = view.tracker.version;
    view.hasMissedChange = false;
    const rows = renderWindows(view.lines, { spans, context: 1 }, rowOptions(context, scope));
    view.recordRefusal(rows, { covered: spans.map((span) => widen(span, 1)), numbers: [], retries: new Map() });
    const message = `Op ${op}: ${spans.length > 0 ? describeSpans(spans) : "something"} changed since you saw the file. If that work may go too, send the call again.`;
    throw new Refusal("E_STALE_ANCHOR", message, { op, content: rows.content || undefined }).about(snapshot.file.shown);
  });
}

/** An editor that cannot take its buffer along is left behind, which is safe only if it has nothing unsaved. */
export function snapshotToMove(scope: Scope, current: Snapshot, to: FilePath): Snapshot {
  const { file } = current;
  const isOpen = scope.editors.all.some((editor) => editor.openFiles().get(to.real)?.unsaved);
  if (!isRespelling(file.real, to.real) && (statOf(to.real) || isOpen))
    throw new Refusal("E_EXISTS", `${to.shown} exists, and a rename never overwrites. Choose another name.`).about(
      file.shown,
    );
  if (!statOf(file.real))
    throw new Refusal("E_UNSAVED_BUFFER", "The file is only in a buffer. Ask the person to save it.").about(file.shown);
  if (current.source === "disk" || carriesBuffer(current.editor, to)) return current;

  const { name } = current.editor;
  const snapshot = scope.snapshots.onDisk(
    current,
    `${name} cannot take them to the new name. Ask the person to save it.`,
  );
  return withBufferLeft(snapshot, `${name} still shows the file under its old name.`);
}

export const carriesBuffer = (editor: Editor, to: FilePath): boolean =>
  editor.offers(MoveBuffer) && editor.policy.admits(to.real, true);

interface Moving {
  readonly snapshot: Snapshot;
  readonly moveTo: FilePath | undefined;
}

/** A relative link that moves leads elsewhere. `all` has the call's moves by their old names. */
export function danglingWarnings({ snapshot, moveTo }: Moving, all: ReadonlyMap<string, Moving>): Warning[] {
  if (!moveTo || snapshot.source !== "disk" || snapshot.linkTarget === undefined || !fs.existsSync(snapshot.file.real))
    return [];
  const target = path.resolve(path.dirname(moveTo.real), snapshot.linkTarget);
  const arrives = [...all.values()].some((other) => other.moveTo && isInside(other.moveTo.real, target));
  if (arrives || (fs.existsSync(target) && !all.has(target))) return [];
  return [
    {
      code: "W_DANGLING",
      message: `This is a link to ${snapshot.linkTarget}, which leads nowhere from its new place.`,
    },
  ];
}
