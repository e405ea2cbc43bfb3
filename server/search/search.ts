import { utf16Encoding } from "../text/encoding.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { messageOf, Refusal, type Warning } from "../text/refusal.ts";
import { headOf, statOf } from "../platform/disk-file.ts";
import { FirstByPath } from "./first-by-path.ts";
import { globMatcher } from "../config/globs.ts";
import { type FilePath, isInside, relativeTo, showPath } from "../platform/paths.ts";
import { type FileHits, type Hit, listFiles, parseHits, type Search, searchBytes, searchFolders } from "./ripgrep.ts";
import type { Scope } from "../editors/scope.ts";

export interface Query {
  readonly pattern: string;
  readonly path: string | undefined;
  readonly include: readonly string[];
  readonly literal: boolean;
  readonly ignoreCase: boolean;
  readonly noIgnore?: boolean;
  readonly context: number;
  readonly outputMode: "content" | "file";
  readonly limit: number;
}

export interface FoundFile {
  readonly file: FilePath;
  readonly hits: readonly Hit[];
}

/** The files with matches, in order of path, with the text that a read of each would give. Parsed as they are taken. */
export async function search(
  scope: Scope,
  request: Query,
  warnings: Warning[],
  signal: AbortSignal,
): Promise<AsyncIterable<FoundFile> | Iterable<FoundFile>> {
  const [root] = scope.rules.policy.roots;
  const fileOf = (real: string): FilePath => ({ real, given: real, shown: showPath(real, root) });
  const query = queryOf(request);
  const start = request.path === undefined ? undefined : scope.rules.locate(request.path);
  const includes = includeFilter(request.include);

  if (start && !statOf(start.real)?.isDirectory()) {
    const { lines } = await scope.snapshots.text(start, "show");
    const hits = await searchBytes(query, start.real, lines.bytes, signal);
    if (lines.bytes.includes(0)) warnings.push({ code: "W_NOT_SEARCHED", message: `${start.shown} is binary.` });
    return hits && !lines.bytes.includes(0) ? [{ file: start, hits: parseHits(hits) }] : [];
  }

  const folders = start ? [start.real] : outermost(scope.rules.policy.roots);
  const isWanted = (real: string): boolean => {
    const folder = folders.find((each) => isInside(real, each));
    const names = folder === undefined ? [real] : [relativeTo(folder, real), ...(start ? [showPath(real, root)] : [])];
    return (
      (folder !== undefined || folders.length === 0) && includes(names) && !scope.rules.denies({ real, given: real })
    );
  };
  const inBuffers = new Set(openFilesToSearch(scope, folders.length === 0).filter(isWanted));
  const first = new FirstByPath(request.limit + 1, (real) => showPath(real, root));
  const onDisk = new Set<string>();

  const [complaints, fromBuffers] = await Promise.all([
    folders.length === 0
      ? ""
      : searchFolders(
          query,
          folders,
          (hits) => {
            if (inBuffers.has(hits.path)) onDisk.add(hits.path);
            else first.offer(hits, () => isWanted(hits.path) && !isBinary(hits));
          },
          signal,
        ),
    searchBuffers(scope, query, [...inBuffers].map(fileOf), warnings, signal),
  ]);
  if (complaints) warnings.push({ code: "W_NOT_SEARCHED", message: complaints });

  // Only ripgrep knows the ignore rules. A buffer with no file yet is taken to be wanted.
  const unsure = new Set(fromBuffers.filter(({ path }) => folders.length > 0 && !onDisk.has(path) && statOf(path)));
  const visited = unsure.size > 0 ? await listFiles(folders, signal) : undefined;
  for (const hits of fromBuffers) first.offer(hits, () => !unsure.has(hits) || visited!.has(hits.path));

  return (async function* () {
    for (const hits of first.sorted()) {
      const obstacle = inBuffers.has(hits.path) ? undefined : whyUnreadable(hits.path);
      if (!obstacle) yield { file: fileOf(hits.path), hits: parseHits(hits) };
      else
        warnings.push({
          code: "W_NOT_SEARCHED",
          message: `${showPath(hits.path, root)} has matches, but ${obstacle}.`,
        });
    }
  })();
}

/** Asked only of the files to be shown: ripgrep's own size limit costs a system call for every file. */
function whyUnreadable(real: string): string | undefined {
  if ((statOf(real)?.size ?? 0) > MAX_FILE_BYTES) return "is over 100 MB";
  return utf16Encoding(headOf(real)) && "is UTF-16, so it must be open in an editor";
}

function queryOf({ pattern, literal, ignoreCase, context, limit, outputMode, include }: Query): Search {
  const extension = include.length === 1 ? /^(?:\*\*\/)?\*\.(\w+)$/.exec(include[0]!)?.[1] : undefined;
  const namesOnly = outputMode === "file";
  return {
    pattern,
    literal,
    ignoreCase,
    context: namesOnly ? 0 : context,
    maxPerFile: namesOnly ? 1 : limit + 1,
    extension,
  };
}

/** Ripgrep's own --glob would bring ignored files back. */
function includeFilter(globs: readonly string[]): (names: string[]) => boolean {
  try {
    const wanted = globs.filter((glob) => !glob.startsWith("!"));
    const isIncluded = globMatcher(wanted);
    const isExcluded = globMatcher(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
    return (names) => (wanted.length === 0 || names.some(isIncluded)) && !names.some(isExcluded);
  } catch (error) {
    throw new Refusal("E_BAD_PATTERN", `"include" is not a valid glob: ${messageOf(error)}`);
  }
}

const outermost = (folders: readonly string[]): string[] =>
  [...new Set(folders)].filter((folder) => !folders.some((other) => other !== folder && isInside(folder, other)));

function openFilesToSearch(scope: Scope, all: boolean): string[] {
  return scope.editors.all.flatMap((editor) =>
    [...editor.openFiles()]
      .filter(([real, { unsaved, recoded }]) => (all ? scope.rules.admits(real) : unsaved || recoded))
      .map(([real]) => real),
  );
}

async function searchBuffers(
  scope: Scope,
  query: Search,
  files: readonly FilePath[],
  warnings: Warning[],
  signal: AbortSignal,
): Promise<FileHits[]> {
  const found: FileHits[] = [];
  for (const file of files) {
    const snapshot = await scope.snapshots.text(file, "show").catch((error: unknown) => {
      warnings.push({ code: "W_NOT_SEARCHED", message: messageOf(error) });
    });
    const hits =
      snapshot &&
      !snapshot.lines.bytes.includes(0) &&
      (await searchBytes(query, file.real, snapshot.lines.bytes, signal));
    if (hits) found.push(hits);
  }
  return found;
}

/** Ripgrep ends a file's output with a notice if it meets a NUL after a match. */
const isBinary = ({ output }: FileHits): boolean => /\n\D[^\n]*binary file[^\n]*\n?$/.test(output.slice(-5000));
