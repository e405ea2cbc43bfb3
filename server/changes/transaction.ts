import { Refusal } from "../text/refusal.ts";
import { renderRow } from "../formats/rows.ts";
import { type FilePath, resolvePath } from "../platform/paths.ts";
import { checkWritable } from "../config/policy.ts";
import { checkNoNewSecret } from "../config/secrets.ts";
import { firstNewError } from "../syntax/new-errors.ts";
import { about, aboutAsync } from "../platform/system-error.ts";
import { askApproval, checkAsApproved, needsApproval } from "./approval.ts";
import { type Change, changesAnything } from "./change.ts";
import { Committer } from "./commit.ts";
import type { Context } from "./context.ts";
import { preview, report } from "./report.ts";
import type { BatchResult } from "./results.ts";
import type { Scope } from "../editors/scope.ts";

export interface Transaction {
  /** The files to change. */
  readonly paths: readonly string[];
  readonly dryRun: boolean;
  readonly byPerson?: boolean;
  /** Validates the request against the scope's snapshots. It runs again whenever a file moves on. */
  draft(scope: Scope, files: readonly FilePath[]): Promise<Change[]>;
}

interface Proposal {
  readonly scope: Scope;
  readonly changes: readonly Change[];
}

const MAX_ATTEMPTS = 20;

/** Every change takes this path: path rules, validation, scans, approval, validation again, commit. */
export async function transact(context: Context, transaction: Transaction): Promise<BatchResult> {
  const [root] = context.workspace.current().policy.roots;
  const keys = transaction.paths.map((path) => resolvePath(path, root).real);
  let approved: Proposal | undefined;
  for (;;) {
    const outcome = await context.mutex.run(keys, () => attempt(context, transaction, approved));
    if ("files" in outcome) return outcome;
    // Outside the turn: the person may take minutes.
    await askApproval(outcome.scope, outcome.changes, context.signal);
    approved = outcome;
  }
}

/** Gives the result, or a proposal that needs approval first. */
async function attempt(
  context: Context,
  transaction: Transaction,
  approved: Proposal | undefined,
): Promise<BatchResult | Proposal> {
  const committer = new Committer(context);
  try {
    for (let count = 0; count < MAX_ATTEMPTS; count++) {
      context.signal.throwIfAborted();
      const scope = await context.openScope();
      const files = transaction.paths.map((path) => scope.rules.locate(path));
      for (const file of files) about(file.shown, () => checkWritable(file));
      const changes = await transaction.draft(scope, files);
      if (approved) checkAsApproved(approved.changes, changes);
      const effective = changes.filter(changesAnything);
      for (const change of effective) await aboutAsync(change.snapshot.file.shown, () => scan(scope, change));

      if (transaction.dryRun) return preview(scope, changes);
      if (!approved && !transaction.byPerson && needsApproval(scope, effective)) return { scope, changes };
      const outcome = await committer.commit(effective);
      if (outcome === "outdated") continue;
      committer.release();
      return await report(context, scope, changes, outcome, transaction.byPerson);
    }
    throw new Refusal(
      "E_IO",
      `Something else changed the file during each of ${MAX_ATTEMPTS} attempts. Try again when that ends.`,
    );
  } finally {
    committer.release();
  }
}

async function scan(scope: Scope, { snapshot: { file }, plan, warnings }: Change): Promise<void> {
  if (scope.rules.scans(file)) await checkNoNewSecret(plan, file.real);

  const { syntaxCheck } = scope.settings;
  const line = syntaxCheck === "off" ? undefined : (await firstNewError(file.real, plan))?.line;
  if (line === undefined) return;
  const row = renderRow(plan.after, line, "anchored");
  if (syntaxCheck === "warn")
    warnings.push({ code: "W_SYNTAX", message: `The edit adds a syntax error, at or near ${row}` });
  else
    throw new Refusal(
      "E_SYNTAX",
      `The edit would add a syntax error, at or near this row of the result: ${row}\nCorrect the text and send it again with the same anchors.`,
    );
}
