import { Terminal } from "../../editors/support/terminal.js";
import { PROJECT } from "../../support/sandbox.js";

/** How to point each host at the scripted model, run it without a screen, and call its own file tools. */
export const claude = {
  name: "claude",
  prepare(box, url) {
    Object.assign(box.env, {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // As with its own API. For any other address it stops hiding tools behind a search.
      ENABLE_TOOL_SEARCH: "true",
    });
  },
  headless: (prompt) => ["-p", prompt, "--allowedTools", "mcp__plugin_hashline_hashline,mcp__hashline,Edit,Write,Bash"],
  resume: (prompt) => ["--continue", ...claude.headless(prompt)],
  shell: (command) => ["Bash", { command }],
  denyKeys: (box) => box.write(".claude/settings.json", '{"permissions": {"deny": ["Read(*.key)"]}}'),
  read: (file) => ["Read", { file_path: file }],
  edit: (file, old_string, new_string) => ["Edit", { file_path: file, old_string, new_string }],
};

export const codex = {
  name: "codex",
  prepare(box, url) {
    box.write(
      `${box.home}/.codex/config.toml`,
      `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
[projects.${JSON.stringify(box.root)}]
trust_level = "trusted"
`,
    );
    box.env.SCRIPTED_KEY = "dummy";
  },
  headless: (prompt) => ["exec", prompt],
  resume: (prompt) => ["exec", "resume", "--last", prompt],
  shell: (cmd) => ["exec", `text(await tools.exec_command(${JSON.stringify({ cmd })}))`],
  denyKeys: () => [
    "-c",
    'default_permissions="own"',
    "-c",
    'permissions.own={extends=":workspace",filesystem={":workspace_roots"={"**/*.key"="deny"}}}',
  ],
  async runSetUp({ box, shell }, script) {
    await shell(script);
    const terminal = await Terminal.start(box, "codex", ["--no-daemon"]);
    await terminal.expectScreen("Trust all");
    await terminal.answer(["2", "Enter"], () => box.text(`${box.home}/.codex/config.toml`).includes("trusted_hash"));
  },
  edit: (file, old, text) => ["exec", `text(await tools.apply_patch(${JSON.stringify(patch(file, old, text))}))`],
};

export const opencode = {
  name: "opencode",
  prepare(box, url) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${url}/v1`, apiKey: "dummy" },
      models: { model: {}, "gpt-5": {} },
    };
    box.write("opencode.json", JSON.stringify({ provider: { scripted }, model: "scripted/model" }));
    for (const feature of ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"])
      box.env[`OPENCODE_DISABLE_${feature}`] = "1";
    // Unless it seems to be there, opencode spends a minute trying to install a package that our plugin does not use.
    const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
    box.write(`${box.home}/.config/opencode/package-lock.json`, JSON.stringify(lock));
    box.write(`${box.home}/.config/opencode/node_modules/.keep`, "");
  },
  headless: (prompt) => ["run", prompt],
  resume: (prompt) => ["run", "--continue", prompt],
  shell: (command) => ["bash", { command, description: "Run" }],
  denyKeys: (box) =>
    box.write(
      "opencode.json",
      JSON.stringify({ ...JSON.parse(box.text("opencode.json")), permission: { read: { "*.key": "deny" } } }),
    ),
  read: (filePath) => ["read", { filePath }],
  edit: (filePath, oldString, newString) => ["edit", { filePath, oldString, newString }],
};

export const gemini = {
  name: "gemini",
  prepare(box, url) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    };
    box.write(`${box.home}/.gemini/settings.json`, JSON.stringify(settings));
    box.write(`${box.home}/.gemini/trustedFolders.json`, JSON.stringify({ [box.root]: "TRUST_FOLDER" }));
    Object.assign(box.env, { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy", GEMINI_MODEL: "gemini-2.5-pro" });
  },
  headless: (prompt, flags) => ["-p", prompt, ...(flags.includes("--approval-mode") ? [] : ["--yolo"])],
  async runSetUp({ box }, script) {
    const terminal = await Terminal.start(box, "sh", ["-ec", script], { height: 60 });
    await terminal.expectScreen(/\[y\/n\]/i);
    await terminal.type("y\n");
    await terminal.expectScreen("linked successfully");
  },
  resume: (prompt) => ["--resume", "latest", ...gemini.headless(prompt, [])],
  shell: (command) => ["run_shell_command", { command }],
  denyKeys: (box) => box.write(".geminiignore", "*.key\n"),
  addedKeys: { wait_for_previous: true },
  read: (file_path) => ["read_file", { file_path }],
  edit: (file_path, old_string, new_string) => ["replace", { file_path, old_string, new_string, instruction: "Edit." }],
};

export const pi = {
  name: "pi",
  // It needs Node 22. `.ci/run` installs this one.
  node: Number.parseInt(process.versions.node) < 22 ? `${PROJECT}/.cache/newest-node/bin/node` : undefined,
  prepare(box, url) {
    const scripted = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "model" }] };
    box.write(`${box.home}/.pi/agent/models.json`, JSON.stringify({ providers: { scripted } }));
    box.write(`${box.home}/.pi/agent/settings.json`, '{"defaultProvider": "scripted", "defaultModel": "model"}');
    box.env.PI_OFFLINE = "1";
  },
  pageRows: 200,
  headless: (prompt) => ["-p", prompt],
  resume: (prompt) => ["--continue", "-p", prompt],
  shell: (command) => ["bash", { command }],
  read: (path) => ["read", { path }],
  edit: (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }],
};

export const copilot = {
  name: "copilot",
  prepare(box, url) {
    box.write(`${box.home}/.copilot/config.json`, JSON.stringify({ trustedFolders: [box.root] }));
    Object.assign(box.env, {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: "model",
      // It unpacks itself at its first start.
      XDG_CACHE_HOME: `${PROJECT}/.cache/hosts/unpacked`,
    });
  },
  pageRows: 200,
  headless: (prompt) => ["-p", prompt, "--allow-all-tools"],
  resume: (prompt) => ["--continue", ...copilot.headless(prompt)],
  shell: (command) => ["bash", { command, description: "Run" }],
  denyKeys: () => ["--deny-tool", "read(*.key)"],
  read: (path) => ["view", { path }],
  edit: (path, old_str, new_str) => ["edit", { path, old_str, new_str }],
};

export const patch = (file, old, text) =>
  `*** Begin Patch\n*** Update File: ${file}\n@@\n-${old}\n+${text}\n*** End Patch\n`;
