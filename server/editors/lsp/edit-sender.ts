import { ApplyWorkspaceEditRequest, type Connection } from "vscode-languageserver";
import type { Plan } from "../../text/plan.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { toTextEdits } from "../../text/text-edits.ts";
import { isErrorReply } from "../../platform/json-rpc.ts";
import type { Delivery } from "../editor.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import type { ClientTraits } from "./client-traits.ts";
import { EditConfirmation, REPORT_MS } from "./edit-confirmation.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import { swallow } from "../../platform/debug-log.ts";

const ANSWER_MS = 5000;
const POLL_MS = 5;

/** An edit that was sent and whose effect is not yet certain. */
interface PendingEdit {
  answered: boolean;
  /** The request that sent it has stopped waiting. */
  abandoned: boolean;
}

/** Takes edits to buffers, one at a time for each, and finds out from the buffer's text what became of them. */
export class EditSender {
  private readonly connection: Connection;
  private readonly traits: ClientTraits;
  private readonly pending = new WeakMap<OpenBuffer, PendingEdit>();

  constructor(connection: Connection, traits: ClientTraits) {
    this.connection = connection;
    this.traits = traits;
  }

  async send(buffer: OpenBuffer, revision: number, plan: Plan, signal: AbortSignal): Promise<Delivery> {
    for (let earlier = this.pending.get(buffer); earlier; earlier = this.pending.get(buffer)) {
      if (earlier.abandoned && !earlier.answered) {
        const advice = "Ask the person to look at the editor, or to reopen the file; then read before retrying.";
        throw new Refusal(
          "E_EDITOR_BUSY",
          `${this.traits.name} has not answered an earlier edit to this file. ${advice}`,
        );
      }
      await buffer.nextActivity(POLL_MS);
      signal.throwIfAborted();
    }
    signal.throwIfAborted();
    if (buffer.revision !== revision || buffer.isClosed) return "outdated";

    const sent: PendingEdit = { answered: false, abandoned: false };
    const confirmation = new EditConfirmation(buffer, plan, this.traits.name);
    this.pending.set(buffer, sent);
    const answer = this.request(buffer, plan).finally(() => (sent.answered = true));
    const delivery = answer.then((declined) => confirmation.delivery(declined));
    void this.release(buffer, sent, delivery, confirmation);

    const wasAnswered = (await within(ANSWER_MS, answer, signal)) !== GAVE_UP;
    const result = wasAnswered ? await within(Infinity, delivery, signal) : GAVE_UP;
    if (result !== GAVE_UP) return result;
    sent.abandoned = true;
    return "unconfirmed";
  }

  private async release(
    buffer: OpenBuffer,
    sent: PendingEdit,
    delivery: Promise<Delivery>,
    confirmation: EditConfirmation,
  ): Promise<void> {
    const isUnconfirmed = (await delivery.catch(swallow)) === "unconfirmed";
    // An editor that has not reported yet gets a little longer before the next edit is checked against old text.
    if (isUnconfirmed && !confirmation.sawChange) await buffer.nextActivity(REPORT_MS);
    confirmation.stop();
    if (this.pending.get(buffer) === sent) this.pending.delete(buffer);
  }

  /** Gives the reason if the editor declined. Its yes proves nothing. */
  private async request({ uri, document }: OpenBuffer, plan: Plan): Promise<string | undefined> {
    // Neovim skips its version check for 0. Its first real version is 3 or more, so 1 is as good and is checked.
    const version = this.traits.isNeovim && document.version === 0 ? 1 : document.version;
    const edits = toTextEdits(plan, true);
    const forms = { documentChanges: [{ textDocument: { uri, version }, edits }], changes: { [uri]: edits } };
    const edit = Object.fromEntries(this.traits.editForms.map((form) => [form, forms[form]]));
    try {
      const reply = await this.connection.sendRequest(ApplyWorkspaceEditRequest.type, { label: "hashline", edit });
      return reply.applied ? undefined : (reply.failureReason ?? "it gave no reason");
    } catch (error) {
      // eglot declines with an error.
      return isErrorReply(error) ? messageOf(error) : undefined;
    }
  }
}
