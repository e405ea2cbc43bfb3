import { isAscii, isUtf8 } from "node:buffer";
import { Lines, whole } from "../text/lines.ts";
import { type Plan, planWhole } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { lengthOf, type Span, through } from "../text/span.ts";
import { type AgentChange, changesOf } from "./changes.ts";
import type { FileHistory, FileState } from "./file-history.ts";
import { History } from "./history.ts";
import { changesMode, type Choice, type ChosenHunk, type FileChange, recorded, type Side } from "./record.ts";
import { takeBack } from "./weave/choose.ts";
import type { Lens } from "./weave/hunks.ts";

/** How to take back what was done to one file. Undo, rollback, recovery, revert and restore all come down to these. */
export interface Reversion {
  /** Where the file is. Missing if it is to come back. */
  readonly from?: Side;
  /** Where it is to be. Missing if it is to go. */
  readonly to?: Side;
  /** Runs again whenever the file moves on. It refuses if the lines are no longer those that were chosen. */
  readonly plan: (current: Lines) => { plan: Plan; choice?: Choice };
  /** The topmost folder that was made for the file. It goes too, if that leaves it empty. */
  readonly newFolder?: string;
  /** Lines that were moved out of it go back, so it is changed before the files that lose them. */
  readonly getsMovedLines?: boolean;
  /** The mode that it is to have again. */
  readonly mode?: number;
  /** Go round a clean buffer, whose endings or encoding may not be the disk's. */
  readonly onDisk?: boolean;
}

/** A change as a whole, or only some lines of its hunks. */
export interface Selected {
  readonly change: AgentChange;
  readonly parts?: readonly ChosenHunk[];
}

export interface Selection {
  readonly file: FileHistory;
  /** The state in which the changes were listed. */
  readonly state: FileState;
  readonly selected: readonly Selected[];
}

export function choiceOf(selected: readonly Selected[]): Choice {
  return {
    hunks: selected.flatMap(({ change, parts }) => parts ?? change.hunks.map(({ span }) => ({ span }))),
    file: selected.find(({ change, parts }) => change.event && !parts)?.change.id,
  };
}

/** `check` is given the changes again as they are at each attempt, or nothing if one is gone. It throws to refuse. */
export function reversionOf(
  { file, state, selected }: Selection,
  lens: Lens,
  check: (now: readonly Selected[] | undefined, state: FileState) => void,
): Reversion {
  const event = selected.find(({ change, parts }) => change.event && !parts)?.change.event;
  const from = state.naming.side;
  const olds = selected.flatMap(({ change }) => change.hunks.map(({ old }) => old.bytes));
  return {
    from,
    to: event ? event.was : from,
    mode: event && changesMode({ from, to: event.was }) ? event.was!.mode : undefined,
    newFolder: event?.newFolder,
    getsMovedLines: selected.some(({ change }) => change.old.count > 0 && change.marks.some(({ move }) => move)),
    onDisk: olds.some((bytes) => !isUtf8(bytes)),
    plan(current) {
      const now = !from || current.sameBytes(state.weave.text) ? state : file.at(current, state.head);
      const again = selectedAgain(selected, changesOf(now, lens), now === state);
      check(again, now);
      const choice = choiceOf(again!);
      if (event?.kind === "create") return { plan: planWhole(current, Lines.EMPTY), choice };
      const plan = withBomAsBefore(takeBack(now.weave, lens, choice.hunks).plan, now, again!);
      if (!from) return { plan: planWhole(Lines.EMPTY, plan.after), choice };
      checkOneEncoding(plan);
      return { plan: { ...plan, before: current }, choice };
    },
  };
}

function selectedAgain(
  selected: readonly Selected[],
  changes: readonly AgentChange[],
  isSameText: boolean,
): Selected[] | undefined {
  const byId = new Map(changes.map((change) => [change.id, change]));
  const again: Selected[] = [];
  for (const { change: earlier, parts } of selected) {
    const change = byId.get(earlier.id);
    if (!change || (parts && !isSameText && (change.isTyped || lengthOf(change.span) !== lengthOf(earlier.span))))
      return undefined;
    const shift = change.span.start - earlier.span.start;
    const moved = parts?.map(({ span, part }) => ({ span: through(span.start + shift, span.end + shift - 1), part }));
    again.push({ change, parts: moved });
  }
  return again;
}

function withBomAsBefore(plan: Plan, { hadBom }: FileState, selected: readonly Selected[]): Plan {
  const records = selected.flatMap(({ change, parts }) => (parts ? [] : change.marks.map(({ record }) => record!)));
  const wanted = hadBom.get(records.toSorted((a, b) => a - b).find((record) => hadBom.has(record)) ?? 0);
  return wanted === undefined ? plan : { ...plan, after: Lines.join([whole(plan.after)], wanted) };
}

/** Lines from a buffer are UTF-8, and those from the disk are in the file's own encoding. */
function checkOneEncoding({ before, after, hunks }: Plan): void {
  const back = hunks.map((hunk) => after.raw(hunk.after)).filter((bytes) => !isAscii(bytes));
  if (back.length === 0 || isAscii(before.bytes) || back.every((bytes) => isUtf8(bytes) === isUtf8(before.bytes)))
    return;
  throw new Refusal(
    "E_ENCODING",
    "The file is not UTF-8, and the old lines came from its buffer. Open it in the editor, and try again.",
  );
}

/** The lines that a refusal should name for a change. */
export const linesOf = ({ span }: AgentChange): Span => (lengthOf(span) > 0 ? span : through(span.start, span.start));

/** For a change that no log has yet, as in a batch that failed. It refuses to go over later work. */
export function reversionOfChange(change: FileChange): Reversion {
  const history = new History({ keyOf: (path) => path, covers: () => true });
  const [file] = history.add({
    id: 1,
    time: 0,
    act: { kind: "edit", by: { caller: "" }, editId: "" },
    files: [recorded({ ...change, head: undefined })],
  });
  const { state } = file!;
  const selected = changesOf(state, "pending").map((each) => ({ change: each }));
  return reversionOf({ file: file!, state, selected }, "pending", (now) => {
    if (!now || now.some((each) => each.change.isTyped))
      throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");
  });
}
