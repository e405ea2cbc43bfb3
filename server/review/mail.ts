import { randomUUID } from "node:crypto";
import { originOf } from "../history/file.ts";
import { authorOf } from "../history/turns.ts";
import { type Author, operationOf } from "../history/operation.ts";
import { Conversations } from "../store/conversations.ts";
import type { Message } from "../store/mailbox.ts";
import { tryTo } from "../platform/system-error.ts";
import { describeSpans, lengthOf } from "../text/span.ts";
import { commentsOn, mailboxOf, placeOf } from "./comments.ts";
import type { ReviewContext } from "./context.ts";
import { byFile, type Chosen, placesOf } from "./choose.ts";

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
export function tellOfRevert(
  review: ReviewContext,
  action: string,
  chosen: readonly Chosen[],
  comment: string | undefined,
): void {
  const byAgent = new Map<string, { to: Author; own: Set<Chosen> }>();
  for (const each of chosen) {
    for (const edit of each.change.edits) {
      const turn = review.history.turns.get(originOf(each.listing.file, edit).turn);
      if (!turn) continue;
      const to = authorOf(turn, operationOf(edit.id));
      const key = to.conversation ?? to.caller;
      byAgent.set(key, { to, own: (byAgent.get(key)?.own ?? new Set<Chosen>()).add(each) });
    }
  }
  for (const { to, own } of byAgent.values()) {
    const files = byFile([...own]);
    const names = files.slice(0, MOST_FILES_NAMED).map(({ listing, selected }) => {
      const whole = selected.find(({ change, part }) => change.event && !part)?.change.event;
      const what = whole
        ? WHOLE[whole.kind]
        : `${selected.some(({ part }) => part) ? "part of " : ""}${describeSpans(placesOf(selected))}`;
      return `${review.show(listing.path)} (${what})`;
    });
    const more = files.length > names.length ? ` and ${files.length - names.length} more files` : "";
    const text = `The person reverted your changes to ${names.join(", ")}${more}.${comment ? ` They say: ${comment}` : ""}`;
    const message = { id: randomUUID(), time: Date.now(), path: files[0]!.listing.path, to, text };
    tryTo(() => mailboxOf(review).post({ ...message, kind: "revert", action, hasComment: Boolean(comment) }));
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
export function withdrawRevert(review: ReviewContext, action: string): void {
  const mailbox = mailboxOf(review);
  for (const message of mailbox.messages())
    if (message.kind === "revert" && message.action === action) mailbox.take(message);
}

/** Whether the message is for this reader, wherever it is. */
export function isFor(message: Message, { author, startedAt, isSubagent }: Omit<Reader, "mostBytes">): boolean {
  const { to, time } = message;
  if (to?.caller === author.caller) return true;
  if (isSubagent) return false;
  if (to?.conversation !== undefined && to.conversation === author.conversation) return true;
  if (message.kind === "revert" && !message.hasComment) return false;
  // A conversation that begins after a comment has taken the place of the one that it was for.
  return (
    !to ||
    startedAt > time ||
    (to.conversation !== undefined && new Conversations().get(to.conversation)?.hasEnded === true)
  );
}

/** The messages for the reader, in words, as many as fit. Each is given once. */
export async function takeMail(review: ReviewContext, reader: Reader): Promise<string[]> {
  const mailbox = mailboxOf(review);
  const comments = new Set(commentsOn(review).map(({ id }) => id));
  const texts: string[] = [];
  let bytesLeft = reader.mostBytes;
  for (const message of mailbox.messages().filter((each) => isFor(each, reader))) {
    const isHere =
      message.kind === "comment"
        ? comments.has(message.id)
        : message.to?.caller === reader.author.caller || review.shows(message.path);
    const text = isHere && (message.kind === "comment" ? await wordsOf(review, message) : message.text);
    if (!text || (bytesLeft -= Buffer.byteLength(text) + 1) < 0) continue;
    if (mailbox.take(message)) texts.push(text);
  }
  return texts;
}

/** The lines are quoted without their numbers, since they are no rows to take anchors from. */
async function wordsOf(review: ReviewContext, message: Message & { kind: "comment" }): Promise<string> {
  const { path, text, span } = await placeOf(review, message);
  const count = span && text ? Math.min(lengthOf(span), MOST_QUOTED, text.count) : 0;
  const quote = Array.from(
    { length: count },
    (_, i) => `> ${text!.text(span!.start + i).slice(0, LINE_LENGTH)}\n`,
  ).join("");
  const place = `${review.show(path)}${span ? `, ${describeSpans([span])}` : ""}`;
  return `The person comments on ${place}:\n${quote}${span && lengthOf(span) > count && count > 0 ? "> …\n" : ""}${message.text}`;
}
