import { AcpClient } from "./support/acp-client.js";
import { opencode, patch } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";

const world = useHost(opencode);
describeCommon(opencode, world);

test("apply_patch, which GPT models get, is stopped too", async () => {
  const calls = [["apply_patch", { patchText: patch("typed.txt", "saved", "lost") }]];
  const { results } = await world.session.converse(calls, ["--model", "scripted/gpt-5"]);
  expect(results).toEqual([expect.stringContaining("unsaved changes in Neovim")]);
});

test("a subagent is a caller of its own", async () => {
  const subagent = world.session.model.script([["hashline_undo", {}]]);
  await world.session.converse([
    ["hashline_write", { path: "new.txt", text: "new\n" }],
    ["task", { description: "Undo", prompt: subagent.prompt, subagent_type: "general" }],
  ]);
  expect(subagent.results).toEqual([expect.stringContaining("E_NOTHING_TO_UNDO")]);
});

test("plan mode stops an edit", async () => {
  const { results } = await world.session.converse([editOther("planned")], ["--agent", "plan"]);
  expect(results).toEqual([expect.stringContaining("prevents you from using this")]);
  expect(world.box.text("other.txt")).toBe("one\n");
});

test("where edits need approval, its own diff view asks", async () => {
  const { session, box } = world;
  const env = { OPENCODE_PERMISSION: '{"edit": "ask"}' };
  const terminal = await session.converseOnScreen([editOther("approved")], ["--prompt"], env);
  await terminal.expectScreen("Permission required", /1 - one/, /1 \+ approved/);
  await terminal.answer(["Enter"], () => box.text("other.txt") === "approved\n");
});

test("under ACP, an approved edit is applied once", async () => {
  const { session, box } = world;
  box.write("acp.txt", "one\n");
  const { prompt } = session.model.script([
    ["hashline_edit", { path: "acp.txt", ops: [{ op: "insert_tail", text: "two" }] }],
  ]);
  const client = new AcpClient(
    box,
    box.spawn("opencode", ["acp"], { env: { OPENCODE_PERMISSION: '{"edit": "ask"}' } }),
  );
  await client.prompt(prompt);
  expect([client.questions, box.text("acp.txt")]).toEqual([1, "one\ntwo\n"]);
});
