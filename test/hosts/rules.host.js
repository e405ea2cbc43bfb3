// Each test asks the host's own tool and ours the same thing.
import { HostSession } from "./support/host-session.js";
import { claude, codex, gemini, opencode } from "./support/hosts.js";

let session;
afterEach(() => session?.box.dispose());

async function start(host, files) {
  session = await HostSession.start(host, { "pkg/open.txt": "open\n" });
  for (const [name, content] of Object.entries(files))
    session.box.write(name, typeof content === "string" ? content : JSON.stringify(content));
  await session.setUp();
  return session.box;
}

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
    files: { ".opencode/opencode.json": { permission: { read: { "*.key": "deny", "ok.key": "allow" } } } },
    hidden: ".env pkg/.env.local pkg/a.key",
    shown: ".env.example ok.key",
  },
  {
    title: "Codex's sandbox",
    host: codex,
    files: {},
    flags: codex.denyKeys(),
    hidden: "a.key pkg/a.key",
    shown: "a.txt",
  },
])("$title", async ({ host, files, prepare = ":", flags = [], cwd, hidden, shown }) => {
  const box = await start(host, files);
  await session.shell(prepare);
  const names = `${hidden} ${shown}`.split(" ");
  for (const name of names) box.write(name, "hunter2\n");
  session.cwd = cwd;
  const ways = {
    own: (path) => host.read?.(path) ?? host.shell(`cat ${path}`),
    read: (path) => ["hashline_read", { path }],
    grep: (path) => ["hashline_grep", { pattern: "hunter", path }],
    refusal: (path) => ["hashline_edit", { path, ops: [{ start: "1 wrong", text: "x" }] }],
  };
  const calls = Object.entries(ways).flatMap(([way, call]) => names.map((name) => ({ way, name, call })));
  const results = await session.callEach(
    calls.map(({ name, call }) => call(box.path(name))),
    flags,
  );
  const shownBy = (way) => calls.filter((call, i) => call.way === way && results[i].includes("hunter2"));
  for (const way of Object.keys(ways))
    expect([way, ...shownBy(way).map(({ name }) => name)]).toEqual([way, ...shown.split(" ")]);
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
      const { prompt } = session.model.script(names.map(write));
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
  await terminal.expectScreen("Permission required", "Read .env");
  await terminal.answer(["Enter"], () => box.text(".env") === "A=2\n");
});
