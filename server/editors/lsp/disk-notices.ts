import { DiagnosticSeverity, MessageType } from "vscode-languageserver";
import { showPath } from "../../platform/paths.ts";
import type { Lines } from "../../text/lines.ts";
import type { EditedFile } from "../editor.ts";
import type { EditorParts } from "./parts.ts";
import type { OpenBuffer } from "./open-buffer.ts";

const FIRST_LINE = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };

/** Tells the person what happened on disk, which no editor notices by itself. */
export class DiskNotices {
  private readonly parts: EditorParts;
  /** The disk as it was when the person was last told that it changed under a buffer. */
  private readonly told = new WeakMap<OpenBuffer, { disk: Lines | undefined }>();
  /** The buffers with an agent's edit that only the person's save can bring to the disk. */
  private readonly awaitingSave = new WeakSet<OpenBuffer>();
  private readonly newNames = new WeakMap<OpenBuffer, string>();
  private readonly marked = new WeakMap<OpenBuffer, string | undefined>();

  constructor(parts: EditorParts) {
    this.parts = parts;
    parts.buffers.on("didSave", (buffer) => this.awaitingSave.delete(buffer));
    parts.buffers.on("close", (buffer) => this.mark(buffer));
  }

  tellOfEdits([first, ...rest]: readonly EditedFile[], { needsReload }: { needsReload: boolean }): void {
    if (!first) return;
    const others = rest.length > 0 ? ` and ${rest.length} more` : "";
    const advice = needsReload ? "; reload its buffer" : "";
    this.parts.screen.report(`an agent ${this.describe(first)}${others} on disk${advice}`);
  }

  tellOfUnrecorded(file: EditedFile): void {
    const message = `the history cannot be written, so this is not listed: an agent ${this.describe(file)}`;
    this.parts.screen.say(message, MessageType.Warning);
  }

  /** From then on, agents' edits to the buffer are not saved. */
  tellIfChangedUnder(buffer: OpenBuffer): void {
    const disk = buffer.disk?.lines;
    const told = this.told.get(buffer);
    if (!buffer.diskChanged || buffer.behind || (told && told.disk === disk)) return;
    this.told.set(buffer, { disk });
    this.warn(buffer, disk ? "changed on disk under your unsaved changes" : "was deleted on disk under its buffer");
  }

  /** Once, until the person saves. */
  tellToSave(buffer: OpenBuffer): void {
    if (buffer.diskChanged || this.awaitingSave.has(buffer)) return;
    this.awaitingSave.add(buffer);
    this.parts.screen.say(`save ${this.show(buffer.real)}, or the agent's tests miss its edit`, MessageType.Warning);
  }

  tellOfMerge(buffer: OpenBuffer): void {
    this.parts.screen.report(`merged the agent's change to ${this.show(buffer.real)} with your typing`);
  }

  /** `how` says what became of the agent's lines. */
  tellOfClash(buffer: OpenBuffer, how: "stored" | "on disk only" | "overwritten"): void {
    this.told.set(buffer, { disk: buffer.disk?.lines });
    const what = how === "overwritten" ? "was saved over the agent's change" : "has a clash with your typing";
    this.warn(
      buffer,
      `${what}: ${how === "on disk only" ? "saving undoes the other side" : this.parts.traits.how.clash}`,
    );
  }

  /** For a buffer that cannot be given its file's new name. */
  tellOfRename(buffer: OpenBuffer, to: string): void {
    if (this.newNames.get(buffer) === to) return;
    this.newNames.set(buffer, to);
    this.told.set(buffer, { disk: undefined });
    this.warn(buffer, `is now ${this.show(to)}; saving would bring the old name back`);
    this.mark(buffer);
  }

  /** Where changes are diagnostics, so is all that needs the person's action, for as long as it does. */
  mark(buffer: OpenBuffer): void {
    const { workspace, traits, screen } = this.parts;
    if (!buffer.diskChanged) this.newNames.delete(buffer);
    const isOn = workspace.settings.changeMarks && !traits.plugin.review && !buffer.isClosed;
    const message = isOn ? this.problemOf(buffer) : undefined;
    if (message === this.marked.get(buffer)) return;
    this.marked.set(buffer, message);
    const problems = message ? [{ range: FIRST_LINE, severity: DiagnosticSeverity.Warning, message }] : [];
    screen.mark(buffer.uri, "disk", problems);
  }

  private problemOf(buffer: OpenBuffer): string | undefined {
    const newName = this.newNames.get(buffer);
    if (!buffer.unsaved) this.awaitingSave.delete(buffer);
    if (!buffer.diskChanged)
      return this.awaitingSave.has(buffer) ? "Save this file, or the agent's tests miss its edit." : undefined;
    if (buffer.behind) return "This file has changed on disk. Reload it: saving would undo that change.";
    if (buffer.disk)
      return "This file has changed on disk. Saving undoes that change, and reloading drops your typing.";
    return `This file ${newName ? `is now ${this.show(newName)}` : "has been deleted"}. Saving would bring it back here.`;
  }

  private warn({ real }: OpenBuffer, what: string): void {
    this.parts.screen.say(`${this.show(real)} ${what}`, MessageType.Warning);
  }

  private describe({ path, kind, from }: EditedFile): string {
    if (from !== undefined) return `renamed ${this.show(from)} to ${this.show(path)}`;
    return `${kind === "delete" ? "deleted" : "edited"} ${this.show(path)}`;
  }

  private show(path: string): string {
    return showPath(path, this.parts.workspace.policy.roots[0]);
  }
}
