import fs from "node:fs";
import { Agents } from "../../store/agents.ts";
import { type Worktree, worktreeOf } from "../../store/worktree.ts";
import type { Answer, HookEvent, Speaker } from "./event.ts";
import type { Place } from "./place.ts";

/** Keeps the person's editor told of what the agent is doing, and gives the agent what the person has for it. */
export async function converse(event: HookEvent, place: Place, { decision }: Answer): Promise<Answer> {
  const { phase, name, agent, dialect, author } = event;
  const { conversation } = author;
  if (conversation === undefined || phase === "before" || (phase === "permission" && decision)) return {};
  const speaker = speakerOf(event, place);
  if (phase === "prompt") return agent ? {} : (await import("./turn.ts")).beginTurn(speaker);
  if (phase === "turnEnd" || phase === "interrupt" || phase === "conversationEnd")
    return agent ? {} : (await import("./turn.ts")).endTurn(speaker);

  const checkouts = speaker.worktrees.map((worktree) => new Agents(worktree));
  const [from, to] = phase === "permission" ? (["working", "waiting"] as const) : (["waiting", "working"] as const);
  for (const agents of checkouts) {
    const known = agents.get(conversation);
    if (known?.state === from) agents.put({ ...known, state: to });
  }
  const isHeard = !agent && dialect.stepEvents.includes(name);
  if (!isHeard || !checkouts.some((agents) => agents.isRinging(conversation))) return {};
  return (await import("./service.ts")).mailFor(speaker, "step");
}

export function speakerOf(event: HookEvent, place: Place): Speaker {
  const { root, worktree, conversation } = place;
  const { tops: worked = [], prompt } = conversation;
  // It may have gone to another worktree since its turn began.
  const tops = new Set(prompt && event.phase !== "prompt" ? [prompt.worktree.top, ...worked] : worked);
  const others = [...tops].filter((top) => top !== worktree.top && fs.existsSync(top));
  const worktrees: Worktree[] = [worktree, ...others.map((top) => worktreeOf(top, [top]))];
  return { event, root, worktrees, conversation, update: (values) => place.update(values) };
}
