import { EventEmitter } from "node:events";
import type { TextDocumentItem } from "vscode-languageserver";
import { Refusal } from "../../text/refusal.ts";
import type { OpenFile } from "../editor.ts";
import { realPathOfUri } from "../../platform/paths.ts";
import { FileMap } from "../../platform/same-file.ts";
import { OpenBuffer } from "./open-buffer.ts";

/** A plugin reports a buffer's new name as a close and an open, sent together. */
const RENAME_MS = 1000;

interface Events {
  /** `summary` would differ. */
  change: [];
  /** The editor has reported something of the file. */
  activity: [real: string];
  /** The editor has written the file, or we have for it. */
  save: [real: string];
  didSave: [OpenBuffer];
  open: [OpenBuffer];
  close: [OpenBuffer];
}

/** The editor's open files, by URI and by real path. */
export class Buffers extends EventEmitter<Events> {
  private readonly byUri = new Map<string, OpenBuffer>();
  /** One file can be open under several URIs, through links. */
  private readonly byPath = new FileMap<OpenBuffer[]>();
  private readonly files = new FileMap<OpenFile>();
  private lastClosed: { buffer: OpenBuffer; at: number } | undefined;

  get all(): OpenBuffer[] {
    return [...this.byUri.values()];
  }

  get summary(): ReadonlyMap<string, OpenFile> {
    return this.files;
  }

  open(item: TextDocumentItem): void {
    const real = realPathOfUri(item.uri);
    if (real === undefined) return;
    this.close(item.uri);
    const buffer = new OpenBuffer(item, real);
    const { lastClosed } = this;
    if (lastClosed && performance.now() - lastClosed.at < RENAME_MS) buffer.succeed(lastClosed.buffer);
    this.lastClosed = undefined;
    this.byUri.set(item.uri, buffer);
    this.byPath.set(real, [...(this.byPath.get(real) ?? []), buffer]);
    this.emit("open", buffer);
    this.summarize(real);
    this.emit("activity", real);
  }

  saved(uri: string): void {
    this.update(uri, (buffer) => {
      buffer.saved();
      this.emit("save", buffer.real);
      this.emit("didSave", buffer);
    });
  }

  close(uri: string): void {
    this.update(uri, (buffer) => {
      this.byUri.delete(uri);
      const others = this.byPath.get(buffer.real)!.filter((other) => other !== buffer);
      if (others.length > 0) this.byPath.set(buffer.real, others);
      else this.byPath.delete(buffer.real);
      buffer.close();
      this.lastClosed = buffer.unsaved ? { buffer, at: performance.now() } : undefined;
      this.emit("close", buffer);
    });
  }

  update(uri: string, work: (buffer: OpenBuffer) => void): void {
    const buffer = this.byUri.get(uri);
    if (!buffer) return;
    work(buffer);
    this.summarize(buffer.real);
    this.emit("activity", buffer.real);
  }

  atUri(uri: string): OpenBuffer | undefined {
    return this.byUri.get(uri);
  }

  /** The buffers of a file, freshly compared with the disk. */
  allAt(real: string): readonly OpenBuffer[] {
    const buffers = this.byPath.get(real) ?? [];
    for (const buffer of buffers) buffer.look();
    this.summarize(real);
    return buffers;
  }

  /** The buffer that stands for a file, unless two have a claim. */
  at(real: string): OpenBuffer | undefined {
    const shown = this.shownAt(real);
    const [unsaved, rival] = this.byPath.get(real)?.filter((buffer) => buffer.unsaved) ?? [];
    if (unsaved && rival && unsaved.document.state !== rival.document.state) {
      throw new Refusal(
        "E_UNSAVED_BUFFER",
        "The file has different unsaved changes in two buffers. Ask the person to save or close one.",
      );
    }
    return shown;
  }

  /** Like `at`, but never takes a half-saved file for a change on disk. */
  async atRest(real: string): Promise<OpenBuffer | undefined> {
    const first = this.at(real);
    if (!first?.mayBeSaving) return first;
    await first.lookPastSave();
    const buffer = this.at(real);
    if (buffer?.mayBeSaving) throw new Refusal("E_EDITOR_BUSY", "The file is still being saved. Retry in a moment.");
    return buffer;
  }

  /** Unsaved changes win, then being up to date, then the most recent use. */
  shownAt(real: string): OpenBuffer | undefined {
    const buffers = this.allAt(real);
    return (
      buffers.find(({ unsaved }) => unsaved) ??
      buffers.toSorted((a, b) => Number(a.behind) - Number(b.behind) || b.usedAt - a.usedAt)[0]
    );
  }

  private summarize(real: string): void {
    const buffers = this.byPath.get(real);
    const was = this.files.get(real);
    const now = buffers && {
      unsaved: buffers.some(({ unsaved }) => unsaved),
      recoded: buffers.some(({ recoded }) => recoded),
      hasFile: buffers.some(({ lastFile }) => lastFile),
    };
    if (was?.unsaved === now?.unsaved && was?.recoded === now?.recoded && was?.hasFile === now?.hasFile) return;
    if (now) this.files.set(real, now);
    else this.files.delete(real);
    this.emit("change");
  }
}
