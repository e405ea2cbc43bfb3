import { text } from "node:stream/consumers";
import { guard } from "./built-in-tools.ts";
import { DIALECTS, type HookEvent, type HookHost, parseEvent } from "./dialects.ts";
import { completeForClaude, ownToolIn, showInGemini } from "./own-tools.ts";

/** Answers the event on standard input. It prints nothing unless it has something to change, and never fails the call. */
export async function runHook(host: HookHost): Promise<void> {
  try {
    const event = parseEvent(await text(process.stdin));
    const answer = event && (await answerTo(event, host));
    // A preview leaves connections to editors open.
    if (answer) process.stdout.write(`${JSON.stringify(answer)}\n`, () => process.exit());
  } catch {
    // A host that we do not understand must still be able to work.
  }
}

async function answerTo(event: HookEvent, host: HookHost): Promise<object | undefined> {
  const ownTool = event.phase === "before" && ownToolIn(event.tool);
  if (ownTool && host === "claude") return completeForClaude(ownTool, event);
  if (ownTool && host === "gemini") return showInGemini(ownTool, event);

  const dialect = DIALECTS[host];
  const use = dialect.tools.get(event.tool)?.(event.input);
  if (!use || use.paths.length === 0) return undefined;
  const reason = await guard(use, event);
  return reason === undefined ? undefined : dialect.deny(reason);
}
