import { execFile } from "node:child_process";
import type { Dialect } from "./host.ts";

/** The prompt that wakes an agent. It holds none of the person's text: the hook adds that, as it does to any prompt. */
export const WAKE_PROMPT =
  "The person you work for has sent you a review from their editor. hashline attaches it here.";

const PATIENCE_MS = 10_000;

/** False if the host has no such command, or it failed. */
export function wakeByCommand(dialect: Dialect, conversation: string, cwd: string): Promise<boolean> {
  if (!dialect.wake) return Promise.resolve(false);
  const [program, ...args] = dialect.wake(conversation.slice(conversation.indexOf(":") + 1), WAKE_PROMPT);
  return new Promise((resolve) => {
    execFile(program!, args, { cwd, timeout: PATIENCE_MS, windowsHide: true }, (error) => resolve(!error)).stdin?.end();
  });
}
