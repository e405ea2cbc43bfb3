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

const PROMPT_SHOWN = 70;

/** As in `turn 12, 14:05: "Rename the parser"`. */
export function turnLabel({ id, time, by: { host }, prompt }: Turn): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const when = new Date(time).toLocaleString("sv-SE", { dateStyle: isToday ? undefined : "short", timeStyle: "short" });
  const words = Array.from(prompt?.replaceAll(/\s+/g, " ").trim() ?? "");
  const what =
    words.length > 0 ? `"${words.slice(0, PROMPT_SHOWN).join("")}${words.length > PROMPT_SHOWN ? "…" : ""}"` : host;
  return escaped(`turn ${id}, ${when}${what ? `: ${what}` : ""}`);
}
