/** Runs work on the same keys one at a time, in order of arrival. */
export class KeyedMutex {
  private readonly latest = new Map<string, Promise<unknown>>();

  isTaken(key: string): boolean {
    return this.latest.has(key);
  }

  /** Joins the queues of all its keys at once, so two callers can never wait for each other. */
  async run<T>(keys: readonly string[], work: () => Promise<T>): Promise<T> {
    const earlier = keys.flatMap((key) => this.latest.get(key) ?? []);
    const turn = Promise.allSettled(earlier).then(work);
    for (const key of keys) this.latest.set(key, turn);
    try {
      return await turn;
    } finally {
      for (const key of keys) if (this.latest.get(key) === turn) this.latest.delete(key);
    }
  }
}
