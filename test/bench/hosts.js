import readline from "node:readline";
import { FakeEditor } from "../support/fake-editor.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { atMostTimes, inSandbox, race, timed } from "./measure.js";

const BARE = "`node -e 0`";

export async function* hostStartup() {
  yield* await inSandbox({ "a.js": sourceText(200), "typed.js": "a\n" }, async (box) => {
    const editor = await FakeEditor.start(box);
    for (const name of ["a.js", "typed.js"]) editor.open(name);
    editor.type("typed.js", "typed\n");
    await editor.read("typed.js");

    const run = (args, input, expected) => async () => {
      const { stdout, stderr } = await box.cli(args, input);
      if (!expected.test(stdout) || stderr) throw new Error(`${args.join(" ")} printed: ${stdout}${stderr}`);
    };
    const hook = (tool_name, file_path, expected) => {
      const event = { hook_event_name: "PreToolUse", cwd: box.root, tool_name, tool_input: { file_path } };
      return run(["hook", "claude"], JSON.stringify(event), expected);
    };
    const times = await race({
      list: () => timeToolList(box),
      read: run(["read", "a.js"], "", /^1:/),
      pass: hook("Read", "a.js", /^$/),
      stop: hook("Edit", "typed.js", /"deny"/),
      edit: hook("Edit", "a.js", /^$/),
      bare: () => box.spawn(process.execPath, ["-e", "0"]).exited,
    });
    return [
      atMostTimes("Start to the MCP tool list", 6, times.list, [BARE, times.bare]),
      atMostTimes("A command-line read of an open file", 3.5, times.read, [BARE, times.bare]),
      atMostTimes("The hook lets a read through", 2, times.pass, [BARE, times.bare]),
      atMostTimes("The hook stops an edit", 2, times.stop, [BARE, times.bare]),
      atMostTimes("The hook lets an edit through, and tells the editor", 2, times.edit, [BARE, times.bare]),
    ];
  });
}

async function timeToolList(box) {
  let server;
  const ms = await timed(async () => {
    server = box.spawn(process.execPath, [EXECUTABLE, "mcp", "--format", "numbered"]);
    const replies = readline.createInterface(server.stdout)[Symbol.asyncIterator]();
    const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    send({ id: 1, method: "initialize", params });
    await replies.next();
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/list" });
    const { value } = await replies.next();
    if (!value.includes("hashline_read")) throw new Error(`Not a tool list: ${value}`);
  });
  server.kill();
  await server.exited;
  return { ms };
}
