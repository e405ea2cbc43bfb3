import fs from "node:fs";
import path from "node:path";
import { makePrivateFolder } from "../../platform/folders.ts";
import { namesIn } from "../../platform/same-file.ts";
import { digestOfBytes } from "../../text/digest.ts";
import { MEGABYTE } from "../../text/limits.ts";
import { lineOf, LOST, SeenStore, textOf } from "../seen-store.ts";
import { isProject, type Place } from "./places.ts";

/** Format 1: one folder for all projects, with the file's absolute path in each entry. */
interface OldEntry {
  readonly path: string;
  readonly caller: string;
  readonly run: string;
  readonly abreastOf?: string;
  readonly sightings: readonly { shown: [number, number][]; runs: [number, string][] }[];
}

/** At this size, format 1 stopped adding to a file. */
const FULL = 2 * MEGABYTE;

/**
 * Copies the seen rows under the old log's folder into each repository's store, and may be run again. Call it after the
 * history's import: a folder with no version control gets its rows only if it has a store by then.
 */
export function importSeenRows(
  logFolder: string,
  placeOf: (file: string, about: string) => Pick<Place, "real" | "worktree">,
): void {
  const old = path.join(logFolder, "seen");
  for (const day of namesIn(old).filter((name) => /^\d+$/.test(name))) {
    for (const oldName of namesIn(path.join(old, day))) {
      const text = textOf(path.join(old, day, oldName));
      const entries = text.split("\n").slice(1).map(parse);
      const about = entries.find(Boolean)?.path;
      const { real, worktree } = about === undefined ? {} : placeOf(path.join(old, day, oldName), about);
      if (!worktree || !isProject(worktree)) continue;

      const { folder, name } = new SeenStore(() => worktree).locate(real!);
      const file = path.join(makePrivateFolder(path.join(folder, day)), name);
      const imported = entries.map(convert).join("") + (text.length < FULL ? "" : LOST);
      const present = textOf(file);
      // They are older than any that this release has stored.
      if (!present.includes(imported)) fs.writeFileSync(file, imported + present, { mode: 0o600 });
    }
  }
}

function parse(line: string): OldEntry | undefined {
  const body = line.slice(line.indexOf("{"));
  return line === `1 ${digestOfBytes(body)} ${body}` ? JSON.parse(body) : undefined;
}

function convert(entry: OldEntry | undefined): string {
  if (!entry) return LOST;
  const rows = entry.sightings.map(({ shown, runs }) => ({
    shown: shown.map(([start, end]) => ({ start, end })),
    runs: runs.map(([start, prints]) => ({ start, prints })),
  }));
  return lineOf({ caller: entry.caller, run: entry.run, upToDateWith: entry.abreastOf, rows });
}
