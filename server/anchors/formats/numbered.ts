import type { Anchor } from "../../text/anchor.ts";
import type { Lines } from "../../text/lines.ts";
import { clamp, widen } from "../../text/span.ts";
import { HEAD_LENGTH } from "../line-tracker.ts";
import { anchored } from "./anchored.ts";
import { CUT_MARKER } from "./cut-line.ts";
import { type Evidence, findLine, type Format, PREFER_THESE_TOOLS } from "./format.ts";

/** Rows are a number, a tab and the text. An anchor is the number as shown and the line's first words. */
export const numbered: Format = {
  prefix: (line) => `${line}\t`,
  emptyFile: "",
  addressing: "anchors",
  parseAnchor: (text) => anchored.parseAnchor(text) ?? parseWordsAnchor(text),
  anchorOf: (lines, line) => `${line} ${/^\S{0,20}(?: \S{1,20})?/u.exec(lines.head(line, 99))![0]}`.trimEnd(),
  followsLines: true,
  context: { afterEdit: 0, inRefusal: 2 },
  findCopiedRow,
  hasOddRows: false,
  instructions: PREFER_THESE_TOOLS,
  words: {
    row: "numbered",
    read: "",
    edit: 'An anchor is a line\'s number as you saw it and its first words: "12 const a", "20 }", or "21" if blank. Those of lines you saw stay good as lines move: no need to read again.',
    anchor: "a line's number, a space and the first words of its text",
    anchorExample: "12 const a",
  },
};

function parseWordsAnchor(text: string): Anchor | undefined {
  const [, number, rest = ""] = /^([1-9]\d{0,14})(?:[ \t]([^\n]*))?$/.exec(text.trim()) ?? [];
  if (!number) return undefined;
  // A pasted row may have been cut.
  return { kind: "words", line: Number(number), words: rest.split(CUT_MARKER)[0]!.trim() };
}

const ROW = /^([1-9]\d*)\t(.*)/s;

/** Tab-separated data looks the same, so only text that repeats shown lines, or their very numbers, counts. */
function findCopiedRow(text: Lines, evidence: Evidence): number | undefined {
  if (!text.bytes.includes("\t")) return undefined;
  const { file, replaced, namedAs = replaced.start, shownAt } = evidence;
  const isData = isAmongData(evidence);
  const repeating = findLine(text, (content) => {
    const [, number, rest] = ROW.exec(content) ?? [];
    const head = rest?.trimStart().slice(0, HEAD_LENGTH);
    if (!head) return false;
    const line = Number(number);
    if (line <= file.count && file.text(line) === rest) return true;
    return !isData && shownAt(line).some((shown) => shown.head === head);
  });
  if (isData) return repeating;
  const countsFrom = (next: number): boolean =>
    findLine(text, (content) => Number(ROW.exec(content)?.[1]) !== next++) === undefined;
  // A model also makes up numbers for the lines that it adds.
  const firsts = [replaced.start, namedAs, ...(text.count > 1 ? [Number(ROW.exec(text.text(1))?.[1])] : [])];
  return repeating ?? (file.count > 0 && firsts.some(countsFrom) ? 1 : undefined);
}

function isAmongData({ file, replaced }: Evidence): boolean {
  const { start, end } = clamp(widen(replaced, 1), file.all);
  const probes = [start, start + 1, end - 2, end - 1].filter((line) => line >= start && line < end);
  const isData = (line: number): boolean => /^[^\s][^\t]*\t/.test(file.text(line));
  return probes.length > 0 && 2 * probes.filter(isData).length >= probes.length;
}
