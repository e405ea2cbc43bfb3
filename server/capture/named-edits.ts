import path from "node:path";
import type { Author } from "../history/operation.ts";
import { swallow } from "../platform/debug-log.ts";
import { firstMissingFolder } from "../platform/new-folders.ts";
import { blobIdOf, bytesOf, type Content, type Copies, MOST_COPY_BYTES, statsOfFile } from "./copies.ts";
import type { Difference } from "./differences.ts";

/** A call of an edit tool. It names its files, so it needs no snapshot, and they may be ignored or lie anywhere. */
export interface NamedEdit {
  readonly id: string;
  readonly by: Author;
  readonly files: readonly NamedFile[];
  /** When the files were copied: by the files' clock, and by that of the history's records. */
  readonly taken: { readonly at: number; readonly date: number };
  /** It is kept a little longer, for a formatter that the host runs after it. */
  readonly hasEnded: boolean;
}

interface NamedFile {
  readonly path: string;
  /** Missing if there was no such file. */
  readonly found?: { readonly mode: number; readonly stamp: string; readonly copy?: string };
  readonly missingFolder?: string;
}

/** Nothing if there is no such file. */
export function readContent(file: string): (Content & { stamp: string; time: number }) | undefined {
  try {
    const stats = statsOfFile(file);
    const [stamp, time] = [`${stats?.size} ${stats?.mtimeNs}`, Number(stats?.ctimeMs)];
    return stats && { mode: Number(stats.mode), bytes: bytesOf(file, stats), stamp, time };
  } catch (error) {
    return swallow(error);
  }
}

export function copyNamedFile(file: string, copies: Copies): NamedFile {
  const content = readContent(file);
  if (!content) return { path: file, missingFolder: firstMissingFolder(file) };
  const { mode, stamp, bytes } = content;
  return {
    path: file,
    found: { mode, stamp, copy: bytes && bytes.length <= MOST_COPY_BYTES ? copies.put(bytes) : undefined },
  };
}

export function differencesSince({ files }: NamedEdit, copies: Copies): Difference[] {
  return files.flatMap(({ path: file, found, missingFolder }) => {
    const now = readContent(file);
    const hasSameBytes = found?.copy ? now?.bytes && blobIdOf(now.bytes) === found.copy : found?.stamp === now?.stamp;
    if (hasSameBytes && found?.mode === now?.mode) return [];
    const old = found && { mode: found.mode, bytes: found.copy === undefined ? undefined : copies.get(found.copy) };
    return { path: file, top: path.dirname(file), old, now, newFolder: missingFolder, time: now?.time };
  });
}

/** It has the same words, whatever their order, spacing and punctuation. */
export function isReformatted({ old, now }: Difference): boolean {
  const wordsOf = (bytes: Buffer): string =>
    (bytes.toString("latin1").match(/[\w\x80-\xff]+/g) ?? []).toSorted().join();
  return !!old?.bytes && !!now?.bytes && wordsOf(old.bytes) === wordsOf(now.bytes);
}
