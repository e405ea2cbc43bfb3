import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { claude } from "../../server/hosts/claude.ts";
import { gemini } from "../../server/hosts/gemini.ts";
import { FakeEditor } from "../support/fake-editor.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { describeWith } from "../support/programs.js";
import { numbered } from "../support/rows.js";
import { PROJECT, sandbox, until } from "../support/sandbox.js";

const COMMIT = "git add -A; git commit -qm commit";
const nest = (folder) => `mkdir -p ${folder}; (cd ${folder}; git init -q; seq 3 > m; ${COMMIT})`;
const ignoring = (...lines) => `printf '%s\\n' '${lines.join("' '")}' > .gitignore; ${COMMIT}`;

/** `f` and `g` are committed. `prepare` is the person's. */
function start(prepare = "") {
  const box = sandbox({ f: numbered(9), g: numbered(3) });
  sh(box, `git init -q; ${COMMIT}; ${prepare}`);
  /** Each path once, with a question mark if it is uncertain. */
  const listed = async (...args) => {
    const { changes } = await box.cliJson(["changes", ...args]);
    return [...new Set(changes.map(({ path, uncertain }) => `${path}${uncertain ? "?" : ""}`))].toSorted().join(" ");
  };
  return { box, listed, agent: new HookedAgent(box) };
}

const contentsOf = (box, names) =>
  names.map(
    (name) =>
      box.exists(name) &&
      fs.statSync(box.path(name)).isFile() && [fs.statSync(box.path(name)).mode, box.bytes(name).toString("latin1")],
  );

/** Exactly these files are listed, and a revert gives each its bytes and mode back. */
async function check(prepare, command, files, warning = /^$/) {
  const { box, agent, listed } = start(prepare);
  const names = files.split(" ").filter(Boolean);
  const before = contentsOf(box, names);
  const end = await agent.begin(command);
  expect((await end("PostToolUse", { duration_ms: 1000 })).forPerson ?? "").toMatch(warning);
  expect(await listed()).toBe(files);
  await box.cli(["revert", "--all"]);
  expect(contentsOf(box, names)).toEqual(before);
}

const checkEach = (cases) => test.each(cases)("%s", (_, ...args) => check(...args));

describe("the old bytes are exact", () => {
  const attributes = (line) => `echo '${line}' > .gitattributes`;
  checkEach([
    ["CRLF under text=auto", `${attributes("* text=auto")}; printf 'a\\r\\nb\\r\\n' > v; ${COMMIT}`, "echo > v", "v"],
    ["mixed endings", `${attributes("* text=auto")}; printf 'a\\r\\nb\\n' > v; ${COMMIT}`, "rm v", "v"],
    [
      "a filter that keeps the size",
      `git config filter.x.clean 'tr a b'; ${attributes("v filter=x")}; echo a > v; ${COMMIT}`,
      "echo c > v",
      "v",
    ],
    [
      "UTF-16",
      `${attributes("v working-tree-encoding=UTF-16")}; printf '\\377\\376a\\0\\n\\0' > v; ${COMMIT}`,
      "echo a > v",
      "v",
    ],
    ["a large committed file", `head -c 12000000 /dev/zero > v; ${COMMIT}`, "rm v", "v"],
    ["skip-worktree", "git update-index --skip-worktree g; echo mine > g", "echo x > g", "g"],
    ["assume-unchanged", "git update-index --assume-unchanged g; echo mine > g", "echo x > g", "g"],
    ["read-only files", "chmod 444 g", "sed -i s/1/x/ g; echo x > n; chmod 444 n", "g n"],
    ["a conversion from Latin-1", `printf 'cr\\350me\\n' > v; ${COMMIT}`, "iconv -f latin1 -t utf8 v > t; mv t v", "v"],
    ["a private mode", "chmod 600 g", "rm g", "g"],
    ["a change that keeps size and time", "cp -p g ../g", "tr 1 7 < ../g > g; touch -r ../g g", "g"],
    ["a file that becomes a folder", "", "rm g; mkdir g; echo x > g/n", "g g/n"],
    ["a folder that becomes a link", "mkdir d e; echo 1 > d/x; echo 2 > e/x", "rm -r d; ln -s e d", "d d/x"],
    ["odd names", `echo 1 > ':é*'; echo 2 > 'a\nb'; ${COMMIT}`, "rm :* a?b", ":é* a\nb"],
    ["a SHA-256 repository", `rm -rf .git; git init -q --object-format=sha256; ${COMMIT}`, "rm g", "g"],
  ]);
});

test("names that are not UTF-8 come back as they were", async () => {
  const [file, twin, folder] = ["caf\\351", "caf\\350", "d\\377/f"].map((name) => `"$(printf '${name}')"`);
  const { box, agent } = start(`mkdir $(dirname ${folder}); seq 2 | tee ${file} ${twin} ${folder}; ${COMMIT}`);
  await agent.run(`echo x >> ${file}; mv ${twin} ${twin}2; rm -r $(dirname ${folder}); echo x > n${file}`);
  expect((await box.cliJson(["changes"])).changes).toHaveLength(4);
  await box.cli(["revert", "--all"]);
  expect(sh(box, "git status --short")).toBe("");
});

test("a private folder comes back private", async () => {
  const { box, agent } = start("mkdir -p -m 700 s; mkdir s/t; echo key > s/t/k");
  await agent.run("rm -r s");
  await box.cli(["revert", "--all"]);
  expect([box.text("s/t/k"), fs.statSync(box.path("s")).mode & 0o777]).toEqual(["key\n", 0o700]);
});

test("a file too large to copy gets its name back", async () => {
  const { box, agent } = start("truncate -s 51M big");
  await agent.run("mv big other");
  await box.cli(["revert", "--all"]);
  expect(box.list()).toEqual(["big", "f", "g"]);
});

test("an empty list is not called final while a command has not ended", async () => {
  const { box, agent } = start();
  await agent.begin("rm g");
  expect((await box.cli(["changes"])).stderr).toContain("command has not ended");
});

describe("ignored files", () => {
  const env = `${ignoring(".env", "*.out", "build")}; echo KEY=mine > .env`;
  checkEach([
    ["are listed for text that they lose", env, "echo KEY= > .env", ".env"],
    ["come back after git clean", `${env}; mkdir build; echo x > build/x`, "git clean -qfdx", ".env"],
    [
      "are not listed when new, or added to",
      env,
      "echo A=1 >> .env; echo x > a.out; mkdir build; echo x > build/x",
      "",
    ],
    [
      "are ordinary once tracked",
      `${env}; mkdir build; echo x > build/x; git add -f build/x`,
      "echo y >> build/x",
      "build/x",
    ],
    ["are ordinary if committed", `${env}; echo x > a.out; git add -f a.out; ${COMMIT}`, "git rm -q a.out", "a.out"],
    [
      "include what is ignored in the same command",
      "mkdir r; echo 1 > r/a",
      "echo r > .gitignore; rm r/a",
      ".gitignore r/a",
    ],
    [
      "are not new once they are no longer ignored",
      `${env}; mkdir build; echo x > build/x; sleep 0.1`,
      ": > .gitignore",
      ".gitignore",
    ],
    [
      "follow an included config file",
      `echo '*.out' > ~/i; printf '[core]\\nexcludesFile=~/i' > ~/c; git config --global include.path ~/c`,
      "echo x > a.out",
      "",
    ],
  ]);

  test("include one that the person has ignored since it was first seen", async () => {
    const { box, agent, listed } = start("echo 1 > a.out");
    await agent.run("true");
    box.write(".gitignore", "*.out\n");
    await agent.run("echo 2 >> a.out");
    expect(await listed()).toBe("");
  });

  test("that a command made are its to overwrite, until the person writes in them", async () => {
    const { box, agent, listed } = start(ignoring("*.out"));
    await agent.run("echo 1 > a.out; echo 1 > b.out");
    box.write("b.out", "mine\n");
    await agent.run("echo 2 > a.out; echo 2 > b.out");
    expect(await listed()).toBe("b.out");
  });

  test.each([
    ["deleted and made anew", ["rm .env", "echo new > .env"]],
    ["moved away and back, and then overwritten", ["mv .env .env.old", "mv .env.old .env", "echo new > .env"]],
  ])("get their text back when they are %s", async (_, commands) => {
    const { box, agent } = start(`${ignoring(".env*")}; echo mine > .env`);
    for (const command of commands) await agent.run(command);
    await box.cli(["revert", "--all"]);
    expect(box.text(".env")).toBe("mine\n");
  });

  test("that come while a server runs are protected from commands, but not from the server", async () => {
    const { box, agent, listed } = start(ignoring("*.out"));
    await (
      await agent.begin(":", "npm run dev")
    )("PostToolUse", { tool_response: { backgroundTaskId: "1" } });
    sh(box, "echo mine > a.out; echo 1 > b.out");
    await agent.run("true");
    sh(box, "echo 2 > b.out");
    await agent.run("echo new > a.out");
    expect(await listed()).toBe("a.out");
  });
});

describe("other checkouts", () => {
  const tree = `${ignoring("trees")}; git worktree add -q trees/t; echo mine > trees/t/draft`;
  const lost = /api was moved or removed/;
  const module = `${nest("../m")}; git -c protocol.file.allow=always submodule -q add ../m s; ${COMMIT}`;
  checkEach([
    ["one that is not a submodule", nest("api"), "echo x >> api/m", "api/m"],
    [
      "one in an ignored folder",
      `${ignoring("repos")}; ${nest("repos/org/api")}`,
      "rm repos/org/api/m",
      "repos/org/api/m",
    ],
    [
      "one that is removed",
      `${nest("api")}; echo 4 >> api/m; git -C api add m; echo 1 > api/n`,
      "rm -rf api",
      "api/m api/n",
      lost,
    ],
    ["one that loses its .git", nest("api"), "rm -rf api/.git", "", lost],
    ["one that is moved", `${nest("api")}; echo 4 >> api/m`, "mv api moved", "", lost],
    [
      "one that is broken",
      `${nest("api")}; echo [ > api/.git/config`,
      "echo x >> api/m; echo x > api/n",
      "api/m api/n",
    ],
    ["one that is brought in with its work", `${nest("../api")}; echo 4 >> ../api/m; sleep 0.1`, "mv ../api .", ""],
    ["a clone", nest("../api"), "git clone -q ../api", ""],
    ["a project that the command began", "", nest("new"), "new/m"],
    ["a worktree that is removed", tree, "git worktree remove --force trees/t", "trees/t/draft"],
    ["a submodule that is emptied", `${module}; echo 4 >> s/m`, "git submodule -q deinit -f s", "s/m"],
  ]);

  test("a worktree that one command makes and edits starts from its commit", async () => {
    const { box, agent } = start();
    await agent.run(`git worktree add -q ../tree; cd ../tree; echo x >> g; ${COMMIT}; rm f`);
    expect((await box.cliJson(["changes", "--root", "../tree"])).changes).toMatchObject([
      { path: "f", kind: "delete" },
      { path: "g", old_text: "", new_text: "x\n" },
    ]);
  });

  test("files come back after the history has started afresh", async () => {
    const { box, agent } = start();
    await agent.run("rm -rf .git; git init -q");
    await agent.run("rm g");
    await box.cli(["revert", "g"]);
    expect(box.text("g")).toBe(numbered(3));
  });
});

describeWith(["hg", "jj", "git-lfs"], "other version control", () => {
  const hg = "rm -rf .git; hg init; printf 'syntax: glob\\n*.o\\nre:^out/' > .hgignore; hg commit -qAm a -u test";
  const lfs = `git lfs install --local; git lfs track '*.bin'; head -c 3000 /dev/urandom > a.bin; ${COMMIT}`;
  checkEach([
    ["Mercurial", hg, "echo x >> g; mkdir out; touch a.o out/x; hg commit -qm b -u test", "g"],
    ["jj", "rm -rf .git; jj git init --no-colocate", "echo x >> g; jj commit -m b", "g"],
    ["jj beside git", "jj git init --colocate", "echo x >> g; jj status", "g"],
    ["LFS", lfs, "echo x > a.bin", "a.bin"],
  ]);

  test("what a checkout by Mercurial brings is uncertain", async () => {
    const { agent, listed } = start(`${hg}; echo x >> g; hg commit -qm b -u test; hg update -q 0`);
    await agent.run("hg update -q tip");
    expect(await listed()).toBe("g?");
  });
});

describe("a write is an agent's", () => {
  const inBackground = { tool_response: { backgroundTaskId: "b1" } };
  const NOTICE = "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>";

  test("through any tool that is not known to be harmless", async () => {
    const { box, agent, listed } = start();
    for (const [tool, name] of Object.entries({ mcp__files__write: "f", WebFetch: "g" })) {
      const end = await agent.call(tool, { path: name });
      box.write(name, "x\n");
      await end();
    }
    expect(await listed()).toBe("f");
  });

  test.each([
    ["its notice", (agent) => agent.prompt(NOTICE)],
    ["a turn that ends without it", (agent) => agent.event("Stop", { background_tasks: [] })],
  ])("from a background command, until %s", async (_, finish) => {
    const { box, agent, listed } = start();
    await (
      await agent.begin("true", "./server > f")
    )("PostToolUse", inBackground);
    await agent.event("Stop", { background_tasks: [{ id: "b1" }] });
    await agent.prompt("Next");
    sh(box, "echo x > f; echo x > g");
    await finish(agent);
    box.write("later", "mine\n");
    await agent.run("true");
    expect(await listed()).toBe("f g?");
  });

  test("not while its approval waits, or during a command that only reads", async () => {
    const { box, agent, listed } = start();
    await agent.run("echo mine > n", "git status && cat f | wc -l");
    const end = await agent.begin("echo mine > g", "./task");
    await sleep(1200);
    box.write("f", "x\n");
    await end("PostToolUse", { duration_ms: 100 });
    expect(await listed()).toBe("f");
  });

  test("for certain in a slow command only if it is named, or the person's saves are known", async () => {
    const { box, agent, listed } = start();
    await agent.run("echo x > f; echo x > g; sleep 1.6", "./task f");
    await FakeEditor.start(box);
    await agent.run("echo x > n; sleep 1.6", "./task");
    expect(await listed()).toBe("f g? n");
  });

  test("not for certain in a folder that a slow command only runs in", async () => {
    const { agent, listed } = start("mkdir web; echo 1 > web/a");
    await agent.run("echo mine > web/b; mkdir out; echo x > out/c; sleep 1.6", "cd web && ./task out");
    expect(await listed()).toBe("out/c web/b?");
  });

  test("not for certain if it only moved the file into view, so a revert leaves the one copy", async () => {
    const { box, agent, listed } = start(
      `${ignoring("data")}; mkdir data d; echo 1 > data/x; touch d/empty; sleep 0.1`,
    );
    await agent.run("mv data old; mv d e");
    expect(await listed()).toBe("d/empty e/empty old/x?");
    await box.cli(["revert", "--all"]);
    expect(box.text("old/x")).toBe("1\n");
  });

  test("with no copy of a denied file that it renamed", async () => {
    const rule = `mkdir .claude; echo '{"permissions": {"deny": ["Read(./key)"]}}' > .claude/settings.json`;
    const { box, agent } = start(`${rule}; echo SECRET > key`);
    for (const command of ["mv key old", "touch f"]) await agent.run(command);
    const { stdout } = await box.cli(["revert", "--all", "--uncertain"]);
    expect(stdout).toContain("left key, old, whose old bytes are not known");
    expect(sh(box, "grep -rl SECRET . ../home")).toBe("./old\n");
  });

  test("as uncertain, if the hook before its command never ran", async () => {
    const { box, agent, listed } = start();
    await agent.run("true");
    box.write("f", "x\n");
    const { forPerson } = await agent.event("PostToolUse", { tool_name: "Bash", tool_input: { command: "./task" } });
    expect([await listed(), forPerson]).toEqual(["f?", expect.stringContaining("was missed")]);
  });

  test("and the person is told each time that a snapshot fails, and the next event makes up for it", async () => {
    const { box, agent, listed } = start();
    await agent.run("true");
    const { PATH } = box.env;
    for (const name of ["a", "b"]) {
      box.env.PATH = PATH;
      const end = await agent.begin(`echo x > ${name}`);
      box.env.PATH = box.home;
      expect((await end()).forPerson).toMatch(/snapshot .* failed/);
    }
    box.env.PATH = PATH;
    await agent.event("Stop");
    expect(await listed()).toMatch(/^a\?? b\?$/);
  });

  test("from a formatter that the host runs after an edit", async () => {
    const { box, agent } = start();
    const end = await agent.call("Edit", { file_path: "g" });
    box.write("g", "x=5\n");
    await end();
    box.write("g", "x = 5;\n");
    await agent.event("Stop");
    const [{ new_text, typed }] = (await box.cliJson(["changes"])).changes;
    expect([new_text, typed]).toEqual(["x = 5;\n", undefined]);
  });

  test("from a patch that failed halfway", async () => {
    const { box, listed } = start();
    const command = "*** Begin Patch\n*** Delete File: f\n*** Delete File: absent\n*** End Patch\n";
    const event = (hook_event_name) => {
      const fields = { hook_event_name, session_id: "s", tool_name: "apply_patch", tool_input: { command } };
      return box.cli(["hook", "codex"], JSON.stringify(fields));
    };
    await event("PreToolUse");
    fs.rmSync(box.path("f"));
    await event("Stop");
    expect(await listed()).toBe("f");
  });

  test("where the person saves the file again while the command still runs", async () => {
    const { box, agent } = start();
    const editor = await FakeEditor.start(box);
    editor.open("f");
    const end = await agent.begin("echo x >> f");
    for (const typed of ["", "mine\n", "more\n"]) {
      editor.type("f", typed + box.text("f"));
      if (typed) editor.save("f");
      await editor.read("f");
    }
    await end();
    expect((await editor.request("hashline/changes", {})).changes).toMatchObject([{ old_text: "", new_text: "x\n" }]);
  });

  test.each([
    ["changes it further", "echo x >> g", "x\n"],
    ["puts the old text back", "git checkout -q g", ""],
  ])("where a command %s after the person's save", async (_, command, added) => {
    const { box, agent } = start();
    const editor = await FakeEditor.start(box);
    editor.open("g");
    const end = await agent.call("Bash", { command });
    editor.type("g", `mine\n${numbered(3)}`);
    editor.save("g");
    await editor.read("g");
    sh(box, command);
    await end();
    expect((await editor.request("hashline/changes", {})).changes).toMatchObject([{ new_text: added }]);
  });
});

test.each([
  [claude, "PreToolUse", "PostToolUse"],
  [gemini, "BeforeTool", "AfterTool"],
])("a plugin hooks every tool but the harmless ones (%#)", ({ name, hook }, ...events) => {
  const { hooks } = JSON.parse(fs.readFileSync(`${PROJECT}/clients/${name}/hooks/hooks.json`, "utf8"));
  const tools = [...hook.shellTools, "Unknown", "mcp__files__write"];
  for (const event of events)
    expect([...tools, ...hook.harmlessTools].filter((tool) => new RegExp(hooks[event][0].matcher).test(tool))).toEqual(
      tools,
    );
});

test("a large repository's first snapshot is taken at the prompt, and copies only what is not committed", async () => {
  const { box, agent } = start(`mkdir many; (cd many; seq 2500 | xargs touch); ${COMMIT}; echo mine > notes`);
  await agent.prompt("Go");
  await until(() => sh(box, "find ~ -path '*/watch/state'") !== "");
  expect(sh(box, "find ~ -path '*/copies/*' -exec cat {} +")).toBe("mine\n");
});

test("a new deny rule deletes the copies of its files", async () => {
  const { box, agent } = start("echo hunter2 > a.key");
  const isStored = () => sh(box, "grep -rl hunter2 ~ || true") !== "";
  await agent.run("true");
  expect(isStored()).toBe(true);
  box.write(".claude/settings.json", '{"permissions": {"deny": ["Read(*.key)"]}}');
  await agent.run("ls");
  expect(isStored()).toBe(false);
});
