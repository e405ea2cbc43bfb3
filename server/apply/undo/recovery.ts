import fs from "node:fs";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import { type FileChange, pathBefore } from "../../history/operation.ts";
import { swallow } from "../../platform/debug-log.ts";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, hasLivingOwner, isAbandoned } from "../../platform/file-lock.ts";
import { showPath } from "../../platform/paths.ts";
import { errorCode } from "../../platform/system-error.ts";
import type { OperationLog } from "../../store/operation-log.ts";
import type { Warning } from "../../text/refusal.ts";
import { someOf } from "../../text/some-of.ts";
import type { Context } from "../context.ts";
import { clearLeftovers, landedPartOf, undoInterrupted } from "./interrupted.ts";

/**
 * Deals with the changes that died in this workspace, and says what each file holds. A batch is undone, never over later
 * work. A single step is whole or did not happen, so it only needs its id. With none, this costs a look at one folder.
 */
export async function recover(context: Context): Promise<Warning[]> {
  const orphans = context.histories.all.flatMap(({ log }) => orphansIn(log).map((file) => ({ log, file })));
  if (orphans.length === 0) return [];
  return context.mutex.run(["recovery\0"], async () => {
    const scope = await context.openScope();
    const warnings: Warning[] = [];
    for (const { log, file } of orphans) {
      const message = await recoverOne(context, scope, log, file);
      if (message) warnings.push({ code: "W_RECOVERED", message });
    }
    return warnings;
  });
}

/** The staged operations that never got an id. */
function orphansIn({ store }: OperationLog): string[] {
  try {
    const orphans = store.staged().filter((file) => !isUnderWay(file));
    if (orphans.length > 0) store.checkPrivate();
    return orphans;
  } catch (error) {
    return swallow(error) ?? [];
  }
}

/** A process id alone proves nothing, since sandboxes have their own. With a fresh heartbeat it spares a wait. */
function isUnderWay(file: string): boolean {
  const stats = statOf(file);
  if (!stats || isAbandoned(stats)) return false;
  try {
    return process.kill(Number.parseInt(path.basename(file), 10), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

async function recoverOne(
  context: Context,
  scope: Scope,
  log: OperationLog,
  file: string,
): Promise<string | undefined> {
  const stored = log.readFile(file);
  // No file is touched until the operation is whole.
  const isCutShort =
    stored === "damaged" && statOf(file)?.isFile() && fs.readFileSync(file, "utf8").split("\n").length < 3;
  if (typeof stored === "string" && !isCutShort)
    return stored === "dropped"
      ? undefined
      : `${file} is the journal of a batch that did not finish, but this release cannot read it. Update hashline-lsp, or delete it.`;
  const operation = typeof stored === "object" ? stored : undefined;
  if (operation && operation.worktree !== log.worktreeId) return undefined;
  const steps = operation ? log.decode(0, operation).files : [];
  const isHere = (step: FileChange): boolean => scope.rules.admits(pathBefore(step));
  if ((steps.length > 0 && !steps.some(isHere)) || (await hasLivingOwner(file))) return undefined;
  if (!steps.every(isHere))
    return "A batch was cut off by a crash, and some of its files are outside this workspace. Any request in its own workspace will undo it.";

  const lock = await FileLock.acquire(`${file}.lock`, context.signal);
  try {
    // A second name means that it is in the history, and that only the clearing up was cut off.
    const isOrphan = statOf(file)?.nlink === 1n;
    const outcome = isOrphan && operation?.isBatch ? await undoInterrupted(context, steps) : undefined;
    if (isOrphan && !outcome && steps[0] && (await hasLanded(scope, steps[0]))) log.store.publish(file);
    for (const step of outcome ? [] : steps) await clearLeftovers(step, context.signal);
    fs.rmSync(file, { force: true });
    return outcome && describe(steps.length, outcome, scope.rules.policy.roots[0]);
  } finally {
    lock.release();
  }
}

/** A file that has changed since may hold the edit as well, and the list shows it only if so. */
const hasLanded = (scope: Scope, step: FileChange): Promise<boolean> =>
  landedPartOf(scope, step).then(Boolean, () => true);

const MAX_NAMED = 10;

function describe(
  count: number,
  { undone, left }: { undone: string[]; left: string[] },
  root: string | undefined,
): string {
  const named = (paths: readonly string[]): string =>
    someOf(
      paths.map((real) => showPath(real, root)),
      MAX_NAMED,
    );
  return [
    `A batch of ${count} ${count === 1 ? "file" : "files"} was cut off by a crash.`,
    left.length > 0
      ? `Left alone, to spare later work or moved lines, and so perhaps holding the edit: ${named(left)}. Read them.`
      : "No file holds any of it now.",
    undone.length > 0 && `It has been undone in ${named(undone)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
