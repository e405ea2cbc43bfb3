import { hasMarkers, readsAs } from "../history/authorship.ts";
import { takenIn, type Tree } from "../history/commits.ts";
import { type AnyEdit, namesOf as namesOfFile, originOf, wentWithWorktree } from "../history/file.ts";
import { follow } from "../history/follow.ts";
import { choiceOf, withBomAsBefore } from "../history/inverse.ts";
import type { IndexChange } from "../history/operation.ts";
import { rewrite, splitAt } from "../history/weave.ts";
import { conflictOf, entriesOf, indexTree, writeBlob } from "../platform/git-index.ts";
import type { GitTrees } from "../platform/git-trees.ts";
import { byCheckout, type Checkout, headOf } from "../platform/git.ts";
import { storeInLfs } from "../platform/lfs.ts";
import { looksBinary, withEndings } from "../text/encoding.ts";
import { includes } from "../text/span.ts";
import type { ChosenFile } from "./choose.ts";

/** What takes the chosen changes out of git's index, so that the next commit does not ship them. All else stays staged. */
export function unstaging(files: readonly ChosenFile[], trees: GitTrees): IndexChange[] {
  const wasHere = ({ listing, selected }: ChosenFile): boolean =>
    selected.some(({ change }) => change.edits.some((edit) => !wentWithWorktree(listing.file, edit)));
  const groups = byCheckout(files.filter(wasHere), ({ listing }) => listing.path);
  return groups.flatMap(([checkout, own]) => unstagingIn(checkout, own, trees));
}

/** Once a file has been committed, taking back its staging would stage the commit's opposite. */
export const stillStaged = (changes: readonly IndexChange[]): IndexChange[] =>
  byCheckout(changes, ({ path }) => path).flatMap(([checkout, own]) => {
    const [names, head] = [own.map(({ path }) => path), headOf(checkout)];
    const [staged, committed] = [entriesOf(checkout, names), head ? entriesOf(checkout, names, head) : undefined];
    return own.filter(({ path }) => staged.get(path) !== committed?.get(path));
  });

/** A later commit has made the entry the person's, so only the file is restored. */
export function notCommittedOver(changes: readonly IndexChange[]): IndexChange[] {
  const staged = new Set(stillStaged(changes));
  return byCheckout(changes, ({ path }) => path).flatMap(([checkout, own]) => {
    const entries = entriesOf(
      checkout,
      own.map(({ path }) => path),
    );
    return own.filter((change) => staged.has(change) || entries.get(change.path) === change.after);
  });
}

const namesOf = ({ listing }: ChosenFile): string[] => namesOfFile(listing.file);

function unstagingIn(checkout: Checkout, files: readonly ChosenFile[], trees: GitTrees): IndexChange[] {
  const entries = entriesOf(checkout, files.flatMap(namesOf));
  const merged = files.filter((each) => namesOf(each).every((real) => entries.get(real) !== "unmerged"));
  const index = indexTree(checkout, merged.flatMap(namesOf), entries);
  trees.fetch(
    merged.flatMap(({ listing: { file } }) =>
      Object.values(file.origins).map(({ base }) => [base, file.path] as const),
    ),
  );
  // Where several files have had a name, its entry is that of the one which was staged as it is.
  const whole = new Map(
    merged.filter((each) => isStagedWhole(each, index, trees)).map((each) => [each.listing.file.path, each]),
  );
  const [removed, added] = [new Set<string>(), new Map<string, string>()];
  for (const each of merged) {
    const isWhole = whole.get(each.listing.file.path) === each;
    const names = isWhole ? [each.listing.file.path] : namesOf(each).filter((real) => !whole.has(real));
    const name = names.find((real) => entries.has(real));
    const own: Tree = (real) => (names.includes(real) ? index(real) : undefined);
    const staged = { checkout, index: own, trees, name, entry: name && entries.get(name), isWhole };
    const { target, entry } = entryWithout(each, staged);
    if (name && target !== name) removed.add(name);
    if (target && entry) added.set(target, entry);
  }
  return [...new Set([...removed, ...added.keys()])]
    .map((real) => ({ path: real, before: entries.get(real), after: added.get(real) }))
    .filter(({ before, after }) => before !== after);
}

const baseOf = ({ listing, selected }: ChosenFile): string | undefined =>
  originOf(listing.file, selected[0]!.change.edits[0]!).base;

function isStagedWhole(chosen: ChosenFile, index: Tree, trees: GitTrees): boolean {
  const { path, side, weave } = chosen.listing.file;
  const text = side && index(path)?.text;
  if (!text || trees.treeOf(baseOf(chosen))(path)?.text.sameBytes(text)) return false;
  return side.linkTarget === undefined ? readsAs(text, weave.text) : text.bytes.toString() === side.linkTarget;
}

/** How the index has one file: under which of its names, and as "MODE ID". */
interface Staged {
  readonly checkout: Checkout;
  readonly index: Tree;
  readonly trees: GitTrees;
  readonly name: string | undefined;
  readonly entry: string | undefined;
  readonly isWhole: boolean;
}

/** The name and the entry that the index is to have once the chosen changes are out of it. */
function entryWithout(
  each: ChosenFile,
  { checkout, index, trees, name, entry, isWhole }: Staged,
): { target?: string; entry?: string } {
  const [selected, base] = [each.selected, baseOf(each)];
  const chosen = choiceOf(selected).ids;
  const file = { ...each.listing.file, weave: splitAt(each.listing.file.weave, chosen) };
  const ids = takenIn(file, ({ id }: AnyEdit) => includes(chosen, id), index, trees.treeOf);
  const whole = selected.find(({ change, part }) => change.event && !part)?.change.event;
  const isAllStaged = whole?.kind === "delete" ? !name : isWhole && whole?.kind !== "mode";
  const event = isAllStaged || whole?.edits.some(({ id }) => includes(ids, id)) ? whole : undefined;
  const target = event ? event.was?.path : name;
  if (!target) return {};
  const committed = (): string | undefined => (base ? entriesOf(checkout, [target], base).get(target) : undefined);
  if (!name || !entry || event?.kind === "delete") return { target, entry: committed() };
  // A filter may have made the staged text, so its lines say nothing.
  if (selected.some(({ change }) => change.isBinary && change.hunks.length > 0))
    return { target, entry: committed() ?? entry };
  const { text, isInLfs } = index(name)!;
  if (ids.length === 0 || (looksBinary(text) && !event)) return { target, entry };

  const lines = rewrite(follow(file.weave, text, Infinity), { ids, typed: [] }, "before");
  const plan = withBomAsBefore(lines.plan, file, selected);
  const [mode, blob] = entry.split(" ");
  const oldMode = event?.was?.mode === undefined ? mode : event.was.mode & 0o100 ? "100755" : "100644";
  if (plan.hunks.length === 0) return { target, entry: `${oldMode} ${blob}` };
  if (hasMarkers(plan.after) && !hasMarkers(text) && conflictOf(checkout, name)) return { target, entry: "unmerged" };
  // The old lines are the disk's, whose endings git may convert.
  const isLf = [text, trees.textAt(base, target)].every((stored) => !stored?.bytes.includes("\r\n"));
  const bytes = isLf ? withEndings(plan.after.bytes, "\n") : plan.after.bytes;
  return { target, entry: `${oldMode} ${writeBlob(checkout, isInLfs ? storeInLfs(checkout, bytes) : bytes)}` };
}
