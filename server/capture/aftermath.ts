import { watchDiagnostics } from "../apply/diagnostics/diagnostics.ts";
import type { Editor } from "../editors/editor.ts";
import { MergeDisk } from "../editors/review-calls.ts";
import type { Scope } from "../editors/scope.ts";
import { effectOf, type FileChange, pathAfter, pathBefore } from "../history/record.ts";
import { type FileEvent, tellServers } from "../code/language-servers/file-calls.ts";
import { orElse, swallow } from "../platform/debug-log.ts";
import { GAVE_UP, within } from "../platform/deadline.ts";
import { showPath } from "../platform/paths.ts";
import { firstNewError } from "../code/syntax/new-errors.ts";
import { looksBinary } from "../text/encoding.ts";
import { unifiedDiff } from "../text/unified-diff.ts";

/** A formatter's run over a whole project is not worth a model's wait. */
const MOST_CHECKED = 20;
const MOST_NAMED = 5;
const EDITOR_MS = 3000;

/** Brings the editors and their language servers up to date with changes on disk. Gives what the model should know. */
export async function followUp(scope: Scope, changes: readonly FileChange[], isLogged: boolean): Promise<string[]> {
  const show = (real: string): string => showPath(real, scope.rules.policy.roots[0]);
  const notes = await Promise.all(scope.editors.all.map((editor) => tell(scope, editor, changes, isLogged)));
  await tellServers(scope, changes.flatMap(eventsOf));

  const texts = changes
    .filter(({ to, plan }) => to && plan.hunks.length > 0 && !looksBinary(plan.after))
    .slice(0, MOST_CHECKED);
  const { diagnosticsWaitMs, syntaxCheck } = scope.settings;
  const files = texts.map(({ to, plan }) => ({
    file: { real: to!.path, given: to!.path, shown: show(to!.path) },
    plan,
  }));
  const signal = AbortSignal.timeout(EDITOR_MS + diagnosticsWaitMs);
  const collecting = watchDiagnostics(scope, files, [], signal, { isTooLate: true }).then((collect) =>
    collect?.(files),
  );
  const errors: string[] = [];
  for (const { file, plan } of syntaxCheck === "off" ? [] : files) {
    const error = await firstNewError(file.real, plan).catch(swallow);
    if (error?.certain)
      errors.push(`${file.shown}:${error.line}: syntax error${error.reason ? ` (${error.reason})` : ""}`);
  }
  const { added = [] } = (await collecting.catch(swallow)) ?? {};
  errors.push(
    ...added
      .filter(({ severity }) => severity === "error")
      .map(({ path, line, message }) => `${path}:${line}: ${message.split("\n")[0]}`),
  );
  const more = errors.length > MOST_NAMED ? `\nand ${errors.length - MOST_NAMED} more` : "";
  return [
    ...notes.flat(),
    ...(errors.length > 0 ? [`New errors:\n${errors.slice(0, MOST_NAMED).join("\n")}${more}`] : []),
  ];
}

async function tell(
  scope: Scope,
  editor: Editor,
  changes: readonly FileChange[],
  isLogged: boolean,
): Promise<string[]> {
  const show = (real: string): string => showPath(real, scope.rules.policy.roots[0]);
  const files = changes.filter(
    (change) => !change.irreversible && scope.editors.of(pathAfter(change)).includes(editor),
  );
  if (files.length === 0) return [];
  const notes: string[] = [];
  const merged = new Set<string>();
  for (const path of new Set(files.map(pathBefore).filter((each) => editor.openFiles().get(each)?.unsaved))) {
    const merging = editor
      .call(MergeDisk, { path }, AbortSignal.timeout(EDITOR_MS))
      .catch(orElse("unreachable" as const));
    const outcome = await within(EDITOR_MS, merging);
    const why =
      outcome === "clash"
        ? "changed the same lines"
        : `has unsaved text that ${outcome === GAVE_UP ? "may not" : "does not"} have your change`;
    if (outcome === "merged") merged.add(path);
    else
      notes.push(
        `${show(path)}: the person ${why} in ${editor.name}, and their next save may undo yours. Use hashline_read and hashline_edit on it.`,
      );
  }
  const diff = files.slice(0, MOST_CHECKED).filter(({ plan }) => !looksBinary(plan.before) && !looksBinary(plan.after));
  await editor.announce({
    diff: diff.map((file) => unifiedDiff(file.plan, show(pathAfter(file)), effectOf(file))).join(""),
    onDisk: files.map(pathAfter).filter((path) => !merged.has(path)),
    files,
    isLogged,
  });
  // The notice is on its way, and the reply to this comes after it.
  await new Promise(setImmediate);
  await editor.whyUnreachable();
  return notes;
}

function eventsOf({ from, to }: FileChange): FileEvent[] {
  if (from && from.path === to?.path) return [{ path: from.path, kind: "changed" }];
  return [
    ...(from ? [{ path: from.path, kind: "deleted" as const }] : []),
    ...(to ? [{ path: to.path, kind: "created" as const }] : []),
  ];
}
