import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import type { Checkout } from "../platform/git.ts";
import { isInside } from "../platform/paths.ts";
import { type Worktree, worktreeOf } from "../store/worktree.ts";
import { getOrMake } from "../text/maps.ts";
import { type Difference, differencesOf } from "./differences.ts";
import { type Command, gitUserAmong, ownerOf, type Run } from "./evidence.ts";
import type { KnownWrite } from "./file-changes.ts";
import type { GitState } from "./git-state.ts";
import { readContent } from "./named-edits.ts";
import type { Snapshot } from "./snapshot.ts";

/** What one command or edit tool did in one worktree. It is plain data, for the part of the hook that logs it. */
export interface Finding {
  readonly by: Author;
  readonly command?: string;
  readonly worktree: Worktree;
  readonly certain: Difference[];
  readonly uncertain: Difference[];
  /** No state where the checkout was not there. */
  readonly git: { readonly checkout: Checkout; readonly before?: GitState; readonly after?: GitState }[];
  /** Every file that changed meanwhile, by anyone's hand. */
  readonly allChanged: string[];
  /** What was logged or saved from this date on is among the differences too. */
  readonly since: number;
  readonly saves: readonly KnownWrite[];
}

/** What is known of the time between two snapshots, `since` and `now`. */
interface Circumstances {
  readonly runs: readonly Run[];
  readonly since: number;
  readonly now: number;
  readonly editorRoots: readonly string[];
  readonly growing: readonly string[];
}

const MOST_NEW_FILES = 10_000;

/** One for each command and worktree. */
export class Findings {
  private readonly byKey = new Map<string, Finding>();
  private readonly worktrees = new Map<string, Worktree>();
  private readonly allChanged: string[] = [];
  private readonly home: Worktree;
  private readonly common: Pick<Finding, "since" | "saves">;

  constructor(home: Worktree, since: number, saves: readonly KnownWrite[]) {
    this.home = home;
    this.common = { since, saves };
  }

  get all(): Finding[] {
    return [...this.byKey.values()];
  }

  of({ id, by, command }: Pick<Command, "id" | "by" | "command">, folder: string): Finding {
    const worktree = this.worktreeOf(folder);
    const key = `${id}\0${worktree.top}`;
    return getOrMake(this.byKey, key, () => ({
      by,
      command,
      worktree,
      allChanged: this.allChanged,
      certain: [],
      uncertain: [],
      git: [],
      ...this.common,
    }));
  }

  /** Gives each change to the command that made it. Returns what the person must know of changes that are not listed. */
  async addSnapshot(snapshot: Snapshot, { runs, now, since, editorRoots, growing }: Circumstances): Promise<string[]> {
    const { tree, earlier, checkouts } = snapshot;
    const top = tree.pathOf("");
    const marker = fs.statSync(path.join(top, ".git"), { throwIfNoEntry: false });
    if (!earlier && (marker?.birthtimeMs || marker?.ctimeMs || 0) < since)
      return [`There was no snapshot of ${top} yet, so what the command changed there cannot be reviewed.`];
    const warnings = (earlier?.checkouts ?? [])
      .filter(([name, { checkout }]) => !checkouts.has(name) && !fs.existsSync(checkout.repository))
      .map(
        ([name]) =>
          `The repository of ${tree.pathOf(name)} was moved or removed. A revert cannot bring back its commits.`,
      );

    const found = snapshot.changed.length > 0 ? await differencesOf(snapshot, since) : [];
    // A command may have put back what the person saved over.
    for (const { path: file } of this.common.saves) {
      if (!tree.holds(file) || found.some((each) => each.path === file)) continue;
      const content = readContent(file);
      found.push({ path: file, top: path.dirname(file), old: content, now: content, time: content?.time });
    }
    for (const { path: file } of found) this.allChanged.push(file);
    const tooMany = new Set(found.filter(({ old }) => !old).slice(MOST_NEW_FILES));
    if (tooMany.size > 0)
      warnings.push(`${tooMany.size} new files in ${top} are not listed, being past ${MOST_NEW_FILES}.`);
    for (const each of found.filter((difference) => !tooMany.has(difference))) {
      const { path: file, time, old, now: content } = each;
      const isGrowing = growing.includes(file) && (content?.bytes?.length ?? 0) > (old?.bytes?.length ?? 0);
      const hasEditor = editorRoots.some((root) => isInside(file, root));
      const write = {
        path: file,
        top,
        time,
        isWholeFile: !old || !content,
        isInOldFolder: !old && !each.newFolder,
        isGrowing,
        hasEditor,
      };
      const owner = ownerOf(write, runs, now);
      if (owner && !(each.mayBeOutput && owner.run.background))
        this.of(owner.run, each.top)[owner.isCertain ? "certain" : "uncertain"].push(each);
    }
    this.addGitStates(snapshot, gitUserAmong(runs.filter((run) => run.top === top)) ?? gitUserAmong(runs));
    return warnings;
  }

  /** A change of git's state alone, such as a commit or a push, is a finding too. */
  private addGitStates({ earlier, checkouts, tree }: Snapshot, gitUser: Run | undefined): void {
    const was = new Map(earlier?.checkouts);
    for (const name of new Set([...was.keys(), ...checkouts.keys()])) {
      const [before, after] = [was.get(name), checkouts.get(name)];
      const top = tree.pathOf(name);
      if (gitUser && before?.git.stamp !== after?.git.stamp) this.of(gitUser, top);
      for (const { git } of this.all.filter(({ worktree }) => worktree.top === this.worktreeOf(top).top))
        git.push({ checkout: (after ?? before)!.checkout, before: before?.git, after: after?.git });
    }
  }

  /** A worktree that has disappeared stays its own, unless it lay inside another. */
  private worktreeOf(folder: string): Worktree {
    return getOrMake(this.worktrees, folder, () => {
      const found = worktreeOf(folder, [this.home.top]);
      const isOwn =
        !fs.existsSync(folder) && !isInside(folder, this.home.top) && found.storeFolder !== this.home.storeFolder;
      return isOwn ? { ...this.home, top: folder } : found;
    });
  }
}
