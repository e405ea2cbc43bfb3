import { isUtf8 } from "node:buffer";
import type { Snapshot } from "../../editors/snapshots.ts";
import type { Renaming } from "../../code/language-servers/added-problems.ts";
import type { FilePath } from "../../platform/paths.ts";
import { checkEncoding } from "../../text/encoding.ts";
import { gapsToRemove } from "../../text/gaps.ts";
import { Lines, whole } from "../../text/lines.ts";
import { type FinalNewline, planEdit } from "../../text/plan.ts";
import type { Warning } from "../../text/refusal.ts";
import { type Replacement, rewriteLines } from "../../text/replacements.ts";
import { type Hunk, lengthOf, union } from "../../text/span.ts";
import { NO_LINEAGE } from "../../anchors/step.ts";
import type { Change, Coverage, FreshRows } from "../change.ts";
import { type Context, withView } from "../context.ts";
import { inFileOrder, type PlacedOp, regionsOf } from "./placing.ts";
import type { Guard, MatchCount } from "../results.ts";
import { checkRetyping, repeatedNeighbours } from "./typed-text.ts";
import { removalOf } from "./whole-files.ts";

const WEAKEST_FIRST: Guard[] = ["words", "hash", "checksum", "seen"];

/** What a call's ops want of one file. They all end in one plan, so nothing later needs to know one op from another. */
export class FileDraft {
  readonly snapshot: Snapshot;
  readonly placed: PlacedOp[] = [];
  readonly replacements: Replacement[] = [];
  readonly covered: Coverage[] = [];
  readonly guards: Set<Guard> = new Set();
  readonly matches: MatchCount[] = [];
  readonly warnings: Warning[] = [];
  readonly renamedSymbols: Renaming[] = [];
  /** The ops whose text is meant literally. */
  readonly verbatim: Set<number> = new Set();
  context: number | undefined;
  finalNewline: FinalNewline | undefined;
  moveTo: FilePath | undefined;
  isDeleted = false;
  leavesFolder: string | undefined;

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
  }

  finish(context: Context): Change {
    const { snapshot, moveTo, warnings, leavesFolder } = this;
    const { lines } = snapshot;
    const guard = WEAKEST_FIRST.find((each) => this.guards.has(each)) ?? "none";
    if (this.isDeleted) return { ...removalOf(snapshot), guard, leavesFolder };

    const { rewrites = [], finalNewline } = this.replacements.length > 0 ? rewriteLines(lines, this.replacements) : {};
    const sorted = inFileOrder([...this.placed, ...this.gaps(), ...rewrites]);
    const plan =
      sorted.length > 0
        ? planEdit(lines, sorted, this.finalNewline ?? finalNewline)
        : { before: lines, after: lines, hunks: [] };
    this.checkEncodings();

    const regions = regionsOf(sorted);
    const where = (test: (placed: PlacedOp) => boolean | undefined): (PlacedOp & Hunk)[] =>
      sorted.flatMap((each, i) => (test(each) ? { ...each, ...regions[i]! } : []));
    const typed = where(({ origin }) => origin === "typed");
    if (plan.hunks.length > 0) {
      const checked = typed.map((each) => ({ ...each, verbatim: this.verbatim.has(each.op), format: context.format }));
      warnings.push(...withView(context, snapshot, (view) => checkRetyping(view, plan, checked)));
      warnings.push(...repeatedNeighbours(lines, sorted));
    }
    const lineage = {
      copies: where(({ text }) => text.lines === lines).map(({ text, after }) => ({ before: text.span, after })),
      rewrites: regions.filter((_, i) => sorted[i]!.exact),
      retyped: typed.filter(({ before, after }) => lengthOf(before) * lengthOf(after) > 1),
    };
    const spacing = new Map<string, number>();
    for (const { op, before, after } of where(({ isSpacing }) => isSpacing)) {
      const key = `${op} ${lengthOf(after) > 0 ? "lines" : "removed"}`;
      spacing.set(key, (spacing.get(key) ?? 0) + lengthOf(before) + lengthOf(after));
    }
    const last = regions.at(-1);
    // Text that is only a BOM makes no line at the top of a file.
    const addsUp = !last || plan.after.count - last.after.end === lines.count - last.before.end;
    return {
      snapshot,
      plan,
      moveTo,
      leavesFolder,
      landed: where(({ isReported }) => isReported).map(({ op, before, after }) => {
        const [side, span] = lengthOf(after) > 0 ? (["lines", after] as const) : (["removed", before] as const);
        return { op, [side]: [span.start, span.end - 1], blank_lines: spacing.get(`${op} ${side}`) };
      }),
      guard,
      covered: [...this.covered, ...union(rewrites.map(({ span }) => span)).map((span) => ({ snapshot, span }))],
      lineage: addsUp ? lineage : NO_LINEAGE,
      typed: addsUp ? union(typed.map(({ after }) => after).filter((span) => lengthOf(span) > 0)) : [],
      rows: this.freshRows(context, sorted, regions),
      givesChecksum: context.format.addressing === "checksum" || this.guards.has("checksum"),
      matches: this.matches.length > 0 ? this.matches : undefined,
      renamedSymbols: this.renamedSymbols,
      warnings,
    };
  }

  private gaps(): PlacedOp[] {
    const taking = this.placed.filter(({ takesGap }) => takesGap);
    const gaps = gapsToRemove(
      this.snapshot.lines,
      taking.map(({ span }) => span),
    );
    const opAt = new Map(taking.flatMap(({ span, op }) => [span.start, span.end].map((edge) => [edge, op] as const)));
    return gaps.map((span) => ({
      span,
      text: whole(Lines.EMPTY),
      beside: span.start,
      op: opAt.get(span.start) ?? opAt.get(span.end)!,
      isSpacing: true,
    }));
  }

  private checkEncodings(): void {
    const { lines } = this.snapshot;
    let utf8: boolean | undefined;
    const fileIsUtf8 = (): boolean => (utf8 ??= isUtf8(lines.bytes));
    for (const { text, op } of this.placed)
      if (text.lines !== lines) checkEncoding(text.lines.raw(text.span), fileIsUtf8, op);
    for (const { text, op } of this.replacements) checkEncoding(Buffer.from(text), fileIsUtf8, op);
  }

  private freshRows({ format }: Context, sorted: readonly PlacedOp[], regions: readonly Hunk[]): FreshRows | undefined {
    if (sorted.length === 0 || (format.followsLines && this.context === undefined)) return undefined;
    const focus = new Map<number, number>();
    for (const [i, placed] of sorted.entries()) if (placed.focus) focus.set(regions[i]!.after.start, placed.focus);
    // Where anchors follow lines, moved lines keep theirs.
    const moved = regions.filter((_, i) => format.followsLines && sorted[i]!.origin === "moved");
    return { context: this.context ?? format.context.afterEdit, focus, except: moved.map(({ after }) => after) };
  }
}
