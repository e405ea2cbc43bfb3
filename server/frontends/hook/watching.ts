import { isDead, pingBriefly } from "../../editors/bridge/brief-contact.ts";
import { stringsIn } from "../../hosts/host.ts";
import { ChangeLog } from "../../store/change-log.ts";
import { Mailbox } from "../../store/mailbox.ts";
import { Store } from "../../store/store.ts";
import { swallow } from "../../platform/debug-log.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { logFolder } from "../../platform/folders.ts";
import { isInside, showPath } from "../../platform/paths.ts";
import { Watch } from "../../capture/watch.ts";
import { messageOf } from "../../text/refusal.ts";
import type { Answer, HookEvent } from "./event.ts";
import type { Place } from "./place.ts";

/** From the start of the process. Before a command the agent is waiting; after it, the work must not be lost. */
const PATIENCE_MS = { before: 2000, after: 25_000 };
/** Copying stops this long before then, so that the look can still be stored. */
const MARGIN_MS = 500;
const PROMPT_LENGTH = 200;

export async function aroundCommand(event: HookEvent, place: Place): Promise<Answer> {
  if (!place.settings.watchShell) return {};
  if (!place.isWatchable) return gapsIn(place, [`${place.project}, which is the home folder or above it`]);
  const setsModes = /\b(?:chmod|install|umask|setfacl)\b/.test(stringsIn(event.input["command"]).join(" "));
  if (event.phase === "before")
    return watching(event, place, (watch) => watch.beginCommand(event.callId, event.author, { setsModes }));

  // An editor's answer shows that it has logged what the person saved meanwhile.
  await Promise.all(place.editors.filter(({ files }) => files.length > 0).map(pingBriefly));
  const { forModel = [], ...rest } = await watching(event, place, (watch) => watch.end(event.callId, { setsModes }));
  return { ...rest, forModel: [...forModel, ...(await unsavedNews(place))] };
}

export async function aroundEdit(event: HookEvent, place: Place, files: readonly string[]): Promise<Answer> {
  const { phase, callId, author } = event;
  const holders = place.editors.filter((editor) => editor.files.some(({ path }) => files.includes(path)));
  if (phase === "after") await Promise.all(holders.map(pingBriefly));
  return watching(event, place, async (watch) =>
    phase === "before" ? watch.beginEdit(callId, author, files) : watch.end(callId, { setsModes: false }),
  );
}

export async function atPrompt(event: HookEvent, place: Place): Promise<Answer> {
  const { author, prompt = "", agent } = event;
  // Neither the end of a background command nor a subagent's task is the person's next prompt.
  if (agent || author.conversation === undefined || prompt.trimStart().startsWith("<task-notification>")) return {};
  if (place.conversation.hasEnded) place.update({ hasEnded: false });
  const answer = await watching(event, place, (watch) => watch.closeAll(author.conversation, { hasEnded: false }));
  const act = {
    kind: "prompt",
    by: author,
    project: place.project,
    prompt: Array.from(prompt.slice(0, 2 * PROMPT_LENGTH))
      .slice(0, PROMPT_LENGTH)
      .join(""),
  } as const;
  new ChangeLog(new Store(logFolder()), () => []).append(act, []);
  if (new Mailbox(logFolder()).letters().length === 0) return answer;
  const mail = await (await import("./service.ts")).mailFor(place.root, author, place.conversation.startedAt);
  return { ...answer, forModel: [...(answer.forModel ?? []), ...mail] };
}

/** The model would take anything that is said here for a reason to go on. */
export async function atTurnEnd(event: HookEvent, place: Place): Promise<Answer> {
  const { phase, author, agent } = event;
  if (agent || author.conversation === undefined) return {};
  await watching(event, place, (watch) => watch.closeAll(author.conversation, { hasEnded: phase === "interrupt" }));
  if (phase === "conversationEnd") place.update({ hasEnded: true });
  return {};
}

/** Whatever goes wrong, the command goes ahead. */
async function watching(event: HookEvent, place: Place, work: (watch: Watch) => Promise<void>): Promise<Answer> {
  const ms = Math.max(
    1,
    Math.round((event.phase === "before" ? PATIENCE_MS.before : PATIENCE_MS.after) - performance.now() - 100),
  );
  const deadline = performance.now() + ms;
  const afterwards: (() => Promise<string[]>)[] = [];
  const gaps: string[] = [];
  const using = Watch.use(
    {
      logFolder: logFolder(),
      project: place.project,
      denies: place.denies,
      signal: AbortSignal.timeout(ms),
      isLate: () => performance.now() > deadline - MARGIN_MS,
      async log(sighted) {
        const { records, problem, followUp } = await (await import("./service.ts")).logChanges(place.root, sighted);
        if (problem) gaps.push(`anything, since the change log cannot be written (${problem})`);
        afterwards.push(followUp);
        return records;
      },
      async confirm(records) {
        new ChangeLog(new Store(logFolder()), () => []).append({ kind: "confirm", records }, []);
      },
    },
    work,
  );
  try {
    const found = await within(ms, using);
    gaps.push(...(found === GAVE_UP ? [`${place.project}, where a look takes too long`] : found));
  } catch (error) {
    swallow(error);
    gaps.push(
      `${place.project} (${error instanceof Error && error.name.endsWith("Error") && /Abort|Timeout/.test(error.name) ? "a look takes too long" : messageOf(error).split("\n").findLast(Boolean)})`,
    );
  }
  const following = Promise.all(afterwards.map((followUp) => followUp())).catch(swallow);
  const notes = await within(Math.max(1, deadline - performance.now()), following);
  return { ...gapsIn(place, gaps), forModel: notes === GAVE_UP || event.phase === "before" ? [] : notes?.flat() };
}

const gapsIn = (place: Place, gaps: readonly string[]): Answer => ({
  forPerson: gaps
    .filter((gap) => place.isNews(`gap ${gap}`))
    .map(
      (gap) =>
        `hashline: the agent's commands are not watched in ${gap}. What they change there cannot be reviewed or reverted.`,
    ),
});

async function unsavedNews(place: Place): Promise<string[]> {
  const names: string[] = [];
  for (const editor of place.editors) {
    const unsaved = editor.files.filter(
      ({ path, unsaved: isUnsaved }) => isUnsaved && isInside(path, place.root) && !place.denies(path),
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
