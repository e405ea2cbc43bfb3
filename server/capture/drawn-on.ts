import path from "node:path";
import { statOf } from "../platform/disk-file.ts";
import { branchOf, type Checkout, gitLines, readIfThere, unmergedBranches, visitedCommits } from "../platform/git.ts";
import { defaultBranchesIn } from "./commits.ts";
import { namesGit, partsThatBringText } from "./evidence.ts";
import type { GitState } from "./git-state.ts";

/** A commit or a stash that lines may have come from, and the commit whose lines it may have taken away. */
export interface CommitPair {
  readonly base: string | undefined;
  /** A stash has its untracked files in a second commit. */
  readonly tips: readonly string[];
  /** Nothing speaks for it, unless a file has changed in just its way. */
  readonly isGuess?: boolean;
}

/** The command's text, and a time before it began. */
export interface CommandLine {
  readonly command: string;
  readonly since: number;
}

/** A branch or a stash that holds a command's work, and the command as if it had ended there. */
export interface Detour extends Pick<CommitPair, "tips"> {
  readonly moves: GitMoves;
}

/** What one command did with a checkout's commits. It goes by which commits exist and what they rest on. */
export class GitMoves {
  readonly checkout: Checkout;
  readonly before: GitState;
  readonly after: GitState;
  /** The remotes' branches that it pushed to, with whether each is a default branch. */
  readonly pushes: readonly { readonly commit: string; readonly isDefault: boolean }[];
  /** The commits that it made, newest first, each with its parents. */
  readonly made: ReadonlyMap<string, readonly string[]>;
  /** The commit that existed before, on which what is checked out now was made. */
  readonly base: string | undefined;
  private readonly command: string;
  private readonly since: number;

  constructor(checkout: Checkout, before: GitState, after: GitState, { command, since }: CommandLine) {
    this.checkout = checkout;
    this.before = before;
    this.after = after;
    this.command = command;
    this.since = since;
    const moved = refsIn(after, "remotes").filter(
      ([name, commit]) => commit !== before.refs[name] && !name.endsWith("/HEAD"),
    );
    const pushed = new Set(moved.filter(([name]) => this.wasPushed(name)).map(([, commit]) => commit));
    const defaults = defaultBranchesIn(after).map((name) => after.refs[name]);
    this.pushes = [...pushed].map((commit) => ({ commit, isDefault: defaults.includes(commit) }));

    // A commit is the command's own unless it was here before, or was fetched.
    const fetchHead = readIfThere(path.join(checkout.gitFolder, "FETCH_HEAD"))?.match(/^\w{40,}/gm) ?? [];
    const fetched = [...moved.map(([, commit]) => commit), ...fetchHead].filter((commit) => !pushed.has(commit));
    const tips = [after.head, ...refsIn(after, "heads").map(([, commit]) => commit), ...pushed];
    const lines = after.stamp === before.stamp ? [] : this.commits(tips, [...tipsOf(before), ...fetched], "--parents");
    this.made = new Map(lines.map((line) => line.split(" ")).map(([commit, ...parents]) => [commit!, parents]));
    let base = after.head;
    while (base !== undefined && this.made.has(base)) base = this.made.get(base)![0];
    this.base = base;
  }

  /** Whether git had a hand in the command at all. */
  get isInvolved(): boolean {
    const hasNewIndex = Number(statOf(path.join(this.checkout.gitFolder, "index"))?.ctimeMs) >= this.since;
    return this.after.stamp !== this.before.stamp || hasNewIndex || namesGit(this.command);
  }

  /** Git keeps the patterns when it turns a sparse checkout off. */
  get mayChangeSparseness(): boolean {
    const changedAt = (name: string): number => Number(statOf(path.join(this.checkout.gitFolder, name))?.ctimeMs);
    const patternsAt = changedAt("info/sparse-checkout");
    return patternsAt > 0 && (patternsAt >= this.since || /\bsparse-checkout\b/.test(this.command));
  }

  /** The last of each line of commits that it made. */
  get newTips(): string[] {
    const parents = new Set([...this.made.values()].flat());
    return [...this.made.keys()].filter((commit) => !parents.has(commit));
  }

  /** The commits that existed before, and that what is checked out now rests on. */
  get parents(): string[] {
    const parents = [this.base, ...[...this.made.values()].flat()];
    return [...new Set(parents)].filter((commit): commit is string => commit !== undefined && !this.made.has(commit));
  }

  /** A merge or rebase that had stopped was given up. */
  get isAbort(): boolean {
    return this.before.incoming.length > 0 && this.after.incoming.length === 0 && this.made.size === 0;
  }

  /** From the commit that was checked out. Commits that were rewritten have not left, so they are no part of it. */
  move(): CommitPair | undefined {
    const { head } = this.before;
    if (head === undefined || this.base === undefined || head === this.base) return undefined;
    const isRewritten = this.made.size > 0 && this.commits([head], tipsOf(this.after), "-n1").length > 0;
    return { base: isRewritten ? this.mergeBase(head, this.base) : head, tips: [this.base] };
  }

  /** The commits that it has brought into the checkout, each with the last one that it shares with what was there. */
  arrivals(): (CommitPair & { readonly isMerged: boolean })[] {
    const { before, after, made } = this;
    const reached = new Set([after.head, ...after.incoming.filter((commit) => !before.incoming.includes(commit))]);
    // The loop also comes to the commits that it adds.
    for (const commit of reached) for (const parent of made.get(commit!) ?? []) reached.add(parent);
    return [...reached].flatMap((commit) => {
      if (!commit || !before.head || commit === before.head || made.has(commit)) return [];
      const common = this.mergeBase(before.head, commit);
      const isMerged = [...made.values()].some((parents) => parents.indexOf(commit) > 0);
      return common === commit ? [] : { base: common, tips: [commit], isMerged };
    });
  }

  /** All else that it may have drawn on: what it merged, picked or named, and stashes. */
  others(): CommitPair[] {
    const { before, after, base } = this;
    const known = new Set([before.head, ...this.parents, ...before.incoming, ...after.incoming, ...this.named()]);
    const pairs = [...new Set([...known, ...this.scriptsSources()])].flatMap((commit): CommitPair[] => {
      const common = commit && base && commit !== base ? this.mergeBase(base, commit) : commit;
      if (commit === undefined || common === commit) return [];
      const asMerged = { base: common, tips: [commit], isGuess: !known.has(commit) };
      const asPicked = { ...asMerged, base: `${commit}^` };
      const isGivenUp = this.isAbort && common && before.incoming.includes(commit);
      return isGivenUp ? [asMerged, asPicked, { base: commit, tips: [common] }] : [asMerged, asPicked];
    });
    // A stash stays when it is applied, when its pop meets a conflict, and when a file is taken from it.
    const isNamed = /\b(?:stash|apply)\b/.test(partsThatBringText(this.command));
    const stashes = before.stashes.flatMap((stash, i): CommitPair | [] => {
      const isGuess = !isNamed && after.stashes.includes(stash);
      return isGuess && i > 0 ? [] : { base: `${stash}^`, tips: [stash, `${stash}^3`], isGuess };
    });
    return [...pairs, ...stashes.slice(0, MOST_SOURCES)];
  }

  /** Where it left work that is not checked out. Worktrees share branches and stashes, so each must be from this one. */
  detours(): Detour[] {
    return namesGit(this.command) ? [...this.leftBranches(), ...this.newStashes()].slice(0, MOST_SOURCES) : [];
  }

  /** The newest of each line of unpushed commits that nothing leads to any more. A rewritten or squashed commit is not lost. */
  droppedCommits(): string[] {
    const { before, after } = this;
    const tips = new Set(tipsOf(before).filter((commit) => !tipsOf(after).includes(commit)));
    const pushed = refsIn(before, "remotes").map(([, commit]) => commit);
    const lost = tips.size > 0 ? this.commits([...tips], [...tipsOf(after), ...pushed], "--no-merges") : [];
    if (lost.length <= this.made.size) return [];
    const treeOf = (commit: string): string | undefined =>
      gitLines(this.checkout, ["rev-parse", `${commit}^{tree}`])?.[0];
    const squashed = new Set(this.newTips.slice(0, MOST_SOURCES).map(treeOf));
    return lost.filter((commit) => tips.has(commit) && !squashed.has(treeOf(commit)));
  }

  /** A script that commits shows no source, so any of the newest branches may be one. */
  private scriptsSources(): string[] {
    const branches = this.made.size > 0 && !namesGit(this.command) ? unmergedBranches(this.checkout) : [];
    const earlier = tipsOf(this.before);
    return branches.flatMap(({ commit }) => (earlier.includes(commit) ? commit : [])).slice(0, MOST_SOURCES);
  }

  private leftBranches(): Detour[] {
    const { checkout, before, after, command } = this;
    const tips = this.newTips.filter((tip) => tip !== after.head);
    if (tips.length === 0) return [];
    const visited = visitedCommits(checkout, MOST_VISITED);
    // A worktree that came and went has taken its log along, so the main one speaks for it.
    const hadWorktree =
      checkout.gitFolder === checkout.repository && /worktree add\b.*worktree remove\b/s.test(command);
    return tips
      .filter((tip) => hadWorktree || visited.includes(tip))
      .map((tip) => {
        const [name = ""] = refsIn(after, "heads").find(([, commit]) => commit === tip) ?? [];
        return { moves: this.between(before.refs[name] ?? before.head, tip), tips: [tip] };
      });
  }

  private newStashes(): Detour[] {
    const { checkout, before, after, command } = this;
    const stashes = /\bstash\b/.test(command) ? after.stashes.filter((stash) => !before.stashes.includes(stash)) : [];
    // It then holds ignored folders, and no snapshot says what those had before.
    const hasIgnored = /\bstash\b[^;&|\n]* (?:-[a-z]*a|--all)/.test(command);
    return stashes.flatMap((stash) => {
      const [, parents = "", subject = ""] = gitLines(checkout, ["rev-list", "-n1", "--format=%P%n%s", stash]) ?? [];
      const [base, , untracked] = parents.split(" ");
      if (!subject.includes(` ${branchOf(checkout) ?? "(no branch)"}: `)) return [];
      return { moves: this.between(before.head, base), tips: untracked && !hasIgnored ? [stash, untracked] : [stash] };
    });
  }

  private between(start: string | undefined, end: string | undefined): GitMoves {
    const { checkout, before, after, command, since } = this;
    return new GitMoves(checkout, { ...before, head: start }, { ...after, head: end }, { command, since });
  }

  /** A committed squash, a cherry-pick and a checkout of a file leave no trace of their source but its name in the command. */
  private named(): string[] {
    const words = new Set(
      partsThatBringText(this.command)
        .split(/[\s"';&|():=]+|\.{2,3}/)
        .filter((word) => REVISION.test(word)),
    );
    if (words.delete("-")) words.add("@{-1}");
    if (words.has("pull")) words.add("FETCH_HEAD");
    const refOf = (word: string): string | undefined =>
      ["heads", "remotes", "tags"].map((kind) => this.before.refs[`refs/${kind}/${word}`]).find(Boolean);
    const others = [...words]
      .filter((word) => !refOf(word) && /^[0-9a-f]{4,}$|[~^@]|_HEAD$|\//.test(word))
      .slice(0, MOST_WORDS);
    const input = others.map((word) => `${word}^{commit}\n`).join("");
    const resolved = input ? (gitLines(this.checkout, ["cat-file", "--batch-check"], input) ?? []) : [];
    const commits = [...[...words].map(refOf), ...resolved.map((line) => /^(\w{40,}) commit /.exec(line)?.[1])];
    return commits
      .filter((commit): commit is string => commit !== undefined && !this.made.has(commit))
      .slice(0, MOST_SOURCES);
  }

  /** Only the log of the remote's branch tells a push from a fetch. jj keeps none. */
  private wasPushed(name: string): boolean {
    if (/\bjj\b.*\bpush\b/.test(this.command)) return true;
    const [last] = gitLines(this.checkout, ["log", "-g", "-n1", "--no-show-signature", "--format=%gs", name]) ?? [];
    return last === undefined ? /\bpush\b/.test(this.command) : last.includes("push");
  }

  private mergeBase(one: string, other: string): string | undefined {
    return gitLines(this.checkout, ["merge-base", one, other])?.[0];
  }

  private commits(tips: readonly (string | undefined)[], excluded: readonly string[], flag: string): string[] {
    const input = [...tips.filter(Boolean), ...excluded.map((commit) => `^${commit}`)].join("\n");
    return gitLines(this.checkout, ["rev-list", "--ignore-missing", flag, "--stdin"], `${input}\n`) ?? [];
  }
}

const REVISION = /^(?:-|@\{(?:-\d+|u|upstream|push)\}|(?!HEAD)\w[\w./^~-]*)$/;
const MOST_SOURCES = 8;
const MOST_WORDS = 200;
const MOST_VISITED = 1000;

const refsIn = ({ refs }: GitState, kind: "heads" | "remotes"): [name: string, commit: string][] =>
  Object.entries(refs).filter(([name]) => name.startsWith(`refs/${kind}/`));

const tipsOf = ({ head, refs, incoming }: GitState): string[] => [
  ...(head ? [head] : []),
  ...Object.values(refs),
  ...incoming,
];
