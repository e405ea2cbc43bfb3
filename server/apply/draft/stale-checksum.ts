import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { renderWindows } from "../../anchors/formats/rows.ts";
import { FORMATS } from "../../anchors/formats/table.ts";
import { checksumOf } from "../../text/checksum.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Span } from "../../text/span.ts";
import { type Context, rowOptions, withView } from "../context.ts";

/** The new checksum comes only with rows, so that it cannot be pasted into a retry unseen. */
export function checkChecksum(
  context: Context,
  scope: Scope,
  snapshot: Snapshot,
  given: string,
  wanted: readonly Span[],
): void {
  const { file, lines } = snapshot;
  const checksum = checksumOf(file.real, lines);
  if (given.trim().replace(/^checksum:/, "") === checksum) return;

  // A checksum comes with its own rows, unless the call has asked for other than the default.
  const format = context.format === FORMATS.anchored ? FORMATS.checksum : context.format;
  const spans = wanted.map(({ start, end }) => ({ start: Math.min(start, lines.count), end }));
  const options = { ...rowOptions(context, scope), format };
  const rows = renderWindows(lines, { spans, context: format.context.inRefusal }, options);
  withView(context, snapshot, (view) => view.recordUnasked(rows));
  const message =
    `The file is not as it was when that checksum was made; it now has ${lines.count} lines. ` +
    "Check the current rows, since lines may have moved, and send the call again with their checksum and numbers.";
  const content = `checksum:${checksum}\n${rows.content}`;
  throw new Refusal("E_STALE_CHECKSUM", message, { checksum, content }).about(file.shown);
}
