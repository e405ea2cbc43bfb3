import type { BufferEdit, Delivery, Saving } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { type Action, type FileChange, isAgents } from "../../history/operation.ts";
import type { Draft } from "../../store/histories.ts";
import type { Commit } from "../../platform/atomic-write.ts";
import { setModeOf } from "../../platform/file-entries.ts";
import { about, aboutAsync, tryTo } from "../../platform/system-error.ts";
import { digestOf } from "../../text/digest.ts";
import { messageOf, type PartialFile, Refusal, type Warning } from "../../text/refusal.ts";
import type { Approval } from "./approval.ts";
import { type Change, changesContent, donorsOf, finalFileOf, pathOf } from "../change.ts";
import type { Context } from "../context.ts";
import { moveFile, stageOnDisk } from "./disk-steps.ts";
import { fileChangesOf } from "./file-changes.ts";
import { keepAlive, Locks } from "./locks.ts";
import { revertContent } from "./rollback.ts";
import { orElse } from "../../platform/debug-log.ts";

/** How far one change got. */
export interface Progress {
  readonly change: Change;
  status: PartialFile["status"];
  /** The file has its new name. */
  isMoved: boolean;
  /** Set if the buffer was saved already, as it must be before a rename. */
  saving?: Saving;
  /** The change as the log has it. */
  readonly logged: FileChange;
}

export interface Committed {
  /** In the order of committing. Only a lone change can end unconfirmed without a failure. */
  readonly files: readonly Progress[];
  /** `E_PARTIAL`: the batch failed, and could not be rolled back whole. */
  readonly failure?: Refusal;
  readonly warnings: readonly Warning[];
}

/** Makes a list of changes land, all or none. */
export class Committer {
  /** An editor has declined an attempt, because the person was typing. */
  wasOvertaken = false;
  private readonly context: Context;
  private readonly approvedElsewhere: true | undefined;
  private readonly locks = new Locks();
  private readonly action: Action | undefined;
  private draft: Draft | undefined;

  constructor(context: Context, action: Action | undefined, approval: Approval | undefined) {
    this.action = action;
    this.context = context;
    this.approvedElsewhere = approval?.isFromHost || undefined;
  }

  /** "outdated": a file changed since its snapshot, and nothing is written. */
  async commit(scope: Scope, unordered: readonly Change[]): Promise<Committed | "outdated"> {
    const { locks } = this;
    const changes = inCommitOrder(unordered);
    const steps =
      changes.filter(changesContent).length +
      changes.filter(({ moveTo, setMode }) => moveTo || setMode !== undefined).length;
    const logged = fileChangesOf(changes, locks.newFolders);
    const staged = await this.stage(changes, logged, steps);
    const files = changes.map((change, i): Progress => ({
      change,
      status: "unchanged",
      isMoved: false,
      logged: logged[i]!,
    }));
    let failure: unknown;
    try {
      const outcome = await this.deliverAll(scope, files, staged, steps === 1);
      if (outcome !== "outdated") return this.logged(files, steps);
    } catch (error) {
      failure = error;
    }

    await this.rollBack(scope, files);
    if (files.some(({ status }) => status !== "unchanged"))
      return this.logged(files, steps, partial(unordered, files, failure));
    if (failure !== undefined) throw failure;
    locks.discardTemporaries();
    return "outdated";
  }

  release(): void {
    this.locks.release();
    this.draft?.release();
    this.draft = undefined;
  }

  /** The way back is on disk before any file changes, and recovery finds it there should this process die. */
  private async stage(
    changes: readonly Change[],
    files: readonly FileChange[],
    steps: number,
  ): Promise<Map<Change, Commit>> {
    const { locks, context, action } = this;
    const writeDraft = async (): Promise<void> => {
      this.draft?.release();
      this.draft = action && steps > 0 ? context.histories.draft({ action, files }, { isBatch: steps > 1 }) : undefined;
      await this.draft?.flush();
    };
    if (steps !== 1) await writeDraft();
    await locks.take(changes, context.signal);
    // The usual edit's way back is synced together with its file.
    const syncing = Promise.all([this.stageFiles(changes), steps === 1 && writeDraft()]);
    // The seen rows will name the new text by its digest, and the processor is idle until the disk answers.
    if (steps === 1 && (context.forModel ?? context.isOneRun)) for (const { plan } of changes) digestOf(plan.after);
    return (await syncing)[0];
  }

  private async stageFiles(changes: readonly Change[]): Promise<Map<Change, Commit>> {
    const staged = new Map<Change, Commit>();
    // A read-only file stops agents, and not the person who takes their work back.
    const isForced = this.action !== undefined && !isAgents(this.action);
    for (const change of changes) {
      if (change.snapshot.source !== "disk" || !changesContent(change)) continue;
      const lock = this.locks.of(pathOf(change))!;
      staged.set(change, await aboutAsync(change.snapshot.file.shown, () => stageOnDisk(change, lock, isForced)));
      await keepAlive();
    }
    return staged;
  }

  /** While the locks are held, so that the records of one file are in the order of its changes. */
  private logged(files: readonly Progress[], steps: number, failure?: Refusal): Committed {
    const { action, context, draft } = this;
    const landed = files.flatMap(({ status, isMoved, logged, change }) =>
      status === "unchanged" ? [] : change.moveTo && !isMoved ? { ...logged, to: logged.from } : logged,
    );
    const problem = failure && action ? context.histories.append({ action, files: landed }) : draft?.publish();
    const warnings: Warning[] = [];
    if (steps > 1 && draft?.problem) {
      const message = `No journal could be kept, so a crash would have left this batch half done: ${draft.problem}`;
      warnings.push({ code: "W_NO_JOURNAL", message });
    }
    const { unlogged } = context.ownEdits;
    // An agent is told once, and again whenever a file is gone for good.
    if (problem && !(unlogged.has(context.caller) && isAgents(action!) && landed.every(({ to }) => to))) {
      const message = `The history cannot be written, so this cannot be reviewed or taken back: ${problem}`;
      warnings.push({ code: "W_NOT_LOGGED", message });
    }
    if (action && steps > 0) unlogged[problem ? "add" : "delete"](context.caller);
    return { files, failure, warnings };
  }

  private get options(): Pick<BufferEdit, "approvedElsewhere" | "verbatim"> {
    return { approvedElsewhere: this.approvedElsewhere, verbatim: !this.action || !isAgents(this.action) };
  }

  /** Renames come last, so every edit goes to the name that it was checked under. */
  private async deliverAll(
    scope: Scope,
    files: readonly Progress[],
    staged: ReadonlyMap<Change, Commit>,
    isOneStep: boolean,
  ): Promise<Delivery> {
    for (const progress of files) {
      const { change } = progress;
      if (!changesContent(change)) continue;
      this.context.signal.throwIfAborted();
      const { shown } = change.snapshot.file;
      const delivery = await aboutAsync(shown, () => this.deliver(change, staged.get(change), isOneStep));
      this.wasOvertaken ||= delivery === "overtaken";
      if (delivery === "outdated" || delivery === "overtaken") return "outdated";
      progress.status = delivery === "landed" ? "applied" : "unconfirmed";
      if (delivery === "unconfirmed" && !isOneStep) throw new Error(`The editor did not confirm the edit to ${shown}.`);
      await keepAlive();
    }
    for (const progress of files) {
      const { snapshot, plan, moveTo } = progress.change;
      if (!moveTo) continue;
      if (snapshot.source === "buffer" && plan.hunks.length > 0)
        progress.saving = await snapshot.editor.save(snapshot.file.real, plan, this.options);
      if (!(await aboutAsync(snapshot.file.shown, () => moveFile(scope, snapshot.file, moveTo)))) return "outdated";
      Object.assign(progress, { status: "applied", isMoved: true });
    }
    for (const progress of files.filter(({ change }) => change.setMode !== undefined)) {
      const { real, shown } = finalFileOf(progress.change);
      about(shown, () => setModeOf(real, progress.change.setMode!));
      progress.status = "applied";
    }
    return "landed";
  }

  private async deliver(
    { snapshot, plan }: Change,
    commit: Commit | undefined,
    isWholeCall: boolean,
  ): Promise<Delivery> {
    const { real } = snapshot.file;
    if (snapshot.source === "buffer") {
      const edit = { path: real, revision: snapshot.buffer.revision, plan, isWholeCall, ...this.options };
      return snapshot.editor.apply(edit, this.context.signal);
    }
    if (!commit?.()) return "outdated";
    this.context.disk.wrote(real, plan.after);
    return "landed";
  }

  private async rollBack(scope: Scope, files: readonly Progress[]): Promise<void> {
    const changes = files.map(({ change }) => change);
    const progressOf = new Map(files.map((progress) => [progress.change, progress]));
    for (const progress of files.toReversed()) {
      const { change } = progress;
      if (change.setMode !== undefined) tryTo(() => setModeOf(finalFileOf(change).real, progress.logged.from!.mode!));
      if (progress.isMoved)
        progress.isMoved = !(await moveFile(scope, change.moveTo!, change.snapshot.file).catch(orElse(false)));
      if (progress.status !== "applied" || progress.isMoved) continue;
      // Moved lines stay where they went unless the file that they left has them again.
      if (donorsOf(change, changes).some((donor) => progressOf.get(donor)!.status !== "unchanged")) continue;
      progress.status = changesContent(change)
        ? await revertContent(change, this.locks.of(pathOf(change)), this.options)
        : "unchanged";
      await keepAlive();
    }
  }
}

/** Files that receive lines go before those that lose them. Otherwise buffers go first, being likelier to refuse. */
function inCommitOrder(changes: readonly Change[]): Change[] {
  const ordered = new Set<Change>();
  const visited = new Set<Change>();
  const receivers = new Map<Change, Change[]>();
  for (const change of changes)
    for (const donor of donorsOf(change, changes)) receivers.set(donor, [...(receivers.get(donor) ?? []), change]);
  const visit = (change: Change): void => {
    if (visited.has(change)) return;
    visited.add(change);
    receivers.get(change)?.forEach(visit);
    ordered.add(change);
  };
  for (const source of ["buffer", "disk"]) changes.filter(({ snapshot }) => snapshot.source === source).forEach(visit);
  return [...ordered];
}

const HOLDS = {
  applied: "holds the edit",
  unchanged: "is unchanged",
  unconfirmed: "may or may not hold the edit",
  on_disk_only: "holds the edit on disk until its buffer, which does not, is saved",
};

function partial(changes: readonly Change[], progress: readonly Progress[], failure: unknown): Refusal {
  const byChange = new Map(progress.map((each) => [each.change, each]));
  const files = changes.map((change): PartialFile => {
    const { file, source } = change.snapshot;
    const { status, isMoved } = byChange.get(change)!;
    return { path: (isMoved ? change.moveTo! : file).shown, target: source, status };
  });
  const cause = failure === undefined ? "A file changed partway through the batch." : messageOf(failure);
  const holdings = files.map(({ path, status }) => `${path} ${HOLDS[status]}`).join("; ");
  return new Refusal(
    "E_PARTIAL",
    `${cause} The batch could not be rolled back whole: ${holdings}. Read these files before you go on.`,
    { files },
  );
}
