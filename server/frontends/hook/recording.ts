import type { Difference } from "../../capture/differences.ts";
import { changesOthersCheckout } from "../../capture/evidence.ts";
import { fileChangesOf, withoutWrites } from "../../capture/file-changes.ts";
import type { Finding } from "../../capture/findings.ts";
import { followUp } from "../../capture/follow-up.ts";
import { logCommand, writesSince } from "../../capture/logging.ts";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import type { FileChange } from "../../history/operation.ts";
import { isInside } from "../../platform/paths.ts";
import { createService, type Service } from "../../requests/service.ts";
import { messageOf } from "../../text/refusal.ts";

// This is loaded only when a command or a rule has changed something.

export function serviceFor(root: string, { top }: Finding["worktree"]): Service {
  const workspace = new Workspace(isInside(top, root) ? [root] : [root, top]);
  return createService({ workspace, editors: new Discovery() });
}

/** `tell` brings the editors up to date, and gives what the model should know. It waits until the watch's lock is free. */
export function record(
  root: string,
  finding: Finding,
): { problem?: string; notices?: string[]; tell: () => Promise<string[]> } {
  const { worktree, since, saves } = finding;
  const hasFiles = finding.certain.length + finding.uncertain.length > 0;
  const known = [...(hasFiles ? writesSince(worktree, since) : []), ...saves].toSorted((a, b) => a.time - b.time);
  const changesOf = (differences: readonly Difference[]): FileChange[] =>
    fileChangesOf(differences.map((each) => withoutWrites(each, known)));
  const movedIn = new Set(finding.certain.filter(({ isMovedIn }) => isMovedIn).map(({ path }) => path));
  const mayBeCheckout = finding.git.length === 0 && changesOthersCheckout(finding.command);
  const isOthersText = ({ from, to }: FileChange): boolean => mayBeCheckout || (!from && movedIn.has(to!.path));
  const own = changesOf(finding.certain);
  const certain = own.filter((change) => !isOthersText(change));
  const uncertain = [...own.filter(isOthersText), ...changesOf(finding.uncertain)];
  const { state, tidy } = serviceFor(root, worktree);

  async function tell(): Promise<string[]> {
    if (certain.length + uncertain.length === 0) return [];
    return followUp(await state.openScope(), [...certain, ...uncertain]).finally(tidy);
  }
  try {
    return { notices: logCommand(state.histories, { ...finding, certain, uncertain }), tell };
  } catch (error) {
    return { problem: messageOf(error), tell };
  }
}
