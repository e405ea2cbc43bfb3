import * as z from "zod/mini";
import type { AgentChange } from "../history/changes.ts";
import type { Turn } from "../history/turns.ts";
import { changedWords, type Pieces } from "../text/changed-words.ts";
import type { Lines } from "../text/lines.ts";
import { lengthOf, type Span } from "../text/span.ts";
import { CHOICE, everyChange, keyOf } from "./choose.ts";
import { type ListedComment, listComments } from "./comments.ts";
import { isUncertain, type Listing, optional, PENDING, personsRequest, type ReviewContext } from "./context.ts";
import { describeElsewhere, elsewhere, noChanges } from "./elsewhere.ts";
import { counted, escaped, turnLabel } from "./labels.ts";

/** One line of the view. An editor draws it, and hands its picks to keep or revert. */
export interface Row {
  readonly kind: "turn" | "file" | "hunk" | "context" | "old" | "new" | "comment" | "note";
  readonly pieces: Pieces;
  /** An index into the view's `targets`. */
  readonly target: number;
  /** In the file as it is. */
  readonly line?: number;
  /** What the row adds to a selection. */
  readonly pick?: string;
  readonly comment?: number;
}

/** What a key acts on when nothing is selected. */
export interface Target {
  readonly picks: readonly string[];
  readonly uri?: string;
  /** The lines that a comment would be on. */
  readonly lines?: readonly [number, number];
}

const CONTEXT = 3;
const MOST_LINES = 5000;
const LINE_LENGTH = 2000;

/** The changes as a diff for the person, laid out here so that every editor shows the same. */
export const view = personsRequest({
  fields: { turn: CHOICE.turn, by: optional(z.enum(["file", "turn"])) },
  usage: '"turn", or "by": "file" or "turn"',
  async run(review, { turn, by }) {
    const shown = turn === undefined ? undefined : review.turn(turn);
    const listings = await review.list(shown ? review.ofTurns([shown]) : PENDING);
    const layout = new View(review, (await listComments(review)).comments);
    const turns = new Set(everyChange(listings).map(({ listing, change }) => review.turnOf(listing.file, change)!));
    if (by === "turn" && !shown) {
      for (const each of [...turns].toSorted((a, b) => b.id - a.id)) {
        const own = listings.map((listing) => ({
          ...listing,
          changes: listing.changes.filter((change) => review.turnOf(listing.file, change) === each),
        }));
        layout.addTurn(each, own);
      }
    } else for (const listing of listings) layout.addFile(listing);
    const [others, warnings] = [shown ? undefined : await elsewhere(review), review.warnings()];
    const count = listings.reduce((sum, { changes }) => sum + changes.length, 0);
    const here = count > 0 ? `${counted(count)} in ${counted(listings.length, "file")}` : noChanges(others, warnings);
    const title = shown ? turnLabel(shown) : [here, describeElsewhere(others)].filter(Boolean).join("; ");
    return { title, rows: layout.rows, targets: layout.targets, elsewhere: others };
  },
});

class View {
  readonly rows: Row[] = [];
  readonly targets: Target[] = [];
  private readonly review: ReviewContext;
  private readonly comments: readonly ListedComment[];

  constructor(review: ReviewContext, comments: readonly ListedComment[]) {
    this.review = review;
    this.comments = comments;
  }

  addTurn(turn: Turn, listings: readonly Listing[]): void {
    this.head("turn", turnLabel(turn), { picks: listings.flatMap(picksOfAll) });
    for (const listing of listings) if (listing.changes.length > 0) this.addFile(listing);
  }

  addFile(listing: Listing): void {
    const { changes, path, file } = listing;
    const uri = this.review.uriOf(path);
    const sum = (count: (change: AgentChange) => number): number =>
      changes.reduce((total, change) => total + (change.isBinary ? 0 : count(change)), 0);
    const size = `+${sum(({ span }) => lengthOf(span))} -${sum(({ old }) => old.count)}`;
    this.head("file", `${escaped(this.review.show(path))}  ${size}`, { uri, picks: picksOfAll(listing) });
    const comments = this.comments.filter((comment) => comment.uri === uri);
    const addComments = (line: number): void => {
      for (const { id, text } of comments.filter(({ end }) => end === line))
        this.add("comment", [`» ${escaped(text)}`], { comment: id, line: line || 1 });
    };
    addComments(0);

    const { text } = file.weave;
    let [shownUpTo, growth] = [1, 0];
    const addContext = (start: number, end: number): void => {
      for (let line = start; line < end; line++) {
        this.add("context", [` ${shownLine(text, line)}`], { line });
        addComments(line);
      }
      shownUpTo = end;
    };
    for (const [i, change] of changes.entries()) {
      const { span, old, event, isBinary } = change;
      const key = keyOf(listing, change);
      const place =
        event || isBinary ? "" : `@@ -${span.start - growth},${old.count} +${span.start},${lengthOf(span)} @@`;
      const first = Math.max(1, Math.min(span.start, text.count));
      const target = {
        uri,
        picks: [key],
        lines: event || isBinary ? undefined : ([first, Math.max(first, span.end - 1)] as const),
      };
      this.head(
        "hunk",
        [place, this.remarksOn(listing, change)].filter(Boolean).join(" "),
        target,
        place || event?.kind === "create" ? undefined : key,
      );
      if (isBinary) continue;
      if (!event) addContext(Math.max(shownUpTo, span.start - CONTEXT), span.start);
      const sides = sidesOf(change, text);
      const signed = (sign: string, [head, ...rest]: Pieces): Pieces => [sign + head, ...rest];
      for (const [n, pieces] of sides.old.entries())
        this.add("old", signed("-", pieces), { line: first, pick: event ? undefined : `${key}/-${n}` });
      for (const [n, pieces] of sides.new.entries()) {
        this.add("new", signed("+", pieces), { line: span.start + n, pick: `${key}/+${n}` });
        addComments(span.start + n);
      }
      if (change.isClash) this.addAgentsSide(change.written, first);
      const left = old.count + lengthOf(span) - sides.old.length - sides.new.length;
      if (left > 0) this.add("note", [`… and ${counted(left, "more line")}`], {});
      if (!event)
        addContext(
          span.end,
          Math.max(span.end, Math.min(span.end + CONTEXT, changes[i + 1]?.span.start ?? text.all.end)),
        );
      growth += lengthOf(span) - old.count;
    }
  }

  private addAgentsSide(lines: Lines, line: number): void {
    this.add("note", [lines.count > 0 ? "the agent's side:" : "the agent's side deletes these lines"], { line });
    for (let n = 1; n <= Math.min(lines.count, MOST_LINES); n++)
      this.add("note", [`>${shownLine(lines, n)}`], { line });
  }

  private remarksOn(listing: Listing, change: AgentChange): string {
    const { file } = listing;
    const { event, isBinary, isTyped, isClash, edits } = change;
    const octal = (mode: number | undefined): string => mode?.toString(8) ?? "";
    return [
      event?.kind === "create" && "new file",
      event?.kind === "delete" && "deleted file",
      event?.kind === "rename" && `renamed from ${escaped(this.review.show(event.was!.path))}`,
      event?.kind === "mode" && `mode ${octal(event.was!.mode)} became ${octal(file.side?.mode)}`,
      file.isOpaque ? "cannot be reverted" : isBinary && "binary or a link",
      edits.some(({ move }) => move) && "moved",
      isClash ? "the agent's text lost to yours" : isTyped && "changed since",
      isUncertain(listing, change) && "perhaps not the agent's",
    ]
      .filter(Boolean)
      .join(", ");
  }

  private head(kind: Row["kind"], text: string, target: Target, pick?: string): void {
    this.targets.push(target);
    this.add(kind, [text], { line: target.lines?.[0] ?? 1, pick });
  }

  private add(kind: Row["kind"], pieces: Pieces, fields: Pick<Row, "line" | "pick" | "comment">): void {
    this.rows.push({ kind, pieces, target: this.targets.length - 1, ...fields });
  }
}

const picksOfAll = (listing: Listing): string[] => listing.changes.map((change) => `${keyOf(listing, change)}/*`);

/** A change's old and new lines as the person is to see them. */
export function sidesOf({ old, span }: AgentChange, text: Lines): { old: Pieces[]; new: Pieces[] } {
  const linesIn = (lines: Lines, { start, end }: Span): string[] =>
    Array.from({ length: Math.min(end - start, MOST_LINES) }, (_, i) => shownLine(lines, start + i));
  return changedWords(linesIn(old, old.all), linesIn(text, span));
}

const shownLine = (text: Lines, line: number): string =>
  text
    .text(line)
    .slice(0, LINE_LENGTH)
    .toWellFormed()
    .replaceAll(/[^\P{Cc}\t]/gu, "\uFFFD");
