import { randomUUID } from "node:crypto";
import path from "node:path";
import { openCommands } from "../../capture/watch-state.ts";
import type { LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { allOf, changesOf } from "../../history/changes.ts";
import { withClashes } from "../../history/clashes.ts";
import { type FileHistory, newFile } from "../../history/file.ts";
import { type Action, type Edit, isPending } from "../../history/operation.ts";
import { seenAs } from "../../history/settle.ts";
import { rewrite } from "../../history/weave.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Service } from "../../requests/service.ts";
import { worktreeOf } from "../../store/worktree.ts";
import type { Lines } from "../../text/lines.ts";
import { planBetween } from "../../text/plan-between.ts";
import type { Plan } from "../../text/plan.ts";
import { type Hunk, type Span, subtract, union } from "../../text/span.ts";

/** Gives the merging of buffers what it needs of the history, and stores there the agent's lines that lose to the person's. */
export function storeClashes({ sync }: LspEditor, { state }: Service, onStored: () => void): void {
  const append = (action: Action, real: string, plan: Plan): boolean => {
    const files = [{ from: { path: real }, to: { path: real }, plan, target: "buffer" as const }];
    return state.histories.append({ action, files }) === undefined;
  };

  /** A file's history as it would be with this text. */
  function seen(real: string, text: Lines, earlier?: FileHistory): FileHistory {
    const stored = state.histories.of(path.dirname(real));
    const [history, side] = [stored.catchUp(), { path: real }];
    const file = earlier ?? history.likeliest(history.at(real), text) ?? newFile(real, side, text);
    return seenAs(file, { side, text, worktree: stored.log.worktreeId, committed: () => undefined }, Infinity);
  }

  /** What git brought, or an agent only put back, is no change of an agent's, so the list cannot hold a clash with it. */
  function listableIn(real: string, plan: Plan): Hunk[] {
    const file = seen(real, plan.after, withClashes(seen(real, plan.before), plan, Infinity));
    const clashes = changesOf(file, isPending).filter(({ isClash }) => isClash);
    return plan.hunks.filter(({ after }) =>
      clashes.some(({ span }) => span.start <= after.end && after.start <= span.end),
    );
  }

  sync.runningCommand = (real): Edit | undefined => {
    const [open, ...others] = openCommands(worktreeOf(path.dirname(real))).toReversed();
    if (!open) return undefined;
    const { by, command, isBackground } = open;
    const isUncertain = isBackground || others.length > 0 || undefined;
    return { kind: "edit", by, command, editId: randomUUID().slice(0, 8), isWatched: true, isUncertain };
  };

  sync.onClash = (real, lost, unrecorded) => {
    const plan = planBetween(lost.after, lost.before);
    const listable = ((!unrecorded || append(unrecorded, real, lost)) && tryTo(() => listableIn(real, plan))) || [];
    const isStored = listable.length > 0 && append({ kind: "clash" }, real, plan);
    onStored();
    return isStored && listable.length === plan.hunks.length;
  };

  sync.withoutMissed = (real, disk, buffer) => {
    const onDisk = seen(real, disk);
    const ids = subtract(pendingIn(onDisk), pendingIn(seen(real, buffer)));
    return ids.length > 0 ? rewrite(onDisk.weave, { ids, typed: [] }, "before").plan.after : undefined;
  };
}

const pendingIn = (file: FileHistory): Span[] =>
  union(changesOf(file, isPending).flatMap((change) => allOf(change).ids));
