import type { Settings } from "../config/settings.ts";
import { RunningEditors } from "../editors/running-editors.ts";
import { type ChangeRecord, isAgents, pathAfter, pathBefore } from "../history/record.ts";
import type { ChangeLog } from "../store/change-log.ts";
import { Conversations } from "../store/conversations.ts";
import { dropRecords, sizesOf } from "../store/dropping.ts";
import { Mailbox } from "../store/mailbox.ts";
import { removeWatches } from "../store/watches.ts";
import { MEGABYTE } from "../text/limits.ts";
import { Ledger } from "./ledger.ts";
import { Present } from "./present.ts";
import { swallow } from "../platform/debug-log.ts";

export type Limits = Pick<Settings, "logDays" | "logMegabytes">;

const DAY_MS = 24 * 60 * 60_000;
/** A tenth more goes than must, so that the person is not told at every edit. */
const HEADROOM = 0.9;
/** The size is checked about each time that the log has grown by this share of its limit. */
const GROWTH_BETWEEN_CHECKS = 1 / 50;
const AGE_CHECK_MS = 60 * 60_000;

/** Keeps the log within its limits. It is one log for all workspaces, so this looks at them all. */
export class Retention {
  private readonly log: ChangeLog;
  private ageCheck: { at: number; days: number } | undefined;

  constructor(log: ChangeLog) {
    this.log = log;
  }

  /** Nearly always this costs nothing. No process knows what others have added, so each record takes its chance by its id. */
  enforce(limits: Limits): Promise<void> {
    // A log that cannot be read or written says so elsewhere, and must not fail an edit that has landed.
    return this.check(limits).catch(swallow);
  }

  private async check(limits: Limits): Promise<void> {
    const { log, ageCheck } = this;
    const growth = limits.logMegabytes * MEGABYTE * GROWTH_BETWEEN_CHECKS;
    const mayBeFull = log.added.splice(0).some(({ id, bytes }) => id % Math.ceil(growth / bytes) === 0);
    const checksAge = ageCheck?.days !== limits.logDays || Date.now() - ageCheck.at > AGE_CHECK_MS;
    if (checksAge) this.ageCheck = { at: Date.now(), days: limits.logDays };
    const oldest = Date.now() - limits.logDays * DAY_MS;
    if (checksAge) clearBeside(log, (_, time) => time < oldest);
    const isOld = checksAge && (log.store?.oldestTime() ?? Infinity) < oldest;
    if (isOld || (mayBeFull && log.store!.bytes() > limits.logMegabytes * MEGABYTE))
      await this.trim(oldest, limits.logMegabytes * MEGABYTE);
  }

  private async trim(oldest: number, mostBytes: number): Promise<void> {
    const { log } = this;
    const ledger = new Ledger(log);
    ledger.catchUp({ key: "", covers: () => true });
    const listings = await new Present(ledger.committed).list(
      ledger.history,
      ledger.history.files,
      "pending",
      new RunningEditors(undefined, []),
    );
    const pending = new Map<number | undefined, Set<string>>();
    for (const { path, changes } of listings) {
      for (const { record } of changes.flatMap(({ marks }) => marks)) {
        const turn = ledger.turns.of(record!)?.id;
        pending.set(turn, (pending.get(turn) ?? new Set()).add(path));
      }
    }

    const sizes = sizesOf(log);
    let bytes = log.store!.bytes();
    const goal = bytes > mostBytes ? HEADROOM * mostBytes : mostBytes;
    const [dropped, unreviewed] = [new Set<number>(), new Set<string>()];
    const drop = (records: readonly ChangeRecord[], paths: Iterable<string> = []): void => {
      for (const { id } of records.filter((each) => !dropped.has(each.id))) {
        dropped.add(id);
        bytes -= sizes.get(id) ?? 0;
      }
      for (const path of paths) unreviewed.add(path);
    };
    const turns = ledger.turns.all.toSorted((a, b) => Number(pending.has(a.id)) - Number(pending.has(b.id)));
    for (const { id, records } of turns) if (records.at(-1)!.time < oldest) drop(records, pending.get(id));
    drop(idleAmong(ledger.records, dropped).filter(({ time }) => time < oldest));
    for (const { id, records } of turns) {
      if (bytes <= goal) break;
      drop(records, pending.get(id));
      drop(idleAmong(ledger.records, dropped).filter(({ files }) => files.length > 0));
    }
    dropRecords(log, [...dropped], { unreviewed: [...unreviewed], damagedBefore: oldest });
  }
}

/** Deletes of what is stored beside the records: letters, and what the hooks remember. `place` is a file or a project. */
export function clearBeside({ store }: ChangeLog, isUnwanted: (place: string, time: number) => boolean): void {
  if (!store) return;
  const mailbox = new Mailbox(store.folder);
  for (const letter of mailbox.letters()) if (isUnwanted(letter.path, letter.time)) mailbox.take(letter);
  new Conversations(store.folder).remove(isUnwanted);
  removeWatches(store.folder, isUnwanted);
}

/** The person's records that no longer bear on any agent's. A keep must outlive what it keeps. */
function idleAmong(records: readonly ChangeRecord[], dropped: ReadonlySet<number>): ChangeRecord[] {
  const [paths, actions] = [new Set<string>(), new Set<string>()];
  return records.filter(({ id, act, files }) => {
    if (dropped.has(id)) return false;
    const names = files.flatMap((file) => [pathBefore(file), pathAfter(file)]);
    const isNeeded =
      isAgents(act) || names.some((name) => paths.has(name)) || ("action" in act && actions.has(act.action));
    for (const name of isNeeded ? names : []) paths.add(name);
    if (isNeeded && "action" in act) actions.add(act.action);
    return !isNeeded;
  });
}
