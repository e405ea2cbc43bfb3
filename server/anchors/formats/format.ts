import type { Anchor } from "../../text/anchor.ts";
import type { Lines } from "../../text/lines.ts";
import type { Span } from "../../text/span.ts";
import type { LineSketch } from "../line-tracker.ts";

/** How rows look, how a caller points back at them, and how a model is told of both. */
export interface Format {
  /** What comes before a line's text. */
  prefix(line: number, hash: () => number): string;
  /** The content of a page of an empty file. */
  readonly emptyFile: string;
  /** An edit names lines by anchors, or by bare numbers and a checksum of the file. */
  readonly addressing: "anchors" | "checksum";
  parseAnchor(text: string): Anchor | undefined;
  /** A line's anchor, as a caller would write it. */
  anchorOf(lines: Lines, line: number): string;
  /** Anchors stay good as lines move. So a reply needs no fresh rows, but must tell of what others changed. */
  readonly followsLines: boolean;
  /** The rows on each side of a change, and of a line that a refusal is about. */
  readonly context: { readonly afterEdit: number; readonly inRefusal: number };
  /** The first line of new text that still has this format's prefix. */
  findCopiedRow(text: Lines, evidence: Evidence): number | undefined;
  /** Ordinary text seldom looks like these rows, so they are looked for in a call of any format. */
  readonly hasOddRows: boolean;
  readonly instructions: string;
  readonly words: {
    /** Such as "N:HASH|text". */
    readonly row: string;
    readonly read: string;
    readonly edit: string;
    readonly anchor: string;
    readonly anchorExample: string;
  };
}

/** What tells copied rows from text that only looks like them. */
export interface Evidence {
  readonly file: Lines;
  readonly replaced: Span;
  /** The number by which the caller named the first of those lines. */
  readonly namedAs?: number;
  /** The lines that the caller was shown at the number, in any file. */
  readonly shownAt: (number: number) => LineSketch[];
}

export const PREFER_THESE_TOOLS =
  "Prefer these tools to read, search and change files: they see the person's unsaved text and never overwrite their typing.";

export function findLine(text: Lines, test: (content: string) => boolean): number | undefined {
  for (let line = 1; line <= text.count; line++) if (test(text.text(line))) return line;
  return undefined;
}
