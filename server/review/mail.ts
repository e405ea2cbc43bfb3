import { randomUUID } from "node:crypto";
import { type Author, isAgents } from "../history/record.ts";
import { Conversations } from "../store/conversations.ts";
import type { Letter } from "../store/mailbox.ts";
import { tryTo } from "../platform/system-error.ts";
import { describeSpans, lengthOf } from "../text/span.ts";
import { commentsOn, placeOf } from "./comments.ts";
import type { Desk } from "./desk.ts";
import { byFile, type Chosen, placesOf } from "./selection.ts";

/** An agent that is about to be sent something. */
export interface Reader {
  readonly author: Author;
  readonly startedAt: number;
  /** A subagent gets only what is about its own work, since its parent would not hear of the rest. */
  readonly isSubagent: boolean;
  readonly mostBytes: number;
}

const MOST_FILES_NAMED = 20;
const MOST_QUOTED = 12;
const LINE_LENGTH = 200;

/** Leaves word for each agent whose work was reverted. */
export function tellOfRevert(desk: Desk, action: string, chosen: readonly Chosen[], comment: string | undefined): void {
  const authors = new Map(desk.ledger.records.flatMap(({ id, act }) => (isAgents(act) ? [[id, act.by] as const] : [])));
  const byAgent = new Map<string, { to: Author; own: Set<Chosen> }>();
  for (const each of chosen) {
    for (const to of each.change.marks.flatMap(({ record }) => authors.get(record!) ?? [])) {
      const key = to.conversation ?? to.caller;
      byAgent.set(key, { to, own: (byAgent.get(key)?.own ?? new Set<Chosen>()).add(each) });
    }
  }
  for (const { to, own } of byAgent.values()) {
    const files = byFile([...own]);
    const names = files.slice(0, MOST_FILES_NAMED).map(({ listing, selected }) => {
      const whole = selected.find(({ change, parts }) => change.event && !parts)?.change.event;
      const what = whole
        ? WHOLE[whole.kind]
        : `${selected.some(({ parts }) => parts) ? "part of " : ""}${describeSpans(placesOf(selected))}`;
      return `${desk.show(listing.path)} (${what})`;
    });
    const more = files.length > names.length ? ` and ${files.length - names.length} more files` : "";
    const text = `The person reverted your changes to ${names.join(", ")}${more}.${comment ? ` They say: ${comment}` : ""}`;
    const letter = { id: randomUUID(), time: Date.now(), path: files[0]!.listing.path, to, text };
    tryTo(() => desk.context.mailbox?.post({ ...letter, kind: "revert", action, hasComment: Boolean(comment) }));
  }
}

const WHOLE = {
  create: "removed",
  delete: "brought back",
  rename: "named as before",
  mode: "its mode",
  replace: "whole",
};

/** Word of a revert that has been taken back is withdrawn. If it has gone already, the next read shows the text. */
export function withdrawRevert({ context: { mailbox } }: Desk, action: string): void {
  for (const letter of mailbox?.letters() ?? [])
    if (letter.kind === "revert" && letter.action === action) mailbox!.take(letter);
}

/** Whether the letter is for this reader, wherever it is. */
export function isFor(
  letter: Letter,
  { author, startedAt, isSubagent }: Omit<Reader, "mostBytes">,
  logFolder: string,
): boolean {
  const { to, time } = letter;
  if (to?.caller === author.caller) return true;
  if (isSubagent) return false;
  if (to?.conversation !== undefined && to.conversation === author.conversation) return true;
  if (letter.kind === "revert" && !letter.hasComment) return false;
  // A conversation that begins after a comment has taken the place of the one that it was for.
  return (
    !to ||
    startedAt > time ||
    (to.conversation !== undefined && new Conversations(logFolder).get(to.conversation)?.hasEnded === true)
  );
}

/** The letters for the reader, in words, as many as fit. Each is given once. */
export async function takeMail(desk: Desk, reader: Reader): Promise<string[]> {
  const { mailbox, log } = desk.context;
  const comments = new Set(commentsOn(desk).map(({ id }) => id));
  const texts: string[] = [];
  let bytesLeft = reader.mostBytes;
  for (const letter of mailbox!.letters().filter((each) => isFor(each, reader, log.store!.folder))) {
    const isHere =
      letter.kind === "comment"
        ? comments.has(letter.id)
        : letter.to?.caller === reader.author.caller || desk.shows(letter.path);
    const text = isHere && (letter.kind === "comment" ? await wordsOf(desk, letter) : letter.text);
    if (!text || (bytesLeft -= Buffer.byteLength(text) + 1) < 0) continue;
    if (mailbox!.take(letter)) texts.push(text);
  }
  return texts;
}

/** The lines are quoted without their numbers, since they are no rows to take anchors from. */
async function wordsOf(desk: Desk, letter: Letter & { kind: "comment" }): Promise<string> {
  const { path, text, span } = await placeOf(desk, letter);
  const count = span && text ? Math.min(lengthOf(span), MOST_QUOTED, text.count) : 0;
  const quote = Array.from(
    { length: count },
    (_, i) => `> ${text!.text(span!.start + i).slice(0, LINE_LENGTH)}\n`,
  ).join("");
  const place = `${desk.show(path)}${span ? `, ${describeSpans([span])}` : ""}`;
  return `The person comments on ${place}:\n${quote}${span && lengthOf(span) > count && count > 0 ? "> …\n" : ""}${letter.text}`;
}
