import { HookedAgent } from "../support/hooked-agent.js";
import { startMcp } from "../support/mcp-client.js";
import { A, ABC, C } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";

async function start(permissions, files = {}) {
  const box = sandbox({
    f: ABC,
    "a.key": "hunter2\n",
    ".claude/settings.json": JSON.stringify({ permissions }),
    ...files,
  });
  const [mcp, agent] = [await startMcp(box), new HookedAgent(box)];
  const event = (name, tool, tool_input, permission_mode) =>
    agent.event(name, { tool_name: `mcp__hashline__hashline_${tool}`, tool_input, permission_mode });
  const call = async (tool, input) =>
    (await mcp.call(tool, (await event("PreToolUse", tool, input)).updatedInput)).text;
  return { box, event, call };
}

const change = (path) => ({ path, ops: [{ op: "insert_head", text: "x" }] });

test("Claude Code's deny rules bind reads, searches and edits", async () => {
  const { call } = await start({ deny: ["Read(*.key)", "Edit(f)"] });
  expect(await call("read", { path: "a.key" })).toContain("Claude Code's permissions");
  expect(await call("grep", { pattern: "hunter" })).not.toContain("hunter2");
  expect(await call("edit", change("f"))).toContain("E_FORBIDDEN");
});

test("rules that cannot be read refuse every call", async () => {
  const { call } = await start({}, { ".claude/settings.local.json": "{ broken" });
  expect(await call("read", { path: "f" })).toContain("E_SETTINGS");
});

test("accept-edits mode approves an edit, but not of a protected file or one outside", async () => {
  const { event } = await start({});
  const behaviorFor = async (path) =>
    (await event("PermissionRequest", "edit", change(path), "acceptEdits")).decision?.behavior;
  expect(await Promise.all(["f", ".mcp.json", "../out"].map(behaviorFor))).toEqual(["allow", undefined, undefined]);
  expect((await event("PreToolUse", "edit", change(".mcp.json"), "acceptEdits")).permissionDecision).toBe("ask");
});

test("a nested file of instructions comes with the first read beneath it", async () => {
  const { call } = await start({}, { "src/CLAUDE.md": "Use tabs.\n", "src/a": ABC });
  expect(await call("read", { paths: ["f", "src/a"] })).toContain("Use tabs.");
  expect(await call("read", { path: "src/a" })).not.toContain("Use tabs.");
});

test("the log file has each request and its outcome, and no file's text", async () => {
  const box = sandbox({ f: "private words\n" });
  await box.cli(["read", "f", "--log-file", "../log"]);
  await box.cli(
    ["edit", "--log-file", "../log"],
    JSON.stringify({ path: "f", ops: [{ find: "private ward", text: "y" }] }),
  );
  expect(box.text("../log")).toMatch(/"read","outcome":"ok","ms":\d[^]*"edit".*E_NO_MATCH/);
  expect(box.text("../log")).not.toContain("private");
});

describe("the command line inside an agent's command", () => {
  const program = `"${process.execPath}" "${EXECUTABLE}"`;
  const edit = (ops) => `echo '${JSON.stringify({ path: "f", ops })}' | ${program} edit`;

  test.each([
    ["that names it", undefined],
    ["that is a script", "./task"],
  ])("%s edits in that agent's turn", async (_, shown) => {
    const box = sandbox({ f: ABC });
    const [agent, other] = [new HookedAgent(box), new HookedAgent(box, "two")];
    await agent.prompt("Add a line");
    await other.prompt("Think");
    await agent.run(edit(change("f").ops), shown);
    expect((await box.cliJson(["turns"])).turns).toMatchObject([{ prompt: "Add a line" }]);
    expect((await box.cliJson(["changes"])).changes).toMatchObject([{ new_text: "x\n" }]);
  });

  test("keeps to the project's rules in another folder", async () => {
    const { box } = await start({ deny: ["Read(./api/keys/**)"] }, { "api/keys/k": "hunter2\n" });
    await new HookedAgent(box).run(`cd api; ${program} read keys/k > ../../out 2>&1 || true`);
    expect(box.text("../out")).toContain("E_FORBIDDEN");
  });

  test("has not seen a change that someone else has read", async () => {
    const box = sandbox({ f: ABC });
    const agent = new HookedAgent(box);
    await agent.run(`${program} read f`);
    box.write("f", "a\nmine\nc\n");
    await box.cli(["read", "f"]);
    await agent.run(`${edit([{ start: A, end: C, text: "x" }])} || true`);
    expect(box.text("f")).toContain("mine");
  });

  test("keeps to the host's rules, and to what runs outside it showed", async () => {
    const { box } = await start({ deny: ["Read(*.key)"] });
    await box.cli(["read", "f"]);
    box.write("f", "a\nmine\nc\n");
    const overwrite = edit([{ start: A, end: C, text: "x" }]);
    await new HookedAgent(box).run(`{ ${program} read a.key || ${overwrite} || true; } > ../out 2>&1`);
    expect(box.text("../out")).toMatch(/E_FORBIDDEN[^]*E_STALE_ANCHOR/);
  });
});
