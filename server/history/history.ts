import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { type Committed, FileHistory } from "./file-history.ts";
import { eventOf, isSameKind } from "./naming.ts";
import { type Act, type ChangeRecord, isAgents, pathBefore, type RecordedFile } from "./record.ts";

export interface Surroundings {
  /** Equal for two spellings of one file. */
  readonly keyOf: (path: string) => string;
  /** Files outside it are passed over, unless they come from inside. */
  readonly covers: (path: string) => boolean;
  readonly committed?: Committed;
}

/** The files of some records, taken in the order of the log. It knows nothing else, so every process gets the same. */
export class History {
  readonly files: FileHistory[] = [];
  /** The records whose texts could not be put together. What they did counts as the person's. */
  readonly unreadable: Set<number> = new Set();
  private readonly surroundings: Surroundings;
  private readonly living = new Map<string, FileHistory>();
  /** All the files that have had each name, the latest last. */
  private readonly bearers = new Map<string, Set<FileHistory>>();
  /** How often each editor has relayed each change. */
  private readonly relayed = new Map<string, Map<string, number>>();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  at(path: string): FileHistory | undefined {
    return this.living.get(this.surroundings.keyOf(path));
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
      if (!this.concerns(change) || this.isEcho(act, change)) continue;
      const plan = change.plan(this.at(pathBefore(change))?.state.weave.text);
      if (!plan) {
        this.unreadable.add(id);
        continue;
      }
      const file = this.fileOf(act, change, plan);
      this.tracking(file, () => file.apply(act, change, plan, stamp));
      touched.push(file);
    }
    return touched;
  }

  private concerns({ from, to }: RecordedFile): boolean {
    const { covers, keyOf } = this.surroundings;
    return [from, to].some((side) => side && (this.bearers.has(keyOf(side.path)) || covers(side.path)));
  }

  private isEcho(act: Act, { from, to, digests }: RecordedFile): boolean {
    if (!isAgents(act) || act.by.relay === undefined) return false;
    const key = [from?.path, to?.path, digests.before, digests.after].join("\0");
    const counts = this.relayed.get(key) ?? new Map<string, number>();
    const [most, own] = [Math.max(0, ...counts.values()), (counts.get(act.by.relay) ?? 0) + 1];
    this.relayed.set(key, counts.set(act.by.relay, own));
    return own <= most;
  }

  private fileOf(act: Act, { from, to, digests }: RecordedFile, plan: Plan): FileHistory {
    const path = (from ?? to)!.path;
    const gone = this.named(path).filter(({ state }) => !state.naming.side);
    const isDeletedByAgent = ({ state }: FileHistory): boolean => state.naming.mark !== undefined;
    let file: FileHistory | undefined;
    if (act.kind === "keep" && !to)
      file = gone.findLast(({ state }) => eventOf(state.naming, "pending", state.keptAt)?.kind === "delete");
    else if (from) {
      file = this.at(path) ?? gone.findLast(({ state }) => this.isSame(state.path, path));
      if (file && !file.state.naming.side) this.tracking(file, () => file!.rename(from));
    } else if (act.kind === "edit") {
      const last = gone.at(-1);
      const isAlike =
        last?.state.weave.text.bomLength === plan.after.bomLength &&
        isSameKind(last.state.naming.before?.side ?? to!, to!);
      file = isAlike && isDeletedByAgent(last) && this.isSame(last.state.path, path) ? last : undefined;
    } else {
      const likely = gone.filter((each) => isDeletedByAgent(each) === (act.kind !== "restore"));
      file = likely.findLast((each) => each.hasHad(digests.after)) ?? likely.at(-1) ?? gone.at(-1);
    }
    if (file) return file;

    const { committed = () => undefined } = this.surroundings;
    this.files.push((file = new FileHistory(path, from, from ? plan.before : Lines.EMPTY, committed)));
    this.tracking(file, () => {});
    return file;
  }

  /** Keeps the names up to date with what `work` does to the file. */
  private tracking(file: FileHistory, work: () => void): void {
    const { keyOf } = this.surroundings;
    if (this.living.get(keyOf(file.state.path)) === file) this.living.delete(keyOf(file.state.path));
    work();
    const key = keyOf(file.state.path);
    const bearers = this.bearers.get(key) ?? new Set();
    bearers.delete(file);
    this.bearers.set(key, bearers.add(file));
    if (!file.state.naming.side) return;
    // A name is taken only while it is free, so the person has deleted the file that had it.
    this.living.get(key)?.rename(undefined);
    this.living.set(key, file);
  }

  private isSame(one: string, other: string): boolean {
    return this.surroundings.keyOf(one) === this.surroundings.keyOf(other);
  }
}
