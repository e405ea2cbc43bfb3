import { isAscii } from "node:buffer";
import type { Edit } from "../../history/operation.ts";
import { type Commit, stageWrite } from "../../platform/atomic-write.ts";
import { within } from "../../platform/deadline.ts";
import { swallow } from "../../platform/debug-log.ts";
import { FileLock, lockPathOf } from "../../platform/file-lock.ts";
import { KeyedMutex } from "../../platform/keyed-mutex.ts";
import { tryTo } from "../../platform/system-error.ts";
import { utf16Encoding, withEndings } from "../../text/encoding.ts";
import { Lines } from "../../text/lines.ts";
import { changeBetween, merge, mergeInto } from "../../text/merge.ts";
import { type Plan, planNothing } from "../../text/plan.ts";
import { messageOf } from "../../text/refusal.ts";
import { planBetween } from "../../text/plan-between.ts";
import { clamp, lengthOf } from "../../text/span.ts";
import type { MergeOutcome } from "../editor.ts";
import type { DiskNotices } from "./disk-notices.ts";
import type { EditSender } from "./edit-sender.ts";
import type { EditorParts } from "./parts.ts";
import type { OpenBuffer } from "./open-buffer.ts";

const ATTEMPTS = 10;
const LOCK_MS = 300;
const PLUGIN_MS = 2000;
const NEVER = new AbortController().signal;

/** Carries agents' changes between a buffer and its file, either way, and leaves the person's typing unsaved. */
export class DiskSync {
  /** Stores the agent's side of a clash, as a plan for the person's text. If it cannot, the disk has the only copy. */
  onClash: (path: string, lost: Plan, unrecorded?: Edit) => boolean = () => false;
  /** The agent's command that may be writing the file now, as the history would have it. */
  runningCommand: (path: string) => Edit | undefined = () => undefined;
  /** The disk's text without the agents' changes that a buffer lacks, if there are any. */
  withoutMissed: (path: string, disk: Lines, buffer: Lines) => Lines | undefined = () => undefined;
  private readonly parts: EditorParts;
  private readonly sender: EditSender;
  private readonly notices: DiskNotices;
  /** For a text of the disk that was merged with a clash: the one on which the typing began. */
  private readonly beforeClash = new WeakMap<Lines, Lines>();
  private readonly mutex = new KeyedMutex();
  /** The writes that wait for a plugin to hold its editor still. */
  private readonly staged = new Map<string, () => void>();

  constructor(parts: EditorParts, sender: EditSender, notices: DiskNotices) {
    this.notices = notices;
    this.parts = parts;
    this.sender = sender;
    parts.buffers.on("didSave", (buffer) => tryTo(() => this.checkSave(buffer)));
    parts.connection.onRequest("hashline/settleDisk", ({ uri }: { uri: string }) => {
      this.staged.get(uri)?.();
      const buffer = parts.buffers.atUri(uri);
      buffer?.look();
      return { isKnown: buffer?.diskChanged === false };
    });
  }

  /** Helix cannot be asked to save or reload, so with our set-up we do both for it. */
  get standsInForEditor(): boolean {
    return this.parts.traits.isHelix && this.parts.workspace.settings.changeMarks;
  }

  /** An editor that saves by itself would stop doing so once the file had changed under it. */
  writesFor(buffer: OpenBuffer): boolean {
    const { save, autoSaveWaitMs } = this.parts.workspace.settings;
    if (save === "never" || buffer.diskChanged) return false;
    return this.standsInForEditor
      ? autoSaveWaitMs === 0
      : this.parts.traits.plugin.acceptDisk === true && buffer.hasTyping;
  }

  /** A buffer that was unsaved when this server began may be older than its file. A save would undo what it missed. */
  findBase(buffer: OpenBuffer): void {
    const disk = buffer.isBaseAssumed && !buffer.recoded ? buffer.matchedDisk : undefined;
    const isOurs = this.standsInForEditor || this.parts.traits.plugin.acceptDisk;
    const base = isOurs && disk && tryTo(() => this.withoutMissed(buffer.real, disk, buffer.lines));
    if (base) buffer.restOn(base);
  }

  /** Makes on disk an edit that has landed in the buffer: all of it, or none. Gives the reason if it could not. */
  write(buffer: OpenBuffer, edit: Plan): Promise<string | undefined> {
    return this.mutex.run([buffer.real], async () => {
      const { real, disk: expected } = buffer;
      if (buffer.diskChanged) return "the file changed on disk under the buffer";
      const disk = expected?.lines ?? Lines.EMPTY;
      const { plan, lost } = disk.sameBytes(edit.before) ? { plan: edit, lost: planNothing(disk) } : merge(disk, edit);
      if (buffer.recoded && (lost.hunks.length > 0 || !fitsAnyEncoding(plan, disk)))
        return "the file is not UTF-8, so only the person's save can write it";
      if (lost.hunks.length > 0 || (!expected && edit.before.count > 0) || repeatsSavedLines(plan, edit.before))
        return "it rests on text that the person has not saved, so ask them to save";
      if (expected && plan.after.sameBytes(disk)) return undefined;
      let lock: FileLock | undefined;
      try {
        lock = await FileLock.acquire(lockPathOf(real, expected?.stats), AbortSignal.timeout(LOCK_MS));
        const commit = await stageWrite({ real, expected, bytes: plan.after.bytes }, lock);
        return (await this.commit(buffer, commit, plan.after))
          ? undefined
          : `${this.parts.traits.name} did not save it`;
      } catch (error) {
        return `the file could not be written (${messageOf(error)})`;
      } finally {
        lock?.release();
      }
    });
  }

  /** Brings what has changed on disk into the buffer, as one edit. Where both changed a line, the buffer's stays. */
  merge(buffer: OpenBuffer, signal: AbortSignal = NEVER): Promise<MergeOutcome> {
    return this.mutex.run([buffer.real], async (): Promise<MergeOutcome> => {
      for (let attempt = 0; attempt < ATTEMPTS && !buffer.isClosed; attempt++) {
        await buffer.lookPastSave();
        if (!buffer.diskChanged) return "merged";
        const [base, disk] = [buffer.matchedDisk, buffer.disk?.lines];
        if (!base || !disk || this.parts.traits.whyNoEdits || changesEndings(base, disk)) break;
        const { plan, lost } = merge(buffer.lines, changeBetween(base, disk));
        if (buffer.recoded && (lost.hunks.length > 0 || !fitsAnyEncoding(plan, disk))) break;
        const delivery =
          plan.hunks.length === 0 ? "landed" : await this.sender.send(buffer, buffer.revision, plan, signal);
        if (delivery === "unconfirmed") break;
        if (delivery !== "landed") continue;
        // The disk may only have gone back to the lines that the typing replaced.
        const typedOver = this.beforeClash.get(base);
        const isClash = lost.hunks.length > 0 && !(typedOver && mergeInto(plan.after, typedOver, disk));
        if (isClash || typedOver) this.beforeClash.set(disk, typedOver ?? base);
        const hasAll = !isClash || this.onClash(buffer.real, lost);
        if (hasAll) buffer.tookIn(disk);
        await this.accept(buffer);
        if (isClash) this.notices.tellOfClash(buffer, hasAll ? "stored" : "on disk only");
        else if (buffer.hasTyping) this.notices.tellOfMerge(buffer);
        return isClash ? "clash" : "merged";
      }
      this.notices.tellIfChangedUnder(buffer);
      return "unreachable";
    });
  }

  /** The person has saved. If that wrote over an agent's change which the buffer never showed, it is a clash too. */
  private checkSave(buffer: OpenBuffer): void {
    const [missed, saved] = [buffer.takeOverwritten(), buffer.disk?.lines];
    if (!missed || !saved) return;
    const lost = planBetween(saved, merge(saved, changeBetween(missed.base, missed.text)).lost.after);
    if (lost.hunks.length > 0 && this.onClash(buffer.real, lost, missed.unrecorded))
      this.notices.tellOfClash(buffer, "overwritten");
  }

  /** Has a plugin stop warning that the file has changed, and clear the modified flag if nothing is unsaved. */
  async accept(buffer: OpenBuffer, { write }: { write?: true } = {}): Promise<void> {
    const { connection, traits } = this.parts;
    if (!traits.plugin.acceptDisk || buffer.diskChanged) return;
    const savedVersion = buffer.equalsDisk && !write ? buffer.document.version : undefined;
    const request = connection.sendRequest("hashline/acceptDisk", { uri: buffer.uri, write, savedVersion });
    await within(PLUGIN_MS, request).catch(swallow);
  }

  /** A plugin calls back while it takes no keys, so that the write cannot cross a save or make its editor ask. */
  private async commit(buffer: OpenBuffer, commit: Commit, text: Lines): Promise<boolean> {
    let isWritten = false;
    const write = (): void => {
      this.staged.delete(buffer.uri);
      isWritten = !buffer.isClosed && commit();
      if (!isWritten) return;
      buffer.tookIn(text);
      this.parts.buffers.emit("save", buffer.real);
    };
    if (this.standsInForEditor) write();
    else {
      this.staged.set(buffer.uri, write);
      await this.accept(buffer, { write: true });
      this.staged.delete(buffer.uri);
    }
    return isWritten;
  }
}

/** Whether a plan for the disk adds lines that the disk still has, and that only the buffer had lost. */
const repeatsSavedLines = ({ before: disk, after, hunks }: Plan, buffer: Lines): boolean =>
  hunks.some((hunk) => {
    const added = after.raw(hunk.after);
    const isBeside = (start: number): boolean =>
      disk.raw(clamp({ start, end: start + lengthOf(hunk.after) }, disk.all)).equals(added);
    const starts = [hunk.before.start - lengthOf(hunk.after), hunk.before.end];
    return (
      lengthOf(hunk.before) === 0 &&
      starts.some(isBeside) &&
      !withEndings(buffer.bytes, "\n").includes(withEndings(added, "\n"))
    );
  });

/** A buffer's text and its file's bytes are the same only in ASCII, and in UTF-16 not even there. */
const fitsAnyEncoding = ({ after, hunks }: Plan, disk: Lines): boolean =>
  !utf16Encoding(disk.bytes) && hunks.every((hunk) => isAscii(after.raw(hunk.after)));

/** No edit can give a buffer other line endings. */
const changesEndings = (base: Lines, disk: Lines): boolean =>
  base.count > 1 && disk.count > 1 && base.endingNear(1) !== disk.endingNear(1);
