import path from "node:path";
import { isBlob } from "../capture/copies.ts";
import { editsBeyond, withEndingsAsIn } from "../history/beyond.ts";
import { type AgentChange, allOf, changesOf } from "../history/changes.ts";
import type { Tree } from "../history/commits.ts";
import { type EntryEdit, type FileHistory, namesOf, originOf } from "../history/file.ts";
import type { Filter } from "../history/hunks.ts";
import { isPending, pathAfter, type Status } from "../history/operation.ts";
import { idsWhere } from "../history/weave.ts";
import { statOf } from "../platform/disk-file.ts";
import { entriesOf, indexTree } from "../platform/git-index.ts";
import {
  addedSince,
  type Checkout,
  checkoutOf,
  entriesChangedTwice,
  git,
  gitLines,
  headOf,
  renamesBetween,
} from "../platform/git.ts";
import { memoized } from "../text/maps.ts";
import { Refusal } from "../text/refusal.ts";
import { includes, lengthOf, type Span, union } from "../text/span.ts";
import { type Listing, listingOf, type ReviewContext, type Selection } from "./context.ts";
import { ignoredAmong } from "./noise.ts";
import { baseOf, onDisk, renamesByText, seenAt } from "./renames.ts";

/** A commit, or nothing before the first; and what is compared with it. */
interface Ends {
  readonly base: string | undefined;
  /** What is staged counts as a part of the base. Files with nothing staged are left out. */
  readonly withIndex?: boolean;
  readonly tip: { readonly commit: string } | "index" | "files";
}

/** A file as it is at the tip, and the ids of the edits that the base lacks. */
interface Beyond {
  readonly file: FileHistory;
  readonly ids: readonly Span[];
}

/** The least read first. */
export const STATES: readonly Status["review"][] = ["pending", "committed", "merged", "kept"];

/** The agents' changes that `A..B` holds. `A..` and `A` go up to the files as they are. */
export async function ofRange(review: ReviewContext, range: string): Promise<Selection> {
  const checkout = gitCheckoutOf(review);
  const [, from, to] = /^(.*?)(?:\.{2,3}(.*))?$/s.exec(range)!;
  const commitOf = (name: string): string => {
    const [id] = gitLines(checkout, ["rev-parse", "--verify", "-q", "--end-of-options", `${name}^{commit}`]) ?? [];
    if (id?.match(/^\w+$/)) return id;
    throw new Refusal("E_NOT_FOUND", `Git knows no commit ${JSON.stringify(name)}. A range is such as "main..".`);
  };
  const commit = commitOf(to || "HEAD");
  const [base] = gitLines(checkout, ["merge-base", commitOf(from || "HEAD"), commit]) ?? [];
  if (!base) throw new Refusal("E_NOT_FOUND", "The ends of that range have no commit in common.");
  const listings = await changesBetween(review, checkout, { base, tip: to ? { commit } : "files" });
  const ids = union(listings.flatMap(({ changes }) => changes.flatMap((change) => allOf(change).ids)));
  return { filter: (edit) => isPending(edit) && includes(ids, edit.id), listings };
}

export function gitCheckoutOf({ top, scope }: ReviewContext): Checkout {
  const inner = checkoutOf(scope.rules.policy.roots[0] ?? top);
  const checkout = inner?.top.startsWith(top + path.sep) ? inner : checkoutOf(top);
  if (checkout) return checkout;
  throw new Refusal("E_UNSUPPORTED", "That needs a git repository.");
}

/** Changes in different states stay apart, even where they touch. */
export async function changesBetween(review: ReviewContext, checkout: Checkout, ends: Ends): Promise<Listing[]> {
  const found = await filesBeyond(review, checkout, ends);
  const ignored = ignoredAmong(found.map(({ file }) => file.path));
  const isReplaced = ({ event, span, written }: AgentChange): boolean =>
    !event && written.count > 0 && lengthOf(span) === 0;
  return found.flatMap(({ file, ids }) => {
    const isBeyond: Filter = ({ id }) => includes(ids, id);
    // Whole hunks, so that the pending ones are those of the list, unless they stand on one that the base has.
    const hunks = new Set(file.weave.runs.flatMap(({ edits }) => edits.filter(isBeyond).map(({ hunk }) => hunk)));
    const whole = union([...ids, ...idsWhere(file.weave, ({ hunk }) => hunks.has(hunk))]);
    const isUnread: Filter = (edit) => isPending(edit) && includes(whole, edit.id);
    const changes = STATES.flatMap((state) =>
      state === "pending"
        ? changesOf(file, isUnread)
        : changesOf(file, (edit) => edit.review === state && isBeyond(edit)).filter((each) => !isReplaced(each)),
    ).toSorted((a, b) => Number(!a.event) - Number(!b.event) || a.span.start - b.span.start);
    return changes.length > 0 && !ignored.has(file.path) ? listingOf(file, changes) : [];
  });
}

/** Each file that agents have ever changed, and that differs between the ends. */
export async function filesBeyond(
  review: ReviewContext,
  checkout: Checkout,
  { base, withIndex, tip }: Ends,
  isWanted: (real: string) => boolean = () => true,
): Promise<Beyond[]> {
  // That takes in what has been committed or renamed since the last look.
  await review.list();
  const { history } = review;
  const commit = typeof tip === "object" ? tip.commit : undefined;
  const known = review.knownPaths().filter((real) => checkoutOf(path.dirname(real))?.top === checkout.top);
  const committed = (names: readonly string[]) => (base ? entriesOf(checkout, names, base) : new Map<string, string>());
  const entriesAtBase = withIndex ? (names: readonly string[]) => entriesOf(checkout, names) : committed;
  const before = entriesAtBase(known);
  const inCommit = withIndex && committed(known);
  const all = inCommit ? known.filter((real) => before.get(real) !== inCommit.get(real)) : known;
  const after = tip === "files" ? undefined : entriesOf(checkout, all, commit);
  const treeAtTip = (names: readonly string[]): Tree =>
    after ? indexTree(checkout, names, entriesOf(checkout, names, commit)) : onDisk;

  const renamed = renamesBetween(checkout, base, commit ?? headOf(checkout));
  const gone = all.filter((real) => !renamed.has(real) && !after?.has(real) && !statOf(real));
  // A file that went before the base was not renamed after it, whatever a new one looks like.
  const wasThere = (real: string): boolean =>
    before.has(real) || !!git(checkout, ["merge-base", "--is-ancestor", base ?? "", baseOf(review, real) ?? ""]);
  for (const [from, to] of renamesByText(review, gone, () => addedSince(checkout, base, commit), treeAtTip))
    if (wasThere(from)) renamed.set(from, to);

  const differs = (real: string): boolean =>
    after ? after.get(real) !== before.get(real) && after.get(real) !== "unmerged" : !isOnDisk(real, before.get(real));
  const differing = all.filter((real) =>
    renamed.has(real) ? isWanted(real) || isWanted(renamed.get(real)!) : isWanted(real) && differs(real),
  );
  const tipTree = treeAtTip([...differing, ...differing.flatMap((each) => renamed.get(each) ?? [])]);
  const files = after
    ? differing.flatMap((real) => {
        const text = tipTree(real)?.text;
        const file = text ? history.likeliest(history.at(real), text) : history.at(real).at(-1);
        return file ? seenAt(review, file, real, text) : [];
      })
    : await review.filesAt(differing);

  const formerNames = new Map([...renamed].map(([from, to]) => [to, from]));
  const allNames = files.flatMap((file) => [...namesOf(file), formerNames.get(file.path) ?? file.path]);
  const baseTree = indexTree(checkout, allNames, entriesAtBase(allNames));
  const undoneSince = memoized((start: string) => entriesChangedTwice(checkout, start, base!));
  const beyond = (file: FileHistory, tree: Tree): Beyond => {
    const isSpent = (edit: EntryEdit): boolean => {
      const start = originOf(file, edit).base;
      return !isPending(edit) && !!start && !!base && start !== base && undoneSince(start).has(pathAfter(edit));
    };
    const shown = commit ? withEndingsAsIn(file, tree) : file;
    return { file: shown, ids: editsBeyond(shown, tree, isSpent) };
  };
  const inBase = (file: FileHistory): Tree => {
    const oldName = formerNames.get(file.path);
    const isPersons = oldName !== undefined && !namesOf(file).includes(oldName);
    return (real) => baseTree(isPersons && real === file.path ? oldName : real);
  };
  return files
    .flatMap((file): Beyond[] => {
      // The history of a file that the person renamed is still under its old name, which another file may have by now.
      const newName = file.entryEdits.every(({ to }) => to) ? renamed.get(file.path) : undefined;
      if (newName === undefined || (file.side && history.at(newName).length > 0)) return [beyond(file, inBase(file))];
      const moved = seenAt(review, file, newName, tipTree(newName)?.text);
      return [beyond(moved, inBase(moved)), ...(file.side ? [beyond(file, () => undefined)] : [])];
    })
    .filter(({ ids }) => ids.length > 0)
    .toSorted((a, b) => (a.file.path < b.file.path ? -1 : 1));
}

/** Asking git would run the repository's filters. A file that git converts only seems to differ, which costs a look. */
function isOnDisk(real: string, entry: string | undefined): boolean {
  const found = onDisk(real);
  if (!found || !entry) return !entry && !statOf(real);
  const [mode, id] = entry.split(" ");
  return mode === (found.isExecutable ? "100755" : "100644") && isBlob(found.text.bytes, id!);
}
