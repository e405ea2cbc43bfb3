import type { Lines } from "../text/lines.ts";
import { includes, intersect, lengthOf, type Span, union } from "../text/span.ts";
import { operationOf, type Status } from "./operation.ts";
import {
  type Choice,
  idsOf,
  isPresent,
  joined,
  type LineEdit,
  type LineRun,
  linesOf,
  nextPresent,
  type Weave,
} from "./weave.ts";

/** Which of the agents' edits to look at, such as the pending ones, or those of one turn. */
export type Filter = (edit: Status & { readonly id: number }) => boolean;

/** Lines that the chosen edits wrote, and what they replaced. */
export interface AgentHunk {
  /** That of its oldest edit. */
  readonly id: number;
  /** Its lines in the text as it is. */
  readonly span: Span;
  readonly old: Lines;
  /** What the edits left there. Unless it is typed in, those are the lines of the span. */
  readonly written: Lines;
  /** Someone else has changed it since, or made a twin of it, so its old lines cannot safely go back. */
  readonly isTyped: boolean;
  /** The operation of an agent's later change that stands on it. */
  readonly overtakenBy?: number;
  readonly edits: readonly LineEdit[];
  readonly members: readonly Member[];
}

export interface Member {
  readonly run: LineRun;
  /** Of the run in the weave, and of its first line in the text. */
  readonly index: number;
  readonly line: number;
  /** Those that the filter takes. With none, someone else put it among the hunk's lines. */
  readonly edits: readonly LineEdit[];
}

const wasPresent = ({ edits }: Member): boolean => edits[0]?.adds === false;

const wasLeftPresent = ({ edits }: Member): boolean => edits.at(-1)?.adds === true;

/** Someone else has since added it, removed it or brought it back. */
const isOvertaken = (member: Member): boolean => wasLeftPresent(member) !== isPresent(member.run);

/** With those that come to nothing, as after an agent's undo. */
export function hunksOf(weave: Weave, filter: Filter): AgentHunk[] {
  const groups: Member[][] = [];
  let last: Shape | undefined;
  for (const members of groupsOf(weave, filter)) {
    const shape = shapeOf(members);
    if (last && belongTogether(last, shape)) for (const member of members) groups.at(-1)!.push(member);
    else groups.push(members);
    last = shape.size + shape.oldSize > 0 ? shape : last;
  }
  return groups.map((members) => hunkOf(weave, members));
}

/** Changes to neighbouring lines stay apart, unless one hunk of one edit spans both. */
function groupsOf({ runs }: Weave, filter: Filter): Member[][] {
  const editsOf = runs.map(({ edits }) => (edits.length > 0 ? edits.filter(filter) : edits));
  const lastIndex = new Map<number | undefined, number>();
  for (const [i, edits] of editsOf.entries())
    for (const { hunk, isDeletion } of edits) lastIndex.set(hunk, i).set(isDeletion ? -hunk : undefined, i);
  /** What is typed at a deletion is no part of it. */
  const typedInOf = ({ typedIn, lines }: LineRun): number[] =>
    typedIn && !lines && lastIndex.has(typedIn) && !lastIndex.has(-typedIn) ? [typedIn] : [];
  for (const [i, run] of runs.entries())
    for (const hunk of typedInOf(run)) lastIndex.set(hunk, Math.max(i, lastIndex.get(hunk)!));

  const groups: Member[][] = [];
  let [line, reach, operation, between] = [1, -1, 0, [] as Member[]];
  for (const [index, run] of runs.entries()) {
    const member = { run, index, line, edits: editsOf[index]! };
    if (isPresent(run)) line += run.count;
    // A line that the edits removed and brought back is as if untouched.
    const isUntouched = member.edits.length === 0 || (wasPresent(member) && wasLeftPresent(member));
    const hunks = isUntouched ? typedInOf(run) : member.edits.map(({ hunk }) => hunk);
    if (hunks.length === 0) {
      if (isPresent(run) && run.bornAt <= operation) reach = -1;
      else if (isPresent(run) && index < reach) between.push({ ...member, edits: [] });
      continue;
    }
    if (index > reach) groups.push([]);
    else for (const other of between) groups.at(-1)!.push(other);
    groups.at(-1)!.push(isUntouched ? { ...member, edits: [] } : member);
    between = [];
    for (const hunk of hunks.filter((each) => lastIndex.get(each)! > reach))
      [reach, operation] = [lastIndex.get(hunk)!, operationOf(hunk)];
  }
  return groups.filter((members) => members.some(({ edits }) => edits.length > 0));
}

interface Shape {
  readonly id: number;
  readonly start: number;
  readonly size: number;
  readonly oldSize: number;
}

function shapeOf(members: readonly Member[]): Shape {
  const sizeOf = (some: readonly Member[]): number => some.reduce((sum, { run }) => sum + run.count, 0);
  return {
    id: members.reduce((least, { edits }) => Math.min(least, edits[0]?.id ?? least), Infinity),
    start: members[0]!.line,
    size: sizeOf(members.filter(({ run }) => isPresent(run))),
    oldSize: sizeOf(members.filter(wasPresent)),
  };
}

/** A deletion has no lines of its own, and an insertion replaced none, so each is a part of the change that it touches. */
function belongTogether(above: Shape, below: Shape): boolean {
  const later = above.id > below.id ? above : below;
  return above.start + above.size === below.start && (above.size * below.size === 0 || later.oldSize === 0);
}

function hunkOf(weave: Weave, members: readonly Member[]): AgentHunk {
  const { text } = weave;
  const { id, start, size } = shapeOf(members);
  const textOf = (some: readonly Member[]): Lines =>
    joined(
      some.map(({ run, line }) => linesOf(run, text, line)),
      text.endingNear(start),
    );
  const edits = members.flatMap((member) => member.edits);
  const overtaken = members.filter(isOvertaken);
  const present = members.filter(({ run }) => isPresent(run));
  const isInDoubt =
    size > 0
      ? present.every(({ run }) => run.isDoubtful)
      : ([-1, 1] as const).some((step) => {
          const typedIn = nextPresent(weave, members[0]!.index, step)?.typedIn;
          return edits.some(({ hunk }) => hunk === typedIn);
        }) || hasLostItsPlace(weave, members, operationOf(id));
  const later = overtaken
    .map(({ run }) => run.edits.findLast(({ dormant }) => !dormant))
    .find((edit) => edit && edit.id > id && !edits.includes(edit));
  return {
    id,
    span: { start, end: start + size },
    old: textOf(members.filter(wasPresent)),
    written: textOf(members.filter(wasLeftPresent)),
    isTyped: overtaken.length > 0 || isInDoubt,
    overtakenBy: later && operationOf(later.id),
    edits,
    members,
  };
}

/** Whether someone has since removed the lines on both sides of a deletion, and put none in their place. */
function hasLostItsPlace(weave: Weave, members: readonly Member[], operation: number): boolean {
  const ends = [members[0]!.index - 1, members.at(-1)!.index + 1] as const;
  return ends.every((index, i) => {
    const { lines, edits = [], flippedAt = 0 } = weave.runs[index] ?? {};
    const next = nextPresent(weave, index, i === 0 ? -1 : 1);
    return lines && edits.length === 0 && flippedAt > operation && (next?.flippedAt ?? next?.bornAt ?? 0) < flippedAt;
  });
}

/** Some lines of one or more hunks, or all. */
export interface Part extends Choice {
  /** Someone else has changed these very lines. */
  readonly isTyped: boolean;
}

export const joinParts = (parts: readonly Part[]): Part => ({
  ids: union(parts.flatMap(({ ids }) => ids)),
  typed: union(parts.flatMap(({ typed }) => typed)),
  isTyped: parts.some(({ isTyped }) => isTyped),
});

export const wholeOf = ({ members, isTyped }: AgentHunk): Part => ({
  ids: union(members.flatMap(({ run, edits }) => edits.map((edit) => idsOf(edit, run)))),
  typed: union(members.flatMap(({ run, edits, line }) => (edits.length > 0 ? [] : spanAt(line, run.count)))),
  isTyped,
});

/** The ids of its new lines that the person has since deleted, and put nothing in place of. */
export const deletedByOthers = ({ members }: AgentHunk): Span[] =>
  members.flatMap((member, i) => {
    const [{ run, edits }, next] = [member, members[i + 1]];
    const isDeleted = wasLeftPresent(member) && !isPresent(run) && run.edits.at(-1) === edits.at(-1);
    return isDeleted && next?.edits.length !== 0 ? idsOf(edits.at(-1)!, run) : [];
  });

const spanAt = (start: number, count: number): Span => ({ start, end: start + count });

/**
 * The part of a hunk with these lines of the text. With `old`, it has those of the hunk's old lines, counted from 1.
 * Without, each new line brings the old ones that it replaced, and the last also those that are left over.
 */
export function partOf({ members, span }: AgentHunk, lines: readonly Span[], old?: readonly Span[]): Part {
  let oldLine = 1;
  const parts = members.flatMap((member): Part[] => {
    const { run, edits, line } = member;
    const first = isPresent(run) ? line : oldLine;
    if (wasPresent(member)) oldLine += run.count;
    const withNext = includes(lines, Math.min(line, span.end - 1)) || lengthOf(span) === 0;
    const spans = isPresent(run) ? lines : old && wasPresent(member) ? old : withNext ? [spanAt(first, run.count)] : [];
    return intersect([spanAt(first, run.count)], spans).map((chosen) => ({
      ids: edits.map(({ id }) => spanAt(id + chosen.start - first, lengthOf(chosen))),
      typed: edits.length > 0 ? [] : [chosen],
      isTyped: isOvertaken(member) || run.isDoubtful === true,
    }));
  });
  return joinParts(parts);
}

/** Whether the line on that side of these runs is still the one that was there at an operation. */
export function keepsNeighbour({ runs }: Weave, index: number, step: 1 | -1, operation: number): boolean {
  let i = index + step;
  const wasGone = ({ lines, flippedAt, bornAt }: LineRun): boolean =>
    lines !== undefined && (flippedAt! <= operation || bornAt > operation);
  while (runs[i] && wasGone(runs[i]!)) i += step;
  return !runs[i] || (isPresent(runs[i]!) && runs[i]!.bornAt <= operation);
}
