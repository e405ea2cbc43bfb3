import { swallow } from "../../platform/debug-log.ts";
import type { EditorParts } from "../../editors/lsp/lsp-editor.ts";
import type { ReviewContext } from "../../review/context.ts";
import { type ListedAgent, listAgents } from "../../review/send.ts";
import { Agents } from "../../store/agents.ts";

/** A host that is killed fires no hook, so its process is looked for this often. */
const CHECK_MS = 5000;

/** Keeps the editor told of what the agents in its checkouts are doing. */
export class AgentStatus {
  private readonly parts: EditorParts;
  private readonly refresh: () => void;
  private last: readonly ListedAgent[] | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(parts: EditorParts, refresh: () => void) {
    this.parts = parts;
    this.refresh = refresh;
  }

  async update(reviews: readonly ReviewContext[]): Promise<void> {
    const { connection, screen, traits } = this.parts;
    const found: ListedAgent[] = [];
    for (const review of reviews) found.push(...(await listAgents(review)));
    // One that works in two checkouts is shown by that with more to review.
    const byChanges = found.toSorted((a, b) => (a.changes ?? 0) - (b.changes ?? 0));
    const agents = [...new Map(byChanges.map((each) => [each.conversation, each])).values()];
    agents.sort((a, b) => b.since - a.since);
    const last = this.last ?? agents;
    const isNews = JSON.stringify(agents) !== JSON.stringify(this.last ?? []);
    this.last = agents;

    clearInterval(this.timer);
    const checkouts = reviews.map(({ stored }) => new Agents(stored.log.worktree));
    const hasOneLeft = (): boolean => checkouts.flatMap((each) => each.all()).length < found.length;
    if (agents.length > 0) this.timer = setInterval(() => hasOneLeft() && this.refresh(), CHECK_MS).unref();

    const wasDone = ({ conversation }: ListedAgent): boolean =>
      last.some((each) => each.conversation === conversation && each.state === "done");
    for (const { status, changes } of agents.filter((each) => each.state === "done" && !wasDone(each)))
      screen.report(changes ? `${status} to review (${traits.how.view})` : status);
    const shown = agents.filter(
      ({ state, changes }, i) => i === 0 || changes || (state !== "done" && state !== "idle"),
    );
    const status = shown.map((each) => each.status).join("; ");
    if (isNews && traits.plugin.review)
      connection.sendNotification("hashline/didChangeAgents", { agents, status }).catch(swallow);
  }
}
