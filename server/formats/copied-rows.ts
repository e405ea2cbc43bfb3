import { type Anchor, parseAnchor } from "../text/anchor.ts";
import type { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { CUT_MARKER } from "./rows.ts";
import type { Span } from "../text/span.ts";

const PREFIX = /^[ \t]*[+-]?(?:(?<anchor>[1-9]\d*:[0-9a-f]{3})\||(?<hash>[0-9a-f]{3})\||(?<number>[1-9]\d*)│)/;

export interface RowCheck {
  readonly file: Lines;
  readonly replaced: Span;
  readonly wasShown: (anchor: Anchor) => boolean;
  readonly op?: number;
}

/** Refuses text that still carries what a read added to it. Look-alikes that are not this file's rows pass. */
export function checkNotCopied(text: Lines, check: RowCheck): void {
  if (!text.bytes.includes("|") && !text.bytes.includes("│") && !text.bytes.includes("…")) return;
  const isRow = rowDetector(check);
  for (let line = 1; line <= text.count; line++) {
    const content = text.text(line);
    const problem = CUT_MARKER.test(content)
      ? "holds the marker of a cut line, so the rest of that line would be lost. Read the line with a larger max_line_length and send it whole"
      : isRow(content) && "starts with a row prefix from a read. Send only what follows the prefix";
    if (!problem) continue;
    const subject = check.op === undefined ? "Line" : `Op ${check.op}: line`;
    throw new Refusal(
      "E_COPIED_ROW",
      `${subject} ${line} of the text ${problem}. If it is meant literally, add verbatim: true.`,
      { op: check.op },
    );
  }
}

function rowDetector({ file, replaced, wasShown }: RowCheck): (content: string) => boolean {
  let replacedHashes: Set<number> | undefined;
  return (content) => {
    const match = PREFIX.exec(content);
    if (!match?.groups) return false;
    const { anchor, hash, number } = match.groups;
    if (anchor) {
      const parsed = parseAnchor(anchor);
      return wasShown(parsed) || (parsed.line <= file.count && file.hash(parsed.line) === parsed.hash);
    }
    if (hash) {
      replacedHashes ??= new Set(
        Array.from({ length: replaced.end - replaced.start }, (_, i) => file.hash(replaced.start + i)),
      );
      return replacedHashes.has(Number.parseInt(hash, 16));
    }
    const line = Number(number);
    if (line > file.count) return false;
    const isReplaced = line >= replaced.start && line < Math.max(replaced.end, replaced.start + 1);
    return isReplaced || file.text(line) === content.slice(match[0].length);
  };
}
