import path from "node:path";
import { readsAs, type Source, withArrivals } from "../history/authorship.ts";
import { takenIn } from "../history/commits.ts";
import { type AnyEdit, type FileHistory, hasEdit } from "../history/file.ts";
import {
  changesMode,
  type FileChange,
  isUnreviewed,
  pathAfter,
  pathBefore,
  type Side,
  type Status,
  type StatusChange,
} from "../history/operation.ts";
import type { GitTrees, Wanted } from "../platform/git-trees.ts";
import { gitLines } from "../platform/git.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { planNothing, planWhole } from "../text/plan.ts";
import { remotesOf, reviewsByCommit, textsToJudge } from "./commits.ts";
import type { CommitPair, GitMoves } from "./drawn-on.ts";

/** One file's change in two steps. Either may be missing. */
export interface Attributed {
  /** What git brought or took away. */
  readonly arrived?: FileChange;
  /** What the command did on top of that. */
  readonly own?: FileChange;
}

/** Tells what a command wrote from what it only brought from a commit or a stash. The files are all of its checkout. */
export function attribute(changes: readonly FileChange[], moves: GitMoves, trees: GitTrees): Attributed[] {
  const { base } = moves;
  if (!moves.isInvolved || changes.length === 0) return changes.map((change) => ({ own: { ...change, base } }));
  const [move, others] = [moves.move(), moves.others()];
  const commits = new Set([base, ...[move ?? [], others].flat().flatMap((pair) => [pair.base, ...pair.tips])]);
  const names = new Set(changes.flatMap((change) => [pathBefore(change), pathAfter(change)]));
  trees.fetch([...commits].flatMap((commit) => [...names].map((real): Wanted => [commit, real])));
  return changes.map((change) => {
    const { arrived, own } = split(change, { move, others, isAbort: moves.isAbort }, trees);
    const committed = trees.textAt(base, pathAfter(change));
    const discards = (change.to ? committed && readsAs(committed, change.plan.after) : !committed) || undefined;
    return { arrived: arrived && { ...arrived, base }, own: own && { ...own, base, discards } };
  });
}

function split(
  change: FileChange,
  { move, others, isAbort }: { move?: CommitPair; others: readonly CommitPair[]; isAbort: boolean },
  { textAt, treeOf }: GitTrees,
): Attributed {
  const { from, to, plan } = change;
  const inTips = ({ tips }: CommitPair, real: string): Lines | undefined =>
    tips.map((tip) => textAt(tip, real)).find(Boolean);
  const sourceOf = (pair: CommitPair): Source => ({
    base: textAt(pair.base, pathBefore(change)) ?? Lines.EMPTY,
    tip: inTips(pair, pathAfter(change)) ?? Lines.EMPTY,
  });
  const pairs = move ? [move, ...others] : others;
  const brings = (pair: CommitPair): boolean => !to || (!textAt(pair.base, to.path) && !!inTips(pair, to.path));
  const takes = (pair: CommitPair): boolean => !from || (!!textAt(pair.base, from.path) && !inTips(pair, from.path));
  const renamers = from?.path === to?.path ? [] : pairs.filter((pair) => brings(pair) && takes(pair));
  const isWhole =
    change.irreversible ||
    (from ?? to)!.linkTarget !== undefined ||
    looksBinary(plan.before) ||
    looksBinary(plan.after);

  if (from?.path !== to?.path && renamers.length === 0 && (!from || !to)) return { own: change };
  // A file that goes with a commit may have held uncommitted work.
  if (!to)
    return isWhole || renamers.some((pair) => readsAs(sourceOf(pair).base, plan.before))
      ? { arrived: change }
      : { own: change };
  const differing = pairs.filter((pair) => !sourceOf(pair).base.sameBytes(sourceOf(pair).tip));
  if (
    isWhole &&
    (renamers.length > 0 ||
      differing.some(
        (pair) => pair === move || !looksBinary(sourceOf(pair).tip) || sourceOf(pair).tip.sameBytes(plan.after),
      ))
  )
    return { arrived: change };

  const text =
    isWhole || (differing.length === 0 && !isAbort)
      ? plan.before
      : withArrivals(plan.before, plan.after, {
          move: move && differing.includes(move) ? sourceOf(move) : undefined,
          others: differing.filter((pair) => pair !== move).map(sourceOf),
          isUnmerged: isAbort ? "before" : "after",
        });
  const isExecutable = (commit: string | undefined, real: string): boolean | undefined =>
    treeOf(commit)(real)?.isExecutable;
  const bringsMode =
    changesMode(change) &&
    pairs.some(
      ({ base, tips }) =>
        isExecutable(base, from!.path) !== isExecutable(tips[0], to.path) ||
        (differing.length > 0 && !((from!.mode! ^ to.mode!) & 0o100)),
    );
  const side: Side = { ...(renamers.length > 0 ? to : from!), mode: bringsMode || !from ? to.mode : from.mode };
  const isAllOwn = side.path === from?.path && !bringsMode && text.sameBytes(plan.before);
  if (isAllOwn) return { own: change };
  const planTo = (before: Lines, after: Lines): FileChange["plan"] =>
    before.sameBytes(after)
      ? planNothing(before)
      : before.count === 0
        ? planWhole(before, after)
        : planBetween(before, after);
  const hasOwn = side.path !== to.path || changesMode({ from: side, to }) || !text.sameBytes(plan.after);
  return {
    arrived: { ...change, to: side, plan: hasOwn ? planTo(plan.before, text) : plan },
    own: hasOwn ? { ...change, from: side, newFolder: undefined, plan: planTo(text, plan.after) } : undefined,
  };
}

/** What the person had committed or pushed before the command. It must be known before the agent's commits hide it. */
export function earlierReviews(files: readonly FileHistory[], moves: GitMoves, trees: GitTrees): StatusChange[] {
  const { checkout, before } = moves;
  const committed = [...new Set([...(before.head ? [before.head] : []), ...moves.parents])];
  const hasAgents = files.some((file) => hasEdit(file, (edit) => isUnreviewed(edit) && Boolean(edit.agentDid)));
  const published = { committed, ...(hasAgents ? remotesOf(checkout, before) : { pushed: [], merged: [] }) };
  trees.fetch(textsToJudge(files, Object.values(published).flat()));
  return files.flatMap((file) => reviewsByCommit(file, published, trees));
}

/** Notes how far the agent has taken each edit through git, so that nobody takes that for the person's review. */
export function agentsCommits(
  files: readonly FileHistory[],
  moves: GitMoves,
  trees: GitTrees,
  command: string,
): StatusChange[] {
  const parents = new Set([...moves.made.values()].flat());
  const steps: { commit: string | undefined; did: Status["agentDid"] }[] = [
    ...[...moves.made.keys()]
      .filter((commit) => !parents.has(commit))
      .map((commit) => ({ commit, did: "committed" as const })),
    ...moves.pushes.map(({ commit, isDefault }) => ({
      commit,
      did: isDefault ? ("merged" as const) : ("pushed" as const),
    })),
    // This happens on the remote, where nothing else would show whose hand it was.
    ...(/\b(?:pr|mr) merge\b/.test(command) ? [{ commit: moves.before.head, did: "merged" as const }] : []),
  ];
  trees.fetch(
    textsToJudge(
      files,
      steps.map(({ commit }) => commit),
    ),
  );
  const rankOf = (did: Status["agentDid"]): number => ["committed", "pushed", "merged"].indexOf(did || "");
  return steps
    .toSorted((a, b) => rankOf(a.did) - rankOf(b.did))
    .flatMap(({ commit, did }) =>
      files.flatMap((file) => {
        const filter = (edit: AnyEdit): boolean => isUnreviewed(edit) && rankOf(edit.agentDid) < rankOf(did);
        const ids = hasEdit(file, filter) ? takenIn(file, filter, trees.treeOf(commit), trees.treeOf) : [];
        return ids.length > 0 ? { path: file.path, ids, set: { agentDid: did } } : [];
      }),
    );
}

/** How to get back the commits and stashes that the command dropped. `changed` has the files that it changed. */
export function droppedWork(moves: GitMoves, changed: ReadonlySet<string>): string[] {
  const { checkout, before, after } = moves;
  const wasPopped = (stash: string): boolean =>
    [
      ["diff-tree", "-r", `${stash}^`, stash],
      ["ls-tree", "-r", `${stash}^3`],
    ]
      .flatMap(([name, ...rest]) => gitLines(checkout, [name!, "-z", "--name-only", ...rest], undefined, "\0") ?? [])
      .some((name) => changed.has(path.join(checkout.top, name)));
  const stashes = before.stashes.filter((stash) => !after.stashes.includes(stash) && !wasPopped(stash));
  return [
    ...moves
      .droppedCommits()
      .map(
        (id) =>
          `The agent dropped the unpushed commit ${id.slice(0, 12)}. To get it back: git branch rescued ${id.slice(0, 12)}`,
      ),
    ...stashes.map((id) => `The agent dropped a stash. To get it back: git stash apply ${id.slice(0, 12)}`),
  ];
}
