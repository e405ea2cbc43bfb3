import { isAscii } from "node:buffer";
import { showsFile } from "../../text/encoding.ts";
import { type Arrival, judgeArrival } from "../../text/arrival.ts";
import type { Plan } from "../../text/plan.ts";
import { type Delivery, notTaken } from "../editor.ts";
import type { OpenBuffer } from "./open-buffer.ts";

/** Changes arrive after the answer, and in parts. */
export const REPORT_MS = 1000;
const TYPING_REPORT_MS = 200;
/** A report is judged once its parts stop coming, since judging aligns whole texts. */
const QUIET_MS = 15;

/** Watches a buffer for one edit's arrival. */
export class EditConfirmation {
  sawChange = false;
  private readonly buffer: OpenBuffer;
  private readonly plan: Plan;
  private readonly editorName: string;
  private readonly afterTyping: boolean;
  private readonly expected: string;
  private readonly sentAt: number;
  private landed = false;

  constructor(buffer: OpenBuffer, plan: Plan, editorName: string) {
    this.editorName = editorName;
    this.buffer = buffer;
    this.plan = plan;
    this.afterTyping = buffer.hasTyping;
    this.sentAt = buffer.revision;
    // Decoding ASCII as Latin-1 gives the same text several times faster.
    this.expected = buffer.document.stateOf(plan.after.bytes.toString(isAscii(plan.after.bytes) ? "latin1" : "utf8"));
    buffer.on("activity", this.check);
  }

  /** Runs at every change, so that the next keystroke cannot hide that the edit arrived. */
  private readonly check = (): void => {
    this.sawChange = this.buffer.revision !== this.sentAt;
    if (this.landed || !this.sawChange || this.buffer.document.state !== this.expected) return;
    this.landed = true;
    this.buffer.tookEdit(this.plan.after, { afterTyping: this.afterTyping });
  };

  stop(): void {
    this.buffer.off("activity", this.check);
  }

  /** Refuses if the editor declined the edit for another reason than typing. */
  async delivery(declined: string | undefined): Promise<Delivery> {
    if (declined !== undefined && !this.landed) return this.afterDeclining(declined);
    const deadline = Date.now() + REPORT_MS;
    let judged = this.sentAt;
    let verdict: Arrival = "unclear";
    while (!this.landed && verdict !== "landed" && !this.buffer.isClosed && Date.now() < deadline) {
      const isJudged = judged === this.buffer.revision;
      const wasActive = await this.buffer.nextActivity(isJudged ? deadline - Date.now() : QUIET_MS);
      if (wasActive && Date.now() < deadline) continue;
      if (!this.landed && judged !== this.buffer.revision) [judged, verdict] = [this.buffer.revision, this.judge()];
    }
    if (this.landed || verdict === "landed") return "landed";
    if (verdict === "skipped" && judged === this.buffer.revision) return "overtaken";
    return "unconfirmed";
  }

  /** An editor that holds its changes back declines before it has told of the key that was the reason. */
  private async afterDeclining(reason: string): Promise<Delivery> {
    const deadline = Date.now() + TYPING_REPORT_MS;
    while (!this.sawChange && !this.buffer.isClosed && Date.now() < deadline)
      await this.buffer.nextActivity(deadline - Date.now());
    if (this.landed) return "landed";
    if (this.sawChange && this.judge() !== "landed") return "overtaken";
    throw notTaken(this.editorName, reason);
  }

  private judge(): Arrival {
    const { buffer, plan } = this;
    const arrival = judgeArrival(plan, buffer.lines);
    // Neovim may report a final newline differently, or an emptied buffer as a blank line. Neither is typing.
    const isOnlyTheEdit =
      arrival === "landed" && showsFile(buffer.document.text, plan.after.bytes, { guessEncoding: false });
    if (isOnlyTheEdit) buffer.tookEdit(undefined, { afterTyping: this.afterTyping });
    return arrival;
  }
}
