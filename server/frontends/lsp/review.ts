import { MessageType } from "vscode-languageserver";
import { MEGABYTE } from "../../text/limits.ts";
import type { Lines } from "../../text/lines.ts";
import { type DiskFile, readDiskFile, refreshDiskFile } from "../../platform/disk-file.ts";
import type { ChangedFile } from "../../editors/editor.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { AfterHostEdit, BeforeHostEdit } from "../../editors/review-calls.ts";
import { CAP } from "../../review/change-list.ts";
import type { FileReview } from "../../review/file-review.ts";
import { HostEdits } from "../../review/host-edits.ts";
import { Review } from "../../review/review.ts";
import type { Service } from "../../requests/service.ts";
import { ChangeMarks } from "./change-marks.ts";

/** Hunks are looked at again when typing pauses for this long, never at a keystroke. */
const PAUSE_MS = 200;
/** A look that takes long waits for a longer pause, so that the next keystroke seldom queues behind it. */
const PAUSE_PER_LOOK = 20;

/** Keeps the review list in step with the editor, and the editor in step with the list. */
export class LspReview {
  readonly requests: Review;
  readonly marks: ChangeMarks;
  private readonly parts: EditorParts;
  private readonly disks = new WeakMap<FileReview, DiskFile | undefined>();
  private readonly changed = new Set<string>();
  private readonly typedIn = new Set<string>();
  private pause: NodeJS.Timeout | undefined;
  private lookMs = 0;

  constructor(parts: EditorParts, editor: LspEditor, service: Service) {
    const { workspace, buffers, screen } = parts;
    this.parts = parts;
    this.requests = new Review({
      workspace,
      readText: (file) => this.readText(file),
      bufferUri: (path) => buffers.shownAt(path)?.uri,
      async revert(reversions, signal) {
        const result = await service.revertForPerson(reversions, signal);
        editor.reload(reversions.map(({ path }) => path));
        return result;
      },
    });
    this.marks = new ChangeMarks(parts, this.requests.list);

    const { list } = this.requests;
    editor.on("edit", (file) => list.record(file));
    editor.on("announce", (files) => this.tellOfEdit(files));
    buffers.on("activity", (path) => this.lookAfterPause(path));
    list.on("change", (path) => this.tellSoon(path));
    list.on("drop", (count) => {
      const cap = `${CAP.changes.toLocaleString("en")} changes or ${CAP.bytes / MEGABYTE} MB`;
      screen.say(`the review list is full (${cap}), so its oldest ${count} are now kept`, MessageType.Warning);
    });

    const hostEdits = new HostEdits(editor);
    editor.serve(BeforeHostEdit, async ({ paths }) => (hostEdits.before(paths), null));
    editor.serve(AfterHostEdit, async ({ paths }) => (await hostEdits.after(paths), null));
    buffers.on("save", (path) => hostEdits.personSaved(path));
  }

  private readText(file: FileReview): Lines | undefined {
    const { path, marked, event } = file;
    const isDeleted = event?.kind === "delete";
    // Opening a deleted file's name gives an empty buffer, and no file.
    const buffer = isDeleted ? undefined : this.parts.buffers.shownAt(path);
    // A clean buffer outlives its file.
    if (buffer) return buffer.diskChanged && !buffer.unsaved ? buffer.disk?.lines : buffer.lines;
    try {
      const earlier = this.disks.get(file);
      const disk = earlier ? refreshDiskFile(path, earlier) : readDiskFile(path, marked.text);
      this.disks.set(file, disk);
      return disk?.lines;
    } catch {
      // Its changes stay listed, and a revert will say what is wrong with the file.
      return isDeleted ? undefined : marked.text;
    }
  }

  private lookAfterPause(path: string): void {
    if (!this.requests.list.at(path)) return;
    this.typedIn.add(path);
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.look(), Math.max(PAUSE_MS, PAUSE_PER_LOOK * this.lookMs)).unref();
  }

  private look(): void {
    const start = performance.now();
    for (const path of this.typedIn) this.marks.show(path, this.requests.list.changesIn(path));
    this.typedIn.clear();
    this.lookMs = performance.now() - start;
  }

  /** Once for all the files of a batch. */
  private tellSoon(path: string): void {
    if (this.changed.size === 0) setImmediate(() => this.tell());
    this.changed.add(path);
  }

  private tell(): void {
    const { list } = this.requests;
    const { plugin } = this.parts.traits;
    if (plugin.review || this.marks.areOn) for (const path of this.changed) this.marks.show(path, list.changesIn(path));
    if (plugin.review) {
      const uris = [...this.changed].map((path) => this.requests.uriOf(path));
      this.notify("hashline/didChangeChanges", { count: list.count, uris });
    }
    this.changed.clear();
  }

  private tellOfEdit(changed: readonly ChangedFile[]): void {
    if (!this.parts.traits.plugin.review) return;
    const files = changed.map(({ path, target, plan, effect, movedFrom }) => ({
      uri: this.requests.uriOf(path),
      path: this.requests.show(path),
      target,
      ranges: plan.hunks.map(({ after }) => [after.start, after.end - 1]),
      kind: movedFrom ? "rename" : effect === "remove" ? "delete" : effect,
      from: movedFrom && this.requests.show(movedFrom),
    }));
    this.notify("hashline/didEdit", { files });
  }

  private notify(method: string, params: object): void {
    this.parts.connection.sendNotification(method, params).catch(() => {});
  }
}
