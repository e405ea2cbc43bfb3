import path from "node:path";
import type { Editor, EditorCall } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { checksumOf } from "../../text/checksum.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";

// What an agent's process asks of an editor's server. Paths are real paths, and lines count from 1.

export const Diagnose: EditorCall<DiagnoseParams, Diagnosis> = { name: "servers/diagnose" };
export const FindPlaces: EditorCall<Mention & { what: "definition" | "references" }, Places> = {
  name: "servers/places",
};
export const Hover: EditorCall<Mention, { text: string; definedIn: string[] }> = { name: "servers/hover" };
export const RenameSymbol: EditorCall<Mention & { newName: string }, ProposedEdits[]> = {
  name: "servers/rename",
};
export const UpdateImports: EditorCall<FileMove, ProposedEdits[]> = { name: "servers/imports" };
export const GetSelection: EditorCall<Record<string, never>, Selection> = { name: "selection" };

/**
 * Never called: an editor offers these to say what its servers do for a kind of file. The registry lists what
 * is offered, so an edit of any other file costs no round trip.
 */
export const knows = (kind: string): { name: string } => ({ name: `servers/knows:${kind}` });
export const updatesImportsOf = (kind: string): { name: string } => ({ name: `servers/imports:${kind}` });

/** Offered for a server whose globs name no ending. */
export const ANY_KIND = "*";

/** Such as ".ts" or "Makefile". */
export const kindOf = (file: string): string => path.extname(file) || path.basename(file);

/** The editor whose servers speak for a file. One that has it open comes first. */
export function editorFor(
  { editors, localServers }: Scope,
  real: string,
  offer: typeof knows = knows,
): Editor | undefined {
  const isAble = (editor: Editor): boolean => editor.offers(offer(kindOf(real))) || editor.offers(offer(ANY_KIND));
  const able = editors.of(real).filter(isAble);
  // An editor's server for the file speaks for it, even if it cannot do this.
  const isLent = offer !== knows && editors.of(real).some((editor) => editor.offers(knows(kindOf(real))));
  if (able.length === 0) return localServers && !isLent && isAble(localServers) ? localServers : undefined;
  return (
    able.find((editor) => editor.openFiles().get(real)?.unsaved) ??
    able.find((editor) => editor.openFiles().has(real)) ??
    able[0]
  );
}

/** As the editor whose servers speak for the file works it out. */
export const checksumThere = (scope: Scope, real: string, lines: Lines): string =>
  checksumOf(editorFor(scope, real)?.pathThere?.(real) ?? real, lines);

export const NO_EDITOR =
  "This needs Neovim or Emacs, with the hashline plugin and a language server, running in this workspace, or the setting languageServers.";

/** As `editorFor`, but it says why there is none, or why that one cannot be asked. */
export async function requireEditorFor(scope: Scope, real: string, advice = ""): Promise<Editor> {
  const editor = editorFor(scope, real);
  if (editor) return requireReachable(scope, editor);
  const relays = scope.editors.of(real).find((each) => each.offers(Diagnose));
  const reason = relays
    ? `${relays.name} runs no language server for ${kindOf(real)} files. The person can open one to start it.`
    : NO_EDITOR;
  throw new Refusal("E_UNSUPPORTED", `${reason} ${advice}`.trim());
}

export async function requireReachable({ editors }: Scope, editor: Editor): Promise<Editor> {
  const reason = await editors.whyUnreachable(editor);
  if (reason !== undefined) throw new Refusal("E_EDITOR_BUSY", `${editor.name} ${reason}.`);
  return editor;
}

export const changedMeanwhile = ({ name }: { name: string }): Refusal =>
  new Refusal(
    "E_EDITOR_BUSY",
    `The text that ${name} has is not the current one: the person is typing, or has unsaved changes in another editor. Try again.`,
  );

export interface DiagnoseParams {
  readonly paths: readonly string[];
  /** Also the open files that the same servers have. */
  readonly withOthers: boolean;
  /** The `mark` of an earlier diagnosis. What a server pushed before it does not count. */
  readonly since?: number;
  readonly waitMs: number;
  /** Wait for a server that is still loading its project. */
  readonly isPatient?: boolean;
  /** Files that may use what the edit changes. */
  readonly callers?: readonly string[];
  /** This is before an edit, and needs no proof. */
  readonly isBaseline?: boolean;
  /** It has been asked before, so nothing is started or waited for. */
  readonly isRetry?: boolean;
}

export interface Diagnosis {
  readonly mark: number;
  readonly reports: readonly Report[];
  /** The servers that have reported on every file with a problem, asked or not. */
  readonly wholeProject?: readonly string[];
  /** Of our own servers. */
  readonly failures?: readonly string[];
}

/** What one server says of one file. */
export interface Report {
  readonly path: string;
  readonly server: string;
  /** Missing if the server has not said. */
  readonly problems?: readonly Problem[];
  /** The `checksumOf` the text for which the problems are known to be complete. */
  readonly certainFor?: string;
  /** Why they are not, where waiting would not help. */
  readonly doubt?: string;
}

export interface Problem {
  readonly line: number;
  /** Tells a problem that has moved from a new one. */
  readonly lineText: string;
  readonly severity: Severity;
  readonly message: string;
  readonly source: string;
}

export const SEVERITIES = ["error", "warning", "information", "hint"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** A name, where it stands on one line. */
export interface Mention {
  readonly path: string;
  /** Of the text that the offsets are in. */
  readonly checksum: string;
  readonly name: string;
  /** In bytes. There are several if the line has the name more than once. */
  readonly offsets: readonly number[];
  /** Other files that hold the name, for a server that has not loaded them. */
  readonly alsoIn: readonly string[];
}

export interface FileMove {
  readonly from: string;
  readonly to: string;
  /** Files that may import it, for a server that has not loaded them. */
  readonly alsoIn: readonly string[];
}

export interface Places {
  readonly places: readonly { readonly path: string; readonly line: number }[];
  /** How many more the editor's path rules keep back. */
  readonly hidden: number;
}

export interface ProposedEdits {
  readonly path: string;
  /** Of the text that the offsets are in. */
  readonly checksum: string;
  readonly replacements: Replacement[];
  /** The file or folder gets this name too. With no replacements, it has no checksum. */
  readonly moveTo?: string;
}

/** Byte offsets. Lists of these are sorted and disjoint. */
export interface Replacement {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

export interface Selection {
  readonly path: string;
  readonly cursor: number;
  readonly selected?: { readonly first: number; readonly last: number };
  /** The person has left the selection since, so it may be old. */
  readonly isPast: boolean;
  /** Those that Helix handed over with it. */
  readonly problems?: readonly Problem[];
  readonly usedAt: number;
}

/** The asker's path rules, for a file that a server has named. */
export const mayShow = ({ rules }: Scope, real: string): boolean =>
  rules.admits(real) && !rules.denies({ real, given: real });

/** The editor's own path rules, which hold whatever the asker's are. */
export const isOffered = (editor: Editor, real: string): boolean =>
  editor.policy.admits(real, editor.openFiles().has(real)) && !editor.policy.denies({ real, given: real });

export function checkOffered(editor: Editor, real: string, what = "this file"): void {
  if (isOffered(editor, real)) return;
  throw new Refusal(
    "E_FORBIDDEN",
    `${editor.name} does not offer ${what}: it is outside its workspace, or in its denyPaths.`,
  );
}

export const fromDeniedFile = (name: string): Refusal =>
  new Refusal("E_FORBIDDEN", `${name} is defined in a file that the person has excluded with denyPaths.`);
