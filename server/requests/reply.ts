import type { OthersChanges } from "../apply/results.ts";
import { textBetween } from "../anchors/formats/cut-line.ts";
import type { Refusal, Warning } from "../text/refusal.ts";
import { describeSpans, lengthOf, through } from "../text/span.ts";

/** A result for a model or a person: the payload, and remarks on it that a terminal keeps apart. */
export interface Reply {
  readonly body: string;
  /** The most needed first. */
  readonly notes: readonly string[];
  /** "empty": it worked, and found nothing. */
  readonly outcome?: "failed" | "empty";
  readonly image?: { mime_type: string; data: string };
}

/** A body that is too long leaves the notes this share. Rows never are: they were rendered to fit. */
const NOTES_SHARE = 1 / 20;

export function replyText({ body, notes }: Reply, maxBytes = Infinity): string {
  const remarks = notes.join("\n");
  const reserved = Math.min(Buffer.byteLength(remarks), Math.floor(maxBytes * NOTES_SHARE));
  const kept = clip(body, Buffer.byteLength(body) < maxBytes ? maxBytes : maxBytes - reserved - 1);
  return [kept, clip(remarks, maxBytes - Buffer.byteLength(kept) - 1)].filter(Boolean).join("\n");
}

/** Starts with the word, since some hosts drop the error flag. Its rows count as shown, so the message gives way. */
export function refusalText({ code, message, details: { content = "" } }: Refusal, maxBytes = Infinity): string {
  const head = clip(`Failed, ${code}: ${message}`, Math.max(maxBytes / 4, maxBytes - Buffer.byteLength(content) - 1));
  return clip([head, content].filter(Boolean).join("\n"), maxBytes);
}

const CLIPPED = "…[cut to fit]";

function clip(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const room = Math.floor(maxBytes) - Buffer.byteLength(CLIPPED);
  return room < 0 ? "" : textBetween(Buffer.from(text.slice(0, room + 1)), 0, room) + CLIPPED;
}

export const warningLines = (warnings: readonly Warning[], about = ""): string[] =>
  warnings.map(({ code, message }) => `${code}: ${about}${message}`);

export const bytesOf = (warnings: readonly Warning[]): number =>
  warningLines(warnings).reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);

export function othersNotes(others: OthersChanges, about = ""): string[] {
  const { changed_by_others = [], changed_rows, changed_by_command } = others;
  const spans = changed_by_others.map(([first, last]) => through(first, last));
  const changed = spans.filter((span) => lengthOf(span) > 0);
  const gaps = spans.filter((span) => lengthOf(span) === 0).map(({ start }) => through(start, start));
  const deeds = [
    changed.length > 0 && `changed ${describeSpans(changed)}`,
    gaps.length > 0 && `deleted lines above ${describeSpans(gaps)}`,
  ].filter(Boolean);
  if (deeds.length === 0) return [];
  return [
    `[${about}${changed_by_command ? "Your command, or an edit before it," : "Someone else"} ${deeds.join(" and ")}.]${changed_rows ? `\n${changed_rows}` : ""}`,
  ];
}
