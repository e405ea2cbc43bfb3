/** A request that was turned down. Its message tells a model what to do next. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly details: RefusalDetails;

  constructor(code: RefusalCode, message: string, details: RefusalDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }

  /** Names the file, unless a deeper layer already has. */
  about(path: string): Refusal {
    if (this.details.path !== undefined) return this;
    return new Refusal(this.code, `${path}: ${this.message}`, { ...this.details, path });
  }
}

export type RefusalCode =
  | "E_BAD_SHAPE"
  | "E_BAD_RANGE"
  | "E_STALE_ANCHOR"
  | "E_STALE_CHECKSUM"
  | "E_EDIT_CONFLICT"
  | "E_COPIED_ROW"
  | "E_NOT_FOUND"
  | "E_NOT_A_FILE"
  | "E_EXISTS"
  | "E_IO"
  | "E_ENCODING"
  | "E_FILE_TOO_LARGE"
  | "E_FORBIDDEN"
  | "E_SECRET"
  | "E_DENIED"
  | "E_SYNTAX"
  | "E_BAD_PATTERN"
  | "E_UNSUPPORTED"
  | "E_EDITOR_REFUSED"
  | "E_EDITOR_BUSY"
  | "E_UNSAVED_BUFFER"
  | "E_PARTIAL"
  | "E_NO_MATCH"
  | "E_AMBIGUOUS"
  | "E_BINARY"
  | "E_SETTINGS"
  | "E_NOTHING_TO_UNDO";

export interface RefusalDetails {
  path?: string;
  /** Counts from 1. */
  op?: number;
  /** Current rows, so that one retry can be right. */
  content?: string;
  checksum?: string;
  files?: PartialFile[];
}

/** What one file holds after a batch that could not be rolled back. */
export interface PartialFile {
  path: string;
  target: "buffer" | "disk";
  /** "on_disk_only": the buffer was saved with the edit, and then reverted but not saved again. */
  status: "applied" | "unchanged" | "unconfirmed" | "on_disk_only";
}

export interface Warning {
  code: WarningCode;
  message: string;
}

export type WarningCode =
  | "W_BUFFER_BEHIND"
  | "W_DISK_CHANGED"
  | "W_UNSAVED"
  | "W_UNCONFIRMED"
  | "W_REFORMATTED"
  | "W_DUP"
  | "W_MIXED_EOL"
  | "W_LONE_CR"
  | "W_NOT_UTF8"
  | "W_SYNTAX"
  | "W_EDITOR_UNREACHABLE"
  | "W_ONLY_COPY"
  | "W_SETTINGS"
  | "W_REVERTED"
  | "W_UNSEEN_TEXT"
  | "W_OTHER_FILE"
  | "W_RETYPED"
  | "W_RECOVERED"
  | "W_NO_JOURNAL"
  | "W_NOT_LOGGED"
  | "W_LOG_INCOMPLETE"
  | "W_ELIDED"
  | "W_DANGLING"
  | "W_IMPORTS"
  | "W_LATE_ERRORS"
  | "W_NAME_LEFT"
  | "W_NOT_SEARCHED";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
