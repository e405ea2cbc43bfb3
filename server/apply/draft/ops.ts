import type { AnchorRange } from "../../text/anchor.ts";
import type { Needle } from "../../text/find.ts";
import type { Lines } from "../../text/lines.ts";
import type { FinalNewline } from "../../text/plan.ts";
import type { Span } from "../../text/span.ts";

/** An edit call, parsed. Nothing below the request sees raw input. */
export interface Edit {
  readonly entries: readonly EditEntry[];
  readonly dryRun: boolean;
}

/** The call itself, or one item of its `files`. */
export interface EditEntry {
  readonly path: string | undefined;
  readonly ops: readonly Op[];
  readonly checksum: string | undefined;
  readonly context: number | undefined;
  readonly finalNewline: FinalNewline | undefined;
}

export type Op = Action & {
  /** Counts from 1, within its entry. */
  readonly number: number;
  readonly path: string;
  /** The same for an op and its retry with other anchors. */
  readonly retryKey?: number;
};

/** Lines, by their anchors or by the name of their declaration. */
export type Target = AnchorRange | Named;

export interface Named {
  readonly symbol: string;
}

export const isNamed = (place: Target | undefined): place is Named => place !== undefined && "symbol" in place;

export type Action = LinesOp | ChangeOp | FindOp | IndentOp | SymbolOp | FileOp;

export type LinesOp = { readonly source: TypedText | CopiedLines } & (
  | { readonly kind: "replace" | "insert_before" | "insert_after"; readonly range: Target }
  | { readonly kind: "insert_head" | "insert_tail"; readonly range?: undefined }
);

/** An op of the checksum form. */
export interface ChangeOp {
  readonly kind: "change";
  readonly span: Span;
  readonly source: TypedText;
  readonly range?: undefined;
}

export interface FindOp {
  readonly kind: "find";
  readonly range: Target | undefined;
  /** It has no `end`, so a match of several lines need only begin on the anchored one. */
  readonly mayRunOn: boolean;
  readonly needle: Needle;
  readonly text: string;
  readonly all: boolean;
  readonly verbatim: boolean;
}

export interface IndentOp {
  readonly kind: "indent" | "dedent";
  readonly range: Target;
  readonly text: string;
}

export interface SymbolOp {
  readonly kind: "rename_symbol";
  readonly range: Target;
  readonly name: string;
  readonly newName: string;
}

/** `folder` is set if the call named a folder that the file is in. */
export type FileOp = { readonly range?: undefined; readonly folder?: string } & (
  { readonly kind: "delete_file" } | { readonly kind: "rename_file"; readonly to: string }
);

export interface TypedText {
  readonly kind: "typed";
  readonly text: Lines;
  /** The text may look like rows. */
  readonly verbatim: boolean;
}

export interface CopiedLines {
  readonly kind: "copied";
  readonly from: Target;
  readonly path: string;
  readonly move: boolean;
}

export const copiedBy = (op: Op): CopiedLines | undefined =>
  "source" in op && op.source.kind === "copied" ? op.source : undefined;
