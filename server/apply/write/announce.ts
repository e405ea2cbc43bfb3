import type { Editor, Notice } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { type FileChange, pathAfter } from "../../history/record.ts";
import { DropBuffer, type FileEvent, tellServers } from "../../code/language-servers/file-calls.ts";
import { diffOf, pathOf } from "../change.ts";
import type { Outcome } from "./save.ts";

const DROP_BUFFER_MS = 1000;

/** Tells the editors, and through them their language servers, what has landed. It never throws. */
export async function announce(
  scope: Scope,
  outcomes: readonly Outcome[],
  how: Pick<Notice, "byAgent" | "isLogged">,
): Promise<void> {
  if (scope.editors.all.length === 0 && scope.settings.languageServers.length === 0) return;
  const landed = outcomes.filter(({ status }) => status === "applied");
  await notify(scope, landed, how);
  await Promise.all([dropBuffers(scope, landed), tellServers(scope, landed.flatMap(eventsOf))]);
}

/** Each editor hears only of the files in its own workspace. */
async function notify(
  { editors }: Scope,
  landed: readonly Outcome[],
  how: Pick<Notice, "byAgent" | "isLogged">,
): Promise<void> {
  const notices = new Map<Editor, { diff: string; onDisk: string[]; files: FileChange[] }>();
  for (const { change, wholePlan: plan, isMoved, logged } of landed) {
    const { snapshot } = change;
    const file = { ...logged, plan, to: change.moveTo && !isMoved ? logged.from : logged.to };
    const path = pathAfter(file);
    let diff: string | undefined;
    for (const editor of editors.of(path)) {
      const notice = notices.get(editor) ?? { diff: "", onDisk: [], files: [] };
      if (how.byAgent) notice.diff += diff ??= diffOf({ ...change, plan });
      notice.files.push(file);
      if (snapshot.source === "disk") notice.onDisk.push(path);
      notices.set(editor, notice);
    }
  }
  await Promise.all([...notices].map(([editor, notice]) => editor.announce({ ...notice, ...how })));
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
