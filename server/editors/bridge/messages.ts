import { NotificationType, RequestType } from "vscode-jsonrpc";
import type { Span } from "../../text/span.ts";
import type { BufferState, Delivery, Notice, Question, Saving } from "../editor.ts";

/** Processes talk only if they have the same. Raise it when a message, a call or the stored history changes meaning. */
export const BRIDGE_PROTOCOL = 2;

/** The asker says which revision it holds, and gets the text only if that is no longer current. */
export interface Wanted {
  path: string;
  knownRevision: number | undefined;
}

export type RemoteBuffer = Omit<BufferState, "lines"> & { text?: string };

/** `text` is left out while the buffer is exactly as the edit left it; `revision` then names that text. */
export type RemoteSaving = Omit<Saving, "lines"> & { text?: string; revision?: number };

/** Why the editor's own process does not answer. A busy one will, once the person has pressed a key. */
export interface Silence {
  unreachable: string;
  isBusy?: boolean;
}

/** An agent tends to stay in one file, so the answer brings that buffer's state if its text is as known. */
export const Ping = new RequestType<Partial<Wanted>, Partial<Silence> & { buffer?: RemoteBuffer }, void>("bridge/ping");

export const GetBuffer = new RequestType<Wanted, RemoteBuffer | null, void>("bridge/buffer");

/** An edit that is the whole call is saved in the same round trip. */
export const Apply = new RequestType<
  {
    path: string;
    revision: number;
    splices: { span: Span; text: string }[];
    withinLines?: boolean;
    isWholeCall: boolean;
    approvedElsewhere?: boolean;
    verbatim?: boolean;
  },
  { delivery: Delivery; saving?: RemoteSaving },
  void
>("bridge/apply");

export const Save = new RequestType<{ path: string; verbatim?: boolean }, RemoteSaving, void>("bridge/save");

export const Approve = new RequestType<Question, { approved: boolean }, void>("bridge/approve");

/** Ends a call. */
export const Announce = new NotificationType<Notice>("bridge/announce");

export const Call = new RequestType<{ name: string; params: unknown }, unknown, void>("bridge/call");
