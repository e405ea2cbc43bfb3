import type { Snapshot } from "../../editors/snapshots.ts";
import { versionOf } from "../../store/sightings.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Anchor, AnchorRange } from "../../text/anchor.ts";
import type { Span } from "../../text/span.ts";
import { BEGINNING } from "../../anchors/clock.ts";
import type { FileView } from "../../anchors/file-view.ts";
import type { Stale } from "../../anchors/resolve.ts";
import { Recall } from "../../anchors/sighting.ts";
import type { Context } from "../context.ts";

/**
 * A model may have its anchors from an earlier process, or from the caller that it was forked from. This holds ops on
 * lines that the caller was never shown against all that any model was. It reads the store only if there is such an op.
 */
export function inheritedCheck(
  { sightings, forModel }: Context,
  { file, lines }: Snapshot,
  view: FileView,
): (span: Span, range?: AnchorRange) => Stale | undefined {
  let stored: { recall: Recall; isComplete: boolean } | undefined;
  return (span, range) => {
    const isUnseenLine = (line: number): boolean => !view.marks.isVouchedFor(line);
    const isUnseenAnchor = (anchor: Anchor): boolean =>
      !view.showedAt(anchor, anchor === range!.start ? span.start : span.end - 1);
    const anchors = [...new Set(range ? [range.start, range.end] : [])].filter(isUnseenAnchor);
    if (!forModel || !sightings || (anchors.length === 0 && view.marks.vouchesFor(span))) return undefined;
    if (!stored) {
      const { notes, isComplete } = sightings.of(file.real);
      stored = {
        recall: new Recall(
          lines,
          notes.flatMap((note) => note.sightings),
        ),
        isComplete,
      };
    }
    const objection = stored.isComplete
      ? stored.recall.objectionTo({ range, span, isUnseenAnchor, isUnseenLine })
      : { anchors, changes: view.marks.unvouchedIn(span) };
    if (!objection) return undefined;

    // From here on the caller's own view guards these lines, until a refusal or a read has shown them.
    for (const change of objection.changes) view.marks.markOutdated(change);
    view.marks.markRecalled(span);
    const ends = objection.anchors.map((anchor) => ({ anchor, line: anchor.line, fault: "inherited" as const }));
    const interior = view.marks.changedInside({ start: span.start - 1, end: span.end + 1 }, BEGINNING);
    return { kind: "stale", span, ends, interior };
  };
}

/** Whether some model last knew the file as another text than this one. */
export function hasChangedForOthers({ sightings, forModel, run: own }: Context, { file, lines }: Snapshot): boolean {
  if (!forModel || !sightings) return false;
  const { notes, isComplete } = sightings.of(file.real);
  // A resumed conversation's notes go on under its name, so only a run's own last note speaks for that run.
  const latest = new Map(notes.filter((note) => note.run !== own).map(({ run, abreastOf }) => [run, abreastOf]));
  return !isComplete || [...latest.values()].some((version) => version !== versionOf(lines));
}

/** Stores what the call has shown a model, before the reply goes out. */
export function storeSightings({ sightings, guard, caller, author, run, forModel }: Context): void {
  for (const { path, view } of guard.takeNews(caller)) {
    const shown = view.takeSightings();
    const abreastOf = view.hasText && view.isAbreast ? versionOf(view.lines) : undefined;
    if (forModel) tryTo(() => sightings?.add(path, { caller: author.caller, run, abreastOf, sightings: shown() }));
  }
}
