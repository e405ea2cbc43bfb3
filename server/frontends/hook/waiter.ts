import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { optionsOfHost, pidOfHost } from "../../hosts/command-line.ts";
import { WAKE_PROMPT } from "../../hosts/wake.ts";
import { tryTo } from "../../platform/system-error.ts";
import { Agents, isRunning } from "../../store/agents.ts";
import type { Speaker } from "./event.ts";

/** A watch is only the quick way to hear the bell. Nothing tells of the host's end. */
const CHECK_MS = 500;

/**
 * Runs beside an idle host. Gives the prompt with which to wake it, once the person has sent something. Gives nothing
 * once the host or the conversation has ended, or a newer waiter has taken its place.
 */
export function waitForBell(
  { event: { author, host, phase }, worktrees }: Speaker,
  starter: number,
): Promise<string | undefined> {
  if (!host.hook.takesWaiter?.(optionsOfHost(host))) return Promise.resolve(undefined);
  const [conversation, token, pid] = [author.conversation!, randomUUID(), pidOfHost(host)];
  // If the host died while this process was starting, another has become its parent.
  const hasHost = (): boolean => isRunning(pid ?? process.ppid) && (!(starter > 1) || isRunning(starter));
  if (!hasHost()) return Promise.resolve(undefined);
  const checkouts = worktrees.map((worktree) => new Agents(worktree));
  for (const agents of checkouts) {
    if (phase !== "prompt" && !agents.get(conversation))
      agents.put({ conversation, host: host.name, state: "idle", pid });
    agents.setWaiter(conversation, token);
  }
  process.once("exit", () => {
    for (const agents of checkouts)
      if (agents.waiterOf(conversation) === token) agents.setWaiter(conversation, undefined);
  });
  return new Promise((resolve) => {
    const check = (): void => {
      const [own] = checkouts;
      if (!hasHost() || own!.waiterOf(conversation) !== token) return resolve(undefined);
      const { state, since = 0 } = own!.get(conversation) ?? {};
      // One that starts with a turn is there for that turn's end, should it fail or be interrupted.
      if (phase === "prompt" && since < performance.timeOrigin) return;
      if ((state !== "idle" && state !== "done") || !checkouts.some((agents) => agents.isRinging(conversation))) return;
      // Whatever becomes of the delivery, one send wakes the host once.
      for (const agents of checkouts) agents.silence(conversation);
      resolve(WAKE_PROMPT);
    };
    for (const { folder } of checkouts) tryTo(() => fs.watch(folder, check).on("error", () => {}));
    setInterval(check, CHECK_MS);
    check();
  });
}
