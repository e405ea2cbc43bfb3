import * as z from "zod/mini";
import { lastEditOf } from "../history/changes.ts";
import { type Author, operationOf } from "../history/operation.ts";
import { authorOf } from "../history/turns.ts";
import { swallow } from "../platform/debug-log.ts";
import { type Message, Mailbox } from "../store/mailbox.ts";
import { align } from "../text/align.ts";
import type { Lines } from "../text/lines.ts";
import { planNothing } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { clamp, follow, lengthOf, type Span, through } from "../text/span.ts";
import { runHolding, trace } from "../text/trace.ts";
import { CHOICE, everyChange, onLines } from "./choose.ts";
import { optional, PENDING, personsRequest, type ReviewContext } from "./context.ts";

export type Comment = Message & { readonly kind: "comment" };

export interface ListedComment {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  /** For a comment on a whole file, 1 and 0. */
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const LONGEST_COMMENT = 4000;
export const commentText = z.string().check(z.maxLength(LONGEST_COMMENT));

export const mailboxOf = ({ stored }: ReviewContext): Mailbox => new Mailbox(stored.log.worktree);

/** Leaves a note for the agent, or changes or withdraws one that it has not been given yet. */
export const comment = personsRequest({
  fields: { id: optional(z.int()), path: CHOICE.path, lines: CHOICE.lines, text: commentText },
  usage: `"path" and "text" with optional "lines": [first, last], or "id" and "text"; a text has up to ${LONGEST_COMMENT} characters`,
  async run(review, { id, path, lines, text }): Promise<{ id: number; withdrawn?: true }> {
    const mailbox = mailboxOf(review);
    if (id !== undefined) {
      const earlier = commentsOn(review).find((each) => each.id === String(id));
      if (!earlier || !mailbox.take(earlier))
        throw new Refusal("E_NOT_FOUND", "That comment has reached the agent already, or was withdrawn.");
      if (text.trim() === "") return { id, withdrawn: true };
      mailbox.post({ ...earlier, text });
      return { id };
    }
    if (path === undefined || text.trim() === "")
      throw new Refusal("E_BAD_SHAPE", 'A new comment needs "path" and "text".');
    const { file, lines: present } = await review.scope.snapshots.text(review.scope.rules.locate(path), "show");
    if (lines && lines[1] > Math.max(1, present.count))
      throw new Refusal("E_BAD_RANGE", `Line ${lines[1]} is past the end: the file has ${present.count}.`).about(
        file.shown,
      );

    const to = await addresseeOf(review, file.real, lines);
    const side = { path: file.real };
    const files = [{ from: side, to: side, plan: planNothing(present), target: "disk" as const }];
    const operation = review.record({ action: { kind: "observe" }, files });
    mailbox.post({ kind: "comment", id: String(operation), time: Date.now(), path: file.real, lines, to, text });
    return { id: operation };
  },
  summary: ({ withdrawn }) =>
    withdrawn ? "withdrew the comment" : "the agent gets the comment with its next prompt or tool reply",
});

export const comments = personsRequest({ fields: {}, usage: "{}", run: listComments });

/** Who wrote those lines; or else last changed the file; or else last changed anything here. */
async function addresseeOf(
  review: ReviewContext,
  real: string,
  lines: readonly [number, number] | undefined,
): Promise<Author | undefined> {
  const listings = await review.list(PENDING, [real]);
  const [chosen] = [
    ...(lines ? listings.flatMap((listing) => onLines(listing, [through(...lines)])) : []),
    ...everyChange(listings).toSorted((a, b) => lastEditOf(b.change).id - lastEditOf(a.change).id),
  ];
  if (chosen)
    return authorOf(review.turnOf(chosen.listing.file, chosen.change)!, operationOf(lastEditOf(chosen.change).id));
  const turn = review.history.turns.get(Object.values(review.history.at(real).at(-1)?.origins ?? {}).at(-1)?.turn);
  return (turn ?? review.turns().next().value)?.by;
}

export function commentsOn(review: ReviewContext): Comment[] {
  const messages = mailboxOf(review).messages();
  return messages.filter((each): each is Comment => each.kind === "comment" && review.shows(pathOf(review, each)));
}

/** An agent may have renamed the file since. */
function pathOf({ history }: ReviewContext, { path }: Message): string {
  const files = history.at(path).length > 0 ? [] : [...history.state.open].flatMap((real) => history.at(real));
  return files.find(({ side, entryEdits }) => side && entryEdits.some(({ from }) => from?.path === path))?.path ?? path;
}

/** Where a comment's lines are now. If the file is gone, they are as they were. */
export async function placeOf(
  review: ReviewContext,
  message: Comment,
): Promise<{ path: string; text?: Lines; span?: Span }> {
  const { snapshots, rules } = review.scope;
  const path = pathOf(review, message);
  const then = review.stored.log.read(Number(message.id))?.files[0]?.plan.after;
  const text = (await snapshots.text(rules.locate(path), "show").catch(swallow))?.lines ?? then;
  const span = message.lines && through(...message.lines);
  if (!span || !text || !then || then.sameBytes(text)) return { path, text, span };
  const run = runHolding(
    trace(then, text).toSorted((a, b) => a.before - b.before),
    span,
  );
  const now = run
    ? { start: span.start + run.after - run.before, end: span.end + run.after - run.before }
    : follow(span, align(then, text));
  const line = Math.max(1, Math.min(now.start, text.count));
  return { path, text, span: lengthOf(now) > 0 ? clamp(now, text.all) : through(line, line) };
}

export async function listComments(review: ReviewContext): Promise<{ comments: ListedComment[] }> {
  const listed: ListedComment[] = [];
  for (const message of commentsOn(review)) {
    const { path, span = { start: 1, end: 1 } } = await placeOf(review, message);
    listed.push({
      id: Number(message.id),
      path: review.show(path),
      uri: review.uriOf(path),
      start: span.start,
      end: span.end - 1,
      text: message.text,
    });
  }
  return { comments: listed };
}
