import type { Warning } from "../text/refusal.ts";
import type { TextEdit } from "../text/text-edits.ts";
import type { Diagnostics } from "./diagnostics/diagnostics.ts";

/** Results as they go on the wire, told apart by `kind`. docs/reference/protocol.md describes each field. */
export interface Result {
  warnings: Warning[];
}

export type Guard = "seen" | "hash" | "words" | "checksum" | "none";

export interface MatchCount {
  op: number;
  count: number;
}

/** Where an op by name, or a move, has put its lines; or which it has removed, by their old numbers. */
export interface Landing {
  op: number;
  lines?: [first: number, last: number];
  removed?: [first: number, last: number];
  /** How many blank lines came or went beside them, to keep the spacing between declarations. */
  blank_lines?: number;
}

/** What others changed since the caller last looked at the file. */
export interface OthersChanges {
  /** Inclusive. For a deletion, last is first - 1. */
  changed_by_others?: [first: number, last: number][];
  /** Their rows, if they are few and the result has them nowhere else. */
  changed_rows?: string;
  /** The last to change the file was a command of the caller's own, such as a formatter. */
  changed_by_command?: true;
}

/** What holds for a whole call, however many files it has. */
interface CallOutcome extends Result {
  success: boolean;
  edit_id?: string;
  matches?: readonly MatchCount[];
  /** `content` has each problem's row, under its file. */
  diagnostics?: Diagnostics & { content?: string };
}

export interface EditResult extends CallOutcome, OthersChanges {
  kind: "edit";
  /** After a rename, the new one. */
  path: string;
  status: "applied" | "unchanged" | "preview" | "unconfirmed";
  target: "buffer" | "disk";
  saved: boolean;
  guard: Guard;
  diff: string;
  edits: TextEdit[];
  workspace_edit?: { documentChanges: { textDocument: { uri: string; version: number | null }; edits: TextEdit[] }[] };
  /** After the edit. Left out when the outcome is unknown or the file is gone. */
  total_lines?: number;
  landed?: readonly Landing[];
  created?: true;
  removed?: true;
  renamed_from?: string;
  /** This is the result of an undo. */
  reverted?: true;
  content?: string;
  checksum?: string;
}

export interface BatchResult extends CallOutcome {
  kind: "batch";
  files: EditResult[];
}

export function asSingle({ files, warnings, diagnostics }: BatchResult): EditResult {
  return { ...files[0]!, diagnostics, warnings: [...warnings, ...files[0]!.warnings] };
}
