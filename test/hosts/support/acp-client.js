import readline from "node:readline";

/** The least of an editor that speaks the Agent Client Protocol. It approves all, and writes what it is told to. */
export class AcpClient {
  questions = 0;
  #replies = [];

  constructor(box, child) {
    Object.assign(this, { box, child });
    readline.createInterface(child.stdout).on("line", (line) => this.#take(JSON.parse(line)));
  }

  async prompt(text) {
    await this.#request("initialize", {
      protocolVersion: 1,
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true } },
    });
    const { sessionId } = await this.#request("session/new", { cwd: this.box.root, mcpServers: [] });
    await this.#request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  }

  #request(method, params) {
    return new Promise((resolve) => this.#send({ id: this.#replies.push(resolve), method, params }));
  }

  #take({ id, method, params, result }) {
    if (!method) this.#replies[id - 1](result);
    else if (method === "fs/write_text_file")
      this.#send({ id, result: this.box.write(params.path, params.content) ?? null });
    else if (method === "session/request_permission") {
      this.questions++;
      const { optionId } = params.options.find(({ kind }) => kind === "allow_once");
      this.#send({ id, result: { outcome: { outcome: "selected", optionId } } });
    }
  }

  #send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}
