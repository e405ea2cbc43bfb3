import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/sandbox.js";
import { HostSession } from "./support/host-session.js";
import { claude, codex, copilot, gemini, opencode, pi } from "./support/hosts.js";

/** Hosts take keys that come at once for a paste. */
async function press(terminal, ...inputs) {
  for (const input of inputs) {
    if (input instanceof RegExp) await terminal.expectScreen(input);
    else await (/^(?:Enter|Escape|Up|C-\w)$/.test(input) ? terminal.keys(input) : terminal.type(input));
    await sleep(1000);
  }
}

/** For each host: how to start it on a screen, and the keys (or screens to wait for) that drop its last turn and leave the prompt empty. */
const HOSTS = [
  {
    host: claude,
    flags: ["--permission-mode", "acceptEdits"],
    // On a screen the first turn does not wait for servers, but a search does.
    first: [["ToolSearch", { query: "hashline" }]],
    prefix: "mcp__plugin_hashline_hashline__",
    rewind: ["/rewind", "Enter", "Up", "Enter", "Enter", "C-u"],
  },
  { host: codex, flags: ["--no-daemon"], rewind: ["Escape", "Escape", "Enter", /Conversation reverted/, "C-u"] },
  {
    host: gemini,
    flags: ["--yolo", "--prompt-interactive"],
    rewind: ["/rewind", "Enter", "Up", "Enter", "Enter", "C-u"],
  },
  { host: opencode, flags: ["--prompt"], rewind: ["/undo", "Enter", "C-u"] },
  { host: pi, flags: [], rewind: ["/tree", "Enter", "Up", "Up", "Up", "Enter", "Enter", "C-u"] },
  { host: copilot, flags: ["--allow-all-tools", "-i"], rewind: ["/rewind", "Enter", "Enter", "Enter", "C-u"] },
];

test.each(HOSTS)("after a rewind in $host.name, a dropped read excuses no edit", async (how) => {
  const { host, flags, first = [], prefix = "", rewind } = how;
  const session = await HostSession.start(host, { f: "top\nmiddle\nend\nlast\n" });
  const { box, model } = session;
  try {
    await session.setUp();
    const trust = { projects: { [box.root]: { hasTrustDialogAccepted: true } }, hasSeenAutoDefaultNudge: true };
    if (host === claude)
      box.write(`${box.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, ...trust }));
    const read = [`${prefix}hashline_read`, { path: "f" }];
    const edit = (op) => [`${prefix}hashline_edit`, { path: "f", ops: [op] }];
    const terminal = await session.converseOnScreen([...first, read], flags);
    await terminal.expectScreen("Done.");
    const prompt = async (...calls) => {
      const conversation = model.script([...first, read, ...calls]);
      await press(terminal, conversation.prompt, "Enter");
      await until(() => conversation.results.length >= conversation.calls.length).catch(() =>
        terminal.expectScreen("its calls"),
      );
      await sleep(2000);
      return conversation.results.slice(first.length + 1);
    };

    // A new prompt alone loses nothing: an old anchor is still followed.
    box.write("f", "top\nmine\nend\nnew\nlast\n");
    const dropped = await prompt(edit({ start: "4 last", text: "last" }), read);
    expect(dropped).toEqual([expect.stringContaining("unchanged"), expect.stringContaining("mine")]);
    await press(terminal, ...rewind);
    const range = edit({ start: "1 top", end: "3 end", text: "x" });
    expect(await prompt(range, range)).toEqual([
      expect.stringMatching(/E_STALE_ANCHOR[^]*mine/),
      expect.stringContaining("Edited"),
    ]);
  } finally {
    await box.dispose();
  }
});
