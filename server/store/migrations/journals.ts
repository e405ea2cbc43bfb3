import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { FileChange } from "../../history/operation.ts";
import { swallow } from "../../platform/debug-log.ts";
import { statOf } from "../../platform/disk-file.ts";
import { hasLivingOwner } from "../../platform/file-lock.ts";
import { privacyProblem, stateFolder } from "../../platform/folders.ts";
import { isInside } from "../../platform/paths.ts";
import { namesIn } from "../../platform/same-file.ts";
import { tryTo } from "../../platform/system-error.ts";
import { Lines } from "../../text/lines.ts";
import { type Plan, planNothing, planSplices } from "../../text/plan.ts";
import { OperationLog } from "../operation-log.ts";
import { worktreeOf } from "../worktree.ts";
import { journalFolder } from "./due.ts";
import { isProject } from "./places.ts";
import { stageAsInterrupted } from "./records.ts";

/** One file of a journal, in the order of writing. */
interface Step extends Pick<FileChange, "target" | "newFolder" | "donors"> {
  readonly path: string;
  readonly moveTo?: string;
  readonly mode?: number;
  readonly linkTarget?: string;
  /** Digests of the content. Null where there is no file. */
  readonly before: string | null;
  readonly after: string | null;
  /** What turns the one back into the other: spans of the new text, and their old bytes in base64. */
  readonly splices: readonly { readonly start: number; readonly end: number; readonly old: string }[];
  readonly hadBom: boolean;
}

/** Turns each journal of a batch that died into a staged operation. One whose project is not there stays. */
export async function importJournals(here: readonly string[]): Promise<void> {
  const folder = journalFolder();
  if (!fs.existsSync(folder) || privacyProblem(stateFolder()) || privacyProblem(folder)) return;
  for (const name of namesIn(folder).filter((each) => each.endsWith(".json"))) {
    const file = path.join(folder, name);
    if (await hasLivingOwner(`${file}.lock`)) continue;
    const steps = stepsIn(file);
    const worktrees = steps.map((step) => worktreeOf(path.dirname(step.path), here));
    if (!worktrees.every((each) => isProject(each) || here.some((root) => isInside(each.top, root)))) continue;
    for (const worktree of new Map(worktrees.map((each) => [each.top, each])).values()) {
      const files = steps.filter((_, i) => worktrees[i]!.top === worktree.top).map(changeOf);
      stageAsInterrupted(new OperationLog(worktree), name, { action: { kind: "observe" }, files }, true);
    }
    fs.rmSync(file);
  }
  if (!namesIn(folder).some((name) => name.endsWith(".json"))) tryTo(() => fs.rmSync(folder, { recursive: true }));
}

/** No file was touched until the journal was whole. */
function stepsIn(file: string): Step[] {
  try {
    return JSON.parse(fs.readFileSync(file, "utf8")).steps;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return [];
  }
}

/** A journal has only the way back, so the texts come from the file. If that holds neither, recovery leaves it alone. */
function changeOf(step: Step): FileChange {
  const { before, after, mode, linkTarget, target, newFolder, donors } = step;
  const digestOf = ({ bytes }: Lines): string =>
    createHash("sha256")
      .update(linkTarget === undefined ? bytes : `link\0${linkTarget}`)
      .digest("base64url");
  const found = [step.path, step.moveTo ?? step.path].find((real) => statOf(real)?.isFile());
  const now = found ? Lines.ofFile(fs.readFileSync(found)) : Lines.EMPTY;
  const back = digestOf(now) === before ? planNothing(now) : planBack(step, now);
  const isKnown =
    back &&
    (before === null || digestOf(back.after) === before) &&
    (after === null || [before, after].includes(digestOf(now)));
  const hunks = back?.hunks.map((hunk) => ({ before: hunk.after, after: hunk.before })) ?? [];
  return {
    from: before === null ? undefined : { path: step.path, mode, linkTarget },
    to: after === null ? undefined : { path: step.moveTo ?? step.path, mode, linkTarget },
    target,
    newFolder,
    donors,
    ...(isKnown
      ? { plan: { before: back.after, after: now, hunks } }
      : { plan: planNothing(Lines.EMPTY), irreversible: true }),
  };
}

function planBack({ splices, hadBom }: Step, now: Lines): Plan | undefined {
  try {
    const own = splices.map(({ old, ...span }) => ({ span, bytes: Buffer.from(old, "base64") }));
    return planSplices(now, own, hadBom);
  } catch (error) {
    return swallow(error);
  }
}
