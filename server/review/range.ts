import path from "node:path";
import { bytesOf, isBlob } from "../capture/copies.ts";
import { editsBeyond, namesOf } from "../history/beyond.ts";
import { type AgentChange, changesOf } from "../history/changes.ts";
import type { Tree } from "../history/commits.ts";
import type { FileHistory } from "../history/file.ts";
import { likeliest } from "../history/history.ts";
import type { Filter } from "../history/hunks.ts";
import { isPending, type Status } from "../history/operation.ts";
import { seenAs } from "../history/settle.ts";
import { statOf } from "../platform/disk-file.ts";
import { entriesOf, indexTree } from "../platform/git-index.ts";
import { type Checkout, checkoutOf, gitLines, headOf, renamesIn } from "../platform/git.ts";
import { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { includes, lengthOf, type Span } from "../text/span.ts";
import { type Listing, listingOf, type ReviewContext, type Selection } from "./context.ts";
import { ignoredAmong } from "./noise.ts";

/** A commit, or nothing before the first; and what is compared with it. */
interface Ends {
  readonly base: string | undefined;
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
  return {
    filter: isPending,
    listings: await changesBetween(review, checkout, { base, tip: to ? { commit } : "files" }),
  };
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
    // The pending ones are those of the list, so that the same keys act on them.
    const changes = STATES.flatMap((state) =>
      state === "pending"
        ? changesOf(file, isPending).filter(({ edits }) => edits.some(isBeyond))
        : changesOf(file, (edit) => edit.review === state && isBeyond(edit)).filter((each) => !isReplaced(each)),
    ).toSorted((a, b) => Number(!a.event) - Number(!b.event) || a.span.start - b.span.start);
    return changes.length > 0 && !ignored.has(file.path) ? listingOf(file, changes) : [];
  });
}

/** Each file that agents have ever changed, and that differs between the ends. */
export async function filesBeyond(
  review: ReviewContext,
  checkout: Checkout,
  { base, tip }: Ends,
  isWanted: (real: string) => boolean = () => true,
): Promise<Beyond[]> {
  // That takes in what has been committed or renamed since the last look.
  await review.list();
  const { history, stored } = review;
  const known = review
    .knownPaths()
    .filter((real) => isWanted(real) && checkoutOf(path.dirname(real))?.top === checkout.top);
  const renamed = renamesBetween(checkout, base, typeof tip === "object" ? tip.commit : headOf(checkout));
  const names = [...known, ...renamed.keys(), ...renamed.values()];
  const before = base ? entriesOf(checkout, names, base) : new Map<string, string>();
  const after = tip === "files" ? undefined : entriesOf(checkout, names, tip === "index" ? undefined : tip.commit);
  const differing = known.filter((real) =>
    after ? after.get(real) !== before.get(real) && after.get(real) !== "unmerged" : !isOnDisk(real, before.get(real)),
  );

  const project = (file: FileHistory, real: string, found: ReturnType<Tree>): FileHistory => {
    const sight = { side: found && { path: real }, text: found?.text, worktree: stored.log.worktreeId };
    return seenAs({ ...file, path: real }, { ...sight, committed: () => undefined }, Infinity);
  };
  const tipTree =
    after && indexTree(checkout, [...differing, ...differing.flatMap((each) => renamed.get(each) ?? [])], after);
  const files = tipTree
    ? differing.flatMap((real) => {
        const [all, found] = [history.at(real), tipTree(real)];
        const file = found ? likeliest(all, found.text) : all.at(-1);
        return file ? project(file, real, found) : [];
      })
    : await review.filesAt(differing);

  const formerNames = new Map([...renamed].map(([from, to]) => [to, from]));
  const allNames = files.flatMap((file) => [...namesOf(file), formerNames.get(file.path) ?? file.path]);
  const baseTree = indexTree(checkout, allNames, base ? entriesOf(checkout, allNames, base) : new Map());
  return files
    .map((file): Beyond => {
      // The history of a file that the person renamed is still under its old name.
      const isLeft = !file.side && file.entryEdits.every(({ to }) => to);
      const newName = isLeft ? renamed.get(file.path) : undefined;
      const moved = newName === undefined ? file : project(file, newName, tipTree ? tipTree(newName) : onDisk(newName));
      const oldName = formerNames.get(moved.path);
      const isPersons = oldName !== undefined && !namesOf(moved).includes(oldName);
      return {
        file: moved,
        ids: editsBeyond(moved, (real) => baseTree(isPersons && real === moved.path ? oldName : real)),
      };
    })
    .filter(({ ids }) => ids.length > 0)
    .toSorted((a, b) => (a.file.path < b.file.path ? -1 : 1));
}

/** From each name that was given up to the last one. Commit by commit, since a file may change beyond recognition. */
function renamesBetween(checkout: Checkout, base: string | undefined, tip: string | undefined): Map<string, string> {
  const renamed = new Map<string, string>();
  for (const [from, to] of base && tip && base !== tip ? renamesIn(checkout, [`${base}..${tip}`]) : [])
    renamed.set(from, renamed.get(to) ?? to);
  return renamed;
}

export function onDisk(real: string): ReturnType<Tree> {
  const stats = statOf(real);
  const bytes = stats && (stats.isFile() || stats.isSymbolicLink()) ? bytesOf(real, stats) : undefined;
  return bytes && { text: Lines.ofFile(bytes), isExecutable: Boolean(Number(stats!.mode) & 0o100) };
}

/** Asking git would run the repository's filters. A file that git converts only seems to differ, which costs a look. */
function isOnDisk(real: string, entry: string | undefined): boolean {
  const found = onDisk(real);
  if (!found || !entry) return !entry && !statOf(real);
  const [mode, id] = entry.split(" ");
  return mode === (found.isExecutable ? "100755" : "100644") && isBlob(found.text.bytes, id!);
}
