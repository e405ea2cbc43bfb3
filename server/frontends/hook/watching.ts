import { spawn } from "node:child_process";
import { type Command, onlyReads, wordsIn } from "../../capture/evidence.ts";
import { readWatchState } from "../../capture/watch-state.ts";
import { Watch, whyNoSnapshot } from "../../capture/watch.ts";
import { maskSecrets } from "../../text/secret-shapes.ts";
import { isDead, pingBriefly } from "../../editors/bridge/brief-contact.ts";
import { stringsIn } from "../../hosts/host.ts";
import { filesIn } from "../../hosts/rules.ts";
import { WAKE_PROMPT } from "../../hosts/wake.ts";
import { swallow } from "../../platform/debug-log.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { statOf } from "../../platform/disk-file.ts";
import { checkoutOf } from "../../platform/git.ts";
import { isInside, showPath } from "../../platform/paths.ts";
import { isRunning } from "../../store/agents.ts";
import type { Answer, HookEvent } from "./event.ts";
import type { Place } from "./place.ts";

/** From the start of the process. The hosts wait 30 seconds for a hook. */
const PATIENCE_MS = 25_000;
/** Reading files stops after this share of the time, so that the snapshot can still be stored and its changes logged. */
const READING_SHARE = 0.6;
const MOST_COMMAND_LENGTH = 2000;

/** For a shell command, and for any other tool that is not known to write only the files that it names. */
export async function aroundCommand(event: HookEvent, place: Place, named: readonly string[]): Promise<Answer> {
  const { phase, tool, input, dialect, author: by } = event;
  if (!place.settings.watchShell) return {};
  if (!place.isWatchable) {
    const notice = `hashline: commands are not watched in ${place.project}, which is the home folder or above it.`;
    return { forPerson: place.isNews(notice) ? [notice] : [] };
  }
  const text = dialect.shellTools.includes(tool) ? stringsIn(input["command"]).join(" ") : undefined;
  const masked = text && maskSecrets(text);
  const command: Omit<Command, "startedAt"> = {
    id: event.callId,
    by,
    command: masked?.slice(0, MOST_COMMAND_LENGTH),
    words: maskSecrets(wordsIn([named, masked ?? input]).join("\n")).split("\n"),
    top: place.worktree.top,
  };
  const isReader = text !== undefined && onlyReads(text);
  if (phase === "before")
    return isReader ? obeyNewRules(event, place) : watching(event, place, (watch) => watch.begin(command));

  const background = dialect.backgroundOf?.(event.response) ?? (LEAVES_A_JOB.test(text ?? "") ? {} : undefined);
  // With no dialog to wait for, the time before the run is only the host's delay in calling us.
  const durationMs = event.permissionMode === "bypassPermissions" ? undefined : event.durationMs;
  const run = { endedAt: performance.timeOrigin, durationMs };
  const answer = isReader ? {} : await watching(event, place, (watch) => watch.end({ ...command, background }, run));
  return { ...answer, forModel: [...(answer.forModel ?? []), ...(await unsavedNews(place))] };
}

/** Deletes the copies of files that the person has denied since the last snapshot. */
async function obeyNewRules(event: HookEvent, place: Place): Promise<Answer> {
  const { rules } = readWatchState(place.worktree);
  if (rules === undefined || rules === (place.denied.fingerprint ?? rules)) return {};
  const answer = await watching(event, place, (watch) => watch.catchUp(event.author, true));
  await (await import("./recording.ts")).serviceFor(place.root, place.worktree).tidy();
  return answer;
}

const LEAVES_A_JOB = /(?<![&>|<])&(?![&>])\s*(?:$|[\s)])|\b(?:nohup|setsid)\b/;

export function aroundEdit(event: HookEvent, place: Place, files: readonly string[]): Promise<Answer> {
  const { phase, callId, author } = event;
  return watching(event, place, (watch) =>
    phase === "before" ? watch.beginEdit(callId, author, files) : watch.endEdit(callId, author, files),
  );
}

/** Our tools log their own work. What a running command did must come before it, and a formatter may come after. */
export async function aroundOwnEdit(event: HookEvent, place: Place): Promise<void> {
  if (event.phase === "after")
    await aroundEdit(
      event,
      place,
      filesIn(event.input, place.root).map(({ real }) => real),
    );
  else if (event.phase === "before" && readWatchState(place.worktree).commands.length > 0)
    await watching(event, place, (watch) => watch.catchUp(event.author, false));
}

export async function atPrompt(event: HookEvent, place: Place): Promise<Answer> {
  const { author, prompt = "", agent } = event;
  if (process.env[FIRST_SNAPSHOT]) return watching(event, place, (watch) => watch.catchUp(author, true), 10 * 60_000);
  if (agent || author.conversation === undefined) return {};
  // The end of a background command is not the person's next prompt.
  if (prompt.trimStart().startsWith("<task-notification>") && !prompt.includes(WAKE_PROMPT)) {
    const notices = prompt.split("</task-notification>").filter((notice) => notice.includes("<status>"));
    const isOver = ({ background }: Command): boolean =>
      notices.some((notice) => notice.includes(`<task-id>${background?.task}</task-id>`));
    return closing(event, place, isOver);
  }
  const answer = await closing(event, place, ({ background }) => !outlivesTurn(background));
  await obeyNewRules(event, place);
  startFirstSnapshot(event, place);
  return answer;
}

/** The model has the replies to all its calls, so one whose end has not come was refused, or failed. */
export function atBatchEnd(event: HookEvent, place: Place): Promise<Answer> {
  return closing(event, place, ({ by, background }) => by.caller === event.author.caller && !background);
}

export async function atTurnEnd(event: HookEvent, place: Place): Promise<Answer> {
  const { phase, author, agent, runningTasks } = event;
  if (agent || author.conversation === undefined) return {};
  const isOver = ({ by, background }: Command): boolean => {
    if (phase === "conversationEnd") return true;
    if (background?.task) return runningTasks?.includes(JSON.stringify(background.task)) === false;
    // A subagent may go on in the background.
    return by.caller === author.caller && !outlivesTurn(background);
  };
  const { forPerson } = await closing(event, place, isOver);
  // The model would take anything that it is told here for a reason to go on.
  return { forPerson };
}

const outlivesTurn = ({ task, pid }: Command["background"] = {}): boolean =>
  task !== undefined || (pid !== undefined && isRunning(pid));

async function closing(event: HookEvent, place: Place, isOver: (command: Command) => boolean): Promise<Answer> {
  const { author, phase } = event;
  const isOwn = ({ by }: Pick<Command, "by">): boolean => by.conversation === author.conversation;
  const { commands, edits } = readWatchState(place.worktree);
  if (![...commands, ...edits].some(isOwn)) return {};
  return watching(event, place, (watch) => watch.close(author, (command) => isOwn(command) && isOver(command), phase));
}

/** Set for the process that takes a first snapshot while the model thinks, or finishes one that was late. */
const FIRST_SNAPSHOT = "HASHLINE_LSP_FIRST_SNAPSHOT";
/** The size of git's index for some 2,000 files. Fewer are read in a moment, at the first command. */
const LARGE_INDEX_BYTES = 150_000;

function startFirstSnapshot({ host, name, cwd }: HookEvent, place: Place): void {
  const checkout = checkoutOf(place.worktree.top);
  const isLarge = checkout && (statOf(`${checkout.gitFolder}/index`)?.size ?? 0) > LARGE_INDEX_BYTES;
  const { taken, isBehind } = readWatchState(place.worktree);
  if (!(isBehind || (isLarge && !taken)) || !place.isWatchable || !place.settings.watchShell) return;
  const child = spawn(process.execPath, [process.argv[1]!, "hook", host.name], {
    env: { ...process.env, [FIRST_SNAPSHOT]: "1" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  child.on("error", swallow).stdin.end(JSON.stringify({ hook_event_name: name, cwd }));
}

/** Whatever goes wrong, the call goes ahead. */
async function watching(
  event: HookEvent,
  place: Place,
  work: (watch: Watch) => Promise<void>,
  deadline = PATIENCE_MS,
): Promise<Answer> {
  const timeLeft = (): number => Math.max(1, Math.round(deadline - performance.now()));
  const afterwards: (() => Promise<string[]>)[] = [];
  const warnings = new Set<string>();
  const warn = (sentence: string): void => void warnings.add(`hashline: ${sentence}`);
  const using = Watch.use(
    {
      worktree: place.worktree,
      denied: () => place.denied,
      signal: AbortSignal.timeout(timeLeft()),
      isLate: () => performance.now() > deadline * READING_SHARE,
      async editorRoots() {
        const rootsOf = place.editors.map(async (each) =>
          (await isDead(each)) ? [] : (await pingBriefly(each), each.roots),
        );
        return (await Promise.all(rootsOf)).flat();
      },
      async log(finding) {
        const { problem, notices = [], tell } = (await import("./recording.ts")).record(place.root, finding);
        notices.forEach(warn);
        if (problem) warn(`The agent's changes could not be stored (${problem}), so they cannot be reviewed.`);
        afterwards.push(tell);
      },
      warn,
    },
    work,
  );
  // It gets a moment more than its signal, in which to store what it knows.
  const outcome = await within(timeLeft() + 1000, using).catch((error: unknown) => warn(whyNoSnapshot(error)));
  if (outcome === GAVE_UP) warn(whyNoSnapshot("it took too long"));
  const notes = await within(timeLeft(), Promise.all(afterwards.map((tell) => tell())).catch(swallow));
  const isHeard = notes !== GAVE_UP && (event.phase === "after" || event.phase === "prompt");
  return { forPerson: [...warnings], forModel: isHeard ? notes?.flat() : [] };
}

async function unsavedNews(place: Place): Promise<string[]> {
  const names: string[] = [];
  for (const editor of place.editors) {
    const unsaved = editor.files.filter(
      ({ path, unsaved: isUnsaved }) => isUnsaved && isInside(path, place.root) && !place.denied.has(path),
    );
    const untold = unsaved.filter(({ path }) => !place.conversation.told.includes(`unsaved ${path}`));
    if (untold.length === 0 || (await isDead(editor))) continue;
    names.push(
      ...untold.filter(({ path }) => place.isNews(`unsaved ${path}`)).map(({ path }) => showPath(path, place.root)),
    );
  }
  if (names.length === 0) return [];
  return [`The person has unsaved text in ${names.join(", ")}, which commands do not see. hashline_read shows it.`];
}
