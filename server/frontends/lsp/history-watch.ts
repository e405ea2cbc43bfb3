import fs from "node:fs";
import path from "node:path";
import type { Operation } from "../../history/operation.ts";
import { checkoutOf } from "../../platform/git.ts";
import { folderId } from "../../platform/same-file.ts";
import { tryTo } from "../../platform/system-error.ts";
import { mailFolderOf } from "../../store/mailbox.ts";
import type { OperationLog } from "../../store/operation-log.ts";

/** Git writes its log of `HEAD` just before the branch itself. */
const COMMIT_SETTLES_MS = 100;

/** Rings when the list may have changed behind the editor. It never polls, and where it fails a request still catches up. */
export class HistoryWatch {
  private readonly ring: (what: "operation" | "commit") => void;
  /** By path, with the id that the folder had, since it may be deleted and made again. */
  private readonly watched = new Map<string, { id: string | undefined; watcher: fs.FSWatcher }>();
  private readonly prepared = new Set<string>();
  private settling: NodeJS.Timeout | undefined;

  constructor(ring: HistoryWatch["ring"]) {
    this.ring = ring;
  }

  /** Call again after each ring. */
  follow(log: OperationLog): void {
    const { store, worktree } = log;
    // Only at the start: a person who has it forgotten must not find it back at once.
    const mail = mailFolderOf(worktree);
    if (this.isNew(mail)) tryTo(() => (store.prepare(), fs.mkdirSync(mail, { recursive: true, mode: 0o700 })));
    this.watch(store.operationFolder, (_, name) => isLook(log.read(Number(name))) || this.ring("operation"));
    this.watch(mail, (_, name) => /\.(?:message|agent)$/.test(name ?? ".agent") && this.ring("operation"));
  }

  followCommitsOf(file: string): void {
    const checkout = this.isNew(path.dirname(file)) ? checkoutOf(path.dirname(file)) : undefined;
    if (!checkout) return;
    const { gitFolder, repository } = checkout;
    const folders = [`${gitFolder}/logs`, `${gitFolder}/reftable`, `${repository}/refs/remotes/origin`];
    for (const folder of folders) {
      this.watch(folder, () => {
        clearTimeout(this.settling);
        this.settling = setTimeout(this.ring, COMMIT_SETTLES_MS, "commit").unref();
      });
    }
  }

  private isNew(folder: string): boolean {
    return !this.prepared.has(folder) && this.prepared.add(folder).has(folder);
  }

  private watch(folder: string, listener: fs.WatchListener<string>): void {
    const [id, earlier] = [folderId(folder), this.watched.get(folder)];
    if (id === undefined || id === earlier?.id) return;
    earlier?.watcher.close();
    tryTo(() => {
      const watcher = fs.watch(folder, { persistent: false }, listener).on("error", () => {});
      this.watched.set(folder, { id, watcher });
    });
  }
}

/** It only notes how a worktree had some files. Two worktrees that differ would answer each other's notes for ever. */
const isLook = (operation: Operation | undefined): boolean =>
  operation?.action.kind === "observe" &&
  !operation.statuses?.length &&
  operation.files.every(({ from, to, plan }) => from && to && plan.hunks.length === 0);
