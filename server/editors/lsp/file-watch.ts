import { type BigIntStats, type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { swallow } from "../../platform/debug-log.ts";
import { sameVersion, statOf } from "../../platform/disk-file.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Buffers } from "./buffers.ts";
import type { OpenBuffer } from "./open-buffer.ts";

/** Polling sees what no watcher reports, such as the rename of a folder far above the file. */
const POLL_MS = 500;
/** A larger file, such as a growing log, is read only when an agent wants it. */
const MOST_POLLED_BYTES = 4 * 1024 * 1024;
const SEARCH_MS = 10_000;
/** The names under which editors keep the old file as they save. */
const BACKUP = /(?:~|\.bck)$/;

export interface FileWatchHandlers {
  /** Offers `take` the files that these may have become, until it returns true. */
  search(paths: readonly string[], take: (path: string) => boolean, signal: AbortSignal): Promise<unknown>;
  onRenamed(buffer: OpenBuffer, to: string): Promise<void>;
  /** For each buffer at each poll, unless its file may be half saved. */
  onPolled(buffer: OpenBuffer): void;
}

/** Notices what any program does to the open files, and finds out where a renamed one went. */
export class FileWatch {
  private readonly buffers: Buffers;
  private readonly handlers: FileWatchHandlers;
  private readonly watchers = new Map<OpenBuffer, FSWatcher | undefined>();
  private polling: Promise<void> | undefined;

  constructor(buffers: Buffers, handlers: FileWatchHandlers) {
    this.buffers = buffers;
    this.handlers = handlers;
    setInterval(() => void this.poll(), POLL_MS).unref();
    buffers.on("change", () => this.watchUnsaved());
  }

  poll(): Promise<void> {
    return (this.polling ??= this.lookAtAll()
      .catch(swallow)
      .finally(() => (this.polling = undefined)));
  }

  /** Resolves once each buffer with unsaved text has its file's present name. */
  async followUnsaved(): Promise<void> {
    const hasLeft = ({ unsaved, lastFile, real }: OpenBuffer): boolean => unsaved && !!lastFile && !isThere(real);
    if (!this.buffers.all.some(hasLeft)) return;
    await this.polling;
    await this.poll();
  }

  /** A save can follow a command's write sooner than the next poll, and the command's text would then be gone. */
  private watchUnsaved(): void {
    for (const [buffer, watcher] of this.watchers) {
      if (buffer.unsaved && !buffer.isClosed) continue;
      watcher?.close();
      this.watchers.delete(buffer);
    }
    for (const buffer of this.buffers.all.filter((each) => each.unsaved && !this.watchers.has(each))) {
      this.watchers.set(buffer, undefined);
      const onEvent = (_: string, name: string | null): void => {
        if (name === basename(buffer.real)) tryTo(() => (this.look(buffer), this.report(buffer)));
      };
      tryTo(() =>
        this.watchers.set(buffer, watch(dirname(buffer.real), { persistent: false }, onEvent).on("error", swallow)),
      );
    }
  }

  private look({ real, disk }: OpenBuffer): void {
    const stats = statOf(real);
    const isAsSeen = disk ? sameVersion(disk.stats, stats) : !stats;
    if (!isAsSeen && (stats?.size ?? 0) <= MOST_POLLED_BYTES) this.buffers.allAt(real);
  }

  private report(buffer: OpenBuffer): void {
    if (!buffer.mayBeSaving) this.handlers.onPolled(buffer);
  }

  private async lookAtAll(): Promise<void> {
    for (const buffer of this.buffers.all) tryTo(() => this.look(buffer));
    const missing = this.buffers.all.filter(({ disk, lastFile }) => !disk && lastFile);
    if (missing.length > 0) await this.follow(missing);
    for (const buffer of this.buffers.all) this.report(buffer);
  }

  private async follow(missing: readonly OpenBuffer[]): Promise<void> {
    await Promise.all(missing.map((buffer) => buffer.lookPastSave()));
    const isGone = (buffer: OpenBuffer): boolean => !buffer.isClosed && !isThere(buffer.real);
    const sought = new Map(missing.filter(isGone).map((buffer) => [buffer, identityOf(buffer.lastFile!)]));
    const found = new Map<string, string>();
    const wanted = new Set(sought.values());
    const take = (path: string): boolean => {
      tryTo(() => {
        const stats = BACKUP.test(path) ? undefined : statOf(path);
        if (stats && wanted.delete(identityOf(stats))) found.set(identityOf(stats), path);
      });
      return wanted.size === 0;
    };
    if (sought.size === 0) return;
    const signal = AbortSignal.timeout(SEARCH_MS);
    await this.handlers
      .search(
        [...sought.keys()].map(({ real }) => real),
        take,
        signal,
      )
      .catch(swallow);
    for (const [buffer, identity] of sought) {
      if (found.has(identity) && isGone(buffer))
        await this.handlers.onRenamed(buffer, found.get(identity)!).catch(swallow);
      if (!buffer.disk) this.buffers.update(buffer.uri, () => (buffer.lastFile = undefined));
    }
  }
}

function isThere(real: string): boolean {
  try {
    return statOf(real) !== undefined;
  } catch (error) {
    swallow(error);
    return true;
  }
}

/** A rename changes none of these. A new file may get the inode of a deleted one, but not its times. */
const identityOf = ({ dev, ino, mtimeNs, size }: BigIntStats): string => [dev, ino, mtimeNs, size].join(" ");
