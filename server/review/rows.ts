import type { AgentChange } from "../history/changes.ts";
import { relativeTo } from "../platform/paths.ts";
import { changedWords, type Pieces } from "../text/changed-words.ts";
import { headingsOf } from "../text/headings.ts";
import type { Lines } from "../text/lines.ts";
import { groupBy } from "../text/maps.ts";
import { lengthOf, type Span } from "../text/span.ts";
import { type Chosen, everyChange, keyOf, narrowedTo } from "./choose.ts";
import type { ListedComment } from "./comments.ts";
import { isUncertain, type Listing, type ReviewContext } from "./context.ts";
import { counted, escaped, placeName } from "./labels.ts";
import { groupsAmong, noiseAmong, perChange } from "./noise.ts";

/** One line of the view. An editor draws it, and hands its picks to keep or revert. */
export interface Row {
  /** "turn" heads any section, and "file" also a group of like changes. */
  readonly kind: "turn" | "file" | "hunk" | "context" | "old" | "new" | "comment" | "note";
  readonly pieces: Pieces;
  /** An index into the view's `targets`. */
  readonly target: number;
  /** In the file as it is. */
  readonly line?: number;
  /** What the row adds to a selection. */
  readonly pick?: string;
  readonly comment?: number;
  /** On a heading whose rows are hidden at first. */
  readonly folded?: true;
}

/** What a key acts on when nothing is selected. */
export interface Target {
  readonly picks: readonly string[];
  readonly uri?: string;
  /** In a view of several worktrees, the one to which the picks must be sent. */
  readonly checkout?: string;
  readonly group?: string;
  /** The lines that a comment would be on. */
  readonly lines?: readonly [number, number];
}

const CONTEXT = 3;
const MOST_LINES = 5000;
const MOST_THREAD_LINES = 10;
const LINE_LENGTH = 2000;
/** Fewer like changes than this are as quickly read in their files. */
const SMALLEST_GROUP = 3;

/** Lays out one checkout's changes, after the rows that are there already. */
export class Layout {
  private readonly rows: Row[];
  private readonly targets: Target[];
  private readonly review: ReviewContext;
  private readonly comments: readonly ListedComment[];
  private readonly shownThreads = new Set<ListedComment>();
  private readonly checkout: string | undefined;
  private readonly noiseOf: ReturnType<typeof noiseAmong>;

  constructor(
    into: { rows: Row[]; targets: Target[] },
    review: ReviewContext,
    shown: { listings: readonly Listing[]; comments: readonly ListedComment[]; checkout?: string },
  ) {
    ({ rows: this.rows, targets: this.targets } = into);
    ({ comments: this.comments, checkout: this.checkout } = shown);
    this.review = review;
    this.noiseOf = noiseAmong(shown.listings);
  }

  /** The odd changes come first, then each group of like ones, and last the files that nobody reads. */
  addSection(label: string | undefined, listings: readonly Listing[]): void {
    if (label !== undefined) this.head("turn", label, { picks: picksOf(everyChange(listings)) });
    const noteOn = (listing: Listing): string | undefined =>
      this.noiseOf(listing).ignored ? "ignored" : this.noiseOf(listing).generated && "generated";
    const plain = listings.filter((listing) => !noteOn(listing));
    const commented = new Set(this.comments.map(({ uri }) => uri));
    const groupOf = groupsAmong(plain.filter(({ path }) => !commented.has(this.review.uriOf(path))));
    const members = groupBy(everyChange(plain), ({ change }) => groupOf.get(change.id));
    const groups = [...members].filter(([group, { length }]) => group !== undefined && length >= SMALLEST_GROUP);
    const grouped = new Set(groups.flatMap(([, own]) => own.map(({ change }) => change)));

    for (const listing of plain)
      this.addFile(
        listing,
        listing.changes.filter((change) => !grouped.has(change)),
      );
    for (const [group, own] of groups.toSorted(([, a], [, b]) => a.length - b.length)) this.addGroup(group!, own);
    for (const listing of listings.filter(noteOn)) this.addFile(listing, listing.changes, noteOn(listing));
  }

  private addGroup(group: string, all: readonly Chosen[]): void {
    const files = counted(new Set(all.map(({ listing }) => listing)).size, "file");
    const addNamed = (some: readonly Chosen[]): void => {
      for (const listing of narrowedTo(some)) this.addHunks(listing, listing.changes, this.nameOf(listing.path));
    };
    this.head("file", `${all.length} like changes in ${files}, such as`, { picks: picksOf(all), group });
    addNamed(all.slice(0, 1));
    this.head("file", `the other ${all.length - 1}`, { picks: picksOf(all.slice(1)), group }, { folded: true });
    addNamed(all.slice(1));
  }

  private addFile(listing: Listing, changes: readonly AgentChange[], note?: string): void {
    if (changes.length === 0) return;
    const sum = (count: (change: AgentChange) => number): number =>
      changes.reduce((total, change) => total + (change.isBinary ? 0 : count(change)), 0);
    const size = `+${sum(({ span }) => lengthOf(span))} -${sum(({ old }) => old.count)}`;
    const label = [this.nameOf(listing.path), size, note].filter(Boolean).join("  ");
    const target = {
      uri: this.review.uriOf(listing.path),
      picks: picksOf(changes.map((change) => ({ listing, change }))),
    };
    this.head("file", label, target, { folded: note ? true : undefined });
    this.addComments(target.uri, 0);
    this.addHunks(listing, changes);
  }

  private addHunks(listing: Listing, changes: readonly AgentChange[], name?: string): void {
    const { text } = listing.file.weave;
    const uri = this.review.uriOf(listing.path);
    const starts = changes.map(({ span }) => span.start);
    const headings = changes.some(({ isBinary }) => isBinary) ? [] : headingsOf(text, listing.path, starts);
    let [shownUpTo, growth] = [1, 0];
    const addContext = (start: number, end: number): void => {
      for (let line = start; line < end; line++) {
        this.add("context", [` ${shownLine(text, line)}`], { line });
        this.addComments(uri, line);
      }
      shownUpTo = end;
    };
    for (const [i, change] of changes.entries()) {
      const { span, old, event, isBinary } = change;
      const key = keyOf(listing, change);
      const isPlain = !event && !isBinary;
      const place = isPlain && `@@ -${span.start - growth},${old.count} +${span.start},${lengthOf(span)} @@`;
      const first = Math.max(1, Math.min(span.start, text.count));
      const remarks = this.remarksOn(listing, change);
      const heading = isPlain && headings[i] && `${remarks ? "in " : ""}${escaped(headings[i])}`;
      this.head(
        "hunk",
        [name, place, [remarks, heading].filter(Boolean).join(", ")].filter(Boolean).join(" "),
        { uri, picks: [key], lines: isPlain ? [first, Math.max(first, span.end - 1)] : undefined },
        { pick: isPlain || event?.kind === "create" ? undefined : key },
      );
      if (isBinary) continue;
      if (!event) addContext(Math.max(shownUpTo, span.start - CONTEXT), span.start);
      this.addLines(listing, change, { uri, key, first });
      const next = Math.min(span.end + CONTEXT, starts[i + 1] ?? text.all.end);
      if (!event) addContext(span.end, Math.max(span.end, next));
      growth += lengthOf(span) - old.count;
    }
  }

  private addLines(
    listing: Listing,
    change: AgentChange,
    { uri, key, first }: { uri: string; key: string; first: number },
  ): void {
    const { span, old, event } = change;
    const sides = sidesOf(listing, change);
    const signed = (sign: string, [head, ...rest]: Pieces): Pieces => [sign + head, ...rest];
    for (const [n, pieces] of sides.old.entries())
      this.add("old", signed("-", pieces), { line: first, pick: event ? undefined : `${key}/-${n}` });
    for (const [n, pieces] of sides.new.entries()) {
      this.add("new", signed("+", pieces), { line: span.start + n, pick: `${key}/+${n}` });
      this.addComments(uri, span.start + n);
    }
    if (change.isClash) this.addAgentsSide(change.written, first);
    const left = old.count + lengthOf(span) - sides.old.length - sides.new.length;
    if (left > 0) this.add("note", [`… and ${counted(left, "more line")}`], {});
  }

  /** Those that end on this line. Line 0 stands for the file. */
  private addComments(uri: string, line: number): void {
    for (const thread of this.comments.filter((each) => each.end === line && each.uri === uri)) this.addThread(thread);
  }

  /** Those that are not beside any change. */
  addOtherThreads(): void {
    for (const thread of this.comments.filter((each) => !this.shownThreads.has(each))) {
      const { path, uri, start, end } = thread;
      const lines = end > 0 ? ([start, end] as const) : undefined;
      this.head("file", `comment on ${escaped(placeName(path, lines))}`, { uri, picks: [], lines });
      this.addThread(thread);
    }
  }

  private addThread(thread: ListedComment): void {
    const { id, end, state, earlier = [], changed } = thread;
    const add = (kind: Row["kind"], sign: string, text = "", most = Infinity): void => {
      const lines = text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
      for (const each of [...lines.slice(0, most), ...(lines.length > most ? ["…"] : [])])
        this.add(kind, [`${sign} ${escaped(each.slice(0, LINE_LENGTH).toWellFormed())}`], {
          comment: id,
          line: end || 1,
        });
    };
    this.shownThreads.add(thread);
    for (const each of [...earlier, thread]) {
      add("comment", "»", each === thread && state === "sent" ? `${each.text} (sent)` : each.text);
      add("comment", "  «", each.reply);
    }
    add("note", "  was:", changed?.old_text, MOST_THREAD_LINES);
    add("note", "  now:", changed && (changed.new_text || "(deleted)"), MOST_THREAD_LINES);
  }

  private addAgentsSide(lines: Lines, line: number): void {
    this.add("note", [lines.count > 0 ? "the agent's side:" : "the agent's side deletes these lines"], { line });
    for (let n = 1; n <= Math.min(lines.count, MOST_LINES); n++)
      this.add("note", [`>${shownLine(lines, n)}`], { line });
  }

  private nameOf(real: string): string {
    return escaped(this.checkout === undefined ? this.review.show(real) : relativeTo(this.checkout, real));
  }

  private remarksOn(listing: Listing, change: AgentChange): string {
    const { file } = listing;
    const { event, isBinary, isTyped, isClash, edits } = change;
    const octal = (mode: number | undefined): string => mode?.toString(8) ?? "";
    return [
      event?.kind === "create" && "new file",
      event?.kind === "delete" && "deleted file",
      event?.kind === "rename" && `renamed from ${this.nameOf(event.was!.path)}`,
      event?.kind === "mode" && `mode ${octal(event.was!.mode)} became ${octal(file.side?.mode)}`,
      file.isOpaque ? "cannot be reverted" : isBinary && "binary or a link",
      edits.some(({ move }) => move) && "moved",
      isClash ? "the agent's text lost to yours" : isTyped && "changed since",
      isUncertain(listing, change) && "perhaps not the agent's",
    ]
      .filter(Boolean)
      .join(", ");
  }

  private head(kind: Row["kind"], text: string, target: Target, fields?: Pick<Row, "pick" | "folded">): void {
    this.targets.push({ ...target, checkout: this.checkout });
    this.add(kind, [text], { line: target.lines?.[0] ?? 1, ...fields });
  }

  private add(kind: Row["kind"], pieces: Pieces, fields: Partial<Row>): void {
    this.rows.push({ kind, pieces, target: this.targets.length - 1, ...fields });
  }
}

const picksOf = (some: readonly Chosen[]): string[] => some.map(({ listing, change }) => `${keyOf(listing, change)}/*`);

/** A change's old and new lines as the person is to see them. */
export const sidesOf = perChange(({ file }, { old, span }): { old: Pieces[]; new: Pieces[] } => {
  const linesIn = (lines: Lines, { start, end }: Span): string[] =>
    Array.from({ length: Math.min(end - start, MOST_LINES) }, (_, i) => shownLine(lines, start + i));
  return changedWords(linesIn(old, old.all), linesIn(file.weave.text, span));
});

const shownLine = (text: Lines, line: number): string =>
  text
    .text(line)
    .slice(0, LINE_LENGTH)
    .toWellFormed()
    .replaceAll(/[^\P{Cc}\t]/gu, "\uFFFD");
