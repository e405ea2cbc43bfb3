import type { FileHistory } from "../history/file-history.ts";
import { History } from "../history/history.ts";
import { type ChangeRecord, pathBefore } from "../history/record.ts";
import { Turns } from "../history/turns.ts";
import type { ChangeLog } from "../log/change-log.ts";
import { fileKey } from "../platform/same-file.ts";
import { CommittedTexts, type Wanted } from "./committed-texts.ts";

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
    // A keep that is taken back counts as never made, so all is worked out again without it.
    if (records !== this.records || key !== this.coverage?.key || records.slice(this.count).some(restoresKeep)) {
      this.history = new History({ keyOf: fileKey, covers, committed: this.committed.at });
      [this.records, this.coverage, this.count, this.touched] = [records, coverage, 0, "all"];
      [this.turns, this.restored] = [new Turns(), new Set()];
    }
    const added = records.slice(this.count);
    this.count = records.length;
    for (const { act } of added) if (act.kind === "restore") this.restored.add(act.action);
    this.committed.fetch(commitsBetween(added).filter(([, path]) => covers(path)));
    for (const record of added) {
      this.turns.add(record);
      if (record.act.kind === "keep" && this.restored.has(record.act.action)) continue;
      for (const file of this.history.add(record)) if (this.touched !== "all") this.touched.add(file);
    }
  }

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
