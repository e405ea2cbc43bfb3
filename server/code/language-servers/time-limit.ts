import { setMaxListeners } from "node:events";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import { Refusal } from "../../text/refusal.ts";

/** Long enough for a large project to load, and short enough for the agent's host to be still waiting. */
export const PATIENCE_MS = 30_000;

/** One limit for a whole series of waits. */
export class TimeLimit {
  readonly ms: number;
  private readonly endsAt: number;
  readonly signal: AbortSignal;

  constructor(ms: number, signal: AbortSignal) {
    this.ms = ms;
    this.endsAt = performance.now() + ms;
    this.signal = signal;
    // Each file that is asked about waits on it.
    setMaxListeners(0, signal);
  }

  get left(): number {
    return this.endsAt - performance.now();
  }

  atMost(ms: number): TimeLimit {
    return new TimeLimit(Math.min(ms, this.left), this.signal);
  }

  /** Refuses in the name of `who` once the time is up. Work is not started after that. */
  async wait<T>(who: string, start: () => Promise<T>): Promise<T> {
    const { left } = this;
    const result = left > 0 && !this.signal.aborted ? await within(left, start(), this.signal) : GAVE_UP;
    this.signal.throwIfAborted();
    if (result !== GAVE_UP) return result;
    throw new Refusal("E_EDITOR_BUSY", `${who} was not ready within ${Math.ceil(this.ms / 1000)} s. Try again later.`);
  }
}

/** For a request whose answer does not matter, as long as one comes. */
export function unlessLate(error: unknown): void {
  if (!(error instanceof Refusal) || error.code !== "E_EDITOR_REFUSED") throw error;
}
