import { text } from "node:stream/consumers";
import { hostNamed } from "../../hosts/table.ts";
import { logged, swallow } from "../../platform/debug-log.ts";
import { tryTo } from "../../platform/system-error.ts";
import { noteBatchEnd, noteTranscript } from "../../store/progress.ts";
import { type Answer, type HookEvent, parseEvent, render } from "./event.ts";
import { guard } from "./file-tools.ts";
import { aroundOwnTool, ownToolIn } from "./own-tools.ts";
import { Place } from "./place.ts";
import { aroundCommand, aroundEdit, atPrompt, atTurnEnd } from "./watching.ts";

/** Answers the event on standard input. It prints nothing unless it has something to say, and never fails the call. */
export async function runHook(name: string): Promise<void> {
  let output: string | undefined;
  try {
    const host = hostNamed(name)!;
    const event = parseEvent(host, host.hook!, await text(process.stdin));
    if (event)
      output = render(event, await logged(`hook ${name} ${event.name} ${event.tool}`.trim(), () => answerTo(event)));
  } catch (error) {
    // A host that we do not understand must still be able to work.
    swallow(error);
  }
  // Connections to editors, or a look that took too long, would keep the process alive.
  if (output) process.stdout.write(`${output}\n`, () => process.exit());
  else process.exit();
}

async function answerTo(event: HookEvent): Promise<Answer> {
  const { phase, tool, dialect } = event;
  const { author, transcript, agent } = event;
  if (author.conversation !== undefined) {
    if (transcript && (phase === "prompt" || (phase === "batchEnd" && !agent)))
      tryTo(() => noteTranscript(author.caller, transcript));
    if (phase === "batchEnd") noteBatchEnd(author.caller);
  }
  if (phase === "batchEnd") return {};
  const place = new Place(event);
  if (phase === "prompt") return atPrompt(event, place);
  if (phase === "interrupt" || phase === "turnEnd" || phase === "conversationEnd") return atTurnEnd(event, place);
  const ownTool = ownToolIn(tool);
  if (ownTool) return aroundOwnTool(ownTool, event, place);
  if (phase === "permission") return {};

  const use = Object.hasOwn(dialect.fileTools, tool) ? dialect.fileTools[tool]!(event.input) : undefined;
  if (!use || use.paths.length === 0) return tool === dialect.shellTool ? aroundCommand(event, place) : {};
  const { files, reason } = await guard(use, event);
  if (reason !== undefined) return { decision: dialect.deny(reason) };
  return use.writes ? aroundEdit(event, place, files) : {};
}
