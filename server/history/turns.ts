import { type ChangeRecord, isAgents } from "./record.ts";

/** The work for one prompt. Its id is that of its first record. */
export interface Turn {
  readonly id: number;
  readonly time: number;
  readonly host?: string;
  readonly records: ChangeRecord[];
}

/** Where no prompts are reported, a caller's turn ends with a pause this long. */
const PAUSE_MS = 2 * 60_000;

/** Sorts the agents' records into turns, as they come in the log. */
export class Turns {
  /** Oldest first. */
  readonly all: Turn[] = [];
  private readonly byRecord = new Map<number, Turn>();
  private readonly latest = new Map<string, Turn>();

  add(record: ChangeRecord): void {
    const { id, time, act } = record;
    if (!isAgents(act)) return;
    let turn = this.latest.get(act.by.caller);
    if (!turn || time - turn.records.at(-1)!.time > PAUSE_MS) {
      turn = { id, time, host: act.by.host, records: [] };
      this.all.push(turn);
      this.latest.set(act.by.caller, turn);
    }
    turn.records.push(record);
    this.byRecord.set(id, turn);
  }

  of(record: number): Turn | undefined {
    return this.byRecord.get(record);
  }
}
