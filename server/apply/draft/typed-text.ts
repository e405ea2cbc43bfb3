import { isAscii } from "node:buffer";
import { CUT_MARKER, cutLine } from "../../anchors/formats/cut-line.ts";
import { type Evidence, findLine, type Format } from "../../anchors/formats/format.ts";
import type { Lines } from "../../text/lines.ts";
import { asRetyped, firstOddCharacter } from "../../text/look-alikes.ts";
import type { Plan } from "../../text/plan.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { clamp, countWhile, type Hunk, lengthOf, linesOf } from "../../text/span.ts";
import { sharedEnds } from "../../text/text-edits.ts";
import { shownAt } from "../../anchors/candidates.ts";
import type { FileView } from "../../anchors/file-view.ts";
import type { Context } from "../context.ts";
import type { PlacedOp } from "./placing.ts";
import { FORMATS } from "../../anchors/formats/table.ts";

// Text is written as it was sent. These checks look for the slips that models make when they retype lines.

/** Typed text in a plan: the lines that it replaces, and those that it makes. */
export interface Typed extends Hunk, Pick<PlacedOp, "namedLength"> {
  /** Missing for a write. */
  readonly op?: number;
  readonly verbatim: boolean;
  readonly format: Format;
}

const MAX_REPORTED = 5;

/** Refuses text that still carries what a read added to it. Look-alikes that are nobody's rows pass. */
export function checkNoRows(context: Context, place: Omit<Evidence, "shownAt">, text: Lines, op?: number): void {
  const { format, guard, caller } = context;
  const cut = text.bytes.includes("…") && findLine(text, (content) => CUT_MARKER.test(content));
  if (cut) throw copiedRow(cut, `holds the marker of a cut line, so the rest would be lost. ${onCut(format)}`, op);
  let views: { view: FileView }[] | undefined;
  const everShownAt: Evidence["shownAt"] = (number) =>
    (views ??= guard.recent(caller)).flatMap(({ view }) => shownAt(view, number));
  for (const each of Object.values(FORMATS)) {
    const row = (each === format || each.hasOddRows) && each.findCopiedRow(text, { ...place, shownAt: everShownAt });
    if (row) throw copiedRow(row, "starts with a row prefix from a read. Send only what follows the prefix", op);
  }
}

/** Refuses the shown part of a cut line in place of all of it, and warns of lesser slips. */
export function checkRetyping(view: FileView, plan: Plan, typed: readonly Typed[]): Warning[] {
  const warnings: Warning[] = [];
  const { hunks } = plan;
  for (const each of typed) {
    if (lengthOf(each.before) === 0) continue;
    const elision = elisionIn(plan, each);
    if (elision) warnings.push(elision);
    const first = countWhile(hunks, ({ before }) => before.end <= each.before.start);
    for (let i = first; hunks[i] && hunks[i]!.before.start < each.before.end; i++) {
      const hunk = { before: clamp(hunks[i]!.before, each.before), after: clamp(hunks[i]!.after, each.after) };
      for (const check of [cutLineLost, workReverted, insertionLost, lookAlikeLost]) {
        const warning = check(view, plan, hunk, each);
        if (warning && warnings.length < MAX_REPORTED) warnings.push(warning);
      }
    }
  }
  return warnings;
}

const subject = ({ op }: Typed): string => (op === undefined ? "The text" : `Op ${op}`);

const COMMENT = /^\s*(?:\/\/|#|--|;|%|\{?\/\*|<!--|\(\*|\*|["']{3})(.*)|^\s*((?:\.{3}|…).*)/;
const STANDS_FOR_CODE =
  /^\W*(?:\.{3}|…)|\b(?:rest of|remain(?:s|der|ing)|unchanged|existing (?:code|\w+ here)|omitted|(?:same )?as before|no changes)\b/i;
const LEAST_ELIDED = 4;

function elisionIn({ before, after }: Plan, typed: Typed): Warning | undefined {
  if (typed.verbatim || lengthOf(typed.before) - lengthOf(typed.after) < LEAST_ELIDED) return undefined;
  const isPlaceholder = (text: string): boolean => {
    const [, comment, bare] = COMMENT.exec(text.slice(0, 200)) ?? [];
    return comment === undefined ? /^(?:\.{3}|…)(?:\s|$)/.test(bare ?? "") : STANDS_FOR_CODE.test(comment);
  };
  const suspects = linesOf(typed.after).filter((line) => isPlaceholder(after.text(line)));
  const old = new Set(suspects.length > 0 ? linesOf(typed.before).map((line) => before.text(line).trim()) : []);
  const line = suspects.find((each) => !old.has(after.text(each).trim()));
  if (line === undefined) return undefined;
  const message = `${subject(typed)}: line ${line} looks like a placeholder for left-out code, and ${lengthOf(typed.before) - lengthOf(typed.after)} lines are gone. Text is written exactly. Undo if they should stay.`;
  return { code: "W_ELIDED", message };
}

/** No line this short is cut unless the caller asks for that. */
const SURELY_WHOLE_BYTES = 200;

function cutLineLost(view: FileView, { before, after }: Plan, hunk: Hunk, typed: Typed): Warning | undefined {
  let warning: Warning | undefined;
  let next = hunk.after.start;
  for (const line of linesOf(hunk.before)) {
    const known = view.notes.shownPartOf(line);
    const length = before.contentEnd(line) - before.offset(line);
    if (known === undefined && (length <= SURELY_WHOLE_BYTES || view.marks.isShown(line))) continue;
    // With no memory of a read, as on the command line, the line would have been cut by default.
    const part = known ?? cutLine(before.content(line)).part;
    if (part === undefined) continue;
    const hidden = length - Buffer.byteLength(part);
    for (const newLine of linesOf({ start: next, end: Math.min(hunk.after.end, next + NEW_LINES_COMPARED) })) {
      const isShort = after.content(newLine).length < length - hidden / 2;
      if (typed.verbatim || !isShort || !isMostly(after.text(newLine), part)) continue;
      const problem = `is the shown part of line ${line}, which was cut: its other ${hidden} bytes would be lost. ${onCut(typed.format)}`;
      throw copiedRow(newLine - typed.after.start + 1, problem, typed.op);
    }
    next++;
    const message = `${subject(typed)} replaced line ${line}, of which ${hidden} bytes were never shown to you. Undo if they were needed.`;
    if (known !== undefined) warning ??= { code: "W_UNSEEN_TEXT", message };
  }
  return warning;
}

const NEW_LINES_COMPARED = 500;
/** A retyped part may be changed anywhere, but ends where the cut was. */
const TELLING_END = 24;

function isMostly(text: string, part: string): boolean {
  const [head, tail] = sharedEnds(text, part);
  return 2 * text.length > part.length && (tail >= TELLING_END || head + tail > 0.9 * part.length);
}

/** Subagents that share a connection are one caller, so the guard cannot keep them apart. This is their mark. */
function workReverted(view: FileView, { before, after }: Plan, hunk: Hunk, typed: Typed): Warning | undefined {
  if (lengthOf(typed.before) < 2) return undefined;
  let written: Set<number> | undefined;
  // The note of a deletion is on the line below it.
  for (const line of linesOf(clamp({ ...hunk.before, end: hunk.before.end + 1 }, typed.before))) {
    const formers = view.notes.formerTextsOf(line);
    if (formers.length === 0) continue;
    const telling = (written ??= new Set(
      linesOf(hunk.after)
        .filter((each) => /[\p{L}\p{N}]/u.test(after.text(each)))
        .map((each) => after.fingerprint(each)),
    ));
    if (!formers.some((print) => telling.has(print)) || telling.has(before.fingerprint(line))) continue;
    const message = `${subject(typed)} brought back older text at line ${line}, which an earlier edit on this connection had changed. If that was another agent's work, undo.`;
    return { code: "W_REVERTED", message };
  }
  return undefined;
}

/** A followed range takes in lines that were put there after its ends were shown. */
function insertionLost({ marks }: FileView, _: Plan, hunk: Hunk, typed: Typed): Warning | undefined {
  const hasGrown = lengthOf(typed.before) > (typed.namedLength ?? Infinity);
  if (!hasGrown || lengthOf(hunk.after) >= lengthOf(hunk.before)) return undefined;
  const line = linesOf(hunk.before).find((each) => marks.isOwn(each));
  if (line === undefined) return undefined;
  const message = `${subject(typed)} also took away line ${line}, which an earlier edit on this connection had put in that range. Undo if that was not meant.`;
  return { code: "W_REVERTED", message };
}

function lookAlikeLost(_: FileView, { before, after }: Plan, hunk: Hunk, typed: Typed): Warning | undefined {
  if (lengthOf(hunk.before) <= 0 || lengthOf(hunk.after) <= 0) return undefined;
  if (isAscii(before.raw(hunk.before)) && isAscii(after.raw(hunk.after))) return undefined;
  const old = new Map(linesOf(hunk.before).map((line) => [asRetyped(before.text(line)), line]));
  for (const newLine of linesOf(hunk.after)) {
    const text = after.text(newLine);
    const line = old.get(asRetyped(text));
    if (line === undefined || before.text(line) === text) continue;
    const message = `${subject(typed)}: line ${newLine} differs from its old text only by look-alike or invisible characters (${firstOddCharacter(before.text(line), text)}). Undo if that was not meant.`;
    return { code: "W_RETYPED", message };
  }
  return undefined;
}

/** Models often retype the line beside their range. That may be meant, so it is written and reported. */
export function repeatedNeighbours(lines: Lines, sorted: readonly PlacedOp[]): Warning[] {
  const warnings: Warning[] = [];
  for (const [i, { span, text, op, exact }] of sorted.entries()) {
    if (lengthOf(text.span) === 0 || exact) continue;
    const edges = [
      ["first", text.span.start, span.start, span.start - 1, span.start > (sorted[i - 1]?.span.end ?? 1)],
      ["last", text.span.end - 1, span.end - 1, span.end, span.end < (sorted[i + 1]?.span.start ?? lines.all.end)],
    ] as const;
    for (const [which, added, old, neighbour, survives] of edges) {
      if (!survives || !lines.sameContent(neighbour, text.lines, added) || lines.content(neighbour).length === 0)
        continue;
      if (lengthOf(span) > 0 && lines.sameContent(neighbour, lines, old)) continue;
      const message = `Op ${op}: its ${which} line repeats the line beside it (line ${neighbour} before the edit). Both were kept; delete one if that was not meant.`;
      if (warnings.push({ code: "W_DUP", message }) === MAX_REPORTED) return warnings;
    }
  }
  return warnings;
}

const onCut = ({ addressing }: Format): string =>
  `Read the line with a larger max_line_length and send it whole${addressing === "anchors" ? ", or change a part of it with find" : ""}`;

function copiedRow(line: number, problem: string, op: number | undefined): Refusal {
  const where = op === undefined ? "Line" : `Op ${op}: line`;
  const message = `${where} ${line} of the text ${problem}. If it is meant literally, add verbatim: true.`;
  return new Refusal("E_COPIED_ROW", message, { op });
}
