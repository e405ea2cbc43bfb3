import path from "node:path";
import type { FileHistory } from "../history/file.ts";
import { follow } from "../history/follow.ts";
import { type Filter, hunksOf } from "../history/hunks.ts";
import type { Loss } from "../history/losses.ts";
import { checkoutOf, gitLines, headOf, unmergedBranches } from "../platform/git.ts";
import type { ReviewContext } from "./context.ts";

const MOST_ASIDE = 8;

/** The stashes and other branches that were written since some time. Work that is in one of them was not discarded. */
export class SetAside {
  private readonly review: ReviewContext;
  private readonly since: number;
  private readonly commits = new Map<string, string[]>();

  constructor(review: ReviewContext, since: number) {
    this.review = review;
    this.since = Math.floor(since / 1000);
  }

  holds(file: FileHistory, { hunk, ids, typed }: Loss, filter: Filter): boolean {
    const checkout = checkoutOf(path.dirname(file.path));
    if (!checkout || ids.length === 0) return false;
    const { textAt } = this.review.stored.trees;
    const committed = textAt(headOf(checkout), file.path);
    if (typed.length > 0 && !committed?.sameBytes(file.weave.text)) return false;
    if (!this.commits.has(checkout.top)) {
      const newest = (all: readonly { commit: string; time: number }[]): string[] =>
        all.flatMap(({ commit, time }) => (time >= this.since ? commit : [])).slice(0, MOST_ASIDE);
      const log = gitLines(checkout, ["log", "-g", "--no-show-signature", "--format=%ct %H", "refs/stash"]) ?? [];
      const stashes = newest(log.map((line) => ({ commit: line.split(" ")[1]!, time: Number.parseInt(line) })));
      const branches = newest(unmergedBranches(checkout));
      this.commits.set(checkout.top, [...branches, ...stashes.flatMap((stash) => [stash, `${stash}^3`])]);
    }
    return this.commits.get(checkout.top)!.some((commit) => {
      const text = textAt(commit, file.path);
      // A stash's third parent has only its untracked files.
      if (!text) return !hunk && !!committed && !commit.endsWith("^3");
      if (!hunk) return !committed;
      const there = hunksOf(follow(file.weave, text, Infinity), filter).find(({ id }) => id === hunk.id);
      return !!there && !text.raw(there.span).equals(there.old.bytes);
    });
  }
}
