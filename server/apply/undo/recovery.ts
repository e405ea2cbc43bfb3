import fs from "node:fs";
import path from "node:path";
import type { Scope } from "../../editors/scope.ts";
import { isRename, pathBefore } from "../../history/record.ts";
import { parse } from "../../store/format.ts";
import { statOf } from "../../platform/disk-file.ts";
import { FileLock, hasLivingOwner, isAbandoned } from "../../platform/file-lock.ts";
import { privacyProblem, stateFolder } from "../../platform/folders.ts";
import { showPath } from "../../platform/paths.ts";
import { errorCode } from "../../platform/system-error.ts";
import type { Warning } from "../../text/refusal.ts";
import type { Context, State } from "../context.ts";
import { clearLeftovers, type CutOff, cutOffOf, landedPartOf, undoCutOff } from "./cut-off.ts";
import { JOURNAL_FORMAT, journalFolder, readJournal } from "./journal.ts";
import { swallow } from "../../platform/debug-log.ts";
import { someOf } from "../../text/some-of.ts";

/** A record that never got into the log, or an earlier release's journal. */
interface Orphan {
  readonly file: string;
  /** The file that its writer keeps touching. */
  readonly heartbeat: string;
}

/**
 * Deals with the changes that died in this workspace, and says what each file holds. A batch is undone, never over later
 * work. A single step is whole or did not happen, so it only needs logging. With none, this costs a look at two folders.
 */
export async function recover(context: Context): Promise<Warning[]> {
  const orphans = orphansOf(context);
  if (orphans.length === 0) return [];
  return context.mutex.run(["recovery\0"], async () => {
    const scope = await context.openScope();
    const warnings: Warning[] = [];
    for (const orphan of orphans) {
      const message = await recoverOne(context, scope, orphan);
      if (message) warnings.push({ code: "W_RECOVERED", message });
    }
    return warnings;
  });
}

function orphansOf({ log: { store } }: State): Orphan[] {
  if (!store) return [];
  // Anyone who could write in those folders could have files changed.
  const among = (folders: readonly string[], list: () => Orphan[]): Orphan[] => {
    try {
      const orphans = list().filter((orphan) => !isUnderWay(orphan));
      return orphans.length > 0 && folders.some((folder) => privacyProblem(folder)) ? [] : orphans;
    } catch (error) {
      swallow(error);
      return [];
    }
  };
  const journals = (): string[] => (fs.existsSync(journalFolder()) ? fs.readdirSync(journalFolder()) : []);
  return [
    ...among([stateFolder(), journalFolder()], () =>
      journals()
        .filter((name) => name.endsWith(".json"))
        .map((name) => ({
          file: path.join(journalFolder(), name),
          heartbeat: path.join(journalFolder(), `${name}.lock`),
        })),
    ),
    ...among([store.folder], () => store.staged().map((file) => ({ file, heartbeat: file }))),
  ];
}

/** A process id alone proves nothing, since sandboxes have their own. With a fresh heartbeat it spares a wait. */
function isUnderWay({ file, heartbeat }: Orphan): boolean {
  const stats = statOf(heartbeat);
  if (!stats || isAbandoned(stats)) return false;
  try {
    return process.kill(Number.parseInt(path.basename(file), 10), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

async function recoverOne(context: Context, scope: Scope, { file, heartbeat }: Orphan): Promise<string | undefined> {
  const isJournal = file !== heartbeat;
  const steps = isJournal ? readJournal(file) : readStaged(context, file);
  if (steps === "gone") return undefined;
  if (!steps) {
    const format = isJournal ? `format ${JOURNAL_FORMAT}` : "a form that this release can read";
    return `${file} is the journal of a batch that did not finish, but not in ${format}. Update hashline-lsp, or delete it.`;
  }
  const isHere = (step: CutOff): boolean => scope.rules.admits(pathBefore(step));
  if ((steps.length > 0 && !steps.some(isHere)) || (await hasLivingOwner(heartbeat))) return undefined;
  if (!steps.every(isHere))
    return "A batch was cut off by a crash, and some of its files are outside this workspace. Any request in its own workspace will undo it.";

  const lock = await FileLock.acquire(`${file}.lock`, context.signal);
  try {
    const stats = statOf(file);
    // A second name means that it is in the log, and that only the clearing up was cut off.
    const isLogged = !isJournal && stats?.nlink !== 1n;
    const isBatch = isJournal || steps.length > 1 || steps.some((step) => isRename(step) && step.editsText);
    const outcome = stats && !isLogged && isBatch ? await undoCutOff(context, steps) : undefined;
    if (stats && !isLogged && !isBatch && steps[0] && (await hasLanded(scope, steps[0])))
      context.log.store!.publish(file);
    for (const step of outcome ? [] : steps) await clearLeftovers(step, context.signal);
    fs.rmSync(file, { force: true });
    return outcome && describe(steps.length, outcome, scope.rules.policy.roots[0]);
  } finally {
    lock.release();
  }
}

function readStaged({ log }: Context, file: string): CutOff[] | "gone" | undefined {
  if (!statOf(file)) return "gone";
  const text = statOf(file)?.isFile() ? fs.readFileSync(file, "utf8") : "";
  // No file is touched until the record is whole.
  if (text.split("\n").length < 3) return [];
  const stored = parse(text);
  log.records();
  return typeof stored === "string" ? undefined : log.reading?.decode(0, stored).files.map(cutOffOf);
}

/** A file that has changed since may hold the edit as well, and the list shows it only if so. */
const hasLanded = (scope: Scope, step: CutOff): Promise<boolean> => landedPartOf(scope, step).then(Boolean, () => true);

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
