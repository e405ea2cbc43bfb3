import { watchDiagnostics } from "../apply/diagnostics/diagnostics.ts";
import { notify } from "../apply/write/notify.ts";
import type { Scope } from "../editors/scope.ts";
import type { FileChange } from "../history/operation.ts";
import { swallow } from "../platform/debug-log.ts";
import { showPath } from "../platform/paths.ts";
import { firstNewError } from "../code/syntax/new-errors.ts";
import { looksBinary } from "../text/encoding.ts";

/** A formatter's run over a whole project is not worth a model's wait. */
const MOST_CHECKED = 20;
const MOST_NAMED = 5;
const EDITOR_MS = 3000;

/** Brings the editors and their language servers up to date with changes on disk. Gives what the model should know. */
export async function followUp(scope: Scope, changes: readonly FileChange[]): Promise<string[]> {
  const show = (real: string): string => showPath(real, scope.rules.policy.roots[0]);
  const notes = await notify(scope, changes, "command");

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
  return [...notes, ...(errors.length > 0 ? [`New errors:\n${errors.slice(0, MOST_NAMED).join("\n")}${more}`] : [])];
}
