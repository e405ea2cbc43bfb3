import readline from "node:readline";
import { spawnProgram } from "../shared/program.js";

/** In this revision of MCP there is no handshake, and the server's questions come back as results. */
const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "hashline-opencode", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  "hashline/approve": true,
};

/** `hashline-lsp mcp`, started again if it ends. A plugin in a folder gets no packages, so there is no SDK here. */
export class Server {
  #roots;
  #process;
  #pending = new Map();
  #lastId = 0;

  constructor(roots) {
    this.#roots = [...new Set(roots)];
  }

  /** `approve` gets each question, with its paths and the diff of any change, and throws to refuse it. */
  async callTool(call, approve, signal) {
    let result = await this.request("tools/call", call, signal);
    while (result.inputRequests) {
      const { inputRequests, requestState } = result;
      const answer = (action) =>
        this.request("tools/call", { ...call, requestState, inputResponses: { answer: { action } } }, signal);
      try {
        await approve(inputRequests.answer.params._meta["hashline/question"]);
        signal.throwIfAborted();
      } catch (refusal) {
        await answer("decline");
        throw refusal;
      }
      result = await answer("accept");
    }
    return result;
  }

  request(method, params, signal) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      const cancel = () => {
        this.#send({ method: "notifications/cancelled", params: { requestId: id } });
        this.#pending.get(id)({ error: { message: "Cancelled." } });
      };
      this.#pending.set(id, ({ result, error }) => {
        this.#pending.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (error) reject(new Error(error.message));
        else resolve(result);
      });
      signal?.addEventListener("abort", cancel);
      this.#send({ id, method, params: { ...params, _meta: { ...params._meta, ...ENVELOPE } } });
    });
  }

  close() {
    this.#process?.stdin.end();
  }

  #send(message) {
    this.#process ??= this.#start();
    this.#process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #start() {
    const args = ["mcp", "--format", "numbered", ...this.#roots.flatMap((root) => ["--root", root])];
    const child = spawnProgram(args, { stdio: ["pipe", "pipe", "ignore"] });
    const fail = (message) => {
      if (this.#process !== child) return;
      this.#process = undefined;
      for (const settle of this.#pending.values()) settle({ error: { message } });
    };
    child.on("error", (error) => fail(`hashline-lsp does not start. Is it on PATH? (${error.message})`));
    child.on("close", () => fail("hashline-lsp has ended. Read the file to see whether the change was made."));
    child.stdin.on("error", () => {});
    readline.createInterface({ input: child.stdout }).on("line", (line) => {
      const reply = JSON.parse(line);
      this.#pending.get(reply.id)?.(reply);
    });
    return child;
  }
}
