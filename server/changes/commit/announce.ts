import type { ChangedFile, Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { DropBuffer, type FileEvent, tellServers } from "../../language-servers/file-calls.ts";
import { entryAt } from "../../platform/file-entries.ts";
import { diffOf, entryOf, pathOf } from "../change.ts";
import type { Outcome } from "./save.ts";

const DROP_BUFFER_MS = 1000;

/** Tells the editors, and through them their language servers, what has landed. It never throws. */
export async function announce(
  scope: Scope,
  outcomes: readonly Outcome[],
  { forReview }: { forReview: boolean },
): Promise<void> {
  if (scope.editors.all.length === 0) return;
  const landed = outcomes.filter(({ status }) => status === "applied");
  if (forReview) await notify(scope, landed);
  await Promise.all([dropBuffers(scope, landed), tellServers(scope, landed.flatMap(eventsOf))]);
}

/** Each editor hears only of the files in its own workspace. */
async function notify({ editors }: Scope, landed: readonly Outcome[]): Promise<void> {
  const notices = new Map<Editor, { diff: string; onDisk: string[]; files: ChangedFile[] }>();
  for (const { change, wholePlan: plan, isMoved, newFolder } of landed) {
    const { snapshot, effect } = change;
    const path = isMoved ? change.moveTo!.real : pathOf(change);
    const file: ChangedFile = {
      path,
      target: snapshot.source,
      plan,
      effect,
      movedFrom: isMoved ? pathOf(change) : undefined,
      newFolder,
      ...(effect === "remove" ? entryOf(snapshot) : (effect || isMoved) && entryAt(path)),
    };
    let diff: string | undefined;
    for (const editor of editors.of(path)) {
      const notice = notices.get(editor) ?? { diff: "", onDisk: [], files: [] };
      notice.diff += diff ??= diffOf({ ...change, plan });
      notice.files.push(file);
      if (snapshot.source === "disk") notice.onDisk.push(path);
      notices.set(editor, notice);
    }
  }
  await Promise.all([...notices].map(([editor, notice]) => editor.announce(notice)));
}

function dropBuffers({ editors }: Scope, landed: readonly Outcome[]): Promise<unknown> {
  const removed = landed.filter(({ change }) => change.effect === "remove").map(({ change }) => pathOf(change));
  return Promise.allSettled(
    removed.flatMap((path) =>
      editors.all
        .filter((editor) => editor.offers(DropBuffer) && editor.openFiles().has(path))
        .map((editor) => editor.call(DropBuffer, { path }, AbortSignal.timeout(DROP_BUFFER_MS))),
    ),
  );
}

function eventsOf({ change, isMoved }: Outcome): FileEvent[] {
  const path = pathOf(change);
  if (isMoved)
    return [
      { path, kind: "deleted" },
      { path: change.moveTo!.real, kind: "created" },
    ];
  if (change.snapshot.source === "buffer") return [];
  return [{ path, kind: change.effect === "create" ? "created" : change.effect === "remove" ? "deleted" : "changed" }];
}
