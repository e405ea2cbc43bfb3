import path from "node:path";
import { changedLinesOf, type ChangeRecord, type RecordedFile, type Side } from "../history/record.ts";
import { ancestorsOf } from "../platform/paths.ts";
import { folderId } from "../platform/same-file.ts";
import { hunksIn, type StoredFile, type StoredRecord } from "./format.ts";
import type { Store } from "./store.ts";
import { Texts } from "./texts.ts";

/** The log as far as it has been read, with paths as this process sees them. */
export class Reader {
  readonly texts: Texts;
  readonly roots: readonly string[];
  readonly stored: Map<number, StoredRecord> = new Map();
  /** The records that were passed over. */
  readonly unreadable: Map<number, "damaged" | "newer"> = new Map();
  private readonly store: Store;
  /** This process's roots and the folders above them, by id. */
  private readonly folders = new Map<string | undefined, string>();
  private last: number | undefined;

  constructor(store: Store, roots: readonly string[]) {
    this.store = store;
    this.roots = roots;
    this.texts = new Texts(store);
    for (const folder of roots.flatMap(ancestorsOf)) this.folders.set(folderId(folder), folder);
    this.folders.delete(undefined);
  }

  /** The records since the last call. Nothing if those before are gone, so that a new reader must start again. */
  readOn(): ChangeRecord[] | undefined {
    const { store } = this;
    const ids = this.last === undefined ? store.ids() : [];
    if (this.last !== undefined) {
      for (let id = this.last + 1; store.has(id); id++) ids.push(id);
      const known = this.stored.get(this.last);
      const found = known && store.read(this.last);
      if (known ? typeof found !== "object" || found.time !== known.time : !store.has(this.last)) return undefined;
    }
    this.last = ids.at(-1) ?? this.last;
    return ids.flatMap((id) => {
      const reading = store.read(id);
      if (reading === "damaged" || reading === "newer") this.unreadable.set(id, reading);
      if (typeof reading === "string") return [];
      this.stored.set(id, reading);
      return this.decode(id, reading);
    });
  }

  decode(id: number, { time, act, roots, files }: StoredRecord): ChangeRecord {
    const here = this.translator(roots);
    const sideHere = (side: Side | undefined): Side | undefined => side && { ...side, path: here(side.path) };
    const decodeFile = (file: StoredFile): RecordedFile => {
      const { from, to, target, newFolder, donors, moves, head, choice, irreversible, before, delta } = file;
      this.texts.learn(file);
      return {
        from: sideHere(from),
        to: sideHere(to),
        target,
        newFolder: newFolder && here(newFolder),
        donors: donors?.map(here),
        moves,
        head,
        choice,
        irreversible,
        digests: { before, after: delta.digest },
        changedLines: changedLinesOf(hunksIn(delta)),
        plan: (likely) => this.texts.planOf(file, likely),
      };
    };
    return { id, time, act, files: files.map(decodeFile) };
  }

  /** The writer may see the project at another path, as in a container, and on another system. */
  private translator(roots: StoredRecord["roots"]): (file: string) => string {
    const moved = roots.flatMap(({ path: theirs, id }) => {
      const ours = this.folders.get(id);
      return ours === undefined || ours === theirs ? [] : { ours, theirs, separator: theirs[0] === "/" ? "/" : "\\" };
    });
    return (file) => {
      const root = moved.find(({ theirs, separator }) => file.startsWith(theirs + separator));
      return root ? path.join(root.ours, ...file.slice(root.theirs.length).split(root.separator)) : file;
    };
  }
}
