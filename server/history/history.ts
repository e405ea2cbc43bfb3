import { align } from "../text/align.ts";
import { digestOf } from "../text/digest.ts";
import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { lengthOf } from "../text/span.ts";
import { type Commits, FileHistory } from "./file-history.ts";
import { isSameKind } from "./naming.ts";
import { type Act, type ChangeRecord, pathBefore, type RecordedFile, type Side } from "./record.ts";

export interface Surroundings {
  /** Equal for two spellings of one file. */
  readonly keyOf: (path: string) => string;
  /** Files outside it are passed over, unless they come from inside. */
  readonly covers: (path: string) => boolean;
  readonly commits?: Commits;
  /** A file that is written in place of a deleted one stays another file, so that each step can be taken back as it was. */
  readonly keepsApart?: boolean;
}

/** The files of some records, taken in the order of the log. It knows nothing else, so every process gets the same. */
export class History {
  readonly files: FileHistory[] = [];
  /** The records whose texts could not be put together. What they did counts as the person's. */
  readonly unreadable: Set<number> = new Set();
  private readonly surroundings: Surroundings;
  /** All the files that have had each name, the latest last. */
  private readonly bearers = new Map<string, Set<FileHistory>>();
  /** For each file that a revert deleted, that revert's `action`. */
  private readonly removedBy = new Map<FileHistory, string>();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  /** Usually one. A stash or another branch can put a second file under the name, and the text tells which is there. */
  livingAt(path: string): FileHistory[] {
    return this.named(path).filter(
      ({ state }) => state.naming.side && !state.isOpaque && this.isSame(state.path, path),
    );
  }

  /** All the files that have had the name. */
  named(path: string): FileHistory[] {
    return [...(this.bearers.get(this.surroundings.keyOf(path)) ?? [])];
  }

  /** Gives the files that it touched. */
  add({ id, act, files }: ChangeRecord): FileHistory[] {
    const touched: FileHistory[] = [];
    let nextIndex = 0;
    for (const change of files) {
      const stamp = { record: id, nextIndex };
      nextIndex += change.changedLines + 1;
      if (!this.concerns(change)) continue;
      const plan = change.plan(this.livingAt(pathBefore(change)).at(-1)?.state.weave.text);
      if (!plan) {
        this.unreadable.add(id);
        continue;
      }
      const file = change.irreversible ? this.opaqueFileOf(change) : this.fileOf(act, change, plan);
      const { from, to } = change;
      // A name is taken only while it is free, so the person has deleted the file that had it.
      for (const other of to && to.path !== from?.path ? this.livingAt(to.path) : [])
        if (other !== file) other.rename(undefined);
      if (act.kind === "revert" && !to) this.removedBy.set(file, act.action);
      file.apply(act, change, plan, stamp);
      this.enter(file);
      touched.push(file);
    }
    return touched;
  }

  private concerns({ from, to }: RecordedFile): boolean {
    const { covers, keyOf } = this.surroundings;
    return [from, to].some((side) => side && (this.bearers.has(keyOf(side.path)) || covers(side.path)));
  }

  private fileOf(act: Act, { from, to, choice }: RecordedFile, plan: Plan): FileHistory {
    const path = (from ?? to)!.path;
    const gone = this.named(path).filter(({ state }) => !state.naming.side && !state.isOpaque);
    const goneFromHere = gone.filter(({ state }) => this.isSame(state.path, path));
    let file: FileHistory | undefined;
    if (from && (to || act.kind !== "keep")) {
      file = likeliest([...goneFromHere, ...this.livingAt(path)], plan.before);
      // What an agent did with the name stays as it is, since another file may have it only until a stash is popped.
      const { mark, side } = file?.state.naming ?? {};
      if (mark && (!side || isUnlike(file!, plan.before))) file = undefined;
      else if (file && !file.state.naming.side) file.rename(from);
    } else if (act.kind === "edit")
      file = goneFromHere.slice(-1).find((last) => !this.surroundings.keepsApart && continues(last, to!, plan.after));
    else if (act.kind === "restore") file = goneFromHere.find((each) => this.removedBy.get(each) === act.action);
    else file = gone.find((each) => each.wasNamedBy(choice?.file));
    return file ?? this.begin(new FileHistory(path, from, from ? plan.before : Lines.EMPTY, this.surroundings.commits));
  }

  /** What cannot be put back is apart from the edits that can, though both are of one file. */
  private opaqueFileOf(change: RecordedFile): FileHistory {
    const path = pathBefore(change);
    const known = this.named(path).findLast(({ state }) => state.isOpaque);
    return known ?? this.begin(new FileHistory(path, change.from, Lines.EMPTY, this.surroundings.commits, true));
  }

  private begin(file: FileHistory): FileHistory {
    this.files.push(file);
    this.enter(file);
    return file;
  }

  private enter(file: FileHistory): void {
    const key = this.surroundings.keyOf(file.state.path);
    const bearers = this.bearers.get(key) ?? new Set();
    bearers.delete(file);
    this.bearers.set(key, bearers.add(file));
  }

  private isSame(one: string, other: string): boolean {
    return this.surroundings.keyOf(one) === this.surroundings.keyOf(other);
  }
}

/** A file that an agent writes in place of one that it deleted is an edit of that one, if lines are all that differ. */
function continues({ state: { naming, weave } }: FileHistory, side: Side, text: Lines): boolean {
  return naming.mark !== undefined && weave.text.bomLength === text.bomLength && isSameKind(naming.before!.side!, side);
}

/** The file whose text this is, or else the one that it has most in common with. Of equals, the last. */
export function likeliest(files: readonly FileHistory[], text: Lines): FileHistory | undefined {
  if (files.length <= 1 || files.at(-1)!.state.weave.text.sameBytes(text)) return files.at(-1);
  const likeness = (file: FileHistory): number => {
    const shared = sharedLines(file, text);
    // A file that is gone must have most of the text, or it is chance.
    return file.state.naming.side || 2 * shared > text.count ? shared : -1;
  };
  const scores = files.map(likeness);
  return files[scores.lastIndexOf(Math.max(...scores))];
}

/** Hardly a line is the same, on either side. A few lines say too little. */
function isUnlike(file: FileHistory, text: Lines): boolean {
  const shorter = Math.min(file.state.weave.text.count, text.count);
  return shorter > 4 && 4 * sharedLines(file, text) < shorter;
}

function sharedLines(file: FileHistory, text: Lines): number {
  if (file.hasHad(digestOf(text))) return text.count;
  return align(file.state.weave.text, text).reduce((count, { after }) => count - lengthOf(after), text.count);
}
