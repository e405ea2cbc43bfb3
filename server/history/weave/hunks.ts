import type { Lines } from "../../text/lines.ts";
import { lengthOf, type Span } from "../../text/span.ts";
import { changeId } from "../record.ts";
import { isPresent, joined, linesOf, type Mark, type State, stateBefore, type Strand, type Weave } from "./weave.ts";

/** Which of the agents' changes to look at: those not yet kept, or those of some records, kept or not. */
export type Lens = "pending" | ReadonlySet<number>;

export const takes = (lens: Lens, mark: Mark | undefined, keptAt: number): boolean =>
  mark?.record !== undefined && (lens === "pending" ? mark.step > keptAt : lens.has(mark.record));

/** Lines that the changes under a lens wrote, and what they replaced. */
export interface WovenHunk {
  /** That of its oldest line. */
  readonly id: number;
  readonly span: Span;
  readonly old: Lines;
  /** Someone else has changed it since, or made a twin of it, so its old lines cannot safely go back. */
  readonly isTyped: boolean;
  /** The record of an agent's later change that stands on it. */
  readonly overtakenBy?: number;
  /** Oldest first. */
  readonly marks: readonly Mark[];
  readonly members: readonly Member[];
}

export interface Member {
  readonly strand: Strand;
  /** Of the strand in the weave. */
  readonly index: number;
  readonly line: number;
  /**
   * "changed": it is as the changes left it. "overtaken": someone has changed it again. "passing": the changes added
   * and removed it. "intruder": someone else put it among their lines.
   */
  readonly role: "changed" | "overtaken" | "passing" | "intruder";
  /** Its state without the changes. */
  readonly was: State | undefined;
  /** The changes that it has been through. Members that share one belong together. */
  readonly marks: readonly Mark[];
  readonly id: number;
}

export function hunksOf(weave: Weave, lens: Lens): WovenHunk[] {
  return runsOf(weave, lens)
    .flatMap((run) => joinTouching(apart(run).map((members) => hunkOf(weave, lens, members))))
    .map((parts) =>
      parts.length === 1
        ? parts[0]!
        : hunkOf(
            weave,
            lens,
            parts.flatMap(({ members }) => members),
          ),
    )
    .filter(({ span, old }) => !weave.text.raw(span).equals(old.bytes));
}

/** The members, in runs with no unchanged line between them. */
function runsOf({ strands }: Weave, lens: Lens): Member[][] {
  const runs: Member[][] = [];
  /** The marks of the last run, and the present lines of others that have come after it. */
  let [open, between]: [Set<Mark>, Member[]] = [new Set(), []];
  let line = 1;
  for (let index = 0; index < strands.length; index++) {
    const strand = strands[index]!;
    const member = memberOf(strand, index, line, lens);
    if (member) {
      const bornFirst = between.reduce((least, other) => Math.min(least, other.strand.bornAt), Infinity);
      const spanning = member.marks.find((mark) => open.has(mark) && mark.step < bornFirst);
      if (runs.length === 0 || (between.length > 0 && !spanning)) {
        runs.push([]);
        open = new Set();
      } else for (const other of between) runs.at(-1)!.push({ ...other, marks: [spanning!] });
      between = [];
      runs.at(-1)!.push(member);
      for (const mark of member.marks) open.add(mark);
    } else if (isPresent(strand) && runs.length > 0) {
      const { mark } = strand.state!;
      const other: Member = { strand, index, line, role: "intruder", was: undefined, marks: [mark!], id: Infinity };
      const replacesMember = between.length === 0 && mark && open.has(mark) && !takes(lens, mark, -1);
      (replacesMember ? runs.at(-1)! : between).push(other);
    }
    if (isPresent(strand)) line += strand.count;
  }
  return runs;
}

function memberOf(strand: Strand, index: number, line: number, lens: Lens): Member | undefined {
  let [first, last]: (State | undefined)[] = [];
  const marks: Mark[] = [];
  for (let state = strand.state; state; state = state.before) {
    if (!takes(lens, state.mark, strand.keptAt)) continue;
    [first, last] = [state, last ?? state];
    marks.push(state.mark!);
  }
  if (!first || !last) return undefined;
  const was = first.before;
  const id = changeId(first.mark!.record!, first.index! + strand.offset);
  if ((was?.isPresent ?? false) === last.isPresent)
    return last.isPresent || isPresent(strand) ? undefined : { strand, index, line, role: "passing", was, marks, id };
  if (last.isPresent === isPresent(strand)) return { strand, index, line, role: "changed", was, marks, id };
  const { mark } = strand.state!;
  return { strand, index, line, role: "overtaken", was, marks: mark ? [...marks, mark] : marks, id };
}

/** Changes to neighbouring lines stay apart unless one change spans both. */
function apart(run: readonly Member[]): Member[][] {
  const lastIndex = new Map<Mark, number>();
  for (const [i, { marks }] of run.entries()) for (const mark of marks) lastIndex.set(mark, i);
  const groups: Member[][] = [];
  let reach = -1;
  for (const [i, member] of run.entries()) {
    if (i > reach) groups.push([]);
    groups.at(-1)!.push(member);
    for (const mark of member.marks) reach = Math.max(reach, lastIndex.get(mark)!);
  }
  return groups;
}

/** A deletion has no lines of its own, and an insertion replaced none, so each is a part of the change that it touches. */
function joinTouching(hunks: readonly WovenHunk[]): WovenHunk[][] {
  const groups: WovenHunk[][] = [];
  for (const hunk of hunks.filter(({ span, old }) => lengthOf(span) + old.count > 0)) {
    const above = groups.at(-1)?.at(-1);
    const later = above && above.id > hunk.id ? above : hunk;
    if (above && (lengthOf(above.span) * lengthOf(hunk.span) === 0 || later.old.count === 0)) groups.at(-1)!.push(hunk);
    else groups.push([hunk]);
  }
  return groups;
}

function hunkOf({ text }: Weave, lens: Lens, members: readonly Member[]): WovenHunk {
  const present = members.filter(({ strand }) => isPresent(strand));
  const start = members[0]!.line;
  const old = members.flatMap(({ was, strand, line }) => (was?.isPresent ? linesOf(strand, text, line) : []));
  const others = members.filter(({ role }) => role === "overtaken" || role === "intruder");
  const witnesses = present.length > 0 ? present : members.filter(({ role }) => role === "changed");
  const marks = new Set(members.flatMap((member) => member.marks.filter((mark) => takes(lens, mark, -1))));
  return {
    id: members.reduce((least, { id }) => Math.min(least, id), Infinity),
    span: { start, end: present.reduce((end, { strand }) => end + strand.count, start) },
    old: joined(old, text.endingNear(start)),
    isTyped: others.length > 0 || witnesses.every(({ strand }) => strand.state!.isDoubtful),
    overtakenBy: others.map(({ strand }) => strand.state!.mark?.record).find((record) => record !== undefined),
    marks: [...marks].toSorted((a, b) => a.step - b.step),
    members,
  };
}

/** Whether the line on that side of a hunk is still the one that was there when it was made. */
export function keepsNeighbour({ strands }: Weave, { members, marks }: WovenHunk, side: "above" | "below"): boolean {
  const [{ index }, direction] = side === "above" ? [members[0]!, -1] : [members.at(-1)!, 1];
  for (let i = index + direction; strands[i]; i += direction) {
    const wasPresent = stateBefore(strands[i]!, marks.at(-1)!.step + 1)?.isPresent === true;
    if (wasPresent || isPresent(strands[i]!)) return wasPresent && isPresent(strands[i]!);
  }
  return true;
}
