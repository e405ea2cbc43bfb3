import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import type { DeniedFiles } from "../hosts/denied-files.ts";
import { swallow } from "../platform/debug-log.ts";
import type { Checkout } from "../platform/git.ts";
import { readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { systemPath } from "../platform/raw-names.ts";
import { folderId } from "../platform/same-file.ts";
import { isMissing } from "../platform/system-error.ts";
import { digestOfBytes } from "../text/digest.ts";
import { BINARY_PROBE_BYTES } from "../text/encoding.ts";
import { MEGABYTE } from "../text/limits.ts";
import { blobIdOf, bytesOf, Copies, MOST_COPY_BYTES, statsOfFile } from "./copies.ts";
import { type Entry, FileIndex, NO_ID, sizeOf, statFieldsOf } from "./file-index.ts";
import { byCheckout, childOf, fileClock, FolderTree, nearest, parentOf, type StoredFolders } from "./folder-tree.ts";
import { type GitState, gitStateOf } from "./git-state.ts";

export interface CheckoutState {
  readonly checkout: Checkout;
  /** Of its folder. It stays the same when that is moved. */
  readonly id: string | undefined;
  /** Its `head` has the bytes of each of the checkout's files whose source is "commit". */
  readonly git: GitState;
}

export interface StoredSnapshot {
  /** The name of its `FileIndex`, beside it. */
  readonly index: string;
  readonly digest: string;
  readonly count: number;
  readonly folders: StoredFolders;
  readonly checkouts: readonly (readonly [name: string, CheckoutState])[];
  /** The fingerprint of the deny rules. */
  readonly rules: string | undefined;
}

/** A name whose bytes or mode differ from the earlier snapshot's. */
export interface ChangedEntry {
  readonly name: string;
  readonly old: Entry | undefined;
  readonly now: Entry | undefined;
  readonly stats?: fs.BigIntStats;
  /** What it holds now, if a command may have written it. */
  readonly bytes?: Buffer;
}

export interface Taking {
  /** Asked for once git is under way. */
  readonly denied: () => DeniedFiles;
  /** Whether a command may have made the changes. */
  readonly isDuringCommand: boolean;
  /** Of an ignored file that is new. */
  readonly makerOf: (file: string) => Entry["maker"];
  /** The rules of what is ignored may have changed in a file that is not watched. */
  readonly reconsiders: boolean;
  /** From then on no more files are read, so that the snapshot can still be stored. */
  readonly isLate: () => boolean;
}

const FORMAT = 1;
const MOST_BYTES_IN_ALL = 500 * MEGABYTE;
/** Of the new bytes that are held in memory until they are logged. */
const MOST_HELD_BYTES = 300 * MEGABYTE;
const MOST_IGNORED_BYTES = MEGABYTE / 4;
/** Below this many files, starting git costs more than it saves. */
const FEW_FILES = 300;
/** Git compares times to the second, and FAT keeps them to two. */
const settlingMs = ({ ctimeNs }: fs.BigIntStats): number => (ctimeNs % 10_000_000n === 0n ? 2500 : 1050);

/** Locks, swap files and backups, which come and go as the person types. */
const EDITORS_OWN = /(?:^|\/)(?:\.#[^/]+|#[^/]+#|[^/]+~|\.[^/]+\.sw[a-p]|4913|\.hashline-[^/]*)$/;
const LOGS_AND_CACHES = /(?:\.log|\.pid|\.map|\.tsbuildinfo|cache)$/;

/**
 * Every file of one worktree, with a digest of its exact bytes. Those bytes are copied, unless the commit that is checked
 * out is known to give them back.
 */
export class Snapshot {
  readonly earlier: StoredSnapshot | undefined;
  readonly tree: FolderTree;
  readonly copies: Copies;
  readonly checkouts: Map<string, CheckoutState> = new Map();
  readonly changed: ChangedEntry[] = [];
  /** The files that have just been left without a copy, for lack of time or room. */
  readonly uncopied: string[] = [];
  private readonly folder: string;
  private loaded: FileIndex | undefined;
  private rules: string | undefined;

  constructor(top: string, folder: string, signal: AbortSignal) {
    const stored = readJsonFile<StoredSnapshot>(path.join(folder, "snapshot"), FORMAT);
    this.earlier = stored && fs.existsSync(path.join(folder, stored.index)) ? stored : undefined;
    this.folder = folder;
    this.tree = new FolderTree(top, this.earlier?.folders, path.dirname(folder), signal);
    this.copies = new Copies(folder);
  }

  /** An idle command never needs it. */
  get index(): FileIndex {
    if (this.loaded) return this.loaded;
    const bytes = this.earlier && fs.readFileSync(path.join(this.folder, this.earlier.index));
    if (bytes && digestOfBytes(bytes) !== this.earlier.digest) {
      fs.rmSync(path.join(this.folder, "snapshot"), { force: true });
      throw new Error("the last one is damaged");
    }
    return (this.loaded = new FileIndex(bytes));
  }

  async take(taking: Taking): Promise<void> {
    const { tree, earlier } = this;
    const finding = Promise.all([this.staleNames(), tree.refresh()]);
    const denied = taking.denied();
    const [stale] = await finding;
    this.readCheckouts();
    this.rules = denied.fingerprint ?? earlier?.rules;
    const forced = new Set([...(await this.namesOfMovedHeads()), ...this.namesUnderNewRules(denied)]);
    const suspects = (): Map<string, fs.BigIntStats | undefined> =>
      this.differingAmong([...stale, ...forced, ...this.namesThatCameOrWent()], forced);
    let found = suspects();
    const hasNewRules = [...found.keys()].some((name) => /(?:^|\/)\.(?:git|hg)ignore$/.test(name));
    const reconsiders = earlier && (taking.reconsiders || hasNewRules);
    if (reconsiders) {
      await tree.reconsider();
      this.readCheckouts();
      found = suspects();
    }
    if (found.size > 0) await this.read(found, taking, denied);
    if (reconsiders) await this.reconsiderFiles();
  }

  /** Only now do the old copies go, so the changes must have been logged. */
  save(): void {
    const { earlier, tree, folder, rules } = this;
    for (const name of tree.newlyIgnored.size > 0 ? this.index.names : [])
      if (tree.newlyIgnored.has(parentOf(name))) this.index.set(name, undefined);
    const checkouts = [...this.checkouts];
    const isRewritten = !earlier || this.loaded?.isChanged === true;
    const isAsStored = rules === earlier?.rules && JSON.stringify(checkouts) === JSON.stringify(earlier?.checkouts);
    if (!isRewritten && !tree.isChanged && isAsStored) return;

    const { index, digest, count } = isRewritten ? this.writeIndex() : earlier;
    const stored: StoredSnapshot = { index, digest, count, folders: tree.toStored(), checkouts, rules };
    writeJsonFile(path.join(folder, "snapshot"), FORMAT, stored);
    if (!isRewritten) return;
    for (const name of fs.readdirSync(folder))
      if (name.startsWith("index-") && name !== index) fs.rmSync(path.join(folder, name), { force: true });
    this.copies.keepOnly(this.index.copies());
  }

  /** Under a new name, so that a kill leaves the earlier snapshot whole. */
  private writeIndex(): Pick<StoredSnapshot, "index" | "digest" | "count"> {
    const [index, bytes] = [`index-${randomUUID()}`, this.index.toBytes()];
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(this.folder, index), bytes, { mode: 0o600 });
    return { index, digest: digestOfBytes(bytes), count: this.index.size };
  }

  /** A file that has become ignored, or is no longer, is read again next time. */
  private async reconsiderFiles(): Promise<void> {
    const uncommitted = [...this.index.uncommitted()];
    const ignored = await this.tree.ignoredAmong(uncommitted.map(([name]) => name));
    for (const [name, entry] of uncommitted)
      if (entry.isIgnored !== ignored.has(name))
        this.index.set(name, { ...entry, isIgnored: ignored.has(name), isUnsettled: true });
  }

  private readCheckouts(): void {
    const before = new Map(this.earlier?.checkouts);
    for (const name of this.tree.checkouts) {
      const checkout = this.checkouts.has(name) ? undefined : this.tree.gitAt(name).checkout;
      if (checkout)
        this.checkouts.set(name, {
          checkout,
          id: folderId(checkout.top),
          git: gitStateOf(checkout, before.get(name)?.git),
        });
    }
  }

  private async staleNames(): Promise<string[]> {
    const { earlier, tree, folder } = this;
    if (!earlier || earlier.count < FEW_FILES || !fs.existsSync(tree.pathOf(""))) return this.index.names;
    return (await tree.gitAt("").staleIn(path.join(folder, earlier.index)).catch(swallow)) ?? this.index.names;
  }

  private namesThatCameOrWent(): string[] {
    const { tree } = this;
    if (!tree.isChanged) return [];
    const names = this.index.names.filter((name) => !tree.mayHold(name));
    for (const listing of tree.listings.values())
      for (const [name, isFolder] of listing)
        if (!isFolder && !this.index.has(name) && !EDITORS_OWN.test(name)) names.push(name);
    return names;
  }

  /** Which of them need a copy has changed, even where their bytes have not. */
  private async namesOfMovedHeads(): Promise<string[]> {
    const before = new Map(this.earlier?.checkouts);
    const moved = [...new Set([...before.keys(), ...this.checkouts.keys()])].map(async (top) => {
      const [from, to] = [before.get(top)?.git.head, this.checkouts.get(top)?.git.head];
      if (from === to) return [];
      const names = from && to ? await this.tree.gitAt(top).namesBetween(from, to).catch(swallow) : undefined;
      return (
        names?.map((name) => childOf(top, name)).filter((name) => this.index.has(name)) ??
        this.index.names.filter((name) => name.startsWith(childOf(top, "")))
      );
    });
    return (await Promise.all(moved)).flat();
  }

  private namesUnderNewRules(denied: DeniedFiles): string[] {
    if (this.rules === this.earlier?.rules) return [];
    return this.index.names.filter(
      (name) => denied.has(this.tree.pathOf(name)) !== (this.index.get(name)!.source === "denied"),
    );
  }

  /** With no stats for a name that is gone. */
  private differingAmong(names: readonly string[], forced: Set<string>): Map<string, fs.BigIntStats | undefined> {
    const found = new Map<string, fs.BigIntStats | undefined>();
    for (const name of new Set(names)) {
      try {
        const entry = this.index.get(name);
        const stats = this.tree.mayHold(name) ? statsOfFile(systemPath(this.tree.pathOf(name))) : undefined;
        const isAsItWas = entry && stats ? !entry.isUnsettled && hasStats(entry, stats) : entry === stats;
        if (!isAsItWas || forced.has(name)) found.set(name, stats);
      } catch (error) {
        if (isMissing(error)) found.set(name, undefined);
      }
    }
    return found;
  }

  private async read(
    found: Map<string, fs.BigIntStats | undefined>,
    taking: Taking,
    denied: DeniedFiles,
  ): Promise<void> {
    const { tree, index } = this;
    const startedAt = fileClock();
    const present = [...found.keys()].filter((name) => found.get(name));
    const blobIds = new Map<string, string>();
    const gits = new Map([...this.checkouts.keys()].map((top) => [top, tree.gitAt(top)]));
    for (const [top, names] of byCheckout(present, this.checkouts)) {
      const head = this.checkouts.get(top)?.git.head;
      const files = head ? await gits.get(top)!.filesOf(head, names).catch(swallow) : undefined;
      for (const [name, { id }] of files ?? []) blobIds.set(childOf(top, name), id);
    }
    const ignored = await tree.ignoredAmong(present.filter((name) => !blobIds.has(name)));
    let room = [...index.copies().values()].reduce((left, size) => left - size, MOST_BYTES_IN_ALL);

    // A denied file stays denied under a new name, until the rules change.
    const earlier =
      this.rules === this.earlier?.rules ? [...found.keys()].flatMap((name) => index.get(name) ?? []) : [];
    const secrets = new Set(earlier.filter(({ source }) => source === "denied").map(({ stat }) => identityOf(stat)));
    if (denied.fingerprint === undefined) this.rules = undefined;

    const contentOf = (name: string, stats: fs.BigIntStats): Pick<Entry, "id" | "source"> & { bytes?: Buffer } => {
      const [file, blobId, isIgnored] = [tree.pathOf(name), blobIds.get(name), ignored.has(name)];
      if (denied.has(file) || secrets.has(identityOf(statFieldsOf(stats)))) return { id: NO_ID, source: "denied" };
      const mayCopy = stats.size <= Math.min(room, isIgnored ? MOST_IGNORED_BYTES : MOST_COPY_BYTES);
      const isWanted = (blobId || mayCopy) && !(isIgnored && LOGS_AND_CACHES.test(name));
      const bytes = isWanted ? bytesOf(systemPath(file), stats) : undefined;
      if (!bytes || (isIgnored && bytes.subarray(0, BINARY_PROBE_BYTES).includes(0))) return UNKNOWN;
      const id = blobIdOf(bytes);
      if (blobId && gits.get(nearest(parentOf(name), gits)!)!.canRebuild(bytes, id, blobId))
        return { id, source: "commit", bytes };
      if (!mayCopy) return { id, source: "nowhere", bytes };
      room -= bytes.length;
      return { id: this.copies.put(bytes, id), source: "copy", bytes };
    };

    // What git lacks comes first, and small files before large, in case time or room runs out.
    const rank = (name: string): number => Number(found.get(name)?.size ?? 0) + (blobIds.has(name) ? 2 ** 40 : 0);
    const ranked = [...found.keys()].map((name) => [rank(name), name] as const).toSorted(([a], [b]) => a - b);
    let memory = taking.isDuringCommand ? MOST_HELD_BYTES : -1;
    let pausedAt = performance.now();
    for (const [, name] of ranked) {
      // The lock's heartbeat needs a turn.
      if (performance.now() - pausedAt > 200) pausedAt = await pause(performance.now());
      const [old, stats] = [index.get(name), found.get(name)];
      if (old?.source === "copy") room += sizeOf(old);
      const isLate = stats !== undefined && taking.isLate();
      const isUntouched = old !== undefined && stats !== undefined && hasStats(old, stats);
      // While the rules cannot be read everything is denied, which is no reason to drop a copy.
      if (isUntouched && (isLate || denied.fingerprint === undefined)) continue;
      const { bytes, ...content } = stats && !isLate ? contentOf(name, stats) : { ...UNKNOWN, bytes: undefined };
      const now = stats && {
        ...content,
        stat: statFieldsOf(stats),
        mode: Number(stats.mode),
        isUnsettled: isLate || !denied.fingerprint || startedAt - Number(stats.ctimeMs) < settlingMs(stats),
        isIgnored: ignored.has(name),
        maker: old?.maker,
      };
      if (!isSame(old, now)) {
        // Once the person has written in it, it is theirs for good.
        if (now && !(now.isIgnored && taking.isDuringCommand)) now.maker = undefined;
        else if (now && !old) now.maker = taking.makerOf(tree.pathOf(name));
        const isHeld = (memory -= bytes?.length ?? 0) >= 0;
        this.changed.push({ name, old, now, stats, bytes: isHeld ? bytes : undefined });
      }
      if (now?.source === "nowhere" && !now.isIgnored && old?.source !== "nowhere") this.uncopied.push(name);
      index.set(name, now);
    }
  }
}

const UNKNOWN = { id: NO_ID, source: "nowhere" } as const;

/** Its inode, size and time of writing. A rename or a new link changes none of them. */
export const identityOf = (stat: Entry["stat"]): string => stat.slice(2).join();

const hasStats = ({ stat, mode }: Entry, stats: fs.BigIntStats): boolean =>
  mode === Number(stats.mode) && statFieldsOf(stats).every((field, i) => field === stat[i]);

export function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  if (!one || !other || one.mode !== other.mode) return one === other;
  if (one.id !== NO_ID && other.id !== NO_ID) return one.id === other.id;
  return identityOf(one.stat) === identityOf(other.stat);
}
