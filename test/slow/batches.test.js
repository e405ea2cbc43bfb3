import fs from "node:fs";
import { HookedAgent } from "../support/hooked-agent.js";
import { startMcp } from "../support/mcp-client.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

const READ = ["read", { path: "f.js" }];
const edit = (op) => ["edit", { path: "f.js", ops: [op] }];
const OVER_5 = edit({ start: "4 line 4", end: "6 line 6", text: "x" });
const TWINS = "function a() {\n  return 1;\n}\nfunction b() {\n  return 1;\n}\n";
const mine = (text) => text.replace("line 5\n", "mine\n");

/** A conversation in Claude Code in which f.js was read, and then changed by the person. */
async function start(text, change) {
  const box = sandbox({ "f.js": text });
  const agent = new HookedAgent(box);
  const mcp = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "numbered"] });
  const transcript_path = box.path("../transcript");
  const call = async ([tool, input]) =>
    /^Failed, (\w+)/.exec((await mcp.call(tool, { ...input, host_session: "claude:one" })).text)?.[1] ?? "ok";
  const batch = async (...calls) => {
    const outcomes = [];
    for (const each of calls) outcomes.push(await call(each));
    await agent.event("PostToolBatch", { transcript_path });
    return outcomes;
  };
  const prompt = async (uuid, parentUuid) => {
    fs.appendFileSync(transcript_path, `${JSON.stringify({ uuid, parentUuid, promptId: uuid })}\n`);
    await agent.event("UserPromptSubmit", { prompt: uuid, transcript_path });
  };
  await prompt("first", null);
  await batch(READ);
  box.write("f.js", change(text));
  return { box, agent, batch, call, prompt };
}

test.each([
  ["a range over a change", numbered(9), mine, [READ, OVER_5], "E_STALE_ANCHOR"],
  ["a second call after the first's refusal", numbered(9), mine, [OVER_5, OVER_5], "E_STALE_ANCHOR"],
  ["a write", numbered(9), mine, [READ, ["write", { path: "f.js", text: "x\n" }]], "E_EXISTS"],
  [
    "an anchor that a twin has taken",
    TWINS,
    (text) => `//\n//\n//\n${text}`,
    [READ, edit({ start: "5 return", text: "  return 2;" })],
    "E_AMBIGUOUS",
  ],
  [
    "a declaration that is first shown in that batch",
    TWINS,
    (text) => `${text}function c() {}\n`,
    [READ, edit({ symbol: "c", text: "let c;" })],
    "E_STALE_ANCHOR",
  ],
])("%s is refused until the model has seen the replies of its batch", async (_, text, change, calls, code) => {
  const { box, batch } = await start(text, change);
  expect((await batch(...calls)).at(-1)).toBe(code);
  expect(box.text("f.js")).toBe(change(text));
  expect(await batch(calls.at(-1))).toEqual(["ok"]);
});

test("a range over a deletion is refused in the batch of the read that shows it", async () => {
  const { batch } = await start(numbered(9), (text) => text.replace("line 5\n", ""));
  expect(await batch(READ, OVER_5)).toEqual(["ok", "E_STALE_ANCHOR"]);
  expect(await batch(edit({ start: "4 line 4", end: "5 line 6", text: "x" }))).toEqual(["ok"]);
});

test("a read still counts when an edit of the same batch has moved its lines", async () => {
  const { batch } = await start(numbered(9), mine);
  await batch(READ, edit({ op: "insert_head", text: "top" }));
  expect(await batch(OVER_5)).toEqual(["ok"]);
});

test("the host's own Write is stopped until the model has seen our read", async () => {
  const { box, agent, batch, call } = await start(numbered(9), mine);
  const write = () => agent.event("PreToolUse", { tool_name: "Write", tool_input: { file_path: box.path("f.js") } });
  await call(READ);
  expect((await write()).permissionDecision).toBe("deny");
  await batch();
  expect((await write()).permissionDecision).toBeUndefined();
});

test.each([
  ["counts in the next turn", "second", "ok"],
  ["no longer counts once its turn is rewound", "first", "E_STALE_ANCHOR"],
])("a read %s", async (_, parent, outcome) => {
  const { batch, prompt } = await start(numbered(9), mine);
  await prompt("second", "first");
  await batch(READ);
  await prompt("third", parent);
  expect(await batch(OVER_5)).toEqual([outcome]);
});
