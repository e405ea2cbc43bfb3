import fs from "node:fs";
import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { answersOf, filesIn, installRelease, listOf, logOf, stateOf } from "../support/released-state.js";
import { numbered } from "../support/rows.js";
import { PROJECT, sandbox } from "../support/sandbox.js";

const swap = (line, text = "changed") => [{ find: `line ${line}`, text, word: true }];

/** Whether it was killed. Its locks are then made old, which spares the wait for them. */
async function killedAt(box, step, args, { input, cwd = box.root } = {}) {
  const preload = JSON.stringify(path.join(PROJECT, "test/support/kill-at-step.cjs"));
  const env = { KILL_AT: String(step), NODE_OPTIONS: `--require ${preload}` };
  const { status } = await box.cli(args, input, { env, cwd });
  for (const name of fs.readdirSync(box.base, { recursive: true }))
    if (/lock$|staged\/./.test(name)) fs.utimesSync(path.join(box.base, name), 0, 0);
  return status === null;
}

/** Gives a function that puts the state folder back. The projects keep their folders, by which it knows them. */
function snapshotOf(box) {
  fs.cpSync(box.home, box.path("../saved"), { recursive: true, preserveTimestamps: true });
  return () => {
    fs.rmSync(box.home, { recursive: true });
    fs.cpSync(box.path("../saved"), box.home, { recursive: true, preserveTimestamps: true });
  };
}

describe("the import of 7b88af2's log", () => {
  test("may be killed at any step", async () => {
    const box = sandbox();
    const answers = installRelease(box);
    const putBack = snapshotOf(box);
    let step = 1;
    for (; await killedAt(box, step, ["turns"]); step += 5, putBack()) {
      expect([step, await listOf(box)]).toEqual([step, answers.changes]);
      expect([fs.existsSync(logOf(box)), fs.existsSync(path.join(stateOf(box), "import+trash"))]).toEqual([
        false,
        false,
      ]);
    }
    expect(step).toBeGreaterThan(40);
  }, 300_000);

  test("may be killed again and again, also while a project is away", async () => {
    const box = sandbox();
    const answers = installRelease(box);
    fs.renameSync(box.root, box.path("../away"));
    for (let step = 1; await killedAt(box, step, ["turns"], { cwd: box.path("../plain") });) step += 2;
    fs.renameSync(box.path("../away"), box.root);
    for (let step = 1; await killedAt(box, step, ["turns"]);) step += 2;
    expect(await answersOf(box)).toEqual(answers);
  }, 300_000);
});

test("a writer may be killed at any step of a checkpoint and a sweep, and nothing unreviewed is lost", async () => {
  const texts = { f: numbered(400), kept: numbered(30_000) };
  const box = sandbox(texts);
  const editor = await FakeEditor.start(box, { settings: { bridge: false } });
  for (let line = 2; line <= 6; line += 2) await editor.edit("kept", swap(line), { caller: "earlier" });
  await editor.request("hashline/keep", {});
  for (let line = 2; line <= 20; line += 2) await editor.edit("f", swap(line));
  await box.stop();
  // A new rule and a lower limit make a sweep due, and it has something to drop.
  const settings = { logDays: 1e-9, denyPaths: ["secret"] };
  box.write(path.join(box.home, ".config/hashline-lsp/config.json"), JSON.stringify(settings));
  const [putBack, edited] = [snapshotOf(box), box.text("f")];
  const operations = () => Object.keys(filesIn(stateOf(box))).filter((name) => name.includes("operations")).length;
  const stored = operations();

  let step = 1;
  for (; await killedAt(box, step, ["edit"], { input: JSON.stringify({ path: "f", ops: swap(300) }) }); step++) {
    const count = box.text("f") === edited ? 10 : 11;
    expect([step, await box.cliJson(["changes"])]).toMatchObject([step, { changes: { length: count }, warnings: [] }]);
    await box.cli(["revert", "--all"]);
    expect([step, box.text("f")]).toEqual([step, texts.f]);
    putBack();
    box.write("f", edited);
  }
  expect([step > 10, operations() < stored]).toEqual([true, true]);
}, 300_000);

test("many writers at once, through checkpoints and sweeps, lose no edit", async () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const text = numbered(400);
  const box = sandbox(Object.fromEntries(names.map((name) => [name, text])));
  box.write(path.join(box.home, ".config/hashline-lsp/config.json"), JSON.stringify({ logDays: 1e-6 }));
  const work = async (name) => {
    const agent = await startMcp(box);
    for (let line = 2; line <= 80; line += 2) await agent.call("edit", { path: name, ops: swap(line) });
  };
  await Promise.all(names.map(work));
  const { changes, warnings } = await box.cliJson(["changes"]);
  expect([new Set(changes.map(({ id }) => id)).size, warnings]).toEqual([240, []]);
  await box.cli(["revert", "--all"]);
  expect(names.map(box.text)).toEqual(names.map(() => text));
}, 300_000);
