import fs from "node:fs";
import { buffer } from "node:stream/consumers";
import { hostNamed, HOSTS } from "../../hosts/table.ts";
import { logged, orElse, swallow } from "../../platform/debug-log.ts";
import { tryTo } from "../../platform/system-error.ts";
import { noteBatchEnd, noteTranscript } from "../../store/progress.ts";
import { converse, speakerOf } from "./dialogue.ts";
import { type Answer, type HookEvent, parseEvent, render } from "./event.ts";
import { guard } from "./file-tools.ts";
import { aroundOwnTool, ownToolIn } from "./own-tools.ts";
import { Place } from "./place.ts";
import { aroundCommand, aroundEdit, aroundOwnEdit, atBatchEnd, atPrompt, atTurnEnd } from "./watching.ts";

/** Set for the process that a host keeps in the background, to be woken by. It holds the id of the process that started it. */
const WAITER = "HASHLINE_LSP_WAIT";

/** Answers the event on standard input. It prints nothing unless it has something to say, and never fails the call. */
export async function runHook(name: string): Promise<void> {
  const host = hostNamed(name);
  // Opening the stream would slow every hook down.
  if (!host || (fs.fstatSync(0).isCharacterDevice() && process.stdin.isTTY)) {
    const names = HOSTS.map((each) => each.name).join(", ");
    process.stderr.write(
      `One of the hosts ${names} runs "hook" with its name, and gives an event on standard input.\n`,
    );
    process.exit(2);
  }
  let output: string | undefined;
  let answer: Answer = {};
  try {
    const { translateEvent, translateAnswer } = host.hook;
    const sent = await readInput();
    const event = parseEvent(host, host.hook, translateEvent ? JSON.stringify(translateEvent(JSON.parse(sent))) : sent);
    if (event && process.env[WAITER]) await wait(event);
    if (event) answer = await logged(`hook ${name} ${event.name} ${event.tool}`.trim(), () => answerTo(event));
    output = event && render(event, answer);
    if (output && translateAnswer) output = translateAnswer(JSON.parse(output));
  } catch (error) {
    // A host that we do not understand must still be able to work.
    swallow(error);
  }
  // Connections to editors, or a look that took too long, would keep the process alive.
  const end = (error?: Error | null): never => (error || tryTo(() => answer.onSent?.()), process.exit());
  if (output) process.stdout.write(`${output}\n`, end);
  else end();
}

/** The status 2 asks the host to start a turn, with what is on standard error. */
async function wait(event: HookEvent): Promise<never> {
  const isOwn = event.author.conversation !== undefined && !event.agent;
  const prompt =
    isOwn &&
    (await (await import("./turn.ts")).waitForBell(speakerOf(event, new Place(event)), Number(process.env[WAITER])));
  if (prompt) fs.writeSync(2, prompt);
  process.exit(prompt ? 2 : 0);
}

/** `process.stdin` takes a tenth of Node's start to open, so it is left for a pipe that does not block. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    do {
      const chunk = Buffer.allocUnsafe(65_536);
      chunks.push(chunk.subarray(0, fs.readSync(0, chunk)));
    } while (chunks.at(-1)!.length > 0);
  } catch {
    chunks.push(await buffer(process.stdin));
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

async function answerTo(event: HookEvent): Promise<Answer> {
  const place = new Place(event);
  const answer = await aboutWork(event, place).catch(orElse<Answer>({}));
  const { forModel = [], onSent } = await converse(event, place, answer).catch(orElse<Answer>({}));
  return { ...answer, forModel: [...(answer.forModel ?? []), ...forModel], onSent };
}

async function aboutWork(event: HookEvent, place: Place): Promise<Answer> {
  const { phase, tool, dialect } = event;
  const { author, transcript, agent } = event;
  if (author.conversation !== undefined) {
    if (transcript && (phase === "prompt" || (phase === "batchEnd" && !agent)))
      tryTo(() => noteTranscript(author.caller, transcript));
    if (phase === "batchEnd" || (phase === "before" && dialect.announcesWholeBatch)) noteBatchEnd(author.caller);
  }
  if (phase === "conversationStart" || phase === "permissionEnd") return {};
  if (phase === "batchEnd") return atBatchEnd(event, place);
  if (phase === "prompt") return atPrompt(event, place);
  if (phase === "interrupt" || phase === "turnEnd" || phase === "conversationEnd") return atTurnEnd(event, place);
  const ownTool = ownToolIn(tool);
  if (ownTool === "hashline_edit" || ownTool === "hashline_write") await aroundOwnEdit(event, place).catch(swallow);
  if (ownTool) return aroundOwnTool(ownTool, event, place);
  if (phase === "permission") return {};

  const use = Object.hasOwn(dialect.fileTools, tool) ? dialect.fileTools[tool]!(event.input) : undefined;
  const { files = [], reason } = use?.paths.length ? await guard(use, event) : {};
  if (reason !== undefined) return { decision: dialect.deny(reason) };
  if (use && !dialect.shellTools.includes(tool)) return use.writes ? aroundEdit(event, place, files) : {};
  return dialect.harmlessTools?.includes(tool) ? {} : aroundCommand(event, place, files);
}
