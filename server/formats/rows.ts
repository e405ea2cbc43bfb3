import { formatAnchor } from "../text/anchor.ts";
import { DEFAULT_LINE_LENGTH, MAX_ROWS } from "../text/limits.ts";
import type { Lines } from "../text/lines.ts";
import { clamp, describeSpans, type Span, union } from "../text/span.ts";

export type RowFormat = "anchored" | "checksum";

export interface RowOptions {
  readonly format: RowFormat;
  readonly maxBytes: number;
  readonly maxRows?: number;
  readonly maxLineLength?: number;
}

export interface Rows {
  readonly content: string;
  readonly shown: Span[];
  readonly omitted: Span[];
}

/** The rows of the wanted lines in order, as many as the limits allow but at least one. */
export function renderRows(lines: Lines, wanted: readonly Span[], options: RowOptions): Rows {
  const { format, maxBytes, maxRows = MAX_ROWS, maxLineLength } = options;
  const spans = union(wanted.map((span) => clamp(span, lines.all)));
  const rows: string[] = [];
  let bytes = -1;
  for (const [index, span] of spans.entries()) {
    for (let line = span.start; line < span.end; line++) {
      const row = renderRow(lines, line, format, maxLineLength);
      bytes += Buffer.byteLength(row) + 1;
      if (rows.length > 0 && (rows.length >= maxRows || bytes > maxBytes)) {
        return {
          content: rows.join("\n"),
          shown: union([...spans.slice(0, index), { start: span.start, end: line }]),
          omitted: [{ start: line, end: span.end }, ...spans.slice(index + 1)],
        };
      }
      rows.push(row);
    }
  }
  const content = format === "checksum" && lines.count === 0 ? "1│" : rows.join("\n");
  return { content, shown: spans, omitted: [] };
}

const NOTICE_BYTES = 450;

/** Rows for a reply that has no paging: what does not fit is named in a last line. */
export function renderWindows(lines: Lines, wanted: readonly Span[], options: RowOptions): Rows {
  const complete = renderRows(lines, wanted, options);
  if (complete.omitted.length === 0) return complete;
  const rows = renderRows(lines, wanted, { ...options, maxBytes: options.maxBytes - NOTICE_BYTES });
  return {
    ...rows,
    content: `${rows.content}\n[Not shown: ${describeSpans(rows.omitted)}. Read them before editing there.]`,
  };
}

export function renderRow(lines: Lines, line: number, format: RowFormat, maxLength = DEFAULT_LINE_LENGTH): string {
  const short = lines.offset(line + 1) - lines.offset(line) <= maxLength;
  const text = short ? lines.text(line) : cutLine(lines.content(line), maxLength);
  return format === "anchored" ? `${formatAnchor(line, lines.hash(line))}|${text}` : `${line}│${text}`;
}

export const CUT_MARKER: RegExp = /…\[line cut, \d+ bytes in all\]/;

/** Decodes no more than it may show, since one line can be the whole file. */
export function cutLine(content: Buffer, maxLength: number = DEFAULT_LINE_LENGTH): string {
  const head = content.toString("utf8", 0, 4 * (maxLength + 1));
  if (head.length <= maxLength) return head;
  let end = 0;
  for (let kept = 0; kept < maxLength && end < head.length; kept++) end += head.codePointAt(end)! > 0xffff ? 2 : 1;
  return end === head.length ? head : `${head.slice(0, end)}…[line cut, ${content.length} bytes in all]`;
}
