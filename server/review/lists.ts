import { type AgentChange, lastRecordOf } from "../history/changes.ts";
import type { FileEvent } from "../history/naming.ts";
import { pathAfter } from "../history/record.ts";
import type { Warning } from "../text/refusal.ts";
import { type ListedComment, listComments } from "./comments.ts";
import type { Desk } from "./desk.ts";
import { turnLabel } from "./labels.ts";
import type { ParamsOf } from "./params.ts";
import { patchOf, planOf } from "./patch.ts";
import type { FileListing } from "./present.ts";
import { hasMoves, Moves } from "./selection.ts";
import { sidesOf } from "./view.ts";

export interface ListedChange {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  readonly start: number;
  /** Inclusive, so `start - 1` for a deletion. */
  readonly end: number;
  readonly old_text: string;
  readonly new_text: string;
  readonly turn?: number;
  readonly typed?: true;
  readonly kind?: Exclude<FileEvent["kind"], "replace">;
  readonly from?: string;
  readonly moved?: number;
  readonly binary?: true;
  readonly uncertain?: true;
  readonly irreversible?: true;
  readonly pieces?: ReturnType<typeof sidesOf>;
}

export interface ListedTurn {
  readonly id: number;
  readonly time: string;
  readonly host?: string;
  readonly prompt?: string;
  readonly files: string[];
  readonly pending: number;
  /** For a picker. */
  readonly label: string;
}

export async function listChanges(
  desk: Desk,
  { path, turn, diff, marks }: ParamsOf<"changes">,
): Promise<{ changes: ListedChange[]; diff?: string; comments?: ListedComment[]; warnings: Warning[] }> {
  const lens = desk.lensOf({ turn });
  const listings = await desk.list(lens, path || undefined);
  const moves = new Moves(path && hasMoves(listings) ? await desk.list(lens) : listings);
  return {
    changes: listings.flatMap((listing) =>
      listing.changes.map((change) => ({
        ...listed(desk, listing, change, moves),
        pieces: marks && !change.isBinary ? sidesOf(change, listing.state.weave.text) : undefined,
      })),
    ),
    comments: marks && path ? await commentsIn(desk, path) : undefined,
    diff: diff ? patchOf(listings, lens, desk.show) : undefined,
    warnings: desk.warnings(),
  };
}

async function commentsIn(desk: Desk, path: string): Promise<ListedComment[]> {
  const uri = desk.uriOf(desk.scope.rules.locate(path).real);
  return (await listComments(desk)).comments.filter((comment) => comment.uri === uri);
}

function listed(desk: Desk, { path, state }: FileListing, change: AgentChange, moves: Moves): ListedChange {
  const { id, span, old, event, isBinary, isTyped } = change;
  return {
    id,
    path: desk.show(path),
    uri: desk.uriOf(path),
    start: span.start,
    end: isBinary ? span.start - 1 : span.end - 1,
    old_text: isBinary ? "" : old.raw(old.all).toString(),
    new_text: isBinary ? "" : state.weave.text.raw(span).toString(),
    turn: desk.ledger.turns.of(lastRecordOf(change))?.id,
    typed: isTyped || undefined,
    kind: event?.kind === "replace" ? undefined : event?.kind,
    from: event?.kind === "rename" ? desk.show(event.was!.path) : undefined,
    moved: moves.otherEnds(change)[0]?.change.id,
    binary: isBinary || undefined,
    uncertain: desk.ledger.isUncertain(change) || undefined,
    irreversible: state.isOpaque || undefined,
  };
}

export async function originalOf(desk: Desk, { path }: ParamsOf<"original">): Promise<{ text: string }> {
  const listing = (await desk.list("pending", path)).findLast(({ changes }) => changes.length > 0);
  const { scope } = desk;
  const lines = listing
    ? planOf(listing, "pending").before
    : (await scope.snapshots.text(scope.rules.locate(path), "show")).lines;
  return { text: lines.raw(lines.all).toString() };
}

export async function listTurns(
  desk: Desk,
  { limit }: ParamsOf<"turns">,
): Promise<{ turns: ListedTurn[]; warnings: Warning[] }> {
  const { turns } = desk.ledger;
  const pending = new Map<number | undefined, number>();
  for (const { marks } of (await desk.list("pending")).flatMap(({ changes }) => changes))
    for (const id of new Set(marks.map(({ record }) => turns.of(record!)?.id)))
      pending.set(id, (pending.get(id) ?? 0) + 1);

  const found = turns.all.toReversed().flatMap((turn): ListedTurn | [] => {
    const { id, time, host, prompt, records } = turn;
    const paths = new Set(records.flatMap(({ files }) => files.map(pathAfter)));
    const files = [...paths].filter(desk.shows).map(desk.show).toSorted();
    return files.length > 0
      ? {
          id,
          time: new Date(time).toISOString(),
          host,
          prompt,
          files,
          pending: pending.get(id) ?? 0,
          label: turnLabel(turn),
        }
      : [];
  });
  return { turns: found.slice(0, limit), warnings: desk.warnings() };
}
