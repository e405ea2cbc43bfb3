import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { A, ABC, row } from "../support/rows.js";
import { PROJECT, sandbox } from "../support/sandbox.js";

const INSTALL_MS = 600_000;
const NPM_INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];
const run = (cwd, command, args, options) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe", ...options });

/** The project's files as they are now, so that packing does not rebuild the executable under other tests. */
function copyProject(box, names) {
  for (const name of names) fs.cpSync(path.join(PROJECT, name), box.path(`../project/${name}`), { recursive: true });
  return box.path("../project");
}

function expectWorking(box) {
  const cli = (args, input) => run(box.root, "node_modules/.bin/hashline-lsp", args, { env: box.env, input });
  expect(cli(["edit"], JSON.stringify({ path: "f", ops: [{ start: A, text: "needle" }] }))).toContain(
    "Edited f on disk",
  );
  expect(cli(["grep", "needle", "--include", "f"])).toBe(`f\n${row(1, "needle")}\n`);
}

test(
  "the packed tarball installs elsewhere, with all that it loads on demand and its typed client",
  () => {
    const box = sandbox({ f: ABC, "package.json": '{"type": "module"}', "a.py": "def f(): pass\n" });
    const project = copyProject(box, ["package.json", "dist", "clients"]);
    box.write(
      "../project/package.json",
      JSON.stringify({ ...JSON.parse(box.text("../project/package.json")), scripts: {} }),
    );
    const [{ filename }] = Object.values(JSON.parse(run(project, "npm", ["pack", "--json"])));
    run(box.root, "npm", [...NPM_INSTALL, path.join(project, filename)]);
    expectWorking(box);

    const program = `import { HashlineClient, Refusal } from "hashline-lsp";
    const client = await HashlineClient.start();
    const outline = await client.read({ path: "a.py", outline: true });
    const { status } = await client.write({ path: "AGENTS.md", text: "scanned" });
    const missing = await client.read({ path: "missing" }).catch((error) => error instanceof Refusal && error.code);
    console.log("content" in outline && outline.content, status, missing);
    await client.close();`;
    box.write("use.js", program);
    box.write("use.ts", program);
    expect(run(box.root, process.execPath, ["use.js"], { env: box.env })).toBe(
      `${row(1, "def f(): pass")} applied E_NOT_FOUND\n`,
    );
    const types = ["--types", "node", "--typeRoots", path.join(PROJECT, "node_modules/@types")];
    run(box.root, path.join(PROJECT, "node_modules/.bin/tsc"), [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      ...types,
      "use.ts",
    ]);
    expect(box.text("node_modules/hashline-lsp/dist/BUNDLED-LICENSES.txt")).toMatch(/== diff [^]*Redistribution/);
    for (const file of ["clients/neovim/lua/hashline/init.lua", "clients/emacs/hashline.el"])
      expect(box.exists(`node_modules/hashline-lsp/${file}`)).toBe(true);
  },
  INSTALL_MS,
);

test(
  "a git URL installs, building as it goes",
  () => {
    const box = sandbox({ f: ABC, "package.json": "{}" });
    const project = copyProject(box, [
      "package.json",
      "package-lock.json",
      "tsconfig.json",
      ".gitignore",
      "server",
      "clients",
    ]);
    for (const args of [
      ["init"],
      ["add", "."],
      ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Copy"],
    ]) {
      run(project, "git", args, { env: box.env });
    }
    run(box.root, "npm", [...NPM_INSTALL, `git+${box.uri(project)}`]);
    expectWorking(box);
  },
  INSTALL_MS,
);

test("the demo shows a buffer edit, a followed anchor, a refusal, a reverted turn and a staged commit", () => {
  const output = run(PROJECT, process.execPath, ["clients/node/demo.js"], { env: sandbox().env });
  expect(output).toMatch(/1\t\/\/ Typed.*Matches: 2.*Someone else changed line 1.*E_STALE_ANCHOR.*Edited notes.md/s);
  expect(output).toMatch(/Shorten the notes.*\+# Gone.*notes in the end\n# Notes\n- Done\n/s);
  expect(output).toMatch(/const greeting = .*\n {2}console.info\(greeting\);\n {2}return greeting;\n}\n\n/);
  expect(output).toMatch(/stays out\nCount quantities\n.*@@ -1 \+1 @@.*kept\nPrompt: Count quantities/s);
});

test("every manifest has the package's version", () => {
  const box = sandbox();
  const project = copyProject(box, ["package.json", "clients"]);
  run(project, process.execPath, [path.join(PROJECT, "server/stamp-version.js")]);
  expect(run(project, "git", ["diff", "--no-index", "clients", path.join(PROJECT, "clients")])).toBe("");
});
