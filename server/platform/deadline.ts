export const GAVE_UP: unique symbol = Symbol("gave up");

/** Stops waiting after `ms` or once the signal fires. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | typeof GAVE_UP> {
  let giveUp!: () => void;
  const gaveUp = new Promise<typeof GAVE_UP>((resolve) => (giveUp = () => resolve(GAVE_UP)));
  const timer = Number.isFinite(ms) ? setTimeout(giveUp, ms) : undefined;
  if (signal?.aborted) giveUp();
  signal?.addEventListener("abort", giveUp);
  try {
    return await Promise.race([work, gaveUp]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}

/** Asks whether a peer answers, without piling up questions or waiting again for one that is known to be stuck. */
export class Pulse {
  private readonly ask: () => Promise<unknown>;
  private readonly patienceMs: number;
  private unanswered: { answer: Promise<unknown>; askedAt: number } | undefined;

  constructor(ask: () => Promise<unknown>, patienceMs: number) {
    this.ask = ask;
    this.patienceMs = patienceMs;
  }

  async answers(): Promise<boolean> {
    this.unanswered ??= { answer: this.ask().finally(() => (this.unanswered = undefined)), askedAt: Date.now() };
    const { answer, askedAt } = this.unanswered;
    // A peer that was just resumed gets a moment to answer the old question.
    return (await within(Math.max(50, askedAt + this.patienceMs - Date.now()), answer)) !== GAVE_UP;
  }
}

/** Blocks the whole process, for the few callers that cannot await. */
export const sleepSync = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
