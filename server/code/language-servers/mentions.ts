import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import type { Snapshot } from "../../editors/snapshots.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { checksumThere, editorFor, type Mention } from "./calls.ts";

const MOST_OCCURRENCES = 8;
const MOST_FILES = 2000;

/** The name on that line, as a whole word. */
export function mentionAt(scope: Scope, { file, lines }: Snapshot, line: number, name: string): Mention {
  const offsets = wordOffsets(lines, line, name);
  if (offsets.length === 0)
    throw new Refusal("E_NO_MATCH", `Line ${line} does not hold the name ${JSON.stringify(name)}.`).about(file.shown);
  if (offsets.length > MOST_OCCURRENCES)
    throw new Refusal("E_AMBIGUOUS", `Line ${line} holds ${name} ${offsets.length} times. Point at another line.`);
  return { path: file.real, checksum: checksumThere(scope, file.real, lines), name, offsets, alsoIn: [] };
}

/**
 * The files that hold one of the words, nearest to `near` first. A server looks only in what it has loaded, which may lack a
 * file written a moment ago, or another project of the same repository.
 */
export async function filesHolding(
  scope: Scope,
  words: string | readonly string[],
  near: string,
  signal: AbortSignal,
  isWanted = (real: string): boolean => editorFor(scope, real) !== undefined,
): Promise<string[]> {
  const { search } = await import("../search/search.ts");
  const wanted = {
    pattern: `(?:^|\\W)(?:${[words]
      .flat()
      .map((word) => word.replaceAll(/[\\.+*?()|[\]{}^$]/g, "\\$&"))
      .join("|")})(?:\\W|$)`,
    path: undefined,
    include: [],
    literal: false,
    ignoreCase: false,
    context: 0,
    outputMode: "file" as const,
    limit: MOST_FILES,
  };
  const found: { real: string; distance: number }[] = [];
  for await (const { file } of search(scope, wanted, [], signal)) {
    const { real } = file;
    if (isWanted(real)) found.push({ real, distance: path.relative(near, real).split(path.sep).length });
  }
  return found.toSorted((a, b) => a.distance - b.distance).map(({ real }) => real);
}

/** The word by which other files import this one. */
export function importedAs(real: string): string {
  const { dir, name } = path.parse(real);
  return /^(index|__init__|mod)$/.test(name) ? path.basename(dir) : name.replace(/\.d$/, "");
}

function wordOffsets(lines: Lines, line: number, name: string): number[] {
  if (name === "" || line > lines.count) return [];
  const [content, word] = [lines.content(line), Buffer.from(name)];
  const offsets: number[] = [];
  for (let at = content.indexOf(word); at >= 0; at = content.indexOf(word, at + word.length)) {
    const before = content.toString("utf8", Math.max(0, at - 4), at);
    const after = content.toString("utf8", at + word.length, at + word.length + 4);
    if (!/\p{ID_Continue}$/u.test(before) && !/^[\p{ID_Continue}$]/u.test(after)) offsets.push(lines.offset(line) + at);
  }
  return offsets;
}
