import { ApplyWorkspaceEditRequest, type Connection } from "vscode-languageserver";
import type { Plan } from "../../text/plan.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";
import { toTextEdits } from "../../text/text-edits.ts";
import { isErrorReply } from "../../platform/json-rpc.ts";
import type { Delivery } from "../editor.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import type { ClientTraits } from "./client-traits.ts";
import { EditConfirmation, type Outcome, REPORT_MS } from "./edit-confirmation.ts";
import type { OpenBuffer } from "./open-buffer.ts";

const ANSWER_MS = 5000;
const POLL_MS = 5;

/** An edit that was sent and whose effect is not yet certain. */
interface Flight {
  answered: boolean;
  /** The request that sent it has stopped waiting. */
  abandoned: boolean;
}

/** Takes edits to buffers, one at a time for each, and finds out from the buffer's text what became of them. */
export class EditSender {
  private readonly connection: Connection;
  private readonly traits: ClientTraits;
  private readonly flights = new WeakMap<OpenBuffer, Flight>();

  constructor(connection: Connection, traits: ClientTraits) {
    this.connection = connection;
    this.traits = traits;
  }

  async deliver(buffer: OpenBuffer, revision: number, plan: Plan, signal: AbortSignal): Promise<Delivery> {
    for (let earlier = this.flights.get(buffer); earlier; earlier = this.flights.get(buffer)) {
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

    const flight: Flight = { answered: false, abandoned: false };
    const watch = new EditConfirmation(buffer, plan);
    this.flights.set(buffer, flight);
    const answer = this.send(buffer, plan).finally(() => (flight.answered = true));
    const outcome = answer.then((declined) => watch.outcome(declined));
    void this.endFlight(buffer, flight, outcome, watch);

    const wasAnswered = (await within(ANSWER_MS, answer, signal)) !== GAVE_UP;
    const result = wasAnswered ? await within(Infinity, outcome, signal) : GAVE_UP;
    if (result === GAVE_UP) {
      flight.abandoned = true;
      return "unconfirmed";
    }
    if (typeof result === "string") return result;
    throw new Refusal(
      "E_EDITOR_REFUSED",
      `${this.traits.name} did not take the edit (${result.declined}). If the person was typing, read the lines again and retry; otherwise tell them.`,
    );
  }

  private async endFlight(
    buffer: OpenBuffer,
    flight: Flight,
    outcome: Promise<Outcome>,
    watch: EditConfirmation,
  ): Promise<void> {
    // An editor that has not reported yet gets a little longer before the next edit is checked against old text.
    if ((await outcome) === "unconfirmed" && !watch.sawChange) await buffer.nextActivity(REPORT_MS);
    watch.stop();
    if (this.flights.get(buffer) === flight) this.flights.delete(buffer);
  }

  /** Gives the reason if the editor declined. Its yes proves nothing. */
  private async send({ uri, document }: OpenBuffer, plan: Plan): Promise<string | undefined> {
    // Neovim skips its version check for 0. Its first real version is 3 or more, so 1 is as good and is checked.
    const version = this.traits.isNeovim && document.version === 0 ? 1 : document.version;
    const edit = { documentChanges: [{ textDocument: { uri, version }, edits: toTextEdits(plan, true) }] };
    try {
      const reply = await this.connection.sendRequest(ApplyWorkspaceEditRequest.type, { label: "hashline", edit });
      return reply.applied ? undefined : (reply.failureReason ?? "it gave no reason");
    } catch (error) {
      // eglot declines with an error.
      return isErrorReply(error) ? messageOf(error) : undefined;
    }
  }
}
