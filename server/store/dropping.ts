import fs from "node:fs";
import type { ChangeLog } from "./change-log.ts";
import type { Delta, StoredFile, StoredRecord } from "./format.ts";
import { Reader } from "./reader.ts";
import { BLOCK_BYTES } from "./store.ts";

/** A copy this new may belong to a record that is still on its way. */
const GRACE_MS = 60_000;

/** What each record takes on disk, with the copies that it brought. */
export function sizesOf({ store, reading }: ChangeLog): Map<number, number> {
  const copies = new Map(store!.texts().map(({ name, bytes }) => [name, bytes]));
  const sizes = new Map<number, number>();
  for (const [id, record] of reading?.stored ?? []) {
    let bytes = Math.max(BLOCK_BYTES, fs.statSync(store!.pathOf(id), { throwIfNoEntry: false })?.size ?? 0);
    for (const digest of record.files.flatMap(digestsIn)) {
      bytes += copies.get(digest) ?? 0;
      copies.delete(digest);
    }
    sizes.set(id, bytes);
  }
  return sizes;
}

/**
 * Takes records out of the log. First a record says so, then the others get copies of the texts that they would lose,
 * and only then is anything deleted. If this is cut off, the next call finishes it.
 */
export function dropRecords(
  log: ChangeLog,
  ids: readonly number[],
  { unreviewed, damagedBefore }: { unreviewed: readonly string[]; damagedBefore: number },
): void {
  const store = log.store!;
  log.records();
  const damaged = [...(log.reading?.unreadable ?? [])].flatMap(([id, why]) =>
    why === "damaged" && store.timeOf(id) < damagedBefore ? id : [],
  );
  // On a full disk nothing can be said first, and deleting is what helps.
  if (ids.length + damaged.length > 0) log.append({ kind: "drop", records: [...ids, ...damaged], unreviewed }, []);

  const reader = new Reader(store, []);
  const dropped = new Set([...ids, ...damaged]);
  for (const { act } of reader.readOn()!) if (act.kind === "drop") for (const id of act.records) dropped.add(id);
  const records = (areDropped: boolean): StoredRecord[] =>
    [...reader.stored].flatMap(([id, record]) => (dropped.has(id) === areDropped ? record : []));

  const [known, needed] = [new Set<string>(), new Set<string>()];
  const need = (digest: string): void => {
    const text = needed.has(digest) ? undefined : reader.texts.text(digest);
    if (text) store.putText(text);
    needed.add(digest);
  };
  const learn = ({ digest, added }: Delta): void => void (added === undefined ? needed : known).add(digest);
  for (const { before, source, delta } of records(false).flatMap(({ files }) => files)) {
    const start = source && "since" in source ? source.since : before;
    if (source && "copy" in source) needed.add(before);
    else if (source && "text" in source) known.add(before);
    else if (!known.has(start)) need(start);
    if (source && "since" in source) learn(source.delta);
    learn(delta);
  }

  const released = new Set(records(true).flatMap(({ files }) => files.flatMap(digestsIn)));
  store.drop([...dropped].toSorted((a, b) => a - b));
  // A newer release's records may rest on any copy.
  const mayClear = ![...reader.unreadable.values()].includes("newer");
  for (const { name, time } of store.texts())
    if (!needed.has(name) && (released.has(name) || (mayClear && time < Date.now() - GRACE_MS))) store.removeText(name);
}

const digestsIn = ({ before, source, delta }: StoredFile): string[] =>
  source && "since" in source ? [source.since, before, delta.digest] : [before, delta.digest];
