import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FakeEditor } from "../support/fake-editor.js";
import { sh } from "../support/hooked-agent.js";
import { filesIn, stateOf } from "../support/released-state.js";
import { numbered } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";

const TEXT = numbered(20);

/** The repositories `work` and `other`, side by side. Folders are named from their parent. */
function start() {
  const box = sandbox({ f: TEXT, "sub/g": TEXT, "../other/f": TEXT });
  const shell = (script) => sh({ ...box, root: box.base }, script);
  shell("for each in work other; do (cd $each; git init -q; git add -A; git commit -qm first); done");
  const run = (folder, line, input) => box.cli(line.split(" "), input, { cwd: path.join(box.base, folder) });
  return {
    box,
    shell,
    run,
    edit: (folder, name, text) =>
      run(folder, "edit", JSON.stringify({ path: name, ops: [{ find: "line 5", text, word: true }] })),
    async listed(folder) {
      const { changes } = JSON.parse((await run(folder, "changes --json")).stdout);
      return changes.map((change) => `${change.path} ${change.new_text.trim()}`);
    },
  };
}

test("a history follows its folder, and another repository at the path inherits nothing", async () => {
  const { box, shell, run, edit, listed } = start();
  await edit("work", "f", "five");
  shell("mv work moved; cp -a moved work");
  expect([await listed("moved"), await listed("work")]).toEqual([["f five"], []]);
  await run("moved/sub", "revert --all");
  expect([box.text("../moved/f"), box.text("f")]).toEqual([TEXT, TEXT.replace("line 5", "five")]);
});

const OTHER_DISK = "/dev/shm";
const hasOtherDisk = fs.existsSync(OTHER_DISK) && fs.statSync(OTHER_DISK).dev !== fs.statSync(os.tmpdir()).dev;

(hasOtherDisk ? test : test.skip)("a history follows a move to another disk, but not a copy", async () => {
  const { box, shell, run, edit, listed } = start();
  const far = path.relative(box.base, sandbox({}, { parent: OTHER_DISK }).base);
  await edit("work", "f", "five");
  await run("work", "edit", JSON.stringify({ path: "sub/g", ops: [{ find: "line 7\n", text: "" }] }));
  await run("work", "comment f:5 Why?");
  shell(`cp -a work ${far}/copy`);
  expect(await listed(`${far}/copy`)).toEqual([]);
  shell(`mv work ${far}/moved`);
  expect(await listed(`${far}/moved`)).toEqual(["f five", "sub/g "]);
  expect((await run(`${far}/moved`, "comments")).stdout).toContain("Why?");
});

test("each worktree lists and reverts its own changes, and names the other", async () => {
  const { box, shell, run, edit, listed } = start();
  shell("git -C work worktree add -q ../linked");
  await edit("work", "f", "main");
  await edit("linked", "f", "linked");
  expect([await listed("work"), await listed("linked")]).toEqual([["f main"], ["f linked"]]);
  await run("work", "revert --all");
  expect([box.text("f"), await listed("linked")]).toEqual([TEXT, ["f linked"]]);
  const { stdout, stderr } = await run("work", "changes");
  expect(stdout + stderr).toMatch(/1 change in \S*linked/);
  expect(stdout + stderr).not.toContain("No changes to review");
});

test("an editor with two projects acts on the one that is meant", async () => {
  const { box, edit } = start();
  await edit("work", "f", "first");
  await edit("other", "f", "second");
  const workspaceFolders = [".", "../other"].map((name) => ({ uri: box.uri(name), name }));
  const editor = await FakeEditor.start(box, { initialize: { workspaceFolders } });
  const checkout = box.uri("../other/f");
  expect(await editor.request("hashline/changes", { checkout })).toMatchObject({
    changes: [{ new_text: "second\n" }],
    elsewhere: [{ count: 1 }],
  });
  await editor.request("hashline/revert", { checkout });
  expect([box.text("f"), box.text("../other/f")]).toEqual([TEXT.replace("line 5", "first"), TEXT]);
});

test("a plain folder names the repositories beneath it, and reverts nothing in them", async () => {
  const { shell, run, edit, listed } = start();
  shell("mkdir all; mv work other all");
  for (const name of ["work", "other"]) await edit(`all/${name}`, "f", "five");
  const { stdout, stderr } = await run("all", "changes");
  for (const name of ["work", "other"]) expect(stdout + stderr).toContain(`1 change in ${name}`);
  await run("all", "revert --all");
  expect(await listed("all/work")).toEqual(["f five"]);
});

test("a new repository names the folder around it only for changes of its own files", async () => {
  const { shell, run, edit } = start();
  shell("rm -rf work/.git; mkdir work/new");
  for (const name of ["f", "sub/g"]) await edit("work", name, "five");
  shell("git init -q work/sub; git init -q work/new");
  const remarks = [(await run("work/sub", "changes")).stderr, (await run("work/new", "changes")).stderr];
  expect(remarks).toEqual([expect.stringContaining("; 1 change in "), "No changes to review.\n"]);
});

test("a repository keeps its history inside another, which names it", async () => {
  const { shell, run, edit, listed } = start();
  await edit("work", "f", "five");
  shell("mv work other");
  expect([await listed("other/work"), (await run("other", "changes")).stderr]).toEqual([
    ["f five"],
    expect.stringContaining("1 change in work"),
  ]);
});

test.each([
  ["it has been used since", (run) => run("old", "changes")],
  ["the new one has a history", (_, edit) => edit("work", "f", "six")],
])("forget in a new clone spares the repository that moved away, if %s", async (_, use) => {
  const { shell, run, edit, listed } = start();
  await edit("work", "f", "five");
  shell("mv work old; git clone -q old work");
  await use(run, edit);
  await run("work", "forget");
  expect(await listed("old")).toEqual(["f five"]);
});

test.each([
  ["from a subfolder", ":", "work/sub", "forget"],
  ["after a move", "mv work moved", "moved", "forget"],
  ["of a folder that is gone", "rm -rf work", "other", "forget ../work"],
])("forget %s leaves nothing of the repository, and all of another", async (_, script, folder, line) => {
  const { box, shell, run, edit, listed } = start();
  await edit("other", "f", "five");
  await listed("other");
  const stores = () => Object.keys(filesIn(path.join(stateOf(box), "by+repository")));
  const others = stores();
  await edit("work", "f", "five");
  await listed("work");
  expect(stores().length).toBeGreaterThan(others.length);
  shell(script);
  expect((await run(folder, line)).status).toBe(0);
  expect([stores(), await listed("other")]).toEqual([others, ["f five"]]);
  expect(fs.readdirSync(path.join(stateOf(box), "by+repository"))).toHaveLength(1);
});

test.each([
  ["lacks the change", ":"],
  ["has it under another name", "rm tree/f; cp f tree/h"],
])("an editor comes to rest when a second worktree %s", async (_, script) => {
  const { box, shell, edit } = start();
  await edit("work", "f", "five");
  shell(`cd work; git worktree add -q tree; ${script}`);
  await edit("work/tree", "sub/g", "five");
  const { change_log: folder } = await box.cliJson(["doctor"]);
  const count = () => fs.readdirSync(`${folder}/operations`).length;
  await FakeEditor.start(box, { plugin: { review: true } });
  await until(() => count() > 2);
  await sleep(1000);
  const settled = count();
  await sleep(1000);
  expect(count()).toBe(settled);
});
