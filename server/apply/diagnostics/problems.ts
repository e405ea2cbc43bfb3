import type { Scope } from "../../editors/scope.ts";
import { Lines } from "../../text/lines.ts";
import { planWhole } from "../../text/plan.ts";
import type { Change } from "../change.ts";
import type { Context } from "../context.ts";
import { type PlannedFile, watchDiagnostics } from "./diagnostics.ts";
import { listLines } from "./listing.ts";
import type { BatchResult } from "../results.ts";
import { swallow } from "../../platform/debug-log.ts";

const SHARE_OF_REPLY = 1 / 10;

function plannedFilesOf(changes: readonly Change[]): PlannedFile[] {
  return changes.flatMap(({ snapshot: { file }, plan, moveTo }) =>
    moveTo
      ? [
          { file, plan: planWhole(plan.before, Lines.EMPTY) },
          { file: moveTo, plan: planWhole(Lines.EMPTY, plan.after) },
        ]
      : [{ file, plan }],
  );
}

/**
 * Takes a baseline now, and gives the function that says what the changes added, with rows that can be edited at once.
 * That is given the changes as they landed.
 */
export async function watchProblems(
  context: Context,
  scope: Scope,
  changes: readonly Change[],
): Promise<undefined | ((landed: readonly Change[]) => Promise<BatchResult["diagnostics"]>)> {
  const renamings = changes.flatMap(({ renamedSymbols = [] }) => renamedSymbols);
  const collect = await watchDiagnostics(scope, plannedFilesOf(changes), renamings, context.signal);
  if (!collect) return undefined;
  return async (landed) => {
    const diagnostics = await collect(plannedFilesOf(landed));
    const askAgain = (): ReturnType<typeof collect> => collect(plannedFilesOf(landed), { isRetry: true });
    if (diagnostics) context.lateProblems.note(context.caller, diagnostics, diagnostics.mayFollow && askAgain);
    if (!diagnostics?.added.length) return diagnostics;
    // The rows are of the text after the edit. That has landed, so nothing here may fail it.
    const now = await context.openScope().catch(swallow);
    const maxBytes = scope.settings.maxOutputBytes * SHARE_OF_REPLY;
    const listing = now && (await listLines(context, now, diagnostics.added, { maxBytes, isAsked: false }));
    const { content, count } = listing ?? { count: diagnostics.added.length };
    const omitted = (diagnostics.omitted ?? 0) + diagnostics.added.length - count;
    return { ...diagnostics, added: diagnostics.added.slice(0, count), omitted: omitted || undefined, content };
  };
}
