import fs from "node:fs";
import path from "node:path";
import { mailFolderIn } from "../../store/mailbox.ts";
import type { Store } from "../../store/store.ts";
import { checkoutOf } from "../../platform/git.ts";
import { folderId } from "../../platform/same-file.ts";
import { tryTo } from "../../platform/system-error.ts";

/** Git writes its log of `HEAD` just before the branch itself. */
const COMMIT_SETTLES_MS = 100;

/** Rings when the list may have changed behind the editor. It never polls, and where it fails a request still catches up. */
export class LogWatch {
  private readonly store: Store;
  private readonly ring: (what: "record" | "commit") => void;
  private records: { id: string | undefined; watchers: fs.FSWatcher[] } | undefined;
  private readonly folders = new Set<string>();
  private readonly repositories = new Set<string>();
  private hasStarted = false;
  private settling: NodeJS.Timeout | undefined;

  constructor(store: Store, ring: (what: "record" | "commit") => void) {
    this.store = store;
    this.ring = ring;
  }

  /** Call again after each ring, since the folder may have been deleted. */
  arm(): void {
    const { recordFolder } = this.store;
    if (this.records && this.records.id === folderId(recordFolder)) return;
    for (const watcher of this.records?.watchers ?? []) watcher.close();
    this.records = undefined;
    tryTo(() => {
      // Only at the start: a person who deletes the log must not find it back at once.
      if (!this.hasStarted) this.store.prepare();
      this.hasStarted = true;
      const watchers = [recordFolder, mailFolderIn(this.store.folder)].map((folder) =>
        watch(folder, () => this.ring("record")),
      );
      this.records = { id: folderId(recordFolder), watchers };
    });
  }

  followCommitsOf(files: Iterable<string>): void {
    for (const folder of [...files].map((file) => path.dirname(file)).filter((each) => !this.folders.has(each))) {
      this.folders.add(folder);
      tryTo(() => {
        const gitFolder = checkoutOf(folder)?.gitFolder;
        if (gitFolder === undefined || this.repositories.has(gitFolder)) return;
        watch(path.join(gitFolder, "logs"), () => {
          clearTimeout(this.settling);
          this.settling = setTimeout(this.ring, COMMIT_SETTLES_MS, "commit").unref();
        });
        this.repositories.add(gitFolder);
      });
    }
  }
}

const watch = (folder: string, listener: () => void): fs.FSWatcher =>
  fs.watch(folder, { persistent: false }, listener).on("error", () => {});
