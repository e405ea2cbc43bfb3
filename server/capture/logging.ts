import { newEdit } from "../apply/transaction.ts";
import type { Author, FileChange } from "../history/record.ts";
import { logFolder } from "../platform/folders.ts";
import { ChangeLog } from "../store/change-log.ts";
import { Store } from "../store/store.ts";
import type { Worktree } from "../store/worktree.ts";
import type { KnownWrite } from "./file-changes.ts";
import type { Finding } from "./findings.ts";

// All that the watch has to do with the history.

/** What a command or a host's edit tool did to one worktree, whatever git had to do with it. */
export interface CommandChanges extends Pick<Finding, "by" | "command" | "worktree" | "git"> {
  readonly certain: readonly FileChange[];
  readonly uncertain: readonly FileChange[];
}

const logOf = ({ top }: Worktree): ChangeLog => {
  const roots = [top];
  return new ChangeLog(new Store(logFolder()), () => roots);
};

/** Gives the reason if it could not be stored. */
export function logCommand({ by, worktree, certain, uncertain }: CommandChanges): string | undefined {
  const log = logOf(worktree);
  const problems = [certain, uncertain].map((files) => {
    const isUncertain = files === uncertain || undefined;
    return files.length > 0 && log.append({ ...newEdit({ author: by }), isWatched: true, isUncertain }, files);
  });
  return problems.find((problem) => typeof problem === "string");
}

export function logPrompt(worktree: Worktree, by: Author, prompt: string): void {
  logOf(worktree).append({ kind: "prompt", by, project: worktree.top, prompt }, []);
}

/** What our own tools, reverts and the hosts' edit tools have put on disk from this date on, oldest first. */
export function writesSince(worktree: Worktree, date: number): KnownWrite[] {
  const records = logOf(worktree)
    .records()
    .filter(({ time, act }) => time >= date && ["edit", "undo", "revert", "restore"].includes(act.kind));
  return records.flatMap(({ time, files }) =>
    files.flatMap(({ from, to, target, plan }): KnownWrite[] => {
      const isMoved = from && from.path !== to?.path;
      if (target !== "disk" && !isMoved) return [];
      const texts = plan();
      const after =
        to?.linkTarget === undefined
          ? { mode: to?.mode === undefined ? undefined : 0o100000 | to.mode, bytes: texts?.after.bytes }
          : { mode: 0o120777, bytes: Buffer.from(to.linkTarget) };
      return [
        ...(isMoved ? [{ path: from.path, time, after: undefined }] : []),
        ...(to ? [{ path: to.path, time, before: from && texts?.before.bytes, after }] : []),
      ];
    }),
  );
}
