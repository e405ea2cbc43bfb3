import { isUtf8 } from "node:buffer";
import { checksumOf } from "../text/checksum.ts";
import { checkNotCopied } from "../formats/copied-rows.ts";
import { checkEncoding } from "../text/encoding.ts";
import { CR, Lines, whole } from "../text/lines.ts";
import { type Plan, planEdit, planSplices } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { statOf } from "../platform/disk-file.ts";
import { about } from "../platform/system-error.ts";
import type { Change } from "../changes/change.ts";
import type { Context } from "../changes/context.ts";
import { asSingle } from "./edit.ts";
import { DEFAULT_CONTEXT, type WriteRequest } from "./requests.ts";
import type { EditResult } from "../changes/results.ts";
import type { Scope } from "../editors/scope.ts";
import { requireText, type Snapshot } from "../editors/snapshots.ts";
import { staleChecksum } from "../changes/stale-checksum.ts";
import { transact } from "../changes/transaction.ts";

export async function write(context: Context, request: WriteRequest): Promise<EditResult> {
  const result = await transact(context, {
    paths: [request.path],
    dryRun: request.dryRun,
    async draft(scope, [file]) {
      const snapshot = await scope.snapshots.of(file!, request.dryRun ? "check" : "change");
      return [about(file!.shown, () => draftWrite(context, scope, snapshot, request))];
    },
  });
  return asSingle(result);
}

function draftWrite(context: Context, scope: Scope, snapshot: Snapshot, request: WriteRequest): Change {
  const { file, lines } = snapshot;
  if (request.checksum !== undefined) {
    if (snapshot.source === "disk" && !snapshot.disk) {
      throw new Refusal("E_NOT_FOUND", "There is no such file now. To create it, leave out the checksum.");
    }
    requireText(snapshot);
    if (request.checksum !== checksumOf(file.real, lines)) throw staleChecksum(context, scope, snapshot, [lines.all]);
  } else if (lines.count > 0 || statOf(file.real)) {
    throw new Refusal(
      "E_EXISTS",
      'The file exists. Edit it, or to overwrite it read it with format: "checksum" and pass that checksum.',
    );
  }

  const text = Lines.ofFile(Buffer.from(request.text));
  if (!request.verbatim) checkNotCopied(text, { file: lines, replaced: lines.all, wasShown: () => false });
  checkEncoding(text.raw(text.all), () => isUtf8(lines.bytes));
  return {
    snapshot,
    plan: planWrite(snapshot, text),
    effect: snapshot.source === "disk" && !snapshot.disk ? "create" : undefined,
    guard: request.checksum === undefined ? "none" : "checksum",
    covered: [{ snapshot, span: lines.all }],
    rows: { format: "anchored", context: DEFAULT_CONTEXT.anchored },
    givesChecksum: true,
    warnings: [],
  };
}

/**
 * Rows show neither endings nor a BOM, so plain text inherits both from the file that it replaces.
 * Text that brings its own is written exactly, unless an editor owns them.
 */
function planWrite({ lines, source }: Snapshot, text: Lines): Plan {
  const exact = source === "disk" && (lines.count === 0 || text.bomLength > 0 || text.bytes.includes(CR));
  if (exact)
    return planSplices(lines, [{ span: lines.all, bytes: text.raw(text.all) }], text.bomLength + lines.bomLength > 0);
  return planEdit(lines, [{ span: lines.all, text: whole(text), beside: 1 }], text.finalNewline ? "add" : "remove");
}
