import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from "diff";
import type { Lines } from "./lines.ts";
import type { Plan } from "./plan.ts";
import { clamp, type Hunk, joinHunks, lengthOf, type Span, widen } from "./span.ts";

const CONTEXT = 3;

/** A patch that `git apply` takes. It reads only the changed windows, whatever the file's size. */
export function unifiedDiff(
  plan: Plan,
  path: string,
  effect?: "create" | "remove",
  newPath?: string,
  { encoding = "utf8", git }: { encoding?: "utf8" | "latin1"; git?: { mode?: number } } = {},
): string {
  if (plan.hunks.length === 0 && !effect && newPath === undefined) return "";
  const hunks = withBomLine(plan);
  let next = 0;
  const blocks = joinHunks(hunks, 2 * CONTEXT).map((block) => {
    const first = next;
    while (next < hunks.length && hunks[next]!.before.end <= block.before.end) next++;
    return formatBlock(plan, block, hunks.slice(first, next), encoding);
  });
  const patch = {
    oldFileName: effect === "create" ? "/dev/null" : nameOn("a", path),
    newFileName: effect === "remove" ? "/dev/null" : nameOn("b", newPath ?? path),
    oldHeader: undefined,
    newHeader: undefined,
    hunks: blocks,
  };
  // Only git's own headers can say that a file is renamed, or that an empty one comes or goes.
  if (git || newPath !== undefined || blocks.length === 0) {
    const flags = { isRename: newPath !== undefined, isCreate: effect === "create", isDelete: effect === "remove" };
    const mode = (git?.mode ?? 0) & 0o100 ? "100755" : undefined;
    const modes = effect === "create" ? { newMode: mode } : effect && { oldMode: mode };
    return formatPatch({ ...patch, ...flags, ...modes, isGit: true });
  }
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

const nameOn = (side: "a" | "b", path: string): string => `${side}/${path.replace(/^\.?\//, "")}`;

function formatBlock(
  { before, after }: Plan,
  block: Hunk,
  hunks: readonly Hunk[],
  encoding: BufferEncoding,
): StructuredPatchHunk {
  const old = clamp(widen(block.before, CONTEXT), rawLines(before));
  const current = clamp(widen(block.after, CONTEXT), rawLines(after));
  const rows: string[] = [];
  const add = (sign: string, lines: Lines, { start, end }: Span): void => {
    for (let line = start; line < end; line++) {
      const text = lines.bytes.toString(encoding, line === 1 ? 0 : lines.offset(line), lines.offset(line + 1));
      if (text.endsWith("\n")) rows.push(sign + text.slice(0, -1));
      else rows.push(sign + text, "\\ No newline at end of file");
    }
  };
  let next = old.start;
  for (const hunk of hunks) {
    add(" ", before, { start: next, end: hunk.before.start });
    add("-", before, hunk.before);
    add("+", after, hunk.after);
    next = hunk.before.end;
  }
  add(" ", before, { start: next, end: old.end });
  return {
    oldStart: old.start,
    oldLines: lengthOf(old),
    newStart: current.start,
    newLines: lengthOf(current),
    lines: rows,
  };
}

/** To git, a BOM with nothing after it is a line. */
const rawLines = (lines: Lines): Span => (lines.count === 0 && lines.bomLength > 0 ? { start: 1, end: 2 } : lines.all);

/** To git, a BOM is part of line 1, so a line that gains or loses that place has changed. */
function withBomLine({ before, after, hunks }: Plan): readonly Hunk[] {
  const [first, ...rest] = hunks;
  const hasBom = before.bomLength + after.bomLength > 0;
  if (!hasBom || first?.before.start !== 1 || (lengthOf(first.before) > 0 && lengthOf(first.after) > 0)) return hunks;
  const grown = (span: Span, lines: Lines): Span => clamp({ start: 1, end: span.end + 1 }, rawLines(lines));
  return joinHunks([{ before: grown(first.before, before), after: grown(first.after, after) }, ...rest]);
}
