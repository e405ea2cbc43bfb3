import { isUtf8 } from "node:buffer";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import { looksBinary } from "../../text/encoding.ts";
import { statOf } from "../../platform/disk-file.ts";
import type { FilePath } from "../../platform/paths.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { FolderSearch, type FoundFile } from "./folder-search.ts";
import { dependsOnEncoding } from "./hidden-matches.ts";
import { Omissions } from "./omissions.ts";
import { type Search, searchOne } from "./ripgrep.ts";
import { Selection } from "./selection.ts";

export type { FoundFile };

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

/**
 * The files with matches, in order of path, with the text that a read of each would give. Each is loaded as it is
 * taken. `warnings` learns what was left out once the caller stops taking them.
 */
export async function* search(
  scope: Scope,
  query: Query,
  warnings: Warning[],
  signal: AbortSignal,
): AsyncGenerator<FoundFile> {
  const omissions = new Omissions();
  const start = query.path === undefined ? undefined : scope.rules.locate(query.path);
  try {
    if (start && !statOf(start.real)?.isDirectory()) yield* searchOneFile(scope, query, start, omissions, signal);
    else yield* searchFolders(scope, query, start, omissions, signal);
  } finally {
    warnings.push(...omissions.warnings());
  }
}

async function* searchFolders(
  scope: Scope,
  query: Query,
  start: FilePath | undefined,
  omissions: Omissions,
  signal: AbortSignal,
): AsyncGenerator<FoundFile> {
  const selection = new Selection(scope, { start, include: query.include, noIgnore: query.noIgnore ?? false });
  const [namesOnly, maxFiles] = [query.outputMode === "file", mostItems(scope, query)];
  const parts = { scope, search: searchOf(scope, query), selection, omissions, namesOnly, maxFiles, signal };
  let isEmpty = true;
  for await (const found of new FolderSearch(parts).files()) {
    isEmpty = false;
    yield found;
  }
  // A rule such as "keys/**" leaves the folder itself open.
  if (isEmpty && start && selection.isDenied(path.join(start.real, "\0")))
    throw new Refusal(
      "E_FORBIDDEN",
      "By denyPaths or the host's rules, a search leaves out the files in this folder.",
    ).about(start.shown);
}

async function* searchOneFile(
  scope: Scope,
  query: Query,
  file: FilePath,
  omissions: Omissions,
  signal: AbortSignal,
): AsyncGenerator<FoundFile> {
  const { lines } = await scope.snapshots.text(file, "show");
  if (looksBinary(lines)) return omissions.note("binary", file.shown);
  const wanted = searchOf(scope, query);
  const hits = await searchOne(wanted, lines.bytes, signal);
  if (dependsOnEncoding(wanted, hits !== undefined) && !isUtf8(lines.bytes)) omissions.note("notUtf8", file.shown);
  if (hits) yield { file, hits };
}

/** One more than a reply can hold, since each takes at least two bytes. */
const mostItems = ({ settings }: Scope, { limit }: Query): number =>
  Math.min(limit, Math.ceil(settings.maxOutputBytes / 2)) + 1;

function searchOf(scope: Scope, query: Query): Search {
  const { pattern, literal, ignoreCase, context, outputMode } = query;
  const rows = outputMode === "file" ? { context: 0, maxPerFile: 1 } : { context, maxPerFile: mostItems(scope, query) };
  return { pattern, literal, ignoreCase, ...rows, maxBytes: scope.settings.maxOutputBytes };
}
