import path from "node:path";
import { newEdit } from "../apply/transaction.ts";
import type { Scope } from "../editors/scope.ts";
import { type FileChange, pathBefore } from "../history/record.ts";
import type { ChangeLog } from "../store/change-log.ts";
import { statOf } from "../platform/disk-file.ts";
import { isInside } from "../platform/paths.ts";
import { Copies } from "./copies.ts";
import { compare, type Difference, fileChangesOf } from "./differences.ts";
import type { Sighted } from "./watch.ts";

export interface Logged {
  readonly records: number[];
  /** As they are on disk now. */
  readonly changes: readonly FileChange[];
  readonly problem?: string;
}

/** Puts what a command or a host's edit tool changed into the log. */
export async function logSighted(log: ChangeLog, scope: Scope, sighted: Sighted): Promise<Logged> {
  const { watchFolder, since, isUncertain } = sighted;
  const copies = new Copies(path.join(watchFolder, "copies"));
  const allows = (real: string): boolean => !scope.rules.denies({ real, given: real });
  const comparing = { gitFolder: path.join(watchFolder, "git"), copies, allows };
  const comparisons = await Promise.all(sighted.checkouts.map(([before, after]) => compare(before, after, comparing)));
  const named = sighted.files.map(([real, found]) => ({
    path: real,
    old: copies.contentOf(found),
    now: copies.contentAt(real),
  }));

  const newFolderOf = (real: string): string | undefined => {
    const folder = path.dirname(real);
    const isInWatch = sighted.checkouts.every(([{ top }]) => !isInside(top, folder));
    return isInWatch && Number(statOf(folder)?.birthtimeMs ?? 0) >= since.time - CLOCK_SLACK_MS
      ? (newFolderOf(folder) ?? folder)
      : undefined;
  };
  const last = [
    ...comparisons.flatMap(({ stages }) => stages.at(-1)!),
    ...named.filter(({ path: real }) => allows(real)),
  ];
  const stages = [
    ...comparisons.flatMap(({ stages: all }) => all.slice(0, -1)),
    withoutLogged(last, log, since.record),
  ];

  const commits = comparisons.flatMap((each) => each.commits);
  let problem = commits.length > 0 ? log.append({ kind: "commit", commits }, []) : undefined;
  const records: number[] = [];
  const changes = stages.map((stage) => fileChangesOf(stage, newFolderOf));
  for (const files of changes.filter(({ length }) => length > 0)) {
    problem = log.append(
      { ...newEdit({ author: sighted.by }), isWatched: true, isUncertain: isUncertain || undefined },
      files,
    );
    records.push(log.lastId);
  }
  return { records, changes: changes.at(-1)!, problem };
}

/** The file system's clock ticks more coarsely than ours. */
const CLOCK_SLACK_MS = 10;

/** What our own tools, the person's reverts and their saves put on disk meanwhile is in the log already. */
function withoutLogged(differences: readonly Difference[], log: ChangeLog, since: number): Difference[] {
  if (differences.length === 0 || log.store!.newestFrom(since) === since) return [...differences];
  const later = log
    .records()
    .filter(
      ({ id, act }) => id > since && (act.kind === "look" ? act.isSave : act.kind !== "keep" && act.kind !== "comment"),
    );
  const byPath = new Map(differences.map((each) => [each.path, each]));
  for (const file of later
    .flatMap(({ files }) => files)
    .filter(({ target, from, to }) => target === "disk" || from?.path !== to?.path)) {
    const left = byPath.get(pathBefore(file));
    if (left && file.from && file.to?.path !== left.path) byPath.set(left.path, { ...left, old: undefined });
    const written = file.to && byPath.get(file.to.path);
    if (!written) continue;
    const { mode = written.old?.mode ?? written.now?.mode, linkTarget } = file.to;
    const lines = file.target === "disk" ? file.plan()?.after : written.now?.lines;
    byPath.set(written.path, {
      ...written,
      old: { mode: linkTarget === undefined ? mode : undefined, linkTarget, lines },
    });
  }
  return [...byPath.values()];
}
