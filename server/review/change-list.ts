import { EventEmitter } from "node:events";
import { MEGABYTE } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import type { ChangedFile } from "../editors/editor.ts";
import { type AgentChange, type Deletion, type FileEvent, FileReview } from "./file-review.ts";

export interface Cap {
  readonly changes: number;
  /** Of the changed files' texts and of the lines that were replaced. */
  readonly bytes: number;
}

export const CAP: Cap = { changes: 20_000, bytes: 128 * MEGABYTE };

/** The file's text as the person has it, or undefined if there is no such file. */
export type ReadText = (file: FileReview) => Lines | undefined;

interface Entry {
  readonly file: FileReview;
  size: Cap;
}

/**
 * Every change that agents made and the person has not yet kept or reverted. Paths are real paths.
 * Emits "change" when a file's changes are others than before, and "drop" when the cap has cost some.
 */
export class ChangeList extends EventEmitter<{ change: [path: string]; drop: [count: number] }> {
  private readonly read: ReadText;
  private readonly cap: Cap;
  private readonly entries = new Map<string, Entry>();
  /** The ids last listed for each file that had any. */
  private readonly listed = new Map<string, number[]>();
  /** Where the file that left each name went last. It may have been kept or reverted since. */
  private readonly renamedTo = new Map<string, string>();
  private size: Cap = { changes: 0, bytes: 0 };
  private lastId = 0;
  private readonly nextId = (): number => ++this.lastId;

  constructor(read: ReadText, cap: Cap = CAP) {
    super();
    this.read = read;
    this.cap = cap;
  }

  /** As of when each file was last looked at. */
  get count(): number {
    return [...this.listed.values()].reduce((sum, ids) => sum + ids.length, 0);
  }

  get paths(): string[] {
    return [...this.entries.keys()].toSorted();
  }

  at(path: string): FileReview | undefined {
    return this.entries.get(path)?.file;
  }

  changesIn(path: string): AgentChange[] {
    const file = this.at(path);
    const changes = file?.changesIn(this.read(file)) ?? [];
    const [earlier, ids] = [this.listed.get(path) ?? [], changes.map(({ id }) => id)];
    if (ids.length > 0) this.listed.set(path, ids);
    else this.listed.delete(path);
    if (ids.length !== earlier.length || ids.some((id, i) => id !== earlier[i])) this.emit("change", path);
    return changes;
  }

  record(changed: ChangedFile): void {
    const { path, plan, movedFrom } = changed;
    if (movedFrom !== undefined) this.recordRename(changed, movedFrom);
    else if (changed.effect === "remove") this.recordDeletion(changed);
    else if (changed.effect === "create") this.recordCreation(changed);
    else {
      const file = this.existing(path) ?? new FileReview(path, plan.before);
      file.add(plan, this.nextId);
      this.put(file);
    }
    this.enforceCap();
  }

  /** By default all of them. */
  remove(ids?: ReadonlySet<number>): void {
    const isChosen = (id: number): boolean => ids?.has(id) ?? true;
    for (const file of this.filesWith(ids)) {
      file.remove(isChosen);
      this.put(file);
    }
  }

  filesWith(ids: ReadonlySet<number> | undefined): FileReview[] {
    return this.paths.map((path) => this.at(path)!).filter((file) => !ids || file.ids.some((id) => ids.has(id)));
  }

  /** Takes note of a file whose changes were altered in place. */
  put(file: FileReview): void {
    this.delete(file.path);
    const size = { changes: file.ids.length, bytes: file.bytes };
    if (size.changes === 0) return;
    this.entries.set(file.path, { file, size });
    if (file.event?.kind === "rename") this.renamedTo.set(file.event.from, file.path);
    this.size = { changes: this.size.changes + size.changes, bytes: this.size.bytes + size.bytes };
  }

  move(file: FileReview, to: string): void {
    this.delete(file.path);
    file.path = to;
    this.put(file);
  }

  private delete(path: string): void {
    const { changes, bytes } = this.entries.get(path)?.size ?? { changes: 0, bytes: 0 };
    this.size = { changes: this.size.changes - changes, bytes: this.size.bytes - bytes };
    this.entries.delete(path);
    this.emit("change", path);
  }

  /** A deletion is out of date once the file is there again. */
  private existing(path: string): FileReview | undefined {
    const file = this.at(path);
    return file?.event?.kind === "delete" ? undefined : file;
  }

  /** Lists a deletion again, once the file that took its place has gone. */
  uncover(path: string, event: FileEvent | undefined): void {
    if (event?.kind === "create" && event.over) this.put(new FileReview(path, Lines.EMPTY, event.over));
  }

  private recordCreation(changed: ChangedFile): void {
    const { path, plan, newFolder } = changed;
    const over = this.deletionAt(path);
    if (!over || !differsOnlyInLines(over, changed)) {
      this.put(new FileReview(path, plan.after, { id: this.nextId(), kind: "create", typed: false, newFolder, over }));
      return;
    }
    const file = new FileReview(path, over.old);
    file.add(planBetween(over.old, plan.after), this.nextId);
    this.put(file);
  }

  /** A rename cannot go back to a name that is taken again. It then counts as a deletion there, and a new file. */
  private deletionAt(path: string, except?: string): Deletion | undefined {
    const file = this.at(this.renamedTo.get(path) ?? path);
    if (file?.event?.kind === "rename" && file.event.from === path && file.path !== except) {
      const { id, mode, linkTarget, newFolder } = file.event;
      const text = this.read(file) ?? file.marked.text;
      const old = file.originalOf(text);
      this.put(new FileReview(path, Lines.EMPTY, { id: this.nextId(), kind: "delete", old, mode, linkTarget }));
      this.put(new FileReview(file.path, text, { id, kind: "create", typed: false, newFolder }));
    }
    const event = this.at(path)?.event;
    return event?.kind === "delete" ? event : undefined;
  }

  private recordDeletion({ path, plan, mode, linkTarget }: ChangedFile): void {
    const file = this.existing(path);
    const event = file?.event;
    this.delete(path);
    if (event?.kind === "create" && !file!.changesIn(plan.before)[0]!.typed) return this.uncover(path, event);
    const home = event?.kind === "rename" && !this.at(event.from) ? event.from : path;
    const old = file?.originalOf(plan.before) ?? plan.before;
    this.put(new FileReview(home, Lines.EMPTY, { id: this.nextId(), kind: "delete", old, mode, linkTarget }));
  }

  private recordRename(changed: ChangedFile, movedFrom: string): void {
    const { path, plan, mode, linkTarget, newFolder } = changed;
    // The file that had this name can only come back if this one counts as written in its place.
    if (this.deletionAt(path, movedFrom)) {
      this.recordDeletion({ ...changed, path: movedFrom });
      this.recordCreation(changed);
      return;
    }
    const file = this.existing(movedFrom) ?? new FileReview(movedFrom, plan.before);
    file.add(plan, this.nextId);
    const { event } = file;
    if (!event) file.event = { id: this.nextId(), kind: "rename", from: movedFrom, mode, linkTarget, newFolder };
    else if (event.kind === "create")
      file.event = { ...event, over: undefined, newFolder: newFolder ?? event.newFolder };
    else if (event.kind === "rename")
      file.event = event.from === path ? undefined : { ...event, newFolder: newFolder ?? event.newFolder };
    this.move(file, path);
    this.uncover(movedFrom, event);
  }

  /** Drops a tenth more than it must, so that the person is not told at every edit. */
  private enforceCap(): void {
    const { cap } = this;
    const before = this.size.changes;
    if (this.size.bytes > cap.bytes) {
      // A file's text goes only with its last change, so files go whole: the one edited longest ago first.
      for (const [path, { size }] of this.entries) if (size.bytes > cap.bytes) this.delete(path);
      for (const path of this.size.bytes > cap.bytes ? this.entries.keys() : [])
        if (this.size.bytes > 0.9 * cap.bytes && this.entries.size > 1) this.delete(path);
    }
    if (this.size.changes > cap.changes) {
      const ids = [...this.entries.values()].flatMap(({ file }) => file.ids).toSorted((a, b) => a - b);
      this.remove(new Set(ids.slice(0, -Math.ceil(0.9 * cap.changes))));
    }
    if (this.size.changes < before) this.emit("drop", before - this.size.changes);
  }
}

const differsOnlyInLines = (was: Deletion, { plan, mode = was.mode, linkTarget }: ChangedFile): boolean =>
  was.linkTarget === linkTarget && (was.mode ?? mode) === mode && was.old.bomLength === plan.after.bomLength;
