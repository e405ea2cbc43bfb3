import { messageOf, type PartialFile, Refusal } from "../text/refusal.ts";
import { type Commit, stageWrite } from "../platform/atomic-write.ts";
import { FileLock, lockPathOf } from "../platform/file-lock.ts";
import { makeFoldersFor, removeEmptyFolders } from "../platform/new-folders.ts";
import { about, aboutAsync } from "../platform/system-error.ts";
import { type Change, donorsOf, pathOf } from "./change.ts";
import type { Context } from "./context.ts";
import type { Delivery } from "../editors/editor.ts";
import { revertChange } from "./rollback.ts";

export interface Committed {
  /** Only a lone change can end unconfirmed. In a batch that is `E_PARTIAL`. */
  readonly delivery: "landed" | "unconfirmed";
  /** In the order of committing. */
  readonly changes: readonly Change[];
  /** The topmost folder made for each new file. */
  readonly newFolders: ReadonlyMap<string, string>;
}

/** Makes a list of changes land, all or none. It keeps its locks between attempts, so a retry is not overtaken again. */
export class Committer {
  private readonly context: Context;
  private locks = new Map<string, FileLock>();
  private readonly newFolders = new Map<string, string>();

  constructor(context: Context) {
    this.context = context;
  }

  /** "outdated": a file changed since its snapshot, and nothing is written. */
  async commit(unordered: readonly Change[]): Promise<Committed | "outdated"> {
    const changes = inCommitOrder(unordered);
    const locks = await this.lock(changes.filter(({ snapshot }) => snapshot.source === "disk"));
    const staged = new Map<Change, Commit>();
    for (const [change, lock] of locks) staged.set(change, await this.stage(change, lock));

    const states = new Map<Change, PartialFile["status"]>();
    let failure: unknown;
    try {
      for (const change of changes) {
        this.context.signal.throwIfAborted();
        const delivery = await aboutAsync(change.snapshot.file.shown, () =>
          this.deliver(change, staged.get(change), changes.length === 1),
        );
        if (delivery === "outdated") break;
        states.set(change, delivery === "landed" ? "applied" : "unconfirmed");
        if (delivery === "landed") continue;
        if (changes.length === 1) return { delivery, changes, newFolders: this.newFolders };
        throw new Error(`The editor did not confirm the edit to ${change.snapshot.file.shown}.`);
      }
      if (states.size === changes.length) return { delivery: "landed", changes, newFolders: this.newFolders };
    } catch (error) {
      failure = error;
    }

    await this.rollBack(changes, states, locks);
    if ([...states.values()].some((state) => state !== "unchanged")) throw partial(unordered, states, failure);
    if (failure !== undefined) throw failure;
    for (const lock of this.locks.values()) lock.discardTemporary();
    return "outdated";
  }

  release(): void {
    for (const lock of this.locks.values()) lock.release();
    this.locks.clear();
    // Folders that got their file are not empty, and stay.
    for (const [file, topmost] of this.newFolders) removeEmptyFolders(file, topmost);
  }

  /** In one global order, so that opposite batches in two processes cannot deadlock. */
  private async lock(changes: readonly Change[]): Promise<Map<Change, FileLock>> {
    const wanted = new Map<string, Change>();
    for (const change of changes) {
      const { snapshot } = change;
      const path = about(snapshot.file.shown, () => {
        const folder = change.effect === "create" ? makeFoldersFor(pathOf(change)) : undefined;
        if (folder) this.newFolders.set(pathOf(change), folder);
        return lockPathOf(pathOf(change), snapshot.source === "disk" ? snapshot.disk?.stats : undefined);
      });
      const twin = wanted.get(path)?.snapshot.file.shown;
      if (twin)
        throw new Refusal("E_EDIT_CONFLICT", `This is a hard link to ${twin}. Put all the ops in one entry.`).about(
          snapshot.file.shown,
        );
      wanted.set(path, change);
    }
    if (wanted.size !== this.locks.size || [...wanted.keys()].some((path) => !this.locks.get(path)?.isHeld)) {
      for (const lock of this.locks.values()) lock.release();
      this.locks = new Map();
      for (const path of [...wanted.keys()].toSorted()) {
        this.locks.set(
          path,
          await aboutAsync(wanted.get(path)!.snapshot.file.shown, () => FileLock.acquire(path, this.context.signal)),
        );
      }
    }
    return new Map([...wanted].map(([path, change]) => [change, this.locks.get(path)!]));
  }

  private stage({ snapshot, plan, effect }: Change, lock: FileLock): Promise<Commit> {
    const expected = snapshot.source === "disk" ? snapshot.disk : undefined;
    const bytes = effect === "remove" ? undefined : plan.after.bytes;
    return aboutAsync(snapshot.file.shown, () => stageWrite({ real: snapshot.file.real, expected, bytes }, lock));
  }

  private async deliver(
    { snapshot, plan }: Change,
    commit: Commit | undefined,
    isWholeCall: boolean,
  ): Promise<Delivery> {
    const { real } = snapshot.file;
    if (snapshot.source === "buffer")
      return snapshot.editor.apply(
        { path: real, revision: snapshot.buffer.revision, plan, isWholeCall },
        this.context.signal,
      );
    if (!commit?.()) return "outdated";
    this.context.disk.wrote(real, plan.after);
    return "landed";
  }

  private async rollBack(
    changes: readonly Change[],
    states: Map<Change, PartialFile["status"]>,
    locks: Map<Change, FileLock>,
  ): Promise<void> {
    for (const change of changes.toReversed()) {
      if (states.get(change) !== "applied") continue;
      // Moved lines stay where they went unless the file that they left has them again.
      const holdsOnlyCopy = donorsOf(change, changes).some(
        (donor) => (states.get(donor) ?? "unchanged") !== "unchanged",
      );
      if (!holdsOnlyCopy) states.set(change, await revertChange(change, locks.get(change)));
    }
  }
}

/** Files that receive lines go before those that lose them. Otherwise buffers go first, being likelier to refuse. */
function inCommitOrder(changes: readonly Change[]): Change[] {
  const ordered = new Set<Change>();
  const visited = new Set<Change>();
  const receivers = new Map<Change, Change[]>();
  for (const change of changes)
    for (const donor of donorsOf(change, changes)) receivers.set(donor, [...(receivers.get(donor) ?? []), change]);
  const visit = (change: Change): void => {
    if (visited.has(change)) return;
    visited.add(change);
    receivers.get(change)?.forEach(visit);
    ordered.add(change);
  };
  for (const source of ["buffer", "disk"]) changes.filter(({ snapshot }) => snapshot.source === source).forEach(visit);
  return [...ordered];
}

const HOLDS = {
  applied: "holds the edit",
  unchanged: "is unchanged",
  unconfirmed: "may or may not hold the edit",
  on_disk_only: "holds the edit on disk until its buffer, which does not, is saved",
};

function partial(changes: readonly Change[], states: Map<Change, PartialFile["status"]>, failure: unknown): Refusal {
  const files = changes.map((change): PartialFile => {
    const { file, source } = change.snapshot;
    return { path: file.shown, target: source, status: states.get(change) ?? "unchanged" };
  });
  const cause = failure === undefined ? "A file changed partway through the batch." : messageOf(failure);
  const holdings = files.map(({ path, status }) => `${path} ${HOLDS[status]}`).join("; ");
  return new Refusal(
    "E_PARTIAL",
    `${cause} The batch could not be rolled back whole: ${holdings}. Read these files before you go on.`,
    { files },
  );
}
