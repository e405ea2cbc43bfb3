import { type Context, rowOptions } from "../apply/context.ts";
import type { Result } from "../apply/results.ts";
import { cutLine } from "../anchors/formats/cut-line.ts";
import { GAP_MARK, type RowOptions } from "../anchors/formats/rows.ts";
import { patienceFor } from "../code/search/patterns.ts";
import type { Hit } from "../code/search/ripgrep.ts";
import type { Query } from "../code/search/search.ts";
import { formatHash, hashOf } from "../text/anchor.ts";
import { someOf } from "../text/some-of.ts";
import type { Warning } from "../text/refusal.ts";
import { badShape, path } from "./parse.ts";
import { withDeclarations } from "./grep-declarations.ts";
import { othersNotes, type Reply, warningLines } from "./reply.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { type ChangedFile, type ShownHit, ShownHits } from "./shown-hits.ts";
import { choice, flag, integer, name, oneOrMore, unused } from "./slips.ts";

const fields = {
  pattern: name("a regular expression"),
  path: unused(path),
  include: unused(oneOrMore('a glob such as "*.ts"')),
  literal: unused(flag),
  ignore_case: unused(flag),
  no_ignore: unused(flag),
  context: unused(integer(0)),
  declarations: unused(flag),
  output_mode: unused(choice(["content", "file"])),
  limit: unused(integer(1)),
};

export const request = defineRequest({
  fields,
  run: grep,
  reply,
  tool: ({ words }) => ({
    description: `Search with a ripgrep regex. Gives ${words.row} rows.`,
    offers: {
      pattern: "",
      path: "",
      include: "Glob",
      literal: "",
      ignore_case: "",
      no_ignore: "",
      context: "",
      declarations: "Show each match's function",
      output_mode: "",
      limit: "",
    },
  }),
  command: {
    operands: ["pattern", "[path]"],
    flags: { include: "", literal: "F", ignore_case: "i", no_ignore: "", context: "C", declarations: "", limit: "" },
    switches: { "files-with-matches": { short: "l", sets: { output_mode: "file" } } },
  },
});

export type GrepParams = Params<typeof fields>;

export interface GrepMatch {
  file: string;
  line_number: number;
  line_hash: string;
  line: string;
}

interface Listing extends Result {
  content: string;
  count: number;
  truncated: boolean;
}

export interface GrepResult extends Listing {
  kind: "matches";
  matches: GrepMatch[];
  /** What others changed in the files shown, since the caller last looked. */
  changed?: ChangedFile[];
  /** With `declarations`: the functions that were too long to show whole. */
  partly_shown?: PartlyShown[];
}

export interface PartlyShown {
  path: string;
  lines: [first: number, last: number];
}

export interface FileListResult extends Listing {
  kind: "files";
  files: string[];
}

const DEFAULT_LIMIT = 200;
const MOST_NAMED = 10;
const MAX_CONTEXT = 1000;

async function grep(context: Context, params: Parsed<typeof fields>): Promise<GrepResult | FileListResult> {
  const query = queryOf(params);
  const { ms, refusal } = patienceFor(query);
  const late = AbortSignal.timeout(ms);
  return find({ ...context, signal: AbortSignal.any([context.signal, late]) }, query, params).catch((error: unknown) =>
    Promise.reject(late.aborted ? refusal() : error),
  );
}

async function find(
  context: Context,
  query: Query,
  params: Parsed<typeof fields>,
): Promise<GrepResult | FileListResult> {
  const scope = await context.openScope();
  const warnings: Warning[] = [...scope.warnings];
  const found = (await import("../code/search/search.ts")).search(scope, query, warnings, context.signal);
  const options = rowOptions(context, scope);
  const page = new Page(query.limit, options.maxBytes);

  if (query.outputMode === "file") {
    for await (const { file } of found) if (!page.add([file.shown])) break;
    return { kind: "files", files: page.rows, ...page.listing(), warnings };
  }

  const matches: GrepMatch[] = [];
  const partial = new Map<string, PartlyShown>();
  const marksGaps = context.forModel && (params.declarations === true || query.context > 0);
  const shown = new ShownHits(context, scope);
  for await (const { file, hits } of found) {
    const taken: ShownHit[] = [];
    const whole = params.declarations
      ? await withDeclarations(scope, file, hits, params.context && query.context)
      : undefined;
    for (const group of groupByMatch(whole?.hits ?? hits, whole?.endOf ?? ((line) => line + query.context + 1))) {
      const heading = taken.length > 0 ? [] : [...(page.count > 0 ? [""] : []), file.shown];
      const all = group.map((hit) => render(hit, options));
      const rows =
        page.count === 0 && options.isStrict ? nearestThatFit(all, options.maxBytes - file.shown.length * 3 - 10) : all;
      const marked = rows.flatMap(({ line, row }, i) => {
        const above = rows[i - 1] ?? taken.at(-1);
        return marksGaps && above && above.line + 1 < line ? [GAP_MARK, row] : row;
      });
      if (!page.add([...heading, ...marked])) break;
      const { line, hash, text } = rows.find(({ isMatch }) => isMatch)!;
      const long = whole?.longAround(line);
      if (long) partial.set(`${long.start} ${file.real}`, { path: file.shown, lines: [long.start, long.end - 1] });
      matches.push({ file: file.shown, line_number: line, line_hash: formatHash(hash), line: text });
      taken.push(...rows);
    }
    if (taken.length > 0) await shown.add(file, taken);
    if (page.isFull) break;
  }
  const changed = shown.record();
  return {
    kind: "matches",
    matches,
    changed: changed.length > 0 ? changed : undefined,
    partly_shown: partial.size > 0 ? [...partial.values()] : undefined,
    ...page.listing(),
    warnings,
  };
}

function queryOf(params: Parsed<typeof fields>): Query {
  if (params.pattern.includes("\0"))
    throw badShape(["pattern"], "holds a NUL character, and files with one are not searched");
  return {
    pattern: params.pattern,
    path: params.path,
    include: [params.include ?? []].flat(),
    literal: params.literal ?? false,
    ignoreCase: params.ignore_case ?? false,
    noIgnore: params.no_ignore,
    context: Math.min(params.context ?? 0, MAX_CONTEXT),
    outputMode: params.output_mode ?? "content",
    limit: params.limit ?? DEFAULT_LIMIT,
  };
}

type Row = ShownHit & { readonly hash: number; readonly text: string; readonly row: string };

function render(hit: Hit, { format, isStrict, maxBytes }: RowOptions): Row {
  const hash = hashOf(hit.content);
  const { text, part } = cutLine(hit.content, { focus: hit.matchAt, maxBytes: isStrict ? maxBytes / 2 : undefined });
  return { ...hit, hash, text, part, row: format.prefix(hit.line, () => hash) + text };
}

/** The first match is always shown, so it is its context that gives way. */
function nearestThatFit(rows: readonly Row[], maxBytes: number): Row[] {
  const { line: match } = rows.find(({ isMatch }) => isMatch)!;
  let left = maxBytes;
  return rows
    .toSorted((a, b) => Math.abs(a.line - match) - Math.abs(b.line - match))
    .filter(({ row, isMatch }) => (left -= Buffer.byteLength(row) + 1) >= 0 || isMatch)
    .toSorted((a, b) => a.line - b.line);
}

/** Output up to a number of items and of bytes. The first item always fits. */
class Page {
  readonly rows: string[] = [];
  count = 0;
  /** Something did not fit. */
  isFull = false;
  private readonly limit: number;
  private bytesLeft: number;

  constructor(limit: number, maxBytes: number) {
    this.limit = limit;
    this.bytesLeft = maxBytes + 1;
  }

  add(rows: readonly string[]): boolean {
    for (const row of rows) this.bytesLeft -= Buffer.byteLength(row) + 1;
    this.isFull = this.count > 0 && (this.count === this.limit || this.bytesLeft < 0);
    if (this.isFull) return false;
    this.rows.push(...rows);
    this.count++;
    return true;
  }

  listing(): Omit<Listing, "warnings"> {
    return { content: this.rows.join("\n"), count: this.count, truncated: this.isFull };
  }
}

/** Each match with the context lines that belong to it, so that a page never ends on a stray context line. */
function* groupByMatch(hits: readonly Hit[], endOf: (match: number) => number): Generator<Hit[]> {
  let [group, matched]: [Hit[], number | undefined] = [[], undefined];
  for (const hit of hits) {
    if (matched !== undefined && (hit.isMatch || hit.line >= endOf(matched))) {
      yield group;
      [group, matched] = [[], undefined];
    }
    group.push(hit);
    if (hit.isMatch) matched = hit.line;
  }
  if (matched !== undefined) yield group;
}

function reply(result: GrepResult | FileListResult): Reply {
  const { content, count, truncated, warnings } = result;
  const changes =
    result.kind === "matches" ? (result.changed ?? []).flatMap((file) => othersNotes(file, `${file.path}: `)) : [];
  const isPartial = warnings.some(({ code }) => code === "W_NOT_SEARCHED");
  const long = (result.kind === "matches" ? (result.partly_shown ?? []) : []).map(
    ({ path: file, lines }) => `${file}:${lines.join("-")}`,
  );
  const remarks = [
    ...(long.length > 0 ? [`[Too long to show whole: ${someOf(long, MOST_NAMED)}.]`] : []),
    ...(count === 0 ? [isPartial ? "[No matches in what was searched.]" : "[No matches.]"] : []),
    ...(truncated
      ? [`[Only the first ${count} are shown. Narrow the search with path or include, or raise limit.]`]
      : []),
  ];
  return {
    body: content,
    notes: [...remarks, ...warningLines(warnings), ...changes],
    outcome: count === 0 ? "empty" : undefined,
  };
}
