import type { Act, FileChange } from "../history/record.ts";
import { digestOf, digestOfBytes, withDigest } from "../text/digest.ts";
import { type Excerpt, Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { type Hunk, lengthOf } from "../text/span.ts";

/** Goes up when a release could misread a newer record. Adding a field does not raise it. */
export const LOG_FORMAT = 1;

/** A record as it is written: a line with the format and a digest, then this as one line of JSON. */
export interface StoredRecord {
  readonly time: number;
  readonly act: Act;
  /** The writer's roots, by which a reader that sees them at another path translates the files' paths. */
  readonly roots: readonly { readonly path: string; readonly id?: string }[];
  readonly files: readonly StoredFile[];
}

export interface StoredFile extends Omit<FileChange, "plan"> {
  /** The digest of the text before. */
  readonly before: string;
  /** How to get that text. Missing if an earlier record left it. */
  readonly source?: Source;
  readonly delta: Delta;
  /** How many deltas lead from the last whole text to the text after. */
  readonly depth: number;
}

/** The text in base64; a copy in the store, named by its digest; or a delta from another text. */
export type Source =
  { readonly text: string } | { readonly copy: true } | { readonly since: string; readonly delta: Delta };

/** The way from one text to the next. */
export interface Delta {
  /** Of the text that it leads to. */
  readonly digest: string;
  /** Four numbers a hunk: its start and end before, and after. */
  readonly hunks: readonly number[];
  /** The new lines in base64. Missing if there is a copy of the whole new text. */
  readonly added?: string;
  readonly bom?: true;
}

export type Reading = StoredRecord | "damaged" | "newer";

export function serialize(record: StoredRecord): string {
  const body = `${JSON.stringify(record)}\n`;
  return `hashline-log ${LOG_FORMAT} ${digestOfBytes(body)}\n${body}`;
}

export function parse(text: string): Reading {
  const [header, format, digest] = /^hashline-log (\d+) (\S+)\n/.exec(text) ?? [];
  if (header === undefined) return "damaged";
  if (Number(format) > LOG_FORMAT) return "newer";
  const body = text.slice(header.length);
  return Number(format) === LOG_FORMAT && digestOfBytes(body) === digest ? JSON.parse(body) : "damaged";
}

/** More new text than this is not put in a record, which every reader must load. */
const MOST_INLINE_BYTES = 32 * 1024;

export function deltaOf({ after, hunks }: Plan): Delta {
  const added = hunks.map((hunk) => after.raw(hunk.after));
  const isSmall = added.reduce((sum, { length }) => sum + length, 0) <= MOST_INLINE_BYTES;
  return {
    digest: digestOf(after),
    hunks: hunks.flatMap((hunk) => [hunk.before.start, hunk.before.end, hunk.after.start, hunk.after.end]),
    added: isSmall ? Buffer.concat(added).toString("base64") : undefined,
    bom: after.bomLength > 0 || undefined,
  };
}

export function hunksIn({ hunks: numbers }: Delta): Hunk[] {
  return Array.from({ length: numbers.length / 4 }, (_, i) => ({
    before: { start: numbers[4 * i]!, end: numbers[4 * i + 1]! },
    after: { start: numbers[4 * i + 2]!, end: numbers[4 * i + 3]! },
  }));
}

export function applyDelta(before: Lines, delta: Delta & { added: string }): Lines {
  if (delta.digest === digestOf(before)) return before;
  const added = Lines.ofPiece(Buffer.from(delta.added, "base64"));
  let [kept, taken] = [1, 1];
  const runs: Excerpt[] = [];
  for (const hunk of hunksIn(delta)) {
    runs.push({ lines: before, span: { start: kept, end: hunk.before.start } });
    runs.push({ lines: added, span: { start: taken, end: taken + lengthOf(hunk.after) } });
    [kept, taken] = [hunk.before.end, taken + lengthOf(hunk.after)];
  }
  runs.push({ lines: before, span: { start: kept, end: before.all.end } });
  return withDigest(Lines.join(runs, delta.bom ?? false), delta.digest);
}
