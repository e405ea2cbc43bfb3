import type { AskPerson } from "../editors/editor.ts";
import { Refusal } from "../text/refusal.ts";
import type { RowFormat } from "../formats/rows.ts";
import type {
  BatchResult,
  EditResult,
  FileListResult,
  GrepResult,
  ImageResult,
  ReadResult,
} from "../changes/results.ts";
import type { Service } from "./service.ts";
import { asRefusal } from "../platform/system-error.ts";
import { parseEdit } from "./edit-request.ts";
import { parseGrep, parseRead, parseUndo, parseWrite } from "./schemas.ts";

export const METHODS = ["read", "edit", "grep", "write", "undo"] as const;

export type Method = (typeof METHODS)[number];

export type MethodResult = ReadResult | ImageResult | EditResult | BatchResult | GrepResult | FileListResult;

export interface Call {
  readonly method: Method;
  /** As they came off the wire. */
  readonly params: unknown;
  readonly signal: AbortSignal;
  /** The format of a read that names none. */
  readonly format?: RowFormat;
  /** For approval when no editor can ask. */
  readonly askPerson?: AskPerson;
}

export const changesFiles = (method: Method): boolean => method !== "read" && method !== "grep";

/** The way from any front end into the service. */
export async function dispatch(service: Service, call: Call): Promise<MethodResult> {
  try {
    return await invoke(service, call);
  } catch (error) {
    const refusal = asRefusal(error);
    if (!(refusal instanceof Refusal) || !changesFiles(call.method) || refusal.code === "E_PARTIAL") throw refusal;
    throw new Refusal(refusal.code, `${refusal.message} Nothing was written.`, refusal.details);
  }
}

function invoke(service: Service, { method, params, signal, format = "anchored" }: Call): Promise<MethodResult> {
  const handlers: Record<Method, () => Promise<MethodResult>> = {
    read: () => service.read(parseRead(params, format), signal),
    edit: () => service.edit(parseEdit(params), signal),
    grep: () => service.grep(parseGrep(params), signal),
    write: () => service.write(parseWrite(params), signal),
    undo: () => service.undo(parseUndo(params), signal),
  };
  return handlers[method]();
}
