import path from "node:path";
import * as z from "zod/mini";
import type { Context } from "../apply/context.ts";
import type { Scope } from "../editors/scope.ts";
import { type AgentChange, changesOf, lastEditOf } from "../history/changes.ts";
import { type AnyEdit, type FileHistory, originOf } from "../history/file.ts";
import type { History } from "../history/history.ts";
import type { Filter } from "../history/hunks.ts";
import { isPending, type NewOperation, operationOf, type Status } from "../history/operation.ts";
import type { Turn } from "../history/turns.ts";
import { statOf } from "../platform/disk-file.ts";
import { checkoutOf } from "../platform/git.ts";
import { isInside, locateName, showPath } from "../platform/paths.ts";
import type { LimitsNote } from "../store/retention.ts";
import type { StoredHistory } from "../store/stored-history.ts";
import { memoized } from "../text/maps.ts";
import { messageOf, Refusal, type Warning } from "../text/refusal.ts";
import { someOf } from "../text/some-of.ts";
import type { WorkingFiles } from "./working-files.ts";

/** One of the person's requests, which no agent has a tool for. Every front end takes it from `requests/table.ts`. */
export interface PersonsRequest<Fields extends z.core.$ZodShape = z.core.$ZodShape, Result extends object = object> {
  /** Besides `checkout`, which every one takes. */
  readonly fields: Fields;
  /** The fields that the command line takes in order, with an optional one in brackets. The others are its flags. */
  readonly operands?: readonly string[];
  /** What to send, for a request that was malformed. */
  readonly usage: string;
  run(review: ReviewContext, params: z.output<z.ZodMiniObject<Fields>>): Promise<Result>;
  /** One line for the person. `how` names the ways to restore and to force, where they are. */
  summary?(result: Result, how: { restore: string; force: string }): string | undefined;
}

/** Only ties the types of the parts together. */
export const personsRequest = <Fields extends z.core.$ZodShape, Result extends object>(
  request: PersonsRequest<Fields, Result>,
): PersonsRequest<Fields, Result> => request;

/** Null is as good as leaving the field out. */
export const optional = <T extends z.ZodMiniType>(schema: T) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );

/** A file as it is now, and what some edits come to in it. */
export interface Listing {
  readonly file: FileHistory;
  /** Where it is, or where it would come back. */
  readonly path: string;
  readonly changes: readonly AgentChange[];
}

export function listingOf(file: FileHistory, changes: readonly AgentChange[]): Listing {
  const event = changes[0]?.event;
  return { file, changes, path: event?.kind === "delete" ? event.was!.path : file.path };
}

/** Which of the agents' edits a request is about. */
export interface Selection {
  readonly filter: Filter;
  /** Set for turns, whose edits count whether or not they were kept. Rising. */
  readonly operations?: readonly number[];
  /** Set if they have been worked out already. */
  readonly listings?: readonly Listing[];
}

export const PENDING: Selection = { filter: isPending };

export interface ReviewParts {
  readonly context: Context;
  readonly scope: Scope;
  readonly stored: StoredHistory;
  readonly files: WorkingFiles;
  /** The editor's own, for a file that it has open. */
  readonly uriOf: (path: string) => string;
  /** Opens the same for another worktree. */
  readonly other: (folder: string) => Promise<ReviewContext>;
  readonly warnings: readonly Warning[];
}

/** What one of the person's requests works with: one worktree, and its repository's history as of now. */
export class ReviewContext {
  readonly context: Context;
  readonly scope: Scope;
  readonly stored: StoredHistory;
  readonly uriOf: ReviewParts["uriOf"];
  readonly other: ReviewParts["other"];
  private readonly parts: ReviewParts;
  private readonly realsOf = memoized((given: string) => locateName(given, this.scope.rules.policy.roots[0]));

  constructor(parts: ReviewParts) {
    this.parts = parts;
    ({ context: this.context, scope: this.scope, stored: this.stored, uriOf: this.uriOf, other: this.other } = parts);
  }

  get history(): History {
    return this.stored.history;
  }

  get top(): string {
    return this.stored.log.worktree.top;
  }

  /** From the first root, also where that leads upward within the worktree. It can be sent back as it is. */
  show = (real: string): string => {
    const [root] = this.scope.rules.policy.roots;
    const isAbove = root !== undefined && !isInside(real, root) && isInside(root, this.top) && isInside(real, this.top);
    return isAbove ? path.relative(root, real).replaceAll(path.sep, "/") : showPath(real, root);
  };

  /** As git names it, for a patch or a description, which is not read in the person's folder. */
  showFromTop = (real: string): string => {
    const [root] = this.scope.rules.policy.roots;
    return showPath(real, checkoutOf(root ?? this.top)?.top ?? root);
  };

  shows = (real: string): boolean => this.scope.rules.allows(real);

  /** Whether a path that the person gave is this file, or a folder above it. */
  names = (given: string, real: string): boolean => this.realsOf(given).some((name) => isInside(real, name));

  exists = (given: string): boolean =>
    this.realsOf(given).some((real) => statOf(real)) || this.knownPaths().some((real) => this.names(given, real));

  turnOf(file: FileHistory, change: Pick<AgentChange, "edits">): Turn | undefined {
    return this.history.turns.get(originOf(file, lastEditOf(change)).turn);
  }

  /** The turns that changed something here, newest first. A worktree that is gone has left its turns to the others. */
  *turns(): Generator<Turn> {
    const { worktreeId, worktrees } = this.stored.log;
    const isHere = (id: string): boolean => id === worktreeId || !this.parts.files.isLiving(id, worktrees[id]);
    for (const turn of this.history.turns.newestFirst())
      if (turn.worktrees.some(isHere) && turn.files.some((file) => this.shows(file.path))) yield turn;
  }

  turn(id: number | "last"): Turn {
    const turn: Turn | undefined = id === "last" ? this.turns().next().value : this.history.turns.get(id);
    if (turn?.files.some((file) => this.shows(file.path))) return turn;
    throw new Refusal("E_NOT_FOUND", `There is no ${id === "last" ? "turn" : `turn ${id}`} in this repository.`);
  }

  /** What the turns did and the text still holds. With `all`, also what has since been reverted or is away. */
  ofTurns(turns: readonly Turn[], { all = false } = {}): Selection {
    const ids = new Set(turns.flatMap(({ operations }) => operations.map(({ id }) => id)));
    const filter = ({ id, dormant }: AnyEdit): boolean => ids.has(operationOf(id)) && (all || !dormant);
    return { filter, operations: [...ids].toSorted((a, b) => a - b) };
  }

  /** By path, and a deleted file before the one that took its name. `within` has files and folders, or else it is all. */
  async list({ filter, operations, listings }: Selection = PENDING, within?: readonly string[]): Promise<Listing[]> {
    const isNamed = (real: string): boolean => within?.some((given) => this.names(given, real)) ?? true;
    if (listings) return listings.filter((listing) => isNamed(listing.path));
    const isWanted = (real: string): boolean => this.shows(real) && (isNamed(real) || !this.parts.files.exists(real));
    const { files } = this.parts;
    const replay =
      operations && this.stored.replay(operations, { turns: this.history.turns.byOperation(operations[0]!) });
    const found = replay
      ? await files.see(replay.history, [...replay.paths].filter(isWanted), this.scope)
      : await files.current(isWanted, this.scope);
    const rank = ({ file }: Listing): number => Number(file.side !== undefined);
    return found
      .map((file) => listingOf(file, filter === isPending ? files.pendingIn(file) : changesOf(file, filter)))
      .filter((listing) => listing.changes.length > 0 && isNamed(listing.path))
      .toSorted((a, b) => (a.path === b.path ? rank(a) - rank(b) : a.path < b.path ? -1 : 1));
  }

  /** The history of one file as it is now, whether or not anything in it is left to review. */
  async fileAt(real: string): Promise<FileHistory | undefined> {
    await this.list(PENDING, [real]);
    return (await this.filesAt([real])).find(({ side }) => side);
  }

  /** What has been committed since the last `list` is not yet known to these. */
  filesAt(paths: readonly string[]): Promise<FileHistory[]> {
    return this.parts.files.see(this.history, paths, this.scope);
  }

  /** Every file that agents have changed, however long ago. */
  knownPaths(): string[] {
    return [...this.history.state.files.keys()].map((name) => this.stored.log.pathNamed(name)).filter(this.shows);
  }

  /** For what changes no file. */
  record(operation: NewOperation): number {
    try {
      const id = this.stored.log.append(operation);
      this.stored.catchUp();
      return id;
    } catch (error) {
      throw new Refusal("E_IO", `The history cannot be written: ${messageOf(error)}`);
    }
  }

  /** Why the list may lack something. */
  warnings(): Warning[] {
    const { log, firstUnknown } = this.stored;
    const { lost } = this.history.state;
    const messages = [
      lost.length > 0 &&
        `Damaged in the history, and passed over: ${someOf(
          lost.map((id) => log.store.pathOf(id)),
          3,
        )}.`,
      firstUnknown && "A newer release has written to this repository's history. Update hashline-lsp to see it all.",
      log.store.note<LimitsNote>("limits")?.isFull &&
        "Unreviewed changes fill logMegabytes, so new changes to large files cannot be reverted. Review some, or raise it.",
    ];
    return [
      ...this.parts.warnings,
      ...messages.flatMap((message) => (message ? { code: "W_LOG_INCOMPLETE" as const, message } : [])),
    ];
  }
}

export const stateOf = (change: AgentChange): Status["review"] => lastEditOf(change).review;

export const isUncertain = ({ file }: Listing, { edits }: AgentChange): boolean =>
  edits.some((edit) => originOf(file, edit).isUncertain);
