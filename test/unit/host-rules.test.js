// test/hosts/rules.host.js checks such cases against the real hosts.
import { Policy } from "../../server/config/policy.ts";
import { DEFAULT_SETTINGS } from "../../server/config/settings.ts";
import { deniedFiles } from "../../server/hosts/denied-files.ts";
import { Rulebook } from "../../server/hosts/rules.ts";
import { hostNamed } from "../../server/hosts/table.ts";
import { sandbox } from "../support/sandbox.js";

const HOME_VARIABLES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"];
const environment = { ...process.env };
afterEach(() => (process.env = { ...environment }));

function start(files) {
  const texts = Object.entries(files).map(([name, text]) => [name, text.at ? text : JSON.stringify(text)]);
  const box = sandbox(Object.fromEntries(texts));
  for (const name of HOME_VARIABLES) process.env[name] = box.home;
  return box;
}

const deniedIn = (box, denyPaths = []) =>
  deniedFiles(box.root, [new Policy([box.root], { ...DEFAULT_SETTINGS, denyPaths })]);

const CODEX = `[permissions.own.filesystem]
"/" = "deny"
":workspace_roots" = { "." = "write", "**/*.key" = "deny", "docs" = "read" }`;
const SANDBOX = { enabled: true, userPolicy: { filesystem: { deniedPaths: ["keys"], readonlyPaths: ["docs"] } } };

/** For each file: "private" is also never copied, "hidden" cannot be read, and "fixed" cannot be changed. */
test.each([
  [
    "claude",
    {
      ".claude/settings.json": { permissions: { deny: ["Read(./keys/**)", "Read(*.pem)", "Edit(/docs/**)", "Edit"] } },
    },
    { "a/keys/k": "private", "A.PEM": "private", "docs/a": "fixed", "a/docs/a": "open", ".envrc": "fixed" },
  ],
  [
    "gemini",
    { ".gitignore": "*.log\r\n", "a/.gitignore": "!kept.log\n/b\n", ".geminiignore": "# no\r\n*.key\r\n" },
    { "x.key": "private", "a/x.log": "hidden", "a/b/c": "hidden", "a/kept.log": "open", b: "open", ".env": "hidden" },
  ],
  [
    "opencode",
    { "opencode.jsonc": { permission: { read: { "*.key": "deny", "ok.*": "allow" }, edit: { "docs/*": "deny" } } } },
    { "a/x.key": "private", "ok.key": "open", ".env": "hidden", "docs/a/b": "fixed" },
  ],
  ["opencode", { "opencode.json": { permission: { read: "deny", edit: { "*": "deny" } } } }, { a: "open" }],
  [
    "opencode",
    {
      "../home/opencode/config.json": { permission: { "*": { "a/*": "deny" } } },
      "opencode.json": { agent: { build: { permission: { read: { "b/*": "deny" } } } } },
    },
    { "a/x": "private", "b/x": "private", c: "open" },
  ],
  ["codex", { "../home/config.toml": CODEX }, { "a/x.key": "private", a: "open" }],
  ["copilot", { "../home/settings.json": { sandbox: SANDBOX } }, { "keys/k": "private", "docs/a": "fixed", a: "open" }],
])("%s with %j", (name, files, expected) => {
  const box = start(files);
  const objection = Rulebook.of(hostNamed(name), { roots: [box.root] }).binding(() => false);
  const stateOf = (real) => {
    const isPrivate = deniedIn(box).has(real);
    if (objection({ real, given: real }, "read")) return isPrivate ? "private" : "hidden";
    return isPrivate ? "readable, yet not copied" : objection({ real, given: real }, "write") ? "fixed" : "open";
  };
  expect(Object.fromEntries(Object.keys(expected).map((file) => [file, stateOf(box.path(file))]))).toEqual(expected);
});

test.each([
  [".geminiignore", (name) => `/${name}/\n`],
  [".claude/settings.json", (name) => JSON.stringify({ permissions: { deny: [`Read(/${name}/**)`] } })],
])("a leading slash in %s is not the top of the disk", (file, ruleFor) => {
  const box = start({});
  const [, name] = box.root.split("/");
  box.write(file, ruleFor(name));
  expect(["a", `${name}/a`].map((each) => deniedIn(box).has(box.path(each)))).toEqual([false, true]);
});

test.each(["tools:\n- Read\n# - Edit\n- Bash", "tools:\n  - Read\n  # - Edit", "tools: Read # no Edit here"])(
  "a subagent has no tool that is only in a comment: %j",
  (tools) => {
    const box = start({ ".claude/agents/r.md": `---\nname: r\n${tools}\n---\n` });
    const rules = Rulebook.of(hostNamed("claude"), { roots: [box.root], agentType: "r" });
    expect(rules.find("deny", { real: box.path("a"), given: box.path("a") }, "write")).toHaveLength(1);
  },
);

test("opencode's settings may come by its environment", () => {
  const denying = (pattern) => JSON.stringify({ permission: { read: { [pattern]: "deny" } } });
  const box = start({ "own.json": denying("a"), "more/opencode.json": denying("b") });
  const [file, folder] = ["own.json", "more"].map((name) => box.path(name));
  Object.assign(process.env, {
    OPENCODE_CONFIG: file,
    OPENCODE_CONFIG_DIR: folder,
    OPENCODE_CONFIG_CONTENT: denying("c"),
  });
  const objection = Rulebook.of(hostNamed("opencode"), { roots: [box.root], meta: {} }).binding(() => false);
  const isDenied = (real) => objection({ real, given: real }, "read") !== undefined;
  expect(["a", "b", "c", "d"].map((name) => isDenied(box.path(name)))).toEqual([true, true, true, false]);
});

test("the fingerprint follows the rules that deny reading, and nothing else", () => {
  const box = start({});
  const after = (permissions, denyPaths) => {
    box.write(".claude/settings.local.json", JSON.stringify({ permissions }));
    return deniedIn(box, denyPaths).fingerprint;
  };
  expect(after({ allow: ["Bash(ls)"], deny: ["Edit(a)"] })).toBe(after({}));
  expect(new Set([after({}), after({ deny: ["Read(a)"] }), after({}, ["a"])]).size).toBe(3);
});

test.each([
  ["claude", { ".claude/settings.json": { permissions: { deny: ["Read(*.key)", "Read([)"] } } }],
  ["gemini", { ".geminiignore": "*.key\n[\n" }],
])("a malformed glob of %s does not let the other denied files be copied", (_, files) => {
  const box = start(files);
  expect(["a.key", "a"].map((name) => deniedIn(box).has(box.path(name)))).toEqual([true, false]);
});
