import fs from "node:fs";
import path from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, hasLivingOwner } from "../../platform/file-lock.ts";
import { makePrivateFolder, privacyProblem, stateFolder, stateRoot } from "../../platform/folders.ts";
import { jsonFilesIn, readJsonFile, writePrivateFile } from "../../platform/json-file.ts";
import { namesIn } from "../../platform/same-file.ts";
import { tryTo } from "../../platform/system-error.ts";
import { Refusal } from "../../text/refusal.ts";
import { through } from "../../text/span.ts";
import { fingerprintsOf, Mailbox, type Message } from "../mailbox.ts";
import { OperationLog } from "../operation-log.ts";
import { Store } from "../store.ts";
import { storesFolder, type Worktree } from "../worktree.ts";
import { mayBeBack, oldLogFolder, readWaiting, stampOf, trashFolder, type Waiting, waitingFile } from "./due.ts";
import { importJournals } from "./journals.ts";
import { OldLog, type OldRecord } from "./old-log.ts";
import { type Place, Places } from "./places.ts";
import { RecordImporter } from "./records.ts";
import { importSeenRows } from "./seen-rows.ts";
import { type Share, sharesOf } from "./shares.ts";

interface OldMessage extends Pick<Message, "id" | "time" | "to" | "text"> {
  readonly kind: "comment" | "revert";
  readonly path: string;
  readonly lines?: [number, number];
  readonly hasComment?: boolean;
}

/**
 * Moves what earlier releases stored into each repository's history. It may be killed at any step: each step can be
 * taken again, and the old log goes last. The records of a project that is not found wait for it, as an old log of
 * their own in the folder that its history would have, where `forget` reaches them.
 */
export async function importOldState(here: readonly string[]): Promise<void> {
  const lock = await waitForLock(path.join(stateRoot(), "import+lock"));
  try {
    fs.rmSync(trashFolder(), { recursive: true, force: true });
    const waiting = readWaiting();
    for (const id of mayBeBack(waiting, here)) {
      const store = new Store(path.join(storesFolder(), id));
      const logs = (): string[] => namesIn(waitingLogsOf(id)).toSorted();
      for (const name of logs()) await importLog(path.join(waitingLogsOf(id), name), here, waiting);
      if (logs().length > 0) waiting[id] = { ...waiting[id]!, stamp: stampOf(waiting[id]!.path) };
      else {
        if (!store.exists) fs.rmSync(path.join(store.folder, "worktrees"), { force: true });
        tryTo(() => [waitingLogsOf(id), store.folder].forEach((empty) => fs.rmdirSync(empty)));
        delete waiting[id];
      }
      save(waiting);
    }
    if (fs.existsSync(oldLogFolder())) await importLog(oldLogFolder(), here, waiting);
    await importJournals(here);
  } finally {
    lock.release();
  }
}

/** However long another process takes over it. */
const waitForLock = (file: string): Promise<FileLock> =>
  FileLock.acquire(file).catch((error: unknown) =>
    error instanceof Refusal ? waitForLock(file) : Promise.reject(error),
  );

const waitingLogsOf = (id: string): string => path.join(storesFolder(), id, "waiting");

function save(waiting: Waiting): void {
  if (Object.keys(waiting).length > 0) writePrivateFile(waitingFile(), JSON.stringify(waiting), { flush: true });
  else fs.rmSync(waitingFile(), { force: true });
}

async function importLog(folder: string, here: readonly string[], waiting: Waiting): Promise<void> {
  // Anyone who could write there could have files changed.
  const problem = privacyProblem(folder);
  if (problem) throw new Error(problem);
  const filesIn = (name: string): string[] => jsonFilesIn(path.join(folder, name));
  const listing = (): string[] => ["records", "staged", "mail"].flatMap(filesIn);
  const listed = new Set(listing());
  const staged = filesIn("staged").filter((file) => !path.basename(file).includes("."));
  const living = await Promise.all(staged.map(hasLivingOwner));
  // A second name means that it is among the records too.
  const orphans = staged.filter((file, i) => !living[i] && statOf(file)?.nlink === 1n);
  const old = new OldLog(folder, orphans);
  const places = new Places(old.records, here);
  const shares = sharesOf(old.records, places);
  const lost = shares.filter(({ worktree }) => !worktree);
  if (lost.some(({ root }) => path.dirname(folder) === waitingLogsOf(root.id))) return;

  const importers = await importRecords(old, shares);
  const logOf = ({ id }: Place["root"]): string => path.join(waitingLogsOf(id), String(old.records[0]!.time));
  for (const { root, records } of lost) {
    const store = new Store(path.join(storesFolder(), root.id));
    if (!store.exists) store.putNote("worktrees", { [root.id]: root.path });
    save(Object.assign(waiting, { [root.id]: { path: root.path, stamp: stampOf(root.path) } }));
    old.copyInto(logOf(root), [...records, ...old.records.filter(({ act }) => act.kind === "commit")]);
    await pause();
  }
  /** For a file of the log that is about this path. If its project is not found, it waits with the records. */
  const placeOf = (file: string, about: string, record?: OldRecord): Place => {
    const place = places.of(about, record?.roots);
    if (!place.worktree && lost.some(({ root }) => root.id === place.root.id))
      writePrivateFile(path.join(logOf(place.root), path.relative(folder, file)), fs.readFileSync(file));
    return place;
  };
  importSeenRows(folder, placeOf);
  for (const file of filesIn("mail")) {
    const message = readJsonFile<OldMessage>(file, 1);
    const record = old.records.find(({ id }) => String(id) === message?.id);
    const place = message && placeOf(file, message.path, record);
    if (message && place?.worktree && (message.kind === "comment" || message.hasComment)) {
      const { kind, lines, time, to, text } = message;
      const id = String(importers.get(place.worktree)?.ids.get(record?.id ?? 0) ?? message.id);
      const then = kind === "comment" && new OperationLog(place.worktree).read(Number(id))?.files[0]?.plan.after;
      const on = {
        path: place.real,
        lines: lines && through(...lines),
        fingerprints: then ? fingerprintsOf(then) : "",
      };
      const own = kind === "comment" ? { kind, place: on } : { kind: "note" as const };
      new Mailbox(place.worktree).put({ ...own, id, state: "draft", time, to, text });
    }
    fs.rmSync(file, { force: true });
  }
  // Their format has not changed.
  for (const file of filesIn("conversations")) {
    const copy = path.join(makePrivateFolder(stateFolder()), "conversations", path.basename(file));
    if (!fs.existsSync(copy)) writePrivateFile(copy, fs.readFileSync(file));
  }
  for (const file of orphans) fs.rmSync(file);
  // What an old process is adding may rest on these texts. The next start takes it up.
  if (living.includes(true) || listing().some((file) => !listed.has(file))) return;
  fs.renameSync(folder, trashFolder());
  fs.rmSync(trashFolder(), { recursive: true });
}

/** In the order of their ids, since the worktrees of one repository share theirs. */
async function importRecords(old: OldLog, shares: readonly Share[]): Promise<Map<Worktree, RecordImporter>> {
  const commits = new Set(old.records.flatMap(({ act }) => (act.kind === "commit" ? act.commits : [])));
  const importers = new Map<Worktree, RecordImporter>();
  const steps: { id: number; take: () => void }[] = [];
  for (const { worktree, records } of shares) {
    if (!worktree) continue;
    const importer = new RecordImporter(old, worktree, records, commits);
    importers.set(worktree, importer);
    for (const record of records) steps.push({ id: record.id, take: () => importer.add(record) });
    for (const id of old.damaged) steps.push({ id, take: () => importer.addDamaged(id) });
  }
  for (const { take } of steps.toSorted((a, b) => a.id - b.id)) {
    take();
    // The lock's heartbeat needs its turn.
    await pause();
  }
  for (const importer of importers.values()) await importer.finish();
  return importers;
}
