import { maskSecrets } from "../../text/secret-shapes.ts";
import { publishedEditors } from "../../editors/bridge/brief-contact.ts";
import { pidOfHost } from "../../hosts/command-line.ts";
import { WAKE_PROMPT, wakeByCommand } from "../../hosts/wake.ts";
import { orElse } from "../../platform/debug-log.ts";
import { branchOf, checkoutOf } from "../../platform/git.ts";
import { isInside } from "../../platform/paths.ts";
import { tryTo } from "../../platform/system-error.ts";
import { Agents } from "../../store/agents.ts";
import { Mailbox } from "../../store/mailbox.ts";
import { OperationLog } from "../../store/operation-log.ts";
import type { Answer, Speaker } from "./event.ts";

export { waitForBell } from "./waiter.ts";

// What the two ends of a turn need of the history. The hooks around tools start faster without it.

const LONGEST_TEXT = 20_000;

const storable = (text: string): string =>
  maskSecrets(text.slice(0, 2 * LONGEST_TEXT))
    .slice(0, LONGEST_TEXT)
    .toWellFormed();

/** Stores the prompt, and gives what goes with it. */
export async function beginTurn(speaker: Speaker): Promise<Answer> {
  const { event, root, worktrees, conversation } = speaker;
  const { author: by, prompt: typed = "" } = event;
  const agent = {
    conversation: by.conversation!,
    host: event.host.name,
    state: "working",
    pid: pidOfHost(event.host),
  } as const;
  for (const worktree of worktrees) tryTo(() => new Agents(worktree).put(agent));
  const isWaking = typed.includes(WAKE_PROMPT);
  // The end of a background command is not the person's next prompt.
  if (!isWaking && typed.trimStart().startsWith("<task-notification>")) return {};

  const hasEditor = (): boolean =>
    publishedEditors([root]).some(({ files }) => files.some(({ path }) => isInside(path, root)));
  const hasMail = worktrees.some((each) => new Mailbox(each).messages().some(({ state }) => state === "draft"));
  // One that is resumed may have been forgotten meanwhile.
  const mayHaveWorked = conversation.tops ?? (!conversation.prompt && new OperationLog(worktrees[0]!).store.exists);
  const mail =
    isWaking || hasMail || mayHaveWorked || hasEditor()
      ? await (await import("./service.ts")).mailFor(speaker, isWaking ? "waking" : "prompt").catch(orElse(undefined))
      : undefined;
  const prompt = storable((isWaking && mail?.said.join("\n")) || typed);
  tryTo(() => {
    const [worktree] = worktrees;
    const action = { kind: "prompt", by, prompt, branch: branchOf(checkoutOf(root)) } as const;
    const id = new OperationLog(worktree!).append({ action, files: [] });
    speaker.update({ prompt: { id, worktree: worktree!, copies: [] } });
  });
  return mail ?? {};
}

export async function endTurn(speaker: Speaker): Promise<Answer> {
  const { event, root, worktrees, conversation } = speaker;
  const { author: by, phase, dialect } = event;
  const name = by.conversation!;
  const checkouts = worktrees.map((worktree) => new Agents(worktree));
  if (phase === "conversationEnd") {
    for (const agents of checkouts) agents.remove(name);
    speaker.update({ hasEnded: true });
    return {};
  }
  try {
    const reply = storable(event.reply() ?? "");
    const stores = new Set([conversation.prompt?.worktree.storeFolder, ...(conversation.prompt?.copies ?? [])]);
    for (const worktree of reply ? worktrees : []) {
      if (stores.delete(worktree.storeFolder))
        new OperationLog(worktree).append({ action: { kind: "reply", by, reply }, files: [] });
      await answerThreads(new Mailbox(worktree), name, reply);
    }
  } finally {
    // The host may have died since it started this hook, so its process is not looked for again.
    const known = checkouts.map((agents) => agents.get(name)).find(Boolean);
    if (known) for (const agents of checkouts) agents.put({ ...known, state: "done" });
  }
  // It was sent after the agent's last step.
  const rung = checkouts.filter((agents) => agents.isRinging(name));
  if (phase === "turnEnd" && rung.length > 0 && dialect.wake) {
    for (const agents of rung) agents.silence(name);
    await wakeByCommand(dialect, name, root);
  }
  return {};
}

async function answerThreads(mailbox: Mailbox, conversation: string, reply: string): Promise<void> {
  const heard = () =>
    mailbox
      .messages()
      .filter(({ state, earlier, to }) => (state !== "draft" || earlier) && to?.conversation === conversation);
  if (heard().length === 0) return;
  await mailbox.locked(() => {
    const threads = heard();
    const answers = answersIn(reply, new Set(threads.map(({ id }) => id)));
    for (const thread of threads) {
      const { id, state, earlier = [] } = thread;
      // An answer by number may come in a later turn, or after the person has written again.
      const answer = answers.get(id) || (state === "sent" && reply);
      if (answer && state === "draft")
        mailbox.put({ ...thread, earlier: [...earlier.slice(0, -1), { ...earlier.at(-1)!, reply: answer }] });
      else if (answer) mailbox.put({ ...thread, state: "answered", reply: answer });
    }
  });
}

/** As in `#12: …`, `- **#12** …` or `Comments #12 and #13 (a.js): …`. */
const NUMBERS = /^[ \t>*_`[(#-]{0,12}?(?:\d+\. [*_]*)?(?:(?:re:?|comments?) )?(#\d+(?:(?:,| and|, and| &) #\d+)*)\b/gim;

/** An answer runs from a line that starts with a comment's number to the next such line. */
function answersIn(reply: string, ids: ReadonlySet<string>): Map<string, string> {
  const starts = [...reply.matchAll(NUMBERS)]
    .map((match) => ({ match, own: match[1]!.match(/\d+/g)!.filter((id) => ids.has(id)) }))
    .filter(({ own }) => own.length > 0);
  return new Map(
    starts.flatMap(({ match, own }, i) => {
      const text = reply.slice(match.index + match[0].length, starts[i + 1]?.match.index);
      return own.map((id) => [id, text.replace(/^[*_`\])]*\s*[:.–—-]?[*_]*\s/, "").trim()] as const);
    }),
  );
}
