import { lastRecordOf } from "../history/changes.ts";
import { type Author, isAgents, pathAfter } from "../history/record.ts";
import type { Letter } from "../store/mailbox.ts";
import { swallow } from "../platform/debug-log.ts";
import { align } from "../text/align.ts";
import type { Lines } from "../text/lines.ts";
import { planNothing } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { clamp, follow, lengthOf, type Span, through } from "../text/span.ts";
import { runHolding, trace } from "../text/trace.ts";
import type { Desk } from "./desk.ts";
import type { ParamsOf } from "./params.ts";
import { onLines } from "./selection.ts";

export type Comment = Letter & { readonly kind: "comment" };

export interface ListedComment {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  /** For a comment on a whole file, 1 and 0. */
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Leaves a note for the agent, or changes or withdraws one that it has not been given yet. */
export async function comment(desk: Desk, { id, path, lines, text }: ParamsOf<"comment">): Promise<{ id: number }> {
  const { mailbox, log } = desk.context;
  if (id !== undefined) {
    const earlier = commentsOn(desk).find((each) => each.id === String(id));
    if (!earlier || !mailbox!.take(earlier))
      throw new Refusal("E_NOT_FOUND", "That comment has reached the agent already, or was withdrawn.");
    if (text.trim() !== "") mailbox!.post({ ...earlier, text });
    return { id };
  }
  if (path === undefined || text.trim() === "")
    throw new Refusal("E_BAD_SHAPE", 'A new comment needs "path" and "text".');
  const { file, lines: present } = await desk.scope.snapshots.text(desk.scope.rules.locate(path), "show");
  if (lines && lines[1] > Math.max(1, present.count))
    throw new Refusal("E_BAD_RANGE", `Line ${lines[1]} is past the end: the file has ${present.count}.`).about(
      file.shown,
    );

  const to = await addresseeOf(desk, file.real, lines);
  const side = { path: file.real };
  const problem = log.append({ kind: "comment" }, [
    { from: side, to: side, plan: planNothing(present), target: "disk" },
  ]);
  if (problem || !mailbox) throw new Refusal("E_IO", `The comment cannot be stored: ${problem}`);
  mailbox.post({ kind: "comment", id: String(log.lastId), time: Date.now(), path: file.real, lines, to, text });
  return { id: log.lastId };
}

/** Who wrote those lines; or else last changed the file; or else last changed anything here. */
async function addresseeOf(
  desk: Desk,
  real: string,
  lines: readonly [number, number] | undefined,
): Promise<Author | undefined> {
  const chosen = lines
    ? (await desk.list("pending", real)).flatMap((listing) => onLines(listing, through(...lines)))
    : [];
  const id = Math.max(0, ...chosen.map(({ change }) => lastRecordOf(change)));
  const records = desk.ledger.records.filter((record) => isAgents(record.act) && desk.concerns(record));
  const { act } =
    records.find((record) => record.id === id) ??
    records.findLast(({ files }) => files.some((file) => pathAfter(file) === real)) ??
    records.at(-1) ??
    {};
  return act && isAgents(act) ? act.by : undefined;
}

export function commentsOn(desk: Desk): Comment[] {
  const letters = desk.context.mailbox?.letters() ?? [];
  return letters.filter((letter): letter is Comment => letter.kind === "comment" && desk.shows(pathOf(desk, letter)));
}

/** The record's path is as this process sees it, and the file may have been renamed since. */
function pathOf({ ledger }: Desk, { id, path }: Letter): string {
  const written = ledger.records.findLast((record) => record.id === Number(id))?.files[0]?.to?.path ?? path;
  const { history } = ledger;
  if (history.livingAt(written).length > 0) return written;
  return history.named(written).findLast(({ state }) => state.naming.side)?.state.path ?? written;
}

/** Where a comment's lines are now. If the file is gone, they are as they were. */
export async function placeOf(desk: Desk, letter: Comment): Promise<{ path: string; text?: Lines; span?: Span }> {
  const { snapshots, rules } = desk.scope;
  const path = pathOf(desk, letter);
  const then = desk.ledger.records.findLast(({ id }) => id === Number(letter.id))?.files[0]?.plan()?.after;
  const text = (await snapshots.text(rules.locate(path), "show").catch(swallow))?.lines ?? then;
  const span = letter.lines && through(...letter.lines);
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

export async function listComments(desk: Desk): Promise<{ comments: ListedComment[] }> {
  const comments: ListedComment[] = [];
  for (const letter of commentsOn(desk)) {
    const { path, span = { start: 1, end: 1 } } = await placeOf(desk, letter);
    comments.push({
      id: Number(letter.id),
      path: desk.show(path),
      uri: desk.uriOf(path),
      start: span.start,
      end: span.end - 1,
      text: letter.text,
    });
  }
  return { comments };
}
