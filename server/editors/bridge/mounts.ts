import path from "node:path";
import { ancestorsOf, isInside } from "../../platform/paths.ts";
import { folderId } from "../../platform/same-file.ts";
import type { Entry } from "./registry.ts";

/** The fields of messages that hold someone's text, which may happen to start like a path. */
const TEXTS = new Set(["text", "diff", "lineText", "message", "splices", "name", "newName", "socket", "folders"]);

/** A folder that an editor has at another path than this process, as from outside a container. */
export class Mount {
  private readonly ours: string;
  private readonly theirs: string;

  private constructor(ours: string, theirs: string) {
    [this.ours, this.theirs] = [ours, theirs];
  }

  /** Nothing if the editor sees these roots where we do, or not at all. */
  static between({ folders = [], roots: theirRoots }: Entry, roots: readonly string[]): Mount | undefined {
    if (roots.some((root) => theirRoots.includes(root))) return undefined;
    for (const ours of folders.length > 0 ? roots.flatMap(ancestorsOf) : []) {
      const id = folderId(ours);
      const theirs = folders.find((folder) => folder.id === id)?.path;
      if (theirs !== undefined) return theirs === ours ? undefined : new Mount(ours, theirs);
    }
    return undefined;
  }

  here = <T>(message: T): T => translated(message, this.theirs, this.ours);

  there = <T>(message: T): T => translated(message, this.ours, this.theirs);
}

/** The roots and the folders above them, for an entry. */
export const foldersOf = (roots: readonly string[]): NonNullable<Entry["folders"]> =>
  [...new Set(roots.flatMap(ancestorsOf))].flatMap((folder) => {
    const id = folderId(folder);
    return id === undefined || folder === path.dirname(folder) ? [] : { path: folder, id };
  });

function translated<T>(message: T, from: string, to: string): T {
  const reviver = (key: string, value: unknown): unknown =>
    typeof value === "string" && !TEXTS.has(key) && isInside(value, from) ? to + value.slice(from.length) : value;
  return message === undefined ? message : JSON.parse(JSON.stringify(message), reviver);
}
