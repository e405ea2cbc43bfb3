import type { LineLedger } from "../tracking/line-ledger.ts";
import { Lines, whole } from "./lines.ts";
import { type Plan, planEdit, planSplices } from "./plan.ts";
import { clamp, lengthOf, type Span, widen } from "./span.ts";

/** What it takes to revert a plan later. It holds copies of the changed lines, never the whole file. */
export interface Reversal {
  readonly parts: readonly Part[];
  readonly hadBom: boolean;
  readonly hasBom: boolean;
}

interface Part {
  /** The lines that the edit wrote. */
  readonly span: Span;
  /** The lines that must not have changed or moved: those written, or a deletion's neighbours. */
  readonly witness: Span;
  readonly witnessBytes: Buffer;
  readonly oldBytes: Buffer;
}

export function reversalOf({ before, after, hunks }: Plan): Reversal {
  const parts = hunks.map((hunk): Part => {
    const witness = lengthOf(hunk.after) > 0 ? hunk.after : clamp(widen(hunk.after, 1), after.all);
    return {
      span: hunk.after,
      witness,
      witnessBytes: Buffer.from(after.raw(witness)),
      oldBytes: Buffer.from(before.raw(hunk.before)),
    };
  });
  return { parts, hadBom: before.bomLength > 0, hasBom: after.bomLength > 0 };
}

/** The witnesses whose text is no longer at their line numbers. */
export function changedWitnesses({ parts }: Reversal, current: Lines): Span[] {
  const holds = ({ span, witness, witnessBytes }: Part): boolean => {
    if (lengthOf(witness) === 0) return current.bytes.length - current.bomLength <= 1 && current.text(1) === "";
    // A deletion with no witness below it has the end of the file as that neighbour.
    const atEnd = span.start === witness.end;
    if (atEnd ? witness.end !== current.all.end : witness.end > current.all.end) return false;
    if (current.raw(witness).equals(witnessBytes)) return true;
    const expected = Lines.ofPiece(witnessBytes);
    for (let line = 1; line <= expected.count; line++) {
      if (!expected.sameContent(line, current, witness.start + line - 1)) return false;
    }
    return true;
  };
  return parts.filter((part) => !holds(part)).map(({ witness }) => witness);
}

export const witnessIdentities = ({ parts }: Reversal, ledger: LineLedger): Uint32Array[] =>
  parts.map(({ witness }) => ledger.identitiesOf(witness));

/** The plan that reverts. No witness may have changed. */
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
