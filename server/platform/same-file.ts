import type { BigIntStats } from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { swallow } from "./debug-log.ts";
import { fs } from "./raw-names.ts";
import { tryTo } from "./system-error.ts";

// Whether two paths are the same file: in another case, in another Unicode form, or on another mount.

/** Equal for two real paths exactly if the disk takes them for one name. The file need not exist. */
export function fileKey(real: string): string {
  return ignoresCase(path.dirname(real)) ? folded(real) : real;
}

/** Another spelling of the same name, as in a rename from p.txt to P.txt. */
export const isRespelling = (one: string, other: string): boolean => one !== other && fileKey(one) === fileKey(other);

/** The path with each name as the disk has it, which `realpath` does not give on every disk that ignores case. */
export function asStored(real: string): string {
  const folder = path.dirname(real);
  if (folder === real || !ignoresCase(folder)) return real;
  const name = path.basename(real);
  const names = namesIn(folder);
  return path.join(
    asStored(folder),
    names.includes(name) ? name : (names.find((each) => folded(each) === folded(name)) ?? name),
  );
}

/** A map by real path, in which every spelling of a name finds the same entry. */
export class FileMap<T> extends Map<string, T> {
  private readonly spellings = new Map<string, string>();

  override get(real: string): T | undefined {
    return super.get(this.spellingOf(real));
  }

  override has(real: string): boolean {
    return super.has(this.spellingOf(real));
  }

  override set(real: string, value: T): this {
    this.spellings.set(fileKey(real), this.spellingOf(real));
    return super.set(this.spellingOf(real), value);
  }

  override delete(real: string): boolean {
    return super.delete(this.spellingOf(real)) && this.spellings.delete(fileKey(real));
  }

  private spellingOf(real: string): string {
    return this.spellings.size === 0 ? real : (this.spellings.get(fileKey(real)) ?? real);
  }
}

const folded = (name: string): string => name.normalize("NFC").toLowerCase();

export const namesIn = (folder: string): string[] => tryTo(() => fs.readdirSync(folder)) ?? [];

/** The same for a folder wherever it is mounted, and after it has been renamed. Undefined if it is gone. */
export function folderId(folder: string): string | undefined {
  const stats = statOrNothing(folder);
  // The device's number may change at a restart, so it only stands in for a missing time of birth.
  return stats && `${stats.ino}-${stats.birthtimeNs || stats.dev}`;
}

const byFolder = new LRUCache<string, boolean>({ max: 10_000 });
const byDevice = new Map<bigint, boolean>();

export function ignoresCase(folder: string): boolean {
  const known = byFolder.get(folder);
  if (known !== undefined) return known;
  const device = statOrNothing(folder)?.dev;
  const found = device === undefined ? undefined : (byDevice.get(device) ?? probe(folder));
  if (device !== undefined && found !== undefined) byDevice.set(device, found);
  const answer = found ?? (folder !== path.dirname(folder) && ignoresCase(path.dirname(folder)));
  byFolder.set(folder, answer);
  return answer;
}

/** Asks for one of the folder's names in another case. Undefined if none has a letter. */
function probe(folder: string): boolean | undefined {
  try {
    const names = fs.readdirSync(folder);
    const name = names.find((each) => /[a-z]/i.test(each));
    const other = name?.replace(/[a-z]/i, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));
    if (other === undefined) return undefined;
    return !names.includes(other) && fs.lstatSync(path.join(folder, other), { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

const statOrNothing = (folder: string): BigIntStats | undefined =>
  tryTo(() => fs.statSync(folder, { bigint: true, throwIfNoEntry: false }));
