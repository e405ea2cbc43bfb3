import { isAscii, isUtf8 } from "node:buffer";
import { Lines, whole } from "../text/lines.ts";
import { type Plan, planWhole } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { lengthOf, type Span, through } from "../text/span.ts";
import { type AgentChange, allOf, changesOf } from "./changes.ts";
import { type FileHistory, newFile, originOf, withAgentsChange } from "./file.ts";
import { follow } from "./follow.ts";
import { type Filter, joinParts, type Part } from "./hunks.ts";
import { changesMode, type FileChange, firstIdOf, isPending, pathBefore, type Side } from "./operation.ts";
import { rewrite } from "./weave.ts";

/** How to take back what was done to one file. Undo, rollback, recovery, revert and restore differ only in what they select. */
export interface Inverse extends Pick<FileChange, "reverts"> {
  /** Where the file is. Missing if it is to come back. */
  readonly from?: Side;
  /** Where it is to be. Missing if it is to go. */
  readonly to?: Side;
  /** Runs again whenever the file moves on. It refuses if the lines are no longer those that were chosen. */
  readonly plan: (current: Lines) => Plan;
  /** The topmost folder that was made for the file. It goes too, if that leaves it empty. */
  readonly newFolder?: string;
  /** Lines that were moved out of it go back, so it is changed before the files that lose them. */
  readonly getsMovedLines?: boolean;
  /** The mode that it is to have again. */
  readonly mode?: number;
  /** Go round a clean buffer, whose endings or encoding may not be the disk's. */
  readonly onDisk?: boolean;
}

/** A change as a whole, or only some of its lines. */
export interface Selected {
  readonly change: AgentChange;
  readonly part?: Part;
}

export const choiceOf = (selected: readonly Selected[]): Part =>
  joinParts(selected.map(({ change, part }) => part ?? allOf(change)));

/** `check` is given the changes again as they are at each attempt, or nothing if one is gone. It throws to refuse. */
export function inverseOf(
  file: FileHistory,
  filter: Filter,
  selected: readonly Selected[],
  check: (now: readonly Selected[] | undefined, file: FileHistory) => void,
): Inverse {
  const event = selected.find(({ change, part }) => change.event && !part)?.change.event;
  const from = file.side;
  return {
    from,
    to: event ? event.was : from,
    mode: event && changesMode({ from, to: event.was }) ? event.was!.mode : undefined,
    newFolder: event?.newFolder,
    reverts: { path: file.path, ids: choiceOf(selected).ids },
    getsMovedLines: selected.some(({ change }) => change.old.count > 0 && change.edits.some(({ move }) => move)),
    onDisk: selected.some(({ change }) => change.hunks.some(({ old }) => !isUtf8(old.bytes))),
    plan(current) {
      const isSame = !from || current.sameBytes(file.weave.text);
      const now = isSame ? file : { ...file, weave: follow(file.weave, current, Infinity) };
      const again = selectedAgain(selected, changesOf(now, filter), isSame);
      check(again, now);
      if (event?.kind === "create") return planWhole(current, Lines.EMPTY);
      const plan = withBomAsBefore(rewrite(now.weave, choiceOf(again!), "before").plan, now, again!);
      if (!from) return planWhole(Lines.EMPTY, plan.after);
      checkOneEncoding(plan, selected);
      return { ...plan, before: current };
    },
  };
}

/** Which lines a part means is no longer sure once someone has typed in its change. */
function selectedAgain(
  selected: readonly Selected[],
  changes: readonly AgentChange[],
  isSameText: boolean,
): Selected[] | undefined {
  const byId = new Map(changes.map((change) => [change.id, change]));
  const again = selected.flatMap(({ change: { id }, part }) => {
    const change = byId.get(id);
    return change && !(part && change.isTyped && !isSameText) ? { change, part } : [];
  });
  return again.length === selected.length ? again : undefined;
}

export function withBomAsBefore(plan: Plan, file: FileHistory, selected: readonly Selected[]): Plan {
  const edits = selected.flatMap(({ change, part }) => (part ? [] : change.edits));
  const first = edits.filter((edit) => originOf(file, edit).hadBom !== undefined).toSorted((a, b) => a.id - b.id)[0];
  return first ? planWhole(plan.before, Lines.join([whole(plan.after)], originOf(file, first).hadBom!)) : plan;
}

/** Lines from a buffer are UTF-8, and those from the disk are in the file's own encoding. */
function checkOneEncoding({ before, after, hunks }: Plan, selected: readonly Selected[]): void {
  const back = hunks.map((hunk) => after.raw(hunk.after)).filter((bytes) => !isAscii(bytes));
  if (back.length === 0 || selected.some(({ change }) => change.isBinary)) return;
  // An agent's conversion of the whole file goes back as a whole.
  const starts = [1, ...hunks.map((hunk) => hunk.before.end)];
  const rest = starts.map((start, i) => before.raw({ start, end: hunks[i]?.before.start ?? before.all.end }));
  if (rest.filter((bytes) => !isAscii(bytes)).every((bytes) => back.every((old) => isUtf8(old) === isUtf8(bytes))))
    return;
  throw new Refusal(
    "E_ENCODING",
    "The file is not UTF-8, and the old lines came from its buffer. Open it in the editor, and try again.",
  );
}

/** The lines that a refusal should name for a change. */
export const placeOf = ({ span }: AgentChange): Span => (lengthOf(span) > 0 ? span : through(span.start, span.start));

/** For a change that no history has yet, as in a batch that failed. It refuses to go over later work. */
export function inverseOfChange(change: FileChange): Inverse {
  const earlier = newFile(pathBefore(change), change.from, change.plan.before);
  const file = withAgentsChange(earlier, change, firstIdOf(1), { turn: 1, worktree: "" });
  const selected = changesOf(file, isPending).map((each) => ({ change: each }));
  const inverse = inverseOf(file, isPending, selected, (now) => {
    if (!now || now.some((each) => each.change.isTyped))
      throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");
  });
  return { ...inverse, reverts: undefined };
}
