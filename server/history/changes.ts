import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { includes, lengthOf, type Span, subtract, union } from "../text/span.ts";
import { type AnyEdit, editIds, type EntryEdit, type FileHistory, isLossEdit, originOf } from "./file.ts";
import { follow } from "./follow.ts";
import { type AgentHunk, type Filter, hunksOf, joinParts, type Part, wholeOf } from "./hunks.ts";
import { changesMode, operationOf, type Side, type Status, type StatusChange } from "./operation.ts";
import { idsOf, isPresent, type LineRun, rewrite, splitAt } from "./weave.ts";

/** One entry of a list: a hunk, or what happened to a file as a whole. */
export interface AgentChange extends Pick<AgentHunk, "id" | "span" | "old" | "written" | "isTyped" | "overtakenBy"> {
  readonly event?: FileEvent;
  readonly isBinary: boolean;
  /** The agent's text for these lines lost to the person's buffer. */
  readonly isClash: boolean;
  /** The hunks that go with it. A rename has none: they are entries of their own. */
  readonly hunks: readonly AgentHunk[];
  readonly edits: readonly (AnyEdit & { readonly move?: number })[];
}

/** What some edits did to a file as a whole. */
export interface FileEvent {
  readonly kind: "create" | "delete" | "rename" | "mode" | "replace";
  /** The file without them. */
  readonly was: Side | undefined;
  readonly newFolder?: string;
  readonly edits: readonly EntryEdit[];
}

/** What the edits that pass the filter come to, in the file as it stands. */
export function changesOf(file: FileHistory, filter: Filter): AgentChange[] {
  const { weave, side, deletedText } = file;
  // A deletion took the text of that time, whatever has its name now.
  if (deletedText && file.entryEdits.slice(-1).some((edit) => !edit.to && filter(edit))) {
    const then = { ...file, weave: follow(weave, deletedText, Infinity), deletedText: undefined };
    return changesOf(then, (edit) => filter(edit) && !isLossEdit(file, edit));
  }
  const hasBom = weave.text.bomLength > 0;
  const comesToNothing = ({ old, written, span, edits, overtakenBy, members }: AgentHunk): boolean =>
    old.count + lengthOf(span) === 0 ||
    (old.count + written.count === 0 && members.every((member) => !isPresent(member.run) || member.edits.length === 0))
      ? written.count === 0 || (!overtakenBy && edits.every(({ dormant, isClash }) => !dormant && !isClash))
      : old.sameBytes(written) &&
        lengthOf(span) === old.count &&
        !edits.some((edit) => originOf(file, edit).hadBom === !hasBom);
  const hunks = hunksOf(weave, filter).filter((hunk) => !comesToNothing(hunk));
  const event = eventOf(file, filter, hunks);
  const isBinary =
    (side ?? event?.was)?.linkTarget !== undefined ||
    file.isOpaque === true ||
    looksBinary(weave.text) ||
    hunks.some(({ old }) => looksBinary(old));
  const changes = entriesOf(file, event, hunks).map((change) => ({
    ...change,
    isBinary,
    isClash: change.isTyped && change.edits.some(({ isClash }) => isClash),
  }));
  const last = event?.edits.at(-1);
  if (last ? last.to?.path === side?.path : side) return changes;

  // The file has been deleted or renamed since.
  const later = file.entryEdits.findLast((edit) => !edit.dormant && !filter(edit) && edit.to?.path === side?.path);
  const overtakenBy = later && operationOf(later.id);
  if (!side && !overtakenBy && changes.every(({ edits }) => edits.every(({ dormant }) => !dormant))) return [];
  return changes.map((change) => (change.event || !side ? { ...change, isTyped: true, overtakenBy } : change));
}

function eventOf(file: FileHistory, filter: Filter, hunks: readonly AgentHunk[]): FileEvent | undefined {
  const edits = file.entryEdits.filter(filter);
  const [was, now] = [edits[0]?.from, edits.at(-1)?.to];
  const event = (kind: FileEvent["kind"]): FileEvent => ({
    kind,
    was,
    newFolder: edits.find(({ newFolder }) => newFolder)?.newFolder,
    edits,
  });
  if (edits.length === 0) return undefined;
  if (was?.path === now?.path && was)
    return file.isOpaque ? event("replace") : changesMode({ from: was, to: now }) ? event("mode") : undefined;
  if (was) return event(now ? "rename" : "delete");
  // A new file that the person has written in is theirs too. What an agent took from it must be shown, and come back.
  const hasLost = hunks.some(({ old }) => old.count > 0);
  if (now) return hasLost ? undefined : event("create");
  const last = edits.at(-1)!;
  const isShared = hasLost || othersLinesIn(file, hunks).length > 0 || hunks.some(({ isTyped }) => isTyped);
  return isShared ? { kind: "delete", was: last.from, edits: [last] } : undefined;
}

function othersLinesIn({ weave }: FileHistory, hunks: readonly AgentHunk[]): LineRun[] {
  const own = new Set(hunks.flatMap(({ members }) => members.map(({ run }) => run)));
  return weave.runs.filter((run) => isPresent(run) && !own.has(run));
}

type Entry = Omit<AgentChange, "isBinary" | "isClash">;

function entriesOf(file: FileHistory, event: FileEvent | undefined, hunks: readonly AgentHunk[]): Entry[] {
  const { weave } = file;
  const together = (own: readonly AgentHunk[], of?: FileEvent): Entry => ({
    id: of?.edits[0]!.id ?? own.reduce((least, { id }) => Math.min(least, id), Infinity),
    event: of,
    span: { start: 1, end: 1 },
    old: Lines.EMPTY,
    written: Lines.EMPTY,
    isTyped: own.some(({ isTyped }) => isTyped),
    overtakenBy: own.find(({ overtakenBy }) => overtakenBy)?.overtakenBy,
    hunks: own,
    edits: [...own.flatMap(({ edits }) => edits), ...(of?.edits ?? [])],
  });

  if (event?.kind === "delete") {
    // What the person had typed in comes back as it was when the file went, and so does a file that was new.
    const isNew = file.entryEdits.some(
      ({ from, id, review }) => !from && review === "pending" && id < event.edits[0]!.id,
    );
    const intact = hunks.filter(({ isTyped }) => !isTyped && !isNew);
    return [{ ...together(intact, event), old: rewrite(weave, joinParts(intact.map(wholeOf)), "before").plan.after }];
  }
  if (event?.kind === "create") {
    const [change, others] = [together(hunks, event), othersLinesIn(file, hunks)];
    const later = others.flatMap(({ edits }) => edits).find(({ dormant }) => !dormant);
    const written = Lines.ofPiece(Buffer.concat(hunks.map((hunk) => hunk.written.bytes)));
    const overtakenBy = change.overtakenBy ?? (later && operationOf(later.id));
    return [{ ...change, span: weave.text.all, written, isTyped: change.isTyped || others.length > 0, overtakenBy }];
  }
  const isBinary = looksBinary(weave.text) || hunks.some(({ old }) => looksBinary(old));
  const lines = isBinary && hunks.length > 0 ? [together(hunks)] : hunks.map((hunk) => ({ ...hunk, hunks: [hunk] }));
  return event ? [together([], event), ...lines] : lines;
}

/** All of a change, with what it did to the file itself. */
export function allOf({ hunks, event, isTyped }: AgentChange): Part {
  const ids = (event?.edits ?? []).map(({ id }) => ({ start: id, end: id + 1 }));
  return joinParts([...hunks.map(wholeOf), { ids, typed: [], isTyped }]);
}

/** The newest of its edits. */
export const lastEditOf = ({ edits }: Pick<AgentChange, "edits">): AnyEdit =>
  edits.reduce((last, edit) => (edit.id > last.id ? edit : last));

/**
 * What it takes to count these edits as reviewed. Nobody has read a line that is not in the text. So one that can come
 * back, from a stash or an agent's commit, only falls dormant.
 */
export function reviewing(earlier: FileHistory, chosen: readonly Span[], review: Status["review"]): StatusChange[] {
  const file = { ...earlier, weave: splitAt(earlier.weave, chosen) };
  const isStashed = (edit: AnyEdit | undefined): boolean => edit !== undefined && !!originOf(file, edit).discards;
  const unread = (test: (edit: AnyEdit, remover: AnyEdit | undefined) => boolean): Span[] =>
    union(
      file.weave.runs.flatMap((run) =>
        run.edits.flatMap((edit, i) => {
          const remover = run.lines ? run.edits[i + 1] : file.side ? undefined : file.entryEdits.at(-1);
          return edit.adds && remover && includes(chosen, edit.id) && test(edit, remover) ? idsOf(edit, run) : [];
        }),
      ),
    );
  const away = unread((_, remover) => isStashed(remover));
  // To keep a clash is to reject the agent's side, which the disk may still have.
  const lost = hunksOf(file.weave, (edit) => !!edit.isClash && includes(chosen, edit.id)).filter(
    ({ isTyped }) => isTyped,
  );
  const replaced = subtract(
    union([...unread(({ agentDid }) => Boolean(agentDid)), ...lost.flatMap((hunk) => wholeOf(hunk).ids)]),
    away,
  );
  // A new file that has a reviewed line is there to stay.
  const creation = editIds(
    file,
    (edit, run) => !run && !!file.side && edit.review === "pending" && !("from" in edit && edit.from),
  );
  const isAdded = file.weave.runs.some((run) => run.edits.some(({ id, adds }) => adds && includes(chosen, id)));
  const { path } = file;
  const statuses: StatusChange[] = [
    { path, ids: subtract([...chosen, ...(isAdded ? creation : [])], [...away, ...replaced]), set: { review } },
    { path, ids: away, set: { dormant: "away" } },
    { path, ids: replaced, set: { dormant: "reverted" } },
  ];
  return statuses.filter(({ ids }) => ids.length > 0);
}
