import fs from "node:fs";
import path from "node:path";
import { swallow } from "../platform/debug-log.ts";
import { systemPath } from "../platform/raw-names.ts";
import { MEGABYTE } from "../text/limits.ts";
import { memoized } from "../text/maps.ts";
import { blobIdOf, bytesOf, type Content } from "./copies.ts";
import { type Entry, NO_ID, sizeOf } from "./file-index.ts";
import { byCheckout, childOf, nearest, parentOf } from "./folder-tree.ts";
import { type ChangedEntry, identityOf, isSame, type Snapshot } from "./snapshot.ts";

/** One file, before and after. Undefined where there was no such file. */
export interface Difference {
  readonly path: string;
  /** The top of the checkout that has it, or had it. */
  readonly top: string;
  readonly old: Content | undefined;
  readonly now: Content | undefined;
  /** The topmost folder that was made for it. */
  readonly newFolder?: string;
  /** A folder that went with it, and that only its owner could enter. */
  readonly privateFolder?: string;
  /** It is new here, but older than the last snapshot. It may be the only copy of a file that was not watched. */
  readonly isMovedIn?: boolean;
  /** It is ignored, and a server that runs in the background may have made it. */
  readonly mayBeOutput?: boolean;
  /** When it was last written, if that is known. For a deletion, the latest that it can have been. */
  readonly time?: number;
}

/** Of the bytes that one comparison holds in memory. */
const MOST_BYTES = 600 * MEGABYTE;
/** The file system's clock ticks more coarsely than ours. */
const TICK_MS = 20;

/** The changes that a person would want to see, with their bytes. `since` is when the earlier snapshot was taken. */
export async function differencesOf(snapshot: Snapshot, since: number): Promise<Difference[]> {
  const { tree, earlier, checkouts } = snapshot;
  const [before, wasWatched, wasSkipped] = [
    new Map(earlier?.checkouts),
    new Map(earlier?.folders.watched),
    new Map(earlier?.folders.skipped),
  ];
  const isSince = (time: number | bigint | undefined): boolean => Number(time ?? 0) >= since - TICK_MS;
  const { based, bases } = await changesOfNewCheckouts(snapshot, isSince);

  const listed = based.flatMap((change): ChangedEntry | [] => {
    const { name, old, now, stats } = change;
    // Its commits went with the checkout, or are safe in the repository that it was a worktree of.
    if (!now && old?.source === "commit" && isGone(nearest(parentOf(name), before))) return [];
    if (staysIgnored(change)) return (old ? isProtected(old) : isProtected(now!) && !now!.maker) ? change : [];
    if (old || !wasHidden(parentOf(name)) || isSince(stats!.birthtimeMs)) return change;
    // It was there all along, in a folder that was ignored.
    return isSince(stats!.mtimeMs) ? { ...change, old: { ...now!, source: "nowhere" } } : [];
  });

  function isGone(top: string | undefined): boolean {
    return top !== undefined && !checkouts.has(top);
  }
  function wasHidden(folder: string): boolean {
    const known = nearest(folder, { has: (name) => wasWatched.has(name) || wasSkipped.has(name) });
    return known !== undefined && wasSkipped.has(known);
  }
  function newFolderOf(folder: string): string | undefined {
    const isNew = folder !== "" && !wasWatched.has(folder) && !wasSkipped.has(folder) && !checkouts.has(folder);
    return isNew ? (newFolderOf(parentOf(folder)) ?? tree.pathOf(folder)) : undefined;
  }

  let room = MOST_BYTES;
  const sizeOfBoth = ({ old, now }: ChangedEntry): number => (old ? sizeOf(old) : 0) + (now ? sizeOf(now) : 0);
  const readable = new Set(
    listed
      .filter((change) => !isDenied(change))
      .toSorted((a, b) => sizeOfBoth(a) - sizeOfBoth(b))
      .filter((change) => (room -= sizeOfBoth(change)) >= 0),
  );
  const heads = new Map([...[...before].map(([top, { git }]) => [top, git.head] as const), ...bases]);
  const committed = await committedBytes(snapshot, [...readable], heads);
  const left = new Set(listed.flatMap(({ old }) => (old ? identityOf(old.stat) : [])));
  const come = new Map(listed.flatMap((change) => (change.old ? [] : [[identityOf(change.now!.stat), change]])));
  const newBytesOf = memoized(
    (change: ChangedEntry): Buffer | undefined =>
      (isDenied(change) ? undefined : change.bytes) ??
      (readable.has(change) ? change.stats && bytesOf(systemPath(tree.pathOf(change.name)), change.stats) : undefined),
  );
  const wasPrivate = new Set(earlier?.folders.private?.filter((name) => !tree.watched.has(name)));
  return listed.flatMap((change): Difference | [] => {
    const { name, old, now, stats } = change;
    const file = tree.pathOf(name);
    // A file that had no copy still has its bytes under its new name.
    const renamed = old?.source === "nowhere" && come.get(identityOf(old.stat));
    const copy = readable.has(change) && old?.source === "copy" ? snapshot.copies.get(old.id) : committed.get(name);
    const [was, is] = [renamed ? newBytesOf(renamed) : copy, newBytesOf(change)];
    const privateFolder = now ? undefined : nearest(parentOf(name), wasPrivate);
    // An ignored file is listed only for text that it has lost.
    if (staysIgnored(change) && was && is?.subarray(0, was.length).equals(was)) return [];
    const { ctimeMs, ctimeNs = 0n } = stats ?? statsOfFolder(tree.pathOf(nearest(name, tree.watched) ?? "")) ?? {};
    // An older file came with a folder that was moved. A round time comes from a disk that keeps only seconds.
    const hasTime = isSince(ctimeMs) && ctimeNs % 10_000_000n !== 0n && (!now || wasWatched.has(parentOf(name)));
    return {
      path: file,
      top: tree.pathOf(nearest(parentOf(name), now ? checkouts : before) ?? ""),
      old: old && { mode: old.mode, bytes: was },
      now: now && { mode: now.mode, bytes: is },
      newFolder: old ? undefined : newFolderOf(parentOf(name)),
      privateFolder: privateFolder && tree.pathOf(privateFolder),
      isMovedIn: !old && stats!.birthtimeMs > 0 && !isSince(stats!.birthtimeMs) && !left.has(identityOf(now!.stat)),
      mayBeOutput: staysIgnored(change) && old?.maker === "unknown",
      time: hasTime ? Number(ctimeMs) : undefined,
    };
  });
}

/** Its change is listed, but its bytes are not read. */
const isDenied = ({ old, now }: ChangedEntry): boolean => old?.source === "denied" || now?.source === "denied";

/** Whether the loss of an ignored file's text is listed. */
export const isProtected = ({ source, maker }: Entry): boolean =>
  (source === "copy" || source === "denied") && maker !== "command";

const staysIgnored = ({ old, now }: ChangedEntry): boolean => old?.isIgnored !== false && now?.isIgnored !== false;

const statsOfFolder = (folder: string): fs.BigIntStats | undefined =>
  fs.statSync(systemPath(folder), { bigint: true, throwIfNoEntry: false });

/** A clone or a worktree that has just been made starts from its base commit, and not from nothing. */
async function changesOfNewCheckouts(
  snapshot: Snapshot,
  isSince: (time: number | undefined) => boolean,
): Promise<{ based: ChangedEntry[]; bases: Map<string, string> }> {
  const { tree, earlier, checkouts, changed } = snapshot;
  const before = new Map(earlier?.checkouts);
  const changes = new Map(changed.map((change) => [change.name, change]));
  const bases = new Map<string, string>();
  for (const [top, { git: state, checkout, id }] of checkouts) {
    const { head } = state;
    if (before.has(top)) continue;
    const [origin, moved] = [...before].find(([name, each]) => each.id === id && !checkouts.has(name)) ?? [];
    if (moved?.git.head) bases.set(top, moved.git.head);
    if (moved) followMove(changes, origin!, top);
    if (moved || !head) continue;
    const git = tree.gitAt(top);
    const marker = fs.statSync(path.join(checkout.top, ".git"));
    const isNew = isSince(marker.birthtimeMs || marker.ctimeMs);
    // An older one has only now come into view, with whatever work it had.
    for (const { name, old } of isNew ? [] : changes.values())
      if (!old && name.startsWith(childOf(top, ""))) changes.delete(name);
    const base = isNew && (await git.baseCommit());
    if (!base) continue;
    bases.set(top, base);
    const [files, edited] = [await git.filesOf(base), new Set(await git.namesBetween(base, head))];
    const isSparse = fs.existsSync(path.join(checkout.gitFolder, "info/sparse-checkout"));
    const isEmpty = !fs.existsSync(path.join(checkout.gitFolder, "index"));
    const differing = [...files.keys()].filter((name) => changes.get(childOf(top, name))?.now?.source !== "commit");
    // What a filter would have made of the blob is not known, so such a file is taken as it is.
    const filtered = await git.filteredAmong(differing);
    for (const [inside, { mode }] of files) {
      const name = childOf(top, inside);
      const change = changes.get(name);
      if (change?.old || (!change && (isSparse || isEmpty || snapshot.index.has(name)))) continue;
      if (change && (change.now?.source === "commit" ? !edited.has(inside) : filtered.has(inside)))
        changes.delete(name);
      else changes.set(name, { name, ...change, now: change?.now, old: entryOfBlob(mode, change?.now) });
    }
  }
  return { based: [...changes.values()], bases };
}

/** A revert could move the files back but not their repository, so only what changed in them is left. */
function followMove(changes: Map<string, ChangedEntry>, from: string, to: string): void {
  for (const { name, old, now } of changes.values()) {
    if (now || !name.startsWith(`${from}/`)) continue;
    const moved = {
      now: undefined,
      ...changes.get(to + name.slice(from.length)),
      name: to + name.slice(from.length),
      old,
    };
    changes.delete(name);
    if (isSame(old, moved.now)) changes.delete(moved.name);
    else changes.set(moved.name, moved);
  }
}

/** Git knows only whether a file is executable. */
function entryOfBlob(gitMode: number, now: Entry | undefined): Entry {
  const mode = now && !((now.mode ^ gitMode) & 0o170100) ? now.mode : gitMode;
  const stat = now?.stat ?? Array.from({ length: 8 }, () => 0);
  return { stat, mode, id: NO_ID, source: "commit", isUnsettled: false, isIgnored: false };
}

/** The old bytes that a commit holds, read in one batch a checkout. Bytes that lack their digest are left out. */
async function committedBytes(
  snapshot: Snapshot,
  changes: readonly ChangedEntry[],
  heads: ReadonlyMap<string, string | undefined>,
): Promise<Map<string, Buffer>> {
  const wanted = new Map(changes.filter(({ old }) => old?.source === "commit").map((change) => [change.name, change]));
  const found = new Map<string, Buffer>();
  for (const [top, names] of byCheckout([...wanted.keys()], heads)) {
    const git = snapshot.tree.gitAt(top);
    const changeOf = (name: string): ChangedEntry => wanted.get(childOf(top, name))!;
    const fetch = async (ids: (readonly [name: string, id: string])[]): Promise<void> => {
      const blobs = await git.blobs(ids.map(([, id]) => id));
      for (const [name, id] of ids) {
        const [blob, change] = [blobs.get(id), changeOf(name)];
        const isRight = (bytes: Buffer): boolean => areOldBytes(bytes, change);
        const bytes = blob && (isRight(blob) ? blob : [git.convertedFrom(blob)].find(isRight));
        if (bytes) found.set(change.name, bytes);
      }
    };
    try {
      // Unless git converted the file, its digest is the blob's id.
      await fetch(names.map((name) => [name, changeOf(name).old!.id]));
      const converted = names.filter((name) => !found.has(changeOf(name).name));
      const files = converted.length > 0 ? await git.filesOf(heads.get(top)!, converted) : [];
      if (converted.length > 0) await fetch([...files].map(([name, { id }]) => [name, id]));
    } catch (error) {
      swallow(error);
    }
  }
  return found;
}

/** In a new checkout nothing saw the old bytes, so they have the line endings that the file has now. */
function areOldBytes(bytes: Buffer, { old, bytes: now }: ChangedEntry): boolean {
  return old!.id === NO_ID ? bytes.includes("\r\n") || !now?.includes("\r\n") : blobIdOf(bytes) === old!.id;
}
