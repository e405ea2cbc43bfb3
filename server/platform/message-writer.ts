import type { Writable } from "node:stream";
import { AbstractMessageWriter, type Message, type MessageWriter } from "vscode-jsonrpc";

/** The library writes header and body apart, which wakes the reader twice. That costs more than a small edit does. */
export class WholeMessageWriter extends AbstractMessageWriter implements MessageWriter {
  private readonly output: Writable;

  constructor(output: Writable) {
    super();
    this.output = output;
  }

  /** A failure is left to the stream's owner. The library would log it by writing again, without end. */
  write(message: Message): Promise<void> {
    const body = JSON.stringify(message);
    return new Promise((resolve) => {
      this.output.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, () => resolve());
    });
  }

  end(): void {
    this.output.end();
  }
}
