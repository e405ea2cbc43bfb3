import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import type { Plan } from "../text/plan.ts";
import { eventOf, type FileEvent, type Naming } from "./naming.ts";
import { type Act, changeId, changesMode, isAgents, type RecordedFile, type Side } from "./record.ts";
import { keep, takeBack } from "./weave/choose.ts";
import { type CommitRun, keepCommitted, setAsideAway } from "./weave/commits.ts";
import { type Stamp, withEdit } from "./weave/edit.ts";
import { follow } from "./weave/follow.ts";
import { hunksOf } from "./weave/hunks.ts";
import { isPresent, type Weave, weaveOf } from "./weave/weave.ts";

/** What the file's repository says. */
export interface Commits {
  /** Undefined if the file is not in the commit, or if that cannot be known. */
  textAt(commit: string, path: string): Lines | undefined;
  /** The commits up to `head` that keep what is in them, newest first. */
  keeping(head: string, path: string): readonly CommitRun[];
}

/** One file at one moment, with all that led to it. A deleted file keeps its last lines. */
export interface FileState {
  readonly weave: Weave;
  readonly naming: Naming;
  /** Its name, or the last that it had. */
  readonly path: string;
  /** The namings that agents gave it up to this step have been kept. */
  readonly keptAt: number;
  readonly head?: string;
  /** Its bytes are not known, so only what happened to it as a whole is. */
  readonly isOpaque: boolean;
  /** For each record that added or removed a BOM, whether there was one before. */
  readonly hadBom: ReadonlyMap<number, boolean>;
}

/** What the log says of one file, under all the names that it has had. */
export class FileHistory {
  /** As its last record left it. */
  state: FileState;
  /** Oldest first, with those that were taken back. */
  private readonly namings: Naming[];
  private readonly commits: Commits | undefined;
  /** Before a revert last brought it back, perhaps with older lines. */
  private textWhenDeleted: Lines | undefined;
  private view: { of: FileState; text: Lines; state: FileState } | undefined;

  constructor(path: string, side: Side | undefined, text: Lines, commits: Commits | undefined, isOpaque = false) {
    this.namings = [{ side }];
    this.commits = commits;
    this.state = { weave: weaveOf(text), naming: this.namings[0]!, path, keptAt: 0, isOpaque, hadBom: new Map() };
  }

  /** The file with this text and this commit checked out. Looking changes nothing, so typing costs nothing. */
  at(text: Lines, head?: string): FileState {
    const { view, state } = this;
    if (!this.wasLookedAt(head) || !view!.text.sameBytes(text))
      this.view = { of: state, text, state: this.advanced(text, head) };
    return this.view!.state;
  }

  /** All that it has had. */
  get names(): string[] {
    return [this.state.path, ...this.namings.flatMap(({ side }) => side?.path ?? [])];
  }

  wasLookedAt(head: string | undefined): boolean {
    return this.view?.of === this.state && this.view.state.head === head;
  }

  wasNamedBy(id: number | undefined): boolean {
    return id !== undefined && this.namings.some((naming) => naming.id === id);
  }

  hasHad(digest: string): boolean {
    for (let version: Weave["versions"] | undefined = this.state.weave.versions; version; version = version.earlier)
      if (version.digest === digest) return true;
    return false;
  }

  apply(act: Act, change: RecordedFile, plan: Plan, stamp: Stamp): void {
    const { from, to, head, choice } = change;
    const id = changeId(stamp.record, stamp.nextIndex++);
    this.state = this.advanced(from && this.state.naming.side ? plan.before : this.state.weave.text, head);
    if (act.kind === "keep") {
      const weave = keep(this.state.weave, choice?.hunks ?? []);
      this.state = { ...this.state, weave, keptAt: choice?.file ? this.lastStep : this.state.keptAt };
      return;
    }
    if (act.kind === "edit" && !to) this.keepIfAdopted();
    if (act.kind === "revert" && !from) this.textWhenDeleted = this.state.weave.text;
    const { hadBom } = this.state;
    this.state = {
      ...this.state,
      weave: this.rewoven(act, change, plan, stamp),
      hadBom:
        from && to && plan.before.bomLength !== plan.after.bomLength
          ? new Map(hadBom).set(stamp.record, plan.before.bomLength > 0)
          : hadBom,
    };
    const isReplaced = change.irreversible && act.kind === "edit";
    if (from?.path === to?.path && !changesMode(change) && !isReplaced) return;
    if (!isAgents(act)) {
      const before = this.namings.find((naming) => naming.id === (choice?.file ?? NaN))?.before;
      return before && before.side?.path === to?.path ? this.name(before) : this.rename(to);
    }
    const mark = { step: this.lastStep + 1, record: stamp.record, head };
    this.learnOf(from);
    this.name({ side: to, mark, id, newFolder: change.newFolder, isReplaced, before: this.state.naming });
  }

  /** For a change of name that no agent made. A name that comes back is the one that it was, with its author. */
  rename(side: Side | undefined): void {
    const alike = this.namings.filter((naming) => naming.side?.path === side?.path);
    const earlier = alike.findLast((naming) => !changesMode({ from: naming.side, to: side })) ?? alike.at(-1);
    this.name(earlier ?? { side, before: this.state.naming });
  }

  private get lastStep(): number {
    return this.namings.length;
  }

  private name(naming: Naming): void {
    this.namings.push(naming);
    this.state = { ...this.state, naming, path: naming.side?.path ?? this.state.path };
  }

  /** Only the record that takes a name away says what mode the file had under it. */
  private learnOf(side: Side | undefined): void {
    if (side) this.state = { ...this.state, naming: { ...this.state.naming, side } };
  }

  private rewoven(act: Act, { from, to, head, moves, choice }: RecordedFile, plan: Plan, stamp: Stamp): Weave {
    let { weave } = this.state;
    if (act.kind === "edit") {
      if (!to) return weave;
      const isOverDeleted = !from && weave.text.count > 0;
      return isOverDeleted
        ? withEdit(weave, planBetween(weave.text, plan.after), stamp, { head })
        : withEdit(weave, plan, stamp, { head, moves });
    }
    if ((act.kind === "revert" || act.kind === "undo") && choice) {
      const lens = act.takes ? new Set(act.takes) : "pending";
      weave = takeBack(weave, lens, choice.hunks, act.kind === "undo" ? { stamp, head } : undefined).weave;
    }
    if (!to) return act.kind === "restore" ? follow(weave, this.textWhenDeleted ?? weave.text) : weave;
    // An undo is the agent's even where the records that it takes back have been dropped.
    if (act.kind === "undo" && !weave.text.sameBytes(plan.after))
      return withEdit(weave, planBetween(weave.text, plan.after), stamp, { head });
    return follow(weave, plan.after, weave.text === plan.before ? plan.hunks : undefined);
  }

  /** A new file that the person has written in is theirs too, so deleting it does not just cancel its creation. */
  private keepIfAdopted(): void {
    const { weave, naming, keptAt } = this.state;
    if (eventOf(naming, "pending", keptAt)?.kind !== "create") return;
    if (!weave.strands.some((strand) => isPresent(strand) && strand.state!.mark?.record === undefined)) return;
    const chosen = hunksOf(weave, "pending").map(({ span }) => ({ span }));
    this.state = { ...this.state, weave: keep(weave, chosen), keptAt: this.lastStep };
  }

  private advanced(text: Lines, head: string | undefined): FileState {
    const { state } = this;
    const { commits } = this;
    if (head === undefined || !commits) return { ...state, weave: follow(state.weave, text), head };
    const textAt = (commit: string | undefined, path = state.path): Lines | undefined =>
      commit === undefined ? undefined : commits.textAt(commit, path);
    const runs = commits.keeping(head, state.path);
    const withKept = (weave: Weave): Weave => runs.reduce((kept, run) => keepCommitted(kept, run, textAt), weave);

    // The commit may have come before the person's changes, or after them.
    const settled = head === state.head ? state.weave : withKept(state.weave);
    let weave = follow(settled, text);
    if (weave.step !== settled.step) weave = withKept(weave);
    if (weave.step !== settled.step || head !== state.head) weave = setAsideAway(weave, head, textAt);

    const event = eventOf(state.naming, "pending", state.keptAt);
    const isCommitted = event && runs.some((run) => isEventIn(run, event, textAt));
    if (isCommitted && event.kind === "delete")
      weave = keep(
        weave,
        hunksOf(weave, "pending").map(({ span }) => ({ span })),
      );
    return { ...state, weave, head, keptAt: isCommitted ? this.lastStep : state.keptAt };
  }
}

function isEventIn(
  { tip, base, later }: CommitRun,
  { kind, was, mark }: FileEvent,
  textAt: (commit: string | undefined, path?: string) => Lines | undefined,
): boolean {
  if (mark.head === tip || later.has(mark.head)) return false;
  const earlier = base ?? mark.head;
  if (kind === "mode") return true;
  if (kind === "replace") return textAt(tip)?.sameBytes(textAt(earlier) ?? Lines.EMPTY) === false;
  const shows = (commit: string | undefined): boolean =>
    (kind === "delete" || textAt(commit) !== undefined) && !(was && textAt(commit, was.path));
  return shows(tip) && !shows(earlier);
}
