import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { renderRows, type Rows } from "../../anchors/formats/rows.ts";
import { through } from "../../text/span.ts";
import { type Context, recordRows, rowOptions } from "../context.ts";
import type { Diagnostic } from "./diagnostics.ts";
import { swallow } from "../../platform/debug-log.ts";

const MAX_ROW_LENGTH = 200;

/** A line of a file, and what there is to say about it. */
export type Item = Pick<Diagnostic, "path" | "line"> & Partial<Pick<Diagnostic, "severity" | "message">>;

/**
 * Lines from several files as rows that can be edited at once, under their files' names. It takes as many items as
 * fit, and at least one. `isAsked` is whether the caller asked for these lines, as it does in a search.
 */
export async function listLines(
  context: Context,
  scope: Scope,
  items: readonly Item[],
  { maxBytes, isAsked }: { maxBytes: number; isAsked: boolean },
): Promise<{ content: string; count: number }> {
  const parts: string[] = [];
  const shown: { snapshot: Snapshot; rows: Rows }[] = [];
  let [count, bytesLeft] = [0, maxBytes];
  for (const [i, { path, line, severity, message }] of items.entries()) {
    const above = items[i - 1];
    const isNewLine = above?.path !== path || above.line !== line;
    const row = isNewLine ? await rowAt(context, scope, path, line).catch(swallow) : undefined;
    const entry = [
      ...(above?.path === path ? [] : [path]),
      ...(isNewLine ? [row?.rows.content || `line ${line}`] : []),
      ...(message === undefined ? [] : [`  ${severity}: ${message}`]),
    ].join("\n");
    bytesLeft -= Buffer.byteLength(entry) + 1;
    if (bytesLeft < 0 && count > 0) break;
    parts.push(entry);
    if (row) shown.push(row);
    count++;
  }
  // Rows that a cancelled request never delivers must not count as seen.
  for (const { snapshot, rows } of context.signal.aborted ? [] : shown)
    recordRows(context, snapshot, rows, isAsked ? "asked" : "unasked");
  return { content: parts.filter(Boolean).join("\n"), count };
}

async function rowAt(
  context: Context,
  scope: Scope,
  path: string,
  line: number,
): Promise<{ snapshot: Snapshot; rows: Rows }> {
  const snapshot = await scope.snapshots.text(scope.rules.locate(path), "show");
  const options = { ...rowOptions(context, scope), maxLineLength: MAX_ROW_LENGTH };
  return { snapshot, rows: renderRows(snapshot.lines, [through(line, line)], options) };
}
