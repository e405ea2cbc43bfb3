import type { Scope } from "../editors/scope.ts";
import { renderRows } from "../formats/rows.ts";
import { Lines } from "../text/lines.ts";
import { planWhole } from "../text/plan.ts";
import { through } from "../text/span.ts";
import type { Change } from "./change.ts";
import { type Context, rowOptions, withView } from "./context.ts";
import { type Diagnostic, watchDiagnostics } from "./diagnostics.ts";
import type { BatchResult } from "./results.ts";

const MAX_ROW_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 240;

/** Takes a baseline now, and gives the function that says what the changes added, with rows that can be edited at once. */
export async function watchProblems(
  context: Context,
  scope: Scope,
  changes: readonly Change[],
): Promise<undefined | (() => Promise<BatchResult["diagnostics"]>)> {
  const files = changes.flatMap(({ snapshot: { file }, plan, moveTo }) =>
    moveTo
      ? [
          { file, plan: planWhole(plan.before, Lines.EMPTY) },
          { file: moveTo, plan: planWhole(Lines.EMPTY, plan.after) },
        ]
      : [{ file, plan }],
  );
  const collect = await watchDiagnostics(scope, files, context.signal);
  if (!collect) return undefined;
  return async () => {
    const diagnostics = await collect();
    if (!diagnostics?.added.length) return diagnostics;
    return { ...diagnostics, content: await describe(context, diagnostics.added) };
  };
}

async function describe(context: Context, added: readonly Diagnostic[]): Promise<string> {
  const parts: string[] = [];
  // The edit has landed, so nothing here may fail it.
  const scope = await context.openScope().catch(() => undefined);
  for (const [i, { path, line, severity, message }] of added.entries()) {
    const above = added[i - 1];
    if (above?.path !== path) parts.push(path);
    if (above?.path !== path || above.line !== line)
      parts.push((scope && (await rowAt(context, scope, path, line).catch(() => undefined))) || `line ${line}`);
    parts.push(`  ${severity}: ${message.replaceAll(/\s+/g, " ").slice(0, MAX_MESSAGE_LENGTH)}`);
  }
  return parts.join("\n");
}

async function rowAt(context: Context, scope: Scope, path: string, line: number): Promise<string> {
  const snapshot = await scope.snapshots.text(scope.rules.locate(path), "show");
  const options = { ...rowOptions(context, scope), maxLineLength: MAX_ROW_LENGTH };
  const rows = renderRows(snapshot.lines, [through(line, line)], options);
  withView(context, snapshot, (view) => view.recordUnasked(rows));
  return rows.content;
}
