import { type ChangeRecord, isAgents } from "./record.ts";

/** The work for one prompt. Its id is that of its first record, which is the prompt if a hook has reported that. */
export interface Turn {
  readonly id: number;
  readonly time: number;
  readonly host?: string;
  readonly prompt?: string;
  /** Those that changed something. */
  readonly records: ChangeRecord[];
}

/** Where no prompts are reported, a caller's turn ends with a pause this long. */
const PAUSE_MS = 2 * 60_000;

/** Sorts the agents' records into turns, as they come in the log. */
export class Turns {
  /** Oldest first, and only those that changed something. */
  readonly all: Turn[] = [];
  private readonly byRecord = new Map<number, Turn>();
  private readonly byCaller = new Map<string, Turn>();
  private readonly byConversation = new Map<string | undefined, Turn>();

  add(record: ChangeRecord): void {
    const { id, time, act } = record;
    if (act.kind === "prompt")
      this.byConversation.set(act.by.conversation, { id, time, host: act.by.host, prompt: act.prompt, records: [] });
    if (!isAgents(act)) return;
    const { caller, conversation, host } = act.by;
    let turn = this.byConversation.get(conversation);
    if (!turn) {
      const latest = this.byCaller.get(caller);
      turn = latest && time - latest.records.at(-1)!.time <= PAUSE_MS ? latest : { id, time, host, records: [] };
      this.byCaller.set(caller, turn);
    }
    if (turn.records.length === 0) this.all.splice(this.all.findLastIndex((each) => each.id < turn.id) + 1, 0, turn);
    turn.records.push(record);
    this.byRecord.set(id, turn);
  }

  of(record: number): Turn | undefined {
    return this.byRecord.get(record);
  }
}
