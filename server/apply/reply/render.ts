import { pathToFileURL } from "node:url";
import type { Scope } from "../../editors/scope.ts";
import { renderWindows, type RowOptions, type Rows } from "../../anchors/formats/rows.ts";
import { type Action, isAgents } from "../../history/operation.ts";
import { align } from "../../text/align.ts";
import { checksumOf } from "../../text/checksum.ts";
import { byteWarnings } from "../../text/encoding.ts";
import type { Lines } from "../../text/lines.ts";
import type { Warning } from "../../text/refusal.ts";
import { follow, lengthOf, widen } from "../../text/span.ts";
import { toTextEdits } from "../../text/text-edits.ts";
import { type Change, diffOf, donorsOf, finalFileOf } from "../change.ts";
import { type Context, NOTE_BYTES, rowOptions } from "../context.ts";
import { takeOthersChanges } from "./others-changes.ts";
import type { BatchResult, EditResult } from "../results.ts";
import type { Outcome } from "../write/save.ts";

interface Finished {
  readonly action: Action | undefined;
  readonly changes: readonly Change[];
  readonly outcomes: readonly Outcome[];
  readonly warnings: readonly Warning[];
}

export function renderResult(context: Context, scope: Scope, finished: Finished): BatchResult {
  const { action, changes, outcomes } = finished;
  const success = outcomes.every(({ isUnsure }) => !isUnsure);
  const edit_id = success && outcomes.length > 0 && action?.kind === "edit" ? action.editId : undefined;
  const warnings = [...scope.warnings, ...finished.warnings, ...onlyCopyWarnings(outcomes)];

  const options = rowOptions(context, scope, NOTE_BYTES + wordsBytes(changes));
  const share = { ...options, maxBytes: options.maxBytes / Math.max(1, outcomes.length) };
  const outcomeOf = new Map(outcomes.map((outcome) => [outcome.change, outcome]));
  const files = changes.map((change): EditResult => {
    const outcome = outcomeOf.get(change);
    if (outcome?.isUnsure) return unconfirmed(change);
    const result = outcome ? { ...applied(outcome), edit_id } : unchanged(change);
    if (!action || !isAgents(action) || change.effect === "remove") return result;
    return { ...result, ...rowsFor(context, scope, change, outcome, share) };
  });
  return { kind: "batch", success, edit_id, files, warnings };
}

const SUMMARY_BYTES = 100;

/** In text, each file has a summary and its warnings, all under its name. */
const wordsBytes = (changes: readonly Change[]): number =>
  changes
    .flatMap(({ snapshot, warnings }) =>
      [{ message: "" }, ...warnings].map(({ message }) => snapshot.file.shown + message),
    )
    .reduce((sum, text) => sum + SUMMARY_BYTES + Buffer.byteLength(text), 0);

export function renderPreview(scope: Scope, changes: readonly Change[]): BatchResult {
  const files = changes.map((change): EditResult => {
    const { snapshot } = change;
    const result = describe(change, "preview");
    const textDocument =
      snapshot.source === "buffer"
        ? { uri: snapshot.buffer.uri, version: snapshot.buffer.version }
        : { uri: pathToFileURL(snapshot.file.real).href, version: null };
    return { ...result, workspace_edit: { documentChanges: [{ textDocument, edits: result.edits }] } };
  });
  return { kind: "batch", success: true, files, warnings: [...scope.warnings] };
}

function describe(change: Change, status: EditResult["status"]): EditResult {
  const { snapshot, plan, guard, matches, effect } = change;
  const isAboutText = effect !== "remove" && (plan.hunks.length > 0 || !change.moveTo);
  return {
    kind: "edit",
    success: status !== "unconfirmed",
    path: snapshot.file.shown,
    status,
    target: snapshot.source,
    saved: false,
    guard,
    matches,
    diff: diffOf(change),
    edits: toTextEdits(plan, snapshot.source === "buffer"),
    warnings: [...snapshot.warnings, ...(isAboutText ? byteWarnings(snapshot.lines) : []), ...change.warnings],
  };
}

function unchanged(change: Change): EditResult {
  const { snapshot, plan } = change;
  const saved = snapshot.source === "disk" || !(snapshot.buffer.unsaved || snapshot.buffer.diskChanged);
  return { ...describe(change, "unchanged"), saved, total_lines: plan.after.count, checksum: nextChecksum(change) };
}

function unconfirmed(change: Change): EditResult {
  const result = describe(change, "unconfirmed");
  const message = "The edit was sent, but the editor has not shown it. It may still land: read before retrying.";
  return { ...result, warnings: [...result.warnings, { code: "W_UNCONFIRMED", message }] };
}

function applied({ change, saving, wholePlan }: Outcome): EditResult {
  const { plan, snapshot } = change;
  const result = { ...describe({ ...change, plan: wholePlan }, "applied"), saved: saving.saved };
  if (change.effect === "remove") return { ...result, removed: true };

  const current = saving.lines ?? plan.after;
  const isExact = current.sameBytes(plan.after);
  if (!saving.saved) {
    const message = `The edit is in the editor's buffer only, so tests and builds do not see it yet: ${saving.whyNot ?? "it was not saved"}.`;
    result.warnings.push({ code: "W_UNSAVED", message });
  } else if (!isExact && (change.givesChecksum || align(plan.after, current).length > 0)) {
    const message = "The text changed further as it was saved. Rows read earlier may be out of date.";
    result.warnings.push({ code: "W_REFORMATTED", message });
  }
  return {
    ...result,
    path: finalFileOf(change).shown,
    renamed_from: change.moveTo && snapshot.file.shown,
    created: change.effect === "create" || undefined,
    total_lines: current.count,
    landed: isExact && change.landed?.length ? change.landed : undefined,
    checksum: isExact ? nextChecksum(change) : undefined,
  };
}

const nextChecksum = (change: Change): string | undefined =>
  change.givesChecksum ? checksumOf(finalFileOf(change).real, change.plan.after) : undefined;

/** In text for a model, a share this small is left to the files' summaries. */
const LEAST_USEFUL_BYTES = 600;

function rowsFor(
  context: Context,
  scope: Scope,
  change: Change,
  outcome: Outcome | undefined,
  options: RowOptions,
): Partial<EditResult> {
  const current = outcome?.saving.lines ?? change.plan.after;
  const hasRoom =
    !context.forModel || options.maxBytes >= Math.min(LEAST_USEFUL_BYTES, scope.settings.maxOutputBytes / 2);
  const rows = outcome && scope.settings.autoRead && hasRoom ? freshRows(change, current, options) : undefined;
  const { real } = finalFileOf(change);
  return context.guard.use(context.caller, real, (view) => {
    view.catchUp(current);
    if (rows) view.recordUnasked(rows);
    return { content: rows?.content, ...takeOthersChanges(context, real, view, options, rows?.shown ?? []) };
  });
}

/** The rows describe the text as it is, even if a formatter or the person has changed it since the edit. */
function freshRows({ plan, rows }: Change, current: Lines, options: RowOptions): Rows | undefined {
  if (!rows) return undefined;
  const since = current === plan.after ? [] : align(plan.after, current);
  const except = rows.except?.map((span) => follow(span, since)) ?? [];
  // With no context, a deletion or a move would leave nothing to show.
  const least = options.format.followsLines && rows.context === 0 ? 1 : 0;
  const spans = [
    ...plan.hunks.map(({ after }) => widen(follow(after, since), lengthOf(after) === 0 ? least : 0)),
    ...except.map((span) => widen(span, least)),
  ];
  return renderWindows(current, { spans, context: rows.context, except }, { ...options, focus: rows.focus });
}

function onlyCopyWarnings(outcomes: readonly Outcome[]): Warning[] {
  const changes = outcomes.map(({ change }) => change);
  const losesLines = ({ plan }: Change): boolean => plan.hunks.some(({ before }) => lengthOf(before) > 0);
  return outcomes
    .filter(({ change, saving }) => !saving.saved && donorsOf(change, changes).some(losesLines))
    .map(({ change }) => ({
      code: "W_ONLY_COPY",
      message: `The only copy of the moved lines is in the unsaved buffer of ${finalFileOf(change).shown}. Ask the person to save it.`,
    }));
}
