import type { Scope } from "../../editors/scope.ts";
import { requireNotBinary, requireText, type Snapshot } from "../../editors/snapshots.ts";
import { fileKey } from "../../platform/same-file.ts";
import { about, aboutAsync } from "../../platform/system-error.ts";
import { blankLines, blanksFrom, gapBeside } from "../../text/gaps.ts";
import { Lines, whole } from "../../text/lines.ts";
import { getOrMake, groupBy, memoized } from "../../text/maps.ts";
import { planEdit } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { rewriteLines } from "../../text/replacements.ts";
import { countWhile, type Span, union } from "../../text/span.ts";
import type { Guard } from "../results.ts";
import { resolveName } from "./named.ts";
import type { Change } from "../change.ts";
import { type Context, rowOptions, withView } from "../context.ts";
import { FileDraft } from "./file-draft.ts";
import { filesUnder, locateEntry, locateNewName, locateToChange, withFoldersAsFiles } from "./paths.ts";
import { importUpdates } from "./import-updates.ts";
import {
  type ChangeOp,
  copiedBy,
  type Edit,
  type FindOp,
  type IndentOp,
  isNamed,
  type LinesOp,
  type Op,
  type Target,
} from "./ops.ts";
import { replacementOfFind, replacementOfIndent, type Showing } from "./partial-ops.ts";
import { place, placeChange, type PlacedOp } from "./placing.ts";
import { type FileEdits, symbolRenameEdits } from "./rename-symbol.ts";
import { checkChecksum, resolveAnchors, type WantedRange } from "./resolve-anchors.ts";
import { checkNoRows } from "./typed-text.ts";
import { checkNothingUnseen, danglingWarnings, snapshotToDelete, snapshotToMove } from "./whole-files.ts";

/** Turns an edit's ops into one change a file: it opens the files, resolves every anchor, and only then places ops. */
export async function draftEdit(context: Context, scope: Scope, given: Edit): Promise<Change[]> {
  const edit = withFoldersAsFiles(scope, given);
  const drafter = new Drafter(context, scope);
  const ops = edit.entries.flatMap((entry) => entry.ops);
  await drafter.openFiles(edit, ops);
  await drafter.resolvePlaces(ops);
  for (const op of drafter.indentMovedLines(ops)) await drafter.place(op);
  await drafter.updateImports(ops.filter(({ kind }) => kind === "rename_file"));
  return drafter.finish();
}

const folderOf = (op: Op): string | undefined => ("folder" in op ? op.folder : undefined);

const isFileOp = ({ kind }: Op): boolean => kind === "delete_file" || kind === "rename_file";

const isIndent = (op: Op): op is Op & IndentOp => op.kind === "indent" || op.kind === "dedent";

const isDeletion = (op: LinesOp | ChangeOp): boolean => op.source.kind === "typed" && op.source.text.count === 0;

class Drafter {
  private readonly context: Context;
  private readonly scope: Scope;
  /** By real path, in the order of the call. */
  private readonly drafts = new Map<string, FileDraft>();
  private readonly targets = new Map<Op, FileDraft>();
  private readonly sources = new Map<Op, Snapshot>();
  private readonly resolved = new Map<Target, { span: Span; guard: Guard; nameLine?: number }>();
  /** A file's text with the indentation that its moved lines are to have. */
  private readonly indented = new Map<Snapshot, Lines>();

  constructor(context: Context, scope: Scope) {
    this.context = context;
    this.scope = scope;
  }

  /** Targets come first, so that a file which is also copied from has one snapshot, fit for changing. */
  async openFiles({ entries, dryRun }: Edit, ops: readonly Op[]): Promise<void> {
    const { scope, drafts } = this;
    const purpose = dryRun ? "check" : "change";
    // Thousands of ops can name one path.
    const locate = memoized((path: string) => locateToChange(scope, path));
    checkListedOnce(entries.flatMap(({ path }) => (path !== undefined && entries.length > 1 ? locate(path) : [])));

    const fileOps = new Map<string, FileDraft>();
    for (const op of ops.filter(isFileOp)) {
      const draft = await this.openWhole(op, fileOps);
      fileOps.set(draft.snapshot.file.real, draft);
      draft.leavesFolder = folderOf(op);
      this.targets.set(op, draft);
    }
    for (const draft of fileOps.values()) draft.warnings.push(...danglingWarnings(draft, fileOps));
    const open = memoized(async (path: string) => {
      const file = locate(path);
      const draft =
        drafts.get(file.real) ?? fileOps.get(file.real) ?? new FileDraft(await scope.snapshots.text(file, purpose));
      requireNotBinary(requireText(draft.snapshot));
      return draft;
    });
    for (const { path, ops: own, context, finalNewline, checksum } of entries) {
      for (const op of own) {
        const draft = this.targets.get(op) ?? (await open(op.path));
        if (draft.isDeleted && !isFileOp(op)) throw conflict(op, "changes a file that the call deletes", draft);
        draft.context ??= context;
        if (path === undefined || op.path === path) draft.finalNewline ??= finalNewline;
        this.targets.set(op, draft);
        drafts.set(draft.snapshot.file.real, draft);
      }
      const spans = own.flatMap((op) => (op.kind === "change" ? op.span : []));
      if (checksum !== undefined)
        checkChecksum(this.context, scope, this.targets.get(own[0]!)!.snapshot, checksum, spans);
    }
    for (const op of ops) {
      const copied = copiedBy(op);
      if (!copied?.move) continue;
      const draft = await open(copied.path);
      draft.context ??= this.targets.get(op)!.context;
      drafts.set(draft.snapshot.file.real, draft);
    }
    const source = memoized(async (path: string) => {
      const file = scope.rules.locate(path);
      return drafts.get(file.real)?.snapshot ?? requireNotBinary(await scope.snapshots.text(file, "check"));
    });
    for (const op of ops) if (copiedBy(op)) this.sources.set(op, await source(copiedBy(op)!.path));
  }

  async resolvePlaces(ops: readonly Op[]): Promise<void> {
    const byFile = new Map<Snapshot, { wanted: WantedRange[]; draft: FileDraft }>();
    const want = async (snapshot: Snapshot, op: Op, range: Target): Promise<void> => {
      if (isNamed(range)) {
        const isRetyped = op.kind === "replace" && range === op.range && !isDeletion(op);
        const wanted = { range, op: op.number, onlyBounds: op.kind === "find", isRetyped };
        return void this.resolved.set(
          range,
          await aboutAsync(snapshot.file.shown, () => resolveName(this.context, this.scope, snapshot, wanted)),
        );
      }
      getOrMake(byFile, snapshot, () => ({ wanted: [], draft: this.targets.get(op)! })).wanted.push({
        range,
        op: op.number,
        retryKey: op.retryKey,
        onlyBounds: op.kind === "find",
        isSource: range !== op.range,
      });
    };
    for (const op of ops) {
      if (op.range) await want(this.targets.get(op)!.snapshot, op, op.range);
      if (copiedBy(op)) await want(this.sources.get(op)!, op, copiedBy(op)!.from);
    }
    for (const [snapshot, { wanted, draft }] of byFile) {
      const { ranges, warnings } = resolveAnchors(this.context, this.scope, snapshot, wanted);
      for (const [range, resolved] of ranges) this.resolved.set(range, resolved);
      draft.warnings.push(...warnings);
    }
  }

  /** Lines that a call both moves and indents arrive indented. Gives the ops that are left to place. */
  indentMovedLines(ops: readonly Op[]): Op[] {
    const spanOf = (range: Target): Span => this.resolved.get(range)!.span;
    const moves = groupBy(
      ops.filter((op) => copiedBy(op)?.move),
      (op) => this.sources.get(op),
    );
    const done = new Set<Op>();
    for (const [draft, indents] of groupBy(ops.filter(isIndent), (op) => this.targets.get(op)!)) {
      const { snapshot } = draft;
      const moved = union((moves.get(snapshot) ?? []).map((op) => spanOf(copiedBy(op)!.from)));
      const isMoved = ({ start, end }: Span): boolean =>
        end <= (moved[countWhile(moved, (each) => each.start <= start) - 1]?.end ?? 0);
      const inside = indents.filter(({ range }) => isMoved(spanOf(range)));
      if (inside.length === 0) continue;
      about(snapshot.file.shown, () => {
        const replacements = inside.map((op) =>
          this.show(draft, (showing) => replacementOfIndent(op, spanOf(op.range), showing)),
        );
        const { rewrites } = rewriteLines(snapshot.lines, replacements);
        this.indented.set(snapshot, planEdit(snapshot.lines, rewrites).after);
      });
      for (const op of inside) done.add(op);
    }
    return ops.filter((op) => !done.has(op));
  }

  async place(op: Op): Promise<void> {
    const { context, scope } = this;
    const draft = this.targets.get(op)!;
    const { snapshot } = draft;
    const span = op.range && this.spanOf(op.range, snapshot, draft, op.kind !== "find");
    await aboutAsync(snapshot.file.shown, async () => {
      switch (op.kind) {
        case "find":
          return this.placeFind(op, span, draft);
        case "indent":
        case "dedent":
          return void draft.replacements.push(this.show(draft, (showing) => replacementOfIndent(op, span!, showing)));
        case "rename_symbol": {
          const { edits, moves, warnings } = await symbolRenameEdits(
            scope,
            snapshot,
            this.resolved.get(op.range)!.nameLine ?? span!.start,
            op.name,
            op.newName,
            context.signal,
          );
          draft.renamedSymbols.push({ from: op.name, to: op.newName });
          draft.warnings.push(...warnings);
          this.placeServerEdits(op, edits, { areCounted: true });
          return this.placeServerMoves(moves);
        }
        case "rename_file":
        case "delete_file":
          return undefined;
        default:
          return this.placeLines(op, span, draft);
      }
    });
  }

  async updateImports(renames: readonly Op[]): Promise<void> {
    const drafts = renames.map((op) => this.targets.get(op)!);
    const moves = drafts.map(({ snapshot, moveTo }, i) => ({
      from: snapshot.file,
      to: moveTo!,
      folder: folderOf(renames[i]!),
    }));
    for (const [i, { edits, warnings }] of (await importUpdates(this.scope, moves, this.context.signal)).entries()) {
      drafts[i]!.warnings.push(...warnings);
      about(moves[i]!.from.shown, () => this.placeServerEdits(renames[i]!, edits, { areCounted: false }));
    }
  }

  finish(): Change[] {
    return [...this.drafts.values()].map((draft) => about(draft.snapshot.file.shown, () => draft.finish(this.context)));
  }

  private async openWhole(op: Op, earlier: ReadonlyMap<string, FileDraft>): Promise<FileDraft> {
    const { context, scope } = this;
    const current = await scope.snapshots.existing(locateEntry(scope, op.path), "change");
    const rival = earlier.get(current.file.real);
    if (rival) throw conflict(op, "deletes or renames a file that another op does too", rival);
    if (op.kind === "rename_file") {
      const to = locateNewName(scope, current.file, op.to);
      const twin = [...earlier.values()].find(({ moveTo }) => moveTo && fileKey(moveTo.real) === fileKey(to.real));
      if (twin) throw conflict(op, `takes the name ${to.shown}, as another op does`, twin);
      return Object.assign(new FileDraft(snapshotToMove(scope, current, to)), { moveTo: to });
    }
    const draft = Object.assign(new FileDraft(snapshotToDelete(scope, current)), { isDeleted: true });
    if (checkNothingUnseen(context, scope, current, op.number)) draft.guards.add("seen");
    return draft;
  }

  private spanOf(range: Target, snapshot: Snapshot, draft: FileDraft, isCovered: boolean): Span {
    const { span, guard } = this.resolved.get(range)!;
    draft.guards.add(guard);
    if (isCovered) draft.covered.push({ snapshot, span });
    return span;
  }

  private placeLines(op: Op & (LinesOp | ChangeOp), span: Span | undefined, draft: FileDraft): void {
    const { context } = this;
    const { snapshot } = draft;
    const { lines } = snapshot;
    const { source, number } = op;
    const at = (text: PlacedOp["text"]): PlacedOp =>
      op.kind === "change" ? placeChange(lines, op.span, text, number) : place(lines, op.kind, span!, text, number);

    if (source.kind === "copied") {
      const donor = this.sources.get(op)!;
      const from = this.spanOf(source.from, donor, draft, true);
      const indented = source.move ? this.indented.get(donor) : undefined;
      const isIndented = indented?.raw(from).equals(donor.lines.raw(from)) === false;
      const placed = {
        ...at({ lines: isIndented ? indented : donor.lines, span: from }),
        isReported: source.move || isNamed(source.from) || isNamed(op.range),
      };
      this.placeBeside(op, span, { ...placed, origin: source.move ? "moved" : "copied" }, draft);
      if (!source.move) return;
      const donorDraft = this.drafts.get(donor.file.real)!;
      this.spanOf(source.from, donor, donorDraft, donorDraft !== draft);
      donorDraft.placed.push({
        span: from,
        text: whole(Lines.EMPTY),
        beside: from.start,
        op: number,
        takesGap: isNamed(source.from),
      });
      return;
    }
    const anchors = isNamed(op.range) ? undefined : op.range;
    const wantsGapAlone = op.range ? anchors?.start.kind === "hash" : !context.format.followsLines;
    const namedLength = anchors && anchors.end.line - anchors.start.line + 1;
    const byName = isNamed(op.range) && { isReported: true, takesGap: isDeletion(op) };
    const placed: PlacedOp = { ...at(whole(source.text)), origin: "typed", wantsGapAlone, namedLength, ...byName };
    if (source.verbatim) draft.verbatim.add(number);
    else
      checkNoRows(context, { file: lines, replaced: placed.span, namedAs: anchors?.start.line }, source.text, number);
    this.placeBeside(op, span, placed, draft);
    if (op.kind !== "change") return;
    draft.guards.add("checksum");
    draft.covered.push({ snapshot, span: placed.span });
  }

  /** Beside a declaration that is named, it gets the blank lines that the file has between declarations. */
  private placeBeside(op: Op & (LinesOp | ChangeOp), span: Span | undefined, placed: PlacedOp, draft: FileDraft): void {
    const { lines } = draft.snapshot;
    const { text } = placed;
    const isAbove = op.kind === "insert_before" || op.kind === "insert_head";
    const isAtEnd = !op.range && isNamed(copiedBy(op)?.from) && lines.count > 0;
    let count = 0;
    if (isNamed(op.range) && op.kind !== "replace") count = gapBeside(lines, span!, isAbove ? "above" : "below");
    else if (isAtEnd)
      count =
        gapBeside(text.lines, text.span, "below") -
        (isAbove ? blanksFrom(lines, 1, 1) : blanksFrom(lines, lines.count, -1));
    count -= isAbove ? blanksFrom(text.lines, text.span.end - 1, -1) : blanksFrom(text.lines, text.span.start, 1);
    const gap =
      count > 0
        ? [{ span: placed.span, text: whole(blankLines(count)), beside: placed.beside, op: placed.op, isSpacing: true }]
        : [];
    draft.placed.push(...(isAbove ? [placed, ...gap] : [...gap, placed]));
  }

  private placeFind(op: Op & FindOp, span: Span | undefined, draft: FileDraft): void {
    const { lines } = draft.snapshot;
    const replacement = this.show(draft, (showing) => replacementOfFind(op, span, showing));
    const start = lines.lineAt(replacement.from[0]!);
    const text = Lines.ofPiece(Buffer.from(op.text));
    if (!op.verbatim) checkNoRows(this.context, { file: lines, replaced: { start, end: start } }, text, op.number);
    draft.replacements.push(replacement);
    draft.matches.push({ op: op.number, count: replacement.from.length });
  }

  private placeServerEdits(op: Op, edits: readonly FileEdits[], { areCounted }: { areCounted: boolean }): void {
    for (const { file, snapshot, replacements } of edits) {
      const draft = this.drafts.get(file.real) ?? new FileDraft(snapshot);
      if (draft.isDeleted) continue;
      if (!draft.snapshot.lines.sameBytes(snapshot.lines))
        throw conflict(op, "needs edits in a file that cannot be renamed with its buffer", draft);
      locateToChange(this.scope, file.real);
      this.drafts.set(file.real, draft);
      for (const { from, to, text } of replacements)
        draft.replacements.push({ from: [from], to: [to], text: text.replaceAll("\r\n", "\n"), op: op.number });
      if (areCounted) draft.matches.push({ op: op.number, count: replacements.length });
    }
  }

  private async placeServerMoves(moves: readonly { from: string; to: string }[]): Promise<void> {
    const { scope, drafts } = this;
    for (const { from, to } of moves) {
      for (const name of filesUnder(from) ?? [""]) {
        const current = await scope.snapshots.existing(locateEntry(scope, from + name), "change");
        const moveTo = locateEntry(scope, to + name);
        const snapshot = snapshotToMove(scope, current, moveTo);
        const draft = drafts.get(current.file.real) ?? new FileDraft(snapshot);
        if (draft.snapshot.source !== snapshot.source)
          throw new Refusal(
            "E_UNSAVED_BUFFER",
            "The rename changes and moves this file. Ask the person to close it.",
          ).about(current.file.shown);
        drafts.set(current.file.real, Object.assign(draft, { moveTo }));
      }
    }
  }

  private show<T>({ snapshot }: FileDraft, work: (showing: Showing) => T): T {
    const options = rowOptions(this.context, this.scope);
    return withView(this.context, snapshot, (view) => work({ view, options }));
  }
}

function checkListedOnce(files: readonly { real: string; shown: string }[]): void {
  const listed = new Set<string>();
  for (const { real, shown } of files) {
    if (listed.has(real))
      throw new Refusal("E_EDIT_CONFLICT", "The file is listed twice. Put all its ops in one entry.").about(shown);
    listed.add(real);
  }
}

const conflict = ({ number: op }: Op, problem: string, { snapshot }: FileDraft): Refusal =>
  new Refusal("E_EDIT_CONFLICT", `Op ${op} ${problem}. Leave one of them out.`, { op }).about(snapshot.file.shown);
