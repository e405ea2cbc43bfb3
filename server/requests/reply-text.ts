import type { Refusal, Warning } from "../text/refusal.ts";
import { CUT_MARKER } from "../formats/rows.ts";
import type { BatchResult, EditResult, FileListResult, GrepResult, ReadResult } from "../changes/results.ts";
import type { MethodResult } from "./table.ts";

/** A result for a model or a person: the payload, and remarks on it that a terminal keeps apart. */
export interface Reply {
  readonly body: string;
  readonly notes: readonly string[];
}

export function replyOf(result: MethodResult): Reply {
  const notes = warningLines(result.warnings);
  if ("image" in result)
    return { body: "", notes: [`${result.path} is an image (${result.image.mime_type}).`, ...notes] };
  if ("count" in result) return { body: result.content, notes: [...grepNotes(result), ...notes] };
  if ("offset" in result) return { body: result.content, notes: [...readNotes(result), ...notes] };
  return { body: "files" in result ? batchText(result) : editText(result, result.edit_id), notes };
}

export function replyText(result: MethodResult): string {
  const { body, notes } = replyOf(result);
  return [body, ...notes].filter(Boolean).join("\n");
}

/** Starts with the word, since some hosts drop the error flag. */
export function refusalText({ code, message, details }: Refusal): string {
  return [`Failed, ${code}: ${message}`, details.content].filter(Boolean).join("\n");
}

const warningLines = (warnings: readonly Warning[]): string[] =>
  warnings.map(({ code, message }) => `${code}: ${message}`);

function readNotes({ total_lines, next_offset, outline, content }: ReadResult): string[] {
  if (total_lines === 0) return ["[The file is empty.]"];
  const notes = [
    outline &&
      `Outline of ${total_lines} lines: ${content === "" ? "no declarations" : "only declarations' first and last rows"}.`,
    CUT_MARKER.test(content) && "To change a cut line, first read it with a larger max_line_length.",
    next_offset !== undefined && `${total_lines} lines in all. Continue with offset ${next_offset}.`,
  ].filter(Boolean);
  return notes.length > 0 ? [`[${notes.join(" ")}]`] : [];
}

function grepNotes({ count, truncated }: GrepResult | FileListResult): string[] {
  if (count === 0) return ["[No matches.]"];
  return truncated
    ? [`[Only the first ${count} are shown. Narrow the search with path or include, or raise limit.]`]
    : [];
}

function batchText({ files, edit_id }: BatchResult): string {
  const last = files.length - 1;
  return files
    .map((file, i) => [editText(file, i === last ? edit_id : undefined), ...warningLines(file.warnings)].join("\n"))
    .join("\n");
}

function editText(result: EditResult, id: string | undefined): string {
  // A model that has just written a whole file would pay for it again, with anchors on top.
  const rows = result.created ? undefined : result.content;
  const details =
    result.status === "preview"
      ? [result.diff.replace(/\n$/, "")]
      : [result.checksum && `checksum:${result.checksum}`, rows];
  return [
    editSummary(result) + (id && result.status === "applied" && !result.reverted ? ` edit_id ${id}` : ""),
    ...details,
  ]
    .filter(Boolean)
    .join("\n");
}

/** One line: what happened, where, and whether the disk has it. */
export function editSummary({
  status,
  path,
  target,
  saved,
  created,
  removed,
  reverted,
  total_lines,
}: EditResult): string {
  if (status === "preview") return `Preview of ${path}; nothing was written.`;
  if (status === "unchanged") return `${path} is unchanged: it already has this text.`;
  if (status === "unconfirmed") return `Unconfirmed: the edit to ${path} may not have landed.`;
  if (removed) return `Removed ${path}.`;
  const where = target === "disk" ? "on disk" : `in the editor's buffer, ${saved ? "saved" : "not saved"}`;
  return `${reverted ? "Reverted" : created ? "Created" : "Edited"} ${path} ${where}; now ${total_lines} ${total_lines === 1 ? "line" : "lines"}.`;
}
