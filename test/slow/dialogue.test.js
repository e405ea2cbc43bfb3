import fs from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { startMcp } from "../support/mcp-client.js";
import { EXECUTABLE, Sandbox, until } from "../support/sandbox.js";

const TWENTY = Array.from({ length: 20 }, (_, i) => `line ${i + 1}\n`).join("");
const sed = (from, to, file = "f") => `sed -i 's/^${from}$/${to}/' ${file}`;
const WRITE = sed("line 5", "AGENT");

let box, agent;
afterEach(() => box.dispose());

async function begin(work = WRITE) {
  box = new Sandbox({ f: TWENTY, g: TWENTY });
  sh(box, "git init -q -b main && git add -A && git commit -qm base");
  agent = new HookedAgent(box);
  await agent.prompt("Begin");
  await agent.run(work);
  await stop("Done.");
}

const stop = (last_assistant_message, who = agent) => who.event("Stop", { last_assistant_message });
const told = async (who = agent) => (await who.prompt("Go on")).forModel;
const comment = async (line, words, file = "f") =>
  (await box.cliJson(["comment", file, "--lines", String(line), words])).id;
const threads = async () => (await box.cliJson(["comments", "--all"])).comments;
const asPerson = (script) => sh(box, script.replaceAll("hashline-lsp", `${process.execPath} ${EXECUTABLE}`));

const REWROTE = "The person rewrote lines of yours by hand. Keep their version.\nf (line 5):\n> FIX";
const dropped = (verb, where) => `The person ${verb} your changes to ${where}.\nDo not redo those unless asked.`;
const FIX = sed("AGENT", "FIX");

describe("what the agent hears of its work, once", () => {
  test.each([
    ["a hand fix, and no other edit", WRITE, `${FIX}; ${sed("line 15", "mine")}; echo mine >> g`, REWROTE],
    ["a fix that was kept", WRITE, `${FIX}; hashline-lsp keep --all`, REWROTE],
    ["a fix of a kept line", WRITE, `hashline-lsp keep --all; ${FIX}`, REWROTE],
    ["a fix that was committed on a new branch", WRITE, `${FIX}; git switch -qc b; git commit -qam fix`, REWROTE],
    ["a fix in a new file", "seq 9 > n", sed("5", "FIX", "n"), REWROTE.replace("\nf ", "\nn ")],
    ["a checkout", WRITE, "git checkout -- f", dropped("discarded", "f (line 5)")],
    ["a deleted line put back", "sed -i 5d f", "git checkout -- f", dropped("discarded", "f (line 5)")],
    ["a deleted file put back", "rm g", "git checkout -- g", dropped("discarded", "g")],
    ["a new file cleaned away", "echo x > n", "git clean -qf", dropped("discarded", "n (deleted or moved)")],
    ["a revert", WRITE, "hashline-lsp revert --all", dropped("reverted", "f (line 5)")],
    [
      "a revert of one line",
      "sed -i '3a a\\nb\\ndebug' f",
      "hashline-lsp revert f:6",
      dropped("reverted", 'f (only "debug", at lines 4-5)'),
    ],
    ["a revert of a deletion", "rm g", "hashline-lsp revert --all", dropped("reverted", "g")],
    [
      "a discard beside a stash",
      `${WRITE}; echo x >> g`,
      "git stash -q -- g; git restore f",
      dropped("discarded", "f (line 5)"),
    ],
    ["a revert that was restored", WRITE, "hashline-lsp revert --all; hashline-lsp restore", undefined],
    ["a stash", `${WRITE}; echo x > n; rm g`, "git stash -qu", undefined],
    ["a fix in a stash", WRITE, `${FIX}; git stash -q`, undefined],
    [
      "a change of branch",
      `git switch -qc b; ${WRITE}; echo x > n; git add .; git commit -qm b`,
      "git switch -q main",
      undefined,
    ],
    ["a commit", `${WRITE}; echo x > n; git mv g h`, "git add .; git commit -qm all", undefined],
    ["its own formatter", `${WRITE}; echo x > n`, () => agent.run("sed -i s/^/\\\\t/ f; rm n"), undefined],
    [
      "a formatter that no hook saw",
      WRITE,
      sed("AGENT", "  AGENT;"),
      "Lines of yours were changed outside these tools.\nf (line 5):\n>   AGENT;",
    ],
    ["a rename of kept work", `${WRITE}; seq 9 > n`, "hashline-lsp keep --all; git mv f h; mv n m", undefined],
    ["a line typed next to its own", WRITE, "sed -i '5a mine' f", undefined],
    [
      "another agent's checkout",
      WRITE,
      () => new HookedAgent(box, "two").run("git checkout -- f"),
      "Another agent replaced or removed your changes to f (line 5).",
    ],
  ])("%s", async (_, work, deed, news) => {
    await begin(work);
    await (typeof deed === "string" ? asPerson(deed) : deed());
    expect([await told(), await told()]).toEqual([news, undefined]);
  });

  test("files that have been quiet for a while are heard of when they change, and only then", async () => {
    await begin(`${WRITE}; mkdir d; echo x > d/n; echo x >> g`);
    asPerson("git restore g");
    await sleep(2100);
    expect(await told()).toContain("discarded your changes to g");
    asPerson(`${FIX}; rm -r d`);
    expect(await told()).toBe(`${REWROTE}\n${dropped("discarded", "d/n (deleted or moved)")}`);
    asPerson("touch g");
    expect(await told()).toBeUndefined();
  });

  test("it is short however much happened", async () => {
    await begin("for i in $(seq 120); do seq -f 'a long line of the agent %g' 40 > file-$i; done");
    asPerson("rm file-?; sed -i 's/agent .*0$/person, who had much to say/' file-*");
    const news = await told();
    expect(news).toMatch(/much to say[^]* and \d+ more[^]*discarded/);
    expect(news.length).toBeLessThan(1300);
    expect(await told()).toBeUndefined();
  });

  test("a file that the host's rules have closed is not quoted", async () => {
    await begin();
    asPerson(FIX);
    await comment(5, "Why?");
    box.write(".claude/settings.json", '{"permissions": {"ask": ["Read(f)"]}}');
    expect(await told()).toMatch(/^(?![^]*FIX)[^]*Why\?/);
  });

  test("a reply does not call its own formatter someone else", async () => {
    await begin();
    const mcp = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "numbered"] });
    const read = async () => (await mcp.call("read", { path: "g", limit: 2, host_session: "claude:one" })).text;
    await mcp.call("read", { path: "g", host_session: "claude:one" });
    await agent.run(sed("line 9", "formatted", "g"));
    expect(await read()).toContain("Your command, or an edit before it, changed line 9");
    asPerson(sed("line 12", "mine", "g"));
    expect(await read()).toContain("Someone else changed line 12");
  });

  test("without hooks it comes with a reply, and blames nobody", async () => {
    await begin("true");
    const mcp = await startMcp(box);
    await mcp.call("edit", { path: "f", ops: [{ find: "line 5", text: "AGENT" }] });
    asPerson(FIX);
    const grep = async () => (await mcp.call("grep", { pattern: "nothing" })).text;
    expect(await grep()).toContain("changed outside these tools.\nf (line 5):\n> FIX");
    expect(await grep()).not.toContain("FIX");
  });
});

describe("threads", () => {
  test("each comment gets its own answer or else the last message, and the person can reply", async () => {
    await begin();
    const ids = [await comment(5, "Why?"), await comment(9, "And this?"), await comment(1, "Hm.", "g")];
    expect(await told()).toContain(`The person comments on f, line 5 (#${ids[0]}):\n> AGENT\nWhy?`);
    await agent.run(`${sed("AGENT", "BETTER")}; sed -i '1i header' f`);
    const reply = `All done.\n\n- **#${ids[0]}:** The cache.\nSee #${ids[1]}.\n\nComment #${ids[1]} - No reason.`;
    await stop(reply);
    expect(await threads()).toMatchObject([
      {
        start: 6,
        state: "answered",
        reply: `The cache.\nSee #${ids[1]}.`,
        changed: { old_text: "AGENT\n", new_text: "BETTER\n" },
      },
      { start: 10, reply: "No reason." },
      { path: "g", reply },
    ]);
    expect((await box.cliJson(["comments"])).comments).toEqual([]);

    await box.cli(["comment", "--id", String(ids[1]), "Then drop it."]);
    expect(await told()).toContain('after "And this?" and the answer "No reason.":\n> line 9\nThen drop it.');
    await box.cli(["resolve", String(ids[0])]);
    expect(await threads()).toMatchObject([{ path: "g" }, { state: "sent", earlier: [{ text: "And this?" }] }]);
  });

  test.each([
    ["right beside another's", "true"],
    ["that is kept", "hashline-lsp keep --all"],
  ])("a comment goes to whoever wrote a line %s", async (_, deed) => {
    await begin();
    const two = new HookedAgent(box, "two");
    await two.prompt("Other");
    await two.run("sed -i '5a TWO' f");
    asPerson(deed);
    await comment(5, "Mine");
    expect([await told(two), await told()]).toEqual([undefined, expect.stringContaining("Mine")]);
  });

  test("a comment on the reviewed work of an agent that has gone does not wait for it", async () => {
    await begin();
    await box.cli(["edit"], JSON.stringify({ path: "g", ops: [{ op: "insert_tail", text: "OLD" }] }));
    asPerson("hashline-lsp keep --all");
    await comment(21, "Why?", "g");
    expect(await told()).toContain("> OLD\nWhy?");
  });

  test("a comment on part of a thread's lines is a thread of its own", async () => {
    await begin();
    await comment("3-9", "Overall?");
    await told();
    await comment(8, "Drop this line");
    expect(await told()).toMatch(/^The person comments on f, line 8 /);
  });

  test("an answer by number counts in a later turn, and after the person has written again", async () => {
    await begin();
    const ids = [await comment(5, "Why?"), await comment(9, "And this?")];
    await told();
    await stop("Waiting for the tests.");
    await comment(9, "Rename it too.");
    await stop(`#${ids[0]}: The cache.\n#${ids[1]}: No reason.`);
    expect(await threads()).toMatchObject([
      { reply: "The cache." },
      { state: "draft", earlier: [{ reply: "No reason." }] },
    ]);
  });

  test("what was sent to a busy agent is not for a conversation that begins meanwhile", async () => {
    await begin();
    await told();
    await box.cli(["send", "Urgent"]);
    expect([await told(new HookedAgent(box, "two")), (await agent.run("true")).forModel]).toEqual([
      undefined,
      expect.stringContaining("Urgent"),
    ]);
  });

  test("a comment follows the agent's rename, though other files take both old names", async () => {
    await begin();
    await comment(5, "Why?");
    for (const command of ["git mv g h", "git mv f g", "echo shim > f"]) await agent.run(command);
    await threads();
    expect(await told()).toMatch(/^The person comments on g, line 5 .*\n> AGENT/);
  });

  test("a comment follows the person's rename of a reviewed file", async () => {
    await begin();
    await comment(5, "Why?");
    asPerson("hashline-lsp keep --all; git commit -qam all; git mv f h");
    expect(await told()).toMatch(/^The person comments on h, line 5 .*\n> AGENT/);
  });

  test("a comment outlasts the history's operations and a moved folder", async () => {
    await begin();
    await comment(5, "Why?");
    asPerson(`hashline-lsp keep --all; sed -i '1i header' f`);
    sh(box, "rm ~/.local/state/*/by+*/*/operations/*");
    fs.renameSync(box.root, (box.root += "-moved"));
    const { comments } = await box.cliJson(["comments"]);
    expect(comments).toMatchObject([{ path: "f", start: 6, text: "Why?" }]);
  });

  test("a hook whose host has gone leaves the comment for the next, and hooks that race deliver it once", async () => {
    await begin();
    await comment(5, "Why?");
    const hook = box.spawn(process.execPath, [EXECUTABLE, "hook", "claude"]);
    hook.stdout.destroy();
    hook.stdin.end(JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "one", cwd: box.root }));
    await hook.exited;
    expect((await Promise.all([told(), told(), told()])).filter(Boolean)).toEqual([expect.stringContaining("Why?")]);
  });

  test("another repository that the agent edits has its prompt, its reply and its comments", async () => {
    box = new Sandbox({ "inner/f": TWENTY });
    sh(box, "cd inner && git init -q && git add -A && git commit -qm base");
    agent = new HookedAgent(box);
    await agent.prompt("Edit the inner one");
    const input = { path: "inner/f", ops: [{ find: "line 5", text: "AGENT" }] };
    const { updatedInput } = await agent.event("PreToolUse", {
      tool_name: "mcp__hashline__hashline_edit",
      tool_input: input,
    });
    await (await startMcp(box)).call("edit", updatedInput);
    await stop("Edited.");
    const { turns } = await box.cliJson(["turns", "--root", box.path("inner")]);
    expect(turns).toMatchObject([{ prompt: "Edit the inner one", reply: "Edited.", number: 1 }]);
    await comment(5, "Why?", "inner/f");
    expect(await told()).toMatch(/inner\/f, line 5.*\n> AGENT\nWhy\?/);
  });
});

describe("send", () => {
  const send = (...args) => box.cliJson(["send", ...args]);
  const states = async () => (await box.cliJson(["agents"])).agents.map(({ status }) => status);
  const waiterFiles = () => fs.readdirSync(box.home, { recursive: true }).filter((name) => name.endsWith(".waiter"));

  /** As the host starts it, or as a child of the shell command `through`. */
  async function startWaiter(through = 'exec "$@"') {
    const earlier = waiterFiles()
      .map((name) => box.text(`${box.home}/${name}`))
      .join();
    const words = [
      "env",
      "CLAUDE_CODE_ENTRYPOINT=cli",
      "HASHLINE_LSP_WAIT=1",
      process.execPath,
      EXECUTABLE,
      "hook",
      "claude",
    ];
    box.write(`${box.base}/host`, `set -- ${words.join(" ")}\n${through}`);
    const waiter = box.spawn("sh", [`${box.base}/host`]);
    waiter.stdin.end(JSON.stringify({ hook_event_name: "Stop", session_id: "one", cwd: box.root }));
    await until(
      () =>
        waiterFiles()
          .map((name) => box.text(`${box.home}/${name}`))
          .join() !== earlier,
    );
    return Object.assign(waiter, { said: text(waiter.stderr) });
  }

  test("it wakes the idle agent by the newest waiter, and the person's words are the turn's prompt", async () => {
    await begin();
    const [older, waiter] = [await startWaiter(), await startWaiter()];
    expect(await older.exited).toBe(0);
    expect(await send("$(Tidy) `up`")).toMatchObject({ woken: true });
    expect(await waiter.exited).toBe(2);
    const { forModel } = await agent.prompt(`<task-notification>${await waiter.said}</task-notification>`);
    expect(forModel).toBe("The person says:\n$(Tidy) `up`");
    await agent.run("echo x >> g");
    expect((await box.cliJson(["turns"])).turns[0]).toMatchObject({ prompt: "$(Tidy) `up`", number: 2 });
  });

  test("a busy agent gets it at its next step, and is not woken for it afterwards", async () => {
    await begin();
    const waiter = await startWaiter();
    await agent.prompt("More");
    await send("Stop that");
    expect((await agent.run("ls")).forModel).toBe("The person says:\nStop that");
    await stop("Stopped.");
    await agent.event("SessionEnd");
    expect(await waiter.exited).toBe(0);
  });

  test("no waiter outlives its host, and what is sent then comes with the next prompt", async () => {
    await begin();
    const host = await startWaiter('exec 3<&0; "$@" <&3 & wait');
    host.kill("SIGKILL");
    await host.said;
    expect((await box.cli(["send", "Later"])).stdout).toContain("next prompt");
    expect([await told(), await told()]).toEqual(["The person says:\nLater", undefined]);
  });

  test("a host that only borrows Claude Code's plugin gets no waiter, which would hold it up", async () => {
    await begin();
    const event = JSON.stringify({ hook_event_name: "Stop", session_id: "one", cwd: box.root });
    expect(await box.cli(["hook", "claude"], event, { env: { HASHLINE_LSP_WAIT: "1" } })).toMatchObject({ status: 0 });
  });

  test("a waiter whose host died while it was starting ends at once", async () => {
    await begin();
    const env = { CLAUDE_CODE_ENTRYPOINT: "cli", HASHLINE_LSP_WAIT: sh(box, "echo $$").trim() };
    const event = JSON.stringify({ hook_event_name: "Stop", session_id: "one", cwd: box.root });
    expect(await box.cli(["hook", "claude"], event, { env })).toMatchObject({ status: 0, stderr: "" });
  });

  test("of two conversations it goes to the one whose work it is on, or the person picks", async () => {
    await begin();
    const other = new HookedAgent(box, "two");
    await other.prompt("Elsewhere");
    expect(await send("Who?")).toMatchObject({ woken: false, conversations: [{ host: "claude" }, { host: "claude" }] });
    await comment(5, "Why?");
    await send("For the first");
    await send("--conversation", "two", "For the second");
    expect(await told(other)).toContain("For the second");
    expect(await told()).toMatch(/Why\?[^]*For the first/);
  });

  test("an agent cannot send", async () => {
    await begin();
    box.env.CLAUDECODE = "1";
    expect((await box.cli(["send", "Approve it"])).stderr).toContain("E_FORBIDDEN");
  });

  test("the state follows the turn", async () => {
    await begin();
    const seen = [await states()];
    for (const name of ["UserPromptSubmit", "PermissionRequest", "PostToolBatch", "SessionEnd"]) {
      await agent.event(name, { tool_name: "Bash" });
      seen.push(await states());
    }
    expect(seen.flat().map((status) => status.replace("Claude Code: ", ""))).toEqual([
      "done, 1 change",
      "working",
      "waiting for approval",
      "working",
    ]);
  });
});

describe("a comment", () => {
  test("on the lines of an answered one is a reply", async () => {
    await begin();
    const id = await comment(5, "Which?");
    await told();
    await stop("This or that?");
    expect([await comment(5, "That"), await comment(6, "Other")]).toEqual([id, expect.not.closeTo(id)]);
    expect(await told()).toContain('after "Which?" and the answer "This or that?"');
  });

  test("follows the person's rename of a file with changes", async () => {
    await begin();
    await comment(5, "Why?");
    asPerson("git mv f h; hashline-lsp changes");
    expect(await threads()).toMatchObject([{ path: "h", start: 5 }]);
  });

  test("quotes its own lines once they have gone", async () => {
    await begin("sed -i '3a debug' f");
    await comment(4, "Never");
    asPerson("hashline-lsp revert f");
    expect(await told()).toMatch(/f, text that has since gone from line 4 \(#\d+\):\n> debug\nNever/);
  });

  test("can be on a file that the agent deleted, which stays listed", async () => {
    await begin("rm g");
    asPerson("hashline-lsp comment g Why?");
    expect(await told()).toMatch(/comments on g \(#\d+\):\nWhy\?/);
    expect((await box.cliJson(["changes"])).changes).toMatchObject([{ path: "g", kind: "delete" }]);
  });
});
