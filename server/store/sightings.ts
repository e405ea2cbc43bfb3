import fs from "node:fs";
import path from "node:path";
import { makePrivateFolder, privacyProblem } from "../platform/folders.ts";
import { fileKey } from "../platform/same-file.ts";
import { isMissing } from "../platform/system-error.ts";
import { digestOf, digestOfBytes } from "../text/digest.ts";
import { MEGABYTE } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";
import type { Sighting } from "../anchors/sighting.ts";

/** What one reply showed one caller of one file. */
export interface Note {
  /** As the log names it. */
  readonly caller: string;
  /** The caller within one process. */
  readonly run: string;
  /** The version of the text, unless others had made changes to it that the caller had not been shown. */
  readonly abreastOf?: string;
  readonly sightings: readonly Sighting[];
}

const FORMAT = 1;
const DAY_MS = 24 * 60 * 60_000;
/** A file's notes of one day stop here, and then count as incomplete. */
const MOST_BYTES = 2 * MEGABYTE;
/** In a day's folder, this stands for notes that were dropped before their time. */
const FORGOTTEN = "forgotten";

/** The same for a file on disk and its buffer, which may have other endings and no BOM. */
export function versionOf(lines: Lines): string {
  const bytes = lines.raw(lines.all);
  if (lines.bomLength === 0 && !bytes.includes("\r\n")) return digestOf(lines);
  return digestOfBytes(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"));
}

/**
 * What models were shown, for every process to consult: a folder a day, a file for each file, and a line with a digest
 * for each note. A line is one append, so writers take no lock. Whatever is lost or damaged makes the answer incomplete.
 */
export class Sightings {
  private readonly logFolder: string;
  private readonly folder: string;
  private prepared: string | undefined;

  constructor(logFolder: string) {
    this.logFolder = logFolder;
    this.folder = path.join(logFolder, "seen");
  }

  add(real: string, note: Note): void {
    const day = path.join(this.folder, String(Math.floor(Date.now() / DAY_MS)));
    const sightings = note.sightings.map(({ shown, runs }) => ({
      shown: shown.map(({ start, end }) => [start, end]),
      runs: runs.map(({ start, prints }) => [start, Buffer.from(prints.buffer).toString("base64")]),
    }));
    const body = JSON.stringify({ ...note, path: real, sightings });
    if (this.prepared !== day || !fs.existsSync(day)) {
      makePrivateFolder(this.logFolder);
      this.prepared = makePrivateFolder(day);
    }
    const descriptor = fs.openSync(path.join(day, nameOf(real)), "a", 0o600);
    try {
      if (fs.fstatSync(descriptor).size < MOST_BYTES)
        fs.writeFileSync(descriptor, `\n${FORMAT} ${digestOfBytes(body)} ${body}`);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Oldest first. */
  of(real: string): { notes: Note[]; isComplete: boolean } {
    const found = { notes: [] as Note[], isComplete: true };
    for (const day of this.days()) {
      const text = readIfThere(path.join(day, nameOf(real)));
      const notes = text.split("\n").slice(1).map(parseNote);
      found.notes.push(...notes.filter((note) => note !== undefined));
      found.isComplete &&=
        !notes.includes(undefined) && text.length < MOST_BYTES && !fs.existsSync(path.join(day, FORGOTTEN));
    }
    return found;
  }

  /** Drops the days before `oldest`, and then more until the rest fit. */
  trim(oldest: number, mostBytes: number): void {
    let bytes = 0;
    for (const day of this.days().toReversed()) {
      const files = fs.readdirSync(day).map((name) => path.join(day, name));
      bytes += files.reduce((sum, file) => sum + (fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
      if (this.startOf(day) < Math.min(oldest, Date.now() - DAY_MS)) fs.rmSync(day, { recursive: true, force: true });
      else if (bytes > mostBytes) {
        fs.writeFileSync(path.join(day, FORGOTTEN), "", { mode: 0o600 });
        for (const file of files) if (path.basename(file) !== FORGOTTEN) fs.rmSync(file, { force: true });
      }
    }
  }

  hasDayBefore(time: number): boolean {
    return this.days().some((day) => this.startOf(day) < Math.min(time, Date.now() - DAY_MS));
  }

  forget(covers: (path: string) => boolean): void {
    for (const file of this.days().flatMap((day) => fs.readdirSync(day).map((name) => path.join(day, name)))) {
      const real = readIfThere(file).split("\n", 3).map(parseNote).find(Boolean)?.path;
      if (real !== undefined && covers(real)) fs.rmSync(file, { force: true });
    }
  }

  private startOf(day: string): number {
    return Number(path.basename(day)) * DAY_MS;
  }

  private days(): string[] {
    if (!fs.existsSync(this.folder) || privacyProblem(this.logFolder)) return [];
    const names = fs.readdirSync(this.folder).filter((name) => /^\d+$/.test(name));
    return names.toSorted().map((name) => path.join(this.folder, name));
  }
}

const nameOf = (real: string): string => digestOfBytes(fileKey(real));

function parseNote(line: string): (Note & { path: string }) | undefined {
  const [prefix = "", format, digest] = /^(\d+) (\S+) /.exec(line) ?? [];
  const body = line.slice(prefix.length);
  if (Number(format) !== FORMAT || digestOfBytes(body) !== digest) return undefined;
  const stored: Omit<Note, "sightings"> & {
    path: string;
    sightings: { shown: [number, number][]; runs: [number, string][] }[];
  } = JSON.parse(body);
  const sightings = stored.sightings.map(({ shown, runs }) => ({
    shown: shown.map(([start, end]) => ({ start, end })),
    runs: runs.map(([start, prints]) => ({
      start,
      prints: new Int32Array(Uint8Array.from(Buffer.from(prints, "base64")).buffer),
    })),
  }));
  return { ...stored, sightings };
}

function readIfThere(file: string): string {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if (isMissing(error)) return "";
    throw error;
  }
}
