import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import {
  changedMeanwhile,
  checksumThere,
  type ProposedEdits,
  RenameSymbol,
  type Replacement,
  requireEditorFor,
} from "../../code/language-servers/calls.ts";
import { filesHolding, mentionAt } from "../../code/language-servers/mentions.ts";
import { type FilePath, showPath } from "../../platform/paths.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { someOf } from "../../text/some-of.ts";

export interface FileEdits {
  readonly file: FilePath;
  readonly snapshot: Snapshot;
  /** Byte offsets into the snapshot, sorted and disjoint. Their old text has been checked. */
  readonly replacements: Replacement[];
}

/** All that the editor's language server would change to rename the name on that line, or a refusal. */
export async function symbolRenameEdits(
  scope: Scope,
  snapshot: Snapshot,
  line: number,
  name: string,
  newName: string,
  signal: AbortSignal,
): Promise<{ edits: FileEdits[]; moves: { from: string; to: string }[]; warnings: Warning[] }> {
  if (!/^\S+$/.test(newName)) throw new Refusal("E_BAD_SHAPE", '"text" must be the new name alone, with no spaces.');
  const mention = mentionAt(scope, snapshot, line, name);
  const editor = await requireEditorFor(
    scope,
    snapshot.file.real,
    "Meanwhile, grep for the name, and use find with all and word.",
  );
  const alsoIn = await filesHolding(scope, name, mention.path, signal);
  const proposal = await editor.call(RenameSymbol, { ...mention, alsoIn, newName }, signal);
  const left = alsoIn.filter((real) => !proposal.some(({ path, moveTo }) => path === real && !moveTo));
  const message = `The name ${name} is still in ${someFiles(scope, left)}. If it means the same there, edit it.`;
  return {
    edits: await onSnapshots(
      scope,
      proposal.filter(({ moveTo }) => !moveTo),
    ),
    moves: proposal.flatMap(({ path, moveTo }) => (moveTo ? { from: path, to: moveTo } : [])),
    warnings: left.length > 0 ? [{ code: "W_NAME_LEFT", message }] : [],
  };
}

const MOST_NAMED = 5;

export function someFiles({ rules }: Scope, paths: readonly string[]): string {
  return someOf(
    paths.map((real) => showPath(real, rules.policy.roots[0])),
    MOST_NAMED,
  );
}

export async function onSnapshots(scope: Scope, proposal: readonly ProposedEdits[]): Promise<FileEdits[]> {
  const edits: FileEdits[] = [];
  for (const { path, checksum, replacements } of proposal) {
    const file = scope.rules.locate(path);
    const snapshot = await scope.snapshots.text(file, "change");
    if (checksumThere(scope, file.real, snapshot.lines) !== checksum)
      throw changedMeanwhile({ name: "the language server" }).about(file.shown);
    edits.push({ file, snapshot, replacements });
  }
  return edits;
}
