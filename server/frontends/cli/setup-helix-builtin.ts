import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parse, TomlError, type TomlTable } from "smol-toml";

/** Arch Linux and some others install it under its full name. */
const PROGRAMS = ["hx", "helix"];
const FIRST_LINE = "# Language support configuration.";

export class SetupError extends Error {}

/**
 * The installed Helix's own languages.toml, which exists only inside its executable. `hx --health` is no substitute:
 * it cuts names short and leaves out each server's `except-features`.
 */
export function builtInLanguages(): TomlTable {
  const folder = executableFolder();
  // A launcher may have the plain name, with the executable beside it as ".hx-wrapped".
  for (const name of fs.readdirSync(folder).filter((each) => /^\.?(hx|helix)\b/.test(each))) {
    const file = path.join(folder, name);
    const found = fs.statSync(file, { throwIfNoEntry: false })?.isFile() && embeddedLanguages(fs.readFileSync(file));
    if (found) return found;
  }
  throw new SetupError(
    `Helix's default language servers cannot be read from its executable in ${folder}. ` +
      "The Helix section of docs/reference/editors.md shows how to add the server to a language by hand.",
  );
}

/** Asks Helix itself, since what is on PATH may be a launcher. Its last runtime folder is beside the executable. */
function executableFolder(): string {
  // Helix would otherwise create the folders of its default configuration and log.
  const args = ["--config", os.devNull, "--log", os.devNull, "--health"];
  for (const program of PROGRAMS) {
    const { error, stdout } = spawnSync(program, args, { encoding: "utf8", timeout: 30_000 });
    const runtime = error ? undefined : /^Runtime directories: (?:.*;)?(.+?)\r?$/m.exec(stdout)?.[1];
    if (runtime && fs.existsSync(path.dirname(runtime))) return path.dirname(runtime);
  }
  throw new SetupError(
    "Helix was not found: neither hx nor helix on PATH answers --health. It is needed here to learn which " +
      "language servers each language already has. Install it or add it to PATH, then run this again.",
  );
}

function embeddedLanguages(executable: Buffer): TomlTable | undefined {
  const start = executable.indexOf(FIRST_LINE);
  if (start < 0) return undefined;
  const end = executable.indexOf(0, start);
  const lines = executable.toString("utf8", start, end < 0 ? undefined : end).split("\n");

  // Nothing marks the file's end: other data follows, from the first line that is not TOML.
  for (let count = lines.length; count > lines.lastIndexOf("[[language]]");) {
    try {
      const table = parse(lines.slice(0, count).join("\n"));
      return Array.isArray(table["language"]) ? table : undefined;
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      count = Math.min(count, error.line) - 1;
    }
  }
  return undefined;
}
