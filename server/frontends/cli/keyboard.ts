import { createInterface, type Interface } from "node:readline/promises";
import { styled } from "./output.ts";

const HABIT_MS = 1500;

/** Questions for the person. In a terminal one key answers, and from a pipe one line does. Undefined is the end of input. */
export class Keyboard {
  private lines: AsyncIterator<string, undefined> | undefined;
  private keyAt = -Infinity;

  async key(question: string): Promise<string | undefined> {
    const { stdin, stdout } = process;
    if (!stdin.isTTY) return (await this.line(question))?.trim();
    stdin.setRawMode(true);
    stdout.write(styled(`${question} `, "1;34"));
    // Several keys at once count as none, so that a paste cannot answer for changes that were never shown.
    const read = (): Promise<string> =>
      new Promise((resolve) => stdin.once("data", (bytes) => resolve(String(bytes))).resume());
    let typed = await read();
    if (/^[\r\n]$/.test(typed) && this.followsKey()) typed = await read();
    this.keyAt = performance.now();
    stdin.pause().setRawMode(false);
    const key = /^[!-~]$/.test(typed) ? typed : "";
    stdout.write(`${key}\n`);
    return typed === "\x03" || typed === "\x04" ? undefined : key;
  }

  async line(question: string): Promise<string | undefined> {
    const { stdin: input, stdout: output } = process;
    if (!input.isTTY) {
      output.write(`${question}\n`);
      this.lines ??= createInterface({ input })[Symbol.asyncIterator]();
      return (await this.lines.next()).value;
    }
    const reader: Interface = createInterface({ input, output });
    const closed = new Promise<undefined>((resolve) => reader.once("close", () => resolve(undefined)));
    const answer = await Promise.race([reader.question(`${question} `).catch(() => undefined), closed]);
    reader.close();
    return answer === "" && this.followsKey() ? this.line(question) : answer;
  }

  /** Whoever is used to `git add -p` presses Enter after a key. That must not answer the next question, whose text would then be keys. */
  private followsKey(): boolean {
    const { keyAt } = this;
    this.keyAt = -Infinity;
    return performance.now() - keyAt < HABIT_MS;
  }

  confirms = async (question: string): Promise<boolean> => (await this.key(`${question} [y/N]`))?.toLowerCase() === "y";
}
