import { type Context, rowOptions } from "../apply/context.ts";
import { recordAsked } from "../apply/reply/others-changes.ts";
import { pastTheEnd } from "../apply/draft/placing.ts";
import type { OthersChanges, Result } from "../apply/results.ts";
import type { Scope } from "../editors/scope.ts";
import { requireNotBinary, type Snapshot } from "../editors/snapshots.ts";
import { CUT_MARKER } from "../anchors/formats/cut-line.ts";
import type { Format } from "../anchors/formats/format.ts";
import { renderRows } from "../anchors/formats/rows.ts";
import { aboutAsync, asRefusal } from "../platform/system-error.ts";
import { checksumOf } from "../text/checksum.ts";
import { byteWarnings } from "../text/encoding.ts";
import { imageType } from "../text/image.ts";
import { MAX_ROWS } from "../text/limits.ts";
import { Refusal, type RefusalCode } from "../text/refusal.ts";
import { clamp, lengthOf, type Span } from "../text/span.ts";
import { badShape, path } from "./parse.ts";
import { bytesOf, othersNotes, type Reply, replyText, warningLines } from "./reply.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { flag, integer, lineNumber, names, unused } from "./slips.ts";

const MOST_PATHS = 40;

const fields = {
  path: unused(path),
  paths: unused(names("a list of paths")),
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
    description: `Read a file or image. Files end in a newline unless noted. ${format.words.read}`.trim(),
    offers: {
      path: "",
      paths: "Several files",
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

export type ReadParams = Params<typeof fields> & { path: string; paths?: undefined };
export type ReadFilesParams = Params<typeof fields> & { paths: string[] };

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

export interface PagesResult extends Result {
  kind: "pages";
  files: ReadResult[];
  /** Those that could not be read, and those for which the page had no room. */
  refused: { path: string; code: RefusalCode; message: string }[];
  omitted: string[];
}

/** Room for how to go on, and for a notice of others' changes. */
const NOTE_BYTES = 200;
const NOTICE_BYTES = 1200;

/** Less room than this is not worth a page. */
const LEAST_PAGE_BYTES = 1000;

type Asked = Parsed<typeof fields>;

async function read(context: Context, params: Asked): Promise<ReadResult | ImageResult | PagesResult> {
  if (params.paths && params.paths.length > MOST_PATHS)
    throw badShape(["paths"], `has more than ${MOST_PATHS} files. Split the call`);
  if (params.paths) return readSeveral(context, [...new Set([params.path ?? [], params.paths].flat())], params);
  if (params.path === undefined) throw badShape(["path"], "is missing. It must be the path of a file");
  const scope = await context.openScope();
  const snapshot = await scope.snapshots.text(scope.rules.locate(params.path), "show");
  const { file, lines } = snapshot;

  const mime_type = snapshot.source === "disk" && imageType(file.real, lines.bytes);
  if (mime_type) {
    if (context.forModel)
      await aboutAsync(file.shown, async () =>
        (await import("./model-image.ts")).checkModelTakes(mime_type, lines.bytes),
      );
    const image = { mime_type, data: lines.bytes.toString("base64") };
    return {
      kind: "image",
      path: file.shown,
      source: "disk",
      image,
      warnings: [...scope.warnings, ...snapshot.warnings],
    };
  }
  const { result, record } = await pageOf(context, scope, snapshot, params);
  return { ...result, ...record(), warnings: [...scope.warnings, ...result.warnings] };
}

/** In the order given, until one page's bytes or rows are spent. */
async function readSeveral(context: Context, paths: readonly string[], params: Asked): Promise<PagesResult> {
  const scope = await context.openScope();
  const [pages, refusals, omitted]: [Page[], Refusal[], string[]] = [[], [], []];
  let rowsLeft = Math.min(params.limit ?? MAX_ROWS, MAX_ROWS);
  let spent = bytesOf(scope.warnings) + Buffer.byteLength(paths.join(", "));
  for (const given of paths) {
    const room = rowOptions(context, scope).maxBytes - spent;
    if (pages.length > 0 && (rowsLeft <= 0 || room < LEAST_PAGE_BYTES)) {
      omitted.push(given);
      continue;
    }
    try {
      const snapshot = await scope.snapshots.text(scope.rules.locate(given), "show");
      const page = await pageOf(context, scope, snapshot, { ...params, limit: rowsLeft }, spent);
      pages.push(page);
      rowsLeft -= page.count;
      spent += Buffer.byteLength(page.result.content) + bytesOf(page.result.warnings) + NOTE_BYTES;
    } catch (error) {
      const refusal = asRefusal(error);
      if (!(refusal instanceof Refusal)) throw refusal;
      refusals.push(refusal.about(given));
      spent += Buffer.byteLength(refusal.message) + NOTE_BYTES;
    }
  }
  if (pages.length === 0) throw new Refusal(refusals[0]!.code, refusals.map(({ message }) => message).join(" "));
  return {
    kind: "pages",
    files: pages.map(({ result, record }) => ({ ...result, ...record({ withRows: false }) })),
    refused: refusals.map(({ code, message, details }) => ({ path: details.path!, code, message })),
    omitted,
    warnings: [...scope.warnings],
  };
}

interface Page {
  readonly result: ReadResult;
  readonly count: number;
  /** Counts the rows as shown, once they are sure to be delivered. */
  readonly record: (notice?: { withRows: boolean }) => OthersChanges;
}

async function pageOf(context: Context, scope: Scope, snapshot: Snapshot, params: Asked, spent = 0): Promise<Page> {
  const { format } = context;
  const { file, lines } = requireNotBinary(snapshot);
  const warnings = [...snapshot.warnings, ...byteWarnings(lines)];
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
  const options = rowOptions(
    context,
    scope,
    bytesOf([...scope.warnings, ...warnings]) + (format.followsLines ? NOTICE_BYTES : NOTE_BYTES),
  );
  const rows = renderRows(
    lines,
    wanted.map((span) => clamp(span, { start: offset, end: Infinity })),
    {
      ...options,
      maxRows: Math.min(limit, MAX_ROWS),
      maxBytes: options.maxBytes - header.length - spent,
      marksGaps: context.forModel && params.symbols !== undefined && !params.outline,
      maxLineLength: params.max_line_length,
    },
  );
  const result: ReadResult = {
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
    warnings,
  };
  const count = rows.shown.reduce((sum, span) => sum + lengthOf(span), 0);
  return {
    result,
    count,
    record: (notice) =>
      recordAsked(context, snapshot, rows, notice?.withRows === false ? { ...options, maxBytes: 0 } : options),
  };
}

async function wantedLines({ file, lines }: Snapshot, { outline, symbols }: Asked): Promise<Span[]> {
  if (!outline && !symbols) return [lines.all];
  return [
    ...(outline ? await (await import("../code/syntax/outline.ts")).outlineOf(file.real, lines) : []),
    ...(symbols ? await (await import("../code/syntax/symbols.ts")).symbolSpans(file.real, lines, symbols) : []),
  ];
}

function reply(result: ReadResult | ImageResult | PagesResult, format: Format): Reply {
  const { addressing } = format;
  const warnings = warningLines(result.warnings);
  if (result.kind === "pages") {
    const { files, refused, omitted } = result;
    return {
      body: files.map((file) => `${file.path}\n${replyText(reply(file, format))}`).join("\n\n"),
      notes: [
        ...(omitted.length > 0 ? [`[No room for ${omitted.join(", ")}. Read them next.]`] : []),
        ...refused.map(({ code, message }) => `Not read, ${code}: ${message}`),
        ...warnings,
      ],
    };
  }
  if (result.kind === "image") {
    const { path: name, image } = result;
    return { body: "", notes: [`${name} is an image (${image.mime_type}).`, ...warnings], image };
  }
  const { total_lines, next_offset, outline, content } = result;
  const showsEnd = Number.parseInt(content.slice(content.trimEnd().lastIndexOf("\n") + 1)) === total_lines;
  const remarks = [
    total_lines === 0 && "The file is empty.",
    outline &&
      `Outline of ${total_lines} lines: ${content === "" ? "no declarations" : "only declarations' first and last rows"}.`,
    CUT_MARKER.test(content) &&
      `To change a cut line, ${addressing === "anchors" ? "use find, or " : ""}read it with a larger max_line_length.`,
    showsEnd && !result.final_newline && !outline && "No final newline.",
    next_offset !== undefined && `${total_lines} lines in all. Continue with offset ${next_offset}.`,
  ].filter(Boolean);
  return {
    body: content,
    notes: [...(remarks.length > 0 ? [`[${remarks.join(" ")}]`] : []), ...warnings, ...othersNotes(result)],
  };
}
