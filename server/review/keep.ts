import { randomUUID } from "node:crypto";
import { lastRecordOf } from "../history/changes.ts";
import type { Choice, FileChange } from "../history/record.ts";
import { choiceOf } from "../history/reversion.ts";
import { Lines } from "../text/lines.ts";
import { planNothing } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { choose } from "./choose.ts";
import type { Desk } from "./desk.ts";
import type { ParamsOf } from "./params.ts";
import type { FileListing } from "./present.ts";
import { byFile, type Chosen } from "./selection.ts";

/** Takes changes off the list, and changes no file. */
export async function keep(desk: Desk, { turn, ...params }: ParamsOf<"keep">): Promise<{ kept: number }> {
  const lens = desk.lensOf({ turn });
  const isOfTurn = ({ change }: Chosen): boolean =>
    lens === "pending" || change.marks.some(({ record }) => lens.has(record!));
  const chosen = (await choose(desk, "pending", params, isOfTurn)).flat();
  if (chosen.length === 0) return { kept: 0 };

  const upTo = lens === "pending" ? Infinity : [...lens].at(-1)!;
  const files = byFile(chosen).map(({ listing, selected }) => lookAt(listing, choiceUpTo(upTo, selected)));
  const problem = desk.context.log.append({ kind: "keep", action: randomUUID(), count: chosen.length }, files);
  // An editor's own list goes on without the log. Nothing else outlives its request.
  if (problem && !desk.scope.editors.own) throw new Refusal("E_IO", `The change log cannot be written: ${problem}`);
  return { kept: chosen.length };
}

/** Keeping a turn leaves what later turns did to the same lines on the list. */
function choiceUpTo(record: number, selected: readonly Chosen[]): Choice {
  const { hunks, file } = choiceOf(selected);
  const event = selected.find(({ change }) => change.event)?.change.event;
  const isAll = selected.every(({ change }) => lastRecordOf(change) <= record);
  return {
    hunks: isAll ? hunks : hunks.map((hunk) => ({ ...hunk, upTo: record })),
    // A new file that has a kept line is there to stay.
    file: event && (file || event.kind === "create") && event.mark.record! <= record ? event.id : undefined,
  };
}

/** A file as it stands, for a record that changes nothing in it. */
export function lookAt({ state }: FileListing, choice?: Choice): FileChange {
  const side = { path: state.path };
  const isThere = state.naming.side !== undefined;
  const plan = planNothing(isThere ? state.weave.text : Lines.EMPTY);
  return {
    from: side,
    to: isThere ? side : undefined,
    plan,
    target: "disk",
    choice,
    irreversible: state.isOpaque || undefined,
  };
}
