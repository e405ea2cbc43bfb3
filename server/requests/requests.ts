import type { LineChange, Op } from "../changes/ops.ts";
import type { FinalNewline } from "../text/plan.ts";
import type { RowFormat } from "../formats/rows.ts";

/** Requests as the service takes them: parsed, with every default filled in. */
export interface Request {
  readonly caller: string;
}

export interface ReadRequest extends Request {
  readonly path: string;
  readonly offset: number;
  readonly limit: number;
  readonly format: RowFormat;
  readonly maxLineLength: number;
  readonly outline: boolean;
}

export interface EditRequest extends Request {
  readonly files: readonly FileEdit[];
  readonly isBatch: boolean;
  readonly dryRun: boolean;
}

export type FileEdit = AnchoredEdit | ChecksumEdit;

interface FileEditBase {
  readonly path: string;
  readonly context: number;
  readonly finalNewline: FinalNewline | undefined;
}

export interface AnchoredEdit extends FileEditBase {
  readonly format: "anchored";
  readonly ops: readonly Op[];
}

export interface ChecksumEdit extends FileEditBase {
  readonly format: "checksum";
  readonly checksum: string;
  readonly changes: readonly LineChange[];
}

export interface GrepRequest extends Request {
  readonly pattern: string;
  readonly path: string | undefined;
  readonly include: readonly string[];
  readonly literal: boolean;
  readonly ignoreCase: boolean;
  readonly context: number;
  readonly outputMode: "content" | "file";
  readonly limit: number;
}

export interface WriteRequest extends Request {
  readonly path: string;
  readonly text: string;
  readonly checksum: string | undefined;
  readonly verbatim: boolean;
  readonly dryRun: boolean;
}

export interface UndoRequest extends Request {
  readonly editId: string | undefined;
}

export const DEFAULT_CONTEXT: Record<RowFormat, number> = { anchored: 4, checksum: 32 };
