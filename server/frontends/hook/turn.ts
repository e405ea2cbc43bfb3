import { maskSecrets } from "../../config/secret-shapes.ts";
import type { Author } from "../../history/operation.ts";
import { branchOf, checkoutOf } from "../../platform/git.ts";
import { tryTo } from "../../platform/system-error.ts";
import { Mailbox } from "../../store/mailbox.ts";
import { OperationLog } from "../../store/operation-log.ts";
import type { Worktree } from "../../store/worktree.ts";

// What a prompt needs of the history. The hooks around tools start faster without it.

const LONGEST_PROMPT = 20_000;

/** Gives the person's comments that wait for this conversation. */
export async function beginTurn(
  root: string,
  worktree: Worktree,
  by: Author,
  typed: string,
  startedAt: number,
): Promise<string[]> {
  const prompt = maskSecrets(typed.slice(0, 2 * LONGEST_PROMPT))
    .slice(0, LONGEST_PROMPT)
    .toWellFormed();
  const action = { kind: "prompt", by, prompt, branch: branchOf(checkoutOf(root)) } as const;
  tryTo(() => new OperationLog(worktree).append({ action, files: [] }));
  if (new Mailbox(worktree).messages().length === 0) return [];
  return (await import("./service.ts")).mailFor(root, by, startedAt);
}
