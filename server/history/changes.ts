import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import type { Span } from "../text/span.ts";
import type { FileState } from "./file-history.ts";
import { eventOf, type FileEvent } from "./naming.ts";
import { takeBack } from "./weave/choose.ts";
import { hunksOf, type Lens, type WovenHunk } from "./weave/hunks.ts";
import { isPresent, type Mark, type Weave } from "./weave/weave.ts";

/** One entry of a list: a hunk, or what happened to a file as a whole. */
export interface AgentChange {
  readonly id: number;
  readonly event?: FileEvent;
  /** In the file's text, which a deleted file has none of. */
  readonly span: Span;
  readonly old: Lines;
  readonly isTyped: boolean;
  /** The record of an agent's later change that stands on it. */
  readonly overtakenBy?: number;
  readonly isBinary: boolean;
  /** The hunks that go with it. A rename has none: they are entries of their own. */
  readonly hunks: readonly WovenHunk[];
  /** Oldest first. */
  readonly marks: readonly Mark[];
}

const TOP: Span = { start: 1, end: 1 };

/** What the changes under the lens come to, in the file as it stands. */
export function changesOf({ weave, naming, keptAt, isOpaque }: FileState, lens: Lens): AgentChange[] {
  const event = eventOf(naming, lens, keptAt);
  const hunks = hunksOf(weave, lens);
  const isLink = (naming.side ?? event?.was)?.linkTarget !== undefined;
  const isBinary = isLink || isOpaque || looksBinary(weave.text) || hunks.some(({ old }) => looksBinary(old));
  const changes = entriesOf(weave, lens, event, hunks, isBinary);
  if (!event?.isOvertaken && (naming.side || event?.kind === "delete")) return changes;

  // The file has been deleted or renamed since, by others.
  const overtakenBy = naming.mark?.record;
  if (!naming.side && (lens === "pending" || overtakenBy === undefined)) return [];
  return changes.map((change) => (change.event || !naming.side ? { ...change, isTyped: true, overtakenBy } : change));
}

function entriesOf(
  weave: Weave,
  lens: Lens,
  event: FileEvent | undefined,
  hunks: readonly WovenHunk[],
  isBinary: boolean,
): AgentChange[] {
  const whole = (own: readonly WovenHunk[]): AgentChange => ({
    id:
      event && event.kind !== "rename" && event.kind !== "mode"
        ? event.id
        : own.reduce((least, { id }) => Math.min(least, id), Infinity),
    span: TOP,
    old: Lines.EMPTY,
    isTyped: own.some(({ isTyped }) => isTyped),
    overtakenBy: own.find(({ overtakenBy }) => overtakenBy !== undefined)?.overtakenBy,
    isBinary,
    hunks: own,
    marks: own.flatMap(({ marks }) => marks),
  });
  const withEvent = (change: AgentChange): AgentChange => ({
    ...change,
    id: event!.id,
    event,
    marks: [...change.marks, event!.mark],
  });

  if (event?.kind === "delete") {
    // Hunks that the person had typed in come back as they were when the file went.
    const intact = hunks.filter(({ isTyped }) => !isTyped);
    const old = intact.length > 0 ? takeBack(weave, lens, intact).plan.after : weave.text;
    return [withEvent({ ...whole(intact), old })];
  }
  if (event?.kind === "create") {
    const own = new Set(hunks.flatMap(({ members }) => members.map(({ strand }) => strand)));
    const others = weave.strands.filter((strand) => isPresent(strand) && !own.has(strand));
    const change = whole(hunks);
    const overtakenBy = change.overtakenBy ?? others.find(({ state }) => state!.mark?.record)?.state!.mark!.record;
    return [withEvent({ ...change, span: weave.text.all, isTyped: change.isTyped || others.length > 0, overtakenBy })];
  }
  const lines =
    isBinary && hunks.length > 0 ? [whole(hunks)] : hunks.map((hunk) => ({ ...hunk, isBinary, hunks: [hunk] }));
  return event ? [withEvent(whole([])), ...lines] : lines;
}

/** The record that changed it last. */
export const lastRecordOf = ({ marks }: AgentChange): number =>
  marks.reduce((last, { record }) => Math.max(last, record!), 0);
