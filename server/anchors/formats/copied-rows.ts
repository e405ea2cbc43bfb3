import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { CUT_MARKER } from "./cut-line.ts";
import { type Evidence, findLine, type Format } from "./format.ts";
import { FORMATS } from "./table.ts";

/** Refuses text that still carries what a read added to it. Look-alikes that are nobody's rows pass. */
export function checkNotCopied(text: Lines, format: Format, evidence: Evidence, op?: number): void {
  const cut = text.bytes.includes("…") ? findLine(text, (content) => CUT_MARKER.test(content)) : undefined;
  if (cut)
    throw copiedRow(
      cut,
      `holds the marker of a cut line, so the rest of that line would be lost. ${onCut(format)}`,
      op,
    );
  for (const each of Object.values(FORMATS)) {
    const row = each === format || each.hasOddRows ? each.findCopiedRow(text, evidence) : undefined;
    if (row) throw copiedRow(row, "starts with a row prefix from a read. Send only what follows the prefix", op);
  }
}

export const onCut = ({ addressing }: Format): string =>
  `Read the line with a larger max_line_length and send it whole${addressing === "anchors" ? ", or change a part of it with find" : ""}`;

export function copiedRow(line: number, problem: string, op: number | undefined): Refusal {
  const subject = op === undefined ? "Line" : `Op ${op}: line`;
  const message = `${subject} ${line} of the text ${problem}. If it is meant literally, add verbatim: true.`;
  return new Refusal("E_COPIED_ROW", message, { op });
}
