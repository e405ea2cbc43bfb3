import { withWorkTaken } from "../history/authorship.ts";
import { type FileChange, pathAfter, pathBefore } from "../history/operation.ts";
import { entriesOf } from "../platform/git-index.ts";
import type { GitTrees, Wanted } from "../platform/git-trees.ts";
import { blobsBetween } from "../platform/git.ts";
import { Lines } from "../text/lines.ts";
import { attribute } from "./authorship.ts";
import type { GitMoves } from "./drawn-on.ts";
import { fileChangesOf } from "./file-changes.ts";
import { readContent } from "./named-edits.ts";

const PLAIN_FILE = 0o100644;

/**
 * What a command wrote and left in a stash, or on a branch that is not checked out. No snapshot saw it, so it is read
 * from git. `changes` are the command's that the snapshots did see, and `allChanged` has anyone's.
 */
export function workLeftBehind(
  moves: GitMoves,
  changes: readonly FileChange[],
  allChanged: readonly string[],
  trees: GitTrees,
): FileChange[][] {
  const { checkout, before } = moves;
  const detours = moves.detours();
  if (detours.length === 0) return [];
  const known = changes.filter(({ irreversible }) => !irreversible);
  const earlier = new Map([
    ...known.map((change) => [pathAfter(change), undefined] as const),
    ...known.map((change) => [pathBefore(change), change.from && change.plan.before] as const),
  ]);
  // Without a file's earlier text, the person's work in it would look like the command's.
  const unknown = new Set(allChanged.filter((real) => !earlier.has(real)));
  const workingText = (real: string): Lines | undefined => {
    const bytes = earlier.has(real) ? earlier.get(real)?.bytes : readContent(real)?.bytes;
    return bytes && Lines.ofFile(bytes);
  };
  const textIn = (commit: string | undefined, real: string): Lines | undefined => trees.treeOf(commit)(real)?.text;

  return detours.map(({ moves: detour, tips }) => {
    const [tip, untracked] = tips;
    const differing = [...blobsBetween(checkout, detour.base, tip!).keys()];
    const added = untracked ? entriesOf(checkout, [], untracked) : [];
    const entries = new Map([
      ...[detour.base, tip].flatMap((commit) => [...entriesOf(checkout, differing, commit)]),
      ...added,
    ]);
    // Links and submodules have no lines.
    const files = [...differing, ...new Map(added).keys()].filter(
      (real) => entries.get(real)?.startsWith("100") && !unknown.has(real),
    );
    const start = detour.before.head;
    trees.fetch([before.head, start, ...tips].flatMap((commit) => files.map((real): Wanted => [commit, real])));
    const found = files.flatMap((real) => {
      const left = tips.map((commit) => textIn(commit, real)).find(Boolean);
      const was = withWorkTaken(textIn(start, real), left, textIn(before.head, real), workingText(real));
      const [old, now] = [was, left].map((text) => text && { mode: PLAIN_FILE, bytes: text.bytes });
      // One at a time, or a rename would take the file's history from the name that it still has here.
      return fileChangesOf([{ path: real, top: checkout.top, old, now }]);
    });
    return attribute(found, detour, trees).flatMap(({ own }) => own ?? []);
  });
}
