import type { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import type { Change } from "./change.ts";
import type { Context } from "./context.ts";
import type { BatchResult } from "./results.ts";
import { transact } from "./transaction.ts";

/** How to take back what agents did to one file. */
export interface Reversion {
  readonly path: string;
  /** Runs again whenever the file moves on. It refuses if the lines are no longer the agent's. */
  readonly plan: (current: Lines) => Plan;
  readonly effect?: "create" | "remove";
  readonly moveTo?: string;
  /** For a file that comes back. */
  readonly mode?: number;
  readonly linkTarget?: string;
}

/** One guarded batch that asks no approval and enters nobody's history. To every agent it is someone else's change. */
export function revertForPerson(context: Context, reversions: readonly Reversion[]): Promise<BatchResult> {
  return transact(context, {
    paths: reversions.map(({ path }) => path),
    dryRun: false,
    byPerson: true,
    async draft(scope, files) {
      const changes: Change[] = [];
      for (const [i, { plan, effect }] of reversions.entries()) {
        const snapshot = await scope.snapshots.of(files[i]!, "change");
        changes.push({ snapshot, plan: plan(snapshot.lines), effect, guard: "seen", covered: [], warnings: [] });
      }
      return changes;
    },
  });
}
