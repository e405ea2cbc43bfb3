import type { RowFormat } from "../formats/rows.ts";
import type { Method } from "./table.ts";
import type { JsonSchema as Schema, ToolDefinition, ToolsResult } from "./wire.ts";

/**
 * All that a model knows of this product. A test keeps it under 1,200 tokens.
 * The schemas are flat and put required fields first, so that every host can load them.
 */
export function describeTools(format: RowFormat): ToolsResult {
  const tools = [READ[format], EDIT[format], GREP, WRITE, UNDO];
  return { instructions: INSTRUCTIONS[format], tools, warnings: [] };
}

const field = (type: string, description?: string): Schema => (description ? { type, description } : { type });
const string = (description?: string): Schema => field("string", description);
const integer = (description?: string): Schema => field("integer", description);
const boolean = (description?: string): Schema => field("boolean", description);
const oneOf = (...values: string[]): Schema => ({ type: "string", enum: values });
const listOf = (items: Schema): Schema => ({ type: "array", items });

function object(required: Record<string, Schema>, optional: Record<string, Schema>): ToolDefinition["input_schema"] {
  const names = Object.keys(required);
  return { type: "object", properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

const tool = (method: Method, description: string, input_schema: ToolDefinition["input_schema"]): ToolDefinition => ({
  name: `hashline_${method}`,
  method: `hashline/${method}`,
  description,
  input_schema,
});

const PREFER =
  "Prefer these tools for reading, searching and changing files: they see the person's unsaved text and never overwrite their typing.";

const INSTRUCTIONS: Record<RowFormat, string> = {
  anchored: `${PREFER} Take anchors from rows that read, grep or edit showed you; never guess one.`,
  checksum: `${PREFER} Read a file before you edit it.`,
};

const readSchema = object(
  { path: string() },
  {
    offset: integer("First line"),
    limit: integer("Rows, up to 2000"),
    outline: boolean("Only the first and last row of each declaration"),
    max_line_length: integer("Longer lines are cut (1000)"),
    format: oneOf("anchored", "checksum"),
  },
);

const READ: Record<RowFormat, ToolDefinition> = {
  anchored: tool(
    "read",
    "Read a file or image. Each row is N:HASH|text, and N:HASH is that line's anchor.",
    readSchema,
  ),
  checksum: tool("read", "Read a file or image. Gives the file's checksum, then rows N│text.", readSchema),
};

const ops = listOf(
  object(
    {},
    {
      op: oneOf("replace", "insert_before", "insert_after", "insert_head", "insert_tail"),
      start: string("Anchor, such as 12:a3f. Not for insert_head/tail"),
      end: string("Last line to replace, inclusive. Without it, only the start line is replaced"),
      text: string(
        'Whole lines with their indentation, never with an N:HASH| prefix. "" deletes, "\\n" is a blank line',
      ),
      from: string("Instead of text: anchor of the first line to copy. To move, also delete the source in this call"),
      from_end: string(),
      from_path: string(),
    },
  ),
);

const changes = listOf(
  object(
    {
      range: { ...listOf(integer()), description: "[first, last], inclusive" },
      content_lines: { ...listOf(string()), description: "Whole lines, never with an N│ prefix. [] deletes" },
    },
    {},
  ),
);

/** Hosts send the definitions with every turn, so the second copy of a form goes without its descriptions. */
const undescribed = (schema: Schema): Schema =>
  JSON.parse(JSON.stringify(schema, (key, value: unknown) => (key === "description" ? undefined : value)));

const editSchema = (form: Record<string, Schema>): ToolDefinition["input_schema"] =>
  object(
    {},
    {
      path: string(),
      ...form,
      files: {
        ...listOf(undescribed(object({ path: string(), ...form }, {}))),
        description: "Several files at once, instead of path",
      },
      dry_run: boolean("Only show the diff"),
    },
  );

const EDIT: Record<RowFormat, ToolDefinition> = {
  anchored: tool(
    "edit",
    "Edit lines by anchor; op defaults to replace. Put all edits to a file in one call: every anchor refers to the file before the call, and all ops apply or none. " +
      "The reply shows fresh rows; older anchors below a change in line count are stale. A refusal writes nothing: check the rows it shows, then resend the whole call with their anchors.",
    editSchema({ ops }),
  ),
  checksum: tool(
    "edit",
    "Replace line ranges. To insert, repeat a line and add to it. Put all edits to a file in one call: every range refers to the file before the call, and all apply or none. " +
      "The reply gives the next checksum. A refusal writes nothing: check the rows it shows, then resend the whole call.",
    editSchema({ checksum: string("From the last read or edit"), changes }),
  ),
};

const GREP = tool(
  "grep",
  "Search files with a ripgrep regex. Gives N:HASH|text rows under file names.",
  object(
    { pattern: string() },
    {
      path: string("File or folder"),
      include: string("Glob"),
      literal: boolean(),
      ignore_case: boolean(),
      context: integer(),
      output_mode: oneOf("content", "file"),
      limit: integer(),
    },
  ),
);

const WRITE = tool(
  "write",
  "Create a file and its folders.",
  object({ path: string(), text: string() }, { checksum: string('To overwrite: from a read with format "checksum"') }),
);

const UNDO = tool(
  "undo",
  "Revert your last edit or write, in all its files.",
  object({}, { edit_id: string("An earlier one instead") }),
);
