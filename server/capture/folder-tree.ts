import fs from "node:fs";
import path from "node:path";
import { swallow } from "../platform/debug-log.ts";
import { VERSION_CONTROL_FOLDERS } from "../platform/folders.ts";
import { checkoutOf } from "../platform/git.ts";
import { isInside, realPath, relativeTo } from "../platform/paths.ts";
import { spellName, systemPath } from "../platform/raw-names.ts";
import { addTo } from "../text/maps.ts";
import { GitReader } from "./git-reader.ts";

/** Each folder with a stamp that changes when a name in it does. Names start at the top, which is "". */
export interface StoredFolders {
  readonly watched: readonly (readonly [name: string, stamp: string])[];
  /** Those that are not entered: ignored ones, and the repository's other worktrees. */
  readonly skipped: readonly (readonly [name: string, stamp: string])[];
  /** The watched ones that hold a `.git`. */
  readonly checkouts: readonly string[];
  /** The watched ones that only their owner can enter. */
  readonly private?: readonly string[];
}

/** How far an ignored folder is searched for repositories. */
const SEARCH = { depth: 3, folders: 300, except: /^(?:\.|node_modules$)/ };

export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf("/")));
export const childOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

/** The nearest of these that is the name, or a folder above it. */
export function nearest(name: string, among: { has(name: string): boolean }): string | undefined {
  return among.has(name) ? name : name === "" ? undefined : nearest(parentOf(name), among);
}

/** A worktree's folders. Only one whose stamp has changed is read again. Names have one character for each byte. */
export class FolderTree {
  readonly watched: Map<string, string>;
  readonly skipped: Map<string, string>;
  readonly checkouts: Set<string>;
  /** The names in each folder that has been read, and whether each is a folder. */
  readonly listings: Map<string, Map<string, boolean>> = new Map();
  /** Their files are compared one last time. */
  readonly newlyIgnored: Set<string> = new Set();
  isChanged = false;
  private readonly privateFolders = new Set<string>();
  private readonly top: string;
  private readonly ownFolder: string;
  private readonly signal: AbortSignal;
  private filesLeft: number;

  constructor(top: string, stored: StoredFolders | undefined, ownFolder: string, signal: AbortSignal) {
    this.top = top;
    this.ownFolder = ownFolder;
    this.signal = signal;
    this.watched = new Map(stored?.watched ?? [["", ""]]);
    this.skipped = new Map(stored?.skipped);
    this.checkouts = new Set(stored?.checkouts);
    // With no repository, it may be anything: a folder of downloads, or a whole disk.
    this.filesLeft = VERSION_CONTROL_FOLDERS.some((name) => fs.existsSync(path.join(top, name))) ? 1_000_000 : 50_000;
  }

  pathOf(name: string): string {
    return name === "" ? this.top : this.top + path.sep + spellName(name).replaceAll("/", path.sep);
  }

  /** For the checkout at this name, or else for the top as a plain folder. */
  gitAt(name: string): GitReader {
    const top = this.pathOf(name);
    return new GitReader(top, this.checkouts.has(name) ? checkoutOf(top) : undefined, this.ownFolder, this.signal);
  }

  /** False behind a link, and in another case, though `stat` would find something there. */
  mayHold(name: string): boolean {
    const parent = parentOf(name);
    return this.watched.has(parent) && this.listings.get(parent)?.get(name) !== true && this.isListed(name);
  }

  /** Whether the file is in a folder that is watched. */
  holds(file: string): boolean {
    return isInside(file, this.top) && this.mayHold(Buffer.from(relativeTo(this.top, file)).toString("latin1"));
  }

  /** Each name by the rules of the checkout that holds it. */
  async ignoredAmong(names: readonly string[]): Promise<Set<string>> {
    const asked = byCheckout(names, this.checkouts).map(async ([top, inside]) => {
      // One broken repository must not leave the whole worktree unwatched.
      const asPlainFolder = (): Promise<string[]> =>
        new GitReader(this.pathOf(top), undefined, this.ownFolder, this.signal).ignoredAmong(inside);
      return (await this.gitAt(top).ignoredAmong(inside).catch(asPlainFolder)).map((name) => childOf(top, name));
    });
    return new Set((await Promise.all(asked)).flat());
  }

  /** Reads the folders that have changed, and all new ones. */
  async refresh(): Promise<void> {
    const changed: string[] = [];
    const lost = new Set<string>();
    for (const [name, stamp] of this.watched) {
      const isCutOff = name !== "" && (lost.has(parentOf(name)) || !this.isListed(name));
      const now = isCutOff ? undefined : this.stampOf(name);
      if (now === undefined) lost.add(name);
      else if (now !== stamp || now === "") changed.push(...this.read(name));
    }
    for (const name of lost) this.forget(name);
    for (const [name, stamp] of this.skipped) {
      const now = this.watched.has(parentOf(name)) ? this.stampOf(name) : undefined;
      if (now === undefined) this.forget(name);
      else if (now !== stamp || now === "") changed.push(name);
    }
    await this.enter(changed);
  }

  /** For when the rules of what is ignored may have changed. */
  async reconsider(): Promise<void> {
    const watched = [...this.watched.keys()].filter((name) => name !== "" && !this.checkouts.has(name));
    const [ignored] = await Promise.all([this.ignoredAmong(watched), this.enter([...this.skipped.keys()])]);
    for (const name of ignored) this.newlyIgnored.add(name);
    this.isChanged ||= ignored.size > 0;
  }

  toStored(): StoredFolders {
    const ignored = [...this.newlyIgnored].filter((name) => !this.newlyIgnored.has(parentOf(name)));
    return {
      watched: [...this.watched].filter(([name]) => !this.newlyIgnored.has(name)),
      skipped: [...this.skipped, ...ignored.map((name) => [name, ""] as const)],
      checkouts: [...this.checkouts],
      private: [...this.privateFolders],
    };
  }

  /** A level at a time, since git must say which folders to skip. */
  private async enter(folders: readonly string[]): Promise<void> {
    if (folders.length === 0) return;
    this.isChanged = true;
    const ignored = await this.ignoredAmong(folders);
    const entered = folders.flatMap((name) => {
      const stamp = this.stampOf(name) ?? "";
      const inside = ignored.has(name) ? this.checkoutsIn(name) : [name];
      if (inside[0] !== name) this.skipped.set(name, stamp);
      return inside.filter((each) => !this.watched.has(each));
    });
    await this.enter(entered.flatMap((name) => this.read(name)));
  }

  /** Gives the folders in it that are not known yet. */
  private read(folder: string): string[] {
    const stamp = this.stampOf(folder) ?? "";
    const entries = this.entriesOf(folder);
    const checkout = entries.some(({ name }) => name === ".git") ? this.checkoutAt(folder) : undefined;
    this.forget(folder, { keepsPlace: true });
    if (checkout === "another worktree") {
      this.watched.delete(folder);
      this.skipped.set(folder, stamp);
      return [];
    }
    if (checkout) this.checkouts.add(folder);
    const listing = new Map<string, boolean>();
    for (const entry of entries)
      if (!VERSION_CONTROL_FOLDERS.includes(entry.name)) listing.set(childOf(folder, entry.name), entry.isDirectory());
    if ((this.filesLeft -= listing.size) < 0) throw new Error("it has too many files that are not ignored");
    this.watched.set(folder, stamp);
    this.listings.set(folder, listing);
    return [...listing.keys()].filter(
      (name) => listing.get(name) && !this.watched.has(name) && !this.skipped.has(name),
    );
  }

  private forget(folder: string, { keepsPlace = false } = {}): void {
    this.isChanged = true;
    if (!keepsPlace) this.watched.delete(folder);
    this.skipped.delete(folder);
    this.checkouts.delete(folder);
  }

  private checkoutAt(folder: string): "checkout" | "another worktree" | undefined {
    const [checkout, outer] = [checkoutOf(this.pathOf(folder)), checkoutOf(this.top)];
    if (checkout?.top !== this.pathOf(folder) || !fs.existsSync(path.join(checkout.gitFolder, "HEAD")))
      return undefined;
    const isShared = folder !== "" && outer && realPath(outer.repository) === realPath(checkout.repository);
    return isShared ? "another worktree" : "checkout";
  }

  /** The ignored folder itself, if it is a repository. */
  private checkoutsIn(ignored: string): string[] {
    const found: string[] = [];
    const queue = [{ name: ignored, depth: 0 }];
    for (const { name, depth } of queue) {
      if (fs.existsSync(systemPath(path.join(this.pathOf(name), ".git")))) found.push(name);
      else if (depth < SEARCH.depth && !name.endsWith("node_modules"))
        for (const entry of this.entriesOf(name))
          if (entry.isDirectory() && !SEARCH.except.test(entry.name) && queue.length < SEARCH.folders)
            queue.push({ name: childOf(name, entry.name), depth: depth + 1 });
    }
    return found.filter((name) => this.checkoutAt(name) === "checkout");
  }

  private isListed(name: string): boolean {
    return this.listings.get(parentOf(name))?.has(name) !== false;
  }

  private entriesOf(folder: string): fs.Dirent[] {
    try {
      return fs.readdirSync(systemPath(this.pathOf(folder)), { withFileTypes: true, encoding: "latin1" });
    } catch (error) {
      return swallow(error) ?? [];
    }
  }

  /** Empty if it changed so lately that another change might leave the same stamp. Undefined if it is no folder. */
  private stampOf(folder: string): string | undefined {
    try {
      const stats = fs.lstatSync(systemPath(this.pathOf(folder)), { throwIfNoEntry: false });
      if (!stats?.isDirectory()) return undefined;
      const { ino, ctimeMs, mtimeMs, mode } = stats;
      if (!(mode & 0o077) && process.platform !== "win32") this.privateFolders.add(folder);
      return Math.abs(fileClock() - ctimeMs) < (ctimeMs % 10 === 0 ? 2500 : 20) ? "" : `${ino} ${ctimeMs} ${mtimeMs}`;
    } catch (error) {
      return swallow(error);
    }
  }
}

/** The present, to a fraction of a millisecond, for comparing with files' times. */
export const fileClock = (): number => performance.timeOrigin + performance.now();

/** The names that each checkout holds, from its own top. */
export function byCheckout(names: readonly string[], tops: { has(name: string): boolean }): [string, string[]][] {
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const top = nearest(parentOf(name), tops) ?? "";
    addTo(groups, top, top ? name.slice(top.length + 1) : name);
  }
  return [...groups];
}
