import { emptyState, History, type HistoryState } from "../history/history.ts";
import { type FileChange, isRename, type Operation, pathAfter, pathBefore } from "../history/operation.ts";
import { statOf } from "../platform/disk-file.ts";
import { GitTrees } from "../platform/git-trees.ts";
import { folderId } from "../platform/same-file.ts";
import { Refusal } from "../text/refusal.ts";
import { Checkpoint, checkpointFileIn } from "./checkpoint.ts";
import type { OperationLog } from "./operation-log.ts";

/** What some operations did, and their files as all later ones have left them. */
export interface Replay {
  readonly history: History;
  /** All the names that those files have had since. */
  readonly paths: ReadonlySet<string>;
}

/** One worktree's view of its repository's history: the last checkpoint, and the operations since. */
export class StoredHistory {
  readonly log: OperationLog;
  readonly trees: GitTrees = new GitTrees();
  checkpoint!: Checkpoint;
  /** It is another object whenever it has been read afresh. */
  history!: History;
  /** About what the operations since the checkpoint take on disk. */
  newBytes = 0;
  /** How many changes of files they hold. */
  newChanges = 0;
  /** The first operation that a newer release wrote. Nothing from there on is known. */
  firstUnknown: number | undefined;
  /** The paths of the agents' changes that this process has stored. They have a history, which needs no look to know. */
  readonly edited: Set<string> = new Set();
  private stamp: string | undefined;

  constructor(log: OperationLog) {
    this.log = log;
  }

  /** Throws if the store cannot be believed. */
  catchUp(): History {
    const { store } = this.log;
    store.checkPrivate();
    if (this.stamp !== this.storedStamp()) {
      this.stamp = this.storedStamp();
      this.checkpoint = new Checkpoint(this.log, (upTo) => this.replayedUpTo(upTo));
      this.history = new History(this.checkpoint.state, this.trees.textAt);
      [this.newBytes, this.newChanges] = [0, 0];
    }
    this.firstUnknown = this.readOn(this.history, store.newest());
    return this.history;
  }

  /** The paths that have anything unreviewed, and some that may. It loads no text. */
  mayBeOpen(): string[] {
    const isLoaded = this.stamp === this.storedStamp();
    const { open, upTo } = (isLoaded ? this.checkpoint : new Checkpoint(this.log, emptyState)).state;
    const paths = new Set(open);
    for (const { id, files } of this.log.newestFirst()) {
      if (id <= upTo) break;
      for (const { to } of files) if (to) paths.add(to.path);
    }
    return [...paths];
  }

  /** The caller must hold the store's lock, and have caught up. */
  save(): void {
    this.checkpoint.save();
    [this.stamp, this.newBytes, this.newChanges] = [this.storedStamp(), 0, 0];
  }

  /**
   * A history that begins with the first of these operations, and has only their files. They count as an agent's
   * edits whoever made them, and as pending whatever the person has kept since. `turns` has each operation's
   * turn, which a history that begins after the prompt would number afresh.
   */
  replay(own: readonly number[], { untilLast = false, turns = new Map<number, number>() } = {}): Replay {
    const { log } = this;
    const history = new History(emptyState(), this.trees.textAt, { keepsApart: true });
    const [paths, ids] = [new Set<string>(), new Set(own)];
    const operations: Operation[] = [];
    for (let id = own[0]!, last = untilLast ? own.at(-1)! : log.store.newest(); id <= last; id++) {
      const operation = log.read(id);
      if (!operation && ids.has(id))
        throw new Refusal("E_NOT_FOUND", "The history no longer has that text: it was too old, or is damaged.");
      if (operation) operations.push(operation);
    }
    for (const operation of withoutRestored(operations, ids)) {
      const { id } = operation;
      const covers = (change: FileChange): boolean => {
        // A rename in another worktree does not take the file from this one.
        const isForeignRename = isRename(change) && operation.worktree !== log.worktreeId;
        if (isForeignRename && statOf(pathBefore(change)) && !statOf(pathAfter(change))) return false;
        const names = [pathBefore(change), pathAfter(change), change.reverts?.path ?? ""];
        if (!ids.has(id) && !names.some((name) => paths.has(name))) return false;
        paths.add(pathBefore(change)).add(pathAfter(change));
        return true;
      };
      history.add(ids.has(id) ? asEdit(operation) : withoutReviews(operation), covers, turns.get(id));
    }
    if (history.state.lost.some((id) => ids.has(id)))
      throw new Refusal(
        "E_STALE_ANCHOR",
        "The history's copy of the earlier text is damaged, so it cannot be put back.",
      );
    return { history, paths };
  }

  private storedStamp(): string {
    const { folder, operationFolder } = this.log.store;
    const stats = statOf(checkpointFileIn(folder));
    return [folderId(operationFolder), stats?.ino, stats?.ctimeNs].join();
  }

  private replayedUpTo(upTo: number): HistoryState {
    const history = new History(emptyState(), this.trees.textAt);
    this.readOn(history, upTo);
    const { state } = this.history;
    state.lost = [...new Set([...state.lost, ...history.state.lost])];
    return history.state;
  }

  private readOn(history: History, last: number): number | undefined {
    const { log } = this;
    const { state } = history;
    const floor = state.upTo < last ? log.store.note<{ upTo: number }>("floor")?.upTo : undefined;
    for (let id = state.upTo + 1; id <= last; id++) {
      const stored = log.readFile(log.store.pathOf(id));
      if (stored === "newer") return id;
      if (typeof stored === "object") {
        history.add(log.decode(id, stored));
        this.newBytes += BLOCK_BYTES + stored.blobBytes;
        this.newChanges += stored.files.length;
      } else if (stored === "damaged" || id > (floor ?? 0)) state.lost = [...state.lost, id];
      state.upTo = id;
    }
    return undefined;
  }
}

/** What a file takes on disk at the least. */
export const BLOCK_BYTES = 4096;

/** A revert that was taken straight back left every line as it was, which matching the texts might not find. */
function withoutRestored(operations: readonly Operation[], own: ReadonlySet<number>): Operation[] {
  const left: Operation[] = [];
  const restored = new Set<string>();
  const isLook = ({ action, files }: Operation): boolean =>
    files.every((file) => action.kind === "observe" && file.plan.hunks.length === 0 && !isRename(file));
  for (const operation of operations) {
    const { action } = operation;
    const isUndone = (each: Operation): boolean =>
      each.action.kind === "revert" && action.kind === "restore" && each.action.key === action.key && !own.has(each.id);
    let start = left.length;
    while (action.kind === "restore" && start > 0 && (isUndone(left[start - 1]!) || isLook(left[start - 1]!))) start--;
    const since = left.splice(start);
    if (action.kind === "restore" && since.some(isUndone)) restored.add(action.key);
    if (action.kind === "restore" && restored.has(action.key))
      left.push(...since.filter(({ files }) => files.length === 0));
    else left.push(...since, operation);
  }
  return left;
}

function asEdit(operation: Operation): Operation {
  const { action, files } = operation;
  if (action.kind === "edit") return { ...operation, statuses: [] };
  const plain = files.map((file) => ({ ...file, reverts: undefined }));
  return { ...operation, action: { kind: "edit", by: { caller: "" }, editId: "" }, files: plain, statuses: [] };
}

const withoutReviews = (operation: Operation): Operation => ({
  ...operation,
  statuses: operation.statuses?.filter(({ set }) => set.dormant === false),
});
