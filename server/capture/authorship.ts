import { readsAs, type Source, withArrivals } from "../history/authorship.ts";
import { takenIn } from "../history/commits.ts";
import { type AnyEdit, type FileHistory, hasEdit } from "../history/file.ts";
import {
  changesMode,
  type FileChange,
  isRename,
  isUnreviewed,
  pathAfter,
  pathBefore,
  type Side,
  type Status,
  type StatusChange,
} from "../history/operation.ts";
import { entriesOf, flaggedAmong } from "../platform/git-index.ts";
import type { GitTrees, Wanted } from "../platform/git-trees.ts";
import { blobsBetween, renamesBetween } from "../platform/git.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { memoized } from "../text/maps.ts";
import { mergeInto } from "../text/merge.ts";
import { planBetween } from "../text/plan-between.ts";
import { planNothing, planWhole } from "../text/plan.ts";
import { remotesOf, reviewsByCommit, textsToJudge } from "./commits.ts";
import { isBlob } from "./copies.ts";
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
  const move = moves.move();
  const checkedOut = move ? blobsBetween(moves.checkout, move.base, move.tips[0]!) : new Map();
  const isSparse = sparseChanges(changes, moves, trees);
  const mixed = new Set(changes.filter((change) => !isPlainCheckout(change, checkedOut) && !isSparse(change)));
  const pairs = mixed.size > 0 ? [move ?? [], moves.others()].flat() : [];
  const names = [...mixed].flatMap((change) => [pathBefore(change), pathAfter(change)]);
  const commits = new Set([base, moves.before.head, ...pairs.flatMap((pair) => [pair.base, ...pair.tips])]);
  trees.fetch([...commits].flatMap((commit) => names.map((real): Wanted => [commit, real])));
  // Git carries a change into a file that has been renamed on this side.
  const formerNamesIn = memoized(
    (commit: string | undefined) =>
      new Map([...renamesBetween(moves.checkout, commit, moves.before.head)].map(([from, to]) => [to, from])),
  );
  const asIn = ({ base: commit }: CommitPair, change: FileChange): FileChange => {
    const isUnknown = change.from && change.to && !isRename(change) && !trees.textAt(commit, change.to.path);
    const name = isUnknown && formerNamesIn(commit).get(pathAfter(change));
    return name ? { ...change, from: { path: name }, to: { path: name } } : change;
  };
  return changes.map((change) => {
    if (!mixed.has(change)) return { arrived: { ...change, base } };
    const apart = isRename(change) && asTwoFiles({ ...change, base }, checkedOut);
    if (apart) return apart;
    const sources = pairs.flatMap((pair) => {
      const source = sourceOf(asIn(pair, change), pair, pair === move, trees);
      return pair.isGuess && !explains(source, change) ? [] : source;
    });
    const { arrived, own } = split(change, sources, moves.isAbort, trees.textAt(moves.before.head, pathBefore(change)));
    const committed = trees.textAt(base, pathAfter(change));
    const discards = (change.to ? committed && readsAs(committed, change.plan.after) : !committed) || undefined;
    return { arrived: arrived && { ...arrived, base }, own: own && { ...own, base, discards } };
  });
}

/** Most files of a checkout or a pull only go from the one commit's text to the other's, which their ids show. */
function isPlainCheckout(change: FileChange, checkedOut: ReadonlyMap<string, readonly string[]>): boolean {
  const { from, to, plan, irreversible } = change;
  const [oldId, newId] = checkedOut.get(pathAfter(change)) ?? [];
  if (!oldId || !newId || irreversible || from?.path !== to?.path || changesMode(change)) return false;
  return isBlob(plan.before.bytes, oldId) && isBlob(plan.after.bytes, newId);
}

/** A sparse checkout takes committed files off the disk, and puts them back, with no change to any commit. */
function sparseChanges(
  changes: readonly FileChange[],
  moves: GitMoves,
  trees: GitTrees,
): (change: FileChange) => boolean {
  const { checkout, after } = moves;
  const whole = moves.mayChangeSparseness ? changes.filter(({ from, to }) => !from || !to) : [];
  if (whole.length === 0) return () => false;
  const hidden = new Set(flaggedAmong(checkout, whole.map(pathBefore)).skipped);
  trees.fetch(whole.map((change): Wanted => [after.head, pathAfter(change)]));
  return (change) => {
    const { from, to, plan } = change;
    const committed = (!from || (!to && hidden.has(from.path))) && trees.treeOf(after.head)(pathAfter(change))?.text;
    return !!committed && readsAs(committed, from ? plan.before : plan.after);
  };
}

/** A file that a checkout took away or brought may only look like one that the command made or removed. */
function asTwoFiles(rename: FileChange, checkedOut: ReadonlyMap<string, readonly string[]>): Attributed | undefined {
  const { before, after } = rename.plan;
  const [left, come] = [checkedOut.get(pathBefore(rename)), checkedOut.get(pathAfter(rename))];
  const gone = { ...rename, to: undefined, newFolder: undefined, plan: planWhole(before, Lines.EMPTY) };
  const made = { ...rename, from: undefined, plan: planWhole(Lines.EMPTY, after) };
  if (left && !come && /^0+$/.test(left[1]!) && isBlob(before.bytes, left[0]!)) return { arrived: gone, own: made };
  return come && !left && isBlob(after.bytes, come[1]!) ? { arrived: made, own: gone } : undefined;
}

/** What a commit or a stash did to the file that a command changed. */
interface FileSource extends Source {
  /** It is the move from the commit that was checked out. */
  readonly isMove: boolean;
  /** It made, deleted or renamed the file just as the command did. */
  readonly hasSameNames: boolean;
  readonly changesMode: () => boolean;
}

function sourceOf(change: FileChange, pair: CommitPair, isMove: boolean, { textAt, treeOf }: GitTrees): FileSource {
  const { from, to } = change;
  const [oldName, newName] = [pathBefore(change), pathAfter(change)];
  const inBase = (real: string): Lines | undefined => textAt(pair.base, real);
  const inTip = (real: string): Lines | undefined => pair.tips.map((tip) => textAt(tip, real)).find(Boolean);
  const bringsNew = !to || (!inBase(newName) && !!inTip(newName));
  const takesOld = !from || (!!inBase(oldName) && !inTip(oldName));
  return {
    base: inBase(oldName) ?? Lines.EMPTY,
    tip: inTip(newName) ?? Lines.EMPTY,
    isMove,
    hasSameNames: from?.path !== to?.path && bringsNew && takesOld,
    changesMode: () => treeOf(pair.base)(oldName)?.isExecutable !== treeOf(pair.tips[0])(newName)?.isExecutable,
  };
}

function explains({ base, tip }: Source, { plan }: FileChange): boolean {
  const merged = base.sameBytes(plan.before) ? tip : mergeInto(plan.before, base, tip)?.after;
  return merged !== undefined && readsAs(merged, plan.after);
}

/** Names, lines and the mode are each git's or the command's own. `committed` is the file in the commit that it began on. */
function split(
  change: FileChange,
  sources: readonly FileSource[],
  isAbort: boolean,
  committed = Lines.EMPTY,
): Attributed {
  const { from, to, plan } = change;
  const namers = sources.filter(({ hasSameNames }) => hasSameNames);
  const differing = sources.filter(({ base, tip }) => !base.sameBytes(tip));
  const hasLines =
    !change.irreversible && (from ?? to)!.linkTarget === undefined && ![plan.before, plan.after].some(looksBinary);

  // A file that is deleted after a checkout had that commit's text by then.
  const checkout = differing.find(({ isMove, base, tip }) => isMove && base.count > 0 && tip.count > 0);
  if (!to && namers.length === 0 && hasLines && checkout && checkout.base.sameBytes(plan.before))
    return {
      arrived: { ...change, to: from, plan: planBetween(plan.before, checkout.tip) },
      own: { ...change, plan: planWhole(checkout.tip, Lines.EMPTY) },
    };
  if ((!from || !to) && namers.length === 0) return { own: change };
  // A file that goes with a commit may have held uncommitted work.
  const isAsCommitted = ({ base }: FileSource): boolean =>
    hasLines ? readsAs(base, plan.before) : !looksBinary(base) || change.irreversible || base.sameBytes(plan.before);
  if (!to) return namers.some(isAsCommitted) ? { arrived: change } : { own: change };

  const move = differing.find(({ isMove }) => isMove);
  let text = plan.before;
  if (hasLines && (differing.length > 0 || isAbort)) {
    const others = differing.filter((source) => source !== move);
    text = withArrivals(plan.before, plan.after, { move, others, isUnmerged: isAbort ? "before" : "after" });
  } else if (!hasLines) {
    // Bytes come whole. Where git has neither side as the disk does, a filter or a link hides what happened.
    const wasClean = committed.sameBytes(plan.before);
    if (looksBinary(plan.after) && differing.some(({ tip }) => tip.sameBytes(plan.after)))
      text = wasClean ? plan.after : text;
    else if (move && wasClean && looksBinary(committed)) text = move.tip;
    else if (move || namers.length > 0 || differing.some(({ tip }) => !looksBinary(tip))) return { arrived: change };
  }
  // git writes a file anew, which resets all of its mode but the executable bit.
  const isRewritten = (): boolean => differing.length > 0 && !((from!.mode! ^ to.mode!) & 0o100);
  const bringsMode = changesMode(change) && (isRewritten() || sources.some((source) => source.changesMode()));
  return inTwoSteps(
    change,
    { ...(namers.length > 0 ? to : from!), mode: bringsMode || !from ? to.mode : from.mode },
    text,
  );
}

/** `side` and `text` are the file as git alone would have left it. */
function inTwoSteps(change: FileChange, side: Side, text: Lines): Attributed {
  const { from, to, plan } = change;
  const isAs = (other: Side | undefined, lines: Lines): boolean =>
    side.path === other?.path && !changesMode({ from: side, to: other }) && text.sameBytes(lines);
  if (isAs(from, plan.before)) return { own: change };
  if (isAs(to, plan.after)) return { arrived: { ...change, to: side } };
  const planTo = (before: Lines, after: Lines): FileChange["plan"] =>
    before.sameBytes(after)
      ? planNothing(before)
      : (before.count === 0 || looksBinary(after) ? planWhole : planBetween)(before, after);
  return {
    arrived: { ...change, to: side, plan: planTo(plan.before, text) },
    own: { ...change, from: side, newFolder: undefined, plan: planTo(text, plan.after) },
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
  const steps: { commit: string | undefined; did: Status["agentDid"] }[] = [
    ...moves.newTips.map((commit) => ({ commit, did: "committed" as const })),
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
  const wasPopped = (stash: string): boolean => {
    const renamed = renamesBetween(checkout, `${stash}^`, after.head);
    const files = [
      ...blobsBetween(checkout, `${stash}^`, stash).keys(),
      ...entriesOf(checkout, [], `${stash}^3`).keys(),
    ];
    return files.some((real) => changed.has(real) || changed.has(renamed.get(real)!));
  };
  const stashes = before.stashes.filter((stash) => !after.stashes.includes(stash) && !wasPopped(stash));
  return [
    ...moves
      .droppedCommits()
      .map(
        (id) =>
          `The agent dropped the unpushed commit ${id.slice(0, 12)}. To get it back: git branch rescued ${id.slice(0, 12)}`,
      ),
    // A short id may be all digits, which git takes for a stash's number.
    ...stashes.map((id) => `The agent dropped a stash. To get it back: git stash apply ${id}`),
  ];
}
