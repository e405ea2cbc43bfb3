import { until } from "../support/sandbox.js";
import { codex, patch } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";

const world = useHost(codex);
describeCommon(codex, world);

test("a patch in a shell command is stopped too", async () => {
  const cmd = `apply_patch <<'EOF'\n${patch("typed.txt", "saved", "lost")}EOF`;
  const { results } = await world.session.converse([
    ["exec", `text(await tools.exec_command(${JSON.stringify({ cmd })}))`],
  ]);
  expect(results).toEqual([expect.stringContaining("unsaved changes in Neovim")]);
});

test("its read-only mode stops an edit", async () => {
  const { results } = await world.session.converse([editOther("changed")], ["--sandbox", "read-only"]);
  expect(results).toEqual([expect.stringContaining("read-only mode")]);
});

test("its sandbox decides which folders can be written", async () => {
  const { session, box } = world;
  box.write("../added/keep", "");
  const calls = [box.path("../added/new"), ".codex/config.toml"].map((path) => ["hashline_write", { path, text: "" }]);
  const { results } = await session.converse(calls, ["--add-dir", box.path("../added")]);
  expect(results).toEqual([expect.stringContaining("Created"), expect.stringContaining("E_FORBIDDEN")]);
});

test("a subagent is a caller of its own", async () => {
  const subagent = world.session.model.script([["hashline_undo", {}]]);
  await world.session.converse([
    ["hashline_write", { path: "new.txt", text: "new\n" }],
    ["spawn_agent", { task_name: "undo", message: subagent.prompt, fork_turns: "none" }],
    () => until(() => subagent.results.length > 0).then(() => ["hashline_read", { path: "new.txt" }]),
  ]);
  expect(subagent.results).toEqual([expect.stringContaining("E_NOTHING_TO_UNDO")]);
});

test("under confirm, with no editor to ask, it shows the diff", async () => {
  const { session, box, nvim } = world;
  nvim.process.kill();
  await until(async () => (await box.cliJson(["doctor"])).editors.length === 0);
  box.write(`${box.home}/.config/hashline-lsp/config.json`, '{"confirm": true}');
  const terminal = await session.converseOnScreen([editOther("approved")], ["--no-daemon"]);
  await terminal.expectScreen("Apply this edit?", /-one\s+\+approved/);
  await terminal.answer(["Enter"], () => box.text("other.txt") === "approved\n");
});
