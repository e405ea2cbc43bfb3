import fs from "node:fs";
import path from "node:path";
import type { Author } from "../history/record.ts";
import { Store } from "../store/store.ts";
import { busyMarkerIn, LONGEST_COMMAND_MS, stateFileIn, WATCH_FORMAT, watchFolderOf } from "../store/watches.ts";
import { FileLock } from "../platform/file-lock.ts";
import { makePrivateFolder } from "../platform/folders.ts";
import { git } from "../platform/git.ts";
import { readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { Copies, type Found, isSameFound } from "./copies.ts";
import { isUnchanged, type Look, lookAt } from "./look.ts";

/** A shell command, or a call of a host's own edit tool. */
export interface Command {
  readonly id: string;
  readonly by: Author;
  readonly startedAt: number;
  /** Another event has closed it. Its own may still come, and then what was logged for it is its own after all. */
  wasClosed?: boolean;
  /** The records that were logged for it before it was known to have ended. */
  doubtful?: number[];
  /** An edit tool names its files, which are watched even if they are ignored. */
  readonly files?: readonly (readonly [path: string, Found | null])[];
  /** The newest record of the log when they were looked at. */
  readonly record?: number;
}

/** What has changed since the last look, for the part of the hook that only then is loaded. */
export interface Sighted {
  readonly by: Author;
  readonly isUncertain: boolean;
  /** The newest record of the log, and the time, at that look. */
  readonly since: { readonly record: number; readonly time: number };
  readonly checkouts: readonly (readonly [before: Look, after: Look])[];
  readonly files: readonly (readonly [path: string, Found | null])[];
  readonly watchFolder: string;
}

interface State {
  readonly project: string;
  tops: string[];
  looks: Look[];
  lookedAt: { record: number; time: number };
  commands: Command[];
  excludesFile?: string;
  /** Set at each prompt, since the person may have changed modes meanwhile. */
  checksModes?: boolean;
}

export interface WatchParts {
  readonly logFolder: string;
  readonly project: string;
  readonly denies: (real: string) => boolean;
  readonly signal: AbortSignal;
  readonly isLate: () => boolean;
  /** Logs the changes, and gives their records' ids. */
  readonly log: (sighted: Sighted) => Promise<number[]>;
  /** Says that these records were the command's own. */
  readonly confirm: (records: readonly number[]) => Promise<void>;
}

/** Other programs cannot be told from a command, so the longer it runs, the less certain it is. */
const CERTAIN_MS = 60_000;
const MOST_COMMANDS = 100;

/**
 * Finds what commands change in one project. There is one last look, which every event of every conversation moves on
 * under a lock. So each change is logged once, however commands overlap, and what changes while none runs is passed over.
 */
export class Watch {
  /** What could not be watched, and why. */
  readonly gaps: string[] = [];
  private readonly parts: WatchParts;
  private readonly folder: string;
  private readonly state: State;
  private readonly copies: Copies;

  private constructor(parts: WatchParts, folder: string) {
    const { project } = parts;
    const stored = readJsonFile<State>(stateFileIn(folder), WATCH_FORMAT);
    this.parts = parts;
    this.folder = folder;
    this.copies = new Copies(path.join(folder, "copies"));
    this.state =
      stored?.project === project
        ? stored
        : { project, tops: [], looks: [], lookedAt: { record: 0, time: 0 }, commands: [] };
    this.state.commands = this.state.commands
      .filter(({ startedAt }) => Date.now() - startedAt < LONGEST_COMMAND_MS)
      .slice(-MOST_COMMANDS);
  }

  static async use(parts: WatchParts, work: (watch: Watch) => Promise<void>): Promise<string[]> {
    const folder = watchFolderOf(parts.logFolder, parts.project);
    makePrivateFolder(parts.logFolder);
    const lock = await FileLock.acquire(path.join(makePrivateFolder(folder), "lock"), parts.signal);
    try {
      const watch = new Watch(parts, folder);
      await work(watch);
      watch.save();
      return watch.gaps;
    } finally {
      lock.release();
    }
  }

  async beginCommand(id: string, by: Author, { setsModes }: { setsModes: boolean }): Promise<void> {
    await this.moveOn(this.running.at(-1), { hasEnded: false, checksModes: setsModes });
    for (const command of this.running) command.wasClosed ||= command.by.caller === by.caller;
    this.state.commands.push({ id, by, startedAt: Date.now() });
  }

  beginEdit(id: string, by: Author, paths: readonly string[]): void {
    const files = paths
      .filter((real) => !this.parts.denies(real))
      .map((real) => [real, this.copies.find(real, null, () => false)] as const);
    this.state.commands.push({ id, by, startedAt: Date.now(), files, record: this.newestRecord() });
  }

  async end(id: string, { setsModes }: { setsModes: boolean }): Promise<void> {
    const command = this.state.commands.findLast((each) => each.id === id);
    if (!command) return;
    this.state.commands = this.state.commands.filter((each) => each !== command);
    const { by, files, startedAt, record = 0 } = command;
    if (files) {
      const changed = files.filter(
        ([real, found]) =>
          !isSameFound(
            found,
            this.copies.find(real, found, () => false),
          ),
      );
      const sighted = { by, isUncertain: false, since: { record, time: startedAt }, checkouts: [], files: changed };
      if (changed.length > 0) await this.parts.log({ ...sighted, watchFolder: this.folder });
      return;
    }
    if (command.doubtful?.length && Date.now() - startedAt <= CERTAIN_MS) await this.parts.confirm(command.doubtful);
    await this.moveOn(command, { hasEnded: true, checksModes: setsModes });
  }

  /** At a turn's end, or a new prompt. An interruption ends the commands that it cuts off. */
  async closeAll(conversation: string | undefined, { hasEnded }: { hasEnded: boolean }): Promise<void> {
    const isOwn = ({ by }: Command): boolean => by.conversation === conversation;
    const last = this.running.findLast(isOwn);
    if (last) await this.moveOn(last, { hasEnded, checksModes: false });
    for (const command of this.state.commands) command.wasClosed ||= isOwn(command);
    // An edit tool that was refused has changed nothing, and the person may have since.
    this.state.commands = this.state.commands.filter((command) => !(isOwn(command) && command.files));
    this.state.checksModes = true;
    this.state.excludesFile = undefined;
  }

  private get running(): Command[] {
    return this.state.commands.filter(({ wasClosed, files }) => !wasClosed && !files);
  }

  /** Takes a new look. What differs from the last one is the command's, if there is one. */
  private async moveOn(command: Command | undefined, how: { hasEnded: boolean; checksModes: boolean }): Promise<void> {
    const { state, parts, copies, folder, gaps } = this;
    const lookedAt = { record: this.newestRecord(), time: Date.now() };
    state.excludesFile ??=
      git({ top: folder }, ["config", "--global", "--path", "core.excludesFile"])?.toString().trim() ?? "";
    const checksModes = how.checksModes || (state.checksModes === true && !command);
    const { excludesFile, looks: earlier } = state;
    const looks = await lookAt(parts.project, {
      ...parts,
      gitFolder: path.join(folder, "git"),
      copies,
      excludesFile,
      earlier,
      checksModes,
      gaps,
    });
    const checkouts = looks.flatMap((look) => {
      const before = earlier.find(({ top }) => top === look.top);
      return before && !isUnchanged(before, look) ? [[before, look] as const] : [];
    });
    if (command && checkouts.length > 0) {
      const isUncertain = !how.hasEnded || Date.now() - command.startedAt > CERTAIN_MS;
      const records = await parts.log({
        by: command.by,
        isUncertain,
        since: state.lookedAt,
        checkouts,
        files: [],
        watchFolder: folder,
      });
      command.doubtful = [...(command.doubtful ?? []), ...records];
    }
    Object.assign(state, {
      looks,
      lookedAt,
      tops: looks.map(({ top }) => top),
      checksModes: state.checksModes && !checksModes,
    });
  }

  private newestRecord(): number {
    return new Store(this.parts.logFolder).newestFrom(this.state.lookedAt.record);
  }

  private save(): void {
    const { state, folder } = this;
    writeJsonFile(stateFileIn(folder), WATCH_FORMAT, state);
    if (state.commands.some(({ wasClosed }) => !wasClosed)) fs.writeFileSync(busyMarkerIn(folder), "", { mode: 0o600 });
    else fs.rmSync(busyMarkerIn(folder), { force: true });
    const found = [
      ...state.looks.flatMap(({ differing }) => differing),
      ...state.commands.flatMap(({ files = [] }) => files),
    ];
    this.copies.keepOnly(new Set(found.map(([, each]) => each?.digest)));
  }
}
