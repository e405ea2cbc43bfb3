import type { BatchResult, EditResult } from "../apply/results.ts";
import type { Format } from "../anchors/formats/format.ts";
import { othersNotes, type Reply, warningLines } from "./reply.ts";

const MAX_FILES_NAMED = 50;

/** The words for an edit, a write or an undo. */
export function editReply(result: EditResult | BatchResult, format: Format): Reply {
  const files = result.kind === "batch" ? result.files : [result];
  const last = files.findLast(({ status, reverted }) => status === "applied" && !reverted);
  const isClean = result.diagnostics?.status === "checked" && result.diagnostics.added.length === 0;
  const closing =
    (isClean ? " No new errors." : "") + (result.edit_id && !format.followsLines ? ` edit_id ${result.edit_id}` : "");
  const texts =
    last && files.length > MAX_FILES_NAMED
      ? largeBatchTexts(files, closing, format)
      : files.map((file) => fileText(file, file === last ? closing : "", format));
  return { body: texts.join("\n"), notes: notesOn(result, files), outcome: result.success ? undefined : "failed" };
}

/** The totals come first, where no limit cuts them off. */
function largeBatchTexts(files: readonly EditResult[], closing: string, format: Format): string[] {
  const changed = files.filter(({ status }) => status === "applied");
  const unsaved = changed.filter(({ saved }) => !saved).length;
  const named = files.filter(
    (file, i) => i < MAX_FILES_NAMED || file.content || (file.checksum && !format.followsLines),
  );
  return [
    `Changed ${changed.length} of ${files.length} files, ${unsaved > 0 ? `${unsaved} not` : "all"} saved.${closing}`,
    ...named.map((file) => fileText(file, "", format)),
    ...(named.length < files.length ? [`[${files.length - named.length} more files are not named.]`] : []),
  ];
}

/** One of each kind comes before any repeat, so that a limit cuts off no kind of news. */
function notesOn(result: EditResult | BatchResult, files: readonly EditResult[]): string[] {
  const about = ({ path }: EditResult): string => (files.length > 1 ? `${path}: ` : "");
  const notes = [
    ...(result.kind === "batch" ? warningLines(result.warnings) : []),
    ...files.flatMap((file) => [...warningLines(file.warnings, about(file)), ...othersNotes(file, about(file))]),
  ];
  const kindOf = (note: string): string | undefined => /^W_\w+/.exec(note)?.[0];
  const firstOfKind = new Map(notes.toReversed().map((note) => [kindOf(note), note]));
  const isFirst = (note: string): boolean => firstOfKind.get(kindOf(note)) === note;
  return [...notes.filter(isFirst), ...problemNotes(result.diagnostics), ...notes.filter((note) => !isFirst(note))];
}

function fileText(result: EditResult, closing: string, format: Format): string {
  // A model that has just written a whole file would pay for it again, with anchors on top.
  const rows = result.created ? undefined : result.content;
  const checksum = !format.followsLines && result.checksum && `checksum:${result.checksum}`;
  const details = result.status === "preview" ? [result.diff.replace(/\n$/, "")] : [checksum, rows];
  return [
    editSummary(result, { isBrief: format.followsLines }) + matchCounts(result) + landings(result) + closing,
    ...details,
  ]
    .filter(Boolean)
    .join("\n");
}

/** One line: what happened, where, and whether the disk has it. */
export function editSummary(result: EditResult, { isBrief } = { isBrief: false }): string {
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
  if (isBrief) return `${renamed} ${verb} ${path}${saved ? "" : ` ${where}`}.`.trimStart();
  return `${renamed} ${verb} ${path} ${where}; now ${total_lines} ${total_lines === 1 ? "line" : "lines"}.`.trimStart();
}

const MOST_LANDINGS = 10;

function landings({ landed = [] }: EditResult): string {
  const places = landed.slice(0, MOST_LANDINGS).map(({ op, lines, removed, blank_lines: blanks }) => {
    const spacing = blanks ? ` and ${blanks} blank ${blanks === 1 ? "line" : "lines"}` : "";
    return `op ${op} ${lines ? "at" : "removed"} ${[...new Set(lines ?? removed)].join("-")}${spacing}`;
  });
  return places.length > 0 ? ` Lines: ${places.join(", ")}.` : "";
}

/** One match is what every find must have, so it is no news. */
function matchCounts({ matches = [] }: EditResult): string {
  const many = matches.filter(({ count }) => count !== 1);
  return many.length > 0 ? ` Matches: ${many.map(({ op, count }) => `${count} for op ${op}`).join(", ")}.` : "";
}

function problemNotes(diagnostics: BatchResult["diagnostics"]): string[] {
  if (!diagnostics) return [];
  const { status, content, omitted, unchecked } = diagnostics;
  return [
    ...(content ? [`New problems${omitted ? ` (${omitted} more are left out)` : ""}:\n${content}`] : []),
    ...(status === "pending" ? ["[Diagnostics are pending: new errors are not ruled out.]"] : []),
    ...(unchecked ? [`[Not checked: ${unchecked.join("; ")}.]`] : []),
  ];
}
