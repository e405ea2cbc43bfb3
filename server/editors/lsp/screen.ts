import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import {
  type Connection,
  type Diagnostic,
  MessageType,
  ShowMessageNotification,
  ShowMessageRequest,
  type ShowMessageRequestParams,
} from "vscode-languageserver";
import { shownFolder } from "../bridge/registry.ts";
import { Refusal } from "../../text/refusal.ts";
import { withToken } from "../../platform/json-rpc.ts";
import type { Question } from "../editor.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { makePrivateFolder, stateFolder } from "../../platform/folders.ts";
import type { ClientTraits } from "./client-traits.ts";
import { tryTo } from "../../platform/system-error.ts";
import { swallow } from "../../platform/debug-log.ts";

const MAX_PROMPT_DIFF = 4000;
const MAX_REASON = 4000;
const [APPROVE, REJECT] = ["Apply", "Reject"];

type MarkKind = "disk" | "changes";

interface Answer {
  readonly approved?: unknown;
  readonly reason?: unknown;
}

/** Everything that the server puts before the person, by the best means that their editor has. */
export class Screen {
  private readonly connection: Connection;
  private readonly traits: ClientTraits;
  private readonly id: string;
  private readonly marks = new Map<string, Partial<Record<MarkKind, readonly Diagnostic[]>>>();
  private askedIn: string | undefined;
  private shownCount = 0;
  private showsWarning = false;

  constructor(connection: Connection, traits: ClientTraits, id: string) {
    this.connection = connection;
    this.traits = traits;
    this.id = id;
  }

  /** One line, since that is all that Helix has room for. File names can hold control characters. */
  say(message: string, type: MessageType = MessageType.Info): void {
    this.showsWarning = type <= MessageType.Warning;
    const line = `hashline: ${message.replaceAll(/\p{Cc}+/gu, " ")}`;
    this.connection.sendNotification(ShowMessageNotification.type, { type, message: line }).catch(swallow);
  }

  /** For news that the person has not asked for, which must not replace a warning. A plugin sees to that itself. */
  report(message: string): void {
    if (!this.showsWarning || this.traits.plugin.review) this.say(message);
  }

  /** The person has given a command since the last warning. */
  noteWarningRead(): void {
    this.showsWarning = false;
  }

  /** Replaces the file's diagnostics of one kind. */
  mark(uri: string, kind: MarkKind, own: readonly Diagnostic[], version?: number): void {
    const marks = { ...this.marks.get(uri), [kind]: own };
    const diagnostics = Object.values(marks).flatMap((list) => list.map((each) => ({ ...each, source: "hashline" })));
    if (diagnostics.length > 0) this.marks.set(uri, marks);
    else this.marks.delete(uri);
    this.connection.sendDiagnostics({ uri, version, diagnostics }).catch(swallow);
  }

  async showDiff(diff: string): Promise<void> {
    if (this.traits.plugin.showDiff) await this.connection.sendNotification("hashline/showDiff", { diff });
    else if (!(await this.showText(diff, "diff")))
      await this.connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Info, message: diff });
  }

  /** Opens the text as a file. Gives its path, if that could be asked for. */
  async showText(text: string, extension: "diff" | "txt"): Promise<string | undefined> {
    if (!this.traits.showsDocuments) return undefined;
    try {
      makePrivateFolder(stateFolder());
      // A new name each time, because Helix does not reload a file that it has open.
      const file = path.join(makePrivateFolder(shownFolder(this.id)), `hashline-${++this.shownCount}.${extension}`);
      fs.writeFileSync(file, text, { mode: 0o600 });
      // Not awaited: eglot answers nothing while it waits for a command's result.
      this.connection.window.showDocument({ uri: pathToFileURL(file).href, takeFocus: true }).catch(swallow);
      return file;
    } catch (error) {
      swallow(error);
      return undefined;
    }
  }

  /** Opens an empty file, and reports its text whenever the person saves it, until this is called again. */
  async askForText(onSaved: (text: string) => void): Promise<void> {
    if (this.askedIn) fs.unwatchFile(this.askedIn);
    const file = (this.askedIn = await this.showText("", "txt"));
    if (file)
      fs.watchFile(file, { persistent: false, interval: 200 }, () =>
        tryTo(() => onSaved(fs.readFileSync(file, "utf8"))),
      );
  }

  async confirm(question: Question, signal: AbortSignal): Promise<boolean> {
    const asking = this.traits.plugin.confirm ? this.askPlugin(question, signal) : this.askByMessage(question, signal);
    const answer = await within(Infinity, asking, signal).catch(() => {
      if (!signal.aborted)
        this.say('an edit needs approval ("confirm" is on), and this editor cannot ask', MessageType.Warning);
      throw new Refusal(
        "E_DENIED",
        `The "confirm" setting requires the person's approval, but ${this.traits.name} cannot ask for it.`,
      );
    });
    if (answer === GAVE_UP) return false;
    if (answer?.approved === true) return true;
    const reason = typeof answer?.reason === "string" ? answer.reason.trim().slice(0, MAX_REASON).toWellFormed() : "";
    if (reason) throw new Refusal("E_DENIED", `The person did not approve the edit, and said: "${reason}".`);
    return false;
  }

  private askPlugin(question: Question, signal: AbortSignal): Promise<Answer | null> {
    return withToken(signal, (token) =>
      this.connection.sendRequest<Answer | null>("hashline/confirm", question, token),
    );
  }

  private async askByMessage({ paths, diff }: Question, signal: AbortSignal): Promise<Answer | null> {
    const isShownApart = diff.length > MAX_PROMPT_DIFF && (await this.showText(diff, "diff"));
    const message = `Apply the agent's edit to ${paths.join(", ")}?\n${isShownApart ? "The diff is open in the editor." : diff}`;
    const params: ShowMessageRequestParams = {
      type: MessageType.Info,
      message,
      actions: [{ title: APPROVE }, { title: REJECT }],
    };
    const reply = await withToken(signal, (token) =>
      this.connection.sendRequest(ShowMessageRequest.type, params, token),
    );
    return { approved: reply?.title === APPROVE };
  }
}
