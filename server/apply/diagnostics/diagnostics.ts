import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { addedProblems, type Renaming } from "../../code/language-servers/added-problems.ts";
import {
  checksumThere,
  Diagnose,
  type DiagnoseParams,
  type Diagnosis,
  editorFor,
  kindOf,
  mayShow,
  type Problem,
  type Report,
  SEVERITIES,
  type Severity,
} from "../../code/language-servers/calls.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { type FilePath, showPath } from "../../platform/paths.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { Plan } from "../../text/plan.ts";
import { callersOf, MOST_CALLERS } from "./callers.ts";
import { swallow } from "../../platform/debug-log.ts";

const MOST_ADDED = 10;
/** The editor stops waiting this much sooner, so that what it knows by then still reaches us. */
const WAY_BACK_MS = 50;
const RETRY_MS = 500;
/** The first retry waits this many times as long as the edit. A closed file is checked from its start each time. */
const FIRST_RETRY_FACTOR = 4;
const PROSE = /\.(?:md|txt|rst|adoc)$|(?:^|\/)[^.]*$/;

export interface Diagnostics {
  /** "checked" only if every server has answered for the text after the edit, in each changed file. */
  readonly status: "checked" | "pending";
  /** Errors, then warnings. */
  readonly added: readonly Diagnostic[];
  /** How many more were added than are listed. */
  readonly omitted?: number;
  /** What was checked. */
  readonly files: readonly string[];
  /** What was not, and why. */
  readonly unchecked?: readonly string[];
  /** More is still to come, and the caller's next reply will have it. */
  readonly mayFollow?: true;
}

export interface Diagnostic {
  readonly path: string;
  readonly line: number;
  readonly severity: Severity;
  readonly message: string;
  readonly source: string;
}

export interface PlannedFile {
  readonly file: FilePath;
  readonly plan: Plan;
}

/** How one server's view of one file has changed. */
interface Comparison {
  readonly path: string;
  readonly added: readonly Problem[];
  readonly isComplete: boolean;
  /** It was edited, or may use what was. */
  readonly isNeeded: boolean;
  readonly doubt?: string;
}

export type Collect = (landed: readonly PlannedFile[], how?: { isRetry: boolean }) => Promise<Diagnostics | undefined>;

/**
 * Takes the language servers' diagnostics before an edit, and gives the function that says afterwards what the edit
 * added. If the edit has landed already, it `isTooLate` for that, and only its own lines are blamed on it.
 * Neither throws, and together they wait no longer than `diagnosticsWaitMs`.
 */
export async function watchDiagnostics(
  scope: Scope,
  files: readonly PlannedFile[],
  renamings: readonly Renaming[],
  signal: AbortSignal,
  { isTooLate = false } = {},
): Promise<Collect | undefined> {
  const budget = scope.settings.diagnosticsWaitMs;
  const groups = new Map<Editor, Map<string, Plan>>();
  for (const { file, plan } of budget > 0 ? files : []) {
    const editor = editorFor(scope, file.real);
    if (editor) groups.set(editor, (groups.get(editor) ?? new Map<string, Plan>()).set(file.real, plan));
  }
  if (groups.size === 0) return undefined;

  const startedAt = performance.now();
  const callers = new Map<Editor, string[] | undefined>();
  const names = new Set<string>();
  for (const [editor, plans] of isTooLate ? [] : groups) {
    const found = await callersOf(scope, plans, signal).catch(swallow);
    callers.set(editor, found?.paths);
    for (const name of found?.names ?? []) names.add(name);
  }

  async function ask(
    editor: Editor,
    waitMs: number,
    how: Pick<DiagnoseParams, "since" | "isBaseline" | "isRetry">,
  ): Promise<Diagnosis | undefined> {
    const paths = [...groups.get(editor)!.keys()];
    const own = how.isRetry ? AbortSignal.timeout(waitMs) : signal;
    const asking = async (): Promise<Diagnosis | undefined> => {
      if ((await scope.editors.whyUnreachable(editor)) !== undefined) return undefined;
      const params = { paths, callers: callers.get(editor)?.slice(0, MOST_CALLERS), withOthers: true, ...how };
      return editor.call(Diagnose, { ...params, waitMs: Math.max(waitMs / 2, waitMs - WAY_BACK_MS) }, own);
    };
    const diagnosis = await within(waitMs, asking(), own).catch(swallow);
    return diagnosis === GAVE_UP ? undefined : diagnosis;
  }

  const baselines = isTooLate
    ? []
    : await Promise.all([...groups.keys()].map((editor) => ask(editor, budget / 2, { isBaseline: true })));
  const left = Math.max(budget / 2, budget - (performance.now() - startedAt));

  const waits = [left, FIRST_RETRY_FACTOR * budget];
  return async (landed, { isRetry } = { isRetry: false }) => {
    const waitMs = waits.shift() ?? RETRY_MS;
    const unchecked: string[] = [];
    for (const { file, plan } of landed) {
      const plans = [...groups.values()].find((each) => each.has(file.real));
      const { before } = plans?.get(file.real) ?? plan;
      // The baseline is of the text at the first attempt, and the person may have typed since.
      plans?.set(file.real, before.sameBytes(plan.before) ? plan : planBetween(before, plan.after));
    }
    const comparing = [...groups].map(async ([editor, plans], i) => {
      const after = await ask(editor, waitMs, { since: baselines[i]?.mark, isRetry });
      const failures = [...(baselines[i]?.failures ?? []), ...(after?.failures ?? [])];
      const { length } = callers.get(editor) ?? [];
      unchecked.push(
        ...failures,
        ...(callers.get(editor) ? [] : ["closed files that use what changed"]),
        ...(length > MOST_CALLERS && !after?.wholeProject?.length
          ? [`${length - MOST_CALLERS} more files that hold a changed name`]
          : []),
      );
      if (!after || failures.length > 0)
        return [...plans.keys()].map((path) => ({
          path,
          added: [],
          isComplete: false,
          isNeeded: true,
          doubt: failures[0],
        }));
      const isOnlyHolder = (path: string): boolean =>
        scope.editors.all.every((each) => each.openFiles().has(path) === (each === editor));
      return after.reports.map((report) => {
        const comparison = compare(scope, baselines[i], report, { plans, renamings, names }, isOnlyHolder);
        return {
          ...comparison,
          isNeeded: comparison.isNeeded || callers.get(editor)?.slice(0, MOST_CALLERS).includes(report.path) === true,
        };
      });
    });
    const comparisons = (await Promise.all(comparing)).flat().filter(({ path }) => mayShow(scope, path));
    const unasked = landed.filter(
      ({ file, plan }) =>
        plan.after.count > 0 && !PROSE.test(file.shown) && !comparisons.some(({ path }) => path === file.real),
    );
    if (unasked.length > 0)
      unchecked.push(
        `${[...new Set(unasked.map(({ file }) => kindOf(file.real)))].join(", ")} files, which no server has`,
      );
    return summarize(comparisons, unchecked, scope.rules.policy.roots[0]);
  };
}

function compare(
  scope: Scope,
  baseline: Diagnosis | undefined,
  { path, server, problems, certainFor, doubt }: Report,
  {
    plans,
    renamings,
    names,
  }: { plans: ReadonlyMap<string, Plan>; renamings: readonly Renaming[]; names: ReadonlySet<string> },
  isOnlyHolder: (path: string) => boolean,
): Comparison {
  const plan = plans.get(path);
  const now = (problems ?? []).filter(({ severity }) => severity === "error" || severity === "warning");
  const problemsIn = (file: string): readonly Problem[] | undefined =>
    (
      baseline?.reports.find((report) => report.path === file && report.server === server) ??
      (baseline?.wholeProject?.includes(server) ? { problems: [] } : undefined)
    )?.problems;
  // A new file may be a renamed one, whose problems are old.
  const before =
    plan?.before.count === 0
      ? [...plans].flatMap(([other, { after }]) => (after.count === 0 ? (problemsIn(other) ?? []) : []))
      : problemsIn(path);
  // With nothing to compare with, the edit is blamed only for its own lines, and those that use what it changed.
  const added = before
    ? addedProblems(before, now, plan?.hunks ?? [], renamings)
    : now.filter(
        ({ line, lineText }) =>
          plan?.hunks.some(({ after }) => after.start <= line && line < after.end) === true ||
          (!plan && lineText.split(/[^\p{ID_Continue}$]+/u).some((word) => names.has(word))),
      );
  // A formatter or the person may have gone on from the edit, but only in the buffer that took it.
  const isAfterEdit =
    !plan ||
    certainFor === checksumThere(scope, path, plan.after) ||
    (isOnlyHolder(path) && certainFor !== checksumThere(scope, path, plan.before));
  const isComplete = certainFor !== undefined && isAfterEdit && (before !== undefined || added.length === now.length);
  return { path, added, isComplete, isNeeded: plan !== undefined, doubt };
}

function summarize(
  comparisons: readonly Comparison[],
  notes: readonly string[],
  root: string | undefined,
): Diagnostics | undefined {
  if (comparisons.length === 0) return undefined;
  const inDoubt = new Set(comparisons.filter(({ isComplete }) => !isComplete).map(({ path }) => path));
  const checked = new Set(comparisons.map(({ path }) => path).filter((path) => !inDoubt.has(path)));
  const added = comparisons
    .flatMap(({ path, added: problems }) => problems.map((problem) => diagnosticOf(showPath(path, root), problem)))
    .toSorted(bySeverity);
  const open = comparisons.filter(({ isNeeded, isComplete }) => isNeeded && !isComplete);
  const isPending = checked.size === 0 || open.length > 0;
  const unchecked = [...new Set([...open.flatMap(({ doubt }) => doubt ?? []), ...notes])];
  return {
    status: isPending ? "pending" : "checked",
    added: added.slice(0, MOST_ADDED),
    ...(added.length > MOST_ADDED && { omitted: added.length - MOST_ADDED }),
    files: [...checked].map((path) => showPath(path, root)),
    ...(unchecked.length > 0 && { unchecked }),
    ...(open.some(({ doubt }) => !doubt) && { mayFollow: true }),
  };
}

export function diagnosticOf(path: string, { line, severity, message, source }: Problem): Diagnostic {
  return { path, line, severity, message, source };
}

export const bySeverity = (a: Diagnostic, b: Diagnostic): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
