import { Lines } from "../text/lines.ts";
import { includes, type Span, through, union } from "../text/span.ts";
import type { Tree } from "./commits.ts";
import { type EntryEdit, type FileHistory, linkTargetOf, namesOf } from "./file.ts";
import { projected } from "./projection.ts";
import { changesMode } from "./operation.ts";
import { idsOf, idsWhere, isPresent, type LineRun, splitAt } from "./weave.ts";

/**
 * The ids of the edits that lead from what a tree has to the file as it is, reviewed or not. Lines go by their text
 * alone. A creation, a deletion or a mode `isSpent` if it was committed and undone, and is the person's when it recurs.
 */
export function editsBeyond(file: FileHistory, anyTree: Tree, isSpent: (edit: EntryEdit) => boolean): Span[] {
  const isLink = linkTargetOf(file) !== undefined;
  const tree: Tree = (path) => (!anyTree(path)?.isLink === !isLink ? anyTree(path) : undefined);
  const text = namesOf(file).map(tree).find(Boolean)?.text ?? Lines.EMPTY;
  const inTree = idsWhere(projected(file.weave, text), (_, run) => isPresent(run));
  const runs = withoutRivals(splitAt(file.weave, inTree).runs);

  const [ids, direct] = [[] as Span[], new Set<number>()];
  for (const run of runs) {
    const last = run.edits.at(-1)!;
    if (last.adds !== isPresent(run) || last.adds === includes(inTree, last.id)) continue;
    ids.push(idsOf(last, run));
    direct.add(last.hunk);
  }
  // Lines that came and went, or went and came back, are steps on the way if their hunks are.
  const involved = new Set(direct);
  const steps = runs.filter((run) => isPresent(run) === includes(inTree, run.edits[0]!.id));
  for (const run of steps.toSorted((a, b) => b.edits.at(-1)!.id - a.edits.at(-1)!.id)) {
    const last = run.edits.at(-1)!;
    const edits = run.edits.filter(({ adds }, i) => !isPresent(run) || !adds || i > 0);
    const isStep = last.adds === isPresent(run) ? edits.some(({ hunk }) => involved.has(hunk)) : direct.has(last.hunk);
    for (const edit of isStep ? edits : []) {
      ids.push(idsOf(edit, run));
      involved.add(edit.hunk);
    }
  }
  const entries = entryEditsBeyond(file, tree).filter((edit) => !isSpent(edit));
  return union([...ids, ...entries.map(({ id }) => ({ start: id, end: id + 1 }))]);
}

/** The runs that have edits in force. Where two branches replaced a line, that is the one whose new lines are here. */
function withoutRivals(all: readonly LineRun[]): LineRun[] {
  const runs = all
    .map((run) => ({ ...run, edits: run.edits.filter(({ dormant }) => !dormant) }))
    .filter(({ edits }) => edits.length > 0);
  const isAbsent = new Map<number, boolean>();
  const additions = runs.flatMap((run) => run.edits.flatMap((edit, i) => (edit.adds ? { run, edit, i } : [])));
  for (const { run, edit, i } of additions.toSorted((a, b) => b.edit.hunk - a.edit.hunk)) {
    const hasLeft = !isPresent(run) && run.edits.slice(i + 1).every(({ hunk }) => isAbsent.get(hunk));
    isAbsent.set(edit.hunk, hasLeft && (isAbsent.get(edit.hunk) ?? true));
  }
  return runs.map((run) => {
    const edits = run.edits.filter(({ adds, hunk }) => adds || !isAbsent.get(hunk));
    return edits.at(-1)?.adds === false ? { ...run, edits } : run;
  });
}

/** The file as a commit has it, without what the person's uncommitted lines did to the ending of its last line. */
export function withEndingsAsIn(file: FileHistory, tree: Tree): FileHistory {
  const text = namesOf(file).map(tree).find(Boolean)?.text;
  if (!text || text.count === 0) return file;
  const lastRun = text.finalNewline ? undefined : projected(file.weave, text).runs.findLast(isPresent);
  const lastId = lastRun?.edits[0] ? idsOf(lastRun.edits[0], lastRun).end - 1 : 0;
  const unended = file.weave.runs.filter(({ lines, edits }) => lines && !lines.finalNewline && edits.length > 0);
  const twins = unended.flatMap((run) => {
    const [removal, lines] = [run.edits.at(-1)!, run.lines!];
    // To add a line below one that has no ending is to replace that one by its twin.
    const twin = file.weave.runs.find(({ edits }) => edits.some(({ hunk, adds }) => adds && hunk === removal.hunk));
    if (removal.adds || !twin?.lines?.sameContent(1, lines, lines.count) || twin.edits.length > 1) return [];
    return [idsOf(removal, run).end - 1, twin.edits[0]!.id];
  });
  const spans = union([lastId, ...twins].map((id) => through(id, id)));
  const runs = splitAt(file.weave, spans).runs.map((run) => {
    const edits = run.edits.filter(({ id }) => !twins.includes(id));
    const isLast = run.lines && run.edits[0]?.id === lastId;
    return { ...run, edits, lines: isLast ? Lines.ofPiece(text.raw(through(text.count, text.count))) : run.lines };
  });
  return { ...file, weave: { ...file.weave, runs } };
}

function entryEditsBeyond({ path, side, entryEdits, isOpaque }: FileHistory, tree: Tree): EntryEdit[] {
  const edits = entryEdits.filter(({ dormant }) => !dormant);
  const [last, there] = [edits.at(-1), tree(path)];
  if (!last || last.to?.path !== side?.path) return [];
  if (!there) {
    const first = edits.findLastIndex(({ from }) => !from || tree(from.path));
    return first < 0 ? [] : edits.slice(first);
  }
  if (!side || isOpaque) return [last];
  const chmod = edits.findLast(changesMode);
  return chmod && there.isExecutable !== Boolean(chmod.to!.mode! & 0o100) ? [chmod] : [];
}
