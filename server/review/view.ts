import { type AgentChange, lastRecordOf } from "../history/changes.ts";
import type { Turn } from "../history/turns.ts";
import { changedWords, type Pieces } from "../text/changed-words.ts";
import type { Lines } from "../text/lines.ts";
import { lengthOf, type Span } from "../text/span.ts";
import { type ListedComment, listComments } from "./comments.ts";
import type { Desk } from "./desk.ts";
import type { ParamsOf } from "./params.ts";
import { keyOf } from "./picks.ts";
import type { FileListing } from "./present.ts";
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
export async function viewOf(
  desk: Desk,
  { turn, by }: ParamsOf<"view">,
): Promise<{ title: string; rows: Row[]; targets: Target[] }> {
  const listings = (await desk.list(desk.lensOf({ turn }))).filter(({ changes }) => changes.length > 0);
  const view = new View(desk, (await listComments(desk)).comments);
  const { turns } = desk.ledger;
  if (by === "turn" && turn === undefined) {
    const turnOf = (change: AgentChange): Turn | undefined => turns.of(lastRecordOf(change));
    const present = new Set(listings.flatMap(({ changes }) => changes.map(turnOf)));
    for (const each of turns.all.filter((one) => present.has(one)).toReversed())
      view.addTurn(
        each,
        listings.map((listing) => ({
          ...listing,
          changes: listing.changes.filter((change) => turnOf(change) === each),
        })),
      );
  } else for (const listing of listings) view.addFile(listing);
  const count = listings.reduce((sum, { changes }) => sum + changes.length, 0);
  const shown = turns.all.find(({ id }) => id === turn);
  const title = shown
    ? turnLabel(shown)
    : count === 0
      ? "No changes to review"
      : `${counted(count)} in ${counted(listings.length, "file")}`;
  return { title, rows: view.rows, targets: view.targets };
}

class View {
  readonly rows: Row[] = [];
  readonly targets: Target[] = [];
  private readonly desk: Desk;
  private readonly comments: readonly ListedComment[];

  constructor(desk: Desk, comments: readonly ListedComment[]) {
    this.desk = desk;
    this.comments = comments;
  }

  addTurn(turn: Turn, listings: readonly FileListing[]): void {
    this.head("turn", turnLabel(turn), { picks: listings.flatMap(picksOfAll) });
    for (const listing of listings) if (listing.changes.length > 0) this.addFile(listing);
  }

  addFile(listing: FileListing): void {
    const { changes, path, state } = listing;
    const uri = this.desk.uriOf(path);
    const sum = (count: (change: AgentChange) => number): number =>
      changes.reduce((total, change) => total + (change.isBinary ? 0 : count(change)), 0);
    const size = `+${sum(({ span }) => lengthOf(span))} -${sum(({ old }) => old.count)}`;
    this.head("file", `${escaped(this.desk.show(path))}  ${size}`, { uri, picks: picksOfAll(listing) });
    const comments = this.comments.filter((comment) => comment.uri === uri);
    const addComments = (line: number): void => {
      for (const { id, text } of comments.filter(({ end }) => end === line))
        this.add("comment", [`» ${escaped(text)}`], { comment: id, line: line || 1 });
    };
    addComments(0);

    const { text } = state.weave;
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

  private remarksOn({ state }: FileListing, change: AgentChange): string {
    const { event, isBinary, isTyped, marks } = change;
    const octal = (mode: number | undefined): string => mode?.toString(8) ?? "";
    return [
      event?.kind === "create" && "new file",
      event?.kind === "delete" && "deleted file",
      event?.kind === "rename" && `renamed from ${escaped(this.desk.show(event.was!.path))}`,
      event?.kind === "mode" && `mode ${octal(event.was!.mode)} became ${octal(state.naming.side?.mode)}`,
      state.isOpaque ? "cannot be reverted" : isBinary && "binary or a link",
      marks.some(({ move }) => move) && "moved",
      isTyped && "changed since",
      this.desk.ledger.isUncertain(change) && "perhaps not the agent's",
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

const picksOfAll = (listing: FileListing): string[] => listing.changes.map((change) => `${keyOf(listing, change)}/*`);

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
