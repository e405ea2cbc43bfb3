import * as z from "zod/mini";
import { lastEditOf } from "../history/changes.ts";
import { type AnyEdit, type FileHistory, formerNamesOf } from "../history/file.ts";
import { type Author, isPending, isRename, operationOf } from "../history/operation.ts";
import { authorOf } from "../history/turns.ts";
import { swallow } from "../platform/debug-log.ts";
import { statOf } from "../platform/disk-file.ts";
import { Agents } from "../store/agents.ts";
import { fingerprintsOf, Mailbox, type Message, type Place } from "../store/mailbox.ts";
import { align } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import { planNothing } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { clamp, follow, lengthOf, shifted, type Span, through } from "../text/span.ts";
import { runHolding, trace } from "../text/trace.ts";
import { authoredIn } from "./blame.ts";
import { CHOICE, type Chosen, everyChange, onLines } from "./choose.ts";
import { optional, PENDING, personsRequest, type ReviewContext } from "./context.ts";
import { newNameOf } from "./renames.ts";

export interface ListedComment extends Pick<Message, "text" | "state" | "reply" | "earlier"> {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  /** For a comment on a whole file, 1 and 0. */
  readonly start: number;
  readonly end: number;
  /** Its lines are not as they were. The old ones are given for as long as the history has them. */
  readonly changed?: { readonly old_text?: string; readonly new_text: string };
}

export const LONGEST_COMMENT = 4000;
export const commentText = z.string().check(z.maxLength(LONGEST_COMMENT));

export const mailboxOf = ({ stored }: ReviewContext): Mailbox => new Mailbox(stored.log.worktree);

/** Begins a thread, or replies to one on the same lines. With an id it changes or withdraws the draft, or replies if there is none. */
export const comment = personsRequest({
  fields: { id: optional(z.int()), path: CHOICE.path, lines: CHOICE.lines, text: commentText },
  operands: ["[path]", "[text]"],
  usage: `"path" and "text" with optional "lines": [first, last], or "id" and "text"; a text has up to ${LONGEST_COMMENT} characters`,
  async run(review, { id, path, lines, text }): Promise<{ id: number; withdrawn?: true }> {
    const isEmpty = text.trim() === "";
    if (id !== undefined) {
      await changeThread(review, id, (thread) => (isEmpty ? withoutDraft(thread) : withDraft(thread, text)));
      return isEmpty ? { id, withdrawn: true } : { id };
    }
    if (path === undefined || isEmpty) throw new Refusal("E_BAD_SHAPE", 'A new comment needs "path" and "text".');
    const { place, present } = await placeAt(review, path, lines && through(...lines));
    const thread = (await listComments(review)).comments.findLast((each) => isAnswerTo(each, review, place));
    if (thread) {
      await changeThread(review, thread.id, (each) => withDraft(each, text));
      return { id: thread.id };
    }
    const to = await authorAt(review, place);
    // The operation gives it an id that is never used again, and keeps the text that it is on.
    const side = { path: place.path };
    const change = { from: side, to: side, plan: planNothing(present ?? Lines.EMPTY), target: "disk" as const };
    const [kept] = review.context.histories.withoutForbiddenText(review.stored.log, [change]);
    const files = present && !kept?.irreversible ? [change] : [];
    const operation = review.record({ action: { kind: "observe" }, files });
    mailboxOf(review).put({
      kind: "comment",
      id: String(operation),
      state: "draft",
      time: Date.now(),
      to,
      text,
      place,
    });
    return { id: operation };
  },
  summary: ({ withdrawn }) =>
    withdrawn ? "withdrew the comment" : "the agent gets the comment when you send it, or with its next prompt",
});

export const comments = personsRequest({
  fields: { all: optional(z.boolean()) },
  usage: '{} for the drafts, or "all": true',
  async run(review, { all }) {
    return { comments: (await listComments(review)).comments.filter(({ state }) => all || state === "draft") };
  },
});

export const resolve = personsRequest({
  fields: { id: z.int() },
  operands: ["id"],
  usage: 'the "id" of a comment',
  async run(review, { id }) {
    await changeThread(review, id, () => undefined);
    return { id };
  },
  summary: () => "resolved the comment",
});

function isAnswerTo({ state, uri, start, end }: ListedComment, review: ReviewContext, { path, lines }: Place): boolean {
  const isSamePlace = lines ? start === lines.start && end === lines.end - 1 : end < start;
  return state !== "draft" && uri === review.uriOf(path) && isSamePlace;
}

function withDraft(thread: Message, text: string): Message {
  if (thread.state === "draft") return { ...thread, text };
  const earlier = [...(thread.earlier ?? []), { text: thread.text, reply: thread.reply }];
  return { ...thread, state: "draft", time: Date.now(), text, reply: undefined, earlier };
}

function withoutDraft({ state, earlier = [], ...thread }: Message): Message | undefined {
  if (state !== "draft")
    throw new Refusal("E_NOT_FOUND", "The agent has that comment already. Resolve it to close it.");
  const last = earlier.at(-1);
  return last && { ...thread, ...last, state: last.reply ? "answered" : "sent", earlier: earlier.slice(0, -1) };
}

function changeThread(review: ReviewContext, id: number, change: (thread: Message) => Message | undefined) {
  const mailbox = mailboxOf(review);
  return mailbox.locked(() => {
    const thread = mailbox.messages().find((each) => each.id === String(id));
    if (!thread) throw new Refusal("E_NOT_FOUND", `There is no comment ${id}. It was resolved or withdrawn.`);
    const changed = change(thread);
    if (changed) mailbox.put(changed);
    else mailbox.remove(thread);
  });
}

/** There is no text if an agent has deleted the file. */
export async function placeAt(
  { scope, history }: ReviewContext,
  given: string,
  lines: Span | undefined,
): Promise<{ place: Place; present?: Lines }> {
  const located = scope.rules.locate(given);
  const isDeleted =
    !statOf(located.real) &&
    history.at(located.real).some(({ entryEdits }) => entryEdits.some((edit) => !edit.to && isPending(edit)));
  if (isDeleted) return { place: { path: located.real, fingerprints: "" } };
  const { file, lines: present } = await scope.snapshots.text(located, "show");
  if (lines && lines.end - 1 > Math.max(1, present.count))
    throw new Refusal("E_BAD_RANGE", `Line ${lines.end - 1} is past the end: the file has ${present.count}.`).about(
      file.shown,
    );
  return { place: { path: file.real, lines, fingerprints: lines ? fingerprintsOf(present) : "" }, present };
}

/** Who wrote those lines, or else, unless it must be `exact`, last changed the file. */
export async function authorAt(
  review: ReviewContext,
  { path, lines }: Place,
  exact = false,
): Promise<Author | undefined> {
  const listings = await review.list(PENDING, [path]);
  const file = (await review.filesAt([path])).findLast(({ side }) => side) ?? listings[0]?.file;
  if (!file) return undefined;
  const lastOf = (some: readonly Chosen[]): AnyEdit[] => some.map(({ change }) => lastEditOf(change));
  const written = lines ? authoredIn(file).filter(({ span }) => lengthOf(clamp(span, lines)) > 0) : [];
  const likeliestFirst = [
    written.map(({ edit }) => edit),
    lines ? lastOf(listings.flatMap((listing) => onLines(listing, [lines]))) : [],
    exact ? [] : lastOf(everyChange(listings)),
    exact ? [] : [...file.weave.runs.flatMap(({ edits }) => edits), ...file.entryEdits],
  ].flatMap((edits) => edits.toSorted((a, b) => b.id - a.id));
  const open = new Set(new Agents(review.stored.log.worktree).all().map(({ conversation }) => conversation));
  for (const edit of likeliestFirst) {
    const turn = review.history.turns.get(file.origins[operationOf(edit.id)]?.turn);
    // Whoever did reviewed work may have gone long ago, and a comment for them would wait for ever.
    if (turn && (isPending(edit) || open.has(turn.by.conversation ?? ""))) return authorOf(turn, operationOf(edit.id));
  }
  return undefined;
}

/** An agent or the person may have renamed the file since. */
function pathOf(review: ReviewContext, { path }: Place, since: number): string {
  const { history } = review;
  const isFree = !statOf(path) && history.at(path).length === 0;
  const hasLeft = ({ entryEdits }: FileHistory): boolean =>
    entryEdits.some(
      (edit) => edit.from?.path === path && isRename(edit) && isPending(edit) && operationOf(edit.id) > since,
    );
  const isTaken = history.at(path).some(({ entryEdits }) => entryEdits.some(({ id }) => operationOf(id) > since));
  const files = isFree || isTaken ? [...history.state.open].flatMap((real) => history.at(real)) : [];
  const moved = files.find((file) => file.side && (hasLeft(file) || (isFree && formerNamesOf(file).includes(path))));
  return moved?.path ?? newNameOf(review, path) ?? path;
}

/** Where the lines are now. If the file is gone there is no text, and they are where they were. */
export async function locate(
  review: ReviewContext,
  { id, movedAt }: Message,
  place: Place,
): Promise<{ path: string; text?: Lines; span?: Span; changedTo?: Span }> {
  const { snapshots, rules } = review.scope;
  const [path, span] = [pathOf(review, place, movedAt ?? Number(id)), place.lines];
  const text = review.shows(path)
    ? (await snapshots.text(rules.locate(path), "show").catch(swallow))?.lines
    : undefined;
  const fingerprints = span && text && fingerprintsOf(text);
  if (!span || fingerprints === undefined || !place.fingerprints || fingerprints === place.fingerprints)
    return { path, text, span };

  const [then, now] = [Lines.ofPiece(Buffer.from(place.fingerprints)), Lines.ofPiece(Buffer.from(fingerprints))];
  const runs = trace(then, now).toSorted((a, b) => a.before - b.before);
  const run = runHolding(runs, span);
  const found = clamp(run ? shifted(span, run.after - run.before) : follow(span, align(then, now)), now.all);
  const line = Math.max(1, Math.min(found.start, now.count));
  const changedTo = now.raw(found).equals(then.raw(clamp(span, then.all))) ? undefined : found;
  return { path, text, span: lengthOf(found) > 0 ? found : through(line, line), changedTo };
}

/** The lines as they were, for as long as the history has them. */
export function commentedText({ stored }: ReviewContext, id: string, { lines }: Place): Lines | undefined {
  const text = stored.log.read(Number(id))?.files.find(({ isPurged }) => !isPurged)?.plan.after;
  return text && lines && Lines.ofPiece(text.raw(clamp(lines, text.all)));
}

/** Every open thread. */
export async function listComments(review: ReviewContext): Promise<{ comments: ListedComment[] }> {
  const listed: ListedComment[] = [];
  for (const message of mailboxOf(review).messages()) {
    const { kind, id, place, text, state, reply, earlier } = message;
    if (kind !== "comment" || !place) continue;
    const { path, span = { start: 1, end: 1 }, text: present, changedTo } = await locate(review, message, place);
    // The history forgets a rename once it is reviewed.
    if (path !== place.path)
      await changeThread(review, Number(id), (each) => ({
        ...each,
        place: { ...place, path },
        movedAt: review.history.state.upTo,
      }));
    if (!review.shows(path)) continue;
    const changed = changedTo && {
      old_text: commentedText(review, id, place)?.bytes.toString(),
      new_text: present!.raw(changedTo).toString(),
    };
    const where = { path: review.show(path), uri: review.uriOf(path), start: span.start, end: span.end - 1 };
    listed.push({ id: Number(id), ...where, text, state, reply, earlier, changed });
  }
  return { comments: listed };
}
