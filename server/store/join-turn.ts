import type { Author } from "../history/operation.ts";
import { branchOf, checkoutOf } from "../platform/git.ts";
import { Agents } from "./agents.ts";
import { Conversations } from "./conversations.ts";
import { OperationLog } from "./operation-log.ts";

/**
 * Call this before an agent's change goes into a history. A prompt is stored where the conversation began, so any other
 * repository gets its copy now. From here on the conversation also hears from this checkout, and shows in it.
 */
export function joinTurn(log: OperationLog, { conversation: name }: Author): void {
  const conversations = new Conversations();
  const known = name === undefined ? undefined : conversations.get(name);
  if (!known?.prompt) return;
  const { prompt, tops = [] } = known;
  const { top, storeFolder } = log.worktree;
  const hasPrompt = [prompt.worktree.storeFolder, ...prompt.copies].includes(storeFolder);
  if (hasPrompt && tops.includes(top)) return;

  const copies = hasPrompt ? prompt.copies : [...prompt.copies, storeFolder];
  conversations.put(name!, { ...known, tops: [...new Set([...tops, top])], prompt: { ...prompt, copies } });
  const action = hasPrompt ? undefined : new OperationLog(prompt.worktree).read(prompt.id)?.action;
  if (action?.kind === "prompt") log.append({ action: { ...action, branch: branchOf(checkoutOf(top)) }, files: [] });
  const agent = top === prompt.worktree.top ? undefined : new Agents(prompt.worktree).get(name!);
  if (agent) new Agents(log.worktree).put(agent);
}
