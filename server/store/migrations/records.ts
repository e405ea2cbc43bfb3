import fs from "node:fs";
import path from "node:path";
import { reviewing } from "../../history/changes.ts";
import type { FileHistory } from "../../history/file.ts";
import type { Filter } from "../../history/hunks.ts";
import {
  type Action,
  type FileChange,
  isPending,
  isRename,
  type NewOperation,
  operationOf,
  pathAfter,
  pathBefore,
  type StatusChange,
  statusesBefore,
} from "../../history/operation.ts";
import { seenAs } from "../../history/settle.ts";
import { FileLock } from "../../platform/file-lock.ts";
import { checkoutOf, headOf } from "../../platform/git.ts";
import { writePrivateFile } from "../../platform/json-file.ts";
import { Lines } from "../../text/lines.ts";
import { planNothing } from "../../text/plan.ts";
import { maskSecrets } from "../../text/secret-shapes.ts";
import { OperationLog, type StoredOperation } from "../operation-log.ts";
import { StoredHistory } from "../stored-history.ts";
import type { Worktree } from "../worktree.ts";
import type { OldChange, OldLog, OldRecord } from "./old-log.ts";
import { chosenIds, Commits, type Judged } from "./reviews.ts";

/** An operation that was a record says which, so that an import that was cut off can go on. */
interface Imported extends StoredOperation {
  readonly record?: number;
}

/** Format 1 gave each record this many ids for its files and lines. */
const OLD_IDS_A_RECORD = 10_000_000;

/** Replays old records into one worktree's history. Each keeps its id, unless the history is past that already. */
export class RecordImporter {
  /** The operation that each record became. */
  readonly ids: Map<number, number> = new Map();
  private readonly old: OldLog;
  private readonly stored: StoredHistory;
  private readonly commits: Commits;
  private readonly paths: ReadonlySet<string>;
  private readonly records = new Map<number, number>();
  private readonly byKey = new Map<string, number[]>();
  /** The commit against which each path was last judged. */
  private readonly heads = new Map<string, string | undefined>();

  /** `records` are all that it will be given, with their paths as they are now. */
  constructor(old: OldLog, worktree: Worktree, records: readonly OldRecord[], agentsCommits: ReadonlySet<string>) {
    this.old = old;
    this.stored = new StoredHistory(new OperationLog(worktree));
    this.commits = new Commits(agentsCommits, this.stored.trees);
    const { log, trees } = this.stored;
    this.paths = new Set(records.flatMap(({ files }) => files.flatMap((each) => [pathBefore(each), pathAfter(each)])));
    log.prepare();
    // An old process that went on after an import began its ids afresh, so the time must match too.
    const times = new Map(records.map(({ id, time }) => [id, time]));
    for (const id of log.store.ids()) {
      const found: Imported | string = log.readFile(log.store.pathOf(id));
      if (typeof found === "string" || found.record === undefined || times.get(found.record) !== found.time) continue;
      if (found.worktree === log.worktreeId || ("by" in found.action && found.files.length === 0))
        this.learn(found.record, id, found.action);
    }
    trees.fetch(records.flatMap(({ files }) => files.map((change) => [change.head, pathBefore(change)] as const)));
  }

  add(record: OldRecord): void {
    if (this.ids.has(record.id)) return;
    const { log } = this.stored;
    const operation = this.operationOf(record);
    if (record.id === Infinity) {
      const { files } = operation;
      const isBatch = files.length > 1 || files.some((each) => isRename(each) && each.plan.hunks.length > 0);
      return stageAsInterrupted(log, path.basename(record.name), operation, isBatch);
    }
    const encoded = log.encode({ ...operation, time: record.time, worktree: log.worktreeId });
    const follows = this.skipTo(record.id);
    // Under a name that recovery passes over, or a kill here would have it added twice.
    const file = path.join(log.store.stagingFolder, "import.tmp");
    writePrivateFile(file, log.serialize({ ...encoded, follows, record: record.id } as Imported));
    this.learn(record.id, log.store.publish(file), operation.action);
    fs.rmSync(file);
  }

  /** Nothing tells whose a damaged record was, so each history reports it. */
  addDamaged(id: number): void {
    const { store } = this.stored.log;
    if (store.newest() >= id) return;
    this.skipTo(id);
    writePrivateFile(store.pathOf(id), "");
  }

  /** Judges what was committed after the last record, and writes a checkpoint. */
  async finish(): Promise<void> {
    const { stored } = this;
    const history = stored.catchUp();
    const tips = new Map<string, string[]>();
    const statuses = [...this.paths].flatMap((real) => {
      const checkout = checkoutOf(path.dirname(real));
      if (!checkout) return [];
      if (!tips.has(checkout.top)) tips.set(checkout.top, this.commits.agentsBranchesIn(checkout));
      const heads = [...tips.get(checkout.top)!, headOf(checkout)];
      return history.at(real).flatMap((file) => this.judged(file, heads).statuses);
    });
    if (statuses.length > 0) stored.log.append({ action: { kind: "observe" }, files: [], statuses });
    const lock = await FileLock.acquire(path.join(stored.log.store.folder, "lock"));
    try {
      stored.catchUp();
      stored.save();
    } finally {
      lock.release();
    }
  }

  /** Gives the newest id, if that leaves a gap after it. */
  private skipTo(id: number): number | undefined {
    const { store } = this.stored.log;
    const newest = store.newest();
    if (newest < id - 1) store.putNote("floor", { upTo: id - 1 });
    return newest < id - 1 ? newest : undefined;
  }

  private learn(record: number, id: number, action: Action): void {
    this.ids.set(record, id);
    this.records.set(id, record);
    if ("count" in action) this.byKey.set(action.key, [...(this.byKey.get(action.key) ?? []), id]);
  }

  private operationOf({ act, files: changes }: OldRecord): NewOperation {
    const files = changes.map((change) => this.changeOf(change));
    if (act.kind === "keep" || act.kind === "revert") {
      const takes = act.takes && new Set(act.takes);
      const filter: Filter = takes ? (edit) => takes.has(this.recordOf(edit)) && !edit.dormant : isPending;
      const chosen = files.map((change, i) => this.chosenIn(change, changes[i]!, filter));
      const action = { kind: act.kind, key: act.action, count: act.count };
      if (act.kind === "keep")
        return { action, files: [], statuses: chosen.flatMap((each) => (each ? reviewing(...each, "kept") : [])) };
      const revertsOf = (i: number): FileChange["reverts"] =>
        chosen[i] && { path: chosen[i][0].path, ids: chosen[i][1] };
      return { action, files: files.map((change, i) => ({ ...change, reverts: revertsOf(i) })) };
    }
    const known = files.filter(({ irreversible, to }) => to && !irreversible);
    const statuses = files.flatMap((change) => this.committedBefore(change));
    switch (act.kind) {
      case "edit":
        return { action: act, files, statuses };
      case "undo": {
        const undone = this.old.records.find(({ id }) => id === act.takes[0])?.act;
        const editId = undone?.kind === "edit" ? undone.editId : "";
        return { action: { kind: "undo", by: act.by, editId }, files, statuses };
      }
      case "restore": {
        const action = { kind: "restore", key: act.action } as const;
        const { log } = this.stored;
        const own = (this.byKey.get(act.action) ?? []).flatMap((id) => log.read(id) ?? []);
        return { action, files, statuses: [...statuses, ...statusesBefore(own, log.newestFirst())] };
      }
      case "prompt":
        return { action: { kind: "prompt", by: act.by, prompt: maskSecrets(act.prompt) }, files };
      default:
        return { action: { kind: "observe" }, files: known, statuses };
    }
  }

  /** One whose text is lost is still listed, as a change that cannot be reverted. */
  private changeOf(change: OldChange): FileChange {
    const { from, to, target, newFolder, donors, head: base } = change;
    const plan = this.old.planOf(change);
    const irreversible = change.irreversible ?? (plan ? undefined : true);
    return { from, to, target, newFolder, donors, base, irreversible, plan: plan ?? planNothing(Lines.EMPTY) };
  }

  private recordOf({ id }: { id: number }): number {
    return this.records.get(operationOf(id)) ?? 0;
  }

  private judged(earlier: FileHistory, heads: readonly (string | undefined)[]): Judged {
    const checkout = checkoutOf(path.dirname(earlier.path));
    const restorable = this.stored.history.state.restorable[0]?.operations[0] ?? Infinity;
    let [file, statuses] = [earlier, [] as StatusChange[]];
    for (const head of heads) {
      const found = checkout && head ? this.commits.judge(file, checkout, head, restorable) : undefined;
      if (found) [file, statuses] = [found.file, [...statuses, ...found.statuses]];
    }
    return { file, statuses };
  }

  private committedBefore(change: FileChange): StatusChange[] {
    const real = pathBefore(change);
    if (this.heads.get(real) === change.base) return [];
    this.heads.set(real, change.base);
    const files = this.stored.catchUp().at(real);
    return files.flatMap((file) => this.judged(file, [change.base]).statuses);
  }

  private chosenIn(
    change: FileChange,
    { choice }: OldChange,
    filter: Filter,
  ): [FileHistory, StatusChange["ids"]] | undefined {
    const { log, trees } = this.stored;
    const history = this.stored.catchUp();
    const { from, to, plan, base, irreversible } = change;
    const real = pathBefore(change);
    // A keep of a deletion has no side after. So has a revert of a creation, but that has the file's text.
    const isGone = !from || (!to && plan.before.count === 0 && !history.at(real).at(-1)?.side);
    const record = Math.floor((choice?.file ?? 0) / OLD_IDS_A_RECORD);
    const candidates = (isGone ? [...history.state.open, real] : [real])
      .flatMap((each) => history.at(each))
      .filter(({ isOpaque }) => !isOpaque === !irreversible);
    const isDeleted = ({ entryEdits }: FileHistory): boolean =>
      entryEdits.some((edit) => edit.from?.path === real) && entryEdits.some((edit) => this.recordOf(edit) >= record);
    const known = isGone
      ? candidates.findLast((file) => !file.side && isDeleted(file))
      : history.likeliest(candidates, plan.before);
    if (!known || !choice) return undefined;

    const sight = { text: plan.before, worktree: log.worktreeId, committed: () => trees.textAt(base, real) };
    const seen = seenAs(known, { ...sight, side: isGone ? undefined : { ...known.side, ...from } }, history.state.upTo);
    // What a commit has taken in is stored with a later operation, since a restore takes back all of this one.
    const { file } = this.judged(seen, [base]);
    return [file, chosenIds(file, filter, choice, (last) => (edit) => this.recordOf(edit) <= last)];
  }
}

/** Leaves it where recovery finds it. Its name begins with the id of a process that is gone. */
export function stageAsInterrupted(log: OperationLog, name: string, operation: NewOperation, isBatch: boolean): void {
  log.prepare();
  const encoded = log.encode({ ...operation, time: Date.now(), worktree: log.worktreeId });
  const file = path.join(log.store.stagingFolder, name.replaceAll(".", "-"));
  writePrivateFile(file, log.serialize({ ...encoded, isBatch }), { flush: true });
  fs.utimesSync(file, 0, 0);
}
