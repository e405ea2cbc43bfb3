import { align } from "../../text/align.ts";
import { Lines } from "../../text/lines.ts";
import { withSlack } from "../../text/slide.ts";
import { countWhile, type Hunk, intersect, joinHunks, lengthOf, type Span, subtract } from "../../text/span.ts";
import type { ChosenHunk } from "../record.ts";
import { keep, partOf } from "./choose.ts";
import { hunksOf, type WovenHunk } from "./hunks.ts";
import { isPresent, restate, type State, type Strand, type Weave } from "./weave.ts";

/** The file in a commit. Undefined if it is not in it, or if that cannot be known. */
export type TextAt = (commit: string | undefined) => Lines | undefined;

/** Commits in a row that the person made or has pushed. */
export interface CommitRun {
  readonly tip: string;
  /** The agent's commit beneath them, if there is one. */
  readonly base?: string;
  /** The commits on top of them. */
  readonly later: ReadonlySet<string | undefined>;
}

/** Keeps what these commits have taken in since it was written. */
export function keepCommitted(weave: Weave, { tip, base, later }: CommitRun, textAt: TextAt): Weave {
  const hunks = hunksOf(weave, "pending").filter((hunk) => headOf(hunk) !== tip && !later.has(headOf(hunk)));
  const committed = hunks.length > 0 ? textAt(tip) : undefined;
  if (!committed) return weave;
  const now = new Difference(committed, weave.text);
  const earlier = new Map<string | undefined, Difference | undefined>();
  for (const commit of new Set(hunks.map((hunk) => base ?? headOf(hunk)))) {
    const text = textAt(commit) ?? Lines.EMPTY;
    earlier.set(commit, text.sameBytes(committed) ? undefined : new Difference(text, weave.text));
  }

  const chosen = hunks.flatMap((hunk): ChosenHunk | [] => {
    const then = earlier.get(base ?? headOf(hunk));
    if (!then || hasLeft(hunk, weave.text)) return [];
    if ((now.isEmpty && !base) || (!now.touches(hunk.span) && then.touches(hunk.span))) return { span: hunk.span };
    const lines = subtract(then.linesIn(hunk.span), now.linesIn(hunk.span));
    return lines.some((span) => hasWords(weave.text, span)) ? partOf(hunk, lines) : [];
  });
  return chosen.length > 0 ? keep(weave, chosen) : weave;
}

/**
 * A hunk whose place holds the committed text, and none of its own, is away in a stash or on another branch. It leaves
 * the list in the weave's last step, so that it comes back with its text.
 */
export function setAsideAway(weave: Weave, head: string, textAt: TextAt): Weave {
  const hunks = hunksOf(weave, "pending").filter((hunk) => hasLeft(hunk, weave.text));
  const committed = hunks.length > 0 ? textAt(head) : undefined;
  if (!committed) return weave;
  const difference = new Difference(committed, weave.text);
  const states = new Map<Strand, State | undefined>();
  for (const { members } of hunks.filter(({ span }) => !difference.touches(span)))
    for (const { strand, role } of members)
      if (role !== "intruder") states.set(strand, { isPresent: isPresent(strand) });
  return states.size > 0 ? restate(weave, states, weave.step).weave : weave;
}

const headOf = ({ marks }: WovenHunk): string | undefined => marks.at(-1)!.head;

/** It is typed in, and none of the agent's lines are left. Blank lines and braces may be anyone's. */
const hasLeft = ({ isTyped, members }: WovenHunk, text: Lines): boolean =>
  isTyped &&
  !members.some(
    ({ role, strand, line }) =>
      role === "changed" && isPresent(strand) && hasWords(text, { start: line, end: line + strand.count }),
  );

function hasWords(text: Lines, { start, end }: Span): boolean {
  for (let line = start; line < end; line++) if (text.hasWords(line)) return true;
  return false;
}

/** Where a text differs from a committed one. */
class Difference {
  private readonly hunks: readonly Hunk[];

  constructor(committed: Lines, text: Lines) {
    this.hunks = joinHunks(withSlack(committed, text, align(committed, text)));
  }

  get isEmpty(): boolean {
    return this.hunks.length === 0;
  }

  touches(span: Span): boolean {
    const isGap = lengthOf(span) === 0;
    return this.near(span).some((each) => isGap || (each.start < span.end && span.start < each.end));
  }

  linesIn(span: Span): Span[] {
    return intersect([span], this.near(span));
  }

  private near({ start, end }: Span): Span[] {
    const { hunks } = this;
    const first = countWhile(hunks, ({ after }) => after.end < start);
    return hunks
      .slice(
        first,
        countWhile(hunks, ({ after }) => after.start <= end),
      )
      .map(({ after }) => after);
  }
}
