import { EventEmitter } from "node:events";
import type { Plan } from "../../text/plan.ts";
import {
  type BufferEdit,
  type BufferState,
  type Delivery,
  type EditedFile,
  type Editor,
  MergeDisk,
  type MergeOutcome,
  type Notice,
  type OpenFile,
  type Question,
  type SaveOptions,
  type Saving,
} from "../editor.ts";
import type { Policy } from "../../config/policy.ts";
import { DEFAULT_SETTINGS } from "../../config/settings.ts";
import { Calls } from "../calls.ts";
import { DiskNotices } from "./disk-notices.ts";
import { DiskSync } from "./disk-sync.ts";
import { EditSender } from "./edit-sender.ts";
import { checkEncodable } from "./legacy-encoding.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import { type LandedEdit, saveEdit } from "./saving.ts";
import type { EditorParts } from "./parts.ts";
import { swallow } from "../../platform/debug-log.ts";

export type { EditorParts };

/** The editor at the other end of standard input and output. Emits "announce" once for all the files of a call. */
export class LspEditor extends Calls implements Editor {
  readonly events: EventEmitter<{ announce: [readonly EditedFile[]] }> = new EventEmitter();
  readonly notices: DiskNotices;
  readonly sync: DiskSync;
  /** Resolves once unsaved buffers have their files' present names. */
  followRenames: () => Promise<void> = async () => {};
  lastDiff: string | undefined;
  private readonly parts: EditorParts;
  private readonly sender: EditSender;
  private readonly awaitingSave = new WeakMap<Plan, LandedEdit>();
  /** The disk's text that was last offered to each buffer. */
  private readonly offered = new WeakMap<OpenBuffer, unknown>();
  /** The texts that came onto the disk while an agent's command ran. */
  private readonly commandsTexts = new WeakSet<object>();

  constructor(parts: EditorParts) {
    super(parts.traits.name);
    this.parts = parts;
    this.notices = new DiskNotices(parts);
    this.sender = new EditSender(parts.connection, parts.traits);
    this.sync = new DiskSync(parts, this.sender, this.notices);
    parts.buffers.on("open", (buffer) => {
      this.sync.findBase(buffer);
      if (buffer.missesAgentsChange) this.keepUp(buffer);
    });
    this.serve(MergeDisk, async ({ path }, signal) => {
      const buffer = await parts.buffers.atRest(path);
      if (buffer) this.sync.findBase(buffer);
      buffer?.expectAgentsChange();
      return buffer?.unsaved ? this.offerDisk(buffer, signal) : "merged";
    });
  }

  get policy(): Policy {
    return this.parts.workspace.policy;
  }

  get checks(): Editor["checks"] {
    const { settings } = this.parts.workspace;
    const own = (["syntaxCheck", "diagnosticsWaitMs", "watchShell"] as const).filter(
      (key) => settings[key] !== DEFAULT_SETTINGS[key],
    );
    return Object.fromEntries(own.map((key) => [key, settings[key]]));
  }

  openFiles(): ReadonlyMap<string, OpenFile> {
    return this.parts.buffers.summary;
  }

  /** A request that came from the editor is proof enough. */
  async whyUnreachable(): Promise<undefined> {
    await this.followRenames();
  }

  async buffer(path: string): Promise<BufferState | undefined> {
    const buffer = await this.parts.buffers.atRest(path);
    if (!buffer) return undefined;
    this.reloadIfBehind(buffer);
    this.noteCommand(buffer);
    if (!this.isCommands(buffer)) this.notices.tellIfChangedUnder(buffer);
    const { lines, revision, uri, unsaved, diskChanged, behind, usedAt } = buffer;
    const { whyNoEdits } = this.parts.traits;
    return { lines, revision, uri, version: buffer.document.version, unsaved, diskChanged, behind, whyNoEdits, usedAt };
  }

  async apply({ path, revision, plan }: BufferEdit, signal: AbortSignal): Promise<Delivery> {
    const buffer = this.parts.buffers.at(path);
    if (!buffer || buffer.behind) return "outdated";
    if (buffer.recoded && !this.parts.traits.guardsEncoding) checkEncodable(buffer, plan, this.name);
    const [diskBefore, beforeTyping] = [buffer.disk?.lines, buffer.hasTyping && buffer.matchedDisk];
    const delivery = await this.sender.send(buffer, revision, plan, signal);
    if (delivery !== "landed") return delivery;
    const withoutTyping = buffer.displaced.takeFrom(plan);
    if (withoutTyping) buffer.tookEdit(undefined, { afterTyping: true });
    else if (beforeTyping) buffer.displaced.note(plan, beforeTyping);
    this.awaitingSave.set(plan, { buffer, plan, withoutTyping, diskBefore });
    // A rollback, or the agent's side of a clash, has brought the saved text back.
    buffer.look();
    if (buffer.equalsDisk && buffer.disk?.lines === diskBefore) await this.sync.accept(buffer);
    return delivery;
  }

  async save(path: string, plan: Plan, { verbatim }: SaveOptions = {}): Promise<Saving> {
    const { connection, traits, workspace } = this.parts;
    const edit = this.awaitingSave.get(plan);
    if (!edit || edit.buffer.isClosed)
      return { saved: false, lines: undefined, whyNot: "the buffer was closed, so read the file to see what it holds" };
    const saving = await saveEdit({ ...edit, verbatim }, connection, traits, workspace.current().settings, this.sync);
    this.reload([path]);
    if (!saving.saved && !verbatim && (edit.buffer.hasTyping || this.sync.standsInForEditor))
      this.notices.tellToSave(edit.buffer);
    return saving;
  }

  approve(question: Question, signal: AbortSignal): Promise<boolean> {
    return this.parts.screen.confirm(question, signal);
  }

  async announce({ diff, files, byAgent, isUnrecorded }: Notice): Promise<void> {
    const { plugin } = this.parts.traits;
    const onDisk = files.filter(({ target }) => target === "disk");
    const open = this.reload(onDisk.map(({ path }) => path));
    for (const buffer of open) buffer.expectAgentsChange();
    for (const buffer of open) this.keepUp(buffer);
    this.events.emit("announce", byAgent ? files : []);
    if (!byAgent) return;
    if (diff) this.lastDiff = diff;
    if (isUnrecorded) this.notices.tellOfUnrecorded(files[0]!);
    // A plugin that reviews words its own notice.
    const needsReload = !plugin.reload && !this.sync.standsInForEditor && open.some(({ behind }) => behind);
    if (!plugin.review) this.notices.tellOfEdits(onDisk, { needsReload });
    for (const buffer of open) if (buffer.unsaved && !this.wasOffered(buffer)) this.notices.tellIfChangedUnder(buffer);
  }

  /** Brings an agent's change on disk into a buffer that will not be reloaded, as when the person typed first. */
  keepUp(buffer: OpenBuffer): void {
    this.noteCommand(buffer);
    buffer.suspectCommand(() => this.sync.runningCommand(buffer.real));
    const isOurs = this.sync.standsInForEditor || (this.parts.traits.plugin.acceptDisk && buffer.unsaved);
    if (isOurs && buffer.missesAgentsChange && !this.wasOffered(buffer)) this.offerDisk(buffer).catch(swallow);
    else this.notices.mark(buffer);
  }

  /** Its hook will ask for a merge, and the person is told then if that fails. One in the background may never end. */
  private noteCommand(buffer: OpenBuffer): void {
    if (!buffer.diskChanged || !buffer.disk || this.isCommands(buffer)) return;
    const command = this.sync.runningCommand(buffer.real);
    if (command && !command.isUncertain) this.commandsTexts.add(buffer.disk.lines);
  }

  private isCommands({ disk }: OpenBuffer): boolean {
    return disk !== undefined && this.commandsTexts.has(disk.lines);
  }

  private offerDisk(buffer: OpenBuffer, signal?: AbortSignal): Promise<MergeOutcome> {
    this.offered.set(buffer, buffer.disk?.lines);
    return this.sync.merge(buffer, signal);
  }

  private wasOffered(buffer: OpenBuffer): boolean {
    return buffer.disk !== undefined && this.offered.get(buffer) === buffer.disk.lines;
  }

  /** Has a plugin reload those of the files' buffers that are behind the disk. Gives all their buffers. */
  reload(paths: readonly string[]): OpenBuffer[] {
    const buffers = paths.flatMap((path) => this.parts.buffers.allAt(path));
    for (const buffer of buffers) this.reloadIfBehind(buffer);
    return buffers;
  }

  private reloadIfBehind({ behind, uri }: OpenBuffer): void {
    const { connection, traits } = this.parts;
    if (behind && traits.plugin.reload) connection.sendNotification("hashline/reload", { uri }).catch(swallow);
  }
}
