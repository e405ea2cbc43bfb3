import { formatAnchor, hashOf, parseHashedAnchor } from "../../text/anchor.ts";
import type { Lines } from "../../text/lines.ts";
import { type Evidence, findLine, type Format, PREFER_THESE_TOOLS } from "./format.ts";
import { linesOf } from "../../text/span.ts";

/** Rows are `N:HASH|text`. An anchor needs no memory to be checked, and is never relocated. */
export const anchored: Format = {
  prefix: (line, hash) => `${formatAnchor(line, hash())}|`,
  emptyFile: "",
  addressing: "anchors",
  // A pasted row is one anchor. Several pasted rows could mean a range, so they are not.
  parseAnchor: (text) =>
    parseHashedAnchor(
      text
        .trim()
        .replace(/\|[^\n]*$/, "")
        .trimEnd()
        .toLowerCase(),
    ),
  anchorOf: (lines, line) => formatAnchor(line, lines.hash(line)),
  followsLines: false,
  context: { afterEdit: 4, inRefusal: 10 },
  findCopiedRow,
  hasOddRows: true,
  instructions: `${PREFER_THESE_TOOLS} Take anchors from rows that read, grep or edit showed you; never guess one.`,
  words: {
    row: "N:HASH|text",
    read: "Each row is N:HASH|text, and N:HASH is that line's anchor.",
    edit: "The reply shows fresh rows; older anchors below a change in line count are stale. After a refusal, check its rows and resend the whole call.",
    anchor: "the line number and hash from one row",
    anchorExample: "12:a3f",
  },
};

const PREFIX = /^[ \t]*[+-]?(?:(?<number>[1-9]\d*):)?(?<hash>[0-9a-f]{3})\|/;

function findCopiedRow(text: Lines, { file, replaced, shownAt }: Evidence): number | undefined {
  if (!text.bytes.includes("|")) return undefined;
  let replacedHashes: Set<number> | undefined;
  const copied = findLine(text, (content) => {
    const { number, hash: digits } = PREFIX.exec(content)?.groups ?? {};
    if (!digits) return false;
    const [line, hash] = [Number(number), Number.parseInt(digits, 16)];
    if (number)
      return (line <= file.count && file.hash(line) === hash) || shownAt(line).some((shown) => shown.hash === hash);
    replacedHashes ??= new Set(linesOf(replaced).map((each) => file.hash(each)));
    return replacedHashes.has(hash);
  });
  // With no memory of a read, rows are still known by their own hashes, or by counting up from the replaced line.
  let next = replaced.start;
  const isMadeUpRow = (content: string): boolean => Number(PREFIX.exec(content)?.groups?.["number"]) === next++;
  const areRows = [isTrueRow, ...(file.count > 0 ? [isMadeUpRow] : [])].some(
    (isRow) => findLine(text, (content) => !isRow(content)) === undefined,
  );
  return copied ?? (text.count > 1 && areRows ? 1 : undefined);
}

function isTrueRow(content: string): boolean {
  const bar = content.indexOf("|");
  const hash = bar > 0 ? parseHashedAnchor(content.slice(0, bar))?.hash : undefined;
  return hash !== undefined && hash === hashOf(Buffer.from(content.slice(bar + 1)));
}
