import { randomUUID } from "node:crypto";
import type { Scope } from "../editors/scope.ts";
import { type Action, type Edit, isAgents } from "../history/operation.ts";
import { removeEmptyTree } from "../platform/new-folders.ts";
import { resolvePath } from "../platform/paths.ts";
import { fileKey } from "../platform/same-file.ts";
import { Refusal } from "../text/refusal.ts";
import { notify } from "./write/notify.ts";
import { type Approval, askApproval, checkAsApproved, needsApproval, type Proposal } from "./write/approval.ts";
import { type Change, changesAnything } from "./change.ts";
import { checkChanges } from "./write/checks.ts";
import { Committer } from "./write/commit.ts";
import type { Context } from "./context.ts";
import { watchProblems } from "./diagnostics/problems.ts";
import { record } from "./write/record.ts";
import { renderPreview, renderResult } from "./reply/render.ts";
import type { BatchResult } from "./results.ts";
import { landedOf, saveAll } from "./write/save.ts";

export interface Transaction {
  /** The files that the call names. Calls that share one take turns. */
  readonly paths: readonly string[];
  readonly dryRun?: boolean;
  /** What the log is to call it. Only an agent's is checked and approved. */
  readonly action: Action | undefined;
  /** Validates the request against the scope's snapshots. It runs again whenever a file moves on. */
  draft(scope: Scope): Promise<Change[]>;
}

type Attempt =
  | { readonly kind: "proposal"; readonly proposal: Proposal }
  | {
      readonly kind: "done";
      readonly result: BatchResult;
      readonly problems?: () => Promise<BatchResult["diagnostics"]>;
    };

const MAX_ATTEMPTS = 20;

export const newEdit = ({ author }: Pick<Context, "author">): Edit => ({
  kind: "edit",
  by: author,
  editId: randomUUID().slice(0, 8),
});

/** The pipeline that every change takes: draft, checks, approval, commit, save, record, render. */
export function transact(context: Context, transaction: Transaction): Promise<BatchResult> {
  const work = takeTurns(context, transaction);
  return transaction.action?.kind === "edit" ? context.ownEdits.expect(context.caller, work) : work;
}

/** The person may take minutes and a language server seconds, so neither is waited for inside the turn. */
async function takeTurns(context: Context, transaction: Transaction): Promise<BatchResult> {
  const [root] = context.workspace.current().policy.roots;
  const keys = [...new Set(transaction.paths)].map((path) => fileKey(resolvePath(path, root).real));
  let approval: Approval | undefined;
  for (;;) {
    const outcome = await context.mutex.run(keys, () => attempt(context, transaction, approval));
    if (outcome.kind === "proposal") approval = await askApproval(context, outcome.proposal);
    else return outcome.problems ? { ...outcome.result, diagnostics: await outcome.problems() } : outcome.result;
  }
}

async function attempt(context: Context, transaction: Transaction, approval: Approval | undefined): Promise<Attempt> {
  const { action } = transaction;
  const byAgent = action !== undefined && isAgents(action);
  const committer = new Committer(context, action, approval);
  let watch: Awaited<ReturnType<typeof watchProblems>>;
  try {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      context.signal.throwIfAborted();
      const scope = await context.openScope();
      const changes = await transaction
        .draft(scope)
        .catch((error: unknown) => Promise.reject(committer.wasOvertaken ? asOvertaken(error) : error));
      if (approval) checkAsApproved(approval.changes, changes);
      const effective = changes.filter(changesAnything);
      if (byAgent) await checkChanges(context, scope, effective, { isEdit: action.kind === "edit" });

      if (transaction.dryRun) return { kind: "done", result: renderPreview(scope, changes) };
      if (!approval && byAgent && needsApproval(context, scope, effective))
        return { kind: "proposal", proposal: { scope, changes } };
      // Only once: the person may type again in less time than a language server takes.
      if (byAgent && count === 0) watch = await watchProblems(context, scope, effective);
      const committed = await committer.commit(scope, effective);
      if (committed === "outdated") continue;
      committer.release();

      const outcomes = await saveAll(committed, { verbatim: !byAgent });
      if (action) record(context, action, outcomes);
      const isUnrecorded = committed.warnings.some(({ code }) => code === "W_NOT_LOGGED");
      await notify(scope, landedOf(outcomes), !byAgent ? "person" : isUnrecorded ? "unrecorded edit" : "edit");
      if (committed.failure) throw committed.failure;
      for (const folder of new Set(effective.flatMap(({ leavesFolder }) => leavesFolder ?? [])))
        removeEmptyTree(folder);
      const result = renderResult(context, scope, { action, changes, outcomes, warnings: committed.warnings });
      return { kind: "done", result, problems: result.success ? watch?.bind(undefined, effective) : undefined };
    }
    throw new Refusal(
      committer.wasOvertaken ? "E_EDITOR_REFUSED" : "E_IO",
      `Something else changed the file during each of ${MAX_ATTEMPTS} attempts. Try again when that ends.`,
    );
  } finally {
    committer.release();
  }
}

function asOvertaken(error: unknown): unknown {
  if (!(error instanceof Refusal) || !/^E_(?:STALE|AMBIGUOUS|NO_MATCH|BAD_RANGE)/.test(error.code)) return error;
  return new Refusal("E_EDITOR_REFUSED", `The person typed just as the edit was sent. ${error.message}`, error.details);
}
