import path from "node:path";
import { reviewing } from "../history/changes.ts";
import { takenIn } from "../history/commits.ts";
import {
  type AnyEdit,
  editIds,
  type FileHistory,
  hasEdit,
  lastBaseOf,
  originOf,
  wentWithWorktree,
  withFileStatus,
} from "../history/file.ts";
import { isPending, isUnreviewed, type Status, type StatusChange } from "../history/operation.ts";
import { entriesOf, indexTree } from "../platform/git-index.ts";
import type { GitTrees, Wanted } from "../platform/git-trees.ts";
import {
  addedSince,
  type Checkout,
  checkoutFinder,
  checkoutOf,
  gitLines,
  headOf,
  leftCommits,
  unmergedBranches,
} from "../platform/git.ts";
import { getOrMake, memoized } from "../text/maps.ts";
import { intersect, subtract } from "../text/span.ts";
import { type GitState, gitStateOf } from "./git-state.ts";

/** The commits whose lines count as reviewed, unless an agent put them there. */
export interface Published {
  readonly committed: readonly string[];
  readonly pushed: readonly string[];
  /** The remotes' default branches. */
  readonly merged: readonly string[];
}

/** Which agents' edits the person has committed or pushed, or others have merged. */
export function reviewsByCommit(earlier: FileHistory, published: Published, trees: GitTrees): StatusChange[] {
  let file = earlier;
  const statuses: StatusChange[] = [];
  const note = (change: StatusChange): void => {
    statuses.push(change);
    file = withFileStatus(file, change.ids, change.set);
  };
  const judge = (
    commits: readonly string[],
    applies: (did: Status["agentDid"]) => boolean,
    review: Status["review"],
  ) => {
    for (const commit of commits) {
      // No commit of another worktree says anything of work that was lost with its own.
      const filter = (edit: AnyEdit): boolean =>
        isUnreviewed(edit) &&
        applies(edit.agentDid) &&
        originOf(file, edit).base !== commit &&
        !wentWithWorktree(file, edit);
      const ids = hasEdit(file, filter) ? takenIn(file, filter, trees.treeOf(commit), trees.treeOf) : [];
      if (ids.length > 0) reviewing(file, ids, review).forEach(note);
    }
  };
  const isBack = memoized((commit: string) => published.committed.some((tip) => hasAncestor(file.path, tip, commit)));
  const back = editIds(file, (edit) => isUnreviewed(edit) && !!edit.resetCommit && isBack(edit.resetCommit));
  if (back.length > 0) note({ path: file.path, ids: back, set: { agentDid: "committed", resetCommit: false } });
  judge(published.committed, (did) => !did, "committed");
  judge(published.pushed, (did) => did === "committed", "committed");
  judge(published.merged, (did) => did === "pushed", "merged");
  return statuses;
}

function hasAncestor(real: string, tip: string, commit: string): boolean {
  const checkout = checkoutOf(path.dirname(real));
  return !!checkout && !!gitLines(checkout, ["merge-base", "--is-ancestor", commit, tip]);
}

/** The texts that judging these files against these commits will ask for. */
export function textsToJudge(files: readonly FileHistory[], commits: readonly (string | undefined)[]): Wanted[] {
  return files.flatMap(({ path: real, origins }) => {
    const bases = new Set(Object.values(origins).map(({ base }) => base));
    const isMoved = commits.some((commit) => bases.size > 1 || !bases.has(commit));
    return isMoved ? [...new Set([...commits, ...bases])].map((commit): Wanted => [commit, real]) : [];
  });
}

/** A clone names its remote's default branch as `HEAD`, and a remote that was added later does not. */
export const defaultBranchesIn = ({ refs }: GitState): string[] =>
  Object.keys(refs).filter((name) => /^refs\/remotes\/[^/]+\/(?:HEAD|main|master)$/.test(name));

/** What the remotes have of the commit that is checked out, and their default branches. */
export function remotesOf(checkout: Checkout, state: GitState): Omit<Published, "committed"> {
  const { head, refs } = state;
  const remotes = Object.keys(refs).filter((name) => name.startsWith("refs/remotes/"));
  if (head === undefined || remotes.length === 0) return { pushed: [], merged: [] };
  const excluded = remotes.map((name) => `^${refs[name]}\n`).join("");
  const unpushed = gitLines(
    checkout,
    ["rev-list", "--boundary", "--ignore-missing", "--stdin"],
    `${head}\n${excluded}`,
  );
  const boundary = unpushed?.length === 0 ? [head] : (unpushed ?? []).flatMap((line) => /^-(.*)/.exec(line)?.[1] ?? []);
  // A branch that was pushed and then rebased has left its lines in the remote's branch of that name.
  const branches = Object.keys(refs).filter((name) => name.startsWith("refs/heads/") && refs[name] === head);
  const namesakes = remotes.filter((name) => branches.includes(name.replace(/^refs\/remotes\/[^/]+/, "refs/heads")));
  return {
    pushed: [...new Set([...boundary, ...namesakes.map((name) => refs[name]!)])],
    merged: [...new Set(defaultBranchesIn(state).map((name) => refs[name]!))],
  };
}

/** Judges files against their checkouts as they are now, and asks git again only when something has moved. */
export class CommitJudge {
  private readonly trees: GitTrees;
  private checkoutOf = checkoutFinder();
  private headOf = memoized(headOf);
  private readonly remotes = new Map<string, { state: GitState } & Omit<Published, "committed">>();
  private readonly current = new Set<string>();
  private readonly newNames = new Map<string, string[]>();
  /** The commits against which each file was found to have nothing new. */
  private readonly judged = new WeakMap<FileHistory, string>();

  constructor(trees: GitTrees) {
    this.trees = trees;
  }

  /** Call this before each request. */
  refresh(): void {
    [this.checkoutOf, this.headOf] = [checkoutFinder(), memoized(headOf)];
    for (const cache of [this.current, this.newNames]) cache.clear();
  }

  headFor(real: string): string | undefined {
    return this.placeOf(real).head;
  }

  statusesOf(files: readonly FileHistory[]): StatusChange[] {
    const commitsOf = ({ committed, pushed, merged }: Published): string[] => [...committed, ...pushed, ...merged];
    const due = files.map((file) => {
      const published = this.publishedFor(file);
      return this.judged.get(file) === commitsOf(published).join() ? undefined : published;
    });
    this.trees.fetch(files.flatMap((file, i) => (due[i] ? textsToJudge([file], commitsOf(due[i])) : [])));
    return files.flatMap((file, i) => {
      const statuses = due[i] ? [...reviewsByCommit(file, due[i], this.trees), ...this.uncommitted(file)] : [];
      if (due[i] && statuses.length === 0) this.judged.set(file, commitsOf(due[i]).join());
      return statuses;
    });
  }

  /** The files that git has not had under their names for as long as it has known this one's edits. */
  newNamesOf(file: FileHistory): string[] {
    const [{ checkout }, base] = [this.placeOf(file.path), lastBaseOf(file)];
    if (!checkout || base === undefined) return [];
    return getOrMake(this.newNames, `${checkout.top} ${base}`, () => {
      const names = addedSince(checkout, base);
      return names.length > MOST_NEW_NAMES ? [] : names;
    });
  }

  /** An agent's commit is no more once it is reset and unstaged. Whoever commits next does so afresh. */
  private uncommitted(file: FileHistory): StatusChange[] {
    const { checkout, head } = this.placeOf(file.path);
    const filter = (edit: AnyEdit): boolean => isPending(edit) && edit.agentDid === "committed";
    if (!checkout || !file.side || !hasEdit(file, filter)) return [];
    const { treeOf } = this.trees;
    const loose = subtract(editIds(file, filter), takenIn(file, filter, treeOf(head), treeOf));
    const entries = loose.length > 0 ? entriesOf(checkout, [file.path]) : undefined;
    if (!entries || entries.get(file.path) === "unmerged") return [];
    const ids = subtract(loose, takenIn(file, filter, indexTree(checkout, [file.path], entries), treeOf));
    if (ids.length === 0) return [];
    const holds = (commit: string): boolean => intersect(ids, takenIn(file, filter, treeOf(commit), treeOf)).length > 0;
    const resetCommit = leftCommits(checkout).findLast(holds);
    // Any other commit of these lines would pass for the person's when it is checked out.
    const hasOther = unmergedBranches(checkout).some(
      ({ commit }) => holds(commit) && !(resetCommit && hasAncestor(file.path, commit, resetCommit)),
    );
    return hasOther ? [] : [{ path: file.path, ids, set: { agentDid: false, resetCommit } }];
  }

  private publishedFor(file: FileHistory): Published {
    const { checkout, head } = this.placeOf(file.path);
    const committed = head === undefined ? [] : [head];
    if (!checkout || !hasEdit(file, (edit) => isUnreviewed(edit) && Boolean(edit.agentDid)))
      return { committed, pushed: [], merged: [] };
    if (!this.current.has(checkout.top)) {
      const earlier = this.remotes.get(checkout.top)?.state;
      const state = gitStateOf(checkout, earlier);
      if (state !== earlier) this.remotes.set(checkout.top, { state, ...remotesOf(checkout, state) });
      this.current.add(checkout.top);
    }
    return { ...this.remotes.get(checkout.top)!, committed };
  }

  private placeOf(real: string): { checkout?: Checkout; head?: string } {
    const checkout = this.checkoutOf(path.dirname(real));
    return { checkout, head: this.headOf(checkout) };
  }
}

const MOST_NEW_NAMES = 500;
