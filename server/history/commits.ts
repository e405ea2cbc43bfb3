import { Lines } from "../text/lines.ts";
import { includes, intersect, type Span, subtract, union } from "../text/span.ts";
import { type AnyEdit, editIds, type FileHistory, originOf } from "./file.ts";
import { follow } from "./follow.ts";
import type { Filter } from "./hunks.ts";
import { changesMode, type Side } from "./operation.ts";
import { idsOf, idsWhere, isPresent, linesOf, splitAt, startsOf } from "./weave.ts";

/** What a commit, or git's index, holds. */
export interface Tree {
  /** Nothing if it has no such file. */
  (path: string): { readonly text: Lines; readonly isExecutable: boolean } | undefined;
}

/**
 * The ids of the edits that a tree has taken in: it is as they left it, and the commit that they were made on was not.
 * It goes by text alone, so a rebase, an amend or a squash changes nothing.
 */
export function takenIn(file: FileHistory, filter: Filter, tree: Tree, treeOf: (commit?: string) => Tree): Span[] {
  const names = [file.path, ...file.entryEdits.flatMap(({ from }) => from?.path ?? []).toReversed()];
  const textIn = (each: Tree): Lines | undefined => names.map(each).find(Boolean)?.text;
  const text = textIn(tree);
  const edits = [...file.entryEdits, ...file.weave.runs.flatMap((run) => run.edits)].filter(filter);
  let holding: Span[] | undefined;
  const found = [...new Set(edits.map((edit) => originOf(file, edit).base))].flatMap((base) => {
    const isOnBase = (edit: AnyEdit): boolean => filter(edit) && originOf(file, edit).base === base;
    const [baseTree, own] = [treeOf(base), editIds(file, isOnBase)];
    const earlier = textIn(baseTree);
    const isSame = earlier && text ? earlier.sameBytes(text) : earlier === text;
    const entries = file.entryEdits.filter((edit) => {
      if (!isOnBase(edit)) return false;
      if (file.isOpaque) return !isSame;
      const shows = (each: Tree): boolean => showsEntry(each, edit.from, edit.to, file.path);
      return shows(tree) && !shows(baseTree);
    });
    const lines = isSame || !text ? [] : subtract((holding ??= holdingIn(file, text)), holdingIn(file, earlier));
    // The lines of a deleted file go with it.
    const deleted = entries.some(({ to }) => !to) && !file.side ? editIds(file, filter) : [];
    return [...intersect(lines, own), ...entries.map(({ id }) => ({ start: id, end: id + 1 })), ...deleted];
  });
  return withWhatTheyReplaced(file, filter, union(found), holding ?? []);
}

function showsEntry(tree: Tree, from: Side | undefined, to: Side | undefined, path: string): boolean {
  const now = to && (tree(to.path) ?? tree(path));
  if (changesMode({ from, to }) && from!.path === to!.path) return now?.isExecutable === Boolean(to!.mode! & 0o100);
  return (!to || now !== undefined) && !(from && tree(from.path));
}

function holdingIn({ weave }: FileHistory, text: Lines = Lines.EMPTY): Span[] {
  return idsWhere(follow(weave, text, Infinity), ({ adds }, run) => adds === isPresent(run));
}

/** An edit that is taken in settles the edits that it wrote over, and the removal of lines that git never had. */
function withWhatTheyReplaced(file: FileHistory, filter: Filter, found: Span[], holding: readonly Span[]): Span[] {
  if (found.length === 0) return found;
  const { runs, text } = splitAt(splitAt(file.weave, found), holding);
  const starts = startsOf(runs);
  const items = runs.flatMap((run, index) => run.edits.filter(filter).map((edit) => ({ run, index, edit })));
  const isWorded = ({ run, index }: (typeof items)[number]): boolean => {
    const lines = linesOf(run, text, starts[index]!);
    return Array.from({ length: lines.count }, (_, i) => lines.hasWords(i + 1)).includes(true);
  };
  const hunks = new Map<number, typeof items>();
  for (const item of items) if (hunks.get(item.edit.hunk)?.push(item) === undefined) hunks.set(item.edit.hunk, [item]);

  const settled = new Set<number>();
  const ids = file.entryEdits.filter(({ id }) => includes(found, id)).map(({ id }) => ({ start: id, end: id + 1 }));
  for (const own of [...hunks.values()].toSorted((a, b) => b[0]!.edit.hunk - a[0]!.edit.hunk)) {
    const isIn = ({ index, edit }: (typeof items)[number]): boolean => settled.has(index) || includes(found, edit.id);
    const added = own.filter(({ edit }) => edit.adds);
    // A blank line or a brace in the tree could be anyone's.
    const telling = added.some(isWorded) ? added.filter(isWorded) : added;
    if (added.length > 0 && !telling.some(isIn)) continue;
    const isWhole = added.length > 0 && telling.every(isIn);
    for (const item of own) {
      const { edit, run, index } = item;
      const goesAlong = edit.adds ? isWhole : added.length > 0 && includes(holding, edit.id);
      if (!isIn(item) && !goesAlong) continue;
      ids.push(idsOf(edit, run));
      settled.add(index);
    }
  }
  return union(ids);
}
