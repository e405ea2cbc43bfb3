import type { Warning } from "../text/refusal.ts";
import type { TextEdit } from "../text/text-edits.ts";

/** Results as they go on the wire. docs/protocol.md describes each field. */
export interface Result {
  warnings: Warning[];
}

export interface ReadResult extends Result {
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
  path: string;
  source: "disk";
  image: { mime_type: string; data: string };
}

export type Guard = "seen" | "hash" | "checksum" | "none";

export interface EditResult extends Result {
  success: boolean;
  path: string;
  status: "applied" | "unchanged" | "preview" | "unconfirmed";
  target: "buffer" | "disk";
  saved: boolean;
  guard: Guard;
  edit_id?: string;
  diff: string;
  edits: TextEdit[];
  workspace_edit?: { documentChanges: { textDocument: { uri: string; version: number | null }; edits: TextEdit[] }[] };
  /** After the edit. Left out when the outcome is unknown or the file is gone. */
  total_lines?: number;
  created?: true;
  removed?: true;
  /** This is the result of an undo. */
  reverted?: true;
  content?: string;
  checksum?: string;
}

export interface BatchResult extends Result {
  success: boolean;
  edit_id?: string;
  files: EditResult[];
}

export interface GrepMatch {
  file: string;
  line_number: number;
  line_hash: string;
  line: string;
}

export interface GrepResult extends Result {
  matches: GrepMatch[];
  content: string;
  count: number;
  truncated: boolean;
}

export interface FileListResult extends Result {
  files: string[];
  content: string;
  count: number;
  truncated: boolean;
}
