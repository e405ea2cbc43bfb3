import { MessageType } from "vscode-languageserver";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { askAsPerson } from "../../requests/persons.ts";
import { describeTurn } from "../../review/words.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { changesFiles, type Method, METHODS, PERSONS_METHODS, type PersonsMethod } from "../../requests/table.ts";
import { editSummary } from "../../requests/edit-reply.ts";
import { replyText } from "../../requests/reply.ts";
import { describeTools, parseTools } from "../../requests/tools.ts";
import type { Service } from "../../requests/service.ts";
import type { CommandName, OtherCommand } from "./capabilities.ts";
import type { LspReview } from "./review.ts";
import type { Selections } from "./selection.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";

type Session = Pick<EditorParts, "workspace" | "screen" | "traits"> & {
  readonly service: Service;
  readonly editor: LspEditor;
  readonly review: LspReview;
  readonly selections: Selections;
};

type Command = (session: Session, argument: unknown, signal: AbortSignal) => unknown;

const request =
  (method: Method): Command =>
  (session, params, signal) =>
    runMethod(session, method, params, signal);

const personsRequest =
  (method: PersonsMethod): Command =>
  async ({ review, screen, traits }, params, signal) => {
    const { result, summary } = await askAsPerson(review, method, params, signal);
    const line = summary(traits.how);
    if (line) screen.say(line);
    // Helix shows no command's result.
    const text = "explanation" in result ? result.explanation : "message" in result && result.message;
    if (traits.isHelix && typeof text === "string") await screen.showText(`${text}\n`, "txt");
    return result;
  };

const COMMANDS = new Map<string, Command>([
  ...METHODS.map((method) => [`hashline.${method}`, request(method)] as const),
  ...PERSONS_METHODS.map((method) => [`hashline.${method}`, personsRequest(method)] as const),
  ...Object.entries({
    "hashline.changes": showChanges,
    "hashline.turns": showTurns,
    "hashline.comment": comment,
    "hashline.send": (session, given, signal) =>
      personsRequest("send")(session, typeof given === "string" ? { text: given } : given, signal),
    "hashline.tools": showTools,
    "hashline.showLastDiff": showLastDiff,
    "hashline.showSelection": showSelection,
    "hashline.sendSelection": sendSelection,
    "hashline.toggleAnchors": toggleAnchors,
    "hashline.toggleAutoRead": toggleAutoRead,
  } satisfies Record<OtherCommand, Command> & Partial<Record<CommandName, Command>>),
]);

export async function runCommand(
  session: Session,
  name: string,
  argument: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  try {
    const command = COMMANDS.get(name);
    if (!command)
      throw new Refusal(
        "E_BAD_SHAPE",
        `There is no such command. The commands are ${[...COMMANDS.keys()].join(", ")}.`,
      );
    return await command(session, argument, signal);
  } catch (error) {
    // Helix shows neither a command's result nor its error.
    if (error instanceof Refusal && session.traits.isHelix)
      session.screen.say(`${error.code}: ${error.message}`, MessageType.Error);
    throw error;
  }
}

async function runMethod(
  { service, screen, traits }: Session,
  method: Method,
  params: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const { result, reply } = await dispatch(service, { method, params, signal });
  if (!traits.isHelix) return result;
  const edits = result.kind === "edit" ? [result] : result.kind === "batch" ? result.files : [];
  if (changesFiles(method) && edits.every(({ status }) => status !== "preview"))
    screen.say(edits.map((edit) => editSummary(edit)).join(" "));
  else await screen.showText(`${replyText(reply())}\n`, "txt");
  return result;
}

async function showChanges(
  { review, screen, traits }: Session,
  params: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const asked =
    traits.isHelix && typeof (params ?? {}) === "object" ? Object.assign({}, params, { diff: true }) : params;
  const { result } = await askAsPerson(review, "changes", asked, signal);
  if (traits.isHelix && result.changes.length === 0) screen.say(result.remark ?? "No such changes");
  else if (traits.isHelix) await screen.showText(result.markdown ?? result.diff!, result.markdown ? "txt" : "diff");
  return result;
}

async function showTurns({ review, screen, traits }: Session, params: unknown, signal: AbortSignal): Promise<unknown> {
  const { result } = await askAsPerson(review, "turns", params, signal);
  if (traits.isHelix && result.turns.length === 0) screen.say("no agent has changed anything here");
  else if (traits.isHelix) await screen.showText(`${result.turns.map(describeTurn).join("\n")}\n`, "txt");
  return result;
}

const commentPlaces = new WeakMap<LspReview, object>();

/** A code action cannot ask for text. So it names the place, and the text then comes by the command or in a file. */
async function comment(session: Session, given: unknown, signal: AbortSignal): Promise<unknown> {
  const { review, screen } = session;
  if (typeof given === "object" && given && !("text" in given)) {
    commentPlaces.set(review, given);
    if (session.traits.isHelix) await commentInFile(session, given);
    else screen.say('now run the command hashline.comment with "your text"');
    return null;
  }
  if (typeof given === "string" && !commentPlaces.has(review))
    throw new Refusal("E_BAD_SHAPE", 'First choose "Comment for the agent" among the code actions on a change.');
  const params = typeof given === "string" ? { ...commentPlaces.get(review), text: given } : given;
  return personsRequest("comment")(session, params, signal);
}

/** Helix's command line expands %, so it cannot take every text. */
async function commentInFile({ review, screen, traits }: Session, place: object): Promise<void> {
  let latest: Promise<number | undefined> = Promise.resolve(undefined);
  const send = async (params: object): Promise<number | undefined> => {
    const { result, summary } = await askAsPerson(review, "comment", params, new AbortController().signal);
    screen.say(summary(traits.how) ?? "");
    return result.id;
  };
  await screen.askForText((saved) => {
    const text = saved.trimEnd();
    const anew = (): Promise<number | undefined> => (text ? send({ ...place, text }) : Promise.resolve(undefined));
    // The agent may have got the earlier text by now.
    latest = latest
      .then((id) =>
        id === undefined ? anew() : send({ checkout: Reflect.get(place, "checkout"), id, text }).catch(anew),
      )
      .catch((error: unknown) => (screen.say(messageOf(error), MessageType.Error), undefined));
  });
  screen.say("write your comment here, then :wbc");
}

async function showTools({ screen, traits }: Session, params: unknown): Promise<unknown> {
  const tools = await describeTools(parseTools(params));
  if (traits.isHelix) await screen.showText(`${JSON.stringify(tools, null, 2)}\n`, "txt");
  return tools;
}

async function showLastDiff({ editor, screen }: Session): Promise<unknown> {
  if (editor.lastDiff) await screen.showDiff(editor.lastDiff);
  else screen.say("no agent has edited anything yet");
  return { diff: editor.lastDiff ?? "", warnings: [] };
}

function toggleAnchors({ workspace, screen, traits }: Session): unknown {
  const { codeLens, inlayHints } = workspace.current().settings;
  const on = !codeLens && !inlayHints;
  workspace.toggle({ codeLens: on, inlayHints: on });
  // Helix cannot be told to ask for hints again.
  screen.say(`anchors are ${on ? "on" : "off"}${traits.isHelix ? " from the next change to the text" : ""}`);
  return { codeLens: on, inlayHints: on, warnings: [] };
}

function toggleAutoRead({ workspace, screen }: Session): unknown {
  const autoRead = !workspace.current().settings.autoRead;
  workspace.configFile.store({ autoRead });
  workspace.toggle({ autoRead });
  screen.say(`autoRead is ${autoRead ? "on" : "off"}`);
  return { autoRead, warnings: [] };
}

function showSelection({ screen }: Session, selection: unknown): unknown {
  if (typeof selection !== "string")
    throw new Refusal("E_BAD_SHAPE", "Use the code action on a selection, which runs this command.");
  screen.say(selection);
  return selection;
}

function sendSelection({ selections, screen }: Session, selection: unknown): null {
  screen.say(selections.handOver(selection));
  return null;
}
