import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { differencesOf } from "../../server/capture/differences.ts";
import { onlyReads, ownerOf, wordsIn } from "../../server/capture/evidence.ts";
import { Snapshot } from "../../server/capture/snapshot.ts";
import { commit } from "../support/git.js";
import { sh } from "../support/hooked-agent.js";
import { sandbox } from "../support/sandbox.js";

/** Each file and link with its mode and bytes, read afresh. */
function everythingIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === ".git" ? [] : everythingIn(file);
    const bytes = entry.isSymbolicLink() ? fs.readlinkSync(file) : fs.readFileSync(file, "utf8");
    return [[file, `${fs.lstatSync(file).mode} ${bytes}`]];
  });
}

const shown = (content) => content && `${content.mode} ${content.bytes}`;

test("snapshots differ by exactly what was done between them, whatever git did", async () => {
  // Enough settled files that git is asked which have changed.
  const box = sandbox(
    Object.fromEntries(Array.from({ length: 320 }, (_, i) => [`${"abcd"[i % 4]}/${i >> 2}`, `${i}`])),
  );
  commit(box);
  await sleep(1100);
  async function advance(isLate = () => false) {
    const snapshot = new Snapshot(box.root, path.join(box.home, "snapshot"), new AbortController().signal);
    await snapshot.take({
      denied: () => ({ has: () => false, fingerprint: "" }),
      isDuringCommand: true,
      makerOf: () => "command",
      isLate,
    });
    const found = await differencesOf(snapshot, 0);
    snapshot.save();
    return new Map(found.map(({ path: file, old, now }) => [file, [shown(old), shown(now)]]));
  }
  await advance(() => true);
  expect(await advance()).toEqual(new Map());

  const name = fc.tuple(fc.constantFrom("a", "b", "e", "a/x"), fc.nat(30)).map((parts) => parts.join("/"));
  const folder = fc.constantFrom("a", "b", "c", "e", "a/x", "b/1");
  const step = fc.oneof(
    fc.tuple(name, fc.nat(99)).map(([file, text]) => `mkdir -p $(dirname ${file}); printf ${text} > ${file}`),
    name.chain((file) => fc.constantFrom(`rm ${file}`, `chmod 600 ${file}`, `true > ${file}`, `touch ${file}`)),
    fc.tuple(name, name).chain(([a, b]) => fc.constantFrom(`mv ${a} ${b}`, `ln -sf ../${a} ${b}`, `cp -p ${a} ${b}`)),
    fc.tuple(folder, folder).chain(([a, b]) => fc.constantFrom(`mv ${a} ${b}`, `rm -r ${a}; ln -s ${b} ${a}`)),
    fc.constantFrom("git add -A; git commit -qm x", "git reset -q --hard", "git reset -q HEAD~", "git stash -qu"),
  );
  let before = new Map(everythingIn(box.root));
  for (const steps of fc.sample(fc.array(step, { minLength: 1, maxLength: 4 }), { seed: 1, numRuns: 60 })) {
    const script = `set +e; ${steps.join("; ")}; true`;
    sh(box, script);
    const after = new Map(everythingIn(box.root));
    const changed = [...before.keys(), ...after.keys()].filter((file) => before.get(file) !== after.get(file));
    const expected = new Map(changed.map((file) => [file, [before.get(file), after.get(file)]]));
    expect([script, await advance()]).toEqual([script, expected]);
    before = after;
  }
});

describe("the owner of a write at 10 s", () => {
  const run = (id, startedAt, more) => ({
    id,
    by: { conversation: id },
    top: "/w",
    startedAt,
    ...more,
    words: wordsIn(id),
  });
  const ended = { endedAt: 10_100 };
  test.each([
    ["a moment", [run("make", 9900, ended)], {}, "make"],
    ["a slow command", [run("make", 0, ended)], {}, "make?"],
    ["a slow one beside an editor", [run("make", 0, ended)], { hasEditor: true }, "make"],
    [
      "the same, with a server",
      [run("serve", 0, { background: {} }), run("make", 0, ended)],
      { hasEditor: true },
      "make?",
    ],
    ["a name", [run("cd src; sed -i s/a/b/ 'my file.js'", 0, ended)], {}, "cd src; sed -i s/a/b/ 'my file.js'"],
    ["a glob", [run("fix ./src/*.js", 0, ended)], {}, "fix ./src/*.js"],
    ["a folder, for an edit", [run("test src", 0, ended)], {}, "test src?"],
    ["a folder, for a deletion", [run("rm -r src/", 0, ended)], { isWholeFile: true }, "rm -r src/"],
    ["a name before a later start", [run("fix *.js", 9000), run("make", 9900, ended)], {}, "fix *.js"],
    ["another agent's slow command", [run("fix *.js", 0), run("make", 9900, ended)], {}, "fix *.js"],
    ["one that may have been refused", [run("fix *.js", 0, { isOvertaken: true })], {}, "fix *.js?"],
    ["the agent of its worktree", [run("a", 9000), run("b", 9900, { ...ended, top: "/other" })], {}, "a"],
    ["a log that grows anyway", [run("make", 9900, ended)], { isGrowing: true }, "make?"],
    ["a command that never ended", [run("rm *.js", 9900, { isAbandoned: true })], {}, "rm *.js?"],
    ["a wait for approval", [run("make", 0, { endedAt: 20_000, durationMs: 100 })], {}, undefined],
    ["a later command", [run("make", 12_000, { endedAt: 12_100 })], {}, undefined],
  ])("%s", (_, runs, write, expected) => {
    const owner = ownerOf(
      { path: "/w/src/my file.js", top: "/w", time: 10_000, isWholeFile: false, ...write },
      runs,
      10_200,
    );
    expect(owner && `${owner.run.id}${owner.isCertain ? "" : "?"}`).toBe(expected);
  });
});

test.each([
  ["cd a && git log -3 | head 2>/dev/null", true],
  ["cat a > b", false],
  ["cat a; rm a", false],
  ["ls\nmake", false],
  ["cat $(make)", false],
  ["cat <(make)", false],
  ["git diff --output=f", false],
  ["git status & make", false],
  ["catalog", false],
])("%j only reads: %s", (command, expected) => expect(onlyReads(command)).toBe(expected));
