import { DEFAULT_LINE_LENGTH, MAX_ROWS } from "../../text/limits.ts";
import type { Lines } from "../../text/lines.ts";
import { clamp, describeSpans, includes, type Span, subtract, union, widen } from "../../text/span.ts";
import type { Shown } from "../file-view.ts";
import { cutLine } from "./cut-line.ts";
import type { Format } from "./format.ts";

export interface RowOptions {
  readonly format: Format;
  readonly maxBytes: number;
  /** A first row that is too long is cut to fit, instead of passing `maxBytes`. */
  readonly isStrict?: boolean;
  /** Puts `GAP_MARK` between rows that are not neighbours. */
  readonly marksGaps?: boolean;
  readonly maxRows?: number;
  readonly maxLineLength?: number;
  /** For some lines, the byte offset around which they are shown if they must be cut. */
  readonly focus?: ReadonlyMap<number, number>;
  /** Sorted. These lines are cut only if one would take over half of `maxBytes`. */
  readonly uncut?: readonly Span[];
}

/** As grep has it. Without it, a model takes the rows on both sides for neighbours. */
export const GAP_MARK = "--";

export interface Rows extends Shown {
  readonly content: string;
  readonly omitted: Span[];
}

/** The rows of the wanted lines in order, as many as the limits allow but at least one. */
export function renderRows(lines: Lines, wanted: readonly Span[], options: RowOptions): Rows {
  const { format, maxBytes, isStrict, maxRows = MAX_ROWS, maxLineLength = DEFAULT_LINE_LENGTH, uncut = [] } = options;
  const spans = union(wanted.map((span) => clamp(span, lines.all)));
  const rows: string[] = [];
  const cut = new Map<number, string>();
  let bytes = -1;
  for (const [index, span] of spans.entries()) {
    for (let line = span.start; line < span.end; line++) {
      const prefix = format.prefix(line, () => lines.hash(line));
      const room = isStrict && rows.length === 0 ? maxBytes - Buffer.byteLength(prefix) : Infinity;
      const size = lines.offset(line + 1) - lines.offset(line);
      const maxLength = size > maxLineLength && 2 * size <= maxBytes && includes(uncut, line) ? size : maxLineLength;
      const { text, part } =
        size <= Math.min(maxLength, room / 3)
          ? { text: lines.text(line), part: undefined }
          : cutLine(lines.content(line), { maxLength, maxBytes: room, focus: options.focus?.get(line) });
      const row = (options.marksGaps && index > 0 && line === span.start ? `${GAP_MARK}\n` : "") + prefix + text;
      bytes += Buffer.byteLength(row) + 1;
      if (rows.length > 0 && (rows.length >= maxRows || bytes > maxBytes)) {
        return {
          content: rows.join("\n"),
          shown: union([...spans.slice(0, index), { start: span.start, end: line }]),
          omitted: [{ start: line, end: span.end }, ...spans.slice(index + 1)],
          cut,
        };
      }
      rows.push(row);
      if (part !== undefined) cut.set(line, part);
    }
  }
  return { content: lines.count === 0 ? format.emptyFile : rows.join("\n"), shown: spans, omitted: [], cut };
}

export interface Windows {
  /** The lines that matter. An empty span is a place between two lines. */
  readonly spans: readonly Span[];
  readonly context: number;
  /** Lines to leave out. */
  readonly except?: readonly Span[];
}

const NOTICE_BYTES = 450;

/** Rows for a reply that has no paging. Context gives way first, and a last line names what did not fit. */
export function renderWindows(lines: Lines, { spans, context, except = [] }: Windows, options: RowOptions): Rows {
  const withContext = (count: number): Span[] =>
    subtract(
      spans.map((span) => clamp(widen(span, count), lines.all)),
      except,
    );
  let rows = renderRows(lines, withContext(context), options);
  if (rows.omitted.length === 0) return rows;
  for (let count = context; count > 0 && (count === context || rows.omitted.length > 0);) {
    count = Math.floor(Math.min(count, MAX_ROWS) / 2);
    rows = renderRows(lines, withContext(count), { ...options, maxBytes: options.maxBytes - NOTICE_BYTES });
  }
  if (context === 0)
    rows = renderRows(lines, withContext(0), { ...options, maxBytes: options.maxBytes - NOTICE_BYTES });
  const omitted = subtract(withContext(context), rows.shown);
  const notice = `[Not shown: ${describeSpans(omitted)}. Read them before editing there.]`;
  return { ...rows, omitted, content: `${rows.content}\n${notice}`.trimStart() };
}

const QUOTED_LENGTH = 200;

/** One row, for a message. */
export function renderRow(lines: Lines, line: number, format: Format): string {
  return format.prefix(line, () => lines.hash(line)) + cutLine(lines.content(line), { maxLength: QUOTED_LENGTH }).text;
}
