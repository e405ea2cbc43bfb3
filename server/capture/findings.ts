import fs from "node:fs";
import type { Author } from "../history/operation.ts";
import type { Checkout } from "../platform/git.ts";
import { isInside } from "../platform/paths.ts";
import { type Worktree, worktreeOf } from "../store/worktree.ts";
import type { Difference } from "./differences.ts";
import type { Command, Run } from "./evidence.ts";
import type { KnownWrite } from "./file-changes.ts";
import type { GitState } from "./git-state.ts";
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
  /** What was logged or saved from this date on is among the differences too. */
  readonly since: number;
  readonly saves: readonly KnownWrite[];
}

/** One for each command and worktree. */
export class Findings {
  private readonly byKey = new Map<string, Finding>();
  private readonly worktrees = new Map<string, Worktree>();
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
    if (!this.byKey.has(key))
      this.byKey.set(key, { by, command, worktree, certain: [], uncertain: [], git: [], ...this.common });
    return this.byKey.get(key)!;
  }

  /** A change of git's state alone, such as a commit or a push, is a finding too. */
  addGitStates({ earlier, checkouts, tree }: Snapshot, gitUser: Run | undefined): void {
    const was = new Map(earlier?.checkouts);
    for (const name of new Set([...was.keys(), ...checkouts.keys()])) {
      const [before, after] = [was.get(name), checkouts.get(name)];
      const top = tree.pathOf(name);
      if (gitUser && before && before.git.stamp !== after?.git.stamp) this.of(gitUser, top);
      for (const { git } of this.all.filter(({ worktree }) => worktree.top === this.worktreeOf(top).top))
        git.push({ checkout: (after ?? before)!.checkout, before: before?.git, after: after?.git });
    }
  }

  /** A worktree that has disappeared stays its own, unless it lay inside another. */
  private worktreeOf(folder: string): Worktree {
    if (!this.worktrees.has(folder)) {
      const found = worktreeOf(folder, [this.home.top]);
      const isOwn =
        !fs.existsSync(folder) && !isInside(folder, this.home.top) && found.storeFolder !== this.home.storeFolder;
      this.worktrees.set(folder, isOwn ? { ...this.home, top: folder } : found);
    }
    return this.worktrees.get(folder)!;
  }
}
