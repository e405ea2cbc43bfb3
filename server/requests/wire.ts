import type { Result } from "../changes/results.ts";

/** Requests as a well-behaved program sends them. docs/protocol.md describes each field. */
interface Params {
  caller?: string;
}

export interface ReadParams extends Params {
  path: string;
  offset?: number;
  limit?: number;
  format?: "anchored" | "checksum";
  max_line_length?: number;
  outline?: boolean;
}

export interface OpParams {
  op?: "replace" | "insert_before" | "insert_after" | "insert_head" | "insert_tail";
  start?: string;
  end?: string;
  text?: string | string[];
  from?: string;
  from_end?: string;
  from_path?: string;
  verbatim?: boolean;
}

export interface ChangeParams {
  range: [first: number, last: number];
  content_lines: string[];
  verbatim?: boolean;
}

export type FileEditParams = { path: string; final_newline?: "add" | "remove"; context?: number } & (
  { ops: OpParams[] } | { checksum: string; changes: ChangeParams[] }
);

export type EditParams = Params & FileEditParams & { dry_run?: boolean };

export interface BatchParams extends Params {
  files: FileEditParams[];
  dry_run?: boolean;
  context?: number;
}

export interface GrepParams extends Params {
  pattern: string;
  path?: string;
  include?: string | string[];
  literal?: boolean;
  ignore_case?: boolean;
  context?: number;
  output_mode?: "content" | "file";
  limit?: number;
}

export interface WriteParams extends Params {
  path: string;
  text: string;
  checksum?: string;
  verbatim?: boolean;
  dry_run?: boolean;
}

export interface UndoParams extends Params {
  edit_id?: string;
}

export interface ToolsResult extends Result {
  instructions: string;
  tools: ToolDefinition[];
}

export interface ToolDefinition {
  name: string;
  method: string;
  description: string;
  input_schema: { type: "object"; properties: Record<string, JsonSchema>; required?: string[] };
}

export type JsonSchema = { [keyword: string]: string | string[] | JsonSchema };
