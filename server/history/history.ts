import { align } from "../text/align.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { includes, lengthOf } from "../text/span.ts";
import { withClashes, withoutOutdatedClashes } from "./clashes.ts";
import {
  type FileHistory,
  hasEdit,
  isJoinable,
  joinedFiles,
  newFile,
  originOf,
  withAgentsChange,
  withFileStatus,
  withOthersChange,
  withoutText,
} from "./file.ts";
import {
  type Action,
  changedLinesOf,
  type FileChange,
  firstIdOf,
  isAgents,
  isPending,
  isRename,
  isReview,
  isUnreviewed,
  type Operation,
  pathBefore,
  type ReviewAction,
  type Side,
} from "./operation.ts";
import { seenAs } from "./settle.ts";
import { type Table, type Thread, type Turn, Turns } from "./turns.ts";

/** All that the operations up to one id come to. A checkpoint stores it, so that a question need not replay them. */
export interface HistoryState {
  upTo: number;
  /** By path. Mostly one, but a deleted file may have given its name to another. */
  readonly files: Table<readonly FileHistory[]>;
  /** The paths that have anything unreviewed. */
  readonly open: Set<string>;
  readonly turnPages: Table<readonly Turn[]>;
  readonly threads: Map<string, Thread>;
  /** What a restore can take back, the newest last. */
  restorable: Restorable[];
  /** The operations that could not be read. What they did counts as nobody's. */
  lost: number[];
}

export interface Restorable extends Pick<ReviewAction, "kind" | "key" | "count"> {
  readonly worktree: string;
  readonly operations: readonly number[];
}

export const emptyState = (): HistoryState => ({
  upTo: 0,
  files: new Map(),
  open: new Set(),
  turnPages: new Map(),
  threads: new Map(),
  restorable: [],
  lost: [],
});

const MOST_RESTORABLE = 50;

/** The text of a file in a commit. */
export type TextAt = (commit: string | undefined, path: string) => Lines | undefined;

/** Takes in operations, in order. Every process that does so gets the same. */
export class History {
  readonly state: HistoryState;
  readonly turns: Turns;
  /** The paths that operations have touched. Whoever wants news of them clears it. */
  readonly touched: Set<string> = new Set();
  private readonly textAt: TextAt;
  private readonly keepsApart: boolean;

  /** With `keepsApart`, a file written in place of a deleted one is another file, so each step can go back as it was. */
  constructor(state: HistoryState, textAt: TextAt, { keepsApart = false } = {}) {
    this.state = state;
    this.textAt = textAt;
    this.keepsApart = keepsApart;
    this.turns = new Turns(state.turnPages, state.threads);
  }

  at(path: string): readonly FileHistory[] {
    return this.state.files.get(path) ?? [];
  }

  /** Of the files that have had one name, the one that this text has most in common with. Of equals, the last. */
  likeliest(all: readonly FileHistory[], text: Lines): FileHistory | undefined {
    const files = all.filter((file) => !this.staysDeleted(file, text));
    const same = files.length <= 1 ? files[0] : files.findLast(({ weave }) => weave.text.sameBytes(text));
    if (same) return same;
    const scores = files.map(({ weave }, i) => {
      const shared = sharedLines(weave.text, text);
      // One that has given up the name must have most of the text, or it is chance.
      return i === files.length - 1 || 2 * shared > text.count ? shared : -1;
    });
    return files[scores.lastIndexOf(Math.max(...scores))];
  }

  /**
   * For a replay, which has only some operations: files that `covers` does not name are passed over, and only take up
   * their ids, and `knownTurn` is the operation's in the whole history.
   */
  add(operation: Operation, covers: (change: FileChange) => boolean = () => true, knownTurn?: number): void {
    const { id, action, files, statuses = [], worktree } = operation;
    const { state } = this;
    const turn = knownTurn ?? this.turns.add(operation);
    for (const { path, ids, set } of statuses.filter((each) => this.at(each.path).length > 0))
      this.put(
        path,
        this.at(path).map((file) => withFileStatus(file, ids, "agentDid" in set ? set : { ...set, changedAt: id })),
      );
    let nextId = firstIdOf(id);
    for (const change of files) {
      try {
        if (!change.isPurged && covers(change)) this.take(operation, change, nextId, turn);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        state.lost = [...new Set([...state.lost, id])];
      }
      nextId += 1 + changedLinesOf(change.plan.hunks);
    }

    if (action.kind === "restore") state.restorable = state.restorable.filter(({ key }) => key !== action.key);
    if (isReview(action)) {
      const { kind, key, count } = action;
      const operations = [...(state.restorable.find((each) => each.key === key)?.operations ?? []), id];
      const others = state.restorable.filter((each) => each.key !== key);
      state.restorable = [...others, { kind, key, count, worktree, operations }].slice(-MOST_RESTORABLE);
    }
    state.upTo = id;
  }

  forget(path: string): void {
    this.put(path, []);
  }

  /** Drops the path's text, and keeps it on the list if anything there is pending. */
  purge(path: string): void {
    const left = this.at(path).flatMap(withoutText);
    this.put(path, left.slice(-1));
  }

  private take({ id, action, worktree }: Operation, change: FileChange, firstId: number, turn?: number): void {
    const { from, to, plan, base } = change;
    const known = this.fileOf(change, action);
    if (!known && !isAgents(action)) return;
    const path = pathBefore(change);
    let file = known ?? newFile(path, from, plan.before, change.irreversible);
    const committed = (commit = base): Lines | undefined => this.textAt(commit, path);
    const side = from && { ...file.side, ...from };
    file = seenAs(
      { ...file, path: from?.path ?? file.path },
      { side, text: plan.before, worktree, committed },
      id - 0.5,
    );
    if (action.kind === "clash") file = withClashes(file, plan, id);
    else if (change.target === "disk" && (isAgents(action) || action.kind === "observe"))
      file = withoutOutdatedClashes(file, plan);
    if (isAgents(action)) {
      const isUncertain = action.kind === "edit" ? action.isUncertain : undefined;
      file = withAgentsChange(file, change, firstId, { turn: turn!, worktree, isUncertain });
    } else {
      file = withOthersChange(file, change, id);
      file = seenAs(file, { side: to, text: plan.after, worktree, committed }, id);
    }

    if (known)
      this.put(
        known.path,
        this.at(known.path).filter((each) => each !== known),
      );
    const isMet = action.kind === "observe" && isRename(change) && !file.isOpaque;
    const twin = isMet ? this.at(file.path).findLast((each) => isSameFile(each, plan.after)) : undefined;
    if (twin) file = joinedFiles(seenAs(twin, { side: to, text: plan.after, worktree, committed }, id - 0.5), file);
    // A name is taken only while it is free. The others that had it matter only while they have something to review.
    const others = this.at(file.path).filter(
      (each) => each !== twin && (hasEdit(each, isUnreviewed) || each.isOpaque !== file.isOpaque),
    );
    this.put(file.path, [...others, file]);
  }

  private fileOf({ from, to, plan, irreversible, reverts }: FileChange, action: Action): FileHistory | undefined {
    const reverted =
      reverts && this.at(reverts.path).find((file) => hasEdit(file, ({ id }) => includes(reverts.ids, id)));
    if (reverted) return reverted;
    const files = this.at((from ?? to)!.path).filter(({ isOpaque }) => !isOpaque === !irreversible);
    // An editor may have seen the rename before the agent's record of it was there.
    if (files.length === 0)
      return (
        from && to && this.at(to.path).findLast((file) => file.formerSides?.some(({ path }) => path === from.path))
      );
    if (from || !isAgents(action)) return this.likeliest(files, from ? plan.before : plan.after);
    // An undo brings back the very file, whose earlier edits may be undone next.
    if (this.keepsApart) return action.kind === "undo" ? this.likeliest(files, plan.after) : undefined;
    return files.slice(-1).find((last) => continues(last, to!, plan.after));
  }

  /** Whether an agent deleted it, and the text under its name is another file: neither git's copy, nor any of its lines. */
  private staysDeleted(file: FileHistory, text: Lines): boolean {
    const [last, deleted] = [file.entryEdits.at(-1), file.weave.text];
    if (!last || last.to || !isPending(last) || deleted.sameBytes(text)) return false;
    const committed = this.textAt(originOf(file, last).base, file.path);
    if (looksBinary(deleted)) return !committed?.sameBytes(deleted);
    return !committed && text.count > 0 && sharedLines(deleted, text) === 0;
  }

  private put(path: string, files: readonly FileHistory[]): void {
    this.state.files.set(path, files);
    this.touched.add(path);
    if (files.some((file) => hasEdit(file, isUnreviewed))) this.state.open.add(path);
    else this.state.open.delete(path);
  }
}

/** A file that an agent writes in place of one that it deleted is an edit of that one, if lines are all that differ. */
function continues({ entryEdits, weave }: FileHistory, side: Side, text: Lines): boolean {
  const last = entryEdits.at(-1);
  if (!last || last.to || !isPending(last) || weave.text.bomLength !== text.bomLength) return false;
  const { linkTarget, mode = side.mode } = last.from!;
  return linkTarget === side.linkTarget && mode === (side.mode ?? mode);
}

const isSameFile = (file: FileHistory, text: Lines): boolean =>
  isJoinable(file) && 2 * sharedLines(file.weave.text, text) > text.count;

const sharedLines = (one: Lines, other: Lines): number =>
  align(one, other).reduce((count, { after }) => count - lengthOf(after), other.count);
