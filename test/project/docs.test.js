import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { blocksOf, codeIn, projectText } from "../support/docs.js";
import { codes } from "../support/rows.js";
import { PROJECT, sandbox } from "../support/sandbox.js";
import { serve } from "../support/serve.js";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...fs
    .readdirSync(path.join(PROJECT, "docs"), { recursive: true })
    .flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

test("the protocol's examples run, and give what the page shows", async () => {
  const { editor, box } = await serve();
  const blocks = blocksOf("docs/reference/protocol.md");
  for (const [i, { language, code }] of blocks.entries()) {
    if (language !== "json") continue;
    const [, method, warning, params] = /^\/\/ ([\w/]+)(?:, warns (\w+))?\n(.*)/s.exec(code);
    const result = await editor.request(method, JSON.parse(params));
    const shown = blocks[i + 1].language === "text" ? { content: blocks[i + 1].code.slice(0, -1) } : { success: true };
    expect({ ...result, codes: codes(result) }).toMatchObject({ ...shown, codes: warning ? [warning] : [] });
  }
  expect(box.text("total.js")).toMatch(/^function total.*item\.count;.*sum;\n}\n$/s);

  box.write("../example.mjs", codeIn("docs/reference/protocol.md", "js")[0]);
  fs.mkdirSync(box.path("../node_modules"));
  fs.symlinkSync(PROJECT, box.path("../node_modules/hashline-lsp"));
  execFileSync(process.execPath, ["../example.mjs"], { cwd: box.root, env: box.env });
  expect(box.text("cart.js")).toBe("export default total;\n");
});

test("the README's shell session is real", () => {
  const box = sandbox();
  const script = 'hashline-lsp() { "$NODE" "$PROJECT/dist/hashline-lsp.cjs" "$@"; }';
  const steps = codeIn("README.md", "console")[0].split(/^\$ /m).slice(1);
  const withoutCommand = (step) => step.slice(step.indexOf("\n") + 1).trimEnd();
  const run = (step) =>
    execFileSync("bash", ["-c", `${script}; ${step.split("\n")[0]}`], {
      cwd: box.root,
      env: { ...box.env, NODE: process.execPath, PROJECT },
      encoding: "utf8",
    });
  expect(steps.map((step) => run(step).trimEnd())).toEqual(steps.map(withoutCommand));
});

const missingFrom = (page, names) => names.filter((name) => !projectText(page).includes(`\`${name}\``));

test("the protocol names every code", () => {
  expect(
    missingFrom("docs/reference/protocol.md", projectText("server/text/refusal.ts").match(/\b[EW]_[A-Z_0-9]+/g)),
  ).toEqual([]);
});

test("the settings page names every setting", async () => {
  const { settings } = await sandbox().cliJson(["doctor"]);
  expect(missingFrom("docs/reference/settings.md", Object.keys(settings))).toEqual([]);
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...projectText(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
    ([, file, fragment]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      if (!fs.existsSync(path.join(PROJECT, target))) return true;
      return (
        fragment && ![...projectText(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => slug(heading) === fragment)
      );
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
