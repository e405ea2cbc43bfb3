import path from "node:path";
import { movesAmong } from "../history/moves.ts";
import { type Act, type ChangeRecord, type FileChange, pathAfter, recorded } from "../history/record.ts";
import { checkoutOf, headOf } from "../platform/git.ts";
import { MEGABYTE } from "../text/limits.ts";
import { planBetween } from "../text/plan-between.ts";
import { addsUp } from "../text/plan.ts";
import { messageOf } from "../text/refusal.ts";
import { Reader } from "./reader.ts";
import type { Store } from "./store.ts";
import { type Staged, Writer } from "./writer.ts";

/** A record that has been prepared for changes which have not landed yet. */
export interface Draft {
  /** Why it could not be written. */
  readonly problem: string | undefined;
  /** Adds it to the log. Returns why only this process will know of it, if so. */
  publish(): string | undefined;
  /** Call this in any case. */
  release(): void;
}

/** Records that could not be stored have ids from here, which no log reaches. */
const FIRST_UNSTORED_ID = 800_000_000;
const MOST_UNSTORED_BYTES = 128 * MEGABYTE;

/** The log that all processes share, as one of them sees it. Writing to it does not read it. */
export class ChangeLog {
  /** Without one, the log is this process's alone. */
  readonly store: Store | undefined;
  /** Why the log could not be read, as of the last `records`. */
  problem: string | undefined;
  /** What this process has added since the log's size was last checked. */
  added: { id: number; bytes: number }[] = [];
  /** Of the record that this process added last. */
  lastId = 0;
  private readonly roots: () => readonly string[];
  private readonly writer: Writer | undefined;
  private reader: Reader | undefined;
  private known: ChangeRecord[] = [];
  /** Each with its size, and the stored record that it follows. */
  private unstored: { record: ChangeRecord; bytes: number; after: number }[] = [];
  private nextUnstoredId = FIRST_UNSTORED_ID;

  constructor(store: Store | undefined, roots: () => readonly string[]) {
    this.store = store;
    this.roots = roots;
    this.writer = store && new Writer(store);
  }

  /** Catches up, and gives all records, oldest first. It is the same list for as long as records are only added. */
  records(): readonly ChangeRecord[] {
    this.problem = undefined;
    try {
      if (this.store) this.readOn(this.store);
    } catch (error) {
      this.problem = messageOf(error);
    }
    return this.known;
  }

  /** As of the last `records`. */
  get reading(): Reader | undefined {
    return this.reader;
  }

  /** Never throws: an edit must land whether or not it can be logged. */
  draft(act: Act, given: readonly FileChange[], options = { flush: false }): Draft {
    let [changes, staged, problem]: [readonly FileChange[], Staged?, string?] = [given];
    try {
      changes = completed(act, given);
      staged = this.writer?.stage(act, changes, this.roots(), options);
    } catch (error) {
      problem = messageOf(error);
    }
    return {
      problem,
      publish: () => {
        try {
          if (staged) {
            this.added.push(staged.publish());
            this.lastId = this.added.at(-1)!.id;
            return undefined;
          }
        } catch (error) {
          problem = messageOf(error);
        }
        this.keepInMemory(act, changes);
        return problem;
      },
      release: () => staged?.release(),
    };
  }

  /** Returns why only this process will know of the record, if so. */
  append(act: Act, changes: readonly FileChange[]): string | undefined {
    const draft = this.draft(act, changes);
    try {
      return draft.publish();
    } finally {
      draft.release();
    }
  }

  private readOn(store: Store): void {
    const roots = this.roots();
    const added = this.reader?.roots === roots ? this.reader.readOn() : undefined;
    if (added && !added.some(({ act }) => act.kind === "drop")) {
      for (const record of added) this.known.push(record);
      return;
    }
    const reader = new Reader(store, roots);
    const all = reader.readOn()!;
    // The process that dropped them may have died before it deleted them.
    const dropped = new Set(all.flatMap(({ act }) => (act.kind === "drop" ? act.records : [])));
    const placed = [
      ...all.filter(({ id }) => !dropped.has(id)).map((record) => ({ record, after: record.id })),
      ...this.unstored,
    ];
    this.reader = reader;
    this.known = placed.toSorted((a, b) => a.after - b.after).map(({ record }) => record);
  }

  private keepInMemory(act: Act, changes: readonly FileChange[]): void {
    const after = this.records().findLast(({ id }) => id < FIRST_UNSTORED_ID)?.id ?? 0;
    const record = { id: this.nextUnstoredId++, time: Date.now(), act, files: changes.map(recorded) };
    const bytes = changes.reduce((sum, { plan }) => sum + plan.before.bytes.length + plan.after.bytes.length, 1024);
    this.unstored.push({ record, bytes, after });
    this.known.push(record);
    this.lastId = record.id;
    for (let held = this.unstored.reduce((sum, each) => sum + each.bytes, 0); held > MOST_UNSTORED_BYTES;) {
      const oldest = this.unstored.shift()!;
      held -= oldest.bytes;
      this.known = this.known.filter((each) => each !== oldest.record);
    }
  }
}

/** Adds what only this moment can tell. */
function completed(act: Act, changes: readonly FileChange[]): FileChange[] {
  const plans = changes.map(({ plan }) => (addsUp(plan) ? plan : planBetween(plan.before, plan.after)));
  const moves = act.kind === "edit" ? movesAmong(plans) : [];
  const heads = new Map<string, string | undefined>();
  return changes.map((change, i) => {
    const folder = path.dirname(pathAfter(change));
    if (!heads.has(folder)) heads.set(folder, headOf(checkoutOf(folder)));
    return { ...change, plan: plans[i]!, moves: moves[i], head: change.head ?? heads.get(folder) };
  });
}
