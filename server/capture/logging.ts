import { newEdit } from "../apply/transaction.ts";
import { maskSecrets } from "../text/secret-shapes.ts";
import type { FileHistory } from "../history/file.ts";
import { type FileChange, isRename, pathAfter, pathBefore, type StatusChange } from "../history/operation.ts";
import { byCheckout, gitLines } from "../platform/git.ts";
import { isInside } from "../platform/paths.ts";
import { tryTo } from "../platform/system-error.ts";
import { OperationLog } from "../store/operation-log.ts";
import type { Histories } from "../store/histories.ts";
import { joinTurn } from "../store/join-turn.ts";
import { noteRenamesBefore } from "../store/renames.ts";
import type { StoredHistory } from "../store/stored-history.ts";
import type { Worktree } from "../store/worktree.ts";
import { agentsCommits, type Attributed, attribute, droppedWork, earlierReviews } from "./authorship.ts";
import { GitMoves } from "./drawn-on.ts";
import type { KnownWrite } from "./file-changes.ts";
import type { Finding } from "./findings.ts";
import type { GitState } from "./git-state.ts";
import { arrivalsUndone, workLeftBehind } from "./unseen-work.ts";

/** What a command or a host's edit tool did to one worktree, whatever git had to do with it. */
export interface CommandChanges extends Pick<Finding, "by" | "command" | "worktree" | "git" | "allChanged" | "since"> {
  readonly certain: readonly FileChange[];
  readonly uncertain: readonly FileChange[];
}

const LONGEST_COMMAND = 2000;

/** Puts it in the history, and gives what the person should be told. It throws if the history cannot be written. */
export function logCommand(histories: Histories, found: CommandChanges): string[] {
  const { by, command = "", worktree, certain, uncertain, allChanged, since } = found;
  const stored = histories.at(worktree);
  const moves = found.git.flatMap(({ checkout, before, after }) =>
    after ? new GitMoves(checkout, before ?? startOf(checkout, after), after, { command, since }) : [],
  );
  const moved = moves.filter(({ before, after }) => before.stamp !== after.stamp);
  const note = (statusesOf: (files: FileHistory[], each: GitMoves) => StatusChange[]): void => {
    const statuses = moved.flatMap((each) => statusesOf(openFilesOf(stored, each), each));
    if (statuses.length > 0) stored.log.append({ action: { kind: "observe" }, files: [], statuses });
  };

  const allowed = (files: readonly FileChange[]): FileChange[] => histories.withoutForbiddenText(stored.log, files);
  const logEdit = (files: readonly FileChange[], isUncertain?: true): void => {
    if (files.length === 0) return;
    const shown = maskSecrets(command.slice(0, 10 * LONGEST_COMMAND)).slice(0, LONGEST_COMMAND);
    const action = {
      ...newEdit({ author: by }),
      isWatched: true as const,
      isUncertain,
      command: shown.toWellFormed() || undefined,
    };
    joinTurn(stored.log, by);
    stored.log.append({ action, files });
  };

  tryTo(() => noteRenamesBefore(stored, allowed([...certain, ...uncertain])));
  note((files, each) => earlierReviews(files, each, stored.trees));
  // Without its text, nothing could tell when such work is checked out.
  for (const files of moved.flatMap((each) =>
    workLeftBehind(each, [...certain, ...uncertain], allChanged, stored.trees),
  ))
    logEdit(allowed(files).filter(({ irreversible }) => !irreversible));
  const undone = moved.flatMap((each) => arrivalsUndone(each, found, stored.trees));
  for (const changes of [certain, uncertain]) {
    const steps = [...attributeAll(changes, moves, found, stored), ...(changes === certain ? undone : [])];
    // The history follows only the files that agents have written in.
    const arrived = steps.flatMap((step) => step.arrived ?? []);
    const history = arrived.length > 0 ? stored.catchUp() : undefined;
    // One that an agent made is not the old file under a new name, however alike they are.
    const isOtherFile = (real: string): boolean =>
      history!.at(real).some(({ entryEdits }) => entryEdits.some(({ from }) => !from));
    const known = arrived.filter(
      (change) => history!.at(pathBefore(change)).length > 0 && !(isRename(change) && isOtherFile(pathAfter(change))),
    );
    if (known.length > 0) stored.log.append({ action: { kind: "observe" }, files: known });
    logEdit(allowed(steps.flatMap((step) => step.own ?? [])), changes === uncertain || undefined);
  }
  note((files, each) => agentsCommits(files, each, stored.trees, command));
  const changed = new Set([...certain, ...uncertain].flatMap((change) => [pathBefore(change), pathAfter(change)]));
  return moved.flatMap((each) => droppedWork(each, changed));
}

/** A checkout that the command made began at the oldest commit that its `HEAD` has been on, unless it made that too. */
function startOf(checkout: GitMoves["checkout"], { refs }: GitState): GitState {
  const oldest = gitLines(checkout, ["log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--"])?.at(-1);
  const head = /^(\w+) (?!commit)/.exec(oldest ?? "")?.[1];
  const others = Object.entries(refs).filter(([name]) => !name.startsWith("refs/heads/"));
  return { stamp: "", head, refs: Object.fromEntries(others), stashes: [], incoming: [] };
}

function heldBy<T>({ checkout }: GitMoves, items: readonly T[], fileOf: (item: T) => string): T[] {
  return byCheckout(items, fileOf).find(([{ top }]) => top === checkout.top)?.[1] ?? [];
}

function openFilesOf(stored: StoredHistory, moves: GitMoves): FileHistory[] {
  const history = stored.catchUp();
  return heldBy(moves, [...history.state.open], (real) => real).flatMap((real) => history.at(real));
}

/** In the order given, since a name must be freed before it is taken. */
function attributeAll(
  changes: readonly FileChange[],
  moves: readonly GitMoves[],
  { git }: CommandChanges,
  { trees }: StoredHistory,
): Attributed[] {
  const steps = new Map<FileChange, Attributed>();
  for (const each of moves) {
    const own = heldBy(each, changes, pathAfter);
    for (const [i, step] of attribute(own, each, trees).entries()) steps.set(own[i]!, step);
  }
  const lastHeadOf = (real: string): string | undefined =>
    git.findLast(({ checkout, after }) => !after && isInside(real, checkout.top))?.before?.head;
  return changes.map((change) => {
    const base = lastHeadOf(pathBefore(change));
    return steps.get(change) ?? { own: base ? { ...change, base } : change };
  });
}

/** What our own tools, reverts and the hosts' edit tools have put on disk from this date on, oldest first. */
export function writesSince(worktree: Worktree, date: number): KnownWrite[] {
  const log = new OperationLog(worktree);
  const writes: KnownWrite[][] = [];
  for (const { time, action, files, worktree: id } of log.newestFirst()) {
    if (time < date - LONGEST_STAGING_MS) break;
    if (time >= date && id === log.worktreeId && action.kind !== "observe" && action.kind !== "clash")
      writes.push(files.flatMap((file) => writesOf(file, time)));
  }
  return writes.toReversed().flat();
}

/** An operation has the time at which it was staged, so times need not rise with the ids. */
const LONGEST_STAGING_MS = 5000;

function writesOf({ from, to, target, plan, irreversible }: FileChange, time: number): KnownWrite[] {
  const isMoved = from && from.path !== to?.path;
  if (target !== "disk" && !isMoved) return [];
  const after =
    to?.linkTarget === undefined
      ? {
          mode: to?.mode === undefined ? undefined : 0o100000 | to.mode,
          bytes: irreversible ? undefined : plan.after.bytes,
        }
      : { mode: 0o120777, bytes: Buffer.from(to.linkTarget) };
  return [
    ...(isMoved ? [{ path: from.path, time, after: undefined }] : []),
    ...(to ? [{ path: to.path, time, before: from && !irreversible ? plan.before.bytes : undefined, after }] : []),
  ];
}
