import { BEGINNING } from "../../anchors/clock.ts";
import type { FileView } from "../../anchors/file-view.ts";
import type { Stale } from "../../anchors/resolve.ts";
import { Recall, versionOf } from "../../anchors/seen-rows.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { SeenEntry } from "../../store/seen-store.ts";
import type { AnchorRange } from "../../text/anchor.ts";
import type { Span } from "../../text/span.ts";
import type { Context } from "../context.ts";

// A caller may know rows that this process never showed it. A model is resumed, forked or rewound, and so may have
// anyone's. Each run of the command line is a new process, and has those of its earlier runs.

/** Checks ops on lines that the caller's view does not know against the stored rows, which it reads only if it must. */
export function storedRowsCheck(
  context: Context,
  { file, lines }: Snapshot,
  view: FileView,
): (span: Span, range?: AnchorRange) => Stale | undefined {
  let recall: Recall | undefined;
  return (span, range) => {
    const anchors = [...new Set(range ? [range.start, range.end] : [])].filter(
      (anchor) => !view.showedAt(anchor, anchor === range!.start ? span.start : span.end - 1),
    );
    if (anchors.length === 0 && view.marks.knowsAll(span)) return undefined;
    recall ??= new Recall(
      lines,
      entriesFor(context, file.real).flatMap((entry) => entry?.rows),
      { newerRowsWin: context.isOneRun === true },
    );
    const objection = recall.objectionTo({ range, span, anchors, isKnown: (line) => view.marks.isKnown(line) });
    if (!objection) return undefined;

    // From here on the caller's own view guards these lines, until a refusal or a read has shown them.
    for (const change of objection.changes) view.marks.markOutdated(change);
    view.marks.markRecalled(span);
    const ends = objection.anchors.map((anchor) => ({ anchor, line: anchor.line, fault: "inherited" as const }));
    const interior = view.marks.changedInside({ start: span.start - 1, end: span.end + 1 }, BEGINNING);
    return { kind: "stale", span, ends, interior };
  };
}

/** Whether the caller may last have known the file as another text, in an earlier run or through another model. */
export function hasChangedSinceStored(context: Context, { file, lines }: Snapshot): boolean {
  const entries = entriesFor(context, file.real);
  const others = context.isOneRun ? entries.slice(-1) : entries.filter((entry) => entry?.run !== context.run);
  const lastOfEachRun = new Map(others.map((entry) => [entry?.run, entry?.upToDateWith]));
  return [...lastOfEachRun.values()].some((version) => version !== versionOf(lines));
}

/** A run with no rows of its own has those of all, since not every one of them can tell which agent started it. */
export const COMMAND_LINE = "command line";

function entriesFor(
  { seen, forModel, isOneRun, author, guard, caller, run }: Context,
  real: string,
): (SeenEntry | undefined)[] {
  // What this run showed is in the caller's view, unless that was dropped.
  const inView = guard.hasForgotten(caller, real) ? undefined : run;
  if (forModel) return seen?.of(real, author.conversation).filter((entry) => !entry || entry.run !== inView) ?? [];
  // If a refusal's rows could not be stored, no retry would ever pass.
  if (!isOneRun || !seen?.isWritable(real)) return [];
  const all = seen.of(real).filter((entry) => !entry || entry.run.startsWith(COMMAND_LINE));
  // What someone else has read since is nothing that this caller has seen.
  return all.some((entry) => entry?.run === run) ? all.filter((entry) => !entry || entry.run === run) : all;
}

/** Stores what the call has shown, before the reply goes out. */
export function storeSeenRows({
  seen,
  guard,
  caller,
  author,
  run,
  forModel,
  isOneRun,
  workspace,
  progress,
}: Context): void {
  for (const { path, view } of guard.takeUsed(caller)) {
    const shown = view.takeUnstored();
    if (!seen || !(forModel ?? isOneRun)) continue;
    const upToDateWith = view.hasText && view.willBeUpToDate ? versionOf(view.lines) : undefined;
    const rows = shown().filter(({ kind }) => isOneRun ?? kind !== "written");
    const options = { limits: workspace.settings, conversation: author.conversation };
    tryTo(() => seen.add(path, { caller: author.caller, run, batch: progress?.batch, upToDateWith, rows }, options));
  }
}
