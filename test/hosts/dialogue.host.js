import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { neovim } from "../editors/support/neovim.js";
import { Terminal } from "../editors/support/terminal.js";
import { FakeEditor } from "../support/fake-editor.js";
import { until } from "../support/sandbox.js";
import { HostSession } from "./support/host-session.js";
import { claude, codex, copilot, gemini, opencode, pi } from "./support/hosts.js";

const PATIENCE_MS = 90_000;
/** A script for this runs when a send has woken the host. */
const WOKEN = { prompt: "has sent you a review" };

let session;
afterEach(() => session?.box.dispose());

async function start(host) {
  session = await HostSession.start(host, { f: "top\nmiddle\nend\n" });
  const { box } = session;
  await session.setUp();
  const trust = { projects: { [box.root]: { hasTrustDialogAccepted: true } }, hasSeenAutoDefaultNudge: true };
  box.write(`${box.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, ...trust }));
  return session;
}

/** If it never holds, the failure shows the agent's screen. */
const soon = (agent, condition) =>
  until(async () => (await condition()) || sleep(20), PATIENCE_MS).catch(() => agent.expectScreen(String(condition)));

test.each([
  { name: "claude", host: claude, flags: ["--allowedTools=Bash", "--permission-mode=acceptEdits"] },
  { name: "codex", host: codex, flags: ["--no-daemon"] },
  { name: "codex with its daemon", host: codex, flags: [] },
  { name: "opencode", host: opencode, flags: ["--prompt"] },
  { name: "pi", host: pi, flags: [] },
])("a comment in Neovim wakes $name, whose answer shows beside the line", async ({ name, host, flags }) => {
  const { box, model } = await start(host);
  const editor = await neovim.start(box, "f", {
    lua: `vim.o.statusline = "%{v:lua.require'hashline'.agent_status()}"`,
  });
  const work = host.shell("sed -i 's/middle/MIDDLE/; s/end/END/' f");
  const agent = await session.converseOnScreen([work], flags);
  await soon(agent, async () => (await editor.terminal.screen()).includes("done, 1 change"));
  await agent.type("half typed");

  const woken = Object.assign(model.script([work]), WOKEN);
  await editor.command("3s/END/BY HAND/");
  await editor.command("2Hashline comment Why a capital?");
  await editor.terminal.expectScreen("» Why a capital?");
  await sleep(2000);
  await editor.command("Hashline send Be brief.");
  const sentAt = performance.now();
  await soon(agent, () => woken.firstRequest);
  process.stderr.write(`A send reached the model of ${name} in ${Math.round(performance.now() - sentAt)} ms.\n`);
  for (const part of ["Why a capital?", "Be brief.", "> BY HAND"])
    expect(woken.firstRequest.split(part)).toHaveLength(2);
  await editor.terminal.expectScreen(/MIDDLE.*Why a capital\?.*\n.*« Done\./);
  await agent.expectScreen("half typed");

  process.kill(agent.pid, "SIGKILL");
  await until(() => !execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).includes(`hook ${host.name}`));
});

test("Claude Code takes a send before its first prompt, during a dialog, and after an interrupt", async () => {
  const { box, model } = await start(claude);
  const editor = await FakeEditor.start(box);
  const agent = await Terminal.start(box, "claude", ["--permission-mode=default"], { height: 50 });
  const reaches = (state) =>
    soon(agent, async () => (await editor.request("hashline/agents", {})).agents[0]?.state === state);
  const send = async (text) => expect(await editor.request("hashline/send", { text })).toMatchObject({ woken: true });
  const calls = [claude.shell("echo x > one"), claude.shell("echo x > two")];
  Object.assign(model.script(calls), WOKEN);
  await reaches("idle");
  await send("First");
  await reaches("waiting");

  const busy = Object.assign(model.script(calls), { prompt: "Second" });
  await send("Second");
  await agent.answer(["Enter"], () => busy.firstRequest);
  await agent.expectScreen("echo x > two", "Do you want");
  await sleep(1000);
  await agent.keys("Escape");
  await reaches("done");
  await sleep(2000);
  const last = Object.assign(model.script(calls), { prompt: "Third thing" });
  await send("Third thing");
  await soon(agent, () => last.firstRequest);
  expect(last.firstRequest.split("The person says")).toHaveLength(4);
});

test.each([gemini, copilot])("a turn in $name, which cannot be woken, keeps its reply", async (host) => {
  const { box } = await start(host);
  await session.converse([host.shell("echo x >> f")]);
  expect((await box.cliJson(["turns"])).turns).toMatchObject([{ reply: "Done." }]);
});
