import path from "node:path";
import type { RunningEditors } from "../editors/running-editors.ts";
import { type AgentChange, changesOf } from "../history/changes.ts";
import type { FileHistory, FileState } from "../history/file-history.ts";
import { type History, likeliest } from "../history/history.ts";
import type { Lens } from "../history/weave/hunks.ts";
import { type DiskFile, readDiskFile, refreshDiskFile, statOf } from "../platform/disk-file.ts";
import { entryAt, linkTargetOf } from "../platform/file-entries.ts";
import { checkoutOf, headOf } from "../platform/git.ts";
import { Lines } from "../text/lines.ts";
import type { CommittedTexts, Wanted } from "./committed-texts.ts";
import { swallow } from "../platform/debug-log.ts";

/** A file as it is now, and what the changes under some lens come to in it. */
export interface FileListing {
  readonly file: FileHistory;
  readonly state: FileState;
  /** Where it is, or where it would come back. */
  readonly path: string;
  readonly changes: readonly AgentChange[];
}

/** Holds the files' histories against their present texts and commits. */
export class Present {
  private readonly committed: CommittedTexts;
  private readonly disks = new WeakMap<FileHistory, DiskFile | undefined>();
  private readonly pending = new WeakMap<FileState, readonly AgentChange[]>();

  constructor(committed: CommittedTexts) {
    this.committed = committed;
  }

  /** By path, and a deleted file before the one that took its name. One that is not there now is left out. */
  async list(
    history: History,
    files: readonly FileHistory[],
    lens: Lens,
    editors: RunningEditors,
  ): Promise<FileListing[]> {
    const { committed } = this;
    const heads = new Map<string, string | undefined>();
    const headFor = ({ state }: FileHistory): string | undefined => {
      const folder = path.dirname(state.path);
      if (!heads.has(folder)) heads.set(folder, headOf(checkoutOf(folder)));
      return heads.get(folder);
    };
    committed.fetch(files.flatMap((file) => (file.wasLookedAt(headFor(file)) ? [] : wantedBy(file, headFor(file)))));

    const listings: FileListing[] = [];
    for (const file of files) {
      const isOpen = editors.all.some((editor) => editor.openFiles().has(file.state.path));
      const inBuffer = isOpen && file.state.naming.side ? await bufferText(editors, file.state.path) : undefined;
      const hasText = file.state.naming.side !== undefined && !file.state.isOpaque;
      const text = hasText ? (inBuffer ?? this.diskText(file)) : file.state.weave.text;
      if (file.state.isOpaque && file.state.naming.side && !statOf(file.state.path)) continue;
      if (!text || (hasText && likeliest(history.livingAt(file.state.path), text) !== file)) continue;
      const state = file.at(text, headFor(file));
      const all = (lens === "pending" && this.pending.get(state)) || changesOf(state, lens);
      if (lens === "pending") this.pending.set(state, all);
      const isUndone = all[0]?.event?.kind === "mode" && entryAt(state.path).mode !== state.naming.side!.mode;
      const changes = isUndone ? all.slice(1) : all;
      const event = changes[0]?.event;
      const listing = { file, state, changes, path: event?.kind === "delete" ? event.was!.path : state.path };
      if (event?.kind !== "delete" || event.isOvertaken || !isBack(history, listing)) listings.push(listing);
    }
    // A file that came back and was deleted again has two histories.
    const deleted = new Map(listings.filter(isDeletion).map((listing) => [listing.path, listing]));
    const rank = ({ state }: FileListing): number => Number(state.naming.side !== undefined);
    return listings
      .filter((each) => !isDeletion(each) || deleted.get(each.path) === each)
      .toSorted((a, b) => (a.path === b.path ? rank(a) - rank(b) : a.path < b.path ? -1 : 1));
  }

  private diskText(file: FileHistory): Lines | undefined {
    const { path: real, weave, naming } = file.state;
    try {
      if (naming.side!.linkTarget !== undefined)
        return linkTargetOf(real) === naming.side!.linkTarget ? Lines.EMPTY : undefined;
      const earlier = this.disks.get(file);
      const disk = earlier ? refreshDiskFile(real, earlier) : readDiskFile(real, weave.text);
      this.disks.set(file, disk);
      return disk?.lines;
    } catch (error) {
      // Its changes stay listed, and a revert will say what is wrong with the file.
      swallow(error);
      return weave.text;
    }
  }
}

const isDeletion = ({ changes }: FileListing): boolean => changes[0]?.event?.kind === "delete";

function wantedBy({ state }: FileHistory, head: string | undefined): Wanted[] {
  if (head === undefined || head === state.head) return [];
  return [head, state.head].flatMap((commit) => (commit ? [[commit, state.path] as const] : []));
}

/** Nothing if the disk speaks for the file: it is newer than a clean buffer, or the buffer cannot be reached. */
async function bufferText(editors: RunningEditors, real: string): Promise<Lines | undefined> {
  const { buffer } = (await editors.holderOf(real, []).catch(swallow)) ?? {};
  return buffer && (buffer.unsaved || !buffer.diskChanged) ? buffer.lines : undefined;
}

/** A deleted file that is there again is no news, unless an agent put another in its place. */
function isBack(history: History, { path: real, state }: FileListing): boolean {
  const isFile = (name: string): boolean => statOf(name)?.isDirectory() === false;
  return [real, state.path].some(
    (name) => isFile(name) && !history.livingAt(name).some((file) => file.state.naming.mark),
  );
}
