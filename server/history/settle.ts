import { align } from "../text/align.ts";
import { looksBinary } from "../text/encoding.ts";
import type { Lines } from "../text/lines.ts";
import { addTo } from "../text/maps.ts";
import { planSplices } from "../text/plan.ts";
import { withSlack } from "../text/slide.ts";
import { countWhile, joinHunks, lengthOf, type Span, union } from "../text/span.ts";
import {
  type AnyEdit,
  type EntryEdit,
  type FileHistory,
  hasEdit,
  isLossEdit,
  originOf,
  wentWithWorktree,
  withFileStatus,
} from "./file.ts";
import { follow, withEdit } from "./follow.ts";
import { changedLinesOf, changesMode, isPending, isUnreviewed, operationOf, type Side } from "./operation.ts";
import {
  hasWords,
  idsOf,
  idsWhere,
  isPresent,
  type LineEdit,
  type LineRun,
  linesOf,
  nextPresent,
  rewrite,
  startsOf,
  type Weave,
} from "./weave.ts";

/** How a file is found. */
export interface Sight {
  /** Missing if there is no such file. */
  readonly side?: Side;
  readonly text?: Lines;
  readonly worktree: string;
  /** The file in a commit, or else in the one that is checked out. It is seldom needed. */
  readonly committed: (commit?: string) => Lines | undefined;
}

/**
 * The file's history as the file is now. Edits whose text has gone fall dormant, and those whose text is back wake.
 * That is all there is to a stash, a change of branch, another worktree, and the person's undo and redo.
 */
export function seenAs(earlier: FileHistory, sight: Sight, now: number): FileHistory {
  const { side } = sight;
  const last = earlier.entryEdits.at(-1);
  const isDeleted = last !== undefined && !last.to && isUnreviewed(last) && last.dormant !== "reverted";
  // A stash of a deletion brings back the committed text, and its pop must not lose what else the file had.
  const deletedText = isDeleted ? (earlier.deletedText ?? earlier.weave.text) : undefined;
  const text = side ? sight.text : earlier.deletedText && deletedText;
  const isOwn = isDeleted && isFrom(earlier, last, sight);
  let { weave, hasLossEdits } = earlier;
  if (!hasLossEdits && isOwn && side && text)
    [weave, hasLossEdits] = [withLossEdits(earlier, deletedText!, sight, now), true];
  else if (hasLossEdits && last && !last.to && (!isDeleted || (isOwn && !side)))
    [weave, hasLossEdits] = [withoutLossEdits(earlier, now), undefined];
  if (text) weave = follow(weave, text, now);
  const file = { ...earlier, side, weave, deletedText: side && deletedText, hasLossEdits };
  return settleEntries(side || text ? settleLines(file, sight) : file, sight);
}

/**
 * Once a deleted file is back, its deletion comes to what a reset does: git can bring back only what was committed. Of a
 * file that git never had, it is the lines that the new one lacks.
 */
function withLossEdits(file: FileHistory, deleted: Lines, sight: Sight, now: number): Weave {
  const deletion = file.entryEdits.at(-1)!;
  const { base } = originOf(file, deletion);
  if (hasEdit(file, (edit) => edit.id > deletion.id && isLossEdit(file, edit))) return file.weave;
  const committed = base === undefined ? undefined : sight.committed(base);
  const back = committed ?? sight.text!;
  const hunks = looksBinary(back) ? [] : align(deleted, back);
  // A deletion has only as many ids as the file had lines. Those that were lost come first.
  const fits = committed && changedLinesOf(hunks) <= deleted.count;
  const splices = hunks
    .map(({ before, after }) => ({ span: before, bytes: fits ? committed.raw(after) : Buffer.alloc(0) }))
    .filter(({ span, bytes }) => lengthOf(span) + bytes.length > 0);
  if (splices.length === 0) return file.weave;
  return withEdit(follow(file.weave, deleted, now), planSplices(deleted, splices), deletion.id + 1);
}

/** Once the file is gone again, its deletion stands for those lines, and so does a review of it. */
function withoutLossEdits(file: FileHistory, now: number): Weave {
  const { id } = file.entryEdits.at(-1)!;
  const isLoss = (edit: LineEdit): boolean => edit.id > id && isUnreviewed(edit) && isLossEdit(file, edit);
  const ids = idsWhere(file.weave, (edit) => isLoss(edit) && !edit.dormant);
  const { text, runs } = rewrite(file.weave, { ids, typed: [] }, "before", now).weave;
  return { text, runs: runs.map((run) => ({ ...run, edits: run.edits.filter((edit) => !isLoss(edit)) })) };
}

/** Which edits are dormant. It differs exactly when one has woken or fallen dormant. */
export function dormancyOf({ weave, entryEdits }: FileHistory): string {
  const lines = weave.runs.flatMap((run) => run.edits.filter(isPending).map((edit) => idsOf(edit, run)));
  return JSON.stringify([union(lines), entryEdits.filter(isPending).map(({ id }) => id)]);
}

interface Item {
  readonly index: number;
  readonly edit: LineEdit;
}

type Verdict = "here" | "undone" | "elsewhere";

const isUnsettled = ({ review, dormant }: LineEdit): boolean => review === "pending" || Boolean(dormant);

/** The edits of one hunk that are awake, or that fell dormant together. */
const groupOf = ({ hunk, dormant, changedAt }: LineEdit): string =>
  `${hunk} ${dormant === "reverted" ? changedAt : dormant || ""}`;

function settleLines(file: FileHistory, sight: Sight): FileHistory {
  const { runs } = file.weave;
  const groups = new Map<string, Item[]>();
  for (const [index, { edits }] of runs.entries())
    for (const edit of edits.filter(isUnsettled)) addTo(groups, groupOf(edit), { index, edit });

  const judge = new Judge(file, sight);
  const verdicts = new Map<string, Verdict>();
  const shown = new Set(
    runs.filter(isPresent).flatMap(({ edits }) => edits.filter(({ adds }) => adds).map(({ hunk }) => hunk)),
  );
  // Edits of a line that cancel out look the same whether all hold or none does. So each goes with its partner.
  const partnerOf = ({ index, edit }: Item): LineEdit | undefined => {
    const run = runs[index]!;
    const isWith = (other: LineEdit): boolean =>
      !other.dormant === !edit.dormant && (!!edit.dormant || (verdicts.get(groupOf(other)) ?? "here") === "here");
    const edits = run.edits.filter((other) => other === edit || (isUnsettled(other) && isWith(other)));
    // A line that was replaced and put back says nothing by its absence, unless what replaced it is there.
    const { adds, isDeletion, hunk } = edits[0]!;
    const isAll = !edit.dormant && edits.length === run.edits.filter(isUnsettled).length;
    const isPutBack = isAll && !adds && !isDeletion && !shown.has(hunk) && edits.at(-1)!.adds;
    const isThere = isPresent(run) || isPutBack;
    const last = edits.findLastIndex((each) => each.adds === isThere);
    return adds !== isThere && edits.indexOf(edit) <= last ? edits[edit === edits[0] ? last : 0] : undefined;
  };
  const followers = new Map<string, string[]>();
  for (const [key, items] of [...groups].toSorted(([, a], [, b]) => b[0]!.edit.hunk - a[0]!.edit.hunk)) {
    const telling = items.filter((item) => !partnerOf(item));
    if (telling.length > 0) verdicts.set(key, judge.verdictOn(telling));
    for (const partner of telling.length > 0 ? [] : new Set(items.map((item) => groupOf(partnerOf(item)!))))
      addTo(followers, partner, key);
  }
  // The loop also comes to the entries that it adds.
  for (const [key, verdict] of verdicts)
    for (const follower of followers.get(key) ?? []) if (!verdicts.has(follower)) verdicts.set(follower, verdict);

  const [woken, gone, spent]: [Span[], Span[], Set<LineEdit>] = [[], [], new Set()];
  for (const [key, items] of groups) {
    const { edit: first } = items[0]!;
    const verdict = verdicts.get(key);
    if (!verdict || (verdict === "here") === !first.dormant) continue;
    // Uncommitted work that a command threw away is back, so nothing is left to review.
    if (verdict === "undone" && (originOf(file, first).discards || isLossEdit(file, first)))
      for (const { edit } of items) spent.add(edit);
    else for (const { edit, index } of items) (verdict === "here" ? woken : gone).push(idsOf(edit, runs[index]!));
  }
  const without = (run: LineRun): LineRun => ({ ...run, edits: run.edits.filter((edit) => !spent.has(edit)) });
  const settled = spent.size > 0 ? { ...file, weave: { ...file.weave, runs: runs.map(without) } } : file;
  return withFileStatus(withFileStatus(settled, union(woken), { dormant: false }), union(gone), { dormant: "away" });
}

/** Decides whether the text holds each hunk. It must be asked about the newest first. */
class Judge {
  private readonly file: FileHistory;
  private readonly sight: Sight;
  private readonly starts: readonly number[];
  private readonly typedIn: ReadonlySet<number | undefined>;
  /** Whether each run would be present without the later edits that hold. */
  private readonly presence: boolean[];
  private uncommitted: readonly Span[] | undefined;

  constructor(file: FileHistory, sight: Sight) {
    const { runs } = file.weave;
    this.file = file;
    this.sight = sight;
    this.starts = startsOf(runs);
    this.presence = runs.map(isPresent);
    this.typedIn = new Set(runs.filter(isPresent).map(({ typedIn }) => typedIn));
  }

  verdictOn(items: readonly Item[]): Verdict {
    const verdict = this.judged(items);
    for (const { index, edit } of verdict === "here" ? items : [])
      if (edit.review === "pending" && this.presence[index] === edit.adds) this.presence[index] = !edit.adds;
    return verdict;
  }

  private judged(items: readonly Item[]): Verdict {
    const { weave } = this.file;
    const { edit: first } = items[0]!;
    const holds = ({ index, edit }: Item): boolean => this.presence[index] === edit.adds;
    const sizeOf = (some: readonly Item[]): number =>
      some.reduce((sum, { index }) => sum + weave.runs[index]!.count, 0);
    const added = items.filter(({ edit }) => edit.adds);
    // No text holds a clash, so only its worktree tells where it belongs.
    if (first.isClash && first.dormant !== "reverted")
      return isForeign(this.file, first, this.sight) ? "elsewhere" : "here";
    // Any checkout of that commit reads the same, but only one had the lines.
    if (isLossEdit(this.file, first) && isForeign(this.file, first, this.sight)) return "elsewhere";
    if (!first.dormant && added.length > 0 && added.every(holds)) return "here";

    // Blank lines and braces may be anyone's.
    const tellingOf = (some: readonly Item[]): readonly Item[] => {
      const worded = some.filter(({ index }) => hasWords(weave.runs[index]!, weave.text, this.starts[index]!));
      return worded.length > 0 ? worded : some;
    };
    const telling = tellingOf(added);
    const back = sizeOf(telling.filter(holds));
    if (first.dormant === "reverted" ? 2 * back > sizeOf(telling) : back > 0) return "here";

    // The person cannot have typed over lines that were never in this checkout.
    if (
      added.length > 0 &&
      (isForeign(this.file, first, this.sight) || (first.agentDid && !this.areCommitted(telling)))
    )
      return "elsewhere";

    const isTyped = this.typedIn.has(first.hunk);
    // Where none of a hunk's new lines is there, its old ones may be absent by another edit.
    const speaks = (item: Item): boolean =>
      holds(item) &&
      (item.edit.isDeletion === true ||
        !weave.runs[item.index]!.edits.some((other) => other !== item.edit && !other.adds && isUnreviewed(other)));
    const mayHold = first.dormant
      ? added.length === 0 && items.every(speaks) && !isTyped
      : added.length === 0
        ? tellingOf(items).some(holds)
        : tellingOf(items).some(speaks) || isTyped;
    if (!mayHold) return "undone";
    const ends = [items[0]!.index, items.at(-1)!.index] as const;
    const neighbours = ([-1, 1] as const).map((step, i) => nextPresent(weave, ends[i]!, step));
    const isDisplaced = neighbours.some((run) => run?.edits.length && (run.flippedAt ?? 0) > operationOf(first.id));
    if (added.length > 0 && !isTyped && isDisplaced) return "elsewhere";
    // Only absence speaks for it, and another branch or worktree may never have had those lines.
    const anchors = ([-1, 1] as const).flatMap(
      (step, i) => anchorOf(weave, ends[i]!, step, operationOf(first.id)) ?? [],
    );
    const isAdrift = anchors.length > 0 && !anchors.some(isPresent);
    // The person has removed these lines along with those around them, and nothing has come in their place.
    const goneAt = weave.runs[ends[0]]!.flippedAt;
    const wentAlong = ({ lines, flippedAt }: LineRun): boolean => lines !== undefined && flippedAt === goneAt;
    const isSweptAway = first.dormant === "reverted" ? anchors.some(wentAlong) : isAdrift && anchors.every(wentAlong);
    if (first.dormant && isSweptAway && neighbours.every((run) => (run?.flippedAt ?? run?.bornAt) !== goneAt))
      return "elsewhere";
    const isUnsure = added.length > 0 || isAdrift || isForeign(this.file, first, this.sight);
    return isUnsure && this.isAsCommitted(this.starts[ends[0]]!, this.starts[ends[1] + 1]!) ? "elsewhere" : "here";
  }

  private areCommitted(items: readonly Item[]): boolean {
    const { runs, text } = this.file.weave;
    const firstLineOf = ({ index }: Item): Buffer => linesOf(runs[index]!, text, this.starts[index]!).content(1);
    return items.some((item) => this.sight.committed()?.bytes.includes(firstLineOf(item)));
  }

  private isAsCommitted(start: number, end: number): boolean {
    const { text } = this.file.weave;
    const committed = this.sight.committed();
    if (!committed) return false;
    this.uncommitted ??= joinHunks(withSlack(committed, text, align(committed, text))).map(({ after }) => after);
    return (this.uncommitted[countWhile(this.uncommitted, (span) => span.end < start)]?.start ?? Infinity) > end;
  }
}

/** The nearest line on one side that was there at an operation, and that no agent has removed since. */
function anchorOf({ runs }: Weave, index: number, step: 1 | -1, operation: number): LineRun | undefined {
  const isAnchor = ({ lines, bornAt, flippedAt, edits }: LineRun): boolean =>
    bornAt <= operation && (!lines || (flippedAt! > operation && edits.at(-1)?.adds !== false));
  let i = index + step;
  while (runs[i] && !isAnchor(runs[i]!)) i += step;
  return runs[i];
}

/** It was made in another worktree, and no commit has brought it here. */
const isForeign = (file: FileHistory, edit: AnyEdit, sight: Sight): boolean =>
  !isFrom(file, edit, sight) && !edit.agentDid;

/** What was lost with a whole worktree can be had back in any other. */
const isFrom = (file: FileHistory, edit: AnyEdit, { worktree }: Sight): boolean =>
  originOf(file, edit).worktree === worktree || wentWithWorktree(file, edit);

function settleEntries(file: FileHistory, sight: Sight): FileHistory {
  const hasLinesOf = ({ id }: EntryEdit, test: (edit: LineEdit) => boolean): boolean =>
    file.weave.runs.some(({ edits }) => edits.some((edit) => operationOf(edit.id) === operationOf(id) && test(edit)));
  let { side } = sight;
  const entryEdits = file.entryEdits.toReversed().flatMap((edit): EntryEdit | [] => {
    const { from, to, dormant, review } = edit;
    if (review !== "pending" && !dormant) return edit;
    const isAsLeft = to?.path === side?.path && !(changesMode(edit) && changesMode({ from: to, to: side }));
    const holds =
      isAsLeft &&
      (!to
        ? dormant !== "reverted" && !isForeign(file, edit, sight)
        : from !== undefined || !hasLinesOf(edit, () => true) || hasLinesOf(edit, (line) => !line.dormant));
    if (holds && review === "pending") side = from;
    if (holds) return dormant ? { ...edit, dormant: false } : edit;
    if (dormant) return edit;
    return !isAsLeft && originOf(file, edit).discards ? [] : { ...edit, dormant: "away" };
  });
  return { ...file, entryEdits: entryEdits.toReversed() };
}
