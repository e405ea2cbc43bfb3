import { withEndings } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { slid, withSlack } from "../text/slide.ts";
import { countWhile, type Hunk, includes, lengthOf, linesOf, through, union } from "../text/span.ts";
import { stateWith } from "./exact-state.ts";
import { Matcher, type Partners } from "./match.ts";
import { changedLinesOf, type FileChange, operationOf } from "./operation.ts";
import {
  asAbsent,
  asPresent,
  isPresent,
  type LineEdit,
  type LineRun,
  sliceOf,
  splitAt,
  startsOf,
  type Weave,
} from "./weave.ts";

/** Takes in what no agent wrote. `known` are the hunks that lead to the text, where an operation has them. */
export function follow(earlier: Weave, text: Lines, now: number, known?: readonly Hunk[]): Weave {
  if (earlier.text.sameBytes(text)) return earlier.text === text ? earlier : { ...earlier, text };
  const weave = known ? earlier : withEndingsOf(text, earlier);
  const exact = known ? undefined : stateWith(weave, text, now);
  if (exact) return exact;
  const matcher = new Matcher(weave, text);
  const { partners } = known ? matcher.byPlan(towardsAbsent(weave, text, known)) : matcher.byLooks();
  return withDoubts(weave, { text, runs: new Weaver(weave, text, now).weave(partners) }, matcher, now);
}

/** Among repeated lines, an insertion may lie a few lines from where the weave has those lines as absent. */
function towardsAbsent({ runs, text: before }: Weave, after: Lines, hunks: readonly Hunk[]): Hunk[] {
  const starts = startsOf(runs);
  const places = new Set(runs.flatMap(({ lines }, i) => (lines ? starts[i]! : [])));
  let floor = 0;
  return withSlack(before, after, hunks).map(({ before: slack }, i) => {
    const hunk = hunks[i]!;
    const { start } = hunk.before;
    const others = lengthOf(hunk.before) > 0 ? [] : linesOf(through(Math.max(floor, slack.start), slack.end));
    const moved = slid(hunk, ([start, ...others].find((line) => places.has(line)) ?? start) - start);
    floor = moved.before.end;
    return moved;
  });
}

/** Takes in an agent's edit of the weave's text. Its lines get the ids from `firstId` on. */
export function withEdit(weave: Weave, plan: Plan, firstId: number, moves?: FileChange["moves"]): Weave {
  const { hunks, after: text } = plan;
  const firstIds = [firstId];
  for (const hunk of hunks) firstIds.push(firstIds.at(-1)! + changedLinesOf([hunk]));
  const editOf = (side: keyof Hunk, line: number): LineEdit => {
    const i = countWhile(hunks, (hunk) => hunk[side].start <= line) - 1;
    const [{ before, after }, hunk] = [hunks[i]!, firstIds[i]!];
    return {
      id: hunk + (side === "before" ? line - before.start : lengthOf(before) + line - after.start),
      hunk,
      adds: side === "after",
      review: "pending",
      ...(lengthOf(after) === 0 && { isDeletion: true }),
      ...(moves?.[i] !== undefined && { move: operationOf(firstId) + moves[i] / 2 ** 20 }),
    };
  };
  const { partners } = new Matcher(weave, text).byPlan(hunks);
  return { text, runs: new Weaver(weave, text, operationOf(firstId), editOf).weave(partners) };
}

/** A run whose lines all have the same fate in the new text. */
interface Piece {
  readonly run: LineRun;
  /** Where it starts in the old text, or would; and its partner. */
  readonly from: number;
  readonly to: number;
}

/** In a longer replacement, all the old lines go with the first new one. */
const MOST_PAIRED = 5000;

/** Builds the runs of a new text. Each new line comes just below the old one that it replaces. */
class Weaver {
  private readonly earlier: Weave;
  private readonly text: Lines;
  private readonly now: number;
  private readonly editOf: ((side: keyof Hunk, line: number) => LineEdit) | undefined;
  private readonly runs: LineRun[] = [];
  /** The hunks some of whose old lines are back. Their new lines were undone, and not typed over. */
  private readonly undone = new Set<number>();
  private line = 1;

  constructor(earlier: Weave, text: Lines, now: number, editOf?: Weaver["editOf"]) {
    this.earlier = earlier;
    this.text = text;
    this.now = now;
    this.editOf = editOf;
  }

  weave(partners: Partners): LineRun[] {
    const staying: Piece[] = [];
    const moved: Piece[][] = [];
    for (const piece of piecesOf(this.earlier, partners)) {
      const last = piece.run.edits.at(-1);
      if (piece.to !== 0 && piece.run.lines && last?.adds === false) this.undone.add(last.hunk);
      if (piece.to >= 0) staying.push(piece);
      else moved.push([...takeReplaced(staying, piece), piece]);
    }
    moved.sort((a, b) => a.at(-1)!.to - b.at(-1)!.to);

    let gap: Piece[] = [];
    const reach = (line: number): void => {
      while (moved.length > 0 && -moved.at(-1)!.at(-1)!.to < line) {
        const group = moved.pop()!;
        this.fill(gap.splice(0), -group.at(-1)!.to);
        for (const each of group) this.put(each, each.to !== 0);
      }
      this.fill(gap, line);
      gap = [];
    };
    for (const piece of staying) {
      if (piece.to === 0) gap.push(piece);
      else {
        reach(piece.to);
        this.put(piece, true);
      }
    }
    reach(this.text.all.end);
    return this.runs;
  }

  private put({ run, from }: Piece, isThere: boolean): void {
    const flips = isThere !== isPresent(run);
    const edit = flips && (isThere ? this.editOf?.("after", this.line) : this.editOf?.("before", from));
    const edited = edit ? { ...run, edits: [...run.edits, edit], typedIn: undefined, isDoubtful: undefined } : run;
    this.runs.push(isThere ? asPresent(edited, this.now) : asAbsent(edited, this.earlier.text, from, this.now));
    if (isThere) this.line += run.count;
  }

  private write(count: number, typedIn: number | undefined): void {
    if (count === 0) return;
    const edits = this.editOf ? [this.editOf("after", this.line)] : [];
    this.runs.push({ count, edits, bornAt: this.now, ...(!this.editOf && { typedIn }) });
    this.line += count;
  }

  /** Weaves the new lines up to `end` in among the pieces that go, or are gone already. */
  private fill(gap: readonly Piece[], end: number): void {
    const hunkOf = ({ typedIn, edits }: LineRun): number | undefined => typedIn ?? edits.at(-1)?.hunk;
    // Lines whose deletion had been undone are deleted again, unless a new line is left over to stand for them.
    const isRedone = ({ run: { edits } }: Piece): boolean =>
      !!edits.at(-1)?.isDeletion && edits.at(-1)!.dormant === "away";
    const hasSpareLine =
      gap.reduce(
        (spare, piece) => spare - (piece.run.lines || isRedone(piece) ? 0 : piece.run.count),
        end - this.line,
      ) > 0;
    const isReplaced = (piece: Piece): boolean =>
      !piece.run.lines &&
      (this.editOf !== undefined || (!this.undone.has(hunkOf(piece.run)!) && (hasSpareLine || !isRedone(piece))));
    const replaced = gap.filter(isReplaced);
    let left = replaced.reduce((sum, { run }) => sum + run.count, 0);
    // What is typed where lines were deleted may be those lines again.
    const deletions = gap.flatMap(({ run }) => (run.lines && run.edits.at(-1)?.isDeletion ? run.edits.at(-1)! : []));
    const isAbove = deletions.length === 0 || this.line === 1;
    if (left === 0 && isAbove) this.write(end - this.line, deletions.at(-1)?.hunk);

    const pairsOff = Math.min(left, end - this.line) <= MOST_PAIRED;
    let owedTo: number | undefined;
    for (const piece of gap) {
      const { run, from } = piece;
      if (!isReplaced(piece)) this.put(piece, false);
      for (let done = 0, size = 0; isReplaced(piece) && done < run.count; done += size) {
        const isSplit = pairsOff && end - this.line > 1 && (this.editOf !== undefined || run.edits.length > 0);
        size = isSplit ? 1 : run.count - done;
        this.put({ run: sliceOf(run, done, done + size), from: from + done, to: 0 }, false);
        left -= size;
        const count = left === 0 ? end - this.line : Math.max(0, Math.min(size, end - this.line - 1));
        owedTo = hunkOf(run) ?? owedTo;
        this.write(count, owedTo);
        if (count > 0) owedTo = undefined;
      }
    }
    this.write(end - this.line, deletions.at(-1)?.hunk);
  }
}

function piecesOf({ runs }: Weave, partners: Partners): Piece[] {
  const pieces: Piece[] = [];
  const starts = startsOf(runs);
  let offset = 0;
  for (const [i, run] of runs.entries()) {
    for (let first = 0, end = 1; first < run.count; first = end++) {
      const to = partners[offset + first]!;
      while (end < run.count && partners[offset + end] === to + Math.sign(to) * (end - first)) end++;
      pieces.push({ run: sliceOf(run, first, end), from: starts[i]! + (run.lines ? 0 : first), to });
    }
    offset += run.count;
  }
  return pieces;
}

/** The old lines that a moved line replaced go along with it. */
function takeReplaced(above: Piece[], { run }: Piece): Piece[] {
  let first = above.length;
  const isOld = ({ run: other, to }: Piece): boolean => to === 0 && other.lines !== undefined && other.edits.length > 0;
  while (run.edits.length > 0 && first > 0 && isOld(above[first - 1]!)) first--;
  const isOwn = ({ run: other }: Piece): boolean =>
    other.edits.some(({ hunk }) => run.edits.some((edit) => edit.hunk === hunk));
  return above.slice(first).some(isOwn) ? above.splice(first) : [];
}

/** A line is in doubt if the person has typed its like, and the surroundings do not tell which is which. */
function withDoubts(earlier: Weave, weave: Weave, { doubts }: Matcher, now: number): Weave {
  if (doubts.length === 0) return weave;
  const textsOf = ({ text }: Weave, start: number, end: number): string[] =>
    Array.from({ length: end - start }, (_, i) => text.text(start + i));
  const starts = startsOf(weave.runs);
  const typed = new Set(
    weave.runs.flatMap(({ bornAt }, i) => (bornAt === now ? textsOf(weave, starts[i]!, starts[i + 1]!) : [])),
  );
  const lines = union(doubts);
  const { runs } = splitAt(earlier, [], lines);
  const oldStarts = startsOf(runs);
  const ids = union(
    runs.flatMap(({ edits, lines: absent }, i) =>
      absent || !includes(lines, oldStarts[i]!)
        ? []
        : textsOf(earlier, oldStarts[i]!, oldStarts[i + 1]!).flatMap((line, k) =>
            typed.has(line) ? edits.map(({ id }) => ({ start: id + k, end: id + k + 1 })) : [],
          ),
    ),
  );
  const doubted = splitAt(weave, ids).runs.map((run) =>
    run.edits.some(({ id }) => includes(ids, id)) ? { ...run, isDoubtful: true } : run,
  );
  return { ...weave, runs: doubted };
}

/** A whole text can change its endings, as when an Emacs buffer (always LF) is saved as CRLF and closed. */
function withEndingsOf(text: Lines, weave: Weave): Weave {
  const [was, now] = [soleEnding(weave.text), soleEnding(text)];
  if (!was || !now || was === now) return weave;
  const converted = ({ bytes }: Lines): Buffer => withEndings(bytes, now);
  const runs = weave.runs.map((run) => (run.lines ? { ...run, lines: Lines.ofPiece(converted(run.lines)) } : run));
  return { runs, text: Lines.ofFile(converted(weave.text)) };
}

function soleEnding({ bytes }: Lines): string | undefined {
  if (!bytes.includes("\r\n")) return bytes.includes("\n") ? "\n" : undefined;
  return /(?<!\r)\n/.test(bytes.toString("latin1")) ? undefined : "\r\n";
}
