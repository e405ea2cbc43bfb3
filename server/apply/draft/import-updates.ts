import path from "node:path";
import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import {
  editorFor,
  type Replacement,
  requireReachable,
  UpdateImports,
  updatesImportsOf,
} from "../../code/language-servers/calls.ts";
import { filesHolding, importedAs } from "../../code/language-servers/mentions.ts";
import type { FilePath } from "../../platform/paths.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { type FileEdits, onSnapshots, someFiles } from "./rename-symbol.ts";

export interface Move {
  readonly from: FilePath;
  readonly to: FilePath;
  /** It moves with this folder. */
  readonly folder?: string;
}

export interface ImportUpdate {
  /** Under the paths from before the call. */
  readonly edits: readonly FileEdits[];
  readonly warnings: Warning[];
}

/**
 * For each move, the edits that keep imports right. A server answers for one move as if it were alone, so where one moved
 * file imports another, it gives two edits that are both wrong.
 */
export async function importUpdates(
  scope: Scope,
  moves: readonly Move[],
  signal: AbortSignal,
): Promise<ImportUpdate[]> {
  const updates: ImportUpdate[] = [];
  const toldOf = new Set<string>();
  for (const move of moves) {
    const { from, folder } = move;
    const editor = moves.length <= MOST_MOVES || !folder ? editorFor(scope, from.real, updatesImportsOf) : undefined;
    const family = FAMILIES.find((pattern) => pattern.test(from.real));
    const isWorthAsking = editor ?? (family && !toldOf.has(folder ?? from.real));
    if (isWorthAsking) toldOf.add(folder ?? from.real);
    updates.push(
      isWorthAsking ? await updateFor(scope, move, { editor, family }, signal) : { edits: [], warnings: [] },
    );
  }

  const placeOf = ({ real }: FilePath, { from }: Replacement): string => `${from} ${real}`;
  const claims = new Map<string, Move[]>();
  for (const [i, { edits }] of updates.entries())
    for (const { file, replacements } of edits)
      for (const place of replacements.map((each) => placeOf(file, each)))
        claims.set(place, [...(claims.get(place) ?? []), moves[i]!]);

  return updates.map(({ edits, warnings }, i) => {
    const uncontested = edits.map(({ file, snapshot, replacements }) => {
      const kept = replacements.filter((each) => {
        const [first, second] = claims.get(placeOf(file, each))!;
        if (second && first === moves[i] && !stayTogether(first!, second)) {
          const message = `The import at line ${snapshot.lines.lineAt(each.from)} of ${file.shown} was not updated, since both files moved. Edit it.`;
          warnings.push({ code: "W_IMPORTS", message });
        }
        return !second;
      });
      return { file, snapshot, replacements: kept };
    });
    return { edits: uncontested, warnings };
  });
}

/** An import between the two is then right as it is. */
const stayTogether = (one: Move, other: Move): boolean =>
  path.relative(one.from.real, other.from.real) === path.relative(one.to.real, other.to.real) &&
  path.basename(one.from.real) === path.basename(one.to.real);

/** A server answers for one file at a time. */
const MOST_MOVES = 50;

/** The files that import each other by name. */
const FAMILIES = [
  /\.(?:[cm]?[jt]sx?|vue|svelte)$/,
  /\.pyi?$/,
  /\.rs$/,
  /\.[ch](?:c|h|pp|xx)?$/,
  /\.lua$/,
  /\.rb$/,
  /\.php$/,
  /\.java$/,
];

/** All of the edits, or none. */
async function updateFor(
  scope: Scope,
  { from, to, folder }: Move,
  { editor, family }: { editor?: Editor; family?: RegExp },
  signal: AbortSignal,
): Promise<ImportUpdate> {
  const word = folder && !editor ? path.basename(folder) : importedAs(from.real);
  try {
    const alsoIn = await filesHolding(
      scope,
      word,
      from.real,
      signal,
      editor ? undefined : (real) => family!.test(real),
    );
    const proposal = editor
      ? await (
          await requireReachable(scope, editor)
        ).call(UpdateImports, { from: from.real, to: to.real, alsoIn }, signal)
      : [];
    const others = alsoIn.filter((real) => real !== from.real);
    const message = `No imports were updated. ${word} is named in ${someFiles(scope, others)}.`;
    const warnings: Warning[] = proposal.length === 0 && others.length > 0 ? [{ code: "W_IMPORTS", message }] : [];
    return {
      edits: await onSnapshots(
        scope,
        proposal.filter(({ moveTo }) => !moveTo),
      ),
      warnings,
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const message = `Imports of ${from.shown} were not updated, so find and edit them. The reason: ${error.message}`;
    return { edits: [], warnings: [{ code: "W_IMPORTS", message }] };
  }
}
