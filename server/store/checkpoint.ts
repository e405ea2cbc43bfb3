import path from "node:path";
import { compacted, type FileHistory } from "../history/file.ts";
import type { HistoryState } from "../history/history.ts";
import type { Table, Thread, Turn } from "../history/turns.ts";
import type { LineRun } from "../history/weave.ts";
import { readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { Blobs } from "./blobs.ts";
import type { OperationLog } from "./operation-log.ts";
import { HISTORY_FORMAT } from "./store.ts";
import type { StoredText } from "./texts.ts";

/** The file `checkpoint`. Each file and each page of turns is a blob of its own, which is read only when it is needed. */
interface Manifest extends Pick<HistoryState, "upTo" | "restorable" | "lost"> {
  /** By name: the digest of its blob in `states`, and then those of the texts that this rests on. */
  readonly files: Record<string, readonly string[]>;
  readonly turnPages: Record<string, readonly string[]>;
  readonly open: readonly string[];
  readonly threads: readonly (readonly [string, Thread])[];
}

interface StoredFile extends Omit<FileHistory, "weave" | "deletedText"> {
  readonly text: StoredText;
  readonly deletedText?: StoredText;
  /** The text of an absent run is in base64. */
  readonly runs: readonly (Omit<LineRun, "lines"> & { readonly lines?: string })[];
}

/** A history's state as it is stored, with what has changed in memory since. */
export class Checkpoint {
  readonly state: HistoryState;
  readonly states: Blobs;
  /** The last operation that the stored state has. */
  upTo: number;
  private readonly log: OperationLog;
  private readonly files: StoredTable<readonly FileHistory[]>;
  private readonly turnPages: StoredTable<readonly Turn[]>;

  /** `replayed` gives the state up to an id from the operations alone, in case a part of it is damaged. */
  constructor(log: OperationLog, replayed: (upTo: number) => HistoryState) {
    const manifest = readJsonFile<Manifest>(checkpointFileIn(log.store.folder), HISTORY_FORMAT);
    const {
      upTo = 0,
      restorable = [],
      lost = [],
      files = {},
      turnPages = {},
      open = [],
      threads = [],
    } = manifest ?? {};
    let spare: HistoryState | undefined;
    const fallback = (): HistoryState => (spare ??= replayed(upTo));
    this.log = log;
    this.upTo = upTo;
    this.states = new Blobs(path.join(log.store.folder, "states"), { flush: false });
    this.files = new StoredTable(
      new Map(Object.entries(files)),
      (real) => log.nameOf(real),
      (real, [digest]) => this.loadFiles(digest!) ?? fallback().files.get(real),
    );
    this.turnPages = new StoredTable(
      new Map(Object.entries(turnPages)),
      (page) => page,
      (page, [digest]) => this.load<Turn[]>(digest!) ?? fallback().turnPages.get(page),
    );
    this.state = {
      upTo,
      restorable,
      lost,
      files: this.files,
      turnPages: this.turnPages,
      open: new Set(open.map((name) => log.pathNamed(name))),
      threads: new Map(threads),
    };
  }

  /** The files as of the last `save`, by path, with the digests that each needs. */
  get storedFiles(): [path: string, digests: readonly string[]][] {
    return [...this.files.stored].map(([name, digests]) => [this.log.pathNamed(name), digests]);
  }

  /** The caller must hold the store's lock. */
  save(): void {
    const { log, state, states } = this;
    const earlier = this.stateDigests();
    const restorable = state.restorable[0]?.operations[0] ?? Infinity;
    this.files.flush((files) => {
      const stored = files.map((file) => this.encode(compacted(file, restorable)));
      return [
        this.put(stored),
        ...stored.flatMap(({ text, deletedText }) => [text.blob ?? [], deletedText?.blob ?? []].flat()),
      ];
    });
    this.turnPages.flush((turns) => [this.put(turns)]);
    const manifest: Manifest = {
      upTo: state.upTo,
      restorable: state.restorable,
      lost: state.lost,
      files: Object.fromEntries(this.files.stored),
      turnPages: Object.fromEntries(this.turnPages.stored),
      open: [...state.open].map((real) => log.nameOf(real)),
      threads: [...state.threads],
    };
    writeJsonFile(checkpointFileIn(log.store.folder), HISTORY_FORMAT, manifest, { flush: true });
    log.store.putNote("floor", { upTo: (this.upTo = state.upTo) });
    // Another process may still be reading by the manifest before.
    const current = this.stateDigests();
    for (const name of states.names()) if (!current.has(name) && !earlier.has(name)) states.remove(name);
  }

  private stateDigests(): Set<string | undefined> {
    return new Set([...this.files.stored.values(), ...this.turnPages.stored.values()].map(([digest]) => digest));
  }

  private put(value: unknown): string {
    return this.states.put(Buffer.from(this.log.toJson(value)));
  }

  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The digest vouches for the type.
  private load<T>(digest: string): T | undefined {
    const bytes = this.states.get(digest);
    return bytes && this.log.fromJson<T>(bytes.toString());
  }

  private encode({ weave: { text, runs }, ...file }: FileHistory): StoredFile {
    return {
      ...file,
      text: this.log.texts.store(this.log.nameOf(file.path), text),
      deletedText: file.deletedText && this.log.texts.store(this.log.nameOf(file.path), file.deletedText),
      runs: runs.map((run) => ({ ...run, lines: run.lines?.bytes.toString("base64") })),
    };
  }

  private loadFiles(digest: string): FileHistory[] | undefined {
    const decodeRun = (run: StoredFile["runs"][number]): LineRun => ({
      ...run,
      lines: run.lines === undefined ? undefined : Lines.ofPiece(Buffer.from(run.lines, "base64")),
    });
    try {
      return this.load<StoredFile[]>(digest)?.map(({ text, runs, ...file }) => ({
        ...file,
        deletedText: file.deletedText && this.log.texts.load(file.deletedText),
        weave: { text: this.log.texts.load(text), runs: runs.map(decodeRun) },
      }));
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }
}

export const checkpointFileIn = (storeFolder: string): string => path.join(storeFolder, "checkpoint");

class StoredTable<Value extends readonly unknown[]> implements Table<Value> {
  readonly stored: Map<string, readonly string[]>;
  private readonly nameOf: (key: string) => string;
  private readonly load: (key: string, digests: readonly string[]) => Value | undefined;
  private readonly loaded = new Map<string, Value | undefined>();
  private readonly changed = new Set<string>();

  constructor(stored: StoredTable<Value>["stored"], nameOf: (key: string) => string, load: StoredTable<Value>["load"]) {
    this.stored = stored;
    this.nameOf = nameOf;
    this.load = load;
  }

  get(key: string): Value | undefined {
    const digests = this.loaded.has(key) ? undefined : this.stored.get(this.nameOf(key));
    if (digests) this.loaded.set(key, this.load(key, digests));
    return this.loaded.get(key);
  }

  set(key: string, value: Value): void {
    this.loaded.set(key, value);
    this.changed.add(key);
  }

  keys(): Iterable<string> {
    return new Set([...this.stored.keys(), ...[...this.changed].map(this.nameOf)]);
  }

  /** What was written is read again when it is next needed, so memory holds no more than a new process would. */
  flush(write: (value: Value) => readonly string[]): void {
    for (const key of this.changed) {
      const value = this.loaded.get(key)!;
      if (value.length > 0) this.stored.set(this.nameOf(key), write(value));
      else this.stored.delete(this.nameOf(key));
      this.loaded.delete(key);
    }
    this.changed.clear();
  }
}
