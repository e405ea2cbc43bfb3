import { checksumOf } from "../text/checksum.ts";
import { byteWarnings } from "../text/encoding.ts";
import { imageType } from "../text/image.ts";
import { pastTheEnd } from "../changes/ops.ts";
import { Refusal } from "../text/refusal.ts";
import { renderRows } from "../formats/rows.ts";
import { clamp } from "../text/span.ts";
import { outlineOf } from "../syntax/outline.ts";
import { aboutAsync } from "../platform/system-error.ts";
import type { Context } from "../changes/context.ts";
import type { ReadRequest } from "./requests.ts";
import type { ImageResult, ReadResult } from "../changes/results.ts";

export async function read(context: Context, request: ReadRequest): Promise<ReadResult | ImageResult> {
  const { offset, format } = request;
  const scope = await context.openScope();
  const file = scope.rules.locate(request.path);
  const snapshot = await scope.snapshots.text(file, "show");
  const { lines } = snapshot;
  const warnings = [...scope.warnings, ...snapshot.warnings];

  const mimeType = snapshot.source === "disk" && imageType(file.real, lines.bytes);
  if (mimeType)
    return {
      path: file.shown,
      source: "disk",
      image: { mime_type: mimeType, data: lines.bytes.toString("base64") },
      warnings,
    };

  if (offset > Math.max(lines.count, 1))
    throw new Refusal("E_BAD_RANGE", `offset: ${pastTheEnd(offset, lines)}`).about(file.shown);
  const wanted = request.outline ? await aboutAsync(file.shown, () => outlineOf(file.real, lines)) : [lines.all];
  const checksum = format === "checksum" ? checksumOf(file.real, lines) : undefined;
  const header = checksum ? `checksum:${checksum}\n` : "";
  const rows = renderRows(
    lines,
    wanted.map((span) => clamp(span, { start: offset, end: Infinity })),
    {
      format,
      maxRows: request.limit,
      maxBytes: scope.settings.maxOutputBytes - header.length,
      maxLineLength: request.maxLineLength,
    },
  );
  // Rows that a cancelled request never delivers must not count as seen.
  context.signal.throwIfAborted();
  context.guard.use(context.caller, file.real, lines, (view) => view.recordRead(rows.shown));

  return {
    path: file.shown,
    source: snapshot.source,
    content: header + rows.content,
    offset,
    total_lines: lines.count,
    final_newline: lines.finalNewline,
    truncated: rows.omitted.length > 0,
    next_offset: rows.omitted[0]?.start,
    outline: request.outline || undefined,
    checksum,
    warnings: [...warnings, ...byteWarnings(lines)],
  };
}
