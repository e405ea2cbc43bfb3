import fs from "node:fs";
import path from "node:path";
import { pathAfter } from "../../history/operation.ts";
import { checkoutOf, git } from "../../platform/git.ts";
import { ancestorsOf, isInside } from "../../platform/paths.ts";
import { folderId } from "../../platform/same-file.ts";
import { digestOfBytes } from "../../text/digest.ts";
import { type Worktree, worktreeOf } from "../worktree.ts";
import type { OldRecord, Root } from "./old-log.ts";

/** Where a file of the old log is now. Without a worktree, its project cannot be found. */
export interface Place {
  readonly root: Required<Root>;
  readonly real: string;
  readonly worktree?: Worktree;
}

/** A folder with no version control is a project only once it has a history. */
export const isProject = ({ top, storeFolder }: Worktree): boolean =>
  [storeFolder, ...[".git", ".hg", ".jj"].map((name) => path.join(top, name))].some((each) => fs.existsSync(each));

const FILES_COMPARED = 20;

/** Finds the old log's projects: at their paths, or by their folders' ids if they have moved or are mounted elsewhere. */
export class Places {
  /** The innermost last. */
  readonly roots: readonly Root[];
  private readonly records: readonly OldRecord[];
  private readonly folders = new Map<string | undefined, string | undefined>();
  private readonly worktrees = new Map<string, Worktree>();

  /** `here` are more folders to look in, with those above them. */
  constructor(records: readonly OldRecord[], here: readonly string[]) {
    const roots = new Map(records.flatMap((record) => record.roots).map((root) => [root.path, root]));
    this.records = records;
    this.roots = [...roots.values()].toSorted((a, b) => a.path.length - b.path.length);
    for (const folder of [...roots.keys(), ...here].flatMap(ancestorsOf)) this.folders.set(folderId(folder), folder);
    this.folders.delete(undefined);
  }

  /** `roots` are those of the process that wrote the path. */
  of(file: string, roots?: readonly Root[]): Place {
    const own = (roots ?? this.roots).findLast((root) => isInside(file, root.path));
    const { path: folder, id = digestOfBytes(folder) } = own ?? roots?.[0] ?? { path: path.dirname(file) };
    const root = { path: folder, id };
    const now = (own ?? roots?.[0]) ? this.folderOf(root) : undefined;
    const real = now && path.resolve(now, path.relative(folder, file));
    // A file outside the roots has moved with them only if it is in their worktree.
    if (real && (own ?? isInside(real, this.worktreeAt(now, now).top)))
      return { root, real, worktree: this.worktreeAt(path.dirname(real), now) };
    const worktree = this.worktreeAt(path.dirname(file));
    if (!own && (isProject(worktree) || fs.existsSync(path.dirname(file)))) return { root, real: file, worktree };
    return now ? this.of(file, []) : { root, real: file };
  }

  private worktreeAt(folder: string, root?: string): Worktree {
    const key = `${folder}\0${root}`;
    const worktree = this.worktrees.get(key) ?? worktreeOf(folder, root === undefined ? [] : [root]);
    // One object a worktree, so that it can be a key.
    this.worktrees.set(worktree.top, this.worktrees.get(worktree.top) ?? worktree);
    return this.worktrees.set(key, this.worktrees.get(worktree.top)!).get(key)!;
  }

  private folderOf(root: Required<Root>): string | undefined {
    if (!this.folders.has(root.id)) this.folders.set(root.id, this.isCopyAt(root) ? root.path : undefined);
    return this.folders.get(root.id);
  }

  /** Another folder has the path. It may be the project out of a backup, or an empty mount point, or another project. */
  private isCopyAt(root: Root): boolean {
    const records = this.records.filter(({ roots }) => roots.some(({ path: folder }) => folder === root.path));
    const own = records.filter(({ roots }) => roots.some(({ id }) => id === root.id)).flatMap(({ files }) => files);
    return own.slice(-FILES_COMPARED).some((change) => {
      const file = pathAfter(change);
      const isThere = isInside(file, root.path) && fs.statSync(file, { throwIfNoEntry: false })?.isFile();
      if (isThere && (!change.head || digestOfBytes(fs.readFileSync(file)) === change.delta.digest)) return true;
      const checkout = change.head && fs.existsSync(root.path) && checkoutOf(path.dirname(file));
      return checkout && git(checkout, ["cat-file", "-e", change.head]) !== undefined;
    });
  }
}
