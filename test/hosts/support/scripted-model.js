import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { DIALECTS } from "./dialects.js";

export const WITH_NEXT = Symbol("with the next call");

/** A model on loopback that answers each prompt with a fixed list of tool calls, one a response unless told otherwise. */
export class ScriptedModel {
  #conversations = [];
  #replies = 0;

  static async start(box) {
    const model = new ScriptedModel();
    const server = http.createServer((request, response) => void model.#answer(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    box.onDispose(() => server.close().closeAllConnections());
    model.url = `http://127.0.0.1:${server.address().port}`;
    return model;
  }

  /**
   * A call is `[name, input]`, where the name may lack the host's prefix, or a function that gives one from the results
   * so far. One that has a third item, `WITH_NEXT`, is sent together with the next. The conversation fills with the first request, its tools, and each result as the model got it.
   */
  script(calls) {
    const conversation = { prompt: `Follow script ${this.#conversations.length}.`, calls, results: [] };
    this.#conversations.push(conversation);
    return conversation;
  }

  async #answer(request, response) {
    const dialect = DIALECTS.find(({ path }) => path.test(request.url));
    // Hosts also count tokens and list models.
    if (!dialect) return response.setHeader("content-type", "application/json").end('{"input_tokens": 1}');
    const calls = await this.#nextCalls(dialect, await json(request));
    response.setHeader("content-type", "text/event-stream");
    for (const event of dialect.events(calls, `reply_${++this.#replies}`))
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end();
  }

  async #nextCalls(dialect, body) {
    const [said, tools] = [dialect.said(body).join("\n"), dialect.tools(body)];
    const conversation = this.#conversations.findLast(({ prompt }) => said.includes(prompt));
    // A request without tools is for a title or a summary.
    if (!conversation || tools.length === 0) return [];
    conversation.firstRequest ??= JSON.stringify(body);
    conversation.tools ??= tools.map(({ name }) => name);
    conversation.results = dialect.results(body);
    const calls = [];
    for (const next of conversation.calls.slice(conversation.results.length)) {
      const [name, input, how] = typeof next === "function" ? await next(conversation.results) : next;
      const tool = tools.find((each) => each.name === name) ?? tools.find((each) => each.name?.endsWith(name));
      calls.push({ id: `call_${++this.#replies}`, tool: tool ?? { name }, input });
      if (how !== WITH_NEXT) break;
    }
    return calls;
  }
}
