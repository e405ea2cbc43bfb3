import { pathToFileURL } from "node:url";
import { align } from "../text/align.ts";
import { checksumOf } from "../text/checksum.ts";
import { byteWarnings } from "../text/encoding.ts";
import type { Lines } from "../text/lines.ts";
import type { Warning } from "../text/refusal.ts";
import { reversalOf, witnessIdentities } from "../text/reversal.ts";
import { renderWindows } from "../formats/rows.ts";
import { follow, lengthOf, widen } from "../text/span.ts";
import { toTextEdits } from "../text/text-edits.ts";
import { type Change, changesAnything, diffOf, donorsOf, pathOf } from "./change.ts";
import type { Committed } from "./commit.ts";
import type { Context } from "./context.ts";
import type { ChangedFile, Editor, Saving } from "../editors/editor.ts";
import type { FileRecord } from "./history.ts";
import type { BatchResult, EditResult } from "./results.ts";
import type { Scope } from "../editors/scope.ts";

export function preview(scope: Scope, changes: readonly Change[]): BatchResult {
  const files = changes.map((change): EditResult => {
    const { snapshot } = change;
    const result = describe(change, "preview");
    const textDocument =
      snapshot.source === "buffer"
        ? { uri: snapshot.buffer.uri, version: snapshot.buffer.version }
        : { uri: pathToFileURL(snapshot.file.real).href, version: null };
    return { ...result, workspace_edit: { documentChanges: [{ textDocument, edits: result.edits }] } };
  });
  return { success: true, files, warnings: [...scope.warnings] };
}

/** All that follows a commit: remembering it, saving buffers, fresh rows, and telling the editors. */
export async function report(
  context: Context,
  scope: Scope,
  changes: readonly Change[],
  committed: Committed,
  byPerson = false,
): Promise<BatchResult> {
  const warnings = [...scope.warnings];
  if (committed.delivery === "unconfirmed") {
    return {
      success: false,
      files: changes.map((change) => (changesAnything(change) ? unconfirmed(change) : describe(change, "unchanged"))),
      warnings,
    };
  }

  const records = byPerson ? [] : committed.changes.flatMap((change) => remember(context, change, committed));
  const id = records.length > 0 ? context.history.add(context.caller, records) : undefined;
  if (records.length > 0 && !id)
    warnings.push({ code: "W_NO_UNDO", message: "The edit is too large to keep for undo." });

  const savings = new Map<Change, Saving>();
  for (const change of committed.changes) savings.set(change, await save(change));
  warnings.push(...onlyCopyWarnings(savings));

  const maxBytes = scope.settings.maxOutputBytes / Math.max(1, savings.size);
  const files = changes.map((change): EditResult => {
    const saving = savings.get(change);
    if (saving) return { ...applied(context, scope, change, saving, maxBytes), edit_id: id };
    return { ...describe(change, "unchanged"), total_lines: change.plan.after.count, checksum: nextChecksum(change) };
  });
  if (!byPerson) await announce(scope, changes, files);
  return { success: true, edit_id: id, files, warnings };
}

function describe(change: Change, status: EditResult["status"]): EditResult {
  const { snapshot, plan, guard } = change;
  return {
    success: status !== "unconfirmed",
    path: snapshot.file.shown,
    status,
    target: snapshot.source,
    saved:
      status === "unchanged" &&
      (snapshot.source === "disk" || !(snapshot.buffer.unsaved || snapshot.buffer.diskChanged)),
    guard,
    diff: diffOf(change),
    edits: toTextEdits(plan, snapshot.source === "buffer"),
    warnings: [...snapshot.warnings, ...byteWarnings(snapshot.lines), ...change.warnings],
  };
}

function unconfirmed(change: Change): EditResult {
  const result = describe(change, "unconfirmed");
  const message = "The edit was sent, but the editor has not shown it. It may still land: read before retrying.";
  return { ...result, warnings: [...result.warnings, { code: "W_UNCONFIRMED", message }] };
}

/** Tells the seen guard, and gives what undo will need. */
function remember({ guard, caller }: Context, change: Change, { changes, newFolders }: Committed): FileRecord[] {
  const { snapshot, plan, effect, undoes } = change;
  const real = pathOf(change);
  return guard.use(caller, real, undefined, (view) => {
    const { ledger } = view;
    const old = view.recordEdit(plan, undoes?.ledger.deref() === ledger ? undoes.oldIdentities : []);
    if (undoes) return [];
    const reversal = reversalOf(plan);
    return [
      {
        real,
        source: snapshot.source,
        reversal,
        created: effect === "create" ? { folder: newFolders.get(real) } : undefined,
        ledger: new WeakRef(ledger),
        witnessIdentities: witnessIdentities(reversal, ledger),
        oldIdentities: old,
        donors: donorsOf(change, changes).map(pathOf),
      },
    ];
  });
}

async function save({ snapshot, plan }: Change): Promise<Saving> {
  return snapshot.source === "disk"
    ? { saved: true, lines: plan.after }
    : snapshot.editor.save(snapshot.file.real, plan);
}

function applied(context: Context, scope: Scope, change: Change, saving: Saving, maxBytes: number): EditResult {
  const { plan } = change;
  const result = { ...describe(change, "applied"), saved: saving.saved };
  if (change.effect === "remove") return { ...result, removed: true };

  const current = saving.lines ?? plan.after;
  const isExact = current.sameBytes(plan.after);
  if (!saving.saved) {
    const message = `The edit is in the editor's buffer only, so tests and builds do not see it yet: ${saving.whyNot ?? "it was not saved"}.`;
    result.warnings.push({ code: "W_UNSAVED", message });
  } else if (!isExact && (change.givesChecksum || align(plan.after, current).length > 0)) {
    result.warnings.push({
      code: "W_REFORMATTED",
      message: "The text changed further as it was saved. Rows read earlier may be out of date.",
    });
  }
  return {
    ...result,
    created: change.effect === "create" || undefined,
    total_lines: current.count,
    content: scope.settings.autoRead ? freshRows(context, change, current, maxBytes) : undefined,
    checksum: isExact ? nextChecksum(change) : undefined,
  };
}

const nextChecksum = (change: Change): string | undefined =>
  change.givesChecksum ? checksumOf(pathOf(change), change.plan.after) : undefined;

/** The rows describe the text as it is, even if a formatter or the person has changed it since the edit. */
function freshRows({ guard, caller }: Context, change: Change, current: Lines, maxBytes: number): string | undefined {
  const { plan, rows } = change;
  if (!rows) return undefined;
  const since = current === plan.after ? [] : align(plan.after, current);
  const windows = plan.hunks.map(({ after }) => widen(follow(after, since), rows.context));
  const { content, shown } = renderWindows(current, windows, { format: rows.format, maxBytes });
  guard.use(caller, pathOf(change), current, (view) => view.recordFreshRows(shown));
  return content;
}

function onlyCopyWarnings(savings: ReadonlyMap<Change, Saving>): Warning[] {
  const changes = [...savings.keys()];
  const losesLines = ({ plan }: Change): boolean => plan.hunks.some(({ before }) => lengthOf(before) > 0);
  return changes
    .filter((change) => !savings.get(change)!.saved && donorsOf(change, changes).some(losesLines))
    .map(({ snapshot }) => ({
      code: "W_ONLY_COPY",
      message: `The only copy of the moved lines is in the unsaved buffer of ${snapshot.file.shown}. Ask the person to save it.`,
    }));
}

/** Each editor hears only of the files in its own workspace. */
async function announce(scope: Scope, changes: readonly Change[], results: readonly EditResult[]): Promise<void> {
  const notices = new Map<Editor, { diff: string; onDisk: string[]; files: ChangedFile[] }>();
  for (const [i, change] of changes.entries()) {
    if (!changesAnything(change)) continue;
    for (const editor of scope.editors.of(pathOf(change))) {
      const notice = notices.get(editor) ?? { diff: "", onDisk: [], files: [] };
      notice.files.push({
        path: pathOf(change),
        target: change.snapshot.source,
        plan: change.plan,
        effect: change.effect,
      });
      notice.diff += results[i]!.diff;
      if (change.snapshot.source === "disk") notice.onDisk.push(pathOf(change));
      notices.set(editor, notice);
    }
  }
  await Promise.all([...notices].map(([editor, notice]) => editor.announce(notice)));
}
