import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { codeIn, projectText } from "../support/docs.js";
import { EXECUTABLE, PROJECT, sandbox } from "../support/sandbox.js";

const HOSTS = ["claude", "codex", "opencode", "gemini", "pi", "copilot"];
const ENTRY = { command: "hashline-lsp", args: ["mcp"] };
const CLAUDE_PLUGIN = { "../home/.claude/settings.json": '{"enabledPlugins": {"hashline@hashline-lsp": true}}' };
const CLAUDE_ENTRY = { ".mcp.json": JSON.stringify({ mcpServers: { files: ENTRY } }) };

/** A sandbox whose PATH holds only these programs, none of which does anything. */
function sandboxWith(programs, files) {
  const box = sandbox({ ...files, ...Object.fromEntries(programs.map((name) => [`../bin/${name}`, ""])) });
  box.env.PATH = box.path("../bin");
  return box;
}

test.each(HOSTS)("setup %s prints the documented steps and changes no file", async (host) => {
  const box = sandboxWith(["hashline-lsp"]);
  const { stdout } = await box.cli(["setup", host]);
  expect(codeIn("docs/reference/agents.md", "sh")).toContain(
    stdout.replace(/'?\/[^\n]*(\/clients\/[\w/.]+)'?/, "/path/to/hashline-lsp$1"),
  );
  expect(fs.readdirSync(box.base, { recursive: true }).toSorted()).toEqual([
    "bin",
    "bin/hashline-lsp",
    "home",
    "work",
    "work/.git",
  ]);
});

test("the steps put the program on PATH if it is not, and survive any folder name", () => {
  const box = sandboxWith([]);
  const folder = box.path(`it's $HOME "é"`);
  fs.cpSync(path.dirname(EXECUTABLE), `${folder}/dist`, { recursive: true });
  const run = (command, args) => execFileSync(command, args, { env: box.env, encoding: "utf8" });
  const steps = run(process.execPath, [`${folder}/dist/hashline-lsp.cjs`, "setup", "gemini"]);
  expect(run("/bin/sh", ["-ec", `npm() { pwd; }; gemini() { echo "$3"; }; ${steps}`])).toBe(
    `${folder}\n${folder}/clients/gemini\n`,
  );
});

test.each([
  "claude/.claude-plugin/plugin.json",
  "codex/.codex-plugin/plugin.json",
  "gemini/gemini-extension.json",
  "opencode/package.json",
  "pi/package.json",
  "copilot/plugin.json",
])("%s ships, and has the package's version, by which hosts know to update", (manifest) => {
  const { version, files } = JSON.parse(projectText("package.json"));
  expect(JSON.parse(fs.readFileSync(path.join(PROJECT, "clients", manifest))).version).toBe(version);
  expect(files).toContain(`clients/${manifest.split("/")[0]}`);
});

describe("doctor", () => {
  test.each([
    ["claude", "plugin", CLAUDE_PLUGIN],
    ["claude", "entry", CLAUDE_ENTRY],
    [
      "claude",
      false,
      { ".mcp.json": '{"mcpServers": {"other": {"command": "other", "args": ["/src/hashline-lsp"]}}}' },
    ],
    [
      "codex",
      "entry",
      { "../home/.codex/config.toml": '\uFEFF[mcp_servers.h]\r\ncommand = "hashline-lsp"\r\nargs = ["mcp"]' },
    ],
    ["opencode", "entry", { "opencode.jsonc": '{"mcp": {"h": {"command": ["hashline-lsp", "mcp"],}}} // ours' }],
    ["gemini", "plugin", { "../home/.gemini/extensions/hashline/x": "" }],
    ["pi", "entry", { "../home/.pi/agent/mcp.json": JSON.stringify({ mcpServers: { hashline: ENTRY } }) }],
  ])("finds that %s is connected by: %s", async (name, connected, files) => {
    const { hosts, problems } = await sandboxWith([name, "hashline-lsp"], files).cliJson(["doctor"]);
    expect(hosts).toMatchObject([{ name, connected }]);
    expect(problems).toEqual([]);
  });

  test("puts what to fix first, and names the folder that holds this repository's history", async () => {
    const box = sandboxWith([], CLAUDE_PLUGIN);
    await box.cli(["write", "new"], "text");
    const { stdout } = await box.cli(["doctor"]);
    expect(stdout).toMatch(/^.*\n\nTo fix:\n.*not on PATH/);
    expect(box.list(/mount in a container: (.*)/.exec(stdout)[1])).not.toEqual([]);
  });

  test("says what a hand-written entry lacks, which is nothing to fix", async () => {
    const { status, stdout } = await sandboxWith(["hashline-lsp"], CLAUDE_ENTRY).cli(["doctor"]);
    expect(stdout).toMatch(/Claude Code: connected by an MCP entry\. Missing: the guard.*setup claude/);
    expect(status).toBe(0);
  });

  test.each([
    [/every tool twice/, ["hashline-lsp"], { ...CLAUDE_PLUGIN, ...CLAUDE_ENTRY }],
    [
      /lacks the argument "mcp"/,
      ["hashline-lsp"],
      { ".mcp.json": '{"mcpServers": {"h": {"command": "hashline-lsp"}}}' },
    ],
    [
      /does not exist/,
      [],
      { "opencode.json": '{"mcp": {"h": {"command": ["node", "/gone/hashline-lsp.cjs", "mcp"]}}}' },
    ],
    [/not on PATH/, [], CLAUDE_PLUGIN],
    [/not trusted/, ["hashline-lsp"], { ".codex/config.toml": '[plugins."hashline@hashline-lsp"]\nenabled = true' }],
    [/config\.toml cannot be read\.$/, [], { ".codex/config.toml": "token = secret" }],
  ])("reports %s", async (problem, programs, files) => {
    expect((await sandboxWith(programs, files).cliJson(["doctor"])).problems).toEqual([expect.stringMatching(problem)]);
  });
});
