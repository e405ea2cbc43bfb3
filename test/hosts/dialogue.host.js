import { execFileSync } from "node:child_process";
import { neovim } from "../editors/support/neovim.js";
import { until } from "../support/sandbox.js";
import { HostSession } from "./support/host-session.js";
import { claude, codex, opencode, pi } from "./support/hosts.js";

const HOSTS = [
  { host: claude, flags: ["--allowedTools=Bash", "--permission-mode=acceptEdits"] },
  { host: codex, flags: ["--no-daemon"] },
  { host: opencode, flags: ["--prompt"] },
  { host: pi, flags: [] },
];

const PATIENCE_MS = 60_000;

test.each(HOSTS)("a comment in Neovim wakes $host.name, whose answer shows beside the line", async (how) => {
  const { host, flags } = how;
  const session = await HostSession.start(host, { f: "top\nmiddle\nend\n" });
  const { box, model } = session;
  try {
    await session.setUp();
    const trust = { projects: { [box.root]: { hasTrustDialogAccepted: true } }, hasSeenAutoDefaultNudge: true };
    box.write(`${box.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, ...trust }));
    const editor = await neovim.start(box, "f", {
      lua: `vim.o.statusline = "%{v:lua.require'hashline'.agent_status()}"`,
    });
    const work = host.shell("sed -i 's/middle/MIDDLE/; s/end/END/' f");
    const agent = await session.converseOnScreen([work], flags);
    await until(async () => (await editor.terminal.screen()).includes("done, 1 change"), PATIENCE_MS).catch(() =>
      agent.expectScreen("the end of its turn"),
    );
    await agent.type("half typed");

    const woken = Object.assign(model.script([work]), { prompt: "has sent you a review" });
    await editor.command("3s/END/BY HAND/");
    await editor.command("2Hashline comment Why a capital?");
    await editor.terminal.expectScreen("» Why a capital?");
    await editor.command("Hashline send Be brief.");
    await until(() => woken.firstRequest, PATIENCE_MS).catch(() => agent.expectScreen("a new turn"));
    for (const part of ["Why a capital?", "Be brief.", "> BY HAND"])
      expect(woken.firstRequest.split(part)).toHaveLength(2);
    await editor.terminal.expectScreen(/MIDDLE.*Why a capital\?.*\n.*« Done\./);
    await agent.expectScreen("half typed");
    console.log(
      await agent.screen(),
      await editor.terminal.screen(),
      woken.firstRequest.slice(woken.firstRequest.lastIndexOf("Done.")).slice(0, 3500),
    );

    process.kill(agent.pid, "SIGKILL");
    const waiters = () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).includes(`hook ${host.name}`);
    await until(() => !waiters());
  } finally {
    await box.dispose();
  }
});
