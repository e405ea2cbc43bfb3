/**
 * The four model APIs that the hosts speak, as far as a scripted model needs them. Each dialect gives a request's tools,
 * what the person said and the tool results so far, and turns a call or a last word into the events of a streamed reply.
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
    events(call, id) {
      const usage = { input_tokens: 1, output_tokens: 1 };
      const [block, delta] = call
        ? [
            { type: "tool_use", id, name: call.tool.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: "Done." },
          ];
      return [
        { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage } },
        { type: "content_block_start", index: 0, content_block: block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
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
    events(call, id) {
      const named = call && { call_id: id, name: call.tool.name, namespace: call.tool.namespace };
      const item = !call
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }
        : typeof call.input === "string"
          ? { type: "custom_tool_call", ...named, input: call.input }
          : { type: "function_call", ...named, arguments: JSON.stringify(call.input) };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id } },
      ];
    },
  },
  {
    path: /\/chat\/completions$/,
    tools: ({ tools = [] }) => tools.map((tool) => tool.function),
    said: ({ messages }) => messages.filter(({ role }) => role === "user").map(({ content }) => textOf(content)),
    results: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
    events(call, id) {
      const named = call && { name: call.tool.name, arguments: JSON.stringify(call.input) };
      const delta = call ? { tool_calls: [{ index: 0, id, type: "function", function: named }] } : { content: "Done." };
      return [
        { id, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
        { id, choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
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
    events(call) {
      const part = call ? { functionCall: { name: call.tool.name, args: call.input } } : { text: "Done." };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
];

const textOf = (content = "") => (typeof content === "string" ? content : content.map(({ text }) => text).join(""));
