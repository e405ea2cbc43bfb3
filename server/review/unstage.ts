import { namesOf as namesOfFile } from "../history/beyond.ts";
import { takenIn } from "../history/commits.ts";
import { type AnyEdit, originOf } from "../history/file.ts";
import { follow } from "../history/follow.ts";
import { choiceOf } from "../history/inverse.ts";
import type { IndexChange } from "../history/operation.ts";
import { rewrite } from "../history/weave.ts";
import { entriesOf, indexTree, writeBlob } from "../platform/git-index.ts";
import type { GitTrees } from "../platform/git-trees.ts";
import { byCheckout, type Checkout, headOf } from "../platform/git.ts";
import { includes } from "../text/span.ts";
import type { ChosenFile } from "./choose.ts";

/** What takes the chosen changes out of git's index, so that the next commit does not ship them. All else stays staged. */
export function unstaging(files: readonly ChosenFile[], trees: GitTrees): IndexChange[] {
  const groups = byCheckout(files, ({ listing }) => listing.path);
  return groups.flatMap(([checkout, own]) => unstagingIn(checkout, own, trees));
}

/** Once a file has been committed, taking back its staging would stage the commit's opposite. */
export const stillStaged = (changes: readonly IndexChange[]): IndexChange[] =>
  byCheckout(changes, ({ path }) => path).flatMap(([checkout, own]) => {
    const [names, head] = [own.map(({ path }) => path), headOf(checkout)];
    const [staged, committed] = [entriesOf(checkout, names), head ? entriesOf(checkout, names, head) : undefined];
    return own.filter(({ path }) => staged.get(path) !== committed?.get(path));
  });

const namesOf = ({ listing }: ChosenFile): string[] => namesOfFile(listing.file);

function unstagingIn(checkout: Checkout, files: readonly ChosenFile[], trees: GitTrees): IndexChange[] {
  const entries = entriesOf(checkout, files.flatMap(namesOf));
  const merged = files.filter((each) => namesOf(each).every((real) => entries.get(real) !== "unmerged"));
  const index = indexTree(checkout, merged.flatMap(namesOf), entries)!;
  trees.fetch(
    merged.flatMap(({ listing: { file } }) =>
      Object.values(file.origins).map(({ base }) => [base, file.path] as const),
    ),
  );
  const [removed, added] = [new Set<string>(), new Map<string, string>()];
  for (const each of merged) {
    const { ids } = choiceOf(each.selected);
    const { file } = each.listing;
    const staged = takenIn(file, ({ id }: AnyEdit) => includes(ids, id), index, trees.treeOf);
    const whole = each.selected.find(({ change, part }) => change.event && !part)?.change.event;
    const event = whole?.edits.some(({ id }) => includes(staged, id)) ? whole : undefined;
    const name = namesOf(each).find((real) => entries.has(real));
    const { base } = originOf(file, each.selected[0]!.change.edits[0]!);
    const committed = (real: string): string | undefined =>
      base ? entriesOf(checkout, [real], base).get(real) : undefined;

    const target = event ? event.was?.path : name;
    let entry = name && event?.kind !== "delete" ? entries.get(name) : target && committed(target);
    if (name && target && each.selected.some(({ change }) => change.isBinary && change.hunks.length > 0))
      // A filter may have made the staged text, so its lines say nothing.
      entry = committed(target) ?? entry;
    else if (name && entry && event?.kind !== "delete" && event?.kind !== "create" && staged.length > 0) {
      const { plan } = rewrite(follow(file.weave, index(name)!.text, Infinity), { ids: staged, typed: [] }, "before");
      const mode = event?.was?.mode === undefined ? entry.slice(0, 6) : event.was.mode & 0o100 ? "100755" : "100644";
      entry = `${mode} ${plan.hunks.length > 0 ? writeBlob(checkout, plan.after.bytes) : entry.slice(7)}`;
    }
    if (event && name && event.kind !== "delete") removed.add(name);
    if (target && entry) added.set(target, entry);
  }
  return [...new Set([...removed, ...added.keys()])]
    .map((real) => ({ path: real, before: entries.get(real), after: added.get(real) }))
    .filter(({ before, after }) => before !== after);
}
