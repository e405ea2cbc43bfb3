import { spawnSync } from "node:child_process";
import os from "node:os";
import { rgPath } from "@vscode/ripgrep";
import * as fc from "fast-check";
import { Policy } from "../../server/config/policy.ts";
import { checkRules } from "../../server/config/rule-list.ts";
import { DEFAULT_SETTINGS } from "../../server/config/settings.ts";
import { Include } from "../../server/code/search/include.ts";
import { Sandbox } from "../support/sandbox.js";

const FOLDERS = ["", "app/", "app/(admin)/", "app/admin/", "certs/", "d/certs/", "d/e/app/", "a b/"];
const NAMES = [".env", ".env.example", "a.pem", "pub.pem", "k", "x (1).ts", "!n", "a+b", "Z9"];
const FILES = FOLDERS.flatMap((folder) => NAMES.map((name) => folder + name)).toSorted();
const box = new Sandbox(Object.fromEntries(FILES.map((name) => [name, ""])));
afterAll(() => box.dispose());

function denied(denyPaths, names = FILES, root = box.root) {
  const policy = new Policy([root], { ...DEFAULT_SETTINGS, denyPaths });
  return names.filter((name) => policy.denies({ real: `${root}/${name}`, given: `${root}/${name}` }));
}

function namesFrom(program, args, input) {
  const { stdout, stderr } = spawnSync(program, args, { cwd: box.root, env: box.env, input, encoding: "utf8" });
  if (stderr && !stderr.includes("No files were searched")) throw new Error(stderr);
  return stdout.split("\0").filter(Boolean).toSorted();
}

const PARTS = String.raw`* ** app (admin) certs d e .env* *.pem [!p]*.pem [^a]* [a-k] ? *(1)* \!n a+b a?b *.ts k`.split(
  " ",
);

function randomLists(parts, numRuns) {
  const glob = fc
    .tuple(
      fc.constantFrom("", "", "!", "/", "!/"),
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "/"),
    )
    .map(([start, middle, end]) => start + middle.join("/") + end);
  return fc.sample(fc.array(glob, { minLength: 1, maxLength: 4 }), {
    seed: 12,
    numRuns,
  });
}

test("denyPaths deny what git check-ignore names", () => {
  namesFrom("git", ["-c", "init.defaultBranch=main", "init", "--quiet"]);
  const lists = [
    ["app/(admin)/**"],
    ["certs/[!p]*.pem"],
    [".env*", "!.env.example"],
    ["certs/", "!certs/pub.pem"],
    ["/*", "!/app"],
    ["k", "!/[^a]*/**"],
    ["*", "!*/", "!k"],
    ["k/", "*.pem  ", "[[:upper:]][[:digit:]]"],
    // Two departures from git: a first "!(admin)" is an extglob, and "/*/**/k" is also read as an absolute path.
    ...randomLists(PARTS, 40).map((rules) => ["none", ...rules.filter((rule) => !/^\/[*[].*\/./.test(rule))]),
  ];
  for (const rules of lists) {
    box.write(".git/info/exclude", `${rules.join("\n")}\n`);
    const byGit = namesFrom("git", ["check-ignore", "--stdin", "-z"], FILES.join("\0"));
    expect({ rules, files: denied(rules) }).toEqual({ rules, files: byGit });
  }
});

test("include takes what rg -g takes", () => {
  const lists = [["!*.pem", "a.*"], ["*.{ts}"], ["{app/**,*.{pem,ts}}", "!admin"], ["app"], ["(admin|k)"]];
  // In ripgrep alone, a class that starts with ! or ^ can match a slash.
  const parts = [...PARTS.filter((part) => !/\[[!^]/.test(part)), "{k,a.pem}", "[!p].pem"];
  for (const globs of [...lists, ...randomLists(parts, 40)]) {
    const flags = [...globs, "!.git"].map((glob) => `--glob=${glob}`);
    const byRipgrep = namesFrom(rgPath, ["--files", "--null", "--hidden", "--no-ignore", ...flags]);
    const include = new Include(globs, box.root);
    expect({ globs, files: FILES.filter((name) => include.takes([name])) }).toEqual({ globs, files: byRipgrep });
  }
});

test.each([
  ["*.{pem,key}", "d/a.key", "a.txt"],
  ["key{1..3}", "key2", "key4"],
  ["app/(admin)/*.{ts,js}", "app/(admin)/a.js", "app/admin/a.js"],
  ["./keys", "keys/k", "d/keys/k"],
  ["/w (1)/[x]/keys", "keys/k", "d/keys/k"],
  ["/w*/*/keys/*.pem", "keys/a.pem", "a.pem"],
  ["*.@(pem|key)", "d/a.pem", "a.txt"],
  ["*.(pem|key)", "a.key", "a.txt"],
  ["keys/!(README.md)", "keys/k", "keys/README.md"],
  ["!(src)/k", "d/k", "src/k"],
  [".env?(.local)", ".env", ".env.example"],
  [".env*(.local)", ".env.local", ".env.example"],
  ["key[0-9]+", "key10", "keys"],
  ["app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"],
  ["app/[...slug]/page.tsx", "app/[...slug]/page.tsx", "app/x/page.tsx"],
  ["{{name}}/k", "{{name}}/k", "k"],
  ["#*#", "d/#notes#", "notes"],
  ["caf\u00e9", "cafe\u0301/k", "cafe/k"],
  ["*.pem", "line\nbreak/a.pem", "a.txt"],
])("beyond git, %s denies %j and not %j", (rule, hidden, visible) => {
  expect(denied([rule], [hidden, visible], "/w (1)/[x]")).toEqual([hidden]);
});

test("a relative rule does not see the folders above the root", () => {
  expect(denied(["build", "*/project"], ["k"], "/build/project")).toEqual([]);
});

test("an absolute rule and a relative exception work together", () => {
  expect(denied(["/w/keys/*", "!README"], ["keys/k", "keys/README"], "/w")).toEqual(["keys/k"]);
});

test.each([
  ["[a", "never closed"],
  ["*.{pem,key", "never closed"],
  ["keys\\", "backslash"],
  ["{a,b}".repeat(30), "over 1000 patterns"],
  ["{1..999999999}", "over 1000 patterns"],
  ["a/**/".repeat(12), "more than 3 times"],
])("%s is no rule", (rule, reason) => {
  expect(() => checkRules([rule])).toThrow(reason);
});

test.each([
  [`${"*a".repeat(40)}b`, "a".repeat(250)],
  [`${"*?".repeat(40)}b`, "a".repeat(250)],
  [`${"*[ab]".repeat(40)}c`, "a".repeat(250)],
  [`a/${"**/".repeat(40)}b`, `${"a/".repeat(60)}a`],
])("%s comes to an end", (glob, name) => {
  expect(denied([glob], [name])).toEqual([]);
  expect(new Include([glob], undefined).takes([name])).toBe(false);
});

test.each(["~", "$HOME", "${HOME}", "%USERPROFILE%"])("%s is the home folder", (home) => {
  const names = [".ssh/id", ".ssh/id.pub", "notes"];
  expect(denied([`${home}/.ssh/*`, `!${home}/.ssh/*.pub`], names, os.homedir())).toEqual([".ssh/id"]);
});
