import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { codeIn } from "../support/docs.js";
import { describeWith } from "../support/programs.js";
import { ABC, row } from "../support/rows.js";
import { PROJECT, sandbox } from "../support/sandbox.js";

const run = promisify(execFile);

const TRACKED = [".elpaignore", ".gitignore", "package.json", "tsconfig.json", "lua", "clients", "server"];

/** The lean build without the download: it borrows our packages, and then builds. package.test.js runs the real npm. */
const NPM = `#!/bin/sh
[ "$*" = "run build:lean" ] && [ -f package.json ] && ln -s "$PACKAGES" node_modules && exec node server/build.js
`;

/** A git repository of the project, and the documented recipe with its URL. */
async function prepare(language, words) {
  const box = sandbox({ "notes.txt": ABC, "../bin/npm": NPM });
  fs.chmodSync(box.path("../bin/npm"), 0o755);
  const env = {
    ...box.env,
    PATH: `${box.path("../bin")}:${box.env.PATH}`,
    PACKAGES: path.join(PROJECT, "node_modules"),
  };

  const repository = box.path("../hashline-lsp");
  for (const name of TRACKED) fs.cpSync(path.join(PROJECT, name), path.join(repository, name), { recursive: true });
  const git = (...args) => run("git", args, { cwd: repository, env });
  await git("init");
  await git("add", ".");
  await git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Copy");

  const recipe = codeIn("docs/reference/editors.md", language).find((code) => code.includes(words));
  return { box, options: { cwd: box.root, env }, recipe: recipe.replace("GIT_URL", box.uri(repository)) };
}

describeWith(["nvim", "git"], "vim.pack", () => {
  test("installs the plugin, its help and its server from a git URL", async () => {
    const { box, options, recipe } = await prepare("lua", "vim.pack.add");
    box.write("../init.lua", recipe);
    const check = `lua require("hashline").read({ path = "notes.txt" }, function(failure, result)
      vim.cmd.help("hashline-review")
      io.write(vim.json.encode({ failure = failure, result = result, help = vim.fn.expand("%:t") }))
      vim.cmd("qall!")
    end)`;
    const { stdout } = await run("nvim", ["--headless", "-u", "../init.lua", "notes.txt", "-c", check], options);

    const result = { source: "buffer", content: expect.stringContaining(row(2, "b")) };
    expect(JSON.parse(stdout)).toMatchObject({ result, help: "hashline.txt" });
  });
});

describeWith(["emacs", "git"], "package-vc", () => {
  test("installs the package and its server from a git URL", async () => {
    const { box, options, recipe } = await prepare("elisp", ":vc");
    const check = `(find-file "notes.txt")
      (princ (json-serialize (hashline-request :hashline/read '(:path "notes.txt")) :false-object :json-false))`;
    box.write("../init.el", `(require 'package) (setq package-archives nil) (package-initialize)\n${recipe}${check}`);
    const start = () => run("emacs", ["-Q", "--batch", "-l", "../init.el"], options);

    for (const { stdout } of [await start(), await start()])
      expect(JSON.parse(stdout)).toMatchObject({ source: "buffer", content: expect.stringContaining(row(2, "b")) });
  }, 120_000);
});
