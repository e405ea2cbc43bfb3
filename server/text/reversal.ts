import { Lines, whole } from "./lines.ts";
import { type Plan, planEdit, planSplices } from "./plan.ts";
import { clamp, countWhile, lengthOf, shifted, type Span, widen } from "./span.ts";
import { trace } from "./trace.ts";

/** What it takes to revert a plan later. It holds copies of the changed lines, never the whole file. */
export interface Reversal {
  readonly parts: readonly Part[];
  readonly hadBom: boolean;
  readonly hasBom: boolean;
}

interface Part {
  /** The lines that the edit wrote. */
  readonly span: Span;
  /** The lines that must not have changed: those written, or a deletion's neighbours. */
  readonly witness: Span;
  readonly witnessBytes: Buffer;
  readonly oldBytes: Buffer;
  /** The index of its hunk in the plan. */
  readonly hunk: number;
}

export function reversalOf(plan: Plan): Reversal {
  const { before, after, hunks } = plan;
  const witnesses = witnessesOf(plan);
  const parts = hunks.map((hunk, index): Part => {
    const witness = witnesses[index]!;
    return {
      span: hunk.after,
      witness,
      witnessBytes: Buffer.from(after.raw(witness)),
      oldBytes: Buffer.from(before.raw(hunk.before)),
      hunk: index,
    };
  });
  return { parts, hadBom: before.bomLength > 0, hasBom: after.bomLength > 0 };
}

export const witnessesOf = ({ after, hunks }: Plan): Span[] =>
  hunks.map((hunk) => (lengthOf(hunk.after) > 0 ? hunk.after : clamp(widen(hunk.after, 1), after.all)));

/** Where a part's witness starts now. Nothing if its lines have changed or parted, or cannot be told from others. */
export type Locate = (witness: Span, index: number) => number | undefined;

/** The reversal for the lines where they are now, or the witnesses that are lost. A line is new if it came after the edit. */
export function relocate(
  reversal: Reversal,
  current: Lines,
  locate: Locate,
  isNew: (line: number) => boolean = () => false,
): Relocation {
  const parts: Part[] = [];
  const lost: Span[] = [];
  for (const [index, part] of reversal.parts.entries()) {
    const start = lengthOf(part.witness) === 0 ? part.witness.start : locate(part.witness, index);
    const shift = (start ?? 0) - part.witness.start;
    const moved = { ...part, span: shifted(part.span, shift), witness: shifted(part.witness, shift) };
    if (start !== undefined && holds(moved, current) && !isPutBack(moved, current, isNew)) parts.push(moved);
    else lost.push(part.witness);
  }
  if (lost.length > 0) return { kind: "lost", witnesses: lost };
  return { kind: "found", reversal: { ...reversal, parts: parts.toSorted((a, b) => a.span.start - b.span.start) } };
}

export type Relocation =
  { readonly kind: "found"; readonly reversal: Reversal } | { readonly kind: "lost"; readonly witnesses: Span[] };

/** Locates by comparing the text that the edit left with the current one, for an edit that no tracker followed. */
export function byTracing(edited: Lines, current: Lines): Locate {
  const runs = trace(edited, current).toSorted((a, b) => a.before - b.before);
  return ({ start, end }) => {
    const touched = runs.slice(
      countWhile(runs, ({ before, length }) => before + length <= start),
      countWhile(runs, ({ before }) => before < end),
    );
    const shift = (touched[0]?.after ?? 0) - (touched[0]?.before ?? 0);
    let next = start;
    for (const { before, after, length } of touched)
      if (before <= next && after - before === shift) next = before + length;
    const isWhole = next >= end;
    return isWhole && (shift === 0 || touched.some(({ doubtful }) => !doubtful)) ? start + shift : undefined;
  };
}

function holds({ span, witness, witnessBytes, oldBytes }: Part, current: Lines): boolean {
  if (lengthOf(witness) === 0) return current.bytes.length - current.bomLength <= 1 && current.text(1) === "";
  // A deletion with no witness below it has the end of the file as that neighbour.
  const atEnd = span.start === witness.end;
  if (atEnd ? witness.end !== current.all.end : witness.end > current.all.end) return false;
  // Lines that now stand above a deletion at the top may be the deleted ones, put back.
  const atTop = lengthOf(span) === 0 && span.start === witness.start;
  if (atTop && span.start > 1 && current.raw({ start: 1, end: span.start }).includes(oldBytes)) return false;

  if (current.raw(witness).equals(witnessBytes)) return true;
  const expected = Lines.ofPiece(witnessBytes);
  for (let line = 1; line <= expected.count; line++) {
    if (!expected.sameContent(line, current, witness.start + line - 1)) return false;
  }
  return true;
}

/** Beside their twins, deleted lines may have come back on the far side of a witness, which then looks untouched. */
function isPutBack({ span, oldBytes }: Part, current: Lines, isNew: (line: number) => boolean): boolean {
  if (lengthOf(span) > 0) return false;
  const old = Lines.ofPiece(oldBytes);
  const repeats = (line: number): boolean => {
    const place = (((line - span.start) % old.count) + old.count) % old.count;
    return line >= 1 && line <= current.count && current.sameContent(line, old, place + 1);
  };
  for (let line = span.start; repeats(line); line++) if (isNew(line)) return true;
  for (let line = span.start - 1; repeats(line); line--) if (isNew(line)) return true;
  return false;
}

/** The plan that reverts. The reversal must have been relocated to the text. */
export function planReversal({ parts, hadBom, hasBom }: Reversal, current: Lines): Plan {
  // An emptied buffer may show one blank line, which goes too.
  const target = ({ span, witness }: Part): Span => (lengthOf(witness) === 0 ? current.all : span);
  const fitsExactly = (part: Part): boolean =>
    current.raw(part.witness).equals(part.witnessBytes) &&
    (part.oldBytes.length === 0 || part.oldBytes.at(-1) === 0x0a || target(part).end === current.all.end);

  if (parts.every(fitsExactly)) {
    const splices = parts.map((part) => ({ span: target(part), bytes: part.oldBytes }));
    return planSplices(current, splices, hadBom === hasBom ? undefined : hadBom);
  }
  // The endings differ now, as when an Emacs buffer (always LF) was saved as CRLF and closed.
  return planEdit(
    current,
    parts.map((part) => ({ span: target(part), text: whole(Lines.ofPiece(part.oldBytes)), beside: part.span.start })),
  );
}
