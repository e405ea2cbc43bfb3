import { linesOf, type Span, union } from "../text/span.ts";
import type { AnyEdit, FileHistory } from "./file.ts";
import { type AgentHunk, type Filter, hunksOf, type Member } from "./hunks.ts";
import { operationOf } from "./operation.ts";
import { idsOf, isPresent } from "./weave.ts";

/** Some of an agent's work that the file no longer holds as it was left. */
export interface Loss {
  /** Missing if it is what the agent did to the file as a whole, or if the file is gone. */
  readonly hunk?: AgentHunk;
  /** The edits that are undone. */
  readonly ids: readonly Span[];
  /** The lines that someone else wrote among the agent's, or in their place. */
  readonly typed: readonly number[];
  /** The agent's lines that went, if others of the hunk are still there. */
  readonly removedPart?: readonly string[];
  readonly isReverted: boolean;
  /** The edit of another agent that did it. */
  readonly by?: AnyEdit;
}

/** What has become of the edits that `isOwn` takes, whether or not they were reviewed. */
export function lossesIn(file: FileHistory, isOwn: Filter): Loss[] {
  const { weave, side, entryEdits } = file;
  const entry = entryEdits.findLast(isOwn);
  const hunks = hunksOf(weave, isOwn);
  const others = entryEdits.findLast((edit) => !isOwn(edit) && !edit.dormant && edit.id > (entry?.id ?? 0));
  const whole = (edits: readonly AnyEdit[]): Loss => ({
    ids: union(edits.map(({ id }) => ({ start: id, end: id + 1 }))),
    typed: [],
    isReverted: edits.some(isReverted),
    by: others && !others.to ? others : undefined,
  });
  const edits = [...hunks.flatMap((hunk) => hunk.edits), ...(entry ? [entry] : [])];
  if (!side) return edits.length === 0 || (entry && !entry.to) ? [] : [whole(edits)];
  const isUndone = entry?.from && entry.dormant;
  return [...(isUndone ? [whole([entry])] : []), ...hunks.flatMap((hunk) => lossIn(hunk, isOwn) ?? [])];
}

const isReverted = ({ dormant }: AnyEdit): boolean => dormant === "reverted";

function lossIn(hunk: AgentHunk, isOwn: Filter): Loss | undefined {
  const latest = hunk.edits.reduce((most, { id }) => Math.max(most, operationOf(id)), 0);
  const isUndone = ({ run, edits }: Member): boolean => edits.length > 0 && edits.at(-1)!.adds !== isPresent(run);
  // An agent that has worked there since has seen it.
  const undone = hunk.members.filter((member) => isUndone(member) && (member.run.flippedAt ?? Infinity) > latest);
  const added = hunk.members.filter(({ run, edits }) => edits.length === 0 && run.bornAt > operationOf(hunk.id));
  if (undone.length + added.length === 0) return undefined;

  const ids = union(undone.map(({ run, edits }) => idsOf(edits.at(-1)!, run)));
  const later = [...undone, ...added].flatMap(({ run }) => run.edits);
  const removed = undone.flatMap(({ run: { lines } }) =>
    lines ? linesOf(lines.all).map((line) => lines.text(line)) : [],
  );
  const isPartial = removed.length > 0 && hunk.members.some(({ run, edits }) => edits.at(-1)?.adds && isPresent(run));
  return {
    hunk,
    ids,
    removedPart: isPartial ? removed : undefined,
    typed: added.flatMap(({ line, run }) => linesOf({ start: line, end: line + run.count })),
    isReverted: undone.some(({ edits }) => edits.some(isReverted)),
    by: later.find((edit) => !isOwn(edit) && !edit.dormant && edit.id > hunk.id),
  };
}
