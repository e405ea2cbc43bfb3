import path from "node:path";
import { readsAs, withBothSides, withWorkTaken } from "../history/authorship.ts";
import { type FileChange, pathAfter, pathBefore } from "../history/operation.ts";
import { statOf } from "../platform/disk-file.ts";
import { entriesOf } from "../platform/git-index.ts";
import type { GitTrees, Wanted } from "../platform/git-trees.ts";
import { blobsBetween } from "../platform/git.ts";
import { firstMissingFolder } from "../platform/new-folders.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { type Attributed, attribute } from "./authorship.ts";
import type { GitMoves } from "./drawn-on.ts";
import { fileChangesOf } from "./file-changes.ts";
import { readContent } from "./named-edits.ts";

// Two snapshots miss what a command both did and took off the disk again. That is read from git.

/** One file at a time, or a rename would take the file's history from the name that it still has here. */
function changeOf(real: string, before: Lines | undefined, after: Lines | undefined): FileChange[] {
  const [old, now] = [before, after].map((text) => text && { mode: 0o100644, bytes: text.bytes });
  return fileChangesOf([{ path: real, top: path.dirname(real), old, now }]);
}

/** Links and submodules have no lines. */
const isPlainFile = (entry: string | undefined): boolean => entry?.startsWith("100") === true;

/**
 * What a command wrote and left in a stash, or on a branch that is not checked out. `changes` are the command's that the
 * snapshots did see, and `allChanged` has anyone's.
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
    const files = [...differing, ...new Map(added).keys()].filter(
      (real) => isPlainFile(entries.get(real)) && !unknown.has(real),
    );
    const start = detour.before.head;
    trees.fetch([before.head, start, ...tips].flatMap((commit) => files.map((real): Wanted => [commit, real])));
    const found = files.flatMap((real) => {
      const left = tips.map((commit) => textIn(commit, real)).find(Boolean);
      const was = withWorkTaken(textIn(start, real), left, textIn(before.head, real), workingText(real));
      return changeOf(real, was, left);
    });
    return attribute(found, detour, trees).flatMap(({ own }) => own ?? []);
  });
}

/** The changes that a checkout, a pull or a merge brought, and that the command then took back. */
export function arrivalsUndone(
  moves: GitMoves,
  { allChanged, since }: { allChanged: readonly string[]; since: number },
  trees: GitTrees,
): Attributed[] {
  const { checkout, base } = moves;
  if (statOf(path.join(checkout.gitFolder, "info/sparse-checkout"))) return [];
  const changed = new Set(allChanged);
  // A reset can move to a commit and write no file.
  const wasWritten = (real: string): boolean =>
    Number((statOf(real) ?? statOf(path.dirname(firstMissingFolder(real) ?? real)))?.ctimeMs) >= since;
  return moves.arrivals().flatMap(({ base: common, tips: [tip], isMerged }) => {
    const files = [...blobsBetween(checkout, common, tip!).keys()].filter(
      (real) => !changed.has(real) && (isMerged || wasWritten(real)),
    );
    if (files.length === 0) return [];
    const entries = new Map([common, tip].flatMap((commit) => [...entriesOf(checkout, files, commit)]));
    trees.fetch([common, tip].flatMap((commit) => files.map((real): Wanted => [commit, real])));
    return files.flatMap((real) => {
      const [old, brought] = [common, tip].map((commit) => trees.treeOf(commit)(real)?.text);
      const bytes = readContent(real)?.bytes;
      const text = bytes && Lines.ofFile(bytes);
      const isAsItWas = old && text ? readsAs(old, text) : !old && !statOf(real);
      const hasLines = old && text && brought && ![old, text, brought].some(looksBinary);
      if (!(isAsItWas || (isMerged && hasLines)) || !isPlainFile(entries.get(real))) return [];
      const came = hasLines ? withBothSides(text, old, brought) : brought;
      const [[arrived], [own]] = [changeOf(real, text, came), changeOf(real, came, text)];
      return arrived && own ? { arrived: { ...arrived, base }, own: { ...own, base } } : [];
    });
  });
}
