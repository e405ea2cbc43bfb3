import { PROJECT, until } from "../support/sandbox.js";
import { HostSession } from "./support/host-session.js";
import { copilot, patch } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";

const world = useHost(copilot);
describeCommon(copilot, world);

test("apply_patch, which GPT models get, is stopped too", async () => {
  const calls = [["apply_patch", patch("typed.txt", "saved", "lost")]];
  const { results } = await world.session.converse(calls, ["--model", "gpt-5.4"]);
  expect(results).toEqual([expect.stringContaining("unsaved changes in Neovim")]);
});

test("a subagent is a caller of its own", async () => {
  const subagent = world.session.model.script([["hashline_undo", {}]]);
  await world.session.converse([
    ["hashline_write", { path: "new.txt", text: "new\n" }],
    ["task", { description: "Undo", name: "undo", prompt: subagent.prompt, agent_type: "task", mode: "sync" }],
  ]);
  expect(subagent.results).toEqual([expect.stringContaining("E_NOTHING_TO_UNDO")]);
});

test.each([["--plan"], ["--deny-tool=write"], ["--deny-tool=write(other.txt)"]])(
  "%s stops its own edit and ours",
  async (flag) => {
    const calls = [copilot.edit(world.box.path("other.txt"), "one", "own"), editOther("ours")];
    const { results } = await world.session.converse(calls, [flag]);
    expect(results).toEqual([expect.stringMatching(/blocked|denied/), expect.stringMatching(/read-only|may not/)]);
    expect(world.box.text("other.txt")).toBe("one\n");
  },
);

test("the approval dialog shows a diff", async () => {
  const terminal = await world.session.converseOnScreen([editOther("approved")], ["-i"]);
  await terminal.expectScreen(/-one.*\+approved/s, "Yes");
  await terminal.answer(["Enter"], () => world.box.text("other.txt") === "approved\n");
});

test("with its experimental features on, a send wakes it and leaves a half-typed prompt", async () => {
  const session = await HostSession.start(copilot, { f: "old\n" });
  const { box, model } = session;
  world.box.onDispose(() => box.dispose());
  await session.setUp();
  const work = copilot.shell("echo new > f");
  const terminal = await session.converseOnScreen([work], ["--experimental", "--allow-all-tools", "-i"]);
  await until(async () => (await box.cliJson(["turns"])).turns[0]?.reply, 60_000);
  await terminal.type("half typed");
  const woken = Object.assign(model.script([work]), { prompt: "has sent you a review" });
  expect(await box.cliJson(["send", "Be brief."])).toMatchObject({ woken: true });
  expect((await until(() => woken.firstRequest, 30_000)).split("Be brief.")).toHaveLength(2);
  await terminal.expectScreen("half typed");
});

test("with Claude Code's plugin it writes nothing, and doctor says why", async () => {
  const { box, shell, ...session } = await HostSession.start(copilot, { f: "" });
  world.box.onDispose(() => box.dispose());
  await shell(`cp -r '${PROJECT}/clients' .. && copilot plugin marketplace add "$PWD/../clients/claude"`);
  await shell("copilot plugin install hashline@hashline-lsp");
  const conversation = session.model.script([["hashline_write", { path: "new", text: "x" }]]);
  await shell(`copilot -p '${conversation.prompt}' --allow-all-tools`);
  expect(conversation.results).toEqual([expect.stringMatching(/E_FORBIDDEN.*setup copilot/)]);
  expect([box.exists("new"), box.exists("../clients/claude/new")]).toEqual([false, false]);
  expect((await box.cliJson(["doctor"])).problems).toEqual([expect.stringContaining("Claude Code's plugin")]);
});
