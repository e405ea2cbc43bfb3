import { commit } from "../support/git.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { describeWith } from "../support/programs.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";
import { Terminal } from "./support/terminal.js";

async function after(files, command, prompt = "Begin") {
  const box = sandbox(files);
  commit(box);
  const agent = new HookedAgent(box);
  await agent.prompt(prompt);
  await agent.run(command);
  // The shell outlives the command, so that its last words stay on the screen.
  const run = (args, options) =>
    Terminal.start(box, "sh", ["-c", '"$@"; echo "status $?"; read x', "sh", process.execPath, EXECUTABLE, ...args], {
      height: 70,
      ...options,
    });
  return { box, agent, run };
}

/** Each pair is what the screen must end with, and the answer to it. */
async function converse(terminal, ...pairs) {
  for (const [last, keys] of pairs) {
    await terminal.expectScreen(new RegExp(`${last}[^\\n]*\\s*$`));
    await terminal.type(keys);
  }
}

describeWith(["tmux"], "In a terminal", () => {
  test("review keeps, reverts, stages, splits, comments, skips and goes back", async () => {
    const edits = "s/line 2$/line two/; s/line 12$/line twelve/; s/line 22$/&\\ngood\\ndebug/";
    const { box, run } = await after({ f: numbered(30) }, `sed -i '${edits}' f; echo x > new`);
    const terminal = await run(["review"]);
    await terminal.expectScreen("-line 2\n+line two", "(1/4) Keep this change");
    expect(await terminal.screen({ colour: true })).toMatch(/\[7m.{0,5}two/);
    await converse(
      terminal,
      ["\\(1/4\\)", "n"],
      ["\\(2/4\\)", "b"],
      ["b\n\n[^]*\\(1/4\\)", "a"],
      ["\\(1/3\\)", "r"],
      ["Reverted 1 change[^]*\\(1/2\\)", "u"],
      ["Restored 1 change[^]*\\(1/3\\)", "c"],
      ["Comment for the agent:", "Why?\n"],
      ["» [^]*\\(1/3\\)", "y"],
      ["Kept 1 change[^]*\\(1/2\\)", "s"],
      ["Which lines", "2\n"],
      ["Keep 1 line", "r"],
      ["\\+good\n line 23[^]*\\(1/2\\)", "y"],
      ["\\(1/1\\)", "r"],
      ["Delete new\\?", "y"],
      ["Send your comments", "y"],
      ["Message, if any", "Thanks\n"],
    );
    await terminal.expectScreen(/Claude Code .*\nNo changes to review.\nstatus 0/);
    const staged = numbered(30).replace("line 2\n", "line two\n");
    const written = staged.replace("line 12", "line twelve").replace("line 22", "$&\ngood");
    expect([sh(box, "git show :f"), box.text("f"), box.list()]).toEqual([staged, written, ["f"]]);
  });

  test("an Enter after a key, as in git add -p, does not turn a comment into keys", async () => {
    const { box, run } = await after({ f: "a\n" }, "echo b >> f");
    const terminal = await run(["review"]);
    await converse(terminal, ["\\(1/1\\)", "c"], ["Comment for the agent:", "\n"], ["agent:[^]*agent:", "really\n"]);
    await terminal.expectScreen(/» .*really/);
    expect(box.text("f")).toBe("a\nb\n");
  });

  test("a group is one question until it is split, and nothing in a file or a prompt drives the terminal", async () => {
    const files = Object.fromEntries(["a", "b", "c", "d", "z"].map((name) => [name, `${name}\n`]));
    const { run } = await after(files, "sed -i '1i // Licence' a b c d; printf '\\033[2Jodd\\n' > z", "Go \x1b[2J");
    const terminal = await run(["review", "--by", "turn"]);
    await terminal.expectScreen('"Go \\x1b[2J"', "+\uFFFD[2Jodd");
    await converse(
      terminal,
      ["\\(1/2\\)", "n"],
      ["Keep these 4 changes", "s"],
      ["\\(2/5\\)", "y"],
      ["\\(2/4\\)", "\x03"],
    );
    await terminal.expectScreen("4 changes in 4 files.\nstatus 0");
  });

  test("going back shows what it will revert, and asks about what may not be the agent's", async () => {
    const { box, agent, run } = await after({ f: "a\n", g: "a\n" }, "echo b >> f");
    // The hook missed this command's start.
    box.write("g", "a\nperhaps\n");
    await agent.event("PostToolUse", { tool_name: "Bash", tool_input: { command: "./task" }, tool_use_id: "late" });
    const refusing = await run(["revert", "--since", "last"]);
    await converse(refusing, ["Another program may have changed g", "y"], ["-b[^]*-perhaps\nRevert 2 changes", "n"]);
    await refusing.expectScreen("Nothing was reverted.\nstatus 1");
    const agreeing = await run(["revert", "--all"]);
    await converse(agreeing, ["Another program may have changed g", "n"]);
    await agreeing.expectScreen("status 0");
    expect([box.text("f"), box.text("g")]).toEqual(["a\n", "a\nperhaps\n"]);
  });

  test("a long list goes through the pager", async () => {
    const { run } = await after({ f: "" }, "seq 100 > f");
    await (
      await run(["changes", "--diff"], { env: { PAGER: "tail -n 1 | sed s/^/paged/" } })
    ).expectScreen(/^paged\+100\nstatus 0/);
  });
});
