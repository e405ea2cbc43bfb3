import { formatAnchor, formatHash, hashOf } from "../text/anchor.ts";
import type { Warning } from "../text/refusal.ts";
import { cutLine } from "../formats/rows.ts";
import { through } from "../text/span.ts";
import type { Hit } from "../search/ripgrep.ts";
import type { Context } from "../changes/context.ts";
import type { GrepRequest } from "./requests.ts";
import type { FileListResult, GrepMatch, GrepResult } from "../changes/results.ts";
import type { Scope } from "../editors/scope.ts";
import { type FoundFile, search } from "../search/search.ts";

export async function grep(context: Context, request: GrepRequest): Promise<GrepResult | FileListResult> {
  const scope = await context.openScope();
  const warnings: Warning[] = [...scope.warnings];
  const found = await search(scope, request, warnings, context.signal);
  const page = new Page(request.limit, scope.settings.maxOutputBytes);

  if (request.outputMode === "file") {
    for await (const { file } of found) if (!page.add([file.shown])) break;
    return { files: page.rows, content: page.rows.join("\n"), count: page.count, truncated: page.isFull, warnings };
  }

  const matches: GrepMatch[] = [];
  const shown: FoundFile[] = [];
  for await (const { file, hits } of found) {
    const taken: Hit[] = [];
    for (const group of groupByMatch(hits, request.context)) {
      const rows = group.map(({ line, content, isMatch }) => ({
        line,
        isMatch,
        hash: hashOf(content),
        text: cutLine(content),
      }));
      const heading = taken.length > 0 ? [] : [...(page.count > 0 ? [""] : []), file.shown];
      if (!page.add([...heading, ...rows.map(({ line, hash, text }) => `${formatAnchor(line, hash)}|${text}`)])) break;
      const match = rows.find(({ isMatch }) => isMatch)!;
      matches.push({ file: file.shown, line_number: match.line, line_hash: formatHash(match.hash), line: match.text });
      taken.push(...group);
    }
    if (taken.length > 0) shown.push({ file, hits: taken });
    if (page.isFull) break;
  }
  for (const each of shown) await record(context, scope, each);
  return { matches, content: page.rows.join("\n"), count: page.count, truncated: page.isFull, warnings };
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
}

/** Each match with the context lines that belong to it, so that a page never ends on a stray context line. */
function* groupByMatch(hits: readonly Hit[], context: number): Generator<Hit[]> {
  let [group, matched]: [Hit[], number | undefined] = [[], undefined];
  for (const hit of hits) {
    if (matched !== undefined && (hit.isMatch || hit.line > matched + context)) {
      yield group;
      [group, matched] = [[], undefined];
    }
    group.push(hit);
    if (hit.isMatch) matched = hit.line;
  }
  if (matched !== undefined) yield group;
}

/** A file that the caller has read keeps the full guard. Any other is not loaded: its lines are remembered by text. */
async function record({ guard, caller }: Context, scope: Scope, { file, hits }: FoundFile): Promise<void> {
  const snapshot = guard.follows(caller, file.real)
    ? await scope.snapshots.of(file, "show").catch(() => undefined)
    : undefined;
  guard.use(caller, file.real, snapshot?.lines, (view) => {
    for (const { line, content } of hits) {
      const isCurrent = snapshot && line <= snapshot.lines.count && snapshot.lines.content(line).equals(content);
      if (isCurrent) view.recordRead([through(line, line)]);
      else view.recordText(line, content);
    }
  });
}
