import { EventEmitter } from "node:events";
import { type Connection, MessageType } from "vscode-languageserver";
import type { Lines } from "../../text/lines.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { Plan } from "../../text/plan.ts";
import type {
  BufferEdit,
  BufferState,
  ChangedFile,
  Delivery,
  Editor,
  EditorCall,
  Notice,
  OpenFile,
  Question,
  Saving,
} from "../editor.ts";
import { showPath } from "../../platform/paths.ts";
import type { Policy } from "../../config/policy.ts";
import type { Workspace } from "../../config/workspace.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Buffers } from "./buffers.ts";
import type { ClientTraits } from "./client-traits.ts";
import { EditSender } from "./edit-sender.ts";
import { doubtfulCharacter } from "./legacy-encoding.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import { type LandedEdit, saveEdit } from "./saving.ts";
import type { Screen } from "./screen.ts";

export interface EditorParts {
  readonly connection: Connection;
  readonly traits: ClientTraits;
  readonly workspace: Workspace;
  readonly buffers: Buffers;
  readonly screen: Screen;
}

/**
 * The editor at the other end of standard input and output. Emits "edit" for each change that an agent makes to a file,
 * and "announce" once for all the files of its call.
 */
export class LspEditor extends EventEmitter<{ edit: [ChangedFile]; announce: [ChangedFile[]] }> implements Editor {
  readonly name: string;
  lastDiff: string | undefined;
  private readonly parts: EditorParts;
  private readonly sender: EditSender;
  // oxlint-disable-next-line typescript/no-explicit-any -- `serve` and `call` tie each name to its types.
  private readonly handlers = new Map<string, (params: any, signal: AbortSignal) => Promise<any>>();
  private readonly awaitingSave = new WeakMap<Plan, LandedEdit>();
  private readonly unannounced = new Map<string, ChangedFile>();
  /** The disk as it was when the person was last told that it changed under a buffer. */
  private readonly toldOfDisk = new WeakMap<OpenBuffer, { disk: Lines | undefined }>();

  constructor(parts: EditorParts) {
    super();
    this.name = parts.traits.name;
    this.parts = parts;
    this.sender = new EditSender(parts.connection, parts.traits);
  }

  get policy(): Policy {
    return this.parts.workspace.policy;
  }

  openFiles(): ReadonlyMap<string, OpenFile> {
    return this.parts.buffers.summary;
  }

  /** A request that came from the editor is proof enough. */
  async whyUnreachable(): Promise<undefined> {}

  async buffer(path: string): Promise<BufferState | undefined> {
    const buffer = this.parts.buffers.at(path);
    if (!buffer) return undefined;
    this.reloadIfBehind(buffer);
    this.tellIfDiskChanged(buffer);
    const { lines, revision, uri, unsaved, diskChanged, behind, usedAt } = buffer;
    const editable = this.parts.traits.appliesEdits;
    return { lines, revision, uri, version: buffer.document.version, unsaved, diskChanged, behind, editable, usedAt };
  }

  async apply({ path, revision, plan }: BufferEdit, signal: AbortSignal): Promise<Delivery> {
    const buffer = this.parts.buffers.at(path);
    if (!buffer || buffer.behind) return "outdated";
    if (buffer.recoded && !this.parts.traits.guardsEncoding) this.checkEncodable(buffer, plan);
    const diskBefore = buffer.disk?.lines;
    const delivery = await this.sender.send(buffer, revision, plan, signal);
    if (delivery === "landed") this.awaitingSave.set(plan, { buffer, plan, diskBefore });
    return delivery;
  }

  async save(path: string, plan: Plan): Promise<Saving> {
    const { connection, traits, workspace } = this.parts;
    const edit = this.awaitingSave.get(plan);
    if (!edit || edit.buffer.isClosed)
      return { saved: false, lines: undefined, whyNot: "the buffer was closed, so read the file to see what it holds" };
    const saving = await saveEdit(edit, connection, traits, workspace.current().settings);
    this.reload([path]);
    return saving;
  }

  approve(question: Question, signal: AbortSignal): Promise<boolean> {
    return this.parts.screen.confirm(question, signal);
  }

  /** Offers a call to this process and, across the bridge, to others. */
  serve<Params, Result>(
    { name }: EditorCall<Params, Result>,
    handler: (params: Params, signal: AbortSignal) => Promise<Result>,
  ): void {
    this.handlers.set(name, handler);
  }

  withdraw({ name }: { name: string }): void {
    this.handlers.delete(name);
  }

  get capabilities(): string[] {
    return [...this.handlers.keys()];
  }

  offers({ name }: { name: string }): boolean {
    return this.handlers.has(name);
  }

  async call<Params, Result>(
    { name }: EditorCall<Params, Result>,
    params: Params,
    signal: AbortSignal,
  ): Promise<Result> {
    const handler = this.handlers.get(name);
    if (!handler) throw new Refusal("E_UNSUPPORTED", `${this.name} does not offer ${name}.`);
    return handler(params, signal);
  }

  /** Takes note of one file's change, ahead of the `announce` that ends the agent's call. */
  record(file: ChangedFile): void {
    this.emit("edit", file);
    if (file.movedFrom !== undefined) this.unannounced.delete(file.movedFrom);
    // A formatter's change follows the edit, and so does a rollback.
    const earlier = this.unannounced.get(file.path);
    const plan = earlier ? planBetween(earlier.plan.before, file.plan.after) : file.plan;
    if (earlier && plan.hunks.length === 0) this.unannounced.delete(file.path);
    else this.unannounced.set(file.path, { ...file, plan });
  }

  async announce({ diff, onDisk, files = [] }: Notice): Promise<void> {
    const { screen, traits } = this.parts;
    if (diff) this.lastDiff = diff;
    for (const file of files) this.record(file);
    const recorded = [...this.unannounced.values()];
    // A plugin that reviews words its own notice.
    const untold = traits.plugin.review ? onDisk.filter((path) => !this.unannounced.has(path)) : onDisk;
    this.unannounced.clear();

    const open = this.reload(onDisk);
    if (recorded.length > 0) this.emit("announce", recorded);
    if (untold.length > 0) {
      const others = untold.length > 1 ? ` and ${untold.length - 1} more` : "";
      const advice = open.some(({ behind }) => behind) && !traits.plugin.reload ? "; reload its buffer" : "";
      const first = recorded.find(({ path }) => path === untold[0]) ?? { path: untold[0]! };
      screen.say(`an agent ${this.describe(first)}${others} on disk${advice}`);
    }
    for (const buffer of open) if (buffer.unsaved) this.tellIfDiskChanged(buffer);
  }

  /** Has a plugin reload those of the files' buffers that are behind the disk. Gives all their buffers. */
  reload(paths: readonly string[]): OpenBuffer[] {
    const buffers = paths.flatMap((path) => this.parts.buffers.allAt(path));
    for (const buffer of buffers) this.reloadIfBehind(buffer);
    return buffers;
  }

  private checkEncodable({ document, disk }: OpenBuffer, plan: Plan): void {
    const added = plan.hunks.map(({ after }) => plan.after.raw(after).toString()).join("");
    const character = disk && doubtfulCharacter(added, document.text, disk.lines.bytes);
    if (!character) return;
    throw new Refusal(
      "E_ENCODING",
      `The file is not UTF-8, and its encoding may lack "${character}", which ${this.name} would then save as something else. Do without it, or ask the person to convert the file.`,
    );
  }

  /** No editor notices by itself, and from then on agents' edits to the buffer are not saved. */
  private tellIfDiskChanged(buffer: OpenBuffer): void {
    const disk = buffer.disk?.lines;
    const told = this.toldOfDisk.get(buffer);
    if (!buffer.diskChanged || buffer.behind || (told && told.disk === disk)) return;
    this.toldOfDisk.set(buffer, { disk });
    const what = disk ? "changed on disk under your unsaved changes" : "was deleted on disk under its buffer";
    this.parts.screen.say(`${this.show(buffer.real)} ${what}`, MessageType.Warning);
  }

  private describe({ path, effect, movedFrom }: Pick<ChangedFile, "path" | "effect" | "movedFrom">): string {
    if (movedFrom !== undefined) return `renamed ${this.show(movedFrom)} to ${this.show(path)}`;
    return `${effect === "remove" ? "deleted" : "edited"} ${this.show(path)}`;
  }

  private show(path: string): string {
    return showPath(path, this.policy.roots[0]);
  }

  private reloadIfBehind({ behind, uri }: OpenBuffer): void {
    const { connection, traits } = this.parts;
    if (behind && traits.plugin.reload) connection.sendNotification("hashline/reload", { uri }).catch(() => {});
  }
}
