import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ErrorCodes, ResponseError, StreamMessageReader } from "vscode-languageserver/node";
import { within } from "../../platform/deadline.ts";

const GRACE_MS = 2000;
/** Messages that were read are handled a few turns of the event loop later, and replies are written likewise. */
const DRAIN_MS = 50;

/** Ends the process when the editor goes, after a moment for the requests that are under way. */
export class Lifetime {
  private readonly running = new Set<Promise<unknown>>();
  private isShutDown = false;

  constructor(input: Readable, output: Writable) {
    input.once("end", () => void this.exit(output));
    output.once("error", () => void this.exit());
  }

  async run<T>(request: () => Promise<T>): Promise<T> {
    if (this.isShutDown) throw new ResponseError(ErrorCodes.InvalidRequest, "The server is shutting down.");
    const work = request();
    this.running.add(work);
    try {
      return await work;
    } finally {
      this.running.delete(work);
    }
  }

  async shutDown(): Promise<void> {
    this.isShutDown = true;
    await within(GRACE_MS, Promise.allSettled(this.running));
  }

  private async exit(output?: Writable): Promise<void> {
    await sleep(DRAIN_MS);
    await within(GRACE_MS, Promise.allSettled(this.running));
    await sleep(DRAIN_MS);
    await within(GRACE_MS, new Promise((flushed) => (output ? output.write("", flushed) : flushed(undefined))));
    process.exit(this.isShutDown ? 0 : 1);
  }
}

/** Left alone, the library closes the connection at the end of input, and the last requests get no replies. */
export class LingeringReader extends StreamMessageReader {
  protected override fireClose(): void {}
}
