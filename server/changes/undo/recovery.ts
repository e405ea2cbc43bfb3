import fs from "node:fs";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import { exists } from "../../editors/snapshots.ts";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, hasLivingOwner, isAbandoned } from "../../platform/file-lock.ts";
import { privacyProblem, stateFolder } from "../../platform/folders.ts";
import { removeEmptyFolders } from "../../platform/new-folders.ts";
import { showPath } from "../../platform/paths.ts";
import { errorCode } from "../../platform/system-error.ts";
import type { Lines } from "../../text/lines.ts";
import { type Plan, planSplices, planWhole } from "../../text/plan.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import type { Context } from "../context.ts";
import { digestOf, JOURNAL_FORMAT, journalFolder, journalSchema, type JournalStep } from "../commit/journal.ts";
import { locateEntry } from "../draft/locate.ts";
import { revertForPerson } from "./revert-for-person.ts";

/** The journals whose batches may have died. With none, which is nearly always, this costs one look at a folder. */
export function orphanedJournals(): string[] {
  try {
    const folder = journalFolder();
    if (!statOf(folder)) return [];
    const names = fs
      .readdirSync(folder)
      .filter((name) => name.endsWith(".json") && !isUnderWay(path.join(folder, name)));
    // Anyone who could write there could have files changed.
    const isPrivate = names.length > 0 && !privacyProblem(stateFolder()) && !privacyProblem(folder);
    return isPrivate ? names.map((name) => path.join(folder, name)) : [];
  } catch {
    return [];
  }
}

/** Undoes the batches that died in this workspace, never over later work, and says what each file holds. */
export async function recover(context: Context, journals: readonly string[]): Promise<Warning[]> {
  const scope = await context.openScope();
  const warnings: Warning[] = [];
  for (const file of journals) {
    const message = await recoverOne(context, scope, file);
    if (message) warnings.push({ code: "W_RECOVERED", message });
  }
  return warnings;
}

/** A process id alone proves nothing, since sandboxes have their own. With a fresh heartbeat it spares a wait. */
function isUnderWay(journal: string): boolean {
  const lock = statOf(`${journal}.lock`);
  if (!lock || isAbandoned(lock)) return false;
  try {
    return process.kill(Number.parseInt(path.basename(journal), 10), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

async function recoverOne(context: Context, scope: Scope, file: string): Promise<string | undefined> {
  const steps = readSteps(file);
  if (steps === "gone") return undefined;
  if (!steps)
    return `${file} is the journal of a batch that did not finish, but not in format ${JOURNAL_FORMAT}. Update hashline-lsp, or delete it.`;
  const isHere = ({ path: real }: JournalStep): boolean => scope.rules.admits(real);
  if (!steps.some(isHere) || (await hasLivingOwner(`${file}.lock`))) return undefined;
  if (!steps.every(isHere))
    return "A batch was cut off by a crash, and some of its files are outside this workspace. Any request in its own workspace will undo it.";

  const lock = await FileLock.acquire(`${file}.lock`, context.signal);
  try {
    if (!statOf(file)) return undefined;
    const { undone, left } = await undoSteps(context, steps);
    fs.rmSync(file);
    const named = (paths: readonly string[]): string =>
      list(paths.map((real) => showPath(real, scope.rules.policy.roots[0])));
    return [
      `A batch of ${steps.length} ${steps.length === 1 ? "file" : "files"} was cut off by a crash.`,
      left.length > 0
        ? `Left alone, to spare later work or moved lines, and so perhaps holding the edit: ${named(left)}. Read them.`
        : "No file holds any of it now.",
      undone.length > 0 && `It has been undone in ${named(undone)}.`,
    ]
      .filter(Boolean)
      .join(" ");
  } finally {
    lock.release();
  }
}

function readSteps(file: string): JournalStep[] | "gone" | undefined {
  try {
    return journalSchema.parse(JSON.parse(fs.readFileSync(file, "utf8"))).steps;
  } catch (error) {
    return errorCode(error) === "ENOENT" ? "gone" : undefined;
  }
}

/** One file at a time, each judged by what it holds now, so a crash in here is recovered from the same way. */
async function undoSteps(
  context: Context,
  steps: readonly JournalStep[],
): Promise<{ undone: string[]; left: string[] }> {
  const [undone, left] = [new Set<string>(), new Set<string>()];
  for (const step of steps.toReversed()) {
    try {
      // Moved lines stay where they went unless the file that they left has them again.
      const mustStay = step.donors.some((donor) => left.has(donor));
      if (await undoStep(context, step, mustStay)) undone.add(step.path);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      left.add(step.moveTo && !statOf(step.path) ? step.moveTo : step.path).add(step.path);
    }
    for (const lock of step.locks) (await FileLock.acquire(lock, context.signal).catch(() => undefined))?.release();
    if (step.newFolder) removeEmptyFolders(step.moveTo ?? step.path, step.newFolder);
  }
  return { undone: [...undone].toReversed(), left: [...left].toReversed() };
}

/** Returns whether there was anything to undo, and refuses if the file holds later work. */
async function undoStep(context: Context, step: JournalStep, mustStay: boolean): Promise<boolean> {
  const { path: real, moveTo, before, after, mode, linkTarget } = step;
  const wasMoved = moveTo !== undefined && !statOf(real) && statOf(moveTo) !== undefined;
  const digest = await digestNow(await context.openScope(), wasMoved ? moveTo : real, step);
  if (digest === before && !wasMoved) return false;
  const expect = (lines: Lines, expected: string | null): Lines => {
    if (!mustStay && (expected === null || digestOf(lines, linkTarget) === expected)) return lines;
    throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");
  };
  if (digest !== before && digest !== after) throw new Refusal("E_STALE_ANCHOR", "The file has changed since.");

  const onDisk = step.target === "disk";
  const stay = (lines: Lines): Plan => ({ ...planWhole(expect(lines, digest), lines), hunks: [] });
  if (wasMoved) await revertForPerson(context, [{ path: moveTo, moveTo: real, plan: stay, onDisk }]);
  if (digest === before) return true;
  const splices = step.splices.map(({ old, ...span }) => ({ span, bytes: Buffer.from(old, "base64") }));
  const plan = (lines: Lines): Plan => planSplices(expect(lines, after), splices, step.hadBom);
  const effect = after === null ? "create" : before === null ? "remove" : undefined;
  const { success } = await revertForPerson(context, [{ path: real, plan, effect, mode, linkTarget, onDisk }]);
  if (success) return true;
  throw new Refusal("E_EDITOR_BUSY", "The editor did not confirm it.");
}

async function digestNow(scope: Scope, real: string, { target, linkTarget }: JournalStep): Promise<string | null> {
  const found = await scope.snapshots.of(locateEntry(scope, real, { isLink: linkTarget !== undefined }), "check");
  const snapshot = target === "disk" ? scope.snapshots.onDisk(found, "") : found;
  return exists(snapshot)
    ? digestOf(snapshot.lines, snapshot.source === "disk" ? snapshot.linkTarget : undefined)
    : null;
}

const MAX_NAMED = 10;

const list = (names: readonly string[]): string =>
  names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "");
