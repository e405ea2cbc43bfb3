import { Lines } from "../text/lines.ts";
import { addTo } from "../text/maps.ts";
import { includes, intersect, linesOf, type Span, subtract, union } from "../text/span.ts";
import { type AnyEdit, editIds, type EntryEdit, type FileHistory, formerNamesOf, originOf } from "./file.ts";
import { projected } from "./projection.ts";
import type { Filter } from "./hunks.ts";
import { changesMode, operationOf } from "./operation.ts";
import {
  hasWords,
  idsOf,
  idsWhere,
  isPresent,
  type LineEdit,
  type LineRun,
  splitAt,
  startsOf,
  type Weave,
} from "./weave.ts";

/** What a commit, or git's index, holds at a path. Nothing if it has no such file. */
export type Tree = (path: string) => TreeFile | undefined;

export interface TreeFile {
  readonly text: Lines;
  readonly isExecutable: boolean;
  readonly isLink?: boolean;
  readonly isInLfs?: boolean;
}

/**
 * The ids of the edits that a tree has taken in: it is as they left it, and the commit that they were made on was not.
 * It goes by text alone, so a rebase, an amend or a squash changes nothing.
 */
export function takenIn(file: FileHistory, filter: Filter, tree: Tree, treeOf: (commit?: string) => Tree): Span[] {
  const names = [file.path, ...formerNamesOf(file)];
  const textIn = (each: Tree): Lines | undefined => names.map(each).find(Boolean)?.text;
  const text = textIn(tree);
  const edits = [...file.entryEdits, ...file.weave.runs.flatMap((run) => run.edits)].filter(filter);
  let inTree: Weave | undefined;
  const found = [...new Set(edits.map((edit) => originOf(file, edit).base))].flatMap((base) => {
    const isOnBase = (edit: AnyEdit): boolean => filter(edit) && originOf(file, edit).base === base;
    const baseTree = treeOf(base);
    const earlier = textIn(baseTree);
    const isSame = earlier && text ? earlier.sameBytes(text) : earlier === text;
    const entries = file.entryEdits.filter(
      (edit) => isOnBase(edit) && (file.isOpaque ? !isSame : shows(tree, edit, file) && !shows(baseTree, edit, file)),
    );
    // The lines of a deleted file go with it.
    if (!file.side && entries.some(({ to }) => !to)) return editIds(file, filter);
    const own = entries.map(({ id }) => ({ start: id, end: id + 1 }));
    if (isSame || !text) return own;

    inTree ??= projected(file.weave, text);
    const held = intersect(holdingIn(inTree), editIds(file, isOnBase));
    // Some edits show in no tree, as when git never had the removed line. They are in one made from this very file.
    const madeAfter = firstUncommittedIn(inTree, earlier ?? Lines.EMPTY);
    const isCovered = (edit: LineEdit): boolean => operationOf(edit.id) >= madeAfter && !originOf(file, edit).discards;
    const heldAnyway = subtract(holdingIn(projected(file.weave, earlier ?? Lines.EMPTY)), idsWhere(inTree, isCovered));
    return [...own, ...subtract(held, heldAnyway)];
  });
  return withWhatTheyReplaced(file, filter, union(found), inTree ? holdingIn(inTree) : []);
}

function shows(tree: Tree, { from, to }: EntryEdit, { path }: FileHistory): boolean {
  const now = to && (tree(to.path) ?? tree(path));
  if (changesMode({ from, to }) && from!.path === to!.path) return now?.isExecutable === Boolean(to!.mode! & 0o100);
  return (!to || now !== undefined) && !(from && tree(from.path));
}

const holdingIn = (weave: Weave): Span[] => idsWhere(weave, ({ adds }, run) => adds === isPresent(run));

/** The operation since which the working file has had a line that the weave's text has, and `base` does not. */
function firstUncommittedIn({ runs, text }: Weave, base: Lines): number {
  const committed = new Set(linesOf(base.all).map((line) => base.text(line)));
  const starts = startsOf(runs);
  return runs.reduce((first, { bornAt, edits }, i) => {
    const since = edits.length > 0 ? 0 : bornAt;
    const lines = since < first ? linesOf({ start: starts[i]!, end: starts[i + 1]! }) : [];
    return lines.some((line) => !committed.has(text.text(line))) ? since : first;
  }, Infinity);
}

interface Item {
  readonly run: LineRun;
  readonly index: number;
  readonly edit: LineEdit;
}

/** An edit that is taken in settles the edits that it wrote over, and the removal of the lines that it replaced. */
function withWhatTheyReplaced(file: FileHistory, filter: Filter, found: Span[], holding: readonly Span[]): Span[] {
  if (found.length === 0) return found;
  const { runs, text } = splitAt(splitAt(file.weave, found), holding);
  const starts = startsOf(runs);
  const hunks = new Map<number, Item[]>();
  for (const [index, run] of runs.entries())
    for (const edit of run.edits.filter(filter)) addTo(hunks, edit.hunk, { run, index, edit });

  const settled = new Set<number>();
  const isIn = ({ index, edit }: Item): boolean => settled.has(index) || includes(found, edit.id);
  const ids = file.entryEdits.filter(({ id }) => includes(found, id)).map(({ id }) => ({ start: id, end: id + 1 }));
  for (const [, items] of [...hunks].toSorted(([a], [b]) => b - a)) {
    const added = items.filter(({ edit }) => edit.adds);
    // A blank line or a brace in the tree could be anyone's.
    const worded = added.filter(({ run, index }) => hasWords(run, text, starts[index]!));
    const telling = worded.length > 0 ? worded : added;
    const [isAny, isWhole] = [telling.some(isIn), telling.every(isIn)];
    for (const item of added.length === 0 || isAny ? items : []) {
      const { edit, run, index } = item;
      if (!isIn(item) && !(isAny && (edit.adds ? isWhole : includes(holding, edit.id)))) continue;
      ids.push(idsOf(edit, run));
      settled.add(index);
    }
  }
  return union(ids);
}
