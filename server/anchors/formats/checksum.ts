import type { Lines } from "../../text/lines.ts";
import { anchored } from "./anchored.ts";
import { type Evidence, findLine, type Format, PREFER_THESE_TOOLS } from "./format.ts";

/** Rows are `N│text`, under a checksum of the whole file. Ops with hashed anchors work in it too. */
export const checksum: Format = {
  ...anchored,
  prefix: (line) => `${line}│`,
  emptyFile: "1│",
  addressing: "checksum",
  context: { afterEdit: 32, inRefusal: 10 },
  findCopiedRow,
  instructions: `${PREFER_THESE_TOOLS} Read a file before you edit it.`,
  words: {
    ...anchored.words,
    row: "N│text",
    read: "Gives the file's checksum, then rows N│text.",
    edit: "The reply gives the next checksum. After a refusal, check its rows and resend the whole call.",
  },
};

function findCopiedRow(text: Lines, { file, replaced, shownAt }: Evidence): number | undefined {
  if (!text.bytes.includes("│")) return undefined;
  return findLine(text, (content) => {
    const [, number, rest = ""] = /^[ \t]*[+-]?([1-9]\d*)│(.*)/s.exec(content) ?? [];
    if (!number) return false;
    const line = Number(number);
    if (rest.trim() !== "" && shownAt(line).some(({ head }) => head === rest.trimStart())) return true;
    const isReplaced = line >= replaced.start && line < Math.max(replaced.end, replaced.start + 1);
    return line <= file.count && (isReplaced || file.text(line) === rest);
  });
}
