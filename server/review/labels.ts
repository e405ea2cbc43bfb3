import type { Turn } from "../history/turns.ts";

export const counted = (count: number, noun = "change"): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A name or a prompt must neither drive the terminal nor pose as another line. */
export const escaped = (text: string): string =>
  text.replaceAll(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (control) => {
    const code = control.charCodeAt(0).toString(16);
    return (
      { "\n": "\\n", "\t": "\\t", "\r": "\\r" }[control] ??
      (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`)
    );
  });

/** The same for a text of several lines, which keeps its breaks and tabs. */
export const escapedLines = (text: string): string => text.replaceAll("\r\n", "\n").replaceAll(/[^\n\t]+/g, escaped);

/** A text on one line, cut to so many characters. */
export function brief(text: string, most: number): string {
  const characters = Array.from(
    text
      .replaceAll(/\s+/g, " ")
      .trim()
      .slice(0, 2 * most + 1),
  );
  return `${characters.slice(0, most).join("")}${characters.length > most ? "…" : ""}`;
}

const PROMPT_SHOWN = 70;

/** As in `prompt 3, turn 12, 14:05: "Rename the parser"`. */
export function turnLabel({ id, number, time, by: { host }, prompt }: Turn): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const when = new Date(time).toLocaleString("sv-SE", { dateStyle: isToday ? undefined : "short", timeStyle: "short" });
  const what = prompt?.trim() ? `"${brief(prompt, PROMPT_SHOWN)}"` : host;
  return escaped(`${number && prompt ? `prompt ${number}, ` : ""}turn ${id}, ${when}${what ? `: ${what}` : ""}`);
}

export const localTime = (time: string): string =>
  new Date(time).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });

/** As the command line takes it back. */
export const placeName = (path: string, [start, end]: readonly number[] = []): string =>
  start === undefined ? path : `${path}:${start}${end! > start ? `-${end}` : ""}`;

export const STATE_NAMES = {
  pending: "unread",
  committed: "committed without keeping",
  merged: "merged by others",
  kept: "kept",
  reverted: "reverted",
} as const;
