import path from "node:path";
import { type FileChange, isAgents, type NewOperation, pathAfter, pathBefore } from "../history/operation.ts";
import { tryTo } from "../platform/system-error.ts";
import { MEGABYTE } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { getOrMake, groupBy, memoized } from "../text/maps.ts";
import { planNothing } from "../text/plan.ts";
import { messageOf } from "../text/refusal.ts";
import { joinTurn } from "./join-turn.ts";
import { OperationLog, type Staged } from "./operation-log.ts";
import { noteRenamesBefore } from "./renames.ts";
import type { LimitsNote } from "./retention.ts";
import { StoredHistory } from "./stored-history.ts";
import { type Worktree, worktreeOf } from "./worktree.ts";

/** An operation that has been prepared for changes which have not landed yet. It never throws. */
export interface Draft {
  /** Why it could not be written. */
  readonly problem: string | undefined;
  flush(): Promise<unknown>;
  /** Adds it to the history. Returns why it could not, if so. */
  publish(): string | undefined;
  /** Call this in any case. */
  release(): void;
}

export interface HistoriesParts {
  /** The folders of the workspace. One that is in no repository has a history of its own. */
  readonly roots: () => readonly string[];
  /** Whether the person has denied a file of the worktree to any host, so that its text is never stored. */
  readonly isDenied: (worktree: Worktree, real: string) => boolean;
  readonly locate?: typeof worktreeOf;
}

/** A history that unreviewed work has filled takes no new text that is larger. */
const MOST_BYTES_WHEN_FULL = MEGABYTE;

/** The histories that one process uses. Each change goes to that of its file's repository. */
export class Histories {
  private readonly parts: HistoriesParts;
  private readonly known = new Map<string, StoredHistory>();

  constructor(parts: HistoriesParts) {
    this.parts = parts;
  }

  /** The history of what is in a real folder. */
  of(folder: string): StoredHistory {
    const { roots, locate = worktreeOf } = this.parts;
    return this.at(locate(folder, roots()));
  }

  at(worktree: Worktree): StoredHistory {
    const key = `${worktree.top}\0${worktree.storeFolder}`;
    return getOrMake(this.known, key, () => new StoredHistory(new OperationLog(worktree)));
  }

  /** Those of the roots, and any other that this process has used. */
  get all(): StoredHistory[] {
    const own = this.parts.roots().map((root) => this.of(root));
    return [...new Set([...own, ...this.known.values()])];
  }

  /** An edit must land whether or not it can be stored. */
  draft(operation: NewOperation, options: { isBatch?: boolean } = {}): Draft {
    const { action } = operation;
    const staged: Staged[] = [];
    let problem: string | undefined;
    const note = (error: unknown): void => void (problem ??= messageOf(error));
    try {
      for (const [stored, files] of this.split(operation.files)) {
        const { log } = stored;
        const kept = isAgents(action) ? this.withoutForbiddenText(log, files) : files;
        if (isAgents(action)) tryTo(() => joinTurn(log, action.by));
        if (isAgents(action)) tryTo(() => noteRenamesBefore(stored, kept));
        staged.push(log.stage({ ...operation, files: kept }, options));
      }
    } catch (error) {
      note(error);
    }
    return {
      problem,
      flush: () => Promise.all(staged.map((each) => each.flush().catch(note))),
      publish() {
        try {
          for (const each of staged) each.publish();
        } catch (error) {
          note(error);
        }
        return problem;
      },
      release: () => staged.forEach((each) => each.release()),
    };
  }

  /** Returns why it could not be stored, if so. */
  append(operation: NewOperation): string | undefined {
    const draft = this.draft(operation);
    try {
      return draft.publish();
    } finally {
      draft.release();
    }
  }

  private split(files: readonly FileChange[]): Map<StoredHistory, FileChange[]> {
    const historyOf = memoized((folder: string) => this.of(folder));
    return groupBy(files, (file) => historyOf(path.dirname(pathAfter(file))));
  }

  /** A change whose text may not be stored is still listed, as one that cannot be reverted. */
  withoutForbiddenText({ store, worktree }: OperationLog, files: readonly FileChange[]): FileChange[] {
    const isLarge = ({ plan }: FileChange): boolean =>
      Math.max(plan.before.bytes.length, plan.after.bytes.length) > MOST_BYTES_WHEN_FULL;
    const isFull = files.some(isLarge) && store.note<LimitsNote>("limits")?.isFull;
    return files.map((file) =>
      (isFull && isLarge(file)) ||
      [pathBefore(file), pathAfter(file)].some((real) => this.parts.isDenied(worktree, real))
        ? { ...file, plan: planNothing(Lines.EMPTY), irreversible: true }
        : file,
    );
  }
}
