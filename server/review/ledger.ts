import type { AgentChange } from "../history/changes.ts";
import type { FileHistory } from "../history/file-history.ts";
import { History } from "../history/history.ts";
import { type ChangeRecord, pathBefore } from "../history/record.ts";
import { Turns } from "../history/turns.ts";
import type { ChangeLog } from "../store/change-log.ts";
import { fileKey } from "../platform/same-file.ts";
import { CommittedTexts, type Wanted } from "./committed-texts.ts";
import { KeepingCommits } from "./keeping-commits.ts";

/** The files that a ledger is about. The same key means the same files. */
export interface Coverage {
  readonly key: string;
  readonly covers: (path: string) => boolean;
}

/** The histories of some files and the turns, kept up with the log. */
export class Ledger {
  readonly committed: CommittedTexts = new CommittedTexts();
  history!: History;
  turns!: Turns;
  records: readonly ChangeRecord[] = [];
  /** How many of them it has taken in. */
  count = 0;
  /** The reverts and keeps that have been taken back, by their `action`. */
  restored: Set<string> = new Set();
  /** The records that may not be an agent's. */
  uncertain: Set<number> = new Set();
  private keeping = new KeepingCommits([]);
  private readonly log: ChangeLog;
  private coverage: Coverage | undefined;
  private touched: Set<FileHistory> | "all" = "all";

  constructor(log: ChangeLog) {
    this.log = log;
  }

  catchUp(coverage: Coverage = this.coverage!): void {
    const { key, covers } = coverage;
    const records = this.log.records();
    const restoresKeep = ({ act }: ChangeRecord): boolean =>
      act.kind === "restore" && records.some((each) => each.act.kind === "keep" && each.act.action === act.action);
    // A keep that is taken back counts as never made, and a commit may turn out to be an agent's.
    const changesPast = records
      .slice(this.count)
      .some((record) => restoresKeep(record) || record.act.kind === "commit");
    if (records !== this.records || key !== this.coverage?.key || changesPast || this.keeping.isOutdated) {
      const keeping = (this.keeping = new KeepingCommits(
        records.flatMap(({ act }) => (act.kind === "commit" ? act.commits : [])),
      ));
      const commits = { textAt: this.committed.at, keeping: keeping.upTo.bind(keeping) };
      this.history = new History({ keyOf: fileKey, covers, commits });
      [this.records, this.coverage, this.count, this.touched] = [records, coverage, 0, "all"];
      [this.turns, this.restored, this.uncertain] = [new Turns(), new Set(), new Set()];
    }
    const added = records.slice(this.count);
    this.count = records.length;
    for (const { id, act } of added) {
      if (act.kind === "restore") this.restored.add(act.action);
      if (act.kind === "edit" && act.isUncertain) this.uncertain.add(id);
      for (const record of act.kind === "confirm" ? act.records : []) this.uncertain.delete(record);
    }
    this.committed.fetch(commitsBetween(added).filter(([, path]) => covers(path)));
    for (const record of added) {
      this.turns.add(record);
      if (record.act.kind === "keep" && this.restored.has(record.act.action)) continue;
      for (const file of this.history.add(record)) if (this.touched !== "all") this.touched.add(file);
    }
  }

  isUncertain = ({ marks }: AgentChange): boolean => marks.some(({ record }) => this.uncertain.has(record!));

  /** The files that records have touched since this was last asked. */
  takeTouched(): ReadonlySet<FileHistory> | "all" {
    const { touched } = this;
    this.touched = new Set();
    return touched;
  }
}

/** The commits on both sides, wherever one was made between two records of a file. */
function commitsBetween(records: readonly ChangeRecord[]): Wanted[] {
  const heads = new Map<string, string>();
  const wanted: Wanted[] = [];
  for (const { head, ...file } of records.flatMap(({ files }) => files)) {
    const [path, earlier] = [pathBefore(file), heads.get(pathBefore(file))];
    if (head && earlier && head !== earlier) wanted.push([earlier, path], [head, path]);
    if (head) heads.set(path, head);
  }
  return wanted;
}
