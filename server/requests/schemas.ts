import { checkFileSize, DEFAULT_LINE_LENGTH, MAX_ROWS } from "../text/limits.ts";
import type { RowFormat } from "../formats/rows.ts";
import type { GrepRequest, ReadRequest, UndoRequest, WriteRequest } from "./requests.ts";
import { badShape, parse, path, requestFields } from "./parse.ts";
import { choice, flag, integer, name, names, record, text, unused } from "./slips.ts";

const format = unused(choice(["anchored", "checksum"]));

const readSchema = requestFields({
  path,
  offset: unused(integer(1)),
  limit: unused(integer(1)),
  format,
  max_line_length: unused(integer(1)),
  outline: unused(flag),
});

export function parseRead(params: unknown, defaultFormat: RowFormat): ReadRequest {
  const given = parse(readSchema, params);
  return {
    path: given.path,
    offset: given.offset ?? 1,
    limit: Math.min(given.limit ?? MAX_ROWS, MAX_ROWS),
    format: given.format ?? defaultFormat,
    maxLineLength: given.max_line_length ?? DEFAULT_LINE_LENGTH,
    outline: given.outline ?? false,
    caller: given.caller ?? "",
  };
}

const grepSchema = requestFields({
  pattern: name("a regular expression"),
  path: unused(name("the path of a file or folder")),
  include: unused(names('a glob such as "*.ts"')),
  literal: unused(flag),
  ignore_case: unused(flag),
  context: unused(integer(0)),
  output_mode: unused(choice(["content", "file"])),
  limit: unused(integer(1)),
});

const MAX_GREP_CONTEXT = 1000;

export function parseGrep(params: unknown): GrepRequest {
  const given = parse(grepSchema, params);
  if (given.pattern.includes("\0"))
    throw badShape(["pattern"], "holds a NUL character, and files with one are not searched");
  return {
    pattern: given.pattern,
    path: given.path,
    include: given.include ?? [],
    literal: given.literal ?? false,
    ignoreCase: given.ignore_case ?? false,
    context: Math.min(given.context ?? 0, MAX_GREP_CONTEXT),
    outputMode: given.output_mode ?? "content",
    limit: given.limit ?? 200,
    caller: given.caller ?? "",
  };
}

const writeSchema = requestFields({
  path,
  text,
  checksum: unused(name("the checksum from a read")),
  verbatim: unused(flag),
  dry_run: unused(flag),
});

export function parseWrite(params: unknown): WriteRequest {
  const given = parse(writeSchema, params);
  checkFileSize(given.text.length);
  if (/[/\\]$/.test(given.path))
    throw badShape(["path"], "ends in a slash. It must name a file; its folders are created with it");
  return {
    path: given.path,
    text: given.text,
    checksum: given.checksum?.trim().replace(/^checksum:/, ""),
    verbatim: given.verbatim ?? false,
    dryRun: given.dry_run ?? false,
    caller: given.caller ?? "",
  };
}

const undoSchema = requestFields({ edit_id: unused(name("the edit_id from a result")) });

export function parseUndo(params: unknown): UndoRequest {
  const given = parse(undoSchema, params);
  return { editId: given.edit_id, caller: given.caller ?? "" };
}

const toolsSchema = requestFields({ format });

export const parseTools = (params: unknown): RowFormat => parse(toolsSchema, params).format ?? "anchored";

const toolCallSchema = requestFields({ name: name("the name of a tool"), arguments: unused(record), format });

/** The host names the caller, since the tool definitions leave that field out. */
export function parseToolCall(params: unknown): { name: string; params: unknown; format: RowFormat | undefined } {
  const given = parse(toolCallSchema, params);
  return { name: given.name, params: { ...given.arguments, caller: given.caller }, format: given.format };
}
