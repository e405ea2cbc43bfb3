import { jest } from "@jest/globals";
import { parseRows } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import live, { liveReport } from "./formats/live.js";
import { startScriptedProvider, USAGE_A_TURN } from "./formats/scripted-provider.js";
import { wordsAnchor } from "./words-anchor.js";

const KEY = "scripted-key-123";
const path = "linkedMap.js";
const floored = (line) => line.replace("Math.round", "Math.floor");

/** Reads, then edits the line as the latest reply shows it, until an edit passes. */
function careful({ tools, replies }, rewrite = floored) {
  const [read, edit] = ["read", "edit"].map((kind) => tools.find((name) => name.endsWith(kind)));
  const reply = replies.at(-1) ?? "";
  if (reply.startsWith("Edited")) return undefined;
  const line = reply.split("\n").find((each) => each.includes("Math.round"));
  if (!line) return { name: read, input: { path } };
  const [row] = parseRows(line);
  if (row) return { name: edit, input: { path, ops: [{ start: row.anchor, text: rewrite(row.text) }] } };
  const [, shownAt, shown] = /^(\d+)\t(.*)/.exec(line) ?? [];
  if (shownAt)
    return { name: edit, input: { path, ops: [{ start: wordsAnchor(shownAt, shown), text: rewrite(shown) }] } };
  const [, number, text] = /^(\d+)│(.*)/.exec(line) ?? [];
  if (!number) return { name: edit, input: { path, edits: [{ old_text: line, new_text: rewrite(line) }] } };
  const changes = [{ range: [Number(number), Number(number)], content_lines: [rewrite(text)] }];
  return { name: edit, input: { path, checksum: /^checksum:(.*)/m.exec(reply)[1], changes } };
}

async function run({ provider = "local", script = careful, key = KEY, scenario = "One line", args = [] }) {
  const box = sandbox();
  const server = await startScriptedProvider(provider, { key: KEY, script });
  box.onDispose(server.close);
  process.env.HASHLINE_BENCH_KEY = key;
  const log = jest.spyOn(console, "log").mockImplementation(() => {});
  const target = ["--provider", provider, "--endpoint", server.endpoint, "--model", "scripted"];
  await live([...target, "--scenario", scenario, "--runs", "1", "--results", box.path("results.json"), ...args]);
  const stored = box.text("results.json");
  return { printed: log.mock.calls[0][0], stored, ...JSON.parse(stored) };
}

beforeAll(() => {
  // The library warns that it does not know the scripted model.
  globalThis.AI_SDK_LOG_WARNINGS = false;
});

afterEach(() => {
  jest.restoreAllMocks();
  delete process.env.HASHLINE_BENCH_KEY;
});

test.each(["gemini", "anthropic", "openai", "local"])("%s: runs each format and stores no key", async (provider) => {
  const { runs, configuration, printed, stored } = await run({ provider });
  const tokens = { inputTokens: 3 * USAGE_A_TURN.input, outputTokens: 3 * USAGE_A_TURN.output };
  expect(runs).toMatchObject(
    ["replace", "anchors", "numbered", "checksum"].map((format) => ({
      format,
      firstAttempt: true,
      retries: 0,
      ...tokens,
    })),
  );
  expect(configuration).toMatchObject({ provider, model: "scripted" });
  expect(JSON.stringify(runs[1].transcript)).toContain("Edited linkedMap.js");
  for (const kind of ["hashed", "numbered"])
    expect(printed).toContain(`${kind} anchors kept the first-attempt success rate (1 against 1 of 1)`);
  expect(stored).not.toContain(KEY);
});

test("an outside change to the line costs each format one retry", async () => {
  const { runs } = await run({ scenario: "The line changed, and a retry" });
  const retried = { success: true, firstAttempt: false, retries: 1 };
  expect(runs).toMatchObject([retried, retried, retried, retried]);
});

test("an accepted edit with one wrong byte is a failure", async () => {
  const script = (turn) => careful(turn, (line) => `${floored(line)} `);
  const { runs } = await run({ script, args: ["--format", "anchors"] });
  expect(runs).toMatchObject([{ success: false, firstAttempt: false, retries: 0 }]);
});

test("arguments that do not parse count as an attempt", async () => {
  const script = (turn) => (turn.replies.length === 0 ? { name: "edit", input: '{"path": ' } : careful(turn));
  const { runs } = await run({ script, args: ["--format", "replace"] });
  expect(runs).toMatchObject([{ success: true, firstAttempt: false, retries: 1 }]);
});

test("a model that never finishes is stopped", async () => {
  const script = () => ({ name: "read", input: { path } });
  const { runs } = await run({ script, args: ["--format", "replace", "--max-turns", "2"] });
  expect(runs[0].success).toBe(false);
  expect(runs[0].transcript.turns).toHaveLength(2);
});

test("a rejected key ends the run, and is not echoed", async () => {
  await expect(run({ key: "other-key" })).rejects.toThrow('"One line" with replace failed: Wrong key [key]');
});

test.each([
  [{ provider: "gemini", key: "" }, "HASHLINE_BENCH_KEY"],
  [{ scenario: "None" }, "--scenario must be one of"],
  [{ args: ["--runs", "0"] }, "--runs must be a whole number"],
  [{ args: ["--endpoint", "nowhere"] }, "--endpoint must be"],
])("refuses %j", async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});

test("the verdict says where anchors won and where they lost", () => {
  const good = { firstAttempt: true, success: true, retries: 0, inputTokens: 90, outputTokens: 10 };
  const report = (anchors) =>
    liveReport([
      { ...good, format: "replace" },
      { ...good, format: "anchors", ...anchors },
    ]);
  expect(report({ inputTokens: 45, outputTokens: 5 })).toContain("They saved tokens: 0.50× in all");
  expect(report({ inputTokens: 190 })).toContain("did not save tokens: 2.00× in all");
  expect(report({ firstAttempt: false })).toContain("did not keep the first-attempt success rate (0 against 1 of 1)");
  expect(report({ inputTokens: null })).toContain("did not count tokens");
});
