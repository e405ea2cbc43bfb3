import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/sandbox.js";
import { HostSession } from "./support/host-session.js";
import { claude, codex, copilot, gemini, opencode, patch, pi } from "./support/hosts.js";

const inCodex = (tool, input) => ["exec", `text(await tools.${tool}(${JSON.stringify(input)}))`];

/** How each host leaves a command running, and how it is made to ask before one. */
const HOSTS = [
  {
    ...claude,
    background: (command) => ["Bash", { command, run_in_background: true }],
    prepareScreen(box) {
      const trust = { projects: { [box.root]: { hasTrustDialogAccepted: true } }, hasSeenAutoDefaultNudge: true };
      box.write(`${box.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, ...trust }));
    },
    asking: { flags: ["--permission-mode", "default"], dialog: "Do you want to proceed?", tellsDuration: true },
  },
  {
    ...codex,
    background: (cmd) => inCodex("exec_command", { cmd, yield_time_ms: 250 }),
    asking: {
      flags: ["--no-daemon"],
      call: (cmd) => inCodex("exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "Edit" }),
      dialog: "Would you like to run",
    },
  },
  {
    ...gemini,
    background: (command) => ["run_shell_command", { command, is_background: true }],
    asking: { flags: ["--prompt-interactive"], dialog: "Allow once" },
  },
  {
    ...opencode,
    background: (command) => opencode.shell(`(${command}) >/dev/null 2>&1 &`),
    asking: { flags: ["--prompt"], env: { OPENCODE_PERMISSION: '{"bash": "ask"}' }, dialog: "Permission required" },
  },
  { ...pi, background: (command) => pi.shell(`(${command}) >/dev/null 2>&1 &`) },
  {
    ...copilot,
    background: (command) => ["bash", { command, description: "Run", mode: "async" }],
    asking: { flags: ["-i"], dialog: "Do you want to run" },
  },
];

describe.each(HOSTS)("$name", (host) => {
  let session, box;
  beforeAll(async () => {
    session = await HostSession.start(host, { late: "old\n", asked: "old\n", mine: "old\n", patched: "old\n" });
    box = session.box;
    await session.setUp();
  });
  afterAll(() => box?.dispose());

  const listed = async (...names) =>
    (await box.cliJson(["changes"])).changes
      .filter(({ path }) => names.includes(path))
      .map(({ path, uncertain }) => `${path}${uncertain ? "?" : ""}`);

  test("what a background command writes after its call has returned is listed", async () => {
    await session.converse([
      host.background("until [ -e ../go ]; do sleep 0.1; done; echo new > late"),
      async () => {
        box.write("../go", "");
        await until(() => box.text("late") === "new\n");
        return host.shell("true");
      },
    ]);
    expect(await listed("late")).toEqual(["late"]);
  });

  if (host.name === "codex")
    test("what a patch wrote before it failed is listed", async () => {
      const halves = patch("patched", "old", "new").replace("*** End", "*** Add File: mine/below\n+x\n*** End");
      await session.converse([inCodex("apply_patch", halves)]);
      expect([box.text("patched"), await listed("patched")]).toEqual(["new\n", ["patched"]]);
    });

  if (host.name === "claude")
    test("the work of the person's format-on-edit hook is the agent's", async () => {
      const hooks = [{ type: "command", command: "sleep 1; echo '// formatted' >> made" }];
      box.write(".claude/settings.json", JSON.stringify({ hooks: { PostToolUse: [{ matcher: "Write", hooks }] } }));
      await session.converse([["Write", { file_path: box.path("made"), content: "x\n" }]]);
      const [{ new_text, typed }] = (await box.cliJson(["changes", "made"])).changes;
      expect([new_text, typed]).toEqual(["x\n// formatted\n", undefined]);
    });

  if (host.asking)
    if (host.name === "claude")
      test.each([
        ["Bash", { run_in_background: true }],
        ["Monitor", { description: "Wait", timeout_ms: 60_000, persistent: false }],
      ])("a command of %s that outlives its turn is listed when it ends", async (tool, input) => {
        host.prepareScreen(box);
        const command = `until [ -e ../${tool}.go ]; do sleep 0.1; done; echo new > ${tool}`;
        const calls = [
          ["ToolSearch", { query: `select:${tool}` }],
          [tool, { command, ...input }],
        ];
        const terminal = await session.converseOnScreen(calls, [
          "--allowedTools=Bash,Monitor",
          "--permission-mode",
          "default",
        ]);
        await terminal.expectScreen("Done.");
        await sleep(2000);
        box.write(`../${tool}.go`, "");
        await until(async () => (await listed(tool)).length > 0);
        expect(await listed(tool)).toEqual([tool]);
      });

  if (host.asking)
    test("what the person writes while an approval waits is not taken for the command's", async () => {
      const { flags, env, dialog, tellsDuration, call = host.shell } = host.asking;
      host.prepareScreen?.(box);
      const terminal = await session.converseOnScreen([call("touch asked; echo new > asked")], flags, env);
      await terminal.expectScreen(dialog);
      box.write("mine", "mine\n");
      await sleep(2000);
      await terminal.answer(["Enter"], () => box.text("asked") === "new\n");
      await until(async () => (await listed("asked")).length > 0);
      expect(await listed("asked", "mine")).toEqual(tellsDuration ? ["asked"] : ["asked", "mine?"]);
    });
});
