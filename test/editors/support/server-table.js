import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startMcp } from "../../support/mcp-client.js";
import { EXECUTABLE, PROJECT, Sandbox, until } from "../../support/sandbox.js";
import { emacs, quoted } from "./emacs.js";
import { followSetup, helixFolder } from "./helix.js";
import { TSCONFIG } from "./language-servers.js";
import { HeadlessNeovim } from "./neovim-headless.js";
import { Terminal } from "./terminal.js";

/** Where `.ci/run` installs them. */
const NATIVE = path.join(PROJECT, ".cache/native-servers/bin");
const script = (name) => [process.execPath, path.join(PROJECT, ".cache", name), "--stdio"];

const TYPESCRIPT = {
  filetype: "typescript",
  files: {
    "tsconfig.json": TSCONFIG,
    "lib.ts": "export function total(n: number) {\n  return n + 1;\n}\n",
    "dep.ts": "export function helper() {\n  return 2;\n}\n",
    "user.ts":
      "import { helper } from './dep';\nimport { total } from './lib';\nexport const sum = total(3) + helper();\n",
  },
  signature: ["(n: number)", "(n: number, m: number)"],
};

/** In each project `lib` is open and declares `total`, `user` calls it and `helper`, and `dep` declares that. */
export const SERVERS = [
  {
    name: "gopls",
    command: [path.join(NATIVE, "gopls")],
    filetype: "go",
    files: {
      "go.mod": "module example.test/p\n\ngo 1.21\n",
      "lib.go": "package p\n\nfunc total(n int) int {\n\treturn n + 1\n}\n",
      "dep.go": "package p\n\nfunc helper() int {\n\treturn 2\n}\n",
      "user.go": "package p\n\nvar Sum = total(3) + helper()\n",
    },
    signature: ["(n int)", "(n int, m int)"],
  },
  {
    name: "rust-analyzer",
    command: ["/usr/bin/rust-analyzer"],
    filetype: "rust",
    files: {
      "Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\nedition = "2021"\n[lib]\npath = "lib.rs"\n',
      ".gitignore": "target\n",
      "lib.rs": "pub mod dep;\npub mod user;\npub fn total(n: i32) -> i32 {\n    n + 1\n}\n",
      "dep.rs": "pub fn helper() -> i32 {\n    2\n}\n",
      "user.rs": "pub fn sum() -> i32 {\n    crate::total(3) + crate::dep::helper()\n}\n",
    },
    signature: ["(n: i32)", "(n: i32, _m: i32)"],
  },
  {
    name: "clangd",
    command: [path.join(NATIVE, "clangd")],
    filetype: "cpp",
    files: {
      "lib.h": "static inline int total(int n) {\n  return n + 1;\n}\n",
      "dep.h": "static inline int helper(void) {\n  return 2;\n}\n",
      "user.cpp": '#include "dep.h"\n#include "lib.h"\nint sum() { return total(3) + helper(); }\n',
    },
    prepare: (box) =>
      box.write(
        "compile_commands.json",
        JSON.stringify([{ directory: box.root, file: "user.cpp", command: "c++ -c user.cpp" }]),
      ),
    signature: ["(int n)", "(int n, int m)"],
  },
  {
    name: "lua-language-server",
    command: [path.join(NATIVE, "lua-language-server")],
    filetype: "lua",
    provesNothing: true,
    files: {
      "lib.lua": "---@param n number\nfunction total(n)\n  return n + 1\nend\n",
      "dep.lua": "function helper()\n  return 2\nend\n",
      "user.lua": "return total(3) + helper()\n",
    },
    signature: ["total(n)", "other(n)"],
  },
  {
    name: "pyright",
    command: script("language-servers/node_modules/pyright/langserver.index.js"),
    filetype: "python",
    files: {
      "lib.py": "def total(n: int):\n    return n + 1\n",
      "dep.py": "def helper():\n    return 2\n",
      "user.py": "from dep import helper\nfrom lib import total\nprint(total(3) + helper())\n",
    },
    signature: ["(n: int)", "(n: int, m: int)"],
  },
  {
    name: "typescript-language-server",
    command: script("language-servers/node_modules/typescript-language-server/lib/cli.mjs"),
    settings: { disableAutomaticTypingAcquisition: true },
    ...TYPESCRIPT,
  },
  {
    name: "tsc",
    command: [process.execPath, path.join(PROJECT, "node_modules/typescript/bin/tsc"), "--lsp", "--stdio"],
    ...TYPESCRIPT,
  },
];

export const ARE_ALL_INSTALLED = SERVERS.every(({ command }) =>
  command.every((word) => !path.isAbsolute(word) || fs.existsSync(word)),
);

const fileOf = ({ files }, stem) => Object.keys(files).find((name) => name.startsWith(`${stem}.`));
const globsOf = (server) => [...new Set(["lib", "user"].map((stem) => `*${path.extname(fileOf(server, stem))}`))];
const json = (value) => `vim.json.decode([==[${JSON.stringify(value)}]==])`;

/** Each has the server run for `lib`, as its own manual says. */
export const SET_UPS = {
  Neovim(box, server) {
    const config = {
      cmd: server.command,
      filetypes: [server.filetype],
      root_markers: [".git"],
      init_options: server.settings,
    };
    const lua = `vim.lsp.config("server", ${json(config)}) vim.lsp.enable("server")`.replaceAll(
      '"server"',
      JSON.stringify(server.name),
    );
    return HeadlessNeovim.start(box, [fileOf(server, "lib")], { lua });
  },
  Emacs(box, { command, filetype, files }) {
    const lisp = `(require 'eglot)
      (define-derived-mode test-mode prog-mode "Test")
      (push '("\\\\.\\\\(go\\\\|rs\\\\|py\\\\)\\\\'" . test-mode) auto-mode-alist)
      (setq eglot-sync-connect nil
            project-find-functions (list (lambda (_) (cons 'transient ${quoted(`${box.root}/`)})))
            eglot-server-programs '(((test-mode :language-id "${filetype}") ${command.map(quoted).join(" ")})))
      (add-hook 'test-mode-hook #'eglot-ensure)`;
    return emacs.start(box, fileOf({ files }, "lib"), { lisp });
  },
  async Helix(box, server) {
    const [command, ...args] = server.command;
    const own = `[language-server.own]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`;
    const file = path.join(helixFolder(box), "languages.toml");
    box.write(
      file,
      `${own}[[language]]\nname = "${server.filetype}"\nauto-format = false\nlanguage-servers = ["own"]\n`,
    );
    await followSetup(box, [server.filetype]);
    await (await Terminal.start(box, "hx", [fileOf(server, "lib")])).expectScreen(" NOR ");
  },
  "no editor"(box, server) {
    const languageServers = [{ command: server.command, files: globsOf(server), settings: server.settings }];
    box.write(`${box.home}/.config/hashline-lsp/config.json`, JSON.stringify({ languageServers }));
  },
};

const LATE_MS = 30_000;

/** An agent in a small project with one real language server, at the default settings. */
export class ServerProject {
  static async start(server, setUp) {
    const box = new Sandbox(server.files);
    const offline = { GOPROXY: "off", GOTOOLCHAIN: "local", CGO_ENABLED: "0", CARGO_NET_OFFLINE: "true" };
    Object.assign(box.env, offline, { PATH: `/usr/bin:${box.env.PATH}:${NATIVE}`, GOFLAGS: "-buildvcs=false" });
    box.write(`${box.home}/.config/go/telemetry/mode`, "off");
    server.prepare?.(box);
    await SET_UPS[setUp](box, server);
    const agent = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "numbered"] });
    const [lib, dep, user] = ["lib", "dep", "user"].map((stem) => fileOf(server, stem));
    const project = Object.assign(new ServerProject(), { server, box, agent, lib, dep, user });
    const probe = { action: "hover", path: lib, start: "1", find: "absent" };
    await until(async () => !(await project.call("inspect", probe)).includes("E_UNSUPPORTED"), 50_000);
    return project;
  }

  call = async (tool, params) => (await this.agent.call(tool, params)).text;
  swap = (file, find, text) => this.call("edit", { path: file, ops: [{ find, text }] });

  /** Makes an edit that breaks the code, says when the agent heard of that, and takes the edit back. */
  async outcomeOf(file, find, text, { waits = !this.server.provesNothing } = {}) {
    const tellsOfError = (reply) => /^ {2}(error|warning): |W_LATE_ERRORS/m.test(reply);
    const reply = await this.swap(file, find, text);
    let outcome = tellsOfError(reply) ? "at once" : reply.includes("pending") ? "pending" : `wrong: ${reply}`;
    for (
      const deadline = Date.now() + (waits ? LATE_MS : 0);
      outcome === "pending" && Date.now() < deadline;
      await sleep(300)
    )
      if (tellsOfError(await this.call("read", { path: file }))) outcome = "later";
    await this.call("undo", {});
    return outcome;
  }

  breakOpenFile = (options) => this.outcomeOf(this.lib, "n + 1", "n + missing", options);
  breakClosedFile = () => this.outcomeOf(this.user, "total(3)", "total(missing)");
  breakClosedCaller = () => this.outcomeOf(this.lib, ...this.server.signature);

  /** Waits until the server has loaded. */
  settled = (file = this.lib) => this.call("inspect", { action: "diagnostics", path: file });
}
