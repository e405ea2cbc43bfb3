import { dirname } from "node:path";
import { CommitJudge } from "../capture/commits.ts";
import { namesGit } from "../capture/evidence.ts";
import { openCommands } from "../capture/watch-state.ts";
import type { Scope } from "../editors/scope.ts";
import { type AgentChange, changesOf } from "../history/changes.ts";
import { type FileHistory, formerNamesOf, isJoinable } from "../history/file.ts";
import type { History } from "../history/history.ts";
import { type FileChange, isPending, type Side, type StatusChange } from "../history/operation.ts";
import { dormancyOf, seenAs } from "../history/settle.ts";
import { swallow } from "../platform/debug-log.ts";
import { type DiskFile, refreshDiskFile, statOf } from "../platform/disk-file.ts";
import { entryAt } from "../platform/file-entries.ts";
import { realPath } from "../platform/paths.ts";
import { asStored } from "../platform/same-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { followable, renameTo } from "../store/renames.ts";
import type { StoredHistory } from "../store/stored-history.ts";
import { worktreeIdOf } from "../store/worktree.ts";
import { Lines } from "../text/lines.ts";
import { getOrMake } from "../text/maps.ts";
import { planNothing } from "../text/plan.ts";

/** What is under a name now. The text is missing if it cannot be read. */
interface Found {
  readonly side?: Side;
  readonly text?: Lines;
}

/** Holds one worktree's files, and its commits, against their histories. Looking changes nothing, so typing costs nothing. */
export class WorkingFiles {
  private readonly stored: StoredHistory;
  private readonly judge: CommitJudge;
  private readonly disks = new WeakMap<FileHistory, DiskFile | undefined>();
  private readonly seen = new WeakMap<FileHistory, { key: string; text?: Lines; file: FileHistory }>();
  private readonly wasNoted = new WeakSet<FileHistory>();
  private readonly pending = new WeakMap<FileHistory, readonly AgentChange[]>();

  constructor(stored: StoredHistory) {
    this.stored = stored;
    this.judge = new CommitJudge(stored.trees);
  }

  /** Under this very name: not in another case, nor by way of a link that has taken its folder's place. */
  exists = (real: string): boolean =>
    isFileOrLink(statOf(real)) && asStored(real) === real && realPath(dirname(real)) === dirname(real);

  isLiving = (worktreeId: string, top: string | undefined): boolean =>
    top !== undefined && worktreeIdOf({ ...this.stored.log.worktree, top }) === worktreeId;

  pendingIn(file: FileHistory): readonly AgentChange[] {
    return getOrMake(this.pending, file, () => changesOf(file, isPending));
  }

  /**
   * The files that have anything unreviewed. What has become of that, by a commit, an undo or a stash, goes into the
   * history, since the next look might not be able to tell.
   */
  async current(isWanted: (real: string) => boolean, scope: Scope): Promise<FileHistory[]> {
    const { stored, judge } = this;
    judge.refresh();
    const missing = [...stored.history.state.open].filter((real) => isWanted(real) && !this.exists(real));
    this.note(this.renamesOf(missing), []);
    const { history } = stored;
    const { upTo } = history.state;
    const paths = [...history.state.open].filter(isWanted);
    const files = await this.see(history, paths, scope);
    const earlier = paths.flatMap((real) => history.at(real));

    // A commit may be an agent's while its command runs, and until what the hook stored of it has been read.
    const isSettled = (): boolean =>
      openCommands(stored.log.worktree).every(({ isBackground, command }) => isBackground && !namesGit(command)) &&
      !stored.log.store.has(upTo + 1);
    const judged = isSettled() ? judge.statusesOf(files) : [];
    const statuses = judged.length > 0 && isSettled() ? judged : [];
    const looks = files.flatMap((file, i): FileChange | [] => {
      if (!file.side || file.isOpaque || this.wasNoted.has(file)) return [];
      this.wasNoted.add(file);
      const isSame = dormancyOf(file) === dormancyOf(earlier[i]!);
      return isSame ? [] : { from: file.side, to: file.side, plan: planNothing(file.weave.text), target: "disk" };
    });
    this.note(looks, statuses);
    return statuses.length > 0 ? this.see(stored.history, paths, scope) : files;
  }

  /** Each of the history's files at these paths, as it is now. */
  async see(history: History, paths: readonly string[], scope: Scope): Promise<FileHistory[]> {
    const { log, trees } = this.stored;
    const [worktree, now] = [log.worktreeId, history.state.upTo + 0.5];
    const files: FileHistory[] = [];
    for (const real of paths.filter((each) => history.at(each).length > 0)) {
      const all = history.at(real);
      const found = await this.find(real, all.at(-1)!, scope);
      const known = all.filter(({ isOpaque }) => !isOpaque);
      const holder = found.text ? history.likeliest(known, found.text) : known.at(-1);
      const head = this.judge.headFor(real);
      for (const file of all) {
        const { side, text } = file.isOpaque ? { ...found, text: undefined } : file === holder ? found : NOTHING;
        const key = JSON.stringify([side, head]);
        const last = this.seen.get(file);
        if (last?.key !== key || (text && !last.text?.sameBytes(text))) {
          const committed = (commit = head): Lines | undefined => trees.textAt(commit, real);
          this.seen.set(file, { key, text, file: seenAs(file, { side, text, worktree, committed }, now) });
        }
        files.push(this.seen.get(file)!.file);
      }
    }
    return files;
  }

  private async find(real: string, file: FileHistory, { editors }: Scope): Promise<Found> {
    const isOpen = editors.all.some((editor) => editor.openFiles().has(real));
    const isThere = this.exists(real);
    // A deleted file stays deleted while its name is open as a buffer.
    const { buffer } = (isOpen && (isThere || file.side) && (await editors.holderOf(real, []).catch(swallow))) || {};
    const side = { path: real, ...(isThere && entryAt(real)) };
    if (side.linkTarget !== undefined) return { side, text: Lines.EMPTY };
    // The disk speaks for the file if it is newer than a clean buffer.
    if (buffer && (buffer.unsaved || (isThere && !buffer.diskChanged))) return { side, text: buffer.lines };
    if (!isThere) return NOTHING;
    // One that cannot be read keeps its changes listed, and a revert will say what is wrong with it.
    if (!file.isOpaque) tryTo(() => this.disks.set(file, refreshDiskFile(real, this.disks.get(file))));
    return { side, text: this.disks.get(file)?.lines };
  }

  /** A file that is gone may have been renamed by the person, or back to a name that it had. Its lines go along. */
  private renamesOf(missing: readonly string[]): FileChange[] {
    const { history } = this.stored;
    return followable(history, missing).flatMap((file): FileChange | [] => {
      for (const real of [...formerNamesOf(file), ...this.judge.newNamesOf(file)]) {
        const isFree = history.at(real).every(isJoinable) && this.exists(real) && !statOf(real)?.isSymbolicLink();
        const text = isFree ? refreshDiskFile(real, undefined)?.lines : undefined;
        const rename = text && renameTo(file, real, text);
        if (rename) return rename;
      }
      return [];
    });
  }

  /** If it cannot be stored, the changes stay listed, and the next request finds it again. */
  private note(files: readonly FileChange[], statuses: readonly StatusChange[]): void {
    if (files.length + statuses.length === 0) return;
    tryTo(() => {
      this.stored.log.append({ action: { kind: "observe" }, files, statuses });
      this.stored.catchUp();
    });
  }
}

const NOTHING: Found = {};

const isFileOrLink = (stats: ReturnType<typeof statOf>): boolean =>
  !!stats && (stats.isFile() || stats.isSymbolicLink());
