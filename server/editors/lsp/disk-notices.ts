import { MessageType } from "vscode-languageserver";
import type { Lines } from "../../text/lines.ts";
import { showPath } from "../../platform/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { EditedFile } from "../editor.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import type { Screen } from "./screen.ts";

type DiskEdit = Pick<EditedFile, "path" | "kind" | "from">;

/** Tells the person what happened on disk, which no editor notices by itself. */
export class DiskNotices {
  private readonly screen: Screen;
  private readonly workspace: Workspace;
  /** The disk as it was when the person was last told that it changed under a buffer. */
  private readonly told = new WeakMap<OpenBuffer, { disk: Lines | undefined }>();
  private readonly askedToSave = new WeakMap<OpenBuffer, Lines | undefined>();

  constructor(screen: Screen, workspace: Workspace) {
    this.screen = screen;
    this.workspace = workspace;
  }

  tellOfEdits([first, ...rest]: readonly DiskEdit[], { needsReload }: { needsReload: boolean }): void {
    if (!first) return;
    const others = rest.length > 0 ? ` and ${rest.length} more` : "";
    this.screen.say(`an agent ${this.describe(first)}${others} on disk${needsReload ? "; reload its buffer" : ""}`);
  }

  /** From then on, agents' edits to the buffer are not saved. */
  tellIfChangedUnder(buffer: OpenBuffer): void {
    const disk = buffer.disk?.lines;
    const told = this.told.get(buffer);
    if (!buffer.diskChanged || buffer.behind || (told && told.disk === disk)) return;
    this.told.set(buffer, { disk });
    const what = disk ? "changed on disk under your unsaved changes" : "was deleted on disk under its buffer";
    this.screen.say(`${this.show(buffer.real)} ${what}`, MessageType.Warning);
  }

  /** Once, until the file is next written. */
  tellToSave(buffer: OpenBuffer): void {
    const disk = buffer.disk?.lines;
    if (buffer.diskChanged || (this.askedToSave.has(buffer) && this.askedToSave.get(buffer) === disk)) return;
    this.askedToSave.set(buffer, disk);
    this.screen.say(`save ${this.show(buffer.real)}, or the agent's tests miss its edit`);
  }

  tellOfMerge(buffer: OpenBuffer, { needsForce }: { needsForce: boolean }): void {
    const how = needsForce ? "; :write! saves both" : "";
    this.screen.say(`merged the agent's change to ${this.show(buffer.real)} with your typing${how}`);
  }

  tellOfClash(buffer: OpenBuffer): void {
    this.told.set(buffer, { disk: buffer.disk?.lines });
    const name = this.show(buffer.real);
    this.screen.say(`a command's change to ${name} clashes with your typing; saving undoes it`, MessageType.Warning);
  }

  private describe({ path, kind, from }: DiskEdit): string {
    if (from !== undefined) return `renamed ${this.show(from)} to ${this.show(path)}`;
    return `${kind === "delete" ? "deleted" : "edited"} ${this.show(path)}`;
  }

  private show(path: string): string {
    return showPath(path, this.workspace.policy.roots[0]);
  }
}
