import { checksumOf } from "../text/checksum.ts";
import { Refusal } from "../text/refusal.ts";
import { renderWindows } from "../formats/rows.ts";
import { type Span, widen } from "../text/span.ts";
import { STALE_CONTEXT } from "./stale.ts";
import type { Context } from "./context.ts";
import type { Scope } from "../editors/scope.ts";
import type { Snapshot } from "../editors/snapshots.ts";

/** The new checksum comes only with rows, so that it cannot be pasted into a retry unseen. */
export function staleChecksum(
  { guard, caller }: Context,
  scope: Scope,
  { file, lines }: Snapshot,
  wanted: readonly Span[],
): Refusal {
  const checksum = checksumOf(file.real, lines);
  const windows = wanted.map(({ start, end }) => widen({ start: Math.min(start, lines.count), end }, STALE_CONTEXT));
  const rows = renderWindows(lines, windows, { format: "checksum", maxBytes: scope.settings.maxOutputBytes });
  guard.use(caller, file.real, lines, (view) => view.recordFreshRows(rows.shown));
  const message =
    `The file is not as it was when that checksum was made; it now has ${lines.count} lines. ` +
    "Check the current rows, since lines may have moved, and send the call again with their checksum and numbers.";
  return new Refusal("E_STALE_CHECKSUM", message, { checksum, content: `checksum:${checksum}\n${rows.content}` });
}
