import fs from "node:fs";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { commit, git } from "../support/git.js";
import { startMcp } from "../support/mcp-client.js";
import { numbered } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";

function start(files = {}, { isRepository = true } = {}) {
  const box = sandbox({ f: numbered(9), g: numbered(3), ...files });
  if (isRepository) commit(box);
  else fs.rmSync(box.path(".git"), { recursive: true });
  const changes = async () => (await box.cliJson(["changes"])).changes;
  return {
    box,
    changes,
    agent: new HookedAgent(box),
    paths: async () => (await changes()).map(({ path }) => path),
    revert: (...args) => box.cliJson(["revert", ...(args.length > 0 ? args : ["--all"])]),
  };
}

describe("a command's changes", () => {
  test.each([true, false])(
    "come back exactly: bytes, links, modes and folders (with git: %s)",
    async (isRepository) => {
      const image = Buffer.from([0x89, 0, 1, 2, 255]);
      const { box, agent, changes, revert } = start({ image, "run.sh": "x\r\n" }, { isRepository });
      fs.symlinkSync("f", box.path("link"));
      const mode = fs.statSync(box.path("run.sh")).mode;
      await agent.run(
        "printf '\\0\\7' > image; ln -sf g link; chmod +x run.sh; mkdir -p a/b; echo new > a/b/c; mv g h; rm f",
      );
      expect(await changes()).toEqual(
        expect.arrayContaining([
          expect.objectContaining({ path: "image", binary: true }),
          expect.objectContaining({ path: "run.sh", kind: "mode" }),
          expect.objectContaining({ path: "h", kind: "rename", from: "g" }),
        ]),
      );
      await revert();
      expect([box.list(), box.bytes("image"), box.text("f")]).toEqual([
        ["f", "g", "image", "link", "run.sh"],
        image,
        numbered(9),
      ]);
      expect([fs.readlinkSync(box.path("link")), fs.statSync(box.path("run.sh")).mode]).toEqual(["f", mode]);
      await box.cli(["restore"]);
      expect(fs.statSync(box.path("run.sh")).mode & 0o100).toBe(0o100);
    },
  );

  test.each(["git reset -q --hard; git clean -fdq", "git stash -qu"])(
    "include the work that %s took",
    async (command) => {
      const { box, agent, revert } = start();
      box.write("f", "mine\n");
      box.write("notes", "mine too\n");
      await agent.run(command);
      await revert();
      expect([box.text("f"), box.text("notes")]).toEqual(["mine\n", "mine too\n"]);
    },
  );

  test("leave out what the person does between commands, other commits, and ignored and denied files", async () => {
    const { box, agent, paths } = start({ ".gitignore": "out\n" });
    box.write(`${box.home}/.config/hashline-lsp/config.json`, '{"denyPaths": ["*.key"]}');
    git(box, "checkout", "-qb", "other");
    box.write("f", "other\n");
    commit(box);
    await agent.run("true");
    box.write("mine", "mine\n");
    await agent.run("git checkout -q -; echo x > out; echo hunter2 > a.key; echo more >> g");
    expect(await paths()).toEqual(["g"]);
  });

  test("lose their stored text at the next prompt once a rule denies the file", async () => {
    const { box, agent } = start();
    await agent.run("echo hunter2 > a.key");
    const { change_log: folder } = await box.cliJson(["doctor"]);
    const stored = () =>
      fs.readdirSync(`${folder}/operations`).map((name) => fs.readFileSync(`${folder}/operations/${name}`, "utf8"));
    const text = Buffer.from("hunter2\n").toString("base64");
    expect(stored().join()).toContain(text);
    box.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(*.key)"] } }));
    await agent.event("UserPromptSubmit", { prompt: "Go on" });
    expect(stored().join()).not.toContain(text);
    expect((await box.cliJson(["changes"])).changes).toMatchObject([{ path: "a.key", irreversible: true }]);
  });

  const DENY_F = `mkdir .claude; echo '${JSON.stringify({ permissions: { deny: ["Read(f)"] } })}' > .claude/settings.json`;

  test.each(["echo x >> f", "rm f", "git checkout -q f"])(
    "are listed in a file that the host denies: %s",
    async (command) => {
      const { box, agent, changes } = start();
      sh(box, `${DENY_F}; git add -A; git commit -qm rule; echo mine >> f`);
      await agent.run("true");
      await agent.run("true");
      expect(await changes()).toEqual([]);
      await agent.run(command);
      expect(await changes()).toMatchObject([{ path: "f", irreversible: true }]);
    },
  );

  test("keep their way back under a rule that the agent wrote, until the person keeps that", async () => {
    const { box, agent, changes } = start();
    await agent.run("sed -i 1d f");
    await agent.run(DENY_F);
    await agent.prompt("Go on");
    const ofFile = async () => (await changes()).filter(({ path }) => path === "f");
    expect(await ofFile()).toMatchObject([{ old_text: "line 1\n" }]);
    await box.cli(["keep", ".claude"]);
    expect(await ofFile()).toMatchObject([{ irreversible: true }]);
  });

  test("are listed once where commands overlap, and are uncertain with no end of their own", async () => {
    const { box, agent, changes, revert } = start();
    const [first, second] = [
      await agent.begin("echo 1 > one"),
      await new HookedAgent(box, "two").begin("echo 2 > two"),
    ];
    await first("PostToolUseFailure");
    await second();
    await agent.begin("echo 3 > three");
    await agent.event("Stop");
    expect((await changes()).map(({ path, uncertain }) => [path, uncertain])).toEqual([
      ["one", undefined],
      ["three", true],
      ["two", undefined],
    ]);
    expect(await revert()).toMatchObject({ reverted: 2, skipped: 1 });
  });

  test("to a file too large to copy are listed, and cannot be reverted", async () => {
    const { box, agent, changes, revert } = start();
    box.write("big", Buffer.alloc(51 * 2 ** 20, "x"));
    const call = { tool_name: "Bash", tool_input: { command: "echo more >> big" } };
    expect((await agent.event("PreToolUse", call)).forPerson).toContain("no room or time to copy big,");
    fs.appendFileSync(box.path("big"), "more\n");
    await agent.event("PostToolUse", call);
    expect(await changes()).toMatchObject([{ path: "big", irreversible: true }]);
    expect(await revert()).toMatchObject({ reverted: 0, skipped: 1 });
    await box.cli(["keep", "--all"]);
    expect(await changes()).toEqual([]);
  });

  test("are found in a worktree and a submodule", async () => {
    const { box, agent } = start();
    git(box, "-c", "protocol.file.allow=always", "submodule", "add", "-q", box.root, "inner");
    commit(box);
    git(box, "worktree", "add", "-q", "../tree");
    await agent.run("echo x >> inner/g; echo y >> ../tree/g");
    const pathsIn = async (root) => (await box.cliJson(["changes", "--root", root])).changes.map(({ path }) => path);
    expect([await pathsIn("."), await pathsIn("../tree")]).toEqual([["inner/g"], ["g"]]);
  });
});

test("an agent's commit keeps nothing until it is pushed, and the person's on top keeps only its own", async () => {
  const { box, agent, paths } = start();
  git(box, "init", "-q", "--bare", "../remote");
  git(box, "remote", "add", "origin", "../remote");
  await agent.run("echo more >> f; git commit -qam agent");
  await agent.run("echo more >> g");
  expect(await paths()).toEqual(["f", "g"]);
  commit(box);
  expect(await paths()).toEqual(["f"]);
  git(box, "push", "-q", "origin", "HEAD");
  expect(await paths()).toEqual([]);
});

test("the hook runs no program that the repository names", async () => {
  const { box, agent, paths } = start({ ".gitattributes": "* filter=x\n" });
  for (const key of ["core.fsmonitor", "filter.x.clean", "filter.x.smudge"])
    git(box, "config", key, `touch ${box.base}/ran; cat`);
  await agent.run("echo more >> g");
  expect([await paths(), box.exists("../ran")]).toEqual([["g"], false]);
});

test("the model hears of a syntax error that its command made, and otherwise nothing", async () => {
  const { agent } = start({ "a.json": "{}\n" });
  expect((await agent.run("echo more >> g")).forModel).toBeUndefined();
  expect((await agent.run("echo '{' > a.json")).forModel).toMatch(/^New errors:\na.json:\d: syntax error/);
});

describe("turns and comments", () => {
  test("a turn has its prompt, and what our tools and the shell did for it", async () => {
    const { box, agent, revert } = start();
    const mcp = await startMcp(box);
    const edit = async (find, text) => {
      const call = { tool_name: "mcp__hashline__hashline_edit", tool_input: { path: "g", ops: [{ find, text }] } };
      return mcp.call("edit", (await agent.event("PreToolUse", call)).updatedInput);
    };
    await agent.prompt("First");
    await edit("line 1", "one");
    await agent.prompt("Second");
    await edit("line 3", "three");
    await agent.run("echo more >> f");
    const { turns } = await box.cliJson(["turns"]);
    expect(turns).toMatchObject([{ prompt: "Second", files: ["f", "g"], host: "claude" }, { prompt: "First" }]);

    await revert("--turn", String(turns[0].id));
    expect([box.text("f"), box.text("g")]).toEqual([numbered(9), "one\nline 2\nline 3\n"]);
    expect((await edit("line 2", "two")).text).toContain("The person reverted your changes to f");
    expect((await agent.prompt("Third")).forModel).toBeUndefined();
  });

  test("a comment waits for its own conversation, unless that has ended", async () => {
    const { box, agent } = start();
    const other = new HookedAgent(box, "two");
    await other.prompt("Elsewhere");
    await agent.run("echo more >> g");
    await box.cli(["comment", "g", "--lines", "4", "why?"]);
    expect((await other.prompt("Again")).forModel).toBeUndefined();
    await agent.event("SessionEnd");
    expect((await other.prompt("Again")).forModel).toMatch(/^The person comments on g, line 4 .*\n> more\nwhy\?/);
  });

  test("forget leaves no prompt, comment or copy behind", async () => {
    const { box, agent } = start();
    box.write("untracked", "secret\n");
    await agent.prompt("A secret prompt");
    await agent.run("echo more >> g");
    await box.cli(["comment", "g", "a secret comment"]);
    await box.cli(["forget"]);
    const stored = fs
      .readdirSync(box.home, { recursive: true })
      .map((name) => `${box.home}/${name}`)
      .filter((name) => fs.statSync(name).isFile());
    expect(stored.filter((name) => box.text(name).includes("secret"))).toEqual([]);
  });
});
