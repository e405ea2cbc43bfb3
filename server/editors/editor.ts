import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import type { Policy } from "../config/policy.ts";
import type { Settings } from "../config/settings.ts";

/** A running editor: the one that started this process, or another across the bridge. Paths are real paths. */
export interface Editor {
  /** For messages, such as "Neovim". */
  readonly name: string;
  readonly policy: Policy;
  /** Those of these settings that the editor has other than by default. */
  readonly checks?: Partial<Pick<Settings, "syntaxCheck" | "diagnosticsWaitMs" | "watchShell">>;
  /** Known even while the editor does not answer. */
  openFiles(): ReadonlyMap<string, OpenFile>;
  /** Why the editor cannot be used now. Once it has answered, all that it reported before has arrived. */
  whyUnreachable(): Promise<string | undefined>;
  /** As of `whyUnreachable`: it is not stopped, and will answer once the person has pressed a key. */
  readonly isBusy?: boolean;
  /** Set if it may have the project at another path. A checksum that it makes covers that one. */
  pathThere?(real: string): string;
  buffer(path: string): Promise<BufferState | undefined>;
  /** Refuses if the editor declines or is busy. */
  apply(edit: BufferEdit, signal: AbortSignal): Promise<Delivery>;
  /** Saves an edit that has landed, if the editor's settings say so. */
  save(path: string, plan: Plan, options?: SaveOptions): Promise<Saving>;
  /** Refuses if the person gave a reason for saying no, or cannot be asked: see `cannotAsk`. */
  approve(question: Question, signal: AbortSignal): Promise<boolean>;
  /** It never rejects. */
  announce(notice: Notice): Promise<void>;
  /** Whether this editor takes the call. */
  offers(call: { readonly name: string }): boolean;
  /** Refuses with `E_UNSUPPORTED` if it is not offered. */
  call<Params, Result>(call: EditorCall<Params, Result>, params: Params, signal: AbortSignal): Promise<Result>;
}

/** Whether the editor's own rules let other processes work with the file. */
export const exposes = ({ policy }: Editor, real: string): boolean =>
  policy.admits(real, true) && !policy.denies({ real, given: real });

/** Whether `approve` failed for want of a way to ask. */
export const cannotAsk = (error: unknown): boolean =>
  error instanceof Refusal && error.code === "E_DENIED" && /^The "confirm" setting .* cannot ask /.test(error.message);

/** Something that only some editors can do. Params and result are JSON, so the bridge carries it as it is. */
export interface EditorCall<Params, Result> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly signature?: (params: Params) => Result;
}

/** A command has changed the file on disk, under unsaved text. */
export const MergeDisk: EditorCall<{ path: string }, MergeOutcome> = { name: "buffer/mergeDisk" };

/** A command has renamed an open file. Its buffer takes the new name if it can, and else the person is told. */
export const FollowRename: EditorCall<{ from: string; to: string }, null> = { name: "buffer/followRename" };

/** After a clash the buffer has all the rest of the change. */
export type MergeOutcome = "merged" | "clash" | "unreachable";

export interface Editors {
  /** The editor that started this process. */
  readonly own: Editor | undefined;
  /** The other editors that are running now. */
  discover(roots: readonly string[]): Promise<{ editors: Editor[]; problem?: string }>;
}

export interface OpenFile {
  readonly unsaved: boolean;
  /** The file is not UTF-8, so the buffer's lines hash differently from the disk's. */
  readonly recoded: boolean;
  /** There is a file, or it has left so lately that the buffer may yet follow it to a new name. */
  readonly hasFile?: boolean;
}

export interface BufferState {
  readonly lines: Lines;
  /** Changes with the text, and unlike `version` is never reused. */
  readonly revision: number;
  /** The editor's own URI and version. */
  readonly uri: string;
  readonly version: number;
  readonly unsaved: boolean;
  readonly diskChanged: boolean;
  /** The buffer is clean and the disk is newer. */
  readonly behind: boolean;
  /** Set if edits cannot go to this editor's buffers, and ends a sentence about it. */
  readonly whyNoEdits?: string;
  readonly usedAt: number;
}

export interface SaveOptions {
  /** No formatter is to run, since the text is to be exactly as it once was. */
  readonly verbatim?: boolean;
}

export interface BufferEdit extends SaveOptions {
  readonly path: string;
  /** The revision that the plan starts from. */
  readonly revision: number;
  readonly plan: Plan;
  /** No other file is in the call, so `save` will follow at once. */
  readonly isWholeCall: boolean;
  /** The person approved in the agent's host. It counts only with an editor that has said it cannot ask. */
  readonly approvedElsewhere?: boolean;
}

/**
 * "outdated": the buffer moved on before the edit was sent, so it must be validated again.
 * "overtaken": the same, but the editor found out, and so is sure not to apply it.
 */
export type Delivery = "landed" | "unconfirmed" | "outdated" | "overtaken";

export const notTaken = (editorName: string, reason: string): Refusal =>
  new Refusal(
    "E_EDITOR_REFUSED",
    `${editorName} did not take the edit (${reason}). If the person was typing, read the lines again and retry; otherwise tell them.`,
  );

export interface Saving {
  /** The disk holds the edit. */
  readonly saved: boolean;
  /** The text now, which typing or a formatter may have changed since the edit. */
  readonly lines: Lines | undefined;
  /** `lines` is on disk, and differs from the edit only by what the save itself did, as with a formatter. */
  readonly reformatted?: boolean;
  readonly whyNot?: string;
}

/** Undefined if this means cannot ask either. */
export type AskPerson = (question: Question, signal: AbortSignal) => Promise<boolean | undefined>;

export interface Question {
  readonly paths: readonly string[];
  readonly diff: string;
}

export interface Notice {
  readonly diff: string;
  readonly files: readonly EditedFile[];
  /** False for the person's own revert or restore, which is no news to them. */
  readonly byAgent: boolean;
  /** The history could not be written, so no list will show this. */
  readonly isUnrecorded: boolean;
}

export interface EditedFile {
  readonly path: string;
  readonly target: "buffer" | "disk";
  /** The first and last line of each hunk. */
  readonly ranges: readonly (readonly [number, number])[];
  readonly kind?: "create" | "delete" | "rename";
  readonly from?: string;
}
