import { isUtf8 } from "node:buffer";
import { checksumOf } from "../text/checksum.ts";
import { checkNotCopied } from "../formats/copied-rows.ts";
import { checkEncoding } from "../text/encoding.ts";
import { whole } from "../text/lines.ts";
import { inFileOrder, type PlacedOp, placeChange, placeOp, repeatedNeighbours, spanOf } from "../changes/ops.ts";
import { planEdit } from "../text/plan.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import { checkAnchors, type OpRange } from "../changes/stale.ts";
import type { FilePath } from "../platform/paths.ts";
import { about, aboutAsync } from "../platform/system-error.ts";
import type { Change } from "../changes/change.ts";
import type { Context } from "../changes/context.ts";
import type { AnchoredEdit, ChecksumEdit, EditRequest, FileEdit } from "./requests.ts";
import type { BatchResult, EditResult } from "../changes/results.ts";
import type { Scope } from "../editors/scope.ts";
import type { Snapshot } from "../editors/snapshots.ts";
import { staleChecksum } from "../changes/stale-checksum.ts";
import { transact } from "../changes/transaction.ts";

export async function edit(context: Context, request: EditRequest): Promise<EditResult | BatchResult> {
  const result = await transact(context, {
    paths: request.files.map(({ path }) => path),
    dryRun: request.dryRun,
    async draft(scope, files) {
      checkListedOnce(files);
      // Targets come first, so that a file which is also copied from has one snapshot, fit for changing.
      const snapshots: Snapshot[] = [];
      for (const file of files) snapshots.push(await scope.snapshots.text(file, request.dryRun ? "check" : "change"));
      const changes: Change[] = [];
      for (const [i, snapshot] of snapshots.entries()) {
        changes.push(
          await aboutAsync(snapshot.file.shown, () => draftFile(context, scope, snapshot, request.files[i]!)),
        );
      }
      return changes;
    },
  });
  return request.isBatch ? result : asSingle(result);
}

export function asSingle({ files, warnings }: BatchResult): EditResult {
  return { ...files[0]!, warnings: [...warnings, ...files[0]!.warnings] };
}

function checkListedOnce(files: readonly FilePath[]): void {
  const listed = new Set<string>();
  for (const { real, shown } of files) {
    if (listed.has(real))
      throw new Refusal("E_EDIT_CONFLICT", "The file is listed twice. Put all its ops in one entry.").about(shown);
    listed.add(real);
  }
}

type Validated = Pick<Change, "guard" | "covered" | "warnings"> & { readonly placed: PlacedOp[] };

async function draftFile(context: Context, scope: Scope, snapshot: Snapshot, request: FileEdit): Promise<Change> {
  const { lines } = snapshot;
  const { placed, guard, covered, warnings } =
    request.format === "anchored"
      ? await validateOps(context, scope, snapshot, request)
      : validateChanges(context, scope, snapshot, request);
  const sorted = inFileOrder(placed);

  const typed = request.format === "anchored" ? request.ops.map(({ source }) => source) : request.changes;
  context.guard.use(context.caller, snapshot.file.real, lines, (view) => {
    for (const [i, source] of typed.entries()) {
      if (!("text" in source) || source.verbatim) continue;
      checkNotCopied(source.text, {
        file: lines,
        replaced: placed[i]!.span,
        wasShown: (anchor) => view.wasShown(anchor),
        op: i + 1,
      });
    }
  });
  const plan = planEdit(lines, sorted, request.finalNewline);
  let utf8: boolean | undefined;
  for (const { text, op } of placed) {
    if (text.lines !== lines) checkEncoding(text.lines.raw(text.span), () => (utf8 ??= isUtf8(lines.bytes)), op);
  }

  return {
    snapshot,
    plan,
    guard,
    covered,
    rows: { format: request.format, context: request.context },
    givesChecksum: request.format === "checksum",
    warnings: [...warnings, ...(plan.hunks.length > 0 ? repeatedNeighbours(lines, sorted) : [])],
  };
}

async function validateOps(
  context: Context,
  scope: Scope,
  target: Snapshot,
  { ops }: AnchoredEdit,
): Promise<Validated> {
  const anchored = new Map<Snapshot, OpRange[]>([[target, []]]);
  const placed: PlacedOp[] = [];
  const located = new Map<string | undefined, Snapshot>([[undefined, target]]);
  for (const [i, op] of ops.entries()) {
    if (op.range) anchored.get(target)!.push({ range: op.range, op: i + 1 });
    if ("text" in op.source) {
      placed.push(placeOp(target.lines, op, whole(op.source.text), i + 1));
      continue;
    }
    const { from, path } = op.source;
    const source = located.get(path) ?? (await scope.snapshots.text(scope.rules.locate(path!), "check"));
    located.set(path, source);
    if (!anchored.has(source)) anchored.set(source, []);
    anchored.get(source)!.push({ range: from, op: i + 1 });
    placed.push(placeOp(target.lines, op, { lines: source.lines, span: spanOf(from) }, i + 1));
  }

  const warnings: Warning[] = [];
  const guards = [...anchored].flatMap(([{ file, lines }, ranges]) => {
    if (ranges.length === 0) return [];
    const guard = about(file.shown, () =>
      context.guard.use(context.caller, file.real, lines, (view) =>
        checkAnchors(view, ranges, scope.settings.maxOutputBytes),
      ),
    );
    if (guard === "hash" && context.guard.hasForgotten(context.caller, file.real)) {
      const message = `What you were shown of ${file.shown} was dropped to save memory, so anchors were checked by hash alone. Check the result.`;
      warnings.push({ code: "W_FORGOTTEN", message });
    }
    return [guard];
  });
  const covered = [...anchored].flatMap(([snapshot, ranges]) =>
    ranges.map(({ range }) => ({ snapshot, span: spanOf(range) })),
  );
  return { placed, guard: guards.includes("hash") ? "hash" : (guards[0] ?? "none"), covered, warnings };
}

function validateChanges(
  context: Context,
  scope: Scope,
  snapshot: Snapshot,
  { checksum, changes }: ChecksumEdit,
): Validated {
  if (checksum !== checksumOf(snapshot.file.real, snapshot.lines)) {
    throw staleChecksum(
      context,
      scope,
      snapshot,
      changes.map(({ span }) => span),
    );
  }
  const placed = changes.map((change, i) => placeChange(snapshot.lines, change, i + 1));
  return { placed, guard: "checksum", covered: placed.map(({ span }) => ({ snapshot, span })), warnings: [] };
}
