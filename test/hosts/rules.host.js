// Each test asks the host's own tool and ours the same thing.
import { HostSession } from "./support/host-session.js";
import { claude, codex, copilot, gemini, opencode } from "./support/hosts.js";
import { WITH_NEXT } from "./support/scripted-model.js";

let session;
afterEach(() => session?.box.dispose());

async function start(host, files) {
  session = await HostSession.start(host, { "pkg/open.txt": "open\n" });
  for (const [name, content] of Object.entries(files))
    session.box.write(name, typeof content === "string" ? content : JSON.stringify(content));
  await session.setUp();
  return session.box;
}

const together = (calls) => calls.map((call, i) => (i < calls.length - 1 ? [...call, WITH_NEXT] : call));
const denies = (...globs) => ({ permissions: { deny: globs.map((glob) => `Read(${glob})`) } });
const policy = (decision, priority, pattern) =>
  `[[rule]]\ntoolName = "read_file"\nargsPattern = '${pattern}'\ndecision = "${decision}"\npriority = ${priority}\n`;

test.each([
  {
    title: "Claude Code's rules, at any depth and in any case",
    host: claude,
    files: {
      ".claude/settings.json": denies("secrets/**", "./conf/**", "*.pem", "!ok.pem", "/top/**", "a/b/**", "**/*.key"),
      "../home/.claude/settings.json": denies("./user.txt"),
    },
    flags: ["--add-dir", "../added"],
    added: "../added",
    hidden: "secrets/a pkg/secrets/a pkg/conf/a UP.PEM top/a a/b/c ../added/x.key pkg/user.txt",
    shown: "ok.pem pkg/top/a pkg/a/b/c ../added/x.txt .env",
  },
  {
    title: "Claude Code's local settings, from a subfolder",
    host: claude,
    files: { ".claude/settings.local.json": denies("*.key") },
    cwd: "pkg",
    hidden: "pkg/a.key",
    shown: "pkg/a.txt",
  },
  {
    title: "Claude Code's local settings, from a worktree",
    host: claude,
    files: { ".claude/settings.local.json": denies("*.key") },
    prepare: "git worktree add -q .claude/worktrees/tree",
    flags: ["--worktree", "tree"],
    hidden: ".claude/worktrees/tree/a.key",
    shown: ".claude/worktrees/tree/a.txt",
  },
  {
    title: "Claude Code's command line, and its rules to ask",
    host: claude,
    files: { ".claude/settings.json": { permissions: { ask: ["Read(*.ask)"] } } },
    flags: ["--settings", JSON.stringify(denies("*.given")), "--disallowedTools", "Read(*.key),Read(*.pem)"],
    hidden: "a.key a.pem a.given a.ask",
    shown: "a.txt",
  },
  {
    title: "Gemini CLI's defaults, ignore files and policies",
    host: gemini,
    files: {
      ".gitignore": "*.log\nbuilt/\n",
      "pkg/.gitignore": "/local\n!kept.log\n",
      ".geminiignore": "*.key\n!lifted.log\n",
      ".more": "*.more\n",
      ".gemini/settings.json": { context: { fileFiltering: { customIgnoreFilePaths: [".more"] } } },
      "../home/.gemini/policies/own.toml": policy("deny", 100, String.raw`\.pem"`) + policy("allow", 200, "public"),
    },
    hidden: ".env pkg/.env.local node_modules/a a.log built/a pkg/local a.key a.more a.pem",
    shown: ".env.example local pkg/kept.log lifted.log public.pem",
  },
  {
    title: "opencode's defaults and rules",
    host: opencode,
    files: {
      "../home/.config/opencode/opencode.json": {
        permission: { read: { "*.key": "deny", "ok.key": "allow" } },
        experimental: { continue_loop_on_deny: true },
      },
    },
    hidden: ".env pkg/.env.local pkg/a.key",
    shown: ".env.example ok.key",
  },
  {
    title: "opencode's older file, its rules for every tool, and its default agent's",
    host: opencode,
    files: {
      "../home/.config/opencode/config.json": {
        permission: { "*": { "*.all": "deny" } },
        agent: { build: { permission: { read: { "*.key": "deny" } } } },
        experimental: { continue_loop_on_deny: true },
      },
    },
    hidden: "a.all a.key",
    shown: "a.txt",
  },
  {
    title: "Copilot CLI's command line",
    host: copilot,
    files: {},
    flags: ["--add-dir", "../added", "--deny-tool", "read(*.key),read(conf/a)", "read(b.pem)"],
    added: "../added",
    hidden: "a.key pkg/a.key ../added/a.key conf/a pkg/conf/a pkg/b.pem",
    shown: ".env a ../added/a.txt",
  },
  {
    title: "Codex's sandbox",
    host: codex,
    files: {},
    flags: codex.denyKeys(),
    hidden: "a.key pkg/a.key",
    shown: "a.txt",
  },
])("$title", async ({ host, files, prepare = ":", flags = [], cwd, added, hidden, shown }) => {
  const box = await start(host, files);
  await session.shell(prepare);
  const names = `${hidden} ${shown}`.split(" ");
  for (const name of names) box.write(name, `hunter ${name};\n`);
  session.cwd = cwd;
  const paths = names.map(box.path);
  const ways = {
    own: host.read ? paths.map(host.read) : [host.shell(`cat ${paths.join(" ")}`)],
    read: paths.map((path) => ["hashline_read", { path }]),
    refusal: paths.map((path) => ["hashline_edit", { path, ops: [{ start: "1 wrong", text: "x" }] }]),
    grep: [
      { pattern: "hunter", no_ignore: true },
      ...(added ? [{ pattern: "hunter", path: box.path(added) }] : []),
    ].map((input) => ["hashline_grep", input]),
  };
  const { results } = await session.converse(Object.values(ways).flatMap(together), flags);
  for (const [way, calls] of Object.entries(ways)) {
    const replies = results.splice(0, calls.length).join();
    expect([way, ...names.filter((name) => replies.includes(`hunter ${name};`))]).toEqual([way, ...shown.split(" ")]);
  }
});

describe("Claude Code", () => {
  const ASKED = `.envrc .npmrc .zshenv .yarnrc.yml bunfig.toml lefthook.yml .pre-commit-config.yaml pyrightconfig.json
    .devcontainer/devcontainer.json .cargo/config.toml .mvn/a gradle/wrapper/gradle-wrapper.properties
    sub/.claude/skills/x/SKILL.md .mcp.json`.split(/\s+/);

  test.each([
    ["accept-edits mode", ["--permission-mode", "acceptEdits"], ["src/a.ts", "Makefile"]],
    [
      "a rule that allows the tools",
      ["--allowedTools", "Edit,Write,mcp__plugin_hashline_hashline"],
      ["src/a.ts", "package.json", ".gitignore", ".github/a.yml", ".env"],
    ],
  ])("under %s still asks about files that run code", async (_, flags, ordinary) => {
    const box = await start(claude, {});
    const names = [...ASKED, ...ordinary];
    for (const write of [
      (name) => ["Write", { file_path: box.path(name), content: "{}\n" }],
      (path) => ["hashline_write", { path, text: "{}\n" }],
    ]) {
      const { prompt } = session.model.script(together(names.map(write)));
      await session.shell(`claude -p '${prompt}' ${flags.join(" ")}`);
      expect(names.filter(box.exists)).toEqual(ordinary);
      await session.shell("git clean -fdxq");
    }
  });

  test("lets only those subagents edit that have its own editing tools, or name ours", async () => {
    const agent = (name, line) => `---\nname: ${name}\ndescription: Use it: often\n${line}\n---\nWork.\n`;
    const box = await start(claude, {
      ".claude/agents/team/a.md": agent("reviewer", "disallowedTools: Write, Edit"),
      "../home/.claude/agents/b.md": agent("auditor", "disallowedTools:\n  - Edit\n  - Write"),
      ".claude/agents/c.md": agent("worker", "disallowedTools: Bash"),
      ".claude/agents/d.md": agent("ours", "tools: mcp__plugin_hashline_hashline__hashline_write"),
    });
    const given = { given: { description: "Given", prompt: "Work.", disallowedTools: ["Edit", "Write"] } };
    const types = ["Explore", "Plan", "reviewer", "auditor", "given", "general-purpose", "worker", "ours"];
    const subagents = types.map((path) => session.model.script([["hashline_write", { path, text: "x\n" }]]));
    const launch = ({ prompt }, i) => [
      "Agent",
      { description: "Write", prompt, subagent_type: types[i], run_in_background: false },
    ];
    await session.converse(subagents.map(launch), ["--agents", JSON.stringify(given)]);
    expect(types.filter((_, i) => subagents[i].tools.includes("Write"))).toEqual(["general-purpose", "worker"]);
    expect(types.filter(box.exists)).toEqual(["general-purpose", "worker", "ours"]);
  });

  test("does not edit when its command line takes editing away", async () => {
    const box = await start(claude, {});
    const { prompt } = session.model.script([["hashline_write", { path: "new", text: "x\n" }]]);
    await session.shell(`claude -p '${prompt}' --permission-mode acceptEdits --disallowedTools Edit Write`);
    expect(box.exists("new")).toBe(false);
  });
});

test("opencode asks before our tools read .env, and then they do", async () => {
  const box = await start(opencode, { ".env": "A=1\n" });
  const edit = ["hashline_edit", { path: ".env", ops: [{ start: "1 A=1", text: "A=2" }] }];
  const terminal = await session.converseOnScreen([edit], ["--prompt"]);
  await terminal.expectScreen("Permission required", "hashline_edit is to read");
  await terminal.answer(["Enter"], () => box.text(".env") === "A=2\n");
});
