import path from "node:path";
import { pathAfter } from "../../history/operation.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Lines } from "../../text/lines.ts";
import { renderRows, type RowOptions } from "../../anchors/formats/rows.ts";
import { lengthOf, type Span, subtract } from "../../text/span.ts";
import type { FileView, Shown } from "../../anchors/file-view.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import { type Context, isCrossed, recordRows, withView } from "../context.ts";
import type { OthersChanges } from "../results.ts";

const MAX_ROWS_TOLD = 5;
const MAX_BYTES_TOLD = 600;
const MAX_PLACES_TOLD = 100;
const MAX_OPERATIONS_SEARCHED = 30;

/** Counts a read's rows as shown, and gives the notice to go with them. With no `maxBytes`, that has no rows. */
export function recordAsked(context: Context, snapshot: Snapshot, rows: Shown, options: RowOptions): OthersChanges {
  // Rows that a cancelled request never delivers must not count as seen.
  context.signal.throwIfAborted();
  const others = isCrossed(context, snapshot)
    ? {}
    : withView(context, snapshot, (view) => takeOthersChanges(context, snapshot.file.real, view, options, rows.shown));
  recordRows(context, snapshot, rows, "asked");
  return others;
}

/** Where anchors follow lines, nothing else would tell a caller that the file changed. Each change is told once. */
export function takeOthersChanges(
  context: Context,
  real: string,
  view: FileView,
  options: RowOptions,
  shown: readonly Span[],
): OthersChanges {
  const changed = options.format.followsLines ? view.marks.takeUntold() : [];
  if (changed.length === 0) return {};
  const places =
    changed.length <= MAX_PLACES_TOLD
      ? changed
      : [
          ...changed.slice(0, MAX_PLACES_TOLD - 1),
          { start: changed[MAX_PLACES_TOLD - 1]!.start, end: changed.at(-1)!.end },
        ];
  const told: OthersChanges = { changed_by_others: places.map(({ start, end }) => [start, end - 1]) };
  tryTo(() => isOwnCommand(context, real, view.lines) && (told.changed_by_command = true));

  const unshown = subtract(changed, shown);
  const count = unshown.reduce((sum, span) => sum + lengthOf(span), 0);
  if (count === 0 || count > MAX_ROWS_TOLD || options.maxBytes === 0) return told;
  const rows = renderRows(view.lines, unshown, { ...options, maxBytes: MAX_BYTES_TOLD, isStrict: true });
  if (rows.omitted.length > 0 || rows.cut.size > 0) return told;
  view.recordUnasked(rows);
  return { ...told, changed_rows: rows.content };
}

/** Whether a command of the caller's own left the file with this text. */
function isOwnCommand({ histories, author }: Context, real: string, text: Lines): boolean {
  let searched = 0;
  for (const { action, files } of author.conversation ? histories.of(path.dirname(real)).log.newestFirst() : []) {
    const change = action.kind === "edit" && files.find((file) => pathAfter(file) === real);
    if (change) return !!action.isWatched && action.by.caller === author.caller && change.plan.after.sameBytes(text);
    if (++searched === MAX_OPERATIONS_SEARCHED) break;
  }
  return false;
}
