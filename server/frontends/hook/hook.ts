import { text } from "node:stream/consumers";
import { guard } from "./built-in-tools.ts";
import { type Dialect, DIALECTS, type HookEvent, type HookHost, parseEvent } from "./dialects.ts";
import { completeOwnCall, ownToolIn } from "./own-tools.ts";

/** Answers the event on standard input. It prints nothing unless it has something to change, and never fails the call. */
export async function runHook(host: HookHost): Promise<void> {
  try {
    const event = parseEvent(await text(process.stdin));
    const answer = event && (await answerTo(event, DIALECTS[host]));
    // A preview leaves connections to editors open.
    if (answer) process.stdout.write(`${JSON.stringify(answer)}\n`, () => process.exit());
  } catch {
    // A host that we do not understand must still be able to work.
  }
}

async function answerTo(event: HookEvent, dialect: Dialect): Promise<object | undefined> {
  const ownTool = ownToolIn(event.tool);
  if (ownTool && event.phase === "before" && dialect.rewrite) {
    const input = await completeOwnCall(ownTool, event);
    return input && dialect.rewrite(input);
  }
  const use = dialect.tools.get(event.tool)?.(event.input);
  if (!use || use.paths.length === 0) return undefined;
  const reason = await guard(use, event);
  return reason === undefined ? undefined : dialect.deny(reason);
}
