import type { BatchResult, EditResult } from "../changes/results.ts";
import type { Format } from "../formats/format.ts";
import { othersNotes, type Reply, warningLines } from "./reply.ts";

/** The words for an edit, a write or an undo. */
export function editReply(result: EditResult | BatchResult, format: Format): Reply {
  const files = result.kind === "batch" ? result.files : [result];
  const about = ({ path }: EditResult): string => (files.length > 1 ? `${path}: ` : "");
  const last = files.findLast(({ status, reverted }) => status === "applied" && !reverted);
  const isClean = result.diagnostics?.status === "checked" && result.diagnostics.added.length === 0;
  const closing = (isClean ? " No new errors." : "") + (result.edit_id ? ` edit_id ${result.edit_id}` : "");
  return {
    body: files.map((file) => fileText(file, file === last ? closing : "", format)).join("\n"),
    notes: [
      ...(result.kind === "batch" ? warningLines(result.warnings) : []),
      ...files.flatMap((file) => [...warningLines(file.warnings, about(file)), ...othersNotes(file, about(file))]),
      ...problemNotes(result.diagnostics),
    ],
    outcome: result.success ? undefined : "failed",
  };
}

function fileText(result: EditResult, closing: string, format: Format): string {
  // A model that has just written a whole file would pay for it again, with anchors on top.
  const rows = result.created ? undefined : result.content;
  const checksum = !format.followsLines && result.checksum && `checksum:${result.checksum}`;
  const details = result.status === "preview" ? [result.diff.replace(/\n$/, "")] : [checksum, rows];
  return [editSummary(result) + matchCounts(result) + closing, ...details].filter(Boolean).join("\n");
}

/** One line: what happened, where, and whether the disk has it. */
export function editSummary(result: EditResult): string {
  const { status, path, target, saved, created, removed, reverted, renamed_from, total_lines } = result;
  if (status === "preview") return `Preview of ${path}; nothing was written.`;
  if (status === "unchanged" && reverted) return `${path} is unchanged: there is nothing left of that edit to undo.`;
  if (status === "unchanged") return `${path} is unchanged: it already has this text.`;
  if (status === "unconfirmed") return `Unconfirmed: the edit to ${path} may not have landed.`;
  if (removed) return `Removed ${path}.`;
  const renamed = renamed_from === undefined ? "" : `Renamed ${renamed_from} to ${path}.`;
  if (renamed && result.edits.length === 0) return renamed;
  const where = target === "disk" ? "on disk" : `in the editor's buffer, ${saved ? "saved" : "not saved"}`;
  const verb = reverted ? "Reverted" : created ? "Created" : "Edited";
  return `${renamed} ${verb} ${path} ${where}; now ${total_lines} ${total_lines === 1 ? "line" : "lines"}.`.trimStart();
}

/** One match is what every find must have, so it is no news. */
function matchCounts({ matches = [] }: EditResult): string {
  const many = matches.filter(({ count }) => count !== 1);
  return many.length > 0 ? ` Matches: ${many.map(({ op, count }) => `${count} for op ${op}`).join(", ")}.` : "";
}

function problemNotes(diagnostics: BatchResult["diagnostics"]): string[] {
  if (!diagnostics) return [];
  const { status, content, omitted } = diagnostics;
  return [
    ...(content ? [`New problems${omitted ? ` (${omitted} more are left out)` : ""}:\n${content}`] : []),
    ...(status === "pending" ? ["[Diagnostics are pending: new errors are not ruled out.]"] : []),
  ];
}
