import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { parse } from "smol-toml";
import { followSetup, helixFolder } from "../editors/support/helix.js";
import { codeIn } from "../support/docs.js";
import { describeWith, findProgram } from "../support/programs.js";
import { EXECUTABLE, PROJECT, sandbox } from "../support/sandbox.js";

/** The text with the paths that the docs use as examples. */
const asDocumented = (text) =>
  text
    .replace(/, hintServers = .*/, " }")
    .replaceAll(PROJECT, "/path/to/hashline-lsp/")
    .replaceAll(process.execPath, "/path/to/node");

const documentedBlocks = (language) => codeIn("docs/reference/editors.md", language);

const filesIn = (box) => fs.readdirSync(box.base, { recursive: true }).toSorted();

/** Runs `setup` from a copy of the package in a folder with a name that needs escaping. */
function setUpFromAwkwardFolder(box, editor) {
  const folder = box.path(`"é", [a\\b]`);
  const executable = path.join(folder, "dist/hashline-lsp.cjs");
  for (const name of ["hashline-lsp.cjs", "setup.cjs"])
    box.write(path.join(folder, "dist", name), fs.readFileSync(path.join(EXECUTABLE, "..", name)));
  const args = [executable, "setup", editor];
  return { folder, executable, lines: execFileSync(process.execPath, args, { env: box.env, encoding: "utf8" }) };
}

test.each([
  ["neovim", "lua"],
  ["emacs", "elisp"],
])("setup %s prints the documented lines and changes no file", async (editor, language) => {
  const box = sandbox();
  const before = filesIn(box);
  const { status, stdout } = await box.cli(["setup", editor]);

  expect(status).toBe(0);
  expect(documentedBlocks(language)).toContain(asDocumented(stdout));
  expect(filesIn(box)).toEqual(before);
});

test("an unknown editor is wrong usage, and the message names the known ones", async () => {
  const { status, stdout, stderr } = await sandbox().cli(["setup", "nano"]);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toContain("neovim, emacs or helix");
});

test("setup helix says that it needs Helix, and prints no configuration without it", async () => {
  const box = sandbox();
  const { status, stdout, stderr } = await box.cli(["setup", "helix"], "", { env: { PATH: box.root } });
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toContain("Helix was not found");
});

describeWith(["nvim"], "setup neovim", () => {
  test("escapes the installed paths", () => {
    const box = sandbox();
    const { folder, executable, lines } = setUpFromAwkwardFolder(box, "neovim");
    box.write(`${folder}/clients/neovim/lua/hashline.lua`, "return { setup = function(o) io.write(o.cmd[2]) end }");
    box.write("init.lua", lines);

    const shown = execFileSync("nvim", ["--clean", "-l", box.path("init.lua")], { env: box.env, encoding: "utf8" });
    expect(shown).toBe(executable);
  });
});

describeWith(["emacs"], "setup emacs", () => {
  test("escapes the installed paths", () => {
    const box = sandbox();
    const { folder, executable, lines } = setUpFromAwkwardFolder(box, "emacs");
    box.write(
      `${folder}/clients/emacs/hashline.el`,
      "(defun global-hashline-mode (_) (princ (cadr hashline-command))) (provide 'hashline)",
    );
    box.write("init.el", lines);

    const shown = execFileSync("emacs", ["-Q", "--batch", "-l", box.path("init.el")], {
      env: box.env,
      encoding: "utf8",
    });
    expect(shown).toBe(executable);
  });
});

describeWith(["hx"], "setup helix", () => {
  const languagesFile = (box) => path.join(helixFolder(box), "languages.toml");
  const health = (box, topic) =>
    stripVTControlCharacters(
      execFileSync("hx", ["--health", topic], { cwd: box.root, env: box.env, encoding: "utf8" }),
    );
  /** A language's servers, in Helix's own words. */
  const serversOf = (box, language) =>
    [...health(box, language).matchAll(/^ {2}[✓✘] (\S+): /gm)].map(([, name]) => name);
  const entryFor = (toml, language) => parse(toml).language.findLast(({ name }) => name === language);

  function withLanguages(text) {
    const box = sandbox();
    box.write(languagesFile(box), text);
    return box;
  }

  test("changes no file, and says what auto-save and anchors cost", async () => {
    const box = sandbox();
    const before = filesIn(box);
    const { status, stderr } = await box.cli(["setup", "helix"]);

    expect(status).toBe(0);
    expect(filesIn(box)).toEqual(before);
    expect(stderr).toContain(`setup helix >> ${languagesFile(box)}`);
    expect(stderr).toMatch(/typing stays unsaved[^]*--auto-save[^]*type hints/);
    expect(stderr).not.toContain("enable = true");
  });

  test("covers the project files of a language that is named", async () => {
    const { languages } = await followSetup(sandbox(), ["go"]);
    expect(languages.match(/(?<=^name = ").*(?=")/gm)).toEqual(["go", "gomod", "gowork"]);
  });

  test("prints the documented lines", async () => {
    const { languages, config } = await followSetup(sandbox());
    const [documentedConfig, excerpt] = documentedBlocks("toml");

    expect(documentedConfig).toBe(config.replace(/:sh .* changes/, ":sh hashline-lsp changes"));
    for (const table of excerpt.trim().split("\n\n")) expect(asDocumented(languages)).toContain(`\n${table}\n`);
  });

  test("puts the server before each language's default ones", async () => {
    const box = sandbox();
    const languages = ["rust", "python", "typescript", "markdown", "common-lisp", "pkgbuild", "diff"];
    const defaults = languages.map((language) => serversOf(box, language));
    await followSetup(box);

    expect(defaults[0]).toEqual(["rust-analyzer"]);
    expect(languages.map((language) => serversOf(box, language))).toEqual(
      defaults.map((servers) => ["hashline", ...servers]),
    );
  });

  test("drops no server from any language, and leaves out only those without files", async () => {
    const box = sandbox();
    const rows = () => health(box, "languages").trimEnd().split("\n");
    const before = rows();
    await followSetup(box);
    const serverCells = (table) => table.flatMap((row) => /^.{11}[✓✘] (?!hashl)(\S+)/.exec(row)?.[1] ?? []).toSorted();

    expect(serverCells(before).length).toBeGreaterThan(100);
    expect(serverCells(rows())).toEqual(serverCells(before));
    expect(rows().filter((row) => /^.{11}None/.test(row)).length).toBeLessThan(15);
  });

  test("keeps a default server's feature limits", async () => {
    const { languages } = await followSetup(sandbox());
    expect(entryFor(languages, "pkgbuild")["language-servers"]).toContainEqual({
      name: "bash-language-server",
      "except-features": ["diagnostics"],
    });
  });

  test("keeps the person's own servers and languages", async () => {
    const box = withLanguages(`
      [language-server]
      mine = { command = "mine" }

      [[language]]
      name = "python"
      language-servers = [{ name = "ruff", only-features = ["format"] }, "mine"]

      [[language]]
      name = "notes"
      scope = "text.notes"
      file-types = ["txt"]
      language-servers = ["mine"]`);
    const { languages } = await followSetup(box);

    expect(serversOf(box, "python")).toEqual(["hashline", "ruff", "mine"]);
    expect(entryFor(languages, "python")["language-servers"][1]).toEqual({ name: "ruff", "only-features": ["format"] });
    expect(serversOf(box, "notes")).toEqual(["hashline", "mine"]);
    expect(entryFor(languages, "plain-text")["file-types"]).not.toContain("txt");
  });

  test("keeps the order that decides which language gets a shared extension", async () => {
    const { languages } = await followSetup(withLanguages('[[language]]\nname = "c"\nfile-types = ["c", "h"]\n'));
    expect(parse(languages).language.at(-1).name).toBe("c");
  });

  test("adds only what is missing when it is run again", async () => {
    const box = sandbox();
    await followSetup(box);
    const again = await box.cli(["setup", "helix"]);
    expect(again.stdout).toBe("");
    expect(again.stderr).toContain("already has the server");

    fs.appendFileSync(languagesFile(box), '[[language]]\nname = "go"\nlanguage-servers = ["gopls"]\n');
    const { languages } = await followSetup(box);
    expect(parse(languages)).toEqual({ language: [{ name: "go", "language-servers": ["hashline", "gopls"] }] });
    expect(serversOf(box, "go")).toEqual(["hashline", "gopls"]);
  });

  test("follows XDG_CONFIG_HOME", async () => {
    const box = sandbox({ "my config/helix/languages.toml": '[[language]]\nname = "go"\nlanguage-servers = ["mine"]' });
    const { stdout, stderr } = await box.cli(["setup", "helix"], "", {
      env: { XDG_CONFIG_HOME: box.path("my config") },
    });

    expect(entryFor(stdout, "go")["language-servers"]).toEqual(["hashline", "mine"]);
    expect(stderr).toContain(`>> '${box.path("my config/helix/languages.toml")}'`);
  });

  test("finds Helix behind a launcher named helix", async () => {
    const box = sandbox({ "bin/helix": `#!/bin/sh\nexec '${findProgram("hx")}' "$@"\n` });
    fs.chmodSync(box.path("bin/helix"), 0o755);
    const { stdout } = await box.cli(["setup", "helix"], "", { env: { PATH: box.path("bin") } });
    expect(entryFor(stdout, "rust")["language-servers"]).toEqual(["hashline", "rust-analyzer"]);
  });

  test.each([
    ["does not parse", "[[language]\n", /Fix .*languages.toml first/],
    ["cannot be appended to", 'language = [{ name = "go" }]\n', /Write them as \[\[language\]\]/],
  ])("prints no configuration when languages.toml %s", async (_, text, message) => {
    const { status, stdout, stderr } = await withLanguages(text).cli(["setup", "helix"]);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(message);
  });
});
