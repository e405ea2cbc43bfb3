import path from "node:path";
import type { CommitRun } from "../history/weave/commits.ts";
import { checkoutOf, git } from "../platform/git.ts";

const MOST_COMMITS = 1000;

/** Tells which commits keep the changes in them: all but those that an agent made and nobody has pushed. */
export class KeepingCommits {
  private readonly agents: ReadonlySet<string>;
  private readonly runs = new Map<string, CommitRun[]>();
  /** The remotes' branches, for each checkout in which a push would make a difference. */
  private readonly remotes = new Map<string, string | undefined>();

  constructor(agents: Iterable<string>) {
    this.agents = new Set(agents);
  }

  upTo(head: string, file: string): CommitRun[] {
    if (!this.runs.has(head)) this.runs.set(head, this.find(head, file));
    return this.runs.get(head)!;
  }

  get isOutdated(): boolean {
    return [...this.remotes].some(([top, branches]) => remoteBranchesOf(top) !== branches);
  }

  private find(head: string, file: string): CommitRun[] {
    const checkout = this.agents.size > 0 ? checkoutOf(path.dirname(file)) : undefined;
    if (!checkout) return [{ tip: head, later: new Set() }];
    const branches = this.remotes.get(checkout.top) ?? remoteBranchesOf(checkout.top);
    const listing = git(checkout, [
      "rev-list",
      "--first-parent",
      "--parents",
      `-n${MOST_COMMITS}`,
      head,
      "--not",
      "--remotes",
    ]);
    // In doubt, nothing is kept.
    if (!listing) return [];
    const unpushed = listing
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(" "));
    const runs: CommitRun[] = [];
    const [passed, commits] = [new Set<string>(), unpushed.map(([commit]) => commit!)];
    let run: CommitRun | undefined;
    for (const commit of [...commits, unpushed.length > 0 ? unpushed.at(-1)![1] : head]) {
      if (commit === undefined) break;
      const isAgents = this.agents.has(commit) && commits.includes(commit);
      if (isAgents) this.remotes.set(checkout.top, branches);
      if (isAgents && run) runs.push({ ...run, base: commit });
      run = isAgents ? undefined : (run ?? { tip: commit, later: new Set(passed) });
      passed.add(commit);
    }
    return run ? [...runs, run] : runs;
  }
}

const remoteBranchesOf = (top: string): string | undefined =>
  git({ top }, ["for-each-ref", "refs/remotes"])?.toString();
