import { randomUUID } from "node:crypto";
import { findSelection } from "../code/language-servers/inspection.ts";
import { maskSecrets } from "../text/secret-shapes.ts";
import type { Scope } from "../editors/scope.ts";
import { lastEditOf } from "../history/changes.ts";
import { type Author, operationOf } from "../history/operation.ts";
import { authorOf } from "../history/turns.ts";
import { GAVE_UP, within } from "../platform/deadline.ts";
import { swallow } from "../platform/debug-log.ts";
import { Agents } from "../store/agents.ts";
import { Conversations } from "../store/conversations.ts";
import type { Message } from "../store/mailbox.ts";
import type { Worktree } from "../store/worktree.ts";
import { someOf } from "../text/some-of.ts";
import { clamp, describeSpans, lengthOf, linesOf, through } from "../text/span.ts";
import type { Chosen } from "./choose.ts";
import { commentedText, locate, mailboxOf } from "./comments.ts";
import type { ReviewContext } from "./context.ts";
import { escaped } from "./labels.ts";
import { newsFor, quoted, type Reader } from "./news.ts";

/** What an agent is about to be told. Until `finish`, no other process can tell it the same. */
export interface Delivery {
  readonly texts: readonly string[];
  /** The person's own words among them. */
  readonly said: readonly string[];
  /** Call this once the texts have gone out. If the process dies first, the next delivery has them. */
  finish(): void;
}

const MOST_QUOTED = 12;
/** An editor that is stuck must not hold a prompt up. */
const SELECTION_MS = 1000;

/** Whether hooks once reported the conversation, and it is not open in this checkout now. */
export function hasLeft(worktree: Worktree, { conversation }: Author): boolean {
  if (conversation === undefined || new Agents(worktree).get(conversation)) return false;
  const known = new Conversations().get(conversation);
  return known?.prompt !== undefined || known?.hasEnded === true;
}

export function isFor(
  { state, to, time }: Message,
  { author, startedAt, isSubagent }: Pick<Reader, "author" | "startedAt" | "isSubagent">,
  worktree: Worktree,
): boolean {
  if (state !== "draft") return false;
  if (to?.caller === author.caller || isSubagent) return to?.caller === author.caller;
  if (!to || (!!to.conversation && to.conversation === author.conversation) || hasLeft(worktree, to)) return true;
  // A conversation that begins after a comment has taken the place of the one that it was for, unless it has been sent.
  return startedAt > time && !(to.conversation && new Agents(worktree).isRinging(to.conversation));
}

/** What became of the reader's work, and then as many of the person's messages as fit. */
export async function deliver(review: ReviewContext, reader: Reader): Promise<Delivery> {
  const { worktree } = review.stored.log;
  const { author } = reader;
  const mailbox = mailboxOf(review);
  const lock = await mailbox.lock(AbortSignal.timeout(4000));
  try {
    const fits = (...texts: string[]): boolean => Buffer.byteLength(texts.join("\n\n")) <= reader.mostBytes;
    const heard = mailbox.heardBy(author.caller);
    const news = await newsFor(review, reader, heard).then(
      (found) => (fits(found?.text ?? "") ? found : undefined),
      swallow,
    );
    const texts = news?.text ? [news.text] : [];
    const waiting = mailbox.messages().filter((each) => isFor(each, reader, worktree));
    const taken: Message[] = [];
    for (const message of waiting) {
      const text = await wordsOf(review, reader, message);
      if (!fits(...texts, text) && !(reader.takesOne && !taken[0])) break;
      if (text) texts.push(text);
      taken.push(message);
    }
    const example = taken.find(({ kind }) => kind === "comment");
    if (example && reader.hasHooks) texts.push(askForAnswers(example));
    if (taken[0] && taken.length < waiting.length) texts.push("More of their comments follow after your next step.");
    if (!lock.isHeld) throw new Error("Another process has taken over the delivery.");

    const finish = (): void => {
      try {
        for (const message of taken)
          if (message.kind === "note") mailbox.remove(message);
          else mailbox.put({ ...message, state: "sent", to: author });
        if (news) mailbox.putHeard(author.caller, news.heard);
        if (author.conversation === undefined || reader.isSubagent) return;
        if (taken.length === waiting.length) new Agents(worktree).silence(author.conversation);
        else if (taken[0]) new Agents(worktree).ring(author.conversation);
      } finally {
        lock.release();
      }
    };
    return { texts, said: taken.map(({ text }) => text).filter(Boolean), finish };
  } catch (error) {
    lock.release();
    throw error;
  }
}

const askForAnswers = ({ id }: Message): string =>
  `Act on each comment. The person reads your last message beside it, so answer each there in a paragraph that starts with its number, as in "#${id}: …".`;

async function wordsOf(review: ReviewContext, reader: Reader, message: Message): Promise<string> {
  const { kind, id, text, place, earlier = [] } = message;
  if (!place) return `The person says:\n${text}`;
  const { path, text: present, span, changedTo } = await locate(review, message, place);
  if (kind === "note" && !reader.mayRead(path)) return text && `The person says:\n${text}`;
  const isGone = changedTo !== undefined && lengthOf(changedTo) === 0;
  const where = `${escaped(review.show(path))}${span ? `, ${isGone ? "text that has since gone from " : ""}${describeSpans([span])}` : ""}`;
  const source = isGone ? commentedText(review, id, place) : present;
  const lines =
    span && source?.count && reader.mayRead(path)
      ? linesOf(isGone ? source.all : span).map((line) => source.text(line))
      : [];
  const quote = quoted(lines, MOST_QUOTED);
  if (kind === "note")
    return `The person has selected ${where}${quote && ":"}${quote}${text && `\nThey say:\n${text}`}`;
  // It may be another conversation than the one that answered.
  const last = earlier.at(-1);
  const thread = last ? `, after ${brief(last.text)}${last.reply ? ` and the answer ${brief(last.reply)}` : ""}` : "";
  return `The person ${last ? "replies" : "comments"} on ${where} (#${id})${thread}:${quote}\n${text}`;
}

/** What "this" in a prompt means. Nothing unless lines are selected, in a file that the agent may read. */
export async function describeSelection(scope: Scope, mayRead: Reader["mayRead"]): Promise<string | undefined> {
  const found = await within(SELECTION_MS, findSelection(scope, AbortSignal.timeout(SELECTION_MS)));
  if (found === GAVE_UP || !found.selected || !mayRead(found.path)) return undefined;
  const { file, lines } = await scope.snapshots.text(scope.rules.locate(found.path), "show");
  const span = clamp(through(found.selected.first, found.selected.last), lines.all);
  const quote = quoted(
    linesOf(span).map((line) => lines.text(line)),
    MOST_QUOTED,
  );
  return `In their editor the person has selected ${escaped(file.shown)}, ${describeSpans([span])}, which may or may not be what they mean:${quote}`;
}

const brief = (text: string): string => JSON.stringify(maskSecrets(text).slice(0, 200).toWellFormed());

/** An agent hears of a revert by itself. This gives the person's reason to each whose work it was. */
export function tellOfRevert(review: ReviewContext, key: string, chosen: readonly Chosen[], reason?: string): void {
  if (!reason) return;
  const byAgent = new Map<string, { to: Author; names: Set<string> }>();
  for (const { listing, change } of chosen) {
    const to = authorOf(review.turnOf(listing.file, change)!, operationOf(lastEditOf(change).id));
    const names = byAgent.get(to.conversation ?? to.caller)?.names ?? new Set<string>();
    byAgent.set(to.conversation ?? to.caller, { to, names: names.add(escaped(review.show(listing.path))) });
  }
  for (const { to, names } of byAgent.values()) {
    const text = `I reverted changes to ${someOf([...names], 5)}. ${reason}`;
    mailboxOf(review).put({ kind: "note", id: `${key}+${randomUUID()}`, state: "draft", time: Date.now(), to, text });
  }
}

/** The reason for a revert goes when the revert is taken back. */
export function withdrawRevert(review: ReviewContext, key: string): void {
  const mailbox = mailboxOf(review);
  for (const message of mailbox.messages()) if (message.id.startsWith(`${key}+`)) mailbox.remove(message);
}
