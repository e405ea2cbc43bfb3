import { allOf, changesOf, reviewing } from "../../history/changes.ts";
import { takenIn } from "../../history/commits.ts";
import { editIds, type FileHistory, hasEdit, originOf, withFileStatus } from "../../history/file.ts";
import { type Filter, hunksOf, type Member, partOf, wholeOf } from "../../history/hunks.ts";
import { isUnreviewed, type Status, type StatusChange } from "../../history/operation.ts";
import type { GitTrees } from "../../platform/git-trees.ts";
import { gitLines, type Checkout } from "../../platform/git.ts";
import { intersect, lengthOf, shifted, type Span, subtract, union } from "../../text/span.ts";
import type { OldChange } from "./old-log.ts";

// Format 1 knew what was reviewed by places in the text and by the ids of commits. These give the ids of the edits.

/** The file must be as it was when the choice was made. `upTo` tells the edits up to an old record. */
export function chosenIds(
  file: FileHistory,
  filter: Filter,
  choice: NonNullable<OldChange["choice"]>,
  upTo: (record: number) => Filter,
): Span[] {
  const deletion = choice.file && !file.side && changesOf(file, filter).find(({ event }) => event);
  const hunks = file.side ? hunksOf(file.weave, filter) : [];
  const lines = choice.hunks.flatMap(({ span, part }) =>
    hunks.flatMap((hunk) => {
      const { start, end } = hunk.span;
      const isWithin = span.start <= start && end <= span.end;
      const isAtEdge = start === end && lengthOf(span) > 0 && (start === span.start || end === span.end);
      if (isWithin && !part) return isAtEdge ? [] : wholeOf(hunk).ids;
      const own = intersect([hunk.span], part?.new.map((each) => shifted(each, span.start)) ?? [span]);
      // Format 1 left out of a hunk what the person had typed over its edge.
      const isAgentsOutside = ({ run, edits, line }: Member): boolean =>
        edits.length > 0 && !run.lines && (line < span.start || line + run.count > span.end);
      if (!part && own.length > 0 && !hunk.members.some(isAgentsOutside)) return wholeOf(hunk).ids;
      const isSame = start === span.start && end === span.end;
      const old = isSame ? part?.old.map((each) => shifted(each, 1)) : undefined;
      return isSame || own.length > 0 ? partOf(hunk, own, old).ids : [];
    }),
  );
  const entries = choice.file ? editIds(file, (edit, run) => !run && filter(edit)) : [];
  const ids = deletion ? [...allOf(deletion).ids] : union([...lines, ...entries]);
  const last = choice.hunks[0]?.upTo;
  return last === undefined ? ids : intersect(ids, editIds(file, upTo(last)));
}

export interface Judged {
  readonly file: FileHistory;
  readonly statuses: readonly StatusChange[];
}

const MOST_COMMITS = 1000;

/** Tells whose commit took in each edit. */
export class Commits {
  private readonly agents: ReadonlySet<string>;
  private readonly trees: GitTrees;
  private readonly chains = new Map<string, string[]>();

  constructor(agents: ReadonlySet<string>, trees: GitTrees) {
    this.agents = agents;
    this.trees = trees;
  }

  /** The commits that may hold agents' edits, and that no later record speaks of. */
  agentsBranchesIn(checkout: Checkout): string[] {
    const tips = this.agents.size > 0 && gitLines(checkout, ["for-each-ref", "--format=%(objectname)", "refs/heads"]);
    return (tips || []).filter((tip) => this.agents.has(tip));
  }

  /**
   * What the commits up to `head` have done with the file's edits, and the file with that. An edit that was kept from
   * the operation `restorable` on may be pending again, so it matters whose commit has that too.
   */
  judge(earlier: FileHistory, checkout: Checkout, head: string, restorable: number): Judged {
    const { agents, trees } = this;
    let [file, taken] = [earlier, [] as Span[]];
    const statuses: StatusChange[] = [];
    const mayBeRestored = ({ review, changedAt = 0 }: Status): boolean =>
      agents.size > 0 && review === "kept" && changedAt >= restorable;
    const isOpen = (later: readonly (string | undefined)[]): Filter => {
      const bases = new Set(later);
      return (edit) =>
        (isUnreviewed(edit) || mayBeRestored(edit)) && !edit.agentDid && !bases.has(originOf(file, edit).base);
    };
    const chain = hasEdit(file, isOpen([head])) ? this.chainOf(checkout, head) : [];
    // Oldest first, and only the last of several in a row by the same hand.
    for (const [i, commit] of [...chain.entries()].toReversed()) {
      if (i > 0 && agents.has(commit) === agents.has(chain[i - 1]!)) continue;
      const filter = isOpen(chain.slice(0, i + 1));
      const ids = subtract(
        hasEdit(file, filter) ? takenIn(file, filter, trees.treeOf(commit), trees.treeOf) : [],
        taken,
      );
      if (ids.length === 0) continue;
      taken = union([...taken, ...ids]);
      const own: StatusChange[] = agents.has(commit)
        ? [{ path: file.path, ids, set: { agentDid: "committed" } }]
        : reviewing(file, intersect(ids, editIds(file, isUnreviewed)), "committed");
      for (const status of own) file = withFileStatus(file, status.ids, status.set);
      statuses.push(...own);
    }
    return { file, statuses };
  }

  /** Newest first. */
  private chainOf(checkout: Checkout, head: string): string[] {
    if (this.agents.size === 0) return [head];
    if (!this.chains.has(head))
      this.chains.set(head, gitLines(checkout, ["rev-list", "--first-parent", `-n${MOST_COMMITS}`, head]) ?? []);
    return this.chains.get(head)!;
  }
}
