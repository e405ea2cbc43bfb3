import { isUtf8 } from "node:buffer";
import { renderWindows, type RowOptions } from "../../anchors/formats/rows.ts";
import { findAll, type Matches } from "../../text/find.ts";
import type { Lines } from "../../text/lines.ts";
import { type NearMiss, nearMiss } from "../../text/near-miss.ts";
import { Refusal, type RefusalCode } from "../../text/refusal.ts";
import type { Replacement } from "../../text/replacements.ts";
import { clamp, describeSpans, type Span, through } from "../../text/span.ts";
import type { FileView } from "../../anchors/file-view.ts";
import type { FindOp, IndentOp, Op } from "./ops.ts";

// The ops that change parts of lines, and so spare retyping them.

export interface Showing {
  readonly view: FileView;
  readonly options: RowOptions;
}

const MAX_MATCHES_SHOWN = 10;

export function replacementOfFind(op: Op & FindOp, anchored: Span | undefined, showing: Showing): Replacement {
  const { lines } = showing.view;
  const { needle, mayRunOn, all } = op;
  const extra = mayRunOn ? needle.text.replace(/\n$/, "").split("\n").length - 1 : 0;
  const within = anchored ? clamp({ start: anchored.start, end: anchored.end + extra }, lines.all) : lines.all;
  const matches = findAll(lines, within, needle, all ? {} : { overlapping: true, limit: MAX_MATCHES_SHOWN + 1 });
  if (matches.from.length === 0) throw noMatch(op, within, showing);
  if (matches.from.length > 1 && !all) throw manyMatches(op, matches, showing);
  return { ...matches, text: op.text, op: op.number };
}

export function replacementOfIndent(op: Op & IndentOp, span: Span, showing: Showing): Replacement {
  const { lines } = showing.view;
  const prefix = Buffer.from(op.kind === "dedent" ? op.text : "");
  const matches: Matches = { from: [], to: [] };
  for (let line = span.start; line < span.end; line++) {
    if (lines.head(line, 1) === "") continue;
    if (!lines.content(line).subarray(0, prefix.length).equals(prefix)) {
      const actual = JSON.stringify(/^[ \t]{0,80}/.exec(lines.text(line))![0]);
      const problem = `line ${line} is indented by ${actual}, so ${JSON.stringify(op.text)} cannot be taken off it.`;
      throw refusalWithRows("E_NO_MATCH", op, problem, [through(line, line)], showing);
    }
    matches.from.push(lines.offset(line));
    matches.to.push(lines.offset(line) + prefix.length);
  }
  return { ...matches, text: op.kind === "indent" ? op.text : "", op: op.number };
}

function noMatch(op: Op & FindOp, within: Span, showing: Showing): Refusal {
  const { lines } = showing.view;
  const { needle, range } = op;
  const missing = `"find" is not in ${range ? describeSpans([within]) : "the file"}`;
  const refuse = (problem: string, matches: Matches): Refusal =>
    refusalWithRows("E_NO_MATCH", op, problem, spansOf(lines, matches), showing, focusOf(lines, matches));

  const inWords = findAll(lines, within, { text: needle.text }, { limit: MAX_MATCHES_SHOWN });
  if (inWords.from.length > 0) return refuse(`${missing} as a whole word, only inside longer ones.`, inWords);
  const elsewhere = findAll(lines, lines.all, needle, { limit: MAX_MATCHES_SHOWN });
  const near = nearMiss(lines, within, needle.text);
  if (elsewhere.from.length > 0 && !near?.differsIn)
    return refuse(`${missing}, but it is at ${describeSpans(spansOf(lines, elsewhere))}.`, elsewhere);

  const advice = near
    ? `The nearest text is at ${describeSpans([near.span])}${whyNot(lines, needle.text, near)}`
    : "Nothing like it is there. Read the text again.";
  const spans = near ? [near.span] : range ? [through(within.start, within.start)] : [];
  const focus = new Map(near ? [[near.span.start, near.focus]] : []);
  return refusalWithRows("E_NO_MATCH", op, `${missing}. ${advice}`, spans, showing, focus);
}

function whyNot(lines: Lines, wanted: string, { span, differsIn }: NearMiss): string {
  if (wanted.includes("\uFFFD") && !isUtf8(lines.raw(span)))
    return ". Its \uFFFD stands for bytes that are not UTF-8, so find the text beside it.";
  if (wanted.endsWith("\n") && span.end > lines.count && !lines.finalNewline)
    return ". The file has no final newline, so leave that out.";
  return `${differsIn ? `, and differs only in ${differsIn}` : ""}. Copy it exactly.`;
}

function manyMatches(op: Op & FindOp, matches: Matches, showing: Showing): Refusal {
  const { lines } = showing.view;
  const count = matches.from.length > MAX_MATCHES_SHOWN ? `more than ${MAX_MATCHES_SHOWN}` : matches.from.length;
  const spans = spansOf(lines, matches);
  const isOneLine = spans.every(({ start }) => start === spans[0]!.start);
  const advice = isOneLine ? "Give more of the text" : 'Give the anchor of one line as "start"';
  const problem = `"find" matches ${count} times. ${advice}, or set all: true.`;
  return refusalWithRows("E_AMBIGUOUS", op, problem, spans, showing, focusOf(lines, matches));
}

const spansOf = (lines: Lines, { from, to }: Matches): Span[] =>
  from.map((offset, i) => through(lines.lineAt(offset), lines.lineAt(to[i]! - 1)));

const focusOf = (lines: Lines, { from }: Matches): Map<number, number> =>
  new Map(from.toReversed().map((offset) => [lines.lineAt(offset), offset - lines.offset(lines.lineAt(offset))]));

function refusalWithRows(
  code: RefusalCode,
  { number: op, retryKey }: Op,
  problem: string,
  spans: readonly Span[],
  { view, options }: Showing,
  focus?: ReadonlyMap<number, number>,
): Refusal {
  const rows = renderWindows(view.lines, { spans, context: 0 }, { ...options, focus });
  view.recordRefusal(rows, {
    covered: [],
    numbers: [],
    retries: new Map([[retryKey, spans.map(({ start }) => start)]]),
  });
  return new Refusal(code, `Op ${op}: ${problem}`, { op, content: rows.content || undefined });
}
