import { type Context, isCrossed, recordRows, rowOptions, withView } from "../apply/context.ts";
import { takeOthersChanges } from "../apply/reply/others-changes.ts";
import { pastTheEnd } from "../apply/draft/placing.ts";
import type { OthersChanges, Result } from "../apply/results.ts";
import { requireNotBinary, type Snapshot } from "../editors/snapshots.ts";
import { CUT_MARKER } from "../anchors/formats/cut-line.ts";
import type { Format } from "../anchors/formats/format.ts";
import { renderRows } from "../anchors/formats/rows.ts";
import { aboutAsync } from "../platform/system-error.ts";
import { checksumOf } from "../text/checksum.ts";
import { byteWarnings } from "../text/encoding.ts";
import { imageType } from "../text/image.ts";
import { MAX_ROWS } from "../text/limits.ts";
import { Refusal } from "../text/refusal.ts";
import { clamp, type Span } from "../text/span.ts";
import { path } from "./parse.ts";
import { bytesOf, othersNotes, type Reply, warningLines } from "./reply.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { flag, integer, lineNumber, names, unused } from "./slips.ts";

const fields = {
  path,
  offset: unused(lineNumber),
  limit: unused(integer(1)),
  max_line_length: unused(integer(1)),
  outline: unused(flag),
  symbols: unused(names('a list of names such as "Command.run"')),
};

export const request = defineRequest({
  fields,
  run: read,
  reply,
  tool: (format) => ({
    description: `Read a file or image. ${format.words.read}`.trim(),
    offers: {
      path: "",
      offset: "Negative: from the end",
      limit: "",
      outline: "Only declarations",
      symbols: "Only these, such as Class.method",
      max_line_length: "",
      // Only a checksum lets `write` overwrite.
      ...(!format.followsLines && { format: "" }),
    },
  }),
  command: { operands: ["path"], flags: { offset: "", limit: "", outline: "", symbols: "", max_line_length: "" } },
});

export type ReadParams = Params<typeof fields>;

export interface ReadResult extends Result, OthersChanges {
  kind: "rows";
  path: string;
  source: "buffer" | "disk";
  content: string;
  offset: number;
  total_lines: number;
  final_newline: boolean;
  truncated: boolean;
  next_offset?: number;
  outline?: true;
  checksum?: string;
}

export interface ImageResult extends Result {
  kind: "image";
  path: string;
  source: "disk";
  image: { mime_type: string; data: string };
}

/** Room for how to go on, and for a notice of others' changes. */
const NOTE_BYTES = 200;
const NOTICE_BYTES = 1200;

async function read(context: Context, params: Parsed<typeof fields>): Promise<ReadResult | ImageResult> {
  const { format } = context;
  const scope = await context.openScope();
  const file = scope.rules.locate(params.path);
  const snapshot = await scope.snapshots.text(file, "show");
  const { lines } = snapshot;
  const warnings = [...scope.warnings, ...snapshot.warnings];

  const mime_type = snapshot.source === "disk" && imageType(file.real, lines.bytes);
  if (mime_type) {
    if (context.forModel)
      await aboutAsync(file.shown, async () =>
        (await import("./model-image.ts")).checkModelTakes(mime_type, lines.bytes),
      );
    const image = { mime_type, data: lines.bytes.toString("base64") };
    return { kind: "image", path: file.shown, source: "disk", image, warnings };
  }
  requireNotBinary(snapshot);
  warnings.push(...byteWarnings(lines));

  const { offset: given = 1, limit = MAX_ROWS } = params;
  const offset = given > 0 ? given : Math.max(1, lines.count + 1 + given);
  if (offset > Math.max(lines.count, 1))
    throw new Refusal("E_BAD_RANGE", `offset: ${pastTheEnd(offset, lines)}`).about(file.shown);
  const wanted = await aboutAsync(file.shown, () => wantedLines(snapshot, params));
  if (params.symbols && wanted.every(({ end }) => end <= offset))
    throw new Refusal("E_BAD_RANGE", `offset: line ${offset} is past the end of these symbols. Leave it out.`).about(
      file.shown,
    );
  const checksum = format.addressing === "checksum" ? checksumOf(file.real, lines) : undefined;
  const header = checksum ? `checksum:${checksum}\n` : "";
  const options = rowOptions(context, scope, bytesOf(warnings) + (format.followsLines ? NOTICE_BYTES : NOTE_BYTES));
  const rows = renderRows(
    lines,
    wanted.map((span) => clamp(span, { start: offset, end: Infinity })),
    {
      ...options,
      maxRows: Math.min(limit, MAX_ROWS),
      maxBytes: options.maxBytes - header.length,
      maxLineLength: params.max_line_length,
    },
  );
  // Rows that a cancelled request never delivers must not count as seen.
  context.signal.throwIfAborted();
  const others = isCrossed(context, snapshot)
    ? {}
    : withView(context, snapshot, (view) => takeOthersChanges(view, options, rows.shown));
  recordRows(context, snapshot, rows, "asked");

  return {
    kind: "rows",
    path: file.shown,
    source: snapshot.source,
    content: header + rows.content,
    offset,
    total_lines: lines.count,
    final_newline: lines.finalNewline,
    truncated: rows.omitted.length > 0,
    next_offset: rows.omitted[0]?.start,
    outline: params.outline || undefined,
    checksum,
    ...others,
    warnings,
  };
}

async function wantedLines({ file, lines }: Snapshot, { outline, symbols }: Parsed<typeof fields>): Promise<Span[]> {
  if (!outline && !symbols) return [lines.all];
  return [
    ...(outline ? await (await import("../code/syntax/outline.ts")).outlineOf(file.real, lines) : []),
    ...(symbols ? await (await import("../code/syntax/symbols.ts")).symbolSpans(file.real, lines, symbols) : []),
  ];
}

function reply(result: ReadResult | ImageResult, { addressing }: Format): Reply {
  const warnings = warningLines(result.warnings);
  if (result.kind === "image") {
    const { path: name, image } = result;
    return { body: "", notes: [`${name} is an image (${image.mime_type}).`, ...warnings], image };
  }
  const { total_lines, next_offset, outline, content } = result;
  const remarks = [
    total_lines === 0 && "The file is empty.",
    outline &&
      `Outline of ${total_lines} lines: ${content === "" ? "no declarations" : "only declarations' first and last rows"}.`,
    CUT_MARKER.test(content) &&
      `To change a cut line, ${addressing === "anchors" ? "use find, or " : ""}read it with a larger max_line_length.`,
    total_lines > 0 && !result.final_newline && next_offset === undefined && !outline && "No final newline.",
    next_offset !== undefined && `${total_lines} lines in all. Continue with offset ${next_offset}.`,
  ].filter(Boolean);
  return {
    body: content,
    notes: [...(remarks.length > 0 ? [`[${remarks.join(" ")}]`] : []), ...warnings, ...othersNotes(result)],
  };
}
