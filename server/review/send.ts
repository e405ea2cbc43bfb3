import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { findSelection } from "../code/language-servers/inspection.ts";
import type { Author } from "../history/operation.ts";
import { hostNamed } from "../hosts/table.ts";
import { wakeByCommand } from "../hosts/wake.ts";
import { swallow } from "../platform/debug-log.ts";
import { type Agent, Agents } from "../store/agents.ts";
import type { Message, Place } from "../store/mailbox.ts";
import { Refusal } from "../text/refusal.ts";
import { through } from "../text/span.ts";
import { isConversation } from "./choose.ts";
import { authorAt, commentText, LONGEST_COMMENT, mailboxOf, placeAt } from "./comments.ts";
import { optional, personsRequest, type ReviewContext } from "./context.ts";
import { counted, escaped, turnLabel } from "./labels.ts";
import { hasLeft } from "./mail.ts";

export interface ListedAgent extends Pick<Agent, "conversation" | "host" | "state" | "since"> {
  /** Tells it from the others. */
  readonly label: string;
  /** How many of its changes wait for review, once it is done. */
  readonly changes?: number;
  /** For a status line. */
  readonly status: string;
}

export interface SendResult {
  /** It all arrives without another prompt. */
  readonly woken: boolean;
  readonly recipients: readonly { conversation: string; host: string; state: Agent["state"]; woken: boolean }[];
  /** Nothing was sent, since the person must first pick one of these. */
  readonly conversations?: readonly ListedAgent[];
  readonly success?: false;
}

/** How long a waiter has to answer the bell. */
const ANSWER_MS = 3000;

const titleOf = (host: string): string => hostNamed(host)?.title ?? escaped(host);

export const agents = personsRequest({
  fields: {},
  usage: "{}",
  run: async (review) => ({ agents: await listAgents(review) }),
  summary: ({ agents: all }) =>
    all.map(({ status, conversation }) => (all[1] ? `${status} (${escaped(conversation)})` : status)).join("; ") ||
    "no agent with hooks is running here",
});

export async function listAgents(review: ReviewContext): Promise<ListedAgent[]> {
  const all = new Agents(review.stored.log.worktree).all();
  const listings = all.some(({ state }) => state === "done") ? await review.list() : [];
  const authors = listings.flatMap(({ file, changes }) => changes.map((change) => review.turnOf(file, change)?.by));
  return all.map(({ conversation, host, state, since }) => {
    const changes = state === "done" ? authors.filter((by) => by?.conversation === conversation).length : undefined;
    const doing = state === "waiting" ? "waiting for approval" : changes ? `done, ${counted(changes)}` : state;
    const turn = review.history.turns.current(conversation);
    const label = `${titleOf(host)}, ${turn ? turnLabel(turn) : "no prompt yet"}`;
    return { conversation, host, state, since, changes, label, status: `${titleOf(host)}: ${doing}` };
  });
}

/** It only addresses the messages and rings. The agent's own hook delivers them, so there is one way for all. */
export const send = personsRequest({
  fields: { text: optional(commentText), conversation: optional(z.string()) },
  operands: ["[text]"],
  usage: `an optional "text" of up to ${LONGEST_COMMENT} characters, and an optional "conversation"`,
  async run(review, { text = "", conversation }): Promise<SendResult> {
    const [mailbox, open] = [mailboxOf(review), new Agents(review.stored.log.worktree)];
    const place = await selectionIn(review);
    const owner = place && (await authorAt(review, place, true));
    const all = open.all();
    const agentOf = (by: Author | undefined): Agent | undefined =>
      all.find((agent) => agent.conversation === by?.conversation);
    const picked = conversation === undefined ? undefined : conversationNamed(review, all, conversation);

    const sent = await mailbox.locked(() => {
      const drafts = mailbox.messages().filter(({ state }) => state === "draft");
      if (drafts.length === 0 && text.trim() === "")
        throw new Refusal("E_NOT_FOUND", "There is nothing to send. Leave a comment first, or give a message.");
      const owners = [...new Set(drafts.flatMap(({ to }) => agentOf(to) ?? []))];
      const likely = owners.length > 0 ? owners : agentOf(owner) ? [agentOf(owner)!] : all;
      const addressees = picked ? [picked] : likely.map((agent) => agent.conversation);
      const isLoose = ({ to }: Message): boolean => !to || hasLeft(review.stored.log.worktree, to);
      if (addressees.length > 1 && (owners.length === 0 || drafts.some(isLoose))) return undefined;

      // What has been sent and is still on its way keeps its address.
      const isMoved = (draft: Message): boolean =>
        isLoose(draft) || (!!picked && !open.isRinging(draft.to?.conversation ?? ""));
      const messages = drafts.map((each) => (isMoved(each) && addressees[0] ? addressed(each, addressees[0]) : each));
      // The selection is left out if a comment has just been made on it.
      const isNew = place && !drafts.some((draft) => isDeepStrictEqual(draft.place, place));
      for (const name of text.trim() || isNew ? (addressees.length > 0 ? addressees : [undefined]) : []) {
        const note = { kind: "note", id: randomUUID(), state: "draft", time: Date.now(), text: text.trim() } as const;
        messages.push(addressed({ ...note, place: isNew ? place : undefined }, name));
      }
      for (const message of messages) mailbox.put(message);
      const receivers = messages.map(({ to }) => agentOf(to));
      for (const agent of receivers) if (agent) open.ring(agent.conversation);
      return receivers;
    });
    if (!sent) return { success: false, woken: false, recipients: [], conversations: await listAgents(review) };
    const waking = [...new Set(sent.flatMap((agent) => agent ?? []))].map(async (agent) => {
      const { conversation: name, host, state } = agent;
      return { conversation: name, host, state, woken: await wake(open, agent, review.top) };
    });
    const recipients = await Promise.all(waking);
    return { woken: sent.every(Boolean) && recipients.every(({ woken }) => woken), recipients };
  },
  summary({ woken, recipients, conversations }) {
    if (conversations) {
      const names = conversations.map(({ conversation, label }) => `${escaped(conversation)} (${label})`);
      return `nothing was sent; pick a conversation (--conversation in a shell): ${names.join(", ")}`;
    }
    const outcomes = recipients.map(({ host, state, woken: isWoken }) =>
      state === "working" || state === "waiting"
        ? `${titleOf(host)} is busy, and gets it at its next step`
        : isWoken
          ? `sent to ${titleOf(host)}`
          : `${titleOf(host)} cannot be woken, so it gets this with your next prompt`,
    );
    const isLeft = !woken && recipients.every((each) => each.woken);
    const left = `the agent has ended or cannot be woken, so ${outcomes[0] ? "some of it" : "this"} goes with your next prompt`;
    return [...new Set(outcomes), ...(isLeft ? [left] : [])].join("; ");
  },
});

const addressed = (message: Message, conversation: string | undefined): Message =>
  conversation === undefined ? message : { ...message, to: { caller: `${conversation} `, conversation } };

/** It may have ended, and be resumed later. */
function conversationNamed({ history }: ReviewContext, open: readonly Agent[], given: string): string {
  const names = [...open.map(({ conversation }) => conversation), ...history.state.threads.keys()];
  const name = names.find((each) => isConversation(each, given));
  if (name === undefined) throw new Refusal("E_NOT_FOUND", "No such conversation has worked here.");
  return name;
}

async function selectionIn(review: ReviewContext): Promise<Place | undefined> {
  const { path, selected } = (await findSelection(review.scope, review.context.signal).catch(swallow)) ?? {};
  return selected && (await placeAt(review, path!, through(selected.first, selected.last)).catch(swallow))?.place;
}

/** A busy one hears the bell at its next step, or is woken when its turn ends. */
async function wake(open: Agents, { conversation, host, state, since }: Agent, top: string): Promise<boolean> {
  const dialect = hostNamed(host)?.hook;
  if (state === "working" || state === "waiting") return !!dialect && ("wake" in dialect || "takesWaiter" in dialect);
  const isOnItsWay = !!dialect && "takesWaiter" in dialect && Date.now() - since < ANSWER_MS;
  if (open.waiterOf(conversation) === undefined && !isOnItsWay)
    return !!dialect && wakeByCommand(dialect, conversation, top);
  for (const end = Date.now() + ANSWER_MS; open.isRinging(conversation) && Date.now() < end;) await sleep(10);
  return !open.isRinging(conversation);
}
