import path from "node:path";
import picomatch from "picomatch";
import fs from "node:fs";
import type { Scope } from "../../editors/scope.ts";
import type { Host } from "../../hosts/host.ts";
import { swallow } from "../../platform/debug-log.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import { ancestorsOf, isInside, relativeTo } from "../../platform/paths.ts";

/** A host's own read tool brings the model the instructions that apply to a file. This does so for ours, once a caller. */
export class NestedInstructions {
  private readonly given = new Set<string>();

  /** One that does not fit is named, for the model to read. */
  async take(host: Host, { rules }: Scope, caller: string, name: string, mostBytes: number): Promise<string[]> {
    const { real } = rules.locate(name);
    const root = rules.policy.roots.find((each) => isInside(real, each));
    if (root === undefined) return [];
    this.given.add(`${caller}\0${real}`);
    // The host loads those of the root itself.
    const folders = ancestorsOf(path.dirname(real)).filter((folder) => folder !== root && isInside(folder, root));
    const candidates = [
      ...folders
        .toReversed()
        .flatMap((folder) =>
          host.instructionFiles.map((each) => ({ file: path.join(folder, each), needsMatch: false })),
        ),
      ...filesIn(host.instructionFolder && path.join(root, host.instructionFolder)).map((file) => ({
        file,
        needsMatch: true,
      })),
    ];
    const notes: string[] = [];
    let bytesLeft = mostBytes;
    for (const { file, needsMatch } of candidates.filter(
      (each) => !this.given.has(`${caller}\0${each.file}`) && fs.existsSync(each.file),
    )) {
      try {
        const { real: own, shown } = rules.locate(file);
        const text = new TextDecoder().decode(readDiskFile(own)?.lines.bytes);
        if (needsMatch && !(await appliesTo(text, relativeTo(root, real)))) continue;
        const whole = `Instructions from ${shown}:\n${text.trim()}`;
        const note = Buffer.byteLength(whole) < bytesLeft ? whole : `Read ${shown}: it has instructions for this file.`;
        if ((bytesLeft -= Buffer.byteLength(note) + 1) < 0) break;
        notes.push(note);
        this.given.add(`${caller}\0${file}`);
      } catch (error) {
        swallow(error);
      }
    }
    return notes;
  }
}

function filesIn(folder: string | undefined): string[] {
  if (!folder || !fs.existsSync(folder)) return [];
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".md")).map((name) => path.join(folder, name));
}

/** One with no `paths` applies everywhere, and the host has loaded it at the start. */
async function appliesTo(text: string, name: string): Promise<boolean> {
  const matter = /^---\r?\n(.*?)\r?\n---/s.exec(text)?.[1];
  const globs: unknown = matter && (await import("yaml")).parse(matter)?.paths;
  const list = [globs].flat().filter((glob) => typeof glob === "string" && glob !== "");
  return list.length > 0 && picomatch.isMatch(name, list.map(String), { dot: true });
}
