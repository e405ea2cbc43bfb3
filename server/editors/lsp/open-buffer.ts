import { isUtf8 } from "node:buffer";
import { EventEmitter } from "node:events";
import type { BigIntStats } from "node:fs";
import type { TextDocumentContentChangeEvent, TextDocumentItem } from "vscode-languageserver";
import type { Edit } from "../../history/operation.ts";
import { showsFile } from "../../text/encoding.ts";
import { Lines } from "../../text/lines.ts";
import { type DiskFile, refreshDiskFile } from "../../platform/disk-file.ts";
import { DisplacedTyping } from "./displaced-typing.ts";
import { Document } from "./document.ts";
import { swallow } from "../../platform/debug-log.ts";

let lastRevision = 0;

/** How long a file may stand cut short before that is believed. It must fit into a ping across the bridge. */
const SAVE_GAP_MS = 250;

/** A save's report comes within this time of its write. */
const SAVE_REPORT_MS = 3000;

/** A change on disk that the buffer has not shown. */
interface Missed {
  readonly base: Lines;
  readonly text: Lines;
  /** The command that made it is still running, so the history does not have it yet. */
  readonly unrecorded?: Edit;
  replacedAt?: number;
}

/** The buffer and the disk as they were when they last showed the same text. */
interface Match {
  /** Unknown if the buffer has differed since it was opened or saved. */
  readonly state: string | undefined;
  /** `undefined` for no file; "older" for some version before the first that we saw. */
  readonly disk: Lines | undefined | "older";
}

/**
 * One open document, and how it stands to the disk. LSP has no "modified" flag, so that is worked out by
 * comparing the two, unless a plugin reports it. Emits "activity" at each change, save and close.
 */
export class OpenBuffer extends EventEmitter<{ activity: [] }> {
  readonly uri: string;
  readonly real: string;
  readonly document: Document;
  readonly displaced: DisplacedTyping = new DisplacedTyping();
  revision: number = ++lastRevision;
  usedAt: number = Date.now();
  isClosed = false;
  /** The file is not UTF-8. */
  recoded = false;
  disk: DiskFile | undefined;
  /** The last text on disk that differed from it. */
  earlierDisk: DiskFile | undefined;
  /** The file as it last was, until it has gone and been searched for in vain. */
  lastFile: BigIntStats | undefined;
  private missed: Missed | undefined;
  private diskSeenAt = -Infinity;
  private match: Match = { state: undefined, disk: undefined };
  private readonly firstMatch: Match;
  private reportedModified: boolean | undefined;
  /** The state that agents' edits alone have led to since the last match. */
  private agentState: string | undefined;
  private encoded: { revision: number; lines: Lines } | undefined;
  private compared: { revision: number; disk: Lines | undefined } | undefined;

  constructor({ uri, version, text }: TextDocumentItem, real: string) {
    super();
    this.setMaxListeners(0);
    this.uri = uri;
    this.real = real;
    this.document = new Document(uri, version, text);
    this.startAfresh();
    this.firstMatch = this.match;
  }

  /** Neovim and Helix send one blank line for an empty or missing file. */
  get showsNoLines(): boolean {
    return this.document.state.length <= 2 && /^\r?\n$/.test(this.document.text) && !this.disk?.lines.count;
  }

  get lines(): Lines {
    if (this.showsNoLines) return Lines.EMPTY;
    if (this.encoded?.revision !== this.revision)
      this.encoded = { revision: this.revision, lines: Lines.ofFile(Buffer.from(this.document.text)) };
    return this.encoded.lines;
  }

  get unsaved(): boolean {
    return this.reportedModified ?? this.document.state !== this.match.state;
  }

  /** As of the last `look`. */
  get diskChanged(): boolean {
    return this.disk?.lines !== this.match.disk;
  }

  /** The disk's text when the buffer last showed it, if that is known. */
  get matchedDisk(): Lines | undefined {
    return this.match.disk === "older" ? undefined : this.match.disk;
  }

  /** It came with unsaved text, and nothing has shown that this began from the file as it was then. */
  get isBaseAssumed(): boolean {
    return this.match === this.firstMatch && this.match.state === undefined;
  }

  get behind(): boolean {
    return this.diskChanged && !this.unsaved && this.disk !== undefined;
  }

  /** An editor's save empties the file or moves it away, and then fills it from the start. */
  get mayBeSaving(): boolean {
    if (!this.diskChanged || performance.now() >= this.diskSeenAt + SAVE_GAP_MS) return false;
    const written = this.disk?.lines ?? Lines.EMPTY;
    return [this.match.disk, this.lines].some((whole) => whole instanceof Lines && isCutShort(written, whole));
  }

  get equalsDisk(): boolean {
    return !this.diskChanged && this.document.state === this.match.state;
  }

  /** The disk has an agent's change that is in the history, and the buffer lacks it. */
  get missesAgentsChange(): boolean {
    return this.missed !== undefined && !this.missed.unrecorded && this.missed.text === this.disk?.lines;
  }

  /** Some of the unsaved changes are the person's. */
  get hasTyping(): boolean {
    return this.unsaved && this.document.state !== this.agentState;
  }

  change(changes: readonly TextDocumentContentChangeEvent[], version: number): void {
    const wasUnsaved = this.unsaved;
    this.document.update(changes, version);
    this.revision = ++lastRevision;
    this.usedAt = Date.now();
    if (this.reportedModified === false) this.reportedModified = undefined;
    // Helix reloads by way of a change, which makes a buffer that was behind equal to the disk.
    if (!wasUnsaved) this.look();
    this.emit("activity");
  }

  saved(): void {
    this.usedAt = Date.now();
    this.startAfresh();
    this.emit("activity");
  }

  close(): void {
    this.isClosed = true;
    this.emit("activity");
  }

  /** Resolves to whether anything happened within the time. */
  nextActivity(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (happened = true): void => {
        clearTimeout(timer);
        this.off("activity", finish);
        resolve(happened);
      };
      const timer = setTimeout(finish, ms, false);
      this.on("activity", finish);
    });
  }

  /** Like `look`, but gives a save that is under way the time to end. */
  async lookPastSave(): Promise<void> {
    this.look();
    const deadline = performance.now() + SAVE_GAP_MS;
    while (this.mayBeSaving && !this.isClosed && performance.now() < deadline) {
      await this.nextActivity(deadline - performance.now());
      this.look();
    }
  }

  reportModified(modified: boolean): void {
    this.reportedModified = modified;
    if (modified || this.document.state === this.match.state) return;
    this.readDisk();
    // An encoding that we cannot decode is taken on trust.
    const isCurrent = this.recoded || !this.disk || this.showsDisk(true);
    this.meet(this.document.state, isCurrent ? this.disk?.lines : "older");
  }

  /** Notes that the text is now the result of an agent's edit, which saves encoding and indexing it again. */
  tookEdit(result: Lines | undefined, { afterTyping }: { afterTyping: boolean }): void {
    if (result) this.encoded = { revision: this.revision, lines: result };
    this.agentState = afterTyping ? undefined : this.document.state;
  }

  /** All of this text of the disk is in the buffer, beside the unsaved changes. */
  tookIn(disk: Lines): void {
    this.missed = undefined;
    this.meet(undefined, disk);
    this.look();
  }

  /** Notes that what the disk now holds is an agent's doing. */
  expectAgentsChange(): void {
    const [base, text] = [this.matchedDisk, this.disk?.lines];
    if (this.diskChanged && base && text) this.missed = { base, text };
  }

  /** The same for a change that no hook has reported yet. `running` is asked only if there is one. */
  suspectCommand(running: () => Edit | undefined): void {
    const [base, text] = [this.matchedDisk, this.disk?.lines];
    // What has just replaced the last change may be the person's save, whose report is on its way.
    const isFresh = performance.now() - (this.missed?.replacedAt ?? -Infinity) < SAVE_GAP_MS;
    const unrecorded = this.diskChanged && base && text && text !== this.missed?.text && !isFresh && running();
    if (unrecorded) this.missed = { base, text, unrecorded };
  }

  /** After a save: the agent's change that it wrote over, if the buffer never showed that. */
  takeOverwritten(): Missed | undefined {
    const { missed } = this;
    this.missed = undefined;
    return performance.now() - (missed?.replacedAt ?? -Infinity) < SAVE_REPORT_MS ? missed : undefined;
  }

  /** If this is that unsaved buffer under its file's new name, what has changed on disk meanwhile is still to merge. */
  succeed(earlier: OpenBuffer): void {
    earlier.readDisk();
    const [base, disk] = [earlier.matchedDisk, this.disk?.lines];
    if (earlier.disk || !base || !disk || this.match.state !== undefined || base.sameBytes(disk)) return;
    this.restOn(base);
  }

  /** The typing began from this text, and what the disk has beyond it is an agent's. */
  restOn(base: Lines): void {
    this.meet(undefined, base);
    this.expectAgentsChange();
  }

  /** Brings what is known of the disk up to date. */
  look(): void {
    this.readDisk();
    const mayHaveMet = this.diskChanged || this.match.state === undefined;
    if (!mayHaveMet || (this.compared?.revision === this.revision && this.compared.disk === this.disk?.lines)) return;
    this.compared = { revision: this.revision, disk: this.disk?.lines };
    if (this.showsDisk(false)) this.meet(this.document.state, this.disk?.lines);
  }

  private meet(state: Match["state"], disk: Match["disk"]): void {
    this.match = { state, disk };
    if (disk === this.missed?.text) this.missed = undefined;
  }

  /** The editor has just read or written the file, so the disk is its own doing. */
  private startAfresh(): void {
    this.readDisk();
    this.reportedModified = undefined;
    this.match = { state: this.showsDisk(true) ? this.document.state : undefined, disk: this.disk?.lines };
  }

  private showsDisk(guessEncoding: boolean): boolean {
    return showsFile(this.document.text, (this.disk?.lines ?? Lines.EMPTY).bytes, { guessEncoding });
  }

  private readDisk(): void {
    const [earlierDisk, earlier] = [this.disk, this.disk?.lines];
    try {
      this.disk = refreshDiskFile(this.real, this.disk);
    } catch (error) {
      // A file that cannot be read cannot be newer than the buffer either.
      swallow(error);
      return;
    }
    const { match, disk } = this;
    this.lastFile = disk?.stats ?? this.lastFile;
    if (disk?.lines === earlier) return;
    // A save in place empties the file first.
    if (earlier?.count) this.earlierDisk = earlierDisk;
    if (earlier && earlier === this.missed?.text) this.missed.replacedAt = performance.now();
    this.diskSeenAt = performance.now();
    this.recoded = disk !== undefined && !isUtf8(disk.lines.bytes);
    // The disk can change and then change back, as with a stash and its pop.
    if (disk && match.disk instanceof Lines && disk.lines.sameBytes(match.disk))
      this.match = { ...match, disk: disk.lines };
  }
}

const isCutShort = ({ bytes: part }: Lines, { bytes: whole }: Lines): boolean =>
  part.length < whole.length && part.equals(whole.subarray(0, part.length));
