/**
 * The four model APIs that the hosts speak, as far as a scripted model needs them. Each dialect gives a request's tools,
 * what the person said and the tool results so far, and turns some calls, or none and a last word, into the events of a streamed reply.
 */
export const DIALECTS = [
  {
    path: /\/messages(\?|$)/,
    tools: ({ tools = [] }) => tools.filter((tool) => !tool.defer_loading),
    said: ({ messages }) => messages.flatMap(({ content }) => textOf(content)),
    results: ({ messages }) =>
      messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result")
        .map(({ content }) => textOf(content)),
    events(calls, id) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const blocks = calls.map((call) => [
        { type: "tool_use", id: call.id, name: call.tool.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]);
      if (calls.length === 0)
        blocks.push([
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ]);
      return [
        { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage } },
        ...blocks.flatMap(([content_block, delta], index) => [
          { type: "content_block_start", index, content_block },
          { type: "content_block_delta", index, delta },
          { type: "content_block_stop", index },
        ]),
        { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
        { type: "message_stop" },
      ];
    },
  },
  {
    path: /\/responses$/,
    tools: ({ tools = [], input }) =>
      [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
        (tool) => tool.tools?.map((each) => ({ ...each, namespace: tool.name })) ?? tool,
      ),
    said: ({ input }) =>
      input
        .filter(({ role, type }) => role === "user" || type === "agent_message")
        .map(({ content }) => JSON.stringify(content)),
    results: ({ input }) => input.filter(({ type }) => type?.endsWith("_output")).map(({ output }) => textOf(output)),
    events(calls, id) {
      const items = calls.map(({ id: call_id, tool: { name, namespace }, input }) =>
        typeof input === "string"
          ? { type: "custom_tool_call", call_id, name, namespace, input }
          : { type: "function_call", call_id, name, namespace, arguments: JSON.stringify(input) },
      );
      if (calls.length === 0)
        items.push({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] });
      return [
        { type: "response.created", response: { id } },
        ...items.map((item) => ({ type: "response.output_item.done", item })),
        { type: "response.completed", response: { id } },
      ];
    },
  },
  {
    path: /\/chat\/completions$/,
    tools: ({ tools = [] }) => tools.map((tool) => tool.function ?? tool.custom),
    said: ({ messages }) => messages.filter(({ role }) => role === "user").map(({ content }) => textOf(content)),
    results: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
    events(calls, id) {
      const tool_calls = calls.map((call, index) => ({
        index,
        id: call.id,
        ...(typeof call.input === "string"
          ? { type: "custom", custom: { name: call.tool.name, input: call.input } }
          : { type: "function", function: { name: call.tool.name, arguments: JSON.stringify(call.input) } }),
      }));
      const delta = calls.length > 0 ? { tool_calls } : { content: "Done." };
      return [
        { id, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
        { id, choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }] },
      ];
    },
  },
  {
    path: /:streamGenerateContent/,
    tools: ({ tools = [] }) => tools.flatMap((tool) => tool.functionDeclarations ?? []),
    said: ({ contents }) => contents.map(({ parts }) => textOf(parts)),
    results: ({ contents }) =>
      contents
        .flatMap(({ parts }) => parts)
        .flatMap(({ functionResponse: result }) => (result ? (result.response.output ?? result.response.error) : [])),
    events(calls) {
      const parts = calls.map(({ tool, input }) => ({ functionCall: { name: tool.name, args: input } }));
      if (calls.length === 0) parts.push({ text: "Done." });
      return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
    },
  },
];

const textOf = (content = "") => (typeof content === "string" ? content : content.map(({ text }) => text).join(""));
