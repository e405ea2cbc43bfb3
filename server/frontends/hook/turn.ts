import { logPrompt } from "../../capture/logging.ts";
import { maskSecrets } from "../../config/secret-shapes.ts";
import type { Author } from "../../history/record.ts";
import { logFolder } from "../../platform/folders.ts";
import { Mailbox } from "../../store/mailbox.ts";
import type { Worktree } from "../../store/worktree.ts";

// What a prompt needs of the history. The hooks around tools start faster without it.

const PROMPT_LENGTH = 200;

/** Gives the person's comments that wait for this conversation. */
export async function beginTurn(
  root: string,
  worktree: Worktree,
  by: Author,
  prompt: string,
  startedAt: number,
): Promise<string[]> {
  const masked = maskSecrets(prompt.slice(0, 50 * PROMPT_LENGTH));
  logPrompt(worktree, by, Array.from(masked).slice(0, PROMPT_LENGTH).join(""));
  if (new Mailbox(logFolder()).letters().length === 0) return [];
  return (await import("./service.ts")).mailFor(root, by, startedAt);
}
