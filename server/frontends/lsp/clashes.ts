import { randomUUID } from "node:crypto";
import path from "node:path";
import { openCommands } from "../../capture/watch-state.ts";
import type { LspEditor } from "../../editors/lsp/lsp-editor.ts";
import type { Action, Edit } from "../../history/operation.ts";
import type { Service } from "../../requests/service.ts";
import { worktreeOf } from "../../store/worktree.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { Plan } from "../../text/plan.ts";

/** Keeps in the history the agent's lines that lose to the person's. */
export function storeClashes({ sync }: LspEditor, { state }: Service, onStored: () => void): void {
  const append = (action: Action, real: string, plan: Plan): boolean => {
    const files = [{ from: { path: real }, to: { path: real }, plan, target: "buffer" as const }];
    return state.histories.append({ action, files }) === undefined;
  };

  sync.runningCommand = (real): Edit | undefined => {
    const [open, ...others] = openCommands(worktreeOf(path.dirname(real))).toReversed();
    if (!open) return undefined;
    const { by, command, isBackground } = open;
    const isUncertain = isBackground || others.length > 0 || undefined;
    return { kind: "edit", by, command, editId: randomUUID().slice(0, 8), isWatched: true, isUncertain };
  };

  sync.onClash = (real, lost, unrecorded) => {
    const isStored =
      (!unrecorded || append(unrecorded, real, lost)) &&
      append({ kind: "clash" }, real, planBetween(lost.after, lost.before));
    onStored();
    return isStored;
  };
}
