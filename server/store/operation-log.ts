import fs from "node:fs";
import path from "node:path";
import { movesAmong } from "../history/moves.ts";
import {
  type FileChange,
  type NewOperation,
  type Operation,
  pathAfter,
  pathBefore,
  REMOVED_WORKTREE,
} from "../history/operation.ts";
import { checkoutFinder, headOf } from "../platform/git.ts";
import { framed, unframed } from "../platform/json-file.ts";
import { isInside, relativeTo } from "../platform/paths.ts";
import { isMissing } from "../platform/system-error.ts";
import { Lines } from "../text/lines.ts";
import { memoized } from "../text/maps.ts";
import { planBetween } from "../text/plan-between.ts";
import { addsUp, type Plan } from "../text/plan.ts";
import type { Hunk } from "../text/span.ts";
import { HISTORY_FORMAT, Store } from "./store.ts";
import { type StoredText, Texts } from "./texts.ts";
import { type Worktree, noteHome, worktreeIdOf } from "./worktree.ts";

/** An operation as it is written. */
export interface StoredOperation extends Omit<Operation, "id" | "files"> {
  readonly files: readonly StoredChange[];
  /** What its new blobs take on disk. */
  readonly blobBytes: number;
  /** It has more steps, here or in another repository, than the one that is whole or did not happen. */
  readonly isBatch?: boolean;
  /** The id before its own, where those between were never given out. */
  readonly follows?: number;
}

export interface StoredChange extends Omit<FileChange, "plan"> {
  /** Four numbers a hunk: its start and end before, and after. */
  readonly hunks: readonly number[];
  /** Missing once the person has denied the file. */
  readonly texts?: { readonly before: StoredText; readonly after: StoredText };
}

/** An operation that is written, but has no id yet. Should its process die, this is what recovery finds. */
export interface Staged {
  /** Resolves once it would outlast a power cut. */
  flush(): Promise<void>;
  publish(): number;
  /** Call this in any case. */
  release(): void;
}

/**
 * A repository's operations, as one of its worktrees sees them. Paths are stored from the top, and are read as the
 * paths of this worktree, whichever one they came from. Writing does not read the history.
 */
export class OperationLog {
  readonly worktree: Worktree;
  readonly store: Store;
  readonly texts: Texts;

  constructor(worktree: Worktree) {
    this.worktree = worktree;
    this.store = new Store(worktree.storeFolder);
    this.texts = new Texts(worktree.storeFolder);
  }

  get worktreeId(): string {
    return worktreeIdOf(this.worktree) ?? REMOVED_WORKTREE;
  }

  /** Where each of the repository's worktrees was when it last had an operation, by its id. */
  get worktrees(): Record<string, string> {
    return this.store.note("worktrees") ?? {};
  }

  append(operation: NewOperation): number {
    const staged = this.stage(operation);
    try {
      return staged.publish();
    } finally {
      staged.release();
    }
  }

  /** Makes the store, and notes where this worktree is. */
  prepare(): void {
    const { store, worktreeId, worktrees, worktree } = this;
    if (worktrees[worktreeId] === worktree.top && store.exists) return;
    store.prepare();
    noteHome(worktree);
    store.putNote("worktrees", { ...worktrees, [worktreeId]: worktree.top });
  }

  stage(operation: NewOperation, { isBatch = false } = {}): Staged {
    const { store, worktreeId } = this;
    this.prepare();
    const stored = this.encode({ ...operation, time: Date.now(), worktree: worktreeId });
    const lock = store.stage(this.serialize({ ...stored, isBatch: isBatch || undefined }));
    return { flush: () => lock.flush(), publish: () => store.publish(lock.path), release: () => lock.release() };
  }

  /** Stores its texts, and adds what only this moment can tell. */
  encode({ files, ...operation }: Omit<Operation, "id">): StoredOperation {
    const { blobs } = this.texts;
    const { written } = blobs;
    const [checkoutOf, headIn] = [checkoutFinder(), memoized(headOf)];
    const plans = files.map(({ plan }) => (addsUp(plan) ? plan : planBetween(plan.before, plan.after)));
    const moves = operation.action.kind === "edit" ? movesAmong(plans) : [];
    const changes = files.map((file, i): StoredChange => {
      const { plan: _, ...change } = file;
      return {
        ...change,
        moves: moves[i],
        base: "base" in change ? change.base : headIn(checkoutOf(path.dirname(pathAfter(change)))),
        hunks: plans[i]!.hunks.flatMap(({ before, after }) => [before.start, before.end, after.start, after.end]),
        texts: this.texts.storePlan(this.nameOf(pathBefore(change)), this.nameOf(pathAfter(change)), plans[i]!),
      };
    });
    return { ...operation, files: changes, blobBytes: blobs.written - written };
  }

  serialize(operation: StoredOperation): string {
    return framed(HISTORY_FORMAT, this.toJson(operation));
  }

  readFile(file: string): StoredOperation | "dropped" | "damaged" | "newer" {
    try {
      const found = unframed(fs.readFileSync(file, "utf8"), HISTORY_FORMAT);
      return typeof found === "object" ? this.fromJson(found.json) : found;
    } catch (error) {
      return isMissing(error) ? "dropped" : "damaged";
    }
  }

  /** Nothing if it has been dropped, or cannot be read. */
  read(id: number): Operation | undefined {
    const stored = this.readFile(this.store.pathOf(id));
    return typeof stored === "object" ? this.decode(id, stored) : undefined;
  }

  /** It stops at the first that has been dropped. */
  *newestFirst(): Generator<Operation> {
    this.store.checkPrivate();
    for (let id = this.store.newest(); id > 0;) {
      const stored = this.readFile(this.store.pathOf(id));
      if (stored === "dropped") return;
      if (typeof stored === "object") yield this.decode(id, stored);
      id = (typeof stored === "object" ? stored.follows : undefined) ?? id - 1;
    }
  }

  decode(id: number, { files, ...operation }: StoredOperation): Operation {
    const planOf = ({ hunks: numbers, texts }: StoredChange): Plan => {
      const load = (side: "before" | "after"): Lines =>
        (loaded[side] ??= texts
          ? this.texts.load(texts[side], side === "after" ? () => load("before") : undefined)
          : Lines.EMPTY);
      const loaded: { before?: Lines; after?: Lines } = {};
      return {
        hunks: hunksFrom(numbers),
        get before() {
          return load("before");
        },
        get after() {
          return load("after");
        },
      };
    };
    const changes = files.map((file): FileChange => {
      const { hunks: _, texts, ...change } = file;
      return { ...change, isPurged: texts ? undefined : true, plan: planOf(file) };
    });
    return { ...operation, id, files: changes };
  }

  /** From the top, with forward slashes. */
  nameOf(real: string): string {
    return isInside(real, this.worktree.top) ? relativeTo(this.worktree.top, real) : real;
  }

  pathNamed(name: string): string {
    return path.resolve(this.worktree.top, name);
  }

  toJson(value: unknown, other: (value: unknown) => unknown = (each) => each): string {
    return JSON.stringify(value, (key, each) => withPaths(key, each, (real) => this.nameOf(real)) ?? other(each));
  }

  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- A digest vouches for the type.
  fromJson<T>(json: string): T {
    return JSON.parse(json, (key, each) => withPaths(key, each, (name) => this.pathNamed(name)) ?? each);
  }
}

export const hunksFrom = (numbers: readonly number[]): Hunk[] =>
  Array.from({ length: numbers.length / 4 }, (_, i) => ({
    before: { start: numbers[4 * i]!, end: numbers[4 * i + 1]! },
    after: { start: numbers[4 * i + 2]!, end: numbers[4 * i + 3]! },
  }));

const PATH_KEYS = new Set(["path", "newFolder", "privateFolder"]);

function withPaths(key: string, value: unknown, convert: (path: string) => string): string | string[] | undefined {
  if (typeof value === "string") return PATH_KEYS.has(key) ? convert(value) : undefined;
  return key === "donors" && Array.isArray(value) ? value.map(convert) : undefined;
}
