import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Author } from "../history/operation.ts";
import { type DeniedFiles, deniedFiles } from "../hosts/denied-files.ts";
import type { Phase } from "../hosts/host.ts";
import { FileLock } from "../platform/file-lock.ts";
import { makePrivateFolder } from "../platform/folders.ts";
import { spellName } from "../platform/raw-names.ts";
import type { Worktree } from "../store/worktree.ts";
import { someOf } from "../text/some-of.ts";
import { Copies } from "./copies.ts";
import { type Difference, isProtected } from "./differences.ts";
import { type Command, isOverdue, type Run } from "./evidence.ts";
import type { KnownWrite } from "./file-changes.ts";
import { sizeOf } from "./file-index.ts";
import { type Finding, Findings } from "./findings.ts";
import { fileClock } from "./folder-tree.ts";
import { copyNamedFile, differencesSince, isReformatted, type NamedEdit } from "./named-edits.ts";
import { Snapshot, type Taking } from "./snapshot.ts";
import {
  dropSaves,
  readWatchState,
  savesSince,
  watchFolderOf,
  type WatchState,
  worktreesNow,
  writeWatchState,
} from "./watch-state.ts";

export interface WatchParts {
  readonly worktree: Worktree;
  readonly denied: () => DeniedFiles;
  readonly signal: AbortSignal;
  readonly isLate: () => boolean;
  /** The roots of the editors that run hashline-lsp, once each has noted its saves. */
  readonly editorRoots: () => Promise<string[]>;
  readonly log: (finding: Finding) => Promise<void>;
  /** For the person: what went unwatched, and why. */
  readonly warn: (sentence: string) => void;
}

const RECONSIDER_MS = 60_000;
const FORMATTER_MS = 10_000;
const PATCH_MS = 2000;
const MOST_OPEN = 100;

/**
 * Finds what agents change in one repository. Each worktree has one last snapshot, which the events of all conversations
 * replace under a lock. So a change is logged once however commands overlap, and not at all if none was running.
 */
export class Watch {
  private readonly parts: WatchParts;
  private readonly folder: string;
  private readonly state: WatchState;
  private readonly copies: Copies;

  private constructor(parts: WatchParts) {
    this.parts = parts;
    this.folder = watchFolderOf(parts.worktree);
    this.state = readWatchState(parts.worktree);
    this.copies = new Copies(this.folder);
  }

  static async use(parts: WatchParts, work: (watch: Watch) => Promise<void>): Promise<void> {
    makePrivateFolder(parts.worktree.storeFolder);
    const lock = await FileLock.acquire(
      path.join(makePrivateFolder(watchFolderOf(parts.worktree)), "lock"),
      parts.signal,
    );
    const watch = new Watch(parts);
    try {
      await work(watch);
    } finally {
      watch.save();
      lock.release();
    }
  }

  async begin(command: Omit<Command, "startedAt">): Promise<void> {
    const { state } = this;
    const isLate = await this.catchUp(command.by, true).then(
      () => false,
      (error: unknown) => (this.parts.warn(whyNoSnapshot(error)), true),
    );
    const others = state.commands.filter(({ id }) => id !== command.id).slice(-MOST_OPEN);
    state.commands = [...others, { ...command, startedAt: fileClock(), isLate }];
  }

  /** If its start went unseen, it gets what has changed since the last snapshot, as uncertain. */
  async end(command: Omit<Command, "startedAt">, how: { endedAt: number; durationMs?: number }): Promise<void> {
    const { state } = this;
    const known = state.commands.find(({ id }) => id === command.id);
    if (!known) this.parts.warn("The start of a command was missed, so its changes are listed as uncertain.");
    const run: Run = { ...(known ?? { ...command, startedAt: state.taken?.at ?? 0, isLate: true }), ...how };
    await this.advance([...state.commands.filter((each) => each !== known), run]);
    const { background } = command;
    state.commands = state.commands.filter((each) => each !== known);
    if (background) state.commands.push({ ...command, startedAt: state.taken!.at, isLate: run.isLate });
  }

  /** Ends the commands whose own end will not come. One that was interrupted, or is in the background, has run. */
  async close(by: Author, isOver: (command: Command) => boolean, phase: Phase): Promise<void> {
    const { state } = this;
    const isBatchEnd = phase === "batchEnd";
    await this.settleEdits(by, isBatchEnd);
    state.edits = state.edits.filter((edit) => edit.by.caller !== by.caller);
    const isConcerned = (command: Command): boolean =>
      isOver(command) || (!isBatchEnd && command.by.conversation === by.conversation);
    if (!state.commands.some(isConcerned)) return;
    const ending = (command: Command): Partial<Run> =>
      command.background ? {} : phase === "interrupt" ? { endedAt: fileClock() } : { isAbandoned: true };
    await this.advance(state.commands.map((each) => (isOver(each) ? { ...each, ...ending(each) } : each)));
    state.commands = state.commands.filter((each) => !isOver(each));
  }

  /** Logs what the open commands have done so far, so that it comes before what happens next. */
  async catchUp(by: Author, needsSnapshot: boolean): Promise<void> {
    const { state } = this;
    await this.settleEdits(by, false);
    state.commands = state.commands.map((each) =>
      each.by.caller === by.caller ? { ...each, isOvertaken: true } : each,
    );
    if (needsSnapshot || state.commands.length > 0) await this.advance(state.commands);
  }

  async beginEdit(id: string, by: Author, files: readonly string[]): Promise<void> {
    await this.catchUp(by, false).catch((error: unknown) => this.parts.warn(whyNoSnapshot(error)));
    this.hold({ id, by, hasEnded: false }, files);
  }

  /** Our own tools log their changes themselves, and come here with no start. */
  async endEdit(id: string, by: Author, files: readonly string[]): Promise<void> {
    const edit = this.state.edits.find((each) => each.id === id && !each.hasEnded);
    if (edit) await this.logEdit(edit, differencesSince(edit, this.copies), () => true);
    this.hold({ id, by, hasEnded: true }, files);
  }

  private hold(edit: Pick<NamedEdit, "id" | "by" | "hasEnded">, paths: readonly string[]): void {
    const taken = { at: fileClock(), date: Date.now() };
    const files = paths
      .filter((file) => !this.parts.denied().has(file))
      .map((file) => copyNamedFile(file, this.copies));
    this.state.edits = [...this.state.edits.filter(({ id }) => id !== edit.id), { ...edit, taken, files }].slice(
      -MOST_OPEN,
    );
  }

  /** Finds the work of a formatter that the host ran after an edit, and of a patch that failed halfway. */
  private async settleEdits({ caller }: Author, isBatchEnd: boolean): Promise<void> {
    for (const edit of this.state.edits.filter(({ by }) => by.caller === caller)) {
      // An edit of one file that did not end was refused, and the person may have changed the file since.
      if (!edit.hasEnded && edit.files.length < 2) continue;
      const isWithin = (ms: number, { time = 0 }: Difference): boolean => time - edit.taken.at < ms;
      const found = differencesSince(edit, this.copies).filter(
        (each) => !edit.hasEnded || (isWithin(FORMATTER_MS, each) && (isBatchEnd || isReformatted(each))),
      );
      await this.logEdit(edit, found, (each) => edit.hasEnded || isWithin(PATCH_MS, each));
      if (edit.hasEnded) this.state.edits = this.state.edits.filter((each) => each !== edit);
      else if (found.length > 0)
        this.hold(
          edit,
          edit.files.map((file) => file.path),
        );
    }
  }

  private async logEdit(edit: NamedEdit, found: Difference[], isCertain: (each: Difference) => boolean): Promise<void> {
    if (found.length === 0) return;
    await this.parts.editorRoots();
    const findings = new Findings(this.parts.worktree, edit.taken.date, this.savesSince(edit.taken.date));
    for (const each of found.filter(({ path: file }) => !this.parts.denied().has(file)))
      findings.of(edit, each.top)[isCertain(each) ? "certain" : "uncertain"].push(each);
    for (const finding of findings.all) await this.parts.log(finding);
  }

  private savesSince(date: number): KnownWrite[] {
    const { worktree } = this.parts;
    return savesSince(worktree, [worktree.top, ...this.state.worktrees.map(({ top }) => top)], date);
  }

  /** Takes new snapshots. What differs from the last ones is logged as the work of these commands. */
  private async advance(open: readonly Run[]): Promise<void> {
    const { state, parts } = this;
    const taken = { at: fileClock(), date: Date.now() };
    const runs = open.map((run) => (!run.endedAt && isOverdue(run, taken.at) ? { ...run, isAbandoned: true } : run));
    const reconsiders = runs.length === 0 && taken.at - (state.reconsideredAt ?? 0) > RECONSIDER_MS;
    const taking = {
      isDuringCommand: runs.length > 0,
      makerOf: this.makerAmong(runs),
      reconsiders,
      isLate: parts.isLate,
    };
    state.isBehind = true;
    const worktrees = worktreesNow(parts.worktree, state);
    const snapshots = worktrees.map(({ top, key }) => new Snapshot(top, path.join(this.folder, key), parts.signal));
    await Promise.all(snapshots.map((snapshot) => snapshot.take({ ...taking, denied: () => this.deniedIn(snapshot) })));

    const uncopied = snapshots.flatMap((each) => each.uncopied.map(spellName));
    if (uncopied.length > 0)
      parts.warn(`There was no room or time to copy ${someOf(uncopied, 3)}, so a change there cannot be reverted.`);
    if (runs.length > 0) await this.logChanges(snapshots, runs, taken.at);
    else state.growing = snapshots.flatMap(grownFilesOf).slice(0, MOST_OPEN);
    const deleted = [...(state.deleted ?? []), ...(runs.length > 0 ? snapshots.flatMap(deletedFilesOf) : [])];
    state.deleted = deleted.slice(-MOST_OPEN).filter((file) => !fs.existsSync(file));

    const kept = worktrees.filter(({ top }) => fs.existsSync(top));
    for (const each of kept) snapshots[worktrees.indexOf(each)]!.save();
    const elsewhere = state.worktrees.filter(({ machine }) => machine !== os.hostname());
    for (const { key } of state.worktrees)
      if (![...kept, ...elsewhere].some((each) => each.key === key))
        fs.rmSync(path.join(this.folder, key), { recursive: true, force: true });
    state.worktrees = [...kept, ...elsewhere];
    state.commands = state.commands.filter((each) => !isOverdue(each, taken.at));
    state.taken = taken;
    state.isBehind = parts.isLate();
    state.rules = parts.denied().fingerprint ?? state.rules;
    if (reconsiders) state.reconsideredAt = taken.at;
  }

  private makerAmong(runs: readonly Run[]): Taking["makerOf"] {
    const { deleted = [], taken } = this.state;
    const saved = runs.length > 0 && taken ? this.savesSince(taken.date).map((save) => save.path) : [];
    const isWatched = runs.some(({ background, isLate, isAbandoned }) => !background && !isLate && !isAbandoned);
    return (file) => (deleted.includes(file) || saved.includes(file) ? undefined : isWatched ? "command" : "unknown");
  }

  /** A rule's path starts at the top of each worktree. */
  private deniedIn({ tree }: Snapshot): DeniedFiles {
    const own = this.parts.denied();
    if (tree.pathOf("") === this.parts.worktree.top) return own;
    const other = deniedFiles(tree.pathOf(""));
    return { ...other, has: (file) => other.has(file) || own.has(file) };
  }

  private async logChanges(snapshots: readonly Snapshot[], runs: readonly Run[], now: number): Promise<void> {
    const { state, parts } = this;
    const since = state.taken ?? { at: now, date: Date.now() };
    const editorRoots = snapshots.some(({ changed }) => changed.length > 0) ? await parts.editorRoots() : [];
    const findings = new Findings(parts.worktree, since.date, this.savesSince(since.date));
    const known = { runs, now, since: since.at, editorRoots, growing: state.growing };
    for (const snapshot of snapshots) (await findings.addSnapshot(snapshot, known)).forEach(parts.warn);
    for (const finding of findings.all) await parts.log(finding);
  }

  private save(): void {
    const { state } = this;
    state.edits = state.edits.filter(({ taken }) => !isOverdue({ startedAt: taken.at }, fileClock()));
    writeWatchState(this.parts.worktree, state);
    const compared = [state.commands.length > 0 ? state.taken : undefined, ...state.edits.map(({ taken }) => taken)];
    dropSaves(this.parts.worktree, Math.min(...compared.map((taken) => taken?.date ?? Infinity)));
    const files = state.edits.flatMap((edit) => edit.files).filter((file) => !this.parts.denied().has(file.path));
    this.copies.keepOnly(new Set(files.map(({ found }) => found?.copy)));
  }
}

const grownFilesOf = ({ changed, tree }: Snapshot): string[] =>
  changed.filter(({ old, now }) => old && now && sizeOf(now) > sizeOf(old)).map(({ name }) => tree.pathOf(name));

const deletedFilesOf = ({ changed, tree }: Snapshot): string[] =>
  changed.filter(({ old, now }) => !now && old!.isIgnored && isProtected(old!)).map(({ name }) => tree.pathOf(name));

export function whyNoSnapshot(error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  const reason = /Abort|Timeout/.test(name) ? "it took too long" : message.split("\n").findLast(Boolean);
  return `A snapshot of the project failed (${reason}), so what the agent changes may not be listed, or only later.`;
}
